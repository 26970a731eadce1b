#include "read/processes/merge.h"

#include <stdlib.h>

#include "model/profile_merge.h"
#include "read/processes/gpu_models.h"
#include "read/processes/opencl_devices.h"
#include "read/processes/ranks.h"
#include "read/processes/skeleton.h"
#include "read/sink/sieve.h"

enum {
    MAX_NOTES_OF_A_KIND = 3
};

typedef WP_ARRAY(struct wp_recorded_process *) process_list;

struct merger {
    struct wp_profile *job;
    process_list kept, left_out;
    bool has_several_ranks;
    struct wp_intern topics;
    WP_ARRAY(size_t) note_counts; /* numbered like the topics */
};

static bool has_kernels(const struct wp_recorded_process *process)
{
    return process->digest.has_kernels || process->profile->dispatches.count > 0;
}

/* Keeps the processes that have kernels. If none has, keeps those that have any events. */
static wp_status list_processes(struct merger *merger, struct wp_reading *readings, size_t count,
                                struct wp_error *err)
{
    bool any_has_kernels = false;
    for (const struct wp_reading *reading = readings; reading < readings + count; reading++)
        for (size_t i = 0; i < reading->processes.count; i++)
            any_has_kernels |= has_kernels(&reading->processes.items[i]);
    for (struct wp_reading *reading = readings; reading < readings + count; reading++) {
        for (size_t i = 0; i < reading->processes.count; i++) {
            struct wp_recorded_process *process = &reading->processes.items[i];
            bool is_kept = any_has_kernels ? has_kernels(process)
                                           : wp_activity_count(&process->profile->activity) > 0;
            process_list *list = is_kept ? &merger->kept : &merger->left_out;
            process->final_rank = process->rank.number;
            WP_TRY_ALLOC(WP_PUSH(list, process), err);
        }
    }
    return WP_OK;
}

/*
 * Copies only a few notes of each kind, lest a thousand ranks with one fault bury all else. `rank`
 * is put before their texts, unless it is WP_NONE.
 */
static wp_status take_notes(struct merger *merger, const struct wp_profile *part, uint32_t rank,
                            bool is_limited, struct wp_error *err)
{
    struct wp_profile *job = merger->job;
    for (size_t n = 0; n < part->notes.count; n++) {
        struct wp_note note = part->notes.items[n];
        /* Those kernels are not lost, but in a file that was not named. */
        if (note.kind == WP_NOTE_MISSING_GRAPH_KERNELS &&
            wp_profile_note_on(job, WP_NOTE_KERNELS_BESIDE))
            continue;
        uint32_t topic = wp_intern_add(&merger->topics, wp_span_of(note.topic));
        WP_TRY_ALLOC(topic != WP_NONE, err);
        if (topic == merger->note_counts.count)
            WP_TRY_ALLOC(WP_PUSH(&merger->note_counts, 0), err);
        if (is_limited && merger->note_counts.items[topic]++ >= MAX_NOTES_OF_A_KIND)
            continue;
        if (rank != WP_NONE)
            note.text = wp_arena_format(&job->arena, "Rank %u: %s", rank, note.text);
        WP_TRY_ALLOC(WP_PUSH(&job->notes, note), err);
    }
    return wp_arena_status(&job->arena, err);
}

static wp_status take_all_notes(struct merger *merger, const struct wp_reading *readings,
                                size_t count, struct wp_error *err)
{
    bool is_limited = merger->kept.count + merger->left_out.count > 1;
    for (const struct wp_reading *reading = readings; reading < readings + count; reading++) {
        if (reading->common)
            WP_TRY(take_notes(merger, reading->common, WP_NONE, count > 1, err));
        for (size_t i = 0; i < reading->processes.count; i++) {
            const struct wp_recorded_process *process = &reading->processes.items[i];
            WP_TRY(take_notes(merger, process->profile,
                              merger->has_several_ranks ? process->final_rank : WP_NONE, is_limited,
                              err));
        }
    }
    for (size_t t = 0; t < merger->note_counts.count; t++)
        if (merger->note_counts.items[t] > MAX_NOTES_OF_A_KIND)
            WP_TRY(wp_profile_note(merger->job, err, WP_NOTE_MORE_NOTES,
                                   "Other processes have %zu more notes of the kind \"%s\".",
                                   merger->note_counts.items[t] - MAX_NOTES_OF_A_KIND,
                                   wp_intern_text(&merger->topics, t)));
    return WP_OK;
}

/* Names each runtime that waveprof's own tracers recorded. */
static const char *name_format(const process_list *list, struct wp_arena *arena)
{
    struct wp_buffer names = {0};
    size_t count = 0;
    for (size_t p = 0; p < list->count; p++) {
        const char *runtime = wp_system_fact(&list->items[p]->profile->system, "runtime");
        if (runtime[0] && (count == 0 || !wp_span_has(wp_buffer_span(&names), runtime))) {
            wp_buffer_join(&names, " and ", runtime);
            count++;
        }
    }
    const char *joined = wp_arena_take(arena, &names);
    return count > 1 ? wp_arena_format(arena, "%s trace", joined) : list->items[0]->profile->format;
}

/* Takes the system from the first process that describes its GPU. If models differ, keeps all. */
static wp_status take_system(struct wp_profile *job, const process_list *list, struct wp_error *err)
{
    struct wp_recorded_process *described = list->items[0];
    bool has_several_models = false;
    for (size_t p = 0; p < list->count; p++) {
        const struct wp_profile *own = list->items[p]->profile;
        if (!wp_system_fact(&described->profile->system, "cu_per_gpu")[0] &&
            wp_system_fact(&own->system, "cu_per_gpu")[0])
            described = list->items[p];
        has_several_models |= own->used_gpus.count > 0 ||
                              wp_are_different_models(&own->system, &described->profile->system);
    }
    for (size_t p = 0; has_several_models && p < list->count; p++)
        WP_TRY(wp_take_used_gpus(job, list->items[p]->profile, list->items[p]->final_rank, err));
    job->format = name_format(list, &job->arena);
    job->system = described->profile->system;
    described->profile->system = (struct wp_system){0};
    return wp_arena_status(&job->arena, err);
}

static bool has_rank(const struct wp_profile *job, uint32_t number)
{
    return job->ranks.items[wp_rank_index(job, number)].number == number;
}

/* A process without kernels is a loss only if it was all that its rank had. */
static wp_status note_left_out(const struct merger *merger, struct wp_error *err)
{
    struct wp_profile *job = merger->job;
    size_t empty_count = 0;
    size_t other_count = 0;
    uint32_t first = WP_NONE;
    for (size_t i = 0, last = WP_NONE; i < merger->left_out.count; i++) {
        uint32_t number = merger->left_out.items[i]->rank.number;
        if (number == WP_NONE || number == last || has_rank(job, number)) {
            other_count++;
            continue;
        }
        empty_count++;
        first = WP_MIN(first, number);
        last = number;
    }
    if (empty_count > 0)
        return wp_profile_note(job, err, WP_NOTE_EMPTY_RANK,
                               "No kernel was recorded for %zu of %zu ranks (the first is rank "
                               "%u), which are left out.",
                               empty_count, empty_count + job->ranks.count, first);
    return other_count > 0 ? wp_note_idle_processes(job, other_count, err) : WP_OK;
}

static bool may_lack_work(const struct wp_profile *profile)
{
    for (size_t n = 0; n < profile->notes.count; n++)
        if (wp_note_tells_of_lost_work(&profile->notes.items[n]))
            return true;
    return false;
}

/* Moves the processes of one rank into the job. */
static wp_status absorb_rank(struct wp_profile *job, struct wp_recorded_process *const *processes,
                             size_t count, struct wp_error *err)
{
    struct wp_rank rank = processes[0]->rank;
    if (processes[0]->digest.has_kernels)
        WP_TRY(count == 1 ? wp_read_skeleton(processes[0], job, err)
                          : wp_fail(err, WP_ERR_UNAVAILABLE, "a rank has several processes"));
    int64_t *starts_ns = WP_NEW(&job->arena, int64_t, count - 1);
    WP_TRY_ALLOC(starts_ns, err);
    rank.number = processes[0]->final_rank;
    rank.later_processes = (struct wp_later_processes){starts_ns, 0};
    for (size_t i = 0; i < count; i++) {
        rank.has_timeline &= processes[i]->rank.has_timeline;
        rank.may_lack_work |= may_lack_work(processes[i]->profile);
    }
    for (size_t i = 1; i < count && rank.has_timeline; i++) {
        const struct wp_profile *own = processes[i]->profile;
        struct wp_rank whole = {.dispatches = {0, own->dispatches.count},
                                .copies = {0, own->activity.copies.count}};
        int64_t start_ns;
        int64_t end_ns;
        /* A copy from before the earlier process ended shows that there was no pause. */
        if (wp_rank_span(own, &whole, &start_ns, &end_ns) &&
            start_ns >= processes[i - 1]->work.end_ns)
            starts_ns[rank.later_processes.count++] = start_ns;
    }
    for (size_t i = 0; i < count; i++) {
        if (processes[i]->sieve)
            WP_TRY_ALLOC(WP_PUSH(&processes[i]->sieve->ranks, rank.number), err);
        WP_TRY(wp_profile_absorb(job, processes[i]->profile, rank, err));
        wp_profile_free(processes[i]->profile);
        processes[i]->profile = NULL;
    }
    return WP_OK;
}

static wp_status merge(struct merger *merger, struct wp_reading *readings, size_t count,
                       struct wp_job_traits traits, struct wp_error *err)
{
    struct wp_profile *job = merger->job;
    WP_TRY(list_processes(merger, readings, count, err));
    struct wp_recorded_process **kept = merger->kept.items;
    size_t kept_count = merger->kept.count;
    WP_TRY(wp_renumber_opencl_devices(kept, kept_count, err));
    WP_TRY(wp_settle_ranks(kept, kept_count, traits, job, err));
    merger->has_several_ranks =
        kept_count > 0 && kept[0]->final_rank != kept[kept_count - 1]->final_rank;
    for (size_t i = 0; i < merger->left_out.count; i++)
        merger->has_several_ranks |= merger->left_out.items[i]->final_rank != WP_NONE &&
                                     merger->left_out.count + kept_count > 1;
    WP_TRY(take_all_notes(merger, readings, count, err));
    if (!traits.has_own_system && kept_count + merger->left_out.count > 0)
        WP_TRY(take_system(job, kept_count > 0 ? &merger->kept : &merger->left_out, err));
    for (size_t i = 0; i < merger->left_out.count; i++)
        wp_arena_adopt(&job->arena, &merger->left_out.items[i]->profile->arena);
    for (size_t i = 0; i < count; i++)
        if (readings[i].common)
            wp_arena_adopt(&job->arena, &readings[i].common->arena);
    for (size_t first = 0, end = 1; first < kept_count; first = end++) {
        while (end < kept_count && kept[end]->final_rank == kept[first]->final_rank)
            end++;
        WP_TRY(absorb_rank(job, kept + first, end - first, err));
    }
    return kept_count > 0 ? note_left_out(merger, err) : WP_OK;
}

wp_status wp_merge_readings(struct wp_reading *readings, size_t count, struct wp_job_traits traits,
                            struct wp_profile *job, struct wp_error *err)
{
    struct merger merger = {.job = job};
    wp_status status = merge(&merger, readings, count, traits, err);
    free((void *)merger.kept.items);
    free((void *)merger.left_out.items);
    wp_intern_free(&merger.topics);
    free(merger.note_counts.items);
    return status;
}
