/* The ceilings of the roofline: one for each level of memory and for each kind of arithmetic. */
#ifndef WP_ANALYSIS_ROOFS_H
#define WP_ANALYSIS_ROOFS_H

#include "analysis/device.h"
#include "analysis/metric_values.h"

enum wp_roof_id {
    WP_ROOF_HBM,
    WP_ROOF_L2,
    WP_ROOF_L1,
    WP_ROOF_LDS,
    WP_ROOF_FP32,
    WP_ROOF_FP64,
    WP_ROOF_FP16,
    WP_ROOF_MATRIX_FP32,
    WP_ROOF_MATRIX_FP64,
    WP_ROOF_MATRIX_FP16,
    WP_ROOF_MATRIX_BF16,
    WP_ROOF_MATRIX_FP8,
    WP_ROOF_MATRIX_F6F4,
    WP_ROOF_INT32,
    WP_ROOF_INT64,
    WP_ROOF_MATRIX_INT8,
    WP_ROOF_VALU, /* lanes of vector instructions of any kind, where no type is counted */
    WP_ROOFS      /* also stands for none */
};

enum {
    WP_LEVELS = WP_ROOF_FP32, /* the roofs of memory come first */
    WP_EVERY_LEVEL = (1 << WP_LEVELS) - 1
};

static inline bool wp_is_integer_roof(size_t roof)
{
    return roof >= WP_ROOF_INT32 && roof < WP_ROOF_VALU;
}

struct wp_ceiling {
    double value; /* GB/s, or 10^9 operations a second; NaN if not known */
    const char *origin;
    bool is_measured;
    bool is_assumed; /* no data sheet has it */
};

/* Returns the name that programs and data/roofline.txt know on every GPU, or NULL for none. */
const char *wp_roof_name(size_t roof);
/* Returns the name for people, which is that of the part that this GPU has. */
const char *wp_roof_label(const struct wp_system *system, size_t roof);
const char *wp_roof_unit(size_t roof);

/*
 * Returns a bit for each roof that a level or a data type of rocprof-compute, such as FP16, means.
 */
unsigned wp_roofs_named(struct wp_span word);

/* Returns the values of the metric with this name in a table of data/roofline.txt, or NULL. */
const struct wp_value *wp_values_named(const struct wp_table_values *table, const char *name);

/* Returns NaN if the profile has no measurement of it, and for WP_ROOFS. */
double wp_measured_roof(const struct wp_profile *profile, size_t roof);

/* Returns a roof of arithmetic as the data sheet gives it, or NaN. `core` may be NULL. */
double wp_arithmetic_peak(const struct wp_system *system, const struct wp_core *core, size_t roof);

/*
 * Takes each roof from the profile's measurements, or else from the data sheet. `peaks` is the
 * table of peaks in data/roofline.txt, and may be NULL.
 */
void wp_find_roofs(const struct wp_profile *profile, const struct wp_device *device,
                   const struct wp_table_values *peaks, struct wp_ceiling roofs[WP_ROOFS]);

#endif
