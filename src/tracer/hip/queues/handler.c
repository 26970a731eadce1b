/*
 * At most a packet's completion signal changes. Its barrier bit and its fences stay, and no packet
 * is added, so work is ordered, overlaps and becomes visible as it would without the tracer.
 */
#include "tracer/hip/queues/handler.h"

#include "tracer/core/file.h"
#include "tracer/hip/queues/describe.h"
#include "tracer/hip/queues/ring_room.h"
#include "tracer/hip/work/borrowed.h"
#include "tracer/hip/work/completion.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Returns false if the dispatch is to get no record. */
static bool describe(const struct wp_hip_queue *queue, const struct wp_packet *packet,
                     uint64_t index, struct wp_work *work)
{
    const struct wp_reservation *reservation =
        &queue->reservations[index & queue->reservation_mask];
    wp_prefetch(&queue->reservations[(index + 3) & queue->reservation_mask], 0);
    work->call = reservation->index == index ? reservation->call : (struct wp_current_call){0};
    return wp_call_is_in_window(&work->call) && wp_describe_dispatch(queue, packet, work);
}

static void count_untimed(size_t count)
{
    int saved_errno = errno;
    wp_file_append_loss(WP_TRACE_NO_MEMORY, count);
    errno = saved_errno;
}

static bool await(struct wp_hip_queue *queue, struct wp_packet *packet, uint64_t index,
                  const struct wp_work *work)
{
    struct wp_pending_work *pending = wp_lane_take(queue->lane);
    if (!pending)
        return false;
    pending->work = *work;
    pending->index = index;
    pending->is_ordered = packet->header & WP_PACKET_BARRIER_BIT;
    if (!wp_lane_choose_signal(queue->lane, pending, &packet->completion, true)) {
        wp_lane_put_back(queue->lane, pending);
        return false;
    }
    queue->awaited_index = index;
    wp_completion_await(queue->lane, pending);
    return true;
}

static void prepare(struct wp_hip_queue *queue, struct wp_packet *packet, uint64_t index)
{
    struct wp_work work;
    bool is_dispatch = wp_packet_read_dispatch(packet, &work.dispatch);
    if (is_dispatch && describe(queue, packet, index, &work)) {
        if (!await(queue, packet, index, &work))
            count_untimed(1);
    } else if (is_dispatch || wp_packet_is_barrier(packet)) {
        /* This packet's ticks would overwrite those of a dispatch that shares its signal. */
        bool shares = packet->completion && wp_borrowed_check_signal(packet->completion);
        if (shares || wp_ring_needs_news(queue, index))
            (void)await(queue, packet, index, &(struct wp_work){0});
    }
}

static bool make_room_for_batch(struct wp_hip_queue *queue, uint64_t count)
{
    if (count <= queue->batch_capacity)
        return true;
    int saved_errno = errno;
    struct wp_packet *batch = reallocarray(queue->batch, 2 * count, sizeof *batch);
    errno = saved_errno;
    if (batch) {
        queue->batch = batch;
        queue->batch_capacity = 2 * count;
    }
    return batch != NULL;
}

/* Runtimes from the time of ROCm 7.1 may pass a batch in place, though it wraps around the ring. */
static void copy_batch(struct wp_hip_queue *queue, const struct wp_packet *packets, uint64_t count)
{
    uint64_t place = ((uintptr_t)packets - (uintptr_t)queue->handle->ring) / sizeof *packets;
    uint64_t size = queue->handle->size;
    uint64_t straight = place < size && count > size - place ? size - place : count;
    memcpy(queue->batch, packets, straight * sizeof *packets);
    if (straight < count)
        memcpy(queue->batch + straight, queue->handle->ring, (count - straight) * sizeof *packets);
}

/* The writer is called once, since the runtime can set aside only one call's packets. */
void wp_handle_packets(const void *packets, uint64_t count, uint64_t first_index, void *data,
                       wp_hsa_packet_writer *writer)
{
    struct wp_hip_queue *queue = data;
    if (!queue->lane || count == 0) {
        writer(packets, count);
    } else if (!make_room_for_batch(queue, count)) {
        count_untimed(count);
        writer(packets, count);
    } else {
        if (wp_ring_can_overflow())
            wp_ring_wait_for_room(queue, first_index);
        copy_batch(queue, packets, count);
        for (uint64_t p = 0; p < count; p++)
            prepare(queue, &queue->batch[p], first_index + p);
        writer(queue->batch, count);
    }
}
