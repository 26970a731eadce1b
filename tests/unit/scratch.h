/* Files for a test to read, in a directory that lasts as long as its group of tests. */
#ifndef WP_TESTS_SCRATCH_H
#define WP_TESTS_SCRATCH_H

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/span.h"
#include "testing.h"

static char scratch_directory[PATH_MAX];

/* A group's setup: makes a new directory the current one. */
static inline int enter_scratch(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    (void)snprintf(scratch_directory, sizeof scratch_directory, "%s/waveprof-test-XXXXXX",
                   parent && parent[0] == '/' ? parent : P_tmpdir);
    return mkdtemp(scratch_directory) ? chdir(scratch_directory) : -1;
}

static inline int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *at)
{
    (void)info, (void)kind, (void)at;
    return remove(path);
}

static inline int remove_scratch(void **state)
{
    (void)state;
    return nftw(scratch_directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void write_file(const char *path, struct wp_span bytes)
{
    FILE *file = fopen(path, "wb");
    size_t written = file ? fwrite(bytes.data, 1, bytes.size, file) : 0;
    if (!file || fclose(file) != 0 || written != bytes.size)
        fail_msg("cannot write %s", path);
}

#endif
