/* Lays events out on the tracks of a timeline, for the formats of trace viewers. */
#ifndef WP_EXPORT_FORMATS_DRAWING_H
#define WP_EXPORT_FORMATS_DRAWING_H

#include <waveprof/plugin.h>

#include "base/intern.h"

/* A track of the timeline. Both numbers count from 1. A group is a GPU, or a process on the host.
 */
struct wp_drawn_track {
    uint32_t group, number;
};

enum wp_slice_kind {
    WP_SLICE_KERNEL,
    WP_SLICE_COPY,
    WP_SLICE_CALL,
    WP_SLICE_RANGE,
    WP_SLICE_FRAME,
    WP_SLICE_MEMORY, /* it has no length */
};

/* The slices of a track come by their start, and each lies inside or after the one before. */
struct wp_slice_drawn {
    enum wp_slice_kind kind;
    const void *event; /* the plugin interface's struct for its kind */
    const char *name;  /* lasts as long as the export */
    struct wp_drawn_track track;
    int64_t start_ns, end_ns; /* from 0 */
    /* The arrows that end here, or for a call those that begin here, have consecutive ids. */
    uint64_t first_flow, flow_count;
};

/* What a format does with the layout. Each callback returns 0, or -1 after telling the host why. */
struct wp_canvas {
    int (*group)(void *canvas, uint32_t group, const char *name, const struct waveprof_rank *rank);
    int (*track)(void *canvas, struct wp_drawn_track track, const char *name, bool has_samples);
    int (*slice)(void *canvas, const struct wp_slice_drawn *slice);
    int (*sample)(void *canvas, struct wp_drawn_track track, const char *name, int64_t time_ns,
                  double value);
    /* Takes a dispatch that has no time. May be NULL. */
    int (*untimed)(void *canvas, const struct waveprof_dispatch *dispatch);
};

/* A plugin's state begins with one, and is the `canvas` of the calls above. Starts out as {0}. */
struct wp_drawing {
    const struct wp_canvas *canvas;
    struct waveprof_host *host;
    const struct waveprof_profile *profile;

    struct wp_arena arena;
    struct wp_clock *clocks;          /* for each rank */
    uint32_t *flows_of_call;          /* the arrows drawn from each call so far */
    WP_ARRAY(struct wp_curve) curves; /* in the arena */
    struct wp_intern group_keys, source_keys;
    WP_ARRAY(struct wp_group) groups; /* numbered like their keys */
    WP_ARRAY(struct wp_drawn_source) sources;
    uint32_t track_count;
    size_t untimed_count, crowded_count;
};

#define WP_DRAWING_NEEDS                                                            \
    (WAVEPROF_NEEDS_TIME_ORDER | WAVEPROF_NEEDS_COUNTERS | WAVEPROF_NEEDS_METRICS | \
     WAVEPROF_NEEDS_PYTHON_FRAMES | WAVEPROF_NEEDS_MEMORY_EVENTS)

/* A plugin calls the first and the last two of these, and uses the others as its callbacks. */
int wp_drawing_begin(struct wp_drawing *drawing, const struct wp_canvas *canvas,
                     struct waveprof_host *host, const struct waveprof_profile *profile);
int wp_draw_dispatch(void *state, const struct waveprof_dispatch *dispatch);
int wp_draw_copy(void *state, const struct waveprof_copy *copy);
int wp_draw_call(void *state, const struct waveprof_span *call);
int wp_draw_range(void *state, const struct waveprof_span *range);
int wp_draw_frame(void *state, const struct waveprof_python_frame *frame);
int wp_draw_memory_event(void *state, const struct waveprof_memory_event *event);
int wp_drawing_finish(struct wp_drawing *drawing);
void wp_drawing_free(struct wp_drawing *drawing);

#endif
