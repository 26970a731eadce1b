#include "tracer/hip/work/worker.h"

#include "tracer/core/thread.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void wp_pause(int64_t ns)
{
    int saved_errno = errno;
    (void)syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = ns}, NULL);
    errno = saved_errno;
}

/* Work that came just before `is_asleep` was set has woken nobody, hence the second look. */
static void sleep_until_woken(struct wp_worker *worker)
{
    worker->is_asleep = true;
    if (worker->look() > 0 && atomic_exchange(&worker->is_asleep, false))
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
    for (;;) {
        int64_t pause_ns = worker->look();
        if (pause_ns > 0)
            wp_pause(pause_ns);
        else
            sleep_until_woken(worker);
    }
    return NULL;
}

bool wp_worker_start(struct wp_worker *worker)
{
    int saved_errno = errno;
    if (!worker->is_running)
        worker->is_running = sem_init(&worker->alarm, 0, 0) == 0 && wp_thread_start(run, worker);
    errno = saved_errno;
    return worker->is_running;
}

void wp_worker_after_fork(struct wp_worker *worker)
{
    worker->is_running = worker->is_asleep = false;
}
