/* Splits the wall time of each GPU into its uses. */
#ifndef WP_ANALYSIS_TIMELINE_TIMELINE_H
#define WP_ANALYSIS_TIMELINE_TIMELINE_H

#include "analysis/timeline/gpu_events.h"
#include "model/digest_stream.h"

/*
 * The wall time runs from a process's first selected GPU event to its last, on whichever GPU. That
 * of a rank is the sum over its processes.
 */
struct wp_time_split {
    const struct wp_rank *rank;
    uint32_t gpu;
    double wall_ns;
    double uses_ns[WP_USES]; /* they add up to the wall time */
};

struct wp_timeline {
    struct wp_time_split *splits; /* by rank and GPU; none for a rank that has no timeline */
    size_t count;
};

wp_status wp_timeline(const struct wp_selection *selection, struct wp_arena *arena,
                      struct wp_timeline *timeline, struct wp_error *err);

/* Carries the timeline of one rank. The splits that are read have no rank yet. */
void wp_carry_timeline(struct wp_digest_stream *stream, struct wp_timeline *timeline);

#endif
