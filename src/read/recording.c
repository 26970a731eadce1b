#include "read/recording.h"

#include <math.h>

#include "read/layouts/agreement.h"
#include "read/sink/batch_flush.h"
#include "read/sink/read_notes.h"

/* How far from the kernels the events of their run can lie. A file beyond is of another run. */
static const double CALLS_REACH_NS = 10e9;
static const double OTHERS_REACH_NS = 3600e9;
/* How long work may wait in its queue, so that it runs out of the order of its ids. */
static const double QUEUED_NS = 0.25e9;

struct span {
    double start_ns, end_ns; /* NaN while empty */
    uint64_t min_id, max_id; /* of the correlations; the least is above the greatest while empty */
};

static void widen(struct span *span, int64_t start_ns, int64_t end_ns)
{
    if (!(span->start_ns <= (double)start_ns))
        span->start_ns = (double)start_ns;
    if (!(span->end_ns >= (double)end_ns))
        span->end_ns = (double)end_ns;
}

static void take_ids(struct span *span, const uint64_t *ids, size_t first, size_t end)
{
    for (size_t i = first; ids && i < end; i++) {
        span->min_id = WP_MIN(span->min_id, ids[i]);
        span->max_id = ids[i] == WP_NO_ID ? span->max_id : WP_MAX(span->max_id, ids[i]);
    }
}

static struct span span_of_kernels(const struct wp_read_state *state, size_t first_pass)
{
    struct span span = {NAN, NAN, UINT64_MAX, 0};
    for (size_t p = first_pass; p < state->passes.count; p++) {
        const struct wp_dispatches *records = &state->passes.items[p].records;
        take_ids(&span, records->correlation, 0, records->count);
        for (size_t r = 0; r < records->count; r++)
            if (records->start_ns[r] != WP_NO_TIME)
                widen(&span, records->start_ns[r], records->start_ns[r]);
    }
    return span;
}

static struct span span_of_activity(const struct wp_read_state *state,
                                    struct wp_read_state_mark from)
{
    const struct wp_activity *activity = &state->profile->activity;
    struct span span = {NAN, NAN, UINT64_MAX, 0};
    take_ids(&span, state->call_correlations.items, from.calls, activity->calls.count);
    take_ids(&span, state->copy_correlations.items, from.copies, activity->copies.count);
    for (size_t i = from.calls; i < activity->calls.count; i++)
        widen(&span, activity->calls.items[i].start_ns, activity->calls.items[i].end_ns);
    for (size_t i = from.scopes; i < activity->scopes.count; i++)
        widen(&span, activity->scopes.items[i].start_ns, activity->scopes.items[i].end_ns);
    for (size_t i = from.copies; i < activity->copies.count; i++)
        widen(&span, activity->copies.items[i].start_ns, activity->copies.items[i].end_ns);
    for (size_t i = from.allocations; i < activity->allocations.count; i++)
        widen(&span, activity->allocations.items[i].start_ns,
              activity->allocations.items[i].end_ns);
    return span;
}

/* Tells whether one of the passes from `first` to before `end` is a trace with launch configs. */
static bool has_sized_trace(const struct wp_read_state *state, size_t first, size_t end)
{
    for (size_t p = first; p < end; p++)
        if (state->passes.items[p].role == WP_FILE_TRACE && state->passes.items[p].has_grids)
            return true;
    return false;
}

/* Reads a file. The launches get their LDS from the first trace, so only that can lack a part. */
static wp_status read_launches(struct wp_read_state *state, struct wp_file *file, size_t part,
                               struct wp_error *err)
{
    bool *is_static = &state->profile->has_static_lds_only;
    bool was_static = *is_static;
    size_t first = state->passes.count;
    *is_static = false;
    wp_status status = file->reader->read(state, file, part, err);
    if (status == WP_OK)
        status = wp_read_state_end_pass(state, file->name, err);
    if (status != WP_OK || has_sized_trace(state, 0, first))
        *is_static = was_static;
    else if (!has_sized_trace(state, first, state->passes.count))
        *is_static |= was_static;
    return status;
}

/* If a file that was merely found cannot be read, takes back what it added and leaves a note. */
static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    state->path = file->path;
    state->format = NULL;
    wp_status status = read_launches(state, file, part, err);
    /* A JSON or a database describes the machine too, which must not make two of each GPU. */
    if (mark.agents > 0 && file->reader->format_class <= WP_CLASS_RECORDS)
        state->agents.count = mark.agents;
    if (status == WP_OK)
        return WP_OK;
    wp_read_state_undo(state, mark);
    if (status == WP_ERR_MEMORY)
        return wp_fail(err, status, "%.500s: out of memory", file->path);
    return file->is_named ? status : wp_leave_out(status, state->profile, err);
}

/*
 * Events are of another run than the kernels if they lie far from them in time, or on the wrong
 * side of them for their ids. The second catches a program that was run again at once.
 */
static bool is_of_another_run(struct span own, struct span kernels, unsigned traits)
{
    double reach_ns = traits & WP_SPANS_RUN ? CALLS_REACH_NS : OTHERS_REACH_NS;
    double after_ns = own.start_ns - kernels.end_ns;
    double before_ns = kernels.start_ns - own.end_ns;
    /* A single launch call may well be the last event before its kernel. */
    bool has_later_ids = own.max_id > kernels.min_id;
    bool has_earlier_ids = own.min_id <= kernels.max_id;
    return after_ns > reach_ns || before_ns > reach_ns ||
           (traits & WP_IDS_RISE && ((before_ns > QUEUED_NS && has_later_ids) ||
                                     (after_ns > QUEUED_NS && has_earlier_ids)));
}

/* Reads a table of calls, copies or the like, and takes it back if it is of another run. */
static wp_status read_companion(struct wp_read_state *state, struct wp_file *file,
                                struct span kernels, struct wp_error *err)
{
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    WP_TRY(read_file(state, file, 0, err));
    if (!is_of_another_run(span_of_activity(state, mark), kernels, file->reader->traits))
        return WP_OK;
    wp_read_state_undo(state, mark);
    return wp_profile_note(state->profile, err, WP_NOTE_UNREAD_FILE,
                           "%s is from another time than the kernels, and was left out.",
                           file->name);
}

static size_t kernels_since(const struct wp_read_state *state, struct wp_read_state_mark mark)
{
    size_t count = state->summaries.count - mark.summaries;
    for (size_t p = mark.passes; p < state->passes.count; p++)
        count += state->passes.items[p].records.count;
    return count;
}

/*
 * Reads a table with kernels after `earlier`, whose passes begin at `first_pass`. A file that was
 * found beside a named one must have all the kernels of that, or it is taken back.
 */
static wp_status read_further_table(struct wp_read_state *state, struct wp_file *file,
                                    const struct wp_file *earlier, size_t first_pass,
                                    struct wp_error *err)
{
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    WP_TRY(read_file(state, file, 0, err));
    if (state->passes.count == mark.passes)
        return WP_OK;
    struct wp_shared_kernels counts;
    WP_TRY(wp_count_shared_kernels(
        (struct wp_named_kernels){state->profile, &state->passes.items[first_pass].records},
        (struct wp_named_kernels){state->profile, &state->passes.items[mark.passes].records},
        &counts, err));
    if (file->is_named || !earlier->is_named)
        return counts.shared > 0 || counts.count == 0
                   ? WP_OK
                   : wp_fail_disagreeing(earlier->path, file->path, err);
    bool is_cut_short = wp_profile_note_on(state->profile, WP_NOTE_CUT_SHORT) != NULL;
    if (counts.shared == counts.count || (counts.shared > 0 && is_cut_short))
        return WP_OK;
    wp_read_state_undo(state, mark);
    return wp_note_other_kernels(state->profile, file, earlier, err);
}

wp_status wp_read_class(struct wp_read_state *state, const struct wp_recording *recording,
                        enum wp_format_class format_class, const char **format,
                        struct wp_error *err)
{
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    bool is_one_file = format_class != WP_CLASS_TABLES && format_class != WP_CLASS_SUMMARY &&
                       format_class != WP_CLASS_SYSTEM;
    bool has_companions = false;
    const struct wp_reader *first = NULL;
    const struct wp_file *first_with_kernels = NULL;
    *format = NULL;
    for (size_t i = 0; i < recording->files.count; i++) {
        struct wp_file *file = recording->files.items[i];
        /* rocprofv3's summary repeats its files of statistics, so one kind of them is enough. */
        bool is_repeat = is_one_file
                             ? kernels_since(state, mark) > 0
                             : format_class == WP_CLASS_SUMMARY && first && first != file->reader;
        if (file->reader->format_class != format_class || is_repeat)
            continue;
        bool is_companion =
            format_class == WP_CLASS_TABLES && !(file->reader->traits & WP_HAS_KERNELS);
        has_companions |= is_companion;
        if (!is_companion)
            WP_TRY(first_with_kernels
                       ? read_further_table(state, file, first_with_kernels, mark.passes, err)
                       : read_file(state, file, recording->part, err));
        if (!first_with_kernels && state->passes.count > mark.passes)
            first_with_kernels = file;
        if (first)
            continue;
        first = file->reader;
        *format = state->format && !is_companion ? state->format : first->name;
    }
    if (first_with_kernels)
        WP_TRY(wp_check_other_formats(state, recording, first_with_kernels, mark.passes, err));
    if (!has_companions || (!state->wants_activity && kernels_since(state, mark) > 0))
        return WP_OK;
    struct span kernels = span_of_kernels(state, mark.passes);
    for (size_t i = 0; i < recording->files.count; i++) {
        struct wp_file *file = recording->files.items[i];
        if (file->reader->format_class == format_class && !(file->reader->traits & WP_HAS_KERNELS))
            WP_TRY(read_companion(state, file, kernels, err));
    }
    return WP_OK;
}

static bool has_later_class(const struct wp_recording *recording, enum wp_format_class format_class)
{
    for (size_t i = 0; i < recording->files.count; i++)
        if (recording->files.items[i]->reader->format_class > format_class &&
            recording->files.items[i]->reader->format_class < WP_RUN_CLASSES)
            return true;
    return false;
}

wp_status wp_read_recording(struct wp_read_state *state, const struct wp_recording *recording,
                            struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    enum wp_format_class second_best =
        WP_RUN_CLASSES; /* a class with other events but no kernels */
    const char *format = NULL;
    for (enum wp_format_class format_class = 0; format_class < WP_RUN_CLASSES; format_class++) {
        struct wp_read_state_mark mark = wp_read_state_mark(state);
        size_t events = wp_activity_count(&profile->activity);
        WP_TRY(wp_read_class(state, recording, format_class, &format, err));
        if (kernels_since(state, mark) > 0 ||
            (second_best == WP_RUN_CLASSES && !has_later_class(recording, format_class))) {
            second_best = WP_RUN_CLASSES;
            break;
        }
        if (second_best == WP_RUN_CLASSES && wp_activity_count(&profile->activity) > events)
            second_best = format_class;
        else
            mark.notes = profile->notes.count; /* keep the notes, which say why it gave nothing */
        wp_read_state_undo(state, mark);
    }
    if (second_best != WP_RUN_CLASSES)
        WP_TRY(wp_read_class(state, recording, second_best, &format, err));
    profile->format = profile->format ? profile->format : format;
    return WP_OK;
}
