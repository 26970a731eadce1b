#include "read/formats/rocm/kernel_trace_time.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text/number.h"

enum {
    SHORT_LOOK = 2 << 10,
    LONG_LOOK = 64 << 10 /* for kernels with long names */
};

/* Returns how many columns follow the end time, which must follow the start; or SIZE_MAX. */
static size_t columns_after_times(struct wp_span header)
{
    static const char times[] = ",\"Start_Timestamp\",\"End_Timestamp\"";
    const char *found = memmem(header.data, header.size, times, sizeof times - 1);
    if (!found || !wp_span_has(wp_span_between(header.data, found), "\"Kernel_Name\""))
        return SIZE_MAX;
    size_t count = 0;
    for (const char *at = found + sizeof times - 1; at < header.data + header.size; at++)
        count += *at == ',' ? 1 : 0;
    return count;
}

/* Counts the fields from the end, since a kernel's name has commas. Returns 0 for no usable time.
 */
static int64_t start_in(struct wp_span row, size_t later_columns)
{
    uint64_t start = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < later_columns + 2; i++) {
        const char *comma = memrchr(row.data, ',', row.size);
        end = start;
        if (!comma ||
            !wp_parse_digits(wp_span_trim(wp_span_between(comma + 1, row.data + row.size)), &start))
            return 0;
        row = wp_span_between(row.data, comma);
    }
    return start < end && end < (uint64_t)WP_LATEST_NS ? (int64_t)start : 0;
}

static bool scan_ends(int fd, char *text, size_t look, struct wp_stretch *time)
{
    ssize_t size = pread(fd, text, look, 0);
    const char *row = size > 0 ? memchr(text, '\n', (size_t)size) : NULL;
    const char *end = row ? memchr(row + 1, '\n', (size_t)(text + size - row - 1)) : NULL;
    size_t later_columns = end ? columns_after_times(wp_span_between(text, row)) : SIZE_MAX;
    if (later_columns == SIZE_MAX)
        return false;
    int64_t first_ns = start_in(wp_span_between(row + 1, end), later_columns);

    /* Only the end of the last row is needed. */
    off_t file_size = lseek(fd, 0, SEEK_END);
    size = pread(fd, text, SHORT_LOOK, WP_MAX(file_size - SHORT_LOOK, 0));
    end = size > 0 ? memrchr(text, '\n', (size_t)size) : NULL;
    int64_t last_ns = end ? start_in(wp_span_between(text, end), later_columns) : 0;
    if (first_ns > 0 && last_ns > 0)
        *time = (struct wp_stretch){WP_MIN(first_ns, last_ns), WP_MAX(first_ns, last_ns)};
    return true;
}

wp_status wp_scan_kernel_trace_time(const struct wp_file *file, struct wp_stretch *time,
                                    struct wp_error *err)
{
    char text[LONG_LOOK];
    (void)err;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return WP_OK;
    if (!scan_ends(fd, text, SHORT_LOOK, time))
        (void)scan_ends(fd, text, LONG_LOOK, time);
    (void)close(fd);
    return WP_OK;
}
