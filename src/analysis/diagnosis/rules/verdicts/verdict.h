/* The checks that tell which resource limits a kernel. At most one of them applies. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_VERDICTS_VERDICT_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_VERDICTS_VERDICT_H

#include "analysis/diagnosis/rule_context.h"

wp_verdict_check wp_check_memory_bound, wp_check_cache_bound, wp_check_lds_bound,
    wp_check_compute_bound, wp_check_latency_bound;
/* Says in a phrase why a kernel that has been judged, and has counters, is undetermined. */
const char *wp_why_undetermined(const struct wp_rule_context *context, uint32_t kernel);
/* Makes a finding of each latency verdict for which no other finding gives the reason. */
wp_run_check wp_check_unexplained_waits;

#endif
