/* Computes statistics of a graph's nodes over the selected dispatches, on all cores. */
#ifndef WP_METRICS_EVALUATE_H
#define WP_METRICS_EVALUATE_H

#include "metrics/missing.h"
#include "metrics/pooling.h"

enum wp_want {
    WP_WANT_POOLED = 1,  /* the formula of the inputs' means */
    WP_WANT_SUMMARY = 2, /* the mean, least and greatest of the dispatches' values */
    WP_WANT_QUARTILES = 4,
    WP_WANT_DEVIATION = 8,
    WP_WANT_PER_KERNEL = 16, /* pooled for each kernel apart */
};

/* The statistics of one node. A statistic that is not wanted, or cannot be known, is NaN. */
struct wp_series {
    uint32_t node;
    unsigned wants;

    struct wp_pooled pooled;
    double mean, min, max, deviation, quartiles[3];
    struct wp_pooled *per_kernel; /* numbered like the evaluation's kernels */
    const struct wp_missing
        *why_empty; /* set whenever a wanted value is missing for the data's sake */
};

/* Starts out as {0} but for the first three fields. */
struct wp_evaluation {
    const struct wp_graph *graph;
    const struct wp_selection *selection;
    struct wp_host_cpu cpu;

    WP_ARRAY(struct wp_series) series;
    WP_ARRAY(uint32_t) series_of_node;
    WP_ARRAY(uint32_t) kernels; /* of the selection, as they first appear */
    const double *constants;    /* after running, the value of each node that does not vary */
};

/* Asks for statistics of a node, and gives its index in `series`. A node is computed only once. */
wp_status wp_evaluation_want(struct wp_evaluation *evaluation, uint32_t node, unsigned wants,
                             uint32_t *series, struct wp_error *err);

/* Computes all series. What they point to lives in the arena. */
wp_status wp_evaluation_run(struct wp_evaluation *evaluation, struct wp_arena *arena,
                            struct wp_error *err);
void wp_evaluation_free(struct wp_evaluation *evaluation);

#endif
