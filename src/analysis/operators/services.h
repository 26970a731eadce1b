/* Which operators each kernel worked for. */
#ifndef WP_ANALYSIS_OPERATORS_SERVICES_H
#define WP_ANALYSIS_OPERATORS_SERVICES_H

#include "analysis/operators/operators.h"

/* Starts out as {0}, and needs freeing. */
struct wp_served_sums {
    struct wp_intern keys;
    wp_served_times times; /* numbered like their keys */
};

wp_status wp_add_served_time(struct wp_served_sums *sums, struct wp_served_time more,
                             struct wp_error *err);
/* Adds the dispatches of operators that have their calls. `is_wanted` is by kernel, or NULL. */
wp_status wp_add_served_dispatches(struct wp_served_sums *sums,
                                   const struct wp_operators *operators, const bool *is_wanted,
                                   struct wp_error *err);
void wp_served_sums_free(struct wp_served_sums *sums);

/* What one kernel did for the operators. */
struct wp_service {
    double total_ns, served_ns;
    struct wp_served_time longest; /* with the row for which it worked longest */
    size_t row_count;
};

/*
 * Gives a service for each kernel, in the arena. Only the kernels of libraries get a served time,
 * since it is their names that say little.
 */
wp_status wp_find_services(const struct wp_operators *operators, struct wp_arena *arena,
                           const struct wp_service **result, struct wp_error *err);

#endif
