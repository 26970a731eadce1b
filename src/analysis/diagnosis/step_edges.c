#include "analysis/diagnosis/step_edges.h"

#include <stdlib.h>

#include "analysis/thresholds.h"
#include "analysis/timeline/marked_steps.h"

bool wp_add_step_edge(struct wp_step_edges *edges, enum wp_step_edge edge,
                      const struct wp_threads *threads, uint32_t thread, int64_t from_ns,
                      int64_t to_ns)
{
    if (to_ns <= from_ns)
        return true;
    edges->total_ns += (double)(to_ns - from_ns);
    return wp_follow_thread(threads, (struct wp_turns){thread, WP_NONE, false}, from_ns, to_ns,
                            &edges->doings[edge]);
}

/* Returns the latest end of the first so many events, or the given time if that is later. */
static int64_t reach_of(const struct wp_gpu_events *events, size_t count, int64_t reach_ns)
{
    for (size_t i = 0; i < count; i++)
        reach_ns = WP_MAX(reach_ns, wp_gpu_event_at(events, i).end_ns);
    return reach_ns;
}

/* Work that starts long after its launch has queued, even if the trace lacks what ran before. */
static bool has_queued(const struct wp_gpu_events *events, size_t at, int64_t step_start_ns)
{
    int64_t launch_ns = wp_launch_ns_of(events, at);
    return launch_ns == WP_NO_TIME || (double)(events->order[at].key - launch_ns) >
                                          fmax(WP_NS(WARM_UP), (double)(launch_ns - step_start_ns));
}

bool wp_add_step_edges(struct wp_step_edges *edges, const struct wp_threads *threads,
                       const struct wp_gpu_events *events, const struct wp_steady *steady)
{
    const struct wp_marked_edge first = steady->opening;
    const struct wp_marked_edge last = steady->closing;
    edges->most_steps = WP_MAX(edges->most_steps, steady->step_count);
    if (first.is_known && !has_queued(events, steady->first, first.time_ns) &&
        !wp_add_step_edge(edges, WP_BEFORE_WORK, threads, first.thread,
                          reach_of(events, steady->first, first.time_ns),
                          events->order[steady->first].key))
        return false;
    if (!last.is_known)
        return true;
    int64_t reach_ns = reach_of(events, steady->end, INT64_MIN);
    int64_t next_ns = steady->end < events->count ? events->order[steady->end].key : INT64_MAX;
    edges->lag_ns += fmax((double)(reach_ns - last.time_ns), 0);
    return wp_add_step_edge(edges, WP_AFTER_WORK, threads, last.thread, reach_ns,
                            WP_MIN(last.time_ns, next_ns));
}

void wp_step_edges_free(struct wp_step_edges *edges)
{
    for (size_t edge = 0; edge < WP_STEP_EDGES; edge++)
        free(edges->doings[edge].items);
    memset(edges->doings, 0, sizeof edges->doings);
}
