/* The operators of a job, added up from those of its ranks. */
#ifndef WP_ANALYSIS_OPERATORS_OPERATOR_SUMS_H
#define WP_ANALYSIS_OPERATORS_OPERATOR_SUMS_H

#include "analysis/operators/row_sums.h"
#include "analysis/operators/services.h"

/* Starts out as {0}, and needs freeing. */
struct wp_operator_sums {
    struct wp_row_sums rows;
    struct wp_served_sums served;
    struct wp_operator_coverage coverage;
    size_t call_count, rank_count;
    bool has_pytorch_names;
};

/* The operators are those of a profile with one rank. */
wp_status wp_write_operators(const struct wp_operators *operators, struct wp_digest_stream *stream,
                             struct wp_error *err);
wp_status wp_add_operators(struct wp_operator_sums *sums, struct wp_digest_stream *stream,
                           struct wp_error *err);
/* The result lives in the arena. */
wp_status wp_finish_operators(const struct wp_operator_sums *sums,
                              const struct wp_selection *selection, const struct wp_device *device,
                              struct wp_arena *arena, struct wp_operators *operators,
                              struct wp_error *err);
void wp_operator_sums_free(struct wp_operator_sums *sums);

#endif
