/*
 * Tells before anything is read whether digests will serve a job. One that they turn out not to
 * serve is read a second time, so this refuses whatever is likely to be such.
 */
#ifndef WP_READ_DIGESTS_SUITABILITY_H
#define WP_READ_DIGESTS_SUITABILITY_H

#include "read/layouts/recordings.h"

/* Sets `*suits` to false unless the options have a runner. */
wp_status wp_suits_digests(const struct wp_job *job, const struct wp_read_options *options,
                           bool *suits, struct wp_error *err);

#endif
