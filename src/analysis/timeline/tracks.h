/* A trace as rows of blocks to draw, with a bound on their number however long the trace is. */
#ifndef WP_ANALYSIS_TIMELINE_TRACKS_H
#define WP_ANALYSIS_TIMELINE_TRACKS_H

#include "model/selection.h"

/* Tracks are drawn in the order of their kinds. */
enum wp_track_kind {
    WP_TRACK_KERNELS,
    WP_TRACK_COPIES,
    WP_TRACK_RANGES,
    WP_TRACK_OPERATORS,
    WP_TRACK_CALLS,
    WP_TRACK_KINDS
};

static inline bool wp_is_gpu_track(enum wp_track_kind kind)
{
    return kind <= WP_TRACK_COPIES;
}

/* One event, or several that together are no longer than the grain. */
struct wp_track_block {
    int64_t start_ns, end_ns; /* from its rank's first GPU event, as --time counts */
    double busy_ns;           /* the sum of their durations */
    uint32_t count;
    /* These two are those of its longest event. */
    uint32_t name;  /* a kernel, a kind of copy, or one of the activity's names */
    uint32_t event; /* its index among the profile's dispatches, copies, calls or scopes */
};

/* What overlaps or nests in a stream or a thread goes on further rows, each a track. */
struct wp_track {
    enum wp_track_kind kind;
    const struct wp_rank *rank;
    uint32_t source; /* a queue for kernels and copies, else a thread */
    uint32_t row;
    int64_t origin_ns;             /* the moment of its rank's clock from which its blocks count */
    struct wp_track_block *blocks; /* by their starts */
    size_t count;
};

struct wp_tracks {
    struct wp_track *items; /* by rank, kind, source and row */
    size_t count;
    size_t events, blocks;
    int64_t grain_ns; /* 0 where every event has its own block */
    size_t omitted_sources, omitted_events;
};

struct wp_track_limits {
    size_t sources, blocks;
};

/* Lays out the tracks of the ranks that have a timeline. The tracks live in the arena. */
wp_status wp_tracks(const struct wp_selection *selection, struct wp_track_limits limits,
                    struct wp_arena *arena, struct wp_tracks *tracks, struct wp_error *err);

#endif
