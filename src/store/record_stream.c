#include "store/record_stream.h"

#include <assert.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    MAX_RECORD_BYTES = 2 * WP_TRACE_LONGEST_TEXT,
    WINDOW_SIZE = 2 * MAX_RECORD_BYTES
};

/* Reads until the window holds `size` unread bytes, or the file ends. */
static wp_status fill(struct wp_record_stream *stream, size_t size, struct wp_error *err)
{
    assert(size <= WINDOW_SIZE);
    if (stream->filled - stream->at >= size)
        return WP_OK;
    memmove(stream->window, stream->window + stream->at, stream->filled - stream->at);
    stream->filled -= stream->at;
    stream->at = 0;
    for (size_t got = 1; got > 0 && stream->filled < size; stream->filled += got)
        WP_TRY(wp_source_read(stream->source, stream->window + stream->filled,
                              WINDOW_SIZE - stream->filled, &got, err));
    return WP_OK;
}

wp_status wp_record_stream_start(struct wp_record_stream *stream, struct wp_error *err)
{
    struct wp_trace_header *header = &stream->header;
    const char *path = wp_source_path(stream->source);
    stream->window = malloc(WINDOW_SIZE);
    WP_TRY_ALLOC(stream->window, err);
    WP_TRY(fill(stream, MAX_RECORD_BYTES, err));
    memcpy(header, stream->window, WP_MIN(stream->filled, sizeof *header));
    if (header->version > WP_TRACE_VERSION)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s has records of version %u, and needs a newer waveprof", path,
                       header->version);
    size_t min_size = header->version < 2 ? WP_TRACE_FIRST_HEADER_SIZE : sizeof *header;
    if (header->size < min_size || header->size > stream->filled)
        return wp_fail(err, WP_ERR_FORMAT, "%s is cut short or damaged within its header", path);
    if (header->version < 2)
        header->api = WP_TRACE_OPENCL;
    if (header->api > WP_TRACE_HIP)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s has records of another API, and needs a newer waveprof", path);
    stream->last_size = header->size;
    return WP_OK;
}

wp_status wp_record_stream_next(struct wp_record_stream *stream, struct wp_span *record,
                                struct wp_error *err)
{
    struct wp_trace_head head = {0};
    stream->at += stream->last_size;
    stream->offset += stream->last_size;
    stream->last_size = 0;
    *record = (struct wp_span){stream->window, 0};
    WP_TRY(fill(stream, sizeof head, err));
    memcpy(&head, stream->window + stream->at, WP_MIN(stream->filled - stream->at, sizeof head));
    if (head.size == 0)
        return WP_OK;
    stream->is_broken = head.size % sizeof head != 0 || head.size > MAX_RECORD_BYTES;
    if (!stream->is_broken)
        WP_TRY(fill(stream, head.size, err));
    stream->is_broken |= stream->filled - stream->at < head.size;
    stream->last_size = stream->is_broken ? 0 : head.size;
    *record = (struct wp_span){stream->window + stream->at, stream->last_size};
    return WP_OK;
}

void wp_record_stream_close(struct wp_record_stream *stream)
{
    wp_source_close(stream->source);
    free(stream->window);
}
