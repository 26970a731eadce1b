/* What the findings on the timeline share. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_TIME_VALUES_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_TIME_VALUES_H

#include "analysis/diagnosis/rule_context.h"

/* Adds a finding on the whole run, whose advice may name the functions of the program's API. */
struct wp_finding *wp_add_time_finding(struct wp_rule_context *context, double bound_ns);

static inline double wp_per_gpu(const struct wp_rule_context *context, double sum)
{
    return sum / context->totals.gpu_count;
}

/* Gives the finding the time that it is about, and that time's share of the window. */
void wp_put_time(const struct wp_rule_context *context, struct wp_finding *finding, double time_ns);
/* Does the same for a finding of one rank, so that the job adds the times up. */
void wp_put_time_of_rank(struct wp_finding *finding, double time_ns);
/* Gives it a task of data/host.txt, as a flag and as the name of a phrase. */
void wp_put_task(struct wp_finding *finding, const struct wp_host_meaning *task);
/* Gives it the function, module, operator and range that hold most of the doings' time. */
void wp_put_whereabouts(struct wp_rule_context *context, struct wp_finding *finding,
                        const wp_doings *doings);

/*
 * Tells whether one of several phases is launch-bound. A long prompt must not hide that the tokens
 * after it are launch-bound.
 */
bool wp_has_launch_bound_phase(const struct wp_phases *phases);

/* Returns the share of a threshold from which a rank offers a finding to the job. */
static inline double wp_leniency(const struct wp_rule_context *context)
{
    return context->has_peers ? WP_SHARE(OFFERED_IDLE) : 1;
}

/* Gives a rank's finding the share of the job's time that it must reach with those of the others.
 */
static inline void wp_set_least(const struct wp_rule_context *context, struct wp_finding *finding,
                                double time_ns, double least_share)
{
    finding->pooling.time_ns = time_ns;
    finding->pooling.least_share = context->has_peers ? least_share : 0;
}

/* Returns what tells the findings of a rule apart: a sort of subject, and a name or NULL. */
static inline uint64_t wp_subject(uint64_t sort, const char *name)
{
    return sort + (name ? wp_hash(wp_span_of(name)) : 0);
}

/* Returns that of a finding on the gaps that a task leaves. */
static inline uint64_t wp_subject_of_task(const struct wp_host_meaning *task)
{
    return wp_subject(0, task->flag);
}

#endif
