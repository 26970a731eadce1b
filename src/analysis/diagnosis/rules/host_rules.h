/* Why a rank's GPUs are idle, by its operators. The checks must run in this order. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_HOST_RULES_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_HOST_RULES_H

#include "analysis/diagnosis/rule_context.h"

wp_run_check wp_check_retries, wp_check_model_allocations, wp_check_model_stalls,
    wp_check_dispatching, wp_check_host_work;

/*
 * At the edges of the steps, a task that every step has is a cause, and the rest is only named. The
 * first of these checks the host's work within the steps too.
 */
wp_run_check wp_check_idle_host, wp_check_step_edges;

#endif
