/* Gives the timeline its bands: the times of each finding, and those that only look idle. */
#ifndef WP_REPORT_PAGES_TIMELINE_BANDS_H
#define WP_REPORT_PAGES_TIMELINE_BANDS_H

#include "analysis/diagnosis/diagnosis.h"
#include "analysis/timeline/tracks.h"
#include "report/pages/page.h"

/*
 * Adds series with the keys "apart", "missing", "filtered" and "finding". The id of the last is the
 * finding's place in the report. For each GPU they have its first track and the count of its bands,
 * and for each band its start less that of the last, its length, its count, and if that is not 1
 * the time that it covers.
 */
wp_status wp_view_bands(const struct wp_view *view, const struct wp_diagnosis *diagnosis,
                        const struct wp_tracks *tracks, struct wp_error *err);

#endif
