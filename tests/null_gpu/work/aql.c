/*
 * A packet starts when it has been seen and those before it have ended, and takes exactly the time
 * that was set. A dispatch without the barrier bit runs beside the dispatches before it. On a busy
 * host a signal comes late, but the times in it are still these.
 */
#include "work/aql.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base.h"
#include "clock.h"
#include "events.h"
#include "log.h"
#include "memory.h"
#include "work/kernels.h"

enum {
    PROPERTIES_AFTER_READ_INDEX = 52, /* bytes, in the runtime's amd_queue_t */
    PROFILING_IS_ON = 8,
    PACKETS_IN_A_TURN = 256,
    MOST_AT_ONCE = 16
};

/* A packet that has started. */
struct job {
    union packet packet;
    struct run run;
    struct transfer transfer;
};

struct aql_queue {
    union packet *ring;
    uint64_t size;
    _Atomic uint64_t *read_index; /* grows by one when any job ends */
    int gpu;
    unsigned number;
    uint64_t rung;     /* a GPU waits for the packets below this index to become valid */
    uint64_t seen;     /* how many packets have ever been */
    uint64_t *seen_ns; /* for each slot */
    uint64_t open_ns;  /* no later packet starts before this */
    uint64_t idle_ns;  /* when the last job ended */
    struct job jobs[MOST_AT_ONCE];
    size_t job_count; /* above 1 only if all are dispatches */
};

struct aql_queue *open_aql_queue(int gpu, unsigned number,
                                 const struct kfd_ioctl_create_queue_args *request)
{
    struct aql_queue *queue = allocate(1, sizeof *queue);
    queue->ring = (void *)locate(request->ring_base_address).data;
    queue->size = request->ring_size / sizeof(union packet);
    queue->read_index = pointer_to(request->read_pointer_address);
    queue->seen = *queue->read_index;
    queue->seen_ns = allocate(queue->size, sizeof *queue->seen_ns);
    queue->gpu = gpu;
    queue->number = number;
    return queue;
}

void close_aql_queue(struct aql_queue *queue)
{
    if (queue)
        free(queue->seen_ns);
    free(queue);
}

static _Atomic uint8_t *type_in_slot(const struct aql_queue *queue, uint64_t index)
{
    return (_Atomic uint8_t *)&queue->ring[index % queue->size].type;
}

/*
 * This looks past the index that was rung, since polling misses one that another thread overwrites
 * with a lower one. HSA lets a GPU take any packet that is valid.
 */
static void see_valid_packets(struct aql_queue *queue)
{
    uint64_t end = queue->seen;
    while (end < *queue->read_index + queue->size && *type_in_slot(queue, end) != PACKET_INVALID)
        end++;
    for (uint64_t now = now_ns(); queue->seen < end; queue->seen++)
        queue->seen_ns[queue->seen % queue->size] = now;
}

static uint64_t start_dispatch(struct job *job)
{
    const struct dispatch_packet *packet = &job->packet.dispatch;
    const struct kernel *kernel = find_kernel(packet->kernel_object);
    if (kernel->blit) {
        job->transfer = kernel->blit(packet, locate(packet->arguments).data);
        return kernel->cost ? duration_ns(kernel->cost, job->transfer.bytes)
                            : transfer_ns(&job->transfer);
    }
    return duration_ns(kernel->cost ? kernel->cost : &settings()->kernel,
                       (uint64_t)packet->grid[0] * packet->grid[1] * packet->grid[2]);
}

static bool start_next(struct aql_queue *queue)
{
    uint64_t index = *queue->read_index + queue->job_count;
    if (index >= queue->seen || queue->job_count == MOST_AT_ONCE)
        return false;
    const union packet *packet = &queue->ring[index % queue->size];
    bool is_dispatch = packet->type == PACKET_DISPATCH;
    bool overlaps = is_dispatch && !(packet->fences & BARRIER_BIT);
    if (queue->job_count && !(overlaps && queue->jobs[0].packet.type == PACKET_DISPATCH))
        return false;
    if (!overlaps)
        queue->open_ns = queue->idle_ns + (is_dispatch ? duration_ns(&settings()->gap, 0) : 0);
    queue->open_ns = greater(queue->open_ns, queue->seen_ns[index % queue->size]);
    struct job *job = &queue->jobs[queue->job_count++];
    *job = (struct job){*packet, {queue->gpu, queue->number, queue->open_ns, queue->open_ns}, {0}};
    if (is_dispatch)
        job->run.end_ns += start_dispatch(job);
    return true;
}

static bool is_barrier_open(const union packet *packet, bool *depends)
{
    size_t count = 0, done = 0;
    for (size_t i = 0; i < COUNT_OF(packet->barrier.dependencies); i++) {
        struct signal *signal = packet->barrier.dependencies[i];
        count += signal != NULL;
        done += signal && signal->value == 0;
    }
    *depends = count > 0;
    return done == count || (done && packet->type == PACKET_BARRIER_OR);
}

static bool is_value_reached(const struct barrier_value_packet *packet, bool *depends)
{
    *depends = packet->signal != NULL;
    if (!packet->signal)
        return true;
    int64_t value = (int64_t)(packet->signal->value & (uint64_t)packet->mask);
    const bool outcomes[] = {value == packet->value, value != packet->value, value < packet->value,
                             value >= packet->value};
    if (packet->condition >= COUNT_OF(outcomes))
        give_up("a barrier has the unknown condition %u", packet->condition);
    return outcomes[packet->condition];
}

/* Returns whether the packet, which is no dispatch, is done. */
static bool try_to_pass(struct job *job)
{
    const union packet *packet = &job->packet;
    bool is_vendors = packet->type == PACKET_VENDOR, depends = false, passes;
    if (is_vendors && packet->vendor_format == VENDOR_PM4) {
        forget_kernels(); /* The runtime sends these to empty the caches of instructions. */
        return true;
    }
    if (packet->type == PACKET_BARRIER_AND || packet->type == PACKET_BARRIER_OR)
        passes = is_barrier_open(packet, &depends);
    else if (is_vendors && packet->vendor_format == VENDOR_BARRIER_VALUE)
        passes = is_value_reached(&packet->barrier_value, &depends);
    else
        give_up("AQL packets of type %u and format %u are unknown", packet->type,
                packet->vendor_format);
    if (passes && depends)
        job->run.end_ns = now_ns();
    if (passes)
        log_barrier(&job->run);
    return passes;
}

/* Returns whether the dispatch, whose time is up, is done. */
static bool try_to_end(struct job *job)
{
    const struct dispatch_packet *packet = &job->packet.dispatch;
    const struct kernel *kernel = find_kernel(packet->kernel_object);
    if (kernel->operation) {
        if (!kernel->operation(locate(packet->arguments).data))
            return false;
        job->run.end_ns = now_ns();
    }
    if (*kernel->name)
        log_dispatch(&job->run, kernel->name, packet);
    if (kernel->blit)
        log_transfer(&job->run, *kernel->name ? "hip" : "hsa", kernel->name, &job->transfer);
    return true;
}

static void complete(const struct aql_queue *queue, const struct job *job)
{
    struct signal *signal = job->packet.completion;
    if (u32_at(queue->read_index, PROPERTIES_AFTER_READ_INDEX) & PROFILING_IS_ON) {
        signal->start_tick = ticks_at(queue->gpu, job->run.start_ns);
        signal->end_tick = ticks_at(queue->gpu, job->run.end_ns);
    }
    /* The signal may be destroyed as soon as its value has changed. */
    bool has_event = signal->mailbox != NULL;
    uint32_t event_id = signal->event_id;
    signal->value--;
    if (has_event)
        (void)set_event(event_id);
}

static void finish(struct aql_queue *queue, struct job *job)
{
    uint64_t index = *queue->read_index;
    atomic_store_explicit(type_in_slot(queue, index), PACKET_INVALID, memory_order_relaxed);
    atomic_store_explicit(queue->read_index, index + 1, memory_order_release);
    if (job->packet.completion)
        complete(queue, job);
    queue->idle_ns = greater(queue->idle_ns, job->run.end_ns);
    if (job->packet.type != PACKET_DISPATCH)
        queue->open_ns = queue->idle_ns;
    *job = queue->jobs[--queue->job_count];
}

static struct job *first_to_end(struct aql_queue *queue)
{
    struct job *first = queue->jobs;
    for (size_t i = 1; i < queue->job_count; i++) {
        if (queue->jobs[i].run.end_ns < first->run.end_ns)
            first = &queue->jobs[i];
    }
    return first;
}

uint64_t advance_aql_queue(struct aql_queue *queue, _Atomic uint64_t *doorbell)
{
    uint64_t last = *doorbell;
    if (last != DOORBELL_UNRUNG)
        queue->rung = greater(queue->rung, atomic_exchange(doorbell, DOORBELL_UNRUNG) + 1);
    if (last != DOORBELL_UNRUNG || queue->seen < queue->rung)
        see_valid_packets(queue);
    uint64_t now = now_ns();
    for (int done = 0; done < PACKETS_IN_A_TURN; done++) {
        while (start_next(queue))
            continue;
        if (!queue->job_count)
            return done ? 0 : NEVER;
        struct job *job = first_to_end(queue);
        bool is_dispatch = job->packet.type == PACKET_DISPATCH;
        if (is_dispatch && job->run.end_ns > now)
            return done ? 0 : job->run.end_ns;
        if (!(is_dispatch ? try_to_end(job) : try_to_pass(job)))
            return done ? 0 : NEVER;
        finish(queue, job);
    }
    return 0;
}
