/* Decides which dispatches pass a sieve. */
#include "read/sink/sifting/signs.h"

enum {
    MAX_CONFIGS = 20000, /* that have landmarks of their own */
    FIRST_LAUNCHES = 5   /* of each config, so that its last launch has some to be held against */
};

/* Returns NULL when memory runs out. */
static struct wp_sifted_kernel *tally_of(const struct wp_read_state *state,
                                         struct wp_site_numbers site)
{
    const struct wp_sieves *all = state->sieve->all;
    const struct wp_intern *chosen = &all->choice.kernels;
    struct wp_sifting *sifting = state->sieve->sifting;
    uint32_t kernel = wp_launch_config_at(state->profile, site.config)->kernel;
    while (sifting->kernels.count <= kernel) {
        struct wp_span name = state->profile->kernels.keys.items[sifting->kernels.count];
        struct wp_sifted_kernel tally = {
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
static struct wp_sifted_config *likes_of(const struct wp_read_state *state,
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
    return WP_PUSH(&sifting->likes, (struct wp_sifted_config){0}) &&
                   wp_id_map_add(&sifting->like_numbers, key, number)
               ? &sifting->likes.items[number]
               : NULL;
}

static bool meets(struct wp_stretch a, struct wp_stretch b)
{
    return wp_meets_stretch(a, b.start_ns, b.end_ns);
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
static bool note_loose_kernel(struct wp_read_state *state, const struct wp_record *record,
                              bool is_of_runtime)
{
    struct wp_sieve *sieve = state->sieve;
    if (!sieve->all->has_surveyed || !state->wants_activity)
        return true;
    bool is_linked = wp_count_of_id(&sieve->call_ids, record->correlation) > 0;
    sieve->loose.has_links |= is_linked;
    sieve->loose.uncounted_work += wp_is_counted_by_call(sieve, record->correlation) ? 0 : 1;
    return is_linked || is_of_runtime || !sieve->has_launches ||
           WP_PUSH(&sieve->loose.kernels, record->start_ns);
}

/* Returns false when memory runs out. */
static bool weigh_record(struct wp_read_state *state, const struct wp_record *record,
                         struct wp_site_numbers site, size_t index)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_sifting *sifting = sieve->sifting;
    const struct wp_sifted_kernel *tally = tally_of(state, site);
    struct wp_sifted_config *likes = likes_of(state, site);
    struct wp_ends *ends = wp_ends_of_queue(sifting, site.queue, site.process, false);
    if (!tally || !likes || !ends)
        return false;
    struct wp_stretch time = time_of(record);
    if (sifting->likes.count == 1 && likes->count == 0)
        sifting->first_id = record->id;
    /* The first id again shows that the file has the rows of several processes. */
    bool is_landmark = likes->count++ < FIRST_LAUNCHES || ends->first.number_plus_one == 0 ||
                       (record->id == sifting->first_id && record->id != WP_NO_ID);
    bool passes =
        sieve->all->has_surveyed && tally->is_chosen && is_chosen(state, record, site.queue) &&
        (meets(sieve->mesh.gpu_time, time) || wp_mesh_has_id(&sieve->mesh, record->correlation));
    passes |= tally->communicates && sieve->all->keeps_collectives;
    sifting->reasons.items[index] = is_landmark || passes ? 1 : 0;
    if (time.start_ns == WP_NO_TIME) {
        wp_offer_extreme(sifting, &ends->first, INT64_MIN, index);
        return true;
    }
    wp_offer_extreme(sifting, &likes->longest, time.end_ns - time.start_ns, index);
    wp_offer_ends(sifting, ends, time, index);
    if (!note_loose_kernel(state, record, tally->is_of_runtime))
        return false;
    if (tally->communicates && !sieve->all->has_surveyed &&
        !(wp_count_id(&sieve->collective_ids, record->correlation) &&
          wp_outline_add(&sieve->collective_outline, time.start_ns, time.end_ns, WP_NO_ID)))
        return false;
    return wp_weigh_for_steps(
        sieve, (struct wp_sifted_event){time, record->correlation, site.process, index});
}

static void count_dropped(struct wp_read_state *state, const struct wp_record *record,
                          struct wp_site_numbers site)
{
    struct wp_sieve *sieve = state->sieve;
    struct wp_sifted_kernel *tally = tally_of(state, site);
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
    WP_TRY_ALLOC(wp_take_up_events(sifting, count), err);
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
