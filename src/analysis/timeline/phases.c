#include "analysis/timeline/phases.h"

#include <math.h>

#include "analysis/thresholds.h"

enum {
    MIN_STEPS = 3
};

/* When and how often a kernel, or one launch config, was dispatched. */
struct wp_lifetime {
    size_t first, last; /* indexes into the events' order */
    double count, time_ns;
    size_t last_number, period, repeats; /* these count the dispatches of a phase */
};

struct finder {
    const struct wp_gpu_events *events;
    const struct wp_profile *profile;
    struct wp_arena *arena;
    struct wp_lifetime *kernels, *launches;
    int64_t origin_ns;
};

/* Returns the launch config of an event, or WP_NONE unless it is a selected compute kernel. */
static uint32_t launch_at(const struct finder *finder, size_t at)
{
    const struct wp_gpu_events *events = finder->events;
    uint32_t dispatch = wp_gpu_events_dispatch(events, at);
    if (dispatch == WP_NONE || (events->is_selected && !events->is_selected[dispatch]))
        return WP_NONE;
    uint32_t launch = finder->profile->dispatches.config[dispatch];
    return events->use_of_launch[launch] == WP_USE_KERNELS ? launch : WP_NONE;
}

/* Adds a part of the order to the launch configs, and returns its number of dispatches. */
static size_t take_launches(struct finder *finder, size_t first, size_t end)
{
    const struct wp_profile *profile = finder->profile;
    size_t number = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t launch = launch_at(finder, i);
        if (launch == WP_NONE)
            continue;
        struct wp_lifetime *lifetime = &finder->launches[launch];
        size_t period = number - lifetime->last_number;
        /* The commonest period, by majority vote. */
        if (lifetime->count > 0 && lifetime->repeats == 0)
            lifetime->period = period;
        if (lifetime->count > 0)
            lifetime->repeats =
                period == lifetime->period ? lifetime->repeats + 1 : lifetime->repeats - 1;
        lifetime->first = lifetime->count++ > 0 ? lifetime->first : i;
        lifetime->last = i;
        lifetime->last_number = number++;
        lifetime->time_ns +=
            profile->dispatches.duration_ns[wp_gpu_events_dispatch(finder->events, i)];
    }
    return number;
}

/* Fills in the lifetimes for a part of the order, and returns its number of dispatches. */
static size_t find_lifetimes(struct finder *finder, size_t first, size_t end)
{
    const struct wp_profile *profile = finder->profile;
    memset(finder->kernels, 0, profile->kernels.keys.count * sizeof *finder->kernels);
    memset(finder->launches, 0, profile->launch_configs.keys.count * sizeof *finder->launches);
    size_t number = take_launches(finder, first, end);
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++) {
        const struct wp_lifetime *shape = &finder->launches[l];
        struct wp_lifetime *lifetime = &finder->kernels[wp_launch_config_at(profile, l)->kernel];
        if (shape->count == 0)
            continue;
        lifetime->first =
            lifetime->count > 0 ? WP_MIN(lifetime->first, shape->first) : shape->first;
        lifetime->last = WP_MAX(lifetime->last, shape->last);
        lifetime->count += shape->count;
        lifetime->time_ns += shape->time_ns;
    }
    return number;
}

/* Rates a cut: the smaller of the shares of time in kernels that run only before or after it. */
static double rate_cut(const struct finder *finder, size_t cut)
{
    struct wp_lifetime sides[3] = {{0}}; /* before the cut, after it, and across it */
    for (size_t k = 0; k < finder->profile->kernels.keys.count; k++) {
        const struct wp_lifetime *lifetime = &finder->kernels[k];
        struct wp_lifetime *side = &sides[lifetime->first >= cut ? 1 : 2];
        if (lifetime->last < cut)
            side = &sides[0];
        side->time_ns += lifetime->time_ns;
        side->count += lifetime->count >= MIN_STEPS ? lifetime->count : 0;
    }
    return fmin(sides[0].count, sides[1].count) < WP_LIMIT(PHASE_LAUNCHES)
               ? 0
               : fmin(sides[0].time_ns, sides[1].time_ns) /
                     (sides[0].time_ns + sides[1].time_ns + sides[2].time_ns);
}

/* Returns where the current lifetimes part into two phases, or 0 if they do not. */
static size_t best_cut(const struct finder *finder)
{
    size_t count = finder->profile->kernels.keys.count;
    double total_ns = 0;
    for (size_t k = 0; k < count; k++)
        total_ns += finder->kernels[k].time_ns;
    size_t cut = 0;
    double best = WP_SHARE(PHASE_SHARE);
    for (size_t k = 0; k < count; k++) {
        const struct wp_lifetime *lifetime = &finder->kernels[k];
        double rating = lifetime->time_ns >= WP_SHARE(WORTH_SHOWING) * total_ns
                            ? rate_cut(finder, lifetime->first)
                            : 0;
        cut = rating > best ? lifetime->first : cut;
        best = fmax(best, rating);
    }
    return cut;
}

/* Returns which of two launch configs is fitter to begin each step. `anchor` may be WP_NONE. */
static uint32_t better_anchor(const struct finder *finder, uint32_t anchor, uint32_t launch,
                              size_t kernel_count)
{
    const struct wp_lifetime *lifetime = &finder->launches[launch];
    const struct wp_lifetime *best = anchor == WP_NONE ? NULL : &finder->launches[anchor];
    bool is_regular = lifetime->repeats + 1 >= MIN_STEPS && lifetime->period > 1 &&
                      (double)((lifetime->repeats + 1) * lifetime->period) >=
                          WP_SHARE(STEP_COVER) * (double)kernel_count;
    return is_regular && (!best || lifetime->period > best->period ||
                          (lifetime->period == best->period && lifetime->first < best->first))
               ? launch
               : anchor;
}

/* Returns the launch config that begins each step, or WP_NONE. */
static uint32_t find_anchor(const struct finder *finder, size_t kernel_count)
{
    uint32_t anchor = WP_NONE;
    for (uint32_t l = 0; l < finder->profile->launch_configs.keys.count; l++)
        anchor = better_anchor(finder, anchor, l, kernel_count);
    return anchor;
}

static wp_status list_steps(const struct finder *finder, uint32_t anchor, struct wp_phase *phase,
                            struct wp_error *err)
{
    const struct wp_lifetime *lifetime = &finder->launches[anchor];
    size_t count = (size_t)lifetime->count;
    double *starts_ns = WP_NEW(finder->arena, double, count + 1);
    double *lengths_ns = WP_NEW(finder->arena, double, count);
    WP_TRY_ALLOC(starts_ns && lengths_ns, err);
    for (size_t i = lifetime->first, step = 0; i <= lifetime->last; i++)
        if (launch_at(finder, i) == anchor)
            starts_ns[step++] = (double)(finder->events->order[i].key - finder->origin_ns);
    starts_ns[count] = phase->to_ns;
    for (size_t step = 0; step + 1 < count; step++)
        lengths_ns[step] = starts_ns[step + 1] - starts_ns[step];
    wp_sort_doubles(lengths_ns, count - 1);
    phase->step_count = count;
    phase->step_kernels = (double)lifetime->period;
    phase->step_ns = lengths_ns[(count - 1) / 2];
    phase->step_starts_ns = starts_ns;
    return WP_OK;
}

static double short_gaps_in(const struct wp_gpu_events *events, size_t first, size_t end)
{
    double total_ns = 0;
    int64_t reach_ns = events->order[first].key;
    for (size_t i = first; i < end; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(events, i);
        double gap_ns = (double)(event.start_ns - reach_ns);
        total_ns += gap_ns > 0 && gap_ns <= WP_NS(LONG_GAP) ? gap_ns : 0;
        reach_ns = WP_MAX(reach_ns, event.end_ns);
    }
    return total_ns;
}

/* Splits a part of the order into at most `max_count` phases. */
static wp_status add_phases(struct finder *finder, size_t first, size_t end, size_t max_count,
                            struct wp_phases *phases, struct wp_error *err)
{
    size_t kernel_count = find_lifetimes(finder, first, end);
    size_t cut = max_count > 1 ? best_cut(finder) : 0;
    if (cut > first) {
        WP_TRY(add_phases(finder, first, cut, max_count / 2, phases, err));
        return add_phases(finder, cut, end, max_count / 2, phases, err);
    }
    if (kernel_count == 0)
        return WP_OK;
    struct wp_phase *phase = &phases->items[phases->count++];
    *phase = (struct wp_phase){
        .from_ns = (double)(finder->events->order[first].key - finder->origin_ns),
        .to_ns = (double)(wp_gpu_event_at(finder->events, end - 1).end_ns - finder->origin_ns),
        .kernel_count = (double)kernel_count,
        .short_gaps_ns = max_count < WP_MAX_PHASES ? short_gaps_in(finder->events, first, end) : 0};
    for (uint32_t k = 0; k < finder->profile->kernels.keys.count; k++)
        if (finder->kernels[k].time_ns > finder->kernels[phase->kernel].time_ns)
            phase->kernel = k;
    uint32_t anchor = find_anchor(finder, kernel_count);
    return anchor == WP_NONE ? WP_OK : list_steps(finder, anchor, phase, err);
}

static wp_status start_finder(const struct wp_gpu_events *events, struct wp_arena *arena,
                              struct finder *finder, struct wp_error *err)
{
    const struct wp_profile *profile = events->selection->profile;
    *finder = (struct finder){
        .events = events,
        .profile = profile,
        .arena = arena,
        .kernels = WP_NEW(arena, struct wp_lifetime, profile->kernels.keys.count),
        .launches = WP_NEW(arena, struct wp_lifetime, profile->launch_configs.keys.count)};
    WP_TRY_ALLOC(finder->kernels && finder->launches, err);
    return WP_OK;
}

/* The parts of one marked step are phases only if it wraps whole loops, as of decoding. */
static bool are_parts_of_a_step(const struct wp_phases *phases, struct wp_steady steady)
{
    bool has_repeats = false;
    for (size_t p = 0; p < phases->count; p++)
        has_repeats |= phases->items[p].step_count > 0;
    return phases->count > 1 && steady.step_count == 1 && (steady.is_training || !has_repeats);
}

wp_status wp_find_phases(const struct wp_gpu_events *events, struct wp_steady steady,
                         struct wp_arena *arena, struct wp_phases *phases, struct wp_error *err)
{
    struct finder finder;
    int64_t end_ns;
    phases->count = 0;
    phases->has_marked_steps = steady.step_count > 0;
    WP_TRY(start_finder(events, arena, &finder, err));
    if (!wp_rank_span(finder.profile, events->rank, &finder.origin_ns, &end_ns))
        return WP_OK;
    WP_TRY(add_phases(&finder, steady.first, steady.end, WP_MAX_PHASES, phases, err));
    if (!are_parts_of_a_step(phases, steady))
        return WP_OK;
    phases->count = 0;
    return add_phases(&finder, steady.first, steady.end, 1, phases, err);
}

struct wp_lifetime *wp_room_for_repeats(const struct wp_profile *profile, struct wp_arena *arena)
{
    return WP_NEW(arena, struct wp_lifetime, profile->launch_configs.keys.count);
}

/* A profile may have far more launch configs than a step has events, so this goes by those. */
wp_status wp_find_repeats(const struct wp_gpu_events *events, struct wp_lifetime *room,
                          struct wp_arena *arena, struct wp_phase *phase, struct wp_error *err)
{
    *phase = (struct wp_phase){0};
    if (events->count == 0)
        return WP_OK;
    struct finder finder = {events, events->selection->profile, arena, NULL,
                            room,   events->order->key};
    size_t kernel_count = take_launches(&finder, 0, events->count);
    uint32_t anchor = WP_NONE;
    for (size_t i = 0; i < events->count; i++) {
        uint32_t launch = launch_at(&finder, i);
        if (launch != WP_NONE && room[launch].first == i)
            anchor = better_anchor(&finder, anchor, launch, kernel_count);
    }
    phase->to_ns = (double)(wp_gpu_event_at(events, events->count - 1).end_ns - finder.origin_ns);
    wp_status status = anchor == WP_NONE ? WP_OK : list_steps(&finder, anchor, phase, err);
    for (size_t i = 0; i < events->count; i++)
        if (launch_at(&finder, i) != WP_NONE)
            room[launch_at(&finder, i)] = (struct wp_lifetime){0};
    return status;
}

wp_status wp_phases_of(const struct wp_selection *selection, struct wp_arena *arena,
                       struct wp_phases *phases, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_gpu_events events;
    wp_status status = wp_gpu_events_start(selection, arena, &events, err);
    phases->count = 0;
    for (size_t r = 0; status == WP_OK && r < profile->ranks.count && phases->count == 0; r++) {
        if (!profile->ranks.items[r].has_timeline)
            continue;
        status = wp_gpu_events_load_rank(&events, &profile->ranks.items[r], err);
        struct wp_steady steady;
        if (status == WP_OK)
            status = wp_steady_part(&events, &steady, err);
        if (status == WP_OK)
            status = wp_find_phases(&events, steady, arena, phases, err);
    }
    wp_gpu_events_free(&events);
    return status;
}
