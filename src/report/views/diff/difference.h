/* The sections of a comparison of two profiles. */
#ifndef WP_REPORT_VIEWS_DIFF_DIFFERENCE_H
#define WP_REPORT_VIEWS_DIFF_DIFFERENCE_H

#include "analysis/diff/difference.h"
#include "report/views/view.h"

/*
 * `gate_percent` is NaN where there is no gate. A model's operators come before its kernels, unless
 * the user has named kernels.
 */
void wp_view_difference(const struct wp_view *view, const struct wp_difference *difference,
                        double gate_percent, bool has_named_kernels);

/* Returns words such as "by its bare name"; NULL if the names are the same, or one side is empty.
 */
const char *wp_why_matched(struct wp_document *doc, const struct wp_match *match);

#endif
