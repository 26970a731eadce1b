/*
 * Keeps the hardware's ring from filling on ROCm 5. There an intercept queue sets aside one packet
 * that does not fit, but goes on to the next, which then overtakes it or fails an assertion. The
 * tracer cannot see that ring, and judges by the packets that it has seen complete.
 */
#ifndef WP_TRACER_HIP_QUEUES_RING_ROOM_H
#define WP_TRACER_HIP_QUEUES_RING_ROOM_H

#include "tracer/hip/queues/queue.h"

static inline bool wp_ring_can_overflow(void)
{
    return wp_hsa_version.major < 2;
}

/* The size to ask the runtime for, when this thread asks for a queue of that size. */
uint32_t wp_ring_size_for(uint32_t size);

/* It is called within OnLoad. */
void wp_ring_room_start(void);

/* Tells whether this packet should be awaited even if it gets no record. */
bool wp_ring_needs_news(const struct wp_hip_queue *queue, uint64_t index);

/* Waits until the packet fits, as the program itself would have without the tracer. */
void wp_ring_wait_for_room(struct wp_hip_queue *queue, uint64_t index);

#endif
