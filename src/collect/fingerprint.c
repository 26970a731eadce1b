#include "collect/fingerprint.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/directory.h"
#include "base/number.h"
#include "base/source.h"
#include "collect/command.h"

enum {
    /* ROCm's libraries run to gigabytes; of such a file, the size and the date must tell. */
    LARGEST_SUMMED = 32 << 20,
    LARGEST_LIST = 16 << 20,
    LDD_SECONDS = 30,
    MOST_GENERATIONS = 16
};

/* False when memory runs out. A path that leads nowhere is passed over. */
static bool add_path(struct wp_intern *paths, struct wp_span path)
{
    char given[PATH_MAX] = "";
    char whole[PATH_MAX];
    memcpy(given, path.data, WP_MIN(path.size, sizeof given - 1));
    return !realpath(given, whole) || !wp_path_is_file(whole) ||
           wp_intern_add(paths, wp_span_of(whole)) != WP_NONE;
}

/* In the lines of both ldd and /proc/PID/maps, a path begins at the first slash. */
static bool add_libraries(struct wp_span lines, struct wp_intern *paths)
{
    for (struct wp_span line; wp_span_next_word(&lines, "\n", &line);) {
        const char *start = memchr(line.data, '/', line.size);
        const char *address = memmem(line.data, line.size, " (0x", 4);
        const char *end = address ? address : line.data + line.size;
        if (start && start < end && wp_span_has(wp_span_between(start, end), ".so") &&
            !add_path(paths, wp_span_between(start, end)))
            return false;
    }
    return true;
}

/* Without ldd, the libraries that are seen loaded must do. */
static wp_status add_linked(const char *path, struct wp_intern *paths, struct wp_error *err)
{
    struct wp_arena arena = {0};
    struct wp_buffer output = {0};
    const char *ldd = NULL;
    int ignored;
    wp_status status = wp_find_program("ldd", &arena, &ldd, err);
    if (status == WP_OK && ldd)
        status = wp_capture_output((const char *[]){ldd, path, NULL}, LDD_SECONDS, &output,
                                   &ignored, err);
    bool is_sound = status != WP_ERR_MEMORY && add_libraries(wp_buffer_span(&output), paths);
    wp_buffer_free(&output);
    wp_arena_free(&arena);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static wp_status add_program(const char *path, bool may_be_script, struct wp_intern *paths,
                             struct wp_error *err)
{
    char head[256] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, head, sizeof head - 1);
    if (fd >= 0)
        (void)close(fd);
    if (!add_path(paths, wp_span_of(path)))
        return wp_fail_memory(err);
    if (size >= SELFMAG && memcmp(head, ELFMAG, SELFMAG) == 0)
        return add_linked(path, paths, err);
    if (!may_be_script || strncmp(head, "#!", 2) != 0)
        return WP_OK;
    char *interpreter = head + 2 + strspn(head + 2, " \t");
    interpreter[strcspn(interpreter, " \t\r\n")] = '\0';
    return wp_path_is_file(interpreter) ? add_program(interpreter, false, paths, err) : WP_OK;
}

/* Other files among the arguments may as well be the program's output. */
static bool is_code(const char *path)
{
    const char *ending = strrchr(path, '.');
    return wp_path_is_file(path) && (access(path, X_OK) == 0 ||
                                     (ending && wp_words_have(".py .sh .jl", wp_span_of(ending))));
}

wp_status wp_find_program_files(const char *program, const wp_strings *command,
                                struct wp_intern *paths, struct wp_error *err)
{
    WP_TRY(add_program(program, true, paths, err));
    for (size_t i = 1; i < command->count; i++)
        if (is_code(command->items[i]))
            WP_TRY(add_program(command->items[i], true, paths, err));
    return WP_OK;
}

static void add_loaded(uint64_t pid, int generation, struct wp_intern *paths)
{
    char path[80];
    struct wp_buffer text = {0};
    struct wp_error ignored; /* it may have ended just now */
    (void)snprintf(path, sizeof path, "/proc/%u/maps", (unsigned)pid);
    if (wp_read_text_file(path, LARGEST_LIST, &text, &ignored) == WP_OK)
        (void)add_libraries(wp_buffer_span(&text), paths);
    wp_buffer_free(&text);
    (void)snprintf(path, sizeof path, "/proc/%u/task/%u/children", (unsigned)pid, (unsigned)pid);
    if (generation < MOST_GENERATIONS)
        (void)wp_read_text_file(path, LARGEST_LIST, &text, &ignored);
    struct wp_span rest = wp_buffer_span(&text);
    for (struct wp_span word; wp_span_next_word(&rest, " \n", &word);)
        if (wp_parse_digits(word, &pid))
            add_loaded(pid, generation + 1, paths);
    wp_buffer_free(&text);
}

void wp_add_loaded_libraries(pid_t pid, struct wp_intern *paths)
{
    add_loaded((uint64_t)pid, 0, paths);
}

/* "" for a file that cannot be read. NULL when memory runs out. */
static const char *stamp_of(const char *path, struct wp_arena *arena, time_t *changed)
{
    struct stat about;
    int fd = wp_path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t size = fd < 0 || fstat(fd, &about) != 0 ? -1 : 1;
    bool is_summed = size > 0 && about.st_size <= LARGEST_SUMMED;
    uLong sum = 0;
    for (Bytef block[64 << 10]; is_summed && (size = read(fd, block, sizeof block)) > 0;)
        sum = crc32(sum, block, (uInt)size);
    if (fd >= 0)
        (void)close(fd);
    if (size < 0)
        return "";
    *changed = about.st_mtime;
    return is_summed
               ? wp_arena_printf(arena, "%lld bytes, crc32 %08lx", (long long)about.st_size, sum)
               : wp_arena_printf(arena, "%lld bytes, modified %lld.%09ld", (long long)about.st_size,
                                 (long long)about.st_mtime, about.st_mtim.tv_nsec);
}

static bool has_file(const struct wp_manifest *manifest, const char *path)
{
    for (size_t i = 0; i < manifest->program_files.count; i++)
        if (strcmp(manifest->program_files.items[i].path, path) == 0)
            return true;
    return false;
}

wp_status wp_take_fingerprints(const struct wp_intern *paths, time_t since, struct wp_arena *arena,
                               struct wp_manifest *manifest, struct wp_error *err)
{
    for (size_t i = 0; i < paths->keys.count; i++) {
        if (has_file(manifest, wp_intern_text(paths, i)))
            continue;
        time_t changed = since;
        struct wp_fingerprint file = {wp_arena_copy(arena, paths->keys.items[i]),
                                      stamp_of(wp_intern_text(paths, i), arena, &changed)};
        if (!file.path || !file.stamp ||
            (changed < since && !WP_ARENA_PUSH(arena, &manifest->program_files, file)))
            return wp_fail_memory(err);
    }
    return WP_OK;
}

wp_status wp_find_changed_file(const struct wp_manifest *manifest, const struct wp_intern *paths,
                               struct wp_arena *arena, const char **changed, struct wp_error *err)
{
    *changed = NULL;
    for (size_t i = 0; i < manifest->program_files.count && !*changed; i++) {
        const struct wp_fingerprint *file = &manifest->program_files.items[i];
        time_t ignored;
        const char *stamp = stamp_of(file->path, arena, &ignored);
        if (!stamp)
            return wp_fail_memory(err);
        *changed = strcmp(stamp, file->stamp) != 0 ? file->path : NULL;
    }
    for (size_t i = 0; i < paths->keys.count && !*changed; i++)
        *changed = has_file(manifest, wp_intern_text(paths, i)) ? NULL : wp_intern_text(paths, i);
    return WP_OK;
}
