/*
 * Takes kernels and copies from HIP's activity records alone, where the packets cannot be read.
 * Those have no sizes of kernels, and name no call.
 */
#ifndef WP_TRACER_HIP_ACTIVITY_RECORDS_H
#define WP_TRACER_HIP_ACTIVITY_RECORDS_H

#include <stdint.h>

enum wp_activity_operation {
    WP_ACTIVITY_KERNEL,
    WP_ACTIVITY_COPY,
};

/* HIP's layout. The times are of the runtime's system clock. */
struct wp_activity_record {
    uint32_t domain, command, operation;
    uint64_t correlation, start_ns, end_ns;
    uint32_t node;
    uint64_t queue;
    union {
        uint64_t bytes;
        const char *kernel;
    };
};

/* Any thread may call it. */
void wp_activity_record_write(const struct wp_activity_record *record);

#endif
