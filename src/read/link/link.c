
#include "read/link/link.h"

#include <stdlib.h>

#include "base/host_cpu.h"
#include "base/id_map.h"
#include "gpu/occupancy.h"
#include "read/link/link_graphs.h"
#include "read/link/link_range_stacks.h"
#include "read/link/stretched_copies.h"

/* Maps correlation ids to calls. The id of a nested call leads to the call around it. */
static wp_status map_calls(struct wp_read_state *state, const struct wp_keyed *order,
                           struct wp_arena *scratch, struct wp_id_map *calls, struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    uint32_t *outermost = WP_NEW(scratch, uint32_t, activity->threads.keys.count);
    WP_TRY_ALLOC(outermost &&
                     wp_id_map_expect(calls, state->call_correlations.items, activity->calls.count),
                 err);
    memset(outermost, 0xff, activity->threads.keys.count * sizeof *outermost);
    for (size_t i = 0; i < activity->calls.count; i++) {
        uint32_t owner = order[i].index;
        struct wp_call *call = &activity->calls.items[owner];
        uint64_t correlation = state->call_correlations.items[owner];
        uint32_t *outer = &outermost[call->thread];
        call->is_nested = *outer != WP_NONE &&
                          call->start_ns < activity->calls.items[*outer].end_ns &&
                          call->end_ns <= activity->calls.items[*outer].end_ns;
        if (call->is_nested)
            owner = *outer;
        else if (call->kind != WP_CALL_LIBRARY)
            *outer = owner;
        if (correlation != WP_NO_ID)
            WP_TRY_ALLOC(wp_id_map_add(calls, correlation, owner), err);
    }
    return WP_OK;
}

/* Returns the call that has this correlation id, or WP_NONE, and marks it as having work. */
static uint32_t claim(struct wp_activity *activity, const struct wp_id_map *calls,
                      uint64_t correlation)
{
    uint32_t call = wp_id_map_find(calls, correlation);
    if (call != WP_NONE)
        activity->calls.items[call].has_work = true;
    return call;
}

static wp_status link_calls(struct wp_read_state *state, const struct wp_keyed *order,
                            struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    struct wp_dispatches *all = &state->profile->dispatches;
    struct wp_id_map calls = {0};
    struct wp_arena scratch = {0}; /* another thread may be using that of the state */
    wp_status status = map_calls(state, order, &scratch, &calls, err);
    wp_arena_free(&scratch);
    for (size_t d = 0; status == WP_OK && all->correlation && d < all->count; d++)
        all->call[d] = claim(activity, &calls, all->correlation[d]);
    for (size_t i = 0; status == WP_OK && i < activity->copies.count; i++)
        activity->copies.items[i].call = claim(activity, &calls, state->copy_correlations.items[i]);
    wp_id_map_free(&calls);
    return status;
}

/* Completes a launch config from its call. A grid that it has was taken to be in workgroups. */
static struct wp_launch_config with_hint(struct wp_launch_config launch, const struct wp_hint *hint)
{
    if (launch.grid == WP_NO_GRID && hint->grid != WP_NO_GRID) {
        launch.workgroup = hint->workgroup;
        if (hint->grid_is_work_items)
            launch.grid = hint->grid;
        else if (hint->workgroup != WP_NONE)
            launch.grid = wp_product(hint->grid, hint->workgroup, 1);
        launch.dimensions =
            hint->grid_is_work_items ? hint->dimensions : wp_in_work_items(hint->dimensions);
    } else if (launch.grid != WP_NO_GRID && hint->grid_is_work_items && launch.workgroup > 0 &&
               launch.workgroup != WP_NONE) {
        launch.grid /= launch.workgroup;
        for (size_t i = 0; i < 2; i++)
            launch.dimensions.grid[i] /= WP_MAX(launch.dimensions.workgroup[i], 1);
    }
    return launch;
}

/* Tells whether the launch's sizes make sense only the other way round. */
static bool looks_swapped(const struct wp_launch_config *launch)
{
    return launch->workgroup != WP_NONE && launch->grid > 0 && launch->grid <= WP_MAX_WORK_ITEMS &&
           launch->grid < launch->workgroup;
}

/*
 * Some builds of PyTorch for ROCm 7.0 swap the grid and the workgroup of every call that counts
 * work-items. One workgroup that no GPU allows shows that the trace is from such a build.
 */
static bool has_swapped_sizes(const struct wp_read_state *state, const struct wp_id_map *hints)
{
    const struct wp_profile *profile = state->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    for (size_t d = 0; all->correlation && d < all->count; d++) {
        const struct wp_launch_config *recorded = wp_launch_config_of(profile, d);
        if (recorded->workgroup <= WP_MAX_WORK_ITEMS)
            continue;
        uint32_t hint = wp_id_map_find(hints, all->correlation[d]);
        if (hint == WP_NONE || !state->hints.items[hint].grid_is_work_items)
            continue;
        struct wp_launch_config launch = with_hint(*recorded, &state->hints.items[hint]);
        if (looks_swapped(&launch) && launch.workgroup > WP_MAX_WORK_ITEMS)
            return true;
    }
    return false;
}

static struct wp_launch_config swapped_back(struct wp_launch_config launch)
{
    struct wp_launch_config mended = launch;
    mended.grid = launch.workgroup;
    mended.workgroup = (uint32_t)launch.grid;
    mended.dimensions =
        wp_dimensions_of(launch.dimensions.workgroup[0], launch.dimensions.workgroup[1],
                         launch.dimensions.grid[0], launch.dimensions.grid[1]);
    return mended;
}

/*
 * Mends the swapped sizes that no call has explained. Their grid was taken to be in workgroups, and
 * is really a workgroup of whole waves that divides the other size.
 */
static wp_status swap_without_calls(struct wp_profile *profile, struct wp_error *err)
{
    static const struct wp_hint in_work_items = {.grid = WP_NO_GRID, .grid_is_work_items = true};
    struct wp_dispatches *all = &profile->dispatches;
    for (size_t d = 0; d < all->count; d++) {
        if (wp_launch_config_of(profile, d)->workgroup <= WP_MAX_WORK_ITEMS)
            continue;
        struct wp_launch_config launch =
            with_hint(*wp_launch_config_of(profile, d), &in_work_items);
        if (!looks_swapped(&launch) || launch.grid % 32 != 0 || launch.workgroup % launch.grid != 0)
            continue;
        launch = swapped_back(launch);
        all->config[d] = wp_intern_add(&profile->launch_configs, WP_BYTES_OF(launch));
        WP_TRY_ALLOC(all->config[d] != WP_NONE, err);
    }
    return WP_OK;
}

static wp_status apply_hints(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    struct wp_dispatches *all = &profile->dispatches;
    struct wp_id_map hints = {0};
    bool is_sound = true;
    for (uint32_t i = 0; is_sound && i < state->hints.count; i++)
        is_sound = state->hints.items[i].scope_id != 0 ||
                   wp_id_map_add(&hints, state->hints.items[i].correlation, i);
    bool are_swapped = is_sound && has_swapped_sizes(state, &hints);
    for (size_t d = 0; is_sound && all->correlation && d < all->count; d++) {
        uint32_t hint = wp_id_map_find(&hints, all->correlation[d]);
        if (hint == WP_NONE)
            continue;
        struct wp_launch_config launch =
            with_hint(*wp_launch_config_of(profile, d), &state->hints.items[hint]);
        if (are_swapped && state->hints.items[hint].grid_is_work_items && looks_swapped(&launch))
            launch = swapped_back(launch);
        if (!wp_wants_dimensions(state))
            launch.dimensions = WP_UNKNOWN_LAUNCH_CONFIG.dimensions;
        all->config[d] = wp_intern_add(&profile->launch_configs, WP_BYTES_OF(launch));
        is_sound = all->config[d] != WP_NONE;
    }
    for (size_t i = 0; is_sound && i < profile->activity.copies.count; i++) {
        struct wp_copy *copy = &profile->activity.copies.items[i];
        uint32_t hint = wp_id_map_find(&hints, state->copy_correlations.items[i]);
        if (hint != WP_NONE && copy->bytes == WP_NO_BYTES)
            copy->bytes = state->hints.items[hint].bytes;
    }
    wp_id_map_free(&hints);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

/* Some files do not say where a copy ran. With only one GPU in use, it was there. */
static wp_status fill_in_gpu_of_copies(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    uint32_t gpu = WP_NONE;
    for (size_t d = 0; profile->activity.copies.count > 0 && d < profile->dispatches.count; d++) {
        if (d > 0 && wp_queue_of(profile, d)->gpu != gpu)
            return WP_OK;
        gpu = wp_queue_of(profile, d)->gpu;
    }
    for (size_t i = 0; i < profile->activity.copies.count; i++) {
        struct wp_copy *copy = &profile->activity.copies.items[i];
        const struct wp_queue *queue = wp_queue_at(profile, copy->queue);
        if (queue->gpu == WP_NONE)
            WP_TRY(wp_read_state_queue(state, gpu, queue->stream, &copy->queue, err));
    }
    return WP_OK;
}

static int64_t end_of_trace(const struct wp_profile *profile)
{
    const struct wp_activity *activity = &profile->activity;
    int64_t end_ns = INT64_MIN;
    for (size_t d = 0; d < profile->dispatches.count; d++)
        if (profile->dispatches.start_ns[d] != WP_NO_TIME)
            end_ns = WP_MAX(end_ns, wp_dispatch_end(&profile->dispatches, d));
    for (size_t i = 0; i < activity->calls.count; i++)
        end_ns = WP_MAX(end_ns, activity->calls.items[i].end_ns);
    for (size_t i = 0; i < activity->copies.count; i++)
        end_ns = WP_MAX(end_ns, activity->copies.items[i].end_ns);
    for (size_t i = 0; i < activity->scopes.count; i++)
        end_ns = WP_MAX(end_ns, activity->scopes.items[i].end_ns);
    return end_ns;
}

/* Ends the scopes that were never closed, which have no length so far, with the trace. */
static wp_status close_scopes(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    const char *first = NULL;
    int64_t end_ns = 0;
    size_t count = 0;
    for (size_t i = 0; i < activity->scopes.count; i++) {
        struct wp_scope *scope = &activity->scopes.items[i];
        if (scope->end_ns != scope->start_ns)
            continue;
        if (count++ == 0) {
            first = wp_intern_text(&activity->names, scope->name);
            end_ns = end_of_trace(state->profile);
        }
        scope->end_ns = end_ns;
    }
    if (count == 0 || !state->wants_activity)
        return WP_OK;
    if (count == 1)
        return wp_profile_note(state->profile, err, WP_NOTE_UNCLOSED_RANGES,
                               "The range \"%.80s\" was never closed; it ends with the trace.",
                               first);
    return wp_profile_note(state->profile, err, WP_NOTE_UNCLOSED_RANGES,
                           "%zu ranges, such as \"%.80s\", were never closed; they end with the "
                           "trace.",
                           count, first);
}

/* Looks at one kernel from the middle, since those at the edges of a trace may lack their calls. */
static bool surely_has_linked_kernel(const struct wp_read_state *state)
{
    const struct wp_dispatches *all = &state->profile->dispatches;
    uint64_t id = all->correlation && all->count > 0 ? all->correlation[all->count / 2] : WP_NO_ID;
    for (size_t i = 0; id != WP_NO_ID && i < state->profile->activity.calls.count; i++)
        if (state->call_correlations.items[i] == id)
            return true;
    return false;
}

struct linking {
    struct wp_read_state *state;
    struct wp_link_orders orders;
    bool nests_calls_ahead;
    struct wp_captures captures;
};

static wp_status order_part(void *user_data, size_t worker, size_t part, struct wp_error *err)
{
    struct linking *linking = user_data;
    const struct wp_activity *activity = &linking->state->profile->activity;
    (void)worker;
    if (part == 0) {
        WP_TRY(close_scopes(linking->state, err));
        return wp_order_scopes(activity, &linking->orders, err);
    }
    linking->orders.calls =
        wp_order_of(activity->calls.items, activity->calls.count, sizeof(struct wp_call));
    return linking->orders.calls ? WP_OK : wp_fail_memory(err);
}

static wp_status link_part(void *user_data, size_t worker, size_t part, struct wp_error *err)
{
    struct linking *linking = user_data;
    struct wp_read_state *state = linking->state;
    (void)worker;
    if (part == 0)
        return linking->nests_calls_ahead ? wp_nest_calls(state, &linking->orders, err) : WP_OK;
    unsigned columns = WP_LINKS | (state->profile->activity.scopes.count > 0 ? WP_SCOPES : 0);
    WP_TRY(wp_dispatches_reserve(&state->profile->dispatches, 0, columns, err));
    WP_TRY(link_calls(state, linking->orders.calls, err));
    if (state->wants_activity)
        linking->captures = wp_mark_captures(&state->profile->activity, linking->orders.calls);
    return WP_OK;
}

static wp_status link_events(struct linking *linking, struct wp_error *err)
{
    enum {
        MANY_CALLS = 1 << 14 /* fewer take less time than starting a thread */
    };
    struct wp_read_state *state = linking->state;
    size_t threads = state->profile->activity.calls.count < MANY_CALLS ? 1 : state->threads;
    linking->nests_calls_ahead =
        state->profile->activity.scopes.count > 0 && surely_has_linked_kernel(state);
    WP_TRY(wp_parallel_for(threads, 2, order_part, linking, err));
    WP_TRY(wp_parallel_for(threads, 2, link_part, linking, err));
    if (state->profile->activity.scopes.count > 0)
        WP_TRY(wp_link_range_stacks(state, &linking->orders, err));
    return wp_link_graphs(state, linking->orders.calls, linking->captures, err);
}

wp_status wp_link_activity(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    struct wp_activity *activity = &profile->activity;
    wp_status status = state->hints.count > 0 ? apply_hints(state, err) : WP_OK;
    if (status == WP_OK && profile->may_swap_sizes)
        status = swap_without_calls(profile, err);
    if (status == WP_OK)
        status = fill_in_gpu_of_copies(state, err);
    if (status == WP_OK)
        status = wp_cut_stretched_copies(state, err);
    if (status == WP_OK && activity->calls.count + activity->scopes.count > 0) {
        struct linking linking = {.state = state};
        status = link_events(&linking, err);
        free(linking.orders.calls);
        free(linking.orders.scopes);
    }
    free(profile->dispatches.correlation);
    profile->dispatches.correlation = NULL;
    return status;
}
