/* Tells which library is calling the HSA runtime. All of this keeps errno. */
#ifndef WP_TRACER_HIP_RUNTIME_CALLERS_H
#define WP_TRACER_HIP_RUNTIME_CALLERS_H

#include <stdbool.h>

/* Tells whether the queue that this thread is making is HIP's. It is slow. */
bool wp_hip_makes_queue(void);

/*
 * Tells the same of ROCm's OpenCL, if the OpenCL tracer is in the process. That work is left to it,
 * so that nothing is recorded twice.
 */
bool wp_opencl_makes_queue(void);

/* Tells the same of a copy. It costs nothing until OpenCL has made a queue. */
bool wp_opencl_makes_copy(void);

#endif
