#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((struct wp_span){(const char *)data, size});
    return 0;
}

void fail_check(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    abort();
}

void check_same(const struct wp_buffer *expected, const struct wp_buffer *found)
{
    const char *texts[] = {wp_buffer_text(expected), wp_buffer_text(found)};
    bool is_same = wp_span_equal(wp_buffer_span(expected), wp_buffer_span(found));
    size_t line = 0;
    for (size_t at = 0; !is_same && texts[0][at] && texts[0][at] == texts[1][at]; at++)
        line = texts[0][at] == '\n' ? at + 1 : line;
    for (size_t i = 0; !is_same && i < 2; i++)
        (void)fprintf(stderr, "%s %.*s\n",
                      i == 0 ? "expected:" : "found:   ", (int)strcspn(texts[i] + line, "\n"),
                      texts[i] + line);
    CHECK(is_same);
}

char *padded_copy(struct wp_span input, size_t zeros)
{
    char *copy = calloc(input.size + zeros, 1);
    CHECK(copy);
    memcpy(copy, input.data, input.size);
    return copy;
}

static char directory[PATH_MAX];

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *at)
{
    (void)info, (void)kind, (void)at;
    return remove(path);
}

static void remove_directory(void)
{
    (void)nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char path[2 * PATH_MAX];
    if (!directory[0]) {
        const char *parent = getenv("TMPDIR");
        (void)snprintf(directory, sizeof directory, "%s/waveprof-fuzz-XXXXXX",
                       parent && parent[0] ? parent : P_tmpdir);
        CHECK(mkdtemp(directory) && atexit(remove_directory) == 0);
    }
    (void)snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

const char *write_scratch(const char *name, struct wp_span bytes)
{
    const char *path = scratch_path(name);
    /* Some file systems flush a file that is truncated and written again. */
    (void)remove(path);
    FILE *file = fopen(path, "wb");
    CHECK(file);
    size_t written = fwrite(bytes.data, 1, bytes.size, file);
    CHECK(fclose(file) == 0 && written == bytes.size);
    return path;
}

size_t write_pieces(struct wp_span input, const char *const *names, size_t name_count)
{
    static const char MARK[] = "\n--8<--\n";
    const char *end = input.data + input.size;
    size_t count = 0;
    for (size_t i = 0; i < name_count; i++) {
        const char *cut = memmem(input.data, input.size, MARK, sizeof MARK - 1);
        struct wp_span piece = wp_span_between(input.data, cut ? cut : end);
        count += input.size > 0;
        if (piece.size > 0)
            (void)write_scratch(names[i], piece);
        else
            (void)remove(scratch_path(names[i]));
        input = wp_span_between(cut ? cut + sizeof MARK - 1 : end, end);
    }
    return count;
}
