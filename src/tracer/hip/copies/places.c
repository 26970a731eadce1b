#include "tracer/hip/copies/places.h"

#include "tracer/core/handles.h"
#include "tracer/hip/runtime/current_call.h"
#include "tracer/hip/runtime/devices.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

enum {
    POINTER_UNKNOWN = 0,
    POINTER_LOCKED = 2,
};

struct range {
    uintptr_t begin, end;
};

/*
 * What hipHostRegister has pinned, under the handles' lock. The runtime cannot tell: HIP also pins
 * pageable memory for a copy and leaves it so for a while, and with a recent driver the runtime
 * does not know pinned addresses at all.
 */
static void *registered;

static struct wp_hsa_functions next;

/* Ranges that overlap are equal. */
static int compare_ranges(const void *first, const void *second)
{
    const struct range *a = first, *b = second;
    return (a->begin >= b->end) - (a->end <= b->begin);
}

static void add_range(const void *address, size_t bytes)
{
    struct range *range = malloc(sizeof *range);
    if (!range)
        return;
    *range = (struct range){(uintptr_t)address, (uintptr_t)address + bytes};
    wp_handles_lock();
    struct range **kept = tsearch(range, &registered, compare_ranges);
    bool is_new = kept && *kept == range;
    wp_handles_unlock();
    if (!is_new)
        free(range);
}

/* The caller holds the lock. */
static struct range *range_around(const void *address)
{
    struct range byte = {(uintptr_t)address, (uintptr_t)address + 1};
    struct range **found = tfind(&byte, &registered, compare_ranges);
    return found ? *found : NULL;
}

static wp_hsa_status lock_to_pool(void *address, size_t bytes, wp_hsa_agent *agents, int count,
                                  uint64_t pool, uint32_t flags, void **device_address)
{
    wp_hsa_status status =
        next.amd_memory_lock_to_pool(address, bytes, agents, count, pool, flags, device_address);
    int saved_errno = errno;
    if (status == WP_HSA_SUCCESS && bytes && wp_call_moves_nothing(&wp_current_call))
        add_range(address, bytes);
    errno = saved_errno;
    return status;
}

static wp_hsa_status unlock(void *address)
{
    wp_handles_lock();
    struct range *range = range_around(address);
    if (range && range->begin == (uintptr_t)address)
        (void)tdelete(range, &registered, compare_ranges);
    else
        range = NULL;
    wp_handles_unlock();
    free(range);
    return next.amd_memory_unlock(address);
}

void wp_places_start(void)
{
    WP_HSA_WRAP(next, amd_memory_lock_to_pool, lock_to_pool);
    WP_HSA_WRAP(next, amd_memory_unlock, unlock);
}

struct wp_place wp_place_of(const void *address)
{
    struct wp_hsa_pointer pointer = {.size = sizeof pointer};
    int saved_errno = errno;
    /* A copy may be the program's first call, before which the runtime has not started. */
    bool is_known = address && wp_hsa.amd_pointer_info &&
                    wp_hsa.amd_pointer_info(address, &pointer, NULL, NULL, NULL) == WP_HSA_SUCCESS;
    errno = saved_errno;
    if (is_known && pointer.type != POINTER_UNKNOWN && pointer.type != POINTER_LOCKED &&
        pointer.owner) {
        uint32_t device = wp_device_of_agent(pointer.owner);
        return (struct wp_place){device == WP_NO_DEVICE ? WP_PINNED : WP_ON_DEVICE, device};
    }
    wp_handles_lock();
    bool is_registered = range_around(address);
    wp_handles_unlock();
    return (struct wp_place){is_registered ? WP_PINNED : WP_PAGEABLE, WP_NO_DEVICE};
}

enum wp_trace_direction wp_direction_between(struct wp_place from, struct wp_place to)
{
    if (from.kind != WP_ON_DEVICE)
        return to.kind == WP_ON_DEVICE ? WP_TRACE_TO_DEVICE : WP_TRACE_ON_HOST;
    if (to.kind != WP_ON_DEVICE)
        return WP_TRACE_TO_HOST;
    bool differ =
        from.device != to.device && from.device != WP_NO_DEVICE && to.device != WP_NO_DEVICE;
    return differ ? WP_TRACE_TO_PEER : WP_TRACE_ON_DEVICE;
}
