/* The hooks of the functions in function_table.inc. */
#ifndef WP_TRACER_HIP_CALLS_FUNCTIONS_H
#define WP_TRACER_HIP_CALLS_FUNCTIONS_H

#include "tracer/hip/calls/hook.h"

extern struct wp_hook *const wp_hip_hooks[]; /* it ends with NULL */

#endif
