/*
 * HIP's activity callback, for runtimes whose intercept queues are not safe. While the callback
 * says that it wants kernels and copies, HIP gives each of their packets a signal, and reports its
 * times. A process has only one such callback.
 */
#ifndef WP_TRACER_HIP_ACTIVITY_ACTIVITY_H
#define WP_TRACER_HIP_ACTIVITY_ACTIVITY_H

#include "store/hip_runtimes.h"

/* It is called within OnLoad, with WP_HIP_CALLBACK or WP_HIP_RECORDS. */
void wp_activity_start(enum wp_hip_method chosen);

/* The callback stays registered, and wants nothing more. */
void wp_activity_stop(void);

#endif
