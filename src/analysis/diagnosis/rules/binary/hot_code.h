/* Judges the instructions of a run's hottest kernels, where their binaries are at hand. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_BINARY_HOT_CODE_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_BINARY_HOT_CODE_H

#include "analysis/diagnosis/rule_context.h"
#include "analysis/diagnosis/rules/binary/code_that_ran.h"
#include "analysis/hotspots/hotspots.h"

/*
 * Adds to the findings so far what the code shows. A binary that cannot be read, or that has
 * changed since the run, is no failure: `unread` then says so. `hotspots` may be NULL.
 */
wp_status wp_judge_hot_code(struct wp_rule_context *context, const struct wp_hotspots *hotspots,
                            const wp_strings *source_directories, struct wp_unread_code *unread,
                            struct wp_error *err);

#endif
