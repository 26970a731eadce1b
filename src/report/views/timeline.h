/* Shows the wall time of each GPU, and its spread over the ranks. */
#ifndef WP_REPORT_VIEWS_TIMELINE_H
#define WP_REPORT_VIEWS_TIMELINE_H

#include "analysis/timeline/rank_spread.h"
#include "report/views/view.h"

/*
 * People see these two views only where they have something to say. The first returns whether it
 * has shown a row for every GPU.
 */
bool wp_view_timeline(const struct wp_view *view, const struct wp_profile *profile,
                      const struct wp_timeline *timeline);
void wp_view_ranks(const struct wp_view *view, const struct wp_rank_spread *spread);

struct wp_column wp_time_use_column(enum wp_time_use use);

#endif
