/* Why a run is slow: what cannot be trusted, ranked findings, and a verdict on each kernel. */
#ifndef WP_ANALYSIS_DIAGNOSIS_DIAGNOSIS_H
#define WP_ANALYSIS_DIAGNOSIS_DIAGNOSIS_H

#include "analysis/diagnosis/job/judged_job.h"
#include "analysis/diagnosis/rules/binary/hot_code.h"
#include "analysis/diagnosis/unjudged.h"
#include "analysis/hotspots/hotspots.h"
#include "analysis/kernel_stats.h"

/*
 * The findings of one rule, in the user's own kernels or else in those of libraries. They are about
 * different kernels, so their bounds add up.
 */
struct wp_cause {
    enum wp_cause_kind kind;
    const struct wp_finding *findings; /* the largest first, and those that are explained last */
    size_t count;
    double bound_ns;
    double ranks_as_ns; /* the most that it counts for in the ranking, or 0 for its bound */
};

/* Returns the cause without the findings that are explained, which people would see twice. */
struct wp_cause wp_unexplained(struct wp_cause cause);

/* Returns the share that a cause's bound has in the time that it is about. */
double wp_cause_percent(struct wp_cause cause, double window_ns);

/* Returns the word that people see, such as "LDS". */
const char *wp_verdict_name(enum wp_verdict_kind kind);
/* Returns the value of the field `bound_by`. */
const char *wp_bound_by_value(enum wp_verdict_kind kind);
/* Returns the value of the field `verdict`, for which the LDS is a cache. */
const char *wp_verdict_value(enum wp_verdict_kind kind);

/* What the rules had to do without. */
enum wp_lack {
    WP_LACKS_TIMELINE = 1,
    WP_LACKS_CALLS = 2,
    WP_LACKS_COPY_SIZES = 4,
    WP_LACKS_LAUNCHES = 8,
    WP_LACKS_COUNTERS = 16,
    WP_LACKS_SOME_COUNTERS = 32,
    WP_LACKS_BANDWIDTH = 64, /* in place of the counters, where instructions were measured */
    WP_LACKS_TIMES = 128,    /* likewise, in place of all the others */
    WP_LACKS_GPU = 256,
};

struct wp_diagnosis {
    const struct wp_audit *audit;
    struct wp_cause *causes; /* faults of the data first, and then by falling bound */
    size_t cause_count;
    const struct wp_verdict *verdicts; /* indexed by kernel */
    /* Bounds are shares of this: the steady part of the run, or with no timeline its kernels. */
    double window_ns;
    bool has_timeline;
    struct wp_set_apart set_apart;
    struct wp_phases phases;
    unsigned lacks;
    struct wp_unjudged unjudged;
    struct wp_unread_code unread_code;
    const struct wp_host *host;
    const struct wp_operators *operators; /* as in the options */
    const struct wp_hotspots *hotspots;   /* where findings are located; NULL without PC samples */
    struct wp_interval_log intervals;     /* empty unless the options asked for them */
};

struct wp_coming_operators;

struct wp_diagnosis_options {
    const struct wp_device *device;
    const struct wp_audit *audit;             /* of the same selection, with WP_ALL_INPUTS */
    const struct wp_collectives *collectives; /* of the same selection; or NULL */
    const struct wp_hotspots *hotspots;
    const struct wp_operators *operators; /* NULL unless wp_may_have_pieces */
    const wp_strings *source_directories;
    double footprint_bytes; /* of the data that a launch reads; NaN if not given */
    bool keeps_intervals;
    /* Without `operators`, one of several ranks may still have kernels whose names tell of them. */
    bool judges_operators;
    /* For a profile of one rank, this may take the place of `operators`. */
    const struct wp_coming_operators *coming_operators;
    /*
     * For a profile of several ranks, whose events are then gone through only rank by rank. The
     * diagnosis's host knows no events. With `sums_operators`, its operators are added up from the
     * ranks', and take the place of `operators`; they know no events either.
     */
    bool needs_only_sums, sums_operators;
    struct wp_cost_models *models; /* for those; may be NULL unless wp_has_operators */
};

/*
 * Returns the row of the kernel to look at first. That is the hottest, unless it is out of the
 * user's reach and one of their own is worth the look. Rows without counters are passed over if any
 * has some. There must be a row.
 */
const struct wp_kernel_row *wp_leading_row(const struct wp_diagnosis *diagnosis,
                                           const struct wp_kernel_stats *kernels);

/* The results of these four live in the arena. */
wp_status wp_diagnose(const struct wp_selection *selection,
                      const struct wp_diagnosis_options *options, struct wp_arena *arena,
                      struct wp_diagnosis *diagnosis, struct wp_error *err);

/*
 * Does the same for a job that was read through digests. The selection has the skeletons of the
 * ranks that were added, rank after rank. The device must have the link of the whole job; the
 * operators are only handed on. No finding has intervals or a row of operators.
 */
wp_status wp_diagnose_job(const struct wp_judged_job *job, struct wp_tally_source tallies,
                          const struct wp_selection *selection,
                          const struct wp_diagnosis_options *options, struct wp_arena *arena,
                          struct wp_diagnosis *diagnosis, struct wp_error *err);

/* Keeps only what is about one kernel, ranked anew. */
wp_status wp_diagnosis_of_kernel(const struct wp_diagnosis *all, uint32_t kernel,
                                 struct wp_arena *arena, struct wp_diagnosis *part,
                                 struct wp_error *err);

/* These two add faults of the data, for output that has no diagnosis. */
wp_status wp_find_dead_counters(const struct wp_audit *audit, const struct wp_selection *part,
                                struct wp_findings *findings, struct wp_error *err);
void wp_find_launch_faults(const struct wp_audit *audit, uint32_t kernel,
                           struct wp_findings *findings);

#endif
