/* The sums of the ranks that have been judged. Its size follows the number of distinct things. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_JUDGED_JOB_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_JUDGED_JOB_H

#include "analysis/diagnosis/job/judged_rank.h"
#include "analysis/diagnosis/job/pool.h"

/* What ranks of one sort add up to. The lists by id are as long as the highest id needs. */
struct wp_ranks_added {
    struct wp_timeline_totals totals;
    WP_ARRAY(struct wp_launch_time) launches;
    WP_ARRAY(struct wp_judged_kernel) kernels;
    WP_ARRAY(struct wp_host_totals) names; /* numbered like their keys */
    struct wp_intern name_keys;

    bool has_pieces;
    double pieces_ns;
    struct wp_unjudged_sums unjudged;
    struct wp_idle_sums idle;
    struct wp_pool pool;
};

struct wp_judged_job {
    struct wp_arena arena;
    struct wp_trace_facts facts;
    struct wp_host_facts host;
    wp_kernel_subjects subjects; /* indexed by kernel */
    /* Ranks without a timeline count only if no rank has one. */
    struct wp_ranks_added timed, untimed;
};

wp_status wp_judged_job_new(struct wp_judged_job **job, struct wp_error *err);
void wp_judged_job_free(struct wp_judged_job *job); /* accepts NULL */

/* Adds a rank whose ids are those of the job's profile. The job borrows only its texts. */
wp_status wp_take_judged_rank(struct wp_judged_job *job, const struct wp_profile *profile,
                              const struct wp_judged_rank *rank, struct wp_error *err);

static inline const struct wp_ranks_added *wp_ranks_that_count(const struct wp_judged_job *job)
{
    return job->timed.totals.has_timeline ? &job->timed : &job->untimed;
}

/*
 * Gives a context that has its profile and arena the job's totals, facts and pooled findings. The
 * findings borrow nothing from the job but the ranks' texts.
 */
wp_status wp_start_with_job(const struct wp_judged_job *job, struct wp_interval_log *log,
                            struct wp_rule_context *context, struct wp_error *err);

#endif
