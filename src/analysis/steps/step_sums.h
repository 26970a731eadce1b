/* The steps of a job while they are added up from those of its ranks. */
#ifndef WP_ANALYSIS_STEPS_STEP_SUMS_H
#define WP_ANALYSIS_STEPS_STEP_SUMS_H

#include "analysis/steps/step_groups.h"
#include "model/digest_stream.h"

struct wp_summed_step {
    struct wp_job_step step;
    bool has_work;   /* on any rank */
    bool may_be_cut; /* on the rank whose times it has */
};

/* Starts out with its first member, and needs freeing. Only its parts grow with the ranks. */
struct wp_summed_steps {
    bool are_marked, keeps_parts;
    WP_ARRAY(struct wp_rank_step) parts; /* those that wp_add_steps has read */
    struct wp_intern keys;
    WP_ARRAY(struct wp_summed_step) steps; /* numbered like their keys */
    double gpu_ns, outside_ns;
};

/* Adds the steps of the next rank, and leaves in each `step` its index in the sums, or WP_NONE. */
wp_status wp_add_rank_steps(struct wp_summed_steps *sums, const struct wp_rank *rank,
                            struct wp_rank_step *steps, size_t count, struct wp_error *err);

/* Writes the steps of a profile with one rank, which should all have their layers. */
void wp_write_steps(const struct wp_steps *steps, struct wp_digest_stream *stream);
/* Reads those, and adds them. */
wp_status wp_add_steps(struct wp_summed_steps *sums, struct wp_digest_stream *stream,
                       struct wp_error *err);

/* Makes a step of each for which some rank has launched work. The result lives in the arena. */
wp_status wp_finish_steps(const struct wp_summed_steps *sums, struct wp_arena *arena,
                          struct wp_steps *steps, struct wp_error *err);

/* Gives finished steps these parts, and has each lead to its step. The arena remembers a failure.
 */
void wp_attach_step_parts(const struct wp_summed_steps *sums, struct wp_rank_step *parts,
                          size_t count, struct wp_arena *arena, struct wp_steps *steps);

void wp_summed_steps_free(struct wp_summed_steps *sums);

#endif
