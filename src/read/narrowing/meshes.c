#include "read/narrowing/meshes.h"

#include <stdlib.h>

#include "base/order.h"

enum {
    MAX_FOR_STEPS =
        100000 /* kernels and copies of one process that are kept only for their steps */
};

static bool is_empty(struct wp_stretch time)
{
    return time.start_ns > time.end_ns;
}

static bool box_meets(const struct wp_outline_box *box, struct wp_stretch time)
{
    return !is_empty(time) && wp_meets_stretch(time, box->time.start_ns, box->time.end_ns);
}

static size_t count_in(const struct wp_outline *outline, struct wp_stretch time)
{
    size_t count = 0;
    for (size_t i = 0; i < outline->boxes.count; i++)
        count += box_meets(&outline->boxes.items[i], time) ? outline->boxes.items[i].count : 0;
    return count;
}

/* Adds the ids of the events at that time. Returns false when memory runs out. */
static bool take_ids(const struct wp_outline *outline, struct wp_stretch time, wp_interval_set *ids)
{
    for (size_t i = 0; i < outline->boxes.count; i++) {
        const struct wp_outline_box *box = &outline->boxes.items[i];
        if (box->ids.first <= box->ids.last && box_meets(box, time) && !WP_PUSH(ids, box->ids))
            return false;
    }
    wp_interval_set_join(ids);
    return true;
}

/* Widens a time over the events with these ids. */
static void cover_ids(const struct wp_outline *outline, const wp_interval_set *ids,
                      struct wp_stretch *time)
{
    for (size_t i = 0; i < outline->boxes.count; i++) {
        const struct wp_outline_box *box = &outline->boxes.items[i];
        if (box->ids.first <= box->ids.last && wp_interval_set_meets(ids, box->ids))
            wp_widen_stretch(time, box->time.start_ns, box->time.end_ns);
    }
}

/* Widens a time over the work just before and after it, which bounds the gaps at its edges. */
static struct wp_stretch with_neighbours(const struct wp_outline *outline, struct wp_stretch time)
{
    const struct wp_stretch *before = NULL;
    const struct wp_stretch *after = NULL;
    for (size_t i = 0; i < outline->boxes.count; i++) {
        const struct wp_stretch *own = &outline->boxes.items[i].time;
        if (own->end_ns < time.start_ns && (!before || own->end_ns > before->end_ns))
            before = own;
        if (own->start_ns > time.end_ns && (!after || own->start_ns < after->start_ns))
            after = own;
    }
    return (struct wp_stretch){before ? before->end_ns : INT64_MIN,
                               after ? after->start_ns : INT64_MAX};
}

/* The times that the filter asks for on one clock. Each is all time if that filter is not given. */
struct wanted {
    struct wp_stretch by_time, by_range;
};

/* Widens a time over the events of `to` that have the ids of those of `from` in that time. */
static wp_status follow_ids(const struct wp_outline *from, const struct wp_outline *to,
                            struct wp_stretch *time, struct wp_error *err)
{
    wp_interval_set ids = {0};
    bool is_sound = take_ids(from, *time, &ids);
    if (is_sound)
        cover_ids(to, &ids, time);
    free(ids.items);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

/*
 * Widens a time over the steps that it meets, and over the one before, at whose end they begin. A
 * range that only ends a step may lie later.
 */
static struct wp_stretch with_steps(const struct wp_profile *survey, uint32_t number,
                                    struct wp_stretch time)
{
    struct wp_slice own =
        wp_scopes_of_rank(survey, &survey->ranks.items[wp_rank_index(survey, number)]);
    struct wp_stretch wide = time;
    int64_t earlier_ns = INT64_MIN;
    int64_t later_ns = INT64_MAX;
    for (size_t i = own.first; survey->markers && i < own.first + own.count; i++) {
        const struct wp_scope *scope = &survey->activity.scopes.items[i];
        bool is_end = survey->markers[scope->name].role == WP_MARKS_END;
        if (!is_end && !wp_marks_step(survey, scope->name))
            continue;
        if (scope->end_ns < time.start_ns)
            earlier_ns = WP_MAX(earlier_ns, scope->start_ns);
        else if (scope->start_ns <= time.end_ns)
            wp_widen_stretch(&wide, scope->start_ns, scope->end_ns);
        else if (is_end)
            later_ns = WP_MIN(later_ns, scope->end_ns);
    }
    bool has_steps = wide.start_ns < time.start_ns || wide.end_ns > time.end_ns ||
                     earlier_ns != INT64_MIN || later_ns != INT64_MAX;
    if (has_steps)
        wp_widen_stretch(&wide, earlier_ns, later_ns == INT64_MAX ? wide.end_ns : later_ns);
    return wide;
}

/* Has the sieve keep a sign of work in each marked step, from which the steps are numbered. */
static wp_status list_step_edges(const struct wp_profile *survey, struct wp_sieve *sieve,
                                 struct wp_error *err)
{
    struct wp_mesh *mesh = &sieve->mesh;
    for (size_t r = 0; r < sieve->ranks.count; r++) {
        size_t rank = wp_rank_index(survey, sieve->ranks.items[r]);
        struct wp_slice own = wp_scopes_of_rank(survey, &survey->ranks.items[rank]);
        for (size_t i = own.first; i < own.first + own.count; i++) {
            const struct wp_scope *scope = &survey->activity.scopes.items[i];
            if (wp_marks_step(survey, scope->name) ||
                survey->markers[scope->name].role == WP_MARKS_END)
                WP_TRY_ALLOC(WP_PUSH(&mesh->step_edges, scope->start_ns) &&
                                 WP_PUSH(&mesh->step_edges, scope->end_ns + 1),
                             err);
        }
    }
    wp_sort(mesh->step_edges.items, mesh->step_edges.count, sizeof(int64_t), wp_by_start);
    WP_TRY_ALLOC(take_ids(&sieve->gpu_outline, WP_ALL_TIME, &mesh->working_ids), err);
    return WP_OK;
}

/* `steps` is the survey if whole steps are wanted, and else NULL. */
static wp_status set_mesh(struct wp_sieve *sieve, struct wanted wanted,
                          const struct wp_profile *steps, struct wp_error *err)
{
    struct wp_mesh *mesh = &sieve->mesh;
    if (steps && steps->markers)
        WP_TRY(list_step_edges(steps, sieve, err));
    /* What a range launched may run long after it. */
    WP_TRY(follow_ids(&sieve->host_outline, &sieve->gpu_outline, &wanted.by_range, err));
    struct wp_stretch time = {WP_MAX(wanted.by_time.start_ns, wanted.by_range.start_ns),
                              WP_MIN(wanted.by_time.end_ns, wanted.by_range.end_ns)};
    if (is_empty(time))
        return WP_OK;
    if (steps && steps->markers) {
        struct wp_stretch narrow = time;
        WP_TRY(follow_ids(&sieve->gpu_outline, &sieve->host_outline, &time, err));
        struct wp_stretch launched = time;
        for (size_t r = 0; r < sieve->ranks.count; r++) {
            struct wp_stretch own = with_steps(steps, sieve->ranks.items[r], launched);
            wp_widen_stretch(&time, own.start_ns, own.end_ns);
        }
        WP_TRY(follow_ids(&sieve->host_outline, &sieve->gpu_outline, &time, err));
        if (count_in(&sieve->gpu_outline, time) >
            count_in(&sieve->gpu_outline, narrow) + MAX_FOR_STEPS) {
            time = narrow;
            sieve->all->cuts_steps = true;
        }
    }
    mesh->host_time = mesh->gpu_time = with_neighbours(&sieve->gpu_outline, time);
    WP_TRY_ALLOC(take_ids(&sieve->gpu_outline, mesh->gpu_time, &mesh->ids) &&
                     take_ids(&sieve->host_outline, mesh->gpu_time, &mesh->ids),
                 err);
    cover_ids(&sieve->host_outline, &mesh->ids, &mesh->host_time);
    return WP_OK;
}

static wp_status want_times(const struct wp_profile *survey, const wp_strings *typed,
                            struct wanted *ranks, struct wp_error *err)
{
    struct wp_interval all = {UINT64_MAX, 0};
    for (size_t i = 0; i < typed->count; i++) {
        struct wp_interval window;
        WP_TRY(wp_parse_window(typed->items[i], &window, err));
        all = (struct wp_interval){WP_MIN(all.first, window.first), WP_MAX(all.last, window.last)};
    }
    for (size_t r = 0; r < survey->ranks.count; r++) {
        int64_t origin_ns;
        int64_t end_ns;
        ranks[r].by_time = typed->count > 0 ? WP_NO_STRETCH : WP_ALL_TIME;
        if (typed->count == 0 || !survey->ranks.items[r].has_timeline ||
            !wp_rank_span(survey, &survey->ranks.items[r], &origin_ns, &end_ns))
            continue;
        /* The host may work on after the GPU, and a time beyond that selects all of this. */
        uint64_t length_ns = (uint64_t)end_ns - (uint64_t)origin_ns;
        ranks[r].by_time =
            (struct wp_stretch){all.first > length_ns ? end_ns : origin_ns + (int64_t)all.first,
                                all.last > length_ns ? INT64_MAX : origin_ns + (int64_t)all.last};
    }
    return WP_OK;
}

static wp_status want_ranges(const struct wp_profile *survey, const wp_strings *names,
                             struct wp_arena *arena, struct wanted *ranks, struct wp_error *err)
{
    const struct wp_activity *activity = &survey->activity;
    for (size_t r = 0; r < survey->ranks.count; r++)
        ranks[r].by_range = names->count > 0 ? WP_NO_STRETCH : WP_ALL_TIME;
    if (names->count == 0)
        return WP_OK;
    bool *marks;
    WP_TRY(wp_mark_chosen_scopes(survey, names, arena, &marks, err));
    for (size_t i = 0; i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        size_t rank = wp_rank_index(survey, wp_rank_of_thread(activity, scope->thread));
        if (marks[scope->name])
            wp_widen_stretch(&ranks[rank].by_range, scope->start_ns, scope->end_ns);
    }
    return WP_OK;
}

static wp_status choose_times(const struct wp_profile *survey, const struct wp_filter *filter,
                              bool keeps_steps, struct wp_sieves *sieves, struct wp_arena *arena,
                              struct wp_error *err)
{
    struct wanted *ranks = WP_NEW(arena, struct wanted, survey->ranks.count);
    WP_TRY_ALLOC(ranks, err);
    WP_TRY(want_ranges(survey, &filter->ranges, arena, ranks, err));
    WP_TRY(want_times(survey, &filter->times, ranks, err));
    for (size_t i = 0; i < sieves->list.count; i++) {
        struct wp_sieve *sieve = sieves->list.items[i];
        struct wanted all = {WP_NO_STRETCH, WP_NO_STRETCH};
        for (size_t r = 0; r < sieve->ranks.count; r++) {
            struct wanted own = ranks[wp_rank_index(survey, sieve->ranks.items[r])];
            wp_widen_stretch(&all.by_time, own.by_time.start_ns, own.by_time.end_ns);
            wp_widen_stretch(&all.by_range, own.by_range.start_ns, own.by_range.end_ns);
        }
        WP_TRY(set_mesh(sieve, all, keeps_steps ? survey : NULL, err));
    }
    return WP_OK;
}

/* Where nothing asks what ran beside them, only the selected dispatches are needed. */
static wp_status choose_dispatches(const struct wp_profile *survey, const struct wp_filter *filter,
                                   struct wp_sieves *sieves, struct wp_arena *arena,
                                   struct wp_error *err)
{
    struct wp_dispatch_choice *choice = &sieves->choice;
    bool *marks = WP_NEW(arena, bool, survey->kernels.keys.count);
    WP_TRY_ALLOC(marks, err);
    struct wp_kernel_list list = {&survey->kernels, survey->kernel_order, "", arena};
    WP_TRY(wp_mark_kernels(&list, filter, marks, err));
    for (size_t k = 0; k < survey->kernels.keys.count; k++)
        WP_TRY_ALLOC(!marks[k] ||
                         wp_intern_add(&choice->kernels, survey->kernels.keys.items[k]) != WP_NONE,
                     err);
    WP_TRY(wp_parse_intervals(&filter->dispatch_ids, &choice->ids, err));
    WP_TRY(wp_parse_intervals(&filter->streams, &choice->streams, err));
    /* Our own tracers' devices are numbered anew once all processes are read. */
    if (!wp_is_own_trace(survey))
        WP_TRY(wp_parse_intervals(&filter->gpus, &choice->gpus, err));
    for (size_t i = 0; i < sieves->list.count; i++)
        sieves->list.items[i]->mesh.gpu_time = WP_ALL_TIME;
    return WP_OK;
}

wp_status wp_set_meshes(const struct wp_profile *survey, const struct wp_filter *filter,
                        enum wp_mesh_width width, struct wp_sieves *sieves, struct wp_error *err)
{
    struct wp_arena arena = {0};
    wp_status status =
        width == WP_ONLY_DISPATCHES
            ? choose_dispatches(survey, filter, sieves, &arena, err)
            : choose_times(survey, filter, width == WP_WITH_STEPS, sieves, &arena, err);
    wp_arena_free(&arena);
    for (size_t i = 0; i < sieves->list.count; i++) {
        wp_outline_free(&sieves->list.items[i]->gpu_outline);
        wp_outline_free(&sieves->list.items[i]->host_outline);
    }
    return status;
}

static wp_status count_dropped(const struct wp_sieves *sieves, const bool *is_rank_out,
                               struct wp_profile *profile, struct wp_totals *totals,
                               struct wp_error *err)
{
    for (size_t i = 0; i < sieves->list.count; i++) {
        const struct wp_sieve *sieve = sieves->list.items[i];
        size_t out = 0;
        for (size_t r = 0; is_rank_out && r < sieve->ranks.count; r++)
            out += is_rank_out[wp_rank_index(profile, sieve->ranks.items[r])] ? 1 : 0;
        if (out > 0 && out < sieve->ranks.count)
            return wp_fail(err, WP_ERR_ENOUGH, "a sieve does not count its ranks apart");
        for (size_t d = 0; d < sieve->dropped.count; d++) {
            const struct wp_dropped_kernel *dropped = &sieve->dropped.items[d];
            uint32_t kernel = wp_intern_find(&profile->kernels, dropped->name);
            if (kernel == WP_NONE)
                continue;
            totals[kernel].count += out > 0 ? 0 : (double)dropped->count;
            totals[kernel].total_ns += out > 0 ? 0 : dropped->time_ns;
            profile->dropped_dispatches += dropped->count;
        }
    }
    return WP_OK;
}

static wp_status number_kernels(const struct wp_sieves *sieves, wp_strings ranks,
                                struct wp_profile *profile, struct wp_arena *arena,
                                struct wp_error *err)
{
    struct wp_selection chosen;
    wp_status status = wp_select(profile, &(struct wp_filter){.ranks = ranks}, arena, &chosen, err);
    if (status == WP_ERR_MEMORY)
        return status;
    /* A wrong --rank is refused when the filter is applied. */
    const bool *is_rank_out = status == WP_OK && chosen.kept ? chosen.kept->is_rank_out : NULL;
    struct wp_totals *totals = WP_NEW(arena, struct wp_totals, profile->kernels.keys.count);
    WP_TRY_ALLOC(totals, err);
    if (sieves)
        WP_TRY(count_dropped(sieves, is_rank_out, profile, totals, err));
    return wp_rank_kernels_with(profile, is_rank_out, totals, err);
}

wp_status wp_number_kernels(const struct wp_sieves *sieves, wp_strings ranks,
                            struct wp_profile *profile, struct wp_error *err)
{
    struct wp_arena arena = {0};
    wp_status status = number_kernels(sieves, ranks, profile, &arena, err);
    wp_arena_free(&arena);
    return status;
}
