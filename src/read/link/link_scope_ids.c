#include "read/link/link_scope_ids.h"

#include "base/id_map.h"
#include "read/sink/sieve.h"

/* Gives each dispatch without a call the id of its scope for a correlation id, if a hint has it. */
static wp_status take_hinted_ids(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_dispatches *all = &state->profile->dispatches;
    size_t d = 0;
    while (d < all->count && all->call[d] != WP_NONE)
        d++;
    if (d == all->count || !all->correlation)
        return WP_OK;
    struct wp_id_map hints = {0};
    bool is_sound = true;
    for (uint32_t i = 0; is_sound && i < state->hints.count; i++)
        is_sound = state->hints.items[i].scope_id == 0 ||
                   wp_id_map_add(&hints, state->hints.items[i].correlation, i);
    for (; hints.count > 0 && d < all->count; d++) {
        uint32_t hint = wp_id_map_find(&hints, all->correlation[d]);
        if (hint != WP_NONE && all->call[d] == WP_NONE)
            all->correlation[d] = state->hints.items[hint].scope_id;
    }
    wp_id_map_free(&hints);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

wp_status wp_find_scopes_by_id(struct wp_read_state *state, size_t *count, struct wp_error *err)
{
    struct wp_dispatches *all = &state->profile->dispatches;
    const wp_scope_ids *ids = &state->scope_ids;
    struct wp_id_map scopes = {0};
    bool is_sound = true;
    bool is_chance = false;
    *count = 0;
    WP_TRY(take_hinted_ids(state, err));
    for (size_t d = 0; ids->count > 0 && all->correlation && d < all->count; d++) {
        if (all->call[d] != WP_NONE)
            continue;
        for (size_t i = scopes.count > 0 ? ids->count : 0; is_sound && i < ids->count; i++)
            is_sound = wp_id_map_add(&scopes, ids->items[i].correlation, ids->items[i].scope);
        uint32_t scope = all->scope[d] = wp_id_map_find(&scopes, all->correlation[d]);
        if (scope == WP_NONE)
            continue;
        ++*count;
        is_chance |= all->start_ns[d] != WP_NO_TIME &&
                     all->start_ns[d] < state->profile->activity.scopes.items[scope].start_ns;
    }
    is_chance |= scopes.count < ids->count;
    wp_id_map_free(&scopes);
    WP_TRY_ALLOC(is_sound, err);
    if (state->has_exact_scope_ids || !is_chance || *count == 0)
        return WP_OK;
    memset(all->scope, 0xff, all->count * sizeof *all->scope);
    *count = 0;
    return WP_OK;
}

/* Returns WP_NO_ID for a scope that has none. */
static uint64_t id_of(const wp_scope_ids *ids, uint32_t scope)
{
    size_t low = 0;
    for (size_t high = ids->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ids->items[middle].scope < scope)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ids->count && ids->items[low].scope == scope ? ids->items[low].correlation
                                                              : WP_NO_ID;
}

/* Returns the last scope that began before a dispatch was launched, or WP_NONE. Ids rise. */
static uint32_t last_before(const struct wp_read_state *state, const struct wp_keyed *scopes,
                            size_t dispatch)
{
    const struct wp_dispatches *all = &state->profile->dispatches;
    size_t low = 0;
    for (size_t high = state->profile->activity.scopes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (scopes[middle].key <= all->start_ns[dispatch] &&
            id_of(&state->scope_ids, scopes[middle].index) <= all->correlation[dispatch])
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? scopes[low - 1].index : WP_NONE;
}

static bool has_dropped_scope(const struct wp_read_state *state, size_t dispatch)
{
    return wp_is_landmark(state, dispatch) &&
           wp_count_of_id(&state->sieve->scope_ids,
                          state->profile->dispatches.correlation[dispatch]) > 0;
}

void wp_link_scopes_by_id(struct wp_read_state *state, const struct wp_keyed *scopes,
                          bool has_calls)
{
    struct wp_dispatches *all = &state->profile->dispatches;
    const struct wp_scope *items = state->profile->activity.scopes.items;
    uint32_t last = WP_NONE;
    uint32_t open = WP_NONE; /* around `last`, at `open_ns` */
    int64_t open_ns = 0;
    for (size_t d = 0; d < all->count; d++) {
        if (all->call[d] != WP_NONE)
            continue;
        /* A kernel has an id of its own inside a range of another thread or of the process. */
        if (all->scope[d] == WP_NONE && !has_calls && !state->has_exact_scope_ids &&
            !has_dropped_scope(state, d)) {
            uint32_t before = last_before(state, scopes, d);
            open = before == last && all->start_ns[d] >= open_ns ? open : before;
            last = before;
            open_ns = all->start_ns[d];
            while (open != WP_NONE && items[open].end_ns < open_ns)
                open = items[open].outer;
            all->scope[d] = open;
        }
        if (all->scope[d] != WP_NONE)
            all->range_stack[d] = items[all->scope[d]].range_stack;
    }
}

wp_status wp_link_stated_scopes(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_dispatches *all = &state->profile->dispatches;
    const struct wp_activity *activity = &state->profile->activity;
    const wp_scope_ids *ids = &state->scope_ids;
    struct wp_id_map scopes = {0};
    bool is_sound = true;
    for (size_t i = 0; i < state->stated_scopes.count; i++) {
        struct wp_scope_id stated = state->stated_scopes.items[i];
        uint32_t call = all->call[stated.scope];
        if (call == WP_NONE || activity->calls.items[call].kind != WP_CALL_GRAPH_LAUNCH)
            continue;
        for (size_t s = scopes.count > 0 ? ids->count : 0; is_sound && s < ids->count; s++)
            is_sound = wp_id_map_add(&scopes, ids->items[s].correlation, ids->items[s].scope);
        uint32_t scope = wp_id_map_find(&scopes, stated.correlation);
        if (scope == WP_NONE)
            continue;
        all->scope[stated.scope] = scope;
        all->range_stack[stated.scope] = activity->scopes.items[scope].range_stack;
    }
    wp_id_map_free(&scopes);
    return is_sound ? WP_OK : wp_fail_memory(err);
}
