// Work whose launches, waves and bytes are known, for scripts/check-hardware. The first argument
// names one of the MODES below. With -DTWIN, this file is the library that "twins" loads.
#include <hip/hip_runtime.h>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

constexpr unsigned WORKGROUP = 256;

#ifdef TWIN

static __global__ void twin(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

extern "C" void launch_twin(float *values, unsigned items)
{
    twin<<<items / WORKGROUP, WORKGROUP>>>(values);
}

#else

constexpr unsigned COPIED_FLOATS = 1u << 27; // 512 MiB, more than any cache holds
constexpr unsigned FEW_FLOATS = 1u << 22;
constexpr unsigned UPLOADED_BYTES = 48u << 20;
constexpr unsigned DYNAMIC_LDS_BYTES = 24u << 10;

__global__ void copy_floats(float *to, const float *from)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

template <typename T, int STEPS> __global__ void iterate(T *values)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    T x = values[i];
    for (int step = 0; step < STEPS; step++)
        x = x * x + T(0.25);
    values[i] = x;
}

__global__ void reverse(float *values)
{
    extern __shared__ float staged[];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = values[i];
    __syncthreads();
    values[i] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void count_up(float *values)
{
    unsigned group = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    unsigned item = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    values[group * WORKGROUP + item] += 1;
}

[[noreturn]] static void fail(const char *cause)
{
    std::fprintf(stderr, "known_work: %s\n", cause);
    std::exit(1);
}

static void must(hipError_t status)
{
    if (status != hipSuccess)
        fail(hipGetErrorString(status));
}

static void finish()
{
    must(hipGetLastError());
    must(hipDeviceSynchronize());
}

template <typename Function> static Function *find(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *address = handle ? dlsym(handle, name) : nullptr;
    if (!address)
        fail(dlerror());
    return reinterpret_cast<Function *>(address);
}

static float *from, *to;

static void allocate()
{
    must(hipMalloc(&from, COPIED_FLOATS * sizeof(float)));
    must(hipMalloc(&to, COPIED_FLOATS * sizeof(float)));
    must(hipMemset(from, 0, COPIED_FLOATS * sizeof(float)));
}

static void copy(unsigned floats, int times)
{
    for (int i = 0; i < times; i++)
        copy_floats<<<floats / WORKGROUP, WORKGROUP>>>(to, from);
}

static void work()
{
    allocate();
    void *pinned;
    must(hipHostMalloc(&pinned, UPLOADED_BYTES));
    std::memset(pinned, 0, UPLOADED_BYTES);
    must(hipMemcpy(from, pinned, UPLOADED_BYTES, hipMemcpyHostToDevice));
    reverse<<<FEW_FLOATS / WORKGROUP, WORKGROUP, DYNAMIC_LDS_BYTES>>>(from);
    for (int i = 0; i < 30; i++) {
        copy(COPIED_FLOATS, 1);
        iterate<float, 4096><<<FEW_FLOATS / WORKGROUP, WORKGROUP>>>(to);
    }
    finish();
}

static void work_and_abort()
{
    work();
    std::abort();
}

static void count(float *values, hipStream_t stream, int times)
{
    for (int i = 0; i < times; i++)
        count_up<<<dim3(8, 16, 32), dim3(16, 8, 2), 0, stream>>>(values);
}

// Counts in ways that a tracer could put out of order: on two streams that wait for each other, in
// a burst that may fill a queue, and in a graph. Prints the count, and the time of one other
// kernel.
template <int BURST> static void varied()
{
    constexpr unsigned COUNTERS = 8 * 16 * 32 * WORKGROUP;
    float *values, *pinned;
    hipStream_t streams[2];
    hipEvent_t turn, start, stop;
    must(hipMalloc(&values, FEW_FLOATS * sizeof(float)));
    must(hipHostMalloc(&pinned, COUNTERS * sizeof(float)));
    std::memset(pinned, 0, COUNTERS * sizeof(float));
    must(hipMemcpy(values, pinned, COUNTERS * sizeof(float), hipMemcpyHostToDevice));
    for (hipStream_t &stream : streams)
        must(hipStreamCreate(&stream));
    for (hipEvent_t *event : {&turn, &start, &stop})
        must(hipEventCreate(event));

    for (int i = 0; i < 100; i++) {
        count(values, streams[i % 2], 1);
        must(hipEventRecord(turn, streams[i % 2]));
        must(hipStreamWaitEvent(streams[1 - i % 2], turn, 0));
    }
    count(values, streams[0], BURST);
    hipGraph_t graph;
    hipGraphExec_t replay;
    must(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
    count(values, streams[0], 10);
    must(hipStreamEndCapture(streams[0], &graph));
    must(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 3; i++)
        must(hipGraphLaunch(replay, streams[0]));
    finish();
    must(hipMemcpy(pinned, values, COUNTERS * sizeof(float), hipMemcpyDeviceToHost));
    auto range = std::minmax_element(pinned, pinned + COUNTERS);
    std::printf("least %.0f\nmost %.0f\n", *range.first, *range.second);

    // The first launch keeps the GPU busy, so that the events enclose no wait for the host.
    float milliseconds;
    iterate<float, 65536><<<FEW_FLOATS / WORKGROUP, WORKGROUP, 0, streams[0]>>>(values);
    must(hipEventRecord(start, streams[0]));
    iterate<float, 32768><<<FEW_FLOATS / WORKGROUP, WORKGROUP, 0, streams[0]>>>(values);
    must(hipEventRecord(stop, streams[0]));
    finish();
    must(hipEventElapsedTime(&milliseconds, start, stop));
    std::printf("nanoseconds %.0f\n", milliseconds * 1e6);
}

// The launches before the region are small, so their counters would be told from the region's.
static void regions()
{
    const char *roctx = "librocprofiler-sdk-roctx.so";
    auto resume = find<int(uint64_t)>(roctx, "roctxProfilerResume");
    auto pause = find<int(uint64_t)>(roctx, "roctxProfilerPause");
    allocate();
    copy(FEW_FLOATS, 90);
    finish();
    resume(0);
    copy(COPIED_FLOATS, 30);
    finish();
    pause(0);
}

// Each copy of the library has a code object of its own, as Triton's specialisations do.
static void twins()
{
    allocate();
    unsigned items = 0;
    for (const char *library : {"./twin_1.so", "./twin_2.so", "./twin_3.so"}) {
        auto launch = find<void(float *, unsigned)>(library, "launch_twin");
        items += FEW_FLOATS;
        for (int i = 0; i < 5; i++)
            launch(to, items);
    }
    finish();
}

// Warms up with one kernel, creates the file "serving", and launches another kernel for ever.
static void serve()
{
    allocate();
    iterate<float, 4096><<<FEW_FLOATS / WORKGROUP, WORKGROUP>>>(to);
    for (bool is_first = true;; is_first = false) {
        copy(COPIED_FLOATS, 1);
        finish();
        if (FILE *file = is_first ? std::fopen("serving", "w") : nullptr)
            std::fclose(file);
        usleep(10000);
    }
}

static void start(const char *mode, bool has_own_session)
{
    pid_t child = fork();
    if (child < 0)
        fail("cannot fork");
    if (child > 0)
        return;
    if (has_own_session)
        setsid();
    execl("/proc/self/exe", "known_work", mode, nullptr);
    _exit(1);
}

static void await_children()
{
    for (int status; wait(&status) > 0;)
        if (status != 0)
            fail("a child failed");
}

static void children()
{
    start("work", false);
    start("work", true);
    await_children();
}

// The worker has a session of its own, as those of torchrun do, and so Ctrl-C passes it by.
static void serve_in_worker()
{
    start("serve", true);
    await_children();
}

static const struct {
    const char *name;
    void (*run)();
} MODES[] = {
    {"work", work},        {"abort", work_and_abort}, {"regions", regions},
    {"twins", twins},      {"children", children},    {"serve", serve},
    {"varied", varied<0>}, {"burst", varied<20000>},  {"serve-in-worker", serve_in_worker}};

int main(int argc, char **argv)
{
    for (const auto &mode : MODES) {
        if (std::strcmp(argc > 1 ? argv[1] : "work", mode.name) == 0) {
            mode.run();
            return 0;
        }
    }
    fail("there is no such mode");
}

#endif
