/* Judges the ranks of a profile that is whole in memory, each as if it had been read by itself. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_WHOLE_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_WHOLE_H

#include "analysis/diagnosis/job/judged_job.h"
#include "analysis/operators/operator_sums.h"

struct wp_whole_profile {
    const struct wp_selection *selection;
    const struct wp_device *device;
    const struct wp_host *host;
    const struct wp_operators *operators; /* whose rows the findings get; or NULL */
    struct wp_cost_models *models;
    struct wp_operator_sums
        *operator_sums; /* gets the operators of each of several ranks; or NULL */
    bool judges_operators;
    struct wp_interval_log *log;                        /* or NULL */
    const struct wp_coming_operators *coming_operators; /* as in the options */
};

/* The arena gets the texts that the job borrows. */
wp_status wp_judge_ranks(const struct wp_whole_profile *whole, struct wp_arena *arena,
                         struct wp_judged_job *job, struct wp_error *err);

#endif
