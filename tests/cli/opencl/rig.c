#include "rig.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *source =
    "kernel void add(global int *a) { atomic_inc(a + get_global_id(0)); }\n"
    "kernel void idle(global int *a) {}\n"
    "kernel void slow(volatile global int *a) { for (int i = 0; i < 200000; i++) a[0]; }\n"
    "kernel void share(global int *a, local int *b) { b[0] = 0; a[0] += b[0]; }\n"
    "#define TWICE(a) JOIN(a, a)\n"
    "#define JOIN(a, b) a##b\n"
    "kernel void TWICE(TWICE(TWICE(TWICE(a_long_name_))))(global int *a) {}\n";

void fail(const char *what, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, what);
    _exit(70);
}

cl_command_queue new_queue(const struct rig *rig, cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(rig->context, rig->device, properties, NULL);
    EXPECT(queue);
    return queue;
}

cl_kernel new_kernel(const struct rig *rig, const char *name)
{
    cl_kernel kernel = clCreateKernel(rig->program, name, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig->buffer));
    return kernel;
}

struct rig rig_on(cl_device_id device)
{
    struct rig rig = {.device = device};
    cl_int zeros[ITEMS] = {0};

    OK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &rig.platform, NULL));
    rig.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    rig.queue = new_queue(&rig, 0);
    rig.program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(rig.program, 0, NULL, NULL, NULL, NULL));
    rig.buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL);
    rig.add = new_kernel(&rig, "add");
    return rig;
}

struct rig rig_open(void)
{
    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    return rig_on(device);
}

static const size_t items = ITEMS;

void launch(const struct rig *rig, int times)
{
    for (int i = 0; i < times; i++)
        OK(clEnqueueNDRangeKernel(rig->queue, rig->add, 1, NULL, &items, NULL, 0, NULL, NULL));
}

cl_event launch_after(const struct rig *rig, cl_command_queue queue, cl_event gate)
{
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, rig->add, 1, NULL, &items, NULL, gate ? 1 : 0,
                              gate ? &gate : NULL, &event));
    return event;
}

void expect_launches(const struct rig *rig, int count)
{
    cl_int counts[ITEMS];
    OK(clEnqueueReadBuffer(rig->queue, rig->buffer, CL_TRUE, 0, BYTES, counts, 0, NULL, NULL));
    EXPECT(counts[ITEMS - 1] == count);
}

cl_int status_of(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

void sleep_ms(long ms)
{
    EXPECT(nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL) == 0);
}

void print_memory(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    char sizes[128], *resident;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fgets(sizes, sizeof sizes, file) && fclose(file) == 0);
    (void)strtol(sizes, &resident, 10);
    printf("heap %zu\nresident %ld\n", (size_t)heap.uordblks + (size_t)heap.hblkhd,
           strtol(resident, NULL, 10) * sysconf(_SC_PAGESIZE));
}
