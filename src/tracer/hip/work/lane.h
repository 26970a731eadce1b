/*
 * The pending work of one queue, or of the copy engines. One thread at a time adds to a lane, and
 * shares no lock with those that collect from it.
 */
#ifndef WP_TRACER_HIP_WORK_LANE_H
#define WP_TRACER_HIP_WORK_LANE_H

#include "tracer/hip/work/pending.h"

#include <pthread.h>

/* A lane is never freed, so any thread may look at it at any time. Zeroed, it is empty. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side has its own cache lines */
struct wp_lane {
    /* These change only while it is not in use. */
    struct wp_lane *next;
    wp_hsa_agent agent;
    size_t enough; /* with this many pendings, collecting comes before making more */
    bool is_in_use;
    _Atomic bool has_unordered;

    /* These belong to the thread that adds. */
    _Alignas(64) struct wp_pending_work *spare;
    struct wp_pending_slab *slabs; /* newest first; only that one may have room */
    size_t made_count;
    struct wp_pending_work *_Atomic added; /* newest first */

    /* These belong to the holder of the lock. */
    _Alignas(64) pthread_mutex_t lock;
    struct wp_pending_work *_Atomic oldest, *newest;
    struct wp_pending_work *_Atomic returned;
    struct wp_hsa_signal *converter;    /* no GPU gets it; it only carries ticks to the runtime */
    struct wp_hsa_signal *_Atomic gate; /* if set, nothing can have completed before this has */
    _Atomic uint64_t passed_index;      /* one more than that of the last packet that completed */
};

/* Gives a pending whose own signal is ready, or NULL if memory has run out. */
struct wp_pending_work *wp_lane_take(struct wp_lane *lane);
/* Only for one that was just taken, and that no GPU has been given. */
void wp_lane_put_back(struct wp_lane *lane, struct wp_pending_work *pending);

/*
 * Decides which signal the GPU gets, and puts that into `*signal`. Returns false if the program's
 * would have to be replaced, and may not or cannot be.
 */
bool wp_lane_choose_signal(const struct wp_lane *lane, struct wp_pending_work *pending,
                           struct wp_hsa_signal **signal, bool may_replace);
/* Undoes that. */
void wp_lane_release_signal(struct wp_pending_work *pending);

/* Any thread may call this. */
void wp_lane_add(struct wp_lane *lane, struct wp_pending_work *pending);

static inline bool wp_lane_is_empty(const struct wp_lane *lane)
{
    return !lane->added && !lane->oldest;
}

/* Writes the records of what has completed. It keeps errno. */
void wp_lane_collect(struct wp_lane *lane);

/* Gives up the records that are still to come, and counts them. It does not call the runtime. */
size_t wp_lane_count_unfinished(struct wp_lane *lane);

/*
 * Counts what has not completed as lost, and destroys all signals. No GPU may have them any more.
 * Returns false if this thread was interrupted while it was collecting.
 */
bool wp_lane_clear(struct wp_lane *lane, enum wp_trace_loss_cause cause);

#endif
