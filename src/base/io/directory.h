/* Looking at the file system, without changing it. */
#ifndef WP_BASE_IO_DIRECTORY_H
#define WP_BASE_IO_DIRECTORY_H

#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"

struct wp_directory_entry {
    const char *name;
    const char *path;
    bool is_directory, is_file; /* after following links */
};

struct wp_directory {
    const char *path;
    struct wp_directory_entry *entries; /* without hidden ones; "2" sorts before "10" */
    size_t count;
};

wp_status wp_directory_list(const char *path, struct wp_arena *arena,
                            struct wp_directory *directory, struct wp_error *err);

bool wp_path_exists(const char *path);
bool wp_path_is_directory(const char *path);
bool wp_path_is_file(const char *path); /* a regular one, after following links */

/* Whether the path is a link to a directory that contains it. */
bool wp_path_leads_back(const char *path);
uint64_t wp_file_size(const char *path); /* 0 if it cannot be told */

/* Reads `size` bytes, or fewer at the end of the file. Returns their count, or -1 with errno set.
 */
ssize_t wp_read_up_to(int fd, void *into, size_t size);

/* Returns the last component of a path. Trailing slashes are ignored. */
struct wp_span wp_path_name(const char *path);
/* Returns all before the last component, or "." if there is nothing. */
struct wp_span wp_path_parent(const char *path);

#endif
