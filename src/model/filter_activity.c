#include "model/filter_activity.h"

#include <math.h>
#include <stdlib.h>

#include "base/text/number.h"
#include "base/text/spelling.h"

/*
 * Marks the scopes' names that the text selects. An exact name wins over names that only contain
 * the text: "step 1" must not take in "step 10". The name of a group selects its members.
 */
static wp_status mark_names(const struct wp_profile *profile, const bool *is_scope,
                            const char *text, bool *marks, struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    uint32_t exact = wp_intern_find(&activity->names, wp_span_of(text));
    if (exact != WP_NONE && is_scope[exact]) {
        marks[exact] = true;
        return WP_OK;
    }
    bool found = false;
    for (size_t n = 0; profile->range_groups && n < activity->names.keys.count; n++)
        if (is_scope[n] && profile->range_groups[n] == exact)
            found = marks[n] = true;
    if (found)
        return WP_OK;
    struct wp_suggestions close = {.typed = wp_span_of(text)};
    for (size_t n = 0; n < activity->names.keys.count; n++) {
        if (is_scope[n] && strstr(wp_intern_text(&activity->names, n), text))
            found = marks[n] = true;
        if (is_scope[n] && !found)
            wp_suggestions_offer(&close, activity->names.keys.items[n]);
    }
    if (found)
        return WP_OK;
    wp_error_set(err, "no range or operator named \"%.200s\"", text);
    wp_suggestions_tell(&close, "; `waveprof kernels --by range` lists them", err);
    return WP_ERR_EMPTY;
}

static bool is_in_range_stack(const struct wp_filter_state *state, uint32_t range_stack)
{
    return !state->is_range_stack_in ||
           (range_stack != WP_NONE && state->is_range_stack_in[range_stack]);
}

wp_status wp_mark_chosen_scopes(const struct wp_profile *profile, const wp_strings *names,
                                struct wp_arena *arena, bool **marks, struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    if (activity->scopes.count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "--range %.200s selects nothing: " WP_NO_RANGES,
                       names->items[0]);
    bool *is_scope = WP_NEW(arena, bool, activity->names.keys.count);
    *marks = WP_NEW(arena, bool, activity->names.keys.count);
    WP_TRY_ALLOC(is_scope && *marks, err);
    for (size_t i = 0; i < activity->scopes.count; i++)
        is_scope[activity->scopes.items[i].name] = true;
    for (size_t i = 0; i < names->count; i++)
        WP_TRY(mark_names(profile, is_scope, names->items[i], *marks, err));
    return WP_OK;
}

wp_status wp_filter_by_ranges(struct wp_filter_state *state, const wp_strings *names,
                              struct wp_error *err)
{
    const struct wp_activity *activity = &state->profile->activity;
    if (names->count == 0)
        return WP_OK;
    bool *marks;
    WP_TRY(wp_mark_chosen_scopes(state->profile, names, state->arena, &marks, err));
    state->is_range_stack_in = WP_NEW(state->arena, bool, activity->range_stacks.keys.count);
    WP_TRY_ALLOC(state->is_range_stack_in, err);
    for (uint32_t c = 0; c < activity->range_stacks.keys.count; c++) {
        const struct wp_range_stack *range_stack = wp_range_stack_at(activity, c);
        state->is_range_stack_in[c] =
            marks[range_stack->name] || is_in_range_stack(state, range_stack->outer);
    }
    size_t before = state->count;
    state->count = 0;
    for (size_t i = 0; i < before; i++)
        if (is_in_range_stack(state, state->profile->dispatches.range_stack[state->kept[i]]))
            state->kept[state->count++] = state->kept[i];
    if (state->count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "--range %.200s selects nothing: no kernel was launched inside it",
                       names->items[0]);
    return WP_OK;
}

/* Removes the unit from the text, and returns it in nanoseconds. Returns NaN if there is none. */
static double take_unit(struct wp_span *text)
{
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    for (size_t i = 0; i < WP_COUNT(units); i++)
        if (wp_span_take_suffix(text, units[i].suffix))
            return units[i].ns;
    return NAN;
}

/* Leaves `time_ns` as it is for empty text. */
static bool parse_moment(struct wp_span text, double unit_ns, uint64_t *time_ns)
{
    double number;
    if (text.size == 0)
        return true;
    if (wp_parse_real(text, ',', &number) != WP_PARSED || !(number * unit_ns >= 0))
        return false;
    *time_ns = (uint64_t)fmin(round(number * unit_ns), (double)WP_LATEST_NS);
    return true;
}

/* Parses "2s-3.5s", "100-200ms", "2s-" or "-50ms". A colon may stand for the dash. */
static bool parse_window(const char *typed, struct wp_interval *window)
{
    struct wp_span from = {typed, strcspn(typed, "-:")};
    if (!typed[from.size])
        return false;
    struct wp_span to = wp_span_trim(wp_span_of(typed + from.size + 1));
    from = wp_span_trim(from);
    double from_unit_ns = take_unit(&from);
    double to_unit_ns = take_unit(&to);
    *window = (struct wp_interval){0, UINT64_MAX};
    return from.size + to.size > 0 &&
           parse_moment(from, isnan(from_unit_ns) ? to_unit_ns : from_unit_ns, &window->first) &&
           parse_moment(to, to_unit_ns, &window->last) && window->first < window->last;
}

wp_status wp_parse_window(const char *typed, struct wp_interval *window, struct wp_error *err)
{
    if (parse_window(typed, window))
        return WP_OK;
    return wp_fail(
        err, WP_ERR_USAGE,
        "--time takes a span with a unit, such as 2s-3.5s, 100-200ms or 2s-, not \"%.60s\"", typed);
}

/* Returns whether any of the time from start to end lies in a window. */
static bool is_in_time(const struct wp_filter_state *state, size_t rank, int64_t start_ns,
                       int64_t end_ns)
{
    if (!state->origins_ns)
        return true;
    int64_t origin_ns = state->origins_ns[rank];
    for (size_t i = 0;
         origin_ns != WP_NO_TIME && start_ns != WP_NO_TIME && i < state->windows.count; i++) {
        struct wp_interval window = state->windows.items[i];
        /* A window from 0 also has what the host did before the GPU began. */
        if ((uint64_t)WP_MAX(end_ns - origin_ns, 0) >= window.first &&
            (uint64_t)WP_MAX(start_ns - origin_ns, 0) < window.last)
            return true;
    }
    return false;
}

wp_status wp_filter_by_times(struct wp_filter_state *state, const wp_strings *typed,
                             struct wp_error *err)
{
    const struct wp_profile *profile = state->profile;
    if (typed->count == 0)
        return WP_OK;
    for (size_t i = 0; i < typed->count; i++) {
        struct wp_interval window;
        WP_TRY(wp_parse_window(typed->items[i], &window, err));
        if (!WP_PUSH(&state->windows, window))
            return wp_fail_memory(err);
    }
    if (!(state->origins_ns = WP_NEW(state->arena, int64_t, profile->ranks.count)))
        return wp_fail_memory(err);
    double longest_ns = NAN;
    for (size_t r = 0; r < profile->ranks.count; r++) {
        int64_t end_ns;
        if (profile->ranks.items[r].has_timeline &&
            wp_rank_span(profile, &profile->ranks.items[r], &state->origins_ns[r], &end_ns))
            longest_ns = fmax(longest_ns, (double)(end_ns - state->origins_ns[r]));
        else
            state->origins_ns[r] = WP_NO_TIME;
    }
    if (isnan(longest_ns))
        return wp_fail(err, WP_ERR_EMPTY,
                       "--time selects nothing: only a trace made without counters has a timeline");
    size_t before = state->count;
    state->count = 0;
    for (size_t i = 0; i < before; i++) {
        int64_t start_ns = profile->dispatches.start_ns[state->kept[i]];
        if (is_in_time(state, wp_rank_index(profile, wp_queue_of(profile, state->kept[i])->rank),
                       start_ns, start_ns))
            state->kept[state->count++] = state->kept[i];
    }
    if (state->count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "--time %.60s selects nothing: no kernel began then; the work lasts %.6g ms",
                       typed->items[0], longest_ns / 1e6);
    return WP_OK;
}

static bool keeps_time_of_rank(const struct wp_filter_state *state, size_t rank, int64_t start_ns,
                               int64_t end_ns)
{
    if (state->step && (start_ns >= state->step->windows[rank].end_ns ||
                        WP_MAX(end_ns - 1, start_ns) < state->step->windows[rank].start_ns))
        return false;
    return !state->is_rank_out[rank] && is_in_time(state, rank, start_ns, end_ns);
}

static bool keeps_host_time(const struct wp_filter_state *state, uint32_t thread, int64_t start_ns,
                            int64_t end_ns)
{
    size_t rank =
        wp_rank_index(state->profile, wp_rank_of_thread(&state->profile->activity, thread));
    return keeps_time_of_rank(state, rank, start_ns, end_ns);
}

static bool keeps_host_event(const struct wp_filter_state *state, uint32_t thread,
                             uint32_t range_stack, int64_t start_ns, int64_t end_ns)
{
    return is_in_range_stack(state, range_stack) &&
           keeps_host_time(state, thread, start_ns, end_ns);
}

/*
 * Frames have no range stacks, so --range keeps those from a thread's first kept scope to its last.
 * Returns NULL when memory runs out.
 */
static const bool *kept_frames(const struct wp_filter_state *state, const bool *scopes)
{
    const struct wp_activity *activity = &state->profile->activity;
    bool *frames = WP_NEW(state->arena, bool, activity->frames.count);
    struct wp_stretch *stretches =
        WP_NEW(state->arena, struct wp_stretch, activity->threads.keys.count);
    if (!frames || !stretches)
        return NULL;
    for (size_t t = 0; t < activity->threads.keys.count; t++)
        stretches[t] = WP_NO_STRETCH;
    for (size_t i = 0; activity->frames.count > 0 && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        if (scopes[i])
            wp_widen_stretch(&stretches[scope->thread], scope->start_ns, scope->end_ns);
    }
    for (size_t i = 0; i < activity->frames.count; i++) {
        const struct wp_python_frame *own = &activity->frames.items[i];
        frames[i] = (!state->is_range_stack_in ||
                     wp_meets_stretch(stretches[own->thread], own->start_ns, own->end_ns)) &&
                    keeps_host_time(state, own->thread, own->start_ns, own->end_ns);
    }
    return frames;
}

static struct wp_interval interval_of(int64_t start_ns, int64_t end_ns)
{
    return (struct wp_interval){(uint64_t)start_ns + WP_LATEST_NS, (uint64_t)end_ns + WP_LATEST_NS};
}

/* Lists when a rank's kept scopes were open. Returns false when memory runs out. */
static bool list_kept_times(const struct wp_profile *profile, size_t rank, const bool *scopes,
                            wp_interval_set *times)
{
    struct wp_slice own = wp_scopes_of_rank(profile, &profile->ranks.items[rank]);
    times->count = 0;
    for (size_t i = own.first; i < own.first + own.count; i++) {
        const struct wp_scope *scope = &profile->activity.scopes.items[i];
        if (scopes[i] && !WP_PUSH(times, interval_of(scope->start_ns, scope->end_ns)))
            return false;
    }
    wp_interval_set_join(times);
    return true;
}

/*
 * Allocations go as calls do. They have no threads, so --range keeps those that begin while a kept
 * scope of their rank is open. Returns NULL when memory runs out.
 */
static const bool *kept_allocations(const struct wp_filter_state *state, const bool *scopes)
{
    const struct wp_activity *activity = &state->profile->activity;
    bool *kept = WP_NEW(state->arena, bool, activity->allocations.count);
    if (state->names_kernels || state->names_queues)
        return kept;
    wp_interval_set times = {0};
    for (size_t i = 0; kept && i < activity->allocations.count; i++) {
        const struct wp_allocation *own = &activity->allocations.items[i];
        size_t rank = wp_rank_index(state->profile, own->rank);
        bool is_new_rank = i == 0 || own[-1].rank != own->rank;
        if (state->is_range_stack_in && is_new_rank &&
            !list_kept_times(state->profile, rank, scopes, &times))
            kept = NULL;
        else
            kept[i] = keeps_time_of_rank(state, rank, own->start_ns, own->start_ns) &&
                      (!state->is_range_stack_in ||
                       wp_interval_set_meets(&times, interval_of(own->start_ns, own->start_ns)));
    }
    free(times.items);
    return kept;
}

wp_status wp_filter_related_events(const struct wp_filter_state *state,
                                   const struct wp_kept_events **events, struct wp_error *err)
{
    const struct wp_profile *profile = state->profile;
    const struct wp_activity *activity = &profile->activity;
    struct wp_kept_events *kept = WP_NEW(state->arena, struct wp_kept_events, 1);
    bool *copies = WP_NEW(state->arena, bool, activity->copies.count);
    bool *calls = WP_NEW(state->arena, bool, activity->calls.count);
    bool *scopes = WP_NEW(state->arena, bool, activity->scopes.count);
    WP_TRY_ALLOC(kept && copies && calls && scopes, err);
    bool names_kernels = state->names_kernels;
    bool names_gpu_events = names_kernels || state->names_queues;
    for (size_t i = 0; !names_gpu_events && i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        calls[i] = keeps_host_event(state, call->thread, call->range_stack, call->start_ns,
                                    call->start_ns);
    }
    for (size_t i = 0; profile->dispatches.call && i < state->count; i++)
        if (profile->dispatches.call[state->kept[i]] != WP_NONE)
            calls[profile->dispatches.call[state->kept[i]]] = true;
    for (size_t i = 0; !names_kernels && i < activity->copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[i];
        copies[i] =
            (!state->step || state->step->of_copy[i] == state->step->step) &&
            !state->is_queue_out[copy->queue] && is_in_range_stack(state, copy->range_stack) &&
            is_in_time(state, wp_rank_index(profile, wp_queue_at(profile, copy->queue)->rank),
                       copy->start_ns, copy->start_ns);
        if (copies[i] && copy->call != WP_NONE)
            calls[copy->call] = true;
    }
    for (size_t i = 0; i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        scopes[i] = keeps_host_event(state, scope->thread, scope->range_stack, scope->start_ns,
                                     scope->end_ns);
    }
    const bool *frames = kept_frames(state, scopes);
    const bool *allocations = kept_allocations(state, scopes);
    WP_TRY_ALLOC(frames && allocations, err);
    *kept = (struct wp_kept_events){copies, calls, scopes, frames, allocations, state->is_rank_out};
    *events = kept;
    return WP_OK;
}
