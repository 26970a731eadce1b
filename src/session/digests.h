/* Reads a job through digests, so that memory follows its largest rank. */
#ifndef WP_SESSION_DIGESTS_H
#define WP_SESSION_DIGESTS_H

#include "analysis/diagnosis/job/judging.h"
#include "analysis/rank_sums.h"
#include "read/read_filtered.h"
#include "session/digester.h"

/*
 * Does what wp_read_filtered does. The profile is a skeleton, if the job's files allow that.
 * Without a runner among the request's options, this machine's threads make the digests.
 */
wp_status wp_read_through_digests(wp_strings paths, struct wp_digest_request request,
                                  struct wp_reading_purpose purpose, struct wp_profile **profile,
                                  struct wp_error *err);

/* Adds the digests of a skeleton's ranks to the job's sums, and to `judged` unless that is NULL. */
wp_status wp_add_up_digests(struct wp_profile *profile, struct wp_job_sums *sums,
                            struct wp_judged_job *judged, struct wp_error *err);

/* The source borrows the profile. */
struct wp_tally_source wp_digested_tallies(struct wp_profile *profile);

#endif
