#include "analysis/roofs.h"

#include <math.h>

#include "base/text/spelling.h"
#include "gpu/target_facts.h"

static const struct {
    const char *name;
    const char *words;  /* that choose it on the command line */
    const char *column; /* of roofline.csv */
    enum wp_rate rate;  /* WP_RATES where data/roofline.txt has the peak */
} KINDS[WP_ROOFS] = {
    [WP_ROOF_HBM] = {"HBM", "HBM DRAM ALL", "HBMBw", WP_RATES},
    [WP_ROOF_L2] = {"L2", "L2 ALL", "L2Bw", WP_RATES},
    [WP_ROOF_L1] = {"vL1D", "vL1D GL0 ALL", "L1Bw", WP_RATES},
    [WP_ROOF_LDS] = {"LDS", "LDS ALL", "LDSBw", WP_RATES},
    [WP_ROOF_FP32] = {"FP32", "FP32", "FP32Flops", WP_VECTOR_FP32_BEST},
    [WP_ROOF_FP64] = {"FP64", "FP64", "FP64Flops", WP_VECTOR_FP64},
    [WP_ROOF_FP16] = {"FP16", "FP16", "FP16Flops", WP_VECTOR_FP16},
    [WP_ROOF_MATRIX_FP32] = {"MFMA FP32", "FP32", "MFMAF32Flops", WP_MATRIX_FP32},
    [WP_ROOF_MATRIX_FP64] = {"MFMA FP64", "FP64", "MFMAF64Flops", WP_MATRIX_FP64},
    [WP_ROOF_MATRIX_FP16] = {"MFMA FP16", "FP16", "MFMAF16Flops", WP_MATRIX_FP16},
    [WP_ROOF_MATRIX_BF16] = {"MFMA BF16", "BF16", "MFMABF16Flops", WP_MATRIX_BF16},
    [WP_ROOF_MATRIX_FP8] = {"MFMA FP8", "FP8", "MFMAF8Flops", WP_MATRIX_FP8},
    [WP_ROOF_MATRIX_F6F4] = {"MFMA F6F4", "FP4 FP6", "MFMAF6Flops", WP_RATES},
    [WP_ROOF_INT32] = {"I32", "I32", "I32Ops", WP_RATES},
    [WP_ROOF_INT64] = {"I64", "I64", "I64Ops", WP_RATES},
    [WP_ROOF_MATRIX_INT8] = {"MFMA I8", "I8", "MFMAI8Ops", WP_MATRIX_INT8},
    [WP_ROOF_VALU] = {"VALU", "", NULL, WP_RATES},
};

const char *wp_roof_name(size_t roof)
{
    return roof < WP_ROOFS ? KINDS[roof].name : NULL;
}

const char *wp_roof_label(const struct wp_system *system, size_t roof)
{
    static const char *const on_radeon[WP_LEVELS] = {[WP_ROOF_HBM] = "DRAM", [WP_ROOF_L1] = "GL0"};
    return roof < WP_LEVELS && on_radeon[roof] && wp_system_is_radeon(system) ? on_radeon[roof]
                                                                              : wp_roof_name(roof);
}

const char *wp_roof_unit(size_t roof)
{
    if (roof < WP_LEVELS)
        return "GB/s";
    if (roof == WP_ROOF_VALU)
        return "Gop/s";
    return wp_is_integer_roof(roof) ? "GIOP/s" : "GFLOP/s";
}

unsigned wp_roofs_named(struct wp_span word)
{
    unsigned roofs = 0;
    for (size_t r = 0; r < WP_ROOFS; r++)
        roofs |= wp_words_have(KINDS[r].words, word) ? 1U << r : 0;
    return roofs;
}

const struct wp_value *wp_values_named(const struct wp_table_values *table, const char *name)
{
    for (size_t m = 0; table && m < table->metric_count; m++)
        if (strcmp(table->metrics[m].metric->name, name) == 0)
            return table->metrics[m].values;
    return NULL;
}

static struct wp_ceiling from_data_sheet(const struct wp_system *system, const struct wp_core *core,
                                         const struct wp_table_values *peaks, size_t roof)
{
    const struct wp_value *listed = wp_values_named(peaks, KINDS[roof].name);
    enum wp_rate rate = KINDS[roof].rate;
    double peak = listed ? listed->of[WP_STAT_PEAK] : NAN;
    bool is_assumed = core && core->wave_size == 32 && roof > WP_ROOF_HBM && roof < WP_LEVELS;
    const char *origin = is_assumed ? "assumed" : "data sheet";
    if (core && rate != WP_RATES) {
        if (rate < WP_MATRIX_FP64 && core->rates[rate] > core->rates[WP_VECTOR_FP32]) {
            /* Where a packed instruction counts as a plain one, no count passes the plain rate. */
            bool hides_packing =
                wp_target_has_trait(wp_span_of(core->name), WP_COUNTS_PACKED_AS_PLAIN);
            rate = hides_packing ? WP_VECTOR_FP32 : rate;
            origin = hides_packing ? "data sheet, unpacked" : "data sheet, packed";
        }
        peak = core->rates[rate] * system->constants[WP_CU_PER_GPU].value *
               system->constants[WP_MAX_SCLK].value / 1000;
    }
    return peak > 0 && isfinite(peak) ? (struct wp_ceiling){peak, origin, .is_assumed = is_assumed}
                                      : (struct wp_ceiling){NAN, .origin = "not known"};
}

double wp_arithmetic_peak(const struct wp_system *system, const struct wp_core *core, size_t roof)
{
    return from_data_sheet(system, core, NULL, roof).value;
}

double wp_measured_roof(const struct wp_profile *profile, size_t roof)
{
    const char *column = roof < WP_ROOFS ? KINDS[roof].column : NULL;
    /* In a Radeon's file L0Bw is the nearest cache, and L1Bw the one behind it. */
    if (roof == WP_ROOF_L1 && wp_profile_roof(profile, wp_span_of("L0Bw")) > 0)
        column = "L0Bw";
    double value = column ? wp_profile_roof(profile, wp_span_of(column)) : NAN;
    return value > 0 && isfinite(value) ? value : NAN;
}

void wp_find_roofs(const struct wp_profile *profile, const struct wp_device *device,
                   const struct wp_table_values *peaks, struct wp_ceiling roofs[WP_ROOFS])
{
    for (size_t r = 0; r < WP_ROOFS; r++) {
        double measured = wp_measured_roof(profile, r);
        roofs[r] = measured > 0 ? (struct wp_ceiling){measured, "measured", .is_measured = true}
                                : from_data_sheet(&profile->system, device->core, peaks, r);
    }
    /*
     * The benchmark's instructions are multiply-adds, of two FLOPs each. If that makes more than
     * the GPU can issue, they were issued in pairs, and their number is not known.
     */
    double issued = wp_measured_roof(profile, WP_ROOF_FP32) / 2;
    if (issued <= roofs[WP_ROOF_VALU].value)
        roofs[WP_ROOF_VALU] = (struct wp_ceiling){issued, "measured", .is_measured = true};
}
