#include "read/formats/tracer/record_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/target_facts.h"
#include "read/sink/batch_flush.h"

enum {
    AMD = 0x1002,
    NVIDIA = 0x10de
};

bool wp_take_record_text(struct wp_record_reader *reader, struct wp_span record, uint32_t *number,
                         struct wp_span *text)
{
    struct wp_trace_text head;
    if (!wp_take_record(reader, record, &head, sizeof head) ||
        !wp_record_is_sound(reader, head.length <= record.size - sizeof head))
        return false;
    *number = head.number;
    *text = (struct wp_span){record.data + sizeof head, head.length};
    text->size = strnlen(text->data, text->size);
    return true;
}

static bool take_next_text(struct wp_record_reader *reader, struct wp_span record, size_t count,
                           struct wp_span *text)
{
    uint32_t number;
    return wp_take_record_text(reader, record, &number, text) &&
           wp_record_is_sound(reader, number == count);
}

static enum wp_call_kind kind_in_opencl(struct wp_span name)
{
    if (wp_words_have("clEnqueueNDRangeKernel clEnqueueTask", name))
        return WP_CALL_LAUNCH;
    if (wp_words_have("clFinish clWaitForEvents", name))
        return WP_CALL_WAIT;
    return wp_span_is(name, "clEnqueueCommandBufferKHR") ? WP_CALL_GRAPH_LAUNCH : WP_CALL_OTHER;
}

static wp_status read_name(struct wp_record_reader *reader, struct wp_span record,
                           struct wp_error *err)
{
    struct wp_span text;
    if (!take_next_text(reader, record, reader->names.count, &text))
        return WP_OK;
    struct wp_recorded_name name = {
        {wp_arena_copy(&reader->state->scratch, text), text.size},
        reader->stream.header.api == WP_TRACE_HIP ? wp_call_kind_of(text) : kind_in_opencl(text)};
    WP_TRY_ALLOC(name.text.data && WP_PUSH(&reader->names, name), err);
    return WP_OK;
}

struct wp_span wp_described_value(struct wp_span lines, const char *key)
{
    for (struct wp_span line; wp_span_next_word(&lines, "\n", &line);)
        if (wp_span_take_prefix(&line, key) && wp_span_take_prefix(&line, "="))
            return line;
    return wp_span_of("");
}

/* Returns a decimal or hexadecimal value; 0 if there is none. */
static uint64_t number_of(struct wp_span lines, const char *key)
{
    char digits[24] = "";
    struct wp_span value = wp_described_value(lines, key);
    memcpy(digits, value.data, WP_MIN(value.size, sizeof digits - 1));
    return strtoull(digits, NULL, 0);
}

/* Returns 0 for a device that is no GPU: nothing about waves holds for AMD's CPUs. */
static uint64_t gpu_vendor_id(struct wp_span lines)
{
    return wp_span_is(wp_described_value(lines, "type"), "gpu") ? number_of(lines, "vendor_id") : 0;
}

static const char *vendor_of(struct wp_span lines)
{
    if (gpu_vendor_id(lines) == AMD)
        return "AMD";
    if (gpu_vendor_id(lines) == NVIDIA)
        return "NVIDIA";
    return wp_span_is(wp_described_value(lines, "type"), "cpu") ? WP_VENDOR_OF_CPU : "other";
}

static wp_status read_device(struct wp_record_reader *reader, struct wp_span record,
                             struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    struct wp_span lines;
    if (!take_next_text(reader, record, reader->devices.count, &lines))
        return WP_OK;
    struct wp_recorded_device device = {wp_narrow(wp_described_value(lines, "index").size > 0
                                                      ? number_of(lines, "index")
                                                      : reader->devices.count),
                                        false, 0};

    struct wp_span name = wp_described_value(lines, "name");
    bool counts_pairs = reader->stream.header.api == WP_TRACE_OPENCL &&
                        gpu_vendor_id(lines) == AMD &&
                        wp_target_has_trait(name, WP_OPENCL_COUNTS_CU_PAIRS);
    char index[16];
    char units[24];
    (void)snprintf(index, sizeof index, "%u", device.index);
    (void)snprintf(units, sizeof units, "%" PRIu64,
                   number_of(lines, "compute_units") * (counts_pairs ? 2 : 1));
    const struct wp_span facts[WP_AGENT_FACTS] = {
        [WP_AGENT_LOGICAL_NODE] = wp_span_of(index),
        [WP_AGENT_NAME] = name,
        [WP_AGENT_PRODUCT] = wp_described_value(lines, "board"),
        [WP_AGENT_CHIP_ID] = wp_described_value(lines, "chip_id"),
        [WP_AGENT_XCDS] = wp_described_value(lines, "xcds"),
        [WP_AGENT_ENGINES] = wp_described_value(lines, "shader_engines"),
        [WP_AGENT_SIMDS_PER_CU] = wp_described_value(lines, "simds_per_cu"),
        [WP_AGENT_WAVES_PER_CU] = wp_described_value(lines, "waves_per_cu"),
        [WP_AGENT_CUS] = wp_span_of(units),
        [WP_AGENT_WAVE_SIZE] = wp_described_value(lines, "wave_size"),
        [WP_AGENT_CLOCK_MHZ] = wp_described_value(lines, "clock_mhz"),
        [WP_AGENT_VENDOR] = wp_span_of(vendor_of(lines)),
        [WP_AGENT_PCI_ADDRESS] = wp_described_value(lines, "pci"),
        [WP_AGENT_SHARES_MEMORY] = wp_described_value(lines, "unified_memory")};
    struct wp_agent agent = {0};
    for (size_t f = 0; f < WP_AGENT_FACTS; f++)
        WP_TRY(wp_agent_take(&agent, (enum wp_agent_fact)f, facts[f], &state->scratch, err));
    WP_TRY(wp_agents_add(&state->agents, &agent, err));
    return WP_PUSH(&reader->devices, device) ? WP_OK : wp_fail_memory(err);
}

bool wp_take_recorded_call(struct wp_record_reader *reader, struct wp_span record,
                           struct wp_trace_call *call, struct wp_event *event)
{
    if (!wp_take_record(reader, record, call, sizeof *call) ||
        !wp_record_is_sound(reader, call->name < reader->names.count &&
                                        wp_is_recorded_time(call->start_ns)))
        return false;
    *event = WP_UNKNOWN_EVENT;
    event->start_ns = call->start_ns;
    event->end_ns = call->end_ns;
    event->correlation = call->command > 0 ? call->command : WP_NO_ID;
    event->process = reader->stream.header.process;
    event->thread = call->thread;
    if (call->status != 0 && reader->state->wants_activity && reader->failed_calls++ == 0)
        reader->first_failure = *call;
    return true;
}

static wp_status read_record(struct wp_record_reader *reader, struct wp_span record,
                             wp_record_visitor *visit, void *user_data, struct wp_error *err)
{
    struct wp_trace_loss loss;
    switch (wp_record_kind(record)) {
    case WP_TRACE_NAME:
        return read_name(reader, record, err);
    case WP_TRACE_DEVICE:
        return read_device(reader, record, err);
    case WP_TRACE_LOSS:
        if (wp_take_record(reader, record, &loss, sizeof loss) && loss.cause < WP_TRACE_LOSS_CAUSES)
            reader->losses[loss.cause] += WP_MAX(loss.count, 1);
        return WP_OK;
    case WP_TRACE_EXIT:
        reader->has_exited = true;
        return WP_OK;
    default:
        WP_TRY(visit(user_data, record, err));
        return wp_flush_batch_if_full(reader->state, err);
    }
}

wp_status wp_read_records(struct wp_record_reader *reader, struct wp_file *file,
                          wp_record_visitor *visit, void *user_data, struct wp_error *err)
{
    WP_TRY(wp_read_state_open(reader->state, file->path, &file->pipe, &reader->stream.source, err));
    WP_TRY(wp_record_stream_start(&reader->stream, err));
    for (struct wp_span record; !reader->is_damaged;) {
        WP_TRY(wp_record_stream_next(&reader->stream, &record, err));
        if (record.size == 0)
            break;
        WP_TRY(read_record(reader, record, visit, user_data, err));
    }
    return WP_OK;
}

void wp_record_reader_free(struct wp_record_reader *reader)
{
    wp_record_stream_close(&reader->stream);
    free(reader->names.items);
    free(reader->devices.items);
}

bool wp_is_record_file(struct wp_span head, bool is_of_hip)
{
    struct wp_trace_header header = {0};
    if (!wp_span_starts_with(head, WP_TRACE_MAGIC))
        return false;
    memcpy(&header, head.data, WP_MIN(head.size, sizeof header));
    return is_of_hip == (header.version > 1 && header.api == WP_TRACE_HIP);
}

wp_status wp_scan_records(struct wp_file *file, bool (*shows_work)(struct wp_span record),
                          struct wp_error *err)
{
    struct wp_record_stream stream = {0};
    struct wp_span record = {0};
    WP_TRY(wp_source_open(file->path, &stream.source, err));
    wp_status status = wp_record_stream_start(&stream, err);
    while (status == WP_OK && (status = wp_record_stream_next(&stream, &record, err)) == WP_OK &&
           record.size > 0 && !shows_work(record))
        continue;
    file->is_idle = status == WP_OK && record.size == 0;
    wp_record_stream_close(&stream);
    return status;
}
