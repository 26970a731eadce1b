/* The report's page of collectives. */
#ifndef WP_REPORT_PAGES_JOB_COLLECTIVES_H
#define WP_REPORT_PAGES_JOB_COLLECTIVES_H

#include "report/pages/presentation.h"
#include "session/results.h"

/*
 * Adds the page, unless no collective is selected. It has the sections of `waveprof collectives`,
 * with its notes as headings; then "rank_tracks", and two series. In these, -1 stands for what is
 * not known.
 *
 * - "calls". For each: its kind's row in "kinds", its row in "like_calls", its
 *   bytes, the ranks seen, the transfer, the mean and the longest wait, the mean part of it from
 *   traces that begin apart; the late rank, GPU and track; and for the timeline a rank, a dispatch,
 *   and its start and length there.
 * - "blocks". For each: its call, track, start, length, wait, and that part of the wait.
 */
wp_status wp_add_collectives_page(const struct wp_presentation *presentation,
                                  struct wp_session *session, struct wp_error *err);

#endif
