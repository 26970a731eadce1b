/* waveprof's own tracer, which the OpenCL loader or the dynamic linker puts into the program. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_OPENCL_H
#define WP_COLLECT_COLLECTORS_TRACERS_OPENCL_H

#include "collect/collectors/collector.h"

extern const struct wp_collector wp_opencl_tracer;

#endif
