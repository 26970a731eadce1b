#include "base/host_cpu.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"

/* Past this, memory bandwidth is the limit, and a shared login node has other users. */
enum {
    MAX_THREADS_UNASKED = 64
};

static enum wp_simd widest_simd(void)
{
#if WP_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("pclmul"))
        return WP_SIMD_PORTABLE;
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return WP_SIMD_AVX512;
    return WP_SIMD_AVX2;
#else
    return WP_SIMD_PORTABLE;
#endif
}

struct wp_host_cpu wp_host_cpu_detect(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (struct wp_host_cpu){(size_t)WP_MAX(1, WP_MIN(cores, MAX_THREADS_UNASKED)),
                                widest_simd()};
}

struct job {
    wp_task *task;
    void *user_data;
    size_t count;
    atomic_size_t next;
    atomic_bool stop;
    cpu_set_t allowed; /* empty if unknown */
    locale_t locale;   /* the caller's, which new threads would not inherit */
};

struct worker {
    struct job *job;
    size_t number;
    pthread_t thread;
    wp_status status;
    size_t last_index;
    struct wp_error error;
};

/* Tasks are taken in order and always finished, so the first failing one is never skipped. */
static void *work(void *argument)
{
    struct worker *worker = argument;
    struct job *job = worker->job;
    (void)uselocale(job->locale);
    while (!atomic_load(&job->stop)) {
        worker->last_index = atomic_fetch_add(&job->next, 1);
        if (worker->last_index >= job->count)
            break;
        worker->status =
            job->task(job->user_data, worker->number, worker->last_index, &worker->error);
        if (worker->status != WP_OK)
            atomic_store(&job->stop, true);
    }
    return NULL;
}

static void *work_anywhere(void *argument)
{
    const struct worker *worker = argument;
    (void)sched_setaffinity(0, sizeof worker->job->allowed, &worker->job->allowed);
    return work(argument);
}

/*
 * Starts a thread on the next core after `*core`, from where it is free to move. Left to itself,
 * the kernel may keep a new thread beside its parent for longer than a whole job takes.
 */
static bool start_worker(struct worker *worker, size_t *core)
{
    const cpu_set_t *allowed = &worker->job->allowed;
    pthread_attr_t pinned;
    if (CPU_COUNT(allowed) > 1 && pthread_attr_init(&pinned) == 0) {
        do
            *core = (*core + 1) % CPU_SETSIZE;
        while (!CPU_ISSET(*core, allowed));
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(*core, &one);
        bool is_started = pthread_attr_setaffinity_np(&pinned, sizeof one, &one) == 0 &&
                          pthread_create(&worker->thread, &pinned, work_anywhere, worker) == 0;
        (void)pthread_attr_destroy(&pinned);
        if (is_started)
            return true;
    }
    return pthread_create(&worker->thread, NULL, work, worker) == 0;
}

wp_status wp_parallel_for(size_t threads, size_t count, wp_task *task, void *user_data,
                          struct wp_error *err)
{
    threads = WP_MAX(1, WP_MIN(threads, count));
    struct job job = {
        .task = task, .user_data = user_data, .count = count, .locale = uselocale(NULL)};
    struct worker *workers = calloc(threads, sizeof *workers);
    if (!workers)
        return wp_fail_memory(err);
    for (size_t i = 0; i < threads; i++) {
        workers[i].job = &job;
        workers[i].number = i;
    }

    /* A thread that cannot be started only costs time. */
    size_t started = 1;
    size_t core = (size_t)sched_getcpu();
    if (threads > 1 && sched_getaffinity(0, sizeof job.allowed, &job.allowed) != 0)
        CPU_ZERO(&job.allowed);
    while (started < threads && start_worker(&workers[started], &core))
        started++;
    (void)work(&workers[0]);
    for (size_t i = 1; i < started; i++)
        (void)pthread_join(workers[i].thread, NULL);

    wp_status status = WP_OK;
    size_t first_failure = SIZE_MAX;
    for (size_t i = 0; i < started; i++) {
        if (workers[i].status != WP_OK && workers[i].last_index < first_failure) {
            first_failure = workers[i].last_index;
            status = workers[i].status;
            *err = workers[i].error;
        }
    }
    free(workers);
    return status;
}

struct turns {
    wp_task *task, *finish;
    void *user_data;
    pthread_mutex_t lock;
    pthread_cond_t moved_on;
    size_t turn;
    bool has_failed;
};

static wp_status work_then_finish(void *user_data, size_t worker, size_t index,
                                  struct wp_error *err)
{
    struct turns *turns = user_data;
    wp_status status = turns->task(turns->user_data, worker, index, err);
    (void)pthread_mutex_lock(&turns->lock);
    while (turns->turn != index)
        (void)pthread_cond_wait(&turns->moved_on, &turns->lock);
    (void)pthread_mutex_unlock(&turns->lock);

    if (status == WP_OK && !turns->has_failed)
        status = turns->finish(turns->user_data, worker, index, err);
    turns->has_failed |= status != WP_OK;

    (void)pthread_mutex_lock(&turns->lock);
    turns->turn++;
    (void)pthread_cond_broadcast(&turns->moved_on);
    (void)pthread_mutex_unlock(&turns->lock);
    return status;
}

wp_status wp_parallel_in_order(size_t threads, size_t count, wp_task *task, wp_task *finish,
                               void *user_data, struct wp_error *err)
{
    struct turns turns = {.task = task,
                          .finish = finish,
                          .user_data = user_data,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .moved_on = PTHREAD_COND_INITIALIZER};
    return wp_parallel_for(threads, count, work_then_finish, &turns, err);
}
