#include "tracer/hip/calls/markers.h"

#include "tracer/core/call_record.h"
#include "tracer/core/file.h"
#include "tracer/core/handles.h"
#include "tracer/core/process.h"
#include "tracer/hip/runtime/current_call.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 512 /* deeper ranges are left out */
};

/* Which of the thread's pushed ranges were recorded, a bit for each. */
static _Thread_local struct {
    size_t depth;
    uint8_t recorded[MAX_DEPTH / 8];
} pushed;

static struct wp_handle_table started; /* the recorded ranges that have not been stopped */

/* A signal's handler may mark something while its thread holds one of the tracer's locks. */
static bool enter(int *saved_errno)
{
    *saved_errno = errno;
    bool may_enter = !wp_thread_is_busy && wp_process_is_traced();
    wp_thread_is_busy |= may_enter;
    errno = *saved_errno;
    return may_enter;
}

static void leave(int saved_errno)
{
    wp_thread_is_busy = false;
    errno = saved_errno;
}

static void write_marker(enum wp_trace_kind kind, int64_t time_ns, uint32_t name, uint64_t range)
{
    struct wp_trace_marker record = {
        {sizeof record, (uint16_t)kind, 0}, time_ns, range, name, wp_thread_id()};
    wp_file_append(&record.head);
}

static uint32_t number_of(const char *text)
{
    return wp_name_number(text ? text : "", text ? strlen(text) : 0);
}

static bool begin(enum wp_trace_kind kind, const char *text, uint64_t range)
{
    int64_t now_ns = wp_now_ns();
    if (wp_is_paused || !wp_is_in_window(now_ns))
        return false;
    write_marker(kind, now_ns, number_of(text), range);
    return true;
}

static void end(enum wp_trace_kind kind, uint64_t range)
{
    int64_t now_ns = wp_now_ns();
    write_marker(kind, now_ns < wp_window_end_ns ? now_ns : wp_window_end_ns, WP_TRACE_UNKNOWN,
                 range);
}

void wp_marker_push(const char *text)
{
    int saved_errno;
    size_t depth = pushed.depth++;
    if (depth >= MAX_DEPTH)
        return;
    uint8_t *bits = &pushed.recorded[depth / 8], bit = (uint8_t)(1 << depth % 8);
    *bits &= (uint8_t)~bit;
    if (!enter(&saved_errno))
        return;
    if (begin(WP_TRACE_PUSH, text, 0))
        *bits |= bit;
    leave(saved_errno);
}

void wp_marker_pop(void)
{
    int saved_errno;
    if (pushed.depth == 0)
        return;
    size_t depth = --pushed.depth;
    if (depth < MAX_DEPTH && pushed.recorded[depth / 8] >> depth % 8 & 1 && enter(&saved_errno)) {
        end(WP_TRACE_POP, 0);
        leave(saved_errno);
    }
}

static const void *handle_of(uint64_t range)
{
    return (const void *)(uintptr_t)range; /* NOLINT(performance-no-int-to-ptr) */
}

void wp_marker_start(const char *text, uint64_t range)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    struct wp_handle_entry *entry = malloc(sizeof *entry);
    if (entry && begin(WP_TRACE_START, text, range)) {
        entry->handle = handle_of(range);
        wp_handles_lock();
        entry = wp_handles_replace(&started, entry);
        wp_handles_unlock();
    }
    free(entry);
    leave(saved_errno);
}

void wp_marker_stop(uint64_t range)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    wp_handles_lock();
    struct wp_handle_entry *entry = wp_handles_remove(&started, handle_of(range));
    wp_handles_unlock();
    if (entry)
        end(WP_TRACE_STOP, range);
    free(entry);
    leave(saved_errno);
}

void wp_marker_mark(const char *text)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    (void)begin(WP_TRACE_MARK, text, 0);
    leave(saved_errno);
}

void wp_marker_name_thread(const char *text)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    write_marker(WP_TRACE_THREAD_NAME, wp_now_ns(), number_of(text), 0);
    leave(saved_errno);
}
