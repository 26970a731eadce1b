#include "tracer/hip/runtime/doorbells.h"

#include "tracer/hip/runtime/current_call.h"

#include <errno.h>
#include <stdatomic.h>

enum {
    TYPE_MASK = 0xff,
    TYPE_INVALID = 1,
    TYPE_DISPATCH = 2,
    THREE_DIMENSIONS = 3,
};

static struct wp_hsa_functions next;
static wp_packet_viewer *view;
static bool views_all_packets;

/* The places that this thread has taken in a ring, and has not yet rung for. */
static _Thread_local struct reservation {
    const struct wp_hsa_signal *doorbell; /* NULL if there are none */
    const struct wp_hsa_queue *queue;
    uint64_t first, end;
} reserved;

static uint64_t reserve(const struct wp_hsa_queue *queue, uint64_t count)
{
    uint64_t first = next.queue_add_write_index_screlease(queue, count);
    if (views_all_packets || wp_current_call.bytes)
        reserved = (struct reservation){queue->doorbell, queue, first, first + count};
    else
        reserved.doorbell = NULL;
    return first;
}

/*
 * Streams share queues, so another thread's doorbell can make the GPU take our packet early. It
 * then spoils only the header. Where a dispatch has its workgroup, any other packet has zeros.
 */
static void restore_header(struct wp_packet *packet)
{
    if ((packet->header & TYPE_MASK) == TYPE_INVALID && packet->workgroup[0] &&
        packet->kernel_object) {
        packet->header = TYPE_DISPATCH;
        packet->setup = THREE_DIMENSIONS;
    }
}

/* A long batch is rung for in parts, each with the index of its last packet. */
static void view_up_to(uint64_t last)
{
    if (last < reserved.first)
        return;
    int saved_errno = errno;
    struct reservation part = reserved;
    if (last + 1 < part.end)
        reserved.first = part.end = last + 1;
    else
        reserved.doorbell = NULL;
    const struct wp_packet *ring = part.queue->ring;
    uint64_t size = part.queue->size;
    for (uint64_t index = part.first; index < part.end; index++) {
        struct wp_packet packet = ring[index & (size - 1)];
        atomic_thread_fence(memory_order_acquire);
        /* A place is written again only after the GPU has read it. */
        bool is_ours = wp_hsa.queue_load_write_index_relaxed(part.queue) - index <= size ||
                       wp_hsa.queue_load_read_index_relaxed(part.queue) <= index;
        restore_header(&packet);
        view(part.queue, is_ours ? &packet : NULL);
    }
    errno = saved_errno;
}

static void store_relaxed(struct wp_hsa_signal *signal, int64_t value)
{
    if (signal == reserved.doorbell && signal)
        view_up_to((uint64_t)value);
    next.signal_store_relaxed(signal, value);
}

static void store_screlease(struct wp_hsa_signal *signal, int64_t value)
{
    if (signal == reserved.doorbell && signal)
        view_up_to((uint64_t)value);
    next.signal_store_screlease(signal, value);
}

void wp_doorbells_start(wp_packet_viewer *viewer, bool views_all)
{
    view = viewer;
    views_all_packets = views_all;
    WP_HSA_WRAP(next, queue_add_write_index_screlease, reserve);
    WP_HSA_WRAP(next, signal_store_relaxed, store_relaxed);
    WP_HSA_WRAP(next, signal_store_screlease, store_screlease);
}
