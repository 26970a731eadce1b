/* How much of the kernels' time no rule could look into, and why. */
#ifndef WP_ANALYSIS_DIAGNOSIS_UNJUDGED_H
#define WP_ANALYSIS_DIAGNOSIS_UNJUDGED_H

#include "analysis/diagnosis/rule_context.h"

enum wp_unjudged_reason {
    WP_UNJUDGED_NO_COUNTERS, /* in a profile with no operators */
    WP_UNJUDGED_FOREIGN,     /* likewise, on a GPU whose counters are never read */
    WP_UNJUDGED_GRAPH,
    WP_UNJUDGED_NO_OPERATOR,
    WP_UNJUDGED_NO_SHAPES,
    WP_UNJUDGED_NO_COST, /* or only an estimate */
    WP_UNJUDGED_NO_ROOF,
    WP_UNJUDGED_REASONS
};

/* Why an operator has no cost. */
struct wp_costless {
    const char *name;
    const char *depends_on; /* the lengths that its cost would need; or NULL */
    bool is_attention, is_rough;
};

/* The time of a kernel's pieces that were not judged for one reason. */
struct wp_unjudged_part {
    uint32_t kernel;
    enum wp_unjudged_reason reason; /* WP_UNJUDGED_NO_COUNTERS stands for any without operators */
    double time_ns;
    /* For WP_UNJUDGED_NO_COST there is a part for each operator, with the facts of its last piece.
     */
    bool has_operator;
    struct wp_costless costless;
    uint64_t last; /* that piece's place in the rank; in the job's sums, among all ranks */
};

typedef WP_ARRAY(struct wp_unjudged_part) wp_unjudged_parts;

/* Call it after a rank's rules. The parts live in the context's arena. */
void wp_find_unjudged(const struct wp_rule_context *context, wp_unjudged_parts *parts);
void wp_carry_unjudged(struct wp_digest_stream *stream, wp_unjudged_parts *parts);

/* Starts out as {0}. */
struct wp_unjudged_sums {
    struct wp_intern keys;
    wp_unjudged_parts parts; /* numbered like their keys */
    uint64_t rank_count;
};

wp_status wp_add_unjudged(struct wp_unjudged_sums *sums, const wp_unjudged_parts *parts,
                          struct wp_error *err);
void wp_unjudged_sums_free(struct wp_unjudged_sums *sums);

/* Times are for one GPU, within the window. */
struct wp_unjudged {
    double total_ns;
    double time_ns[WP_UNJUDGED_REASONS];
    struct wp_costless costless; /* the longest of WP_UNJUDGED_NO_COST; its name may be NULL */
};

/* Call it after the job's rules. */
struct wp_unjudged wp_unjudged_of(const struct wp_rule_context *context,
                                  const struct wp_unjudged_sums *sums);

/* Gives the main reason as the values of a finding with no rule; none if it is of little time. */
struct wp_finding wp_unjudged_finding(const struct wp_unjudged *unjudged, double window_ns,
                                      const struct wp_host *host, struct wp_arena *arena);

#endif
