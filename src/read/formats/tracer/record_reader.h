/* The state of reading one of our tracer's files, and the records that every API has. */
#ifndef WP_READ_FORMATS_TRACER_RECORD_READER_H
#define WP_READ_FORMATS_TRACER_RECORD_READER_H

#include "read/formats/common/reader.h"
#include "store/record_stream.h"

struct wp_recorded_name {
    struct wp_span text;
    enum wp_call_kind kind; /* of a call that has it */
};

struct wp_recorded_device {
    uint32_t index;
    bool has_offset;
    int64_t offset_ns; /* from an OpenCL device's clock to the host's */
};

struct wp_record_reader {
    struct wp_read_state *state;
    struct wp_record_stream stream;
    WP_ARRAY(struct wp_recorded_name) names;
    WP_ARRAY(struct wp_recorded_device) devices;
    uint64_t kernel_count, failed_calls, losses[WP_TRACE_LOSS_CAUSES];
    struct wp_trace_call first_failure;
    bool has_exited, is_damaged;
};

typedef wp_status wp_record_visitor(void *user_data, struct wp_span record, struct wp_error *err);

/*
 * Opens the file and reads it to its end, or to where it is damaged. `visit` gets every record but
 * names, devices, losses and the exit. Set only `state` before, and free the reader in any case.
 */
wp_status wp_read_records(struct wp_record_reader *reader, struct wp_file *file,
                          wp_record_visitor *visit, void *user_data, struct wp_error *err);
void wp_record_reader_free(struct wp_record_reader *reader);

/* Tells by a file's first bytes whether a tracer wrote it, and for which API. */
bool wp_is_record_file(struct wp_span head, bool is_of_hip);

/* Sets `is_idle`, unless some record shows work. */
wp_status wp_scan_records(struct wp_file *file, bool (*shows_work)(struct wp_span record),
                          struct wp_error *err);

/* Returns the condition. If it is false, the file is damaged, and reading ends here. */
static inline bool wp_record_is_sound(struct wp_record_reader *reader, bool condition)
{
    reader->is_damaged |= !condition;
    return condition;
}

/* Copies a record's fields, without any that a later release appended. Fails on a short record. */
static inline bool wp_take_record(struct wp_record_reader *reader, struct wp_span record,
                                  void *fields, size_t size)
{
    if (!wp_record_is_sound(reader, record.size >= size))
        return false;
    memcpy(fields, record.data, size);
    return true;
}

bool wp_take_record_text(struct wp_record_reader *reader, struct wp_span record, uint32_t *number,
                         struct wp_span *text);

/* Takes a call's record, and counts it if it failed. `event` gets all that the record says. */
bool wp_take_recorded_call(struct wp_record_reader *reader, struct wp_span record,
                           struct wp_trace_call *call, struct wp_event *event);

/* Returns the value of a key in lines of KEY=VALUE; empty if there is none. */
struct wp_span wp_described_value(struct wp_span lines, const char *key);

static inline bool wp_is_recorded_time(int64_t time_ns)
{
    return time_ns >= 0 && time_ns < WP_LATEST_NS;
}

#endif
