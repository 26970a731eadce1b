/* Shows the steps of a run: by kind and batch, one by one, and those that are slow. */
#ifndef WP_REPORT_VIEWS_STEPS_H
#define WP_REPORT_VIEWS_STEPS_H

#include "analysis/steps/steps.h"
#include "report/views/view.h"

void wp_view_steps(const struct wp_view *view, const struct wp_profile *profile,
                   const struct wp_steps *steps);
/* Shows a line for each kind of step; to programs, the tables by kind and by batch. */
void wp_view_step_kinds(const struct wp_view *view, const struct wp_profile *profile,
                        const struct wp_steps *steps);

/* The rest are parts of those views, which the report's page of steps shows too. */

extern const char wp_unmarked_steps_text[];

/* Adds the tables "step_kinds" and, if it tells more, "step_batches". */
void wp_view_step_groups(const struct wp_view *view, const struct wp_steps *steps);
/* Adds a line if a noticeable part of the GPU time is in no step. */
void wp_view_work_outside_steps(const struct wp_view *view, const struct wp_steps *steps);

/* For people, these two are empty if all steps are alike in it. */
struct wp_cell wp_step_kind_cell(const struct wp_view *view, const struct wp_steps *steps,
                                 enum wp_step_kind kind);
struct wp_cell wp_step_phase_cell(const struct wp_view *view, const struct wp_steps *steps,
                                  uint32_t phase);

/* Returns the options that select a step, such as "--step 5". */
const char *wp_step_options(const struct wp_view *view, const struct wp_steps *steps,
                            const struct wp_job_step *step);
/* Returns the rest of a sentence about a slow step: "takes 164 ms and its likes …". */
const char *wp_slow_step_text(const struct wp_view *view, const struct wp_profile *profile,
                              const struct wp_job_step *step);

#endif
