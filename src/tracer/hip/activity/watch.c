#include "tracer/hip/activity/watch.h"

#include "tracer/core/file.h"
#include "tracer/hip/copies/request.h"
#include "tracer/hip/queues/describe.h"
#include "tracer/hip/runtime/callers.h"
#include "tracer/hip/runtime/devices.h"
#include "tracer/hip/runtime/doorbells.h"
#include "tracer/hip/work/completion.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum {
    QUEUE_AGENT = 0,
    LOCKS = 64,
    LOSSES_A_RECORD = 4096,
};

static struct wp_hsa_functions next;
static pthread_mutex_t new_queue_lock;

/* Several threads may launch into one queue, and only one at a time may add to its lane. */
static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCKS];

static atomic_size_t untimed_count, reported_count;

void wp_watch_finish(void)
{
    size_t count = untimed_count, reported = reported_count;
    if (count > reported && atomic_compare_exchange_strong(&reported_count, &reported, count))
        wp_file_append_loss(WP_TRACE_NO_TIMES, count - reported);
}

/* Every packet is like this once another profiler has taken the callback, and wants none. */
static void count_untimed(void)
{
    if (untimed_count++ % LOSSES_A_RECORD == 0)
        wp_watch_finish();
}

/* A queue is met at its first packet, since there are several ways to make one. */
static struct wp_hip_queue *queue_of(const struct wp_hsa_queue *handle)
{
    struct wp_hip_queue *queue = wp_queue_find(handle);
    wp_hsa_agent agent = 0;
    if (queue || wp_hsa.amd_queue_get_info(handle, QUEUE_AGENT, &agent) != WP_HSA_SUCCESS ||
        wp_device_of_agent(agent) == WP_NO_DEVICE)
        return queue;
    if (wp_opencl_makes_queue())
        agent = 0; /* it gets no device, and is not watched */
    (void)pthread_mutex_lock(&new_queue_lock);
    queue = wp_queue_find(handle);
    if (!queue)
        queue = wp_queue_add((struct wp_hsa_queue *)(uintptr_t)handle, agent); /* NOLINT */
    (void)pthread_mutex_unlock(&new_queue_lock);
    return queue;
}

static bool await(struct wp_hip_queue *queue, const struct wp_packet *packet,
                  const struct wp_work *work)
{
    struct wp_hsa_signal *signal = packet->completion;
    if (!signal)
        return false;
    pthread_mutex_t *lock = &locks[queue->number % LOCKS].mutex;
    (void)pthread_mutex_lock(lock);
    struct wp_pending_work *pending = wp_lane_take(queue->lane);
    bool is_awaited = false;
    if (pending) {
        pending->work = *work;
        pending->is_ordered = packet->header & WP_PACKET_BARRIER_BIT;
        pending->may_have_begun = true;
        is_awaited = wp_lane_choose_signal(queue->lane, pending, &signal, false);
        if (is_awaited)
            wp_completion_await(queue->lane, pending);
        else
            wp_lane_put_back(queue->lane, pending);
    }
    (void)pthread_mutex_unlock(lock);
    return is_awaited;
}

static void view(const struct wp_hsa_queue *handle, const struct wp_packet *packet)
{
    struct wp_work work;
    work.call = *wp_call_of_new_work();
    if ((packet && !wp_packet_read_dispatch(packet, &work.dispatch)) ||
        !wp_call_is_in_window(&work.call))
        return;
    struct wp_hip_queue *queue = packet ? queue_of(handle) : NULL;
    if (!queue) {
        count_untimed();
    } else if (queue->device != WP_NO_DEVICE && wp_describe_dispatch(queue, packet, &work)) {
        if (work.call.flags & WP_TRACE_BY_KERNEL)
            wp_copy_request_count(&work);
        if (!await(queue, packet, &work))
            count_untimed();
    }
}

static wp_hsa_status destroy(struct wp_hsa_queue *handle)
{
    struct wp_hip_queue *queue = wp_queue_find(handle);
    if (queue) {
        int saved_errno = errno;
        wp_queue_hide(queue);
        wp_queue_free(queue);
        errno = saved_errno;
    }
    return next.queue_destroy(handle);
}

void wp_watch_start(void)
{
    WP_HSA_WRAP(next, queue_destroy, destroy);
    wp_doorbells_start(view, true);
}

void wp_watch_after_fork(void)
{
    untimed_count = reported_count = 0;
    memset(&new_queue_lock, 0, sizeof new_queue_lock);
    memset(locks, 0, sizeof locks);
}
