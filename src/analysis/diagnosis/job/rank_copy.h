/*
 * One rank of a profile as a profile of its own, much as if only its files had been read. Its
 * tables hold only what its events use, so work on it takes no longer for the other ranks.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_RANK_COPY_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_RANK_COPY_H

#include "model/selection.h"

/* Which ids of one table the rank uses. */
struct wp_used_ids {
    uint32_t *new_plus_one;  /* for each id of the whole; 0 if it is not used */
    WP_ARRAY(uint32_t) olds; /* for each id of the copy */
};

enum wp_copied_table {
    WP_COPIED_KERNELS,
    WP_COPIED_LAUNCHES,
    WP_COPIED_QUEUES,
    WP_COPIED_NAMES,
    WP_COPIED_FRAME_NAMES,
    WP_COPIED_THREADS,
    WP_COPIED_RANGE_STACKS,
    WP_COPIED_ATTRIBUTE_SETS,
    WP_COPIED_TABLES
};

/* Starts out as {0}, and serves the ranks of one profile in their order. */
struct wp_rank_copy {
    /*
     * The rank's part of the selection. Its profile has the rank's dispatches, calls, scopes,
     * frames, copies and memory events in their order, and borrows the system. It has no counters,
     * samples, code, allocations, summaries or notes.
     */
    struct wp_selection selection;

    struct wp_profile profile;
    struct wp_used_ids used[WP_COPIED_TABLES];
    size_t next_frame, next_memory_event; /* of the whole */
};

/* Replaces the copy. After a failure it is only fit to be freed. */
wp_status wp_copy_rank(struct wp_rank_copy *copy, const struct wp_selection *whole,
                       const struct wp_rank *rank, struct wp_error *err);
void wp_rank_copy_free(struct wp_rank_copy *copy);

/* Returns the number that a queue of the copy has in the whole profile. */
static inline uint32_t wp_whole_queue(const struct wp_rank_copy *copy, uint32_t queue)
{
    return copy->used[WP_COPIED_QUEUES].olds.items[queue];
}

#endif
