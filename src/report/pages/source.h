/*
 * The pages of source beside instructions. The page "source" has the table "sources", with a row
 * for each excerpt, whose id is an address. That one's own page has the kernel's number K for an
 * id, or K.2 and so on if it is not the kernel's first, and the tables "lines", "instructions",
 * "loops" and "marks", whose rows name each other by their places. A mark's row has its finding,
 * and in the column "keys" what an address needs to pick it.
 */
#ifndef WP_REPORT_PAGES_SOURCE_H
#define WP_REPORT_PAGES_SOURCE_H

#include "analysis/excerpts/excerpts.h"
#include "report/pages/page.h"

/* Adds nothing if there is no excerpt. */
void wp_view_source_pages(const struct wp_view *view, const struct wp_excerpts *excerpts);
/*
 * In the summary of a binary, a row that names a kernel has its target for an id. This replaces
 * that by the address of its code or of its finding's instruction, or by NULL if there is none.
 */
void wp_link_rows_to_source(const struct wp_view *view, const struct wp_excerpts *excerpts);

#endif
