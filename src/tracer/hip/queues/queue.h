/* What the tracer keeps for each queue that it intercepts. */
#ifndef WP_TRACER_HIP_QUEUES_QUEUE_H
#define WP_TRACER_HIP_QUEUES_QUEUE_H

#include "tracer/hip/work/lane.h"

/* The call that reserved a packet's place. */
struct wp_reservation {
    uint64_t index;
    struct wp_current_call call;
};

struct wp_hip_queue {
    struct wp_hsa_queue *handle;
    struct wp_lane *lane; /* NULL in a forked child, and once the runtime has shut down */
    uint32_t device, number;
    bool is_hips; /* known only on ROCm 5 */
    /* By index. There are twice as many as packets, since a thread reserves before it has room. */
    struct wp_reservation *reservations;
    uint64_t reservation_mask;

    /* The rest belongs to the handler, which the runtime runs for one thread at a time. */
    struct wp_packet *batch;
    uint64_t batch_capacity;
    uint64_t awaited_index;  /* of the last packet whose completion will be seen */
    uint64_t overflow_index; /* one more than that of the last that may not have fitted the ring */
};

/* Returns NULL for a queue that is not intercepted. It takes no lock. */
struct wp_hip_queue *wp_queue_find(const struct wp_hsa_queue *handle);

/* Returns NULL if memory has run out. */
struct wp_hip_queue *wp_queue_add(struct wp_hsa_queue *handle, wp_hsa_agent agent);

/* The handle may be another queue's as soon as it is destroyed, so it is hidden before that. */
void wp_queue_hide(struct wp_hip_queue *queue);
void wp_queue_free(struct wp_hip_queue *queue);

/* Forgets all queues and their lanes. They stay in memory, since their handlers may still run. */
void wp_queues_forget(void);

#endif
