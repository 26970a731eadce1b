/*
 * The page of steps, which has these sections:
 * - "step_kinds", "step_batches" and some facts, as `waveprof steps` shows them;
 * - "steps", with the times of each step's slowest rank. Its last columns split the wall time;
 * - "step_ranks", which splits that of each rank alike, if there are several;
 * - "step_kernels". In these two, `whole` is the `index` of a row of "steps".
 */
#ifndef WP_REPORT_PAGES_MODEL_STEPS_H
#define WP_REPORT_PAGES_MODEL_STEPS_H

#include "report/pages/presentation.h"
#include "session/results.h"

/* Adds nothing for a profile that has no steps. */
wp_status wp_view_steps_page(const struct wp_presentation *presentation, struct wp_session *session,
                             struct wp_error *err);

#endif
