/* What a file of our tracer says of its own process, and of what it lacks. */
#ifndef WP_READ_FORMATS_TRACER_RECORD_NOTES_H
#define WP_READ_FORMATS_TRACER_RECORD_NOTES_H

#include "read/formats/tracer/record_reader.h"

/* Adds the facts and the notes of a file that has been read. `api` is as users know it. */
wp_status wp_describe_records(const struct wp_record_reader *reader, const char *name,
                              const char *api, struct wp_error *err);

#endif
