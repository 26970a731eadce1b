/* Waits for work to complete, and has its records written. */
#ifndef WP_TRACER_HIP_WORK_COMPLETION_H
#define WP_TRACER_HIP_WORK_COMPLETION_H

#include "tracer/hip/work/work.h"

/*
 * Writes the records of all work that has completed by now. Call it before forgetting anything that
 * those records need, such as the kernels of an executable. It keeps errno.
 */
void wp_collect_completed(void);

bool wp_is_work_pending(void);

struct wp_lane;
struct wp_pending_work;

/* Gives a lane for a queue of this many packets, or NULL if memory has run out. */
struct wp_lane *wp_completion_open_lane(wp_hsa_agent agent, uint32_t queue_size);
/* The lane's queue must be gone. What has not completed is counted as lost. */
void wp_completion_close_lane(struct wp_lane *lane);

/* Adds to a lane, and sees to it that the work is collected. */
void wp_completion_await(struct wp_lane *lane, struct wp_pending_work *pending);

/*
 * Times an asynchronous copy, for which the runtime's profiling of copies must be on. Call this
 * just before the runtime gets the copy, and give the runtime what `*signal` is afterwards.
 *
 * That stays the program's signal if nothing else is to change it. If it counts several things, one
 * of the tracer's takes its place, and the program then cannot ask for the copy's times; so this
 * happens only if `may_replace`. Returns NULL if the copy runs untimed, which is counted as a loss.
 */
struct wp_pending_work *wp_copy_timing_begin(const struct wp_work *work,
                                             struct wp_hsa_signal **signal, bool may_replace);

/* Must follow when the runtime has taken or refused the copy. It accepts NULL. */
void wp_copy_timing_end(struct wp_pending_work *pending, bool was_taken);

/* These two are for OnLoad and OnUnload. The second waits a little for work that is running. */
void wp_completion_start(void);
void wp_completion_stop(void);

/* These two are the parts of a front end. */
void wp_completion_after_fork(void);
size_t wp_completion_count_unfinished(void);

#endif
