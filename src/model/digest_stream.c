#include "model/digest_stream.h"

#include <stdlib.h>

#include "base/protobuf/wire.h"

/* A text begins with one of these, or with FIRST_KNOWN_TEXT plus its number. */
enum {
    NO_TEXT,
    NEW_TEXT,
    FIRST_KNOWN_TEXT
};

static bool has_failed(const struct wp_digest_stream *stream)
{
    return stream->is_damaged || stream->lacks_memory;
}

static uint64_t carry_varint(struct wp_digest_stream *stream, uint64_t value)
{
    if (wp_is_reading(stream)) {
        wp_require(stream, wp_take_varint(&stream->rest, &value) == WP_WIRE_WHOLE);
        return has_failed(stream) ? 0 : value;
    }
    char bytes[10];
    size_t size = 0;
    for (uint64_t rest = value; size == 0 || rest > 0; rest >>= 7)
        bytes[size++] = (char)((rest & 0x7f) | (rest >= 0x80 ? 0x80 : 0));
    wp_buffer_add(stream->out, (struct wp_span){bytes, size});
    return value;
}

uint64_t wp_carry_below(struct wp_digest_stream *stream, uint64_t value, uint64_t limit)
{
    value = carry_varint(stream, value);
    wp_require(stream, value < limit);
    return stream->is_damaged ? 0 : value;
}

void wp_carry_uint64(struct wp_digest_stream *stream, uint64_t *value)
{
    *value = carry_varint(stream, *value);
}

/* Adding 1 makes WP_NONE the shortest. */
void wp_carry_uint32(struct wp_digest_stream *stream, uint32_t *value)
{
    *value = (uint32_t)wp_carry_below(stream, *value + 1U, (uint64_t)UINT32_MAX + 1) - 1U;
}

void wp_carry_index(struct wp_digest_stream *stream, uint32_t *index, size_t limit)
{
    *index = (uint32_t)wp_carry_below(stream, *index + 1U, WP_MIN(limit, UINT32_MAX) + 1ULL) - 1U;
}

void wp_carry_bool(struct wp_digest_stream *stream, bool *value)
{
    *value = wp_carry_below(stream, *value ? 1 : 0, 2) == 1;
}

/* The sign goes into the lowest bit, so that small negative numbers are short too. */
void wp_carry_int64(struct wp_digest_stream *stream, int64_t *value)
{
    uint64_t bits = (uint64_t)*value << 1;
    bits = carry_varint(stream, *value < 0 ? ~bits : bits);
    *value = (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
}

void wp_carry_time(struct wp_digest_stream *stream, int64_t *time_ns)
{
    wp_carry_int64(stream, time_ns);
    wp_require(stream,
               *time_ns == WP_NO_TIME || (*time_ns >= -WP_LATEST_NS && *time_ns <= WP_LATEST_NS));
}

/* Most are whole numbers, whose low bytes are 0. With the bytes reversed, those are left out. */
void wp_carry_double(struct wp_digest_stream *stream, double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    bits = __builtin_bswap64(carry_varint(stream, __builtin_bswap64(bits)));
    memcpy(value, &bits, sizeof bits);
}

void wp_carry_doubles(struct wp_digest_stream *stream, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wp_carry_double(stream, &values[i]);
}

static void write_span(struct wp_digest_stream *stream, struct wp_span text)
{
    size_t known = stream->written_texts.keys.count;
    uint32_t number = text.data ? wp_intern_add(&stream->written_texts, text) : WP_NONE;
    stream->lacks_memory |= text.data && number == WP_NONE;
    if (number != known) {
        (void)carry_varint(stream, text.data ? FIRST_KNOWN_TEXT + (uint64_t)number : NO_TEXT);
        return;
    }
    (void)carry_varint(stream, NEW_TEXT);
    (void)carry_varint(stream, text.size);
    wp_buffer_add(stream->out, text);
}

static struct wp_span read_span(struct wp_digest_stream *stream)
{
    uint64_t start = wp_carry_below(stream, 0, FIRST_KNOWN_TEXT + stream->read_texts.count);
    if (start != NEW_TEXT)
        return start == NO_TEXT ? (struct wp_span){0}
                                : stream->read_texts.items[start - FIRST_KNOWN_TEXT];
    uint64_t size = carry_varint(stream, 0);
    wp_require(stream, size <= stream->rest.size);
    if (has_failed(stream))
        return (struct wp_span){0};
    uint32_t number = wp_intern_add(stream->texts, (struct wp_span){stream->rest.data, size});
    stream->rest = (struct wp_span){stream->rest.data + size, stream->rest.size - size};
    stream->lacks_memory |=
        number == WP_NONE || !WP_PUSH(&stream->read_texts, stream->texts->keys.items[number]);
    return has_failed(stream) ? (struct wp_span){0} : stream->texts->keys.items[number];
}

void wp_carry_text(struct wp_digest_stream *stream, const char **text)
{
    if (wp_is_reading(stream))
        *text = read_span(stream).data;
    else
        write_span(stream, *text ? wp_span_of(*text) : (struct wp_span){0});
}

void wp_carry_span(struct wp_digest_stream *stream, struct wp_span *text)
{
    if (wp_is_reading(stream))
        *text = read_span(stream);
    else
        write_span(stream, *text);
}

void wp_carry_path(struct wp_digest_stream *stream, const char **path, const char *directory)
{
    if (wp_is_reading(stream) || !directory || !*path || **path == '/') {
        wp_carry_text(stream, path);
        return;
    }
    struct wp_buffer whole = {0};
    wp_buffer_printf(&whole, "%s/%s", directory, *path);
    stream->lacks_memory |= whole.failed;
    write_span(stream, wp_buffer_span(&whole));
    wp_buffer_free(&whole);
}

/* Gives the id that a key has in the job. */
static void look_up(struct wp_digest_stream *stream, const struct wp_intern *table,
                    struct wp_span key, uint32_t *id)
{
    *id = has_failed(stream) ? WP_NONE : wp_intern_find(table, key);
    wp_require(stream, *id != WP_NONE || stream->lacks_memory);
}

static void carry_named(struct wp_digest_stream *stream, const struct wp_intern *table,
                        uint32_t *id, bool is_optional)
{
    if (!wp_is_reading(stream)) {
        write_span(stream, *id == WP_NONE ? (struct wp_span){0} : table->keys.items[*id]);
        return;
    }
    struct wp_span name = read_span(stream);
    wp_require(stream, name.data || is_optional || stream->lacks_memory);
    *id = WP_NONE;
    if (name.data)
        look_up(stream, table, name, id);
}

void wp_carry_kernel(struct wp_digest_stream *stream, uint32_t *kernel, bool is_optional)
{
    carry_named(stream, &stream->profile->kernels, kernel, is_optional);
}

void wp_carry_name(struct wp_digest_stream *stream, uint32_t *name, bool is_optional)
{
    carry_named(stream, &stream->profile->activity.names, name, is_optional);
}

void wp_carry_launch_fields(struct wp_digest_stream *stream, struct wp_launch_config *launch)
{
    uint32_t *const fields[] = {&launch->workgroup,
                                &launch->lds_bytes,
                                &launch->scratch_bytes,
                                &launch->vgprs,
                                &launch->agprs,
                                &launch->sgprs,
                                &launch->wave_size,
                                &launch->dimensions.grid[0],
                                &launch->dimensions.grid[1],
                                &launch->dimensions.workgroup[0],
                                &launch->dimensions.workgroup[1]};
    for (size_t i = 0; i < WP_COUNT(fields); i++)
        wp_carry_uint32(stream, fields[i]);
    wp_carry_uint64(stream, &launch->grid);
    wp_carry_uint64(stream, &launch->kernel_id);
}

static struct wp_launch_config as_recorded(const struct wp_profile *profile, uint32_t launch)
{
    const struct wp_digests *digests = &profile->digests;
    for (size_t l = 0; l < digests->recorded_launches.keys.count; l++)
        if (digests->launch_of_recorded[l] == launch)
            return *(const struct wp_launch_config *)wp_intern_object(&digests->recorded_launches,
                                                                      l);
    return *wp_launch_config_at(profile, launch);
}

void wp_carry_launch(struct wp_digest_stream *stream, uint32_t *launch, bool is_optional)
{
    struct wp_launch_config config = WP_UNKNOWN_LAUNCH_CONFIG;
    config.kernel = WP_NONE;
    if (!wp_is_reading(stream) && *launch != WP_NONE)
        config = as_recorded(stream->profile, *launch);
    wp_carry_kernel(stream, &config.kernel, is_optional);
    if (config.kernel == WP_NONE) {
        *launch = WP_NONE;
        return;
    }
    wp_carry_launch_fields(stream, &config);
    if (!wp_is_reading(stream))
        return;
    const struct wp_digests *digests = &stream->profile->digests;
    const uint32_t *of_recorded = digests->launch_of_recorded;
    look_up(stream, of_recorded ? &digests->recorded_launches : &stream->profile->launch_configs,
            WP_BYTES_OF(config), launch);
    if (of_recorded && *launch != WP_NONE)
        *launch = of_recorded[*launch];
}

void wp_carry_queue(struct wp_digest_stream *stream, uint32_t *queue, bool is_optional)
{
    bool is_there = !wp_is_reading(stream) && *queue != WP_NONE;
    struct wp_queue place =
        is_there ? *wp_queue_at(stream->profile, *queue) : (struct wp_queue){.rank = stream->rank};
    wp_carry_bool(stream, &is_there);
    wp_require(stream, is_there || is_optional || stream->lacks_memory);
    if (!is_there) {
        *queue = WP_NONE;
        return;
    }
    wp_carry_uint32(stream, &place.gpu);
    wp_carry_uint32(stream, &place.stream);
    if (wp_is_reading(stream))
        look_up(stream, &stream->profile->queues, WP_BYTES_OF(place), queue);
}

void wp_carry_rank(struct wp_digest_stream *stream, uint32_t *number)
{
    if (wp_is_reading(stream))
        *number = stream->rank;
}

void *wp_carry_list(struct wp_digest_stream *stream, const void *items, size_t *count,
                    size_t item_size)
{
    *count = (size_t)wp_carry_below(stream, *count, stream->rest.size + 1);
    if (!wp_is_reading(stream))
        return (void *)items;
    void *fresh = wp_arena_alloc(stream->arena, *count, item_size);
    stream->lacks_memory |= !fresh;
    *count = fresh ? *count : 0;
    return fresh;
}

wp_status wp_digest_stream_status(const struct wp_digest_stream *stream, struct wp_error *err)
{
    if (stream->lacks_memory || (stream->out && stream->out->failed))
        return wp_fail_memory(err);
    return stream->is_damaged ? wp_fail(err, WP_ERR_FORMAT, "the digest is damaged") : WP_OK;
}

void wp_digest_stream_free(struct wp_digest_stream *stream)
{
    wp_intern_free(&stream->written_texts);
    free(stream->read_texts.items);
    stream->written_texts = (struct wp_intern){0};
    memset(&stream->read_texts, 0, sizeof stream->read_texts);
}
