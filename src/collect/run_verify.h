/*
 * Checks a run's output files. A collector can exit with 0 and still leave out counters or cut a
 * file short.
 */
#ifndef WP_COLLECT_RUN_VERIFY_H
#define WP_COLLECT_RUN_VERIFY_H

#include "collect/collectors/invocation.h"
#include "collect/launches/launch_counts.h"
#include "collect/messages.h"
#include "collect/run_reader.h"
#include "gpu/topology.h"

struct wp_run_verifier {
    const struct wp_run_reader *reader;
    struct wp_manifest *manifest; /* learns the GPU from a run that has no trace before it */
    const struct wp_topology *topology;
    const char *named_target;              /* the user's, or NULL */
    const struct wp_launch_counts *traced; /* empty if there is no trace */
    struct wp_launch_subset *subset;       /* learns whether its numbers are the collector's */
    bool is_trace_old;          /* --resume found it, so anything may have changed since */
    const char *const *silence; /* why the run has no kernel, where that is known; else to NULL */
    const struct wp_messages *messages;
    struct wp_arena *arena;
};

/*
 * Checks a run that ended with status 0, and sets its state, its problem and the counters that it
 * lacks. A run that is planned again must be made again. If `*device` is NULL and the run tells its
 * device, that is set as by wp_device_of_run.
 */
wp_status wp_verify_run_output(const struct wp_run_verifier *verifier,
                               const struct wp_run_spec *spec,
                               const struct wp_invocation *invocation, struct wp_run *run,
                               const char **device, struct wp_error *err);

#endif
