/* The activity of a job, added up from that of its ranks. */
#ifndef WP_ANALYSIS_TIMELINE_ACTIVITY_SUMS_H
#define WP_ANALYSIS_TIMELINE_ACTIVITY_SUMS_H

#include "analysis/timeline/activity_stats.h"

/*
 * Only the job's names tell which ranges form groups, and a range inside another of its group must
 * not count twice. So a rank sums up each of its own groups both ways, and the job takes one.
 */
enum wp_host_list {
    WP_LIST_CALLS,
    WP_LIST_OPERATORS,
    WP_LIST_LONE_RANGES,
    WP_LIST_GROUPED_RANGES,
    WP_LIST_RANGE_GROUPS, /* each under the name of one of its ranges */
    WP_HOST_LISTS
};

struct wp_host_table {
    struct wp_intern names;
    WP_ARRAY(struct wp_host_row) rows; /* numbered like their names */
};

/* What is added up beside the rows. */
struct wp_activity_totals {
    struct wp_activity_stats stats;
    bool has_links;     /* of kernels to their calls */
    double linkless_ns; /* in the kernels of ranks that have none, which the stats leave out */
};

/* Starts out as {0}, and needs freeing. */
struct wp_activity_sums {
    struct wp_host_table tables[WP_HOST_LISTS];
    struct wp_activity_totals totals;
    bool has_ranks;
};

/* The selection is all of a profile with one rank. */
wp_status wp_write_activity(const struct wp_selection *selection, struct wp_arena *scratch,
                            struct wp_digest_stream *stream, struct wp_error *err);
wp_status wp_add_activity(struct wp_activity_sums *sums, struct wp_digest_stream *stream,
                          struct wp_error *err);
/* Ranges are added up under the job's shown names. The result lives in the arena. */
wp_status wp_activity_of_sums(const struct wp_activity_sums *sums, const struct wp_profile *profile,
                              struct wp_arena *arena, struct wp_activity_stats *stats,
                              struct wp_error *err);
void wp_activity_sums_free(struct wp_activity_sums *sums);

#endif
