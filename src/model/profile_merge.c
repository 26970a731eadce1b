#include "model/profile_merge.h"

#include <stdlib.h>

/* Maps the part's numbers to the job's. */
struct renumbering {
    uint32_t *kernels, *launch_configs, *queues, *names, *threads, *range_stacks, *attribute_sets;
    uint32_t *frame_names;
    uint32_t first_call, first_scope;
};

static uint32_t renumbered(const uint32_t *numbers, uint32_t number)
{
    return number == WP_NONE ? WP_NONE : numbers[number];
}

static uint32_t shifted(uint32_t first, uint32_t index)
{
    return index == WP_NONE ? WP_NONE : first + index;
}

static wp_status add_key(struct wp_intern *table, struct wp_span key, uint32_t *number,
                         struct wp_error *err)
{
    *number = wp_intern_add(table, key);
    WP_TRY_ALLOC(*number != WP_NONE, err);
    return WP_OK;
}

static wp_status add_texts(struct wp_intern *job, const struct wp_intern *part, uint32_t *numbers,
                           struct wp_error *err)
{
    for (size_t i = 0; i < part->keys.count; i++)
        WP_TRY(add_key(job, part->keys.items[i], &numbers[i], err));
    return WP_OK;
}

/* Adds what the part has interned to the job's tables, and fills in the maps. */
static wp_status merge_tables(struct wp_profile *job, const struct wp_profile *part, uint32_t rank,
                              const struct renumbering *to, struct wp_error *err)
{
    const struct wp_activity *activity = &part->activity;
    WP_TRY(add_texts(&job->kernels, &part->kernels, to->kernels, err));
    WP_TRY(add_texts(&job->activity.names, &activity->names, to->names, err));
    WP_TRY(add_texts(&job->activity.frame_names, &activity->frame_names, to->frame_names, err));
    for (size_t i = 0; i < part->launch_configs.keys.count; i++) {
        struct wp_launch_config launch = *wp_launch_config_at(part, i);
        launch.kernel = to->kernels[launch.kernel];
        WP_TRY(add_key(&job->launch_configs, WP_BYTES_OF(launch), &to->launch_configs[i], err));
    }
    for (size_t i = 0; i < part->queues.keys.count; i++) {
        struct wp_queue queue = *wp_queue_at(part, i);
        queue.rank = rank;
        WP_TRY(add_key(&job->queues, WP_BYTES_OF(queue), &to->queues[i], err));
    }
    for (size_t i = 0; i < activity->threads.keys.count; i++) {
        struct wp_thread thread =
            *(const struct wp_thread *)wp_intern_object(&activity->threads, i);
        thread.rank = rank;
        WP_TRY(add_key(&job->activity.threads, WP_BYTES_OF(thread), &to->threads[i], err));
    }
    for (uint32_t i = 0; i < activity->range_stacks.keys.count; i++) {
        struct wp_range_stack stack = *wp_range_stack_at(activity, i);
        stack.outer = renumbered(to->range_stacks, stack.outer);
        stack.name = to->names[stack.name];
        WP_TRY(add_key(&job->activity.range_stacks, WP_BYTES_OF(stack), &to->range_stacks[i], err));
    }
    return WP_OK;
}

/* The first part's table becomes the job's, since a trace with shapes can have millions of sets. */
static wp_status merge_attributes(struct wp_attributes *job, struct wp_attributes *part,
                                  uint32_t *numbers, struct wp_error *err)
{
    if (job->sets.keys.count + job->texts.keys.count > 0) {
        for (uint32_t set = 0; set < wp_attribute_set_limit(part); set++)
            WP_TRY(wp_attributes_copy(job, part, set, &numbers[set], err));
        return WP_OK;
    }
    struct wp_attributes empty = *job;
    *job = *part;
    *part = empty;
    for (uint32_t set = 0; set < wp_attribute_set_limit(job); set++)
        numbers[set] = set;
    return WP_OK;
}

static void renumber_dispatches(struct wp_dispatches *all, const struct renumbering *to)
{
    for (size_t d = 0; d < all->count; d++) {
        all->config[d] = to->launch_configs[all->config[d]];
        all->queue[d] = to->queues[all->queue[d]];
    }
    for (size_t d = 0; all->call && d < all->count; d++) {
        all->call[d] = shifted(to->first_call, all->call[d]);
        all->range_stack[d] = renumbered(to->range_stacks, all->range_stack[d]);
    }
    for (size_t d = 0; all->scope && d < all->count; d++)
        all->scope[d] = shifted(to->first_scope, all->scope[d]);
    for (size_t d = 0; all->attributes && d < all->count; d++)
        all->attributes[d] = to->attribute_sets[all->attributes[d]];
}

static void renumber_activity(struct wp_activity *activity, const struct renumbering *to)
{
    for (size_t i = 0; i < activity->calls.count; i++) {
        struct wp_call *call = &activity->calls.items[i];
        call->name = to->names[call->name];
        call->thread = to->threads[call->thread];
        call->range_stack = renumbered(to->range_stacks, call->range_stack);
        call->scope = shifted(to->first_scope, call->scope);
        call->attributes = to->attribute_sets[call->attributes];
    }
    for (size_t i = 0; i < activity->scopes.count; i++) {
        struct wp_scope *scope = &activity->scopes.items[i];
        scope->name = to->names[scope->name];
        scope->thread = to->threads[scope->thread];
        scope->range_stack = renumbered(to->range_stacks, scope->range_stack);
        scope->outer = shifted(to->first_scope, scope->outer);
        scope->attributes = to->attribute_sets[scope->attributes];
    }
    for (size_t i = 0; i < activity->memory_events.count; i++) {
        struct wp_memory_event *event = &activity->memory_events.items[i];
        event->thread = to->threads[event->thread];
    }
    for (size_t i = 0; i < activity->frames.count; i++) {
        struct wp_python_frame *frame = &activity->frames.items[i];
        frame->name = to->frame_names[frame->name];
        frame->thread = to->threads[frame->thread];
    }
    for (size_t i = 0; i < activity->copies.count; i++) {
        struct wp_copy *copy = &activity->copies.items[i];
        copy->queue = to->queues[copy->queue];
        copy->call = shifted(to->first_call, copy->call);
        copy->range_stack = renumbered(to->range_stacks, copy->range_stack);
        copy->scope = shifted(to->first_scope, copy->scope);
        copy->attributes = to->attribute_sets[copy->attributes];
    }
    for (size_t i = 0; i < activity->allocations.count; i++) {
        struct wp_allocation *allocation = &activity->allocations.items[i];
        allocation->attributes = to->attribute_sets[allocation->attributes];
    }
    for (size_t i = 0; i < activity->unrecorded_intervals.count; i++) {
        struct wp_unrecorded_interval *interval = &activity->unrecorded_intervals.items[i];
        interval->queue = to->queues[interval->queue];
        interval->call = shifted(to->first_call, interval->call);
    }
    for (size_t i = 0; i < activity->call_summaries.count; i++)
        activity->call_summaries.items[i].subject =
            to->names[activity->call_summaries.items[i].subject];
}

/* Gives the part's events the numbers that they will have in the job. */
static wp_status renumber(struct wp_profile *job, struct wp_profile *part, uint32_t rank,
                          struct wp_arena *scratch, struct wp_error *err)
{
    struct wp_activity *activity = &part->activity;
    struct renumbering to = {
        .kernels = WP_NEW(scratch, uint32_t, part->kernels.keys.count),
        .launch_configs = WP_NEW(scratch, uint32_t, part->launch_configs.keys.count),
        .queues = WP_NEW(scratch, uint32_t, part->queues.keys.count),
        .names = WP_NEW(scratch, uint32_t, activity->names.keys.count),
        .threads = WP_NEW(scratch, uint32_t, activity->threads.keys.count),
        .range_stacks = WP_NEW(scratch, uint32_t, activity->range_stacks.keys.count),
        .attribute_sets = WP_NEW(scratch, uint32_t, wp_attribute_set_limit(&part->attributes)),
        .frame_names = WP_NEW(scratch, uint32_t, activity->frame_names.keys.count),
        .first_call = (uint32_t)job->activity.calls.count,
        .first_scope = (uint32_t)job->activity.scopes.count};
    WP_TRY(wp_arena_status(scratch, err));
    WP_TRY(merge_tables(job, part, rank, &to, err));
    WP_TRY(merge_attributes(&job->attributes, &part->attributes, to.attribute_sets, err));
    /* The first rank's numbers become the job's as they are, unless some keys became one. */
    if (job->ranks.count > 0 || job->activity.threads.keys.count < activity->threads.keys.count ||
        job->queues.keys.count < part->queues.keys.count) {
        renumber_dispatches(&part->dispatches, &to);
        renumber_activity(activity, &to);
    }
    return WP_OK;
}

static wp_status move_activity(struct wp_activity *job, struct wp_activity *part, uint32_t rank,
                               struct wp_error *err)
{
    for (size_t i = 0; i < part->call_summaries.count; i++)
        part->call_summaries.items[i].rank = rank;
    for (size_t i = 0; i < part->copy_summaries.count; i++)
        part->copy_summaries.items[i].rank = rank;
    for (size_t i = 0; i < part->allocations.count; i++)
        part->allocations.items[i].rank = rank;
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->calls, &part->calls), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->scopes, &part->scopes), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->memory_events, &part->memory_events), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->frames, &part->frames), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->copies, &part->copies), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->allocations, &part->allocations), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->unrecorded_intervals, &part->unrecorded_intervals), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->call_summaries, &part->call_summaries), err);
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->copy_summaries, &part->copy_summaries), err);
    return WP_OK;
}

/* The first part's thousands of counters need not be named again, as its passes keep their numbers.
 */
static void take_counters(struct wp_profile *job, struct wp_profile *part)
{
    struct wp_profile empty = *job;
    job->counter_keys = part->counter_keys;
    job->counters = part->counters;
    job->instanced_keys = part->instanced_keys;
    job->instances = part->instances;
    part->counter_keys = empty.counter_keys;
    part->counters = empty.counters;
    part->instanced_keys = empty.instanced_keys;
    part->instances = empty.instances;
}

static wp_status move_counters(struct wp_profile *job, struct wp_profile *part,
                               struct wp_error *err)
{
    uint32_t first_pass = (uint32_t)job->passes.count;
    for (size_t p = 0; p < part->passes.count; p++)
        part->passes.items[p].first_dispatch += job->dispatches.count;
    if (!WP_MOVE_ALL(&job->passes, &part->passes))
        return wp_fail_memory(err);
    if (first_pass == 0 && job->counters.count == 0)
        take_counters(job, part);
    for (size_t c = 0; c < part->counters.count; c++) {
        struct wp_span name = wp_span_of(part->counters.items[c].name);
        WP_TRY(wp_profile_add_counter(job, name, WP_NONE, WP_NONE, err));
        for (const struct wp_counter_source *source = part->counters.items[c].first; source;
             source = source->next)
            WP_TRY(
                wp_profile_add_counter(job, name, first_pass + source->pass, source->column, err));
    }
    return WP_OK;
}

/* Makes the job's last rank reach over the part's events, which are about to be appended. */
static wp_status extend_rank(struct wp_profile *job, const struct wp_profile *part,
                             struct wp_rank rank, struct wp_error *err)
{
    if (job->ranks.count == 0 || job->ranks.items[job->ranks.count - 1].number != rank.number) {
        rank.dispatches = (struct wp_slice){job->dispatches.count, 0};
        rank.copies = (struct wp_slice){job->activity.copies.count, 0};
        rank.unrecorded_intervals = (struct wp_slice){job->activity.unrecorded_intervals.count, 0};
        WP_TRY_ALLOC(WP_PUSH(&job->ranks, rank), err);
    }
    struct wp_rank *last = &job->ranks.items[job->ranks.count - 1];
    last->dispatches.count += part->dispatches.count;
    last->copies.count += part->activity.copies.count;
    last->unrecorded_intervals.count += part->activity.unrecorded_intervals.count;
    return WP_OK;
}

wp_status wp_profile_absorb(struct wp_profile *job, struct wp_profile *part, struct wp_rank rank,
                            struct wp_error *err)
{
    const struct wp_activity *activity = &part->activity;
    struct wp_arena scratch = {0};
    wp_status status = renumber(job, part, rank.number, &scratch, err);
    wp_arena_free(&scratch);
    wp_arena_adopt(&job->arena, &part->arena);
    WP_TRY(status);
    if (job->activity.calls.count + activity->calls.count >= INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT, "there are more host calls than the limit of %d",
                       INT32_MAX);

    if (job->activity.scopes.count + activity->scopes.count >= INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT,
                       "there are more ranges and operators than the limit of %d", INT32_MAX);

    if (job->activity.frames.count + activity->frames.count >= INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT, "there are more Python frames than the limit of %d",
                       INT32_MAX);

    job->counts_vgprs_in_fours |= part->counts_vgprs_in_fours;
    job->gpu_ids = part->gpus_of_host > job->gpus_of_host ? part->gpu_ids : job->gpu_ids;
    job->gpus_of_host = WP_MAX(job->gpus_of_host, part->gpus_of_host);
    job->has_static_lds_only |= part->has_static_lds_only;
    WP_TRY_ALLOC(WP_MOVE_ALL(&job->kept_kernels, &part->kept_kernels), err);
    WP_TRY(extend_rank(job, part, rank, err));
    WP_TRY(wp_samples_append(&job->samples, &part->samples, job->dispatches.count, err));
    WP_TRY(move_activity(&job->activity, &part->activity, rank.number, err));
    WP_TRY(move_counters(job, part, err));
    return wp_dispatches_append(&job->dispatches, &part->dispatches, err);
}
