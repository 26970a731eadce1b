#include "cli/console.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io/writing.h"
#include "base/text/number.h"
#include "report/render/text_lines.h"
#include "report/style.h"

size_t terminal_width(int fd)
{
    const char *columns = getenv("COLUMNS");
    uint64_t width = 0;
    struct winsize size;
    if (columns)
        (void)wp_parse_digits(wp_span_of(columns), &width);
    if (width == 0 && fd >= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width == 0 ? WP_USUAL_WIDTH : (size_t)WP_MIN(WP_MAX(width, WP_MIN_WIDTH), WP_MAX_WIDTH);
}

bool terminal_has_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return fd >= 0 && isatty(fd) && !(refusal && refusal[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

wp_status print_text(const struct wp_buffer *text, struct wp_error *err)
{
    if (text->failed)
        return wp_fail_memory(err);
    return wp_write_all(STDOUT_FILENO, wp_buffer_span(text))
               ? WP_OK
               : wp_fail(err, WP_ERR_IO, "cannot write to standard output: %s", strerror(errno));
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
