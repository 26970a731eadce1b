#include "tracer/hip/copies/places.h"

#include "tracer/core/handles.h"
#include "tracer/hip/runtime/devices.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

enum {
    POINTER_UNKNOWN = 0,
    POINTER_LOCKED = 2,
    /* As for hipMemMap. The first CPU is its owner, whichever GPU's memory is mapped there. */
    POINTER_RESERVED = 5,
};

struct range {
    uint64_t begin, end;
    enum wp_place_kind kind;
};

/*
 * The program's pinned and managed memory, under the handles' lock. The runtime cannot tell: HIP
 * also pins pageable memory for a copy and leaves it so for a while, and with a recent driver the
 * runtime knows neither registered nor managed addresses.
 */
static void *ranges;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *first, const void *second)
{
    const struct range *a = first, *b = second;
    return (a->begin >= b->end) - (a->end <= b->begin);
}

static bool is_followed(const struct wp_trace_memory *memory)
{
    return memory->kind == WP_TRACE_HOST_MEMORY || memory->kind == WP_TRACE_MANAGED_MEMORY;
}

/* The caller holds the lock. */
static struct range *overlapping(const struct range *range)
{
    struct range **found = tfind(range, &ranges, compare_ranges);
    return found ? *found : NULL;
}

/* Likewise. */
static void remove_overlapping(const struct range *range)
{
    for (struct range *old; (old = overlapping(range)); free(old))
        (void)tdelete(old, &ranges, compare_ranges);
}

void wp_places_add(const struct wp_trace_memory *memory)
{
    bool is_range = is_followed(memory) && memory->address + memory->bytes > memory->address;
    struct range *range = is_range ? malloc(sizeof *range) : NULL;
    if (!range)
        return;
    *range = (struct range){memory->address, memory->address + memory->bytes,
                            memory->kind == WP_TRACE_HOST_MEMORY ? WP_PINNED : WP_MANAGED};
    wp_handles_lock();
    remove_overlapping(range);
    bool is_kept = tsearch(range, &ranges, compare_ranges);
    wp_handles_unlock();
    if (!is_kept)
        free(range);
}

void wp_places_remove(const struct wp_trace_memory *memory)
{
    if (!is_followed(memory))
        return;
    wp_handles_lock();
    remove_overlapping(&(struct range){.begin = memory->address, .end = memory->address + 1});
    wp_handles_unlock();
}

struct wp_memory_place wp_place_of(const void *address)
{
    struct wp_hsa_pointer pointer = {.size = sizeof pointer};
    int saved_errno = errno;
    bool is_owned =
        address && wp_hsa.amd_pointer_info(address, &pointer, NULL, NULL, NULL) == WP_HSA_SUCCESS &&
        pointer.type != POINTER_UNKNOWN && pointer.type != POINTER_LOCKED && pointer.owner;
    errno = saved_errno;
    uint32_t device = is_owned ? wp_device_of_agent(pointer.owner) : WP_NO_DEVICE;
    if (device != WP_NO_DEVICE || pointer.type == POINTER_RESERVED)
        return (struct wp_memory_place){WP_ON_DEVICE, device};

    struct range byte = {.begin = (uintptr_t)address, .end = (uintptr_t)address + 1};
    wp_handles_lock();
    const struct range *range = overlapping(&byte);
    enum wp_place_kind kind = range ? range->kind : is_owned ? WP_PINNED : WP_PAGEABLE;
    wp_handles_unlock();
    return (struct wp_memory_place){kind, WP_NO_DEVICE};
}

enum wp_trace_direction wp_direction_between(struct wp_memory_place from, struct wp_memory_place to)
{
    if (from.kind < WP_MANAGED)
        return to.kind >= WP_MANAGED ? WP_TRACE_TO_DEVICE : WP_TRACE_ON_HOST;
    if (to.kind < WP_MANAGED)
        return WP_TRACE_TO_HOST;
    bool differ =
        from.device != to.device && from.device != WP_NO_DEVICE && to.device != WP_NO_DEVICE;
    return differ ? WP_TRACE_TO_PEER : WP_TRACE_ON_DEVICE;
}
