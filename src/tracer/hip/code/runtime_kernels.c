#include "tracer/hip/code/runtime_kernels.h"

#include <stdbool.h>
#include <string.h>

#define PREFIX "__amd_rocclr_"

/* The first that matches counts, and the last matches all. */
static const struct row {
    const char *name;
    bool is_whole;
    enum wp_runtime_kernel kernel;
} ROWS[] = {
    {"copyBuffer", true, WP_COPY_KERNEL},
    {"copyBufferAligned", true, WP_ALIGNED_COPY_KERNEL},
    {"copyBufferRect", true, WP_ROWS_COPY_KERNEL},
    {"copyBufferRectAligned", true, WP_ROWS_COPY_KERNEL},
    {"copy", false, WP_OTHER_COPY_KERNEL},
    {"fillBufferAligned", true, WP_FILL_KERNEL},
    {"fillBufferAligned2D", true, WP_ROWS_FILL_KERNEL},
    {"fill", false, WP_OTHER_FILL_KERNEL},
    {"", false, WP_SERVICE_KERNEL},
};

enum wp_runtime_kernel wp_runtime_kernel_named(const char *name)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return WP_PROGRAMS_KERNEL;
    const struct row *row = ROWS;
    while (strncmp(name + strlen(PREFIX), row->name, strlen(row->name) + row->is_whole) != 0)
        row++;
    return row->kernel;
}
