#include "analysis/diagnosis/rules/verdicts/verdict.h"

#include <math.h>

#include "analysis/diagnosis/rules/verdicts/advice.h"
#include "gpu/target_facts.h"

/* Returns the resource with the highest utilisation, or WP_UTILIZATIONS if none is known. */
static enum wp_rule_input busiest_of(const struct wp_kernel_facts *facts)
{
    const double *inputs = facts->inputs;
    enum wp_rule_input busiest = WP_UTILIZATIONS;
    for (enum wp_rule_input r = 0; r < WP_UTILIZATIONS; r++)
        if (!isnan(inputs[r]) && (busiest == WP_UTILIZATIONS || inputs[r] > inputs[busiest]))
            busiest = r;
    return busiest;
}

/* Returns the use of the busiest resource if that is busy and among `resources`; else NaN. */
static double take_busy(const struct wp_rule_context *context, unsigned resources,
                        struct wp_finding *finding)
{
    const struct wp_kernel_facts *facts = &context->kernels[finding->kernel];
    enum wp_rule_input busiest = busiest_of(facts);
    if (!(resources & 1U << busiest) || facts->inputs[busiest] < WP_SHARE(BUSY))
        return NAN;
    double use = facts->inputs[busiest];
    finding->bound_ns = facts->time_ns * wp_room_beside(facts, WP_ALL_RESOURCES);
    wp_put_grounds_of_advice(context, busiest, finding);
    wp_put_text(finding, "resource", wp_input_name(busiest));
    wp_put_number(finding, "busy_percent", 100 * (busiest == WP_MEMORY_USE ? use : fmin(use, 1)));
    return use;
}

/* Memory may well beat a sustained rate that is only assumed, but never its data sheet. */
static bool is_partly_cached(const struct wp_rule_context *context, double use)
{
    const struct wp_device *device = context->device;
    return device->has_infinity_cache &&
           (device->is_sustained_assumed
                ? use * device->sustained_gbs > context->profile->system.constants[WP_HBM_BW].value
                : use > WP_SHARE(OVER_PEAK));
}

bool wp_check_memory_bound(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_device *device = context->device;
    double use = take_busy(context, 1 << WP_MEMORY_USE, finding);
    if (isnan(use))
        return false;
    wp_put_number(finding, "traffic_gbs", use * device->sustained_gbs);
    wp_put_number(finding, "sustained_gbs", device->sustained_gbs);
    wp_put_text(finding, "origin", device->sustained_origin);
    wp_put_flag(finding, "is_partly_cached", is_partly_cached(context, use));
    wp_put_flag(finding, "lacks_writes",
                isnan(context->kernels[finding->kernel].inputs[WP_WRITE_GBS]));
    wp_put_flag(finding, "is_saturated", use >= WP_SHARE(SATURATED));
    return true;
}

bool wp_check_cache_bound(const struct wp_rule_context *context, struct wp_finding *finding)
{
    return !isnan(take_busy(context, 1 << WP_L2_USE | 1 << WP_L1_USE, finding));
}

bool wp_check_lds_bound(const struct wp_rule_context *context, struct wp_finding *finding)
{
    return !isnan(take_busy(context, 1 << WP_LDS_USE, finding));
}

bool wp_check_compute_bound(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_kernel_facts *facts = &context->kernels[finding->kernel];
    double use = take_busy(context, WP_ARITHMETIC, finding);
    if (use - facts->inputs[WP_MEMORY_USE] <= WP_SHARE(BALANCED))
        wp_put_number(finding, "memory_busy_percent", 100 * facts->inputs[WP_MEMORY_USE]);
    return !isnan(use);
}

/* Returns the first resource whose use is unknown and could matter; else WP_UTILIZATIONS. */
static enum wp_rule_input unknown_resource(const struct wp_rule_context *context, uint32_t kernel)
{
    const struct wp_core *core = context->device->core;
    for (enum wp_rule_input r = 0; r < WP_UTILIZATIONS; r++) {
        /* gfx908 cannot count its matrix cores, which matters only to kernels that use them. */
        bool is_unused = r == WP_MATRIX_USE && core->agprs != WP_AGPRS_SHARED &&
                         (core->agprs == WP_AGPRS_NONE || !wp_is_matrix_kernel(context, kernel));
        bool is_capped = r == WP_L1_USE && !isnan(context->kernels[kernel].inputs[WP_MOST_L1_USE]);
        if (isnan(context->kernels[kernel].inputs[r]) && !is_unused && !is_capped)
            return r;
    }
    return WP_UTILIZATIONS;
}

/* Where only instructions are counted, those that take many cycles leave the ALU looking idle. */
static bool may_hide_busy_alu(const struct wp_rule_context *context, uint32_t kernel)
{
    const double *inputs = context->kernels[kernel].inputs;
    return wp_system_is_radeon(&context->profile->system) && isnan(inputs[WP_VALU_CYCLES]) &&
           (!(inputs[WP_ISSUE_WAIT_SHARE] < WP_SHARE(ISSUE_WAITING)) ||
            (!isnan(context->device->core->rates[WP_MATRIX_FP16]) &&
             wp_is_matrix_kernel(context, kernel)));
}

/* Says why little use of everything is no proof of latency, or returns false if it is one. */
static bool put_objection(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_kernel_facts *facts = &context->kernels[finding->kernel];
    const struct wp_launch_config *launch =
        wp_launch_config_at(context->profile, facts->hottest_launch);
    enum wp_rule_input unknown = unknown_resource(context, finding->kernel);
    if (unknown != WP_UTILIZATIONS)
        wp_put_text(finding, "unknown_resource", wp_input_name(unknown));
    else if (isnan(facts->inputs[WP_WRITE_GBS]))
        wp_put_flag(finding, "lacks_writes", true);
    else if (!(facts->mean_ns >= WP_NS(SHORT_KERNEL)) || facts->reads_low)
        wp_put_flag(finding, "is_short", true);
    else if ((double)launch->grid / launch->workgroup < context->device->units)
        wp_put_flag(finding, "has_small_grid", true);
    else if (may_hide_busy_alu(context, finding->kernel))
        wp_put_flag(finding, "lacks_cycles", true);
    else if (isnan(facts->inputs[WP_L1_USE]) && facts->inputs[WP_MOST_L1_USE] >= WP_SHARE(BUSY))
        wp_put_number(finding, "address_busy_percent",
                      100 * fmin(facts->inputs[WP_MOST_L1_USE], 1));
    else
        return false;
    return true;
}

bool wp_check_latency_bound(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_kernel_facts *facts = &context->kernels[finding->kernel];
    enum wp_rule_input busiest = busiest_of(facts);
    if (busiest == WP_UTILIZATIONS || facts->inputs[busiest] >= WP_SHARE(BUSY))
        return false;
    double use = facts->inputs[busiest];
    double waiting = facts->inputs[WP_WAIT_SHARE];
    wp_put_text(finding, "resource", wp_input_name(busiest));
    wp_put_number(finding, "busy_percent", 100 * use);
    if (busiest == WP_MEMORY_USE)
        wp_put_number(finding, "data_sheet_percent",
                      100 * use * context->device->sustained_gbs /
                          context->profile->system.constants[WP_HBM_BW].value);
    if (!isnan(waiting))
        wp_put_number(finding, "wait_percent", 100 * fmin(waiting, 1));
    wp_put_flag(finding, "is_starved", waiting > WP_SHARE(WAITING));
    double at_barriers = facts->inputs[WP_BARRIER_SHARE];
    if (waiting > WP_SHARE(WAITING) && at_barriers >= waiting / 2)
        wp_put_number(finding, "barrier_percent", 100 * fmin(at_barriers, 1));
    wp_put_flag(
        finding, "has_thread_trace",
        wp_target_has_trait(wp_span_of(context->profile->system.target), WP_HAS_THREAD_TRACE));
    /* Other counters add up the waits for memory, the LDS and barriers. */
    wp_put_flag(finding, "waits_for_several",
                waiting > WP_SHARE(WAITING) && facts->inputs[WP_LDS_USE] >= WP_SHARE(LDS_BUSY));
    if (!put_objection(context, finding))
        finding->bound_ns = facts->time_ns * wp_room_beside(facts, WP_ALL_RESOURCES);
    return true;
}

const char *wp_why_undetermined(const struct wp_rule_context *context, uint32_t kernel)
{
    static const struct {
        const char *value, *why;
    } objections[] = {
        {"lacks_writes", "nothing counted is busy, but writes to memory were not counted"},
        {"is_short", "nothing is busy, but its launches are too short to tell why"},
        {"has_small_grid", "nothing is busy, but it has too few workgroups to fill the GPU"},
        {"lacks_cycles", "nothing seems busy, but this GPU does not count the ALUs' cycles"},
        {"address_busy_percent", "the L1 cache may be busy, but its use was not counted"},
    };
    const struct wp_verdict *verdict = &context->verdicts[kernel];
    if (wp_why_no_verdict(verdict->doubt))
        return wp_doubt_mark(verdict->doubt);
    if (wp_ran_on_other_gpu(context->profile, kernel))
        return "it ran on another model of GPU";
    if (!verdict->finding)
        return context->device->assumed ? "the GPU's model, and so its peaks, are not known"
                                        : "its counters do not tell how busy any unit is";
    for (size_t i = 0; i < WP_COUNT(objections); i++)
        if (wp_finding_value(verdict->finding, wp_span_of(objections[i].value)))
            return objections[i].why;
    return wp_finding_value(verdict->finding, wp_span_of("unknown_resource"))
               ? "nothing counted is busy, but not every unit was counted"
               : "its time is not known";
}

void wp_check_unexplained_waits(struct wp_rule_context *context)
{
    size_t kernel_count = context->profile->kernels.keys.count;
    double *explained_ns = WP_NEW(context->arena, double, kernel_count);
    if (!explained_ns)
        return;
    for (size_t i = 0; i < context->findings.count; i++) {
        const struct wp_finding *finding = &context->findings.items[i];
        if (finding->kernel != WP_NONE && finding->rule->kind == WP_CAUSE_SLOWNESS)
            explained_ns[finding->kernel] = fmax(explained_ns[finding->kernel], finding->bound_ns);
    }
    for (uint32_t k = 0; k < kernel_count; k++) {
        const struct wp_verdict *verdict = &context->verdicts[k];
        if (verdict->kind != WP_VERDICT_LATENCY || !wp_is_tunable_kernel(context->profile, k) ||
            !(explained_ns[k] < WP_SHARE(EXPLAINED_WAIT) * verdict->finding->bound_ns))
            continue;
        struct wp_finding *finding = wp_add_finding(&context->findings, k, NAN);
        *finding = *verdict->finding;
        finding->is_estimate = true;
    }
}
