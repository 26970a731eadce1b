/* How a kernel's occupancy would change with its registers or its LDS, all else as it is. */
#ifndef WP_ANALYSIS_OCCUPANCY_CURVE_H
#define WP_ANALYSIS_OCCUPANCY_CURVE_H

#include "analysis/kernel_stats.h"

enum wp_resource {
    WP_RESOURCE_REGISTERS,
    WP_RESOURCE_LDS,
    WP_RESOURCES
};

enum {
    WP_MAX_CURVE_STEPS = 64
};

struct wp_occupancy_curve {
    struct {
        uint32_t up_to;
        double waves_per_simd;
    } steps[WP_MAX_CURVE_STEPS]; /* by rising demand, as far as a workgroup can be launched */
    size_t count;
};

/*
 * Gives the demand of the kernel's launch with the lowest occupancy. Returns false if none is
 * known.
 */
bool wp_lowest_demand(const struct wp_device *device, const struct wp_kernel_row *row,
                      struct wp_demand *demand);

/*
 * Where several resources limit a kernel at once, none of them alone adds a wave. If `resource` is
 * one of those, this lowers the others to their next step and returns true.
 */
bool wp_lower_other_limits(const struct wp_core *core, struct wp_demand *demand,
                           enum wp_resource resource);

struct wp_occupancy_curve wp_occupancy_curve(const struct wp_core *core, struct wp_demand demand,
                                             enum wp_resource resource);

#endif
