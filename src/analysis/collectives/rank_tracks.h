/* A job's collectives as tracks of ranks on one clock, with a bound on their size. */
#ifndef WP_ANALYSIS_COLLECTIVES_RANK_TRACKS_H
#define WP_ANALYSIS_COLLECTIVES_RANK_TRACKS_H

#include "analysis/collectives/rows.h"

enum {
    WP_MOST_RANK_TRACKS =
        32, /* beyond so many GPUs, neighbours share a track, but for the latest few */
    WP_MOST_DRAWN_CALLS = 10000,
    WP_MOST_DRAWN_BLOCKS = 60000
};

/* A collective that is drawn. */
struct wp_drawn_call {
    const struct wp_collective *collective;
    const struct wp_share *late; /* NULL if no rank was waited for */
    uint32_t late_track;         /* or WP_NONE */
    double longest_wait_ns;
    double late_start_ns; /* the part of the mean wait that comes from traces beginning apart */
    /* The share that stands for it, the late one if any, and its start as --time counts it. */
    const struct wp_share *shown;
    int64_t shown_ns;
};

/* The shares of one track in one call. Its times are their means. */
struct wp_drawn_block {
    uint32_t call, track, shares;
    double start_ns, length_ns, wait_ns, late_start_ns;
};

struct wp_collective_track {
    const struct wp_gpu_parts *first, *last;
    size_t gpu_count;
    bool is_latest;             /* it was waited for clearly longer than any other */
    size_t matched, late_count; /* as in wp_gpu_waits, added up over its GPUs */
    double caused_ns, wait_ns;  /* the same, but of its mean GPU */
    double late_start_ns; /* the part of what it caused that comes from traces beginning apart */
};

struct wp_rank_tracks {
    WP_ARRAY(struct wp_collective_track) tracks;
    WP_ARRAY(struct wp_drawn_call) calls;
    WP_ARRAY(struct wp_drawn_block) blocks;
    size_t omitted_calls;
};

/*
 * Lays out the selected shares that have times. The clock is that of the first rank, and the others
 * are set by the collectives that they share. The result lives in the arena.
 */
wp_status wp_rank_tracks_of(const struct wp_collectives *all, const struct wp_profile *profile,
                            struct wp_arena *arena, struct wp_rank_tracks *tracks,
                            struct wp_error *err);

#endif
