#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/writing.h"

enum {
    USUAL_WIDTH = 100,
    NARROWEST = 40,
    WIDEST = 1000
};

size_t terminal_width(int fd)
{
    const char *columns = getenv("COLUMNS");
    uint64_t width = 0;
    struct winsize size;
    if (columns)
        (void)wp_parse_digits(wp_span_of(columns), &width);
    if (width == 0 && fd >= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width == 0 ? USUAL_WIDTH : (size_t)WP_MIN(WP_MAX(width, NARROWEST), WIDEST);
}

bool terminal_has_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return fd >= 0 && isatty(fd) && !(refusal && refusal[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static wp_status fail_write(const char *path, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_IO, "cannot write %s: %s", path, strerror(errno));
}

wp_status print_text(const struct wp_buffer *text, struct wp_error *err)
{
    if (text->failed)
        return wp_fail_memory(err);
    return wp_write_all(STDOUT_FILENO, wp_buffer_span(text))
               ? WP_OK
               : fail_write("to standard output", err);
}

void print_aside(const char *lead, const char *text)
{
    struct wp_buffer line = {0};
    wp_add_wrapped(&line, lead, text,
                   isatty(STDERR_FILENO) ? terminal_width(STDERR_FILENO) : SIZE_MAX);
    (void)wp_write_all(STDERR_FILENO, line.failed ? wp_span_of("waveprof: out of memory\n")
                                                  : wp_buffer_span(&line));
    wp_buffer_free(&line);
}

void print_error(const char *message)
{
    print_aside("waveprof: ", message);
}

static bool is_among(const struct stat *file, const wp_strings *paths)
{
    struct stat other;
    for (size_t i = 0; i < paths->count; i++)
        if (stat(paths->items[i], &other) == 0 && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return true;
    return false;
}

static bool is_input(const struct context *context, const struct stat *file)
{
    for (size_t i = 0; i < context->loaded_count; i++)
        if (is_among(file, &context->loaded[i].profile->files) ||
            is_among(file, &context->loaded[i].profile->definition_files))
            return true;
    for (size_t i = 0; i < WP_COUNT(context->inspected); i++) {
        const char *path = context->inspected[i].path;
        if (path && is_among(file, &(wp_strings){&path, 1, 1}))
            return true;
    }
    return is_among(file, &context->options.metric_files);
}

wp_status check_not_input(const struct context *context, const char *path, struct wp_error *err)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && is_input(context, &file))
        return wp_fail(err, WP_ERR_USAGE, "%s is an input, and will not be written over", path);
    return WP_OK;
}

struct writing {
    const struct wp_document *doc;
    const struct wp_style *style;
    const char *shown_path;
    int fd;
};

static wp_status write_piece(void *context, struct wp_span text, struct wp_error *err)
{
    const struct writing *writing = context;
    return wp_write_all(writing->fd, text) ? WP_OK : fail_write(writing->shown_path, err);
}

static wp_status write_to(const char *path, int flags, struct writing *writing,
                          struct wp_error *err)
{
    writing->fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (writing->fd < 0)
        return fail_write(writing->shown_path, err);
    wp_status status = wp_render_to(writing->doc, writing->style, write_piece, writing, err);
    if (close(writing->fd) != 0 && status == WP_OK)
        status = fail_write(writing->shown_path, err);
    return status;
}

static wp_status write_file(const struct context *context, const char *path,
                            struct writing *writing, struct wp_error *err)
{
    struct stat file;
    WP_TRY(check_not_input(context, path, err));
    /* A device, a pipe or a link is written through, not replaced. */
    if (lstat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return write_to(path, O_CREAT | O_TRUNC, writing, err);

    struct wp_buffer name = {0};
    wp_buffer_printf(&name, "%s.%ld.part", path, (long)getpid());
    if (name.failed)
        return wp_fail_memory(err);
    wp_status status = write_to(name.data, O_CREAT | O_EXCL, writing, err);
    if (status == WP_OK && rename(name.data, path) != 0)
        status = fail_write(path, err);
    if (status != WP_OK)
        (void)unlink(name.data);
    wp_buffer_free(&name);
    return status;
}

wp_status write_document(const struct context *context, const struct wp_document *doc,
                         const struct wp_style *style, const char *path, struct wp_error *err)
{
    struct writing writing = {doc, style, path ? path : "to standard output", STDOUT_FILENO};
    return path ? write_file(context, path, &writing, err)
                : wp_render_to(doc, style, write_piece, &writing, err);
}

void print_notes(const struct context *context)
{
    for (size_t i = 0; !context->options.is_quiet && i < context->doc.notes.count; i++)
        print_aside("note: ", context->doc.notes.items[i].text);
}

wp_status emit(const struct context *context, struct wp_error *err)
{
    const char *path = context->options.output;
    if (context->has_notes_first)
        print_notes(context);
    WP_TRY(write_document(context, &context->doc, &context->style,
                          path && strcmp(path, "-") != 0 ? path : NULL, err));
    if (!context->has_notes_first)
        print_notes(context);
    return WP_OK;
}
