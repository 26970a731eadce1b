/* waveprof's own tracer for HIP and HSA programs, which the HSA runtime loads as a tool. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_HIP_H
#define WP_COLLECT_COLLECTORS_TRACERS_HIP_H

#include "collect/collectors/collector.h"
#include "store/hip_runtimes.h"

#define WP_USE_ROCPROFV3                                                                        \
    "use rocprofv3: `sudo apt install rocprofiler-sdk`, from AMD's repository, or --collector " \
    "with its path"

extern const struct wp_collector wp_hip_tracer;

/* How a program would be traced on one HSA runtime. */
struct wp_hip_timing {
    const struct wp_hip_runtime *runtime; /* NULL if the file tells nothing */
    enum wp_hip_method method;
};

/*
 * Judges the HSA runtime in that file, which may be NULL, for a program that `has_hip` or is one of
 * plain HSA. Fails with WP_ERR_EMPTY and the cause if the tracer would record nothing there.
 */
wp_status wp_choose_hip_timing(const char *library, bool has_hip, struct wp_hip_timing *timing,
                               struct wp_error *err);

/* Does the same for the runtime among a program's files, and adds the remedy to the cause. */
wp_status wp_check_hip_runtime(const char *program, const struct wp_intern *files,
                               struct wp_error *err);

#endif
