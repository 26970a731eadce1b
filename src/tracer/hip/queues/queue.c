#include "tracer/hip/queues/queue.h"

#include "tracer/hip/runtime/devices.h"
#include "tracer/hip/work/completion.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_QUEUES = 4096
};

/* HIP has four queues for a GPU, so a search of this array is shorter than any hashing. */
static struct {
    const struct wp_hsa_queue *_Atomic handle;
    struct wp_hip_queue *_Atomic queue;
} known[MOST_QUEUES];
static atomic_size_t known_count;
static _Atomic uint32_t next_number;

struct wp_hip_queue *wp_queue_find(const struct wp_hsa_queue *handle)
{
    for (size_t k = 0, count = known_count; handle && k < count; k++)
        if (known[k].handle == handle)
            return known[k].queue;
    return NULL;
}

static bool make_known(struct wp_hip_queue *queue)
{
    for (size_t k = 0; k < MOST_QUEUES; k++) {
        struct wp_hip_queue *none = NULL;
        if (!atomic_compare_exchange_strong(&known[k].queue, &none, queue))
            continue;
        known[k].handle = queue->handle;
        size_t count = known_count;
        while (count <= k && !atomic_compare_exchange_weak(&known_count, &count, k + 1))
            continue;
        return true;
    }
    return false;
}

struct wp_hip_queue *wp_queue_add(struct wp_hsa_queue *handle, wp_hsa_agent agent)
{
    struct wp_hip_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    queue->handle = handle;
    queue->device = wp_device_of_agent(agent);
    queue->number = next_number++;
    queue->reservation_mask = 2 * (uint64_t)handle->size - 1;
    queue->reservations = calloc(queue->reservation_mask + 1, sizeof *queue->reservations);
    queue->lane = wp_completion_open_lane(agent, handle->size);
    if (queue->reservations && queue->lane && make_known(queue))
        return queue;
    wp_queue_free(queue);
    return NULL;
}

void wp_queue_hide(struct wp_hip_queue *queue)
{
    for (size_t k = 0, count = known_count; k < count; k++)
        if (known[k].queue == queue) {
            known[k].handle = NULL;
            known[k].queue = NULL;
        }
}

void wp_queue_free(struct wp_hip_queue *queue)
{
    if (queue->lane)
        wp_completion_close_lane(queue->lane);
    free(queue->reservations);
    free(queue->batch);
    free(queue);
}

void wp_queues_forget(void)
{
    for (size_t k = 0, count = atomic_exchange(&known_count, 0); k < count; k++) {
        struct wp_hip_queue *queue = atomic_exchange(&known[k].queue, NULL);
        known[k].handle = NULL;
        if (queue)
            queue->lane = NULL;
    }
}
