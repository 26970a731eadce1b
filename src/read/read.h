/* Reads the paths that a user gives into one profile. Reading never changes or adds a file. */
#ifndef WP_READ_READ_H
#define WP_READ_READ_H

#include "read/digests/digests.h"

/*
 * Several paths are the ranks of one job, or the passes of one rank. If nothing at all was
 * recorded, fails with WP_ERR_EMPTY and the likely cause; but a trace may have host calls and no
 * dispatch.
 */
wp_status wp_read_profile(const char *const *paths, size_t path_count,
                          const struct wp_read_options *options, struct wp_profile **profile,
                          struct wp_error *err);

/*
 * Reads the process that the rest of a task's order names, and drafts its digest. The profile is
 * only of use if the draft has kernels. Free both after a failure too.
 */
wp_status wp_read_for_digest(struct wp_span order, const struct wp_read_options *options,
                             struct wp_profile **profile, struct wp_digest_draft *draft,
                             struct wp_error *err);

#endif
