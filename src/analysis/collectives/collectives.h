/*
 * The collectives of a job, each matched across its ranks.
 *
 * A collective's kernel starts when its rank arrives, and ends when all have exchanged their data.
 * So the shortest kernel is the transfer, its rank came last, and the rest of the others is
 * waiting.
 */
#ifndef WP_ANALYSIS_COLLECTIVES_COLLECTIVES_H
#define WP_ANALYSIS_COLLECTIVES_COLLECTIVES_H

#include "analysis/collectives/rows.h"

struct wp_collective_options {
    struct wp_links links;
    bool lacks_ranks; /* so that a group whose size was not recorded may be larger than it looks */
};

/* Matches what the ranks have summed up. The results of both live in the arena. */
wp_status wp_collectives_of_parts(wp_job_parts gpus, const struct wp_collective_options *options,
                                  struct wp_arena *arena, struct wp_collectives *collectives,
                                  struct wp_error *err);

/* Does the same with the links of the job's device. The rates are the user's, or NaN. */
wp_status wp_collectives_of_job(wp_job_parts gpus, const struct wp_device *device, double link_gbs,
                                double network_gbs, struct wp_arena *arena,
                                struct wp_collectives *collectives, struct wp_error *err);

/* Finds the parts first. The profile should have been read with WP_REQUEST_COLLECTIVES. */
wp_status wp_collectives(const struct wp_selection *selection, const struct wp_device *device,
                         double link_gbs, double network_gbs, struct wp_arena *arena,
                         struct wp_collectives *collectives, struct wp_error *err);

/* Tells whether latency, and not bandwidth, decides how long a message takes. */
bool wp_is_small_message(double bytes);

#endif
