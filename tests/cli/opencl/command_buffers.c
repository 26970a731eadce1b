/* cl_khr_command_buffer, through the functions that are the same in all its revisions so far. */
#include "rig.h"

#include <stdlib.h>

static void *(*create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
static cl_int (*record)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint,
                        const size_t *, const size_t *, const size_t *, cl_uint, const cl_uint *,
                        cl_uint *, void **);
static cl_int (*finalize)(void *), (*retain)(void *), (*release)(void *);
static cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *,
                         cl_event *);

static void *find(const struct rig *rig, const char *name)
{
    void *function = clGetExtensionFunctionAddressForPlatform(rig->platform, name);
    if (!function)
        exit(77);
    return function;
}

static struct rig open_with_extension(void)
{
    struct rig rig = rig_open();
    create = find(&rig, "clCreateCommandBufferKHR");
    record = find(&rig, "clCommandNDRangeKernelKHR");
    finalize = find(&rig, "clFinalizeCommandBufferKHR");
    retain = find(&rig, "clRetainCommandBufferKHR");
    release = find(&rig, "clReleaseCommandBufferKHR");
    enqueue = find(&rig, "clEnqueueCommandBufferKHR");
    return rig;
}

static void *recorded(const struct rig *rig, const cl_kernel *list)
{
    const size_t items = ITEMS;
    void *buffer = create(1, &rig->queue, NULL, NULL);

    EXPECT(buffer);
    for (; *list; list++)
        OK(record(buffer, NULL, NULL, *list, 1, NULL, &items, NULL, 0, NULL, NULL, NULL));
    OK(finalize(buffer));
    return buffer;
}

void replays(char **words)
{
    struct rig rig = open_with_extension();
    cl_kernel idle = new_kernel(&rig, "idle");
    void *first = recorded(&rig, (cl_kernel[]){rig.add, idle, rig.add, NULL});
    void *second = recorded(&rig, (cl_kernel[]){idle, new_kernel(&rig, words[0]), NULL});
    cl_event event;

    OK(retain(first));
    OK(release(first));
    for (int i = 0; i < 3; i++) {
        OK(enqueue(0, NULL, first, 0, NULL, NULL));
        OK(clFinish(rig.queue));
    }
    OK(enqueue(1, &rig.queue, second, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    OK(clReleaseEvent(event));
    expect_launches(&rig, 6);
}

/* The same kernel is launched three times, and then replayed. */
void slow_replay(char **words)
{
    (void)words;
    struct rig rig = open_with_extension();
    rig.add = new_kernel(&rig, "slow");
    launch(&rig, 3);
    OK(enqueue(0, NULL, recorded(&rig, (cl_kernel[]){rig.add, NULL}), 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

void recordings(char **words)
{
    struct rig rig = open_with_extension();
    long cycles = strtol(words[0], NULL, 10);

    print_memory();
    for (long i = 0; i < cycles; i++)
        OK(release(recorded(&rig, (cl_kernel[]){rig.add, NULL})));
    print_memory();
}
