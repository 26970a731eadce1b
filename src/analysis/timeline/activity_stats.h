/* Statistics of a trace's host calls, copies, ranges and operators. */
#ifndef WP_ANALYSIS_TIMELINE_ACTIVITY_STATS_H
#define WP_ANALYSIS_TIMELINE_ACTIVITY_STATS_H

#include "analysis/timeline/memory_peak.h"

/* The GPU events that a call or a scope caused. Durations add up even where they overlap. */
struct wp_caused {
    double kernel_count, kernels_ns, copies_ns;
};

/* The calls, the ranges or the operators of one name. */
struct wp_host_row {
    const char *name;
    struct wp_totals totals; /* on the host */
    double nested_ns;        /* of calls: the part inside other calls */
    double start_up_ns;      /* of calls: the part before the GPU's first work */
    struct wp_caused caused; /* NaN where only totals were recorded */
    double own_ns;           /* of ranges and operators: the GPU time for which it is innermost */
};

struct wp_host_rows {
    struct wp_host_row *items; /* the largest first */
    size_t count;
};

/* Returns words such as "host to device". */
const char *wp_copy_kind_words(enum wp_copy_kind kind);

struct wp_copy_row {
    const char *key, *name;
    struct wp_totals totals;
    double bytes, bytes_per_ns; /* over the copies whose size is known; else NaN */
    /* Of the copies that have both. One that the CPU did takes none of a device's time. */
    double timed_bytes, sized_ns;
};

struct wp_graph_stats {
    size_t launches, empty_launches, captured_calls;
    struct wp_caused caused;
};

struct wp_allocation_stats {
    size_t count;
    double total_ns, bytes; /* `bytes` is NaN if no size is known */
};

struct wp_activity_stats {
    struct wp_host_rows calls, ranges, operators;
    struct wp_copy_row copies[WP_COPY_KINDS + 2]; /* with the runtime's kernels; by falling time */
    size_t copy_count;
    double gpu_ns;            /* of all selected GPU events */
    double outside_ranges_ns; /* the part of gpu_ns that is in no range */
    double unlinked_ns;       /* the part of gpu_ns that has neither a call nor an operator */
    struct wp_graph_stats graphs;
    struct wp_allocation_stats memory, scratch; /* of the whole profile */
    struct wp_memory_peak peak;
};

wp_status wp_activity_stats(const struct wp_selection *selection, struct wp_arena *arena,
                            struct wp_activity_stats *stats, struct wp_error *err);

/*
 * These are its two steps. In between, the rows are in no order, and their totals may be of no
 * event. The copies are by kind, and have neither names nor rates.
 */
wp_status wp_sum_activity(const struct wp_selection *selection, struct wp_arena *arena,
                          struct wp_activity_stats *stats, struct wp_error *err);
void wp_finish_activity(const struct wp_profile *profile, struct wp_activity_stats *stats);

static inline void wp_add_to_totals(struct wp_totals *sum, struct wp_totals more)
{
    sum->min_ns = sum->count > 0 && sum->min_ns < more.min_ns ? sum->min_ns : more.min_ns;
    sum->max_ns = sum->count > 0 && sum->max_ns > more.max_ns ? sum->max_ns : more.max_ns;
    sum->count += more.count;
    sum->total_ns += more.total_ns;
}

static inline void wp_add_caused(struct wp_caused *sum, struct wp_caused more)
{
    sum->kernel_count += more.kernel_count;
    sum->kernels_ns += more.kernels_ns;
    sum->copies_ns += more.copies_ns;
}

#endif
