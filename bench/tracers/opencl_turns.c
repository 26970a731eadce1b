/* Preloaded, it makes any OpenCL program pass the turn before its second launch, and then after
 * every TURN_LAUNCHES. The program must have waited for its kernels at those points. */
#define CL_TARGET_OPENCL_VERSION 300
#include "turns.h"

#include <CL/cl.h>
#include <dlfcn.h>

static long setting(const char *name)
{
    const char *text = getenv(name);
    long value = text ? strtol(text, NULL, 10) : 0;
    if (value < 1)
        abort();
    return value;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they vary by release */
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    static __typeof__(clEnqueueNDRangeKernel) *next;
    static long left = 1, in_a_turn;

    if (!next) {
        next = (__typeof__(next))dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
        in_a_turn = setting("TURN_LAUNCHES");
    }
    if (left-- == 0) {
        pass_turn(in_a_turn, 0);
        left = in_a_turn - 1;
    }
    return next(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
}
