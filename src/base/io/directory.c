#include "base/io/directory.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool wp_path_exists(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0;
}

bool wp_path_is_directory(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool wp_path_is_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool wp_path_leads_back(const char *path)
{
    struct stat info;
    char target[PATH_MAX];
    char typed[PATH_MAX];
    char parent[PATH_MAX];
    if (lstat(path, &info) != 0 || !S_ISLNK(info.st_mode))
        return false;
    (void)snprintf(typed, sizeof typed, "%.*s", WP_SPAN_ARGS(wp_path_parent(path)));
    if (!realpath(path, target) || !realpath(typed, parent))
        return true;
    size_t size = strlen(target);
    return strncmp(parent, target, size) == 0 &&
           (size == 1 || parent[size] == '/' || !parent[size]);
}

uint64_t wp_file_size(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? (uint64_t)info.st_size : 0;
}

ssize_t wp_read_up_to(int fd, void *into, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(fd, (char *)into + done, size - done);
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

static struct wp_span without_slashes(struct wp_span path)
{
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

struct wp_span wp_path_name(const char *path)
{
    struct wp_span whole = without_slashes(wp_span_of(path));
    const char *slash = memrchr(path, '/', whole.size);
    return slash ? wp_span_between(slash + 1, path + whole.size) : whole;
}

struct wp_span wp_path_parent(const char *path)
{
    const char *name = wp_path_name(path).data;
    return name == path ? wp_span_of(".") : without_slashes(wp_span_between(path, name));
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

wp_status wp_directory_list(const char *path, struct wp_arena *arena,
                            struct wp_directory *directory, struct wp_error *err)
{
    struct dirent **found;
    int count = scandir(path, &found, is_visible, versionsort);
    if (count < 0)
        return wp_fail(err, WP_ERR_IO, "cannot read %s: %s", path, strerror(errno));

    struct wp_span parent = without_slashes(wp_span_of(path));
    struct wp_directory_entry *entries = WP_NEW(arena, struct wp_directory_entry, (size_t)count);
    *directory = (struct wp_directory){wp_arena_text(arena, parent), entries, (size_t)count};
    for (int i = 0; i < count; i++) {
        const char *joined = wp_arena_format(arena, "%s/%s", directory->path, found[i]->d_name);
        /* Most file systems tell the type with the name, which saves a call for each entry. */
        unsigned char type = found[i]->d_type;
        bool is_told = type != DT_UNKNOWN && type != DT_LNK;
        if (entries && !arena->failed)
            entries[i] =
                (struct wp_directory_entry){joined + parent.size + 1, joined,
                                            is_told ? type == DT_DIR : wp_path_is_directory(joined),
                                            is_told ? type == DT_REG : wp_path_is_file(joined)};
        free(found[i]);
    }
    free((void *)found);
    return wp_arena_status(arena, err);
}
