/* A kernel that does not name its call is in the trace all the same, so that call lost nothing. */
#ifndef WP_READ_LINK_UNLINKED_WORK_H
#define WP_READ_LINK_UNLINKED_WORK_H

#include "base/order.h"
#include "read/sink/read_state.h"

/*
 * Lets each such kernel clear `is_missing_work` on one launch before it, and tells whether any did.
 * `calls` lists the calls by their starts, and `empty` of them have that mark. Fails with
 * WP_ERR_ENOUGH if the outcome depends on events that were dropped while reading.
 */
wp_status wp_offer_unlinked_work(struct wp_read_state *state, const struct wp_keyed *calls,
                                 size_t empty, bool *has_cleared, struct wp_error *err);

#endif
