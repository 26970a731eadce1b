#include "analysis/timeline/recursion.h"

#include <stdlib.h>

static size_t slot_of(const struct wp_profile *profile, uint32_t name, uint32_t kind)
{
    return WP_SCOPE_KINDS * (size_t)wp_shown_name(profile, name) + kind;
}

/* A range stack in the tree that they form. */
struct node {
    uint32_t size;       /* of its subtree */
    uint32_t next_place; /* for its next child, in the order of a walk from the top */
};

/*
 * In a walk from the top, each subtree is a run of places. So a stack repeats a name if its place
 * lies in the run of the last one of that name which did not.
 */
static wp_status mark_range_stacks(const struct wp_profile *profile, struct wp_arena *scratch,
                                   bool *marks, bool *is_repeated, struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    uint32_t count = (uint32_t)activity->range_stacks.keys.count;
    struct node *nodes = WP_NEW(scratch, struct node, count);
    uint32_t *walk = WP_NEW(scratch, uint32_t, count);
    uint32_t *run_ends = WP_NEW(scratch, uint32_t, WP_SCOPE_KINDS * activity->names.keys.count);
    WP_TRY_ALLOC(nodes && walk && run_ends, err);
    for (uint32_t s = count; s-- > 0;) {
        uint32_t outer = wp_range_stack_at(activity, s)->outer;
        nodes[s].size++;
        if (outer != WP_NONE)
            nodes[outer].size += nodes[s].size;
    }
    for (uint32_t s = 0, next_root = 0; s < count; s++) {
        uint32_t outer = wp_range_stack_at(activity, s)->outer;
        uint32_t *place = outer == WP_NONE ? &next_root : &nodes[outer].next_place;
        walk[*place] = s;
        nodes[s].next_place = *place + 1;
        *place += nodes[s].size;
    }
    for (uint32_t place = 0; place < count; place++) {
        const struct wp_range_stack *stack = wp_range_stack_at(activity, walk[place]);
        size_t slot = slot_of(profile, stack->name, stack->kind);
        if (place < run_ends[slot])
            marks[walk[place]] = is_repeated[slot] = true;
        else
            run_ends[slot] = place + nodes[walk[place]].size;
    }
    return WP_OK;
}

struct instance {
    int64_t start_ns, end_ns;
    size_t slot;
    uint32_t thread, scope;
};

static int by_owner_and_start(const void *left, const void *right)
{
    const struct instance *a = left;
    const struct instance *b = right;
    if (a->slot != b->slot)
        return WP_ORDER(a->slot, b->slot);
    if (a->thread != b->thread)
        return WP_ORDER(a->thread, b->thread);
    if (a->start_ns != b->start_ns)
        return WP_ORDER(a->start_ns, b->start_ns);
    return a->end_ns != b->end_ns ? WP_ORDER(b->end_ns, a->end_ns) : WP_ORDER(a->scope, b->scope);
}

/* Ranges of a process go on side by side, so one inside another of its name is no recursion. */
static wp_status mark_scopes(const struct wp_profile *profile, const bool *is_kept,
                             const bool *is_repeated, bool *marks, struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    WP_ARRAY(struct instance) all = {0};
    bool is_sound = true;
    for (uint32_t i = 0; is_sound && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        size_t slot = slot_of(profile, scope->name, scope->kind);
        if (is_repeated[slot] && (!is_kept || is_kept[i]))
            is_sound = WP_PUSH(
                &all, (struct instance){scope->start_ns, scope->end_ns, slot, scope->thread, i});
    }
    wp_sort(all.items, all.count, sizeof *all.items, by_owner_and_start);
    for (size_t i = 1, outer = 0; i < all.count; i++) {
        const struct instance *own = &all.items[i];
        marks[own->scope] = own->slot == all.items[outer].slot &&
                            own->thread == all.items[outer].thread &&
                            own->end_ns <= all.items[outer].end_ns;
        outer = marks[own->scope] ? outer : i;
    }
    free(all.items);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

wp_status wp_find_recursion(const struct wp_profile *profile, const bool *is_kept,
                            struct wp_arena *arena, struct wp_recursion *recursion,
                            struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    struct wp_arena scratch = {0};
    bool *is_repeated = WP_NEW(&scratch, bool, WP_SCOPE_KINDS * activity->names.keys.count);
    *recursion = (struct wp_recursion){WP_NEW(arena, bool, activity->range_stacks.keys.count),
                                       WP_NEW(arena, bool, activity->scopes.count)};
    wp_status status =
        is_repeated && recursion->of_range_stacks && recursion->of_scopes
            ? mark_range_stacks(profile, &scratch, recursion->of_range_stacks, is_repeated, err)
            : wp_fail_memory(err);
    if (status == WP_OK && memchr(is_repeated, true, WP_SCOPE_KINDS * activity->names.keys.count))
        status = mark_scopes(profile, is_kept, is_repeated, recursion->of_scopes, err);
    wp_arena_free(&scratch);
    return status;
}
