#include "tracer/opencl/poller.h"

#include "tracer/core/lock.h"
#include "tracer/core/process.h"
#include "tracer/core/thread.h"
#include "tracer/opencl/pending.h"

#include <stdlib.h>
#include <time.h>

enum {
    INTERVAL_NS = 5 * 1000 * 1000,
    IDLE_ROUNDS = 200,
};

static struct poller {
    atomic_bool running, stopped;
    pthread_mutex_t polling;
} poller = {.polling = PTHREAD_MUTEX_INITIALIZER};

static void poll_until_idle(void)
{
    for (int idle = 0; idle < IDLE_ROUNDS && !poller.stopped; idle++) {
        (void)nanosleep(&(struct timespec){.tv_nsec = INTERVAL_NS}, NULL);
        if (wp_pending_count() == 0)
            continue;
        idle = 0;
        (void)pthread_mutex_lock(&poller.polling);
        if (!poller.stopped)
            wp_pending_collect_all(WP_ASK_STATUS_IF_STALLED);
        (void)pthread_mutex_unlock(&poller.polling);
    }
}

static void *run(void *unused)
{
    wp_thread_take_name();
    /* A command that was added just before `running` fell has started no other thread. */
    do {
        poll_until_idle();
        poller.running = false;
    } while (!poller.stopped && wp_pending_count() > 0 && !atomic_exchange(&poller.running, true));
    return unused;
}

/* Gets the thread out of the runtime for good, and records the commands that have completed. */
static void collect_at_exit(void)
{
    if (!wp_process_owns_trace())
        return;
    poller.stopped = true;
    if (wp_lock_patiently(&poller.polling))
        (void)pthread_mutex_unlock(&poller.polling);
    wp_pending_collect_all(WP_ASK_STATUS);
}

/*
 * The runtime is at work by now, so this handler will run before the runtime's own exit handlers.
 */
static void register_exit_handler(void)
{
    static atomic_flag registered = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&registered) && atexit(collect_at_exit) != 0)
        atomic_flag_clear(&registered);
}

void wp_poller_ensure_running(void)
{
    if (poller.running || poller.stopped || atomic_exchange(&poller.running, true))
        return;
    register_exit_handler();
    if (!wp_thread_start(run, NULL))
        poller.running = false;
}

void wp_poller_after_fork(void)
{
    poller = (struct poller){.polling = PTHREAD_MUTEX_INITIALIZER};
}
