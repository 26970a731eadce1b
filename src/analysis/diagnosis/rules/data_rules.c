#include "analysis/diagnosis/rules/data_rules.h"

#include <math.h>

#include "base/buffer.h"

/* Returns what was recorded for a constant that waveprof has replaced; else NaN. */
static double replaced_value(const struct wp_system *system, size_t index)
{
    const struct wp_system_constant *constant = &system->constants[index];
    if (constant->origin == WP_ORIGIN_CORRECTED)
        return constant->recorded;
    const char *recorded = wp_system_fact(system, wp_constant_names[index]);
    return constant->origin == WP_ORIGIN_ASSUMED && recorded[0] == '0' ? 0 : NAN;
}

void wp_check_system(struct wp_rule_context *context)
{
    const struct wp_system *system = &context->profile->system;
    struct wp_finding *finding = NULL;
    struct wp_buffer changes = {0};
    for (size_t i = 0; system->chip && i < WP_CONSTANT_COUNT; i++) {
        double recorded = replaced_value(system, i);
        if (isnan(recorded))
            continue;
        const char *name = wp_constant_names[i];
        double value = system->constants[i].value;
        finding = finding ? finding : wp_add_finding(&context->findings, WP_NONE, NAN);
        wp_put_number(finding, name, value);
        wp_put_number(finding, wp_arena_format(context->arena, "recorded_%s", name), recorded);
        wp_buffer_printf(&changes, "%s%s %g (not %g)", changes.size ? ", " : "", name, value,
                         recorded);
    }
    if (!finding)
        return;
    finding->is_explained = true;
    wp_put_number(finding, "cus", system->constants[WP_CU_PER_GPU].value);
    wp_put_text(finding, "chip", system->chip->name);
    wp_put_text(finding, "changes", wp_arena_take(context->arena, &changes));
}

void wp_check_records(struct wp_rule_context *context)
{
    const struct wp_profile *profile = context->profile;
    for (size_t n = 0; n < profile->notes.count; n++) {
        const struct wp_note *note = &profile->notes.items[n];
        bool are_lost = wp_note_has(note, WP_LOSES_KERNELS) ||
                        (note->kind == WP_NOTE_MISSING_KERNELS && context->facts.has_lost_kernels);
        if (!are_lost && !wp_note_has(note, WP_IS_DAMAGE))
            continue;
        struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, NAN);
        finding->is_explained = true;
        wp_put_text(finding, "note", note->text);
        wp_put_flag(finding, "loses_kernels", are_lost);
        wp_put_flag(finding, "has_false_times", note->kind == WP_NOTE_IMPOSSIBLE_TIMES);
    }
}

void wp_put_dead_counters(struct wp_finding *finding, const struct wp_profile *profile,
                          struct wp_dead_counters dead, bool are_left_out)
{
    wp_put_text(finding, "counter", dead.counter);
    wp_put_number(finding, "dead_dispatches", (double)dead.dead);
    wp_put_number(finding, "dispatches", (double)dead.counted);
    wp_put_flag(finding, "are_left_out", are_left_out);
    wp_put_flag(finding, "needs_stable_power", wp_may_need_stable_power(profile));
}

void wp_check_dead_counters(struct wp_rule_context *context, uint32_t kernel)
{
    const struct wp_kernel_audit *audit = &context->audit->kernels[kernel];
    if (audit->dead.dead > 0)
        wp_put_dead_counters(wp_add_finding(&context->findings, kernel, NAN), context->profile,
                             audit->dead, audit->are_dead_left_out);
}

void wp_check_peaks(struct wp_rule_context *context, uint32_t kernel)
{
    const struct wp_kernel_audit *audit = &context->audit->kernels[kernel];
    for (enum wp_rule_input r = 0; r < WP_UTILIZATIONS; r++) {
        if (audit->over_peak[r] == 0)
            continue;
        struct wp_finding *finding = wp_add_finding(&context->findings, kernel, NAN);
        wp_put_number(finding, "peak_percent", 100 * audit->over_peak[r]);
        wp_put_text(finding, "resource", wp_input_name(r));
        wp_put_flag(finding, "is_traffic", r == WP_MEMORY_USE);
    }
    const struct wp_kernel_facts *facts = &context->kernels[kernel];
    bool has_few_cycles = audit->marks.doubted[WP_DOUBT_FEW_CYCLES] != 0;
    bool has_many_cycles = facts->reads_low && facts->mean_ns >= WP_NS(SHORT_KERNEL) &&
                           facts->time_ns >= WP_SHARE(WORTH_SHOWING) * context->totals.window_ns;
    if (!has_few_cycles && !has_many_cycles)
        return;
    struct wp_finding *finding = wp_add_finding(&context->findings, kernel, NAN);
    wp_put_number(finding, "clock_mhz", audit->clock_mhz);
    wp_put_number(finding, "top_clock_mhz", context->profile->system.constants[WP_MAX_SCLK].value);
    wp_put_number(finding, "mean_ns", facts->mean_ns);
    wp_put_flag(finding, "has_few_cycles", has_few_cycles);
    wp_put_flag(finding, "is_far_off", audit->top_clock_share > WP_LIMIT(FALSE_CLOCK));
}

void wp_check_waves(struct wp_findings *findings, const struct wp_launch_faults *faults,
                    uint32_t kernel)
{
    if (!faults->waves.is_found)
        return;
    struct wp_finding *finding = wp_add_finding(findings, kernel, NAN);
    wp_put_number(finding, "counted_waves", faults->waves.counted);
    wp_put_number(finding, "grid_waves", faults->waves.expected);
}

void wp_check_outliers(struct wp_findings *findings, const struct wp_launch_faults *faults,
                       uint32_t kernel)
{
    if (faults->outliers.count == 0)
        return;
    struct wp_finding *finding = wp_add_finding(findings, kernel, NAN);
    wp_put_number(finding, "outliers", (double)faults->outliers.count);
    wp_put_number(finding, "dispatches", (double)faults->outliers.dispatch_count);
    wp_put_number(finding, "dispatch_id", (double)faults->outliers.worst_id);
    wp_put_number(finding, "factor", faults->outliers.worst.factor);
    wp_put_text(finding, "counter", faults->outliers.worst.counter);
    wp_put_flag(finding, "has_few_cycles", faults->outliers.worst.factor < 1);
    wp_put_flag(finding, "are_left_out", faults->outliers.are_left_out);
}
