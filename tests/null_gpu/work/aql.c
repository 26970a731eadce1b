/*
 * A packet starts when it has been seen and the one before it has ended, and takes exactly the time
 * that was set. On a busy host its signal comes late, but the times in it are still these.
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
    LOST_DOORBELL_NS = 100000000
};

struct aql_queue {
    union packet *ring;
    uint64_t size;
    _Atomic uint64_t *read_index;
    uint64_t rung;      /* how many packets the doorbell has ever covered */
    uint64_t *seen_ns;  /* for each slot, when the doorbell covered it */
    uint64_t unrung_ns; /* since when the next packet has been valid and not covered, or 0 */
    bool is_running;    /* the rest is about that packet, or else the one before */
    union packet packet;
    struct run run;
    struct transfer transfer;
};

struct aql_queue *open_aql_queue(int gpu, unsigned number,
                                 const struct kfd_ioctl_create_queue_args *request)
{
    struct aql_queue *queue = allocate(1, sizeof *queue);
    queue->ring = (void *)locate(request->ring_base_address).data;
    queue->size = request->ring_size / sizeof(union packet);
    queue->read_index = pointer_to(request->read_pointer_address);
    queue->rung = *queue->read_index;
    queue->seen_ns = allocate(queue->size, sizeof *queue->seen_ns);
    queue->run = (struct run){.gpu = gpu, .queue = number};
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

static void cover(struct aql_queue *queue, uint64_t end, uint64_t now)
{
    for (end = lesser(end, *queue->read_index + queue->size); queue->rung < end; queue->rung++)
        queue->seen_ns[queue->rung % queue->size] = now;
}

/*
 * Hardware sees every write to a doorbell, but polling misses one that another thread overwrites
 * with a lower index. So valid packets that stay uncovered for long are taken as rung.
 */
static void make_up_for_lost_doorbell(struct aql_queue *queue, uint64_t now)
{
    uint64_t end = queue->rung;
    if (!queue->unrung_ns)
        queue->unrung_ns = now;
    if (now - queue->unrung_ns < LOST_DOORBELL_NS)
        return;
    while (end < queue->rung + queue->size && *type_in_slot(queue, end) != PACKET_INVALID)
        end++;
    cover(queue, end, now);
}

static uint64_t start_dispatch(struct aql_queue *queue)
{
    const struct dispatch_packet *packet = &queue->packet.dispatch;
    const struct kernel *kernel = find_kernel(packet->kernel_object);
    if (kernel->blit) {
        queue->transfer = kernel->blit(packet, locate(packet->arguments).data);
        return kernel->cost ? duration_ns(kernel->cost, queue->transfer.bytes)
                            : transfer_ns(&queue->transfer);
    }
    return duration_ns(kernel->cost ? kernel->cost : &settings()->kernel,
                       (uint64_t)packet->grid[0] * packet->grid[1] * packet->grid[2]);
}

static bool start_next(struct aql_queue *queue, uint64_t now)
{
    uint64_t index = *queue->read_index;
    uint64_t *seen_ns = &queue->seen_ns[index % queue->size];
    if (*type_in_slot(queue, index) == PACKET_INVALID) {
        *seen_ns = NEVER;
        return false;
    }
    if (index >= queue->rung) {
        make_up_for_lost_doorbell(queue, now);
        return false;
    }
    queue->unrung_ns = 0;
    queue->packet = queue->ring[index % queue->size];
    queue->run.start_ns = greater(queue->run.end_ns, *seen_ns == NEVER ? now_ns() : *seen_ns);
    queue->run.end_ns = queue->run.start_ns;
    queue->transfer = (struct transfer){0};
    if (queue->packet.type == PACKET_DISPATCH)
        queue->run.end_ns += start_dispatch(queue);
    return queue->is_running = true;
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
static bool try_to_pass(struct aql_queue *queue)
{
    const union packet *packet = &queue->packet;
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
        queue->run.end_ns = now_ns();
    if (passes)
        log_barrier(&queue->run);
    return passes;
}

/* Returns whether the dispatch, whose time is up, is done. */
static bool try_to_end(struct aql_queue *queue)
{
    const struct dispatch_packet *packet = &queue->packet.dispatch;
    const struct kernel *kernel = find_kernel(packet->kernel_object);
    if (kernel->operation) {
        if (!kernel->operation(locate(packet->arguments).data))
            return false;
        queue->run.end_ns = now_ns();
    }
    if (*kernel->name)
        log_dispatch(&queue->run, kernel->name, packet);
    if (kernel->blit)
        log_transfer(&queue->run, *kernel->name ? "hip" : "hsa", kernel->name, &queue->transfer);
    return true;
}

static void complete(const struct aql_queue *queue, struct signal *signal)
{
    if (u32_at(queue->read_index, PROPERTIES_AFTER_READ_INDEX) & PROFILING_IS_ON) {
        signal->start_tick = ticks_at(queue->run.gpu, queue->run.start_ns);
        signal->end_tick = ticks_at(queue->run.gpu, queue->run.end_ns);
    }
    /* The signal may be destroyed as soon as its value has changed. */
    bool has_event = signal->mailbox != NULL;
    uint32_t event_id = signal->event_id;
    signal->value--;
    if (has_event)
        (void)set_event(event_id);
}

static void finish(struct aql_queue *queue)
{
    uint64_t index = *queue->read_index;
    atomic_store_explicit(type_in_slot(queue, index), PACKET_INVALID, memory_order_relaxed);
    atomic_store_explicit(queue->read_index, index + 1, memory_order_release);
    if (queue->packet.completion)
        complete(queue, queue->packet.completion);
    queue->is_running = false;
}

uint64_t advance_aql_queue(struct aql_queue *queue, uint64_t doorbell)
{
    uint64_t now = now_ns();
    if (doorbell != DOORBELL_UNRUNG)
        cover(queue, doorbell + 1, now);
    for (int done = 0; done < PACKETS_IN_A_TURN; done++) {
        if (!queue->is_running && !start_next(queue, now))
            return done ? 0 : NEVER;
        bool is_dispatch = queue->packet.type == PACKET_DISPATCH;
        if (is_dispatch && queue->run.end_ns > now)
            return done ? 0 : queue->run.end_ns;
        if (!(is_dispatch ? try_to_end(queue) : try_to_pass(queue)))
            return done ? 0 : NEVER;
        finish(queue);
    }
    return 0;
}
