/* Chooses the kernels of a run or a binary that get an excerpt, and bounds the size of all. */
#ifndef WP_ANALYSIS_EXCERPTS_EXCERPTS_H
#define WP_ANALYSIS_EXCERPTS_EXCERPTS_H

#include "analysis/diagnosis/diagnosis.h"
#include "analysis/diagnosis/inspection.h"
#include "analysis/excerpts/excerpt.h"

enum {
    WP_MAX_EXCERPTS = 50,
    WP_MAX_EXCERPT_ROWS = 3000
};

struct wp_excerpts {
    WP_ARRAY(struct wp_excerpt) list;
    size_t left_out; /* kernels that were measured, or whose code was read, and that have none */
};

/*
 * Takes the kernels that were traced or sampled, and the hottest of the user's own whose binaries
 * are at hand. Those that a finding names come first. Both functions may fork, and their results
 * live in the arena and borrow the findings and the names.
 */
wp_status wp_excerpts_of_run(const struct wp_profile *profile,
                             const struct wp_kernel_stats *kernels,
                             const struct wp_diagnosis *diagnosis,
                             const wp_strings *source_directories, struct wp_arena *arena,
                             struct wp_excerpts *excerpts, struct wp_error *err);

/* Takes the rows whose code wp_judge_code has read: the first of each kernel, and then the rest. */
wp_status wp_excerpts_of_binary(const struct wp_inspection *inspection,
                                const wp_strings *source_directories, struct wp_arena *arena,
                                struct wp_excerpts *excerpts, struct wp_error *err);

#endif
