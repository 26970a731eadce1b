/*
 * What the manifests add to the collector's files: facts of the machine, and notes on how the runs
 * went.
 */
#ifndef WP_READ_COLLECTED_NOTES_H
#define WP_READ_COLLECTED_NOTES_H

#include "read/layouts/collected.h"

/* Adds both to a profile that has been read from these runs, and has at least one rank. */
wp_status wp_describe_collected(const struct wp_collected *collected, struct wp_profile *profile,
                                struct wp_error *err);

/* Adds only a manifest's facts of the GPU. The collector's own stand, and these fill their gaps. */
wp_status wp_add_gpu_facts(const struct wp_manifest_fact *facts, size_t count,
                           struct wp_profile *profile, struct wp_error *err);

#endif
