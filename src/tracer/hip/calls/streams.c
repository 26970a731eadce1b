#include "tracer/hip/calls/streams.h"

#include "tracer/core/handles.h"
#include "tracer/hip/runtime/current_call.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    LEGACY_HANDLE = 1,     /* hipStreamLegacy */
    PER_THREAD_HANDLE = 2, /* hipStreamPerThread */
    RECENT_BITS = 4,
};

struct stream {
    struct wp_handle_entry entry;
    uint32_t number;
};

static struct wp_handle_table streams;
static _Atomic uint32_t generation; /* it grows whenever a handle loses its number */

static _Thread_local uint32_t own_number;

/* These spare a launch the lock. */
static _Thread_local struct recent {
    const void *stream;
    uint32_t number, generation;
} recents[1 << RECENT_BITS];

const void *wp_stream_meant_by(const void *handle, bool null_is_per_thread)
{
    if ((uintptr_t)handle == PER_THREAD_HANDLE || (!handle && null_is_per_thread))
        return &own_number;
    return (uintptr_t)handle == LEGACY_HANDLE ? NULL : handle;
}

static uint32_t find_or_add(const void *handle)
{
    int saved_errno = errno;
    wp_handles_lock();
    struct stream *stream = wp_handles_find(&streams, handle);
    if (!stream && (stream = malloc(sizeof *stream))) {
        *stream = (struct stream){{.handle = handle}, wp_new_stream_number()};
        (void)wp_handles_replace(&streams, &stream->entry);
    }
    uint32_t number = stream ? stream->number : WP_TRACE_UNKNOWN;
    wp_handles_unlock();
    errno = saved_errno;
    return number;
}

uint32_t wp_stream_number(const void *stream)
{
    if (!stream)
        return 0;
    if (stream == &own_number)
        return own_number ? own_number : (own_number = wp_new_stream_number());

    uint32_t now = generation;
    struct recent *recent =
        &recents[(uintptr_t)stream * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    if (recent->stream != stream || recent->generation != now)
        *recent = (struct recent){stream, find_or_add(stream), now};
    return recent->number;
}

void wp_stream_forget(const void *stream)
{
    wp_handles_lock();
    struct stream *known = wp_handles_remove(&streams, stream);
    if (known)
        generation++;
    wp_handles_unlock();
    free(known);
}

void wp_stream_created(const void *stream)
{
    wp_stream_forget(stream); /* resetting a device destroys its streams unseen */
    (void)find_or_add(stream);
}
