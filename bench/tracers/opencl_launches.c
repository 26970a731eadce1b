/* Usage: opencl-launches STEPS COUNT BATCH
 * Launches COUNT kernels of STEPS steps each, waits after every BATCH, and prints the seconds that
 * this took. One more launch comes before those, and one after. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "turns.h"

#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source = "kernel void spin(global uint *out, uint steps) {"
                            "    uint x = steps;"
                            "    for (uint i = 0; i < steps; i++) x = (x ^ x >> 7) * 2654435761u;"
                            "    *out = x;"
                            "}";

static bool launch(cl_command_queue queue, cl_kernel kernel, long count, long batch)
{
    const size_t one = 1;
    for (long i = 1; i <= count; i++)
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL) ||
            ((i % batch == 0 || i == count) && clFinish(queue)))
            return false;
    return true;
}

static int fail(const char *message)
{
    (void)fprintf(stderr, "launches: %s\n", message);
    return 1;
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;

    long batch = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    if (batch < 1)
        return fail("give STEPS, COUNT and BATCH");
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return fail("there is no OpenCL device");

    cl_uint steps = (cl_uint)strtoul(argv[1], NULL, 10);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof steps, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL))
        return fail("the kernel does not build");
    cl_kernel kernel = clCreateKernel(program, "spin", NULL);
    if (clSetKernelArg(kernel, 0, sizeof(cl_mem), &out) ||
        clSetKernelArg(kernel, 1, sizeof steps, &steps) || !launch(queue, kernel, 1, 1))
        return fail("the kernel does not run");

    int64_t start_ns = now_ns();
    if (!launch(queue, kernel, strtol(argv[2], NULL, 10), batch))
        return fail("a launch failed");
    printf("%.9f\n", (double)(now_ns() - start_ns) / 1e9);
    return launch(queue, kernel, 1, 1) ? 0 : fail("a launch failed");
}
