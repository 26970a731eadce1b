/* Starts the tracer's own threads. */
#ifndef WP_TRACER_CORE_THREAD_H
#define WP_TRACER_CORE_THREAD_H

#include <stdbool.h>

/* The thread is detached, and takes none of the program's signals. This keeps errno. */
bool wp_thread_start(void *(*run)(void *), void *argument);

/* Each such thread calls this first, so that a user can tell it from the program's. */
void wp_thread_take_name(void);

#endif
