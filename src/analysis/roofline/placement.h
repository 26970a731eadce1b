/* Decides which of a kernel's operations count, and which roof binds it. */
#ifndef WP_ANALYSIS_ROOFLINE_PLACEMENT_H
#define WP_ANALYSIS_ROOFLINE_PLACEMENT_H

#include "analysis/diagnosis/diagnosis.h"
#include "analysis/roofs.h"

/* Rates are in GB/s or in 10^9 operations a second. What is not known is NaN. */
struct wp_traffic {
    double gbs;
    double intensity; /* operations for each byte; infinite with no traffic */
    double percent;   /* of the level's roof */
    const struct wp_missing *why_empty;
    /* The lower roof at this intensity: the level's or the type's. WP_ROOFS if neither is known. */
    enum wp_roof_id bound;
    double bound_percent;
};

/* What a rate rests on. */
enum wp_rate_basis {
    WP_BY_OPERATIONS,   /* counted by type */
    WP_BY_INSTRUCTIONS, /* lanes of vector instructions */
    WP_BY_CYCLES        /* lanes of the vector ALUs, once for each cycle of work */
};

struct wp_roofline_entry {
    uint32_t kernel;
    size_t dispatch; /* where entries are dispatches */
    double time_ns;
    struct wp_traffic levels[WP_LEVELS];

    double flop_rate, integer_rate;
    double rate;                       /* that is plotted */
    const struct wp_missing *rate_gap; /* why `rate` is NaN, or what it leaves out */
    enum wp_roof_id type;              /* that has most of its operations */
    enum wp_rate_basis basis;
    /* Where only their instructions are counted, the matrix cores' use lies between these. */
    double least_matrix_percent, most_matrix_percent;

    enum wp_roof_id roof;  /* that binds it */
    double percent;        /* of that roof */
    enum wp_roof_id level; /* whose roof is the nearest of those of memory */
    const char *excess;    /* what to make of a share that passes its roof; else NULL */

    enum wp_verdict_kind verdict;
    const char *why_no_verdict;
    const char *discord; /* why the verdict is not what the roofs suggest; else NULL */
    const char *doubt;   /* why its counters cannot be trusted; else NULL */
    bool is_estimate;
};

struct wp_roofline {
    const struct wp_profile *profile;
    const struct wp_device *device;
    struct wp_ceiling roofs[WP_ROOFS];
    struct wp_roofline_entry *entries; /* by falling time */
    size_t count;
    size_t candidates; /* the selected kernels or dispatches; the entries are the first */
    bool is_by_dispatch;
    bool is_of_instructions; /* the GPU counts no operations by type */
};

/* Fills in an entry's intensities and the roof that binds it, from its rates and its verdict. */
void wp_place_under_roofs(const struct wp_roofline *roofline, struct wp_roofline_entry *entry,
                          const double rates[WP_ROOFS],
                          const struct wp_missing *const why_empty[WP_ROOFS]);

#endif
