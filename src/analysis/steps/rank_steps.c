#include "analysis/steps/rank_steps.h"

#include <math.h>

#include "analysis/thresholds.h"
#include "analysis/timeline/phases.h"

static wp_status list_marked(const struct wp_gpu_events *events, struct wp_arena *arena,
                             struct wp_rank_steps *steps, struct wp_error *err)
{
    struct wp_marked_steps marked;
    WP_TRY(wp_marked_steps_of(events, arena, &marked, err));
    *steps = (struct wp_rank_steps){WP_NEW(arena, struct wp_rank_step, marked.count), marked.count,
                                    marked.of_event, marked.are_doubtful};
    WP_TRY_ALLOC(steps->items, err);
    for (size_t s = 0; s < marked.count; s++)
        steps->items[s] = (struct wp_rank_step){
            marked.items[s],
            .times.host_ns = (double)(marked.items[s].end_ns - marked.items[s].start_ns),
            .name =
                wp_intern_text(&events->selection->profile->activity.names, marked.items[s].name)};
    return WP_OK;
}

/* The repeats are those of all the work, whatever is selected, as --step numbers them so. */
static wp_status list_repeats(const struct wp_gpu_events *events, int64_t origin_ns,
                              struct wp_arena *arena, struct wp_rank_steps *steps,
                              struct wp_error *err)
{
    const struct wp_profile *profile = events->selection->profile;
    struct wp_selection whole = {profile, .count = profile->dispatches.count};
    struct wp_gpu_events all = *events;
    all.selection = &whole;
    all.is_selected = NULL;
    struct wp_steady steady;
    struct wp_phases phases;
    WP_TRY(wp_steady_part(&all, &steady, err));
    WP_TRY(wp_find_phases(&all, steady, arena, &phases, err));
    WP_ARRAY(struct wp_rank_step) found = {0};
    for (uint32_t p = 0; p < phases.count; p++) {
        const double *starts_ns = phases.items[p].step_starts_ns;
        for (size_t s = 0; s < phases.items[p].step_count; s++) {
            int64_t end_ns = origin_ns + (int64_t)starts_ns[s + 1];
            struct wp_rank_step step = {{origin_ns + (int64_t)starts_ns[s], end_ns, end_ns - 1,
                                         WP_NONE, WP_NO_MARKER, .follows_on = s > 0},
                                        .times.host_ns = NAN,
                                        .phase = p + 1};
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &found, step), err);
        }
    }
    uint32_t *of_event = WP_NEW(arena, uint32_t, events->count);
    WP_TRY_ALLOC(of_event, err);
    for (uint32_t i = 0, s = 0; i < events->count; i++) {
        int64_t start_ns = events->order[i].key;
        while (s < found.count && found.items[s].marked.end_ns <= start_ns)
            s++;
        of_event[i] = s < found.count && found.items[s].marked.start_ns <= start_ns ? s : WP_NONE;
    }
    *steps = (struct wp_rank_steps){found.items, found.count, .of_event = of_event};
    return WP_OK;
}

/* Tells whether an event stands for work from before the recording, which the host waited for. */
static bool is_earlier_work(const struct wp_gpu_events *events, size_t at)
{
    const struct wp_activity *activity = &events->selection->profile->activity;
    const struct wp_rank *rank = events->rank;
    size_t index = events->order[at].index - rank->dispatches.count - rank->copies.count;
    uint32_t call =
        activity->unrecorded_intervals.items[rank->unrecorded_intervals.first + index].call;
    return call != WP_NONE && activity->calls.items[call].kind != WP_CALL_GRAPH_LAUNCH;
}

struct span {
    int64_t from_ns, to_ns;
};

/* Returns when a step could begin that follows no other. Its first event is at `at`. */
static int64_t start_of(const struct wp_gpu_events *events, size_t at, int64_t marked_ns,
                        int64_t reach_ns)
{
    int64_t start_ns = events->order[at].key;
    int64_t launch_ns = wp_launch_ns_of(events, at);
    /* Work that starts long after its launch has queued, even if the trace lacks what ran before.
     */
    if (launch_ns != WP_NO_TIME &&
        (double)(start_ns - launch_ns) > fmax(WP_NS(WARM_UP), (double)(launch_ns - marked_ns)))
        return start_ns;
    return WP_MIN(WP_MAX(marked_ns, reach_ns), start_ns);
}

static void add_work(const struct wp_gpu_events *events, struct wp_rank_steps *steps,
                     struct span *spans)
{
    int64_t reach_ns = INT64_MIN;
    for (size_t i = 0; i < events->count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(events, i);
        uint32_t s = steps->of_event[i];
        if (s != WP_NONE) {
            struct wp_rank_step *step = &steps->items[s];
            if (!step->has_work)
                spans[s].from_ns = start_of(events, i, step->marked.start_ns, reach_ns);
            if (event.use == WP_USE_UNRECORDED && is_earlier_work(events, i))
                spans[s].from_ns = event.end_ns;
            spans[s].to_ns = WP_MAX(spans[s].to_ns, event.end_ns);
            step->has_work = true;
            if (event.use < WP_USE_FILTERED) {
                step->is_selected = true;
                step->times.gpu_ns += (double)(event.end_ns - event.start_ns);
                step->times.kernel_count += wp_gpu_events_dispatch(events, i) != WP_NONE ? 1 : 0;
            }
        }
        reach_ns = WP_MAX(reach_ns, event.end_ns);
    }
}

/*
 * Only steps with work are numbered. Where that was dropped while reading, a call stands for it. A
 * survey presumes that all had some.
 */
static void add_dropped_work(const struct wp_gpu_events *events, struct wp_rank_steps *steps)
{
    const struct wp_profile *profile = events->selection->profile;
    struct wp_slice own = wp_calls_of_rank(profile, events->rank);
    for (size_t i = own.first; i < own.first + own.count; i++) {
        const struct wp_call *call = &profile->activity.calls.items[i];
        if (call->work_of_step == 0)
            continue;
        size_t begun =
            wp_begun_by(steps->items, steps->count, sizeof *steps->items, call->start_ns);
        if (begun > 0 && call->start_ns <= steps->items[begun - 1].marked.last_launch_ns)
            steps->items[begun - 1].has_work = true;
    }
    for (size_t s = 0; profile->is_survey && s < steps->count; s++)
        steps->items[s].has_work = true;
}

/* The spans must be in order, and not overlap. */
static void take_off_busy_time(const struct wp_gpu_events *events, struct wp_rank_steps *steps,
                               const struct span *spans)
{
    int64_t reach_ns = INT64_MIN;
    for (size_t i = 0, first = 0; i < events->count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(events, i);
        if (event.end_ns <= reach_ns)
            continue;
        int64_t from_ns = WP_MAX(event.start_ns, reach_ns);
        reach_ns = event.end_ns;
        while (first < steps->count && spans[first].to_ns <= from_ns)
            first++;
        for (size_t s = first; s < steps->count && spans[s].from_ns < reach_ns; s++) {
            struct wp_step_times *times = &steps->items[s].times;
            double busy_ns =
                (double)(WP_MIN(reach_ns, spans[s].to_ns) - WP_MAX(from_ns, spans[s].from_ns));
            times->idle_ns -= busy_ns;
            if (event.use == WP_USE_UNRECORDED)
                times->unrecorded_ns += busy_ns;
        }
    }
}

wp_status wp_rank_steps_of(const struct wp_gpu_events *events, bool are_marked,
                           struct wp_arena *arena, struct wp_rank_steps *steps,
                           struct wp_error *err)
{
    const struct wp_profile *profile = events->selection->profile;
    int64_t origin_ns;
    int64_t end_ns;
    *steps = (struct wp_rank_steps){0};
    if (!wp_rank_span(profile, events->rank, &origin_ns, &end_ns))
        return WP_OK;
    WP_TRY(are_marked ? list_marked(events, arena, steps, err)
                      : list_repeats(events, origin_ns, arena, steps, err));
    if (steps->count == 0)
        return WP_OK;
    struct span *spans = WP_NEW(arena, struct span, steps->count);
    WP_TRY_ALLOC(spans, err);
    for (size_t s = 0; s < steps->count; s++)
        spans[s] = (struct span){steps->items[s].marked.start_ns, steps->items[s].marked.end_ns};
    add_work(events, steps, spans);
    if (profile->kept_times)
        add_dropped_work(events, steps);
    for (size_t s = 0; s < steps->count; s++) {
        struct wp_rank_step *step = &steps->items[s];
        if (s > 0 && ((step->marked.follows_on && step[-1].has_work) ||
                      spans[s].from_ns < spans[s - 1].to_ns))
            spans[s].from_ns = spans[s - 1].to_ns;
        spans[s].to_ns = WP_MAX(spans[s].to_ns, spans[s].from_ns);
        step->rank = (uint32_t)(events->rank - profile->ranks.items);
        step->times.from_ns = (double)(spans[s].from_ns - origin_ns);
        step->times.idle_ns = step->times.wall_ns = (double)(spans[s].to_ns - spans[s].from_ns);
    }
    take_off_busy_time(events, steps, spans);
    return WP_OK;
}

/* Returns the range around a dispatch or its operator if that marks a step, and else WP_NONE. */
static uint32_t step_around(const struct wp_profile *profile, size_t dispatch)
{
    const struct wp_scope *scopes = profile->activity.scopes.items;
    uint32_t scope = profile->dispatches.scope[dispatch];
    if (scope != WP_NONE && scopes[scope].kind == WP_SCOPE_OPERATOR)
        scope = scopes[scope].outer;
    return scope != WP_NONE && wp_marks_step(profile, scopes[scope].name) ? scope : WP_NONE;
}

wp_status wp_rank_steps_of_totals(const struct wp_selection *selection, uint32_t rank_index,
                                  struct wp_arena *arena, struct wp_rank_steps *steps,
                                  struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_slice own = profile->ranks.items[rank_index].dispatches;
    WP_ARRAY(struct wp_rank_step) found = {0};
    uint32_t *of_event = WP_NEW(arena, uint32_t, own.count);
    WP_TRY_ALLOC(of_event, err);
    for (uint32_t i = 0, last = WP_NONE; i < own.count; i++) {
        uint32_t scope = step_around(profile, own.first + i);
        if (scope != WP_NONE && scope != last) {
            const struct wp_scope *range = &profile->activity.scopes.items[last = scope];
            struct wp_rank_step step = {
                {range->start_ns, range->end_ns, range->end_ns - 1, range->name,
                 profile->markers[range->name], .thread = range->thread},
                {.from_ns = NAN, .idle_ns = NAN, .host_ns = NAN},
                .name = wp_intern_text(&profile->activity.names, range->name),
                .rank = rank_index,
                .has_work = true};
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &found, step), err);
        }
        of_event[i] = scope == WP_NONE ? WP_NONE : (uint32_t)found.count - 1;
        if (scope != WP_NONE)
            found.items[of_event[i]].times.wall_ns +=
                fmax(profile->dispatches.duration_ns[own.first + i], 0);
    }
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        if (d < own.first || d - own.first >= own.count || of_event[d - own.first] == WP_NONE)
            continue;
        struct wp_rank_step *step = &found.items[of_event[d - own.first]];
        step->is_selected = true;
        step->times.gpu_ns += fmax(profile->dispatches.duration_ns[d], 0);
        step->times.kernel_count += wp_dispatch_weight(&profile->dispatches, d);
    }
    *steps = (struct wp_rank_steps){found.items, found.count, .of_event = of_event};
    return WP_OK;
}
