/* A job's steps, added up by kind and batch, and those that are slow. */
#ifndef WP_ANALYSIS_STEPS_STEP_GROUPS_H
#define WP_ANALYSIS_STEPS_STEP_GROUPS_H

#include "analysis/steps/rank_steps.h"

/* What repeats in a step. `count` is 0, and the others are NaN, if nothing does. */
struct wp_layers {
    size_t count;
    double kernels, time_ns; /* of one */
};

#define WP_NO_LAYERS ((struct wp_layers){0, NAN, NAN})

struct wp_job_step {
    uint32_t number;  /* as --step takes it */
    uint32_t phase;   /* of a repeat, from 1; else 0 */
    const char *name; /* NULL for a repeat */
    struct wp_step_marker marker;
    uint32_t rank; /* the number of the slowest selected one, whose times these are */
    struct wp_step_times times;
    /* The medians of the steps of its kind, batch and tokens. NaN if those are too few. */
    double usual_ns, usual_idle_ns, usual_unrecorded_ns;
    struct wp_layers layers; /* on the first rank that has steps; only those that are looked for */
    bool is_selected;        /* some of its work is; else only its number and phase are set */
    bool is_slow, compiles;
};

/* Returns NaN if the marker does not tell the tokens. */
static inline double wp_tokens_per_s(const struct wp_job_step *step)
{
    return step->marker.tokens == WP_NONE ? NAN : 1e9 * step->marker.tokens / step->times.wall_ns;
}

/* Selected steps that are added up. */
struct wp_step_group {
    enum wp_step_kind kind;
    uint32_t batch; /* WP_NONE if it is not known, or differs */
    uint32_t phase; /* 0 if they are marked, or it differs */
    size_t count;
    double wall_ns, idle_ns, gpu_ns; /* sums */
    double median_ns, max_ns;
    double tokens, tokens_per_s; /* of the steps that tell their tokens; NaN if none does */
    uint32_t median_step;        /* an index into the steps */
    /* What repeats in that step. `layer_count` is 0, and the others are NaN, if nothing does. */
    size_t layer_count;
    double layer_kernels, layer_ns;
};

struct wp_steps {
    bool are_marked;
    struct wp_job_step *items; /* all that launched work, whatever is selected */
    size_t count, selected_count;
    /* Indexes into `items`, or WP_NONE. They cover the whole profile, and are NULL without steps.
     * Steps that come from the sums of ranks lack these, and unless asked the parts too.
     */
    const uint32_t *of_dispatch, *of_copy;
    struct wp_step_group kinds[WP_STEP_KINDS]; /* by kind; the count of one may be 0 */
    struct wp_step_group *groups;              /* by kind, batch and phase; the most time first */
    size_t group_count;
    const struct wp_rank_step *parts; /* those of each rank, rank by rank */
    size_t part_count;
    double outside_ns; /* the selected GPU time that is in no step, over all ranks */
    double gpu_ns;     /* all selected GPU time, likewise */
};

/* Completes steps whose items are set. */
wp_status wp_group_steps(struct wp_arena *arena, struct wp_steps *steps, struct wp_error *err);
/* Gives each kind and group the layers of its median step. */
void wp_take_median_layers(struct wp_steps *steps);

#endif
