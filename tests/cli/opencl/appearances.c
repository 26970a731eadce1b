/* Prints what a program can see, to be compared with a run without the tracer. */
#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define LIST(...) ((const cl_queue_properties[]){__VA_ARGS__})

static cl_int times_status(cl_event event)
{
    cl_ulong ns;
    return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof ns, &ns, NULL);
}

static void print_queue(const struct rig *rig, cl_command_queue queue, cl_int status)
{
    cl_queue_properties flags, list[8];
    size_t size = 0;

    printf("made %d", status);
    if (queue) {
        OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
        status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
        printf(", flags %d, list %d:", (int)flags, status);
        for (size_t i = 0; i < size / sizeof *list; i++)
            printf(" %d", (int)list[i]);
        printf(", cramped %d",
               clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 1, list, NULL));

        cl_event event = launch_after(rig, queue, NULL);
        OK(clFinish(queue));
        printf(", times %d", times_status(event));
        OK(clReleaseCommandQueue(queue));
        printf(", after release %d", times_status(event));
        OK(clReleaseEvent(event));
    }
    printf("\n");
}

static void print_queues(const struct rig *rig)
{
    const cl_queue_properties *lists[] = {
        NULL,
        LIST(0),
        LIST(CL_QUEUE_PROPERTIES, 0, 0),
        LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0),
        LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0),
        LIST(12345, 1, 0),
    };
    __typeof__(clCreateCommandQueueWithProperties) *makers[] = {
        clCreateCommandQueueWithProperties,
        clGetExtensionFunctionAddressForPlatform(rig->platform,
                                                 "clCreateCommandQueueWithPropertiesKHR"),
    };
    cl_int status;

    for (size_t m = 0; m < 2 && makers[m]; m++) {
        for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
            cl_command_queue queue = makers[m](rig->context, rig->device, lists[i], &status);
            print_queue(rig, queue, status);
        }
    }
    if (makers[1]) /* some releases of PoCL would exit, but they lack this function */
        (void)makers[1](rig->context, rig->device, LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE, 0),
                        NULL);
    for (cl_command_queue_properties flags = 0; flags < 4; flags++) {
        cl_command_queue queue = clCreateCommandQueue(rig->context, rig->device, flags, &status);
        print_queue(rig, queue, status);
    }
}

static cl_uint references(cl_event event)
{
    cl_uint count;
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void print_references(const struct rig *rig)
{
    cl_event gate = clCreateUserEvent(rig->context, NULL);
    cl_event event = launch_after(rig, rig->queue, gate);

    printf("references while waiting %u", references(event));
    sleep_ms(20);
    OK(clRetainEvent(event));
    printf(", retained %u\n", references(event));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    launch(rig, 1); /* a buffer holds on to its last event */
    OK(clFinish(rig->queue));
    /* The runtime lets go of its own a little later. */
    for (int tries = 0; references(event) != 2; tries++) {
        EXPECT(tries < 5000);
        sleep_ms(1);
    }
}

/* Enough calls to make the tracer's file grow. */
static void expect_errno_kept(const struct rig *rig)
{
    for (int i = 0; i < 2000; i++) {
        errno = EDOM;
        OK(clFlush(rig->queue));
        EXPECT(errno == EDOM);
    }
}

static void print_process(void)
{
    struct sigaction action;
    sigset_t blocked;

    EXPECT(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0);
    printf("free descriptor %d, blocked or ignored:", open("/dev/null", O_RDONLY));
    for (int number = 1; number < 32; number++)
        if (sigismember(&blocked, number) ||
            (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN))
            printf(" %d", number);
    printf("\n");
}

void appearances(char **words)
{
    (void)words;
    printf("errno at the start %d\n", errno);
    struct rig rig = rig_open();
    cl_event untouched = NULL;

    print_queues(&rig);
    print_references(&rig);
    printf("refusals %d %d %d %d\n", clFinish(NULL), times_status(NULL), clWaitForEvents(0, NULL),
           clEnqueueNDRangeKernel(rig.queue, rig.add, 0, NULL, NULL, NULL, 0, NULL, &untouched));
    EXPECT(!untouched);
    expect_errno_kept(&rig);
    print_process();
}

void reused_queues(char **words)
{
    (void)words;
    struct rig rig = rig_open();

    OK(clRetainCommandQueue(rig.queue));
    OK(clReleaseCommandQueue(rig.queue));
    for (int round = 0; round < 3000; round++) {
        cl_command_queue_properties asked = round % 3 ? 0 : CL_QUEUE_PROFILING_ENABLE, shown;
        cl_command_queue queue = new_queue(&rig, asked);
        OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof shown, &shown, NULL));
        EXPECT(shown == asked);
        OK(clReleaseCommandQueue(queue));
    }
    cl_event event = launch_after(&rig, rig.queue, NULL);
    OK(clFinish(rig.queue));
    EXPECT(times_status(event) == CL_PROFILING_INFO_NOT_AVAILABLE);
}
