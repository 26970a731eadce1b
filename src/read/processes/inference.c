#include "read/processes/inference.h"

#include <stdlib.h>

#include "base/id_map.h"

static const struct wp_thread *thread_at(const struct wp_activity *activity, uint32_t thread)
{
    return wp_intern_object(&activity->threads, thread);
}

static bool is_launch(const struct wp_call *call)
{
    return call->kind == WP_CALL_LAUNCH || call->kind == WP_CALL_GRAPH_LAUNCH;
}

static bool has_several_process_ids(const struct wp_activity *activity)
{
    for (uint32_t t = 1; t < activity->threads.keys.count; t++)
        if (thread_at(activity, t)->process != thread_at(activity, 0)->process)
            return true;
    return false;
}

/* The processes that made launch calls. Starts out as {0}. */
struct launchers {
    wp_ids ids;                      /* in the order of their first launch calls in the file */
    struct wp_id_map places;         /* from a process's id to its place in `ids` */
    struct wp_id_map of_correlation; /* from a call's id to the place of its process */
    bool share_correlations;
};

static void free_launchers(struct launchers *launchers)
{
    free(launchers->ids.items);
    wp_id_map_free(&launchers->places);
    wp_id_map_free(&launchers->of_correlation);
}

static wp_status find_launchers(const struct wp_read_state *state, struct launchers *launchers,
                                struct wp_error *err)
{
    const struct wp_activity *activity = &state->profile->activity;
    if (!has_several_process_ids(activity))
        return WP_OK;
    for (size_t i = 0; i < activity->calls.count; i++) {
        uint64_t id = thread_at(activity, activity->calls.items[i].thread)->process;
        if (!is_launch(&activity->calls.items[i]) || id == UINT64_MAX ||
            wp_id_map_find(&launchers->places, id) != WP_NONE)
            continue;
        WP_TRY_ALLOC(wp_id_map_add(&launchers->places, id, (uint32_t)launchers->ids.count) &&
                         WP_PUSH(&launchers->ids, id),
                     err);
    }
    for (size_t i = 0; launchers->ids.count > 1 && i < activity->calls.count; i++) {
        uint64_t correlation = state->call_correlations.items[i];
        uint32_t place = wp_id_map_find(
            &launchers->places, thread_at(activity, activity->calls.items[i].thread)->process);
        if (place == WP_NONE || correlation == WP_NO_ID)
            continue;
        WP_TRY_ALLOC(wp_id_map_add(&launchers->of_correlation, correlation, place), err);
        launchers->share_correlations |=
            wp_id_map_find(&launchers->of_correlation, correlation) != place;
    }
    return WP_OK;
}

size_t wp_count_first_id(const struct wp_raw_pass *pass)
{
    const struct wp_dispatches *records = &pass->records;
    size_t count = 0;
    bool ids_rise = pass->bounds.are_known && pass->bounds.ids_rise;
    size_t end = ids_rise ? WP_MIN(records->count, 1) : records->count;
    for (size_t r = 0; pass->has_own_ids && r < end; r++)
        count += records->id[r] == records->id[0] ? 1 : 0;
    return count > 0 && records->id[0] != WP_NO_ID ? count : 0;
}

/* Numbers the blocks of rows within which no id repeats. Gives up after `most` of them. */
static wp_status find_blocks(const struct wp_dispatches *records, size_t most, uint32_t *blocks,
                             size_t *count, struct wp_error *err)
{
    struct wp_id_map seen = {0};
    bool is_sound = true;
    *count = 1;
    for (size_t r = 0; is_sound && r < records->count && *count <= most; r++) {
        if (wp_id_map_find(&seen, records->id[r]) != WP_NONE) {
            wp_id_map_free(&seen);
            ++*count;
        }
        blocks[r] = (uint32_t)*count - 1;
        is_sound = wp_id_map_add(&seen, records->id[r], 0);
    }
    wp_id_map_free(&seen);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static wp_status add_process(struct wp_read_state *state, struct wp_process_tag tag,
                             uint32_t *index, struct wp_error *err)
{
    *index = wp_process_table_add(&state->processes, tag);
    WP_TRY_ALLOC(*index != WP_NONE, err);
    return WP_OK;
}

/*
 * Each process counts its dispatches from the start, so joined files have a block of rows for each
 * process. Rows that were sorted afterwards make more blocks than the first id has rows.
 */
static wp_status take_blocks(struct wp_read_state *state, struct wp_raw_pass *pass,
                             const wp_ids *launchers, struct wp_error *err)
{
    struct wp_dispatches *records = &pass->records;
    size_t expected = wp_count_first_id(pass);
    if (expected < 2)
        return WP_OK;
    size_t count;
    uint32_t *blocks = WP_NEW(&state->scratch, uint32_t, records->count);
    uint32_t *indexes = WP_NEW(&state->scratch, uint32_t, expected);
    WP_TRY_ALLOC(blocks && indexes, err);
    WP_TRY(find_blocks(records, expected, blocks, &count, err));
    if (count != expected)
        return WP_OK;
    for (size_t b = 0; b < count; b++) {
        /* A table of calls that was joined in the same way has the same order. */
        struct wp_process_tag tag =
            wp_process_with_id(launchers->count == count ? launchers->items[b] : UINT64_MAX);
        if (tag.id == UINT64_MAX)
            tag.label =
                wp_span_of(wp_arena_format(&state->scratch, "part %zu of %s", b + 1, pass->name));
        WP_TRY(wp_arena_status(&state->scratch, err));
        WP_TRY(add_process(state, tag, &indexes[b], err));
    }
    WP_TRY(wp_dispatches_reserve(records, 0, WP_PROCESSES, err));
    for (size_t r = 0; r < records->count; r++)
        records->process[r] = indexes[blocks[r]];
    return WP_OK;
}

static uint32_t index_by_call(const struct launchers *launchers, const uint32_t *indexes,
                              uint64_t correlation)
{
    uint32_t place = wp_id_map_find(&launchers->of_correlation, correlation);
    return place == WP_NONE ? WP_UNKNOWN_PROCESS : indexes[place];
}

static wp_status take_from_calls(struct wp_read_state *state, struct wp_dispatches *records,
                                 const struct launchers *launchers, struct wp_error *err)
{
    uint32_t *indexes = WP_NEW(&state->scratch, uint32_t, launchers->ids.count);
    WP_TRY_ALLOC(indexes, err);
    for (size_t i = 0; i < launchers->ids.count; i++)
        WP_TRY(add_process(state, wp_process_with_id(launchers->ids.items[i]), &indexes[i], err));
    WP_TRY(wp_dispatches_reserve(records, 0, WP_PROCESSES, err));
    for (size_t r = 0; r < records->count; r++)
        records->process[r] = index_by_call(launchers, indexes, records->correlation[r]);
    for (size_t i = 0; i < state->copy_processes.count; i++)
        state->copy_processes.items[i] =
            index_by_call(launchers, indexes, state->copy_correlations.items[i]);
    for (size_t i = 0; i < state->hints.count; i++)
        state->hints.items[i].process =
            index_by_call(launchers, indexes, state->hints.items[i].correlation);
    return WP_OK;
}

static wp_status infer_all(struct wp_read_state *state, const struct launchers *launchers,
                           struct wp_error *err)
{
    for (size_t p = 0; p < state->passes.count; p++) {
        struct wp_raw_pass *pass = &state->passes.items[p];
        if (!pass->records.process)
            WP_TRY(take_blocks(state, pass, &launchers->ids, err));
    }
    /* Calls that only some commands read must not count, or the ranks would differ between them. */
    struct wp_dispatches *first = &state->passes.items->records;
    bool are_telling = state->always_has_calls && launchers->ids.count > 1 &&
                       !launchers->share_correlations && first->correlation;
    return are_telling && !first->process ? take_from_calls(state, first, launchers, err) : WP_OK;
}

wp_status wp_infer_processes(struct wp_read_state *state, struct wp_error *err)
{
    bool lacks_processes = false;
    for (size_t p = 0; p < state->passes.count; p++)
        lacks_processes |= !state->passes.items[p].records.process;
    if (!lacks_processes)
        return WP_OK;
    struct launchers launchers = {0};
    wp_status status = find_launchers(state, &launchers, err);
    if (status == WP_OK)
        status = infer_all(state, &launchers, err);
    free_launchers(&launchers);
    return status;
}

wp_status wp_drop_mixed_calls(struct wp_read_state *state, struct wp_error *err)
{
    struct launchers launchers = {0};
    wp_status status = state->passes.count > 0 ? find_launchers(state, &launchers, err) : WP_OK;
    size_t count = launchers.share_correlations ? launchers.ids.count : 0;
    free_launchers(&launchers);
    if (status != WP_OK || count == 0)
        return status;
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    mark.calls = mark.scopes = mark.frames = mark.memory_events = mark.hints = 0;
    wp_read_state_undo(state, mark);
    return wp_profile_note(state->profile, err, WP_NOTE_MIXED_PROCESSES,
                           "%zu processes were joined, and %s does not say which kernels are "
                           "whose. The kernels count as one rank, without calls, ranges and "
                           "operators; a file for each process keeps those.",
                           count, state->passes.items->name);
}
