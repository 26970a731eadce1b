/* A JSON file of any size, read through a window that holds at least one record of it. */
#ifndef WP_BASE_JSON_STREAM_H
#define WP_BASE_JSON_STREAM_H

#include "base/io/spool.h"
#include "base/json/habits.h"

enum {
    WP_JSON_MAX_VALUE = 32 << 20 /* of a string, or of a record that is read whole */
};

/*
 * Starts out as {0} but for `source`, which it borrows, and `simd`. Text that it gives lasts until
 * its next use.
 */
struct wp_json_stream {
    struct wp_source *source;
    enum wp_simd simd;
    /* The call that met the end of the file failed, but all that came before it was sound. */
    bool is_cut_short;

    struct wp_json_picked picked; /* by the last wp_stream_pick */

    struct wp_json json;
    struct wp_json_habits *habits;
    const char *window; /* the buffer, or text of the spool */
    char *buffer;
    size_t capacity;
    uint64_t offset; /* of the window in the text */
    bool at_end;
    /* If not NULL, the text comes through this. The stream of a part only borrows it. */
    struct wp_spool *spool;
    /* If not 0, this is the stream of one part, and will hardly need the text beyond here. */
    uint64_t part_end;
};

/* Starts to read at an offset, which must be 0 unless the source can seek or is spooled. */
wp_status wp_json_seek(struct wp_json_stream *stream, uint64_t offset, struct wp_error *err);
/*
 * Goes back to the value that the last call failed on, or read: `before` is the offset and `depth`
 * the depth that the stream had then. Gives the text from there, `size` bytes or more if the file
 * has them. The caller may move `json.at` within it.
 */
wp_status wp_stream_look_again(struct wp_json_stream *stream, uint64_t before, int depth,
                               size_t size, struct wp_span *text, struct wp_error *err);
void wp_json_stream_free(struct wp_json_stream *stream);

static inline uint64_t wp_json_offset(const struct wp_json_stream *stream)
{
    return stream->offset + (uint64_t)(stream->json.at - stream->window);
}

/* These do as their namesakes in base/json/json.h. */
wp_status wp_stream_peek(struct wp_json_stream *stream, char *first, struct wp_error *err);
wp_status wp_stream_enter(struct wp_json_stream *stream, char bracket, struct wp_error *err);
wp_status wp_stream_item(struct wp_json_stream *stream, bool *has_item, struct wp_error *err);
wp_status wp_stream_value(struct wp_json_stream *stream, struct wp_span *value,
                          struct wp_error *err);
/* Empties the slots, and then does as wp_json_pick. */
wp_status wp_stream_pick(struct wp_json_stream *stream, const struct wp_json_field *fields,
                         struct wp_span *slots, size_t slot_count, struct wp_error *err);
/* Passes over a value of any size. */
wp_status wp_stream_skip(struct wp_json_stream *stream, struct wp_error *err);
/* Fails unless only blanks are left. */
wp_status wp_stream_finish(struct wp_json_stream *stream, struct wp_error *err);

/* Must read one value. The key is empty in an array, and lasts only until the stream is used. */
typedef wp_status wp_json_visitor(void *user_data, struct wp_json_stream *stream,
                                  struct wp_span key, struct wp_error *err);
/* Visits all that an object or an array holds. Any other value holds nothing. */
wp_status wp_stream_each(struct wp_json_stream *stream, wp_json_visitor *visit, void *user_data,
                         struct wp_error *err);

/* Like wp_fail, with the file and the byte offset in front. */
#define wp_json_fail(stream, err, status, ...) \
    (wp_error_set((err), __VA_ARGS__), wp_json_locate((stream), (err)), (wp_status)(status))
void wp_json_locate(const struct wp_json_stream *stream, struct wp_error *err);

#endif
