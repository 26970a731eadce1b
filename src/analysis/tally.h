/* Adds GPU time up by two numbers, such as a step and a kernel, and ranks the parts of each whole.
 */
#ifndef WP_ANALYSIS_TALLY_H
#define WP_ANALYSIS_TALLY_H

#include "base/arena.h"
#include "base/intern.h"

struct wp_tally_item {
    uint32_t whole, part;
    double gpu_ns, launches;
};

struct wp_tally_list {
    struct wp_tally_item *items; /* by their whole, and then by falling time */
    size_t count;
};

/* Starts out as {0}, and needs freeing. */
struct wp_time_tally {
    struct wp_intern keys;
    WP_ARRAY(struct wp_tally_item) items;
};

wp_status wp_tally_add(struct wp_time_tally *tally, struct wp_tally_item item,
                       struct wp_error *err);

/* Gives the `most` largest parts of each whole, in the arena. Nothing can be added afterwards. */
wp_status wp_tally_largest(struct wp_time_tally *tally, size_t most, struct wp_arena *arena,
                           struct wp_tally_list *list, struct wp_error *err);

void wp_tally_free(struct wp_time_tally *tally);

#endif
