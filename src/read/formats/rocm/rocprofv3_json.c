/*
 * The JSON of rocprofv3. Its records name things by number, and a tool that sorts keys puts the
 * names last, so a process's records are held until all of it has been read.
 */
#include <stdlib.h>

#include "base/json/stream.h"
#include "base/text/number.h"
#include "base/text/secrets.h"
#include "read/formats/common/id_tables.h"
#include "read/formats/rocm/rccl_arguments.h"
#include "read/formats/rocm/rocprofv3_document.h"
#include "read/formats/rocm/rocprofv3_samples_json.h"
#include "read/formats/rocm/roctx.h"
#include "read/sink/batch_flush.h"

enum slot {
    KIND,
    OPERATION,
    THREAD,
    CORRELATION,
    START,
    END,
    STREAM,
    AGENT,
    DESTINATION,
    BYTES,
    KERNEL,
    ID,
    SCRATCH,
    LDS,
    WORKGROUP,
    GRID = WORKGROUP + 3,
    NUMBERS = GRID + 3,
    VGPRS = NUMBERS,
    AGPRS,
    SGPRS,
    NAME,
    OTHER_NAME,
    LIST,
    UNUSED,
    SLOTS,
    NODE = KERNEL, /* of an agent, which names no kernel */
    LOGICAL_NODE = THREAD
};

#define FIELDS(...) ((const struct wp_json_field[]){__VA_ARGS__, {0}})
#define FIELD WP_JSON_FIELD
#define OBJECT(key, ...) WP_JSON_OBJECT(key, UNUSED, FIELDS(__VA_ARGS__))
#define HANDLE(key, slot) WP_JSON_OBJECT(key, slot, FIELDS(FIELD("handle", slot)))
#define SIZES(key, slot) \
    OBJECT(key, FIELD("x", slot), FIELD("y", (slot) + 1), FIELD("z", (slot) + 2))
#define TIMES                                                                                  \
    OBJECT("correlation_id", FIELD("internal", CORRELATION)), FIELD("start_timestamp", START), \
        FIELD("end_timestamp", END)
#define DISPATCH                                                                   \
    OBJECT("dispatch_info", HANDLE("agent_id", AGENT), FIELD("kernel_id", KERNEL), \
           FIELD("dispatch_id", ID), FIELD("private_segment_size", SCRATCH),       \
           FIELD("group_segment_size", LDS), SIZES("workgroup_size", WORKGROUP),   \
           SIZES("grid_size", GRID))

static const struct wp_json_field RECORD[] = {FIELD("kind", KIND),
                                              FIELD("operation", OPERATION),
                                              FIELD("thread_id", THREAD),
                                              TIMES,
                                              DISPATCH,
                                              HANDLE("stream_id", STREAM),
                                              HANDLE("src_agent_id", AGENT),
                                              HANDLE("dst_agent_id", DESTINATION),
                                              FIELD("bytes", BYTES),
                                              FIELD("allocation_size", BYTES),
                                              OBJECT("dispatch_data", TIMES, DISPATCH),
                                              FIELD("records", LIST),
                                              FIELD("args", OTHER_NAME),
                                              {0}};

/* An entry of any table that names things: kernels, counters, agents, messages or operations. */
static const struct wp_json_field ENTRY[] = {FIELD("kernel_id", ID),
                                             HANDLE("id", ID),
                                             FIELD("key", ID),
                                             HANDLE("agent_id", AGENT),
                                             FIELD("formatted_kernel_name", NAME),
                                             FIELD("kernel_name", OTHER_NAME),
                                             FIELD("name", NAME),
                                             FIELD("value", NAME),
                                             FIELD("kind", NAME),
                                             FIELD("operations", LIST),
                                             FIELD("node_id", NODE),
                                             FIELD("logical_node_id", LOGICAL_NODE),
                                             FIELD("arch_vgpr_count", VGPRS),
                                             FIELD("accum_vgpr_count", AGPRS),
                                             FIELD("sgpr_count", SGPRS),
                                             {0}};

static const struct wp_json_field VALUE[] = {HANDLE("counter_id", 0), FIELD("value", 1), {0}};

enum list {
    CALLS,
    RANGES,
    COPIES,
    ALLOCATIONS,
    DISPATCHES,
    COUNTED
};

struct value {
    uint64_t counter;
    double value;
};

/* A record is held as a header and the numbers that its list needs. */
enum {
    HEADER = 2, /* the list, and the count of values */
    MANY_NUMBERS = 1 << 16,
    SHORT_RECORD = BYTES + 1
};

struct process {
    struct wp_span host; /* in the scratch arena */
    struct wp_texts counters, messages, operations;
    struct wp_symbols symbols;
    struct wp_id_map gpus;
    struct wp_rccl_arguments rccl; /* by correlation id */
    size_t kind_count;
    bool has_strings;
    wp_ids records;
    WP_ARRAY(struct value) values;
};

struct reader {
    struct wp_read_state *state;
    struct process process;
    uint64_t process_count;
    enum list list;
    bool is_of_rccl; /* the list is */
    struct wp_span slots[SLOTS];
    struct wp_batch
        counted; /* dispatches with counters: a pass of their own, as they may be traced too */
    bool has_samples;
};

static uint64_t number(const struct reader *reader, enum slot slot)
{
    return wp_json_uint(reader->slots[slot], UINT64_MAX);
}

static struct wp_span text(struct reader *reader, struct wp_span value)
{
    return wp_json_text(value, &reader->state->batch.scratch);
}

/* Returns one key for two ids. */
static uint64_t pair(uint64_t first, uint64_t second)
{
    return first * 0x9e3779b97f4a7c15U + second;
}

static bool is_array(struct wp_span value)
{
    return value.size > 0 && value.data[0] == '[';
}

/* Holds the values of a record, and counts them. Adjacent instances of one counter are added up. */
static wp_status hold_values(struct process *process, struct wp_span list, uint64_t *count,
                             struct wp_error *err)
{
    struct wp_json json = wp_json_over(list);
    wp_json_enter(&json, '[');
    while (wp_json_item(&json)) {
        struct wp_span slots[2] = {{0}};
        wp_json_pick(&json, VALUE, slots);
        struct value value = {wp_json_uint(slots[0], UINT64_MAX), 0};
        if (slots[1].size == 0 || wp_parse_real(slots[1], ',', &value.value) != WP_PARSED)
            continue;
        if (*count > 0 &&
            process->values.items[process->values.count - 1].counter == value.counter) {
            process->values.items[process->values.count - 1].value += value.value;
            continue;
        }
        WP_TRY_ALLOC(WP_PUSH(&process->values, value), err);
        ++*count;
    }
    return WP_OK;
}

static wp_status hold_arguments(struct reader *reader, struct wp_span list, struct wp_error *err)
{
    static const struct wp_json_field fields[] = {FIELD("name", 0), FIELD("value", 1), {0}};
    struct wp_json json = wp_json_over(list);
    for (wp_json_enter(&json, '['); wp_json_item(&json);) {
        struct wp_span slots[2] = {{0}};
        wp_json_pick(&json, fields, slots);
        WP_TRY(wp_hold_rccl_argument(&reader->process.rccl, number(reader, CORRELATION),
                                     wp_json_bare(slots[0]), wp_json_bare(slots[1]), err));
    }
    return WP_OK;
}

static size_t record_size(uint64_t list)
{
    return HEADER + (list >= DISPATCHES ? NUMBERS : SHORT_RECORD);
}

static wp_status add_records(struct reader *reader, struct wp_error *err);

/* Records are held until the tables that name things have come, which rocprofv3 writes first. */
static bool can_add_records(const struct process *process)
{
    return process->has_strings && process->symbols.registers.count > 0 && process->gpus.count > 0;
}

static wp_status read_record(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                             struct wp_error *err)
{
    struct reader *reader = user_data;
    wp_ids *records = &reader->process.records;
    (void)key;
    if (reader->state->sieve && records->count >= MANY_NUMBERS && can_add_records(&reader->process))
        WP_TRY(add_records(reader, err));
    WP_TRY(wp_stream_pick(stream, RECORD, reader->slots, SLOTS, err));
    if (reader->slots[UNUSED].size == 0 && reader->slots[START].size == 0)
        return WP_OK;
    WP_TRY_ALLOC(WP_RESERVE(records, records->count + HEADER + NUMBERS), err);
    uint64_t *record = records->items + records->count;
    record[0] = reader->list;
    record[1] = 0;
    for (size_t i = HEADER; i < record_size(reader->list); i++)
        record[i] = number(reader, (enum slot)(i - HEADER));
    records->count += record_size(reader->list);
    if (reader->is_of_rccl && is_array(reader->slots[OTHER_NAME]))
        return hold_arguments(reader, reader->slots[OTHER_NAME], err);
    bool has_values = reader->list == COUNTED && is_array(reader->slots[LIST]);
    return has_values ? hold_values(&reader->process, reader->slots[LIST], &record[1], err) : WP_OK;
}

/* PC samples are read later, and only if there are any and a command wants them. */
static wp_status skip_sample(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                             struct wp_error *err)
{
    (void)key;
    ((struct reader *)user_data)->has_samples = true;
    return wp_stream_skip(stream, err);
}

static wp_status read_list(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                           struct wp_error *err)
{
    struct reader *reader = user_data;
    reader->is_of_rccl = wp_span_is(key, "rccl_api");
    if (wp_span_is(key, "kernel_dispatch"))
        reader->list = DISPATCHES;
    else if (wp_span_is(key, "counter_collection"))
        reader->list = COUNTED;
    else if (wp_span_is(key, "marker_api"))
        reader->list = RANGES;
    else if (wp_span_is(key, "memory_copy"))
        reader->list = COPIES;
    else if (wp_span_is(key, "memory_allocation") || wp_span_is(key, "scratch_memory"))
        reader->list = ALLOCATIONS;
    else if (wp_span_take_prefix(&key, WP_SAMPLE_LIST))
        return wp_stream_each(stream, skip_sample, reader, err);
    else if (wp_span_take_suffix(&key, "_api"))
        reader->list = CALLS;
    else
        return wp_stream_skip(stream, err);
    if (reader->list < DISPATCHES && !reader->state->wants_activity)
        return wp_stream_skip(stream, err);
    return wp_stream_each(stream, read_record, reader, err);
}

static wp_status read_symbol(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                             struct wp_error *err)
{
    struct reader *reader = user_data;
    struct process *process = &reader->process;
    (void)key;
    WP_TRY(wp_stream_pick(stream, ENTRY, reader->slots, SLOTS, err));
    struct wp_span name = text(reader, reader->slots[NAME]);
    name = name.size > 0 ? name : text(reader, reader->slots[OTHER_NAME]);
    if (name.size == 0)
        return WP_OK;
    struct wp_register_counts registers = {wp_narrow(number(reader, VGPRS)),
                                           wp_narrow(number(reader, AGPRS)),
                                           wp_narrow(number(reader, SGPRS))};
    return wp_symbols_add(&process->symbols, number(reader, ID), name, registers, err);
}

static wp_status read_counter(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                              struct wp_error *err)
{
    struct reader *reader = user_data;
    (void)key;
    WP_TRY(wp_stream_pick(stream, ENTRY, reader->slots, SLOTS, err));
    struct wp_span name = text(reader, reader->slots[NAME]);
    WP_TRY(
        wp_texts_add(&reader->process.counters, pair(UINT64_MAX, number(reader, ID)), name, err));
    return wp_texts_add(&reader->process.counters, pair(number(reader, AGENT), number(reader, ID)),
                        name, err);
}

static wp_status read_message(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                              struct wp_error *err)
{
    struct reader *reader = user_data;
    (void)key;
    WP_TRY(wp_stream_pick(stream, ENTRY, reader->slots, SLOTS, err));
    return wp_texts_add(&reader->process.messages, number(reader, ID),
                        text(reader, reader->slots[NAME]), err);
}

static wp_status read_kind(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                           struct wp_error *err)
{
    struct reader *reader = user_data;
    uint64_t kind = reader->process.kind_count++;
    (void)key;
    WP_TRY(wp_stream_pick(stream, ENTRY, reader->slots, SLOTS, err));
    if (!is_array(reader->slots[LIST]))
        return WP_OK;
    struct wp_json json = wp_json_over(reader->slots[LIST]);
    wp_json_enter(&json, '[');
    for (uint64_t operation = 0; wp_json_item(&json); operation++)
        WP_TRY(wp_texts_add(&reader->process.operations, pair(kind, operation),
                            text(reader, wp_json_value(&json)), err));
    return WP_OK;
}

static wp_status read_strings(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                              struct wp_error *err)
{
    ((struct reader *)user_data)->process.has_strings = true;
    if (wp_span_is(key, "buffer_records"))
        return wp_stream_each(stream, read_kind, user_data, err);
    return wp_span_is(key, "marker_api") ? wp_stream_each(stream, read_message, user_data, err)
                                         : wp_stream_skip(stream, err);
}

static wp_status read_agent(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                            struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_read_state *state = reader->state;
    struct wp_agent agent = {0};
    WP_TRY(wp_stream_value(stream, &key, err));
    if (key.data[0] != '{')
        return WP_OK;
    struct wp_json json = wp_json_over(key);
    memset(reader->slots, 0, sizeof reader->slots);
    wp_json_pick(&json, ENTRY, reader->slots);
    bool is_logical = wp_wants_logical_nodes(state) && reader->slots[LOGICAL_NODE].size > 0;
    uint32_t node = wp_narrow(number(reader, is_logical ? LOGICAL_NODE : NODE));
    if (node != WP_NONE)
        WP_TRY_ALLOC(wp_id_map_add(&reader->process.gpus, number(reader, ID), node), err);
    WP_TRY(wp_agent_from_json(&agent, key, &state->scratch, err));
    if (!is_logical)
        agent.facts[WP_AGENT_LOGICAL_NODE] = NULL;
    return wp_agents_add(&state->agents, &agent, err);
}

static wp_status read_metadata(struct reader *reader, struct wp_json_stream *stream,
                               struct wp_error *err)
{
    static const struct wp_json_field node[] = {FIELD("hostname", NAME), {0}};
    static const struct wp_json_field fields[] = {
        WP_JSON_OBJECT("node", UNUSED, node), FIELD("command", LIST), {0}};
    struct wp_read_state *state = reader->state;
    WP_TRY(wp_stream_pick(stream, fields, reader->slots, SLOTS, err));
    struct wp_span host = text(reader, reader->slots[NAME]);
    WP_TRY(wp_read_state_fact(state, "hostname", host, err));
    reader->process.host = wp_span_of(wp_arena_text(&state->scratch, host));
    WP_TRY(wp_arena_status(&state->scratch, err));
    if (!is_array(reader->slots[LIST]))
        return WP_OK;
    struct wp_arena *arena = &state->profile->arena;
    wp_strings words = {0};
    struct wp_json json = wp_json_over(reader->slots[LIST]);
    for (wp_json_enter(&json, '['); wp_json_item(&json);) {
        const char *word = wp_arena_text(arena, text(reader, wp_json_value(&json)));
        WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &words, word), err);
    }
    /* Once the words are joined, nobody can tell where a secret with spaces ends. */
    words = wp_mask_words(&words, arena);
    struct wp_buffer command = {0};
    for (size_t i = 0; i < words.count; i++)
        wp_buffer_join(&command, " ", words.items[i]);
    return wp_read_state_fact(state, "command", wp_span_of(wp_arena_take(arena, &command)), err);
}

static wp_status read_section(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                              struct wp_error *err)
{
    static const struct {
        const char *key;
        wp_json_visitor *read;
    } sections[] = {{"agents", read_agent},          {"counters", read_counter},
                    {"kernel_symbols", read_symbol}, {"strings", read_strings},
                    {"buffer_records", read_list},   {"callback_records", read_list}};
    for (size_t i = 0; i < WP_COUNT(sections); i++)
        if (wp_span_is(key, sections[i].key))
            return wp_stream_each(stream, sections[i].read, user_data, err);
    return wp_span_is(key, "metadata") ? read_metadata(user_data, stream, err)
                                       : wp_stream_skip(stream, err);
}

static void add_kernel(const struct reader *reader, const uint64_t *numbers,
                       const struct wp_event *event, struct wp_batch *batch)
{
    const struct process *process = &reader->process;
    struct wp_register_counts registers = wp_registers_of(&process->symbols, numbers[KERNEL]);
    struct wp_launch_config launch = {
        .grid = wp_product(numbers[GRID], numbers[GRID + 1], numbers[GRID + 2]),
        .workgroup = wp_narrow(
            wp_product(numbers[WORKGROUP], numbers[WORKGROUP + 1], numbers[WORKGROUP + 2])),
        .lds_bytes = wp_narrow(numbers[LDS]),
        .scratch_bytes = wp_narrow(numbers[SCRATCH]),
        .vgprs = registers.vgprs,
        .agprs = registers.agprs,
        .sgprs = registers.sgprs,
        .wave_size = WP_NONE,
        .kernel_id = wp_wants_kernel_ids(reader->state) ? numbers[KERNEL] : 0,
        .dimensions = wp_dimensions_of(numbers[GRID], numbers[GRID + 1], numbers[WORKGROUP],
                                       numbers[WORKGROUP + 1])};
    wp_batch_kernel(batch, wp_text_of(&process->symbols.names, numbers[KERNEL]), launch,
                    numbers[ID], event);
}

static void add_record(struct reader *reader, enum list list, const uint64_t *numbers)
{
    const struct process *process = &reader->process;
    struct wp_batch *batch = &reader->state->batch;
    struct wp_event event = {.start_ns = wp_time_from(numbers[START]),
                             .end_ns = wp_time_from(numbers[END]),
                             .correlation =
                                 wp_correlation_in(reader->process_count, numbers[CORRELATION]),
                             .process = reader->process_count,
                             .thread = numbers[THREAD],
                             .gpu = wp_id_map_find(&process->gpus, numbers[AGENT]),
                             .stream = wp_narrow(numbers[STREAM])};
    struct wp_process_tag tag = {
        .id = reader->process_count, .rank = WP_NONE, .host = process->host};
    /* Counted dispatches go to a batch of their own, which has its own numbers. */
    event.process_index = wp_batch_process(list == COUNTED ? &reader->counted : batch, tag);
    struct wp_span operation =
        wp_text_of(&process->operations, pair(numbers[KIND], numbers[OPERATION]));
    struct wp_span message = wp_text_of(&process->messages, numbers[CORRELATION]);
    if (list == CALLS && wp_span_starts_with(operation, "nccl"))
        wp_batch_rccl_arguments(batch, &process->rccl, numbers[CORRELATION]);
    if (list == CALLS)
        wp_batch_call(batch, operation, &event);
    else if (list == RANGES && message.size > 0 && !wp_span_has(operation, "Mark"))
        wp_batch_correlated_scope(batch, message, wp_scope_of_roctx_call(operation), &event);
    else if (list == COPIES)
        wp_batch_copy_between(batch, wp_copy_kind_of(operation), numbers[BYTES], event.gpu,
                              wp_id_map_find(&process->gpus, numbers[DESTINATION]), event);
    else if (list == ALLOCATIONS)
        wp_batch_memory_operation(batch, operation, numbers[BYTES], &event);
    else if (list >= DISPATCHES)
        add_kernel(reader, numbers, &event, list == COUNTED ? &reader->counted : batch);
}

static wp_status add_records(struct reader *reader, struct wp_error *err)
{
    struct process *process = &reader->process;
    for (size_t at = 0, next_value = 0; at < process->records.count;
         at += record_size(process->records.items[at])) {
        const uint64_t *record = process->records.items + at;
        for (uint64_t i = 0; i < record[1]; i++) {
            struct value value = process->values.items[next_value++];
            struct wp_span name =
                wp_text_of(&process->counters, pair(record[HEADER + AGENT], value.counter));
            name = name.size > 0 ? name
                                 : wp_text_of(&process->counters, pair(UINT64_MAX, value.counter));
            if (name.size > 0)
                wp_batch_counter(&reader->counted, name, value.value);
        }
        add_record(reader, (enum list)record[0], record + HEADER);
        WP_TRY(wp_flush_batch_if_full(reader->state, err));
    }
    process->records.count = process->values.count = 0;
    return WP_OK;
}

static wp_status read_process(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                              struct wp_error *err)
{
    struct reader *reader = user_data;
    struct process *process = &reader->process;
    (void)key;
    wp_status status = wp_stream_each(stream, read_section, reader, err);
    if (status == WP_OK || stream->is_cut_short) {
        wp_status added = add_records(reader, err);
        stream->is_cut_short &= added == WP_OK;
        status = added == WP_OK ? status : added;
    }
    wp_texts_free(&process->counters);
    wp_texts_free(&process->messages);
    wp_texts_free(&process->operations);
    wp_symbols_free(&process->symbols);
    wp_id_map_free(&process->gpus);
    wp_rccl_arguments_free(&process->rccl);
    free(process->records.items);
    free(process->values.items);
    *process = (struct process){0};
    reader->process_count++;
    return status;
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct reader reader = {.state = state};
    (void)part;
    wp_status status = wp_each_rocprofv3_process(state, file, read_process, &reader, err);
    file->samples = status == WP_OK && reader.has_samples ? WP_SAMPLES_SEEN : WP_SAMPLES_ABSENT;
    if (status == WP_OK)
        status = wp_read_state_end_pass(state, file->name, err);
    if (status == WP_OK)
        status = wp_flush_batch(state, &reader.counted, err);
    wp_batch_free(&reader.counted);
    return status;
}

static bool is_rocprofv3_json(struct wp_span head)
{
    return wp_is_json(head) && wp_span_has(head, "\"rocprofiler-sdk-tool\"");
}

const struct wp_reader wp_rocprofv3_json_reader = {
    .name = "rocprofv3 JSON",
    .format_class = WP_CLASS_RECORDS,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS,
    .probe = is_rocprofv3_json,
    .read = read_file,
    .read_samples = wp_read_sample_json,
};
