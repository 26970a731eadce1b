/*
 * Decides from their times what processes are to each other. Those that ran side by side are
 * ranks. Those that followed each other, as a script starts them, are one rank. Those that lie far
 * apart are separate runs.
 */
#ifndef WP_READ_PROCESSES_RANKS_H
#define WP_READ_PROCESSES_RANKS_H

#include "read/known_names.h"
#include "read/processes/process.h"

/*
 * Sets the `final_rank` of each process, and sorts them by rank and then by time. Notes go to
 * `job`. Fails if the processes are of separate runs.
 */
wp_status wp_settle_ranks(struct wp_recorded_process **processes, size_t count,
                          struct wp_job_traits traits, struct wp_profile *job,
                          struct wp_error *err);

/* Tells whether the name of any kernel is that of a collective. */
bool wp_has_known_collectives(const struct wp_known_names *names, const struct wp_profile *profile);

#endif
