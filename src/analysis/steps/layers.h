/* What repeats inside steps. */
#ifndef WP_ANALYSIS_STEPS_LAYERS_H
#define WP_ANALYSIS_STEPS_LAYERS_H

#include "analysis/steps/step_groups.h"

/*
 * Gives their layers to all steps, or else to the median ones. The steps must have their parts and
 * their groups. It loads the first rank that has steps into `events`.
 */
wp_status wp_find_layers(struct wp_gpu_events *events, bool wants_all, struct wp_steps *steps,
                         struct wp_error *err);

#endif
