#include "tracer/hip/calls/allocations.h"

#include "tracer/core/handles.h"
#include "tracer/hip/copies/places.h"

#include <stdlib.h>

struct allocation {
    struct wp_handle_entry entry;
    uint64_t bytes;
    uint32_t kind;
};

static struct wp_handle_table allocations;

static const void *handle_of(const struct wp_trace_memory *memory)
{
    return (const void *)(uintptr_t)memory->address; /* NOLINT(performance-no-int-to-ptr) */
}

void wp_allocations_add(const struct wp_trace_memory *memory)
{
    wp_places_add(memory);
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return;
    *allocation = (struct allocation){{.handle = handle_of(memory)}, memory->bytes, memory->kind};
    wp_handles_lock();
    struct allocation *freed_unseen = wp_handles_replace(&allocations, &allocation->entry);
    wp_handles_unlock();
    free(freed_unseen);
}

bool wp_allocations_take(struct wp_trace_memory *memory)
{
    wp_handles_lock();
    struct allocation *allocation = wp_handles_remove(&allocations, handle_of(memory));
    wp_handles_unlock();
    if (!allocation)
        return false;
    memory->bytes = allocation->bytes;
    memory->kind = allocation->kind;
    free(allocation);
    wp_places_remove(memory);
    return true;
}
