/*
 * Wraps the handlers of signals, which a thread of the runtime's runs.
 *
 * While an activity callback is set, HIP's handler reads the stream of each command that it
 * retires. HIP does not wait for that handler before it frees a stream, so the tracer does. From
 * ROCm 7 it does so with any method: it delays the handler, which also uses the stream's queue.
 */
#ifndef WP_TRACER_HIP_WORK_HANDLERS_H
#define WP_TRACER_HIP_WORK_HANDLERS_H

#include <stdbool.h>

/* It is called within OnLoad. */
void wp_handlers_wrap(void);

/* The next two wait only for handlers that are added while this is on, as it is from ROCm 7. */
void wp_handlers_follow(bool is_on);

/* Waits, for up to a second, until those have run whose signals have fallen. It keeps errno. */
void wp_handlers_await(void);

/* Has that done before HIP frees this thread's own stream. Call it from within HIP. */
void wp_handlers_await_at_thread_exit(void);

#endif
