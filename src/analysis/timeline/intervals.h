/*
 * The intervals of GPU time behind the sums of a diagnosis, so that a timeline can show which they
 * are. They can be millions, and are only kept on request.
 */
#ifndef WP_ANALYSIS_TIMELINE_INTERVALS_H
#define WP_ANALYSIS_TIMELINE_INTERVALS_H

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"

/* An interval can be of several kinds. */
enum wp_interval_kind {
    WP_IN_START_UP = 1 << 0,
    WP_IN_WARM_UP = 1 << 1,
    WP_IN_SINGLE_PAUSE = 1 << 2,
    WP_IN_REST = 1 << 3,
    WP_IN_SHUTDOWN = 1 << 4,
    WP_IN_STEP_OPENING = 1 << 5, /* from the start of the first step to its work */
    WP_IN_STEP_CLOSING = 1 << 6,
    WP_IN_UNRECORDED = 1 << 7,
    WP_IN_FILTERED = 1 << 8,
    /* These five are the times with no kernel beside the exchange or the copy. */
    WP_IN_COMMUNICATION = 1 << 9,
    WP_IN_COPY = 1 << 10,
    WP_IN_HOST_COPY = 1 << 11,
    WP_IN_SMALL_COPY = 1 << 12,
    WP_IN_SLOW_COPY = 1 << 13,
    WP_IN_OWN_SET = 1 << 14, /* a rule has logged it for one finding */
    WP_IN_GAP = 1 << 15,     /* the first of the kinds that wp_kind_of_gaps gives */
};

struct wp_gpu_interval {
    int64_t start_ns, end_ns;
    uint32_t queue; /* any one of its GPU */
    unsigned kinds;
};

/* They are in no order, and may overlap. Set `arena`, and leave the rest 0. */
struct wp_interval_log {
    struct wp_arena *arena;
    WP_ARRAY(struct wp_gpu_interval) intervals;
};

/* The intervals of a log that have one of the kinds. {0} is the empty set. */
struct wp_interval_set {
    unsigned kinds;
    size_t first, end; /* narrow it to a part of the log, unless `end` is 0 */
    bool is_sample;    /* only evenly spread parts of the trace were looked at */
};

/* `log` may be NULL. A lack of memory fails its arena. */
static inline void wp_log_interval(struct wp_interval_log *log, struct wp_gpu_interval interval)
{
    if (log && interval.start_ns < interval.end_ns && interval.kinds != 0)
        (void)WP_ARENA_PUSH(log->arena, &log->intervals, interval);
}

/*
 * Logs an interval as a member of a set that starts out as {0}. No other interval may be logged
 * until the set is complete.
 */
static inline void wp_log_in_set(struct wp_interval_log *log, struct wp_interval_set *set,
                                 uint32_t queue, int64_t start_ns, int64_t end_ns)
{
    if (!log || log->arena->failed || start_ns >= end_ns)
        return;
    struct wp_gpu_interval *last = set->end > 0 ? &log->intervals.items[set->end - 1] : NULL;
    if (last && last->end_ns == start_ns && last->queue == queue) {
        last->end_ns = end_ns;
        return;
    }
    set->kinds = WP_IN_OWN_SET;
    set->first = last ? set->first : log->intervals.count;
    wp_log_interval(log, (struct wp_gpu_interval){start_ns, end_ns, queue, WP_IN_OWN_SET});
    set->end = log->intervals.count;
}

#endif
