// Scenarios for the tests of the null GPU itself. Each fails if the runtime or a byte is wrong.
#include "check.h"

#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

using Bytes = std::vector<unsigned char>;

extern "C" __global__ void plain()
{
}

extern "C" __global__ void slow()
{
}

extern "C" __global__ void shares(float *out)
{
    __shared__ float tile[256];
    tile[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[255 - threadIdx.x];
}

extern "C" __global__ void spills(int *out)
{
    volatile int table[64];
    table[out[0]] = 1;
    out[0] = table[out[1]];
}

static long long now_ns()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static Bytes noise(size_t size)
{
    static unsigned state = 1;
    Bytes bytes(size);
    for (auto &byte : bytes)
        byte = (state = state * 1103515245 + 12345) >> 16;
    return bytes;
}

static unsigned char *on_gpu(const Bytes &bytes)
{
    unsigned char *device;
    CHECK(hipMalloc(&device, bytes.size()));
    CHECK(hipMemcpy(device, bytes.data(), bytes.size(), hipMemcpyHostToDevice));
    return device;
}

static bool holds(const void *device, const Bytes &expected)
{
    Bytes found(expected.size());
    CHECK(hipMemcpy(found.data(), device, found.size(), hipMemcpyDeviceToHost));
    return found == expected;
}

static void kernels()
{
    float *out;
    CHECK(hipMalloc(&out, 1024));
    long long before = now_ns();
    plain<<<dim3(5, 3, 2), dim3(8, 4, 2)>>>();
    shares<<<4, 256, 512>>>(out);
    spills<<<1, 64>>>((int *)out);
    slow<<<1, 1>>>();
    CHECK(hipDeviceSynchronize());
    printf("%lld %lld\n", before, now_ns());
}

static void events()
{
    hipEvent_t start, stop;
    float ms;
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&stop));
    hipExtLaunchKernelGGL(slow, dim3(1), dim3(1), 0, nullptr, start, stop, 0);
    CHECK(hipEventSynchronize(stop));
    CHECK(hipEventElapsedTime(&ms, start, stop));
    printf("%.6f\n", ms);
}

static void copies()
{
    for (size_t size : {1, 3, 64, 1001, 16384, 70001, 1 << 20, 9000003}) {
        for (size_t offset : {0, 1, 4}) {
            Bytes data = noise(size), expected = noise(size + 16);
            unsigned char *source = on_gpu(data), *target = on_gpu(expected), *pinned;
            CHECK(hipMemcpy(target + offset, source, size, hipMemcpyDeviceToDevice));
            memcpy(&expected[offset], data.data(), size);
            REQUIRE(holds(target, expected));

            CHECK(hipHostMalloc(&pinned, size));
            CHECK(hipMemcpyAsync(pinned, target + offset, size, hipMemcpyDeviceToHost));
            CHECK(hipMemcpyAsync(target + 8, pinned, size, hipMemcpyHostToDevice));
            memcpy(&expected[8], data.data(), size);
            REQUIRE(holds(target, expected));
            CHECK(hipHostFree(pinned));
            CHECK(hipFree(source));
            CHECK(hipFree(target));
        }
    }
}

static void fills()
{
    // HIP 5.2 overruns its memory if an unaligned fill ends before the next multiple of 8.
    for (size_t count : {8, 9, 64, 1001, 300001}) {
        for (size_t offset : {0, 4, 12}) {
            Bytes expected = noise(4 * count + 32);
            unsigned char *target = on_gpu(expected);
            CHECK(hipMemsetD32(target + offset, 0x04030201, count));
            for (size_t i = 0; i < 4 * count; i++)
                expected[offset + i] = 1 + i % 4;
            CHECK(hipMemsetD16(target + offset + 2, 0x0605, count));
            for (size_t i = 0; i < 2 * count; i++)
                expected[offset + 2 + i] = 5 + i % 2;
            CHECK(hipMemset(target + offset + 3, 7, count));
            memset(&expected[offset + 3], 7, count);
            REQUIRE(holds(target, expected));
            CHECK(hipFree(target));
        }
    }
}

static void rectangles()
{
    const size_t rows = 37, narrow = 320, wide = 512;
    for (size_t width : {1, 13, 100, 256}) {
        Bytes data = noise(narrow * rows), expected = noise(wide * rows), back = noise(wide * rows);
        unsigned char *source = on_gpu(data), *target = on_gpu(expected), *pinned;
        CHECK(hipHostMalloc(&pinned, data.size()));
        memcpy(pinned, data.data(), data.size());
        size_t row = 0;
        for (const unsigned char *from : {source, pinned, data.data()}) {
            CHECK(hipMemcpy2D(target + row * wide, wide, from, narrow, width, 9, hipMemcpyDefault));
            for (size_t i = 0; i < 9; i++, row++)
                memcpy(&expected[row * wide], &data[i * narrow], width);
            REQUIRE(holds(target, expected));
        }
        CHECK(hipMemset2D(target + row * wide, wide, 9, width, 5));
        for (size_t i = 0; i < 5; i++, row++)
            memset(&expected[row * wide], 9, width);
        REQUIRE(holds(target, expected));

        Bytes found = back;
        CHECK(hipMemcpy2D(found.data(), wide, source, narrow, width, rows, hipMemcpyDeviceToHost));
        for (size_t i = 0; i < rows; i++)
            memcpy(&back[i * wide], &data[i * narrow], width);
        REQUIRE(found == back);
    }
}

static void directions()
{
    const size_t size = 6000000;
    unsigned char *pinned, *first, *second;
    CHECK(hipHostMalloc(&pinned, size));
    CHECK(hipMalloc(&first, size));
    CHECK(hipMalloc(&second, size));
    CHECK(hipMemcpy(first, pinned, size, hipMemcpyHostToDevice));
    CHECK(hipMemcpy(second, first, size, hipMemcpyDeviceToDevice));
    CHECK(hipMemset(first, 1, size));
    CHECK(hipMemcpy(pinned, second, size, hipMemcpyDeviceToHost));
}

static void streams()
{
    hipStream_t first, second;
    hipEvent_t done;
    hipGraph_t graph;
    hipGraphExec_t replay;
    static std::atomic<bool> was_called;
    CHECK(hipStreamCreate(&first));
    CHECK(hipStreamCreate(&second));
    CHECK(hipEventCreate(&done));
    slow<<<1, 1, 0, first>>>();
    CHECK(hipEventRecord(done, first));
    CHECK(hipStreamWaitEvent(second, done, 0));
    plain<<<1, 1, 0, second>>>();
    CHECK(hipStreamAddCallback(
        second, [](hipStream_t, hipError_t, void *) { was_called = true; }, nullptr, 0));
    CHECK(hipStreamSynchronize(second));
    while (!was_called)
        usleep(100);

    CHECK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
    for (int i = 0; i < 4; i++)
        plain<<<2, 1, 0, first>>>();
    CHECK(hipStreamEndCapture(first, &graph));
    CHECK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 3; i++)
        CHECK(hipGraphLaunch(replay, first));
    CHECK(hipDeviceSynchronize());
}

// A stream waits for the host, and then tells it so.
static void values()
{
    volatile uint64_t *gate, *answer;
    hipStream_t stream;
    CHECK(hipExtMallocWithFlags((void **)&gate, 8, hipMallocSignalMemory));
    CHECK(hipHostMalloc((void **)&answer, 8));
    *gate = *answer = 0;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamWaitValue64(stream, (void *)gate, 5, hipStreamWaitValueEq, UINT64_MAX));
    CHECK(hipStreamWriteValue64(stream, (void *)answer, 42, 0));
    usleep(20000);
    REQUIRE(*answer == 0);
    *gate = 5;
    CHECK(hipStreamSynchronize(stream));
    REQUIRE(*answer == 42);
}

static void threads()
{
    std::vector<std::thread> all;
    for (int i = 0; i < 6; i++) {
        all.emplace_back([i] {
            hipStream_t stream;
            CHECK(hipStreamCreate(&stream));
            for (int launch = 0; launch < 1000; launch++)
                plain<<<i + 1, 1, 0, stream>>>();
            CHECK(hipStreamSynchronize(stream));
        });
    }
    for (auto &thread : all)
        thread.join();
}

static void two_gpus()
{
    Bytes data = noise(100000);
    unsigned char *first = on_gpu(data);
    plain<<<1, 1>>>();
    CHECK(hipDeviceSynchronize());
    CHECK(hipSetDevice(1));
    unsigned char *second = on_gpu(Bytes(data.size()));
    slow<<<1, 1>>>();
    CHECK(hipDeviceEnablePeerAccess(0, 0));
    CHECK(hipMemcpyPeer(second, 1, first, 0, data.size()));
    REQUIRE(holds(second, data));
}

static void allocations()
{
    void *block;
    REQUIRE(hipMalloc(&block, 100ULL << 30) == hipErrorOutOfMemory);
    printf("%lld\n", now_ns());
    CHECK(hipMalloc(&block, 64 << 20));
    printf("%lld\n", now_ns());
    CHECK(hipFree(block));
    printf("%lld\n", now_ns());
}

static void reads_vram()
{
    unsigned char *device = on_gpu(Bytes(8, 7));
    puts("about to read");
    fflush(stdout);
    printf("%d\n", *device);
}

static void killed()
{
    raise(SIGKILL);
}

static void forks()
{
    pid_t child = fork();
    plain<<<child ? 1 : 2, 1>>>();
    CHECK(hipDeviceSynchronize());
    int status = 0;
    REQUIRE(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void asks_the_unknown()
{
    long request = 0;
    ioctl(open("/dev/kfd", O_RDWR), _IOWR('K', 0x7e, long), &request);
}

int main(int argc, char **argv)
{
#define SCENARIO(name) \
    {                  \
#name, name    \
    }
    const std::map<std::string, void (*)()> scenarios = {
        SCENARIO(kernels),    SCENARIO(events),     SCENARIO(copies),          SCENARIO(fills),
        SCENARIO(rectangles), SCENARIO(directions), SCENARIO(streams),         SCENARIO(values),
        SCENARIO(threads),    SCENARIO(two_gpus),   SCENARIO(allocations),     SCENARIO(reads_vram),
        SCENARIO(killed),     SCENARIO(forks),      SCENARIO(asks_the_unknown)};
    for (int i = 1; i < argc; i++)
        scenarios.at(argv[i])();
}
