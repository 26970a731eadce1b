/* The rules on a model's operators. Each leaves to those after it what it does not claim. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_OPERATORS_OPERATOR_RULES_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_OPERATORS_OPERATOR_RULES_H

#include "analysis/diagnosis/rule_context.h"

wp_run_check wp_check_attention, wp_check_chains, wp_check_needless_copies, wp_check_sampling,
    wp_check_slow_shapes;

/* Returns the share of a threshold from which a rank claims pieces for a finding of the job. */
static inline double wp_operator_leniency(const struct wp_rule_context *context)
{
    return context->has_peers ? WP_SHARE(OFFERED_SAVING) : 1;
}

/* What is too small to be claimed still adds to a finding that other ranks have. */
static inline bool wp_is_offered(const struct wp_rule_context *context, const struct wp_gain *gain)
{
    return gain->worst && (context->has_peers || !gain->is_unclaimed);
}

bool wp_is_worth_naming(const struct wp_rule_context *context, const struct wp_gain *gain);

struct wp_gain_subject {
    uint64_t key;       /* is the same on every rank */
    double least_share; /* of the kernels' time in the job, which the GPUs must be able to save */
};

/* Adds the finding of a gain that has pieces. It is about `shown`, which is one of them. */
struct wp_finding *wp_add_gain(struct wp_rule_context *context, struct wp_gain_subject subject,
                               const struct wp_gain *gain, const struct wp_piece *shown);
/* Sets a condition that the ranks which claim pieces for the finding must meet together. */
void wp_set_bar(struct wp_finding *finding, size_t bar, double reached_ns, double least_ns);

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
