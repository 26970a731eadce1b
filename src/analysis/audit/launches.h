/* Checks that identical launches count about the same, and as many waves as their grid has. */
#ifndef WP_ANALYSIS_AUDIT_LAUNCHES_H
#define WP_ANALYSIS_AUDIT_LAUNCHES_H

#include "analysis/device.h"
#include "model/selection.h"

/* The first shape of a kernel whose waves do not match its grid. */
struct wp_wrong_waves {
    bool is_found;
    double counted, expected;
};

/* A dispatch that is far out of line with the others of its shape. */
struct wp_outlier {
    const char *counter; /* NULL for a dispatch that is none */
    /* Its count over the median. Below 1, its cycles for each unit of time over the usual. */
    float factor;
    /* Few of its shape are outliers, and the rest agree. Else its arguments may be the cause. */
    bool is_rare;
};

/* Adds the keys of the counters that are compared. */
wp_status wp_compared_counters(struct wp_intern *counters, struct wp_error *err);

/* Sets the faults of the selected kernels in `waves`, which is zeroed and indexed by kernel. */
wp_status wp_find_wrong_waves(const struct wp_selection *selection, const struct wp_device *device,
                              struct wp_host_cpu cpu, struct wp_wrong_waves *waves,
                              struct wp_error *err);

/*
 * Compares all dispatches of the device's profile, so that no filter hides an outlier. Gives an
 * item for each dispatch in the arena, or NULL if none is an outlier.
 */
wp_status wp_find_outliers(const struct wp_device *device, struct wp_host_cpu cpu,
                           struct wp_arena *arena, const struct wp_outlier **outliers,
                           struct wp_error *err);

#endif
