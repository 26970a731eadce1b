/*
 * Reads a job one process at a time, each into a digest, perhaps on other machines. A digest is a
 * row of packed blocks: a head, a skeleton, and then the sums, of which this layer knows nothing.
 */
#ifndef WP_READ_DIGESTS_DIGESTS_H
#define WP_READ_DIGESTS_DIGESTS_H

#include "model/digest_stream.h"
#include "read/known_names.h"
#include "read/sink/options.h"

struct wp_job;

/*
 * Has the options' runner make the digests, and makes `job->profile` of their skeletons. Reads the
 * job whole if there is no runner, or something speaks against digests. Fails with
 * WP_ERR_UNAVAILABLE if only the digests show that.
 */
wp_status wp_read_job_as_suits(struct wp_job *job, const struct wp_read_options *options,
                               struct wp_error *err);

/* The digest of one process, while it is being made. Set the names, and leave the rest 0. */
struct wp_digest_draft {
    const struct wp_known_names *known_names;
    struct wp_buffer head, skeleton;
    struct wp_digest_stream stream; /* writes the skeleton */
    bool has_kernels;               /* else the head is all that there is to say */
    bool needs_whole_job;
    bool is_of_model; /* other ranks have operators */
};

/*
 * Reads the process that the rest of an order names into `profile`, as the only one of a job. What
 * is wrong with its files goes into the draft, for the job to judge.
 */
wp_status wp_draft_digest(struct wp_span order, const struct wp_read_options *options,
                          struct wp_profile *profile, struct wp_digest_draft *draft,
                          struct wp_error *err);
/* Packs the head and the skeleton, once the profile has its roles. The caller adds the sums. */
wp_status wp_pack_draft(struct wp_digest_draft *draft, const struct wp_profile *profile,
                        struct wp_buffer *digest, struct wp_error *err);
void wp_digest_draft_free(struct wp_digest_draft *draft);

#endif
