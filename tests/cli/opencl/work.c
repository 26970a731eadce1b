/* Work whose counts and sizes are known. */
#include "rig.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((const size_t[]){__VA_ARGS__})

void kernels(char **words)
{
    struct rig rig = rig_open();
    cl_kernel idle = new_kernel(&rig, "idle"), share = new_kernel(&rig, "share");

    launch(&rig, 3);
    OK(clEnqueueNDRangeKernel(rig.queue, idle, 3, NULL, SIZES(8, 6, 4), SIZES(4, 3, 2), NO_EVENTS));
    OK(clEnqueueTask(rig.queue, new_kernel(&rig, words[0]), NO_EVENTS));
    for (size_t bytes = 1024; bytes <= 2048; bytes *= 2) {
        OK(clSetKernelArg(share, 1, bytes, NULL));
        OK(clEnqueueNDRangeKernel(rig.queue, share, 2, NULL, SIZES(2, 2), SIZES(1, 1), NO_EVENTS));
    }
    EXPECT(clEnqueueNDRangeKernel(rig.queue, idle, 0, NULL, NULL, NULL, NO_EVENTS) ==
           CL_INVALID_WORK_DIMENSION);
    OK(clEnqueueMarkerWithWaitList(rig.queue, NO_EVENTS));
    OK(clEnqueueBarrierWithWaitList(rig.queue, NO_EVENTS));
    OK(clFlush(rig.queue));
    OK(clFinish(rig.queue));
    expect_launches(&rig, 3);
}

void transfers(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    cl_command_queue queue = rig.queue;
    cl_mem a = rig.buffer, b = clCreateBuffer(rig.context, 0, 1000, NULL, NULL);
    const size_t *zero = SIZES(0, 0, 0);
    char host[BYTES] = "sent", back[BYTES];

    OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 100, host, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, b, host, 4, 0, 1000, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 50, NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, b, CL_TRUE, 0, 20, back, NO_EVENTS));
    EXPECT(strcmp(back, "sent") == 0);
    OK(clEnqueueWriteBufferRect(queue, a, CL_TRUE, zero, zero, SIZES(4, 3, 2), 0, 0, 0, 0, host,
                                NO_EVENTS));
    OK(clEnqueueCopyBufferRect(queue, a, b, zero, zero, SIZES(5, 3, 2), 0, 0, 0, 0, NO_EVENTS));
    OK(clEnqueueReadBufferRect(queue, b, CL_TRUE, zero, zero, SIZES(6, 3, 2), 0, 0, 0, 0, back,
                               NO_EVENTS));
    void *first = clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_READ, 0, 128, NO_EVENTS, NULL);
    void *second = clEnqueueMapBuffer(queue, b, CL_FALSE, CL_MAP_READ, 512, 64, NO_EVENTS, NULL);
    OK(clEnqueueUnmapMemObject(queue, b, first, NO_EVENTS));
    OK(clEnqueueUnmapMemObject(queue, b, second, NO_EVENTS));
    OK(clEnqueueMigrateMemObjects(queue, 2, (cl_mem[]){a, b}, 0, NO_EVENTS));
    OK(clFinish(queue));
    OK(clReleaseMemObject(
        clCreateSubBuffer(b, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(0, 8), NULL)));
}

void images(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    cl_command_queue queue = rig.queue;
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem a = clCreateImage(rig.context, 0, &format, &shape, NULL, NULL);
    cl_mem b = clCreateImage2D(rig.context, 0, &format, 8, 16, 0, NULL, NULL);
    const size_t *zero = SIZES(0, 0, 0);
    cl_uint host[ITEMS] = {0};
    size_t row;

    OK(clEnqueueFillImage(queue, a, host, zero, SIZES(8, 8, 1), NO_EVENTS));
    OK(clEnqueueWriteImage(queue, a, CL_TRUE, zero, SIZES(1, 2, 1), 0, 0, host, NO_EVENTS));
    OK(clEnqueueCopyImage(queue, a, b, zero, zero, SIZES(2, 2, 1), NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(queue, a, rig.buffer, zero, SIZES(3, 2, 1), 0, NO_EVENTS));
    OK(clEnqueueCopyBufferToImage(queue, rig.buffer, b, 0, zero, SIZES(4, 2, 1), NO_EVENTS));
    OK(clEnqueueReadImage(queue, b, CL_TRUE, zero, SIZES(5, 2, 1), 0, 0, host, NO_EVENTS));
    void *mapped = clEnqueueMapImage(queue, a, CL_TRUE, CL_MAP_READ, zero, SIZES(6, 2, 1), &row,
                                     NULL, NO_EVENTS, NULL);
    OK(clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
    OK(clFinish(queue));
}

void shared_memory(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    char *shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 4096, 0), host[BYTES] = "sent";

    EXPECT(shared);
    OK(clEnqueueSVMMemFill(rig.queue, shared, host, 4, 4096, NO_EVENTS));
    OK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, shared, host, 100, NO_EVENTS));
    OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, shared, 200, NO_EVENTS));
    EXPECT(strcmp(shared, "sent") == 0);
    OK(clEnqueueSVMUnmap(rig.queue, shared, NO_EVENTS));
    OK(clFinish(rig.queue));
    clSVMFree(rig.context, shared);
}

static void launch_when_built(cl_program program, void *rig)
{
    (void)program;
    launch(rig, 1);
}

void builds(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    const char *text = "kernel void one() {} kernel void two() {}";
    cl_program part = clCreateProgramWithSource(rig.context, 1, &text, NULL, NULL);
    cl_kernel both[2];

    OK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, launch_when_built, &rig));
    cl_program whole = clLinkProgram(rig.context, 0, NULL, NULL, 1, &part, NULL, NULL, NULL);
    OK(clCreateKernelsInProgram(whole, 2, both, NULL));
    EXPECT(!clCreateKernel(whole, "three", NULL));
    expect_launches(&rig, 1);
}

enum {
    THREADS = 6,
    ROUNDS = 250,
};

static void *launch_on_two_queues(void *shared)
{
    const struct rig *rig = shared;
    cl_command_queue own = new_queue(rig, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

    for (int round = 0; round < ROUNDS; round++) {
        cl_event first = launch_after(rig, rig->queue, NULL);
        cl_event second = launch_after(rig, own, first);
        if (round % 7 == 0)
            OK(clWaitForEvents(1, &second));
        OK(clReleaseEvent(first));
        OK(clReleaseEvent(second));
    }
    OK(clFinish(own));
    OK(clReleaseCommandQueue(own));
    return NULL;
}

void threads(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    pthread_t started[THREADS];

    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&started[i], NULL, launch_on_two_queues, &rig) == 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(started[i], NULL) == 0);
    expect_launches(&rig, 2 * THREADS * ROUNDS);
}

/* One launch on the second device, two on the first, and three on a part of the second. */
void devices(char **words)
{
    (void)words;
    cl_platform_id platform;
    cl_device_id two[2], part;
    cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};

    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, two, NULL));
    OK(clCreateSubDevices(two[1], one_unit, 1, &part, NULL));
    cl_device_id in_turn[] = {two[1], two[0], part};
    for (int i = 0; i < 3; i++) {
        struct rig rig = rig_on(in_turn[i]);
        launch(&rig, i + 1);
        expect_launches(&rig, i + 1);
    }
}

void launches(char **words)
{
    struct rig rig = rig_open();
    int count = (int)strtol(words[0], NULL, 10);
    launch(&rig, count);
    expect_launches(&rig, count);
}

/* Kernels and queues come and go, and their handles with them. */
void churn(char **words)
{
    struct rig rig = rig_open();
    long rounds = strtol(words[0], NULL, 10);

    for (int half = 0; half < 2; half++) {
        for (long round = 0; round < rounds / 2; round++) {
            cl_command_queue queue = new_queue(&rig, 0);
            cl_kernel kernel = new_kernel(&rig, round % 2 ? "idle" : "add");
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(ITEMS), NULL, NO_EVENTS));
            OK(clReleaseKernel(kernel));
            OK(clFinish(queue));
            OK(clReleaseCommandQueue(queue));
        }
        print_memory();
    }
}
