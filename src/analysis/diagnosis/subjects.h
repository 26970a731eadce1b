/* The rank, range and operator that all launches of a kernel share, which its findings then name.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_SUBJECTS_H
#define WP_ANALYSIS_DIAGNOSIS_SUBJECTS_H

#include "analysis/diagnosis/finding.h"
#include "model/digest_stream.h"
#include "model/selection.h"

/* Each is NULL or WP_NONE if a launch lacks it, or if two differ. */
struct wp_kernel_subject {
    uint32_t kernel, rank;
    const char *range, *operator_name, *input_dims;
    bool has_dispatch;
};

typedef WP_ARRAY(struct wp_kernel_subject) wp_kernel_subjects;

/* Lists the selected kernels of one rank, in the arena. */
wp_status wp_find_subjects(const struct wp_selection *selection, struct wp_arena *arena,
                           wp_kernel_subjects *subjects, struct wp_error *err);
void wp_carry_subjects(struct wp_digest_stream *stream, wp_kernel_subjects *subjects);

/* Here the subjects of the job are indexed by kernel, and start out as {0}. */
void wp_add_subjects(struct wp_kernel_subject *of_job, const wp_kernel_subjects *own,
                     uint32_t rank);
void wp_name_subjects(const wp_kernel_subjects *of_job, const struct wp_profile *profile,
                      struct wp_findings *findings);

#endif
