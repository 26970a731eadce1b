/*
 * A profile in JSON must read the same on one thread and on several, which share a plain file by
 * offsets and a gzipped one through a spool. An input that is compressed already is read as it is.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "analysis.h"
#include "read/read.h"
#include "support.h"

enum {
    WITH_GZIP_HEADER = 16
};

static struct wp_buffer gzipped(struct wp_span text)
{
    z_stream stream = {.next_in = (Bytef *)text.data, .avail_in = (uInt)text.size};
    CHECK(deflateInit2(&stream, (int)(text.size % 3), Z_DEFLATED, 10 + WITH_GZIP_HEADER, 2,
                       Z_DEFAULT_STRATEGY) == Z_OK);
    struct wp_buffer packed = {0};
    for (int status = Z_OK; status != Z_STREAM_END;) {
        char block[4096];
        stream.next_out = (Bytef *)block;
        stream.avail_out = sizeof block;
        CHECK((status = deflate(&stream, Z_FINISH)) >= Z_OK);
        wp_buffer_add(&packed, (struct wp_span){block, sizeof block - stream.avail_out});
    }
    CHECK(deflateEnd(&stream) == Z_OK && !packed.failed);
    return packed;
}

static void record_attributes(const struct wp_profile *profile, uint32_t set, struct wp_buffer *to)
{
    for (enum wp_attribute_key key = 0; set != WP_NO_ATTRIBUTES && key < WP_KEY_COUNT; key++) {
        const struct wp_attribute *found = wp_attribute_find(&profile->attributes, set, key);
        if (found && found->text == WP_NONE)
            wp_buffer_printf(to, " %d=%" PRId64, key, found->integer);
        else if (found)
            wp_buffer_printf(to, " %d=%s", key, wp_attribute_text(&profile->attributes, found));
    }
    wp_buffer_putc(to, '\n');
}

static void record_gpu_events(const struct wp_profile *profile, struct wp_buffer *to)
{
    const struct wp_dispatches *all = &profile->dispatches;
    for (size_t d = 0; d < all->count; d++) {
        const struct wp_launch_config *launch = wp_launch_config_of(profile, d);
        const struct wp_queue *queue = wp_queue_of(profile, d);
        wp_buffer_printf(to, "%" PRIu64 " %s %" PRIu64 " %" PRId64 " %.17g %u %u %u %u %u",
                         all->id[d], wp_intern_text(&profile->kernels, launch->kernel),
                         launch->grid, all->start_ns[d], all->duration_ns[d], queue->rank,
                         queue->gpu, queue->stream, all->call ? all->call[d] : WP_NONE,
                         all->scope ? all->scope[d] : WP_NONE);
        record_attributes(profile, all->attributes ? all->attributes[d] : WP_NO_ATTRIBUTES, to);
    }
    for (size_t i = 0; i < profile->activity.copies.count; i++) {
        const struct wp_copy *copy = &profile->activity.copies.items[i];
        wp_buffer_printf(to, "copy %" PRId64 " %" PRId64 " %" PRIu64 " %u %u", copy->start_ns,
                         copy->end_ns, copy->bytes, copy->kind, copy->call);
        record_attributes(profile, copy->attributes, to);
    }
}

static void record_host_events(const struct wp_profile *profile, struct wp_buffer *to)
{
    const struct wp_activity *activity = &profile->activity;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        wp_buffer_printf(to, "call %s %" PRId64 " %" PRId64 " %u",
                         wp_intern_text(&activity->names, call->name), call->start_ns, call->end_ns,
                         call->scope);
        record_attributes(profile, call->attributes, to);
    }
    for (size_t i = 0; i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        wp_buffer_printf(to, "scope %s %" PRId64 " %" PRId64 " %u",
                         wp_intern_text(&activity->names, scope->name), scope->start_ns,
                         scope->end_ns, scope->outer);
        record_attributes(profile, scope->attributes, to);
    }
    for (size_t i = 0; i < activity->frames.count; i++) {
        const struct wp_python_frame *frame = &activity->frames.items[i];
        wp_buffer_printf(to, "frame %s %" PRId64 " %" PRId64 "\n",
                         wp_intern_text(&activity->frame_names, frame->name), frame->start_ns,
                         frame->end_ns);
    }
    wp_buffer_printf(to, "%zu memory events\n", activity->memory_events.count);
}

/* Writes down the events and the notes, or else the refusal. */
static struct wp_buffer record_reading(const char *path, size_t threads)
{
    struct wp_read_options options = {.cpu = {threads, wp_host_cpu_detect().simd},
                                      .hardware = known_hardware(),
                                      .wants_activity = true,
                                      .attributes = WP_REQUEST_ALL_KEYS | WP_REQUEST_FRAMES |
                                                    WP_REQUEST_MEMORY,
                                      .roofs_device = WP_NONE};
    struct wp_buffer record = {0};
    struct wp_profile *profile;
    struct wp_error err;
    if (wp_read_profile(&path, 1, &options, &profile, &err) != WP_OK) {
        /* How much it quotes of a fault depends on where the window ends. */
        wp_buffer_add(&record, (struct wp_span){err.message, strcspn(err.message, "\"")});
        return record;
    }
    for (size_t i = 0; i < profile->notes.count; i++)
        wp_buffer_printf(&record, "%s\n", profile->notes.items[i].text);
    wp_buffer_printf(&record, "%zu kernels, %zu ranks\n", profile->kernels.keys.count,
                     profile->ranks.count);
    record_gpu_events(profile, &record);
    record_host_events(profile, &record);
    wp_profile_free(profile);
    return record;
}

static void check_reading(const char *path, size_t threads, const struct wp_buffer *expected)
{
    struct wp_buffer record = record_reading(path, threads);
    check_same(expected, &record);
    wp_buffer_free(&record);
}

void fuzz(struct wp_span input)
{
    size_t threads = 2 + input.size % 3;
    const char *path = write_scratch("trace.json", input);
    struct wp_buffer expected = record_reading(path, 1);
    check_reading(path, threads, &expected);
    if (wp_span_starts_with(input, "{") || wp_span_starts_with(input, "[")) {
        struct wp_buffer packed = gzipped(input);
        check_reading(write_scratch("trace.json", wp_buffer_span(&packed)), threads, &expected);
        wp_buffer_free(&packed);
    }
    wp_buffer_free(&expected);
}
