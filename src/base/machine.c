#include "base/machine.h"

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
    MOST_THREADS_UNASKED = 64
};

static enum wp_simd widest_simd(void)
{
#if WP_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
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

struct wp_machine wp_machine_detect(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (struct wp_machine){(size_t)WP_MAX(1, WP_MIN(cores, MOST_THREADS_UNASKED)),
                               widest_simd()};
}

struct job {
    wp_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool stop;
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
    while (!atomic_load(&job->stop)) {
        worker->last_index = atomic_fetch_add(&job->next, 1);
        if (worker->last_index >= job->count)
            break;
        worker->status =
            job->task(job->context, worker->number, worker->last_index, &worker->error);
        if (worker->status != WP_OK)
            atomic_store(&job->stop, true);
    }
    return NULL;
}

wp_status wp_parallel_for(size_t threads, size_t count, wp_task *task, void *context,
                          struct wp_error *err)
{
    threads = WP_MAX(1, WP_MIN(threads, count));
    struct job job = {.task = task, .context = context, .count = count};
    struct worker *workers = calloc(threads, sizeof *workers);
    if (!workers)
        return wp_fail_memory(err);
    for (size_t i = 0; i < threads; i++) {
        workers[i].job = &job;
        workers[i].number = i;
    }

    /* A thread that cannot be started only costs time. */
    size_t started = 1;
    while (started < threads &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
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
