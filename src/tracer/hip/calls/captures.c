#include "tracer/hip/calls/captures.h"

#include "tracer/core/handles.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A stream or an event that has taken part in a capture. */
struct member {
    struct wp_handle_entry entry;
    const void *origin; /* the stream in which the capture began; NULL once it has left */
    struct member *next;
};

static struct wp_handle_table table;
static struct member *_Atomic members; /* while there are none, nothing takes the lock */

static const void *origin_of(const void *handle)
{
    if (!members || !handle)
        return NULL;
    wp_handles_lock();
    const struct member *member = wp_handles_find(&table, handle);
    const void *origin = member ? member->origin : NULL;
    wp_handles_unlock();
    return origin;
}

static void set_origin(const void *handle, const void *origin)
{
    if (!handle || (!origin && !members))
        return;
    wp_handles_lock();
    struct member *member = wp_handles_find(&table, handle);
    if (member) {
        member->origin = origin;
    } else if (origin && (member = malloc(sizeof *member))) {
        *member = (struct member){{.handle = handle}, origin, members};
        (void)wp_handles_replace(&table, &member->entry);
        members = member;
    }
    wp_handles_unlock();
}

bool wp_is_capturing(const void *stream)
{
    return origin_of(stream) != NULL;
}

void wp_capture_begin(const void *stream)
{
    set_origin(stream, stream);
}

void wp_capture_end(const void *stream)
{
    struct member *kept = NULL;
    if (!members)
        return;
    wp_handles_lock();
    for (struct member *member = members, *next; member; member = next) {
        next = member->next;
        if (member->origin && member->origin != stream) {
            member->next = kept;
            kept = member;
        } else {
            free(wp_handles_remove(&table, member->entry.handle));
        }
    }
    members = kept;
    wp_handles_unlock();
}

void wp_capture_record(const void *event, const void *stream)
{
    set_origin(event, origin_of(stream));
}

void wp_capture_wait(const void *stream, const void *event)
{
    const void *origin = origin_of(event);
    if (origin && !origin_of(stream))
        set_origin(stream, origin);
}

void wp_capture_leave(const void *stream)
{
    set_origin(stream, NULL);
    wp_capture_end(stream);
}
