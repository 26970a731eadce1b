/* Gives a report the tracks of its timeline, and says what they leave out. */
#ifndef WP_REPORT_PAGES_TIMELINE_H
#define WP_REPORT_PAGES_TIMELINE_H

#include "analysis/diagnosis/diagnosis.h"
#include "analysis/timeline/tracks.h"
#include "report/pages/page.h"

/*
 * Adds the table "names", and the series below. In them a name is a row of that table, and -1
 * stands for nothing. Kernels from index `named_kernels` of the top list on go unnamed.
 *
 * "track", one for each, has these for a block: its start less that of the last block, its length,
 * name, count and busy time. On a GPU there follow the dispatch's id or the copy's bytes, and if
 * the profile has calls or scopes, the launcher and how long before the block's start that began.
 *
 * "places" has four numbers for a track: how many its blocks have, and its rank, GPU and thread.
 *
 * "launchers" has seven for each: a thread, and the names of the call, the innermost and outermost
 * operators, the range, the Python function and the module. Many launches share one.
 *
 * The bands of timeline_bands.h follow.
 */
wp_status wp_view_tracks(const struct wp_view *view, const struct wp_diagnosis *diagnosis,
                         const struct wp_tracks *tracks, size_t named_kernels,
                         struct wp_error *err);

#endif
