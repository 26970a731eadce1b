#include "analysis/diagnosis/rules/launch_rules.h"

#include <math.h>

#include "analysis/diagnosis/rules/code_rules.h"
#include "analysis/diagnosis/rules/resource_values.h"

enum {
    SIMDS_OF_UNIT = 4
};

struct wp_shape wp_shape_of(const struct wp_rule_context *context, size_t launch)
{
    const struct wp_launch_config *config = wp_launch_config_at(context->profile, launch);
    const struct wp_launch_time *time = &context->totals.launches[launch];
    bool has_size = config->grid != WP_NO_GRID && config->grid > 0 &&
                    config->workgroup != WP_NONE && config->workgroup > 0;
    struct wp_shape shape = {
        .launch = config,
        .facts = &context->kernels[config->kernel],
        .verdict = context->verdicts[config->kernel].kind,
        .groups = has_size ? ceil((double)config->grid / config->workgroup) : NAN,
        .wave_size = wp_launch_wave_size(context->device, config),
        .is_long = time->total_ns >= WP_NS(SHORT_KERNEL) * time->count,
        .is_alone = time->overlapped_ns < WP_SHARE(OVERLAPPED) * time->total_ns,
        .code = wp_code_of_launch(context->profile, config)};
    if (wp_launch_demand(context->device, config, &shape.demand))
        shape.occupancy = wp_occupancy(context->device->core, shape.demand);
    return shape;
}

double wp_check_small_grid(const struct wp_rule_context *context, const struct wp_shape *shape,
                           struct wp_finding *finding)
{
    const struct wp_device *device = context->device;
    if (!shape->is_long || !shape->is_alone || isnan(shape->groups))
        return 0;
    /* A library has weighed its tiles against a few idle units, and nobody else can. */
    bool is_library = wp_is_library_kernel(context->profile, shape->launch->kernel);
    if (is_library && shape->groups > (1 - WP_SHARE(LIBRARY_IDLE)) * device->units)
        return 0;
    wp_put_flag(finding, "is_gpu_size_guessed", !device->are_units_known);
    double waves = shape->groups * ceil((double)shape->launch->workgroup / shape->wave_size);
    double simds = SIMDS_OF_UNIT * device->units;
    if (shape->groups < device->units) {
        /* Twice as many workgroups of half the work would take two rounds, and just as long. */
        wp_put_flag(finding, "is_over_half", 2 * shape->groups > device->units);
        wp_put_flag(finding, "has_enough_waves", waves >= device->units);
        wp_put_number(finding, "workgroups", shape->groups);
        wp_put_number(finding, "workgroup", shape->launch->workgroup);
        wp_put_number(finding, "idle_units", device->units - shape->groups);
        wp_put_number(finding, "units", device->units);
        wp_put_flag(finding, "has_wgps", device->core->wave_size == 32);
        /* A small workgroup also leaves SIMDs of its own unit idle. */
        return 1 - fmin(shape->groups / device->units, waves / simds);
    }
    finding->is_hint = finding->is_estimate = true;
    wp_put_number(finding, "waves", waves);
    wp_put_number(finding, "simds", simds);
    return 1 - waves / simds;
}

double wp_check_tail(const struct wp_rule_context *context, const struct wp_shape *shape,
                     struct wp_finding *finding)
{
    const struct wp_device *device = context->device;
    if (!shape->is_long || !shape->is_alone || shape->occupancy.groups == 0 ||
        !device->are_units_known || device->assumed ||
        wp_register_quality_of(device, shape->launch->kernel) == WP_REGISTERS_MAYBE_HALVED)
        return 0;
    double at_once = device->units * shape->occupancy.groups;
    double rounds = shape->groups / at_once;
    double loss = 1 - rounds / ceil(rounds);
    if (!(rounds > 1 && shape->occupancy.groups <= WP_LIMIT(TAIL_GROUPS) &&
          loss >= WP_SHARE(TAIL_LOSS)))
        return 0;
    finding->is_estimate = true;
    wp_put_number(finding, "workgroups", shape->groups);
    wp_put_number(finding, "workgroups_at_once", at_once);
    wp_put_number(finding, "rounds", ceil(rounds));
    wp_put_number(finding, "last_round_workgroups", fmod(shape->groups, at_once));
    return loss;
}

double wp_check_partial_wave(const struct wp_rule_context *context, const struct wp_shape *shape,
                             struct wp_finding *finding)
{
    double fill = wp_lane_fill(context->device, shape->launch);
    /* A short launch whose waves each have a SIMD to themselves gains nothing from fewer. */
    bool is_tiny = !shape->is_long && shape->groups < SIMDS_OF_UNIT * context->device->units;
    if (fill >= WP_SHARE(LANE_FILL) || shape->groups == 1 || is_tiny)
        return 0;
    wp_put_partial_wave(finding, shape->launch->workgroup, shape->wave_size);
    return 1 - fill;
}

/* Tells whether the kernel has just the registers that a launch bound of `workgroup` allows. */
static bool is_at_cap(const struct wp_rule_context *context, const struct wp_shape *shape,
                      uint32_t workgroup)
{
    return shape->occupancy.groups > 0 &&
           shape->occupancy.registers ==
               wp_register_cap(context->device->core, workgroup, shape->demand.wave_size);
}

static bool knows_spills(const struct wp_shape *shape)
{
    return shape->code && shape->code->vgpr_spills != WP_NONE;
}

/* With registers to spare, a little scratch is a stack or a small array, and no spilling. */
static double scratch_loss(const struct wp_rule_context *context, const struct wp_shape *shape)
{
    uint32_t bytes = shape->launch->scratch_bytes;
    if (bytes == WP_NONE || bytes == 0)
        return 0;
    bool may_spill = knows_spills(shape) ? wp_code_spills(shape->code) > 0
                                         : is_at_cap(context, shape, WP_DEFAULT_BOUND) ||
                                               is_at_cap(context, shape, shape->demand.workgroup);
    return bytes >= WP_LIMIT(MIN_SCRATCH) || may_spill
               ? wp_cap_by_accesses(shape->facts, fmin(shape->facts->inputs[WP_BUFFER_SHARE], 1),
                                    shape->facts->inputs[WP_BUFFER_ACCESSES])
               : 0;
}

static bool lacks_bounds(const struct wp_rule_context *context, const struct wp_shape *shape)
{
    uint32_t size = shape->facts->largest_workgroup;
    if (knows_spills(shape))
        return wp_spills_for_its_bound(context->device->core, shape->code, size);
    return size <= WP_LIMIT(BOUNDED_WORKGROUP) && is_at_cap(context, shape, WP_DEFAULT_BOUND) &&
           !is_at_cap(context, shape, size);
}

static void put_scratch(struct wp_finding *finding, const struct wp_shape *shape)
{
    finding->is_estimate = true;
    wp_put_number(finding, "scratch_bytes", shape->launch->scratch_bytes);
    if (shape->occupancy.groups > 0)
        wp_put_number(finding, "registers", shape->occupancy.registers);
    if (knows_spills(shape))
        wp_put_scratch_use(finding, shape->code);
}

double wp_check_scratch(const struct wp_rule_context *context, const struct wp_shape *shape,
                        struct wp_finding *finding)
{
    double loss = scratch_loss(context, shape);
    if (!(loss > 0))
        return 0;
    finding->is_explained = lacks_bounds(context, shape);
    put_scratch(finding, shape);
    wp_put_flag(finding, "is_at_cap",
                !knows_spills(shape) && is_at_cap(context, shape, shape->demand.workgroup));
    return loss;
}

double wp_check_bounds(const struct wp_rule_context *context, const struct wp_shape *shape,
                       struct wp_finding *finding)
{
    double loss = scratch_loss(context, shape);
    if (!(loss > 0) || !lacks_bounds(context, shape))
        return 0;
    put_scratch(finding, shape);
    wp_put_number(finding, "launch_bound",
                  knows_spills(shape) ? shape->code->launch_bound : WP_DEFAULT_BOUND);
    wp_put_better_bound(finding, context->device->core, shape->facts->largest_workgroup,
                        shape->demand.wave_size);
    return loss;
}

static double check_occupancy(const struct wp_rule_context *context, const struct wp_shape *shape,
                              enum wp_limiter limiter, struct wp_finding *finding)
{
    const struct wp_occupancy *now = &shape->occupancy;
    double enough = wp_enough_waves(context->device->core);
    bool is_waiting = shape->verdict == WP_VERDICT_LATENCY;
    bool is_low = now->waves_per_simd < enough || (now->waves_per_simd == enough && is_waiting);
    if (now->limiters != limiter || !is_low || !shape->is_long ||
        wp_highest_use(shape->facts, WP_ALL_RESOURCES) >= WP_SHARE(BUSY) ||
        !(shape->groups >= context->device->units * (now->groups + 1)) ||
        wp_is_matrix_kernel(context, shape->launch->kernel))
        return 0;
    finding->is_estimate = true;
    finding->is_hint = !is_waiting;
    wp_put_occupancy(finding, now, shape->demand.lds_bytes);
    wp_put_flag(finding, "is_static_lds", context->profile->has_static_lds_only);
    double loss = 1 - now->waves_per_simd / now->next_waves_per_simd;
    if (limiter != WP_LIMIT_LDS || !is_waiting)
        return loss;
    /* Unlike registers, the LDS can be given up altogether. The next step is the likely gain. */
    struct wp_demand lean = shape->demand;
    lean.lds_bytes = 0;
    double most = 1 - now->groups / fmin(wp_occupancy(context->device->core, lean).groups,
                                         shape->groups / context->device->units);
    finding->discount = 1 - loss / fmax(most, loss);
    return fmax(most, loss);
}

double wp_check_vgprs(const struct wp_rule_context *context, const struct wp_shape *shape,
                      struct wp_finding *finding)
{
    return check_occupancy(context, shape, WP_LIMIT_VGPRS, finding);
}

double wp_check_lds(const struct wp_rule_context *context, const struct wp_shape *shape,
                    struct wp_finding *finding)
{
    return check_occupancy(context, shape, WP_LIMIT_LDS, finding);
}
