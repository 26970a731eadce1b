#include "tracer/core/lock.h"

#include <time.h>

enum {
    TRIES = 100
};

static bool spin_for(pthread_mutex_t *lock)
{
    for (int i = 0; i < TRIES; i++) {
        if (pthread_mutex_trylock(lock) == 0)
            return true;
        wp_spin_once();
    }
    return false;
}

void wp_lock_eagerly(pthread_mutex_t *lock)
{
    if (!spin_for(lock))
        (void)pthread_mutex_lock(lock);
}

bool wp_lock_patiently(pthread_mutex_t *lock)
{
    struct timespec deadline = {0};

    if (spin_for(lock))
        return true;
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}
