#include "tracer/hip/activity/records.h"

#include "tracer/core/file.h"
#include "tracer/hip/code/symbols.h"
#include "tracer/hip/copies/blits.h"
#include "tracer/hip/runtime/devices.h"

_Static_assert(offsetof(struct wp_activity_record, bytes) == 56, "the layout is HIP's");

/* HIP numbers its commands as OpenCL does. */
enum command {
    GRAPH = 0x11f1,
    READ = 0x11f3,
    WRITE = 0x11f4,
    COPY = 0x11f5,
    READ_IMAGE = 0x11f6,
    WRITE_IMAGE = 0x11f7,
    READ_ROWS = 0x1201,
    WRITE_ROWS = 0x1202,
    COPY_ROWS = 0x1203,
    FILL = 0x1207,
    FILL_IMAGE = 0x1208,
};

static enum wp_trace_direction direction_of(uint32_t command)
{
    switch (command) {
    case READ:
    case READ_IMAGE:
    case READ_ROWS:
        return WP_TRACE_TO_HOST;
    case WRITE:
    case WRITE_IMAGE:
    case WRITE_ROWS:
        return WP_TRACE_TO_DEVICE;
    case COPY:
    case COPY_ROWS:
        return WP_TRACE_ON_DEVICE;
    case FILL:
    case FILL_IMAGE:
        return WP_TRACE_FILLING;
    default:
        return WP_TRACE_SOME_DIRECTION;
    }
}

static void write_move(struct wp_work *work, struct wp_work_time time,
                       enum wp_trace_direction direction, uint64_t bytes)
{
    work->copy.bytes = bytes ? bytes : UINT64_MAX;
    work->copy.direction = direction;
    work->copy.peer = WP_TRACE_UNKNOWN;
    wp_write_move(work, time);
}

static void write_kernel(struct wp_work *work, struct wp_work_time time, const char *name)
{
    enum wp_runtime_kernel own = wp_runtime_kernel_named(name);
    if (own) {
        if (wp_blit_describe(own, 0, work))
            work->write(work, time);
        return;
    }
    work->dispatch =
        (struct wp_dispatch){.lds_bytes = WP_TRACE_UNKNOWN, .scratch_bytes = WP_TRACE_UNKNOWN};
    work->symbol = wp_symbol_named(name);
    wp_write_dispatch(work, time);
}

void wp_activity_record_write(const struct wp_activity_record *record)
{
    bool is_kernel = record->operation == WP_ACTIVITY_KERNEL;
    struct wp_work work = {.device = wp_device_of_node(record->node),
                           .queue = (uint32_t)record->queue};
    if (work.device == WP_NO_DEVICE || !record->start_ns || record->end_ns < record->start_ns ||
        (is_kernel && !record->kernel)) {
        wp_file_append_loss(WP_TRACE_NO_TIMES, 1);
        return;
    }
    struct wp_work_time time = wp_work_time_of_system_ns(record->start_ns, record->end_ns);
    if (!wp_is_in_window(time.start_ns))
        return;
    /* HIP pairs a graph's times with its names by their order, and can be off by one. */
    if (record->command == GRAPH)
        work.call.flags = WP_TRACE_IN_GRAPH | WP_TRACE_APPROXIMATE;
    if (is_kernel)
        write_kernel(&work, time, record->kernel);
    else
        write_move(&work, time, direction_of(record->command), record->bytes);
}
