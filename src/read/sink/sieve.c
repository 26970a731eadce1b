#include "read/sink/sieve.h"

#include <stdlib.h>

#include "base/order.h"

enum {
    MAX_CONFIGS = 20000, /* that have landmarks of their own */
    FIRST_LAUNCHES = 5   /* of each config, so that its last launch has some to be held against */
};

/* The event with the highest value so far. */
struct extreme {
    int64_t value;
    size_t number_plus_one; /* among all events that were offered to the sieve */
};

struct ends {
    struct extreme first, last;
};

struct kernel_tally {
    bool is_chosen, communicates, is_of_runtime;
    size_t dropped;
    double dropped_ns;
};

/* The launches of one process that share their landmarks. */
struct like_launches {
    struct extreme longest;
    size_t count;
};

/* What shows that one process had work between two edges of steps. */
struct step_signs {
    struct extreme first_event;
    size_t call; /* an index, or SIZE_MAX */
};

struct wp_sifting {
    struct wp_id_map like_numbers, queue_numbers, sign_numbers, first_scopes, seen_markers;
    WP_ARRAY(struct step_signs) signs;
    WP_ARRAY(struct kernel_tally) kernels;
    WP_ARRAY(struct like_launches) likes;
    WP_ARRAY(struct ends) queues;
    struct ends calls;
    WP_ARRAY(uint8_t) roles; /* of each name, as a scope's */

    /* The events at hand begin with this number, and have so many reasons each to be kept. */
    size_t first_number;
    WP_ARRAY(uint8_t) reasons;

    size_t kept, dropped_early, dropped_late; /* dispatches */
    uint64_t first_id, last_id;
    bool kept_last, has_repeats;
};

static void free_sifting(struct wp_sieve *sieve)
{
    struct wp_sifting *sifting = sieve->sifting;
    if (!sifting)
        return;
    wp_id_map_free(&sifting->like_numbers);
    wp_id_map_free(&sifting->queue_numbers);
    wp_id_map_free(&sifting->first_scopes);
    wp_id_map_free(&sifting->sign_numbers);
    wp_id_map_free(&sifting->seen_markers);
    free(sifting->signs.items);
    free(sifting->kernels.items);
    free(sifting->likes.items);
    free(sifting->queues.items);
    free(sifting->roles.items);
    free(sifting->reasons.items);
    free(sifting);
    sieve->sifting = NULL;
}

void wp_sieves_free(struct wp_sieves *sieves)
{
    for (size_t i = 0; i < sieves->list.count; i++) {
        struct wp_sieve *sieve = sieves->list.items[i];
        free_sifting(sieve);
        wp_outline_free(&sieve->gpu_outline);
        wp_outline_free(&sieve->host_outline);
        free(sieve->ranks.items);
        free(sieve->mesh.ids.items);
        free(sieve->mesh.step_edges.items);
        wp_outline_free(&sieve->collective_outline);
        wp_id_counts_free(&sieve->work_ids);
        wp_id_counts_free(&sieve->collective_ids);
        wp_id_counts_free(&sieve->call_ids);
        wp_id_counts_free(&sieve->scope_ids);
        wp_id_counts_free(&sieve->marker_ids);
        free(sieve->dropped.items);
        free(sieve->loose.launches.items);
        free(sieve->loose.kernels.items);
        free(sieve);
    }
    free((void *)sieves->list.items);
    wp_intern_free(&sieves->keys);
    wp_intern_free(&sieves->choice.kernels);
    free(sieves->choice.ids.items);
    free(sieves->choice.gpus.items);
    free(sieves->choice.streams.items);
}

/* Returns NULL when memory runs out. */
static struct wp_sieve *sieve_with_key(struct wp_sieves *all, struct wp_span key)
{
    uint32_t number = wp_intern_find(&all->keys, key);
    if (number != WP_NONE)
        return all->list.items[number];
    struct wp_sieve *sieve = malloc(sizeof *sieve);
    if (!sieve || !WP_RESERVE(&all->list, all->list.count + 1) ||
        wp_intern_add(&all->keys, key) == WP_NONE) {
        free(sieve);
        return NULL;
    }
    /* A file that came after the survey is kept whole. */
    struct wp_stretch time = all->has_surveyed ? WP_ALL_TIME : WP_NO_STRETCH;
    *sieve = (struct wp_sieve){.all = all, .mesh = {time, time}};
    return all->list.items[all->list.count++] = sieve;
}

wp_status wp_begin_sifting(struct wp_read_state *state, const char *path, size_t part,
                           struct wp_error *err)
{
    struct wp_sieves *all = state->options->sieves;
    if (!all || !all->is_on || state->options->takes_launches_for_kernels)
        return WP_OK;
    const char *key = wp_arena_format(&state->scratch, "%zu %s", part, path);
    WP_TRY(wp_arena_status(&state->scratch, err));
    (void)pthread_mutex_lock(&all->lock);
    struct wp_sieve *sieve = sieve_with_key(all, wp_span_of(key));
    (void)pthread_mutex_unlock(&all->lock);
    WP_TRY_ALLOC(sieve && (sieve->sifting = calloc(1, sizeof *sieve->sifting)), err);
    sieve->ranks.count = sieve->dropped.count = 0;
    sieve->loose.launches.count = sieve->loose.kernels.count = sieve->loose.uncounted_work = 0;
    sieve->whole_ids = (struct wp_interval){0, UINT64_MAX};
    state->sieve = sieve;
    return WP_OK;
}

/* Starts on `count` more events. Returns false when memory runs out. */
static bool take_up(struct wp_sifting *sifting, size_t count)
{
    sifting->first_number += sifting->reasons.count;
    sifting->reasons.count = 0;
    if (!WP_RESERVE(&sifting->reasons, count + 1))
        return false;
    memset(sifting->reasons.items, 0, count);
    sifting->reasons.count = count;
    return true;
}

/* Of the events at hand only the best is kept. Those of earlier ones stay, and are few. */
static void offer(struct wp_sifting *sifting, struct extreme *extreme, int64_t value, size_t index)
{
    if (extreme->number_plus_one > 0 && value <= extreme->value)
        return;
    if (extreme->number_plus_one > sifting->first_number)
        sifting->reasons.items[extreme->number_plus_one - 1 - sifting->first_number]--;
    sifting->reasons.items[index]++;
    *extreme = (struct extreme){value, sifting->first_number + index + 1};
}

static void offer_ends(struct wp_sifting *sifting, struct ends *ends, struct wp_stretch time,
                       size_t index)
{
    offer(sifting, &ends->first, -time.start_ns, index);
    offer(sifting, &ends->last, time.end_ns, index);
}

/* Returns NULL when memory runs out. */
static struct ends *ends_of_queue(struct wp_sifting *sifting, uint32_t queue, uint32_t process,
                                  bool is_of_copies)
{
    uint64_t key = ((uint64_t)process << 32 | queue) * 2 + (is_of_copies ? 1 : 0);
    uint32_t number = wp_id_map_find(&sifting->queue_numbers, key);
    if (number != WP_NONE)
        return &sifting->queues.items[number];
    number = (uint32_t)sifting->queues.count;
    return WP_PUSH(&sifting->queues, (struct ends){0}) &&
                   wp_id_map_add(&sifting->queue_numbers, key, number)
               ? &sifting->queues.items[number]
               : NULL;
}

/* Returns NULL when memory runs out. */
static struct step_signs *signs_at(const struct wp_sieve *sieve, int64_t time_ns, uint32_t process)
{
    struct wp_sifting *sifting = sieve->sifting;
    uint64_t key = (uint64_t)process << 32 |
                   wp_begun_by(sieve->mesh.step_edges.items, sieve->mesh.step_edges.count,
                               sizeof(int64_t), time_ns);
    uint32_t number = wp_id_map_find(&sifting->sign_numbers, key);
    if (number != WP_NONE)
        return &sifting->signs.items[number];
    number = (uint32_t)sifting->signs.count;
    return WP_PUSH(&sifting->signs, (struct step_signs){.call = SIZE_MAX}) &&
                   wp_id_map_add(&sifting->sign_numbers, key, number)
               ? &sifting->signs.items[number]
               : NULL;
}

/* Some files give the id 0 to all that has none. Returns false when memory runs out. */
static bool count_id(struct wp_id_counts *counts, uint64_t id)
{
    return id == 0 || id == WP_NO_ID || wp_id_counts_add(counts, id);
}

static bool is_counted_by_call(const struct wp_sieve *sieve, uint64_t id)
{
    return id != 0 && wp_count_of_id(&sieve->call_ids, id) > 0;
}

/* Returns false when memory runs out. */
static bool note_loose_kernel(struct wp_read_state *state, const struct wp_record *record,
                              bool is_of_runtime)
{
    struct wp_sieve *sieve = state->sieve;
    if (!sieve->all->has_surveyed || !state->wants_activity)
        return true;
    bool is_linked = wp_count_of_id(&sieve->call_ids, record->correlation) > 0;
    sieve->loose.has_links |= is_linked;
    sieve->loose.uncounted_work += is_counted_by_call(sieve, record->correlation) ? 0 : 1;
    return is_linked || is_of_runtime || !sieve->has_launches ||
           WP_PUSH(&sieve->loose.kernels, record->start_ns);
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

/* A kernel or a copy among the events at hand. */
struct gpu_event {
    struct wp_stretch time;
    uint64_t id;
    uint32_t process;
    size_t index;
};

/*
 * Draws a GPU event in the survey, and later keeps those that tell which steps had work. Without
 * its call, an event goes by when it ran, or has the id of its marker. False when memory runs out.
 */
static bool weigh_for_steps(struct wp_sieve *sieve, struct gpu_event event)
{
    struct wp_sifting *sifting = sieve->sifting;
    if (!sieve->all->has_surveyed)
        return count_id(&sieve->work_ids, event.id) &&
               wp_outline_add(&sieve->gpu_outline, event.time.start_ns, event.time.end_ns,
                              event.id);
    if (sieve->mesh.step_edges.count == 0)
        return true;
    struct step_signs *signs = signs_at(sieve, event.time.start_ns, event.process);
    if (!signs)
        return false;
    offer(sifting, &signs->first_event, -event.time.start_ns, event.index);
    if (wp_count_of_id(&sieve->marker_ids, event.id) == 0 ||
        wp_id_map_find(&sifting->seen_markers, event.id) != WP_NONE)
        return true;
    sifting->reasons.items[event.index]++;
    return wp_id_map_add(&sifting->seen_markers, event.id, 0);
}

/* Returns NULL when memory runs out. */
static struct kernel_tally *tally_of(const struct wp_read_state *state, struct wp_site_numbers site)
{
    const struct wp_sieves *all = state->sieve->all;
    const struct wp_intern *chosen = &all->choice.kernels;
    struct wp_sifting *sifting = state->sieve->sifting;
    uint32_t kernel = wp_launch_config_at(state->profile, site.config)->kernel;
    while (sifting->kernels.count <= kernel) {
        struct wp_span name = state->profile->kernels.keys.items[sifting->kernels.count];
        struct kernel_tally tally = {
            chosen->keys.count == 0 || wp_intern_find(chosen, name) != WP_NONE,
            .communicates = all->role_of_kernel(all->user_data, name) == WP_NAMES_COLLECTIVE,
            .is_of_runtime = wp_span_starts_with(name, WP_RUNTIME_KERNEL_PREFIX)};
        if (!WP_PUSH(&sifting->kernels, tally))
            return NULL;
    }
    return &sifting->kernels.items[kernel];
}

/*
 * With sizes that keep changing, each launch would be a landmark. So the later configs of a kernel
 * share theirs. Returns NULL when memory runs out.
 */
static struct like_launches *likes_of(const struct wp_read_state *state,
                                      struct wp_site_numbers site)
{
    struct wp_sifting *sifting = state->sieve->sifting;
    uint64_t own = site.config < MAX_CONFIGS
                       ? site.config
                       : MAX_CONFIGS + wp_launch_config_at(state->profile, site.config)->kernel;
    uint64_t key = (uint64_t)site.process << 32 | own;
    uint32_t number = wp_id_map_find(&sifting->like_numbers, key);
    if (number != WP_NONE)
        return &sifting->likes.items[number];
    number = (uint32_t)sifting->likes.count;
    return WP_PUSH(&sifting->likes, (struct like_launches){0}) &&
                   wp_id_map_add(&sifting->like_numbers, key, number)
               ? &sifting->likes.items[number]
               : NULL;
}

static bool meets(struct wp_stretch a, struct wp_stretch b)
{
    return wp_meets_stretch(a, b.start_ns, b.end_ns);
}

static bool has_id(const struct wp_mesh *mesh, uint64_t id)
{
    return wp_interval_set_meets(&mesh->ids, (struct wp_interval){id, id});
}

static bool allows(const wp_interval_set *chosen, uint64_t value)
{
    return chosen->count == 0 || wp_interval_set_meets(chosen, (struct wp_interval){value, value});
}

static bool is_chosen(const struct wp_read_state *state, const struct wp_record *record,
                      uint32_t queue_number)
{
    const struct wp_dispatch_choice *choice = &state->sieve->all->choice;
    const struct wp_queue *queue = wp_queue_at(state->profile, queue_number);
    return allows(&choice->gpus, queue->gpu) && allows(&choice->streams, queue->stream) &&
           allows(&choice->ids, record->id);
}

static struct wp_stretch time_of(const struct wp_record *record)
{
    bool is_timed = record->start_ns != WP_NO_TIME && record->duration_ns >= 0;
    return is_timed ? (struct wp_stretch){record->start_ns,
                                          record->start_ns + (int64_t)record->duration_ns}
                    : WP_ALL_TIME;
}

/* Returns false when memory runs out. */
static bool weigh_record(struct wp_read_state *state, const struct wp_record *record,
                         struct wp_site_numbers site, size_t index)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_sifting *sifting = sieve->sifting;
    const struct kernel_tally *tally = tally_of(state, site);
    struct like_launches *likes = likes_of(state, site);
    struct ends *ends = ends_of_queue(sifting, site.queue, site.process, false);
    if (!tally || !likes || !ends)
        return false;
    struct wp_stretch time = time_of(record);
    if (sifting->likes.count == 1 && likes->count == 0)
        sifting->first_id = record->id;
    /* The first id again shows that the file has the rows of several processes. */
    bool is_landmark = likes->count++ < FIRST_LAUNCHES || ends->first.number_plus_one == 0 ||
                       (record->id == sifting->first_id && record->id != WP_NO_ID);
    bool passes = sieve->all->has_surveyed && tally->is_chosen &&
                  is_chosen(state, record, site.queue) &&
                  (meets(sieve->mesh.gpu_time, time) || has_id(&sieve->mesh, record->correlation));
    passes |= tally->communicates && sieve->all->keeps_collectives;
    sifting->reasons.items[index] = is_landmark || passes ? 1 : 0;
    if (time.start_ns == WP_NO_TIME) {
        offer(sifting, &ends->first, INT64_MIN, index);
        return true;
    }
    offer(sifting, &likes->longest, time.end_ns - time.start_ns, index);
    offer_ends(sifting, ends, time, index);
    if (!note_loose_kernel(state, record, tally->is_of_runtime))
        return false;
    if (tally->communicates && !sieve->all->has_surveyed &&
        !(count_id(&sieve->collective_ids, record->correlation) &&
          wp_outline_add(&sieve->collective_outline, time.start_ns, time.end_ns, WP_NO_ID)))
        return false;
    return weigh_for_steps(sieve,
                           (struct gpu_event){time, record->correlation, site.process, index});
}

static void count_dropped(struct wp_read_state *state, const struct wp_record *record,
                          struct wp_site_numbers site)
{
    struct wp_sieve *sieve = state->sieve;
    struct kernel_tally *tally = tally_of(state, site);
    tally->dropped++;
    tally->dropped_ns += isnan(record->duration_ns) ? 0 : record->duration_ns;
    if (record->start_ns < sieve->mesh.gpu_time.start_ns) {
        sieve->sifting->dropped_early++;
        sieve->whole_ids.first = WP_MAX(sieve->whole_ids.first, record->id);
    } else {
        sieve->sifting->dropped_late++;
        sieve->whole_ids.last = WP_MIN(sieve->whole_ids.last, record->id);
    }
}

wp_status wp_sift_records(struct wp_read_state *state, const struct wp_sites *sites,
                          const struct wp_record *records, size_t count, bool may_repeat,
                          const uint8_t **keeps, struct wp_error *err)
{
    struct wp_sifting *sifting = state->sieve->sifting;
    bool has_earlier = sifting->likes.count > 0;
    WP_TRY_ALLOC(take_up(sifting, count), err);
    sifting->has_repeats |= may_repeat;
    for (size_t i = 0; i < count; i++) {
        uint64_t id_before = i > 0 ? records[i - 1].id : sifting->last_id;
        if (!may_repeat || (i == 0 && !has_earlier) || records[i].id != id_before)
            WP_TRY_ALLOC(weigh_record(state, &records[i], sites->numbers.items[records[i].site], i),
                         err);
    }
    for (size_t i = 0; i < count; i++) {
        if (may_repeat && (i > 0 || has_earlier) && records[i].id == sifting->last_id)
            sifting->reasons.items[i] = sifting->kept_last ? 1 : 0;
        else if (sifting->reasons.items[i] > 0)
            sifting->kept++;
        else
            count_dropped(state, &records[i], sites->numbers.items[records[i].site]);
        sifting->last_id = records[i].id;
        sifting->kept_last = sifting->reasons.items[i] > 0;
    }
    *keeps = sifting->reasons.items;
    return WP_OK;
}

wp_status wp_sift_kernels(struct wp_read_state *state, struct wp_batch *batch, struct wp_error *err)
{
    const uint8_t *keeps;
    struct wp_record *records = batch->records.items;
    /* Dispatches without ids are numbered by their starts, which only a mesh of time leaves known.
     */
    if (batch->values.count > 0 || (batch->records.count > 0 && records->id == WP_NO_ID &&
                                    state->sieve->all->choice.ids.count > 0))
        return wp_fail_unsiftable(state, err);
    WP_TRY(
        wp_sift_records(state, &batch->sites, records, batch->records.count, false, &keeps, err));
    struct wp_kernel_attributes *sets = batch->kernel_attributes.items;
    size_t kept = 0;
    size_t kept_sets = 0;
    for (size_t i = 0, s = 0; i < batch->records.count; i++) {
        for (; s < batch->kernel_attributes.count && sets[s].record == i; s++)
            if (keeps[i])
                sets[kept_sets++] = (struct wp_kernel_attributes){(uint32_t)kept, sets[s].set};
        if (keeps[i])
            records[kept++] = records[i];
    }
    batch->records.count = kept;
    batch->kernel_attributes.count = kept_sets;
    return WP_OK;
}

static wp_status sift_copies(struct wp_read_state *state, size_t first, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_activity *activity = &state->profile->activity;
    struct wp_copy *copies = activity->copies.items;
    uint64_t *ids = state->copy_correlations.items;
    uint32_t *processes = state->copy_processes.items;
    WP_TRY_ALLOC(take_up(sieve->sifting, activity->copies.count - first), err);
    for (size_t i = first; i < activity->copies.count; i++) {
        struct wp_stretch time = {copies[i].start_ns, copies[i].end_ns};
        struct ends *ends = ends_of_queue(sieve->sifting, copies[i].queue, processes[i], true);
        struct gpu_event event = {time, ids[i], processes[i], i - first};
        /* A copy within the host is no work of a step. */
        event.id = copies[i].kind == WP_COPY_ON_HOST ? WP_NO_ID : event.id;
        if (copies[i].kind != WP_COPY_ON_HOST && !is_counted_by_call(sieve, event.id))
            sieve->loose.uncounted_work++;
        WP_TRY_ALLOC(ends && weigh_for_steps(sieve, event), err);
        offer_ends(sieve->sifting, ends, time, i - first);
    }
    size_t kept = first;
    for (size_t i = first; i < activity->copies.count; i++) {
        if (!sieve->sifting->reasons.items[i - first] && !has_id(&sieve->mesh, ids[i]) &&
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
    struct step_signs *signs = signs_at(sieve, call->start_ns, (uint32_t)wp_process_of(id));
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

static wp_status sift_calls(struct wp_read_state *state, size_t first, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_activity *activity = &state->profile->activity;
    struct wp_call *calls = activity->calls.items;
    uint64_t *ids = state->call_correlations.items;
    WP_TRY_ALLOC(take_up(sieve->sifting, activity->calls.count - first), err);
    for (size_t i = first; i < activity->calls.count; i++) {
        struct wp_stretch time = {calls[i].start_ns, calls[i].end_ns};
        WP_TRY_ALLOC(sieve->all->has_surveyed ||
                         ((ids[i] == WP_NO_ID || wp_id_counts_add(&sieve->call_ids, ids[i])) &&
                          wp_outline_add(&sieve->host_outline, time.start_ns, time.end_ns, ids[i])),
                     err);
        WP_TRY_ALLOC(note_loose_launch(state, &calls[i], ids[i]), err);
        offer_ends(sieve->sifting, &sieve->sifting->calls, time, i - first);
    }
    size_t kept = first;
    for (size_t i = first; i < activity->calls.count; i++) {
        if (sieve->all->has_surveyed)
            WP_TRY(count_for_step(state, &calls[i], ids[i], kept, err));
        if (!has_id(&sieve->mesh, ids[i]) && calls[i].work_of_step == 0 &&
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
           (count_id(&sieve->scope_ids, id) && (!is_marker || count_id(&sieve->marker_ids, id)) &&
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
        if (has_id(mesh, state->hints.items[i].correlation))
            state->hints.items[kept++] = state->hints.items[i];
    state->hints.count = kept;
    return WP_OK;
}

/* Gives the dispatches in the mesh's time the numbers that they have among all. */
static void renumber(struct wp_sieve *sieve, struct wp_dispatches *records)
{
    for (size_t r = 0; r < records->count; r++) {
        if (records->start_ns[r] >= sieve->mesh.gpu_time.start_ns)
            records->id[r] += sieve->sifting->dropped_early;
        if (records->start_ns[r] > sieve->mesh.gpu_time.end_ns)
            records->id[r] += sieve->sifting->dropped_late;
    }
    sieve->whole_ids = (struct wp_interval){UINT64_MAX, 0};
}

static wp_status finish(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_sieve *sieve = state->sieve;
    const struct wp_sifting *sifting = sieve->sifting;
    struct wp_raw_pass *pass = state->passes.count > 0 ? state->passes.items : NULL;
    /* Another count shows that records were taken back, or came past the sieve. */
    if (state->passes.count > 1 || (pass ? pass->records.count : 0) != sifting->kept ||
        (pass && pass->counter_count > 0 && !sifting->has_repeats))
        return wp_fail_unsiftable(state, err);
    if (pass && sifting->first_id == WP_NO_ID)
        renumber(sieve, &pass->records);
    for (size_t k = 0; k < sifting->kernels.count; k++) {
        const struct kernel_tally *tally = &sifting->kernels.items[k];
        struct wp_span name = state->profile->kernels.keys.items[k];
        struct wp_dropped_kernel dropped = {
            {wp_arena_text(&state->profile->arena, name), name.size},
            tally->dropped,
            tally->dropped_ns};
        WP_TRY_ALLOC(WP_PUSH(&sieve->dropped, dropped), err);
    }
    return wp_arena_status(&state->profile->arena, err);
}

size_t wp_dropped_count(const struct wp_read_state *state)
{
    size_t count = 0;
    for (size_t i = 0; state->sieve && !state->only_process && i < state->sieve->dropped.count; i++)
        count += state->sieve->dropped.items[i].count;
    return count;
}

wp_status wp_end_sifting(struct wp_read_state *state, wp_status status, struct wp_error *err)
{
    if (!state->sieve)
        return status;
    if (status == WP_OK)
        status = finish(state, err);
    free_sifting(state->sieve);
    return status;
}
