/* Finds the text of the source lines that were sampled or traced. */
#ifndef WP_ANALYSIS_HOTSPOTS_SOURCE_LINES_H
#define WP_ANALYSIS_HOTSPOTS_SOURCE_LINES_H

#include "analysis/hotspots/hotspots.h"
#include "analysis/hotspots/source_text.h"

/* Returns a search that prefers the copies of the sources that the thread traces have. */
struct wp_source_search wp_search_with_copies(const struct wp_thread_traces *traces,
                                              const wp_strings *directories);

/*
 * Gives the lines their text: from the copies that a thread trace has, or from under one of the
 * directories, or else from where they were built.
 */
wp_status wp_find_source_lines(struct wp_hotspots *hotspots, const wp_strings *directories,
                               struct wp_arena *arena, struct wp_error *err);

#endif
