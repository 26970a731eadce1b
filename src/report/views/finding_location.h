/* The source line and the instruction that a finding points at. */
#ifndef WP_REPORT_VIEWS_FINDING_LOCATION_H
#define WP_REPORT_VIEWS_FINDING_LOCATION_H

#include "analysis/diagnosis/finding_location.h"
#include "report/views/view.h"

/* Returns a sentence for people; NULL for a location at which nothing was found. */
const char *wp_location_text(const struct wp_view *view, struct wp_finding_location location);
/* For programs: adds columns to a table, and fills the last row's from column `at` on. */
void wp_location_columns(struct wp_document *doc, struct wp_section *table);
void wp_location_cells(struct wp_document *doc, struct wp_section *table, size_t at,
                       struct wp_finding_location location);

/* Returns "file.cpp:12", without the directory; NULL for instructions that have no line. */
const char *wp_line_label(struct wp_document *doc, const struct wp_hot_line *line);

/* What a table of lines needs room for. */
struct wp_line_extent {
    size_t widest_label;
    bool has_source;
};

struct wp_line_extent wp_line_extent(struct wp_document *doc, const struct wp_hot_line *lines,
                                     size_t count);

/* Adds a note if the source that is shown may not be the source that was compiled. */
void wp_note_newer_sources(struct wp_document *doc, const struct wp_hotspots *hotspots);
/* Fills only the first two of those columns. */
void wp_line_cells(struct wp_document *doc, struct wp_section *table, size_t at, const char *file,
                   uint32_t line);

#endif
