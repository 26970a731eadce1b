/* The kernels of an executable, copied from the runtime so that it need not be asked again. */
#ifndef WP_TRACER_HIP_CODE_KERNEL_LIST_H
#define WP_TRACER_HIP_CODE_KERNEL_LIST_H

#include "tracer/hip/runtime/hsa.h"

struct wp_loaded_kernel {
    uint64_t address; /* the kernel object */
    char *name;       /* without .kd */
    uint32_t lds_bytes, scratch_bytes;
    uint32_t symbol; /* WP_TRACE_UNKNOWN until it has run */
};

struct wp_loaded_kernels {
    struct wp_loaded_kernel *items; /* by rising address */
    size_t count, capacity;
};

/* For a frozen executable. If memory is short, the list lacks some. */
struct wp_loaded_kernels wp_list_kernels(wp_hsa_executable executable);
void wp_loaded_kernels_free(struct wp_loaded_kernels *list);

/* These give NULL if there is none. */
struct wp_loaded_kernel *wp_kernel_at(const struct wp_loaded_kernels *list, uint64_t address);
struct wp_loaded_kernel *wp_kernel_named(const struct wp_loaded_kernels *list, const char *name);

#endif
