/* Shows a model's operators, with how much of the time they explain and the roofs over them. */
#ifndef WP_REPORT_VIEWS_OPERATORS_OPERATORS_H
#define WP_REPORT_VIEWS_OPERATORS_OPERATORS_H

#include "analysis/operators/groups.h"
#include "report/views/operators/rows.h"

/* `groups` is NULL for a row for each operator and shape. */
void wp_view_operators(const struct wp_view *view, const struct wp_operators *operators,
                       const struct wp_operator_groups *groups);

/* Says how much of the time the operators explain, and how to record the rest. */
void wp_view_operator_coverage(const struct wp_view *view, const struct wp_operators *operators);

/* Tells whether advice on PyTorch's profiler suits the profile. */
bool wp_is_of_pytorch(const struct wp_profile *profile);

/* Tells whether any operator has both arithmetic and traffic, and so a point on a roofline. */
bool wp_has_operator_points(const struct wp_operators *operators);

/* Draws those of the rows that have points under their roofs, if any do, and returns them. */
struct wp_operator_choice wp_view_operator_plot(const struct wp_view *view,
                                                struct wp_operator_choice among, bool names_points);

/* Draws the operators that have points, and lists them. */
void wp_view_operator_roofline(const struct wp_view *view, const struct wp_operators *operators,
                               bool names_points);

#endif
