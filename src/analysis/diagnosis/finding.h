/*
 * Rules and their findings. A finding holds named values and no sentences: report/ makes those
 * from the rule's templates in data/rules.txt.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_FINDING_H
#define WP_ANALYSIS_DIAGNOSIS_FINDING_H

#include <math.h>

#include "analysis/diagnosis/idle/idle_accounts.h"
#include "analysis/timeline/intervals.h"
#include "base/intern.h"

enum wp_cause_kind {
    WP_CAUSE_SLOWNESS,
    WP_CAUSE_DATA,      /* a fault of the profile, which has no bound */
    WP_CAUSE_SET_APART, /* time that is left out of the steady window */
};

/* What a profile must have for a rule to be checked at all. */
enum wp_rule_source {
    WP_FROM_COUNTERS,
    WP_FROM_RECORDS, /* nothing but what every profile has */
    WP_FROM_TIMELINE,
    WP_FROM_CALLS, /* a timeline with the host's calls */
    WP_FROM_OPERATORS,
    WP_FROM_GRID,
    WP_FROM_SCRATCH,
    WP_FROM_REGISTERS,
    WP_FROM_BINARY,
    WP_FROM_MEASURED, /* a thread trace or PC samples */
};

/* The sampled instructions that a finding points at. The first class that was sampled is taken. */
enum wp_instruction_class {
    WP_AT_ANY = 0, /* the last resort of every rule */
    WP_AT_LDS = 1,
    WP_AT_SCRATCH = 2,
    WP_AT_ATOMIC = 4,
    WP_AT_MEMORY = 8,
    WP_AT_FP64 = 16,
    WP_AT_LOST_LANES = 32,
};

enum wp_verdict_kind {
    WP_VERDICT_UNDETERMINED,
    WP_VERDICT_MEMORY,
    WP_VERDICT_CACHE,
    WP_VERDICT_LDS,
    WP_VERDICT_COMPUTE,
    WP_VERDICT_LATENCY,
};

struct wp_assessment;
struct wp_finding;
struct wp_findings;
struct wp_gpu_at_hand;
struct wp_judged_code;
struct wp_launch_faults;
struct wp_measured_kernel;
struct wp_operator_row;
struct wp_rule_context;
struct wp_shape;

/* The forms that a check can take. The first three call wp_add_finding for what they find. */
typedef void wp_run_check(struct wp_rule_context *context);
typedef void wp_kernel_check(struct wp_rule_context *context, uint32_t kernel);
typedef void wp_launch_fault_check(struct wp_findings *findings,
                                   const struct wp_launch_faults *faults, uint32_t kernel);
/*
 * Returns the share of a launch config's time that a fix can save, or 0 or NaN if the rule does not
 * apply. It is called for each config with a finding that takes no values, and then again with the
 * real finding for the kernel's worst.
 */
typedef double wp_shape_check(const struct wp_rule_context *context, const struct wp_shape *shape,
                              struct wp_finding *finding);
/*
 * Returns the share of a kernel's time that a fix can save, by its thread trace or PC samples, and
 * fills in the finding; or 0 if the rule does not apply. See rules/measured/.
 */
typedef double wp_measured_check(const struct wp_measured_kernel *kernel,
                                 struct wp_finding *finding);
/* These four tell whether the rule applies, and if so fill in the finding. */
typedef bool wp_verdict_check(const struct wp_rule_context *context, struct wp_finding *finding);
typedef bool wp_code_check(const struct wp_assessment *assessment, struct wp_finding *finding);
typedef bool wp_listing_check(const struct wp_judged_code *code, struct wp_finding *finding);
typedef bool wp_target_check(const struct wp_gpu_at_hand *gpu, struct wp_finding *finding);

/* A row of the table in rule_table.c. The checks that a rule does not have are NULL. */
struct wp_rule {
    const char *id;
    enum wp_rule_source source;
    enum wp_cause_kind kind;
    unsigned instructions; /* a set of enum wp_instruction_class */
    unsigned unchanged;    /* the resources whose work the fix leaves as it is; they cap the gain */
    bool spares_matrix_code;  /* in a binary, since such code trades waves for tiles */
    bool has_separate_causes; /* each of its findings is a cause by itself */
    bool is_for_callers;      /* it can be mended without the kernel's source */
    bool is_of_collectives;   /* where there are any, they are the evidence */
    enum wp_verdict_kind verdict_kind;

    wp_run_check *rank; /* on the events of one rank; its findings are pooled */
    wp_run_check *run;  /* on the sums of the job */
    wp_kernel_check *kernel;
    wp_launch_fault_check *launch_faults;
    wp_shape_check *shape;
    wp_measured_check *measured;
    wp_verdict_check *verdict;
    wp_code_check *code;
    wp_listing_check *listing; /* see rules/code/judged_code.h */
    wp_target_check *target;
};

enum wp_value_type {
    WP_VALUE_NUMBER, /* evidence, which programs get too; its name ends in its unit */
    WP_VALUE_TEXT,   /* a name from the profile, or that of a phrase */
    WP_VALUE_FLAG,   /* chooses among wordings */
};

/* How the ranks' numbers become the job's. Until then, all but the first are sums over GPUs. */
enum wp_way_of_adding {
    WP_OF_WORST_RANK,
    WP_PER_GPU,
    WP_WHOLE_PER_GPU, /* rounded up; with bases, over the GPUs that they count */
    WP_PERCENT_OF_TIME,
    WP_RATIO, /* over the sum of the bases */
    WP_GREATEST,
    WP_WAYS_OF_ADDING
};

struct wp_finding_value {
    const char *name;
    enum wp_value_type type;
    double number;
    const char *text;

    /* These are for the findings of one rank. */
    double base; /* for a ratio; only ranks on which its `text` is the same add to that */
    enum wp_way_of_adding adding;
    bool follows_bound; /* it changes with the bound, if that gains or loses time */
    bool is_withheld;   /* this rank would not mention it, but adds to it if another does */
};

/* The findings that get the time at the edges of the marked steps which no task has. */
enum wp_general_finding {
    WP_OF_OPENING,
    WP_OF_CLOSING,
    WP_GENERALS
};

/* A condition on the sums over the ranks that have a finding. */
struct wp_bar {
    double reached_ns, least_ns;
};

enum {
    WP_BARS = 2
};

/*
 * What pooling needs to know of one rank's finding. Among several ranks, each also offers what is
 * somewhat under its threshold, and the job applies the threshold to their sum.
 */
struct wp_pooling {
    uint64_t subject;            /* equal for the findings of a rule that become one */
    uint64_t rival;              /* the subject of a finding that makes this one needless; or 0 */
    double time_ns, least_share; /* the sum of the times must reach this share of the job's */
    struct wp_bar bars[WP_BARS];
    bool is_rare;             /* it falls short unless some rank has it more often, or more of it */
    enum wp_idle_cause cause; /* whose share of the job's accounts takes the place of its time */
    uint32_t placeless_values; /* how many of its values come before those that name a place */
    /* The parts of its time that belong to the general findings if it falls short. */
    double general_ns[WP_GENERALS];
    bool is_tentative; /* it falls short on this rank, so those parts are in them too */
    bool is_general;
    enum wp_general_finding general;
    bool is_at_edge;     /* its time lies outside the window */
    uint32_t most_steps; /* it then falls short if any rank has more */
    bool explains_idle, has_peers;
    uint32_t dispatch; /* one in its row of operators, counted within the rank */
};

/* Times are for one GPU, in the mean over all, so that they compare with the wall time. */
struct wp_finding {
    const struct wp_rule *rule;
    double bound_ns;   /* the most that a fix can save; NaN for a fault of the data */
    double hidden_ns;  /* what the GPU would save beyond that, only to wait for the host */
    double outside_ns; /* of the steps outside the window, if the finding is about that time */
    /* In a profile without times, the bound is this share of what was measured, and not in ns. */
    double bound_share;
    double discount; /* the share of its bound that does not count in the ranking */

    /* What it is about. Each is WP_NONE or NULL where it does not apply. */
    uint32_t kernel, rank;
    uint32_t launch;         /* the launch config whose values it has */
    uint32_t collective_row; /* of like calls */
    uint32_t line;           /* in the file below; or 0 */
    const char *operator_name, *input_dims, *range;
    const struct wp_operator_row *operator_row; /* see wp_operator_row_of_finding */
    const char *file;   /* of the instruction, or of the program on the host; see wp_put_origin */
    const char *source; /* the text of that line, if a rule on code has found it */
    const char *instruction;
    uint64_t offset;                  /* of the instruction in its code object, if there is one */
    struct wp_interval_set intervals; /* the times that it adds up, in the diagnosis's log */

    /*
     * Ranks the findings in a binary, which have no bound. It is a guess from 0 to 1 at the share
     * of the kernel's time that is lost, and is never shown.
     */
    double gravity;
    double
        cost_share; /* of a pattern in code: what it takes in all, and so the most that is lost */

    bool is_estimate;   /* the bound rests on a model */
    bool is_hint;       /* counters would have to confirm it */
    bool is_explained;  /* a more specific finding, or a note, says the same */
    bool is_general;    /* it is about a whole loop, and not about stalls at a few instructions */
    bool is_in_library; /* the kernel's source is out of the user's reach */

    struct wp_pooling pooling;
    const struct wp_finding *joined; /* of the same rule, from other evidence; or NULL */
    WP_ARRAY(struct wp_finding_value) values;
    struct wp_arena *arena; /* holds the values; with NULL, the finding takes none */
};

struct wp_finding wp_empty_finding(const struct wp_rule *rule, uint32_t kernel,
                                   struct wp_arena *arena);

/*
 * These borrow the name and the text. NaN, NULL and false add nothing, and neither does a name that
 * the finding has: one that comes from a digest may have any.
 */
void wp_put_number(struct wp_finding *finding, const char *name, double number);
void wp_put_text(struct wp_finding *finding, const char *name, const char *text);
void wp_put_flag(struct wp_finding *finding, const char *name, bool is_set);
/* Gives a finding of one rank a number that the job adds up. */
void wp_put_sum(struct wp_finding *finding, const char *name, enum wp_way_of_adding adding,
                double sum);
/* Gives it a ratio of two sums over the ranks on which it is about the same thing, or about NULL.
 */
void wp_put_ratio(struct wp_finding *finding, const char *name, const char *about, double sum,
                  double base);
/* Gives it the share of what it already names under `of`. A part that is NaN adds nothing. */
void wp_put_percent(struct wp_finding *finding, const char *name, const char *of, double part,
                    double whole);
void wp_put_value(struct wp_finding *finding, struct wp_finding_value value);

/* Returns NULL if the finding has no such value. */
const struct wp_finding_value *wp_finding_value(const struct wp_finding *finding,
                                                struct wp_span name);

/* Returns the share that a bound of the finding has in the time that it is about. */
static inline double wp_bound_percent(const struct wp_finding *finding, double bound_ns,
                                      double window_ns)
{
    return 100 * (finding->bound_share > 0 ? finding->bound_share
                                           : bound_ns / (window_ns + finding->outside_ns));
}

/* For programs. What is set apart lies outside the window; if it is longer, it has no share. */
static inline double wp_listed_percent(const struct wp_finding *finding, double window_ns)
{
    double percent = wp_bound_percent(finding, finding->bound_ns, window_ns);
    return finding->rule->kind != WP_CAUSE_SET_APART || percent <= 100 ? percent : NAN;
}

/* Returns "measured", "estimate" or "hint". */
const char *wp_certainty_of(const struct wp_finding *finding);

/* A list of findings in an arena. Set `arena`, and leave the rest 0. */
struct wp_findings {
    struct wp_arena *arena;
    const struct wp_rule *rule; /* the one that is being checked */
    struct wp_finding *items;
    size_t count, capacity;
    struct wp_finding spare; /* stands in for one that is not kept */
};

/* Adds a finding of the rule that is being checked. It stays in place until the next is added. */
struct wp_finding *wp_add_finding(struct wp_findings *findings, uint32_t kernel, double bound_ns);
/* Returns a finding that takes no values and is not kept, for a check that comes to nothing. */
struct wp_finding *wp_no_finding(struct wp_findings *findings);

#endif
