/* The last step before a job is read: it leaves out what the filters make needless. */
#ifndef WP_READ_NARROWING_NARROW_JOB_H
#define WP_READ_NARROWING_NARROW_JOB_H

#include "read/layouts/recordings.h"

/* Applies the options' choice of ranks, and turns their sieves on if the job is fit for them. */
wp_status wp_narrow_job(struct wp_job *job, const struct wp_read_options *options,
                        struct wp_error *err);

#endif
