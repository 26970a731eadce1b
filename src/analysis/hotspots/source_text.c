/*
 * A profile or a binary may come from anyone and name any path, so only regular files with the
 * names of source files are opened.
 */
#include "analysis/hotspots/source_text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/io/directory.h"

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_LINE_BYTES = 400,
    MAX_INDENTATION = 80,
    TAB_WIDTH = 4,
    MAX_PATH_BYTES = 4096,
    MAX_FILES = 2000
};

static bool is_named_like_source(const char *path)
{
    struct wp_span name = wp_path_name(path);
    const char *dot = name.size > 0 ? memrchr(name.data, '.', name.size) : NULL;
    if (!dot) /* the standard headers of C++ have no ending */
        return strstr(path, "/include/") && !strstr(path, "/..");
    return wp_words_have("c cc cpp cxx c++ cu hip cl h hh hpp hxx h++ cuh inc inl ipp tpp tcc def "
                         "f for f77 f90 f95 f03 f08 fpp py jl rs mojo chpl zig s asm ll mlir",
                         wp_span_between(dot + 1, name.data + name.size));
}

static bool is_usable(const struct stat *about)
{
    return S_ISREG(about->st_mode) && about->st_size <= MAX_FILE_BYTES;
}

struct source {
    char *text; /* NULL if it was not found */
    size_t size;
    int64_t changed_s;
};

/* Leaves `source` as it is if the file is absent, unusable or unreadable. */
static wp_status load(const char *path, struct source *source, struct wp_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0 || !is_usable(&about))
        return WP_OK;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return WP_OK;
    bool is_wanted = fstat(file, &about) == 0 && is_usable(&about);
    char *text = is_wanted ? malloc((size_t)about.st_size + 1) : NULL;
    ssize_t size = text ? wp_read_up_to(file, text, (size_t)about.st_size) : -1;
    (void)close(file);
    WP_TRY_ALLOC(text || !is_wanted, err);
    if (text && size == about.st_size)
        *source = (struct source){text, (size_t)size, about.st_mtime};
    else
        free(text);
    return WP_OK;
}

/* A link that came with a profile may have a source's name, and lead to any file. */
static wp_status load_source(const char *path, struct source *source, struct wp_error *err)
{
    char real[PATH_MAX];
    return realpath(path, real) && is_named_like_source(real) ? load(real, source, err) : WP_OK;
}

/* Ever shorter ends of the path are tried in each directory, since the tree's top is not known. */
static wp_status find(const char *path, const wp_strings *directories, struct source *source,
                      struct wp_error *err)
{
    struct wp_buffer tried = {0};
    wp_status status = WP_OK;
    for (const char *end = path; status == WP_OK && end && !source->text;
         end = strchr(end + 1, '/')) {
        for (size_t i = 0; status == WP_OK && i < directories->count && !source->text; i++) {
            wp_buffer_truncate(&tried, 0);
            wp_buffer_printf(&tried, "%s/%s", directories->items[i], end);
            status = tried.failed ? wp_fail_memory(err)
                                  : load_source(wp_buffer_text(&tried), source, err);
        }
    }
    wp_buffer_free(&tried);
    return status != WP_OK || source->text ? status : load_source(path, source, err);
}

static int indentation_of(struct wp_span line)
{
    int width = 0;
    for (size_t i = 0; i < line.size && width < MAX_INDENTATION; i++) {
        if (line.data[i] != ' ' && line.data[i] != '\t')
            break;
        width += line.data[i] == ' ' ? 1 : TAB_WIDTH - width % TAB_WIDTH;
    }
    return width;
}

/* Gives the lines, which must come by rising number, their text from the file in `rest`. */
static void copy_lines(struct wp_span rest, const struct wp_wanted_line *lines, size_t count,
                       bool keeps_indentation, struct wp_arena *arena)
{
    uint32_t number = 1;
    (void)wp_span_take_prefix(&rest, WP_BYTE_ORDER_MARK);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && lines[i].number == lines[i - 1].number) {
            *lines[i].text = *lines[i - 1].text;
            continue;
        }
        const char *end = memchr(rest.data, '\n', rest.size);
        for (; end && number < lines[i].number; end = memchr(rest.data, '\n', rest.size)) {
            rest = wp_span_between(end + 1, rest.data + rest.size);
            number++;
        }
        if (number != lines[i].number || rest.size == 0)
            continue;
        struct wp_span text = wp_span_trim(end ? wp_span_between(rest.data, end) : rest);
        size_t size = WP_MIN(text.size, MAX_LINE_BYTES);
        while (size > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80)
            size--;
        const char *ending = size < text.size ? "…" : "";
        int indentation = keeps_indentation && size > 0 ? indentation_of(rest) : 0;
        size_t capacity = (size_t)indentation + size + strlen(ending) + 1;
        char *copy = WP_NEW(arena, char, capacity);
        if (!copy)
            return;
        (void)snprintf(copy, capacity, "%*s%.*s%s", indentation, "", (int)size, text.data, ending);
        *lines[i].text = copy;
        for (; (copy = strchr(copy, '\t')); copy++)
            *copy = ' ';
    }
}

/* A link is not followed, since a copy need not be named like a source. */
static wp_status load_copy(const char *path, struct source *source, struct wp_error *err)
{
    struct stat about;
    if (path && lstat(path, &about) == 0 && is_usable(&about))
        WP_TRY(load(path, source, err));
    source->changed_s = 0;
    return WP_OK;
}

static wp_status fill_file(struct wp_source_search *search, bool may_look,
                           const struct wp_wanted_line *lines, size_t count, struct wp_arena *arena,
                           struct wp_error *err)
{
    const char *path = lines->file;
    struct source source = {0};
    if (may_look && search->copy_of)
        WP_TRY(load_copy(search->copy_of(search->user_data, path), &source, err));
    if (may_look && !source.text && strlen(path) < MAX_PATH_BYTES && is_named_like_source(path))
        WP_TRY(find(path, search->directories, &source, err));
    if (!source.text) {
        search->first_missing = search->missing_count++ == 0 ? path : search->first_missing;
        return WP_OK;
    }
    if (search->written_s > 0 && source.changed_s > search->written_s)
        search->first_newer = search->newer_count++ == 0 ? path : search->first_newer;
    copy_lines((struct wp_span){source.text, source.size}, lines, count, search->keeps_indentation,
               arena);
    free(source.text);
    return wp_arena_status(arena, err);
}

static int by_file_and_number(const void *left, const void *right)
{
    const struct wp_wanted_line *a = left;
    const struct wp_wanted_line *b = right;
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
    return order ? order : WP_ORDER(a->number, b->number);
}

wp_status wp_want_source_text(struct wp_source_search *search, const char *file, uint32_t number,
                              const char **text, struct wp_arena *scratch, struct wp_error *err)
{
    if (file && number > 0)
        WP_TRY_ALLOC(
            WP_ARENA_PUSH(scratch, &search->lines, (struct wp_wanted_line){file, number, text}),
            err);
    return WP_OK;
}

wp_status wp_find_source_texts(struct wp_source_search *search, struct wp_arena *arena,
                               struct wp_error *err)
{
    const struct wp_wanted_line *lines = search->lines.items;
    size_t count = search->lines.count;
    wp_sort(search->lines.items, count, sizeof *lines, by_file_and_number);
    for (size_t first = 0, end = 1, files = 0; first < count; first = end++) {
        while (end < count && strcmp(lines[end].file, lines[first].file) == 0)
            end++;
        WP_TRY(fill_file(search, files++ < MAX_FILES, lines + first, end - first, arena, err));
    }
    return WP_OK;
}
