#include "tracer/hip/runtime/packet.h"

enum {
    TYPE_MASK = 0xff,
    TYPE_DISPATCH = 2,
    DIMENSIONS_MASK = 3,
};

bool wp_packet_read_dispatch(const struct wp_packet *packet, struct wp_dispatch *dispatch)
{
    if ((packet->header & TYPE_MASK) != TYPE_DISPATCH)
        return false;
    dispatch->kernel_object = packet->kernel_object;
    dispatch->scratch_bytes = packet->scratch_bytes;
    dispatch->lds_bytes = packet->lds_bytes;
    for (int axis = 0; axis < 3; axis++) {
        bool is_used = axis == 0 || axis < (packet->setup & DIMENSIONS_MASK);
        dispatch->grid[axis] = is_used ? packet->grid[axis] : 1;
        dispatch->workgroup[axis] = is_used ? packet->workgroup[axis] : 1;
    }
    return true;
}
