#include "read/layouts/find_recordings.h"

#include <stdlib.h>

#include "base/id_map.h"
#include "base/io/directory.h"
#include "read/formats/readers.h"
#include "read/formats/rocm/rocpd_summary.h"
#include "read/formats/tracer/hip_symbols.h"
#include "read/layouts/agreement.h"
#include "read/layouts/file_names.h"
#include "read/sink/read_notes.h"

enum {
    MAX_LEVELS_DOWN = 5,
    MAX_ENTRIES = 200000,
    MAX_NOTES = 3
};

struct search {
    struct wp_job *job;
    struct wp_arena *arena;
    struct wp_path_filter filter; /* or {0} */
    struct wp_intern seen;        /* paths, without endings such as .gz */
    struct wp_intern
        keys; /* directory/stem, numbered like the recordings until these are settled */
    struct wp_id_map models; /* from the form of a name to the first readable file that has it */
    size_t entry_count, left_out;
    bool has_readable_files;
    struct wp_error first_refusal; /* why the first file was left out */
    struct wp_directory beside;    /* the directory that was listed last for a named file */
    const char
        *kernels_beside; /* the path of the kernels that go with a named file that has none */
};

static bool is_readable(const struct wp_file *file)
{
    return file->reader && file->reader->format_class != WP_CLASS_FOREIGN;
}

/* Makes `known` stand for a file whose name differs from its own only in its compression. */
static wp_status settle_twins(struct wp_file *known, const char *path, bool is_named,
                              struct wp_error *err)
{
    if ((known->is_named && !is_named) || known->pipe ||
        wp_span_is(wp_path_name(path), known->name) || !is_readable(known))
        return WP_OK;
    WP_TRY(wp_choose_twin(known->path, path, &known->path, err));
    known->name = wp_path_name(known->path).data;
    return WP_OK;
}

/* Identifies the job's file with this index, or takes it to be like one that is named alike. */
static wp_status identify(struct search *search, uint32_t index, struct wp_error *err)
{
    struct wp_job *job = search->job;
    struct wp_file *file = job->files.items[index];
    if (!job->presumes || file->is_named)
        return wp_identify(file, err);
    uint64_t form = wp_form_of_name(file->name);
    uint32_t known = wp_id_map_find(&search->models, form);
    if (known == WP_NONE) {
        WP_TRY(wp_identify(file, err));
        if (!is_readable(file) || file->is_idle)
            return WP_OK;
        WP_TRY_ALLOC(wp_id_map_add(&search->models, form, index), err);
        return wp_scan_header(file, err);
    }
    const struct wp_file *model = job->files.items[known];
    file->reader = model->reader;
    file->is_packed = model->is_packed;
    file->counters = model->counters;
    file->part_count = 1;
    file->stated_rank = file->stated_rank_count = file->first_gpu = WP_NONE;
    job->has_presumed = file->is_presumed = file->is_scanned = true;
    return WP_OK;
}

/*
 * Identifies a file and adds it to the job. Gives NULL for one that was seen before, perhaps
 * compressed.
 */
static wp_status look_at(struct search *search, const char *path, bool is_named,
                         struct wp_file **file, struct wp_error *err)
{
    struct wp_span plain = wp_without_compression(wp_span_of(path));
    (void)wp_span_take_prefix(&plain, "./");
    size_t known = search->seen.keys.count;
    uint32_t id = wp_intern_add(&search->seen, plain);
    *file = NULL;
    if (id < known)
        return settle_twins(search->job->files.items[id], path, is_named, err);
    *file = WP_NEW(search->arena, struct wp_file, 1);
    WP_TRY_ALLOC(id != WP_NONE && *file && WP_PUSH(&search->job->files, *file), err);
    **file = (struct wp_file){.path = path, .name = wp_path_name(path).data, .is_named = is_named};
    WP_TRY(identify(search, id, err));
    if (!is_readable(*file))
        return wp_fail_unreadable(*file, err);
    return WP_PUSH(&search->job->profile->files, path) ? WP_OK : wp_fail_memory(err);
}

static bool is_thread_trace(const struct wp_file *file)
{
    return file->reader && file->reader->format_class == WP_CLASS_THREAD_TRACE;
}

static wp_status add_trace_table(struct search *search, struct wp_file *file, struct wp_error *err)
{
    struct wp_trace_files *traces = search->job->thread_traces;
    if (!traces)
        return WP_OK;
    WP_TRY_ALLOC(WP_ARENA_PUSH(search->arena, &traces->tables, *file), err);
    file->pipe = NULL;
    return WP_OK;
}

/* The directory of a thread trace may hold thousands of files, which are not looked at here. */
static wp_status take_trace_directory(struct search *search, const char *path, bool *is_taken,
                                      struct wp_error *err)
{
    struct wp_trace_files *traces = search->job->thread_traces;
    WP_TRY(wp_is_trace_directory(path, search->arena, is_taken, err));
    if (*is_taken && traces)
        WP_TRY_ALLOC(WP_ARENA_PUSH(search->arena, &traces->directories, path), err);
    return WP_OK;
}

/* Raw thread traces have no mark to know them by, and code objects are no profiles. */
static wp_status take_by_name(struct search *search, const char *path, bool *is_taken,
                              struct wp_error *err)
{
    struct wp_trace_files *traces = search->job->thread_traces;
    struct wp_saved_code code;
    bool is_code = wp_is_saved_code(path, &code);
    bool is_raw = wp_is_raw_trace(path);
    *is_taken = is_code || is_raw || wp_is_kept_code(path);
    if (is_code)
        WP_TRY_ALLOC(WP_PUSH(&search->job->profile->saved_code, path), err);
    else if (is_raw && traces && !traces->raw)
        traces->raw = path;
    return WP_OK;
}

/* Adds a file to the recording that has its directory and its stem, which may be a new one. */
static wp_status add_to_recording(struct search *search, struct wp_file *file, const char *top,
                                  struct wp_error *err)
{
    struct wp_job *job = search->job;
    if (is_thread_trace(file))
        return add_trace_table(search, file, err);
    struct wp_recording fresh = {
        .directory = wp_arena_text(search->arena, wp_path_parent(file->path)),
        .stem = wp_arena_text(search->arena, wp_recording_stem(wp_span_of(file->name))),
        .top = top};
    const char *key = wp_arena_format(search->arena, "%s/%s", fresh.directory, fresh.stem);
    WP_TRY(wp_arena_status(search->arena, err));
    uint32_t id = wp_intern_add(&search->keys, wp_span_of(key));
    WP_TRY_ALLOC(id != WP_NONE, err);
    if (id == job->recordings.count)
        WP_TRY_ALLOC(WP_PUSH(&job->recordings, fresh), err);
    WP_TRY_ALLOC(WP_PUSH(&job->recordings.items[id].files, file), err);
    return WP_OK;
}

/* Notes a file that cannot be read, if it looks like a profile. A README beside one is no loss. */
static wp_status leave_out(struct search *search, wp_status status, const struct wp_file *file,
                           struct wp_error *err)
{
    if (status == WP_ERR_MEMORY || !file)
        return status;
    if (!file->reader && !wp_is_named_like_profile(wp_span_of(file->name)))
        return WP_OK;
    if (file->reader && file->reader->traits & WP_IS_BY_PRODUCT) {
        search->first_refusal = search->left_out == 0 ? *err : search->first_refusal;
        return WP_OK;
    }
    if (search->left_out++ == 0)
        search->first_refusal = *err;
    return search->left_out <= MAX_NOTES ? wp_leave_out(status, search->job->profile, err) : WP_OK;
}

static wp_status search_directory(struct search *search, const char *path, const char *top,
                                  int depth, struct wp_error *err)
{
    struct wp_directory directory;
    bool is_taken;
    WP_TRY(take_trace_directory(search, path, &is_taken, err));
    if (is_taken)
        return WP_OK;
    wp_status listed = wp_directory_list(path, search->arena, &directory, err);
    if (listed != WP_OK)
        return depth > 0 ? wp_leave_out(listed, search->job->profile, err) : listed;
    search->entry_count += directory.count;
    if (search->entry_count > MAX_ENTRIES)
        return wp_fail(err, WP_ERR_LIMIT,
                       "%s holds more files than the limit of %d; name the "
                       "directory of one run",
                       top, MAX_ENTRIES);
    for (const struct wp_directory_entry *entry = directory.entries;
         entry < directory.entries + directory.count; entry++) {
        struct wp_file *file = NULL;
        if (search->filter.admits && !search->filter.admits(search->filter.user_data, entry->path))
            continue;
        if (entry->is_directory && depth < MAX_LEVELS_DOWN && !wp_path_leads_back(entry->path))
            WP_TRY(search_directory(search, entry->path, top, depth + 1, err));
        if (!entry->is_file)
            continue;
        WP_TRY(take_by_name(search, entry->path, &is_taken, err));
        if (is_taken)
            continue;
        wp_status status = look_at(search, entry->path, false, &file, err);
        if (status != WP_OK || file)
            WP_TRY(status == WP_OK ? add_to_recording(search, file, top, err)
                                   : leave_out(search, status, file, err));
    }
    return WP_OK;
}

/* Tells whether `other` adds to a named file without changing which kernels there are. */
static bool completes(const struct wp_file *other, const struct wp_file *named)
{
    enum wp_format_class named_class = named->reader->format_class;
    if (other->reader->format_class == WP_CLASS_SYSTEM)
        return true;
    if (other->reader->format_class == WP_CLASS_SAMPLES)
        return wp_has_kernels(named);
    if (named_class == WP_CLASS_DATABASE && other->reader->read_samples)
        return true;
    if (named_class == WP_CLASS_SAMPLES)
        return other->reader->format_class == WP_CLASS_TABLES &&
               !(other->reader->traits & WP_IS_COUNTER_TABLE);
    if (other->reader->format_class != named_class || !wp_has_kernels(named))
        return false;
    if (named_class == WP_CLASS_SUMMARY)
        return !wp_has_kernels(other);
    return named_class == WP_CLASS_TABLES &&
           (!wp_has_kernels(other) || (named->reader->traits & WP_LACKS_TIMES &&
                                       !(other->reader->traits & WP_IS_COUNTER_TABLE)));
}

/* Tells whether a file of this name is of the recording with that stem. A .sysinfo file goes with
 * any. */
static bool goes_with_stem(struct wp_span name, struct wp_span stem)
{
    if (wp_span_has(name, ".sysinfo."))
        return true;
    /* The search is only a shortcut: finding the stem of each name in a large directory is slow. */
    return (stem.size == 0 || memmem(name.data, name.size, stem.data, stem.size)) &&
           wp_span_equal(wp_recording_stem(name), stem);
}

/* Adds the files beside a named one that complete it. */
static wp_status add_companions(struct search *search, const struct wp_file *named,
                                struct wp_error *err)
{
    struct wp_span parent = wp_path_parent(named->path);
    struct wp_directory *beside = &search->beside;
    if (named->pipe || !is_readable(named) || is_thread_trace(named))
        return WP_OK;
    if (!beside->path || !wp_span_is(parent, beside->path)) {
        const char *path = wp_arena_copy(search->arena, parent);
        wp_status listed =
            path ? wp_directory_list(path, search->arena, beside, err) : wp_fail_memory(err);
        if (listed != WP_OK)
            return listed == WP_ERR_IO ? WP_OK : listed;
    }
    struct wp_span stem = wp_recording_stem(wp_span_of(named->name));
    for (const struct wp_directory_entry *entry = beside->entries;
         entry < beside->entries + beside->count; entry++) {
        struct wp_span name = wp_span_of(entry->name);
        struct wp_saved_code code;
        if (wp_is_saved_code(entry->name, &code) && wp_span_shared_size(name, stem) == stem.size)
            WP_TRY_ALLOC(WP_PUSH(&search->job->profile->saved_code, entry->path), err);

        /* Opening a compressed database only to pass it over would take long. */
        if (!goes_with_stem(name, stem) || wp_span_has(name, ".db") ||
            !wp_path_is_file(entry->path))
            continue;
        struct wp_file *file = NULL;
        wp_status status = look_at(search, entry->path, false, &file, err);
        if (status == WP_ERR_MEMORY)
            return status;
        if (status == WP_OK && file && completes(file, named))
            WP_TRY(add_to_recording(search, file, NULL, err));
        else if (status == WP_OK && file && wp_has_kernels(file) && !wp_has_kernels(named) &&
                 named->reader->format_class != WP_CLASS_SAMPLES && !search->kernels_beside)
            search->kernels_beside = file->path;
    }
    return WP_OK;
}

/* Any JSON file in the directory of a thread trace stands for all of it. */
static wp_status add_named(struct search *search, const char *path, struct wp_error *err)
{
    struct wp_file *file = NULL;
    bool is_taken = false;
    if (wp_path_is_file(path))
        WP_TRY(take_by_name(search, path, &is_taken, err));
    if (is_taken)
        return WP_OK;
    wp_status status = look_at(search, path, true, &file, err);
    bool is_part = status != WP_ERR_MEMORY && file && !file->pipe &&
                   wp_span_has(wp_span_of(file->name), ".json") &&
                   (status == WP_OK ? is_thread_trace(file) : !file->reader);
    if (is_part) {
        struct wp_error own;
        const char *parent = wp_arena_text(search->arena, wp_path_parent(path));
        WP_TRY_ALLOC(take_trace_directory(search, parent, &is_taken, &own) == WP_OK, err);
    }
    if (is_taken)
        return WP_OK;
    WP_TRY(status);
    return file ? add_to_recording(search, file, NULL, err) : WP_OK;
}

static wp_status search_files(struct search *search, const char *const *paths, size_t count,
                              struct wp_error *err)
{
    for (size_t i = 0; i < count; i++)
        WP_TRY(add_named(search, paths[i], err));
    for (size_t i = 0, named = search->job->files.count; i < named; i++)
        WP_TRY(add_companions(search, search->job->files.items[i], err));
    return WP_OK;
}

/* Prefers a file with kernels, and then the best class. */
static void choose_main(struct wp_recording *recording)
{
    recording->main = recording->files.items[0];
    for (size_t i = 1; i < recording->files.count; i++) {
        struct wp_file *file = recording->files.items[i];
        if (wp_has_kernels(file) != wp_has_kernels(recording->main)
                ? wp_has_kernels(file)
                : file->reader->format_class < recording->main->reader->format_class)
            recording->main = file;
    }
}

static bool is_system(const struct wp_recording *recording)
{
    return recording->main->reader->format_class == WP_CLASS_SYSTEM;
}

/*
 * Gives the files of a recording without kernels to one of the job's recordings, since a file that
 * was renamed still belongs to its run. A description of the machine goes to all in its directory.
 * A process that launched nothing is no rank, and is counted in `left_out`.
 */
static wp_status hand_on(struct wp_job *job, const struct wp_recording *orphan, size_t *left_out,
                         struct wp_error *err)
{
    size_t count = job->recordings.count;
    struct wp_recording *only = NULL;
    size_t heirs = 0;
    if (orphan->main->is_idle || (wp_span_is_digits(wp_span_of(orphan->stem)) && orphan->top)) {
        *left_out += is_system(orphan) ? 0 : 1;
        return WP_OK;
    }
    for (struct wp_recording *heir = job->recordings.items; heir < job->recordings.items + count;
         heir++) {
        if (count > 1 && strcmp(heir->directory, orphan->directory) != 0)
            continue;
        only = heir;
        heirs++;
        if (is_system(orphan))
            WP_TRY_ALLOC(WP_PUSH(&heir->files, orphan->main), err);
    }
    if (is_system(orphan))
        return WP_OK;
    if (heirs == 1)
        WP_TRY_ALLOC(WP_APPEND(&only->files, &orphan->files), err);
    else
        ++*left_out;
    return WP_OK;
}

/* Keeps the recordings that have kernels. If none has, keeps all that have any events. */
static wp_status drop_orphans(struct wp_job *job, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    bool any_has_kernels = false;
    for (size_t i = 0; i < count; i++)
        any_has_kernels |= wp_has_kernels(all[i].main);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct wp_recording recording = all[i];
        if (any_has_kernels ? !wp_has_kernels(recording.main) : is_system(&recording))
            continue;
        all[i] = all[kept];
        all[kept++] = recording;
    }
    job->recordings.count = kept;
    wp_status status = WP_OK;
    size_t left_out = 0;
    for (size_t i = kept; i < count; i++) {
        if (status == WP_OK)
            status = hand_on(job, &all[i], &left_out, err);
        free((void *)all[i].files.items);
    }
    if (status != WP_OK || left_out == 0)
        return status;
    return wp_note_idle_processes(job->profile, left_out, err);
}

/* rocpd writes its summaries beside the database under names of their own. They are no other run.
 */
static wp_status drop_rocpd_summaries(struct wp_job *job, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    const char *dropped = NULL;
    bool has_database = false;
    for (size_t i = 0; i < count; i++)
        has_database |= wp_is_database(all[i].main);
    if (!has_database)
        return WP_OK;
    job->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].main->is_named || !wp_is_rocpd_summary(all[i].main)) {
            all[job->recordings.count++] = all[i];
            continue;
        }
        dropped = all[i].main->name;
        free((void *)all[i].files.items);
    }
    return dropped ? wp_profile_note(job->profile, err, WP_NOTE_UNREAD_FILE,
                                     "The database was read, and no summary of rocpd such as %s.",
                                     dropped)
                   : WP_OK;
}

/*
 * A Perfetto trace that was converted or merged from other files has a name of its own, and no id
 * that shows where it is from. So beside a run in another format, such files are no further runs.
 */
static wp_status drop_protobuf_beside_others(struct wp_job *job, struct wp_error *err)
{
    struct wp_recording *all = job->recordings.items;
    size_t count = job->recordings.count;
    const char *dropped = NULL;
    bool has_other = false;
    for (size_t i = 0; i < count; i++) {
        enum wp_format_class own = all[i].main->reader->format_class;
        has_other |=
            wp_has_kernels(all[i].main) && own != WP_CLASS_PROTOBUF && own != WP_CLASS_SUMMARY;
    }
    job->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!has_other || all[i].main->is_named ||
            all[i].main->reader->format_class != WP_CLASS_PROTOBUF) {
            all[job->recordings.count++] = all[i];
            continue;
        }
        dropped = all[i].main->path;
        free((void *)all[i].files.items);
    }
    return dropped
               ? wp_profile_note(
                     job->profile, err, WP_NOTE_UNREAD_FILE,
                     "%s was left out%s, as files of another format hold a run; name it to read "
                     "it.",
                     dropped, count - job->recordings.count > 1 ? " with others of its kind" : "")
               : WP_OK;
}

/* Adds a recording for each further process of a file that holds several. */
static wp_status split_parts(struct wp_job *job, struct wp_error *err)
{
    for (size_t i = 0, count = job->recordings.count; i < count; i++) {
        for (size_t part = 1; part < job->recordings.items[i].main->part_count; part++) {
            struct wp_recording further = job->recordings.items[i];
            further.part = part;
            memset(&further.files, 0, sizeof further.files);
            WP_TRY_ALLOC(WP_PUSH(&job->recordings, further), err);
            struct wp_recording *added = &job->recordings.items[job->recordings.count - 1];
            WP_TRY_ALLOC(WP_PUSH(&added->files, further.main), err);
        }
    }
    return WP_OK;
}

static wp_status run_search(struct search *search, const char *const *paths, size_t count,
                            struct wp_error *err)
{
    struct wp_job *job = search->job;
    bool are_directories = wp_path_is_directory(paths[0]);
    if (!are_directories)
        WP_TRY(search_files(search, paths, count, err));
    for (size_t i = 0; are_directories && i < count; i++)
        WP_TRY(search_directory(search, paths[i], paths[i], 0, err));
    search->has_readable_files = job->recordings.count > 0;
    for (size_t i = 0; i < job->recordings.count; i++)
        choose_main(&job->recordings.items[i]);
    WP_TRY(drop_rocpd_summaries(job, err));
    WP_TRY(drop_protobuf_beside_others(job, err));
    WP_TRY(drop_orphans(job, err));
    WP_TRY(split_parts(job, err));
    if (job->recordings.count == 0)
        return WP_OK;
    if (search->kernels_beside && !wp_has_kernels(job->recordings.items->main))
        WP_TRY(wp_profile_note(job->profile, err, WP_NOTE_KERNELS_BESIDE,
                               "To see the kernels too, name the directory, or %s.",
                               search->kernels_beside));
    if (search->left_out <= MAX_NOTES)
        return WP_OK;
    return wp_profile_note(job->profile, err, WP_NOTE_UNREADABLE_FILE,
                           "%zu more files were left out.", search->left_out - MAX_NOTES);
}

/* For a search that found no recording: fails, or sets `why_empty`. */
static wp_status explain_none(const struct search *search, const char *path, const char **why_empty,
                              struct wp_error *err)
{
    const struct wp_trace_files *traces = search->job->thread_traces;
    if (traces && wp_has_trace_files(traces)) {
        *why_empty = "there is only a thread trace";
        return WP_OK;
    }
    if (search->first_refusal.message[0])
        return wp_fail(err, WP_ERR_FORMAT, "%s", search->first_refusal.message);
    if (search->kernels_beside)
        *why_empty = wp_arena_format(search->arena,
                                     "%s only describes the machine; name its directory, or %s",
                                     path, search->kernels_beside);
    else if (search->has_readable_files)
        *why_empty = wp_arena_format(
            search->arena,
            "no kernel was recorded in %s: it only describes the machine. Most likely the "
            "program launched no kernel, or nothing was asked for, as --kernel-trace would",
            path);
    else
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s holds no profile: no workload with a pmc_perf.csv, and no file of "
                       "rocprof, PyTorch or Nsight, within the limit of %d levels below it",
                       path, MAX_LEVELS_DOWN);
    return wp_arena_status(search->arena, err);
}

static void free_search(struct search *search)
{
    wp_intern_free(&search->seen);
    wp_intern_free(&search->keys);
    wp_id_map_free(&search->models);
}

wp_status wp_find_recordings(const char *const *paths, size_t path_count, struct wp_job *job,
                             const char **why_empty, struct wp_error *err)
{
    struct search search = {.job = job, .arena = &job->profile->arena};
    job->traits.is_declared = path_count > 1;
    wp_status status = run_search(&search, paths, path_count, err);
    if (status == WP_OK && job->recordings.count == 0)
        status = explain_none(&search, paths[0], why_empty, err);
    free_search(&search);
    return status;
}

wp_status wp_find_trace_files(const char *directory, struct wp_profile *profile,
                              struct wp_trace_files *files, struct wp_error *err)
{
    struct wp_job job = {.profile = profile, .thread_traces = files};
    struct search search = {.job = &job, .arena = &profile->arena};
    wp_status status = search_directory(&search, directory, directory, 0, err);
    free_search(&search);
    wp_job_free(&job);
    return status;
}

wp_status wp_find_run_recordings(const char *directory, struct wp_path_filter filter,
                                 struct wp_job *job, struct wp_error *err)
{
    struct search search = {.job = job, .arena = &job->profile->arena, .filter = filter};
    wp_status status = run_search(&search, &directory, 1, err);
    free_search(&search);
    return status;
}
