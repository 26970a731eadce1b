// Usage: hip-launches MANNER:TURNS...
// Takes that many turns of launching an empty kernel in each manner, after one untimed turn of
// each.
#include "turns.h"

#include <hip/hip_runtime.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

enum {
    BURST = 1000,
    AWAITED = 100,
    BACKLOG = 200,
    BACKLOGS = 5,
    NODES = 100,
    THREADS = 8
};
enum {
    LONGEST_PAUSE_NS = 60000
};

__global__ void empty(int *)
{
}
__global__ void slow(int *)
{
} // the null GPU is told to take its time

static void check(hipError_t status)
{
    if (status != hipSuccess) {
        fprintf(stderr, "hip-launches: %s\n", hipGetErrorString(status));
        _exit(1);
    }
}

static hipStream_t new_stream()
{
    hipStream_t stream;
    check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static int64_t launch(hipStream_t stream, int count)
{
    int64_t start_ns = now_ns();
    for (int i = 0; i < count; i++)
        empty<<<1, 64, 0, stream>>>(nullptr);
    return now_ns() - start_ns;
}

// HIP spins while it waits, and the CPU time of that would only tell the speed of the device.
static void sleep_until_done(hipStream_t stream)
{
    hipError_t status;
    while ((status = hipStreamQuery(stream)) == hipErrorNotReady)
        usleep(300);
    check(status);
}

// A thread that spins often loses its core for a while, which would swamp a mean.
static int64_t median(int64_t *values, int count)
{
    std::sort(values, values + count);
    return values[count / 2];
}

struct Turn {
    int64_t launches, in_calls_ns;
};

static Turn queued(hipStream_t stream)
{
    Turn turn = {BURST, launch(stream, BURST)};
    sleep_until_done(stream);
    return turn;
}

// The null GPU looks for work at intervals. Without a random pause, each launch would wait for the
// next look, and that would hide any short delay.
static Turn awaited(hipStream_t stream)
{
    int64_t ns[AWAITED];
    for (int64_t &latency_ns : ns) {
        int64_t start_ns = now_ns();
        for (int64_t due_ns = start_ns + rand() % LONGEST_PAUSE_NS; start_ns < due_ns;)
            start_ns = now_ns();
        empty<<<1, 64, 0, stream>>>(nullptr);
        check(hipStreamSynchronize(stream));
        latency_ns = now_ns() - start_ns;
    }
    return {AWAITED, AWAITED * median(ns, AWAITED)};
}

// The device is the slower one, so only what is done after the wait can delay the program.
static Turn backlogged(hipStream_t stream)
{
    int64_t ns[BACKLOGS];
    for (int64_t &duration_ns : ns) {
        int64_t start_ns = now_ns();
        for (int i = 0; i < BACKLOG; i++)
            slow<<<1, 64, 0, stream>>>(nullptr);
        check(hipStreamSynchronize(stream));
        duration_ns = now_ns() - start_ns;
    }
    return {BACKLOGS * BACKLOG, BACKLOGS * median(ns, BACKLOGS)};
}

static Turn replayed(hipStream_t stream)
{
    static hipGraphExec_t replay;
    if (!replay) {
        hipGraph_t graph;
        check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
        launch(stream, NODES);
        check(hipStreamEndCapture(stream, &graph));
        check(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    }
    int64_t start_ns = now_ns();
    for (int i = 0; i < BURST / NODES; i++)
        check(hipGraphLaunch(replay, stream));
    Turn turn = {BURST, now_ns() - start_ns};
    sleep_until_done(stream);
    return turn;
}

static pthread_barrier_t barrier;
static std::atomic<int64_t> threads_in_calls_ns;

static void launch_in_every_turn(hipStream_t stream)
{
    pthread_setname_np(pthread_self(), "launcher");
    for (;;) {
        pthread_barrier_wait(&barrier);
        threads_in_calls_ns += launch(stream, BURST / 2);
        sleep_until_done(stream);
        pthread_barrier_wait(&barrier);
    }
}

static Turn threaded(hipStream_t)
{
    static bool has_threads;
    if (!has_threads) {
        pthread_barrier_init(&barrier, nullptr, THREADS + 1);
        for (int i = 0; i < THREADS; i++)
            std::thread(launch_in_every_turn, new_stream()).detach();
        has_threads = true;
    }
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return {THREADS * BURST / 2, threads_in_calls_ns.exchange(0)};
}

static const struct Manner {
    const char *name;
    Turn (*play)(hipStream_t);
} MANNERS[] = {{"queued:", queued},
               {"awaited:", awaited},
               {"backlogged:", backlogged},
               {"replayed:", replayed},
               {"threaded:", threaded}};

static const Manner &manner_of(const char *word)
{
    for (const Manner &manner : MANNERS)
        if (strncmp(word, manner.name, strlen(manner.name)) == 0)
            return manner;
    fprintf(stderr, "hip-launches: %s is not MANNER:TURNS\n", word);
    _exit(2);
}

int main(int argc, char **argv)
{
    hipStream_t stream = new_stream();
    for (int i = 1; i < argc; i++)
        manner_of(argv[i]).play(stream);
    pass_turn(0, 0);
    for (int i = 1; i < argc; i++) {
        const Manner &manner = manner_of(argv[i]);
        for (long left = atol(argv[i] + strlen(manner.name)); left > 0; left--) {
            Turn turn = manner.play(stream);
            pass_turn(turn.launches, turn.in_calls_ns);
        }
    }
    check(hipGetLastError());
    check(hipDeviceSynchronize());
}
