/* Reads the processes of a job in parallel, and makes one profile of them. */
#ifndef WP_READ_JOB_H
#define WP_READ_JOB_H

#include "read/processes/process.h"

/* Reads into `job->profile`. The recordings must be sorted by process. Empty ranks are left out. */
wp_status wp_read_job(struct wp_job *job, const struct wp_read_options *options,
                      struct wp_error *err);

/* Reads the only recording of `job`, as one of several processes that others read. */
wp_status wp_read_process_of_job(const struct wp_job *job, const struct wp_read_options *options,
                                 struct wp_reading *reading, struct wp_error *err);

/* Returns how many bytes of a recording will be read, and tells the progress display. */
uint64_t wp_expect_recording(const struct wp_recording *recording,
                             const struct wp_read_options *options);

#endif
