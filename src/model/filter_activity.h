/*
 * The filters that only a trace can answer, and the calls, copies and scopes that go with the
 * selected dispatches. Private to filter.c.
 */
#ifndef WP_MODEL_FILTER_ACTIVITY_H
#define WP_MODEL_FILTER_ACTIVITY_H

#include "model/filter.h"

/* The dispatches that are still in, and the filters that were applied to them. */
struct wp_filter_state {
    const struct wp_profile *profile;
    struct wp_arena *arena;
    uint32_t *kept;
    size_t count;
    WP_ARRAY(struct wp_interval) intervals; /* of the filter being applied */

    bool *is_queue_out;
    bool *is_rank_out;                    /* by index in the profile's ranks */
    bool *is_range_stack_in;              /* NULL without --range */
    WP_ARRAY(struct wp_interval) windows; /* nanoseconds from each rank's origin */
    int64_t *origins_ns;                  /* NULL without --time */
    const struct wp_step_filter *step;    /* NULL without a marked --step */

    bool names_kernels; /* the filter chooses kernels or dispatches */
    bool names_queues;  /* the filter chooses GPUs or streams */
};

/* Keeps the dispatches that were launched inside a scope with one of these names. */
wp_status wp_filter_by_ranges(struct wp_filter_state *state, const wp_strings *names,
                              struct wp_error *err);
/* Keeps the dispatches that began in one of these windows. */
wp_status wp_filter_by_times(struct wp_filter_state *state, const wp_strings *typed,
                             struct wp_error *err);
/* Marks the calls, copies and scopes that belong to the selected dispatches. Call it last. */
wp_status wp_filter_related_events(const struct wp_filter_state *state,
                                   const struct wp_kept_events **events, struct wp_error *err);

#endif
