/*
 * Times the packets of queues that are not intercepted, by the signals that HIP has given them.
 * It changes no packet. HIP's records are not needed for this, and lack sizes, calls, and the right
 * pairing of a graph's kernels with their times.
 */
#ifndef WP_TRACER_HIP_ACTIVITY_WATCH_H
#define WP_TRACER_HIP_ACTIVITY_WATCH_H

/* It is called within OnLoad. */
void wp_watch_start(void);

/* Writes the count of untimed packets that has no record yet. */
void wp_watch_finish(void);

void wp_watch_after_fork(void);

#endif
