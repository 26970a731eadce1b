/*
 * What the host does inside a rank's marked steps, but before the GPU's first work or after its
 * last. No gap holds that time, and in a trace of one step it is all that shows of a loader. A
 * single pause between steps lies outside the steady work too, and is kept with them.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_STEP_EDGES_H
#define WP_ANALYSIS_DIAGNOSIS_STEP_EDGES_H

#include "analysis/host/doings.h"
#include "analysis/timeline/steady.h"

enum wp_step_edge {
    WP_BEFORE_WORK,
    WP_AFTER_WORK,
    WP_IN_PAUSE,
    WP_STEP_EDGES
};

/* These are sums over the processes of a rank. They start out as {0}. */
struct wp_step_edges {
    wp_doings doings[WP_STEP_EDGES];
    double total_ns;
    double lag_ns; /* how long the GPU works on after the last step, beside the next one's start */
    size_t most_steps;
};

/* Adds the edges of one process. Returns false when memory runs out. */
bool wp_add_step_edges(struct wp_step_edges *edges, const struct wp_threads *threads,
                       const struct wp_gpu_events *events, const struct wp_steady *steady);
/* Adds what one thread does in a stretch of time, and returns the same. */
bool wp_add_step_edge(struct wp_step_edges *edges, enum wp_step_edge edge,
                      const struct wp_threads *threads, uint32_t thread, int64_t from_ns,
                      int64_t to_ns);
/* Frees the doings, and keeps the sums. */
void wp_step_edges_free(struct wp_step_edges *edges);

#endif
