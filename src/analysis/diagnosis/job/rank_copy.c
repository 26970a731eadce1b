#include "analysis/diagnosis/job/rank_copy.h"

#include <stdlib.h>

#include "analysis/host/nesting.h"

struct copier {
    const struct wp_profile *whole;
    const struct wp_rank *rank;
    struct wp_profile *own;
    struct wp_used_ids *used;
    struct wp_slice calls, scopes, frames, memory_events;
    bool is_renumbering; /* else the ids are only being noted */
};

/* Returns a slice of an array, in the copy's arena; NULL if there is no array, or no memory. */
static void *copy_of(const struct copier *copier, const void *items, struct wp_slice slice,
                     size_t item_size)
{
    void *own = items ? wp_arena_alloc(&copier->own->arena, slice.count, item_size) : NULL;
    if (own)
        memcpy(own, (const char *)items + slice.first * item_size, slice.count * item_size);
    return own;
}

#define COPY_COLUMN(copier, name)                                                        \
    ((copier)->own->dispatches.name =                                                    \
         copy_of((copier), (copier)->whole->dispatches.name, (copier)->rank->dispatches, \
                 sizeof *(copier)->whole->dispatches.name))
#define COPY_EVENTS(copier, name, slice)                                  \
    ((copier)->own->activity.name.count = (slice).count,                  \
     (copier)->own->activity.name.items =                                 \
         copy_of((copier), (copier)->whole->activity.name.items, (slice), \
                 sizeof *(copier)->whole->activity.name.items))

static void copy_events(struct copier *copier)
{
    copier->own->dispatches.count = copier->rank->dispatches.count;
    COPY_COLUMN(copier, id);
    COPY_COLUMN(copier, config);
    COPY_COLUMN(copier, queue);
    COPY_COLUMN(copier, start_ns);
    COPY_COLUMN(copier, duration_ns);
    COPY_COLUMN(copier, call);
    COPY_COLUMN(copier, range_stack);
    COPY_COLUMN(copier, scope);
    COPY_COLUMN(copier, attributes);
    COPY_COLUMN(copier, totals);
    COPY_EVENTS(copier, calls, copier->calls);
    COPY_EVENTS(copier, scopes, copier->scopes);
    COPY_EVENTS(copier, frames, copier->frames);
    COPY_EVENTS(copier, copies, copier->rank->copies);
    COPY_EVENTS(copier, memory_events, copier->memory_events);
    COPY_EVENTS(copier, unrecorded_intervals, copier->rank->unrecorded_intervals);
}

static inline void visit(const struct copier *copier, enum wp_copied_table table, uint32_t *id)
{
    struct wp_used_ids *used = &copier->used[table];
    if (*id == WP_NONE)
        return;
    if (copier->is_renumbering)
        *id = used->new_plus_one[*id] - 1;
    else if (used->new_plus_one[*id] == 0 && WP_PUSH(&used->olds, *id))
        used->new_plus_one[*id] = 1;
    else
        copier->own->arena.failed |= used->new_plus_one[*id] == 0;
}

static inline void shift(const struct copier *copier, struct wp_slice slice, uint32_t *index)
{
    if (copier->is_renumbering && *index != WP_NONE)
        *index -= (uint32_t)slice.first;
}

static void visit_dispatches(const struct copier *copier)
{
    struct wp_dispatches *all = &copier->own->dispatches;
    for (size_t d = 0; d < all->count; d++) {
        visit(copier, WP_COPIED_LAUNCHES, &all->config[d]);
        visit(copier, WP_COPIED_QUEUES, &all->queue[d]);
    }
    for (size_t d = 0; all->call && d < all->count; d++) {
        shift(copier, copier->calls, &all->call[d]);
        visit(copier, WP_COPIED_RANGE_STACKS, &all->range_stack[d]);
    }
    for (size_t d = 0; all->scope && d < all->count; d++)
        shift(copier, copier->scopes, &all->scope[d]);
    for (size_t d = 0; all->attributes && d < all->count; d++)
        visit(copier, WP_COPIED_ATTRIBUTE_SETS, &all->attributes[d]);
}

static void visit_activity(const struct copier *copier)
{
    struct wp_activity *activity = &copier->own->activity;
    for (size_t i = 0; i < activity->calls.count; i++) {
        struct wp_call *call = &activity->calls.items[i];
        visit(copier, WP_COPIED_NAMES, &call->name);
        visit(copier, WP_COPIED_THREADS, &call->thread);
        visit(copier, WP_COPIED_RANGE_STACKS, &call->range_stack);
        visit(copier, WP_COPIED_ATTRIBUTE_SETS, &call->attributes);
        shift(copier, copier->scopes, &call->scope);
    }
    for (size_t i = 0; i < activity->scopes.count; i++) {
        struct wp_scope *scope = &activity->scopes.items[i];
        visit(copier, WP_COPIED_NAMES, &scope->name);
        visit(copier, WP_COPIED_THREADS, &scope->thread);
        visit(copier, WP_COPIED_RANGE_STACKS, &scope->range_stack);
        visit(copier, WP_COPIED_ATTRIBUTE_SETS, &scope->attributes);
        shift(copier, copier->scopes, &scope->outer);
    }
    for (size_t i = 0; i < activity->frames.count; i++) {
        visit(copier, WP_COPIED_FRAME_NAMES, &activity->frames.items[i].name);
        visit(copier, WP_COPIED_THREADS, &activity->frames.items[i].thread);
    }
    for (size_t i = 0; i < activity->copies.count; i++) {
        struct wp_copy *copy = &activity->copies.items[i];
        visit(copier, WP_COPIED_QUEUES, &copy->queue);
        visit(copier, WP_COPIED_RANGE_STACKS, &copy->range_stack);
        visit(copier, WP_COPIED_ATTRIBUTE_SETS, &copy->attributes);
        shift(copier, copier->calls, &copy->call);
        shift(copier, copier->scopes, &copy->scope);
    }
    for (size_t i = 0; i < activity->memory_events.count; i++)
        visit(copier, WP_COPIED_THREADS, &activity->memory_events.items[i].thread);
    for (size_t i = 0; i < activity->unrecorded_intervals.count; i++) {
        visit(copier, WP_COPIED_QUEUES, &activity->unrecorded_intervals.items[i].queue);
        shift(copier, copier->calls, &activity->unrecorded_intervals.items[i].call);
    }
}

static void visit_launch(const struct copier *copier, struct wp_launch_config *launch)
{
    visit(copier, WP_COPIED_KERNELS, &launch->kernel);
}

static void visit_stack(const struct copier *copier, struct wp_range_stack *stack)
{
    visit(copier, WP_COPIED_RANGE_STACKS, &stack->outer);
    visit(copier, WP_COPIED_NAMES, &stack->name);
}

static int by_value(const void *left, const void *right)
{
    return WP_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* The ids keep their order, by which ties are broken, and in which outer stacks come first. */
static void choose_ids(const struct copier *copier)
{
    const struct wp_used_ids *launches = &copier->used[WP_COPIED_LAUNCHES];
    const struct wp_used_ids *stacks = &copier->used[WP_COPIED_RANGE_STACKS];
    uint32_t no_attributes = WP_NO_ATTRIBUTES;
    visit(copier, WP_COPIED_ATTRIBUTE_SETS, &no_attributes);
    visit_dispatches(copier);
    visit_activity(copier);
    for (size_t i = 0; i < launches->olds.count; i++) {
        struct wp_launch_config launch =
            *wp_launch_config_at(copier->whole, launches->olds.items[i]);
        visit_launch(copier, &launch);
    }
    for (size_t i = 0; i < stacks->olds.count; i++) {
        struct wp_range_stack stack =
            *wp_range_stack_at(&copier->whole->activity, stacks->olds.items[i]);
        visit_stack(copier, &stack);
    }
    for (struct wp_used_ids *used = copier->used; used < copier->used + WP_COPIED_TABLES; used++) {
        wp_sort(used->olds.items, used->olds.count, sizeof *used->olds.items, by_value);
        for (uint32_t i = 0; i < used->olds.count; i++)
            used->new_plus_one[used->olds.items[i]] = i + 1;
    }
}

static void copy_keys(const struct copier *copier, enum wp_copied_table table,
                      const struct wp_intern *from, struct wp_intern *to)
{
    const struct wp_used_ids *used = &copier->used[table];
    for (size_t i = 0; i < used->olds.count; i++) {
        struct wp_span key = from->keys.items[used->olds.items[i]];
        struct wp_launch_config launch;
        struct wp_range_stack stack;
        if (table == WP_COPIED_LAUNCHES) {
            memcpy(&launch, key.data, sizeof launch);
            visit_launch(copier, &launch);
            key = WP_BYTES_OF(launch);
        } else if (table == WP_COPIED_RANGE_STACKS) {
            memcpy(&stack, key.data, sizeof stack);
            visit_stack(copier, &stack);
            key = WP_BYTES_OF(stack);
        }
        copier->own->arena.failed |= wp_intern_add(to, key) == WP_NONE;
    }
}

/* Returns the used items of an array that goes by a table's ids; NULL if there is no such array. */
static void *used_items(const struct copier *copier, enum wp_copied_table table, const void *items,
                        size_t item_size)
{
    const struct wp_used_ids *used = &copier->used[table];
    char *own = items ? wp_arena_alloc(&copier->own->arena, used->olds.count, item_size) : NULL;
    for (size_t i = 0; own && i < used->olds.count; i++)
        memcpy(own + i * item_size, (const char *)items + used->olds.items[i] * item_size,
               item_size);
    return own;
}

#define COPY_BY_ID(copier, table, name) \
    ((copier)->own->name =              \
         used_items((copier), (table), (copier)->whole->name, sizeof *(copier)->whole->name))

static wp_status copy_tables(const struct copier *copier, struct wp_error *err)
{
    const struct wp_profile *whole = copier->whole;
    struct wp_profile *own = copier->own;
    const struct wp_activity *from = &whole->activity;
    struct wp_activity *to = &own->activity;
    copy_keys(copier, WP_COPIED_KERNELS, &whole->kernels, &own->kernels);
    copy_keys(copier, WP_COPIED_LAUNCHES, &whole->launch_configs, &own->launch_configs);
    copy_keys(copier, WP_COPIED_QUEUES, &whole->queues, &own->queues);
    copy_keys(copier, WP_COPIED_NAMES, &from->names, &to->names);
    copy_keys(copier, WP_COPIED_FRAME_NAMES, &from->frame_names, &to->frame_names);
    copy_keys(copier, WP_COPIED_THREADS, &from->threads, &to->threads);
    copy_keys(copier, WP_COPIED_RANGE_STACKS, &from->range_stacks, &to->range_stacks);
    const struct wp_used_ids *sets = &copier->used[WP_COPIED_ATTRIBUTE_SETS];
    for (size_t i = 0; i < sets->olds.count; i++) {
        uint32_t set;
        WP_TRY(wp_attributes_copy(&own->attributes, &whole->attributes, sets->olds.items[i], &set,
                                  err));
        sets->new_plus_one[sets->olds.items[i]] = set + 1;
    }
    COPY_BY_ID(copier, WP_COPIED_QUEUES, is_other_queue);
    COPY_BY_ID(copier, WP_COPIED_NAMES, markers);
    return wp_arena_status(&own->arena, err);
}

/* Finishing numbers the kernels anew, as reading the rank would have. */
static wp_status finish(const struct copier *copier, struct wp_error *err)
{
    struct wp_profile *own = copier->own;
    struct wp_used_ids *kernels = &copier->used[WP_COPIED_KERNELS];
    WP_TRY(wp_profile_finish(own, err));
    for (size_t k = 0; k < own->kernels.keys.count; k++)
        kernels->olds.items[k] =
            wp_intern_find(&copier->whole->kernels, own->kernels.keys.items[k]);
    COPY_BY_ID(copier, WP_COPIED_KERNELS, kernel_kinds);
    COPY_BY_ID(copier, WP_COPIED_KERNELS, kernel_classes);
    COPY_BY_ID(copier, WP_COPIED_KERNELS, is_other_kernel);
    return wp_arena_status(&own->arena, err);
}

/* Returns the rank's part of a list of events, and moves `next` past it. */
static struct wp_slice next_of_rank(const struct wp_activity *activity, struct wp_intervals events,
                                    uint32_t rank, size_t *next)
{
    size_t first = *next;
    for (; *next < events.count; ++*next) {
        uint32_t thread;
        memcpy(&thread,
               (const char *)events.items + *next * events.item_size + events.thread_offset,
               sizeof thread);
        if (wp_rank_of_thread(activity, thread) > rank)
            break;
        first = wp_rank_of_thread(activity, thread) < rank ? *next + 1 : first;
    }
    return (struct wp_slice){first, *next - first};
}

static const bool *flags_from(const bool *flags, size_t first)
{
    return flags ? flags + first : NULL;
}

static struct wp_selection part_of(const struct copier *copier, const struct wp_selection *whole)
{
    struct wp_arena *arena = &copier->own->arena;
    struct wp_slice all = copier->rank->dispatches;
    size_t first = wp_selected_before(whole, all.first);
    struct wp_slice selected = {first, wp_selected_before(whole, all.first + all.count) - first};
    uint32_t *dispatches = copy_of(copier, whole->dispatches, selected, sizeof *dispatches);
    for (size_t i = 0; dispatches && i < selected.count; i++)
        dispatches[i] -= (uint32_t)all.first;
    struct wp_kept_events *kept = whole->kept ? WP_NEW(arena, struct wp_kept_events, 1) : NULL;
    if (kept)
        *kept = (struct wp_kept_events){
            .copies = flags_from(whole->kept->copies, copier->rank->copies.first),
            .calls = flags_from(whole->kept->calls, copier->calls.first),
            .scopes = flags_from(whole->kept->scopes, copier->scopes.first),
            .frames = flags_from(whole->kept->frames, copier->frames.first),
            .is_rank_out = whole->kept->is_rank_out + (copier->rank - copier->whole->ranks.items)};
    return (struct wp_selection){copier->own, dispatches, selected.count, kept};
}

static void clear(struct wp_rank_copy *copy)
{
    struct wp_profile *own = &copy->profile;
    struct wp_intern *const tables[] = {&own->kernels,
                                        &own->launch_configs,
                                        &own->queues,
                                        &own->activity.names,
                                        &own->activity.threads,
                                        &own->activity.frame_names,
                                        &own->activity.range_stacks};
    for (size_t t = 0; t < WP_COUNT(tables); t++)
        wp_intern_free(tables[t]);
    wp_attributes_free(&own->attributes);
    wp_arena_free(&own->arena);
    for (struct wp_used_ids *used = copy->used; used < copy->used + WP_COPIED_TABLES; used++)
        while (used->olds.count > 0)
            used->new_plus_one[used->olds.items[--used->olds.count]] = 0;
}

static wp_status prepare(struct wp_rank_copy *copy, const struct wp_profile *whole,
                         struct wp_error *err)
{
    const size_t counts[WP_COPIED_TABLES] = {
        [WP_COPIED_KERNELS] = whole->kernels.keys.count,
        [WP_COPIED_LAUNCHES] = whole->launch_configs.keys.count,
        [WP_COPIED_QUEUES] = whole->queues.keys.count,
        [WP_COPIED_NAMES] = whole->activity.names.keys.count,
        [WP_COPIED_FRAME_NAMES] = whole->activity.frame_names.keys.count,
        [WP_COPIED_THREADS] = whole->activity.threads.keys.count,
        [WP_COPIED_RANGE_STACKS] = whole->activity.range_stacks.keys.count,
        [WP_COPIED_ATTRIBUTE_SETS] = wp_attribute_set_limit(&whole->attributes)};
    clear(copy);
    for (size_t t = 0; t < WP_COPIED_TABLES; t++) {
        if (!copy->used[t].new_plus_one)
            copy->used[t].new_plus_one = calloc(counts[t] + 1, sizeof(uint32_t));
        WP_TRY_ALLOC(copy->used[t].new_plus_one, err);
    }
    copy->profile = (struct wp_profile){.path = whole->path,
                                        .format = whole->format,
                                        .system = whole->system,
                                        .roofs = whole->roofs};
    return WP_OK;
}

wp_status wp_copy_rank(struct wp_rank_copy *copy, const struct wp_selection *whole,
                       const struct wp_rank *rank, struct wp_error *err)
{
    const struct wp_profile *profile = whole->profile;
    struct wp_profile *own = &copy->profile;
    struct copier copier = {profile,
                            rank,
                            own,
                            copy->used,
                            wp_calls_of_rank(profile, rank),
                            wp_scopes_of_rank(profile, rank),
                            .is_renumbering = false};
    const struct wp_activity *all = &profile->activity;
    copier.frames =
        next_of_rank(all, WP_INTERVALS_OF(all->frames), rank->number, &copy->next_frame);
    copier.memory_events = next_of_rank(all, WP_INTERVALS_OF(all->memory_events), rank->number,
                                        &copy->next_memory_event);
    WP_TRY(prepare(copy, profile, err));
    struct wp_rank only = *rank;
    only.dispatches.first = only.copies.first = only.unrecorded_intervals.first = 0;
    (void)WP_ARENA_PUSH(&own->arena, &own->ranks, only);
    copy_events(&copier);
    copy->selection = part_of(&copier, whole);
    WP_TRY(wp_arena_status(&own->arena, err));
    choose_ids(&copier);
    WP_TRY(wp_arena_status(&own->arena, err));
    copier.is_renumbering = true;
    WP_TRY(copy_tables(&copier, err));
    visit_dispatches(&copier);
    visit_activity(&copier);
    return finish(&copier, err);
}

void wp_rank_copy_free(struct wp_rank_copy *copy)
{
    clear(copy);
    for (size_t t = 0; t < WP_COPIED_TABLES; t++) {
        free(copy->used[t].new_plus_one);
        free(copy->used[t].olds.items);
    }
    *copy = (struct wp_rank_copy){0};
}
