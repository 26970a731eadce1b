/* What is known of each kernel that has run. Only the GPU's thread uses this. */
#ifndef NULL_GPU_KERNELS_H
#define NULL_GPU_KERNELS_H

#include <stdint.h>

#include "settings.h"
#include "work/blits.h"
#include "work/stream_operations.h"

struct kernel {
    uint64_t object;
    char *name;
    const struct cost *cost; /* NULL unless one was set for its name */
    blit_function *blit;     /* NULL unless it copies or fills */
    stream_operation *operation;
};

/* The result lasts until the next call of either function. */
const struct kernel *find_kernel(uint64_t object);

/* New code has been loaded, perhaps where other code was. */
void forget_kernels(void);

#endif
