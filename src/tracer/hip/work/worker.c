#include "tracer/hip/work/worker.h"

#include "tracer/core/thread.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum stage {
    OFF,
    RUNNING,
    ENDING,
};

static bool move_on(struct wp_worker *worker, int from, int to)
{
    return atomic_compare_exchange_strong(&worker->stage, &from, to);
}

void wp_sleep_ns(int64_t ns)
{
    int saved_errno = errno;
    (void)syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = ns}, NULL);
    errno = saved_errno;
}

/* Work that came just before `is_asleep` was set has woken nobody, hence the second look. */
static void sleep_until_woken(struct wp_worker *worker)
{
    worker->is_asleep = true;
    if ((worker->look() > 0 || worker->stage == ENDING) &&
        atomic_exchange(&worker->is_asleep, false))
        return;
    while (sem_wait(&worker->alarm) != 0)
        continue;
}

static void *run(void *data)
{
    struct wp_worker *worker = data;
    wp_thread_take_name();
    if (worker->is_punctual)
        (void)prctl(PR_SET_TIMERSLACK, 1000UL);
    while (!move_on(worker, ENDING, OFF)) {
        int64_t pause_ns = worker->look();
        if (pause_ns > 0)
            wp_sleep_ns(pause_ns);
        else
            sleep_until_woken(worker);
    }
    return NULL;
}

bool wp_worker_start(struct wp_worker *worker)
{
    int saved_errno = errno;
    if (!move_on(worker, ENDING, RUNNING) && worker->stage == OFF &&
        sem_init(&worker->alarm, 0, 0) == 0 && wp_thread_start(run, worker))
        worker->stage = RUNNING;
    errno = saved_errno;
    return worker->stage == RUNNING;
}

void wp_worker_stop(struct wp_worker *worker)
{
    if (move_on(worker, RUNNING, ENDING))
        wp_worker_wake(worker);
}

void wp_worker_after_fork(struct wp_worker *worker)
{
    worker->stage = OFF;
    worker->is_asleep = false;
}
