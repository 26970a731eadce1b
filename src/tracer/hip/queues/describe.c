#include "tracer/hip/queues/describe.h"

#include "tracer/core/file.h"
#include "tracer/hip/code/symbols.h"
#include "tracer/hip/copies/blits.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

static int is_hip(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    (void)data;
    return strstr(basename(object->dlpi_name), "libamdhip64") != NULL;
}

/* A program of plain HSA has no calls to miss. */
static void note_missing_call(void)
{
    static atomic_bool has_looked;
    if (!has_looked && !atomic_exchange(&has_looked, true) && dl_iterate_phdr(is_hip, NULL))
        wp_file_append_loss(WP_TRACE_NO_CALLS, 1);
}

static void write_dispatch(const struct wp_work *work, struct wp_work_time time)
{
    if (!work->call.number)
        note_missing_call();
    struct wp_trace_dispatch record = {
        .work = wp_work_record(work, time, WP_TRACE_DISPATCH, sizeof record),
        .symbol = work->symbol,
        .queue = work->queue < UINT16_MAX ? (uint16_t)work->queue : UINT16_MAX,
        .lds_bytes = work->dispatch.lds_bytes,
        .scratch_bytes = work->dispatch.scratch_bytes,
    };
    memcpy(record.grid, work->dispatch.grid, sizeof record.grid);
    memcpy(record.workgroup, work->dispatch.workgroup, sizeof record.workgroup);
    wp_file_append(&record.work.head);
}

bool wp_describe_dispatch(const struct wp_hip_queue *queue, const struct wp_packet *packet,
                          struct wp_work *work)
{
    work->write = write_dispatch;
    work->device = queue->device;
    work->queue = queue->number;
    work->symbol = wp_symbol_of_kernel_object(work->dispatch.kernel_object);
    enum wp_runtime_kernel own = wp_runtime_kernel_of(work->symbol);
    return !own || wp_blit_describe(own, packet->arguments, work);
}
