/* The metric tables, of one profile or of several side by side. */
#ifndef WP_SHOW_METRICS_H
#define WP_SHOW_METRICS_H

#include "show/showing.h"

/* Each array has an entry for each session. */
struct wp_metric_results {
    struct wp_choice choice;
    const struct wp_kernel_stats *kernels[WP_MAX_PROFILES];
    struct wp_tables tables[WP_MAX_PROFILES];
    bool has_metrics;
};

wp_status wp_show_metrics(struct wp_showing *showing, struct wp_metric_results *results,
                          struct wp_error *err);

/* Adds what --save-dfs writes to another view: the tables, and every list of the first profile. */
void wp_view_saved_tables(const struct wp_showing *showing, const struct wp_view *view,
                          const struct wp_metric_results *results);

#endif
