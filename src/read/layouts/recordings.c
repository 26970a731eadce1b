#include "read/layouts/recordings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/id_map.h"
#include "base/order.h"
#include "read/layouts/file_names.h"
#include "read/sink/read_notes.h"

enum {
    MAX_LISTED = 8
};

void wp_job_free(struct wp_job *job)
{
    for (size_t i = 0; i < job->files.count; i++)
        wp_source_close(job->files.items[i]->pipe);
    free((void *)job->files.items);
    for (size_t i = 0; i < job->recordings.count; i++)
        free((void *)job->recordings.items[i].files.items);
    free(job->recordings.items);
    free((void *)job->captures.items);
}

bool wp_has_kernels(const struct wp_file *file)
{
    /* Statistics of all kinds have one header, so their names must tell. */
    static const char *const other_statistics[] = {"hip_",    "hsa_",    "copy_",    "_api_",
                                                   "domain_", "memory_", "mem_time", "osrt_"};
    struct wp_span name = wp_span_of(file->name);
    struct wp_span stem = wp_recording_stem(name);
    struct wp_span kind = wp_span_between(stem.data + stem.size, name.data + name.size);
    for (size_t i = 0;
         file->reader->format_class == WP_CLASS_SUMMARY && i < WP_COUNT(other_statistics); i++)
        if (wp_span_has(kind, other_statistics[i]))
            return false;
    return file->reader->traits & WP_HAS_KERNELS && !file->is_idle;
}

wp_status wp_note_idle_processes(struct wp_profile *profile, size_t count, struct wp_error *err)
{
    return wp_profile_note(profile, err, WP_NOTE_EMPTY_RANK,
                           "The files of %zu process%s with no kernels were left out.", count,
                           count == 1 ? "" : "es");
}

static int by_value(const void *left, const void *right)
{
    return WP_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

const char *wp_absent_ranks(uint32_t *numbers, size_t count, uint64_t expected,
                            struct wp_arena *arena)
{
    struct wp_short_list absent = {.max_shown = MAX_LISTED};
    uint64_t total = 0;
    uint64_t next = 0; /* the lowest number that may be absent */
    wp_sort(numbers, count, sizeof *numbers, by_value);
    for (size_t i = 0; i <= count; i++) {
        uint64_t end = i < count ? WP_MIN(numbers[i], expected) : expected;
        if (end == next + 1)
            (void)wp_short_list_add(&absent, wp_arena_format(arena, "%" PRIu64, next));
        else if (end > next)
            (void)wp_short_list_add(&absent,
                                    wp_arena_format(arena, "%" PRIu64 "-%" PRIu64, next, end - 1));
        total += end > next ? end - next : 0;
        next = end + 1;
    }
    const char *more = absent.count > MAX_LISTED ? " and others" : "";
    const char *list = wp_arena_take(arena, &absent.text);
    return total == 1 ? wp_arena_format(arena, "rank %s has none", list)
                      : wp_arena_format(arena, "ranks %s%s have none", list, more);
}

/* The recordings that seem to be of one run. */
struct run {
    const char *path; /* of the first */
    size_t count;
};

struct runs {
    WP_ARRAY(struct run) list;
    struct wp_id_map places;  /* from a job's size and its turn, to its place in the list */
    struct wp_intern ranks;   /* each a job's size and a rank */
    WP_ARRAY(uint32_t) turns; /* how often each of those has been seen */
};

/* The second file that states a rank of a job of some size is taken to be of the second such job.
 */
static bool add_to_run(struct runs *runs, const struct wp_file *file)
{
    uint32_t place = (uint32_t)runs->list.count;
    if (file->stated_rank != WP_NONE) {
        const uint32_t key[] = {file->stated_rank_count, file->stated_rank};
        uint32_t rank = wp_intern_add(&runs->ranks, WP_BYTES_OF(key));
        if (rank == WP_NONE || (rank == runs->turns.count && !WP_PUSH(&runs->turns, 0)))
            return false;
        uint64_t job = (uint64_t)file->stated_rank_count << 32 | runs->turns.items[rank]++;
        if (!wp_id_map_add(&runs->places, job, place))
            return false;
        place = wp_id_map_find(&runs->places, job);
    }
    if (place == runs->list.count && !WP_PUSH(&runs->list, (struct run){file->path, 0}))
        return false;
    runs->list.items[place].count++;
    return true;
}

static wp_status fail_with_jobs(const char *path, const struct runs *runs, struct wp_arena *arena,
                                struct wp_error *err)
{
    struct wp_short_list list = {.max_shown = MAX_LISTED};
    for (size_t i = 0; i < runs->list.count; i++) {
        struct run run = runs->list.items[i];
        (void)wp_short_list_add(
            &list, run.count > 1
                       ? wp_arena_format(arena, "%zu ranks such as %s", run.count, run.path)
                       : run.path);
    }
    const char *names = wp_short_list_finish(&list, arena);
    WP_TRY(wp_arena_status(arena, err));
    return wp_fail(err, WP_ERR_FORMAT,
                   "%s holds %zu runs; name the files or the directory of the one to read: %s",
                   path, list.count, names);
}

static wp_status fail_with_files(const char *path, const struct wp_recording *recordings,
                                 size_t count, struct wp_error *err)
{
    struct wp_short_list list = {.max_shown = MAX_LISTED};
    for (size_t i = 0; i < count; i++)
        (void)wp_short_list_add(&list, recordings[i].main->path);
    return wp_fail_several(path, "runs", &list, err);
}

wp_status wp_fail_unrelated(const char *path, const struct wp_recording *recordings, size_t count,
                            struct wp_error *err)
{
    struct runs runs = {0};
    struct wp_arena arena = {0};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = add_to_run(&runs, recordings[i].main);
    wp_status status;
    if (!is_sound)
        status = wp_fail_memory(err);
    else if (runs.list.count > 1 && runs.list.count < count)
        status = fail_with_jobs(path, &runs, &arena, err);
    else
        status = fail_with_files(path, recordings, count, err);
    free(runs.list.items);
    free(runs.turns.items);
    wp_id_map_free(&runs.places);
    wp_intern_free(&runs.ranks);
    wp_arena_free(&arena);
    return status;
}
