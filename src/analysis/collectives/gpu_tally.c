#include "analysis/collectives/gpu_tally.h"

#include "analysis/collectives/collectives.h"
#include "analysis/host/optimizers.h"

enum {
    SAMPLES = 4000, /* of the host, over a stretch */
    MOST_DEPTH = 64
};

/* The idle time under one name, or in one function. */
struct host_tally {
    double idle_ns;
    uint32_t height;
    struct wp_code_origin origin;
    size_t sample; /* the last that counted */
};

struct tallier {
    const struct wp_profile *profile;
    const struct wp_host *host;
    struct wp_arena *arena;
    struct wp_arena scratch;
    struct wp_gpu_events events;
    struct wp_thread_nesting scopes;
    uint32_t *last_scopes; /* by kernel */
    struct host_tally *names, *functions;
    size_t samples;

    /* These are for one GPU. */
    struct wp_intern like_keys;
    struct wp_gpu_tally *tally;
};

static wp_status take_kernel(struct tallier *with, uint32_t dispatch, struct wp_error *err)
{
    const struct wp_profile *profile = with->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    uint32_t dims = wp_dims_of_dispatch(profile, dispatch);
    const uint32_t key[] = {all->config[dispatch], dims};
    uint32_t index = wp_intern_add(&with->like_keys, WP_BYTES_OF(key));
    WP_TRY_ALLOC(index != WP_NONE, err);
    if (index == with->tally->launches.count) {
        struct wp_like_launches fresh = {
            key[0], .input_dims =
                        dims == WP_NONE ? NULL : wp_intern_text(&profile->attributes.texts, dims)};
        WP_TRY_ALLOC(WP_ARENA_PUSH(with->arena, &with->tally->launches, fresh), err);
    }
    with->tally->launches.items[index].count++;
    with->tally->launches.items[index].time_ns += all->duration_ns[dispatch];
    with->last_scopes[wp_launch_config_of(profile, dispatch)->kernel] =
        all->scope ? all->scope[dispatch] : WP_NONE;
    return WP_OK;
}

static void take_sample(struct tallier *with, uint32_t thread, int64_t time_ns, double idle_ns)
{
    const struct wp_profile *profile = with->profile;
    uint32_t scope = wp_nesting_at(&with->scopes, thread, time_ns).event;
    with->samples++;
    uint32_t at = scope;
    for (uint32_t height = 0; at != WP_NONE && height < MOST_DEPTH; height++) {
        uint32_t name = profile->activity.scopes.items[at].name;
        struct host_tally *tally = &with->names[name];
        at = with->scopes.outer[at];
        if (tally->sample == with->samples || wp_marks_step(profile, name))
            continue;
        tally->sample = with->samples;
        tally->idle_ns += idle_ns;
        tally->height = WP_MAX(tally->height, height);
    }
    if (!with->host->has_stacks)
        return;
    struct wp_code_origin origin = wp_origin_within(
        with->host, wp_nesting_at(&with->host->frames, thread, time_ns).event, scope);
    if (origin.function == WP_NONE)
        return;
    with->functions[origin.function].idle_ns += idle_ns;
    with->functions[origin.function].origin = origin;
}

/* Samples the thread that launched the work behind a gap. */
static void take_gap(struct tallier *with, const struct wp_gpu_stretch *stretch, size_t next,
                     int64_t from_ns, int64_t to_ns)
{
    const struct wp_activity *activity = &with->profile->activity;
    with->tally->idle_ns += (double)(to_ns - from_ns);
    uint32_t call = wp_gpu_events_call(&with->events, next);
    if (call == WP_NONE || activity->scopes.count + activity->frames.count == 0)
        return;
    int64_t stride_ns = (stretch->end_ns - stretch->start_ns) / SAMPLES + 1;
    for (int64_t at_ns = from_ns + stride_ns - (from_ns - stretch->start_ns) % stride_ns;
         at_ns <= to_ns; at_ns += stride_ns)
        take_sample(with, activity->calls.items[call].thread, at_ns, (double)stride_ns);
}

/* Moves what has been counted by number into the tally. */
static void name_all(struct tallier *with)
{
    const struct wp_activity *activity = &with->profile->activity;
    struct wp_gpu_tally *tally = with->tally;
    for (size_t i = 0; i < tally->launches.count; i++) {
        struct wp_like_launches *like = &tally->launches.items[i];
        uint32_t scope =
            with->last_scopes[wp_launch_config_at(with->profile, like->launch)->kernel];
        if (scope != WP_NONE && activity->scopes.items[scope].kind == WP_SCOPE_OPERATOR)
            like->operator_name =
                wp_intern_text(&activity->names, activity->scopes.items[scope].name);
    }
    for (size_t n = 0; n < activity->names.keys.count; n++) {
        struct host_tally own = with->names[n];
        with->names[n] = (struct host_tally){0};
        if (own.idle_ns > 0)
            (void)WP_ARENA_PUSH(with->arena, &tally->scopes,
                                (struct wp_idle_scope){wp_intern_text(&activity->names, n),
                                                       own.idle_ns, own.height});
    }
    for (size_t f = 0; f < with->host->functions.count; f++) {
        struct host_tally own = with->functions[f];
        with->functions[f] = (struct host_tally){0};
        if (own.idle_ns > 0)
            (void)WP_ARENA_PUSH(
                with->arena, &tally->functions,
                (struct wp_idle_function){wp_name_origin(with->host, own.origin, with->arena),
                                          own.idle_ns});
    }
}

static wp_status take_gpu(struct tallier *with, struct wp_gpu_stretch stretch, struct wp_error *err)
{
    const struct wp_profile *profile = with->profile;
    const struct wp_rank *rank = &profile->ranks.items[wp_rank_index(profile, stretch.gpu->rank)];
    if (with->events.rank != rank)
        WP_TRY(wp_gpu_events_load_rank(&with->events, rank, err));
    int64_t reach_ns = stretch.start_ns;
    for (size_t i = 0; i < with->events.count; i++) {
        struct wp_gpu_event event = wp_gpu_event_at(&with->events, i);
        if (wp_queue_at(profile, event.queue)->gpu != stretch.gpu->gpu ||
            event.start_ns < stretch.start_ns || event.start_ns > stretch.end_ns)
            continue;
        if (event.start_ns > reach_ns)
            take_gap(with, &stretch, i, reach_ns, event.start_ns);
        if (event.use == WP_USE_KERNELS)
            WP_TRY(take_kernel(with, wp_gpu_events_dispatch(&with->events, i), err));
        else if (event.use == WP_USE_COPIES)
            with->tally->copies_ns +=
                fmax((double)(event.end_ns - WP_MAX(reach_ns, event.start_ns)), 0);
        reach_ns = WP_MAX(reach_ns, event.end_ns);
    }
    name_all(with);
    wp_intern_free(&with->like_keys);
    return wp_arena_status(with->arena, err);
}

static struct wp_gpu_stretch widened(struct wp_gpu_stretch stretch, bool is_filtered)
{
    /* A GPU that the filters leave out has no steady work, and is taken whole. */
    const struct wp_gpu_parts *gpu = stretch.gpu;
    if (stretch.start_ns == stretch.end_ns)
        stretch = (struct wp_gpu_stretch){gpu, gpu->begin_ns,
                                          gpu->parts.items[gpu->parts.count - 1].end_ns};
    /* What the host does before the GPU's first work delays the first collective too. */
    if (gpu->marked_steps > 0 && !is_filtered && stretch.start_ns <= gpu->parts.items->start_ns)
        stretch.start_ns = WP_MIN(stretch.start_ns, gpu->begin_ns);
    return stretch;
}

static wp_status start(struct tallier *with, const struct wp_selection *all, struct wp_error *err)
{
    const struct wp_activity *activity = &with->profile->activity;
    struct wp_arena *scratch = &with->scratch;
    WP_TRY(wp_gpu_events_start(all, scratch, &with->events, err));
    with->scopes = with->host->scopes;
    if (!with->scopes.changes)
        WP_TRY(wp_nesting_of(WP_INTERVALS_OF(activity->scopes), activity->threads.keys.count,
                             scratch, &with->scopes, err));
    with->last_scopes = WP_NEW(scratch, uint32_t, with->profile->kernels.keys.count);
    with->names = WP_NEW(scratch, struct host_tally, activity->names.keys.count);
    with->functions = WP_NEW(scratch, struct host_tally, with->host->functions.count);
    WP_TRY_ALLOC(with->last_scopes && with->names && with->functions, err);
    return WP_OK;
}

wp_status wp_tally_gpus(const struct wp_selection *selection, const struct wp_host *host,
                        const struct wp_gpu_stretch *stretches, size_t count,
                        struct wp_arena *arena, struct wp_gpu_tally *tallies, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_selection all = {profile, .count = profile->dispatches.count};
    struct tallier with = {profile, host, .arena = arena};
    wp_status status = count > 0 ? start(&with, &all, err) : WP_OK;
    for (size_t i = 0; status == WP_OK && i < count; i++) {
        with.tally = &tallies[i];
        *with.tally = (struct wp_gpu_tally){.gpu = stretches[i].gpu->gpu};
        status = take_gpu(&with, widened(stretches[i], selection->dispatches != NULL), err);
    }
    wp_gpu_events_free(&with.events);
    wp_intern_free(&with.like_keys);
    wp_arena_free(&with.scratch);
    return status;
}

double wp_count_exchanges(const struct wp_profile *profile, const struct wp_gpu_parts *gpu,
                          struct wp_arena *arena)
{
    const uint32_t *calls = profile->dispatches.call;
    int64_t *times_ns = WP_NEW(arena, int64_t, gpu->parts.count);
    size_t count = 0;
    for (size_t p = 0; times_ns && calls && p < gpu->parts.count; p++) {
        const struct wp_gpu_part *part = &gpu->parts.items[p];
        /* A small one is rather a loss or a norm's statistics. */
        if (part->kind == WP_ALL_REDUCE && !wp_is_small_message(part->bytes) &&
            part->dispatch != WP_NONE && calls[part->dispatch] != WP_NONE)
            times_ns[count++] = profile->activity.calls.items[calls[part->dispatch]].start_ns;
    }
    return wp_exchanges_per_step(profile, &profile->ranks.items[wp_rank_index(profile, gpu->rank)],
                                 times_ns, count, arena);
}

static void carry_tally(struct wp_digest_stream *stream, struct wp_gpu_tally *tally)
{
    wp_carry_uint32(stream, &tally->gpu);
    wp_carry_double(stream, &tally->idle_ns);
    wp_carry_double(stream, &tally->copies_ns);
    wp_carry_double(stream, &tally->exchanges_per_step);
    WP_CARRY_ARRAY(stream, &tally->launches);
    for (size_t i = 0; i < tally->launches.count; i++) {
        struct wp_like_launches *like = &tally->launches.items[i];
        wp_carry_launch(stream, &like->launch, false);
        wp_carry_text(stream, &like->input_dims);
        wp_carry_text(stream, &like->operator_name);
        wp_carry_double(stream, &like->count);
        wp_carry_double(stream, &like->time_ns);
    }
    WP_CARRY_ARRAY(stream, &tally->scopes);
    for (size_t i = 0; i < tally->scopes.count; i++) {
        struct wp_idle_scope *scope = &tally->scopes.items[i];
        wp_carry_text(stream, &scope->name);
        wp_require(stream, scope->name || stream->lacks_memory);
        wp_carry_double(stream, &scope->idle_ns);
        wp_carry_uint32(stream, &scope->height);
    }
    WP_CARRY_ARRAY(stream, &tally->functions);
    for (size_t i = 0; i < tally->functions.count; i++) {
        struct wp_idle_function *function = &tally->functions.items[i];
        wp_carry_origin(stream, &function->origin);
        wp_require(stream, function->origin.function || stream->lacks_memory);
        wp_carry_double(stream, &function->idle_ns);
    }
}

void wp_carry_gpu_tallies(struct wp_digest_stream *stream, wp_gpu_tallies *tallies)
{
    WP_CARRY_ARRAY(stream, tallies);
    for (size_t i = 0; i < tallies->count; i++)
        carry_tally(stream, &tallies->items[i]);
}

wp_status wp_read_gpu_tally(struct wp_tally_source source, const struct wp_profile *profile,
                            const struct wp_gpu_parts *gpu, struct wp_arena *arena,
                            struct wp_gpu_tally *tally, struct wp_error *err)
{
    struct wp_intern texts = {0};
    struct wp_digest_stream stream = {profile, .arena = arena, .texts = &texts, .rank = gpu->rank};
    wp_gpu_tallies all = {0};
    WP_TRY(source.bytes_of(source.user_data, gpu->rank, arena, &stream.rest, err));
    wp_carry_gpu_tallies(&stream, &all);
    size_t own = 0;
    while (own < all.count && all.items[own].gpu != gpu->gpu)
        own++;
    wp_require(&stream, own < all.count || stream.lacks_memory);
    wp_status status = wp_digest_stream_status(&stream, err);
    if (own < all.count)
        *tally = all.items[own];
    wp_arena_adopt(arena, &texts.storage);
    wp_intern_free(&texts);
    wp_digest_stream_free(&stream);
    return status;
}
