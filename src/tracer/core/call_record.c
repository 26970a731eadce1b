#include "tracer/core/call_record.h"

#include "tracer/core/file.h"
#include "tracer/core/window.h"

#include <sys/syscall.h>
#include <unistd.h>

_Thread_local bool wp_thread_is_busy;
static _Thread_local uint32_t thread_id;

uint32_t wp_thread_id(void)
{
    if (!thread_id)
        thread_id = (uint32_t)syscall(SYS_gettid);
    return thread_id;
}

void wp_call_record_write(struct wp_trace_call *record, struct wp_fixed_name *name, bool blocks)
{
    record->thread = wp_thread_id();
    record->name = wp_fixed_name_number(name);
    record->head.flags = blocks ? WP_TRACE_BLOCKS : 0;
    if (wp_is_in_window(record->start_ns))
        wp_file_append(&record->head);
    wp_thread_is_busy = false;
}

void wp_call_record_after_fork(void)
{
    thread_id = 0;
}
