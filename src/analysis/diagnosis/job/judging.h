/*
 * The diagnosis of a job that is read one rank at a time. Each rank is judged by itself into a
 * digest stream, and the job adds that up. wp_diagnose takes the same steps on a whole profile.
 *
 * Make the job with wp_judged_job_new, add each rank here, and end with wp_diagnose_job.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_JUDGING_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_JUDGING_H

#include "analysis/diagnosis/diagnosis.h"
#include "analysis/diagnosis/job/judged_job.h"

/*
 * Judges a rank, and writes what the job needs of it. `tallies` gets what each of its GPUs did,
 * which the job asks for again of a few ranks; it must be a stream with texts of its own. Any
 * thread may call this.
 */
wp_status wp_write_judged_rank(const struct wp_rank_to_judge *rank, struct wp_digest_stream *stream,
                               struct wp_digest_stream *tallies, struct wp_error *err);

/*
 * Reads what was written to `stream`, and adds it. Call it in the order of the ranks. The stream's
 * profile must have the rank's skeleton, and never renumber its kernels, launch configs or queues
 * afterwards; it needs no names of activity. The stream's arena may be freed on return, but its
 * `texts` must outlast the diagnosis. After a failure, the job is only fit to be freed.
 */
wp_status wp_add_judged_rank(struct wp_judged_job *job, struct wp_digest_stream *stream,
                             struct wp_error *err);

#endif
