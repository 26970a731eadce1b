#include "read/formats/tracer/record_notes.h"

#include <inttypes.h>

static wp_status note_end(const struct wp_record_reader *reader, const char *name,
                          struct wp_error *err)
{
    const struct wp_read_state *state = reader->state;
    if (reader->is_damaged || reader->stream.is_broken)
        return wp_profile_note(state->profile, err, WP_NOTE_CUT_SHORT,
                               "%s is cut short or damaged at byte %" PRIu64
                               "; the records before that were read.",
                               name, reader->stream.offset);
    if (reader->losses[WP_TRACE_NO_SPACE] > 0)
        return wp_profile_note(state->profile, err, WP_NOTE_NO_SPACE,
                               "%s is cut short: the disk was full, or the file at its limit. "
                               "The program ran on untraced.",
                               name);
    if (reader->has_exited)
        return WP_OK;
    return wp_profile_note(state->profile, err, WP_NOTE_CUT_SHORT,
                           "%s is cut short: its process crashed, was killed, left through _exit "
                           "or still runs. All that had completed is included.",
                           name);
}

static wp_status note_losses(const struct wp_record_reader *reader, struct wp_error *err)
{
    static const struct {
        const char *one, *several, *reason;
    } losses[WP_TRACE_LOSS_CAUSES] = {
        [WP_TRACE_NO_TIMES] = {"command", "commands", "failed, or got no times from the runtime"},
        [WP_TRACE_NO_MEMORY] = {"command", "commands", "ran untimed, as memory was short"},
        [WP_TRACE_UNFINISHED] = {"command", "commands",
                                 "had not completed when the program exited"},
        [WP_TRACE_NO_COPIES] = {"copy", "copies", "could not be timed"},
        [WP_TRACE_NO_QUEUES] = {"queue", "queues", "the runtime would not let the tracer see"}};
    for (size_t cause = 0; cause < WP_TRACE_LOSS_CAUSES; cause++) {
        uint64_t count = reader->losses[cause];
        if (losses[cause].reason && count > 0)
            WP_TRY(wp_profile_note(reader->state->profile, err, WP_NOTE_UNTIMED_COMMANDS,
                                   "The trace lacks %" PRIu64 " %s that %s.", count,
                                   count == 1 ? losses[cause].one : losses[cause].several,
                                   losses[cause].reason));
    }
    return WP_OK;
}

wp_status wp_describe_records(const struct wp_record_reader *reader, const char *name,
                              const char *api, struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    const char *host = reader->stream.header.host;
    WP_TRY(wp_read_state_fact(state, "runtime", wp_span_of(api), err));
    WP_TRY(wp_read_state_fact(
        state, "hostname", (struct wp_span){host, strnlen(host, sizeof reader->stream.header.host)},
        err));
    WP_TRY(note_end(reader, name, err));
    WP_TRY(note_losses(reader, err));
    if (reader->failed_calls == 0)
        return WP_OK;
    return wp_profile_note(state->profile, err, WP_NOTE_FAILED_CALLS,
                           "%" PRIu64 " %s call%s failed; the first was %.60s, with error %d.",
                           reader->failed_calls, api, reader->failed_calls == 1 ? "" : "s",
                           reader->names.items[reader->first_failure.name].text.data,
                           reader->first_failure.status);
}
