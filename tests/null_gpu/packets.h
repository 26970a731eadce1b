/* What the runtime and a GPU's command processor share: AQL packets and signals. */
#ifndef NULL_GPU_PACKETS_H
#define NULL_GPU_PACKETS_H

#include <stdint.h>

struct signal {
    int64_t kind;
    _Atomic uint64_t value;
    volatile uint64_t *mailbox; /* NULL if the signal has no event */
    uint32_t event_id, reserved;
    uint64_t start_tick, end_tick;
};

enum packet_type {
    PACKET_VENDOR,
    PACKET_INVALID,
    PACKET_DISPATCH,
    PACKET_BARRIER_AND,
    PACKET_BARRIER_OR = 5
};

enum {
    BARRIER_BIT = 1 /* of the header's second byte */
};

enum vendor_format {
    VENDOR_PM4 = 1,
    VENDOR_BARRIER_VALUE
};

struct dispatch_packet {
    uint16_t header, setup;
    uint16_t workgroup[3], reserved;
    uint32_t grid[3]; /* in work-items */
    uint32_t scratch_bytes, lds_bytes;
    uint64_t kernel_object, arguments, unused;
    struct signal *completion;
};

struct barrier_packet {
    uint64_t header;
    struct signal *dependencies[5];
};

struct barrier_value_packet {
    uint64_t header;
    struct signal *signal;
    int64_t value, mask;
    uint32_t condition;
};

union packet {
    struct {
        uint8_t type, fences, vendor_format;
        uint64_t body[6];
        struct signal *completion;
    };
    struct dispatch_packet dispatch;
    struct barrier_packet barrier;
    struct barrier_value_packet barrier_value;
};

_Static_assert(sizeof(union packet) == 64, "a slot of the ring");

#endif
