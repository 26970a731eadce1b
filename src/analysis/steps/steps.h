/*
 * The steps of a job. A marked step is the step, and what repeats inside it is a layer. Without
 * markers, the steps are the repeats of timeline/phases.h.
 */
#ifndef WP_ANALYSIS_STEPS_STEPS_H
#define WP_ANALYSIS_STEPS_STEPS_H

#include "analysis/steps/step_groups.h"
#include "model/filter.h"

/* A profile without steps gives none. The result lives in the arena. */
wp_status wp_find_steps(const struct wp_selection *selection, struct wp_arena *arena,
                        struct wp_steps *steps, struct wp_error *err);

struct wp_step_options {
    bool are_marked;       /* else it finds the repeats */
    bool wants_all_layers; /* and not only those of the median steps */
};

/* Finds only one sort of steps. */
wp_status wp_find_steps_as(const struct wp_selection *selection, struct wp_step_options options,
                           struct wp_arena *arena, struct wp_steps *steps, struct wp_error *err);

/*
 * Lists the marked steps of a profile whose events were dropped while reading. It chooses the one
 * with this number, or the last if there are fewer; for the number 0, those with selected work. It
 * lists none if their numbers depend on what was dropped.
 */
wp_status wp_stretch_steps(const struct wp_selection *selection, size_t number,
                           wp_step_stretches *stretches, struct wp_error *err);

/* Gives the filter that keeps one marked step. It borrows from `steps`. */
wp_status wp_filter_of_step(const struct wp_profile *profile, const struct wp_steps *steps,
                            uint32_t index, struct wp_arena *arena, struct wp_step_filter *filter,
                            struct wp_error *err);

#endif
