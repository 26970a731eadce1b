/* What the checks of a profile work with. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULE_CONTEXT_H
#define WP_ANALYSIS_DIAGNOSIS_RULE_CONTEXT_H

#include "analysis/audit/audit.h"
#include "analysis/collectives/collectives.h"
#include "analysis/collectives/gpu_tally.h"
#include "analysis/diagnosis/finding.h"
#include "analysis/diagnosis/job/trace_facts.h"
#include "analysis/diagnosis/pieces.h"
#include "analysis/diagnosis/timeline_totals.h"
#include "analysis/host/host.h"
#include "analysis/thresholds.h"

/* Which resource limits a kernel. */
struct wp_verdict {
    enum wp_verdict_kind kind;
    /* The evidence, or NULL. A kernel that is undetermined may have some too. */
    const struct wp_finding *finding;
    const struct wp_finding *remedy; /* the finding whose advice it gives, if one explains it */
    double bound_ns;                 /* the most that any tuning of the kernel can save */
    enum wp_doubt doubt;
    const char *why_none; /* why a kernel that has counters is undetermined; else NULL */
};

struct wp_kernel_facts {
    double count;
    double mean_ns;         /* NaN without times */
    double time_ns;         /* of the wall time: of what two kernels share, each gets half */
    const double *inputs;   /* indexed by enum wp_rule_input */
    double sustained_share; /* of memory's peak, in the rate that its use is measured against */
    double untimed_share;   /* of the time in kernels, if counters must tell that; else 0 */
    uint32_t hottest_launch;
    uint32_t largest_workgroup;
    bool has_counters;
    bool is_measured; /* the rules have looked at its thread trace or its PC samples */
    bool reads_low;   /* its cycles include some before and after it */
};

/*
 * What the checks of one rank see, or those of the job. Times are sums over all its GPUs. A check
 * of the job divides those that it reports as values, and must not look at events, which a job that
 * was read through digests does not have.
 */
struct wp_rule_context {
    const struct wp_selection *selection;
    const struct wp_profile *profile;
    const struct wp_device *device;
    const struct wp_audit *audit;
    const struct wp_collectives *collectives;
    const struct wp_host *host;
    double footprint_bytes; /* of the data that a launch reads; NaN if not given */
    struct wp_timeline_totals totals;

    /* These are for a rank. */
    struct wp_pieces pieces;
    struct wp_idle_accounts accounts;
    const uint32_t *account_of_worker; /* private to the booking of those */
    wp_doings longest_waits; /* those at the operator and line that block the host for longest */
    bool has_peers;

    /* These are for the job. */
    struct wp_trace_facts facts;
    const struct wp_host *traced_host; /* one that knows the events; NULL until one is needed */
    struct wp_tally_source tallies;    /* {0} if the profile has its events */
    wp_status failure;                 /* of getting a tally, with its words in `err` */
    struct wp_error *err;
    /* These four are indexed by kernel. */
    const double *claimed_ns;  /* as in the pieces; NULL if no rank has any */
    const double *unlisted_ns; /* its time on the ranks that have no pieces */
    struct wp_kernel_facts *kernels;
    struct wp_verdict *verdicts;

    struct wp_arena *arena;
    struct wp_findings findings;
    /* What findings have claimed so far, so that later rules do not count it again. */
    double explained_idle_ns, rank_wait_ns, slow_transfer_ns;
};

/*
 * Gives a finding its file and line, and the texts `function` and `module` as far as they are
 * known. The phrase "origin" words them.
 */
void wp_put_origin(const struct wp_rule_context *context, struct wp_finding *finding,
                   struct wp_code_origin origin);
void wp_put_named_origin(struct wp_finding *finding, struct wp_named_origin origin);
/* Does the same for one of many like calls, and so names the module's class and no instance. */
void wp_put_origin_of_likes(const struct wp_rule_context *context, struct wp_finding *finding,
                            struct wp_code_origin origin);
/* Gives a finding the flags of the framework and the traits in data/host.txt. All findings get
 * them. */
void wp_put_host_flags(const struct wp_rule_context *context, struct wp_finding *finding);

/* Sets of resources, with a bit for each utilisation. */
enum {
    WP_MEMORY_PATH = 1 << WP_MEMORY_USE | 1 << WP_L2_USE | 1 << WP_L1_USE,
    WP_ARITHMETIC = 1 << WP_VALU_USE | 1 << WP_MATRIX_USE | 1 << WP_SALU_USE,
    WP_ALL_RESOURCES = (1 << WP_UTILIZATIONS) - 1
};

/* Returns the highest utilisation in a set of resources, at most 1; 0 if none is known. */
double wp_highest_use(const struct wp_kernel_facts *facts, unsigned resources);
/*
 * Returns the most of a kernel's time that a fix can save while these resources do the same work.
 * The sustained rate of memory is no limit to that, since a good kernel beats it.
 */
double wp_room_beside(const struct wp_kernel_facts *facts, unsigned unchanged);
/* Returns the rate that the GPU's memory cannot pass; NaN if not known. */
double wp_memory_peak_gbs(const struct wp_rule_context *context);
/*
 * Caps the share of a kernel's time that a fix can save at what so many accesses in a launch take
 * one after another. A count that is NaN caps nothing.
 */
double wp_cap_by_accesses(const struct wp_kernel_facts *facts, double loss, double count);
/* Tells whether a kernel is likely to use matrix cores. */
bool wp_is_matrix_kernel(const struct wp_rule_context *context, uint32_t kernel);
/* Returns false for collectives and the runtime's kernels, which are nobody's to tune. */
bool wp_is_tunable_kernel(const struct wp_profile *profile, uint32_t kernel);
/*
 * Counting outlasts a short kernel, whose utilisations then read low. It cannot have had more
 * cycles than its time holds at the top clock, so this gives it the utilisations over those.
 */
void wp_take_out_idle_cycles(struct wp_rule_context *context, uint32_t kernel);
/* Gives each kernel its share of a run that has no times, as far as that can be known. */
void wp_weigh_untimed_kernels(struct wp_rule_context *context);
/* Tells whether the rules on counters judge a kernel. */
bool wp_gets_advice_from_counters(const struct wp_rule_context *context, uint32_t kernel);
/* Tells whether a kernel's source is out of the user's reach. */
bool wp_is_library_kernel(const struct wp_profile *profile, uint32_t kernel);
/* Returns the share of its waves' lanes that a launch fills; 1 if that is not known. */
double wp_lane_fill(const struct wp_device *device, const struct wp_launch_config *launch);

#endif
