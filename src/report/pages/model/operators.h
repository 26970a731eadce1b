/*
 * The page of operators, which has these sections:
 * - "coverage", "operators" and "roofs", as `waveprof operators` shows them;
 * - the plot of those rows that have a point, if any do. A point's tag is its row's `index`;
 * - "operator_details", with a row for each of "operators", in the same order;
 * - "operator_kernels", "operator_modules" and "operator_lines", whose `whole` is such an index.
 */
#ifndef WP_REPORT_PAGES_MODEL_OPERATORS_H
#define WP_REPORT_PAGES_MODEL_OPERATORS_H

#include "report/pages/presentation.h"
#include "session/results.h"

/* Adds nothing for a profile that has no operators. */
wp_status wp_view_operators_page(const struct wp_presentation *presentation,
                                 struct wp_session *session, struct wp_error *err);

#endif
