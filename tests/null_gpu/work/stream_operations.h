/* The kernels with which HIP makes a stream write a value, or wait for one. */
#ifndef NULL_GPU_STREAM_OPERATIONS_H
#define NULL_GPU_STREAM_OPERATIONS_H

#include <stdbool.h>

/* Returns false while the kernel has to wait. */
typedef bool stream_operation(const char *arguments);

/* Returns NULL for any other kernel. */
stream_operation *find_stream_operation(const char *name);

#endif
