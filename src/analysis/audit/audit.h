/*
 * Finds the counters that cannot be true. Single faulty dispatches are set aside, and the rest is
 * checked kernel by kernel. The rules go without the inputs that rest on a fault, and the metrics
 * that rest on one get a mark.
 */
#ifndef WP_ANALYSIS_AUDIT_AUDIT_H
#define WP_ANALYSIS_AUDIT_AUDIT_H

#include "analysis/audit/inputs.h"
#include "analysis/audit/screening.h"

/* Why values cannot be trusted. A value with several faults has the first of them. */
enum wp_doubt {
    WP_NO_DOUBT,
    WP_DOUBT_OTHER_GPU,
    WP_DOUBT_NOT_COUNTED,
    WP_DOUBT_OUTLIERS,
    WP_DOUBT_IMPLAUSIBLE,
    WP_DOUBT_FEW_CYCLES,   /* far fewer than the kernel's time holds */
    WP_DOUBT_DEAD_COUNTER, /* some counters did not count, and the others did */
    WP_DOUBT_FALSE_CYCLES, /* far more than the kernel's time can hold */
    WP_DOUBT_OF_SOME,      /* values over several kernels, of which some are in doubt */
    WP_DOUBTS
};

/* Returns the sentence that goes with a value; NULL for WP_NO_DOUBT. */
const char *wp_doubt_mark(enum wp_doubt doubt);
/* Returns a word or two for why the kernel gets no verdict; NULL if this doubt allows one. */
const char *wp_why_no_verdict(enum wp_doubt doubt);

/* What holds for the values over some dispatches. */
struct wp_value_marks {
    wp_basis doubted[WP_DOUBTS]; /* a counted value has the doubt if it rests on any of these */
    wp_basis uncounted;          /* a value that rests on any of these is no value */
    bool counted_nothing;        /* nor is any counted 0 */
};

/* Returns the doubt on a value with this basis. */
enum wp_doubt wp_doubt_on(const struct wp_value_marks *marks, wp_basis basis);

/* Gives the marks that the screening alone puts on values over exactly these dispatches. */
struct wp_value_marks wp_screening_marks(const struct wp_screening *screening,
                                         const struct wp_selection *part);

/* What is wrong with single dispatches of one kernel, among those selected. */
struct wp_launch_faults {
    struct wp_wrong_waves waves;
    struct {
        size_t count, dispatch_count; /* the outliers, and all selected dispatches of the kernel */
        struct wp_outlier worst;
        uint64_t worst_id;
        bool are_left_out;
    } outliers;
};

struct wp_kernel_audit {
    bool has_counters;
    enum wp_doubt doubt; /* the first that any of its values has */
    struct wp_value_marks marks;
    struct wp_dead_counters dead; /* in all its selected dispatches, also those set aside */
    bool are_dead_left_out;
    /* A share of the peak that no GPU reaches, or 0. That of memory is of the data sheet's rate. */
    double over_peak[WP_UTILIZATIONS];
    double clock_mhz; /* as its cycles and its time imply; NaN if not known */
    double top_clock_share;
};

/* Each array is indexed by kernel. */
struct wp_audit {
    const struct wp_profile *profile;
    struct wp_screening screening;
    struct wp_kernel_audit *kernels;
    struct wp_launch_faults *launches;
    struct wp_rule_inputs *inputs;
    bool has_doubts;
};

struct wp_audit_options {
    const struct wp_device *device;
    const struct wp_catalogue *formulas; /* from wp_formulas_load */
    enum wp_input_set inputs;
    struct wp_host_cpu cpu;
};

/* Adds the keys of the counters that the audit reads. */
wp_status wp_audit_counters(const struct wp_catalogue *formulas, enum wp_input_set inputs,
                            struct wp_intern *counters, struct wp_error *err);

/* The audit lives in the arena. */
wp_status wp_audit(const struct wp_selection *selection, const struct wp_audit_options *options,
                   struct wp_arena *arena, struct wp_audit *audit, struct wp_error *err);

/*
 * These are its two halves. The first gives the screening, which the second leaves as it is. So
 * values over the sound dispatches need not wait for the second.
 */
wp_status wp_begin_audit(const struct wp_selection *selection,
                         const struct wp_audit_options *options, struct wp_arena *arena,
                         struct wp_audit *audit, struct wp_error *err);
wp_status wp_finish_audit(const struct wp_selection *selection,
                          const struct wp_audit_options *options, struct wp_audit *audit,
                          struct wp_error *err);

#endif
