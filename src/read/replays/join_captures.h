/* Gives the kernels of replayed graphs the operators that the graphs were captured from. */
#ifndef WP_READ_REPLAYS_JOIN_CAPTURES_H
#define WP_READ_REPLAYS_JOIN_CAPTURES_H

#include "read/processes/process.h"

/* Reads the captures that the processes need, and says in the job's notes what came of it. */
wp_status wp_join_captures(struct wp_job *job, const struct wp_read_options *options,
                           struct wp_reading *readings, size_t count, struct wp_error *err);

/* The rest does the same in steps, for a job whose processes are read apart. */

/* What came of the replays of one process, or of all. Starts out as {0}. */
struct wp_capture_outcome {
    size_t replaying; /* processes */
    size_t joined, without_shapes, unjoined;
    size_t graphs;
    const char *joined_file;
    bool has_other_files;
};

bool wp_wants_captures(const struct wp_job *job, const struct wp_read_options *options);
wp_status wp_fit_captures(struct wp_job *job, const struct wp_read_options *options,
                          struct wp_reading *readings, size_t count,
                          struct wp_capture_outcome *outcome, struct wp_error *err);
void wp_add_capture_outcome(struct wp_capture_outcome *sum, struct wp_capture_outcome more);
wp_status wp_note_captures(struct wp_job *job, struct wp_capture_outcome outcome,
                           struct wp_error *err);

#endif
