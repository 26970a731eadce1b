/* The rules on a model's operators. Each leaves to those after it what it does not claim. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_OPERATORS_OPERATOR_RULES_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_OPERATORS_OPERATOR_RULES_H

#include "analysis/diagnosis/rule_context.h"

wp_run_check wp_check_attention, wp_check_chains, wp_check_needless_copies, wp_check_sampling,
    wp_check_slow_shapes;

bool wp_is_worth_naming(const struct wp_pieces *pieces, const struct wp_gain *gain);
/* Adds the finding of a gain that has pieces. It is about `shown`, which is one of them. */
struct wp_finding *wp_add_gain(struct wp_rule_context *context, const struct wp_gain *gain,
                               const struct wp_piece *shown);

/* Pieces that follow each other, and that one kernel could replace. */
struct wp_piece_run {
    const struct wp_piece *first, *last;
    uint32_t subject;
};

typedef WP_ARRAY(struct wp_piece_run) wp_piece_runs;

/* Keeps a run in the arena, if the diagnosis keeps its intervals. */
void wp_keep_run(struct wp_rule_context *context, wp_piece_runs *runs, struct wp_piece_run run);
/* Marks the runs of a subject for its finding, since no row of operators shows them whole. */
void wp_mark_runs(const struct wp_rule_context *context, const wp_piece_runs *runs, size_t subject,
                  struct wp_finding *finding);

/* This is a part of op.slow-shape, for what that rule could not judge by its shape. */
wp_run_check wp_check_wide_kernels;

#endif
