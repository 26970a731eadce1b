/* The pages of an HTML report, which follow its summary. */
#ifndef WP_REPORT_PAGES_REPORT_H
#define WP_REPORT_PAGES_REPORT_H

#include "analysis/timeline/tracks.h"
#include "report/pages/summary.h"

enum {
    WP_REPORT_KERNELS = 5000,   /* the rows of a list of kernels, unless the user asks for more */
    WP_REPORT_SAMPLED_ROWS = 25 /* the lines and instructions of one kernel */
};

/* `metrics` is the choice of all metrics, which must outlive the opening of the session. */
struct wp_needs wp_report_needs(const struct wp_presentation *presentation,
                                const struct wp_choice *metrics);

/*
 * Lays out the timeline, and finds the steps. Each takes much memory for a moment, so call this
 * before the summary, whose diagnosis keeps an interval for each gap.
 */
wp_status wp_prepare_report(struct wp_session *session, struct wp_arena *arena,
                            struct wp_tracks *tracks, struct wp_error *err);

wp_status wp_view_report_pages(const struct wp_presentation *presentation,
                               struct wp_session *session, const struct wp_choice *metrics,
                               const struct wp_tracks *tracks, struct wp_error *err);

/* Both sessions must have been opened with `metrics` among their needs. */
wp_status wp_view_difference_pages(const struct wp_presentation *presentation,
                                   struct wp_session sessions[WP_SIDES],
                                   const struct wp_difference *difference,
                                   const struct wp_choice *metrics, struct wp_error *err);

/* Shows the metrics of a match side by side, if both sides have counters. */
wp_status wp_view_match_tables(const struct wp_view *view, struct wp_session sessions[WP_SIDES],
                               const struct wp_match_side match[WP_SIDES],
                               const struct wp_choice *metrics, enum wp_normalization normalization,
                               struct wp_error *err);

#endif
