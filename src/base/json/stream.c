#include "base/json/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/block_size.h"
#include "base/host_cpu.h"

enum {
    WINDOW_SIZE = WP_BLOCK_SIZE(256 << 10), /* stays in a core's own cache */
    SMALLEST_READ = WP_BLOCK_SIZE(4096)
};

_Static_assert((int)WP_SPOOL_PADDING >= (int)WP_JSON_PADDING, "a view is parsed where it lies");

void wp_json_locate(const struct wp_json_stream *stream, struct wp_error *err)
{
    wp_error_prefix(err, "%s, byte %" PRIu64 ": ", wp_source_path(stream->source),
                    wp_source_mark_size(stream->source) + wp_json_offset(stream));
}

/* Returns how much the window should hold, when `size` bytes were too few. */
static size_t wanted_size(const struct wp_json_stream *stream, size_t size)
{
    if (stream->part_end == 0)
        return stream->capacity;
    uint64_t left = stream->part_end - WP_MIN(stream->offset, stream->part_end);
    return (size_t)WP_MIN(WP_MAX(left, 2 * size + SMALLEST_READ), stream->capacity);
}

/* Moves the text from the cursor on to the start of the buffer, and leaves room for as much. */
static wp_status keep_in_buffer(struct wp_json_stream *stream, size_t size, struct wp_error *err)
{
    struct wp_json *json = &stream->json;
    if (size > stream->capacity / 2) {
        size_t capacity =
            WP_MIN(WP_MAX(stream->capacity * 4, 2 * size), WP_JSON_MAX_VALUE + WINDOW_SIZE);
        char *grown = malloc(capacity + WP_JSON_PADDING);
        WP_TRY_ALLOC(grown, err);
        json->at = memcpy(grown, json->at, size);
        free(stream->buffer);
        stream->buffer = grown;
        stream->capacity = capacity;
    }
    json->at = stream->window = memmove(stream->buffer, json->at, size);
    return WP_OK;
}

/* Drops what is before the cursor and reads more. */
static wp_status refill(struct wp_json_stream *stream, struct wp_error *err)
{
    struct wp_json *json = &stream->json;
    size_t size = (size_t)(json->end - json->at);
    if (size > WP_JSON_MAX_VALUE)
        return wp_json_fail(stream, err, WP_ERR_LIMIT, "a value is larger than the limit of %d MiB",
                            WP_JSON_MAX_VALUE >> 20);
    stream->offset = wp_json_offset(stream);
    stream->window = json->at;
    struct wp_span view = stream->spool && stream->part_end != 0
                              ? wp_spool_view(stream->spool, stream->offset, size)
                              : (struct wp_span){0};
    if (view.size > 0) {
        json->at = stream->window = view.data;
        json->end = view.data + view.size;
        return WP_OK;
    }
    WP_TRY(keep_in_buffer(stream, size, err));
    if (stream->spool && stream->part_end == 0)
        wp_spool_release(stream->spool, stream->offset);
    size_t wanted = wanted_size(stream, size);
    for (size_t got; !stream->at_end && wanted - size >= SMALLEST_READ; size += got) {
        uint64_t offset = stream->offset + size;
        char *into = stream->buffer + size;
        WP_TRY(stream->spool
                   ? wp_spool_read(stream->spool, offset, into, wanted - size, &got, err)
                   : wp_source_read_on(stream->source, offset, into, wanted - size, &got, err));
        stream->at_end = got == 0;
    }
    memset(stream->buffer + size, 0, WP_JSON_PADDING);
    json->end = stream->window + size;
    return WP_OK;
}

wp_status wp_json_seek(struct wp_json_stream *stream, uint64_t offset, struct wp_error *err)
{
    if (!stream->buffer) {
        stream->buffer = malloc(WINDOW_SIZE + WP_JSON_PADDING);
        if (!stream->buffer)
            return wp_fail_memory(err);
        stream->capacity = WINDOW_SIZE;
    }
    stream->window = stream->buffer;
    stream->json =
        (struct wp_json){.at = stream->window, .end = stream->window, .depth = stream->json.depth};
    stream->offset = offset;
    stream->at_end = stream->is_cut_short = false;
    return refill(stream, err);
}

wp_status wp_stream_look_again(struct wp_json_stream *stream, uint64_t before, int depth,
                               size_t size, struct wp_span *text, struct wp_error *err)
{
    struct wp_json *json = &stream->json;
    *json = (struct wp_json){
        .at = stream->window + (before - stream->offset), .end = json->end, .depth = depth};
    while ((size_t)(json->end - json->at) < size && !stream->at_end)
        WP_TRY(refill(stream, err));
    *text = wp_span_between(json->at, json->end);
    return WP_OK;
}

void wp_json_stream_free(struct wp_json_stream *stream)
{
    free(stream->habits);
    free(stream->buffer);
    if (stream->part_end == 0)
        wp_spool_free(stream->spool);
    stream->spool = NULL;
    stream->habits = NULL;
    stream->window = stream->buffer = NULL;
}

/* After a fault, takes the cursor back. WP_OK means that there is more text now: try again. */
static wp_status recover(struct wp_json_stream *stream, struct wp_json before, struct wp_error *err)
{
    struct wp_json failed = stream->json;
    stream->json = before;
    if (failed.fault_at >= failed.end && !stream->at_end)
        return refill(stream, err);
    stream->json.at = failed.fault_at;
    if (failed.fault == WP_JSON_TOO_DEEP)
        return wp_json_fail(stream, err, WP_ERR_LIMIT,
                            "the JSON is nested deeper than the limit of %d", WP_JSON_MAX_DEPTH);
    /* A crash can leave zeros where the rest would have been. */
    stream->is_cut_short = *failed.fault_at == '\0';
    if (stream->is_cut_short)
        return wp_json_fail(stream, err, WP_ERR_FORMAT, "the JSON is cut short");
    struct wp_span seen = {failed.fault_at, WP_MIN(strcspn(failed.fault_at, "\r\n"), 20)};
    return wp_json_fail(stream, err, WP_ERR_FORMAT,
                        "the JSON is damaged: expected %s, not \"%.*s\"", failed.fault,
                        WP_SPAN_ARGS(seen));
}

/* Ends a function by repeating a step until the window holds all that the step needs. */
#define UNTIL_WHOLE(stream, err, step)            \
    do {                                          \
        struct wp_json before = (stream)->json;   \
        step;                                     \
        if (!(stream)->json.fault)                \
            return WP_OK;                         \
        WP_TRY(recover((stream), before, (err))); \
    } while (true)

wp_status wp_stream_peek(struct wp_json_stream *stream, char *first, struct wp_error *err)
{
    UNTIL_WHOLE(stream, err, *first = wp_json_peek(&stream->json));
}

wp_status wp_stream_enter(struct wp_json_stream *stream, char bracket, struct wp_error *err)
{
    UNTIL_WHOLE(stream, err, wp_json_enter(&stream->json, bracket));
}

wp_status wp_stream_item(struct wp_json_stream *stream, bool *has_item, struct wp_error *err)
{
    UNTIL_WHOLE(stream, err, *has_item = wp_json_item(&stream->json));
}

static wp_status stream_member(struct wp_json_stream *stream, struct wp_span *key, bool *has_member,
                               struct wp_error *err)
{
    UNTIL_WHOLE(stream, err, *has_member = wp_json_member(&stream->json, key));
}

wp_status wp_stream_value(struct wp_json_stream *stream, struct wp_span *value,
                          struct wp_error *err)
{
    UNTIL_WHOLE(stream, err, *value = wp_json_value(&stream->json));
}

wp_status wp_stream_pick(struct wp_json_stream *stream, const struct wp_json_field *fields,
                         struct wp_span *slots, size_t slot_count, struct wp_error *err)
{
    if (!stream->habits)
        stream->habits = wp_json_habits_new(stream->simd);
    WP_TRY_ALLOC(stream->habits, err);
    /* Copying all of the cursor, which was just written in pieces, would stall for each record. */
    for (;;) {
        struct wp_json *json = &stream->json;
        const char *at = json->at;
        int depth = json->depth;
        wp_json_pick_by_habit(json, stream->habits, fields, slots, slot_count, &stream->picked);
        if (!json->fault)
            return WP_OK;
        WP_TRY(recover(stream, (struct wp_json){.at = at, .end = json->end, .depth = depth}, err));
    }
}

wp_status wp_stream_each(struct wp_json_stream *stream, wp_json_visitor *visit, void *user_data,
                         struct wp_error *err)
{
    char bracket;
    struct wp_span key = {"", 0};
    WP_TRY(wp_stream_peek(stream, &bracket, err));
    if (bracket != '{' && bracket != '[')
        return wp_stream_value(stream, &key, err);
    WP_TRY(wp_stream_enter(stream, bracket, err));
    for (bool has_more;;) {
        WP_TRY(bracket == '{' ? stream_member(stream, &key, &has_more, err)
                              : wp_stream_item(stream, &has_more, err));
        if (!has_more)
            return WP_OK;
        WP_TRY(visit(user_data, stream, key, err));
    }
}

static wp_status skip_inner(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                            struct wp_error *err)
{
    (void)user_data, (void)key;
    return wp_stream_skip(stream, err);
}

wp_status wp_stream_skip(struct wp_json_stream *stream, struct wp_error *err)
{
    struct wp_json before = stream->json;
    (void)wp_json_value(&stream->json);
    if (!stream->json.fault)
        return WP_OK;
    stream->json = before;
    return wp_stream_each(stream, skip_inner, NULL, err);
}

wp_status wp_stream_finish(struct wp_json_stream *stream, struct wp_error *err)
{
    char first;
    wp_status status = wp_stream_peek(stream, &first, err);
    if (status == WP_OK)
        return wp_json_fail(
            stream, err, WP_ERR_FORMAT,
            "more follows the end of the JSON; keep each trace in a file of its own");
    bool is_at_end = stream->is_cut_short;
    stream->is_cut_short = false;
    return is_at_end ? WP_OK : status;
}
