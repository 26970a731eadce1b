/*
 * Wraps the ways in which a program learns that work has completed, so that the records are in the
 * file by then, and the ways in which it changes a signal whose times the tracer still needs.
 */
#ifndef WP_TRACER_HIP_WORK_WAITS_H
#define WP_TRACER_HIP_WORK_WAITS_H

/* It is called within OnLoad. */
void wp_waits_wrap(void);

#endif
