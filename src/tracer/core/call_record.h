/* Records a call that the program makes, whichever API it belongs to. */
#ifndef WP_TRACER_CORE_CALL_RECORD_H
#define WP_TRACER_CORE_CALL_RECORD_H

#include "store/tracer_record.h"
#include "tracer/core/clock.h"
#include "tracer/core/names.h"

#include <stdbool.h>

/*
 * True while this thread is in the tracer or in a call that the tracer passed on. Calls that arrive
 * meanwhile are the runtime's or the loader's own, and go straight through.
 */
extern _Thread_local bool wp_thread_is_busy;

/* Linux's id of this thread. */
uint32_t wp_thread_id(void);

/* Marks the thread as busy and starts the record. Returns false if it was busy already. */
static inline bool wp_call_record_begin(struct wp_trace_call *record)
{
    if (wp_thread_is_busy)
        return false;
    wp_thread_is_busy = true;
    *record = (struct wp_trace_call){.head = {sizeof *record, WP_TRACE_CALL, 0}};
    record->start_ns = wp_now_ns();
    return true;
}

/* Writes a record whose end and status are set. The thread is then no longer busy. */
void wp_call_record_write(struct wp_trace_call *record, struct wp_fixed_name *name, bool blocks);

void wp_call_record_after_fork(void);

#endif
