#include "analysis/occupancy_curve.h"

enum {
    LDS_STEP_BYTES = 256, /* it divides the granule of every chip */
    MAX_LDS_BYTES = 1 << 20
};

bool wp_lowest_demand(const struct wp_device *device, const struct wp_kernel_row *row,
                      struct wp_demand *demand)
{
    const struct wp_selection *dispatches = &row->dispatches;
    for (size_t i = 0; row->lowest.groups > 0 && i < dispatches->count; i++) {
        const struct wp_launch_config *launch =
            wp_launch_config_of(dispatches->profile, wp_selected(dispatches, i));
        if (wp_launch_demand(device, launch, demand) &&
            wp_occupancy(device->core, *demand).percent == row->lowest.percent)
            return true;
    }
    return false;
}

bool wp_lower_other_limits(const struct wp_core *core, struct wp_demand *demand,
                           enum wp_resource resource)
{
    struct wp_occupancy now = wp_occupancy(core, *demand);
    bool is_lds = resource == WP_RESOURCE_LDS;
    uint32_t own = is_lds ? now.next_lds_bytes : now.next_registers;
    uint32_t other = is_lds ? now.next_registers : now.next_lds_bytes;
    if (own == 0 || (other == 0 && now.next_sgprs == 0))
        return false;
    if (now.next_sgprs > 0)
        demand->sgprs = now.next_sgprs;
    if (other > 0 && is_lds) {
        demand->vgprs = other;
        demand->agprs = 0;
    } else if (other > 0) {
        demand->lds_bytes = other;
    }
    return true;
}

struct wp_occupancy_curve wp_occupancy_curve(const struct wp_core *core, struct wp_demand demand,
                                             enum wp_resource resource)
{
    struct wp_occupancy_curve curve = {.count = 0};
    struct wp_error ignored; /* a refusal only ends the curve */
    bool is_lds = resource == WP_RESOURCE_LDS;
    uint32_t *amount = is_lds ? &demand.lds_bytes : &demand.vgprs;
    uint32_t step = is_lds ? LDS_STEP_BYTES : 1;
    uint32_t max_amount =
        is_lds ? MAX_LDS_BYTES : wp_register_cap(core, demand.workgroup, demand.wave_size);
    demand.agprs = is_lds ? demand.agprs : 0;
    for (*amount = step; *amount <= max_amount; *amount += step) {
        double waves = wp_occupancy(core, demand).waves_per_simd;
        if (!(waves > 0) || (is_lds && wp_check_demand(core, demand, &ignored) != WP_OK))
            break;
        if (curve.count == 0 || waves != curve.steps[curve.count - 1].waves_per_simd) {
            if (curve.count == WP_MAX_CURVE_STEPS)
                break;
            curve.steps[curve.count++].waves_per_simd = waves;
        }
        curve.steps[curve.count - 1].up_to = *amount;
    }
    return curve;
}
