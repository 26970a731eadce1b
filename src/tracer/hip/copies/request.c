#include "tracer/hip/copies/request.h"

#include "tracer/hip/copies/pieces.h"
#include "tracer/hip/runtime/devices.h"

#include <stdatomic.h>

static atomic_bool has_runtime;

/* Whether a call's pieces are all given to the device within it, where the tracer sees them. */
static bool sees_all_pieces;

/* The GPU that a copy by the CPU is put down to. */
static _Thread_local uint32_t request_device;

/* That of a call which has yet to start the runtime. */
static _Thread_local struct wp_copy_request first_request;

static struct wp_memory_place place_of(const void *address)
{
    return address ? wp_place_of(address) : (struct wp_memory_place){WP_ON_DEVICE, WP_NO_DEVICE};
}

static void put(struct wp_memory_place *place, bool on_device)
{
    if (on_device)
        place->kind = WP_ON_DEVICE;
    else if (place->kind == WP_MANAGED)
        place->kind = WP_ON_HOST;
}

/*
 * The program's word counts for memory that either side may use, such as managed memory. HIP also
 * accepts a kind that is plainly wrong, and then goes by the addresses.
 */
static void apply_kind(uint32_t kind, struct wp_memory_place *from, struct wp_memory_place *to)
{
    bool from_device = kind == WP_DEVICE_TO_HOST || kind == WP_DEVICE_TO_DEVICE;
    bool to_device = kind == WP_HOST_TO_DEVICE || kind == WP_DEVICE_TO_DEVICE;
    if ((from->kind == WP_ON_DEVICE && !from_device) || (to->kind == WP_ON_DEVICE && !to_device))
        return;
    put(from, from_device);
    put(to, to_device);
}

static uint16_t host_memory_flag(struct wp_memory_place from, struct wp_memory_place to)
{
    if (from.kind == WP_PAGEABLE || to.kind == WP_PAGEABLE)
        return WP_TRACE_PAGEABLE;
    return from.kind == WP_PINNED || to.kind == WP_PINNED ? WP_TRACE_PINNED : 0;
}

/* HIP fills the stretches before and after an aligned middle by kernels of their own. */
static bool is_one_fill(const struct wp_copy_request *request)
{
    uintptr_t address = (uintptr_t)request->to;
    return (address | request->bytes) % 16 == 0 || (address % 8 == 0 && request->bytes <= 8);
}

void wp_copy_request_begin(const struct wp_copy_request *request)
{
    struct wp_current_call *call = &wp_current_call;
    call->is_move = true;
    if (!atomic_load(&has_runtime)) {
        first_request = *request;
        return;
    }
    if (!request->bytes || !wp_call_is_in_window(call))
        return;
    call->bytes = request->bytes;
    if (request->kind == WP_FILL) {
        call->direction = WP_TRACE_FILLING;
        call->is_one_piece = !request->has_rows && is_one_fill(request);
        request_device = WP_NO_DEVICE;
        return;
    }
    struct wp_memory_place from = place_of(request->from), to = place_of(request->to);
    bool is_plain = !request->has_rows && from.kind != WP_PAGEABLE && to.kind != WP_PAGEABLE;
    if (request->kind <= WP_DEVICE_TO_DEVICE)
        apply_kind(request->kind, &from, &to);
    call->direction = (uint8_t)wp_direction_between(from, to);
    call->flags |= host_memory_flag(from, to);
    call->is_one_piece = is_plain && call->direction != WP_TRACE_TO_PEER;
    call->from_device = (uint16_t)from.device;
    call->to_device = (uint16_t)to.device;
    request_device = from.device != WP_NO_DEVICE ? from.device : to.device;
}

void wp_copy_request_count(const struct wp_work *piece)
{
    struct wp_current_call *call = &wp_current_call;
    if (call->direction != WP_TRACE_SOME_DIRECTION)
        call->bytes -= piece->copy.bytes < call->bytes ? piece->copy.bytes : call->bytes;
}

void wp_copy_request_end(bool was_carried_out)
{
    if (!was_carried_out || !wp_current_call.bytes || !sees_all_pieces)
        return;
    struct wp_work work = {.call = wp_current_call, .device = request_device};
    struct wp_copy_piece rest = {work.call.bytes,
                                 .is_fill = work.call.direction == WP_TRACE_FILLING};
    /* It took none of a device's time, and the call's record has the host's. */
    int64_t now_ns = wp_now_ns();
    if (wp_piece_describe(&rest, &work))
        work.write(&work, (struct wp_work_time){now_ns, now_ns});
}

void wp_copy_requests_start(void)
{
    sees_all_pieces = !wp_hip_has_stream_threads();
    atomic_store(&has_runtime, true);
    if (wp_current_call.is_move && first_request.bytes)
        wp_copy_request_begin(&first_request);
}

void wp_copy_requests_stop(void)
{
    atomic_store(&has_runtime, false);
}
