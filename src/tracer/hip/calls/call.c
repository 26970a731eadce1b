#include "tracer/hip/calls/call.h"

#include "tracer/core/call_record.h"
#include "tracer/core/file.h"
#include "tracer/core/process.h"
#include "tracer/hip/calls/allocations.h"
#include "tracer/hip/calls/captures.h"
#include "tracer/hip/calls/polls.h"
#include "tracer/hip/calls/streams.h"
#include "tracer/hip/runtime/current_call.h"
#include "tracer/hip/work/completion.h"

#include <errno.h>
#include <stdatomic.h>

enum {
    NUMBERS_AT_A_TIME = 64 /* so that threads rarely share the counter's cache line */
};

static _Thread_local uint64_t last_number;
static _Thread_local uintptr_t open_call; /* the address of the traced call that the thread is in */

static uint64_t take_number(void)
{
    static _Atomic uint64_t taken;
    if (last_number % NUMBERS_AT_A_TIME == 0)
        last_number = atomic_fetch_add(&taken, NUMBERS_AT_A_TIME);
    return ++last_number;
}

/* A call within another lies deeper in the stack. Else an exception or longjmp has ended that. */
static bool is_within_tracer(const struct wp_hip_call *call)
{
    return wp_thread_is_busy && (!open_call || (uintptr_t)(call + 1) <= open_call);
}

bool wp_hip_call_enter(struct wp_hip_call *call, bool null_is_per_thread)
{
    if (is_within_tracer(call))
        return false;
    call->saved_errno = errno;
    if (!wp_process_is_traced()) {
        errno = call->saved_errno;
        return false;
    }
    wp_thread_is_busy = true;
    open_call = (uintptr_t)call;
    call->traits = 0;
    call->null_is_per_thread = null_is_per_thread;
    call->stream = wp_stream_meant_by(NULL, null_is_per_thread);
    return true;
}

void wp_hip_call_enqueues(struct wp_hip_call *call, const void *stream)
{
    call->stream = wp_stream_meant_by(stream, call->null_is_per_thread);
    if (wp_is_capturing(call->stream))
        call->traits |= WP_HIP_CAPTURED;
}

static struct wp_trace_memory memory_record(enum wp_trace_kind kind, const void *address)
{
    return (struct wp_trace_memory){.head = {sizeof(struct wp_trace_memory), (uint16_t)kind, 0},
                                    .address = (uintptr_t)address,
                                    .bytes = UINT64_MAX,
                                    .kind = WP_TRACE_SOME_MEMORY};
}

/* The address is forgotten first, since another thread may get it as soon as it is free. */
void wp_hip_call_frees(struct wp_hip_call *call, const void *address)
{
    if (!address)
        return;
    call->traits |= WP_HIP_FREES;
    call->memory = memory_record(WP_TRACE_FREE, address);
    (void)wp_allocations_take(&call->memory);
}

void wp_hip_call_allocated(struct wp_hip_call *call, const void *address, uint64_t bytes,
                           enum wp_trace_memory_kind kind)
{
    if (!address || call->traits & WP_HIP_CAPTURED)
        return;
    call->traits |= WP_HIP_ALLOCATES;
    call->memory = memory_record(WP_TRACE_ALLOCATION, address);
    call->memory.bytes = bytes;
    call->memory.kind = kind;
    wp_allocations_add(&call->memory);
}

void wp_hip_call_start(struct wp_hip_call *call)
{
    if (!(call->traits & WP_HIP_QUIET)) {
        wp_current_call = (struct wp_current_call){
            .number = take_number(),
            .stream =
                call->traits & WP_HIP_NO_STREAM ? WP_TRACE_UNKNOWN : wp_stream_number(call->stream),
            .flags = call->traits & WP_HIP_REPLAYS ? WP_TRACE_IN_GRAPH : 0,
            .is_paused = wp_is_paused};
        call->record = (struct wp_trace_call){.head = {sizeof call->record, WP_TRACE_CALL, 0},
                                              .command = wp_current_call.number};
        wp_current_call.start_ns = call->record.start_ns = wp_now_ns();
        if (call->traits & WP_HIP_MOVES) {
            call->record.bytes = call->request.bytes;
            wp_copy_request_begin(&call->request);
        }
    } else if (call->traits & WP_HIP_POLLS) {
        call->record.start_ns = wp_now_ns();
    }
    errno = call->saved_errno;
}

void wp_hip_call_stop(struct wp_hip_call *call, int status)
{
    call->saved_errno = errno;
    call->status = status;
    if (!(call->traits & WP_HIP_QUIET) || call->traits & WP_HIP_POLLS)
        call->record.end_ns = wp_now_ns();
}

static void write_memory(struct wp_hip_call *call)
{
    call->memory.call = call->record.command;
    call->memory.start_ns = call->record.start_ns;
    call->memory.end_ns = call->record.end_ns;
    call->memory.thread = call->record.thread;
    wp_file_append(&call->memory.head);
}

static void write_records(struct wp_hip_call *call, struct wp_fixed_name *name)
{
    bool succeeded = call->status == WP_HIP_SUCCESS;
    bool is_captured = succeeded && call->traits & WP_HIP_CAPTURED;

    if (is_captured)
        call->record.head.flags = WP_TRACE_CAPTURED;
    else if (call->traits & WP_HIP_BLOCKS)
        call->record.head.flags = WP_TRACE_BLOCKS;
    call->record.status = call->status;
    call->record.thread = wp_thread_id();
    call->record.name = wp_fixed_name_number(name);
    wp_file_append(&call->record.head);
    if (call->traits & (WP_HIP_ALLOCATES | WP_HIP_FREES) && succeeded && !is_captured)
        write_memory(call);
}

void wp_hip_call_leave(struct wp_hip_call *call, struct wp_fixed_name *name)
{
    /* HIP 5.2 runs some calls at once in spite of a capture, such as hipExtLaunchKernel. */
    if (wp_current_call.has_work)
        call->traits &= ~(unsigned)WP_HIP_CAPTURED;
    bool was_carried_out = call->status == WP_HIP_SUCCESS && !(call->traits & WP_HIP_CAPTURED);
    if (call->traits & WP_HIP_FREES && !was_carried_out &&
        call->memory.kind != WP_TRACE_SOME_MEMORY)
        wp_allocations_add(&call->memory);
    if (!(call->traits & WP_HIP_QUIET)) {
        if (call->traits & WP_HIP_MOVES)
            wp_copy_request_end(was_carried_out);
        if (wp_call_is_in_window(&wp_current_call))
            write_records(call, name);
        wp_current_call = (struct wp_current_call){0};
    } else if (call->traits & WP_HIP_POLLS) {
        call->record.status = call->status;
        wp_polls_add(&call->record, name, last_number);
    }
    if (call->traits & (WP_HIP_BLOCKS | WP_HIP_OBSERVES))
        wp_collect_completed();
    wp_thread_is_busy = false;
    open_call = 0;
    errno = call->saved_errno;
}
