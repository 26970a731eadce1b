/*
 * A program with HSA and no HIP. Usage: plain_hsa CODE_OBJECT SCENARIO
 * Each dispatch has its serial number, from 1, as the size of its grid.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, __LINE__)
#define CHECK(call) REQUIRE((call) == HSA_STATUS_SUCCESS)

enum {
    RING = 64
};

static const hsa_signal_t NO_SIGNAL;
static const char *code_path;
static hsa_agent_t gpu;
static hsa_executable_t executable;
static uint64_t quick, slow;
static _Atomic uint32_t serial;

static void require(bool condition, int line)
{
    if (!condition) {
        (void)fprintf(stderr, "line %d failed\n", line);
        _exit(1);
    }
}

static hsa_status_t find_gpu(hsa_agent_t agent, void *unused)
{
    (void)unused;
    hsa_device_type_t type;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    gpu = agent;
    return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static uint64_t kernel_named(const char *name)
{
    hsa_executable_symbol_t symbol;
    uint64_t object;
    CHECK(hsa_executable_get_symbol_by_name(executable, name, &gpu, &symbol));
    CHECK(
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
    return object;
}

/* The deprecated way, which LLVM's OpenMP takes. */
static void load_deserialised(int file)
{
    static char bytes[1 << 20];
    hsa_code_object_t object;
    ssize_t size = pread(file, bytes, sizeof bytes, 0);
    REQUIRE(size > 0);
    CHECK(hsa_code_object_deserialize(bytes, (size_t)size, "", &object));
    CHECK(hsa_executable_load_code_object(executable, gpu, object, ""));
}

static void start(void)
{
    hsa_code_object_reader_t reader;
    int file = open(code_path, O_RDONLY);
    CHECK(hsa_init());
    REQUIRE(hsa_iterate_agents(find_gpu, NULL) == HSA_STATUS_INFO_BREAK);
    CHECK(hsa_code_object_reader_create_from_file(file, &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &executable));
    if (getenv("DESERIALISE"))
        load_deserialised(file);
    else
        CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(executable, NULL));
    CHECK(hsa_code_object_reader_destroy(reader));
    REQUIRE(close(file) == 0);
    quick = kernel_named("quick.kd");
    slow = kernel_named("slow.kd");
}

static hsa_queue_t *queue_of(uint32_t size, hsa_queue_type32_t type)
{
    hsa_queue_t *queue;
    CHECK(hsa_queue_create(gpu, size, type, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
    return queue;
}

static hsa_queue_t *small_queue(void)
{
    return queue_of(RING, HSA_QUEUE_TYPE_MULTI);
}

static hsa_signal_t signal_of(hsa_signal_value_t value)
{
    hsa_signal_t signal;
    CHECK(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

static void await(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != 0)
        continue;
}

static unsigned barrier_bit = 1 << HSA_PACKET_HEADER_BARRIER;

/* Puts a packet into the ring, and returns its index for the doorbell. */
static hsa_signal_value_t put(hsa_queue_t *queue, const void *packet, hsa_packet_type_t type)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
        (void)usleep(50);
    char *slot = (char *)queue->base_address + index % queue->size * 64;
    memcpy(slot + 2, (const char *)packet + 2, 62);
    __atomic_store_n((uint16_t *)slot, (uint16_t)(type | barrier_bit), __ATOMIC_RELEASE);
    return (hsa_signal_value_t)index;
}

static hsa_signal_value_t put_kernel(hsa_queue_t *queue, uint64_t kernel, hsa_signal_t signal)
{
    /* The sizes of the dimensions that are not used need not be 1. */
    hsa_kernel_dispatch_packet_t packet = {.setup = 1,
                                           .workgroup_size_x = 1,
                                           .grid_size_x = ++serial,
                                           .kernel_object = kernel,
                                           .completion_signal = signal};
    return put(queue, &packet, HSA_PACKET_TYPE_KERNEL_DISPATCH);
}

static void launch(hsa_queue_t *queue, uint64_t kernel, hsa_signal_t signal)
{
    hsa_signal_store_screlease(queue->doorbell_signal, put_kernel(queue, kernel, signal));
}

static void barrier(hsa_queue_t *queue, hsa_signal_t awaited, hsa_signal_t signal)
{
    hsa_barrier_and_packet_t packet = {.dep_signal = {awaited}, .completion_signal = signal};
    hsa_signal_store_screlease(queue->doorbell_signal,
                               put(queue, &packet, HSA_PACKET_TYPE_BARRIER_AND));
}

static void drain(hsa_queue_t *queue)
{
    hsa_signal_t done = signal_of(1);
    barrier(queue, NO_SIGNAL, done);
    await(done);
    CHECK(hsa_signal_destroy(done));
}

static amd_signal_t *memory_of(hsa_signal_t signal)
{
    amd_signal_t *memory;
    memcpy(&memory, &signal, sizeof signal);
    return memory;
}

static void watch_memory(hsa_signal_t signal)
{
    while (__atomic_load_n(&memory_of(signal)->value, __ATOMIC_ACQUIRE) != 0)
        (void)sched_yield();
}

static void print_ticks(hsa_signal_t signal)
{
    (void)printf("%" PRIu32 " %" PRIu64 " %" PRIu64 "\n", serial, memory_of(signal)->start_ts,
                 memory_of(signal)->end_ts);
}

/* One signal serves all, and the runtime does not always learn that the program has looked. */
static void own_signals(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t signal = signal_of(1);
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
    for (int turn = 0; turn < 120; turn++) {
        launch(queue, turn % 7 ? quick : slow, signal);
        (turn % 4 ? watch_memory : await)(signal);
        print_ticks(signal);
        if (turn % 4 < 2) {
            hsa_signal_store_relaxed(signal, 1);
        } else if (turn % 4 == 2) {
            memory_of(signal)->value = 1;
        } else {
            CHECK(hsa_signal_destroy(signal));
            signal = signal_of(1);
        }
    }
}

static void counting_signals(void)
{
    hsa_queue_t *queue = small_queue(), *other = small_queue();
    hsa_signal_t counter = signal_of(20), gate = signal_of(1), done = signal_of(1);
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));

    /* Only the other queue waits, so nobody but the tracer's thread can pass the signal on. */
    barrier(other, counter, done);
    for (int turn = 0; turn < 20; turn++)
        launch(queue, quick, counter);
    watch_memory(done);
    print_ticks(counter);

    barrier(queue, gate, NO_SIGNAL);
    for (int turn = 0; turn < 20; turn++) {
        hsa_signal_add_relaxed(counter, 1);
        if (turn % 2)
            barrier(queue, NO_SIGNAL, counter);
        else
            launch(queue, quick, counter);
    }
    hsa_signal_store_screlease(gate, 0);
    drain(queue);
    REQUIRE(hsa_signal_load_scacquire(counter) == 0);
}

static void *produce(void *queue)
{
    for (int turn = 0; turn < 500; turn++)
        launch(queue, quick, NO_SIGNAL);
    return NULL;
}

static void many_producers(void)
{
    hsa_queue_t *queue = small_queue();
    pthread_t threads[4];
    for (int t = 0; t < 4; t++)
        REQUIRE(pthread_create(&threads[t], NULL, produce, queue) == 0);
    for (int t = 0; t < 4; t++)
        REQUIRE(pthread_join(threads[t], NULL) == 0);
    drain(queue);
}

static void batches(void)
{
    hsa_queue_t *queue = small_queue();
    for (int batch = 1; batch <= 40; batch++) {
        for (int turn = 1; turn < batch; turn++)
            (void)put_kernel(queue, quick, NO_SIGNAL);
        launch(queue, quick, NO_SIGNAL);
        for (int turn = 0; batch % 20 == 0 && turn < 3 * RING; turn++)
            barrier(queue, NO_SIGNAL, NO_SIGNAL);
    }
    drain(queue);
}

static void ring_full_behind_a_gate(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t gate = signal_of(1);
    launch(queue, quick, NO_SIGNAL);
    drain(queue);
    barrier(queue, gate, NO_SIGNAL);
    for (int turn = 1; turn < RING; turn++)
        launch(queue, quick, NO_SIGNAL);
    hsa_signal_store_screlease(gate, 0);
    (void)produce(queue);
    drain(queue);
}

/* The gate holds the GPU back until it has been given all three. */
static void overlap(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t gate = signal_of(1), done = signal_of(1);
    barrier(queue, gate, NO_SIGNAL);
    launch(queue, slow, NO_SIGNAL);
    barrier_bit = 0;
    launch(queue, quick, done);
    barrier_bit = 1 << HSA_PACKET_HEADER_BARRIER;
    launch(queue, quick, NO_SIGNAL);
    hsa_signal_store_screlease(gate, 0);
    await(done);
    drain(queue);
}

/* The doorbell is left as by a slow thread that overwrites another's higher index. */
static void lost_doorbell(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t done = signal_of(1);
    hsa_signal_value_t lower = put_kernel(queue, quick, NO_SIGNAL);
    (void)put_kernel(queue, quick, done);
    hsa_signal_store_screlease(queue->doorbell_signal, lower);
    await(done);
}

static void use_and_destroy(hsa_queue_t *queue)
{
    launch(queue, quick, NO_SIGNAL);
    drain(queue);
    CHECK(hsa_queue_destroy(queue));
}

static void kinds_of_queues(void)
{
    hsa_queue_t *queue = small_queue(), *refused;
    const uint32_t mask = 0xff;
    CHECK(hsa_amd_queue_cu_set_mask(queue, 32, &mask));
    CHECK(hsa_amd_queue_set_priority(queue, HSA_AMD_QUEUE_PRIORITY_HIGH));
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 0));
    use_and_destroy(queue);
    use_and_destroy(queue_of(RING, HSA_QUEUE_TYPE_SINGLE));
    REQUIRE(hsa_queue_create(gpu, 100, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &refused) ==
            HSA_STATUS_ERROR_INVALID_ARGUMENT);

    queue = queue_of(RING, HSA_QUEUE_TYPE_COOPERATIVE);
    REQUIRE(queue_of(RING, HSA_QUEUE_TYPE_COOPERATIVE) == queue);
    use_and_destroy(queue);
    use_and_destroy(queue);
    use_and_destroy(queue_of(RING, HSA_QUEUE_TYPE_COOPERATIVE));
}

/* Leaves three dispatches that can never run. */
static hsa_queue_t *stuck_queue(void)
{
    hsa_queue_t *queue = small_queue();
    launch(queue, quick, NO_SIGNAL);
    drain(queue);
    barrier(queue, signal_of(1), NO_SIGNAL);
    for (int value = 0; value < 3; value++)
        launch(queue, quick, value ? signal_of(value) : NO_SIGNAL);
    return queue;
}

static void destroyed_queue(void)
{
    CHECK(hsa_queue_destroy(stuck_queue()));
    use_and_destroy(small_queue());
}

static void exit_while_stuck(void)
{
    (void)stuck_queue();
}

static void child_exits(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t gate = signal_of(1);
    int status;
    barrier(queue, gate, NO_SIGNAL);
    for (int value = 0; value < 3; value++)
        launch(queue, quick, value ? signal_of(value) : NO_SIGNAL);
    pid_t child = fork();
    if (child == 0)
        exit(5);
    REQUIRE(waitpid(child, &status, 0) == child && status == 5 << 8);
    hsa_signal_store_screlease(gate, 0);
    use_and_destroy(queue);
}

/* Adds up a field in the status of the tracer's threads. Returns how many those are. */
static int sum_of_tracers_threads(const char *field, int base, uint64_t *sum)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    REQUIRE(tasks != NULL);
    *sum = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[300], status[8192] = "";
        (void)snprintf(path, sizeof path, "/proc/self/task/%s/status", task->d_name);
        int file = open(path, O_RDONLY);
        if (file >= 0 && read(file, status, sizeof status - 1) > 0 &&
            strstr(status, "Name:\twaveprof\n")) {
            *sum += strtoull(strstr(status, field) + strlen(field), NULL, base);
            count++;
        }
        (void)close(file);
    }
    (void)closedir(tasks);
    return count;
}

static void restarts(void)
{
    for (int turn = 0; turn < 3; turn++) {
        hsa_queue_t *queue = small_queue();
        hsa_signal_t counter = signal_of(2);
        launch(queue, quick, counter);
        launch(queue, quick, counter);
        use_and_destroy(queue);
        CHECK(hsa_signal_destroy(counter));
        CHECK(hsa_executable_destroy(executable));
        CHECK(hsa_shut_down());
        if (turn < 2)
            start();
    }
    for (uint64_t unused; sum_of_tracers_threads("\nPid:", 10, &unused) > 0;)
        (void)usleep(1000);
}

static void one_kernel(void)
{
    use_and_destroy(small_queue());
}

static void kept_errno(void)
{
    hsa_queue_t *queue = queue_of(1024, HSA_QUEUE_TYPE_MULTI);
    hsa_signal_t signal = signal_of(2);
    errno = EDOM;
    for (int turn = 0; turn < 500; turn++)
        launch(queue, quick, turn < 498 ? NO_SIGNAL : signal);
    while (hsa_signal_load_scacquire(signal) != 0)
        continue;
    REQUIRE(errno == EDOM);
}

/* It ends only once the tracer's threads have stopped waking up. */
static void idling(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t signal = signal_of(2);
    uint64_t wakings = 0, earlier, blocked;
    launch(queue, quick, signal);
    launch(queue, quick, signal);
    await(signal);
    int count;
    do {
        earlier = wakings;
        (void)usleep(100 * 1000);
        count = sum_of_tracers_threads("\nvoluntary_ctxt_switches:", 10, &wakings);
    } while (count < 2 || wakings != earlier);
    (void)sum_of_tracers_threads("\nSigBlk:", 16, &blocked);
    (void)printf("%d %" PRIu64 "\n", count, blocked / 2 & 0x7fffffff);
    (void)fflush(stdout);

    /* The thread must wake for this, since the program never waits. */
    launch(queue, quick, NO_SIGNAL);
    do {
        (void)usleep(1000);
        (void)sum_of_tracers_threads("\nvoluntary_ctxt_switches:", 10, &wakings);
    } while (wakings == earlier);
}

static bool die(hsa_signal_value_t value, void *unused)
{
    (void)value;
    (void)unused;
    return raise(SIGKILL);
}

static void killed_in_handler(void)
{
    hsa_queue_t *queue = small_queue();
    hsa_signal_t done = signal_of(1);
    CHECK(hsa_amd_signal_async_handler(done, HSA_SIGNAL_CONDITION_LT, 1, die, NULL));
    (void)produce(queue);
    barrier(queue, NO_SIGNAL, done);
    (void)pause();
}

#define SCENARIO(name) \
    {                  \
#name, name    \
    }

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(own_signals),     SCENARIO(counting_signals), SCENARIO(many_producers),
        SCENARIO(batches),         SCENARIO(kinds_of_queues),  SCENARIO(ring_full_behind_a_gate),
        SCENARIO(destroyed_queue), SCENARIO(exit_while_stuck), SCENARIO(restarts),
        SCENARIO(one_kernel),      SCENARIO(kept_errno),       SCENARIO(killed_in_handler),
        SCENARIO(idling),          SCENARIO(child_exits),      SCENARIO(overlap),
        SCENARIO(lost_doorbell),
    };
    for (size_t s = 0; count == 3 && s < sizeof scenarios / sizeof *scenarios; s++) {
        if (strcmp(words[2], scenarios[s].name) == 0) {
            code_path = words[1];
            start();
            scenarios[s].run();
            return 0;
        }
    }
    return 2;
}
