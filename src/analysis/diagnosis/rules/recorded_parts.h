/* How much of a job was recorded on each rank, so that a short recording is no light load. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_RECORDED_PARTS_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_RECORDED_PARTS_H

#include "analysis/diagnosis/rule_context.h"

/*
 * Returns a part for each of the profile's ranks: 1 for a whole recording, less for one of fewer
 * steps, and 0 for one that lacks an unknown amount. Returns NULL if the arena has failed.
 */
const double *wp_recorded_parts(const struct wp_rule_context *context);

/* Returns the index of a dispatch's rank, which must not be below `first`. */
static inline size_t wp_rank_of_dispatch_from(const struct wp_profile *profile, size_t dispatch,
                                              size_t first)
{
    const struct wp_rank *ranks = profile->ranks.items;
    while (dispatch >= ranks[first].dispatches.first + ranks[first].dispatches.count)
        first++;
    return first;
}

#endif
