/* What the readers of JSON share. */
#include "read/formats/formats.h"

wp_status wp_with_json(struct wp_reading *reading, struct wp_file *file, wp_json_reader *read,
                       void *context, struct wp_error *err)
{
    struct wp_json_stream stream = {0};
    WP_TRY(wp_reading_open(reading, file->path, &file->pipe, &stream.source, err));
    wp_status status = wp_json_seek(&stream, 0, err);
    if (status == WP_OK)
        status = read(context, &stream, err);
    if (status == WP_OK)
        status = wp_stream_finish(&stream, err);
    if (stream.is_cut_short)
        status = wp_profile_note(reading->profile, err, "cut-short",
                                 "%s%s is cut short; its whole records were read.",
                                 reading->note_prefix, file->name);
    wp_json_stream_free(&stream);
    wp_source_close(stream.source);
    return status;
}
