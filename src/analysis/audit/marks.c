#include "analysis/audit/marks.h"

#include <math.h>

#include "analysis/thresholds.h"

/* The doubts that come from a kernel's averages, and so hold for each of its dispatches. */
static const enum wp_doubt OF_KERNELS[] = {WP_DOUBT_IMPLAUSIBLE, WP_DOUBT_FEW_CYCLES,
                                           WP_DOUBT_FALSE_CYCLES};

/* Gives 1 for NaN too, as fmax would with a call for each dispatch. */
static double at_least_one(double value)
{
    return value > 1 ? value : 1;
}

/*
 * Adds the doubts of the kernels in `part`. Values over one kernel have that kernel's. Over
 * several, a kernel in doubt spoils them if it has enough of their time or of their cycles, or
 * always if its counts themselves are too high.
 */
static void add_doubts_of_kernels(const struct wp_audit *audit, const struct wp_selection *part,
                                  struct wp_value_marks *marks)
{
    const struct wp_profile *profile = part->profile;
    uint32_t first = wp_launch_config_of(profile, wp_selected(part, 0))->kernel;
    bool has_several = false;
    bool has_false_counts = marks->doubted[WP_DOUBT_OUTLIERS] != 0;
    double weight = 0;
    double doubtful_weights[WP_COUNT(OF_KERNELS)] = {0};
    wp_basis doubted[WP_COUNT(OF_KERNELS)] = {0};
    for (size_t i = 0; i < part->count; i++) {
        size_t d = wp_selected(part, i);
        uint32_t k = wp_launch_config_of(profile, d)->kernel;
        const struct wp_kernel_audit *kernel = &audit->kernels[k];
        if (!kernel->has_counters)
            continue;
        double own = at_least_one(profile->dispatches.duration_ns[d]) *
                     at_least_one(kernel->top_clock_share);
        weight += own;
        has_several |= k != first;
        has_false_counts |= audit->launches[k].waves.is_found;
        for (size_t n = 0; kernel->doubt != WP_NO_DOUBT && n < WP_COUNT(OF_KERNELS); n++) {
            doubted[n] |= kernel->marks.doubted[OF_KERNELS[n]];
            doubtful_weights[n] += kernel->marks.doubted[OF_KERNELS[n]] ? own : 0;
        }
    }
    for (size_t n = 0; n < WP_COUNT(OF_KERNELS); n++) {
        if (!has_several)
            marks->doubted[OF_KERNELS[n]] = doubted[n];
        else if (doubtful_weights[n] >= WP_SHARE(TAINTING) * weight)
            marks->doubted[WP_DOUBT_OF_SOME] |= doubted[n];
    }
    if (has_several && has_false_counts) {
        marks->doubted[WP_DOUBT_OUTLIERS] = 0;
        marks->doubted[WP_DOUBT_OF_SOME] |= WP_ON_COUNTERS;
    }
}

struct wp_value_marks wp_marks_over(const struct wp_audit *audit, const struct wp_selection *part)
{
    struct wp_value_marks marks = wp_screening_marks(&audit->screening, part);
    if (audit->has_doubts && part->count > 0)
        add_doubts_of_kernels(audit, part, &marks);
    return marks;
}

const struct wp_missing *wp_why_uncounted(const struct wp_audit *audit,
                                          const struct wp_value_marks *marks, wp_basis basis,
                                          bool is_zero)
{
    if (marks->counted_nothing && basis & WP_ON_COUNTERS && is_zero)
        return wp_missing(WP_MISSING_NOT_COUNTED);
    wp_basis uncounted = basis & marks->uncounted;
    return uncounted ? wp_first_failed(&audit->screening.zeros, uncounted)->why_empty : NULL;
}

static bool is_zero(const struct wp_value *value)
{
    for (size_t s = 0; s < WP_STAT_PEAK; s++)
        if (value->of[s] != 0 && !isnan(value->of[s]))
            return false;
    return true;
}

static void mark_value(const struct wp_audit *audit, const struct wp_value_marks *marks,
                       struct wp_value *value)
{
    value->doubt = wp_doubt_mark(wp_doubt_on(marks, value->basis));
    const struct wp_missing *why = wp_why_uncounted(audit, marks, value->basis, is_zero(value));
    if (!why || (value->why_empty && !wp_missing_has(value->why_empty, WP_IS_UNDEFINED)))
        return;
    for (size_t s = 0; s < WP_STAT_COUNT; s++)
        if (s != WP_STAT_PEAK)
            value->of[s] = NAN;
    value->why_empty = why;
}

void wp_mark_tables(const struct wp_audit *audit, const struct wp_selection *part,
                    struct wp_tables *tables)
{
    struct wp_value_marks of_part = wp_marks_over(audit, part);
    for (size_t t = 0; t < tables->count; t++) {
        struct wp_table_values *table = &tables->items[t];
        for (size_t i = 0; i < table->member_count; i++) {
            bool is_of_kernel = table->table->kind == WP_KIND_PER_KERNEL && table->member_count > 1;
            const struct wp_value_marks *marks =
                is_of_kernel ? &audit->kernels[table->members[i]].marks : &of_part;
            for (size_t m = 0; m < table->metric_count; m++)
                mark_value(audit, marks, &table->metrics[m].values[i]);
        }
    }
}

wp_status wp_audited_values(const struct wp_audit *audit, const struct wp_selection *part,
                            const struct wp_choice *choice, const struct wp_metric_options *options,
                            struct wp_arena *arena, struct wp_tables *tables, struct wp_error *err)
{
    struct wp_selection sound;
    WP_TRY(wp_sound_part(&audit->screening, part, arena, &sound, err));
    WP_TRY(wp_metric_values(&sound, choice, options, arena, tables, err));
    wp_mark_tables(audit, &sound, tables);
    return WP_OK;
}
