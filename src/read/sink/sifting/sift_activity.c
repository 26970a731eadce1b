/* Decides which copies, calls, scopes and other events of the host pass a sieve. */
#include "read/sink/sifting/signs.h"

static wp_status sift_copies(struct wp_read_state *state, size_t first, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_activity *activity = &state->profile->activity;
    struct wp_copy *copies = activity->copies.items;
    uint64_t *ids = state->copy_correlations.items;
    uint32_t *processes = state->copy_processes.items;
    WP_TRY_ALLOC(wp_take_up_events(sieve->sifting, activity->copies.count - first), err);
    for (size_t i = first; i < activity->copies.count; i++) {
        struct wp_stretch time = {copies[i].start_ns, copies[i].end_ns};
        struct wp_ends *ends =
            wp_ends_of_queue(sieve->sifting, copies[i].queue, processes[i], true);
        struct wp_sifted_event event = {time, ids[i], processes[i], i - first};
        /* A copy within the host is no work of a step. */
        event.id = copies[i].kind == WP_COPY_ON_HOST ? WP_NO_ID : event.id;
        if (copies[i].kind != WP_COPY_ON_HOST && !wp_is_counted_by_call(sieve, event.id))
            sieve->loose.uncounted_work++;
        WP_TRY_ALLOC(ends && wp_weigh_for_steps(sieve, event), err);
        wp_offer_ends(sieve->sifting, ends, time, i - first);
    }
    size_t kept = first;
    for (size_t i = first; i < activity->copies.count; i++) {
        if (!sieve->sifting->reasons.items[i - first] && !wp_mesh_has_id(&sieve->mesh, ids[i]) &&
            !wp_meets_stretch(sieve->mesh.gpu_time, copies[i].start_ns, copies[i].end_ns))
            continue;
        copies[kept] = copies[i];
        processes[kept] = processes[i];
        ids[kept++] = ids[i];
    }
    activity->copies.count = state->copy_correlations.count = state->copy_processes.count = kept;
    return WP_OK;
}

/*
 * Counts the work of a call for its step. The first call of a step stands for all. This one would
 * get the index `place`.
 */
static wp_status count_for_step(struct wp_read_state *state, struct wp_call *call, uint64_t id,
                                size_t place, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    size_t work = WP_MIN(wp_count_of_id(&sieve->work_ids, id), UINT16_MAX);
    /* Its kernels may have been dropped, and must not pass for lost. */
    call->has_work |= work > 0 && wp_is_launch(call);
    if (work == 0 || sieve->mesh.step_edges.count == 0)
        return WP_OK;
    struct wp_step_signs *signs = wp_signs_at(sieve, call->start_ns, (uint32_t)wp_process_of(id));
    WP_TRY_ALLOC(signs, err);
    /* The first may have been taken back with its file. */
    struct wp_call *first =
        signs->call < place ? &state->profile->activity.calls.items[signs->call] : call;
    if (first->work_of_step == 0 || first->work_of_step + work > UINT16_MAX ||
        first->start_ns > call->start_ns) {
        first = call;
        signs->call = place;
    }
    first->work_of_step = (uint16_t)(first->work_of_step + work);
    return WP_OK;
}

static bool is_call_of_collective(const struct wp_sieve *sieve, const struct wp_call *call,
                                  uint64_t id)
{
    return sieve->all->keeps_collectives &&
           (call->kind == WP_CALL_LIBRARY || wp_count_of_id(&sieve->collective_ids, id) > 0);
}

/* Returns false when memory runs out. */
static bool note_loose_launch(struct wp_read_state *state, const struct wp_call *call, uint64_t id)
{
    struct wp_sieve *sieve = state->sieve;
    sieve->has_launches |= wp_is_launch(call);
    if (!sieve->all->has_surveyed || !state->wants_activity || !wp_is_launch(call) ||
        wp_count_of_id(&sieve->work_ids, id) > 0)
        return true;
    sieve->loose.uncounted_work += call->kind == WP_CALL_GRAPH_LAUNCH ? 1 : 0;
    return WP_PUSH(&sieve->loose.launches, call->start_ns);
}

static wp_status sift_calls(struct wp_read_state *state, size_t first, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_activity *activity = &state->profile->activity;
    struct wp_call *calls = activity->calls.items;
    uint64_t *ids = state->call_correlations.items;
    WP_TRY_ALLOC(wp_take_up_events(sieve->sifting, activity->calls.count - first), err);
    for (size_t i = first; i < activity->calls.count; i++) {
        struct wp_stretch time = {calls[i].start_ns, calls[i].end_ns};
        WP_TRY_ALLOC(sieve->all->has_surveyed ||
                         ((ids[i] == WP_NO_ID || wp_id_counts_add(&sieve->call_ids, ids[i])) &&
                          wp_outline_add(&sieve->host_outline, time.start_ns, time.end_ns, ids[i])),
                     err);
        WP_TRY_ALLOC(note_loose_launch(state, &calls[i], ids[i]), err);
        wp_offer_ends(sieve->sifting, &sieve->sifting->calls, time, i - first);
    }
    size_t kept = first;
    for (size_t i = first; i < activity->calls.count; i++) {
        if (sieve->all->has_surveyed)
            WP_TRY(count_for_step(state, &calls[i], ids[i], kept, err));
        if (!wp_mesh_has_id(&sieve->mesh, ids[i]) && calls[i].work_of_step == 0 &&
            !sieve->sifting->reasons.items[i - first] &&
            !is_call_of_collective(sieve, &calls[i], ids[i]) &&
            !wp_meets_stretch(sieve->mesh.host_time, calls[i].start_ns, calls[i].end_ns))
            continue;
        calls[kept] = calls[i];
        ids[kept++] = ids[i];
    }
    activity->calls.count = state->call_correlations.count = kept;
    return WP_OK;
}

wp_status wp_learn_roles(struct wp_read_state *state, struct wp_error *err)
{
    const struct wp_sieves *all = state->sieve->all;
    struct wp_sifting *sifting = state->sieve->sifting;
    const struct wp_intern *names = &state->profile->activity.names;
    for (size_t n = sifting->roles.count; n < names->keys.count; n++)
        WP_TRY_ALLOC(WP_PUSH(&sifting->roles,
                             (uint8_t)all->role_of_scope(all->user_data, names->keys.items[n])),
                     err);
    return WP_OK;
}

bool wp_keeps_all_named(const struct wp_sieve *sieve, uint32_t name)
{
    return sieve->sifting->roles.items[name] != WP_NAMES_ANYTHING;
}

/*
 * Decides on a scope that would get the index `place`. In a survey, the first scope of a name on a
 * thread grows to span all the others, which tells when that name occurs.
 */
static wp_status weigh_scope(struct wp_read_state *state, const struct wp_scope *scope,
                             size_t place, bool *is_kept, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_scope *scopes = state->profile->activity.scopes.items;
    uint64_t key = (uint64_t)scope->thread << 32 | scope->name;
    uint32_t first = wp_id_map_find(&sieve->sifting->first_scopes, key);
    *is_kept = true;
    if (first == WP_NONE) {
        WP_TRY_ALLOC(wp_id_map_add(&sieve->sifting->first_scopes, key, (uint32_t)place), err);
        return WP_OK;
    }
    /* The first may have been taken back with its file. */
    if (wp_keeps_all_named(sieve, scope->name) || first >= place ||
        scopes[first].name != scope->name)
        return WP_OK;
    *is_kept = wp_meets_stretch(sieve->mesh.host_time, scope->start_ns, scope->end_ns);
    if (!sieve->all->has_surveyed) {
        scopes[first].start_ns = WP_MIN(scopes[first].start_ns, scope->start_ns);
        scopes[first].end_ns = WP_MAX(scopes[first].end_ns, scope->end_ns);
    }
    return WP_OK;
}

/*
 * Where no calls were traced, a scope's id is what ties a kernel to the host. Returns false when
 * memory runs out.
 */
static bool survey_scope_id(struct wp_sieve *sieve, const struct wp_scope *scope, uint64_t id)
{
    bool is_marker = sieve->sifting->roles.items[scope->name] == WP_NAMES_MARKER;
    return id & WP_SCOPE_ID_BIT ||
           (wp_count_id(&sieve->scope_ids, id) &&
            (!is_marker || wp_count_id(&sieve->marker_ids, id)) &&
            wp_outline_add(&sieve->host_outline, scope->start_ns, scope->start_ns, id));
}

static wp_status sift_scopes(struct wp_read_state *state, size_t first, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_activity *activity = &state->profile->activity;
    struct wp_scope *scopes = activity->scopes.items;
    /* A reader finds a scope that is still open by its index, so none around it may move. */
    for (size_t i = first; i < activity->scopes.count; i++)
        if (scopes[i].end_ns == scopes[i].start_ns)
            return WP_OK;
    WP_TRY(wp_learn_roles(state, err));
    struct wp_scope_id *ids = state->scope_ids.items;
    size_t next_id = state->scope_ids.count;
    while (next_id > 0 && ids[next_id - 1].scope >= first)
        next_id--;
    size_t kept_ids = next_id;
    size_t kept = first;
    for (size_t i = first; i < activity->scopes.count; i++) {
        bool is_kept;
        WP_TRY(weigh_scope(state, &scopes[i], kept, &is_kept, err));
        if (next_id < state->scope_ids.count && ids[next_id].scope == i) {
            uint64_t id = ids[next_id++].correlation;
            WP_TRY_ALLOC(sieve->all->has_surveyed || survey_scope_id(sieve, &scopes[i], id), err);
            if (is_kept)
                ids[kept_ids++] = (struct wp_scope_id){id, (uint32_t)kept};
        }
        if (is_kept)
            scopes[kept++] = scopes[i];
    }
    activity->scopes.count = kept;
    state->scope_ids.count = kept_ids;
    return WP_OK;
}

wp_status wp_sift_activity(struct wp_read_state *state, struct wp_read_state_mark from,
                           struct wp_error *err)
{
    const struct wp_mesh *mesh = &state->sieve->mesh;
    struct wp_activity *activity = &state->profile->activity;
    WP_TRY(sift_copies(state, from.copies, err));
    WP_TRY(sift_calls(state, from.calls, err));
    WP_TRY(sift_scopes(state, from.scopes, err));

    size_t kept = from.frames;
    for (size_t i = kept; i < activity->frames.count; i++) {
        struct wp_python_frame frame = activity->frames.items[i];
        if (wp_meets_stretch(mesh->host_time, frame.start_ns, frame.end_ns))
            activity->frames.items[kept++] = frame;
    }
    activity->frames.count = kept;

    kept = from.memory_events;
    for (size_t i = kept; i < activity->memory_events.count; i++) {
        struct wp_memory_event event = activity->memory_events.items[i];
        if (wp_meets_stretch(mesh->host_time, event.time_ns, event.time_ns))
            activity->memory_events.items[kept++] = event;
    }
    activity->memory_events.count = kept;

    /* A mesh of all time has no ids, and any hint may be for a chosen kernel. */
    if (mesh->gpu_time.start_ns == INT64_MIN && mesh->gpu_time.end_ns == INT64_MAX)
        return WP_OK;
    kept = from.hints;
    for (size_t i = kept; i < state->hints.count; i++)
        if (wp_mesh_has_id(mesh, state->hints.items[i].correlation))
            state->hints.items[kept++] = state->hints.items[i];
    state->hints.count = kept;
    return WP_OK;
}
