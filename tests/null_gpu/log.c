#include "log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"
#include "clock.h"
#include "settings.h"

static int file = -1;
static int64_t alive[DRIVER_OBJECT_KINDS]; /* each guarded by the lock of its kind */

void start_log(void)
{
    for (size_t kind = 0; kind < DRIVER_OBJECT_KINDS; kind++)
        alive[kind] = 0;
    if (!settings()->log_directory)
        return;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%ld.jsonl", settings()->log_directory, (long)getpid());
    file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0)
        give_up("cannot write %s: %m", path);
}

/* One system call keeps threads' lines apart. Tests preload libraries that make `write` fail. */
__attribute__((format(printf, 1, 2))) static void write_line(const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (size < 0 || syscall(SYS_write, file, line, (size_t)size) != size)
        give_up("cannot write the log: %m");
    free(line);
}

struct run_text {
    char text[256];
};

static struct run_text text_of(const struct run *run)
{
    struct run_text fields;
    (void)snprintf(fields.text, sizeof fields.text,
                   "\"gpu\":%d,\"queue\":%u,\"start_ns\":%" PRIu64 ",\"end_ns\":%" PRIu64
                   ",\"start_tick\":%" PRIu64 ",\"end_tick\":%" PRIu64,
                   run->gpu, run->queue, run->start_ns, run->end_ns,
                   ticks_at(run->gpu, run->start_ns), ticks_at(run->gpu, run->end_ns));
    return fields;
}

void log_dispatch(const struct run *run, const char *name, const struct dispatch_packet *packet)
{
    if (file < 0)
        return;
    write_line("{\"kind\":\"dispatch\",%s,\"name\":\"%s\",\"grid\":[%u,%u,%u],"
               "\"workgroup\":[%u,%u,%u],\"lds\":%u,\"scratch\":%u,\"has_signal\":%s}\n",
               text_of(run).text, name, packet->grid[0], packet->grid[1], packet->grid[2],
               packet->workgroup[0], packet->workgroup[1], packet->workgroup[2], packet->lds_bytes,
               packet->scratch_bytes, packet->completion ? "true" : "false");
}

void log_barrier(const struct run *run)
{
    if (file >= 0)
        write_line("{\"kind\":\"barrier\",%s}\n", text_of(run).text);
}

void log_transfer(const struct run *run, const char *engine, const char *name,
                  const struct transfer *transfer)
{
    if (file < 0)
        return;
    write_line("{\"kind\":\"copy\",%s,\"engine\":\"%s\",\"name\":\"%s\",\"bytes\":%" PRIu64
               ",\"is_fill\":%s,\"source\":%d,\"destination\":%d}\n",
               text_of(run).text, engine, name, transfer->bytes,
               transfer->is_fill ? "true" : "false", transfer->source, transfer->destination);
}

void log_objects(enum driver_object kind, int64_t change)
{
    static const char *const names[] = {"allocations", "allocated_bytes", "events", "queues"};
    int64_t count = alive[kind] += change;
    if (file >= 0)
        write_line("{\"kind\":\"objects\",\"name\":\"%s\",\"count\":%" PRId64 ",\"ns\":%" PRIu64
                   "}\n",
                   names[kind], count, now_ns());
}
