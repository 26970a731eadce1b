/*
 * Which recordings are passes, which are ranks, and which have nothing to do with each other.
 * Passes differ in their counters, or lie in pmc_N or pass_N. Ranks have paths that differ only in
 * their numbers, or in the host that rocprofv3 names a directory after.
 */
#include <stdlib.h>

#include "base/directory.h"
#include "base/id_map.h"
#include "base/number.h"
#include "base/order.h"
#include "read/recordings.h"

enum {
    MOST_NUMBERS = 8,
    MOST_LISTED = 8
};

/* What a recording's path says. */
struct naming {
    uint64_t shape; /* a hash of all but its numbers */
    uint64_t numbers[MOST_NUMBERS];
    size_t number_count;
    uint32_t rank; /* as stated, or after the word "rank"; else WP_NONE */
};

static void add_component(struct naming *naming, struct wp_span text)
{
    for (size_t at = 0; at < text.size;) {
        size_t first = at;
        while (at < text.size && !wp_is_digit(text.data[at]))
            at++;
        struct wp_span word = {text.data + first, at - first};
        naming->shape = naming->shape * 31 + wp_hash(word);
        for (first = at; at < text.size && wp_is_digit(text.data[at]);)
            at++;
        uint64_t number;
        if (!wp_parse_digits((struct wp_span){text.data + first, at - first}, &number))
            continue;
        word.size -= word.size > 0 && strchr("-_.=", word.data[word.size - 1]) ? 1 : 0;
        if (word.size >= 4 &&
            wp_span_is_nocase((struct wp_span){word.data + word.size - 4, 4}, "rank"))
            naming->rank = wp_narrow(number);
        if (naming->number_count < MOST_NUMBERS)
            naming->numbers[naming->number_count++] = number;
    }
}

static bool is_pass_directory(struct wp_span name, uint64_t *number)
{
    return (wp_span_take_prefix(&name, "pmc_") || wp_span_take_prefix(&name, "pass_")) &&
           wp_parse_digits(name, number);
}

/* ROCm 6.3 and later write <host>/<pid>_...; a directory named for a rank is none of theirs. */
static bool is_host_directory(const struct wp_recording *recording, struct wp_span name)
{
    struct naming naming = {.rank = WP_NONE};
    add_component(&naming, name);
    return wp_span_is_digits(wp_span_of(recording->stem)) && !wp_span_is_digits(name) &&
           naming.rank == WP_NONE && !wp_span_is(name, ".") && !wp_span_is(name, "..");
}

static wp_status read_path(const struct wp_job *job, struct wp_recording *recording,
                           struct naming *naming, struct wp_error *err)
{
    struct wp_span rest = wp_span_of(recording->directory);
    const char *end = rest.data + rest.size;
    if (recording->top && !job->is_declared) {
        struct wp_span top = wp_path_name(recording->top);
        rest = wp_span_between(
            rest.data + WP_MIN((size_t)(top.data + top.size - recording->top), rest.size), end);
    }
    *naming = (struct naming){.rank = WP_NONE};
    for (struct wp_span name; wp_span_next_word(&rest, "/", &name);) {
        uint64_t pass;
        if (is_pass_directory(name, &pass)) {
            recording->pass = recording->pass * 1000003 + pass + 1;
            recording->is_in_pass_directory = true;
        } else if (name.data + name.size != end || !is_host_directory(recording, name)) {
            add_component(naming, name);
        } else if (!(recording->host = wp_arena_copy(&job->profile->arena, name))) {
            return wp_fail_memory(err);
        }
    }
    add_component(naming, wp_span_of(recording->stem));
    if (recording->main->stated_rank != WP_NONE)
        naming->rank = recording->main->stated_rank;
    return WP_OK;
}

/* A file that cannot be surveyed will say why when it is read. */
static wp_status find_counters(struct wp_recording *recording, struct wp_error *err)
{
    uint64_t counters = 0;
    for (size_t i = 0; i < recording->files.count && counters == 0; i++) {
        struct wp_file *file = recording->files.items[i];
        if (file->reader->survey && !file->reader->tables && !file->pipe &&
            file->reader->survey(file, NULL, err) == WP_ERR_MEMORY)
            return WP_ERR_MEMORY;
        counters = file->counters;
    }
    recording->has_counters = counters != 0;
    if (!recording->is_in_pass_directory)
        recording->pass = counters;
    return WP_OK;
}

wp_status wp_fail_unrelated(const char *path, const struct wp_recording *recordings, size_t count,
                            struct wp_error *err)
{
    struct wp_buffer list = {0};
    for (size_t i = 0; i < WP_MIN(count, MOST_LISTED); i++)
        wp_buffer_join(&list, ", ", recordings[i].main->path);
    if (count > MOST_LISTED)
        wp_buffer_printf(&list, " and %zu more", count - MOST_LISTED);
    wp_error_set(
        err, "%s holds %zu runs; name the one to read, or all if they are the ranks of one job: %s",
        path, count, wp_buffer_text(&list));
    wp_buffer_free(&list);
    return WP_ERR_FORMAT;
}

/* The recordings of one pass. */
struct group {
    struct wp_recording *recordings;
    const struct naming *namings;
    const struct wp_keyed *members;
    size_t count;
};

static const struct naming *naming_of(const struct group *group, size_t member)
{
    return &group->namings[group->members[member].index];
}

/* That of the word "rank" for a place of MOST_NUMBERS. */
static uint64_t number_at(const struct group *group, size_t member, size_t place)
{
    const struct naming *naming = naming_of(group, member);
    return place == MOST_NUMBERS          ? naming->rank
           : place < naming->number_count ? naming->numbers[place]
                                          : WP_NONE;
}

struct series {
    bool is_distinct;
    uint64_t least, most;
};

static wp_status series_at(const struct group *group, size_t place, struct series *series,
                           struct wp_error *err)
{
    struct wp_id_map seen = {0};
    bool is_sound = true;
    *series = (struct series){.least = UINT64_MAX};
    for (size_t i = 0; is_sound && i < group->count; i++) {
        uint64_t number = number_at(group, i, place);
        series->least = WP_MIN(series->least, number);
        series->most = WP_MAX(series->most, number);
        is_sound = wp_id_map_add(&seen, number, 0);
    }
    series->is_distinct = seen.count == group->count && series->most < WP_NONE;
    wp_id_map_free(&seen);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static bool are_alike(const struct group *group, bool compares_paths)
{
    const struct wp_reader *first = group->recordings[group->members->index].main->reader;
    for (size_t i = 1; i < group->count; i++) {
        const struct wp_reader *reader = group->recordings[group->members[i].index].main->reader;
        if ((reader->traits ^ first->traits) & WP_PER_PROCESS ||
            (compares_paths && naming_of(group, i)->shape != naming_of(group, 0)->shape))
            return false;
    }
    return true;
}

/* Sets `are_related` to false for what looks like separate runs. */
static wp_status number_ranks(struct wp_job *job, const struct group *group, bool *are_related,
                              struct wp_error *err)
{
    const struct wp_recording *first = &group->recordings[group->members->index];
    struct series series;
    size_t chosen = MOST_NUMBERS;
    bool are_numbered_runs = false;
    WP_TRY(series_at(group, chosen, &series, err));
    bool are_named = series.is_distinct;
    bool are_stated = are_named && first->main->stated_rank != WP_NONE;
    for (size_t place = 0; !are_named && group->count > 1 && first->main->stated_rank == WP_NONE &&
                           place < naming_of(group, 0)->number_count;
         place++) {
        WP_TRY(series_at(group, chosen = place, &series, err));
        /* Ranks count from 0, and people number their attempts from 1. */
        are_named = series.is_distinct && series.least == 0;
        are_numbered_runs |=
            series.is_distinct && series.least == 1 && series.most == group->count && !first->host;
    }
    for (size_t i = 0; i < group->count; i++)
        group->recordings[group->members[i].index].rank =
            (uint32_t)(are_named ? number_at(group, i, chosen) : i);
    job->has_rank_names |= are_named;
    bool are_processes = first->main->reader->traits & WP_PER_PROCESS && !are_numbered_runs;
    *are_related &=
        group->count == 1 || (are_alike(group, !are_stated) && (are_named || are_processes));
    return WP_OK;
}

static int by_rank(const void *left, const void *right)
{
    const struct wp_recording *a = left;
    const struct wp_recording *b = right;
    if (a->rank != b->rank)
        return WP_ORDER(a->rank, b->rank);
    return a->has_counters != b->has_counters ? WP_ORDER(a->has_counters, b->has_counters)
                                              : strverscmp(a->main->path, b->main->path);
}

static bool are_plain_tables(const struct wp_job *job)
{
    for (size_t i = 0; i < job->recordings.count; i++) {
        const struct wp_file *main = job->recordings.items[i].main;
        if (!main->is_named || !(main->reader->traits & WP_IS_PLAIN_TABLE))
            return false;
    }
    return true;
}

wp_status wp_arrange_recordings(struct wp_job *job, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    struct naming *namings = WP_NEW(&job->profile->arena, struct naming, count);
    struct wp_keyed *order = WP_NEW(&job->profile->arena, struct wp_keyed, count);
    if (!namings || !order)
        return wp_fail_memory(err);
    bool are_passes = are_plain_tables(job);
    for (uint32_t i = 0; i < count; i++) {
        WP_TRY(read_path(job, &all[i], &namings[i], err));
        if (count > 1)
            WP_TRY(find_counters(&all[i], err));
        namings[i].rank = are_passes ? WP_NONE : namings[i].rank;
        order[i] = (struct wp_keyed){are_passes ? i : (int64_t)(all[i].pass & INT64_MAX), i};
    }
    if (!wp_sort_keyed(order, count))
        return wp_fail_memory(err);
    bool are_related = true;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && order[end].key == order[first].key)
            end++;
        WP_TRY(number_ranks(job, &(struct group){all, namings, order + first, end - first},
                            &are_related, err));
        /* Only rocprof's tools run a program once for each pass. */
        are_related &=
            end - first == count || all[order[first].index].main->reader->traits & WP_PER_PROCESS;
    }
    if (!are_related && !job->is_declared)
        return wp_fail_unrelated(job->profile->path, all, count, err);
    wp_sort(all, count, sizeof *all, by_rank);
    return WP_OK;
}
