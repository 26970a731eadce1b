/* Answers a query such as clGetDeviceInfo, as a runtime does. */
#ifndef WP_TESTS_OPENCL_ANSWER_H
#define WP_TESTS_OPENCL_ANSWER_H

#include <CL/cl.h>
#include <string.h>

static inline cl_int answer(const void *bytes, size_t count, size_t room, void *value, size_t *size)
{
    if (value && room < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (size)
        *size = count;
    return CL_SUCCESS;
}

#endif
