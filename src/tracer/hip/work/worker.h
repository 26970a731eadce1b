/* A thread of the tracer's that polls while it has something to wait for, and else sleeps. */
#ifndef WP_TRACER_HIP_WORK_WORKER_H
#define WP_TRACER_HIP_WORK_WORKER_H

#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct wp_worker {
    /* Looks once. Returns the nanoseconds until the next look, or 0 to sleep until it is woken. */
    int64_t (*look)(void);
    bool is_punctual; /* its pauses are too short for the usual slack of timers */
    atomic_int stage;
    atomic_bool is_asleep;
    sem_t alarm;
};

/* Starts the thread unless it is running. Returns false if it cannot. Calls must not overlap. */
bool wp_worker_start(struct wp_worker *worker);

/* Call it after adding work. It makes a system call only if the thread is asleep. */
static inline void wp_worker_wake(struct wp_worker *worker)
{
    if (worker->is_asleep && atomic_exchange(&worker->is_asleep, false))
        (void)sem_post(&worker->alarm);
}

/* Lets the thread end, so that it cannot keep the process alive after the main thread. */
void wp_worker_stop(struct wp_worker *worker);

void wp_worker_after_fork(struct wp_worker *worker);

/* Sleeps for less than a second. Unlike nanosleep, it keeps errno, and cannot be cancelled. */
void wp_sleep_ns(int64_t ns);

#endif
