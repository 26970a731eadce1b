/* Reads a session's job through digests, so that memory follows its largest rank. */
#ifndef WP_SESSION_DIGESTS_H
#define WP_SESSION_DIGESTS_H

#include "analysis/diagnosis/job/judging.h"
#include "session/session.h"

/* Does what wp_read_profile does. The profile is a skeleton, if the job's files allow that. */
wp_status wp_read_through_digests(struct wp_session *session,
                                  const struct wp_session_request *request,
                                  struct wp_read_options options, struct wp_error *err);

/* Gives a session of a skeleton its `job_sums` and, for a diagnosis, its `judged_job`. */
wp_status wp_add_up_digests(struct wp_session *session, unsigned sums, struct wp_error *err);

/* The source borrows the profile. */
struct wp_tally_source wp_digested_tallies(struct wp_profile *profile);

#endif
