/* The hooks of ROCTx, for libroctx64 and librocprofiler-sdk-roctx alike. */
#ifndef WP_TRACER_HIP_CALLS_ROCTX_H
#define WP_TRACER_HIP_CALLS_ROCTX_H

#include "tracer/hip/calls/hook.h"

extern struct wp_hook *const wp_roctx_hooks[]; /* it ends with NULL */

#endif
