#include "tracer/hip/runtime/packet.h"

enum type {
    VENDOR = 0,
    DISPATCH = 2,
    BARRIER_AND = 3,
    BARRIER_OR = 5,
};

/* A vendor's packet has its format in the first byte of `setup`, and its setup in the second. */
enum format {
    BARRIER_VALUE = 2,
    EXTENDED_DISPATCH = 3,
    EXTENDED_DISPATCH_WITH_DESCRIPTOR = 4,
};

enum {
    DIMENSIONS_MASK = 3,
    /* In older runtimes the format 3 was a command for a neural processor. */
    FIRST_STEP_WITH_EXTENDED_DISPATCHES = 0x0d,
};

static bool is_type(const struct wp_packet *packet, enum type type)
{
    return (packet->header & 0xff) == type;
}

static bool has_format(const struct wp_packet *packet, enum format format)
{
    return is_type(packet, VENDOR) && (packet->setup & 0xff) == format;
}

static bool is_extended(const struct wp_packet *packet)
{
    return wp_hsa_version.step >= FIRST_STEP_WITH_EXTENDED_DISPATCHES &&
           (has_format(packet, EXTENDED_DISPATCH) ||
            has_format(packet, EXTENDED_DISPATCH_WITH_DESCRIPTOR));
}

static uint32_t extended_grid(const struct wp_packet *packet, int axis)
{
    const uint64_t counts[] = {packet->clusters.count_x, packet->clusters.count_y,
                               packet->clusters.count_z};
    uint64_t items = counts[axis] * packet->clusters.size[axis] * packet->workgroup[axis];
    return items < UINT32_MAX ? (uint32_t)items : UINT32_MAX;
}

bool wp_packet_read_dispatch(const struct wp_packet *packet, struct wp_dispatch *dispatch)
{
    bool is_plain = is_type(packet, DISPATCH);
    if (!is_plain && !is_extended(packet))
        return false;
    int dimensions = (is_plain ? packet->setup : packet->setup >> 8) & DIMENSIONS_MASK;
    *dispatch = (struct wp_dispatch){
        packet->kernel_object, {1, 1, 1}, packet->scratch_bytes, packet->lds_bytes, {1, 1, 1}};
    for (int axis = 0; axis < dimensions; axis++) {
        dispatch->grid[axis] = is_plain ? packet->grid[axis] : extended_grid(packet, axis);
        dispatch->workgroup[axis] = packet->workgroup[axis];
    }
    return true;
}

bool wp_packet_is_barrier(const struct wp_packet *packet)
{
    return is_type(packet, BARRIER_AND) || is_type(packet, BARRIER_OR) ||
           has_format(packet, BARRIER_VALUE);
}
