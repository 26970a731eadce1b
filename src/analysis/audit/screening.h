/*
 * Finds the single dispatches whose counters cannot be true, and sets them aside so that no average
 * has them. It looks at the whole profile: a dispatch is faulty whatever the filters leave.
 */
#ifndef WP_ANALYSIS_AUDIT_SCREENING_H
#define WP_ANALYSIS_AUDIT_SCREENING_H

#include "analysis/audit/dead_counters.h"
#include "analysis/audit/launches.h"

struct wp_screening {
    struct wp_false_zeros zeros;
    /* These two are indexed by dispatch, and NULL if no dispatch is such a one. */
    const struct wp_outlier *outliers;
    bool *is_set_aside;
};

/* The result lives in the arena. */
wp_status wp_screen(const struct wp_device *device, const struct wp_counter_checks *checks,
                    struct wp_host_cpu cpu, struct wp_arena *arena, struct wp_screening *screening,
                    struct wp_error *err);

/*
 * Gives the dispatches of `part` that averages are over. A kernel of which `part` has only faulty
 * dispatches keeps them, so that the user who selects those can see them. Dispatches on another
 * model of GPU are kept only if nothing else is left.
 */
wp_status wp_sound_part(const struct wp_screening *screening, const struct wp_selection *part,
                        struct wp_arena *arena, struct wp_selection *sound, struct wp_error *err);

#endif
