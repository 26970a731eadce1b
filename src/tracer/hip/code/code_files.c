#include "tracer/hip/code/code_files.h"

#include "tracer/core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    LEFT_FOR_RECORDS = 32 << 20, /* bytes of the disk; enough for a quarter of a million launches */
    COPY_BYTES = 8192 * WP_DIGEST_BLOCK,
    MAX_CLASHES = 1000,
    /* A smaller file may well be a compiler's, which is removed as soon as it has been loaded. */
    MIN_LASTING_FILE = 1 << 20,
};

static void path_of(const char *name, const char *ending, char path[PATH_MAX])
{
    (void)snprintf(path, PATH_MAX, "%s/" WP_TRACE_CODE_DIRECTORY "/%s%s", wp_file_directory(), name,
                   ending);
}

bool wp_code_file_exists(const struct wp_content_name *name)
{
    char path[PATH_MAX];
    path_of(name->digits, WP_TRACE_CODE_ENDING, path);
    return access(path, F_OK) == 0;
}

static bool has_room(size_t size)
{
    struct statvfs disk;
    if (size > wp_file_size_limit())
        return false;
    /* Some file systems do not count their blocks. */
    if (statvfs(wp_file_directory(), &disk) != 0 || disk.f_blocks == 0 || disk.f_frsize == 0)
        return true;
    return disk.f_bavail > (size + LEFT_FOR_RECORDS) / disk.f_frsize;
}

struct draft {
    int descriptor;
    char path[PATH_MAX];
};

/* Processes on several machines may have the same id. */
static bool begin(struct draft *draft, size_t size)
{
    static unsigned count;
    if (!has_room(size))
        return false;
    path_of("", "", draft->path);
    (void)mkdir(draft->path, 0777);
    for (int attempt = 0; attempt < MAX_CLASHES; attempt++) {
        char name[32];
        (void)snprintf(name, sizeof name, ".%d-%u", getpid(), count++);
        path_of(name, WP_TRACE_DRAFT_ENDING, draft->path);
        draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (draft->descriptor >= 0 || errno != EEXIST)
            break;
    }
    return draft->descriptor >= 0;
}

static bool append(const struct draft *draft, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(draft->descriptor, bytes + done, size - done));
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static char *end(const struct draft *draft, bool is_whole)
{
    char *path = close(draft->descriptor) == 0 && is_whole ? strdup(draft->path) : NULL;
    if (!path)
        (void)unlink(draft->path);
    return path;
}

char *wp_code_draft_write(const char *bytes, size_t size)
{
    struct draft draft;
    return begin(&draft, size) ? end(&draft, append(&draft, bytes, size)) : NULL;
}

static bool copy(const struct draft *draft, int source, off_t offset, size_t size,
                 const struct wp_content_name *name)
{
    struct wp_content_digest digest = {0};
    char *bytes = malloc(COPY_BYTES);
    while (bytes && digest.size < size) {
        size_t part = size - digest.size < COPY_BYTES ? size - digest.size : COPY_BYTES;
        ssize_t got = TEMP_FAILURE_RETRY(pread(source, bytes, part, offset + (off_t)digest.size));
        if (got != (ssize_t)part || !append(draft, bytes, part))
            break;
        wp_content_digest_add(&digest, bytes, part);
    }
    free(bytes);
    return strcmp(wp_content_name_of(digest).digits, name->digits) == 0;
}

char *wp_code_draft_copy(struct wp_file_position from, size_t size,
                         const struct wp_content_name *name)
{
    struct draft draft;
    int source = open(from.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (source < 0)
        return NULL;
    char *path =
        begin(&draft, size) ? end(&draft, copy(&draft, source, from.offset, size, name)) : NULL;
    (void)close(source);
    return path;
}

bool wp_code_draft_publish(const char *draft, const struct wp_content_name *name)
{
    char path[PATH_MAX];
    path_of(name->digits, WP_TRACE_CODE_ENDING, path);
    if (rename(draft, path) == 0)
        return true;
    (void)unlink(draft);
    return false;
}

/* A line is "START-END MODES OFFSET DEVICE INODE PATH". A removed file's path has more words. */
static struct wp_file_position position_in(char *line, uintptr_t address, size_t size)
{
    char *rest, *path = strchr(line, '/');
    uintptr_t start = strtoull(line, &rest, 16), stop = strtoull(rest + 1, &rest, 16);
    const char *offset = strchr(rest + 1, ' ');
    struct stat status;
    if (!path || !offset || address < start || address + size > stop)
        return (struct wp_file_position){0};
    path[strcspn(path, "\n")] = '\0';
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < MIN_LASTING_FILE)
        return (struct wp_file_position){0};
    return (struct wp_file_position){strdup(path),
                                     (off_t)(strtoull(offset, NULL, 16) + (address - start))};
}

struct wp_file_position wp_position_of_mapped(const char *bytes, size_t size)
{
    struct wp_file_position position = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    if (!maps)
        return position;
    while (!position.path && getline(&line, &capacity, maps) > 0)
        position = position_in(line, (uintptr_t)bytes, size);
    free(line);
    (void)fclose(maps);
    return position;
}
