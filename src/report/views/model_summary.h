/* What the first screen says of a model: its time by class, and its kernels by their operators. */
#ifndef WP_REPORT_VIEWS_MODEL_SUMMARY_H
#define WP_REPORT_VIEWS_MODEL_SUMMARY_H

#include "analysis/kernel_stats.h"
#include "analysis/operators/services.h"
#include "report/views/view.h"

/* Adds nothing for people unless most of the time has a class. `operators` may be NULL. */
void wp_view_classes(const struct wp_view *view, const struct wp_kernel_stats *kernels,
                     const struct wp_operators *operators);

/* Has text show the kernels of libraries by their operators and shapes. `services` may be NULL. */
void wp_label_by_operators(const struct wp_view *view, const struct wp_operators *operators,
                           const struct wp_service *services);

#endif
