#include "read/link/link_lost.h"

#include <stdlib.h>

#include "base/order.h"
#include "read/sink/sieve.h"

enum {
    MIN_LOST = 10 /* some profilers number a few barriers and copies too */
};

static bool has_holes(const struct wp_dispatches *all, size_t least)
{
    uint64_t min = UINT64_MAX;
    uint64_t max = 0;
    for (size_t d = 0; d < all->count; d++) {
        min = WP_MIN(min, all->id[d]);
        max = WP_MAX(max, all->id[d]);
    }
    return max != WP_NO_ID && max >= min && max - min + 1 >= all->count + least;
}

/* For each call, its place by start, and how many before it may have lost kernels. */
struct calls {
    uint32_t *places, *missing_before;
};

static wp_status list_calls(struct wp_read_state *state, struct calls *calls, struct wp_error *err)
{
    const struct wp_activity *activity = &state->profile->activity;
    size_t count = activity->calls.count;
    calls->places = WP_NEW(&state->scratch, uint32_t, count);
    calls->missing_before = WP_NEW(&state->scratch, uint32_t, count);
    struct wp_keyed *order = wp_order_of(activity->calls.items, count, sizeof(struct wp_call));
    bool is_sound = calls->places && calls->missing_before && order;
    for (uint32_t i = 0, missing = 0; is_sound && i < count; i++) {
        const struct wp_call *call = &activity->calls.items[order[i].index];
        calls->places[order[i].index] = i;
        calls->missing_before[order[i].index] = missing;
        missing += call->is_missing_work || call->kind == WP_CALL_GRAPH_LAUNCH ? 1 : 0;
    }
    free(order);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

/*
 * Some profilers take the ids of calls and dispatches from one counter. Then enough calls lie
 * between the launches on both sides of a hole, and none of them can have lost a kernel.
 */
static bool are_ids_of_calls(const struct wp_profile *profile, const struct calls *calls,
                             uint32_t before, uint32_t after, int64_t absent)
{
    uint32_t first = profile->dispatches.call ? profile->dispatches.call[before] : WP_NONE;
    uint32_t last = profile->dispatches.call ? profile->dispatches.call[after] : WP_NONE;
    return first != WP_NONE && last != WP_NONE &&
           calls->missing_before[first] == calls->missing_before[last] &&
           profile->activity.calls.items[last].kind != WP_CALL_GRAPH_LAUNCH &&
           (int64_t)calls->places[last] - calls->places[first] >= absent / 2;
}

static wp_status mark_holes(struct wp_read_state *state, const struct wp_keyed *by_id, size_t count,
                            bool is_filtered, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    struct calls calls;
    double lost = 0;
    WP_TRY(list_calls(state, &calls, err));
    /* A dispatch without a time is in the trace, but cannot be the edge of a hole. */
    for (size_t i = 0, last = SIZE_MAX; i < count; i++) {
        if (all->start_ns[by_id[i].index] == WP_NO_TIME)
            continue;
        size_t previous = last;
        last = i;
        if (previous == SIZE_MAX)
            continue;
        int64_t absent = by_id[i].key - by_id[previous].key - (int64_t)(i - previous);
        struct wp_unrecorded_interval interval = {wp_dispatch_end(all, by_id[previous].index),
                                                  all->start_ns[by_id[i].index], WP_NONE,
                                                  all->queue[by_id[i].index]};
        bool is_hole = is_filtered ? absent > 0
                                   : absent >= MIN_LOST &&
                                         !are_ids_of_calls(profile, &calls, by_id[previous].index,
                                                           by_id[i].index, absent);
        if (state->sieve && ((uint64_t)by_id[previous].key < state->sieve->whole_ids.first ||
                             (uint64_t)by_id[i].key > state->sieve->whole_ids.last))
            continue;
        if (!is_hole || interval.end_ns <= interval.start_ns)
            continue;
        lost += is_filtered ? 0 : (double)absent;
        if (!WP_PUSH(&profile->activity.unrecorded_intervals, interval))
            return wp_fail_memory(err);
    }
    return lost == 0 ? WP_OK
                     : wp_profile_note(profile, err, WP_NOTE_MISSING_DISPATCHES,
                                       "The ids show that %.0f dispatches are missing from the "
                                       "trace; their time is unknown, not idle.",
                                       lost);
}

wp_status wp_link_lost_dispatches(struct wp_read_state *state, bool is_filtered,
                                  struct wp_error *err)
{
    const struct wp_dispatches *all = &state->profile->dispatches;
    if (!state->wants_activity || !has_holes(all, is_filtered ? 1 : MIN_LOST))
        return WP_OK;
    struct wp_keyed *by_id = calloc(all->count, sizeof *by_id);
    size_t count = 0;
    for (uint32_t d = 0; by_id && d < all->count; d++)
        if (all->id[d] < INT64_MAX)
            by_id[count++] = (struct wp_keyed){(int64_t)all->id[d], d};
    wp_status status = by_id && wp_sort_keyed(by_id, count)
                           ? mark_holes(state, by_id, count, is_filtered, err)
                           : wp_fail_memory(err);
    free(by_id);
    return status;
}
