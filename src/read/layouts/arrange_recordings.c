#include "read/layouts/arrange_recordings.h"

#include <stdlib.h>

#include "base/id_map.h"
#include "base/order.h"
#include "read/formats/readers.h"
#include "read/layouts/naming.h"
#include "read/layouts/pairing.h"
#include "read/layouts/rivals.h"

enum {
    MAX_NOTED_HOSTS = 8,         /* more directories than this are hardly separate runs */
    RANK_NUMBER = WP_MAX_NUMBERS /* as an index into a path's numbers: the stated rank instead */
};

static wp_status scan_headers(struct wp_recording *recording, struct wp_error *err)
{
    for (size_t i = 0; i < recording->files.count; i++) {
        struct wp_file *file = recording->files.items[i];
        WP_TRY(wp_scan_header(file, err));
        recording->counters = recording->counters != 0 ? recording->counters : file->counters;
    }
    return WP_OK;
}

/* The processes of the passes so far. */
struct processes {
    wp_known_processes known;
    WP_ARRAY(uint32_t) numbers; /* of the known ones */
    uint32_t next_number;
};

/* The recordings of one pass. */
struct group {
    struct wp_recording *recordings;
    const struct wp_naming *namings;
    const struct wp_keyed *members; /* indexes into both arrays */
    size_t count;
    bool is_first; /* of the job's passes; only it gets notes */
};

static struct wp_recording *recording_of(const struct group *group, size_t member)
{
    return &group->recordings[group->members[member].index];
}

static const struct wp_naming *naming_of(const struct group *group, size_t member)
{
    return &group->namings[group->members[member].index];
}

/* Returns a number in a member's path, or WP_NONE if the path has none at that index. */
static uint64_t number_at(const struct group *group, size_t member, size_t index)
{
    const struct wp_naming *naming = naming_of(group, member);
    if (index == RANK_NUMBER)
        return naming->rank;
    return index < naming->number_count ? naming->numbers[index] : WP_NONE;
}

/* The numbers that the paths of a group have at one index. */
struct series {
    bool is_distinct;
    uint64_t min, max;
};

static wp_status series_at(const struct group *group, size_t index, struct series *series,
                           struct wp_error *err)
{
    struct wp_id_map seen = {0};
    bool is_sound = true;
    *series = (struct series){.min = UINT64_MAX};
    for (size_t i = 0; is_sound && i < group->count; i++) {
        uint64_t number = number_at(group, i, index);
        series->min = WP_MIN(series->min, number);
        series->max = WP_MAX(series->max, number);
        is_sound = wp_id_map_add(&seen, number, 0);
    }
    series->is_distinct = seen.count == group->count && series->max < WP_NONE;
    wp_id_map_free(&seen);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

/* Tells whether the members come from one kind of tool and, if asked, have paths of one shape. */
static bool are_alike(const struct group *group, bool compares_paths)
{
    const struct wp_reader *first = recording_of(group, 0)->main->reader;
    for (size_t i = 1; i < group->count; i++) {
        const struct wp_reader *reader = recording_of(group, i)->main->reader;
        if ((reader->traits ^ first->traits) & WP_PER_PROCESS ||
            (compares_paths && naming_of(group, i)->shape != naming_of(group, 0)->shape))
            return false;
    }
    return true;
}

static bool are_hosts_alike(const struct group *group)
{
    for (size_t i = 1; i < group->count; i++)
        if (naming_of(group, i)->host_shape != naming_of(group, 0)->host_shape)
            return false;
    return true;
}

/*
 * Numbers the processes by host and GPU. Their ids change from pass to pass, and may come in any
 * order.
 */
static wp_status number_by_gpu(struct wp_job *job, const struct group *group, struct wp_error *err)
{
    struct wp_keyed *order = WP_NEW(&job->profile->arena, struct wp_keyed, group->count);
    WP_TRY_ALLOC(order, err);
    int64_t host = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        const struct wp_recording *recording = recording_of(group, i);
        host +=
            i > 0 && !wp_is_same_host(recording->host, recording_of(group, i - 1)->host) ? 1 : 0;
        order[i] = (struct wp_keyed){
            host << 32 | (recording->main->part_count > 1 ? 0 : recording->main->first_gpu), i};
    }
    WP_TRY_ALLOC(wp_sort_keyed(order, group->count), err);
    for (uint32_t i = 0; i < group->count; i++)
        recording_of(group, order[i].index)->process = i;
    return WP_OK;
}

static wp_status note_missing_ranks(struct wp_profile *profile, const struct group *group,
                                    uint64_t expected, struct wp_error *err)
{
    uint32_t *numbers = WP_NEW(&profile->arena, uint32_t, group->count);
    WP_TRY_ALLOC(numbers, err);
    for (size_t i = 0; i < group->count; i++)
        numbers[i] = recording_of(group, i)->rank;
    const char *absent = wp_absent_ranks(numbers, group->count, expected, &profile->arena);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(profile, err, WP_NOTE_MISSING_RANKS,
                           "Only %zu of the ranks 0 to %u have a trace here; %s.", group->count,
                           (uint32_t)(expected - 1), absent);
}

static wp_status note_numbering(struct wp_job *job, const struct group *group, bool are_named,
                                struct series ranks, struct wp_error *err)
{
    const struct wp_recording *first = recording_of(group, 0);
    const struct wp_recording *last = recording_of(group, group->count - 1);
    uint64_t expected =
        first->main->stated_rank_count != WP_NONE ? first->main->stated_rank_count : ranks.max + 1;
    if (are_named && group->count < expected && first->top && !job->has_unread_ranks)
        return note_missing_ranks(job->profile, group, expected, err);
    if (!are_named && first->rank == WP_NONE && !job->traits.is_declared && first->host &&
        last->host && !wp_is_same_host(first->host, last->host) && first->top &&
        group->count <= MAX_NOTED_HOSTS)
        return wp_profile_note(job->profile, err, WP_NOTE_HOSTS_BY_DIRECTORY,
                               "Directories such as %s and %s are taken for the hosts of one job. "
                               "If they are separate runs, name one.",
                               first->host, last->host);
    return WP_OK;
}

/* Which number in the paths of a group is the rank. */
struct numbering {
    bool are_named; /* some number is the rank; else the next two mean nothing */
    size_t index;
    struct series series;
    bool are_numbered_runs; /* some number counts 1, 2, 3, as people number their attempts */
};

/* Takes the stated ranks, or else the first number that differs in each path and begins at 0. */
static wp_status find_numbering(const struct group *group, struct numbering *found,
                                struct wp_error *err)
{
    const struct wp_recording *first = recording_of(group, 0);
    struct series *series = &found->series;
    *found = (struct numbering){.index = RANK_NUMBER};
    WP_TRY(series_at(group, RANK_NUMBER, series, err));
    found->are_named = series->is_distinct;
    if (group->count == 1 || first->main->stated_rank != WP_NONE)
        return WP_OK;
    for (size_t index = 0; !found->are_named && index < naming_of(group, 0)->number_count;
         index++) {
        WP_TRY(series_at(group, index, series, err));
        found->index = index;
        found->are_named = series->is_distinct && series->min == 0;
        found->are_numbered_runs |=
            series->is_distinct && series->min == 1 && series->max == group->count && !first->host;
    }
    return WP_OK;
}

/* Tells whether the names leave open that the group is separate runs, so that its times must tell.
 */
static bool may_be_runs(const struct group *group, const struct numbering *numbering)
{
    const struct wp_recording *first = recording_of(group, 0);
    /* PyTorch states the rank in a job, and otherwise people number its traces by step. */
    if (numbering->are_named)
        return numbering->index != RANK_NUMBER &&
               first->main->reader->format_class == WP_CLASS_CHROME_JSON;
    return !wp_span_is_digits(wp_span_of(first->stem)) && first->part == 0 &&
           first->main->part_count == 1;
}

static bool are_hosts_of_one_directory(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (!(recording_of(group, i)->main->reader->traits & WP_PER_HOST) ||
            strcmp(recording_of(group, i)->directory, recording_of(group, 0)->directory) != 0)
            return false;
    return true;
}

/* Tells whether the names fit the ranks of one job. */
static bool may_be_ranks(const struct group *group, const struct numbering *numbering)
{
    const struct wp_file *first = recording_of(group, 0)->main;
    if (group->count == 1 || are_hosts_of_one_directory(group))
        return true;
    bool are_stated = numbering->are_named && first->stated_rank != WP_NONE;
    bool are_processes = first->reader->traits & WP_PER_PROCESS && !numbering->are_numbered_runs;
    return are_alike(group, !are_stated) &&
           (numbering->are_named || (are_processes && are_hosts_alike(group)));
}

/* Gives the recordings of a further pass the numbers that their processes had in earlier ones. */
static wp_status pair_group(struct wp_job *job, const struct group *group, bool keeps_numbers,
                            struct processes *processes, struct wp_error *err)
{
    struct wp_arena *arena = &job->profile->arena;
    struct wp_process_identity *found = WP_NEW(arena, struct wp_process_identity, group->count);
    uint32_t *indexes = WP_NEW(arena, uint32_t, group->count);
    WP_TRY_ALLOC(found && indexes, err);
    for (size_t i = 0; i < group->count; i++) {
        WP_TRY(wp_identify_process(recording_of(group, i), &found[i], err));
        found[i].host += recording_of(group, i)->rank; /* a stated rank is as telling as a host */
    }
    WP_TRY(wp_pair_processes(&processes->known, found, group->count, indexes, err));
    for (size_t i = 0; i < group->count; i++) {
        uint32_t *number = &recording_of(group, i)->process;
        if (indexes[i] == processes->numbers.count)
            WP_TRY_ALLOC(
                WP_PUSH(&processes->numbers, keeps_numbers ? *number : processes->next_number),
                err);
        *number = keeps_numbers ? *number : processes->numbers.items[indexes[i]];
        processes->next_number = WP_MAX(processes->next_number, *number + 1);
    }
    return WP_OK;
}

/* Gives each recording its process. Clears `are_related` if they look like separate runs. */
static wp_status number_processes(struct wp_job *job, const struct group *group,
                                  struct processes *processes, bool *are_related,
                                  struct wp_error *err)
{
    struct numbering numbering;
    WP_TRY(find_numbering(group, &numbering, err));
    for (uint32_t i = 0; i < group->count; i++) {
        struct wp_recording *recording = recording_of(group, i);
        recording->rank =
            (uint32_t)number_at(group, i, numbering.are_named ? numbering.index : RANK_NUMBER);
        recording->process = numbering.are_named ? recording->rank : i;
    }
    bool is_only_pass = group->count == job->recordings.count;
    if (!numbering.are_named && !is_only_pass && group->is_first)
        WP_TRY(number_by_gpu(job, group, err));
    if (!is_only_pass)
        WP_TRY(pair_group(job, group, numbering.are_named || group->is_first, processes, err));
    if (group->count > 1 && group->is_first)
        WP_TRY(note_numbering(job, group, numbering.are_named, numbering.series, err));
    job->traits.may_be_runs |= may_be_runs(group, &numbering);
    *are_related &= may_be_ranks(group, &numbering);
    return WP_OK;
}

static int by_process(const void *left, const void *right)
{
    const struct wp_recording *a = left;
    const struct wp_recording *b = right;
    if (a->process != b->process)
        return WP_ORDER(a->process, b->process);
    return (a->counters == 0) != (b->counters == 0) ? WP_ORDER(a->counters, b->counters)
                                                    : strverscmp(a->main->path, b->main->path);
}

/* Tells whether the user named only counter tables, each of which is then a pass of one rank. */
static bool are_plain_tables(const struct wp_job *job)
{
    for (size_t i = 0; i < job->recordings.count; i++) {
        const struct wp_file *main_file = job->recordings.items[i].main;
        if (!main_file->is_named || !(main_file->reader->traits & WP_IS_PLAIN_TABLE))
            return false;
    }
    return true;
}

static bool is_converted(const struct wp_job *job, const struct wp_file *file)
{
    for (size_t i = 0; file->guid != 0 && !wp_is_database(file) && i < job->files.count; i++) {
        const struct wp_file *other = job->files.items[i];
        if (other->guid == file->guid && wp_is_database(other))
            return true;
    }
    return false;
}

/*
 * Drops the tables that `rocpd convert` made of a database here. They have new names, but its id.
 */
static void drop_conversions(struct wp_job *job)
{
    size_t kept = 0;
    for (size_t i = 0; i < job->recordings.count; i++) {
        if (is_converted(job, job->recordings.items[i].main))
            free((void *)job->recordings.items[i].files.items);
        else
            job->recordings.items[kept++] = job->recordings.items[i];
    }
    job->recordings.count = kept;
}

static wp_status number_all(struct wp_job *job, struct wp_naming *namings,
                            struct processes *processes, bool *are_related, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    struct wp_keyed *order = WP_NEW(&job->profile->arena, struct wp_keyed, count);
    WP_TRY_ALLOC(order, err);
    bool are_passes = are_plain_tables(job);
    for (uint32_t i = 0; i < count; i++) {
        WP_TRY(wp_read_naming(job, &all[i], &namings[i], err));
        all[i].pass = all[i].is_in_pass_directory ? all[i].pass : all[i].counters;
        namings[i].rank = are_passes ? WP_NONE : namings[i].rank;
        order[i] = (struct wp_keyed){are_passes ? i : (int64_t)(all[i].pass & INT64_MAX), i};
    }
    WP_TRY_ALLOC(wp_sort_keyed(order, count), err);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && order[end].key == order[first].key)
            end++;
        struct group group = {.recordings = all,
                              .namings = namings,
                              .members = order + first,
                              .count = end - first,
                              .is_first = first == 0};
        WP_TRY(number_processes(job, &group, processes, are_related, err));
        /* Only rocprof's tools run a program once for each pass. */
        *are_related &=
            end - first == count || all[order[first].index].main->reader->traits & WP_PER_PROCESS;
    }
    return WP_OK;
}

/* Takes back its notes if the recordings turn out to be unrelated. */
static wp_status try_as_one_job(struct wp_job *job, struct wp_naming *namings, bool *is_one_job,
                                struct wp_error *err)
{
    size_t note_count = job->profile->notes.count;
    struct processes processes = {0};
    *is_one_job = true;
    job->traits.may_be_runs = false;
    wp_status status = number_all(job, namings, &processes, is_one_job, err);
    free(processes.known.items);
    free(processes.numbers.items);
    *is_one_job |= job->traits.is_declared;
    job->profile->notes.count = *is_one_job ? job->profile->notes.count : note_count;
    return status;
}

wp_status wp_arrange_recordings(struct wp_job *job, const struct wp_read_options *options,
                                struct wp_error *err)
{
    for (size_t i = 0; job->recordings.count > 1 && i < job->recordings.count; i++)
        WP_TRY(scan_headers(&job->recordings.items[i], err));
    drop_conversions(job);
    struct wp_naming *namings =
        WP_NEW(&job->profile->arena, struct wp_naming, job->recordings.count);
    WP_TRY_ALLOC(namings, err);
    bool is_one_job;
    WP_TRY(try_as_one_job(job, namings, &is_one_job, err));
    if (!is_one_job) {
        WP_TRY(wp_drop_false_rivals(job, namings, options, err));
        WP_TRY(try_as_one_job(job, namings, &is_one_job, err));
    }
    if (!is_one_job)
        return wp_fail_unrelated(job->profile->path, job->recordings.items, job->recordings.count,
                                 err);
    wp_sort(job->recordings.items, job->recordings.count, sizeof *job->recordings.items,
            by_process);
    return WP_OK;
}
