/* The HIP call that a thread is in. Each dispatch and copy that the call makes takes a copy. */
#ifndef WP_TRACER_HIP_RUNTIME_CURRENT_CALL_H
#define WP_TRACER_HIP_RUNTIME_CURRENT_CALL_H

#include "store/tracer_record.h"
#include "tracer/core/clock.h"
#include "tracer/core/window.h"

#include <stdbool.h>
#include <stdint.h>

/* A part of the file name of each copy of HIP. */
#define WP_HIP_LIBRARY "libamdhip64"

/*
 * All is 0 outside a call, except that a thread of HIP's which serves one stream keeps that. It is
 * copied for each packet, so it must stay small.
 */
struct wp_current_call {
    uint64_t number;   /* from 1 */
    int64_t start_ns;  /* by wp_now_ns */
    uint64_t bytes;    /* of a copy or a fill, less its pieces so far; 0 if not known */
    uint32_t stream;   /* as the records number it; outside a call, 0 is not known */
    uint16_t flags;    /* of enum wp_trace_work_flag, for its work */
    uint8_t direction; /* an enum wp_trace_direction; known only if the bytes are */
    bool is_move;      /* it is a copy or a fill */
    bool is_one_piece; /* HIP has no reason to split it */
    bool is_paused;    /* it began in a pause */
    bool has_work;     /* it has given a device something */
    uint16_t from_device, to_device; /* of a copy between two GPUs */
};

extern _Thread_local struct wp_current_call wp_current_call;

/* True from roctxProfilerPause to roctxProfilerResume. A pause is no part of the window. */
extern _Atomic bool wp_is_paused;

uint32_t wp_new_stream_number(void);

/* With AMD_DIRECT_DISPATCH=0, a call only hands its work to HIP's thread for the stream. */
bool wp_hip_has_stream_threads(void);

/* Returns the call, or at least the stream, of work that this thread is giving to a device. */
static inline const struct wp_current_call *wp_call_of_new_work(void)
{
    struct wp_current_call *call = &wp_current_call;
    if (call->number)
        call->has_work = true;
    else if (!call->stream && wp_hip_has_stream_threads())
        call->stream = wp_new_stream_number();
    return call;
}

/* Whatever the runtime copies or fills in such a call is its own affair. */
static inline bool wp_call_moves_nothing(const struct wp_current_call *call)
{
    return call->number && !call->is_move && !(call->flags & WP_TRACE_IN_GRAPH);
}

/* Work belongs to the window if its call does. Without a call, the present time decides. */
static inline bool wp_call_is_in_window(const struct wp_current_call *call)
{
    if (call->number ? call->is_paused : wp_is_paused)
        return false;
    return wp_window_end_ns == INT64_MAX ||
           wp_is_in_window(call->start_ns ? call->start_ns : wp_now_ns());
}

#endif
