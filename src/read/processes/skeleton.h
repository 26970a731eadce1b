/*
 * The first two blocks of a digest. Its head says what settling the ranks takes. Its skeleton
 * stands in for the events, and is only unpacked when its rank joins the job.
 */
#ifndef WP_READ_PROCESSES_SKELETON_H
#define WP_READ_PROCESSES_SKELETON_H

#include "model/digest_stream.h"
#include "read/processes/process.h"

/* Carries a process with its profile's notes, system and traits. Reading fills `profile` too. */
void wp_carry_head(struct wp_digest_stream *stream, struct wp_recorded_process *process);

/* Writes the stream's profile as its files gave it, before it is finished. */
wp_status wp_write_skeleton(struct wp_digest_stream *stream, struct wp_error *err);
/* Ends the skeleton, once the stream's profile has its roles. */
wp_status wp_write_roles(struct wp_digest_stream *stream, struct wp_error *err);

/* Fills the profile of a process that came as a digest, and gives the job its roles and sums. */
wp_status wp_read_skeleton(const struct wp_recorded_process *process, struct wp_profile *job,
                           struct wp_error *err);

#endif
