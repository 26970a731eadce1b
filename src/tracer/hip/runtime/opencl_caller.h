/*
 * ROCm's OpenCL runs on the HSA runtime. Where the OpenCL tracer is in the process, that work is
 * left to it, so that nothing is recorded twice. Both functions keep errno.
 */
#ifndef WP_TRACER_HIP_RUNTIME_OPENCL_CALLER_H
#define WP_TRACER_HIP_RUNTIME_OPENCL_CALLER_H

#include <stdbool.h>

/* Tells whether the queue that this thread is making is OpenCL's. It is slow. */
bool wp_opencl_makes_queue(void);

/* Tells the same of a copy. It costs nothing until OpenCL has made a queue. */
bool wp_opencl_makes_copy(void);

#endif
