/* The commands. Each fills the context's document, which main then writes out. */
#ifndef WP_CLI_COMMANDS_H
#define WP_CLI_COMMANDS_H

#include "analysis/dead_counters.h"
#include "cli/context.h"
#include "report/reference.h"

wp_status run_analyze(struct context *context, struct wp_error *err);
wp_status run_kernels(struct context *context, struct wp_error *err);
wp_status run_metrics(struct context *context, struct wp_error *err);
wp_status run_occupancy(struct context *context, struct wp_error *err);
wp_status run_explain(struct context *context, struct wp_error *err);
wp_status run_list(struct context *context, struct wp_error *err);

/* `list`, for an option of another command. `arch` may be NULL or empty. */
wp_status show_list(struct context *context, enum wp_list what, const char *arch,
                    struct wp_error *err);

#endif
