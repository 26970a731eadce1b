/* Locking for code that must never hang the traced program. */
#ifndef WP_TRACER_CORE_LOCK_H
#define WP_TRACER_CORE_LOCK_H

#include <pthread.h>
#include <stdbool.h>

/* Tells the processor that this thread is only waiting. */
static inline void wp_spin_once(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/*
 * Takes the lock, or returns false after a second. Use it where the holder may be stuck in the
 * runtime, or may be the very code that a signal interrupted: a late record is better than a
 * program that hangs.
 */
bool wp_lock_patiently(pthread_mutex_t *lock);

/*
 * Takes a lock that is mostly held for some nanoseconds. It spins for a moment first, since
 * sleeping costs both threads a system call.
 */
void wp_lock_eagerly(pthread_mutex_t *lock);

#endif
