#include "read/sink/sieve.h"

#include <stdlib.h>

#include "read/sink/sifting/state.h"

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
        const struct wp_sifted_kernel *tally = &sifting->kernels.items[k];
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
