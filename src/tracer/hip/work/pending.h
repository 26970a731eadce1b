/* A packet or a copy whose completion the tracer is waiting for. */
#ifndef WP_TRACER_HIP_WORK_PENDING_H
#define WP_TRACER_HIP_WORK_PENDING_H

#include "tracer/core/prefetch.h"
#include "tracer/hip/work/work.h"

/* Which signal the GPU has been given. */
enum wp_signal_use {
    WP_OWN_SIGNAL,      /* ours, since the program gave none */
    WP_BORROWED_SIGNAL, /* the program's, which we only read */
    WP_RELAYED_SIGNAL,  /* ours, and we pass its completion on to the program's */
};

struct wp_pending_work {
    _Alignas(WP_CACHE_LINE) struct wp_pending_work *next;
    struct wp_hsa_signal *own; /* kept for life; it is 1, with no ticks, between uses */
    uint8_t use;
    bool is_copy;
    bool is_ordered;         /* it starts only when all before it in its lane have completed */
    bool may_have_begun;     /* the GPU has it already, so its ticks may be in the signal */
    _Atomic bool is_settled; /* the program's signal is no longer needed */
    uint64_t index;          /* of its packet */
    struct wp_work work;     /* without a `write`, only its completion is of interest */

    /* The rest is only for a signal of the program's. */
    struct wp_hsa_signal *theirs;
    wp_hsa_agent agent;
    uint64_t old_start_tick, old_end_tick;
    struct wp_hsa_times times;                   /* once it is settled; 0 if there are none */
    struct wp_pending_work *_Atomic next_theirs; /* among those that are borrowed, or relayed */
};

/* Asks the runtime for the times in a signal that has completed. Gives 0 if it has none. */
static inline struct wp_hsa_times wp_times_in_signal(struct wp_hsa_signal *signal,
                                                     wp_hsa_agent agent, bool is_copy)
{
    struct wp_hsa_times times = {0};
    wp_hsa_status status = WP_HSA_SUCCESS;
    if (is_copy)
        status = wp_hsa.amd_profiling_get_async_copy_time(signal, &times);
    else if (signal->start_tick != 0 && signal->end_tick != 0)
        status = wp_hsa.amd_profiling_get_dispatch_time(agent, signal, &times);
    return status == WP_HSA_SUCCESS && times.start <= times.end ? times : (struct wp_hsa_times){0};
}

#endif
