/* Reads the recordings of one process, one for each pass. A file may turn out to hold several. */
#ifndef WP_READ_READ_PROCESSES_H
#define WP_READ_READ_PROCESSES_H

#include "read/layouts/grouping_checks.h"
#include "read/processes/process.h"

/* Gives what the names of a process's files tell of it. `first` is its first recording. */
struct wp_recorded_process wp_process_named_by(const struct wp_recording *first);

/* Takes `state->profile`, which must be empty, even after a failure. */
wp_status wp_read_processes(struct wp_read_state *state, struct wp_process_recordings recordings,
                            struct wp_reading *reading, struct wp_error *err);

#endif
