#include "read/processes/skeleton.h"

#include <stdlib.h>

#include "base/io/packing.h"

static void carry_needed_text(struct wp_digest_stream *stream, const char **text)
{
    wp_carry_text(stream, text);
    wp_require(stream, *text || stream->lacks_memory);
    *text = *text ? *text : "";
}

/* Gives the length of a list on the heap, which the caller reads item by item. */
static size_t carry_count(struct wp_digest_stream *stream, size_t count)
{
    return (size_t)wp_carry_below(stream, count, stream->rest.size + 1);
}

static void carry_notes(struct wp_digest_stream *stream, struct wp_profile *profile)
{
    size_t count = carry_count(stream, profile->notes.count);
    for (size_t n = 0; n < count; n++) {
        struct wp_note note = wp_is_reading(stream) ? (struct wp_note){0} : profile->notes.items[n];
        carry_needed_text(stream, &note.topic);
        carry_needed_text(stream, &note.text);
        if (wp_is_reading(stream))
            stream->lacks_memory |=
                !WP_PUSH(&profile->notes, wp_stored_note(note.topic, note.text));
    }
}

static void carry_facts(struct wp_digest_stream *stream, struct wp_system *system)
{
    size_t count = carry_count(stream, system->facts.count);
    for (size_t f = 0; f < count; f++) {
        struct wp_system_fact fact =
            wp_is_reading(stream) ? (struct wp_system_fact){0} : system->facts.items[f];
        carry_needed_text(stream, &fact.key);
        carry_needed_text(stream, &fact.value);
        if (!wp_is_reading(stream))
            continue;
        struct wp_error ignored;
        wp_status status = wp_system_add_fact(system, wp_span_of(fact.key), wp_span_of(fact.value),
                                              stream->arena, &ignored);
        stream->lacks_memory |= status == WP_ERR_MEMORY;
        wp_require(stream, status == WP_OK || stream->lacks_memory);
    }
}

static void carry_gpus(struct wp_digest_stream *stream, struct wp_profile *profile)
{
    uint32_t *ids = (uint32_t *)profile->gpu_ids;
    size_t count = ids ? profile->gpus_of_host : 0;
    wp_carry_uint32(stream, &profile->gpus_of_host);
    WP_CARRY_LIST(stream, ids, count);
    wp_require(stream, count == 0 || count == profile->gpus_of_host);
    for (size_t g = 0; g < count; g++)
        wp_carry_uint32(stream, &ids[g]);
    profile->gpu_ids = count > 0 ? ids : NULL;
}

void wp_carry_head(struct wp_digest_stream *stream, struct wp_recorded_process *process)
{
    struct wp_profile *profile = process->profile;
    wp_carry_uint32(stream, &process->rank.number);
    carry_needed_text(stream, &process->rank.name);
    wp_carry_text(stream, &process->rank.host);
    wp_carry_bool(stream, &process->rank.has_timeline);
    wp_carry_time(stream, &process->work.start_ns);
    wp_carry_time(stream, &process->work.end_ns);
    wp_carry_uint64(stream, &process->work.kernels);
    wp_carry_uint32(stream, &process->work.first_gpu);
    wp_carry_bool(stream, &process->digest.has_kernels);
    wp_carry_bool(stream, &process->digest.has_operators);
    wp_carry_bool(stream, &process->digest.communicates);
    wp_carry_text(stream, &profile->format);
    wp_require(stream, profile->format || !process->digest.has_kernels || stream->lacks_memory);
    wp_carry_bool(stream, &profile->counts_vgprs_in_fours);
    wp_carry_bool(stream, &profile->has_static_lds_only);
    carry_gpus(stream, profile);
    carry_facts(stream, &profile->system);
    carry_notes(stream, profile);
}

/* The launches that one dispatch of a skeleton stands for. */
struct like_launches {
    uint32_t config, queue;
    struct wp_totals totals; /* its times are NaN for those that have none */
};

typedef WP_ARRAY(struct like_launches) like_list;

/* Keeps the order in which they first ran, by which the job then numbers its kernels. */
static bool fold(const struct wp_dispatches *all, struct wp_intern *keys, like_list *likes)
{
    for (size_t d = 0; d < all->count; d++) {
        double time_ns = all->duration_ns[d];
        const uint32_t key[] = {all->config[d], all->queue[d], isnan(time_ns) ? 1U : 0U};
        struct like_launches fresh = {key[0], key[1], {0, 0, time_ns, time_ns}};
        uint32_t number = wp_intern_add(keys, WP_BYTES_OF(key));
        if (number >= likes->count && (number == WP_NONE || !WP_PUSH(likes, fresh)))
            return false;
        struct wp_totals *sum = &likes->items[number].totals;
        *sum = (struct wp_totals){sum->count + 1, sum->total_ns + time_ns,
                                  WP_MIN(sum->min_ns, time_ns), WP_MAX(sum->max_ns, time_ns)};
    }
    return true;
}

static void carry_totals(struct wp_digest_stream *stream, struct wp_totals *totals)
{
    uint64_t count = (uint64_t)totals->count;
    WP_CARRY_BELOW(stream, count, UINT32_MAX);
    totals->count = (double)count;
    wp_carry_double(stream, &totals->total_ns);
    wp_carry_double(stream, &totals->min_ns);
    wp_carry_double(stream, &totals->max_ns);
    wp_require(stream, count > 0 && !(totals->total_ns < 0) && !isinf(totals->total_ns));
}

static void write_texts(struct wp_digest_stream *stream, const struct wp_intern *texts,
                        const bool *is_wanted)
{
    for (size_t i = 0; i < texts->keys.count; i++)
        if (!is_wanted || is_wanted[i])
            wp_carry_span(stream, &texts->keys.items[i]);
    wp_carry_span(stream, &(struct wp_span){0});
}

static void read_texts(struct wp_digest_stream *stream, struct wp_intern *texts)
{
    struct wp_span text;
    for (wp_carry_span(stream, &text); text.data; wp_carry_span(stream, &text))
        stream->lacks_memory |= wp_intern_add(texts, text) == WP_NONE;
}

static void write_likes(struct wp_digest_stream *stream, like_list *likes)
{
    (void)carry_count(stream, likes->count);
    for (struct like_launches *like = likes->items; like < likes->items + likes->count; like++) {
        struct wp_launch_config launch = *wp_launch_config_at(stream->profile, like->config);
        wp_carry_kernel(stream, &launch.kernel, false);
        wp_carry_launch_fields(stream, &launch);
        wp_carry_index(stream, &like->queue, 0);
        carry_totals(stream, &like->totals);
    }
}

static wp_status read_likes(struct wp_digest_stream *stream, struct wp_profile *profile,
                            struct wp_error *err)
{
    struct wp_dispatches *all = &profile->dispatches;
    size_t count = carry_count(stream, 0);
    wp_require(stream, count > 0);
    WP_TRY(wp_dispatches_reserve(all, count, WP_TOTALS, err));
    for (; all->count < count; all->count++) {
        size_t d = all->count;
        struct wp_launch_config launch = WP_UNKNOWN_LAUNCH_CONFIG;
        struct wp_totals totals = {0};
        uint32_t queue = 0;
        wp_carry_kernel(stream, &launch.kernel, false);
        wp_carry_launch_fields(stream, &launch);
        wp_carry_index(stream, &queue, profile->queues.keys.count);
        carry_totals(stream, &totals);
        wp_require(stream, queue != WP_NONE);
        WP_TRY(wp_digest_stream_status(stream, err));
        all->config[d] = wp_intern_add(&profile->launch_configs, WP_BYTES_OF(launch));
        WP_TRY_ALLOC(all->config[d] != WP_NONE, err);
        all->queue[d] = queue;
        all->id[d] = WP_NO_ID;
        all->start_ns[d] = WP_NO_TIME;
        all->duration_ns[d] = totals.total_ns;
        all->totals[d] = totals;
    }
    return WP_OK;
}

/* `read` is NULL for writing. */
static void carry_queues(struct wp_digest_stream *stream, struct wp_intern *read)
{
    size_t count = carry_count(stream, stream->profile->queues.keys.count);
    for (uint32_t q = 0; q < count; q++) {
        /* The rank is not in use yet, and keeps the keys apart. */
        struct wp_queue queue =
            read ? (struct wp_queue){.rank = q} : *wp_queue_at(stream->profile, q);
        wp_carry_uint32(stream, &queue.gpu);
        wp_carry_uint32(stream, &queue.stream);
        stream->lacks_memory |= read && wp_intern_add(read, WP_BYTES_OF(queue)) == WP_NONE;
    }
}

static void carry_kept_kernel(struct wp_digest_stream *stream, struct wp_kept_kernel *kept)
{
    wp_carry_uint64(stream, &kept->id);
    carry_needed_text(stream, &kept->path);
    carry_needed_text(stream, &kept->symbol);
}

static void write_kept_kernels(struct wp_digest_stream *stream)
{
    const struct wp_profile *profile = stream->profile;
    (void)carry_count(stream, profile->kept_kernels.count);
    for (size_t k = 0; k < profile->kept_kernels.count; k++) {
        struct wp_kept_kernel kept = profile->kept_kernels.items[k];
        carry_kept_kernel(stream, &kept);
    }
}

static void read_kept_kernels(struct wp_digest_stream *stream, struct wp_profile *profile)
{
    size_t count = carry_count(stream, 0);
    for (size_t k = 0; k < count; k++) {
        struct wp_kept_kernel kept = {0};
        carry_kept_kernel(stream, &kept);
        stream->lacks_memory |= !WP_PUSH(&profile->kept_kernels, kept);
    }
}

wp_status wp_write_skeleton(struct wp_digest_stream *stream, struct wp_error *err)
{
    const struct wp_profile *profile = stream->profile;
    struct wp_intern keys = {0};
    like_list likes = {0};
    stream->lacks_memory |= !fold(&profile->dispatches, &keys, &likes);
    write_texts(stream, &profile->kernels, NULL);
    write_texts(stream, &profile->activity.names, NULL);
    carry_queues(stream, NULL);
    write_likes(stream, &likes);
    write_kept_kernels(stream);
    wp_intern_free(&keys);
    free(likes.items);
    return wp_digest_stream_status(stream, err);
}

wp_status wp_write_roles(struct wp_digest_stream *stream, struct wp_error *err)
{
    const struct wp_profile *profile = stream->profile;
    const struct wp_activity *activity = &profile->activity;
    bool *is_wanted =
        calloc(WP_MAX(profile->kernels.keys.count, activity->names.keys.count) + 1, sizeof(bool));
    WP_TRY_ALLOC(is_wanted, err);
    wp_mark_range_names(activity, is_wanted);
    write_texts(stream, &activity->names, is_wanted);
    for (int communicates = 1; communicates >= 0; communicates--) {
        for (size_t k = 0; k < profile->kernels.keys.count; k++)
            is_wanted[k] = (profile->kernel_kinds[k] == WP_KERNEL_COMMUNICATION) == communicates;
        write_texts(stream, &profile->kernels, is_wanted);
    }
    free(is_wanted);
    /* A wait for earlier work is a rank's only unrecorded interval. */
    const struct wp_unrecorded_interval *wait = wp_profile_note_on(profile, WP_NOTE_EARLIER_WORK)
                                                    ? activity->unrecorded_intervals.items
                                                    : NULL;
    bool lacks_kernels = !wait && activity->unrecorded_intervals.count > 0;
    const char *call =
        wait ? wp_intern_text(&activity->names, activity->calls.items[wait->call].name) : NULL;
    wp_carry_bool(stream, &lacks_kernels);
    wp_carry_text(stream, &call);
    wp_carry_int64(stream, &(int64_t){wait ? wait->end_ns - wait->start_ns : 0});
    return wp_digest_stream_status(stream, err);
}

static void read_roles(struct wp_digest_stream *stream, struct wp_digests *job)
{
    bool lacks_kernels = false;
    const char *call = NULL;
    int64_t wait_ns = 0;
    read_texts(stream, &job->range_names);
    read_texts(stream, &job->communicating_kernels);
    read_texts(stream, &job->other_kernels);
    wp_carry_bool(stream, &lacks_kernels);
    wp_carry_text(stream, &call);
    wp_carry_int64(stream, &wait_ns);
    job->lacks_kernels |= lacks_kernels;
    if (call && wait_ns > job->earlier_wait_ns) {
        job->earlier_wait_call = call;
        job->earlier_wait_ns = wait_ns;
    }
}

static wp_status read_skeleton(struct wp_digest_stream *stream,
                               const struct wp_recorded_process *process, struct wp_profile *job,
                               struct wp_error *err)
{
    struct wp_profile *own = process->profile;
    WP_TRY(wp_unpack_block(process->digest.skeleton, stream->arena, &stream->rest, err));
    read_texts(stream, &own->kernels);
    read_texts(stream, &own->activity.names);
    carry_queues(stream, &own->queues);
    WP_TRY(read_likes(stream, own, err));
    read_kept_kernels(stream, own);
    read_roles(stream, &job->digests);
    struct wp_span sums = {wp_arena_copy(&job->arena, process->digest.sums),
                           process->digest.sums.size};
    WP_TRY_ALLOC(sums.data && WP_PUSH(&job->digests.sums, sums), err);
    return wp_digest_stream_status(stream, err);
}

wp_status wp_read_skeleton(const struct wp_recorded_process *process, struct wp_profile *job,
                           struct wp_error *err)
{
    struct wp_arena arena = {0};
    struct wp_digest_stream stream = {process->profile, .arena = &arena,
                                      .texts = &job->digests.texts};
    wp_status status = read_skeleton(&stream, process, job, err);
    wp_digest_stream_free(&stream);
    wp_arena_free(&arena);
    return status;
}
