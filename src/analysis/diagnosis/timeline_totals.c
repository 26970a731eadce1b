#include "analysis/diagnosis/timeline_totals.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/host/resting.h"
#include "analysis/thresholds.h"

/* The first dispatch of one launch config, against the later ones. */
struct first_launch {
    double own_ns, call_ns;
    double later_count, later_calls_ns;
    double like_count, like_ns;            /* of the later ones that do the same work */
    double far_shorter, calls_far_shorter; /* how many of the later ones are */
    double as_long;                        /* and how many take about as long */
    uint32_t dispatch;
    bool is_steady;
};

/* One GPU during the sweep. A reach is the latest end of the events seen so far. */
struct gpu_state {
    struct wp_rank_track track;
    int64_t reach_ns;
    int64_t uses_reach_ns[WP_USE_FILTERED]; /* of each use or an earlier one */
    int64_t copies_reach_ns;
    bool is_selected;          /* the event that reaches furthest is */
    uint32_t launch;           /* of the kernel that reaches furthest */
    struct wp_sum *exposed[4]; /* the sums that hold the copy that reaches furthest */
    /* The call and the duration of the event that reaches furthest, in a trace with operators. */
    uint32_t call;
    int64_t work_ns;
    wp_gaps gaps;
    /* For the log: the start of its last event, and the kinds in `exposed`. */
    int64_t logged_ns;
    unsigned copy_kinds;
};

/* The sweep over one rank. */
struct sweep {
    const struct wp_profile *profile;
    struct wp_host_link link;
    struct wp_arena *arena;
    struct first_launch *firsts; /* indexed by launch config */
    const struct wp_gpu_events *events;
    struct wp_steady steady;
    struct wp_timeline_totals *totals;
    struct wp_host_events host;
    WP_ARRAY(struct gpu_state) gpus;
    uint32_t *slowest_call; /* of the longest slow copy */
    bool wants_phases;
    bool *has_run;        /* by kernel */
    bool repeats_kernels; /* else every launch is a first, and only a slow call tells of loading */
};

/* Finds or adds the GPU of an event. If adding fails, so does the arena, and this gives NULL. */
static struct gpu_state *gpu_of(struct sweep *sweep, struct wp_gpu_event event)
{
    uint32_t gpu = wp_queue_at(sweep->profile, event.queue)->gpu;
    for (size_t i = 0; i < sweep->gpus.count; i++)
        if (sweep->gpus.items[i].track.gpu == gpu)
            return &sweep->gpus.items[i];
    int64_t now_ns = event.start_ns;
    struct gpu_state fresh = {.track = {sweep->events->rank->number, gpu, .queue = event.queue,
                                        .start_ns = now_ns, .end_ns = now_ns},
                              .reach_ns = now_ns,
                              .uses_reach_ns = {now_ns, now_ns, now_ns},
                              .copies_reach_ns = now_ns,
                              .launch = WP_NONE,
                              .logged_ns = now_ns};
    return WP_ARENA_PUSH(sweep->arena, &sweep->gpus, fresh)
               ? &sweep->gpus.items[sweep->gpus.count - 1]
               : NULL;
}

static void log_time(const struct sweep *sweep, uint32_t queue, int64_t start_ns, int64_t end_ns,
                     unsigned kinds)
{
    wp_log_interval(sweep->totals->gaps.log,
                    (struct wp_gpu_interval){start_ns, end_ns, queue, kinds});
}

/* Logs what ran with no kernel beside it, from the start of the last event to a moment. */
static void log_exposed(const struct sweep *sweep, struct gpu_state *gpu, int64_t now_ns)
{
    const int64_t *reach_ns = gpu->uses_reach_ns;
    for (size_t use = WP_USE_COMMUNICATION; use <= WP_USE_COPIES; use++)
        log_time(sweep, gpu->track.queue, WP_MAX(gpu->logged_ns, reach_ns[use - 1]),
                 WP_MIN(now_ns, reach_ns[use]),
                 use == WP_USE_COPIES ? gpu->copy_kinds : WP_IN_COMMUNICATION);
    gpu->logged_ns = now_ns;
}

/* Logs what lies before and after the steady part. */
static void log_edges(const struct sweep *sweep, uint32_t queue)
{
    const struct wp_steady *steady = &sweep->steady;
    int64_t first_ns = wp_gpu_event_at(sweep->events, steady->first).start_ns;
    int64_t last_ns = wp_gpu_event_at(sweep->events, steady->end - 1).end_ns;
    log_time(sweep, queue, first_ns - (int64_t)steady->start_up_ns, first_ns, WP_IN_START_UP);
    log_time(sweep, queue, last_ns, last_ns + (int64_t)steady->shutdown_ns, WP_IN_SHUTDOWN);
    if (steady->opening.is_known)
        log_time(sweep, queue, steady->opening.time_ns, first_ns, WP_IN_STEP_OPENING);
    if (steady->closing.is_known)
        log_time(sweep, queue, last_ns, steady->closing.time_ns, WP_IN_STEP_CLOSING);
}

/*
 * Counts the gap before an event as warm-up, a pause or idle time. A wait for a kernel's first
 * launch is the loading or compiling of its code.
 */
static void take_gap(struct sweep *sweep, struct gpu_state *gpu, struct wp_gpu_event event,
                     uint32_t call, bool is_new)
{
    const struct wp_idle_parts *idle = sweep->totals->idle;
    struct wp_gap gap = {.start_ns = gpu->reach_ns, .end_ns = event.start_ns};
    if (idle) {
        gap.earlier_work_ns = gpu->work_ns;
        gap.earlier_call = gpu->call;
        gap.call = call;
    }
    double length_ns = (double)(gap.end_ns - gap.start_ns);
    bool is_warm_up = is_new && length_ns >= WP_NS(WARM_UP);
    bool is_pause = length_ns > sweep->steady.pause_ns;
    /* Even a single gap counts if its cause is known. Before a first launch, only in a step. */
    if (idle && (is_warm_up ? sweep->steady.is_marked : is_pause) &&
        wp_is_gap_of_task(idle, gap, sweep->arena))
        is_warm_up = is_pause = false;
    if (idle && wp_is_at_rest(&idle->threads, gap.start_ns, gap.end_ns, call, sweep->arena)) {
        sweep->totals->set_apart.resting_ns += length_ns;
        log_time(sweep, gpu->track.queue, gap.start_ns, gap.end_ns, WP_IN_REST);
    } else if (is_warm_up) {
        sweep->totals->set_apart.warm_up_ns += length_ns;
        log_time(sweep, gpu->track.queue, gap.start_ns, gap.end_ns, WP_IN_WARM_UP);
    } else if (is_pause) {
        sweep->totals->set_apart.pauses_ns += length_ns;
        log_time(sweep, gpu->track.queue, gap.start_ns, gap.end_ns, WP_IN_SINGLE_PAUSE);
        if (idle && sweep->steady.is_training && call != WP_NONE)
            sweep->arena->failed |= !wp_add_step_edge(
                &sweep->totals->edges, WP_IN_PAUSE, &idle->threads,
                sweep->profile->activity.calls.items[call].thread, gap.start_ns, gap.end_ns);
    } else {
        sweep->totals->window_ns += length_ns;
        sweep->totals->gaps.queue = gpu->track.queue;
        if (!idle && sweep->host.calls.count + sweep->host.scopes.count == 0)
            wp_total_gap(&sweep->totals->gaps, gap);
        else
            sweep->arena->failed |= !WP_PUSH(&gpu->gaps, gap);
    }
}

static bool is_far_shorter(double time_ns, double first_ns)
{
    return first_ns > WP_LIMIT(WARM_UP_FACTOR) * time_ns && first_ns > time_ns + WP_NS(WARM_UP);
}

/* Returns the call that launched a dispatch, or NULL if that was not recorded. */
static const struct wp_call *call_of(const struct wp_profile *profile, uint32_t dispatch)
{
    const uint32_t *calls = profile->dispatches.call;
    return calls && calls[dispatch] != WP_NONE ? &profile->activity.calls.items[calls[dispatch]]
                                               : NULL;
}

static double launching_ns(const struct wp_call *call)
{
    return call && call->kind == WP_CALL_LAUNCH ? (double)(call->end_ns - call->start_ns) : 0;
}

/* One kernel and grid serves operators of any size, so there only the shapes tell like work. */
static bool do_like_work(const struct sweep *sweep, uint32_t first, uint32_t later)
{
    if (!sweep->totals->idle)
        return true;
    uint32_t sizes = wp_dims_of_dispatch(sweep->profile, first);
    return sizes != WP_NONE && sizes == wp_dims_of_dispatch(sweep->profile, later);
}

static void compare_with_first(struct sweep *sweep, uint32_t dispatch, bool is_steady)
{
    const struct wp_profile *profile = sweep->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    struct first_launch *first = &sweep->firsts[all->config[dispatch]];
    const struct wp_call *call = call_of(profile, dispatch);
    double call_ns = launching_ns(call);
    sweep->totals->graph_kernels += is_steady && call && call->kind == WP_CALL_GRAPH_LAUNCH ? 1 : 0;
    if (first->own_ns == 0) {
        *first = (struct first_launch){all->duration_ns[dispatch], call_ns, .dispatch = dispatch,
                                       .is_steady = is_steady};
        return;
    }
    first->later_count++;
    first->later_calls_ns += call_ns;
    first->calls_far_shorter += is_far_shorter(call_ns, first->call_ns) ? 1 : 0;
    if (!is_far_shorter(0, first->own_ns) || !do_like_work(sweep, first->dispatch, dispatch))
        return;
    first->like_count++;
    first->like_ns += all->duration_ns[dispatch];
    first->far_shorter += is_far_shorter(all->duration_ns[dispatch], first->own_ns) ? 1 : 0;
    first->as_long += 2 * all->duration_ns[dispatch] > first->own_ns ? 1 : 0;
}

static void take_kernel(struct sweep *sweep, struct gpu_state *gpu, struct wp_gpu_event event,
                        uint32_t launch)
{
    struct wp_timeline_totals *totals = sweep->totals;
    struct wp_launch_time *launches = sweep->totals->launches;
    double duration_ns = (double)(event.end_ns - event.start_ns);
    int64_t reach_ns = gpu->uses_reach_ns[WP_USE_KERNELS];
    launches[launch].count++;
    launches[launch].total_ns += duration_ns;
    if (event.use != WP_USE_KERNELS)
        return;
    wp_add_to(&totals->kernels, duration_ns, 0);
    totals->short_kernels += duration_ns < WP_NS(SHORT_KERNEL) ? 1 : 0;
    if (event.start_ns < reach_ns) {
        double shared_ns = (double)(WP_MIN(event.end_ns, reach_ns) - event.start_ns);
        launches[launch].overlapped_ns += shared_ns;
        launches[gpu->launch].overlapped_ns += shared_ns;
    }
    gpu->launch = event.end_ns > reach_ns ? launch : gpu->launch;
}

/* Returns the rate under which a copy is slow. Of unknown memory, it must be so on any likely host.
 */
static double slow_gbs(const struct sweep *sweep, const struct wp_copy *copy)
{
    return wp_is_pageable(sweep->profile, copy) ? WP_SHARE(SLOW_PAGEABLE) * sweep->link.gbs
                                                : WP_SHARE(SLOW_LINK) * sweep->link.least_gbs;
}

static bool is_large(const struct wp_copy *copy)
{
    return copy->bytes != WP_NO_BYTES && (double)copy->bytes >= 1024 * WP_LIMIT(LARGE_COPY_KIB);
}

/*
 * Returns how long an idle GPU waited for the call of a large copy to pin or stage pageable memory.
 * The copy itself then runs as fast as any, so its own time hides that cost. A wait that the bytes
 * cannot explain has another cause: the first copy in each direction makes a queue, for one.
 */
static int64_t staging_ns_of(const struct sweep *sweep, const struct gpu_state *gpu,
                             const struct wp_copy *copy)
{
    if (!copy || sweep->totals->idle || copy->call == WP_NONE || !gpu->is_selected ||
        !is_large(copy) || !wp_is_pageable(sweep->profile, copy))
        return 0;
    const struct wp_call *call = &sweep->profile->activity.calls.items[copy->call];
    int64_t time_ns = WP_MIN(copy->start_ns, call->end_ns) - WP_MAX(gpu->reach_ns, call->start_ns);
    double longest_ns = (double)copy->bytes / WP_LIMIT(STAGING_GBS);
    return (double)time_ns > sweep->steady.pause_ns
               ? 0
               : (int64_t)fmin((double)WP_MAX(time_ns, 0), longest_ns);
}

/*
 * Adds a copy to the totals. It counts as exposed for as long as it outlasts all earlier events;
 * hide_copy subtracts what a later kernel overlaps.
 */
static void take_copy(struct sweep *sweep, struct gpu_state *gpu, struct wp_gpu_event event,
                      const struct wp_copy *copy, bool is_fill)
{
    struct wp_timeline_totals *totals = sweep->totals;
    double duration_ns = (double)(event.end_ns - event.start_ns);
    double exposed_ns = fmax((double)(event.end_ns - WP_MAX(gpu->reach_ns, event.start_ns)), 0);
    bool is_of_host = copy && wp_is_host_copy(copy);
    double bytes = copy && copy->bytes != WP_NO_BYTES ? (double)copy->bytes : NAN;
    bool is_slow = is_of_host && !copy->is_pinned && is_large(copy) &&
                   bytes / duration_ns < slow_gbs(sweep, copy) &&
                   event.start_ns >= gpu->copies_reach_ns;
    bool is_small = !is_fill && bytes < 1024 * WP_LIMIT(SMALL_COPY_KIB);
    struct wp_sum *sums[WP_COUNT(gpu->exposed)] = {&totals->copies, &totals->host_copies,
                                                   &totals->small_copies, &totals->slow_copies};
    const bool belongs[WP_COUNT(gpu->exposed)] = {!is_fill, is_of_host, is_small, is_slow};
    for (size_t i = 0; i < WP_COUNT(sums); i++) {
        if (belongs[i])
            wp_add_to(sums[i], exposed_ns, fmax(bytes, 0));
        if (exposed_ns > 0)
            gpu->exposed[i] = belongs[i] ? sums[i] : NULL;
    }
    if (exposed_ns > 0)
        gpu->copy_kinds = (is_fill ? 0U : WP_IN_COPY) | (is_of_host ? WP_IN_HOST_COPY : 0U) |
                          (is_small ? WP_IN_SMALL_COPY : 0U) | (is_slow ? WP_IN_SLOW_COPY : 0U);
    totals->slow_copies_ns += is_slow ? duration_ns : 0;
    totals->pageable_copies += is_slow && wp_is_pageable(sweep->profile, copy) ? 1 : 0;
    gpu->copies_reach_ns = WP_MAX(gpu->copies_reach_ns, event.end_ns);
    if (!copy)
        return;
    totals->slow_downloads += is_slow && copy->kind == WP_COPY_TO_HOST ? 1 : 0;
    totals->staging_ns += is_slow ? (double)(copy->start_ns - event.start_ns) : 0;
    if (is_slow && duration_ns > totals->slowest_ns) {
        totals->slowest_ns = duration_ns;
        *sweep->slowest_call = copy->call;
    }
    totals->own_copies_ns += copy->kind == WP_COPY_ON_DEVICE ? exposed_ns : 0;
    totals->small_own_copies += copy->kind == WP_COPY_ON_DEVICE && is_small ? 1 : 0;
    totals->peer_copies_ns += copy->kind == WP_COPY_PEER ? exposed_ns : 0;
}

static void hide_copy(struct gpu_state *gpu, struct wp_gpu_event kernel)
{
    int64_t from_ns = WP_MAX(kernel.start_ns, gpu->uses_reach_ns[WP_USE_COMMUNICATION]);
    int64_t hidden_ns = WP_MIN(kernel.end_ns, gpu->copies_reach_ns) - from_ns;
    for (size_t i = 0; hidden_ns > 0 && i < WP_COUNT(gpu->exposed); i++)
        if (gpu->exposed[i])
            gpu->exposed[i]->time_ns -= (double)hidden_ns;
}

static void take_event(struct sweep *sweep, size_t index, struct wp_gpu_event event, bool is_new)
{
    const struct wp_profile *profile = sweep->profile;
    struct gpu_state *gpu = gpu_of(sweep, event);
    bool is_selected = event.use < WP_USE_FILTERED;
    uint32_t dispatch = wp_gpu_events_dispatch(sweep->events, index);
    if (!gpu)
        return;
    const struct wp_copy *copy =
        event.use == WP_USE_COPIES ? wp_gpu_events_copy(sweep->events, index) : NULL;
    event.start_ns -= staging_ns_of(sweep, gpu, copy);
    if (sweep->totals->gaps.log) {
        log_exposed(sweep, gpu, event.start_ns);
        if (event.use == WP_USE_FILTERED)
            log_time(sweep, gpu->track.queue, event.start_ns, event.end_ns, WP_IN_FILTERED);
    }
    uint32_t call = sweep->totals->idle ? wp_gpu_events_call(sweep->events, index) : WP_NONE;
    if (event.start_ns > gpu->reach_ns && is_selected && gpu->is_selected)
        take_gap(sweep, gpu, event, call, is_new);
    if (sweep->totals->idle && event.end_ns >= gpu->reach_ns) {
        gpu->call = call;
        gpu->work_ns = event.end_ns - event.start_ns;
    }
    if (is_selected && dispatch != WP_NONE)
        take_kernel(sweep, gpu, event, profile->dispatches.config[dispatch]);
    if (event.use == WP_USE_COPIES) {
        take_copy(sweep, gpu, event, copy,
                  copy ? copy->kind == WP_COPY_FILL
                       : profile->kernel_kinds[wp_launch_config_of(profile, dispatch)->kernel] ==
                             WP_KERNEL_FILL);
    } else if (is_selected && event.start_ns < gpu->copies_reach_ns) {
        hide_copy(gpu, event);
    }
    for (size_t use = event.use; use < WP_USE_FILTERED; use++) {
        int64_t from_ns = WP_MAX(gpu->uses_reach_ns[use], event.start_ns);
        gpu->uses_reach_ns[use] = WP_MAX(from_ns, event.end_ns);
        double covered_ns = (double)(gpu->uses_reach_ns[use] - from_ns);
        sweep->totals->covered_ns[use] += covered_ns;
        gpu->track.compute_ns += use == WP_USE_KERNELS ? covered_ns : 0;
        sweep->totals->window_ns += use == WP_USE_COPIES ? covered_ns : 0;
    }
    gpu->is_selected = event.end_ns >= gpu->reach_ns ? is_selected : gpu->is_selected;
    gpu->track.end_ns = gpu->reach_ns = WP_MAX(gpu->reach_ns, event.end_ns);
}

/*
 * Counts what a first launch takes beyond the later ones as warm-up, and subtracts that from its
 * kernel's time and from the window.
 */
static void set_warm_up_apart(const struct sweep *sweep)
{
    struct wp_timeline_totals *totals = sweep->totals;
    for (size_t l = 0; l < sweep->profile->launch_configs.keys.count; l++) {
        struct first_launch first = sweep->firsts[l];
        sweep->firsts[l] = (struct first_launch){0};
        if (first.later_count + 1 < WP_LIMIT(WARM_UP_LAUNCHES))
            continue;
        double majority = WP_SHARE(WARM_UP_MAJORITY) * first.later_count;
        bool is_cold = first.like_count + 1 >= WP_LIMIT(WARM_UP_LAUNCHES) &&
                       first.far_shorter > WP_SHARE(WARM_UP_MAJORITY) * first.like_count &&
                       first.as_long < WP_LIMIT(WARM_UP_REPEATS);
        double excess_ns = is_cold ? fmax(first.own_ns - first.like_ns / first.like_count, 0) : 0;
        double call_excess_ns =
            first.calls_far_shorter > majority
                ? fmax(first.call_ns - first.later_calls_ns / first.later_count, 0)
                : 0;
        totals->warm_up_ns[wp_launch_config_at(sweep->profile, l)->kernel] +=
            excess_ns + call_excess_ns;
        if (!first.is_steady)
            continue;
        sweep->totals->launches[l].total_ns -= excess_ns;
        sweep->totals->window_ns -= excess_ns;
        sweep->totals->set_apart.warm_up_ns += excess_ns;
        const struct wp_dispatches *all = &sweep->profile->dispatches;
        int64_t start_ns = all->start_ns[first.dispatch];
        log_time(sweep, all->queue[first.dispatch], start_ns, start_ns + (int64_t)excess_ns,
                 WP_IN_WARM_UP);
    }
}

static void run_sweep(struct sweep *sweep)
{
    const struct wp_profile *profile = sweep->profile;
    /* A trace of marked steps usually begins after its kernels have all been loaded. */
    bool is_from_the_start = sweep->repeats_kernels && !sweep->steady.is_marked;
    for (size_t i = 0; i < sweep->steady.end && !sweep->arena->failed; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(sweep->events, i);
        uint32_t dispatch = wp_gpu_events_dispatch(sweep->events, i);
        bool is_new = false;
        if (dispatch != WP_NONE) {
            bool *has_run = &sweep->has_run[wp_launch_config_of(profile, dispatch)->kernel];
            is_new = !*has_run && (is_from_the_start ||
                                   launching_ns(call_of(profile, dispatch)) >= WP_NS(WARM_UP));
            *has_run = true;
            if (event.use == WP_USE_KERNELS)
                compare_with_first(sweep, dispatch, i >= sweep->steady.first);
        }
        if (i >= sweep->steady.first)
            take_event(sweep, i, event, is_new);
    }
}

/* A later process of a rank goes on where the earlier one left off, even on another GPU. */
static void add_track(const struct sweep *sweep, size_t index, struct wp_rank_track track)
{
    struct wp_timeline_totals *totals = sweep->totals;
    track.step_count = sweep->steady.is_marked ? (uint32_t)sweep->steady.step_count : 0;
    if (index == totals->tracks.count) {
        (void)WP_ARENA_PUSH(sweep->arena, &totals->tracks, track);
    } else if (index < totals->tracks.count) {
        totals->tracks.items[index].end_ns = track.end_ns;
        totals->tracks.items[index].compute_ns += track.compute_ns;
        totals->tracks.items[index].step_count += track.step_count;
    }
}

/* Adds one process. `sweep` has what all of them share. */
static void total_process(struct sweep sweep)
{
    size_t track = 0;
    struct wp_timeline_totals *totals = sweep.totals;
    sweep.host = wp_host_events_of(sweep.profile, sweep.events->rank);
    memset(sweep.has_run, 0, sweep.profile->kernels.keys.count * sizeof *sweep.has_run);
    run_sweep(&sweep);
    set_warm_up_apart(&sweep);
    if (totals->idle && sweep.gpus.count == 1)
        sweep.arena->failed |=
            !wp_add_step_edges(&totals->edges, &totals->idle->threads, sweep.events, &sweep.steady);
    for (size_t g = 0; g < sweep.gpus.count; g++) {
        struct gpu_state *gpu = &sweep.gpus.items[g];
        log_exposed(&sweep, gpu, gpu->reach_ns);
        totals->gaps.queue = gpu->track.queue;
        if (totals->idle)
            wp_cut_gaps(totals->idle, sweep.host, &gpu->gaps, &totals->gaps, sweep.arena);
        else
            wp_explain_gaps(sweep.host, &gpu->gaps, gpu->track.start_ns, gpu->track.end_ns,
                            &totals->gaps);
        free(gpu->gaps.items);
        if (gpu->track.compute_ns == 0 && sweep.gpus.count > 1)
            continue;
        add_track(&sweep, track++, gpu->track);
        log_edges(&sweep, gpu->track.queue);
        totals->set_apart.start_up_ns += sweep.steady.start_up_ns;
        totals->set_apart.shutdown_ns += sweep.steady.shutdown_ns;
    }
}

static wp_status total_rank(struct sweep sweep, const struct wp_gpu_events *events,
                            struct wp_error *err)
{
    struct wp_phases *phases = &sweep.totals->phases;
    size_t later_count = events->rank->later_processes.count;
    for (size_t p = 0; p <= later_count; p++) {
        struct wp_gpu_events own = wp_gpu_events_of_process(events, p);
        sweep.events = &own;
        WP_TRY(wp_steady_part(&own, &sweep.steady, err));
        if (sweep.steady.first < sweep.steady.end)
            total_process(sweep);
        WP_TRY(wp_arena_status(sweep.arena, err));
    }
    if (!sweep.wants_phases || sweep.totals->tracks.count == 0)
        return WP_OK;
    /* Phases are those of the whole rank, as --phase selects them. */
    if (later_count > 0)
        WP_TRY(wp_steady_part(events, &sweep.steady, err));
    return wp_find_phases(events, sweep.steady, sweep.arena, phases, err);
}

static void keep_telling_names(const struct wp_intern *names, struct wp_gap_totals *gaps)
{
    for (size_t n = 0; n < names->keys.count; n++) {
        struct wp_host_totals own = gaps->names[n];
        own.name = wp_intern_text(names, n);
        if (own.own_ns > 0 || own.stalls > 0)
            gaps->names[gaps->name_count++] = own;
    }
}

static wp_status sweep_timeline(const struct wp_totals_request *request, struct wp_arena *arena,
                                struct wp_timeline_totals *totals, struct wp_error *err)
{
    const struct wp_selection *selection = request->selection;
    const struct wp_profile *profile = selection->profile;
    uint32_t slowest_call = WP_NONE;
    size_t kernel_count = profile->kernels.keys.count;
    struct sweep sweep = {
        .profile = profile,
        .link = request->device->link,
        .slowest_call = &slowest_call,
        .wants_phases = totals->idle || !request->lacks_use_for_phases,
        .arena = arena,
        .firsts = WP_NEW(arena, struct first_launch, profile->launch_configs.keys.count),
        .totals = totals,
        .has_run = WP_NEW(arena, bool, kernel_count),
        .repeats_kernels = (double)profile->dispatches.count >=
                           WP_LIMIT(REPEATED_LAUNCHES) * (double)kernel_count};
    totals->gaps.names = WP_NEW(arena, struct wp_host_totals, profile->activity.names.keys.count);
    totals->warm_up_ns = WP_NEW(arena, double, kernel_count);
    WP_TRY_ALLOC(sweep.firsts && sweep.has_run && totals->gaps.names && totals->warm_up_ns, err);
    struct wp_gpu_events events;
    wp_status status = wp_gpu_events_start(selection, arena, &events, err);
    if (status == WP_OK)
        status = wp_gpu_events_load_rank(&events, profile->ranks.items, err);
    if (status == WP_OK)
        status = total_rank(sweep, &events, err);
    wp_gpu_events_free(&events);
    totals->slowest_origin =
        wp_name_origin(request->host, wp_origin_of_call(request->host, slowest_call), arena);
    keep_telling_names(&profile->activity.names, &totals->gaps);
    return status;
}

/* Totals the durations of a rank that has no timeline. It counts as one GPU. */
static void add_up_durations(const struct wp_selection *selection,
                             struct wp_timeline_totals *totals)
{
    const struct wp_dispatches *all = &selection->profile->dispatches;
    totals->gpu_count = selection->count > 0 ? 1 : 0;
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        struct wp_launch_time *time = &totals->launches[all->config[d]];
        time->count += wp_dispatch_weight(all, d);
        time->total_ns += fmax(all->duration_ns[d], 0);
        totals->window_ns += fmax(all->duration_ns[d], 0);
    }
}

/* Makes room for a gap before each dispatch, since an array in an arena leaves its old copies. */
wp_status wp_start_log(const struct wp_selection *selection, struct wp_interval_log *log,
                       struct wp_error *err)
{
    const struct wp_activity *activity = &selection->profile->activity;
    size_t capacity =
        selection->count + selection->count / 8 + activity->unrecorded_intervals.count;
    log->intervals.items = WP_NEW(log->arena, struct wp_gpu_interval, capacity);
    WP_TRY_ALLOC(log->intervals.items, err);
    log->intervals.capacity = capacity;
    for (size_t i = 0; i < activity->unrecorded_intervals.count; i++) {
        const struct wp_unrecorded_interval *lost = &activity->unrecorded_intervals.items[i];
        wp_log_interval(log, (struct wp_gpu_interval){lost->start_ns, lost->end_ns, lost->queue,
                                                      WP_IN_UNRECORDED});
    }
    return WP_OK;
}

wp_status wp_timeline_totals(const struct wp_totals_request *request, struct wp_arena *arena,
                             struct wp_timeline_totals *totals, struct wp_error *err)
{
    const struct wp_profile *profile = request->selection->profile;
    *totals = (struct wp_timeline_totals){
        .launches = WP_NEW(arena, struct wp_launch_time, profile->launch_configs.keys.count)};
    WP_TRY_ALLOC(totals->launches, err);
    totals->gaps.log = request->log;
    if (request->host->has_operators && profile->activity.calls.count > 0) {
        totals->idle = WP_NEW(arena, struct wp_idle_parts, 1);
        WP_TRY_ALLOC(totals->idle, err);
        totals->idle->log = request->log;
        totals->has_cut_gaps = true;
        WP_TRY(wp_idle_parts_start(request->host, arena, totals->idle, err));
    }
    if (wp_has_timeline(profile))
        WP_TRY(sweep_timeline(request, arena, totals, err));
    totals->has_timeline = totals->tracks.count > 0;
    totals->gpu_count = (double)totals->tracks.count;
    if (!totals->has_timeline)
        add_up_durations(request->selection, totals);
    return WP_OK;
}
