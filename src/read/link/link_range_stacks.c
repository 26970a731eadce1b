#include "read/link/link_range_stacks.h"

#include <stdlib.h>

#include "base/host_cpu.h"
#include "read/link/link_scope_ids.h"
#include "read/link/open_scopes.h"

/* Goes through the scopes in the order of time. */
struct sweep {
    struct wp_activity *activity;
    struct wp_stack_finder stacks;
    const struct wp_keyed *scopes;
    size_t next;                  /* the first of `scopes` that has not been opened */
    struct wp_open_scopes *lists; /* one for each thread, and then one for each process */
    uint32_t *processes;          /* for each thread, the index of its process's list */
    uint32_t *leaders;            /* for each process's list, its thread with the most ranges */
    bool *is_backward;            /* by name */
    bool is_by_time;              /* there are no calls to go by, so all threads count as one */
    struct wp_arena *scratch;     /* also remembers a failure of the sweep */
};

/* Puts the scopes of a list that are still open inside `nesting`. */
WP_ALWAYS_INLINE void descend(struct sweep *sweep, struct wp_open_scopes *list, int64_t now_ns,
                              enum wp_scope_choice choice, struct wp_nesting *nesting)
{
    if (list->count == 0)
        return;
    wp_close_scopes(list, now_ns);
    sweep->scratch->failed |= !wp_descend(list, &sweep->stacks, choice, nesting);
}

WP_ALWAYS_INLINE struct wp_nesting nesting_at(struct sweep *sweep, uint32_t thread, int64_t now_ns)
{
    struct wp_nesting nesting = WP_OUTSIDE;
    if (sweep->is_by_time) {
        descend(sweep, sweep->lists, now_ns, WP_ALL_SCOPES, &nesting);
        return nesting;
    }
    uint32_t process = sweep->processes[thread];
    struct wp_open_scopes *shared = &sweep->lists[process];
    struct wp_open_scopes *own = &sweep->lists[thread];
    wp_close_scopes(own, now_ns);
    /* Each range of the process would give all of a thread's many scopes new range stacks. */
    bool is_shared_inside = own->count > WP_MAX(shared->count, WP_FEW_OPEN_SCOPES);
    if (!is_shared_inside)
        descend(sweep, shared, now_ns, WP_ALL_SCOPES, &nesting);
    /* PyTorch runs the backward pass on another thread, while the one that asked for it waits. */
    uint32_t leader = sweep->leaders[process];
    if (own->count > 0 && sweep->is_backward[own->items->name] && leader != thread)
        descend(sweep, &sweep->lists[leader], now_ns, WP_RANGES_ONLY, &nesting);
    descend(sweep, own, now_ns, WP_ALL_SCOPES, &nesting);
    if (is_shared_inside)
        descend(sweep, shared, now_ns, WP_ALL_SCOPES, &nesting);
    return nesting;
}

static struct wp_open_scopes *list_for(const struct sweep *sweep, const struct wp_scope *scope)
{
    if (sweep->is_by_time)
        return sweep->lists;
    return &sweep->lists[scope->kind == WP_SCOPE_PROCESS_RANGE ? sweep->processes[scope->thread]
                                                               : scope->thread];
}

/* Opens the scopes that have begun by now. */
static void open_up_to(struct sweep *sweep, int64_t now_ns)
{
    struct wp_activity *activity = sweep->activity;
    for (; sweep->next < activity->scopes.count && sweep->scopes[sweep->next].key <= now_ns;
         sweep->next++) {
        uint32_t index = sweep->scopes[sweep->next].index;
        struct wp_scope *scope = &activity->scopes.items[index];
        sweep->scratch->failed |= !wp_open_scope(list_for(sweep, scope), scope, index);
        scope->range_stack = nesting_at(sweep, scope->thread, scope->start_ns).range_stack;
    }
}

/* Of scopes that begin together, the longer is the outer. */
static wp_status put_outer_first(const struct wp_activity *activity, struct wp_keyed *order,
                                 struct wp_error *err)
{
    for (size_t first = 0, end = 1; first < activity->scopes.count; first = end++) {
        int64_t start_ns = order[first].key;
        while (end < activity->scopes.count && order[end].key == start_ns)
            end++;
        if (end - first == 1)
            continue;
        for (size_t i = first; i < end; i++)
            order[i].key = -activity->scopes.items[order[i].index].end_ns;
        WP_TRY_ALLOC(wp_sort_keyed(order + first, end - first), err);
        for (size_t i = first; i < end; i++)
            order[i].key = start_ns;
    }
    return WP_OK;
}

wp_status wp_order_scopes(const struct wp_activity *activity, struct wp_link_orders *orders,
                          struct wp_error *err)
{
    orders->scopes =
        wp_order_of(activity->scopes.items, activity->scopes.count, sizeof(struct wp_scope));
    WP_TRY_ALLOC(orders->scopes, err);
    return put_outer_first(activity, orders->scopes, err);
}

/* In older releases, a backward thread's outermost operators had names such as MeanBackward1. */
static bool is_named_backward(struct wp_span name)
{
    if (wp_span_starts_with(name, "autograd::engine") ||
        wp_span_starts_with(name, "torch::autograd::"))
        return true;
    while (name.size > 0 && wp_is_digit(name.data[name.size - 1]))
        name.size--;
    return wp_span_take_suffix(&name, "Backward") && name.size > 0 &&
           wp_is_word_char(name.data[name.size - 1]);
}

struct scope_counts {
    size_t ranges, backward;
};

/*
 * The backward threads may have ranges too, so a thread with no backward operator comes first. But
 * the one that waits for them runs those of tensors on the CPU itself.
 */
static double claim_to_lead(struct scope_counts counts)
{
    double ranges = (double)counts.ranges;
    return counts.backward > 0 ? ranges / (ranges + (double)counts.backward) : ranges;
}

/* Finds the process of each thread, and the thread that backward passes belong to. */
static wp_status group_threads(struct sweep *sweep, struct wp_error *err)
{
    struct wp_arena *arena = sweep->scratch;
    const struct wp_activity *activity = sweep->activity;
    uint32_t thread_count = (uint32_t)activity->threads.keys.count;
    struct scope_counts *counts = WP_NEW(arena, struct scope_counts, thread_count);
    sweep->processes = WP_NEW(arena, uint32_t, thread_count);
    sweep->leaders = WP_NEW(arena, uint32_t, 2 * (size_t)thread_count);
    sweep->is_backward = WP_NEW(arena, bool, activity->names.keys.count);
    WP_TRY_ALLOC(counts && sweep->processes && sweep->leaders && sweep->is_backward, err);
    bool has_backward = false;
    for (size_t i = 0; i < activity->names.keys.count; i++)
        has_backward |= sweep->is_backward[i] = is_named_backward(activity->names.keys.items[i]);
    /* The counts only serve to choose among threads for the backward pass. */
    for (size_t i = 0; has_backward && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        counts[scope->thread].ranges += scope->kind == WP_SCOPE_RANGE ? 1 : 0;
        /* A program may give a range of its own such an old name. */
        if (scope->kind != WP_SCOPE_OPERATOR && sweep->is_backward[scope->name])
            sweep->is_backward[scope->name] =
                wp_span_has(activity->names.keys.items[scope->name], "autograd::");
    }
    for (size_t i = 0; has_backward && i < activity->scopes.count; i++)
        if (sweep->is_backward[activity->scopes.items[i].name])
            counts[activity->scopes.items[i].thread].backward++;

    struct wp_intern processes = {0};
    bool is_sound = true;
    for (uint32_t t = 0; t < thread_count; t++) {
        const struct wp_thread *thread = wp_intern_object(&activity->threads, t);
        size_t known = processes.keys.count;
        struct wp_thread key = {.process = thread->process, .rank = thread->rank};
        uint32_t process = wp_intern_add(&processes, WP_BYTES_OF(key));
        if (!(is_sound = process != WP_NONE))
            break;
        uint32_t *leader = &sweep->leaders[sweep->processes[t] = thread_count + process];
        *leader = process == known || claim_to_lead(counts[t]) > claim_to_lead(counts[*leader])
                      ? t
                      : *leader;
    }
    wp_intern_free(&processes);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static void nest_dispatch(struct wp_dispatches *all, size_t dispatch, struct wp_nesting nesting)
{
    all->range_stack[dispatch] = nesting.range_stack;
    all->scope[dispatch] = nesting.scope;
}

static void nest_copy(struct wp_copy *copy, struct wp_nesting nesting)
{
    copy->range_stack = nesting.range_stack;
    copy->scope = nesting.scope;
}

static void nest_call(struct wp_call *call, struct wp_nesting nesting)
{
    call->range_stack = nesting.range_stack;
    call->scope = nesting.scope;
}

static struct wp_nesting nesting_of(const struct wp_call *call)
{
    return (struct wp_nesting){call->range_stack, call->scope};
}

static void go_by_calls(struct sweep *sweep, const struct wp_keyed *calls)
{
    struct wp_activity *activity = sweep->activity;
    for (size_t i = 0; i < activity->calls.count; i++) {
        struct wp_call *call = &activity->calls.items[calls[i].index];
        open_up_to(sweep, call->start_ns);
        /* With times in whole microseconds, the range before may end just as the call begins. */
        nest_call(call, nesting_at(sweep, call->thread, WP_MIN(call->start_ns + 1, call->end_ns)));
    }
}

static void follow_calls(struct wp_activity *activity, struct wp_dispatches *all)
{
    for (size_t d = 0; d < all->count; d++)
        if (all->call[d] != WP_NONE)
            nest_dispatch(all, d, nesting_of(&activity->calls.items[all->call[d]]));
    for (size_t i = 0; i < activity->copies.count; i++) {
        struct wp_copy *copy = &activity->copies.items[i];
        if (copy->call != WP_NONE)
            nest_copy(copy, nesting_of(&activity->calls.items[copy->call]));
    }
}

/* Gives each event the scopes that were open at its own start. */
static void go_by_time(struct sweep *sweep, struct wp_dispatches *all)
{
    struct wp_activity *activity = sweep->activity;
    size_t first_call = all->count + activity->copies.count;
    size_t count = first_call + activity->calls.count;
    struct wp_keyed *order = wp_alloc_large(count + 1, sizeof *order);
    for (uint32_t i = 0; order && i < count; i++) {
        order[i].index = i;
        if (i < all->count)
            order[i].key = all->start_ns[i];
        else if (i < first_call)
            order[i].key = activity->copies.items[i - all->count].start_ns;
        else
            order[i].key = activity->calls.items[i - first_call].start_ns;
    }
    bool is_sorted = order && wp_sort_keyed(order, count);
    sweep->scratch->failed |= !is_sorted;
    for (size_t i = 0; is_sorted && i < count; i++) {
        size_t at = order[i].index;
        open_up_to(sweep, order[i].key);
        struct wp_nesting nesting = nesting_at(sweep, 0, order[i].key);
        if (at < all->count)
            nest_dispatch(all, at, nesting);
        else if (at < first_call)
            nest_copy(&activity->copies.items[at - all->count], nesting);
        else
            nest_call(&activity->calls.items[at - first_call], nesting);
    }
    free(order);
}

static bool has_linked_kernel(const struct wp_dispatches *all)
{
    for (size_t d = 0; d < all->count; d++)
        if (all->call[d] != WP_NONE)
            return true;
    return false;
}

/* Sweeps by the calls, or by time if they are NULL. */
static wp_status run_sweep(struct wp_read_state *state, const struct wp_keyed *scopes,
                           const struct wp_keyed *calls, struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    size_t list_count = 2 * activity->threads.keys.count;
    struct sweep sweep = {.activity = activity,
                          .stacks = {activity, WP_NEW(&state->scratch, struct wp_last_stack,
                                                      activity->names.keys.count)},
                          .scopes = scopes,
                          .lists = WP_NEW(&state->scratch, struct wp_open_scopes, list_count),
                          .is_by_time = !calls,
                          .scratch = &state->scratch};
    WP_TRY_ALLOC(sweep.lists && sweep.stacks.of_names, err);
    WP_TRY(group_threads(&sweep, err));
    if (calls)
        go_by_calls(&sweep, calls);
    else
        go_by_time(&sweep, &state->profile->dispatches);
    open_up_to(&sweep, INT64_MAX);
    for (size_t i = 0; i < list_count; i++)
        free(sweep.lists[i].items);
    return wp_arena_status(&state->scratch, err);
}

static wp_status note_going_by_time(struct wp_read_state *state, struct wp_error *err)
{
    const struct wp_activity *activity = &state->profile->activity;
    bool has_launches = false;
    for (size_t i = 0; i < activity->calls.count; i++)
        has_launches |= wp_is_launch(&activity->calls.items[i]);
    return wp_profile_note(state->profile, err, WP_NOTE_RANGES_BY_TIME,
                           "%s, so a kernel counts towards the ranges that were open when it "
                           "began to run. That is exact only for ranges that wait for their "
                           "kernels%s.",
                           has_launches ? "No kernel names one of the traced calls"
                                        : "No launch calls were traced",
                           has_launches ? "" : "; trace the HIP or CUDA calls too");
}

wp_status wp_nest_calls(struct wp_read_state *state, struct wp_link_orders *orders,
                        struct wp_error *err)
{
    orders->are_calls_nested = true;
    return run_sweep(state, orders->scopes, orders->calls, err);
}

wp_status wp_link_range_stacks(struct wp_read_state *state, struct wp_link_orders *orders,
                               struct wp_error *err)
{
    struct wp_dispatches *all = &state->profile->dispatches;
    size_t identified = 0;
    WP_TRY(wp_find_scopes_by_id(state, &identified, err));
    bool has_calls = has_linked_kernel(all);
    if (all->count > 0 && !has_calls && identified == 0) {
        WP_TRY(run_sweep(state, orders->scopes, NULL, err));
        return state->wants_activity ? note_going_by_time(state, err) : WP_OK;
    }
    if (!orders->are_calls_nested)
        WP_TRY(wp_nest_calls(state, orders, err));
    follow_calls(&state->profile->activity, all);
    if (identified > 0)
        wp_link_scopes_by_id(state, orders->scopes, has_calls);
    return wp_link_stated_scopes(state, err);
}
