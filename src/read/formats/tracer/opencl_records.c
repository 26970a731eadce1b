/* What waveprof's own tracer writes for an OpenCL program. */
#include "read/formats/tracer/record_notes.h"

static void read_call(struct wp_record_reader *reader, struct wp_span record)
{
    struct wp_batch *batch = &reader->state->batch;
    struct wp_trace_call call;
    struct wp_event event;
    if (!wp_take_recorded_call(reader, record, &call, &event) || !reader->state->wants_activity)
        return;
    const struct wp_recorded_name *name = &reader->names.items[call.name];
    enum wp_call_kind kind = call.head.flags & WP_TRACE_BLOCKS ? WP_CALL_WAIT : name->kind;
    wp_batch_call_of_kind(batch, name->text, call.status == 0 ? kind : WP_CALL_OTHER, &event);
    if (call.bytes > 0 && call.status == 0)
        wp_batch_memory_operation(batch, wp_span_of("ALLOCATE"), call.bytes, &event);
}

/*
 * A command is queued during its call, which bounds the difference between the two clocks. The
 * difference moves only as far as it must, so it settles at once and then follows any drift.
 */
static void align_clock(struct wp_recorded_device *device, const struct wp_trace_command *command)
{
    const int64_t resolution_ns = 1000;
    bool has_queued = command->queued_ns > 0 && command->queued_ns <= command->start_ns;
    int64_t min_ns = command->called_ns - (has_queued ? command->queued_ns : command->start_ns);
    int64_t max_ns = has_queued && command->returned_ns >= command->called_ns
                         ? command->returned_ns - command->queued_ns
                         : INT64_MAX - resolution_ns;
    /* With no bound above, a second's delay is too much for one and the same clock. */
    bool is_far_ahead = !device->has_offset && max_ns > WP_LATEST_NS && min_ns < -1000000000;
    if (device->offset_ns < min_ns - resolution_ns || is_far_ahead)
        device->offset_ns = min_ns;
    else if (device->offset_ns > max_ns + resolution_ns)
        device->offset_ns = device->has_offset ? max_ns : min_ns;
    device->has_offset = true;
}

static bool event_of_command(struct wp_record_reader *reader,
                             const struct wp_trace_command *command, struct wp_event *event)
{
    if (!wp_record_is_sound(reader, command->device < reader->devices.count))
        return false;
    struct wp_recorded_device *device = &reader->devices.items[command->device];
    *event = WP_UNKNOWN_EVENT;
    event->correlation = command->number;
    event->process = reader->stream.header.process;
    event->gpu = device->index;
    event->stream = command->queue;
    if (wp_is_recorded_time(command->called_ns) && wp_is_recorded_time(command->returned_ns) &&
        command->start_ns > 0 && wp_is_recorded_time(command->start_ns) &&
        wp_is_recorded_time(command->end_ns)) {
        align_clock(device, command);
        event->start_ns = command->start_ns + device->offset_ns;
        event->end_ns = command->end_ns + device->offset_ns;
    }
    return true;
}

static void read_kernel(struct wp_record_reader *reader, struct wp_span record)
{
    struct wp_trace_kernel kernel;
    struct wp_event event;
    if (!wp_take_record(reader, record, &kernel, sizeof kernel) ||
        !wp_record_is_sound(reader, kernel.name < reader->names.count) ||
        !event_of_command(reader, &kernel.command, &event))
        return;
    struct wp_launch_config launch = WP_UNKNOWN_LAUNCH_CONFIG;
    if (!(kernel.command.head.flags & WP_TRACE_REPLAY)) {
        launch.grid =
            wp_product(kernel.global[0], WP_MAX(kernel.global[1], 1), WP_MAX(kernel.global[2], 1));
        if (kernel.local[0] > 0)
            launch.workgroup = wp_narrow(wp_product(kernel.local[0], WP_MAX(kernel.local[1], 1),
                                                    WP_MAX(kernel.local[2], 1)));
        launch.dimensions = wp_dimensions_of(kernel.global[0], WP_MAX(kernel.global[1], 1),
                                             kernel.local[0], WP_MAX(kernel.local[1], 1));
        launch.lds_bytes = kernel.local_bytes;
        launch.scratch_bytes = kernel.private_bytes;
    }
    wp_batch_kernel(&reader->state->batch, reader->names.items[kernel.name].text, launch,
                    ++reader->kernel_count, &event);
}

static void read_transfer(struct wp_record_reader *reader, struct wp_span record)
{
    static const enum wp_copy_kind kinds[] = {
        [WP_TRACE_WRITE] = WP_COPY_TO_DEVICE, [WP_TRACE_READ] = WP_COPY_TO_HOST,
        [WP_TRACE_COPY] = WP_COPY_ON_DEVICE,  [WP_TRACE_FILL] = WP_COPY_FILL,
        [WP_TRACE_MAP] = WP_COPY_MAP,         [WP_TRACE_UNMAP] = WP_COPY_UNMAP};
    struct wp_trace_transfer transfer;
    struct wp_event event;
    if (wp_take_record(reader, record, &transfer, sizeof transfer) &&
        event_of_command(reader, &transfer.command, &event) && reader->state->wants_activity)
        wp_batch_copy(&reader->state->batch,
                      transfer.kind < WP_COUNT(kinds) ? kinds[transfer.kind] : WP_COPY_OTHER,
                      transfer.bytes, &event);
}

static wp_status read_record(void *reader, struct wp_span record, struct wp_error *err)
{
    unsigned kind = wp_record_kind(record);
    (void)err;
    if (kind == WP_TRACE_CALL)
        read_call(reader, record);
    else if (kind == WP_TRACE_KERNEL)
        read_kernel(reader, record);
    else if (kind == WP_TRACE_TRANSFER)
        read_transfer(reader, record);
    return WP_OK;
}

static wp_status read_all(struct wp_record_reader *reader, struct wp_file *file,
                          struct wp_error *err)
{
    WP_TRY(wp_read_records(reader, file, read_record, reader, err));
    if (reader->losses[WP_TRACE_BYPASSED] > 0 && reader->kernel_count == 0)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s: the process opened an OpenCL loader, but no call reached the tracer. "
                       "If it made any, it needs a loader with layers, such as ocl-icd 2.3",
                       reader->state->path);
    reader->state->lists_only_used_gpus = true;
    return wp_describe_records(reader, file->name, "OpenCL", err);
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct wp_record_reader reader = {.state = state};
    (void)part;
    wp_status status = read_all(&reader, file, err);
    wp_record_reader_free(&reader);
    return status;
}

static bool is_kernel(struct wp_span record)
{
    return wp_record_kind(record) == WP_TRACE_KERNEL;
}

static wp_status scan_header(struct wp_file *file, struct wp_database *database,
                             struct wp_error *err)
{
    (void)database;
    return wp_scan_records(file, is_kernel, err);
}

static bool is_of_opencl(struct wp_span head)
{
    return wp_is_record_file(head, false);
}

const struct wp_reader wp_opencl_records_reader = {
    .name = "OpenCL trace",
    .format_class = WP_CLASS_RECORDS,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_MAY_BE_IDLE,
    .probe = is_of_opencl,
    .read = read_file,
    .scan_header = scan_header,
};
