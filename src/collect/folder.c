#include "collect/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "base/io/files.h"
#include "base/io/writing.h"
#include "base/text/number.h"
#include "collect/privacy/run_directory.h"
#include "collect/process/guardian.h"
#include "collect/process/process.h"

static wp_status join(struct wp_arena *arena, const char *directory, const char *name,
                      const char **path, struct wp_error *err)
{
    *path = wp_arena_format(arena, "%s/%s", directory, name);
    return wp_arena_status(arena, err);
}

/*
 * Waits a moment, since the lock of a waveprof that was killed lasts until its program is gone.
 * Some cluster file systems have no such locks, and must do without.
 */
static bool take_lock(int fd, bool is_shared)
{
    double deadline = wp_seconds_now() + WP_GUARDIAN_SECONDS;
    while (flock(fd, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (wp_seconds_now() > deadline)
            return false;
        (void)usleep(20000);
    }
    return true;
}

wp_status wp_folder_open(struct wp_folder *folder, bool is_shared, struct wp_error *err)
{
    folder->own = folder->top;
    if (!wp_make_directories(folder->top) ||
        (folder->fd = open(folder->top, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return wp_fail_file("create", folder->top, err);
    if (!take_lock(folder->fd, is_shared))
        return wp_fail(err, WP_ERR_IO,
                       "another waveprof is collecting into %s; wait for it, or name another place "
                       "with -n",
                       folder->top);
    return WP_OK;
}

void wp_folder_close(struct wp_folder *folder)
{
    if (folder->fd >= 0)
        (void)close(folder->fd);
    folder->fd = -1;
}

static wp_status save(const char *directory, const struct wp_manifest *manifest,
                      struct wp_arena *arena, struct wp_error *err)
{
    const char *path;
    struct wp_buffer text = {0};
    WP_TRY(join(arena, directory, WP_MANIFEST_NAME, &path, err));
    wp_add_manifest(&text, manifest);
    wp_status status = wp_replace_file(path, &text, err);
    wp_buffer_free(&text);
    return status;
}

wp_status wp_folder_save(const struct wp_folder *folder, const struct wp_manifest *manifest,
                         struct wp_error *err)
{
    return save(folder->own, manifest, folder->arena, err);
}

wp_status wp_folder_save_top(const struct wp_folder *folder, const struct wp_manifest *manifest,
                             struct wp_error *err)
{
    return save(folder->top, manifest, folder->arena, err);
}

/* Lists the directories of one run, from `base` on: one, or one for each rank. */
static wp_status find_run(const char *base, const struct wp_manifest *manifest, const char *run,
                          struct wp_arena *arena, wp_strings *directories, struct wp_error *err)
{
    if (!wp_has_rank_directories(manifest))
        return WP_ARENA_PUSH(arena, directories, run) ? WP_OK : wp_fail_memory(err);
    struct wp_directory listed;
    WP_TRY(wp_directory_list(base, arena, &listed, err));
    for (size_t i = 0; i < listed.count; i++) {
        const char *directory;
        uint32_t rank;
        WP_TRY(join(arena, listed.entries[i].name, run, &directory, err));
        if (wp_is_rank_directory(listed.entries[i].name, &rank))
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, directories, directory), err);
    }
    return WP_OK;
}

static wp_status list_run(const char *base, const struct wp_manifest *manifest, const char *run,
                          struct wp_arena *arena, wp_strings *paths, struct wp_error *err)
{
    wp_strings directories = {0};
    WP_TRY(find_run(base, manifest, run, arena, &directories, err));
    for (size_t i = 0; i < directories.count; i++)
        WP_TRY(wp_list_files(base, directories.items[i], arena, paths, err));
    return WP_OK;
}

wp_status wp_folder_list_run(const struct wp_folder *folder, const struct wp_manifest *manifest,
                             const char *run, struct wp_arena *arena, wp_strings *paths,
                             struct wp_error *err)
{
    return list_run(folder->own, manifest, run, arena, paths, err);
}

wp_status wp_folder_scrub_run(const struct wp_folder *folder, const struct wp_manifest *manifest,
                              const char *run, bool is_in_use, wp_strings *removed,
                              struct wp_error *err)
{
    wp_strings directories = {0};
    WP_TRY(find_run(folder->own, manifest, run, folder->arena, &directories, err));
    for (size_t i = 0; i < directories.count; i++) {
        const char *path;
        WP_TRY(join(folder->arena, folder->own, directories.items[i], &path, err));
        WP_TRY(wp_scrub_run_directory(path, is_in_use, folder->arena, removed, err));
    }
    return WP_OK;
}

static wp_status move(struct wp_arena *arena, const char *from, const char *to, const char *name,
                      struct wp_error *err)
{
    WP_TRY(join(arena, from, name, &from, err));
    WP_TRY(join(arena, to, name, &to, err));
    const char *parent = wp_arena_text(arena, wp_path_parent(to));
    WP_TRY(wp_arena_status(arena, err));
    if (wp_path_exists(from) && (!wp_make_directories(parent) || rename(from, to) != 0))
        return wp_fail_file("move", from, err);
    return WP_OK;
}

/* Makes `path.N`, with a higher number than any before. */
static wp_status make_numbered(const char *path, struct wp_arena *arena, const char **made,
                               struct wp_error *err)
{
    struct wp_span name = wp_path_name(path);
    const char *parent = wp_arena_text(arena, wp_path_parent(path));
    const char *prefix = wp_arena_format(arena, "%.*s.", WP_SPAN_ARGS(name));
    struct wp_directory beside;
    WP_TRY(wp_arena_status(arena, err));
    WP_TRY(wp_directory_list(parent, arena, &beside, err));
    uint64_t last = 0;
    for (size_t i = 0; i < beside.count; i++) {
        struct wp_span rest = wp_span_of(beside.entries[i].name);
        uint64_t number;
        if (wp_span_take_prefix(&rest, prefix) && wp_parse_digits(rest, &number) &&
            number < INT32_MAX)
            last = WP_MAX(last, number);
    }
    do {
        *made = wp_arena_format(arena, "%.*s.%u", (int)(name.data + name.size - path), path,
                                (unsigned)++last);
        WP_TRY(wp_arena_status(arena, err));
        if (mkdir(*made, 0777) == 0)
            return WP_OK;
    } while (errno == EEXIST);
    return wp_fail_file("create", *made, err);
}

wp_status wp_folder_set_run_aside(const struct wp_folder *folder,
                                  const struct wp_manifest *manifest, const char *run,
                                  struct wp_error *err)
{
    struct wp_arena *arena = folder->arena;
    wp_strings directories = {0};
    const char *shelf;
    WP_TRY(find_run(folder->own, manifest, run, arena, &directories, err));
    WP_TRY(join(arena, folder->own, WP_UNFINISHED_DIRECTORY, &shelf, err));
    if (!wp_make_directories(shelf))
        return wp_fail_file("create", shelf, err);
    WP_TRY(join(arena, shelf, run, &shelf, err));
    WP_TRY(make_numbered(shelf, arena, &shelf, err));
    for (size_t i = 0; i < directories.count; i++)
        WP_TRY(move(arena, folder->own, shelf, directories.items[i], err));
    return WP_OK;
}

static bool is_run(const struct wp_manifest *manifest, const char *name)
{
    for (size_t r = 0; r < manifest->runs.count; r++)
        if (strcmp(name, manifest->runs.items[r].name) == 0)
            return true;
    return false;
}

/* Lists the entries of a directory that its manifest accounts for. The manifest comes last. */
static wp_status list_own_entries(const char *directory, const struct wp_manifest *manifest,
                                  struct wp_arena *arena, wp_strings *names, struct wp_error *err)
{
    struct wp_directory listed;
    WP_TRY(wp_directory_list(directory, arena, &listed, err));
    for (size_t i = 0; i < listed.count; i++) {
        const char *name = listed.entries[i].name;
        uint32_t rank;
        bool is_own = wp_strings_have(&manifest->additions, name) ||
                      strcmp(name, WP_SETUP_DIRECTORY) == 0 ||
                      strcmp(name, WP_UNFINISHED_DIRECTORY) == 0 ||
                      (wp_has_rank_directories(manifest) && wp_is_rank_directory(name, &rank));
        if (is_own || is_run(manifest, name))
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, names, name), err);
    }
    return WP_ARENA_PUSH(arena, names, WP_MANIFEST_NAME) ? WP_OK : wp_fail_memory(err);
}

/* Goes by the entries that are there, so that no name in a manifest leads elsewhere. */
static wp_status scrub_profile(const char *directory, const struct wp_manifest *manifest,
                               struct wp_arena *arena, struct wp_error *err)
{
    wp_strings names = {0};
    wp_strings removed = {0};
    wp_status status = WP_OK;
    WP_TRY(list_own_entries(directory, manifest, arena, &names, err));
    for (size_t i = 0; i < names.count && status != WP_ERR_MEMORY; i++) {
        const char *path;
        uint32_t rank;
        struct stat about;
        WP_TRY(join(arena, directory, names.items[i], &path, err));
        wp_status own = WP_OK;
        if (is_run(manifest, names.items[i])) {
            own = wp_scrub_run_directory(path, false, arena, &removed, err);
        } else if (wp_is_rank_directory(names.items[i], &rank) && lstat(path, &about) == 0 &&
                   S_ISDIR(about.st_mode)) {
            /* A rank has a manifest of its own, unless waveprof started the job. */
            struct wp_manifest inner = *manifest;
            own = wp_has_manifest(path) ? wp_read_manifest(path, arena, &inner, err) : WP_OK;
            own = own == WP_OK ? scrub_profile(path, &inner, arena, err) : own;
        }
        status = own == WP_OK ? status : own;
    }
    return status;
}

wp_status wp_folder_scrub_earlier(const struct wp_folder *folder, const struct wp_manifest *earlier,
                                  struct wp_error *err)
{
    return scrub_profile(folder->top, earlier, folder->arena, err);
}

wp_status wp_folder_claim(const struct wp_folder *folder, const char *name, const char **path,
                          struct wp_error *err)
{
    struct wp_manifest top;
    WP_TRY(join(folder->arena, folder->top, name, path, err));
    if (wp_path_exists(*path)) {
        *path = NULL;
        return WP_OK;
    }
    WP_TRY(wp_read_manifest(folder->top, folder->arena, &top, err));
    if (!wp_strings_have(&top.additions, name))
        WP_TRY_ALLOC(WP_ARENA_PUSH(folder->arena, &top.additions, name), err);
    return wp_folder_save_top(folder, &top, err);
}

static wp_status move_aside(struct wp_folder *folder, const struct wp_manifest *earlier,
                            struct wp_error *err)
{
    wp_strings names = {0};
    const char *path = folder->top;
    char real[PATH_MAX];
    /* "." has no name to put a number to. */
    if (wp_path_name(path).data[0] == '.' && realpath(path, real))
        path = real;
    WP_TRY(list_own_entries(folder->top, earlier, folder->arena, &names, err));
    WP_TRY(make_numbered(path, folder->arena, &folder->moved_to, err));
    for (size_t i = 0; i < names.count; i++)
        WP_TRY(move(folder->arena, folder->top, folder->moved_to, names.items[i], err));
    return WP_OK;
}

/* Lists the files to remove. It goes by those that are there, so that no link leads elsewhere. */
static wp_status list_own_files(const char *directory, const struct wp_manifest *manifest,
                                struct wp_arena *arena, wp_strings *files, struct wp_error *err)
{
    for (size_t r = 0; r < manifest->runs.count; r++) {
        const struct wp_run *run = &manifest->runs.items[r];
        wp_strings present = {0};
        WP_TRY(list_run(directory, manifest, run->name, arena, &present, err));
        /* A run that never ended has listed nothing. */
        for (size_t i = 0; i < present.count; i++)
            if ((run->state == WP_RUN_STARTED || wp_strings_have(&run->files, present.items[i])))
                WP_TRY_ALLOC(WP_ARENA_PUSH(arena, files, present.items[i]), err);
    }
    WP_TRY(wp_list_files(directory, WP_SETUP_DIRECTORY, arena, files, err));
    return wp_list_files(directory, WP_UNFINISHED_DIRECTORY, arena, files, err);
}

static wp_status remove_profile(const char *directory, struct wp_arena *arena, struct wp_error *err)
{
    struct wp_manifest manifest;
    wp_strings files = {0};
    wp_strings names = {0};
    const char *path;
    WP_TRY(wp_read_manifest(directory, arena, &manifest, err));
    WP_TRY(list_own_entries(directory, &manifest, arena, &names, err));
    WP_TRY(list_own_files(directory, &manifest, arena, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        WP_TRY(join(arena, directory, files.items[i], &path, err));
        if (unlink(path) != 0)
            return wp_fail_file("remove", path, err);
    }
    for (size_t i = 0; i < names.count; i++) {
        struct stat about;
        WP_TRY(join(arena, directory, names.items[i], &path, err));
        if (lstat(path, &about) == 0 && S_ISDIR(about.st_mode) && wp_has_manifest(path))
            WP_TRY(remove_profile(path, arena, err));
        wp_prune_directory(path, arena);
        bool is_file = i + 1 == names.count || wp_strings_have(&manifest.additions, names.items[i]);
        if (is_file && unlink(path) != 0)
            return wp_fail_file("remove", path, err);
    }
    return WP_OK;
}

/*
 * Fails if there are other files, unless it `may_share` the directory. It fails in any case on a
 * directory with one of waveprof's names, whose files would pass for a run's.
 */
static wp_status check_vacant(const struct wp_folder *folder, bool may_share, struct wp_error *err)
{
    struct wp_directory listed;
    WP_TRY(wp_directory_list(folder->top, folder->arena, &listed, err));
    if (listed.count > 0 && !may_share)
        return wp_fail(err, WP_ERR_IO,
                       "%s holds files that waveprof did not write, such as %s; name another place "
                       "with -n or -p, or write beside them with --overwrite",
                       folder->top, listed.entries->name);
    for (size_t i = 0; i < listed.count; i++) {
        struct wp_span name = wp_span_of(listed.entries[i].name);
        bool is_numbered =
            (wp_span_take_prefix(&name, "pass_") || wp_span_take_prefix(&name, WP_RANK_PREFIX)) &&
            wp_span_is_digits(name);
        if (is_numbered || wp_words_have("trace pc_samples thread_trace " WP_SETUP_DIRECTORY
                                         " " WP_UNFINISHED_DIRECTORY,
                                         name))
            return wp_fail(err, WP_ERR_IO,
                           "%s is in the way, and holds what waveprof did not write; move it, or "
                           "name another place with -n or -p",
                           listed.entries[i].path);
    }
    return WP_OK;
}

wp_status wp_folder_clear(struct wp_folder *folder, bool overwrites, struct wp_error *err)
{
    struct wp_manifest earlier;
    if (!wp_has_manifest(folder->top))
        return check_vacant(folder, overwrites, err);
    WP_TRY(wp_read_manifest(folder->top, folder->arena, &earlier, err));
    /* A run that cannot be scrubbed stays closed to other users, and need not stop a new profile.
     */
    if (wp_folder_scrub_earlier(folder, &earlier, err) == WP_ERR_MEMORY)
        return WP_ERR_MEMORY;
    WP_TRY(overwrites ? remove_profile(folder->top, folder->arena, err)
                      : move_aside(folder, &earlier, err));
    return check_vacant(folder, true, err);
}
