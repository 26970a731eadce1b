#include "read/formats/tracer/hip_ranges.h"

#include <stdlib.h>

#include "read/sink/batch_flush.h"

/* Returns NULL when memory runs out. */
static uint32_t *top_of(struct wp_hip_ranges *ranges, uint32_t thread)
{
    uint32_t stack = wp_id_map_find(&ranges->threads, thread);
    if (stack != WP_NONE)
        return &ranges->tops.items[stack];
    stack = (uint32_t)ranges->tops.count;
    return WP_PUSH(&ranges->tops, WP_NONE) && wp_id_map_add(&ranges->threads, thread, stack)
               ? &ranges->tops.items[stack]
               : NULL;
}

static wp_status begin(struct wp_hip_ranges *ranges, const struct wp_trace_marker *marker,
                       uint32_t *top, struct wp_error *err)
{
    bool is_pushed = marker->head.kind == WP_TRACE_PUSH;
    uint32_t index = (uint32_t)ranges->all.count;
    struct wp_hip_range range = {
        marker->time_ns, WP_NO_TIME, marker->name,
        marker->thread,  *top,       is_pushed ? WP_SCOPE_RANGE : WP_SCOPE_PROCESS_RANGE};
    if (index == INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT, "there are more ranges than the limit of %d", INT32_MAX);
    WP_TRY_ALLOC(WP_PUSH(&ranges->all, range), err);
    if (is_pushed)
        *top = index;
    else
        WP_TRY_ALLOC(wp_id_map_add(&ranges->started, marker->range, index), err);
    return WP_OK;
}

static void end(struct wp_hip_ranges *ranges, const struct wp_trace_marker *marker, uint32_t *top)
{
    bool is_popped = marker->head.kind == WP_TRACE_POP;
    uint32_t index = is_popped ? *top : wp_id_map_find(&ranges->started, marker->range);
    if (index == WP_NONE || ranges->all.items[index].end_ns != WP_NO_TIME)
        return;
    ranges->all.items[index].end_ns = marker->time_ns;
    if (is_popped)
        *top = ranges->all.items[index].below;
}

wp_status wp_read_hip_marker(struct wp_record_reader *reader, struct wp_hip_ranges *ranges,
                             struct wp_span record, struct wp_error *err)
{
    struct wp_trace_marker marker;
    bool begins =
        wp_record_kind(record) == WP_TRACE_PUSH || wp_record_kind(record) == WP_TRACE_START;
    if (!wp_take_record(reader, record, &marker, sizeof marker) ||
        !wp_record_is_sound(reader, wp_is_recorded_time(marker.time_ns) &&
                                        (!begins || marker.name < reader->names.count)) ||
        !reader->state->wants_activity)
        return WP_OK;
    uint32_t *top = top_of(ranges, marker.thread);
    WP_TRY_ALLOC(top, err);
    if (begins)
        return begin(ranges, &marker, top, err);
    end(ranges, &marker, top);
    return WP_OK;
}

wp_status wp_add_hip_ranges(const struct wp_record_reader *reader,
                            const struct wp_hip_ranges *ranges, struct wp_error *err)
{
    for (size_t i = 0; i < ranges->all.count; i++) {
        const struct wp_hip_range *range = &ranges->all.items[i];
        struct wp_event event = WP_UNKNOWN_EVENT;
        event.start_ns = range->start_ns;
        event.end_ns = range->end_ns;
        event.process = reader->stream.header.process;
        event.thread = range->thread;
        wp_batch_scope(&reader->state->batch, reader->names.items[range->name].text, range->kind,
                       &event);
        WP_TRY(wp_flush_batch_if_full(reader->state, err));
    }
    return WP_OK;
}

void wp_hip_ranges_free(struct wp_hip_ranges *ranges)
{
    free(ranges->all.items);
    free(ranges->tops.items);
    wp_id_map_free(&ranges->started);
    wp_id_map_free(&ranges->threads);
}
