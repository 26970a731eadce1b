/* Programs that end abruptly, or with work left over. */
#include "rig.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool is(const char *word, const char *choice)
{
    return strcmp(word, choice) == 0;
}

static void die(const char *how)
{
    EXPECT(prctl(PR_SET_DUMPABLE, 0) == 0);
    if (is(how, "abort"))
        abort();
    if (is(how, "_exit"))
        _exit(3);
    if (is(how, "exit"))
        exit(3);
    EXPECT(signal(SIGSEGV, SIG_DFL) != SIG_ERR); /* the handler of PoCL's compiler would return */
    EXPECT(raise(is(how, "fault") ? SIGSEGV : SIGKILL) == 0);
}

static void die_when_called(cl_event event, cl_int status, void *how)
{
    (void)event;
    (void)status;
    die(how);
}

/* Launches 50 kernels, learns in the first word's way that they ran, and dies in the second's. */
void ending(char **words)
{
    struct rig rig = rig_open();
    cl_command_queue other = new_queue(&rig, CL_QUEUE_PROFILING_ENABLE);
    cl_ulong end_ns;

    launch(&rig, 1);
    OK(clFinish(rig.queue));
    if (is(words[0], "rest"))
        sleep_ms(1500); /* longer than the tracer's thread stays */
    launch(&rig, 47);
    cl_event last = launch_after(&rig, other, launch_after(&rig, rig.queue, NULL));
    OK(clFlush(rig.queue));
    OK(clFlush(other));

    if (is(words[0], "finish")) {
        OK(clFinish(other));
    } else if (is(words[0], "wait")) {
        OK(clWaitForEvents(1, &last));
    } else if (is(words[0], "read")) {
        rig.queue = other;
        expect_launches(&rig, 50);
    } else if (is(words[0], "status")) {
        while (status_of(last) != CL_COMPLETE)
            continue;
    } else if (is(words[0], "times")) {
        while (
            clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL))
            continue;
    } else if (is(words[0], "callback")) {
        OK(clSetEventCallback(last, CL_COMPLETE, die_when_called, words[1]));
        sleep_ms(60000);
    } else {
        char go; /* the test sends it once it has seen the records */
        EXPECT(read(STDIN_FILENO, &go, 1) >= 0);
    }
    die(words[1]);
}

void stuck(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    launch(&rig, 2);
    OK(clFinish(rig.queue));
    (void)launch_after(&rig, rig.queue, clCreateUserEvent(rig.context, NULL));
    launch(&rig, 2);
}

void failed(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event doomed = launch_after(&rig, new_queue(&rig, 0), gate);

    OK(clSetUserEventStatus(gate, -1));
    while (status_of(doomed) > CL_COMPLETE)
        continue;
    launch(&rig, 2);
    OK(clFinish(rig.queue));
    die("kill");
}

/* A command passes one that waits for ever. */
void overtaking(char **words)
{
    (void)words;
    struct rig rig = rig_open();
    cl_command_queue queue = new_queue(&rig, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

    (void)launch_after(&rig, queue, clCreateUserEvent(rig.context, NULL));
    cl_event second = launch_after(&rig, queue, NULL);
    OK(clWaitForEvents(1, &second));
    die("kill");
}

static struct rig lasting;

static void launch_at_exit(void)
{
    launch(&lasting, 2);
    expect_launches(&lasting, 3);
}

void late_work(char **words)
{
    (void)words;
    lasting = rig_open();
    EXPECT(atexit(launch_at_exit) == 0);
    launch(&lasting, 1);
    OK(clFinish(lasting.queue));
}
