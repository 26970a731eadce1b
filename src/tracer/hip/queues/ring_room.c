#include "tracer/hip/queues/ring_room.h"

#include "tracer/hip/runtime/callers.h"
#include "tracer/hip/work/relay.h"
#include "tracer/hip/work/worker.h"

enum {
    LARGEST_RING = 1 << 17,
    REPORTS_PER_RING = 16,
    MOST_UNREPORTED = 32,
    PAUSE_NS = 20 * 1000,
    LONG_PAUSE_NS = 500 * 1000,
    SHORT_WAIT_NS = 5 * 1000 * 1000,
    STALL_NS = 500 * 1000 * 1000,
    /* For a packet that it sets aside, the runtime puts barriers of its own into the ring. */
    RUNTIME_BARRIERS = 2,
};

static struct wp_hsa_functions next;

/*
 * The tracer takes a ring for a little fuller than it is. With twice the room, HIP is held up only
 * where it would long have been waiting without the tracer. HIP goes by the size that it gets,
 * which other programs may not.
 */
uint32_t wp_ring_size_for(uint32_t size)
{
    return wp_ring_can_overflow() && size < LARGEST_RING && wp_hip_makes_queue() ? 2 * size : size;
}

/*
 * HIP 5.2 keeps as many signals as it finds packets in the ring, and an intercept queue always
 * looks empty. With too few signals it would wait for work that may be waiting for the program.
 */
static uint64_t load_read_index(const struct wp_hsa_queue *handle)
{
    uint64_t index = next.queue_load_read_index_relaxed(handle);
    const struct wp_hip_queue *queue = wp_queue_find(handle);
    uint64_t passed = queue && queue->is_hips ? queue->lane->passed_index : index;
    return passed < index ? passed : index;
}

void wp_ring_room_start(void)
{
    if (wp_ring_can_overflow())
        WP_HSA_WRAP(next, queue_load_read_index_relaxed, load_read_index);
}

bool wp_ring_needs_news(const struct wp_hip_queue *queue, uint64_t index)
{
    uint64_t unreported = index - queue->awaited_index;
    return wp_ring_can_overflow() &&
           (unreported >= MOST_UNREPORTED || unreported >= queue->handle->size / REPORTS_PER_RING);
}

/*
 * The runtime always keeps one place free. The last packet that completed may still have its own,
 * unless that was long ago.
 */
static bool fits(const struct wp_hip_queue *queue, uint64_t index, bool is_stalled)
{
    uint64_t passed = queue->lane->passed_index;
    uint64_t taken = index - passed + !is_stalled;
    if (passed <= queue->overflow_index && queue->overflow_index > 0)
        taken += RUNTIME_BARRIERS;
    return taken + 1 < queue->handle->size;
}

/*
 * A program may fill its ring to the brim behind a barrier that it opens only afterwards. Once the
 * queue has stalled, the last packet therefore goes on, which is safe since none follows it.
 *
 * HIP would wait here by itself. Its packets must not overflow, since the rest would then be
 * handled, and wait, on the thread that runs the callbacks for which the queue may be waiting.
 */
static bool may_overflow(const struct wp_hip_queue *queue, uint64_t index)
{
    return !queue->is_hips && wp_hsa.queue_load_write_index_relaxed(queue->handle) == index + 1;
}

void wp_ring_wait_for_room(struct wp_hip_queue *queue, uint64_t index)
{
    if (fits(queue, index, false))
        return;
    for (int64_t begin_ns = wp_now_ns();;) {
        int64_t waited_ns = wp_now_ns() - begin_ns;
        wp_relay_completed();
        wp_lane_collect(queue->lane);
        if (fits(queue, index, waited_ns > STALL_NS) || wp_lane_is_empty(queue->lane))
            return;
        if (waited_ns > STALL_NS && may_overflow(queue, index)) {
            queue->overflow_index = index + 1;
            return;
        }
        wp_sleep_ns(waited_ns < SHORT_WAIT_NS ? PAUSE_NS : LONG_PAUSE_NS);
    }
}
