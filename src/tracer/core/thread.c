#include "tracer/core/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

bool wp_thread_start(void *(*run)(void *), void *argument)
{
    int saved_errno = errno;
    sigset_t all, before;
    pthread_t thread;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before); /* the thread inherits the mask */
    bool started = pthread_create(&thread, NULL, run, argument) == 0;
    if (started)
        (void)pthread_detach(thread);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
    return started;
}

void wp_thread_take_name(void)
{
    (void)pthread_setname_np(pthread_self(), "waveprof");
}
