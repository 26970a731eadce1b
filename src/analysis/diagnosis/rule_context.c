#include "analysis/diagnosis/rule_context.h"

#include <math.h>

#include "names/kernel_library.h"

bool wp_is_library_kernel(const struct wp_profile *profile, uint32_t kernel)
{
    return wp_is_of_library(wp_intern_text(&profile->kernels, kernel));
}

bool wp_is_tunable_kernel(const struct wp_profile *profile, uint32_t kernel)
{
    return profile->kernel_kinds[kernel] == WP_KERNEL_COMPUTE &&
           !wp_starts_with(wp_intern_text(&profile->kernels, kernel), WP_RUNTIME_KERNEL_PREFIX);
}

void wp_take_out_idle_cycles(struct wp_rule_context *context, uint32_t kernel)
{
    static const enum wp_rule_input over_cycles[] = {
        WP_LDS_USE,         WP_VALU_USE,         WP_MATRIX_USE,   WP_SALU_USE,
        WP_MOST_MATRIX_USE, WP_LEAST_MATRIX_USE, WP_CONFLICT_TIME};
    struct wp_kernel_facts *facts = &context->kernels[kernel];
    if (!facts->reads_low || !(facts->mean_ns < WP_NS(OUTLASTED)))
        return;
    struct wp_rule_inputs *inputs = WP_NEW(context->arena, struct wp_rule_inputs, 1);
    if (!inputs)
        return;
    *inputs = context->audit->inputs[kernel];
    for (size_t i = 0; i < WP_COUNT(over_cycles); i++)
        inputs->of[over_cycles[i]] *= context->audit->kernels[kernel].top_clock_share;
    facts->inputs = inputs->of;
}

void wp_weigh_untimed_kernels(struct wp_rule_context *context)
{
    size_t count = context->profile->kernels.keys.count;
    size_t tunable = 0;
    double total = 0;
    for (uint32_t k = 0; k < count; k++) {
        const struct wp_kernel_facts *facts = &context->kernels[k];
        total += facts->count * fmax(facts->inputs[WP_LENGTH], 0);
        tunable += facts->count > 0 && wp_is_tunable_kernel(context->profile, k);
    }
    for (uint32_t k = 0; k < count; k++) {
        struct wp_kernel_facts *facts = &context->kernels[k];
        facts->untimed_share =
            total > 0 ? facts->count * fmax(facts->inputs[WP_LENGTH], 0) / total : tunable == 1;
    }
}

bool wp_gets_advice_from_counters(const struct wp_rule_context *context, uint32_t kernel)
{
    const struct wp_kernel_facts *facts = &context->kernels[kernel];
    return facts->has_counters && (facts->time_ns > 0 || facts->untimed_share > 0) &&
           context->device->core && wp_is_tunable_kernel(context->profile, kernel) &&
           !wp_ran_on_other_gpu(context->profile, kernel);
}

void wp_put_origin(const struct wp_rule_context *context, struct wp_finding *finding,
                   struct wp_code_origin origin)
{
    wp_put_named_origin(finding, wp_name_origin(context->host, origin, context->arena));
}

void wp_put_named_origin(struct wp_finding *finding, struct wp_named_origin origin)
{
    finding->file = origin.file;
    finding->line = origin.line;
    wp_put_text(finding, "function", origin.function);
    wp_put_text(finding, "module", origin.module);
}

void wp_put_origin_of_likes(const struct wp_rule_context *context, struct wp_finding *finding,
                            struct wp_code_origin origin)
{
    wp_put_origin(context, finding, (struct wp_code_origin){origin.function, WP_NONE});
    wp_put_text(finding, "module", wp_module_class(context->host, origin.module, context->arena));
}

void wp_put_host_flags(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_host *host = context->host;
    if (host->framework) {
        wp_put_flag(finding, host->framework->flag, true);
        wp_put_flag(finding, host->framework->group, host->framework->group != NULL);
    }
    for (size_t t = 0; t < host->names.meanings[WP_ASK_TRAIT].count; t++)
        wp_put_flag(finding, host->names.meanings[WP_ASK_TRAIT].items[t]->flag,
                    host->traits >> t & 1);
}

double wp_highest_use(const struct wp_kernel_facts *facts, unsigned resources)
{
    double highest = 0;
    for (size_t r = 0; r < WP_UTILIZATIONS; r++)
        if (resources & 1U << r)
            highest = fmax(highest, facts->inputs[r]);
    return fmin(highest, 1);
}

double wp_room_beside(const struct wp_kernel_facts *facts, unsigned unchanged)
{
    const unsigned memory = 1 << WP_MEMORY_USE;
    double of_peak = unchanged & memory ? facts->inputs[WP_MEMORY_USE] * facts->sustained_share : 0;
    return 1 - fmin(fmax(wp_highest_use(facts, unchanged & ~memory), of_peak), 1);
}

double wp_memory_peak_gbs(const struct wp_rule_context *context)
{
    return fmax(context->profile->system.constants[WP_HBM_BW].value,
                context->device->sustained_gbs);
}

double wp_cap_by_accesses(const struct wp_kernel_facts *facts, double loss, double count)
{
    double most = count * WP_NS(SLOWEST_ACCESS) / facts->mean_ns;
    return most < loss ? most : loss;
}

bool wp_is_matrix_kernel(const struct wp_rule_context *context, uint32_t kernel)
{
    enum {
        PADDING_AGPRS = 8 /* fewer come from rounding the VGPRs up */
    };
    const struct wp_kernel_facts *facts = &context->kernels[kernel];
    const struct wp_core *core = context->device->core;
    uint32_t agprs = wp_launch_config_at(context->profile, facts->hottest_launch)->agprs;
    bool shares_agprs = core && core->agprs == WP_AGPRS_SHARED;
    if (shares_agprs && !isnan(facts->inputs[WP_MATRIX_USE]))
        return facts->inputs[WP_MATRIX_USE] > 0;
    if (shares_agprs && !isnan(facts->inputs[WP_MOST_MATRIX_USE]))
        return facts->inputs[WP_MOST_MATRIX_USE] > 0;
    return (shares_agprs && agprs != WP_NONE && agprs >= PADDING_AGPRS) ||
           wp_is_named_for_matrices(wp_intern_text(&context->profile->kernels, kernel));
}

double wp_lane_fill(const struct wp_device *device, const struct wp_launch_config *launch)
{
    if (!device->core || launch->workgroup == WP_NONE || launch->workgroup == 0)
        return 1;
    double lanes = wp_launch_wave_size(device, launch);
    return launch->workgroup / (ceil(launch->workgroup / lanes) * lanes);
}
