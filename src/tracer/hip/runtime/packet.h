/* The packets of a queue, as the GPU reads them. */
#ifndef WP_TRACER_HIP_RUNTIME_PACKET_H
#define WP_TRACER_HIP_RUNTIME_PACKET_H

#include "tracer/hip/runtime/hsa.h"

/* The fields are a dispatch's. Packets of all types have the header and the signal. */
struct wp_packet {
    uint16_t header, setup;
    uint16_t workgroup[3], reserved;
    union {
        uint32_t grid[3];
        /* AMD's extended dispatches count clusters of workgroups instead. */
        struct {
            uint32_t count_x;
            uint16_t count_y, count_z;
            uint8_t size[3];
        } clusters;
    };
    uint32_t scratch_bytes, lds_bytes;
    uint64_t kernel_object, arguments, reserved_word;
    struct wp_hsa_signal *completion;
};

_Static_assert(sizeof(struct wp_packet) == 64, "the size is the hardware's");

enum {
    WP_PACKET_BARRIER_BIT = 1 << 8, /* it starts only when all earlier packets have completed */
};

struct wp_dispatch {
    uint64_t kernel_object;
    uint32_t grid[3];                  /* in work-items; unused dimensions are 1 */
    uint32_t scratch_bytes, lds_bytes; /* of a work-item; of a workgroup, static and dynamic */
    uint16_t workgroup[3];
};

/* Returns false if the packet runs no kernel. */
bool wp_packet_read_dispatch(const struct wp_packet *packet, struct wp_dispatch *dispatch);

/* Tells a barrier from the vendor's other packets, which may have no signal or no times. */
bool wp_packet_is_barrier(const struct wp_packet *packet);

#endif
