/*
 * Finds the ranges and operators that were open when each call was made. The GPU works later, often
 * after a range has closed, so a dispatch gets the scopes of its call and not those of its own
 * time.
 */
#ifndef WP_READ_LINK_LINK_RANGE_STACKS_H
#define WP_READ_LINK_LINK_RANGE_STACKS_H

#include "base/order.h"
#include "read/sink/read_state.h"

/* Starts out as {0}. Its owner frees the two lists. */
struct wp_link_orders {
    struct wp_keyed *calls, *scopes; /* by their starts */
    bool are_calls_nested;
};

wp_status wp_order_scopes(const struct wp_activity *activity, struct wp_link_orders *orders,
                          struct wp_error *err);

/*
 * Does the longest part of wp_link_range_stacks ahead, where some kernel is sure to have a call. It
 * touches neither the dispatches nor the flags of the calls, so they can be linked meanwhile.
 */
wp_status wp_nest_calls(struct wp_read_state *state, struct wp_link_orders *orders,
                        struct wp_error *err);

/*
 * Gives each call, dispatch and copy its range stack and its innermost scope, and each scope the
 * one around it. There must be scopes, and a column for them among the dispatches.
 */
wp_status wp_link_range_stacks(struct wp_read_state *state, struct wp_link_orders *orders,
                               struct wp_error *err);

#endif
