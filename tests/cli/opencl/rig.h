/* What the scenarios share. Each checks its own results, and so also passes without the tracer. */
#ifndef RIG_H
#define RIG_H

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>

enum {
    ITEMS = 64,
    BYTES = ITEMS * sizeof(cl_int),
};

/* `add` counts its launches in each item of `buffer`. */
struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel add;
    cl_mem buffer;
};

_Noreturn void fail(const char *what, const char *file, int line);
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define OK(call) EXPECT((call) == CL_SUCCESS)

struct rig rig_on(cl_device_id device);
struct rig rig_open(void);
cl_command_queue new_queue(const struct rig *rig, cl_command_queue_properties properties);
cl_kernel new_kernel(const struct rig *rig, const char *name);
void launch(const struct rig *rig, int times);
cl_event launch_after(const struct rig *rig, cl_command_queue queue, cl_event gate);
void expect_launches(const struct rig *rig, int count);
cl_int status_of(cl_event event);
void sleep_ms(long ms);
/* Prints "heap BYTES" and "resident BYTES". */
void print_memory(void);

/* `words` are the arguments after the scenario's name. */
typedef void scenario(char **words);
scenario kernels, transfers, images, shared_memory, builds, threads, devices, launches, churn;
scenario ending, stuck, failed, overtaking, late_work;
scenario appearances, reused_queues;
scenario forks, execs, closes_descriptors, limited;
scenario replays, slow_replay, recordings;

#endif
