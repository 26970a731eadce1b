// Copies and fills in every way that HIP does differently. For each call that asks for one, it
// prints the direction, the bytes and the kind of host memory. The arguments name the parts to run,
// and each part begins with a line of its name and the time.
#include "check.h"

#include <hip/hip_runtime.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define ASK(direction, bytes, memory, call)                        \
    do {                                                           \
        CHECK(call);                                               \
        printf("%s %zu %s\n", direction, (size_t)(bytes), memory); \
    } while (0)

__device__ int table[300];

extern "C" __global__ void first(int *out)
{
    *out = table[0];
}
extern "C" __global__ void second(int *out)
{
    *out = 2;
}
extern "C" __global__ void third(int *out)
{
    *out = 3;
}
extern "C" __global__ void allocating(int **out)
{
    *out = (int *)malloc(4);
}

static const size_t MOST = (33 << 20) + 3;
static const size_t SIZES[] = {24, 1001, 1 << 16, MOST};
static char *device, *other, *pinned, *pageable;
static hipStream_t stream;

static void linear()
{
    for (size_t n : SIZES) {
        for (char *host : {pageable, pinned}) {
            const char *memory = host == pinned ? "pinned" : "pageable";
            memset(host, (char)n, n);
            ASK("to_device", n, memory, hipMemcpy(device, host, n, hipMemcpyHostToDevice));
            memset(host, 99, n);
            ASK("to_host", n, memory, hipMemcpy(host, device, n, hipMemcpyDeviceToHost));
            if (host[0] != (char)n || host[n - 1] != (char)n)
                exit(2);
            ASK("to_device", n, memory, hipMemcpyAsync(device, host, n, hipMemcpyDefault, stream));
            ASK("to_host", n, memory, hipMemcpyAsync(host, device, n, hipMemcpyDefault, stream));
            CHECK(hipStreamSynchronize(stream));
        }
        ASK("on_device", n, "-", hipMemcpy(other, device, n, hipMemcpyDeviceToDevice));
        ASK("on_device", n - 1, "-",
            hipMemcpyAsync(other + 1, device, n - 1, hipMemcpyDefault, stream));
        ASK("on_host", n, "pageable", hipMemcpy(pageable, pinned, n, hipMemcpyHostToHost));
        ASK("fill", n, "-", hipMemset(device, 1, n));
        ASK("fill", n - 3, "-", hipMemsetAsync(device + 3, 1, n - 3, stream));
    }
    ASK("fill", 4 * 77, "-", hipMemsetD32(device + 4, 5, 77));
    ASK("to_host", 512, "pinned", hipMemcpyDtoH(pinned, device, 512));
}

static void rows()
{
    for (size_t width : {100, 4096}) {
        size_t n = width * 30;
        for (char *host : {pageable, pinned}) {
            const char *memory = host == pinned ? "pinned" : "pageable";
            ASK("to_device", n, memory,
                hipMemcpy2D(device, 8192, host, 4352, width, 30, hipMemcpyHostToDevice));
            ASK("to_host", n, memory,
                hipMemcpy2DAsync(host, 4352, device, 8192, width, 30, hipMemcpyDeviceToHost,
                                 stream));
        }
        ASK("on_device", n, "-",
            hipMemcpy2D(other, 4352, device, 8192, width, 30, hipMemcpyDeviceToDevice));
        ASK("fill", n, "-", hipMemset2D(device, 8192, 7, width, 30));
    }
}

static void kinds_of_memory()
{
    ASK("to_host", 800, "pinned", hipMemcpyFromSymbol(pinned, table, 800, 400));
    ASK("on_device", 64, "-", hipMemcpyToSymbol(table, device, 64, 0, hipMemcpyDeviceToDevice));

    size_t n = 3 << 20;
    char *managed;
    CHECK(hipMallocManaged(&managed, n));
    ASK("to_device", n, "pageable", hipMemcpy(managed, pageable, n, hipMemcpyHostToDevice));
    ASK("to_host", n, "pinned", hipMemcpy(pinned, managed, n, hipMemcpyDefault));
    ASK("on_device", n, "-", hipMemcpy(device, managed, n, hipMemcpyDefault));
    ASK("fill", n, "-", hipMemset(managed, 0, n));

    CHECK(hipHostRegister(pageable, n, 0));
    ASK("to_device", n - 64, "pinned", hipMemcpy(device, pageable + 64, n - 64, hipMemcpyDefault));
    CHECK(hipHostUnregister(pageable));
    ASK("to_device", n, "pageable", hipMemcpy(device, pageable, n, hipMemcpyDefault));
}

static void peers()
{
    char *far;
    CHECK(hipSetDevice(1));
    CHECK(hipMalloc(&far, MOST));
    ASK("to_device", 1 << 20, "pinned", hipMemcpy(far, pinned, 1 << 20, hipMemcpyDefault));
    CHECK(hipSetDevice(0));
    for (size_t n : {(size_t)1000, (size_t)9 << 20}) {
        ASK("peer_0_1", n, "-", hipMemcpyPeer(far, 1, device, 0, n));
        ASK("peer_1_0", n, "-", hipMemcpyAsync(device, far, n, hipMemcpyDeviceToDevice, stream));
    }
}

static void replay(int times)
{
    hipGraph_t graph;
    hipGraphExec_t runnable;
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
    for (int i = 0; i < times; i++)
        CHECK(hipGraphLaunch(runnable, stream));
    CHECK(hipStreamSynchronize(stream));
}

// What it prints is done in each of three replays.
static void graph()
{
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (size_t n : {1001, 1 << 16, 3 << 20}) {
        ASK("to_device", n, "-", hipMemcpyAsync(device, pinned, n, hipMemcpyHostToDevice, stream));
        ASK("fill", n, "-", hipMemsetAsync(other, 0, n, stream));
        first<<<1, 64, 0, stream>>>((int *)device);
        ASK("on_device", n, "-", hipMemcpyAsync(other, device, n, hipMemcpyDefault, stream));
        ASK("on_device", n, "-", hipMemcpyAsync(other + 1, device, n, hipMemcpyDefault, stream));
        ASK("to_host", n, "-", hipMemcpyAsync(pinned, other, n, hipMemcpyDeviceToHost, stream));
    }
    int version;
    CHECK(hipRuntimeGetVersion(&version));
    if (version >= 60300000) // 6.1 cannot capture it
        ASK("fill", 96 * 30, "-", hipMemset2DAsync(device, 8192, 7, 96, 30, stream));
    ASK("on_device", 100 * 30, "-",
        hipMemcpy2DAsync(other, 4352, device, 8192, 100, 30, hipMemcpyDeviceToDevice, stream));
    replay(3);
}

// The runtime runs kernels and fills of its own here, and one copy fails.
static void nothing_asked()
{
    allocating<<<1, 1>>>((int **)device);
    void *arguments[] = {&device};
    CHECK(
        hipLaunchCooperativeKernel((const void *)second, dim3(2), dim3(64), arguments, 0, stream));
    CHECK(hipStreamWriteValue32(stream, pinned, 1, 0));
    if (hipMemcpy(nullptr, pageable, 100, hipMemcpyHostToDevice) == hipSuccess)
        exit(2);
    CHECK(hipMemcpy(device, pageable, 0, hipMemcpyHostToDevice));
}

// It prints the nanoseconds between two events around a copy.
static void events()
{
    hipEvent_t before, after;
    float ms;
    CHECK(hipEventCreate(&before));
    CHECK(hipEventCreate(&after));
    CHECK(hipEventRecord(before, stream));
    CHECK(hipMemcpyAsync(device, pinned, MOST, hipMemcpyHostToDevice, stream));
    CHECK(hipEventRecord(after, stream));
    CHECK(hipEventSynchronize(after));
    CHECK(hipEventElapsedTime(&ms, before, after));
    printf("%.0f\n", ms * 1e6);
}

static hsa_agent_t owner(void *address)
{
    hsa_amd_pointer_info_t info = {sizeof info};
    hsa_amd_pointer_info(address, &info, nullptr, nullptr, nullptr);
    return info.agentOwner;
}

static void copy_with_hsa(char *to, char *from, size_t bytes, hsa_signal_t signal)
{
    if (hsa_amd_memory_async_copy(to, owner(to), from, owner(from), bytes, 0, nullptr, signal))
        exit(2);
}

static void await(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED))
        continue;
}

// One signal counts two copies, and then times a third. It prints that time in nanoseconds.
static void own_signal()
{
    hsa_signal_t signal;
    hsa_signal_create(2, 0, nullptr, &signal);
    hsa_amd_profiling_async_copy_enable(false);
    copy_with_hsa(device, pinned, 1000, signal);
    copy_with_hsa(pinned, other, 2000, signal);
    await(signal);

    hsa_amd_profiling_async_copy_enable(true);
    hsa_signal_store_relaxed(signal, 1);
    copy_with_hsa(other, device, 3 << 20, signal);
    await(signal);
    hsa_amd_profiling_async_copy_time_t time = {};
    uint64_t frequency;
    hsa_amd_profiling_get_async_copy_time(signal, &time);
    hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
    printf("%.0f\n", (time.end - time.start) * 1e9 / frequency);
    hsa_signal_destroy(signal);
}

// As OpenMP's runtime does: it locks the host's memory, and names the GPU for both sides.
static void locked()
{
    hsa_signal_t signal;
    hsa_agent_t gpu = owner(device);
    void *alias;
    if (hsa_signal_create(1, 0, nullptr, &signal) ||
        hsa_amd_memory_lock(pageable + (33 << 20), 8192, nullptr, 0, &alias) ||
        hsa_amd_memory_async_copy(device, gpu, alias, gpu, 5000, 0, nullptr, signal))
        exit(2);
    await(signal);
    hsa_signal_store_relaxed(signal, 1);
    if (hsa_amd_memory_async_copy(alias, gpu, other, gpu, 6000, 0, nullptr, signal))
        exit(2);
    await(signal);
    hsa_amd_memory_unlock(pageable + (33 << 20));
    hsa_signal_destroy(signal);
}

static void blocking()
{
    if (hsa_memory_copy(device, pageable, 7000) || hsa_memory_copy(pinned, device, 8000) ||
        hsa_memory_copy(pinned, pageable, 100) || hsa_amd_memory_fill(other, 1, 2500))
        exit(2);
}

// Threads with streams of their own, which share queues, and then a graph of 90 kernels.
static void kernels()
{
    std::vector<std::thread> threads;
    for (unsigned t = 1; t <= 6; t++)
        threads.emplace_back([t] {
            hipStream_t own;
            CHECK(hipStreamCreate(&own));
            for (int i = 0; i < 200; i++)
                third<<<dim3(t, 2, 3), dim3(8, 4, 2), 64 * t, own>>>((int *)device);
            CHECK(hipStreamDestroy(own));
        });
    for (std::thread &thread : threads)
        thread.join();
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int i = 0; i < 45; i++) {
        first<<<1, 64, 0, stream>>>((int *)device);
        second<<<2, 64, 0, stream>>>((int *)device);
    }
    replay(10);
}

// Its first call starts the runtime.
static void start()
{
    ASK("to_device", 1200, "pageable", hipMemcpyToSymbol(table, pageable, 1200));
    CHECK(hipMalloc(&device, MOST));
    CHECK(hipMalloc(&other, MOST));
    CHECK(hipHostMalloc(&pinned, MOST));
    CHECK(hipStreamCreate(&stream));
}

// The pause keeps the parts apart in spite of any error of the clocks.
static void print_time(const char *part)
{
    timespec now;
    usleep(1000);
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    printf("# %s %lld\n", part, now.tv_sec * 1000000000LL + now.tv_nsec);
    fflush(stdout);
    usleep(1000);
}

int main(int count, char **words)
{
    std::map<std::string, void (*)()> parts = {
        {"start", start},         {"linear", linear},          {"rows", rows},
        {"peers", peers},         {"memory", kinds_of_memory}, {"graph", graph},
        {"events", events},       {"nothing", nothing_asked},  {"signal", own_signal},
        {"kernels", kernels},     {"locked", locked},          {"blocking", blocking},
        {"die", [] { _Exit(0); }}};
    pageable = (char *)aligned_alloc(4096, 34 << 20);
    for (int i = 1; i < count; i++) {
        print_time(words[i]);
        parts.at(words[i])();
        CHECK(hipDeviceSynchronize());
    }
}
