/* Finds out, after a run under waveprof's own tracers, which of them recorded, or why none did. */
#ifndef WP_COLLECT_TRACING_STEP_H
#define WP_COLLECT_TRACING_STEP_H

#include "collect/folder.h"
#include "collect/preflight.h"

struct wp_tracer_step {
    const struct wp_collect_request *request;
    struct wp_environment *environment;
    struct wp_manifest *manifest;
    const struct wp_folder *folder;
    struct wp_arena *arena;
    const char *silence; /* why the latest review found no kernel; else NULL */
};

/*
 * Names the collector, in the environment and the manifest, after the tracer that recorded the run.
 * Neither function does anything under a collector of AMD's.
 */
wp_status wp_review_traced_run(struct wp_tracer_step *step, const struct wp_run *run,
                               struct wp_error *err);

/* Does the same for all ranks, and the job's manifest. Only the last rank to leave may call it. */
wp_status wp_review_traced_job(struct wp_tracer_step *step, struct wp_error *err);

#endif
