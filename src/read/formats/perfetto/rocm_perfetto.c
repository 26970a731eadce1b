/* The Perfetto traces of rocprofv3, of `rocpd convert`, and of rocprofv2's plugin. */
#include <stdlib.h>

#include "read/formats/perfetto/packets.h"
#include "read/formats/perfetto/slices.h"
#include "read/formats/rocm/rocprofv1.h"
#include "read/formats/rocm/roctx.h"
#include "read/sink/batch_flush.h"

/* rocprofv2's are those in capitals. */
enum category {
    KERNEL,
    COPY,
    CALL,
    RANGE,
    OLD_KERNEL,
    OLD_OPERATION,
    OLD_COPY,
    OLD_CALL,
    OLD_RANGE,
    CATEGORY_COUNT
};

static const char *const CATEGORIES[CATEGORY_COUNT + 1] = {
    [KERNEL] = "kernel_dispatch",
    [COPY] = "memory_copy",
    [CALL] = "hip_api|hsa_api|rccl_api|rocdecode_api|rocjpeg_api|hipfile_api",
    [RANGE] = "marker_api",
    [OLD_KERNEL] = "KERNELS",
    [OLD_OPERATION] = "HIP_OPS",
    [OLD_COPY] = "MEM_COPIES",
    [OLD_CALL] = "HIP_API|HSA_API",
    [OLD_RANGE] = "ROCTX_API",
};

enum slot {
    CORRELATION,
    THREAD,
    OPERATION,
    AGENT,
    QUEUE,
    STREAM,
    WHOLE_NAME,
    KERNEL_ID,
    GRID,
    WORKGROUP,
    LDS,
    SCRATCH,
    VGPRS,
    AGPRS,
    SGPRS,
    WAVE_SIZE,
    SOURCE,
    DESTINATION,
    BYTES,
    SLOT_COUNT
};

static const char *const ANNOTATIONS[SLOT_COUNT + 1] = {
    [CORRELATION] = "corr_id",
    [THREAD] = "tid",
    [OPERATION] = "operation",
    [AGENT] = "agent|Agent ID",
    [QUEUE] = "queue|Queue ID",
    [STREAM] = "stream_ID|stream_id",
    [WHOLE_NAME] = "Full Kernel Name|Kernel Name",
    [KERNEL_ID] = "kernel_id",
    [GRID] = "grid_size|GRD",
    [WORKGROUP] = "workgroup_size|WGR",
    [LDS] = "group_segment_size|LDS_Block_Size|LDS",
    [SCRATCH] = "private_segment_size|Scratch_Size|SCR",
    [VGPRS] = "VGPR_Count|Arch. VGPR",
    [AGPRS] = "Accum_VGPR_Count|Accumilative Vgpr|Accumulation Vgpr",
    [SGPRS] = "SGPR_Count|SGPR",
    [WAVE_SIZE] = "Wave Size",
    [SOURCE] = "src_agent",
    [DESTINATION] = "dst_agent",
    [BYTES] = "copy_bytes",
};

struct reader {
    struct wp_read_state *state;
    struct wp_slices slices;
    struct wp_vocabulary categories, annotations;
    const struct wp_annotation *slots[SLOT_COUNT + 1]; /* of the slice at hand */
    bool has_new, has_old;
    bool has_old_kernels;
};

static struct wp_span text_at(const struct reader *reader, enum slot slot)
{
    return wp_slice_text(&reader->slices,
                         reader->slots[slot] ? reader->slots[slot]->text : WP_NO_TEXT);
}

/* Later versions write an agent as "Agent-2", and rocpd a size as "64 (x=8, y=8, z=1)". */
static uint64_t number_at(const struct reader *reader, enum slot slot)
{
    const struct wp_annotation *annotation = reader->slots[slot];
    if (!annotation || annotation->text == WP_NO_TEXT)
        return annotation ? annotation->integer : UINT64_MAX;
    struct wp_span text = text_at(reader, slot);
    return wp_take_first_number(&text);
}

static struct wp_dimensions dimensions_of(const struct reader *reader)
{
    uint64_t numbers[2][3];
    for (size_t i = 0; i < 2; i++) {
        struct wp_span text = text_at(reader, i == 0 ? GRID : WORKGROUP);
        for (size_t n = 0; n < 3; n++)
            numbers[i][n] = wp_take_first_number(&text);
    }
    return wp_dimensions_of(numbers[0][1], numbers[0][2], numbers[1][1], numbers[1][2]);
}

static struct wp_launch_config launch_of(const struct reader *reader)
{
    struct wp_launch_config launch = {.grid = number_at(reader, GRID),
                                      .workgroup = wp_narrow(number_at(reader, WORKGROUP)),
                                      .lds_bytes = wp_narrow(number_at(reader, LDS)),
                                      .scratch_bytes = wp_narrow(number_at(reader, SCRATCH)),
                                      .vgprs = wp_narrow(number_at(reader, VGPRS)),
                                      .agprs = wp_narrow(number_at(reader, AGPRS)),
                                      .sgprs = wp_narrow(number_at(reader, SGPRS)),
                                      .wave_size = wp_narrow(number_at(reader, WAVE_SIZE))};
    if (wp_wants_dimensions(reader->state))
        launch.dimensions = dimensions_of(reader);
    if (wp_wants_kernel_ids(reader->state) && reader->slots[KERNEL_ID])
        launch.kernel_id = number_at(reader, KERNEL_ID);
    return launch;
}

static uint32_t stream_of(const struct reader *reader, const struct wp_perfetto_track *track)
{
    struct wp_span name = wp_slice_text(&reader->slices, track->name);
    if (reader->slots[STREAM])
        return wp_narrow(number_at(reader, STREAM));
    return wp_narrow(wp_span_starts_with(name, "STREAM [") ? wp_take_first_number(&name)
                                                           : number_at(reader, QUEUE));
}

/* Processes on several hosts can have one id, but their tracks differ. */
static uint32_t process_index_of(struct wp_batch *batch, const struct wp_perfetto_track *process)
{
    static const char digits[] = "0123456789abcdef";
    char label[16];
    if (!process)
        return WP_UNKNOWN_PROCESS;
    for (size_t i = 0; i < sizeof label; i++)
        label[i] = digits[process->uuid >> 4 * i & 15];
    struct wp_process_tag tag = wp_process_with_id(process->pid);
    tag.label = (struct wp_span){label, sizeof label};
    return wp_batch_process(batch, tag);
}

static struct wp_event event_of(struct reader *reader, const struct wp_track_slice *slice,
                                bool is_old)
{
    const struct wp_perfetto_track *track = &reader->slices.tracks.items[slice->track];
    const struct wp_perfetto_track *process = wp_process_of_track(&reader->slices, slice->track);
    uint64_t pid = process ? process->pid : 0;
    struct wp_event event = {.start_ns = slice->start_ns,
                             .end_ns = slice->end_ns,
                             .correlation = slice->flow,
                             .gpu = wp_narrow(number_at(reader, AGENT)),
                             .stream = stream_of(reader, track)};
    /* rocprofv2 makes a process of each thread and of each GPU. */
    if (is_old) {
        event.thread = pid;
        return event;
    }
    if (reader->slots[CORRELATION])
        event.correlation = number_at(reader, CORRELATION);
    event.process = pid;
    event.thread = reader->slots[THREAD] ? number_at(reader, THREAD) : track->tid;
    event.process_index = process_index_of(&reader->state->batch, process);
    return event;
}

static void add_kernel(struct reader *reader, enum category category, struct wp_span name,
                       struct wp_event *event)
{
    struct wp_read_state *state = reader->state;
    if (reader->slots[WHOLE_NAME])
        name = text_at(reader, WHOLE_NAME);
    if (category == OLD_OPERATION && event->gpu == WP_NONE)
        event->gpu = wp_narrow(event->thread);
    state->gpus_are_ordinals |= wp_span_starts_with(text_at(reader, AGENT), "GPU");
    reader->has_old_kernels |= category == OLD_KERNEL;
    /* A slice without an end is the last of a file that is cut short. */
    if (event->end_ns == WP_NO_TIME)
        return;
    if (category == OLD_OPERATION)
        wp_batch_operation(&state->batch, name, &WP_UNKNOWN_LAUNCH_CONFIG, event);
    else
        wp_batch_kernel(&state->batch, name, launch_of(reader), WP_NO_ID, event);
}

/* A call of ROCTx that is no range has its function's name. */
static bool is_marker_call(struct wp_span name)
{
    return wp_span_take_prefix(&name, "roctx") &&
           (wp_span_starts_with(name, "Profiler") || wp_span_starts_with(name, "Name") ||
            wp_span_is(name, "GetThreadId"));
}

static wp_status add_slice(void *user_data, const struct wp_track_slice *slice,
                           struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_batch *batch = &reader->state->batch;
    enum category category =
        (enum category)wp_word_of_text(&reader->categories, &reader->slices, slice->category);
    if (category == CATEGORY_COUNT)
        return WP_OK;
    bool is_old = category >= OLD_KERNEL;
    bool is_kernel = category == KERNEL || category == OLD_KERNEL || category == OLD_OPERATION;
    *(is_old ? &reader->has_old : &reader->has_new) = true;
    if (!is_kernel && reader->state->stops_at_first_kernels)
        return WP_OK;
    memset((void *)reader->slots, 0, sizeof reader->slots);
    for (size_t i = 0; i < slice->annotation_count; i++) {
        const struct wp_annotation *annotation = &slice->annotations[i];
        reader->slots[wp_word_of_text(&reader->annotations, &reader->slices, annotation->name)] =
            annotation;
        /* These are counters, which made the kernels wait for each other. */
        reader->state->has_no_timeline |= is_kernel && annotation->is_real;
    }
    struct wp_span name = wp_slice_text(&reader->slices, slice->name);
    struct wp_event event = event_of(reader, slice, is_old);
    bool has_ended = slice->end_ns != WP_NO_TIME;
    if (is_kernel)
        add_kernel(reader, category, name, &event);
    else if (category == OLD_RANGE)
        wp_batch_scope(batch, name, WP_SCOPE_RANGE, &event);
    else if (category == RANGE && !is_marker_call(name))
        wp_batch_correlated_scope(batch, name, wp_scope_of_roctx_call(text_at(reader, OPERATION)),
                                  &event);
    else if (has_ended && (category == CALL || category == OLD_CALL))
        wp_batch_call(batch, name, &event);
    else if (has_ended && (category == COPY || category == OLD_COPY))
        wp_batch_copy_between(batch, wp_copy_kind_of(name), number_at(reader, BYTES),
                              wp_narrow(number_at(reader, SOURCE)),
                              wp_narrow(number_at(reader, DESTINATION)), event);
    return wp_flush_batch_if_full(reader->state, err);
}

static wp_status finish(struct reader *reader, const struct wp_file *file, struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    if (!reader->has_new && !reader->has_old)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s is a Perfetto trace with no kernels or calls of rocprofv3, rocpd or "
                       "rocprofv2%s; `waveprof profile --set trace -- APP` records a readable "
                       "profile",
                       file->path,
                       wp_profile_note_on(state->profile, WP_NOTE_CUT_SHORT)
                           ? " in the part that is there"
                           : "");
    state->format = reader->has_new ? "rocprofv3 Perfetto trace" : "rocprofv2 Perfetto trace";
    WP_TRY(wp_flush_batch(state, &state->batch, err));
    return reader->has_old_kernels ? wp_drop_bare_kernels(state, err) : WP_OK;
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct reader reader = {.state = state,
                            .slices = {.visit = add_slice, .user_data = &reader},
                            .categories = {.words = CATEGORIES},
                            .annotations = {.words = ANNOTATIONS}};
    (void)part;
    wp_status status = wp_read_slices(&reader.slices, state, file, err);
    if (status == WP_OK)
        status = finish(&reader, file, err);
    wp_slices_free(&reader.slices);
    free(reader.categories.known.items);
    free(reader.annotations.known.items);
    return status;
}

const struct wp_reader wp_perfetto_reader = {
    .name = "Perfetto trace",
    .format_class = WP_CLASS_PROTOBUF,
    .traits = WP_HAS_KERNELS | WP_PER_PROCESS | WP_MOVES_TIMES,
    .probe = wp_is_perfetto,
    .read = read_file,
};
