/* Finds out all that can be known, and can go wrong, before the program runs. */
#ifndef WP_COLLECT_PREFLIGHT_H
#define WP_COLLECT_PREFLIGHT_H

#include <time.h>

#include "collect/messages.h"
#include "collect/process/launcher.h"
#include "collect/request.h"
#include "gpu/topology.h"

/* The program, and the machine that it will run on. Starts out as {0}; free `program_files`. */
struct wp_environment {
    struct wp_placement placement;
    const char *program; /* its path; NULL in a dry run */
    struct wp_intern program_files;
    struct wp_installation installation; /* only a dry run may have no collector */
    struct wp_topology topology; /* has no GPUs where the run will not go by this machine's */
    time_t began;
};

/*
 * Finds the program, the collector and the GPUs, and starts a manifest. The caller has set
 * `environment->placement`. `will_run` is false for a dry run.
 */
wp_status wp_preflight(const struct wp_collect_request *request, bool will_run,
                       const struct wp_messages *messages, struct wp_arena *arena,
                       struct wp_environment *environment, struct wp_manifest *manifest,
                       struct wp_error *err);

/*
 * Sets the environment's GPUs to those that the run goes by: none under a launcher, or with a
 * collector that numbers devices of its own.
 */
wp_status wp_find_gpus_of_run(const struct wp_collect_request *request, struct wp_arena *arena,
                              struct wp_environment *environment, struct wp_error *err);

#endif
