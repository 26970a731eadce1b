/* Tells where an address lies. */
#ifndef WP_TRACER_HIP_COPIES_PLACES_H
#define WP_TRACER_HIP_COPIES_PLACES_H

#include "store/tracer_record.h"

#include <stdbool.h>
#include <stdint.h>

enum wp_place_kind {
    WP_PAGEABLE, /* or anything else that the runtime does not know */
    WP_PINNED,
    WP_ON_HOST, /* in either way */
    WP_MANAGED, /* it counts as on a device */
    WP_ON_DEVICE,
};

struct wp_memory_place {
    enum wp_place_kind kind;
    uint32_t device; /* WP_NO_DEVICE on the host, or if it is not known which */
};

/* Follow what the program allocates, registers and frees. */
void wp_places_add(const struct wp_trace_memory *memory);
void wp_places_remove(const struct wp_trace_memory *memory);

/* It takes locks, one of them the runtime's, but never reads the address. */
struct wp_memory_place wp_place_of(const void *address);

enum wp_trace_direction wp_direction_between(struct wp_memory_place from,
                                             struct wp_memory_place to);

#endif
