/* The steps of one rank with their times. The steps of a job are merged from these. */
#ifndef WP_ANALYSIS_STEPS_RANK_STEPS_H
#define WP_ANALYSIS_STEPS_RANK_STEPS_H

#include "analysis/timeline/marked_steps.h"

/*
 * A step's wall time begins when the step before has ended on both the host and the GPU, and ends
 * likewise. The wall times of a rank therefore never overlap.
 */
struct wp_step_times {
    double from_ns; /* after the rank's first GPU event; negative if the step began before that */
    double wall_ns;
    double idle_ns;       /* the part of that in which no GPU of the rank worked */
    double unrecorded_ns; /* and the part in which kernels are missing from the trace */
    double host_ns;       /* of its marker; NaN without one */
    /* Of the selected work that it launched. Durations add up even where they overlap. */
    double gpu_ns, kernel_count;
};

struct wp_rank_step {
    struct wp_marked_step marked; /* for a repeat: its times on the GPU, and the name WP_NONE */
    struct wp_step_times times;
    const char *name; /* an interned text; NULL for a repeat */
    uint32_t phase;   /* of a repeat, from 1; else 0 */
    uint32_t rank;    /* an index into the profile's ranks */
    uint32_t step;    /* among the job's, once they are merged; or WP_NONE */
    bool has_work, is_selected;
};

struct wp_rank_steps {
    struct wp_rank_step *items;
    size_t count;
    const uint32_t *of_event; /* by place in the events' order; or WP_NONE */
    bool are_doubtful;        /* as in struct wp_marked_steps */
};

/* Finds the marked steps, or else the repeats, of a rank. They live in the arena. */
wp_status wp_rank_steps_of(const struct wp_gpu_events *events, bool are_marked,
                           struct wp_arena *arena, struct wp_rank_steps *steps,
                           struct wp_error *err);
/*
 * Does the same for a rank that has only totals, inside the ranges of its steps. A step's wall time
 * is then that of its kernels, and `of_event` goes by the rank's dispatches.
 */
wp_status wp_rank_steps_of_totals(const struct wp_selection *selection, uint32_t rank_index,
                                  struct wp_arena *arena, struct wp_rank_steps *steps,
                                  struct wp_error *err);

#endif
