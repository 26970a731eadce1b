/*
 * Joins the ranks' findings of one rule and subject into one finding of the job. Its bound and its
 * figures are those of all ranks together; its words and places are those of the rank that loses
 * most.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_POOL_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_POOL_H

#include "analysis/diagnosis/rule_context.h"

struct wp_pooled_finding;

/* Starts out as {0}. */
struct wp_pool {
    struct wp_intern keys;
    WP_ARRAY(struct wp_pooled_finding) items; /* numbered like their keys */
    struct wp_arena arena;
};

/* Borrows only the finding's texts. */
wp_status wp_pool_add(struct wp_pool *pool, const struct wp_finding *finding, uint32_t rank,
                      struct wp_error *err);
void wp_pool_free(struct wp_pool *pool);

/*
 * Adds the findings that reach their thresholds to a context that has the job's totals.
 * The accounts are the job's, shared out. `pieces_ns` is what the thresholds of the rules on
 * operators are shares of.
 */
void wp_add_pooled(const struct wp_pool *pool, const struct wp_idle_accounts *accounts,
                   double pieces_ns, struct wp_rule_context *context);

/* Carries a finding of one rank, but for its intervals and its row of operators. */
void wp_carry_finding(struct wp_digest_stream *stream, struct wp_finding *finding);

#endif
