#include "read/formats/common/json_file.h"

bool wp_is_json(struct wp_span head)
{
    head = wp_span_trim(head);
    struct wp_span rest =
        wp_span_trim((struct wp_span){head.data + (head.size > 0), head.size - (head.size > 0)});
    /* A line of a log may begin with a bracket too. */
    return rest.size > 0 && ((head.data[0] == '{' && rest.data[0] == '"') ||
                             (head.data[0] == '[' && rest.data[0] == '{'));
}

struct wp_span wp_json_after_log(struct wp_span head)
{
    for (struct wp_span rest = head;;) {
        const char *line_end = memchr(rest.data, '\n', rest.size);
        if (wp_is_json((struct wp_span){rest.data, WP_MIN(rest.size, 256)}))
            return rest;
        if (!line_end)
            return head;
        rest = wp_span_between(line_end + 1, head.data + head.size);
    }
}

wp_status wp_with_json(struct wp_read_state *state, struct wp_file *file, wp_json_reader *read,
                       void *user_data, struct wp_error *err)
{
    struct wp_json_stream stream = {.simd = state->options->cpu.simd};
    WP_TRY(wp_read_state_open(state, file->path, &file->pipe, &stream.source, err));
    wp_status status = wp_json_seek(&stream, 0, err);
    if (status == WP_OK) {
        stream.json.at = wp_json_after_log(wp_span_between(stream.json.at, stream.json.end)).data;
        status = read(user_data, &stream, err);
    }
    if (status == WP_OK)
        status = wp_stream_finish(&stream, err);
    if (stream.is_cut_short)
        status = wp_profile_note(state->profile, err, WP_NOTE_CUT_SHORT,
                                 "%s is cut short; its whole records were read.", file->name);
    wp_json_stream_free(&stream);
    wp_source_close(stream.source);
    return status;
}
