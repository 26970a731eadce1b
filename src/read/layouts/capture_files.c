#include "read/layouts/capture_files.h"

#include <stdlib.h>

#include "base/id_map.h"
#include "base/io/directory.h"
#include "base/text/number.h"
#include "read/formats/readers.h"
#include "read/layouts/file_names.h"

enum {
    CHUNK = 1 << 18,
    OVERLAP = 32, /* longer than what is searched for */
    FEW_FILES = 4 /* of more, one is searched for all that are named alike */
};

static bool is_trace(const struct wp_file *file)
{
    return file->reader && file->reader->format_class == WP_CLASS_CHROME_JSON && !file->pipe;
}

static wp_status search_source(struct wp_source *source, char *window, bool *is_capture,
                               struct wp_error *err)
{
    for (size_t kept = 0, got;;) {
        WP_TRY(wp_source_read(source, window + kept, CHUNK, &got, err));
        struct wp_span text = {window, kept + got};
        bool replays = wp_span_has(text, "GraphLaunch\"");
        *is_capture = !replays && (*is_capture || wp_span_has(text, "StreamBeginCapture"));
        if (replays || got == 0)
            return WP_OK;
        kept = WP_MIN(text.size, (size_t)OVERLAP);
        memmove(window, window + text.size - kept, kept);
    }
}

/* A file that cannot be searched is no capture, so that reading it tells what is wrong. */
static wp_status search_file(const struct wp_file *file, bool *is_capture, struct wp_error *err)
{
    struct wp_source *source = NULL;
    char *window = malloc(CHUNK + OVERLAP);
    *is_capture = false;
    wp_status status = window ? wp_source_open(file->path, &source, err) : wp_fail_memory(err);
    if (status == WP_OK)
        status = search_source(source, window, is_capture, err);
    wp_source_close(source);
    free(window);
    *is_capture &= status == WP_OK;
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

/* A capture is of the same rank as its replays, so traces of different ranks need no search. */
static wp_status count_rivals(const struct wp_job *job, size_t *count, struct wp_error *err)
{
    struct wp_id_map ranks = {0};
    bool is_sound = true;
    bool lacks_rank = false;
    *count = 0;
    for (size_t i = 0; is_sound && i < job->recordings.count; i++) {
        const struct wp_file *file = job->recordings.items[i].main;
        if (!is_trace(file))
            continue;
        ++*count;
        lacks_rank |= file->stated_rank == WP_NONE;
        is_sound = wp_id_map_add(&ranks, file->stated_rank, 0);
    }
    *count = lacks_rank || ranks.count < *count ? *count : 0;
    wp_id_map_free(&ranks);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static wp_status mark_captures(const struct wp_job *job, bool searches_each, bool *marks,
                               struct wp_error *err)
{
    struct wp_id_map firsts = {0};
    wp_status status = WP_OK;
    for (uint32_t i = 0; status == WP_OK && i < job->recordings.count; i++) {
        const struct wp_file *file = job->recordings.items[i].main;
        if (!is_trace(file))
            continue;
        uint32_t first =
            searches_each ? WP_NONE : wp_id_map_find(&firsts, wp_form_of_name(file->path));
        if (first != WP_NONE)
            marks[i] = marks[first];
        else
            status = wp_id_map_add(&firsts, wp_form_of_name(file->path), i)
                         ? search_file(file, &marks[i], err)
                         : wp_fail_memory(err);
    }
    wp_id_map_free(&firsts);
    return status;
}

wp_status wp_set_captures_aside(struct wp_job *job, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    size_t rivals;
    WP_TRY(count_rivals(job, &rivals, err));
    if (rivals < 2)
        return WP_OK;
    bool *is_capture = WP_NEW(&job->profile->arena, bool, count);
    WP_TRY_ALLOC(is_capture && WP_RESERVE(&job->captures, count), err);
    WP_TRY(mark_captures(job, rivals <= FEW_FILES, is_capture, err));
    if (!memchr(is_capture, false, count))
        return WP_OK;
    job->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_capture[i]) {
            all[job->recordings.count++] = all[i];
            continue;
        }
        job->captures.items[job->captures.count++] = all[i].main;
        free((void *)all[i].files.items);
    }
    job->traits.is_declared &= job->recordings.count > 1;
    return WP_OK;
}

uint32_t wp_batch_of_capture(const struct wp_file *file)
{
    struct wp_span rest = wp_span_of(file->name);
    uint64_t batch;
    if (!wp_span_take_prefix(&rest, "bs_"))
        return WP_NONE;
    rest.size = strspn(rest.data, "0123456789");
    return wp_parse_digits(rest, &batch) ? wp_narrow(batch) : WP_NONE;
}

static bool is_read(const struct wp_job *job, const struct wp_file *file)
{
    for (size_t i = 0; i < job->recordings.count; i++)
        if (strcmp(job->recordings.items[i].main->name, file->name) == 0)
            return true;
    return false;
}

/* Other traces may be large and many, so only those are looked at whose names promise a capture. */
static wp_status look_in(struct wp_job *job, const char *path, bool is_inner, struct wp_error *err)
{
    struct wp_arena *arena = &job->profile->arena;
    struct wp_directory directory;
    wp_status status = wp_directory_list(path, arena, &directory, err);
    if (status != WP_OK)
        return status == WP_ERR_MEMORY ? status : WP_OK;
    for (size_t i = 0; i < directory.count; i++) {
        const struct wp_directory_entry *entry = &directory.entries[i];
        struct wp_file found = {.path = entry->path, .name = entry->name};
        bool promises = strstr(entry->name, "capture") || wp_batch_of_capture(&found) != WP_NONE;
        if (entry->is_directory && promises && !is_inner)
            WP_TRY(look_in(job, entry->path, true, err));
        if (!(promises || is_inner) || !strstr(entry->name, ".json") ||
            !wp_path_is_file(entry->path) || (!is_inner && is_read(job, &found)))
            continue;
        status = wp_identify(&found, err);
        if (status == WP_ERR_MEMORY)
            return status;
        if (status != WP_OK || !is_trace(&found))
            continue;
        struct wp_file *file = WP_NEW(arena, struct wp_file, 1);
        WP_TRY_ALLOC(file && WP_PUSH(&job->captures, file) &&
                         WP_PUSH(&job->profile->files, found.path),
                     err);
        *file = found;
    }
    return WP_OK;
}

wp_status wp_find_captures_beside(struct wp_job *job, struct wp_error *err)
{
    const struct wp_recording *first = job->recordings.items;
    return is_trace(first->main) ? look_in(job, first->directory, false, err) : WP_OK;
}
