#include "analysis/collectives/parts.h"

#include <stdlib.h>

/* What tells the series of a GPU apart. The texts are interned, so their addresses do. */
struct series_key {
    const char *name, *ranks, *communicator;
    uint32_t stream, size, sender, receiver;
    uint64_t own_end; /* where the ends are alike, as they may be until the rank has its number */
};

/* One GPU while its rank is swept. */
struct gpu_sweep {
    struct wp_gpu_parts own;
    struct wp_intern series_keys;
    struct wp_time_cover kernels, work; /* the second has the copies too */
    uint64_t last_owner;
};

struct sweep {
    const struct wp_selection *selection;
    struct wp_argument_finder finder;
    struct wp_gpu_events events; /* of all dispatches */
    bool *is_selected;           /* by dispatch; NULL if all are */
    struct rank_steps {
        int64_t begin_ns;
        size_t count;
    } * steps; /* by rank */
    struct wp_arena *arena;

    /* These are for one rank. */
    struct wp_arena scratch;
    WP_ARRAY(struct gpu_sweep) gpus;
};

static struct gpu_sweep *gpu_numbered(struct sweep *sweep, const struct wp_rank *rank, uint32_t gpu)
{
    for (size_t i = 0; i < sweep->gpus.count; i++)
        if (sweep->gpus.items[i].own.gpu == gpu)
            return &sweep->gpus.items[i];
    struct gpu_sweep fresh = {.own = {rank->number, gpu, .host = rank->host}};
    if (!WP_ARENA_PUSH(&sweep->scratch, &sweep->gpus, fresh))
        return NULL;
    return &sweep->gpus.items[sweep->gpus.count - 1];
}

static uint64_t signature_of(const struct wp_collective_arguments *arguments, struct wp_span kernel)
{
    bool has_size = !isnan(arguments->bytes);
    /* With no size, the kernel at least tells one exchange of an engine from another. */
    uint64_t detail = has_size || arguments->kind == WP_SEND_RECV ? 0 : wp_stable_hash(kernel);
    if (has_size && !wp_may_be_uneven(arguments->kind))
        detail = (uint64_t)fmin(fabs(arguments->bytes), 1e17);
    return detail * WP_COLLECTIVE_KINDS + arguments->kind;
}

static struct wp_gpu_part part_of(const struct wp_collective_arguments *arguments,
                                  struct wp_span kernel)
{
    return (struct wp_gpu_part){.bytes = arguments->bytes,
                                .number = arguments->number,
                                .step = arguments->step,
                                .signature = signature_of(arguments, kernel),
                                .kind = arguments->kind,
                                .is_per_rank = arguments->is_per_rank};
}

static wp_status add_part(struct sweep *sweep, struct gpu_sweep *gpu, struct wp_gpu_part part,
                          const struct wp_collective_arguments *arguments, uint32_t stream,
                          struct wp_error *err)
{
    struct wp_group_facts group = arguments->group;
    group.stream = stream;
    struct series_key key = {group.name,
                             group.ranks,
                             arguments->communicator,
                             group.name || group.ranks || arguments->communicator ? 0 : stream,
                             group.size,
                             group.sender,
                             group.receiver,
                             group.sender == group.receiver ? group.own_end : WP_OWN_NO_END};
    part.series = wp_intern_add(&gpu->series_keys, WP_BYTES_OF(key));
    WP_TRY_ALLOC(part.series != WP_NONE, err);
    if (part.series == gpu->own.series.count)
        WP_TRY_ALLOC(
            WP_ARENA_PUSH(sweep->arena, &gpu->own.series, (struct wp_part_series){group, 0}), err);
    gpu->own.series.items[part.series].count++;
    gpu->last_owner = arguments->owner;
    WP_TRY_ALLOC(WP_ARENA_PUSH(sweep->arena, &gpu->own.parts, part), err);
    return WP_OK;
}

static wp_status take_kernel(struct sweep *sweep, struct gpu_sweep *gpu, struct wp_gpu_event event,
                             uint32_t dispatch, struct wp_error *err)
{
    const struct wp_profile *profile = sweep->selection->profile;
    struct wp_collective_arguments arguments = wp_collective_of(&sweep->finder, dispatch);
    bool is_selected = !sweep->is_selected || sweep->is_selected[dispatch];
    if (arguments.owner != 0 && arguments.owner == gpu->last_owner) {
        struct wp_gpu_part *last = &gpu->own.parts.items[gpu->own.parts.count - 1];
        last->busy_ns += fmax((double)(event.end_ns - WP_MAX(event.start_ns, last->end_ns)), 0);
        last->end_ns = WP_MAX(last->end_ns, event.end_ns);
        last->is_selected |= is_selected;
        return WP_OK;
    }
    struct wp_gpu_part part = part_of(
        &arguments, profile->kernels.keys.items[wp_launch_config_of(profile, dispatch)->kernel]);
    part.start_ns = event.start_ns;
    part.end_ns = event.end_ns;
    part.busy_ns = (double)(event.end_ns - event.start_ns);
    part.dispatch = dispatch;
    part.is_selected = is_selected;
    return add_part(sweep, gpu, part, &arguments, wp_queue_at(profile, event.queue)->stream, err);
}

static wp_status take_gpu_events(struct sweep *sweep, const struct wp_rank *rank,
                                 struct wp_error *err)
{
    WP_TRY(wp_gpu_events_load_rank(&sweep->events, rank, err));
    for (size_t i = 0; i < sweep->events.count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(&sweep->events, i);
        struct gpu_sweep *gpu =
            gpu_numbered(sweep, rank, wp_queue_at(sweep->selection->profile, event.queue)->gpu);
        WP_TRY_ALLOC(gpu, err);
        if (event.use == WP_USE_COMMUNICATION)
            WP_TRY(take_kernel(sweep, gpu, event, wp_gpu_events_dispatch(&sweep->events, i), err));
        else
            (void)wp_cover_add(&gpu->work, event.start_ns, event.end_ns, &sweep->scratch);
        if (event.use == WP_USE_KERNELS)
            (void)wp_cover_add(&gpu->kernels, event.start_ns, event.end_ns, &sweep->scratch);
    }
    return wp_arena_status(&sweep->scratch, err);
}

/* For a trace with no kernels, the calls of RCCL still tell which collectives there were. */
static wp_status take_calls(struct sweep *sweep, const struct wp_rank *rank, struct wp_error *err)
{
    const struct wp_kept_events *kept = sweep->selection->kept;
    const struct wp_argument_finder *finder = &sweep->finder;
    for (size_t i = wp_first_rccl_call(finder, rank->number);
         i < finder->rccl_calls.count && finder->rccl_calls.items[i].rank == rank->number; i++) {
        const struct wp_rccl_call *own = &finder->rccl_calls.items[i];
        struct gpu_sweep *gpu = gpu_numbered(sweep, rank, WP_NONE);
        WP_TRY_ALLOC(gpu, err);
        struct wp_gpu_part part = part_of(&own->arguments, wp_span_of(""));
        part.start_ns = part.end_ns = own->call->start_ns;
        part.busy_ns = NAN;
        part.dispatch = WP_NONE;
        part.is_selected = !kept || kept->calls[own->call - finder->profile->activity.calls.items];
        WP_TRY(add_part(sweep, gpu, part, &own->arguments, 0, err));
    }
    return WP_OK;
}

/* Tells whether a series is only of kernels that were launched before the recording began. */
static bool is_left_over(const struct wp_profile *profile, const struct wp_gpu_parts *gpu,
                         uint32_t series)
{
    const uint32_t *calls = profile->dispatches.call;
    size_t count = gpu->series.items[series].count;
    for (size_t p = 0; calls && p < gpu->parts.count && count > 0; p++) {
        const struct wp_gpu_part *part = &gpu->parts.items[p];
        if (part->dispatch == WP_NONE || calls[part->dispatch] != WP_NONE)
            return false;
        count -= part->series == series ? 1 : 0;
    }
    return count == 0;
}

/* Nothing names the group of such kernels, but their stream may serve only one. */
static void adopt_left_overs(const struct wp_profile *profile, struct wp_gpu_parts *gpu)
{
    struct wp_part_series *series = gpu->series.items;
    uint32_t heir = WP_NONE;
    size_t heirs = 0;
    for (uint32_t s = 1; s < gpu->series.count; s++) {
        heirs += series[s].group.stream == series->group.stream ? 1 : 0;
        heir = series[s].group.stream == series->group.stream ? s : heir;
    }
    if (heirs != 1 || series->group.name || !is_left_over(profile, gpu, 0))
        return;
    for (size_t p = 0; p < gpu->parts.count; p++) {
        uint32_t *own = &gpu->parts.items[p].series;
        *own = (*own == 0 ? heir : *own) - 1;
    }
    series[heir].count += series->count;
    memmove(series, series + 1, --gpu->series.count * sizeof *series);
}

/* Holds the parts against the GPU's other work. */
static void finish_gpu(struct gpu_sweep *gpu, struct wp_arena *arena)
{
    const struct wp_covered *kernels = gpu->kernels.pieces.items;
    int64_t reach_ns = WP_NO_TIME;
    for (size_t p = 0; p < gpu->own.parts.count; p++) {
        struct wp_gpu_part *part = &gpu->own.parts.items[p];
        part->work_before_ns = wp_covered_before(&gpu->work, part->start_ns);
        part->work_until_ns = wp_covered_before(&gpu->work, part->end_ns);
        int64_t from_ns = WP_MAX(reach_ns, part->start_ns);
        for (size_t k = wp_piece_after(&gpu->kernels, from_ns);
             k < gpu->kernels.pieces.count && kernels[k].start_ns < part->end_ns; k++) {
            (void)wp_cover_add(&gpu->own.exposed, from_ns, kernels[k].start_ns, arena);
            from_ns = kernels[k].end_ns;
        }
        (void)wp_cover_add(&gpu->own.exposed, from_ns, part->end_ns, arena);
        reach_ns = WP_MAX(reach_ns, part->end_ns);
    }
}

static wp_status sum_up_rank(struct sweep *sweep, size_t index, wp_job_parts *gpus,
                             struct wp_error *err)
{
    const struct wp_rank *rank = &sweep->selection->profile->ranks.items[index];
    struct rank_steps steps = sweep->steps[index];
    if (rank->dispatches.count == 0)
        WP_TRY(take_calls(sweep, rank, err));
    else if (rank->has_timeline)
        WP_TRY(take_gpu_events(sweep, rank, err));
    if (steps.count == 0 && rank->dispatches.count > 0 && sweep->events.count > 0)
        steps.begin_ns = sweep->events.order->key;
    for (size_t g = 0; g < sweep->gpus.count; g++) {
        struct gpu_sweep *gpu = &sweep->gpus.items[g];
        gpu->own.begin_ns = steps.begin_ns;
        gpu->own.marked_steps = steps.count;
        adopt_left_overs(sweep->selection->profile, &gpu->own);
        finish_gpu(gpu, sweep->arena);
        if (gpu->own.parts.count > 0)
            WP_TRY_ALLOC(WP_ARENA_PUSH(sweep->arena, gpus, gpu->own), err);
    }
    return wp_arena_status(sweep->arena, err);
}

static void count_steps(const struct wp_profile *profile, struct rank_steps *steps)
{
    const struct wp_activity *activity = &profile->activity;
    for (size_t i = 0; profile->markers && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        if (!wp_marks_whole_step(profile, scope->name))
            continue;
        struct rank_steps *own =
            &steps[wp_rank_index(profile, wp_rank_of_thread(activity, scope->thread))];
        own->begin_ns = own->count++ > 0 ? WP_MIN(own->begin_ns, scope->start_ns) : scope->start_ns;
    }
}

static wp_status sum_up_ranks(struct sweep *sweep, const struct wp_selection *all,
                              struct wp_arena *scratch, wp_job_parts *gpus, struct wp_error *err)
{
    const struct wp_selection *selection = sweep->selection;
    const struct wp_profile *profile = selection->profile;
    WP_TRY(wp_gpu_events_start(all, scratch, &sweep->events, err));
    WP_TRY(wp_argument_finder(profile, scratch, &sweep->finder, err));
    sweep->steps = WP_NEW(scratch, struct rank_steps, profile->ranks.count);
    if (selection->dispatches)
        sweep->is_selected = WP_NEW(scratch, bool, profile->dispatches.count);
    WP_TRY_ALLOC(sweep->steps && (sweep->is_selected || !selection->dispatches), err);
    for (size_t i = 0; selection->dispatches && i < selection->count; i++)
        sweep->is_selected[selection->dispatches[i]] = true;
    count_steps(profile, sweep->steps);
    wp_status status = WP_OK;
    for (size_t r = 0; status == WP_OK && r < profile->ranks.count; r++) {
        status = sum_up_rank(sweep, r, gpus, err);
        for (size_t g = 0; g < sweep->gpus.count; g++)
            wp_intern_free(&sweep->gpus.items[g].series_keys);
        memset(&sweep->gpus, 0, sizeof sweep->gpus);
        wp_arena_free(&sweep->scratch);
    }
    return status == WP_OK ? wp_arena_status(scratch, err) : status;
}

bool wp_may_communicate(const struct wp_profile *profile)
{
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        if (profile->kernel_kinds[k] == WP_KERNEL_COMMUNICATION)
            return true;
    return profile->dispatches.count == 0;
}

wp_status wp_find_parts(const struct wp_selection *selection, struct wp_arena *arena,
                        wp_job_parts *gpus, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_selection all = {profile, .count = profile->dispatches.count};
    struct sweep sweep = {selection, .arena = arena};
    struct wp_arena scratch = {0};
    *gpus = (wp_job_parts){0};
    wp_status status =
        wp_may_communicate(profile) ? sum_up_ranks(&sweep, &all, &scratch, gpus, err) : WP_OK;
    wp_gpu_events_free(&sweep.events);
    wp_arena_free(&scratch);
    return status;
}
