#include "export/plugin_profile.h"

#include "analysis/operators/shape_text.h"
#include "base/text/number.h"
#include "export/schema.h"
#include "model/activity_words.h"
#include "model/public_numbers.h"
#include "names/kernel_labels.h"

/* The arena remembers a failure to add to the list. */
struct facts {
    WP_ARRAY(const struct waveprof_fact *) list;
    struct wp_arena *arena;
};

static void add_fact(struct facts *facts, struct waveprof_fact fact)
{
    struct waveprof_fact *kept = WP_NEW(facts->arena, struct waveprof_fact, 1);
    if (!kept)
        return;
    *kept = fact;
    (void)WP_ARENA_PUSH(facts->arena, &facts->list, kept);
}

static void add_pair(struct facts *facts, const char *section, const char *key, const char *value)
{
    add_fact(facts, (struct waveprof_fact){.section = section, .key = key, .value = value});
}

/* Returns NULL for a number that is not finite. */
static const char *number_text(struct facts *facts, double number)
{
    struct wp_buffer text = {0};
    if (!isfinite(number))
        return NULL;
    wp_format_exact(&text, number);
    return wp_arena_take(facts->arena, &text);
}

/* Gives RANK,GPU,TARGET,CUS,CHIP for each GPU, with semicolons between them. */
static const char *list_models(struct facts *facts, const struct wp_profile *profile)
{
    struct wp_buffer text = {0};
    for (size_t i = 0; i < profile->used_gpus.count; i++) {
        const struct wp_used_gpu *used = &profile->used_gpus.items[i];
        if (!wp_system_fact(&used->system, "gpu_arch")[0] && !wp_system_is_foreign(&used->system))
            continue;
        wp_buffer_printf(&text, "%s%u,%u", text.size > 0 ? ";" : "", used->rank, used->gpu);
        for (size_t k = 0; k < WP_MODEL_FACTS; k++) {
            const char *fact = wp_system_fact(&used->system, wp_model_facts[k]);
            wp_buffer_printf(&text, ",%s", fact[0] ? fact : WP_NO_MODEL_FACT);
        }
    }
    return wp_arena_take(facts->arena, &text);
}

static void describe_profile(struct facts *facts, const struct wp_export *export)
{
    const struct wp_profile *profile = export->selection->profile;
    struct wp_buffer ids = {0};
    for (size_t i = 0; profile->gpu_ids && i < profile->gpus_of_host; i++)
        wp_buffer_printf(&ids, "%s%u", i > 0 ? " " : "", profile->gpu_ids[i]);
    const char *gpu_ids = wp_arena_take(facts->arena, &ids);
    const char *const pairs[][2] = {
        {"schema_version", number_text(facts, WP_SCHEMA_VERSION)},
        {"waveprof_version", export->version},
        {"path", profile->path},
        {"format", profile->format},
        {"is_filtered", number_text(facts, export->selection->count < profile->dispatches.count)},
        {"is_workload", number_text(facts, profile->is_workload)},
        {"counts_vgprs_in_fours", number_text(facts, profile->counts_vgprs_in_fours)},
        {"has_static_lds_only", number_text(facts, profile->has_static_lds_only)},
        {"gpus_of_host", gpu_ids},
    };
    for (size_t i = 0; i < WP_COUNT(pairs); i++)
        add_pair(facts, "profile", pairs[i][0], pairs[i][1]);
    if (profile->used_gpus.count > 0)
        add_pair(facts, "profile", "gpu_models", list_models(facts, profile));
    for (size_t i = 0; i < profile->roofs.count; i++)
        add_pair(facts, "roof", profile->roofs.items[i].name,
                 number_text(facts, profile->roofs.items[i].value));
    for (size_t i = 0; i < profile->notes.count; i++)
        add_pair(facts, "note", profile->notes.items[i].topic, profile->notes.items[i].text);
}

static void describe_system(struct facts *facts, const struct wp_system *system)
{
    static const char *const origins[] = {
        [WP_ORIGIN_UNKNOWN] = "recorded", [WP_ORIGIN_RECORDED] = "recorded",
        [WP_ORIGIN_USER] = "user",        [WP_ORIGIN_DERIVED] = "derived",
        [WP_ORIGIN_ASSUMED] = "assumed",  [WP_ORIGIN_CORRECTED] = "corrected",
    };
    bool is_listed[WP_CONSTANT_COUNT] = {false};
    for (size_t i = 0; i < system->facts.count; i++) {
        const struct wp_system_fact *own = &system->facts.items[i];
        struct waveprof_fact fact = {.section = "system",
                                     .key = own->key,
                                     .value = own->value,
                                     .recorded = own->from_user ? NULL : own->value,
                                     .origin = own->from_user ? "user" : "recorded"};
        enum wp_constant which = wp_constant_named(wp_span_of(own->key));
        if (which != WP_CONSTANT_COUNT) {
            is_listed[which] = true;
            fact.value = number_text(facts, system->constants[which].value);
            fact.origin = origins[system->constants[which].origin];
        }
        add_fact(facts, fact);
    }
    for (size_t c = 0; c < WP_CONSTANT_COUNT; c++)
        if (!is_listed[c] && system->constants[c].origin != WP_ORIGIN_UNKNOWN)
            add_fact(facts,
                     (struct waveprof_fact){.section = "system",
                                            .key = wp_constant_names[c],
                                            .value = number_text(facts, system->constants[c].value),
                                            .origin = origins[system->constants[c].origin]});
}

static void widen(struct waveprof_rank *rank, int64_t start_ns, int64_t end_ns)
{
    if (rank->start_ns == WAVEPROF_UNKNOWN || start_ns < rank->start_ns)
        rank->start_ns = start_ns;
    rank->end_ns = WP_MAX(rank->end_ns, end_ns);
}

/* Finds when the exported events of each rank begin and end. */
static void measure_ranks(const struct wp_selection *selection, struct waveprof_rank *ranks)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_activity *activity = &profile->activity;
    const struct wp_dispatches *all = &profile->dispatches;
    const struct wp_kept_events *kept = selection->kept;
    for (size_t i = 0, r = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        while (r + 1 < profile->ranks.count && d >= profile->ranks.items[r + 1].dispatches.first)
            r++;
        if (all->start_ns[d] != WP_NO_TIME && !isnan(all->duration_ns[d]))
            widen(&ranks[r], all->start_ns[d], wp_dispatch_end(all, d));
    }
    for (size_t i = 0; i < activity->copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[i];
        if (!kept || kept->copies[i])
            widen(&ranks[wp_rank_index(profile, wp_queue_at(profile, copy->queue)->rank)],
                  copy->start_ns, copy->end_ns);
    }
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (!kept || kept->calls[i])
            widen(&ranks[wp_rank_index(profile, wp_rank_of_thread(activity, call->thread))],
                  call->start_ns, call->end_ns);
    }
    for (size_t i = 0; i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        if (!kept || kept->scopes[i])
            widen(&ranks[wp_rank_index(profile, wp_rank_of_thread(activity, scope->thread))],
                  scope->start_ns, scope->end_ns);
    }
}

static void measure_python(const struct wp_selection *selection, struct wp_plugin_profile *shown)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_activity *activity = &profile->activity;
    for (size_t i = 0; i < activity->frames.count; i++) {
        const struct wp_python_frame *frame = &activity->frames.items[i];
        if (!selection->kept || selection->kept->frames[i])
            widen(&shown->ranks[wp_rank_index(profile, wp_rank_of_thread(activity, frame->thread))],
                  frame->start_ns, frame->end_ns);
    }
    for (size_t i = 0; i < activity->memory_events.count; i++) {
        const struct wp_memory_event *event = &activity->memory_events.items[i];
        if (wp_meets_stretch(shown->stretches[event->thread], event->time_ns, event->time_ns))
            widen(&shown->ranks[wp_rank_index(profile, wp_rank_of_thread(activity, event->thread))],
                  event->time_ns, event->time_ns);
    }
}

static const char *later_starts_of(struct wp_later_processes later, struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    for (size_t i = 0; i < later.count; i++)
        wp_buffer_printf(&text, "%s%lld%s", i == 0 ? "[" : ",", (long long)later.starts_ns[i],
                         i + 1 == later.count ? "]" : "");
    return later.count > 0 ? wp_arena_take(arena, &text) : NULL;
}

static wp_status list_ranks(const struct wp_selection *selection, struct wp_arena *arena,
                            struct wp_plugin_profile *shown, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    size_t count = profile->ranks.count;
    const struct waveprof_rank **list = WP_NEW(arena, const struct waveprof_rank *, count);
    shown->ranks = WP_NEW(arena, struct waveprof_rank, count);
    shown->queues = WP_NEW(arena, struct waveprof_place, profile->queues.keys.count);
    WP_TRY_ALLOC(list && shown->ranks && shown->queues, err);
    for (size_t r = 0; r < count; r++) {
        const struct wp_rank *rank = &profile->ranks.items[r];
        shown->ranks[r] = (struct waveprof_rank){.index = (int64_t)r,
                                                 .number = rank->number,
                                                 .name = rank->name,
                                                 .host = rank->host,
                                                 .start_ns = WAVEPROF_UNKNOWN,
                                                 .end_ns = WAVEPROF_UNKNOWN,
                                                 .has_timeline = rank->has_timeline};
        shown->ranks[r].later_starts_ns = later_starts_of(rank->later_processes, arena);
        list[r] = &shown->ranks[r];
    }
    WP_TRY(wp_arena_status(arena, err));
    measure_ranks(selection, shown->ranks);
    for (size_t i = 0; i < profile->queues.keys.count; i++) {
        const struct wp_queue *queue = wp_queue_at(profile, i);
        shown->queues[i] =
            (struct waveprof_place){.rank = &shown->ranks[wp_rank_index(profile, queue->rank)],
                                    .gpu = wp_known_small(queue->gpu),
                                    .stream = wp_known_small(queue->stream),
                                    .call = WAVEPROF_UNKNOWN,
                                    .range = WAVEPROF_UNKNOWN};
    }
    shown->profile.ranks = list;
    shown->profile.rank_count = count;
    return WP_OK;
}

/* Gives the three dimensions of a size from its x and y, if those divide it. */
static void split_size(int64_t size, const uint32_t *xy, int64_t *xyz)
{
    uint64_t plane = (uint64_t)xy[0] * xy[1];
    bool is_known = size > 0 && plane > 0 && (uint64_t)size % plane == 0;
    xyz[0] = is_known ? xy[0] : WAVEPROF_UNKNOWN;
    xyz[1] = is_known ? xy[1] : WAVEPROF_UNKNOWN;
    xyz[2] = is_known ? size / (int64_t)plane : WAVEPROF_UNKNOWN;
}

static wp_status list_launches(const struct wp_profile *profile,
                               const struct waveprof_kernel *kernels, struct wp_arena *arena,
                               struct wp_plugin_profile *shown, struct wp_error *err)
{
    size_t count = shown->profile.launch_count = profile->launch_configs.keys.count;
    shown->launches = WP_NEW(arena, struct waveprof_launch, count);
    WP_TRY_ALLOC(shown->launches, err);
    for (size_t i = 0; i < count; i++) {
        const struct wp_launch_config *own = wp_launch_config_at(profile, i);
        struct waveprof_launch *launch = &shown->launches[i];
        *launch = (struct waveprof_launch){.index = (int64_t)i,
                                           .kernel = &kernels[own->kernel],
                                           .grid = wp_known_large(own->grid),
                                           .workgroup = wp_known_small(own->workgroup),
                                           .lds_bytes = wp_known_small(own->lds_bytes),
                                           .scratch_bytes = wp_known_small(own->scratch_bytes),
                                           .vgprs = wp_known_small(own->vgprs),
                                           .agprs = wp_known_small(own->agprs),
                                           .sgprs = wp_known_small(own->sgprs),
                                           .wave_size = wp_known_small(own->wave_size)};
        split_size(launch->grid, own->dimensions.grid, launch->grid_xyz);
        split_size(launch->workgroup, own->dimensions.workgroup, launch->workgroup_xyz);
    }
    return WP_OK;
}

static wp_status label_kernels(const struct wp_profile *profile, int level, struct wp_arena *arena,
                               const char ***labels, struct wp_error *err)
{
    size_t count = profile->kernels.keys.count;
    WP_TRY_ALLOC(*labels = WP_NEW(arena, const char *, count), err);
    if (level != WP_NAME_LEVEL_AUTO && level != WP_NAME_LEVEL_WHOLE)
        return wp_kernel_labels(profile->kernels.keys.items, count, level, 0, arena, *labels, err);
    for (uint32_t k = 0; k < count; k++)
        (*labels)[k] = wp_intern_text(&profile->kernels, k);
    return WP_OK;
}

static wp_status list_kernels(const struct wp_export *export, struct wp_arena *arena,
                              struct wp_plugin_profile *shown, struct wp_error *err)
{
    const struct wp_profile *profile = export->selection->profile;
    size_t count = profile->kernels.keys.count;
    struct waveprof_kernel *kernels = WP_NEW(arena, struct waveprof_kernel, count);
    const struct waveprof_kernel **list = WP_NEW(arena, const struct waveprof_kernel *, count);
    const char **labels;
    WP_TRY_ALLOC(kernels && list, err);
    WP_TRY(label_kernels(profile, export->name_level, arena, &labels, err));
    for (size_t i = 0; i < export->kernels->count; i++) {
        const struct wp_kernel_row *row = &export->kernels->rows[i];
        const char *name = wp_intern_text(&profile->kernels, row->kernel);
        kernels[row->kernel] =
            (struct waveprof_kernel){.index = (int64_t)i,
                                     .number = profile->kernel_order[row->kernel],
                                     .name = name,
                                     .label = labels[row->kernel],
                                     .count = row->count,
                                     .total_ns = row->total_ns,
                                     .mean_ns = row->mean_ns,
                                     .median_ns = row->median_ns,
                                     .min_ns = row->min_ns,
                                     .max_ns = row->max_ns,
                                     .percent = row->percent};
        list[i] = &kernels[row->kernel];
    }
    shown->profile.kernels = list;
    shown->profile.kernel_count = export->kernels->count;
    return list_launches(profile, kernels, arena, shown, err);
}

static wp_status list_frames(const struct wp_activity *activity, struct wp_arena *arena,
                             struct wp_plugin_profile *shown, struct wp_error *err)
{
    size_t count = shown->profile.frame_count = activity->range_stacks.keys.count;
    struct wp_shown_frame *frames = shown->frames = WP_NEW(arena, struct wp_shown_frame, count);
    WP_TRY_ALLOC(frames, err);
    for (uint32_t i = 0; i < count; i++) {
        const struct wp_range_stack *stack = wp_range_stack_at(activity, i);
        struct wp_shown_frame *frame = &frames[i];
        if (stack->outer != WP_NONE)
            *frame = frames[stack->outer];
        frame->shown = (struct waveprof_frame){
            .index = i,
            .outer = stack->outer == WP_NONE ? NULL : &frames[stack->outer].shown,
            .name = wp_intern_text(&activity->names, stack->name),
            .is_operator = stack->kind == WP_SCOPE_OPERATOR,
            .kind = wp_scope_words[stack->kind]};
        *(frame->shown.is_operator ? &frame->operator_name : &frame->range) = frame->shown.name;
    }
    return WP_OK;
}

/* Prepares what the frames, the memory events and the origins of work are made from. */
static wp_status prepare_python(const struct wp_selection *selection, uint64_t needs,
                                struct wp_arena *arena, struct wp_plugin_profile *shown,
                                struct wp_error *err)
{
    const struct wp_activity *activity = &selection->profile->activity;
    if (activity->memory_events.count > 0)
        WP_TRY_ALLOC(shown->stretches = wp_selected_stretches(selection, arena), err);
    measure_python(selection, shown);
    bool needs_origins = needs & WP_NEED_OF(WP_RESULT_ORIGINS) && activity->threads.keys.count > 0;
    if (needs_origins || activity->frames.count > 0)
        WP_TRY(wp_host_of(selection->profile, arena, &shown->host, err));
    if (needs_origins && shown->host->has_stacks)
        shown->module_paths = wp_module_class_paths(shown->host, arena);
    return wp_arena_status(arena, err);
}

static wp_status name_shapes(const struct wp_operators *operators, struct wp_arena *arena,
                             struct wp_plugin_profile *shown, struct wp_error *err)
{
    WP_TRY_ALLOC(shown->shapes = WP_NEW(arena, const char *, operators->count), err);
    for (size_t i = 0; i < operators->count; i++)
        shown->shapes[i] = wp_shape_text(&operators->rows[i], arena);
    return wp_arena_status(arena, err);
}

wp_status wp_plugin_profile_of(const struct wp_export *export, uint64_t needs,
                               const struct wp_exported_series *series, struct wp_arena *arena,
                               struct wp_plugin_profile *shown, struct wp_error *err)
{
    const struct wp_profile *profile = export->selection->profile;
    struct facts facts = {.arena = arena};
    describe_profile(&facts, export);
    describe_system(&facts, &profile->system);
    *shown = (struct wp_plugin_profile){.profile = {.facts = facts.list.items,
                                                    .fact_count = facts.list.count,
                                                    .counters = series->counters.items,
                                                    .counter_count = series->counters.count,
                                                    .metrics = series->metrics.items,
                                                    .metric_count = series->metrics.count,
                                                    .call_count = profile->activity.calls.count},
                                        .export = export};
    WP_TRY(wp_arena_status(arena, err));
    WP_TRY(list_ranks(export->selection, arena, shown, err));
    WP_TRY(list_frames(&profile->activity, arena, shown, err));
    WP_TRY(prepare_python(export->selection, needs, arena, shown, err));
    if (export->operators)
        WP_TRY(name_shapes(export->operators, arena, shown, err));
    if (export->hotspots && export->hotspots->count + export->hotspots->traced_count > 0)
        WP_TRY(label_kernels(export->hotspots->profile, export->name_level, arena,
                             &shown->hot_labels, err));
    return list_kernels(export, arena, shown, err);
}
