/* The distinct durations of each launch config, with their counts. They give exact medians. */
#ifndef WP_ANALYSIS_DURATIONS_H
#define WP_ANALYSIS_DURATIONS_H

#include "analysis/kernel_stats.h"
#include "model/digest_stream.h"

struct wp_duration_list;

/* Starts out as {0}, and needs freeing. */
struct wp_durations {
    WP_ARRAY(struct wp_duration_list) lists; /* by launch config */
};

/* Writes those of all dispatches of the stream's profile. */
wp_status wp_write_durations(struct wp_digest_stream *stream, struct wp_error *err);
wp_status wp_add_durations(struct wp_durations *durations, struct wp_digest_stream *stream,
                           struct wp_error *err);
/* Completes statistics of skeletons, by kernel or by shape. */
wp_status wp_take_medians(const struct wp_durations *durations, struct wp_kernel_stats *stats,
                          struct wp_error *err);
void wp_durations_free(struct wp_durations *durations);

#endif
