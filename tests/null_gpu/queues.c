#include "queues.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"
#include "clock.h"
#include "log.h"
#include "work/aql.h"
#include "work/sdma.h"

enum {
    MAX_QUEUES = 1024, /* as many as a GPU has doorbells */
    /* A doorbell is plain memory and must be polled, ever more rarely while nothing happens. */
    SHORTEST_NAP_NS = 20000,
    LONGEST_NAP_NS = 2000000,
    IDLE_TIME_PER_NAP = 8,
    SHORTEST_TURN_NS = 100000,
    /* The parts of an offset in the device file. The runtime clears its low 32 bits. */
    KIND_SHIFT = 62,
    KIND_DOORBELLS = 3,
    GPU_ID_SHIFT = 46
};

struct queue {
    int gpu;
    struct aql_queue *aql; /* one of these two, or neither if the id is free */
    struct sdma_queue *sdma;
};

static struct queues {
    pthread_mutex_t lock;
    _Atomic unsigned lock_waiters;
    sem_t wake_up;
    _Atomic bool has_thread;
    struct queue by_id[MAX_QUEUES];
    uint32_t id_limit;
    unsigned made;
    _Atomic uint64_t *doorbells[MAX_GPUS]; /* mapped after the GPU's first queue is made */
} queues = {.lock = PTHREAD_MUTEX_INITIALIZER};

void forget_queues(void)
{
    queues = (struct queues){.lock = PTHREAD_MUTEX_INITIALIZER};
}

/* The GPUs' thread would otherwise take the lock again at once, for as long as it has work. */
static void lock_before_gpus(void)
{
    queues.lock_waiters++;
    pthread_mutex_lock(&queues.lock);
    queues.lock_waiters--;
}

static uint64_t advance_all(void)
{
    uint64_t due_ns = NEVER;
    pthread_mutex_lock(&queues.lock);
    for (uint32_t id = 0; id < queues.id_limit; id++) {
        const struct queue *queue = &queues.by_id[id];
        _Atomic uint64_t *doorbells = queues.doorbells[queue->gpu];
        if (queue->aql && doorbells)
            due_ns = lesser(due_ns, advance_aql_queue(queue->aql, &doorbells[id]));
        else if (queue->sdma)
            due_ns = lesser(due_ns, advance_sdma_queue(queue->sdma));
    }
    pthread_mutex_unlock(&queues.lock);
    return due_ns;
}

static void nap(uint64_t ns)
{
    struct timespec deadline = deadline_in(ns);
    (void)sem_clockwait(&queues.wake_up, CLOCK_MONOTONIC, &deadline);
    while (sem_trywait(&queues.wake_up) == 0)
        continue;
}

/*
 * From Linux 6.12, a thread that asks for short turns gets a core as soon as it wakes. Else it may
 * wait for milliseconds behind one of the runtime's that spins. Older kernels ignore the length.
 */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags, priorities, turn_ns, unused[2];
    } schedule = {0};
    if (syscall(SYS_sched_getattr, 0, &schedule, sizeof schedule, 0) != 0)
        return;
    schedule.turn_ns = SHORTEST_TURN_NS;
    (void)syscall(SYS_sched_setattr, 0, &schedule, 0);
}

static void *play_gpus(void *unused)
{
    (void)prctl(PR_SET_NAME, "null-gpu");
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    ask_for_short_turns();
    for (uint64_t busy_ns = now_ns();;) {
        uint64_t due_ns = advance_all(), now = now_ns();
        if (due_ns <= now) {
            busy_ns = now;
            if (queues.lock_waiters)
                nap(SHORTEST_NAP_NS);
            continue;
        }
        uint64_t ns = lesser((now - busy_ns) / IDLE_TIME_PER_NAP, LONGEST_NAP_NS);
        nap(lesser(greater(ns, SHORTEST_NAP_NS), due_ns - now));
    }
    return unused;
}

/* A GPU takes none of the program's signals. */
static void start_thread(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (sem_init(&queues.wake_up, 0, 0) != 0 || pthread_create(&thread, NULL, play_gpus, NULL) != 0)
        give_up("cannot start its thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(thread);
    queues.has_thread = true;
}

void wake_gpus(void)
{
    if (queues.has_thread)
        (void)sem_post(&queues.wake_up);
}

static bool is_in_use(uint32_t id)
{
    return id < queues.id_limit && (queues.by_id[id].aql || queues.by_id[id].sdma);
}

static void open_queue(uint32_t id, int gpu, struct kfd_ioctl_create_queue_args *request)
{
    struct queue *queue = &queues.by_id[id];
    queue->gpu = gpu;
    if (request->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
        queue->aql = open_aql_queue(gpu, ++queues.made, request);
    else if (request->queue_type == KFD_IOC_QUEUE_TYPE_SDMA)
        queue->sdma = open_sdma_queue(gpu, ++queues.made, request);
    else
        give_up("queues of type %u are unknown", request->queue_type);
    if (queues.doorbells[gpu])
        queues.doorbells[gpu][id] = DOORBELL_UNRUNG;
    queues.id_limit = (uint32_t)greater(queues.id_limit, id + 1);
    request->queue_id = id;
    request->doorbell_offset = (uint64_t)KIND_DOORBELLS << KIND_SHIFT |
                               (uint64_t)request->gpu_id << GPU_ID_SHIFT | id * sizeof(uint64_t);
    log_objects(QUEUES, 1);
}

int create_queue(int gpu, struct kfd_ioctl_create_queue_args *request)
{
    lock_before_gpus();
    if (!queues.has_thread)
        start_thread();
    uint32_t id = 0;
    while (is_in_use(id))
        id++;
    if (id < MAX_QUEUES)
        open_queue(id, gpu, request);
    pthread_mutex_unlock(&queues.lock);
    return id < MAX_QUEUES ? 0 : ENOMEM;
}

int destroy_queue(uint32_t id)
{
    lock_before_gpus();
    bool is_known = is_in_use(id);
    if (is_known) {
        struct queue *queue = &queues.by_id[id];
        close_aql_queue(queue->aql);
        free(queue->sdma);
        *queue = (struct queue){0};
        log_objects(QUEUES, -1);
    }
    pthread_mutex_unlock(&queues.lock);
    return is_known ? 0 : EINVAL;
}

void note_doorbells(uint64_t offset, void *mapping, size_t size)
{
    uint64_t gpu = (offset >> GPU_ID_SHIFT & UINT16_MAX) - FIRST_GPU_ID;
    if (offset >> KIND_SHIFT != KIND_DOORBELLS || gpu >= MAX_GPUS)
        return;
    lock_before_gpus();
    queues.doorbells[gpu] = memset(mapping, 0xff, size);
    pthread_mutex_unlock(&queues.lock);
}

void drop_doorbells(uint64_t address)
{
    lock_before_gpus();
    for (size_t gpu = 0; gpu < MAX_GPUS; gpu++) {
        if (queues.doorbells[gpu] == pointer_to(address))
            queues.doorbells[gpu] = NULL;
    }
    pthread_mutex_unlock(&queues.lock);
}
