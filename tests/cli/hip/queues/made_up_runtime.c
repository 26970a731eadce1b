/*
 * Plays the HSA runtime, for what no runtime at hand does on the null GPU.
 * Usage: made_up_runtime TRACER MAJOR STEP SLOTS SCENARIO
 * It prints the true start and end of each kernel that it completes.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    GPU = 77,
    TICKS_PER_SECOND = 19200000,
    DISPATCH = 2,
    BARRIER_BIT = 1 << 8,
    FENCES = 1 << 9 | 2 << 11,
};

typedef void any_function(void);

struct table {
    uint32_t major, size, step, reserved;
    any_function *slots[128];
};

struct signal {
    _Alignas(128) int64_t kind;
    _Atomic int64_t value;
    uint64_t unused[2];
    _Atomic uint64_t start, end;
};

struct packet {
    uint16_t header, setup, workgroup[4];
    uint32_t grid[3], scratch, lds;
    uint64_t kernel, arguments, reserved;
    struct signal *completion;
};

typedef void packet_writer(const struct packet *, uint64_t count);
typedef void packet_handler(const struct packet *, uint64_t count, uint64_t index, void *data,
                            packet_writer *);
typedef int queue_maker(uint64_t, uint32_t, uint32_t, void *, void *, uint32_t, uint32_t, void **);

static struct table core, amd;
static packet_handler *handler;
static void *handler_data;
static struct packet ring[64];
static uint64_t ring_count, writes, slept_ticks;
static struct packet programs_ring[64];

static void require(bool condition)
{
    if (!condition)
        abort();
}

static int64_t now_ns(void)
{
    struct timespec now;
    require(clock_gettime(CLOCK_MONOTONIC_RAW, &now) == 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The clock has an origin of its own, and runs 400 in a million faster than it says. */
static uint64_t ticks_at(int64_t ns)
{
    return (uint64_t)((double)ns * 1.0004e-9 * TICKS_PER_SECOND) + 123456789012 + slept_ticks;
}

static int refuse(void)
{
    return 0x1000;
}

static int succeed(void)
{
    return 0;
}

static int system_info(int attribute, uint64_t *value)
{
    *value = attribute == 2 ? ticks_at(now_ns()) : TICKS_PER_SECOND;
    return 0;
}

static int iterate_agents(int (*visit)(uint64_t, void *), void *data)
{
    return visit(GPU, data);
}

static int agent_info(uint64_t agent, int attribute, uint32_t *value)
{
    if (agent != GPU || (attribute != 16 && attribute != 17))
        return refuse();
    *value = attribute == 17;
    return 0;
}

static int make_signal(int64_t value, uint32_t count, void *agents, uint64_t flags,
                       struct signal **signal)
{
    static struct signal pool[1024], *next = pool;
    require(count == 0 && !agents && flags == 1 && next < pool + 1024);
    *signal = next++;
    (*signal)->value = value;
    return 0;
}

static int64_t load(struct signal *signal)
{
    return signal->value;
}

static void (*_Atomic before_next_subtraction)(void);

static void subtract(struct signal *signal, int64_t value)
{
    void (*interlude)(void) = before_next_subtraction;
    before_next_subtraction = NULL;
    if (interlude)
        interlude();
    signal->value -= value;
}

static int dispatch_time(uint64_t agent, struct signal *signal, uint64_t times[2])
{
    times[0] = signal->start;
    times[1] = signal->end;
    return agent != GPU;
}

/* The program's ring stands for a reserved address, which a CPU owns. */
static int pointer_info(const void *address, uint64_t info[6])
{
    info[0] |= address == programs_ring ? 5ULL << 32 : 0;
    info[5] = GPU + 1;
    return 0;
}

static int make_queue(uint64_t agent, uint32_t size, uint32_t type, void *callback, void *data,
                      uint32_t scratch, uint32_t lds, void **queue)
{
    static struct {
        void *kind, *ring, *doorbell;
        uint32_t size, unused[3];
    } fields = {.ring = programs_ring};
    require(agent == GPU && !type && !callback && !data && !scratch && !lds);
    fields.size = size;
    *queue = &fields;
    return size < 3 ? refuse() : 0;
}

static int add_handler(void *queue, packet_handler *added, void *data)
{
    handler = added;
    handler_data = data;
    return !queue;
}

static void write_packets(const struct packet *packets, uint64_t count)
{
    memcpy(ring + ring_count, packets, count * sizeof *packets);
    ring_count += count;
    writes++;
}

/* Nothing but a signal may change, and the packets must come in one piece. */
static void submit(const struct packet *packets, uint64_t count)
{
    uint64_t first = ring_count, earlier_writes = writes;
    void *queue;
    if (!handler)
        require(((queue_maker *)core.slots[7])(GPU, 64, 0, NULL, NULL, 0, 0, &queue) == 0);
    handler(packets, count, first, handler_data, write_packets);
    require(ring_count == first + count && writes == earlier_writes + 1);
    for (uint64_t p = 0; p < count; p++)
        require(memcmp(&ring[first + p], &packets[p], 56) == 0);
}

static void complete(uint64_t index)
{
    struct signal *signal = ring[index].completion;
    int64_t end_ns = now_ns(), start_ns = end_ns - 50000;
    (void)printf("%" PRId64 " %" PRId64 "\n", start_ns, end_ns);
    (void)fflush(stdout);
    signal->start = ticks_at(start_ns);
    signal->end = ticks_at(end_ns);
    signal->value--;
}

static struct packet kernel(uint32_t grid, uint16_t bits, struct signal *signal)
{
    return (struct packet){.header = DISPATCH | FENCES | bits,
                           .setup = 1,
                           .workgroup = {1},
                           .grid = {grid},
                           .completion = signal};
}

static void drift(void)
{
    for (uint32_t turn = 0; turn < 10; turn++) {
        struct packet packet = kernel(turn + 1, BARRIER_BIT, NULL);
        submit(&packet, 1);
        (void)usleep(40 * 1000);
        complete(turn);
    }
}

/* The runtime's clock runs on while the machine sleeps, and the tracer's does not. */
static void suspend(void)
{
    struct packet packet = kernel(1, BARRIER_BIT, NULL);
    submit(&packet, 1);
    (void)usleep(1000);
    slept_ticks = 3600ULL * TICKS_PER_SECOND;
    complete(0);
}

/* The runtime passes a batch in place, though it goes on at the ring's start. */
static void wrapped(void)
{
    void *queue;
    for (uint32_t p = 0; p < 4; p++)
        programs_ring[(62 + p) % 64] = kernel(p + 1, BARRIER_BIT, NULL);
    require(((queue_maker *)core.slots[7])(GPU, 64, 0, NULL, NULL, 0, 0, &queue) == 0);
    handler(&programs_ring[62], 4, 62, handler_data, write_packets);
    for (uint32_t p = 0; p < 4; p++) {
        require(ring[p].grid[0] == p + 1);
        complete(p);
    }
}

static void plain_queue(void)
{
    void *queue;
    require(((queue_maker *)core.slots[7])(GPU, 2, 0, NULL, NULL, 0, 0, &queue) == 0);
}

static void mapped_memory(void)
{
    require(((int (*)(void *, const void *, size_t))core.slots[35])(ring, programs_ring, 9) == 0);
}

static uint64_t last_end_tick;

static void complete_both_neighbours(void)
{
    complete(0);
    complete(2);
    last_end_tick = ring[2].completion->end;
}

/* Two kernels that share a signal end while the tracer is at the one between them. */
static void late_pair(void)
{
    static struct signal shared = {.value = 2}, other = {.value = 2};
    const struct packet batch[] = {kernel(2, BARRIER_BIT, &shared), kernel(1, 0, &other),
                                   kernel(3, 0, &shared)};
    submit(batch, 3);
    before_next_subtraction = complete_both_neighbours;
    complete(1);
    while (shared.value != 0)
        (void)sched_yield();
    require(shared.end == last_end_tick);
}

/* The first kernel never ends. */
static void overlap(void)
{
    static struct signal own = {.value = 1}, counter = {.value = 2};
    const struct packet batch[] = {kernel(1, BARRIER_BIT, &counter), kernel(2, 0, &counter),
                                   kernel(3, 0, NULL), kernel(4, 0, &own)};
    submit(batch, 4);
    require(ring[3].completion == &own);
    complete(1);
    while (counter.value != 1)
        (void)sched_yield();
    complete(2);
    complete(3);
    require(((int64_t(*)(struct signal *))core.slots[40])(&own) == 0);
    (void)raise(SIGKILL);
}

/* 7 x 3 x 2 clusters of 2 x 4 x 1 workgroups, between two other packets of the vendor's. */
static void clusters(void)
{
    const struct packet batch[] = {{.setup = 1},
                                   {.setup = 3 | 3 << 8,
                                    .workgroup = {64, 2, 1},
                                    .grid = {7, 3 | 2 << 16, 2 | 4 << 8 | 1 << 16}},
                                   {.setup = 2}};
    submit(batch, 3);
    require(!ring[0].completion && !ring[2].completion);
    if (ring[1].completion)
        complete(1);
}

static void fill_tables(uint32_t major, uint32_t step, uint32_t slots)
{
    core = (struct table){major, 16 + 125 * 8, 0, 0, {0}};
    amd = (struct table){major, 16 + slots * 8, step, 0, {0}};
    for (int slot = 0; slot < 128; slot++)
        core.slots[slot] = amd.slots[slot] = (any_function *)refuse;
    core.slots[2] = (any_function *)system_info;
    core.slots[5] = (any_function *)iterate_agents;
    core.slots[6] = (any_function *)agent_info;
    core.slots[7] = core.slots[35] = (any_function *)succeed;
    core.slots[40] = (any_function *)load;
    core.slots[67] = (any_function *)subtract;
    amd.slots[2] = (any_function *)succeed;
    amd.slots[4] = (any_function *)dispatch_time;
    int inserted = slots >= 55 ? 2 : 0;
    amd.slots[26 + inserted] = (any_function *)pointer_info;
    amd.slots[31 + inserted] = (any_function *)make_signal;
    amd.slots[35 + inserted] = (any_function *)make_queue;
    amd.slots[36 + inserted] = (any_function *)add_handler;
}

static uint32_t number(const char *word)
{
    return (uint32_t)strtoul(word, NULL, 10);
}

int main(int count, char **words)
{
    struct {
        uint32_t major, size, step, reserved;
        struct table *core, *amd;
    } root = {1, sizeof root, 0, 0, &core, &amd};
    bool (*on_load)(void *, uint64_t, uint64_t, void *);
    require(count == 6);
    void *symbol = dlsym(dlopen(words[1], RTLD_LAZY), "OnLoad");
    require(symbol != NULL);
    memcpy(&on_load, &symbol, sizeof symbol);

    fill_tables(number(words[2]), number(words[3]), number(words[4]));
    struct table core_before = core, amd_before = amd;
    require(on_load(&root, 1, 0, NULL));
    if (strcmp(words[5], "untouched") == 0)
        return memcmp(&core, &core_before, sizeof core) != 0 ||
               memcmp(&amd, &amd_before, sizeof amd) != 0;
    if (strcmp(words[5], "drift") == 0)
        drift();
    else if (strcmp(words[5], "suspend") == 0)
        suspend();
    else if (strcmp(words[5], "wrapped") == 0)
        wrapped();
    else if (strcmp(words[5], "plain_queue") == 0)
        plain_queue();
    else if (strcmp(words[5], "mapped_memory") == 0)
        mapped_memory();
    else if (strcmp(words[5], "late_pair") == 0)
        late_pair();
    else if (strcmp(words[5], "overlap") == 0)
        overlap();
    else
        clusters();
    return 0;
}
