#include "gpu/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/directory.h"

enum {
    MOST_BYTES = 4096 /* all that sysfs gives for one file */
};

const char *wp_sysroot(void)
{
    const char *root = getenv("WAVEPROF_SYSROOT");
    return root ? root : "";
}

static const char *checked(struct wp_probe *probe, const char *text)
{
    probe->failed |= !text;
    return text ? text : "";
}

const char *wp_probe_printf(struct wp_probe *probe, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = wp_arena_vprintf(probe->arena, format, args);
    va_end(args);
    return checked(probe, text);
}

const char *wp_probe_take(struct wp_probe *probe, struct wp_buffer *text)
{
    return checked(probe, wp_buffer_finish(text, probe->arena));
}

/* A node that a container withholds can be opened, and fails only when it is read. */
static size_t read_beginning(int fd, char text[MOST_BYTES])
{
    size_t size = 0;
    while (size < MOST_BYTES) {
        ssize_t got = read(fd, text + size, MOST_BYTES - size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return 0;
        size += got < 0 ? 0 : (size_t)got;
    }
    return size;
}

const char *wp_probe_read(struct wp_probe *probe, const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    const char *path = checked(probe, wp_arena_vprintf(probe->arena, path_format, args));
    va_end(args);
    int fd = wp_path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return "";
    char text[MOST_BYTES];
    size_t size = read_beginning(fd, text);
    (void)close(fd);
    return checked(probe, wp_arena_copy(probe->arena, wp_span_trim((struct wp_span){text, size})));
}

const char *wp_probe_real_path(struct wp_probe *probe, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? wp_probe_printf(probe, "%s", real) : path;
}

const char *wp_probe_parent(struct wp_probe *probe, const char *path)
{
    return checked(probe, wp_arena_copy(probe->arena, wp_path_parent(path)));
}
