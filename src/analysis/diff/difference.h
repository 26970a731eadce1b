/* What changed from one profile to another, and whether that is more than noise. */
#ifndef WP_ANALYSIS_DIFF_DIFFERENCE_H
#define WP_ANALYSIS_DIFF_DIFFERENCE_H

#include "analysis/diff/change.h"

/* Adds the keys of the counters that the compared metrics need. */
wp_status wp_difference_prepare(const struct wp_catalogue *catalogue, struct wp_intern *counters,
                                struct wp_error *err);

/* Compares two sides, each of which must have a kernel. The result lives in the arena. */
wp_status wp_difference(const struct wp_side sides[WP_SIDES],
                        const struct wp_difference_options *options, struct wp_arena *arena,
                        struct wp_difference *difference, struct wp_error *err);

/* One side of a match, of the launches that its change counts: those at its slowest place. */
struct wp_match_side {
    const struct wp_kernel_row *whole; /* all its kernels together; NULL if the side has none */
    wp_kernel_rows kernels;            /* those that ran there, the hottest first */
    struct wp_selection everywhere;    /* their launches at all places, for the metrics */
};

/* The result lives in the arena. */
wp_status wp_sides_of_match(const struct wp_difference *difference,
                            const struct wp_kernel_change *change, struct wp_host_cpu cpu,
                            struct wp_arena *arena, struct wp_match_side sides[WP_SIDES],
                            struct wp_error *err);

/* Returns the number that -k knows a kernel by in the comparison; WP_NONE if the base lacks it. */
uint32_t wp_number_in_base(const struct wp_difference *difference, const struct wp_kernel_row *row);

#endif
