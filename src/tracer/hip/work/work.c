#include "tracer/hip/work/work.h"

#include "tracer/core/file.h"

#include <string.h>

static struct wp_trace_work common_fields(const struct wp_work *work, struct wp_work_time time,
                                          enum wp_trace_kind kind, uint32_t size)
{
    return (struct wp_trace_work){
        .head = {size, (uint16_t)kind, work->call.flags},
        .call = work->call.number,
        .start_ns = time.start_ns,
        .end_ns = time.end_ns,
        .device = work->device,
        .stream = work->call.number || work->call.stream ? work->call.stream : WP_TRACE_UNKNOWN,
    };
}

void wp_write_dispatch(const struct wp_work *work, struct wp_work_time time)
{
    struct wp_trace_dispatch record = {
        .work = common_fields(work, time, WP_TRACE_DISPATCH, sizeof record),
        .symbol = work->symbol,
        .queue = work->queue < UINT16_MAX ? (uint16_t)work->queue : UINT16_MAX,
        .lds_bytes = work->dispatch.lds_bytes,
        .scratch_bytes = work->dispatch.scratch_bytes,
    };
    memcpy(record.grid, work->dispatch.grid, sizeof record.grid);
    memcpy(record.workgroup, work->dispatch.workgroup, sizeof record.workgroup);
    wp_file_append(&record.work.head);
}

void wp_write_move(const struct wp_work *work, struct wp_work_time time)
{
    struct wp_trace_move record = {
        .work = common_fields(work, time, WP_TRACE_MOVE, sizeof record),
        .bytes = work->copy.bytes,
        .direction = work->copy.direction,
        .peer = work->copy.peer,
    };
    wp_file_append(&record.work.head);
}
