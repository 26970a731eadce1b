/* What waveprof's own tracer writes for a HIP program. */
#include <inttypes.h>
#include <stdio.h>

#include "read/formats/tracer/hip_ranges.h"
#include "read/formats/tracer/hip_symbols.h"
#include "read/formats/tracer/record_notes.h"
#include "store/hip_runtimes.h"
#include "store/hip_version.h"

struct reader {
    struct wp_record_reader records;
    struct wp_hip_symbols symbols;
    struct wp_hip_ranges ranges;
    uint64_t launches, graph_launches; /* that neither failed nor were captured */
    uint64_t calls, approximate_kernels;
    bool has_moves_in_graphs;
    char library[64];  /* the name of HIP's file; it may be empty */
    char refusal[400]; /* why the runtime was not traced; it follows "because" */
};

static void read_call(struct reader *reader, struct wp_span record)
{
    struct wp_read_state *state = reader->records.state;
    struct wp_trace_call call;
    struct wp_event event;
    if (!wp_take_recorded_call(&reader->records, record, &call, &event))
        return;
    const struct wp_recorded_name *name = &reader->records.names.items[call.name];
    bool is_captured = call.head.flags & WP_TRACE_CAPTURED;
    bool should_run = call.status == 0 && !is_captured;
    reader->calls++;
    reader->launches += should_run && name->kind == WP_CALL_LAUNCH ? 1 : 0;
    reader->graph_launches += should_run && name->kind == WP_CALL_GRAPH_LAUNCH ? 1 : 0;
    if (!state->wants_activity)
        return;

    /* Analysis knows by their names that hipMemcpy and hipFree wait, and what else they do. */
    bool waits = call.head.flags & WP_TRACE_BLOCKS &&
                 (wp_span_has(name->text, "Async") || wp_span_has(name->text, "Query"));
    size_t index = state->batch.calls.count;
    wp_batch_call_of_kind(&state->batch, name->text, waits ? WP_CALL_WAIT : name->kind, &event);
    if (state->batch.calls.count == index)
        return;
    struct wp_call *added = &state->batch.calls.items[index];
    added->has_failed =
        call.status != 0 && added->kind != WP_CALL_WAIT && added->kind != WP_CALL_END_CAPTURE;
    added->kind = added->has_failed ? (uint8_t)WP_CALL_OTHER : added->kind;
    added->is_captured = is_captured && wp_is_launch(added);
}

static bool event_of_work(struct wp_record_reader *records, const struct wp_trace_work *work,
                          struct wp_event *event)
{
    if (!wp_record_is_sound(records, work->device < records->devices.count))
        return false;
    *event = WP_UNKNOWN_EVENT;
    event->correlation = work->call > 0 ? work->call : WP_NO_ID;
    event->process = records->stream.header.process;
    event->gpu = records->devices.items[work->device].index;
    event->stream = work->stream;
    if (work->start_ns > 0 && wp_is_recorded_time(work->start_ns) &&
        wp_is_recorded_time(work->end_ns)) {
        event->start_ns = work->start_ns;
        event->end_ns = work->end_ns;
    }
    return true;
}

static struct wp_launch_config launch_of(const struct wp_trace_dispatch *dispatch,
                                         const struct wp_hip_symbol *symbol)
{
    const uint32_t *grid = dispatch->grid;
    const uint16_t *workgroup = dispatch->workgroup;
    struct wp_launch_config launch = WP_UNKNOWN_LAUNCH_CONFIG;
    if (grid[0] > 0)
        launch.grid = wp_product(grid[0], WP_MAX(grid[1], 1), WP_MAX(grid[2], 1));
    if (workgroup[0] > 0)
        launch.workgroup =
            wp_narrow(wp_product(workgroup[0], WP_MAX(workgroup[1], 1), WP_MAX(workgroup[2], 1)));
    launch.dimensions =
        wp_dimensions_of(grid[0], grid[0] > 0 ? WP_MAX(grid[1], 1) : 0, workgroup[0],
                         workgroup[0] > 0 ? WP_MAX(workgroup[1], 1) : 0);
    launch.lds_bytes =
        dispatch->lds_bytes != WP_TRACE_UNKNOWN ? dispatch->lds_bytes : symbol->lds_bytes;
    launch.scratch_bytes = dispatch->scratch_bytes != WP_TRACE_UNKNOWN ? dispatch->scratch_bytes
                                                                       : symbol->scratch_bytes;
    launch.kernel_id = symbol->kernel_id;
    return launch;
}

static void read_dispatch(struct reader *reader, struct wp_span record)
{
    struct wp_record_reader *records = &reader->records;
    struct wp_trace_dispatch dispatch;
    struct wp_event event;
    if (!wp_take_record(records, record, &dispatch, sizeof dispatch) ||
        !wp_record_is_sound(records, dispatch.symbol < reader->symbols.all.count) ||
        !event_of_work(records, &dispatch.work, &event))
        return;
    const struct wp_hip_symbol *symbol = &reader->symbols.all.items[dispatch.symbol];
    /* A program that uses HSA alone has only queues. */
    if (reader->calls == 0 && dispatch.work.call == 0 && dispatch.queue != UINT16_MAX)
        event.stream = dispatch.queue;
    records->state->profile->has_static_lds_only |=
        dispatch.lds_bytes == WP_TRACE_UNKNOWN && symbol->lds_bytes != WP_TRACE_UNKNOWN;
    reader->approximate_kernels += dispatch.work.head.flags & WP_TRACE_APPROXIMATE ? 1 : 0;
    records->kernel_count++;
    wp_batch_kernel(&records->state->batch, symbol->name, launch_of(&dispatch, symbol), WP_NO_ID,
                    &event);
}

static void read_move(struct reader *reader, struct wp_span record)
{
    static const enum wp_copy_kind kinds[] = {
        [WP_TRACE_SOME_DIRECTION] = WP_COPY_OTHER, [WP_TRACE_TO_DEVICE] = WP_COPY_TO_DEVICE,
        [WP_TRACE_TO_HOST] = WP_COPY_TO_HOST,      [WP_TRACE_ON_DEVICE] = WP_COPY_ON_DEVICE,
        [WP_TRACE_TO_PEER] = WP_COPY_PEER,         [WP_TRACE_ON_HOST] = WP_COPY_ON_HOST,
        [WP_TRACE_FILLING] = WP_COPY_FILL};
    struct wp_read_state *state = reader->records.state;
    struct wp_trace_move move;
    struct wp_event event;
    if (!wp_take_record(&reader->records, record, &move, sizeof move) ||
        !event_of_work(&reader->records, &move.work, &event))
        return;
    reader->has_moves_in_graphs |= (move.work.head.flags & WP_TRACE_IN_GRAPH) != 0;
    if (!state->wants_activity)
        return;
    event.is_pinned = move.work.head.flags & WP_TRACE_PINNED;
    if (move.work.head.flags & WP_TRACE_PAGEABLE)
        wp_batch_attribute(&state->batch, WP_KEY_HOST_MEMORY, wp_span_of(WP_PAGEABLE));
    wp_batch_copy(&state->batch,
                  move.direction < WP_COUNT(kinds) ? kinds[move.direction] : WP_COPY_OTHER,
                  move.bytes, &event);
}

static void read_allocation(struct wp_record_reader *records, struct wp_span record)
{
    struct wp_trace_memory memory;
    struct wp_event event = WP_UNKNOWN_EVENT;
    if (!wp_take_record(records, record, &memory, sizeof memory) ||
        !wp_record_is_sound(records, wp_is_recorded_time(memory.start_ns)) ||
        !records->state->wants_activity)
        return;
    event.start_ns = memory.start_ns;
    event.end_ns = memory.end_ns;
    wp_batch_memory_operation(&records->state->batch, wp_span_of("ALLOCATE"), memory.bytes, &event);
}

static void read_runtime(struct reader *reader, struct wp_span record)
{
    struct wp_span lines;
    uint32_t number;
    if (!wp_take_record_text(&reader->records, record, &number, &lines))
        return;
    if (!reader->library[0])
        (void)snprintf(reader->library, sizeof reader->library, "%.*s",
                       WP_SPAN_ARGS(wp_described_value(lines, "library")));
    if (!reader->refusal[0])
        (void)snprintf(reader->refusal, sizeof reader->refusal, "%.*s",
                       WP_SPAN_ARGS(wp_described_value(lines, WP_HIP_REFUSAL_KEY)));
}

static wp_status read_record(void *user_data, struct wp_span record, struct wp_error *err)
{
    struct reader *reader = user_data;
    switch (wp_record_kind(record)) {
    case WP_TRACE_CALL:
        read_call(reader, record);
        return WP_OK;
    case WP_TRACE_DISPATCH:
        read_dispatch(reader, record);
        return WP_OK;
    case WP_TRACE_MOVE:
        read_move(reader, record);
        return WP_OK;
    case WP_TRACE_ALLOCATION:
        read_allocation(&reader->records, record);
        return WP_OK;
    case WP_TRACE_RUNTIME:
        read_runtime(reader, record);
        return WP_OK;
    case WP_TRACE_CODE:
        return wp_read_hip_code(&reader->records, &reader->symbols, record, err);
    case WP_TRACE_SYMBOL:
        return wp_read_hip_symbol(&reader->records, &reader->symbols, record, err);
    case WP_TRACE_PUSH:
    case WP_TRACE_POP:
    case WP_TRACE_START:
    case WP_TRACE_STOP:
        return wp_read_hip_marker(&reader->records, &reader->ranges, record, err);
    default:
        return WP_OK;
    }
}

/* Fails if the tracer was blind, which a trace that has only calls would hide. */
static wp_status check_sight(const struct reader *reader, struct wp_error *err)
{
    const struct wp_record_reader *records = &reader->records;
    const uint64_t *losses = records->losses;
    const char *path = records->state->path;
    if (records->kernel_count > 0)
        return WP_OK;
    const char *refusal =
        reader->refusal[0] ? reader->refusal : "the tracer does not know its runtime";
    /* A helper such as rocminfo must not fail the run of a program that was traced. */
    if (losses[WP_TRACE_UNSUPPORTED] > 0 && !records->state->is_alone &&
        reader->launches + reader->graph_launches == 0)
        return wp_profile_note(records->state->profile, err, WP_NOTE_UNTRACED_PROCESS,
                               "Process %u ran untraced, because %s. It launched no kernel "
                               "through HIP; rocprofv3 records those of plain HSA.",
                               records->stream.header.process, refusal);
    if (losses[WP_TRACE_UNSUPPORTED] > 0)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s: the process ran untraced, because %s; record it with rocprofv3", path,
                       refusal);
    uint64_t launches =
        reader->launches + (reader->has_moves_in_graphs ? 0 : reader->graph_launches);
    bool is_explained = !records->has_exited || records->is_damaged ||
                        losses[WP_TRACE_NO_SPACE] + losses[WP_TRACE_UNFINISHED] +
                                losses[WP_TRACE_NO_MEMORY] + losses[WP_TRACE_NO_TIMES] >
                            0;
    if (launches == 0 || is_explained)
        return WP_OK;
    return wp_fail(err, WP_ERR_FORMAT,
                   "%s: HIP was asked for %" PRIu64 " launch%s, but the tracer saw no dispatch. "
                   "Unless %s failed, this runtime hides its kernels from waveprof; record them "
                   "with rocprofv3",
                   path, launches, launches == 1 ? "" : "es", launches == 1 ? "it" : "they all");
}

static wp_status note_doubts(const struct reader *reader, struct wp_error *err)
{
    const struct wp_record_reader *records = &reader->records;
    struct wp_profile *profile = records->state->profile;
    if (reader->approximate_kernels > 0)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_APPROXIMATE_TIMES,
                               "The times of %" PRIu64 " of %" PRIu64
                               " dispatches are approximate: "
                               "HIP may give a kernel of a graph those of its neighbour. rocprofv3 "
                               "times each by itself.",
                               reader->approximate_kernels, records->kernel_count));
    if (records->losses[WP_TRACE_NO_CALLS] > 0 && records->state->wants_activity)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_MISSING_CALLS,
                               "The tracer could not follow all of HIP's calls, so some kernels "
                               "are linked to no call or range. That happens without LD_PRELOAD, "
                               "and with AMD_DIRECT_DISPATCH=0; rocprofv3 links them."));
    return WP_OK;
}

static wp_status read_all(struct reader *reader, struct wp_file *file, struct wp_error *err)
{
    WP_TRY(wp_read_records(&reader->records, file, read_record, reader, err));
    WP_TRY(check_sight(reader, err));
    WP_TRY(wp_add_hip_ranges(&reader->records, &reader->ranges, err));
    struct wp_read_state *state = reader->records.state;
    bool has_hip = reader->calls + reader->records.losses[WP_TRACE_NO_CALLS] > 0;
    WP_TRY(wp_describe_records(&reader->records, file->name, has_hip ? "HIP" : "HSA", err));
    struct wp_span version = wp_hip_version_of(reader->library);
    if (!has_hip)
        state->profile->format = "HSA trace";
    else if (version.size > 0)
        WP_TRY(wp_read_state_fact(state, "hip_version", version, err));
    return note_doubts(reader, err);
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct reader reader = {.records = {.state = state}};
    (void)part;
    wp_status status = read_all(&reader, file, err);
    wp_record_reader_free(&reader.records);
    wp_hip_symbols_free(&reader.symbols);
    wp_hip_ranges_free(&reader.ranges);
    return status;
}

/* A process whose kernels the tracer missed is not idle: it must be read, so that this is said. */
static bool shows_work(struct wp_span record)
{
    const size_t text_start = sizeof(struct wp_trace_text);
    struct wp_trace_loss loss;
    if (wp_record_kind(record) == WP_TRACE_NAME && record.size > text_start) {
        struct wp_span name = {record.data + text_start, record.size - text_start};
        struct wp_call call = {.kind = (uint8_t)wp_call_kind_of(name)};
        return wp_is_launch(&call);
    }
    if (wp_record_kind(record) != WP_TRACE_LOSS || record.size < sizeof loss)
        return wp_record_kind(record) == WP_TRACE_DISPATCH;
    memcpy(&loss, record.data, sizeof loss);
    return loss.cause == WP_TRACE_UNSUPPORTED;
}

static wp_status scan_header(struct wp_file *file, struct wp_database *database,
                             struct wp_error *err)
{
    (void)database;
    return wp_scan_records(file, shows_work, err);
}

static bool is_of_hip(struct wp_span head)
{
    return wp_is_record_file(head, true);
}

const struct wp_reader wp_hip_records_reader = {
    .name = "HIP trace",
    .format_class = WP_CLASS_RECORDS,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_MAY_BE_IDLE,
    .probe = is_of_hip,
    .read = read_file,
    .scan_header = scan_header,
};
