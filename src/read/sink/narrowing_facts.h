/* What decides which options would make a reading take less memory. */
#ifndef WP_READ_SINK_NARROWING_FACTS_H
#define WP_READ_SINK_NARROWING_FACTS_H

#include <stdatomic.h>

enum wp_narrowing_fact {
    /* Of the command. */
    WP_ASKS_TIME = 1,
    WP_ASKS_STEP = 2,
    WP_ASKS_PHASE = 4,
    WP_ASKS_KERNELS = 8,
    WP_SHOWS_ONLY_KERNELS = 16, /* it needs no events beside those that are selected */
    WP_SHOWS_STEPS = 32,
    WP_SHOWS_ALL_RANKS = 64,
    /* Of the files, once they are found. */
    WP_CAN_BE_SIFTED = 1 << 7,
    WP_IS_TOO_SMALL_TO_SIFT = 1 << 8,
    WP_HAS_ONLY_COUNTERS = 1 << 9,
    WP_HOLDS_SEVERAL_RANKS = 1 << 10, /* at once in memory */
    /* Of a survey. */
    WP_STEPS_TAKE_ALL = 1 << 11,
    WP_ANYTHING_TAKES_ALL = 1 << 12,
};

/* Another thread may look at any time, as memory may run out at any time. Starts out as {0}. */
struct wp_narrowing_facts {
    _Atomic(const char *) path; /* of the input that was last begun; borrowed */
    atomic_uint set;            /* of enum wp_narrowing_fact */
};

/* Does nothing if `facts` is NULL. */
static inline void wp_add_narrowing_facts(struct wp_narrowing_facts *facts, unsigned set)
{
    if (facts)
        (void)atomic_fetch_or(&facts->set, set);
}

#endif
