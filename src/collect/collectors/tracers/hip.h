/* waveprof's own tracer for HIP and HSA programs, which the HSA runtime loads as a tool. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_HIP_H
#define WP_COLLECT_COLLECTORS_TRACERS_HIP_H

#include "collect/collectors/collector.h"

extern const struct wp_collector wp_hip_tracer;

#endif
