#include "analysis/timeline/marked_steps.h"

#include <math.h>

#include "analysis/thresholds.h"

enum {
    FAR_FEWER = 10
};

int64_t wp_launch_ns_of(const struct wp_gpu_events *events, size_t at)
{
    const struct wp_profile *profile = events->selection->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    uint32_t dispatch = wp_gpu_events_dispatch(events, at);
    uint32_t call = wp_gpu_events_call(events, at);
    if (call != WP_NONE)
        return profile->activity.calls.items[call].start_ns;
    if (dispatch == WP_NONE || !all->scope || all->scope[dispatch] == WP_NONE)
        return WP_NO_TIME;
    /* A range that is no step may have begun many steps ago. */
    const struct wp_scope *scope = &profile->activity.scopes.items[all->scope[dispatch]];
    bool is_telling = scope->kind == WP_SCOPE_OPERATOR || wp_marks_step(profile, scope->name);
    return is_telling && !wp_profile_note_on(profile, WP_NOTE_RANGES_BY_TIME) ? scope->start_ns
                                                                              : WP_NO_TIME;
}

/* Returns how many of the steps have begun by this time. */
static size_t begun_by(const struct wp_marked_steps *steps, int64_t time_ns)
{
    return steps->items ? wp_begun_by(steps->items, steps->count, sizeof *steps->items, time_ns)
                        : 0;
}

uint32_t wp_step_at(const struct wp_marked_steps *steps, int64_t time_ns)
{
    size_t begun = begun_by(steps, time_ns);
    return begun > 0 && time_ns <= steps->items[begun - 1].last_launch_ns ? (uint32_t)begun - 1
                                                                          : WP_NONE;
}

static int by_start_and_length(const void *left, const void *right)
{
    const struct wp_marked_step *a = left;
    const struct wp_marked_step *b = right;
    if (a->start_ns != b->start_ns)
        return WP_ORDER(a->start_ns, b->start_ns);
    return a->end_ns != b->end_ns ? WP_ORDER(b->end_ns, a->end_ns) : WP_ORDER(a->name, b->name);
}

struct finder {
    const struct wp_gpu_events *events;
    const struct wp_profile *profile;
    struct wp_arena *arena;
    struct wp_slice scopes;
};

/* Lists the outermost markers of one role. */
static struct wp_marked_steps markers_of(const struct finder *finder, enum wp_marker_role role)
{
    const struct wp_profile *profile = finder->profile;
    WP_ARRAY(struct wp_marked_step) found = {0};
    for (size_t i = 0; i < finder->scopes.count; i++) {
        const struct wp_scope *scope = &profile->activity.scopes.items[finder->scopes.first + i];
        if (profile->markers[scope->name].role == role)
            (void)WP_ARENA_PUSH(finder->arena, &found,
                                (struct wp_marked_step){scope->start_ns, scope->end_ns,
                                                        scope->end_ns, scope->name,
                                                        .marker = profile->markers[scope->name],
                                                        .thread = scope->thread});
    }
    wp_sort(found.items, found.count, sizeof *found.items, by_start_and_length);
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++)
        if (kept == 0 || found.items[i].end_ns > found.items[kept - 1].end_ns)
            found.items[kept++] = found.items[i];
    return (struct wp_marked_steps){found.items, .count = kept};
}

/* A turn of the loop is a step only if it has no part in one of an engine. */
static struct wp_marked_steps with_loops(const struct finder *finder, struct wp_marked_steps steps)
{
    struct wp_marked_steps loops = markers_of(finder, WP_MARKS_LOOP);
    struct wp_marked_steps all = {
        WP_NEW(finder->arena, struct wp_marked_step, steps.count + loops.count), .count = 0};
    for (size_t i = 0; all.items && i < steps.count; i++)
        all.items[all.count++] = steps.items[i];
    for (size_t i = 0; all.items && i < loops.count; i++) {
        size_t begun = begun_by(&steps, loops.items[i].end_ns - 1);
        if (begun == 0 || steps.items[begun - 1].end_ns <= loops.items[i].start_ns)
            all.items[all.count++] = loops.items[i];
    }
    wp_sort(all.items, all.count, sizeof *all.items, by_start_and_length);
    return all;
}

static bool is_among_dropped(const struct wp_gpu_events *events, struct wp_gpu_event event)
{
    return wp_is_among_dropped(events->selection->profile, events->rank, event.start_ns,
                               event.end_ns);
}

/* Counts the launches before each end, and returns the time of the first. */
static int64_t count_launches(const struct finder *finder, const struct wp_marked_steps *ends,
                              size_t *launches)
{
    const struct wp_gpu_events *events = finder->events;
    const struct wp_profile *profile = finder->profile;
    int64_t first_ns = ends->items[0].start_ns;
    for (size_t i = 0; i < events->count; i++) {
        int64_t launch_ns = wp_launch_ns_of(events, i);
        launch_ns = launch_ns == WP_NO_TIME ? events->order[i].key : launch_ns;
        first_ns = WP_MIN(first_ns, launch_ns);
        if (!profile->kept_times && wp_step_at(ends, launch_ns) == WP_NONE)
            launches[begun_by(ends, launch_ns)]++;
    }
    struct wp_slice own = wp_calls_of_rank(profile, events->rank);
    for (size_t i = own.first; profile->kept_times && i < own.first + own.count; i++) {
        const struct wp_call *call = &profile->activity.calls.items[i];
        if (call->work_of_step == 0)
            continue;
        first_ns = WP_MIN(first_ns, call->start_ns);
        if (wp_step_at(ends, call->start_ns) == WP_NONE)
            launches[begun_by(ends, call->start_ns)] += call->work_of_step;
    }
    /* A survey can only guess, from the time between the ends. */
    for (size_t i = 0; profile->is_survey && i < ends->count; i++)
        launches[i] = (size_t)WP_MAX(
            ends->items[i].start_ns - (i > 0 ? ends->items[i - 1].end_ns : first_ns), 0);
    return first_ns;
}

static size_t least_for_step(size_t most_launches)
{
    return (most_launches + FAR_FEWER - 1) / FAR_FEWER;
}

/*
 * Makes steps that each reach from one end marker to the next. A program with several optimizers
 * launches next to nothing between their markers, and those end one step together.
 */
static struct wp_marked_steps by_their_ends(const struct finder *finder)
{
    struct wp_marked_steps ends = markers_of(finder, WP_MARKS_END);
    size_t *launches = WP_NEW(finder->arena, size_t, ends.count + 1);
    if (!launches || ends.count == 0)
        return (struct wp_marked_steps){0};
    int64_t start_ns = count_launches(finder, &ends, launches);
    size_t most = 0;
    /* The first step may hold the launches of start-up. */
    for (size_t i = ends.count > 2 ? 1 : 0; i < ends.count; i++)
        most = WP_MAX(most, launches[i]);
    const struct wp_profile *profile = finder->profile;
    size_t uncounted = profile->kept_times && !profile->is_survey
                           ? profile->uncounted_work[finder->events->rank - profile->ranks.items]
                           : 0;
    size_t count = 0;
    for (size_t i = 0; i < ends.count; i++) {
        struct wp_marked_step end = ends.items[i];
        /* All of the uncounted work may belong to this step, or to the largest. */
        ends.are_doubtful |= i > 0 && launches[i] < least_for_step(most + uncounted) &&
                             launches[i] + uncounted >= least_for_step(most);
        if (count == 0 || launches[i] >= least_for_step(most)) {
            end.start_ns = count == 0 ? start_ns : ends.items[count - 1].end_ns + 1;
            ends.items[count++] = end;
        }
        ends.items[count - 1].end_ns = ends.items[count - 1].last_launch_ns = end.end_ns;
    }
    ends.count = count;
    return ends;
}

/*
 * What lies between two steps of a loop or an engine belongs to them, unless it is so long that the
 * program waited or did something else. A marker that tells no kind covers only itself.
 */
static void close_gaps(struct wp_marked_steps *steps, struct wp_arena *arena)
{
    double *gaps_ns = WP_NEW(arena, double, steps->count);
    if (!gaps_ns || steps->count < 2)
        return;
    for (size_t i = 1; i < steps->count; i++)
        gaps_ns[i - 1] = fmax((double)(steps->items[i].start_ns - steps->items[i - 1].end_ns), 0);
    wp_sort_doubles(gaps_ns, steps->count - 1);
    double usual_ns = gaps_ns[(steps->count - 2) / 2];
    usual_ns = steps->count > 2 || usual_ns <= WP_NS(PAUSE) ? usual_ns : 0;
    double pause_ns = fmax(WP_NS(PAUSE), WP_LIMIT(PAUSE_FACTOR) * usual_ns);
    for (size_t i = 0; i < steps->count; i++) {
        struct wp_marked_step *step = &steps->items[i];
        if (step->marker.role == WP_MARKS_STEP && step->marker.kind == WP_STEP_OTHER)
            continue;
        if (i + 1 < steps->count && (double)(step[1].start_ns - step->end_ns) <= pause_ns) {
            step[1].follows_on = true;
            step->last_launch_ns = step[1].start_ns - 1;
        } else if (step->marker.role == WP_MARKS_STEP) {
            step->last_launch_ns += (int64_t)fmin(usual_ns, (double)(WP_LATEST_NS - step->end_ns));
        }
    }
}

/* Takes what the ranges inside each step tell of it. A sole marker inside gives it its name. */
static void look_inside(const struct finder *finder, struct wp_marked_steps *steps)
{
    const struct wp_profile *profile = finder->profile;
    struct inner {
        uint32_t count, name;
    } *inner = WP_NEW(finder->arena, struct inner, steps->count);
    for (size_t i = 0; inner && i < finder->scopes.count; i++) {
        const struct wp_scope *scope = &profile->activity.scopes.items[finder->scopes.first + i];
        const struct wp_step_marker *marker = &profile->markers[scope->name];
        bool tells = marker->role != WP_MARKS_PART || marker->kind != WP_STEP_OTHER;
        uint32_t s = tells ? wp_step_at(steps, scope->start_ns) : WP_NONE;
        if (s == WP_NONE || scope->name == steps->items[s].name)
            continue;
        steps->items[s].compiles |= marker->role == WP_MARKS_COMPILING;
        if (marker->role == WP_MARKS_STEP)
            inner[s] = (struct inner){inner[s].count + 1, scope->name};
        else if (marker->role == WP_MARKS_PART || marker->role == WP_MARKS_END)
            wp_complete_marker(&steps->items[s].marker, marker);
    }
    for (size_t s = 0; inner && s < steps->count; s++) {
        if (inner[s].count != 1)
            continue;
        steps->items[s].name = inner[s].name;
        wp_complete_marker(&steps->items[s].marker, &profile->markers[inner[s].name]);
    }
}

static bool begins_process(const struct wp_gpu_events *events, size_t at)
{
    return events->rank->later_processes.count > 0 && at > 0 &&
           wp_processes_before(events->rank, events->order[at].key) !=
               wp_processes_before(events->rank, events->order[at - 1].key);
}

/*
 * An event whose launch is unknown goes with the one before it, so what was launched before the
 * recording began is in no step. Where no kernel's launch is known, events go by when they ran; as
 * the GPU lags, a step also has what follows its marker or its work at once.
 */
static void assign_events(const struct wp_gpu_events *events, struct wp_marked_steps *steps)
{
    bool has_launches = false;
    for (size_t i = 0; !has_launches && i < events->count; i++)
        has_launches = wp_gpu_events_dispatch(events, i) != WP_NONE &&
                       wp_launch_ns_of(events, i) != WP_NO_TIME;
    uint32_t step = WP_NONE;
    int64_t reach_ns = 0;
    for (size_t i = 0; i < events->count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(events, i);
        int64_t launch_ns = wp_launch_ns_of(events, i);
        if (launch_ns != WP_NO_TIME) {
            step = wp_step_at(steps, launch_ns);
        } else if (!has_launches) {
            uint32_t last = (uint32_t)begun_by(steps, event.start_ns) - 1;
            int64_t end_ns = last == WP_NONE ? 0 : steps->items[last].last_launch_ns;
            end_ns = step == last ? WP_MAX(end_ns, reach_ns) : end_ns;
            step = (double)(event.start_ns - end_ns) < WP_NS(WARM_UP) ? last : WP_NONE;
        } else if (is_among_dropped(events, event) || begins_process(events, i)) {
            step = WP_NONE;
        }
        steps->of_event[i] = step;
        reach_ns = i == 0 ? event.end_ns : WP_MAX(reach_ns, event.end_ns);
    }
}

wp_status wp_marked_steps_of(const struct wp_gpu_events *events, struct wp_arena *arena,
                             struct wp_marked_steps *steps, struct wp_error *err)
{
    const struct wp_profile *profile = events->selection->profile;
    *steps = (struct wp_marked_steps){0};
    if (!profile->markers)
        return WP_OK;
    struct finder finder = {events, profile, arena, wp_scopes_of_rank(profile, events->rank)};
    struct wp_marked_steps found = with_loops(&finder, markers_of(&finder, WP_MARKS_STEP));
    found = found.count > 0 ? found : by_their_ends(&finder);
    if (found.count == 0)
        return wp_arena_status(arena, err);
    close_gaps(&found, arena);
    look_inside(&finder, &found);
    found.of_event = WP_NEW(arena, uint32_t, events->count);
    WP_TRY(wp_arena_status(arena, err));
    assign_events(events, &found);
    *steps = found;
    return WP_OK;
}
