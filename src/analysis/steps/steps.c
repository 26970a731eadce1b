#include "analysis/steps/steps.h"

#include <math.h>

#include "analysis/steps/layers.h"
#include "analysis/steps/step_sums.h"

struct merger {
    const struct wp_selection *selection;
    struct wp_arena *arena;
    struct wp_summed_steps sums;
    struct wp_gpu_events events;
    WP_ARRAY(struct wp_rank_step) parts;
    uint32_t *of_dispatch, *of_copy; /* at first they hold indexes into the parts */
    bool are_doubtful;               /* on some rank, and then there are none */
};

static wp_status add_parts(struct merger *merger, const struct wp_rank *rank,
                           struct wp_rank_steps *own, struct wp_error *err)
{
    WP_TRY(wp_add_rank_steps(&merger->sums, rank, own->items, own->count, err));
    for (size_t s = 0; s < own->count; s++)
        WP_TRY_ALLOC(WP_ARENA_PUSH(merger->arena, &merger->parts, own->items[s]), err);
    return WP_OK;
}

static wp_status add_rank(struct merger *merger, struct wp_arena *scratch, struct wp_error *err)
{
    const struct wp_gpu_events *events = &merger->events;
    struct wp_rank_steps own;
    WP_TRY(wp_rank_steps_of(events, merger->sums.are_marked, scratch, &own, err));
    if (own.count == 0)
        return WP_OK;
    merger->are_doubtful |= own.are_doubtful;
    uint32_t first = (uint32_t)merger->parts.count;
    WP_TRY(add_parts(merger, events->rank, &own, err));
    for (size_t i = 0; i < events->count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(events, i);
        double time_ns = event.use < WP_USE_FILTERED ? (double)(event.end_ns - event.start_ns) : 0;
        uint32_t dispatch = wp_gpu_events_dispatch(events, i);
        const struct wp_copy *copy = wp_gpu_events_copy(events, i);
        merger->sums.gpu_ns += time_ns;
        if (own.of_event[i] == WP_NONE)
            merger->sums.outside_ns += time_ns;
        else if (dispatch != WP_NONE)
            merger->of_dispatch[dispatch] = first + own.of_event[i];
        else if (copy)
            merger->of_copy[copy - events->selection->profile->activity.copies.items] =
                first + own.of_event[i];
    }
    return WP_OK;
}

static wp_status add_totals(struct merger *merger, uint32_t rank_index, struct wp_arena *scratch,
                            struct wp_error *err)
{
    const struct wp_selection *selection = merger->selection;
    struct wp_slice dispatches = selection->profile->ranks.items[rank_index].dispatches;
    struct wp_rank_steps own;
    WP_TRY(wp_rank_steps_of_totals(selection, rank_index, scratch, &own, err));
    uint32_t first = (uint32_t)merger->parts.count;
    WP_TRY(add_parts(merger, &selection->profile->ranks.items[rank_index], &own, err));
    for (size_t i = 0; i < dispatches.count; i++)
        if (own.of_event[i] != WP_NONE)
            merger->of_dispatch[dispatches.first + i] = first + own.of_event[i];
    return WP_OK;
}

/* Adds up the selected time of totals, once all their ranks are in. */
static void count_totals(struct merger *merger)
{
    const struct wp_selection *selection = merger->selection;
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        double time_ns = fmax(selection->profile->dispatches.duration_ns[d], 0);
        merger->sums.gpu_ns += time_ns;
        merger->sums.outside_ns += merger->of_dispatch[d] == WP_NONE ? time_ns : 0;
    }
}

static void lead_to_steps(uint32_t *indexes, size_t count, const struct wp_rank_step *parts)
{
    for (size_t i = 0; i < count; i++)
        indexes[i] = indexes[i] == WP_NONE ? WP_NONE : parts[indexes[i]].step;
}

/* Finishes the steps, and has the parts, dispatches and copies lead to them. */
static wp_status merge_parts(struct merger *merger, bool wants_all_layers, struct wp_steps *steps,
                             struct wp_error *err)
{
    const struct wp_profile *profile = merger->selection->profile;
    const struct wp_summed_steps *sums = &merger->sums;
    struct wp_rank_step *parts = merger->parts.items;
    WP_TRY(wp_finish_steps(sums, merger->arena, steps, err));
    wp_attach_step_parts(sums, parts, merger->parts.count, merger->arena, steps);
    WP_TRY(wp_arena_status(merger->arena, err));
    if (steps->count == 0)
        return WP_OK;
    lead_to_steps(merger->of_dispatch, profile->dispatches.count, parts);
    lead_to_steps(merger->of_copy, profile->activity.copies.count, parts);
    steps->of_dispatch = merger->of_dispatch;
    steps->of_copy = merger->of_copy;
    if (wp_has_timeline(profile))
        WP_TRY(wp_find_layers(&merger->events, wants_all_layers, steps, err));
    wp_take_median_layers(steps);
    return WP_OK;
}

static wp_status merge_ranks(struct merger *merger, struct wp_error *err)
{
    const struct wp_profile *profile = merger->selection->profile;
    memset(merger->of_dispatch, 0xff, profile->dispatches.count * sizeof(uint32_t));
    memset(merger->of_copy, 0xff, profile->activity.copies.count * sizeof(uint32_t));
    WP_TRY(wp_gpu_events_start(merger->selection, merger->arena, &merger->events, err));
    bool has_totals = merger->sums.are_marked && profile->dispatches.totals &&
                      profile->dispatches.scope && !wp_has_timeline(profile);
    for (uint32_t r = 0; r < profile->ranks.count; r++) {
        if (profile->ranks.items[r].has_timeline)
            WP_TRY(wp_gpu_events_load_rank(&merger->events, &profile->ranks.items[r], err));
        else if (!has_totals)
            continue;
        struct wp_arena scratch = {0};
        wp_status status =
            has_totals ? add_totals(merger, r, &scratch, err) : add_rank(merger, &scratch, err);
        wp_arena_free(&scratch);
        WP_TRY(status);
    }
    if (has_totals)
        count_totals(merger);
    return WP_OK;
}

wp_status wp_find_steps_as(const struct wp_selection *selection, struct wp_step_options options,
                           struct wp_arena *arena, struct wp_steps *steps, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    *steps = (struct wp_steps){.are_marked = options.are_marked};
    /* What repeats can only be told from all kernels. */
    if (profile->lacks_steps || (options.are_marked ? !profile->markers : !!profile->kept_times))
        return WP_OK;
    struct merger merger = {selection, arena, .sums.are_marked = options.are_marked,
                            .of_dispatch = WP_NEW(arena, uint32_t, profile->dispatches.count),
                            .of_copy = WP_NEW(arena, uint32_t, profile->activity.copies.count)};
    WP_TRY_ALLOC(merger.of_dispatch && merger.of_copy, err);
    wp_status status = merge_ranks(&merger, err);
    if (status == WP_OK && !merger.are_doubtful)
        status = merge_parts(&merger, options.wants_all_layers, steps, err);
    wp_gpu_events_free(&merger.events);
    wp_summed_steps_free(&merger.sums);
    return status;
}

wp_status wp_find_steps(const struct wp_selection *selection, struct wp_arena *arena,
                        struct wp_steps *steps, struct wp_error *err)
{
    WP_TRY(wp_find_steps_as(selection, (struct wp_step_options){.are_marked = true}, arena, steps,
                            err));
    return steps->count > 0
               ? WP_OK
               : wp_find_steps_as(selection, (struct wp_step_options){0}, arena, steps, err);
}

/* The part must stand among all those of its rank. */
static struct wp_stretch needed_for(const struct wp_profile *profile, const struct wp_steps *steps,
                                    const struct wp_rank_step *part)
{
    struct wp_stretch needed = {part->marked.start_ns, part->marked.last_launch_ns};
    /* Its wall time begins when the step before has ended. */
    if (part > steps->parts && part[-1].rank == part->rank)
        needed.start_ns = WP_MIN(needed.start_ns, part[-1].marked.end_ns);
    int64_t origin_ns;
    int64_t end_ns;
    if (profile->is_survey ||
        !wp_rank_span(profile, &profile->ranks.items[part->rank], &origin_ns, &end_ns))
        return needed;
    /* Work that names no call goes with the work before it, so more may follow what was kept. */
    if (part->times.from_ns + part->times.wall_ns <
        (double)profile->kept_times[part->rank].end_ns - (double)origin_ns)
        return needed;
    bool is_last = part + 1 == steps->parts + steps->part_count || part[1].rank != part->rank;
    int64_t kept_ns = profile->kept_times[part->rank].end_ns;
    needed.end_ns = is_last || kept_ns == INT64_MAX
                        ? INT64_MAX
                        : WP_MAX(part[1].marked.last_launch_ns, kept_ns + 1);
    return needed;
}

wp_status wp_stretch_steps(const struct wp_selection *selection, size_t number,
                           wp_step_stretches *stretches, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_arena arena = {0};
    struct wp_steps steps;
    wp_status status = wp_find_steps_as(selection, (struct wp_step_options){.are_marked = true},
                                        &arena, &steps, err);
    for (size_t p = 0; status == WP_OK && p < steps.part_count; p++) {
        const struct wp_rank_step *part = &steps.parts[p];
        if (part->step == WP_NONE)
            continue;
        struct wp_step_stretch own = {part->rank,
                                      part->step,
                                      {part->marked.start_ns, part->marked.last_launch_ns},
                                      needed_for(profile, &steps, part),
                                      number > 0 ? part->step + 1 == WP_MIN(number, steps.count)
                                                 : !profile->is_survey &&
                                                       steps.items[part->step].is_selected};
        status = WP_PUSH(stretches, own) ? WP_OK : wp_fail_memory(err);
    }
    wp_arena_free(&arena);
    return status;
}

wp_status wp_filter_of_step(const struct wp_profile *profile, const struct wp_steps *steps,
                            uint32_t index, struct wp_arena *arena, struct wp_step_filter *filter,
                            struct wp_error *err)
{
    struct wp_host_window *windows = WP_NEW(arena, struct wp_host_window, profile->ranks.count);
    WP_TRY_ALLOC(windows, err);
    for (size_t p = 0; p < steps->part_count; p++) {
        const struct wp_rank_step *part = &steps->parts[p];
        if (part->step == index)
            windows[part->rank] =
                (struct wp_host_window){part->marked.start_ns, part->marked.last_launch_ns + 1};
    }
    *filter = (struct wp_step_filter){index, steps->of_dispatch, steps->of_copy, windows};
    return WP_OK;
}
