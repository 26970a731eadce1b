/* The report's page of collectives. */
#ifndef WP_REPORT_PAGES_JOB_COLLECTIVES_H
#define WP_REPORT_PAGES_JOB_COLLECTIVES_H

#include "report/pages/presentation.h"
#include "session/results.h"

enum {
    WP_COLLECTIVE_ROWS = 500 /* of each table */
};

/*
 * Adds the page, unless no collective is selected. It has the sections of `waveprof collectives`,
 * with its notes as headings; then "lanes", and two series. In these, -1 stands for what is not
 * known.
 *
 * - "calls". For each: its kind's row in "kinds", its row in "like_calls", its
 *   bytes, the ranks seen, the transfer, the mean and the longest wait, the mean part of it from
 *   traces that begin apart; the late rank, GPU and lane; and for the timeline a rank, a dispatch,
 *   and its start and length there.
 * - "blocks". For each: its call, lane, start, length, wait, and that part of the wait.
 */
wp_status wp_add_collectives_page(const struct wp_presentation *presentation,
                                  struct wp_session *session, struct wp_error *err);

/* Returns the R of `#collectives?row=R`, or WP_NONE. A finding of a late rank has its `rank`. */
static inline uint32_t wp_collective_row_of_finding(const struct wp_finding *finding)
{
    return finding->collective_row < WP_COLLECTIVE_ROWS ? finding->collective_row : WP_NONE;
}

#endif
