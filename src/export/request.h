/* What to export, and with which settings. */
#ifndef WP_EXPORT_REQUEST_H
#define WP_EXPORT_REQUEST_H

#include "analysis/audit/audit.h"
#include "analysis/collectives/rows.h"
#include "analysis/hotspots/hot_code.h"
#include "analysis/kernel_stats.h"
#include "analysis/operators/operators.h"
#include "analysis/steps/step_groups.h"
#include "metrics/choice.h"

struct wp_export {
    const struct wp_selection *selection;
    const struct wp_kernel_stats *kernels; /* grouped by kernel */
    const struct wp_choice *metrics;       /* a choice with no words stands for the default */
    const struct wp_audit *audit;          /* of the selection; NULL if it has no counters */
    enum wp_normalization normalization;
    struct wp_host_cpu cpu;
    int name_level;
    const char *version; /* waveprof's */
    wp_strings options;  /* each KEY=VALUE */

    /* Called with each note for the user. */
    void (*note)(void *user_data, const char *text);
    void *user_data;

    /* Of the selection. Each is NULL unless the plugin needs it; their tables are then empty. */
    const struct wp_operators *operators;
    const struct wp_steps *steps;
    const struct wp_collectives *collectives;
    const struct wp_hotspots *hotspots;
};

#endif
