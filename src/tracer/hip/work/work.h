/* What is known of a dispatch or a copy before it has run. */
#ifndef WP_TRACER_HIP_WORK_WORK_H
#define WP_TRACER_HIP_WORK_WORK_H

#include "store/tracer_record.h"
#include "tracer/hip/runtime/current_call.h"
#include "tracer/hip/runtime/packet.h"
#include "tracer/hip/runtime/system_clock.h"

struct wp_work {
    /*
     * Writes the record, once the work has completed. It runs on the tracer's thread, or on one of
     * the program's that has just waited. It must not call wp_collect_completed.
     */
    void (*write)(const struct wp_work *work, struct wp_work_time time);
    struct wp_current_call call;
    uint32_t device, queue; /* queues are numbered from 0 as they are created */
    union {
        struct {
            struct wp_dispatch dispatch;
            uint32_t symbol;
        };
        struct {
            uint64_t bytes;
            uint32_t direction, peer;
        } copy;
    };
};

/* Either can be the work's `write`. */
void wp_write_dispatch(const struct wp_work *work, struct wp_work_time time);
void wp_write_move(const struct wp_work *work, struct wp_work_time time);

#endif
