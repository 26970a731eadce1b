#include "read/narrowing/meshes.h"

#include <stdlib.h>

#include "base/order.h"

enum {
    FEW_FOR_PARTNERS = 2000 /* GPU events that a short time may always be widened by */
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
    return WP_OK;
}

static wp_status ask_for(struct wp_sieve *sieve, struct wanted wanted, struct wp_error *err)
{
    /* What a range launched may run long after it. */
    WP_TRY(follow_ids(&sieve->host_outline, &sieve->gpu_outline, &wanted.by_range, err));
    sieve->asked = (struct wp_stretch){WP_MAX(wanted.by_time.start_ns, wanted.by_range.start_ns),
                                       WP_MIN(wanted.by_time.end_ns, wanted.by_range.end_ns)};
    sieve->asked = is_empty(sieve->asked) ? WP_NO_STRETCH : sieve->asked;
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
                              struct wp_sieves *sieves, struct wp_arena *arena,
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
        WP_TRY(ask_for(sieve, all, err));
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

wp_status wp_aim_sieves(const struct wp_profile *survey, const struct wp_filter *filter,
                        enum wp_sieve_aim aim, struct wp_sieves *sieves, struct wp_error *err)
{
    for (size_t i = 0; i < sieves->list.count; i++) {
        sieves->list.items[i]->asked = WP_NO_STRETCH;
        if (survey->markers && aim != WP_AIM_AT_DISPATCHES)
            WP_TRY(list_step_edges(survey, sieves->list.items[i], err));
    }
    struct wp_arena arena = {0};
    wp_status status = WP_OK;
    if (aim == WP_AIM_AT_DISPATCHES)
        status = choose_dispatches(survey, filter, sieves, &arena, err);
    else if (aim == WP_AIM_AT_TIMES)
        status = choose_times(survey, filter, sieves, &arena, err);
    wp_arena_free(&arena);
    return status;
}

/* Returns those of the rank with this number. */
static struct wp_slice steps_of_rank(const struct wp_profile *profile,
                                     const wp_step_stretches *steps, uint32_t number)
{
    size_t rank = wp_rank_index(profile, number);
    struct wp_slice own = {0};
    for (size_t high = steps->count; own.first < high;) {
        size_t middle = own.first + (high - own.first) / 2;
        if (steps->items[middle].rank < rank)
            own.first = middle + 1;
        else
            high = middle;
    }
    while (own.first + own.count < steps->count && steps->items[own.first + own.count].rank == rank)
        own.count++;
    return own;
}

/* Work that names no call goes with the work before it, so this widens a time back to some that
 * does. */
static wp_status reach_linked_work(const struct wp_sieve *sieve, struct wp_stretch *time,
                                   struct wp_error *err)
{
    wp_interval_set ids = {0};
    bool is_sound = take_ids(&sieve->host_outline, WP_ALL_TIME, &ids);
    int64_t latest_ns = INT64_MIN;
    for (size_t i = 0; is_sound && i < sieve->gpu_outline.boxes.count; i++) {
        const struct wp_outline_box *box = &sieve->gpu_outline.boxes.items[i];
        if (box->time.start_ns <= time->start_ns && box->ids.first <= box->ids.last &&
            wp_interval_set_meets(&ids, box->ids))
            latest_ns = WP_MAX(latest_ns, box->time.start_ns);
    }
    free(ids.items);
    time->start_ns = latest_ns == INT64_MIN ? time->start_ns : latest_ns;
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static wp_status mark_asked_steps(const struct wp_profile *survey, const struct wp_sieve *sieve,
                                  const wp_step_stretches *steps, bool *is_asked,
                                  struct wp_error *err)
{
    struct wp_stretch launched = sieve->asked;
    if (is_empty(launched))
        return WP_OK;
    WP_TRY(reach_linked_work(sieve, &launched, err));
    WP_TRY(follow_ids(&sieve->gpu_outline, &sieve->host_outline, &launched, err));
    for (size_t r = 0; r < sieve->ranks.count; r++) {
        struct wp_slice own = steps_of_rank(survey, steps, sieve->ranks.items[r]);
        const struct wp_rank *rank =
            &survey->ranks.items[wp_rank_index(survey, sieve->ranks.items[r])];
        bool has_calls = wp_calls_of_rank(survey, rank).count > 0;
        for (size_t s = own.first; s < own.first + own.count; s++) {
            struct wp_stretch time = steps->items[s].launches;
            /* Without calls, a step may have all that runs until the next begins. */
            if (!has_calls)
                time.end_ns = s + 1 < own.first + own.count ? steps->items[s + 1].launches.start_ns
                                                            : INT64_MAX;
            is_asked[steps->items[s].step] |=
                wp_meets_stretch(launched, time.start_ns, time.end_ns);
        }
    }
    return WP_OK;
}

wp_status wp_choose_asked_steps(const struct wp_profile *survey, const struct wp_sieves *sieves,
                                wp_step_stretches *steps, struct wp_error *err)
{
    bool *is_asked = calloc(steps->count + 1, sizeof *is_asked);
    wp_status status = is_asked ? WP_OK : wp_fail_memory(err);
    for (size_t i = 0; status == WP_OK && i < sieves->list.count; i++)
        status = mark_asked_steps(survey, sieves->list.items[i], steps, is_asked, err);
    for (size_t s = 0; status == WP_OK && s < steps->count; s++)
        steps->items[s].is_chosen |= is_asked[steps->items[s].step];
    free(is_asked);
    return status;
}

/* Gives the time that is asked for, with the chosen steps and all that they launched. */
static wp_status with_steps(const struct wp_profile *profile, const struct wp_sieve *sieve,
                            const wp_step_stretches *steps, struct wp_stretch *time,
                            struct wp_error *err)
{
    *time = WP_NO_STRETCH;
    for (size_t r = 0; r < sieve->ranks.count; r++) {
        struct wp_slice own = steps_of_rank(profile, steps, sieve->ranks.items[r]);
        for (size_t s = own.first; s < own.first + own.count; s++)
            if (steps->items[s].is_chosen)
                wp_widen_stretch(time, steps->items[s].needed.start_ns,
                                 steps->items[s].needed.end_ns);
    }
    WP_TRY(follow_ids(&sieve->host_outline, &sieve->gpu_outline, time, err));
    wp_widen_stretch(time, sieve->asked.start_ns, sieve->asked.end_ns);
    return WP_OK;
}

/*
 * Widens a time to that of all ranks, in case they share a clock, and to the collectives beside it.
 * That is where its collectives have their other parts, and what made a rank late for them.
 */
static struct wp_stretch with_partners(const struct wp_sieve *sieve, struct wp_stretch time,
                                       struct wp_stretch of_job)
{
    size_t most = 2 * count_in(&sieve->gpu_outline, time) + FEW_FOR_PARTNERS;
    if (count_in(&sieve->gpu_outline, of_job) <= most)
        time = of_job;
    struct wp_stretch beside = with_neighbours(&sieve->collective_outline, time);
    return !is_empty(time) && count_in(&sieve->gpu_outline, beside) <= 2 * most ? beside : time;
}

/* The mesh has the time that is needed so far. */
static wp_status finish_mesh(struct wp_sieve *sieve, struct wp_stretch of_job, struct wp_error *err)
{
    struct wp_mesh *mesh = &sieve->mesh;
    struct wp_stretch time = sieve->all->keeps_collectives
                                 ? with_partners(sieve, mesh->gpu_time, of_job)
                                 : mesh->gpu_time;
    mesh->ids.count = 0;
    mesh->host_time = mesh->gpu_time =
        is_empty(time) ? WP_NO_STRETCH : with_neighbours(&sieve->gpu_outline, time);
    WP_TRY_ALLOC(take_ids(&sieve->gpu_outline, mesh->gpu_time, &mesh->ids) &&
                     take_ids(&sieve->host_outline, mesh->gpu_time, &mesh->ids),
                 err);
    cover_ids(&sieve->host_outline, &mesh->ids, &mesh->host_time);
    return WP_OK;
}

wp_status wp_set_meshes(const struct wp_profile *profile, const wp_step_stretches *steps,
                        struct wp_sieves *sieves, size_t *most_for_steps, struct wp_error *err)
{
    struct wp_stretch of_job = WP_NO_STRETCH;
    *most_for_steps = 0;
    for (size_t i = 0; i < sieves->list.count; i++) {
        struct wp_sieve *sieve = sieves->list.items[i];
        struct wp_stretch *time = &sieve->mesh.gpu_time;
        WP_TRY(with_steps(profile, sieve, steps, time, err));
        *most_for_steps = WP_MAX(*most_for_steps, count_in(&sieve->gpu_outline, *time) -
                                                      count_in(&sieve->gpu_outline, sieve->asked));
        wp_widen_stretch(&of_job, time->start_ns, time->end_ns);
    }
    for (size_t i = 0; i < sieves->list.count; i++)
        WP_TRY(finish_mesh(sieves->list.items[i], of_job, err));
    return WP_OK;
}

wp_status wp_set_kept_times(const struct wp_sieves *sieves, struct wp_profile *profile,
                            struct wp_error *err)
{
    struct wp_stretch *times = WP_NEW(&profile->arena, struct wp_stretch, profile->ranks.count);
    size_t *uncounted = WP_NEW(&profile->arena, size_t, profile->ranks.count);
    WP_TRY_ALLOC(times && uncounted, err);
    for (size_t r = 0; r < profile->ranks.count; r++)
        times[r] = WP_ALL_TIME;
    for (size_t i = 0; i < sieves->list.count; i++) {
        const struct wp_sieve *sieve = sieves->list.items[i];
        for (size_t r = 0; r < sieve->ranks.count; r++) {
            size_t rank = wp_rank_index(profile, sieve->ranks.items[r]);
            struct wp_stretch *own = &times[rank];
            uncounted[rank] += sieve->loose.uncounted_work;
            own->start_ns = WP_MAX(own->start_ns, sieve->mesh.gpu_time.start_ns);
            own->end_ns = WP_MIN(own->end_ns, sieve->mesh.gpu_time.end_ns);
        }
    }
    profile->kept_times = times;
    profile->uncounted_work = uncounted;
    return WP_OK;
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
