#include "analysis/operators/calls.h"

#include <math.h>
#include <stdlib.h>

struct wp_gpu_work wp_work_of_copy(const struct wp_profile *profile, size_t copy)
{
    const struct wp_copy *own = &profile->activity.copies.items[copy];
    double bytes = own->bytes == WP_NO_BYTES ? NAN : (double)own->bytes;
    return (struct wp_gpu_work){.dispatch = WP_NONE,
                                .kernel = WP_NONE,
                                .call = own->call,
                                .scope = own->scope,
                                .range_stack = own->range_stack,
                                .attributes = WP_NO_ATTRIBUTES,
                                .queue = own->queue,
                                .copy_kind = (enum wp_copy_kind)own->kind,
                                .launches = 1,
                                .time_ns = (double)(own->end_ns - own->start_ns),
                                .bytes = own->kind == WP_COPY_ON_DEVICE ? 2 * bytes : bytes};
}

struct wp_event_slices wp_event_slices_of(const struct wp_selection *selection,
                                          const struct wp_rank *rank)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_activity *activity = &profile->activity;
    if (!rank)
        return (struct wp_event_slices){{0, profile->dispatches.count},
                                        {0, activity->copies.count},
                                        {0, activity->calls.count},
                                        {0, activity->scopes.count},
                                        {0, selection->count}};
    size_t first = wp_selected_before(selection, rank->dispatches.first);
    size_t end = wp_selected_before(selection, rank->dispatches.first + rank->dispatches.count);
    return (struct wp_event_slices){rank->dispatches,
                                    rank->copies,
                                    wp_calls_of_rank(profile, rank),
                                    wp_scopes_of_rank(profile, rank),
                                    {first, end - first}};
}

bool wp_has_operators_among(const struct wp_profile *profile, struct wp_slice scopes)
{
    for (size_t i = scopes.first; i < scopes.first + scopes.count; i++)
        if (profile->activity.scopes.items[i].kind == WP_SCOPE_OPERATOR)
            return true;
    return false;
}

bool wp_has_operators(const struct wp_profile *profile)
{
    return wp_has_operators_among(profile, (struct wp_slice){0, profile->activity.scopes.count});
}

bool wp_has_pytorch_names(const struct wp_profile *profile)
{
    const struct wp_intern *names = &profile->activity.names;
    for (size_t i = 0; i < names->keys.count; i++)
        if (wp_starts_with(wp_intern_text(names, i), "aten::"))
            return true;
    return false;
}

bool wp_states_any_cost(const struct wp_attributes *attributes)
{
    struct wp_cost cost;
    for (uint32_t set = 1; set < wp_attribute_set_limit(attributes); set++)
        if (wp_stated_cost(attributes, set, &cost))
            return true;
    return false;
}

/* The operators around the launch of a graph say nothing of its kernels, as those of its capture
 * do. */
static uint32_t scope_of(const struct wp_profile *profile, const struct wp_gpu_work *work)
{
    return wp_is_replayed(profile, work) &&
                   work->scope == profile->activity.calls.items[work->call].scope
               ? WP_NONE
               : work->scope;
}

/* The dispatches are numbered first, and the copies after them. */
WP_ALWAYS_INLINE struct wp_gpu_work work_at(const struct wp_gathered_calls *gathered, size_t index)
{
    const struct wp_profile *profile = gathered->owners.profile;
    const struct wp_event_slices *events = &gathered->events;
    return index < events->dispatches.count
               ? wp_work_of_dispatch(profile, events->dispatches.first + index)
               : wp_work_of_copy(profile, events->copies.first + index - events->dispatches.count);
}

static wp_status note_all_work(struct wp_gathered_calls *gathered, struct wp_error *err)
{
    struct wp_operator_owners *owners = &gathered->owners;
    const struct wp_event_slices *events = &gathered->events;
    for (size_t i = 0; i < events->dispatches.count + events->copies.count; i++) {
        struct wp_gpu_work work = work_at(gathered, i);
        if (scope_of(owners->profile, &work) != WP_NONE)
            WP_TRY(wp_note_work(owners, work.scope, err));
    }
    for (size_t i = 0; i < events->calls.count; i++) {
        const struct wp_call *call =
            &owners->profile->activity.calls.items[events->calls.first + i];
        if (call->is_missing_work && call->scope != WP_NONE)
            WP_TRY(wp_note_lost_work(owners, call->scope, err));
    }
    return WP_OK;
}

struct call_key {
    uint32_t scope; /* WP_NONE for a dispatch that is a call by itself */
    uint32_t part;
};

/* Returns false for work that has no operator and states no cost. */
static bool find_key(const struct wp_operator_owners *owners, const struct wp_gpu_work *work,
                     struct call_key *key)
{
    const struct wp_profile *profile = owners->profile;
    struct wp_cost stated;
    *key = (struct call_key){WP_NONE, WP_PART_WORK};
    if (wp_stated_cost(&profile->attributes, work->attributes, &stated))
        return true;
    if (scope_of(profile, work) == WP_NONE)
        return false;
    struct wp_owner owner = wp_owner_of(owners, work->scope);
    if (owner.scope == WP_NONE)
        return false;
    key->scope = owner.scope;
    if (work->kernel != WP_NONE ? profile->kernel_kinds[work->kernel] == WP_KERNEL_COMMUNICATION
                                : work->copy_kind == WP_COPY_PEER)
        key->part = WP_PART_COMMUNICATION;
    else if (work->copy_kind == WP_COPY_TO_DEVICE || work->copy_kind == WP_COPY_TO_HOST)
        key->part = WP_PART_HOST_COPY;
    else if (owner.is_rest)
        key->part = WP_PART_REST;
    else if (wp_has_lost_work(owners, owner.scope))
        key->part = WP_PART_INCOMPLETE;
    return true;
}

static void add_work(const struct wp_profile *profile, const struct wp_gpu_work *work,
                     bool is_selected, struct wp_gathered_call *call)
{
    double time_ns = work->time_ns > 0 ? work->time_ns : 0;
    call->repeats = WP_MAX(work->launches, call->repeats);
    call->whole_ns += time_ns;
    call->copied_bytes += work->bytes;
    if (!is_selected)
        return;
    call->is_elsewhere |= profile->is_other_queue && profile->is_other_queue[work->queue];
    call->launches += work->launches;
    call->selected_ns += time_ns;
    call->copy_ns += work->kernel == WP_NONE ? time_ns : 0;
    if (work->kernel != WP_NONE && (call->kernel == WP_NONE || time_ns > call->longest_ns)) {
        call->kernel = work->kernel;
        call->longest_ns = time_ns;
    }
}

/* Gives the count of the calls if this one is new. */
static wp_status number_call(struct wp_gathered_calls *gathered, struct call_key key,
                             uint32_t *number, struct wp_error *err)
{
    struct wp_slice scopes = gathered->events.scopes;
    uint32_t **of_scope = &gathered->of_scope[key.part];
    *number = (uint32_t)gathered->call_count;
    if (key.scope == WP_NONE)
        return WP_OK;
    if (!*of_scope)
        WP_TRY_ALLOC(*of_scope = wp_alloc_large_zeros(scopes.count, sizeof **of_scope), err);
    uint32_t *known = &(*of_scope)[key.scope - scopes.first];
    if (*known == 0)
        *known = *number + 1;
    *number = *known - 1;
    return WP_OK;
}

static wp_status gather(struct wp_gathered_calls *gathered, size_t index, bool is_selected,
                        uint32_t *number, struct wp_error *err)
{
    struct wp_gpu_work work = work_at(gathered, index);
    struct call_key key;
    *number = WP_NONE;
    if (!find_key(&gathered->owners, &work, &key))
        return WP_OK;
    if (work.call != WP_NONE)
        gathered->has_operators[work.call - gathered->events.calls.first] = true;
    WP_TRY(number_call(gathered, key, number, err));
    struct wp_call_head *head = &gathered->calls[*number];
    if (*number == gathered->call_count) {
        *head = (struct wp_call_head){key.scope, key.part, .first_work = (uint32_t)index};
        gathered->call_count++;
    } else {
        gathered->links[head->last_work].next = (uint32_t)index;
    }
    head->last_work = (uint32_t)index;
    gathered->links[index] = (struct wp_work_link){0, is_selected};
    return WP_OK;
}

/* Looking through the events is quicker only where they are a small part of the profile's. */
static bool may_state_costs(const struct wp_profile *profile, const struct wp_event_slices *events)
{
    const struct wp_attributes *attributes = &profile->attributes;
    const uint32_t *sets = profile->dispatches.attributes;
    struct wp_cost cost;
    if (events->dispatches.count == profile->dispatches.count ||
        wp_attribute_set_limit(attributes) <= events->dispatches.count + events->scopes.count)
        return wp_states_any_cost(attributes);
    for (size_t i = 0; sets && i < events->dispatches.count; i++)
        if (wp_stated_cost(attributes, sets[events->dispatches.first + i], &cost))
            return true;
    for (size_t i = 0; i < events->scopes.count; i++)
        if (wp_stated_cost(attributes,
                           profile->activity.scopes.items[events->scopes.first + i].attributes,
                           &cost))
            return true;
    return false;
}

wp_status wp_gather_calls(const struct wp_selection *selection, struct wp_cost_models *models,
                          struct wp_arena *arena, struct wp_gathered_calls *gathered,
                          struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_event_slices *events = &gathered->events;
    size_t dispatch_count = events->dispatches.count;
    size_t work_count = dispatch_count + events->copies.count;
    gathered->owners = (struct wp_operator_owners){
        .profile = profile, .models = models, .covered = events->scopes};
    if (!wp_has_operators_among(profile, events->scopes) && !may_state_costs(profile, events))
        return WP_OK;
    gathered->of_dispatch = WP_NEW(arena, uint32_t, dispatch_count);
    gathered->of_copy = WP_NEW(arena, uint32_t, events->copies.count);
    gathered->has_operators = WP_NEW(arena, bool, events->calls.count);
    gathered->calls = wp_alloc_large(work_count, sizeof *gathered->calls);
    gathered->links = wp_alloc_large(work_count, sizeof *gathered->links);
    WP_TRY_ALLOC(gathered->of_dispatch && gathered->of_copy && gathered->has_operators &&
                     gathered->calls && gathered->links,
                 err);
    WP_TRY(note_all_work(gathered, err));
    for (size_t i = 0, next = events->selected.first; i < dispatch_count; i++) {
        bool is_selected =
            next < selection->count && wp_selected(selection, next) == events->dispatches.first + i;
        next += is_selected ? 1 : 0;
        WP_TRY(gather(gathered, i, is_selected, &gathered->of_dispatch[i], err));
    }
    for (size_t i = 0; i < events->copies.count; i++)
        WP_TRY(gather(gathered, dispatch_count + i,
                      wp_counts_copy(selection, events->copies.first + i), &gathered->of_copy[i],
                      err));
    return WP_OK;
}

struct wp_gathered_call wp_gathered_call_at(const struct wp_gathered_calls *gathered, size_t index)
{
    const struct wp_profile *profile = gathered->owners.profile;
    struct wp_call_head head = gathered->calls[index];
    struct wp_gpu_work work = work_at(gathered, head.first_work);
    struct wp_gathered_call call = {
        .scope = head.scope,
        .attributes = head.scope == WP_NONE ? work.attributes
                                            : profile->activity.scopes.items[head.scope].attributes,
        .range_stack = work.range_stack,
        .part = (enum wp_operator_part)head.part,
        .kernel = WP_NONE};
    for (struct wp_work_link link = gathered->links[head.first_work];;
         link = gathered->links[link.next]) {
        add_work(profile, &work, link.is_selected, &call);
        if (link.next == 0)
            break;
        work = work_at(gathered, link.next);
    }
    /* One kernel with no time does not spoil a call: old traces round short ones down to 0. */
    if (call.part == WP_PART_WORK && call.whole_ns == 0)
        call.part = WP_PART_INCOMPLETE;
    return call;
}

void wp_gathered_calls_free(struct wp_gathered_calls *gathered)
{
    wp_owners_free(&gathered->owners);
    for (size_t part = 0; part < WP_COUNT(gathered->of_scope); part++)
        free(gathered->of_scope[part]);
    free(gathered->calls);
    free(gathered->links);
}
