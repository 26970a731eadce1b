/*
 * Where a signal of the program's counts several things, it cannot tell when each ran. The GPU then
 * gets ours, and a thread does to the program's what the GPU would have done. That thread never
 * waits for the file, and no work waits for other work.
 */
#ifndef WP_TRACER_HIP_WORK_RELAY_H
#define WP_TRACER_HIP_WORK_RELAY_H

#include "tracer/hip/work/pending.h"

/* Returns false if there is no thread to do it. */
bool wp_relay_add(struct wp_pending_work *pending);

/* Passes on what has completed. It costs nothing while there is nothing to relay. */
void wp_relay_completed(void);

/* These settle work that must not be passed on, since its signal or its queue is going away. */
void wp_relay_abandon(struct wp_pending_work *pending);
void wp_relay_forget_signal(const struct wp_hsa_signal *signal);

void wp_relay_stop(void);
void wp_relay_after_fork(void);

#endif
