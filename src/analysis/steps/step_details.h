/* Where the wall time of each step went on each rank, and the largest kernels of some steps. */
#ifndef WP_ANALYSIS_STEPS_STEP_DETAILS_H
#define WP_ANALYSIS_STEPS_STEP_DETAILS_H

#include "analysis/steps/step_groups.h"
#include "analysis/tally.h"

struct wp_step_split {
    double uses_ns[WP_USES]; /* they add up to the wall time; the GPUs of a rank count as one */
    bool is_warm_up;         /* it is over before the rank's steady work begins */
};

struct wp_step_details {
    struct wp_step_split *splits; /* one for each of the steps' parts */
    struct wp_tally_list kernels; /* on the slowest rank; their wholes are indexes of steps */
};

struct wp_step_request {
    const bool *is_wanted; /* by step: whether to list its kernels */
    size_t most_kernels;
};

/* There must be steps. The result lives in the arena. */
wp_status wp_step_details(const struct wp_selection *selection, const struct wp_steps *steps,
                          struct wp_step_request request, struct wp_arena *arena,
                          struct wp_step_details *details, struct wp_error *err);

#endif
