// Usage: dispatches SCENARIO [NUMBER]
#include "../check.h"

#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" __global__ void quick()
{
}
extern "C" __global__ void slow()
{
}

extern "C" __global__ void roomy(int *out, int at)
{
    __shared__ int fixed[256];
    volatile int spilled[100];
    spilled[at] = fixed[threadIdx.x] = at;
    __syncthreads();
    *out = fixed[at] + spilled[at + 1];
}

static int number;
static char **words;

static void launch(int count, hipStream_t stream = nullptr, int first = 0)
{
    for (int turn = 1; turn <= count; turn++)
        quick<<<first + turn, 1, 0, stream>>>();
}

static void shapes()
{
    roomy<<<dim3(5, 6, 7), dim3(8, 4, 2), 4096>>>(nullptr, 0);
    slow<<<dim3(3, 2), 64>>>();
    CHECK(hipLaunchCooperativeKernel((const void *)quick, dim3(2), dim3(64), nullptr, 0, nullptr));
    hipStream_t masked, urgent;
    const uint32_t mask = 0xf;
    CHECK(hipExtStreamCreateWithCUMask(&masked, 1, &mask));
    CHECK(hipStreamCreateWithPriority(&urgent, 0, -1));
    launch(2, masked);
    launch(2, urgent, 2);
    CHECK(hipStreamDestroy(masked));
    CHECK(hipStreamDestroy(urgent));
    CHECK(hipDeviceSynchronize());
}

static void events()
{
    hipEvent_t start, stop;
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&stop));
    for (int turn = 1; turn <= 100; turn++) {
        hipExtLaunchKernelGGL(turn % 25 ? quick : slow, turn, 1, 0, nullptr, start, stop, 0);
        if (turn % 25)
            continue;
        float ms;
        CHECK(hipEventSynchronize(stop));
        CHECK(hipEventElapsedTime(&ms, start, stop));
        printf("%f\n", ms);
    }
}

// Thread t launches grids from 1000 t + 1 on. More threads than queues have to share them.
static void threads()
{
    std::vector<std::thread> all;
    int gpus;
    CHECK(hipGetDeviceCount(&gpus));
    for (int t = 0; t < 12; t++)
        all.emplace_back([=] {
            hipStream_t stream;
            CHECK(hipSetDevice(t % gpus));
            CHECK(hipStreamCreate(&stream));
            launch(number, stream, 1000 * t);
            CHECK(hipStreamSynchronize(stream));
            CHECK(hipStreamDestroy(stream));
        });
    for (std::thread &thread : all)
        thread.join();
}

static void far_ahead()
{
    launch(number);
    CHECK(hipDeviceSynchronize());
}

static void replays()
{
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t runnable;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    launch(600, stream);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
    for (int turn = 0; turn < number; turn++)
        CHECK(hipGraphLaunch(runnable, stream));
    CHECK(hipStreamSynchronize(stream));
}

// A callback holds the stream up until all has been submitted.
static void behind_a_gate(void (*submit)(hipStream_t))
{
    static std::atomic<bool> is_open;
    hipStream_t stream;
    hipEvent_t event;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipEventCreate(&event));
    launch(1, stream);
    for (int turn = 0; turn < 12; turn++) {
        CHECK(hipEventRecord(event, stream));
        CHECK(hipEventSynchronize(event));
    }
    auto hold = [](hipStream_t, hipError_t, void *) {
        while (!is_open)
            usleep(100);
    };
    CHECK(hipStreamAddCallback(stream, hold, nullptr, 0));
    submit(stream);
    is_open = true;
    CHECK(hipStreamSynchronize(stream));
}

static void gated_kernels()
{
    behind_a_gate([](hipStream_t stream) { launch(number, stream, 1); });
}

static void gated_events()
{
    behind_a_gate([](hipStream_t stream) {
        for (int turn = 1; turn <= number; turn++) {
            hipEvent_t event;
            CHECK(hipEventCreate(&event));
            launch(1, stream, turn);
            CHECK(hipEventRecord(event, stream));
        }
    });
}

// Prints the KiB of anonymous memory after each of four equal shares of the launches.
static void long_run()
{
    for (int share = 0; share < 4; share++) {
        for (int turn = 0; turn < number / 4000; turn++)
            launch(1000);
        CHECK(hipDeviceSynchronize());
        std::ifstream status("/proc/self/status");
        std::string word;
        while (status >> word && word != "RssAnon:")
            continue;
        status >> word;
        puts(word.c_str());
    }
}

static void killed_after_a_wait()
{
    far_ahead();
    raise(SIGKILL);
}

static void killed_after_a_query()
{
    hipEvent_t event;
    CHECK(hipEventCreate(&event));
    launch(number);
    CHECK(hipEventRecord(event, nullptr));
    while (hipEventQuery(event) != hipSuccess)
        continue;
    raise(SIGKILL);
}

static void exit_without_waiting()
{
    launch(number);
    exit(7);
}

static void forks()
{
    for (int turn = 0; turn < 10; turn++) {
        launch(number, nullptr, turn * number);
        pid_t child = fork();
        if (child == 0)
            _exit(5);
        int status;
        if (waitpid(child, &status, 0) != child || status != 5 << 8)
            _exit(1);
    }
    CHECK(hipDeviceSynchronize());
}

static void runs_itself()
{
    far_ahead();
    execl(words[0], words[0], "far_ahead", "2", nullptr);
}

// The handler is registered before the runtime starts, and so runs after the tracer's.
static void launches_at_exit()
{
    atexit(far_ahead);
    far_ahead();
}

#define SCENARIO(name) \
    {                  \
#name, name    \
    }

int main(int count, char **given)
{
    const std::map<std::string, void (*)()> scenarios = {
        SCENARIO(shapes),
        SCENARIO(events),
        SCENARIO(threads),
        SCENARIO(far_ahead),
        SCENARIO(replays),
        SCENARIO(gated_kernels),
        SCENARIO(gated_events),
        SCENARIO(long_run),
        SCENARIO(killed_after_a_wait),
        SCENARIO(killed_after_a_query),
        SCENARIO(exit_without_waiting),
        SCENARIO(forks),
        SCENARIO(runs_itself),
        SCENARIO(launches_at_exit),
    };
    words = given;
    number = count > 2 ? atoi(words[2]) : 1;
    scenarios.at(words[1])();
}
