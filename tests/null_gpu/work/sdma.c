#include "work/sdma.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "base.h"
#include "clock.h"
#include "events.h"
#include "log.h"
#include "memory.h"

enum operation {
    OP_PADDING = 0,
    OP_COPY = 1,
    OP_FENCE = 5,
    OP_TRAP = 6,
    OP_POLL = 8,
    OP_ATOMIC = 10,
    OP_FILL = 11,
    OP_TIMESTAMP = 13,
    OP_CACHE_CONTROL = 17
};

enum {
    COPY_LINEAR = 0,
    COPY_RECTANGLE = 4
};

struct sdma_queue {
    const char *ring;
    uint64_t size;
    _Atomic uint64_t *read, *write; /* bytes, which only grow */
    uint64_t seen;                  /* of `write` */
    struct run run;                 /* its end is the engine's own time */
    /* The runtime cuts a long copy into packets that follow each other. They count as one. */
    struct transfer transfer;
};

struct sdma_queue *open_sdma_queue(int gpu, unsigned number,
                                   const struct kfd_ioctl_create_queue_args *request)
{
    struct sdma_queue *queue = allocate(1, sizeof *queue);
    *queue = (struct sdma_queue){.ring = locate(request->ring_base_address).data,
                                 .size = request->ring_size,
                                 .read = pointer_to(request->read_pointer_address),
                                 .write = pointer_to(request->write_pointer_address),
                                 .run = {.gpu = gpu, .queue = number}};
    queue->seen = *queue->read;
    return queue;
}

static uint64_t bits(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((UINT64_C(1) << count) - 1);
}

static void *target_of(const uint32_t *words)
{
    return locate(u64_at(words, 4)).data;
}

/* Five words: the address, the offsets in x, y and z, and both pitches less one, in elements. */
static struct box box_of(const uint32_t *words, uint64_t unit)
{
    struct box box = {u64_at(words, 0), (bits(words[3], 13, 19) + 1) * unit,
                      (bits(words[4], 0, 28) + 1) * unit};
    box.address += bits(words[2], 0, 14) * unit + bits(words[2], 16, 14) * box.row_pitch +
                   bits(words[3], 0, 11) * box.slice_pitch;
    return box;
}

static struct transfer copy_rectangle(const uint32_t *words)
{
    uint64_t unit = UINT64_C(1) << bits(words[0], 29, 3);
    struct extent extent = {(bits(words[11], 0, 14) + 1) * unit, bits(words[11], 16, 14) + 1,
                            bits(words[12], 0, 11) + 1};
    return copy_box(box_of(words + 6, unit), box_of(words + 1, unit), extent);
}

static void add_transfer(struct sdma_queue *queue, struct transfer part)
{
    if (!queue->transfer.bytes)
        queue->run.start_ns = queue->run.end_ns;
    part.bytes += queue->transfer.bytes;
    queue->transfer = part;
    queue->run.end_ns = queue->run.start_ns + transfer_ns(&part);
}

/* This and `control` return the packet's length in words, or 0 if it is not theirs or must wait. */
static uint64_t move_bytes(struct sdma_queue *queue, const uint32_t *words)
{
    switch (bits(words[0], 0, 16)) {
    case OP_COPY | COPY_LINEAR << 8:
        add_transfer(queue,
                     copy_bytes(u64_at(words, 20), u64_at(words, 12), bits(words[1], 0, 30) + 1));
        return 7;
    case OP_COPY | COPY_RECTANGLE << 8:
        add_transfer(queue, copy_rectangle(words));
        return 13;
    case OP_FILL:
        add_transfer(queue,
                     fill_bytes(u64_at(words, 4), bits(words[4], 2, 28) * 4 + 4, &words[3], 4));
        return 5;
    default:
        return 0;
    }
}

static uint64_t control(struct sdma_queue *queue, const uint32_t *words)
{
    switch (bits(words[0], 0, 8)) {
    case OP_PADDING:
        return 1 + bits(words[0], 16, 14);
    case OP_FENCE:
        *(_Atomic uint32_t *)target_of(words) = words[3];
        return 4;
    case OP_TRAP:
        (void)set_event((uint32_t)bits(words[1], 0, 28));
        return 2;
    case OP_POLL: /* Without the top bit it is about a register, and flushes a cache. */
        if (bits(words[0], 31, 1) && (*(_Atomic uint32_t *)target_of(words) & words[4]) != words[3])
            return 0;
        queue->run.end_ns = now_ns();
        return 6;
    case OP_ATOMIC:
        *(_Atomic uint64_t *)target_of(words) += u64_at(words, 12);
        return 8;
    case OP_TIMESTAMP:
        *(_Atomic uint64_t *)target_of(words) = ticks_at(queue->run.gpu, queue->run.end_ns);
        return 3;
    case OP_CACHE_CONTROL:
        return 5;
    default:
        give_up("SDMA packets with the header 0x%08x are unknown", words[0]);
    }
}

uint64_t advance_sdma_queue(struct sdma_queue *queue)
{
    uint64_t first = *queue->read;
    if (first == queue->seen) {
        queue->seen = *queue->write;
        if (first == queue->seen)
            return NEVER;
        queue->run.end_ns = greater(queue->run.end_ns, now_ns());
    }
    while (*queue->read < queue->seen) {
        const uint32_t *words = (const void *)(queue->ring + *queue->read % queue->size);
        uint64_t length = move_bytes(queue, words);
        if (!length && queue->transfer.bytes) {
            if (queue->run.end_ns > now_ns())
                return queue->run.end_ns;
            log_transfer(&queue->run, "sdma", "", &queue->transfer);
            queue->transfer.bytes = 0;
        }
        if (!length && !(length = control(queue, words)))
            break;
        *queue->read += length * sizeof *words;
    }
    return *queue->read == first ? NEVER : 0;
}
