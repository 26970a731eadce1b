#include "analysis/steps/step_details.h"

#include "analysis/timeline/steady.h"

/* The steps of one rank, in the order of time. */
struct rank_parts {
    const struct wp_rank_step *items;
    struct wp_step_split *splits;
    size_t count;
    int64_t origin_ns;
};

static double end_of(const struct wp_rank_step *part)
{
    return part->times.from_ns + part->times.wall_ns;
}

/* Gives each step, under `use`, the time that events of that use or an earlier one cover. */
static void cover(const struct wp_gpu_events *events, struct rank_parts parts, enum wp_time_use use)
{
    int64_t reach_ns = INT64_MIN;
    for (size_t i = 0, first = 0; i < events->count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(events, i);
        if (event.use > use || event.end_ns <= reach_ns)
            continue;
        double from_ns = (double)(WP_MAX(event.start_ns, reach_ns) - parts.origin_ns);
        double to_ns = (double)((reach_ns = event.end_ns) - parts.origin_ns);
        while (first < parts.count && end_of(&parts.items[first]) <= from_ns)
            first++;
        for (size_t s = first; s < parts.count && parts.items[s].times.from_ns < to_ns; s++)
            parts.splits[s].uses_ns[use] += WP_MIN(to_ns, end_of(&parts.items[s])) -
                                            WP_MAX(from_ns, parts.items[s].times.from_ns);
    }
}

static void split_by_use(const struct wp_gpu_events *events, struct rank_parts parts)
{
    unsigned present = 1U << WP_USE_IDLE;
    for (size_t i = 0; i < events->count; i++)
        present |= 1U << wp_gpu_event_at(events, i).use;
    for (enum wp_time_use use = 0; use < WP_USE_IDLE; use++)
        if (present & 1U << use)
            cover(events, parts, use);
    for (size_t s = 0; s < parts.count; s++) {
        double *uses_ns = parts.splits[s].uses_ns;
        double earlier_ns = 0;
        uses_ns[WP_USE_IDLE] = parts.items[s].times.wall_ns;
        for (size_t use = 0; use < WP_USES; use++)
            if (present & 1U << use)
                earlier_ns += uses_ns[use] -= earlier_ns;
    }
}

/* Repeats need no such marks, since they are only sought in the steady part. */
static wp_status mark_warm_up(const struct wp_gpu_events *events, struct rank_parts parts,
                              struct wp_error *err)
{
    struct wp_steady steady;
    WP_TRY(wp_steady_part(events, &steady, err));
    for (size_t s = 0; s < parts.count && steady.first < steady.end; s++)
        parts.splits[s].is_warm_up =
            end_of(&parts.items[s]) <= (double)(events->order[steady.first].key - parts.origin_ns);
    return WP_OK;
}

static wp_status split_ranks(struct wp_gpu_events *events, const struct wp_steps *steps,
                             struct wp_step_split *splits, struct wp_error *err)
{
    const struct wp_profile *profile = events->selection->profile;
    for (size_t first = 0, end = 0; first < steps->part_count; first = end) {
        const struct wp_rank *rank = &profile->ranks.items[steps->parts[first].rank];
        while (end < steps->part_count && steps->parts[end].rank == steps->parts[first].rank)
            end++;
        struct rank_parts parts = {steps->parts + first, splits + first, .count = end - first};
        int64_t end_ns;
        /* Totals have only the time of their kernels. */
        if (!rank->has_timeline || !wp_rank_span(profile, rank, &parts.origin_ns, &end_ns)) {
            for (size_t s = 0; s < parts.count; s++) {
                const struct wp_step_times *times = &parts.items[s].times;
                parts.splits[s].uses_ns[WP_USE_KERNELS] = times->gpu_ns;
                parts.splits[s].uses_ns[WP_USE_FILTERED] = times->wall_ns - times->gpu_ns;
            }
            continue;
        }
        WP_TRY(wp_gpu_events_load_rank(events, rank, err));
        split_by_use(events, parts);
        if (steps->are_marked)
            WP_TRY(mark_warm_up(events, parts, err));
    }
    return WP_OK;
}

static wp_status tally_kernels(const struct wp_selection *selection, const struct wp_steps *steps,
                               const bool *is_wanted, struct wp_time_tally *tally,
                               struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_rank *rank = profile->ranks.items;
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        uint32_t step = steps->of_dispatch[d];
        while (d >= rank->dispatches.first + rank->dispatches.count)
            rank++;
        if (step != WP_NONE && is_wanted[step] && steps->items[step].rank == rank->number)
            WP_TRY(
                wp_tally_add(tally,
                             (struct wp_tally_item){step, wp_launch_config_of(profile, d)->kernel,
                                                    fmax(profile->dispatches.duration_ns[d], 0),
                                                    wp_dispatch_weight(&profile->dispatches, d)},
                             err));
    }
    return WP_OK;
}

wp_status wp_step_details(const struct wp_selection *selection, const struct wp_steps *steps,
                          struct wp_step_request request, struct wp_arena *arena,
                          struct wp_step_details *details, struct wp_error *err)
{
    details->splits = WP_NEW(arena, struct wp_step_split, steps->part_count);
    WP_TRY_ALLOC(details->splits, err);
    struct wp_gpu_events events;
    struct wp_time_tally tally = {0};
    wp_status status = wp_gpu_events_start(selection, arena, &events, err);
    if (status == WP_OK)
        status = split_ranks(&events, steps, details->splits, err);
    wp_gpu_events_free(&events);
    if (status == WP_OK)
        status = tally_kernels(selection, steps, request.is_wanted, &tally, err);
    if (status == WP_OK)
        status = wp_tally_largest(&tally, request.most_kernels, arena, &details->kernels, err);
    wp_tally_free(&tally);
    return status;
}
