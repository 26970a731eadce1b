#include "tracer/hip/copies/pieces.h"

#include "tracer/hip/runtime/devices.h"

static enum wp_trace_direction own_direction(const struct wp_copy_piece *piece)
{
    if (piece->is_fill)
        return WP_TRACE_FILLING;
    return piece->has_places ? wp_direction_between(piece->from, piece->to)
                             : WP_TRACE_SOME_DIRECTION;
}

/* GPUs that cannot reach each other copy through the host. The bytes count when they arrive. */
static uint64_t share_of_call(const struct wp_copy_piece *piece, const struct wp_current_call *call)
{
    if (call->direction == WP_TRACE_TO_PEER && own_direction(piece) == WP_TRACE_TO_HOST)
        return 0;
    return piece->bytes < call->bytes ? piece->bytes : call->bytes;
}

static uint32_t first_known(uint32_t device, uint32_t other)
{
    return device != WP_NO_DEVICE ? device : other;
}

bool wp_piece_describe(const struct wp_copy_piece *piece, struct wp_work *work)
{
    const struct wp_current_call *call = &work->call;
    bool is_asked = call->direction != WP_TRACE_SOME_DIRECTION;
    if (wp_call_moves_nothing(call) ||
        (is_asked && piece->is_fill != (call->direction == WP_TRACE_FILLING)))
        return false;

    work->write = wp_write_move;
    work->copy.direction = is_asked ? call->direction : own_direction(piece);
    work->copy.bytes = is_asked ? share_of_call(piece, call) : piece->bytes;
    work->copy.peer = WP_TRACE_UNKNOWN;
    if (work->copy.direction == WP_TRACE_TO_PEER) {
        work->device = is_asked ? call->from_device : piece->from.device;
        work->copy.peer = is_asked ? call->to_device : piece->to.device;
    } else if (work->device == WP_NO_DEVICE && piece->has_places) {
        work->device = first_known(piece->from.device, piece->to.device);
    }
    work->device = first_known(work->device, 0);
    return true;
}
