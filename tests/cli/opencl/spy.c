/*
 * A layer to lie below the tracer. At exit it prints how many events were made, and how many
 * references to them are left. SPY_ACTS_AS makes the runtime seem to be another:
 *
 *   amd      has AMD's device attributes, and clCreateCommandQueueWithPropertiesKHR
 *   future   has a revision of command buffers that nobody knows
 *   nested   implements clFinish with calls to the loader
 *   prolific gives every launch a kernel of another name
 *   untimed  refuses queues with profiling
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "answer.h"

cl_int clGetLayerInfo(cl_uint what, size_t room, void *value, size_t *size);
cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *layer_count,
                   const cl_icd_dispatch **layer);

static const cl_icd_dispatch *next;
static atomic_long events, references;
static cl_int (*next_replay)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *,
                             cl_event *);

static bool acts_as(const char *role)
{
    const char *chosen = getenv("SPY_ACTS_AS");
    return chosen && strcmp(chosen, role) == 0;
}

static cl_int counted(cl_int status, const cl_event *event)
{
    events += status == CL_SUCCESS && event;
    references += status == CL_SUCCESS && event;
    return status;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *waits, cl_event *event)
{
    return counted(next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                count, waits, event),
                   event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *host, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    return counted(
        next->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, count, waits, event),
        event);
}

static cl_int marker(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    return counted(next->clEnqueueMarkerWithWaitList(queue, count, waits, event), event);
}

static cl_int replay(cl_uint queue_count, cl_command_queue *queues, void *buffer, cl_uint count,
                     const cl_event *waits, cl_event *event)
{
    return counted(next_replay(queue_count, queues, buffer, count, waits, event), event);
}

static cl_int retain(cl_event event)
{
    references++;
    return next->clRetainEvent(event);
}

static cl_int release(cl_event event)
{
    references--;
    return next->clReleaseEvent(event);
}

static cl_int finish(cl_command_queue queue)
{
    cl_int status = acts_as("nested") ? clFlush(queue) : CL_SUCCESS;
    return status == CL_SUCCESS ? next->clFinish(queue) : status;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    if (!acts_as("untimed") || !(properties & CL_QUEUE_PROFILING_ENABLE))
        return next->clCreateCommandQueue(context, device, properties, status);
    if (status)
        *status = CL_INVALID_QUEUE_PROPERTIES;
    return NULL;
}

static cl_command_queue create_queue_from_list(cl_context context, cl_device_id device,
                                               const cl_queue_properties *list, cl_int *status)
{
    if (!list || list[0] != CL_QUEUE_PROPERTIES || !(list[1] & CL_QUEUE_ON_DEVICE))
        return next->clCreateCommandQueueWithProperties(context, device, list, status);
    printf("a queue on the device with flags %d\n", (int)list[1]);
    if (status)
        *status = CL_INVALID_QUEUE_PROPERTIES;
    return NULL;
}

static cl_int device_info(cl_device_id device, cl_device_info what, size_t room, void *value,
                          size_t *size)
{
    static const char extensions[] = "cl_amd_device_attribute_query", board[] = "Radeon\nPro";
    static const cl_uchar topology[24] = {1, [21] = 0xc3, 0, 1};
    static const cl_uint wave = 32;
    static const cl_name_version revision = {CL_MAKE_VERSION(2, 0, 0), "cl_khr_command_buffer"};

    if (acts_as("future") && what == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        return answer(&revision, sizeof revision, room, value, size);
    switch (acts_as("amd") ? what : 0) {
    case CL_DEVICE_EXTENSIONS:
        return answer(extensions, sizeof extensions, room, value, size);
    case CL_DEVICE_BOARD_NAME_AMD:
        return answer(board, sizeof board, room, value, size);
    case CL_DEVICE_TOPOLOGY_AMD:
        return answer(topology, sizeof topology, room, value, size);
    case CL_DEVICE_WAVEFRONT_WIDTH_AMD:
        return answer(&wave, sizeof wave, room, value, size);
    default:
        return next->clGetDeviceInfo(device, what, room, value, size);
    }
}

static cl_int kernel_info(cl_kernel kernel, cl_kernel_info what, size_t room, void *value,
                          size_t *size)
{
    char name[32];
    if (!acts_as("prolific") || what != CL_KERNEL_FUNCTION_NAME)
        return next->clGetKernelInfo(kernel, what, room, value, size);
    (void)snprintf(name, sizeof name, "kernel_%ld", events);
    return answer(name, strlen(name) + 1, room, value, size);
}

static void *find_function(cl_platform_id platform, const char *name)
{
    if (acts_as("amd") && strcmp(name, "clCreateCommandQueueWithPropertiesKHR") == 0)
        return create_queue_from_list;
    void *function = next->clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!function || strcmp(name, "clEnqueueCommandBufferKHR") != 0)
        return function;
    next_replay = function;
    return replay;
}

cl_int clGetLayerInfo(cl_uint what, size_t room, void *value, size_t *size)
{
    const cl_uint asks_version = 0x4240, version = 100;
    return what == asks_version ? answer(&version, sizeof version, room, value, size)
                                : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *layer_count,
                   const cl_icd_dispatch **layer)
{
    static const cl_icd_dispatch hooks = {
        .clEnqueueNDRangeKernel = launch,
        .clEnqueueReadBuffer = read_buffer,
        .clEnqueueMarkerWithWaitList = marker,
        .clRetainEvent = retain,
        .clReleaseEvent = release,
        .clFinish = finish,
        .clCreateCommandQueue = create_queue,
        .clGetKernelInfo = kernel_info,
        .clGetDeviceInfo = device_info,
        .clGetExtensionFunctionAddressForPlatform = find_function,
    };
    const cl_uint known = sizeof hooks / sizeof(void *);

    next = target;
    *layer_count = count < known ? count : known;
    *layer = &hooks;
    return CL_SUCCESS;
}

__attribute__((destructor)) static void report(void)
{
    printf("events %ld\nreferences %ld\n", events, references);
}
