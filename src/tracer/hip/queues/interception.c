#include "tracer/hip/queues/interception.h"

#include "tracer/core/file.h"
#include "tracer/hip/queues/handler.h"
#include "tracer/hip/queues/queue.h"
#include "tracer/hip/queues/ring_room.h"
#include "tracer/hip/runtime/callers.h"
#include "tracer/hip/runtime/devices.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

enum {
    COOPERATIVE = 2
};

struct request {
    wp_hsa_agent agent;
    uint32_t size, type;
    wp_hsa_queue_callback *callback;
    void *data;
    uint32_t private_size, group_size;
};

static struct wp_hsa_functions next;
static bool has_earlier_tool;

/*
 * A GPU has one cooperative queue, which the runtime owns and lends to all who ask. An intercept
 * queue takes itself for the only user and the owner, so one is made for all and never destroyed.
 */
static struct cooperative {
    pthread_mutex_t lock;
    struct wp_hsa_queue *_Atomic of_device[WP_MOST_DEVICES];
} cooperative;

static wp_hsa_status make(wp_hsa_queue_maker *maker, const struct request *request,
                          struct wp_hsa_queue **handle)
{
    return maker(request->agent, request->size, request->type, request->callback, request->data,
                 request->private_size, request->group_size, handle);
}

/* Returns false unless it is an intercept queue, and there is memory. */
static bool adopt(struct wp_hsa_queue *handle, wp_hsa_agent agent)
{
    int saved_errno = errno;
    struct wp_hip_queue *queue = wp_queue_add(handle, agent);
    if (queue)
        queue->is_hips = wp_ring_can_overflow() && wp_hip_makes_queue();
    if (queue &&
        (wp_hsa.amd_profiling_set_profiler_enabled(handle, true) != WP_HSA_SUCCESS ||
         wp_hsa.amd_queue_intercept_register(handle, wp_handle_packets, queue) != WP_HSA_SUCCESS)) {
        wp_queue_hide(queue);
        wp_queue_free(queue);
        queue = NULL;
    }
    errno = saved_errno;
    return queue != NULL;
}

static void note_untimed_queue(void)
{
    int saved_errno = errno;
    wp_file_append_loss(WP_TRACE_NO_QUEUES, 1);
    errno = saved_errno;
}

/* A tool that was loaded earlier sees the request. If it intercepts, both share its queue. */
static bool share_with_earlier_tool(const struct request *request, struct wp_hsa_queue **handle)
{
    if (make(next.queue_create, request, handle) != WP_HSA_SUCCESS)
        return false;
    if (wp_queue_find(*handle) || adopt(*handle, request->agent))
        return true;
    (void)next.queue_destroy(*handle);
    return false;
}

/* Whatever fails, the program gets the queue or the error that it would have had without us. */
static wp_hsa_status make_intercepted(const struct request *request, struct wp_hsa_queue **handle)
{
    if (has_earlier_tool && share_with_earlier_tool(request, handle))
        return WP_HSA_SUCCESS;
    wp_hsa_status status = make(next.amd_queue_intercept_create, request, handle);
    if (status == WP_HSA_SUCCESS && adopt(*handle, request->agent))
        return status;
    if (status != WP_HSA_SUCCESS)
        status = make(next.queue_create, request, handle);
    if (status == WP_HSA_SUCCESS)
        note_untimed_queue();
    return status;
}

static wp_hsa_status create(wp_hsa_agent agent, uint32_t size, uint32_t type,
                            wp_hsa_queue_callback *callback, void *data, uint32_t private_size,
                            uint32_t group_size, struct wp_hsa_queue **handle)
{
    struct request request = {agent, size, type, callback, data, private_size, group_size};
    uint32_t device = wp_device_of_agent(agent);
    bool is_valid = handle && size > 0 && (size & (size - 1)) == 0;
    if (device == WP_NO_DEVICE || !is_valid || wp_opencl_makes_queue())
        return make(next.queue_create, &request, handle);
    request.size = wp_ring_size_for(size);
    if (type != COOPERATIVE)
        return make_intercepted(&request, handle);

    wp_hsa_status status = WP_HSA_SUCCESS;
    (void)pthread_mutex_lock(&cooperative.lock);
    if (cooperative.of_device[device])
        *handle = cooperative.of_device[device];
    else if ((status = make_intercepted(&request, handle)) == WP_HSA_SUCCESS)
        cooperative.of_device[device] = *handle;
    (void)pthread_mutex_unlock(&cooperative.lock);
    return status;
}

/* A tool that is loaded later may replace `create`, and make intercept queues itself. */
static wp_hsa_status create_for_later_tool(wp_hsa_agent agent, uint32_t size, uint32_t type,
                                           wp_hsa_queue_callback *callback, void *data,
                                           uint32_t private_size, uint32_t group_size,
                                           struct wp_hsa_queue **handle)
{
    struct request request = {agent, size, type, callback, data, private_size, group_size};
    wp_hsa_status status = make(next.amd_queue_intercept_create, &request, handle);
    if (status == WP_HSA_SUCCESS && wp_device_of_agent(agent) != WP_NO_DEVICE &&
        !wp_opencl_makes_queue() && !adopt(*handle, agent))
        note_untimed_queue();
    return status;
}

static bool is_cooperative(const struct wp_hsa_queue *handle)
{
    for (size_t device = 0; handle && device < WP_MOST_DEVICES; device++)
        if (cooperative.of_device[device] == handle)
            return true;
    return false;
}

static wp_hsa_status destroy(struct wp_hsa_queue *handle)
{
    if (is_cooperative(handle))
        return WP_HSA_SUCCESS;
    struct wp_hip_queue *queue = wp_queue_find(handle);
    if (!queue)
        return next.queue_destroy(handle);

    wp_queue_hide(queue);
    wp_hsa_status status = next.queue_destroy(handle);
    int saved_errno = errno;
    if (status == WP_HSA_SUCCESS)
        wp_queue_free(queue);
    errno = saved_errno;
    return status;
}

static wp_hsa_status set_profiling(struct wp_hsa_queue *handle, int enable)
{
    return next.amd_profiling_set_profiler_enabled(handle, enable || wp_queue_find(handle));
}

/*
 * When the ring is full, or another thread rings the doorbell first, the handler runs on a thread
 * that did not launch. So the call is noted as it reserves its packets, before they are valid.
 */
static uint64_t note_call(const struct wp_hsa_queue *handle, uint64_t first, uint64_t count)
{
    const struct wp_current_call *call = wp_call_of_new_work();
    struct wp_hip_queue *queue = call->number || call->stream ? wp_queue_find(handle) : NULL;
    for (uint64_t p = 0; queue && p < count && p <= queue->reservation_mask; p++)
        queue->reservations[(first + p) & queue->reservation_mask] =
            (struct wp_reservation){first + p, *call};
    return first;
}

#define DEFINE_RESERVE(order)                                                               \
    static uint64_t reserve_##order(const struct wp_hsa_queue *handle, uint64_t count)      \
    {                                                                                       \
        return note_call(handle, next.queue_add_write_index_##order(handle, count), count); \
    }

DEFINE_RESERVE(scacq_screl)
DEFINE_RESERVE(scacquire)
DEFINE_RESERVE(relaxed)
DEFINE_RESERVE(screlease)

static const void *library_of(wp_hsa_queue_maker *function)
{
    Dl_info place = {0};
    void *address;
    memcpy(&address, &function, sizeof address);
    return dladdr(address, &place) ? place.dli_fbase : NULL;
}

void wp_interception_start(void)
{
    WP_HSA_WRAP(next, queue_create, create);
    WP_HSA_WRAP(next, amd_queue_intercept_create, create_for_later_tool);
    WP_HSA_WRAP(next, queue_destroy, destroy);
    WP_HSA_WRAP(next, amd_profiling_set_profiler_enabled, set_profiling);
    WP_HSA_WRAP(next, queue_add_write_index_scacq_screl, reserve_scacq_screl);
    WP_HSA_WRAP(next, queue_add_write_index_scacquire, reserve_scacquire);
    WP_HSA_WRAP(next, queue_add_write_index_relaxed, reserve_relaxed);
    WP_HSA_WRAP(next, queue_add_write_index_screlease, reserve_screlease);
    wp_ring_room_start();
    has_earlier_tool = library_of(next.queue_create) != library_of(next.amd_queue_intercept_create);
}

void wp_interception_stop(void)
{
    memset(&cooperative, 0, sizeof cooperative);
    wp_queues_forget();
}
