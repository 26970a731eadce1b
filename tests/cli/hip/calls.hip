// Makes HIP calls, and prints a line of JSON for each that a trace should have. A kernel is known
// by its tag, which is the number of its workgroups.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <malloc.h>
#include <string>
#include <sys/syscall.h>
#include <thread>
#include <time.h>
#include <unistd.h>

extern "C" hipError_t hipLaunchKernel_spt(const void *, dim3, dim3, void **, size_t, hipStream_t);
extern "C" hipError_t hipStreamSynchronize_spt(hipStream_t);

__global__ void tagged()
{
}

static long long now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

template <typename Call> static hipError_t tell(const char *name, int tag, Call call)
{
    long long before = now();
    hipError_t status = call();
    long long after = now();
    printf("{\"name\": \"%s\", \"tag\": %d, \"status\": %d, \"thread\": %ld, \"before\": %lld, "
           "\"after\": %lld}\n",
           name, tag, status, syscall(SYS_gettid), before, after);
    return status;
}

#define TAGGED(tag, name, ...) tell(#name, tag, [&] { return name(__VA_ARGS__); })
#define CALL(name, ...) TAGGED(0, name, __VA_ARGS__)

static void *no_arguments[1];

static void launch(int tag, hipStream_t stream)
{
    TAGGED(tag, hipLaunchKernel, (const void *)tagged, dim3(tag), dim3(64), no_arguments, 0,
           stream);
}

static void launch_with_stop_event(int tag, hipStream_t stream, hipEvent_t stop)
{
    tell("hipExtLaunchKernel", tag, [&] {
        hipExtLaunchKernelGGL(tagged, dim3(tag), dim3(64), 0, stream, nullptr, stop, 0);
        return hipSuccess;
    });
}

static hipStream_t new_stream()
{
    hipStream_t stream;
    CALL(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
    return stream;
}

static hipEvent_t new_event()
{
    hipEvent_t event;
    (void)hipEventCreate(&event);
    return event;
}

static void fact(const char *name, long long value)
{
    printf("{\"fact\": \"%s\", \"value\": %lld}\n", name, value);
}

// As rocBLAS and MIOpen do, with the bundle of code in this program's own file.
static void launch_from_module(hipStream_t stream)
{
    std::ifstream file("/proc/self/exe");
    static std::string image(std::istreambuf_iterator<char>(file), {});
    std::string magic = "__CLANG_OFFLOAD_";
    magic += "BUNDLE__";
    hipModule_t module;
    hipFunction_t kernel;
    CALL(hipModuleLoadData, &module, &image[image.rfind(magic)]);
    (void)hipModuleGetFunction(&kernel, module, "_Z6taggedv");
    TAGGED(7, hipModuleLaunchKernel, kernel, 7, 1, 1, 64, 1, 1, 0, stream, no_arguments, nullptr);
    TAGGED(8, hipExtModuleLaunchKernel, kernel, 8 * 64, 1, 1, 64, 1, 1, 0, stream, no_arguments,
           nullptr, nullptr, nullptr, 0);
}

static void calls()
{
    char host[256] = {};
    void *device, *too_much;
    int number;
    CALL(hipMemcpy, host, host + 128, 64, hipMemcpyDefault); // before the runtime has started
    CALL(hipMalloc, &device, 4096);
    hipStream_t stream = new_stream();
    hipEvent_t event = new_event();

    tell("hipLaunchKernel", 1, [&] {
        tagged<<<1, 64>>>();
        return hipGetLastError();
    });
    launch_with_stop_event(2, stream, event);
    TAGGED(3, hipLaunchCooperativeKernel, (const void *)tagged, dim3(3), dim3(64), no_arguments, 0,
           stream);
    (void)hipConfigureCall(dim3(4), dim3(64), 0, stream);
    TAGGED(4, hipLaunchByPtr, (const void *)tagged);
    launch_from_module(stream);
    CALL(hipEventRecord, event, stream);
    CALL(hipStreamWaitEvent, nullptr, event, 0);
    while (hipEventQuery(event) == hipErrorNotReady)
        (void)hipGetDevice(&number);
    CALL(hipEventSynchronize, event);
    CALL(hipMemcpyAsync, device, host, 200, hipMemcpyHostToDevice, stream);
    CALL(hipMemsetD32Async, device, 7, 16, stream);
    CALL(hipStreamSynchronize, stream);
    CALL(hipMemcpy2D, host, 32, device, 64, 24, 4, hipMemcpyDeviceToHost);
    fact("copied", host[0]);
    std::thread([] { launch(5, nullptr); }).join();

    CALL(hipMalloc, &too_much, size_t(1) << 50);
    fact("last error", hipGetLastError());
    CALL(hipLaunchKernel, (const void *)tagged, dim3(6), dim3(4096), no_arguments, 0, stream);
    fact("last error of a launch", hipGetLastError());
    CALL(hipDeviceSynchronize);
    int after = 0;
    tell("hipEventSynchronize", 0, [&] {
        errno = EDOM;
        hipError_t status = hipEventSynchronize(nullptr);
        after = errno;
        return status;
    });
    fact("errno", after);
}

// The tens of a tag name its stream.
static void streams()
{
    hipStream_t many[6];
    for (hipStream_t &stream : many)
        stream = new_stream();
    for (int turn = 1; turn <= 2; turn++) {
        launch(turn, nullptr);
        for (int i = 0; i < 6; i++)
            launch(10 * (i + 1) + turn, many[i]);
    }
    for (int i = 0; i < 3; i++) { // the allocator is likely to hand out the same address
        hipStream_t stream = new_stream();
        launch(70 + 10 * i + 1, stream);
        CALL(hipStreamSynchronize, stream);
        CALL(hipStreamDestroy, stream);
    }
    auto in_own_stream = [&](int tens) {
        launch(tens + 1, hipStreamPerThread);
        tell("hipLaunchKernel", tens + 2, [&] {
            return hipLaunchKernel_spt((const void *)tagged, dim3(tens + 2), dim3(64), no_arguments,
                                       0, nullptr);
        });
        launch(13, many[0]);
        tell("hipStreamSynchronize", 0, [] { return hipStreamSynchronize_spt(nullptr); });
    };
    in_own_stream(100);
    std::thread(in_own_stream, 110).join();

    void *device;
    CALL(hipMalloc, &device, 4096);
    CALL(hipMemsetAsync, device, 0, 4096, many[2]);
    CALL(hipDeviceSynchronize);
    (void)hipSetDevice(1);
    launch(121, nullptr);
    launch(131, new_stream());
    CALL(hipDeviceSynchronize);
}

static void memory()
{
    void *plain, *rows, *pinned, *managed, *pooled, *too_much;
    void *own = aligned_alloc(4096, 8192);
    size_t pitch;
    hipStream_t stream = new_stream();
    CALL(hipMalloc, &plain, 1000);
    CALL(hipMallocPitch, &rows, &pitch, 100, 3);
    CALL(hipHostMalloc, &pinned, 2000, 0);
    CALL(hipMallocManaged, &managed, 3000, hipMemAttachGlobal);
    CALL(hipMallocAsync, &pooled, 4000, stream);
    CALL(hipHostRegister, own, 8192, 0);
    CALL(hipMalloc, &too_much, size_t(1) << 50);
    CALL(hipMalloc, &too_much, 0);
    fact("pitch", pitch);
    fact("address", (long long)plain);

    CALL(hipFree, nullptr);
    CALL(hipFree, &pitch);
    CALL(hipFree, plain);
    CALL(hipFree, rows);
    CALL(hipHostFree, pinned);
    CALL(hipFree, managed);
    CALL(hipFreeAsync, pooled, stream);
    CALL(hipHostUnregister, own);
    CALL(hipStreamSynchronize, stream);
}

// Tags below 10 are captured, and the others run at once.
static void graphs()
{
    hipStream_t origin = new_stream(), branch = new_stream(), apart = new_stream();
    hipEvent_t fork = new_event(), join = new_event();
    hipGraph_t graph;
    hipGraphExec_t executable;
    void *device;
    CALL(hipMalloc, &device, 4096);

    CALL(hipStreamBeginCapture, origin, hipStreamCaptureModeRelaxed);
    launch(1, origin);
    launch(11, branch);
    CALL(hipEventRecord, fork, origin);
    CALL(hipStreamWaitEvent, branch, fork, 0);
    launch(2, branch);
    launch(12, apart);
    CALL(hipMemsetAsync, device, 0, 4096, origin);
    CALL(hipEventRecord, join, branch);
    CALL(hipStreamWaitEvent, origin, join, 0);
    launch(3, origin);
    CALL(hipStreamEndCapture, origin, &graph);

    int version;
    (void)hipRuntimeGetVersion(&version);
    if (version >= 60000000) // HIP 5.2 leaves a stream that has joined in the capture for good
        launch(13, branch);
    launch(14, origin);
    CALL(hipGraphInstantiate, &executable, graph, nullptr, nullptr, 0);
    for (int replay = 0; replay < 3; replay++) {
        CALL(hipGraphLaunch, executable, apart);
        CALL(hipStreamSynchronize, apart);
    }
    CALL(hipDeviceSynchronize);
}

static void unjoined()
{
    hipStream_t origin = new_stream(), branch = new_stream();
    hipEvent_t fork = new_event();
    hipGraph_t graph;
    CALL(hipStreamBeginCapture, origin, hipStreamCaptureModeThreadLocal);
    launch(1, origin);
    CALL(hipEventRecord, fork, origin);
    CALL(hipStreamWaitEvent, branch, fork, 0);
    launch(2, branch);
    launch(3, origin);
    fact("end", CALL(hipStreamEndCapture, origin, &graph));
    launch(4, origin);
    fflush(stdout);
    _exit(0);
}

static long long anonymous_bytes()
{
    long long kib = -1;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "RssAnon: %lld", &kib);
    fclose(status);
    return kib * 1024;
}

static void cycles(int count)
{
    hipStream_t stream;
    (void)hipStreamCreate(&stream);
    hipEvent_t stop = new_event();
    auto run = [&](int turns) {
        for (int turn = 0; turn < turns; turn++) {
            hipGraph_t graph;
            hipGraphExec_t executable;
            (void)hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
            tagged<<<1, 64, 0, stream>>>();
            hipExtLaunchKernelGGL(tagged, dim3(2), dim3(64), 0, stream, nullptr, stop, 0);
            if (hipStreamEndCapture(stream, &graph) ||
                hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0) ||
                hipGraphExecDestroy(executable) || hipGraphDestroy(graph))
                exit(3);
        }
        (void)hipStreamSynchronize(stream);
    };
    run(20);
    long long heap = mallinfo2().uordblks, resident = anonymous_bytes();
    fact("warm", now());
    run(count);
    fact("done", now());
    fact("heap", mallinfo2().uordblks - heap);
    fact("resident", anonymous_bytes() - resident);
}

// It takes HIP's callback as roctracer does, on a runtime that has one.
static void other_tool()
{
    static int launches;
    static auto name_of = (const char *(*)(uint32_t))dlsym(RTLD_DEFAULT, "hipApiName");
    using callback = int (*)(uint32_t, uint32_t, void *);
    auto take = (void (*)(callback))dlsym(RTLD_DEFAULT, "hipRegisterTracerCallback");
    launch(1, nullptr);
    take([](uint32_t domain, uint32_t operation, void *) {
        launches += domain == 3 && strcmp(name_of(operation), "hipLaunchKernel") == 0;
        return -1;
    });
    launch(2, nullptr);
    launch(3, nullptr);
    take(nullptr);
    launch(4, nullptr);
    CALL(hipDeviceSynchronize);
    fact("launches", launches);
}

static void ranges(const char *library)
{
    void *roctx = dlopen(library, RTLD_NOW);
    auto push = (int (*)(const char *))dlsym(roctx, "roctxRangePushA");
    auto pop = (int (*)())dlsym(roctx, "roctxRangePop");
    auto pause = (int (*)(uint64_t))dlsym(roctx, "roctxProfilerPause");
    auto resume = (int (*)(uint64_t))dlsym(roctx, "roctxProfilerResume");
    launch(1, nullptr);
    resume(0);
    push("outer");
    launch(2, nullptr);
    push("inner");
    launch(3, nullptr);
    pop();
    pause(0);
    launch(4, nullptr);
    pop();
    resume(0);
    launch(5, nullptr);
    pause(0);
    CALL(hipDeviceSynchronize);
}

int main(int count, char **words)
{
    std::string scenario = words[1];
    if (scenario == "calls")
        calls();
    else if (scenario == "streams")
        streams();
    else if (scenario == "memory")
        memory();
    else if (scenario == "graphs")
        graphs();
    else if (scenario == "unjoined")
        unjoined();
    else if (scenario == "cycles")
        cycles(atoi(words[2]));
    else if (scenario == "other-tool")
        other_tool();
    else if (scenario == "ranges")
        ranges(words[2]);
    else
        return 2;
}
