/* The runtime maps memory that has no address yet through libdrm, as for hipMemMap. */
#ifndef NULL_GPU_LIBDRM_H
#define NULL_GPU_LIBDRM_H

#include <stdint.h>

/* Opens a file that stands for the allocation. Returns 0 or an errno. */
int export_buffer(uint64_t handle, int *file);

#endif
