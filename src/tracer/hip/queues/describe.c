#include "tracer/hip/queues/describe.h"

#include "tracer/core/file.h"
#include "tracer/core/loaded_objects.h"
#include "tracer/hip/code/symbols.h"
#include "tracer/hip/copies/blits.h"

#include <stdatomic.h>

/* A program of plain HSA has no calls to miss. */
static void note_missing_call(void)
{
    static atomic_bool has_looked;
    if (!has_looked && !atomic_exchange(&has_looked, true) &&
        wp_find_objects_named(WP_HIP_LIBRARY, 0, NULL) > 0)
        wp_file_append_loss(WP_TRACE_NO_CALLS, 1);
}

static void write_dispatch(const struct wp_work *work, struct wp_work_time time)
{
    if (!work->call.number)
        note_missing_call();
    wp_write_dispatch(work, time);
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
