/* The page of a kernel in a comparison: base and new, side by side. */
#ifndef WP_REPORT_PAGES_MATCH_H
#define WP_REPORT_PAGES_MATCH_H

#include "analysis/diff/difference.h"
#include "report/pages/page.h"

/*
 * Shows one match, with its two sides beside each other in "sides". Unless it is one
 * kernel under one name, "members" lists each side's kernels.
 */
void wp_view_match(const struct wp_view *view, const struct wp_difference *difference,
                   const struct wp_kernel_change *change,
                   const struct wp_match_side sides[WP_SIDES]);
/* Starts the report's page of a match, which has that and the histograms. */
void wp_view_match_page(const struct wp_view *view, const struct wp_difference *difference,
                        size_t number, const struct wp_match_side sides[WP_SIDES]);

#endif
