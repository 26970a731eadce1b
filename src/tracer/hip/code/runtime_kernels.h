/* HIP's own kernels. Most of them copy or fill, and none is recorded as a kernel. */
#ifndef WP_TRACER_HIP_CODE_RUNTIME_KERNELS_H
#define WP_TRACER_HIP_CODE_RUNTIME_KERNELS_H

#include <stdint.h>

enum wp_runtime_kernel {
    WP_PROGRAMS_KERNEL, /* it is none of them */
    WP_COPY_KERNEL,
    WP_ALIGNED_COPY_KERNEL,
    WP_ROWS_COPY_KERNEL,
    WP_OTHER_COPY_KERNEL,
    WP_FILL_KERNEL,
    WP_ROWS_FILL_KERNEL,
    WP_OTHER_FILL_KERNEL,
    WP_SERVICE_KERNEL, /* it sets up the heap or a cooperative launch, or waits in a stream */
    WP_RUNTIME_KERNEL_COUNT,
};

/* They have no symbol in the records. Each stands for itself with a number from here on. */
#define WP_RUNTIME_SYMBOLS (UINT32_MAX - WP_RUNTIME_KERNEL_COUNT)

enum wp_runtime_kernel wp_runtime_kernel_named(const char *name);

static inline enum wp_runtime_kernel wp_runtime_kernel_of(uint32_t symbol)
{
    return symbol > WP_RUNTIME_SYMBOLS ? symbol - WP_RUNTIME_SYMBOLS : WP_PROGRAMS_KERNEL;
}

#endif
