/* Finds arithmetic in FP32 by the kernels' names, for traces that lack the operators' types. */
#include <math.h>

#include "analysis/diagnosis/rules/operators/operator_rules.h"

/* Returns NULL if memory runs out. */
static const bool *find_wide_kernels(struct wp_rule_context *context)
{
    const struct wp_profile *profile = context->profile;
    bool *is_wide = WP_NEW(context->arena, bool, profile->kernels.keys.count);
    for (uint32_t k = 0; is_wide && k < profile->kernels.keys.count; k++) {
        enum wp_work_class work_class = wp_class_of_kernel(profile, k);
        is_wide[k] = (work_class == WP_CLASS_MATRIX || work_class == WP_CLASS_CONVOLUTION) &&
                     wp_type_in_kernel_name(wp_intern_text(&profile->kernels, k)) == WP_TYPE_FP32;
    }
    return is_wide;
}

static bool counts(const struct wp_pieces *all, const bool *is_wide, const struct wp_piece *piece)
{
    return !piece->is_judged && !piece->is_claimed && is_wide[wp_launch_of(all, piece)->kernel];
}

void wp_check_wide_kernels(struct wp_rule_context *context)
{
    struct wp_pieces *all = &context->pieces;
    const struct wp_peaks *peaks = &all->operators->peaks;
    double speedup =
        fmax(peaks->arithmetic[WP_IN_BF16].attainable, peaks->arithmetic[WP_IN_FP16].attainable) /
        peaks->arithmetic[WP_IN_FP32].attainable;
    /* Outside a model, as in a solver, 16 bits are seldom enough. */
    const bool *is_wide =
        context->host->framework && speedup > 1 ? find_wide_kernels(context) : NULL;
    double wide_ns = 0;
    for (size_t i = 0; is_wide && i < all->count; i++)
        wide_ns += counts(all, is_wide, &all->items[i]) ? all->items[i].share_ns : 0;
    double least_ns = WP_SHARE(WIDE_PRODUCTS) * context->totals.window_ns;
    bool is_enough = wide_ns > wp_operator_leniency(context) * least_ns;
    if (!is_wide || !(is_enough || context->has_peers))
        return;
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        if (!counts(all, is_wide, one))
            continue;
        one->subject = 0;
        one->saving_ns = one->share_ns * (1 - 1 / speedup);
        one->saves_launch = false;
    }
    struct wp_gain gain = {0};
    wp_settle_savings(all, is_enough ? 0 : INFINITY, &gain);
    if (!gain.worst)
        return;
    struct wp_finding *finding =
        wp_add_gain(context, (struct wp_gain_subject){0}, &gain, gain.worst);
    wp_set_bar(finding, 0, wide_ns, least_ns);
    finding->is_estimate = finding->is_hint = true;
    wp_put_text(finding, "name", gain.worst->row->name);
    wp_put_number(finding, "narrow_speedup", speedup);
    wp_put_flag(finding, "is_wide", true);
}
