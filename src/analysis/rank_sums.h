/*
 * The results of a job that is read one rank at a time. Each rank's events are summed up into a
 * digest stream, and the job adds those sums up. The results are those of the whole profile, but
 * that they lead back to no single dispatch, copy, call or scope. The job's GPUs must be of one
 * model.
 */
#ifndef WP_ANALYSIS_RANK_SUMS_H
#define WP_ANALYSIS_RANK_SUMS_H

#include "analysis/collectives/collectives.h"
#include "analysis/kernel_stats.h"
#include "analysis/operators/operators.h"
#include "analysis/steps/steps.h"
#include "analysis/timeline/activity_stats.h"
#include "analysis/timeline/timeline.h"
#include "model/digest_stream.h"

enum wp_wanted_sum {
    WP_SUM_DURATIONS = 1, /* for the medians of kernels and of their shapes */
    WP_SUM_TIMELINE = 2,
    WP_SUM_ACTIVITY = 4,
    WP_SUM_OPERATORS = 8,
    WP_SUM_MARKED_STEPS = 16,
    WP_SUM_REPEATS = 32, /* which are the steps if none is marked */
    WP_SUM_COLLECTIVES = 64,
    WP_SUM_STEP_PARTS = 128, /* keeps each rank's times of the steps, and not only the slowest's */
    WP_ALL_SUMS = 255
};

/* One rank, which has been read into a profile of its own. */
struct wp_rank_source {
    const struct wp_selection *selection; /* of all its dispatches */
    const struct wp_operators *operators; /* of that selection; only for WP_SUM_OPERATORS */
};

/* Sums the rank up, and writes that. `wanted` is a set of enum wp_wanted_sum. Any thread may call
 * it. */
wp_status wp_write_rank_sums(struct wp_rank_source source, unsigned wanted,
                             struct wp_digest_stream *stream, struct wp_error *err);

struct wp_job_sums;

/* The results borrow from the sums and from the streams' `texts`, so both must outlast them. */
wp_status wp_job_sums_new(unsigned wanted, struct wp_job_sums **sums, struct wp_error *err);
void wp_job_sums_free(struct wp_job_sums *sums); /* accepts NULL */
unsigned wp_wanted_sums(const struct wp_job_sums *sums);

/*
 * Reads what was written for the same `wanted`, and adds it. Call it in the order of the ranks. The
 * stream's profile must have the rank's skeleton, and never renumber its kernels, launch configs or
 * queues afterwards. The stream's arena may be freed on return.
 * After a failure, the sums are only fit to be freed.
 */
wp_status wp_add_rank_sums(struct wp_job_sums *sums, struct wp_digest_stream *stream,
                           struct wp_error *err);

/*
 * Each result takes the sums of its name, and a selection of all the skeletons of the ranks that
 * were added. It lives in the arena.
 */

/* Any sums have this. It replaces the link of the skeletons' device, which has seen no copies. */
struct wp_host_link wp_job_host_link(const struct wp_job_sums *sums,
                                     const struct wp_profile *profile,
                                     const struct wp_hardware *hardware);
/*
 * Gives the medians to statistics of the skeletons, by kernel or by shape. Without
 * WP_SUM_DURATIONS, they stay unknown.
 */
wp_status wp_job_medians(const struct wp_job_sums *sums, struct wp_kernel_stats *stats,
                         struct wp_error *err);
/* wp_rank_spread takes this timeline and the skeletons as they are. */
wp_status wp_job_timeline(const struct wp_job_sums *sums, const struct wp_selection *selection,
                          struct wp_arena *arena, struct wp_timeline *timeline,
                          struct wp_error *err);
/* Ranges go by the shown names of the job's profile. */
wp_status wp_job_activity(const struct wp_job_sums *sums, const struct wp_selection *selection,
                          struct wp_arena *arena, struct wp_activity_stats *stats,
                          struct wp_error *err);
/* Tells whether any rank has operators or states costs. */
bool wp_job_has_calls(const struct wp_job_sums *sums);
wp_status wp_job_operators(const struct wp_job_sums *sums, const struct wp_selection *selection,
                           const struct wp_device *device, struct wp_arena *arena,
                           struct wp_operators *operators, struct wp_error *err);
wp_status wp_job_steps(const struct wp_job_sums *sums, struct wp_arena *arena,
                       struct wp_steps *steps, struct wp_error *err);
/* wp_collectives_of_job matches these. No part has its dispatch. The selection may leave ranks out.
 */
wp_job_parts wp_parts_of_job(struct wp_job_sums *sums, const struct wp_selection *selection);

#endif
