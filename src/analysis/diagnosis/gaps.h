/* Adds up the gaps in which a GPU had nothing to do, by what the host did meanwhile. */
#ifndef WP_ANALYSIS_DIAGNOSIS_GAPS_H
#define WP_ANALYSIS_DIAGNOSIS_GAPS_H

#include "analysis/timeline/intervals.h"
#include "model/profile.h"

struct wp_sum {
    double count, time_ns, bytes;
};

static inline void wp_add_to(struct wp_sum *sum, double time_ns, double bytes)
{
    *sum = (struct wp_sum){sum->count + 1, sum->time_ns + time_ns, sum->bytes + bytes};
}

enum wp_gap_cause {
    WP_GAP_UNEXPLAINED,
    WP_GAP_AFTER_WAIT,
    WP_GAP_ALLOCATING,
    WP_GAP_CAUSES
};

enum wp_gap_length {
    WP_SHORT_GAPS,
    WP_LONG_GAPS, /* too long for a launch to explain */
    WP_GAP_LENGTHS
};

/* Returns the kind of interval that such gaps are logged as. */
static inline unsigned wp_kind_of_gaps(enum wp_gap_cause cause, enum wp_gap_length length)
{
    return (unsigned)WP_IN_GAP << (WP_GAP_LENGTHS * cause + length);
}

struct wp_gap {
    int64_t start_ns, end_ns;
    int64_t blocked_ns; /* how long the host waited in the calls that it follows */
    union {
        struct {
            int64_t allocating_ns;
            union {
                int64_t launching_ns; /* the host's time in quick launches, if it follows a wait */
                int64_t earlier_ns;   /* once it is totalled: the length of the long gaps before */
            };
        };
        /* In a trace with operators: the work on both sides. Each call may be WP_NONE. */
        struct {
            int64_t earlier_work_ns;
            uint32_t earlier_call, call;
        };
    };
};

typedef WP_ARRAY(struct wp_gap) wp_gaps;

/* Adds the times of waits, which may overlap and so come to more than any clock holds. */
static inline int64_t wp_add_waits(int64_t a_ns, int64_t b_ns)
{
    return a_ns + WP_MIN(b_ns, WP_LATEST_NS - a_ns);
}

/* Returns the index of the first gap that ends after the moment. */
size_t wp_gap_after(const wp_gaps *gaps, int64_t moment_ns);

enum wp_call_role {
    WP_CALL_ROLE_OTHER,
    WP_CALL_ROLE_BLOCKS,
    WP_CALL_ROLE_ALLOCATES,
    WP_CALL_ROLE_FREES
};

enum wp_call_role wp_role_of_call(const struct wp_activity *activity, const struct wp_call *call);

static inline bool wp_manages_memory(const struct wp_activity *activity, const struct wp_call *call)
{
    enum wp_call_role role = wp_role_of_call(activity, call);
    return role == WP_CALL_ROLE_ALLOCATES || role == WP_CALL_ROLE_FREES;
}

/* The calls, ranges or operators of one name. */
struct wp_host_totals {
    const char *name;
    double over_idle_ns; /* the part of the long gaps that they cover */
    double own_ns;       /* within the time that is judged */
    double stalls;       /* how often such a call left the GPU with no work */
    bool is_scope, is_operator, manages_memory;
    bool waits_for_pageable; /* it is an asynchronous copy, and yet stalls */
};

struct wp_gap_totals {
    struct wp_sum sums[WP_GAP_CAUSES][WP_GAP_LENGTHS];
    double longest_ns;
    double allocations, frees, stalls;
    bool has_capped_stall; /* a gap was longer than the wait before it */
    /* During the sweep these are indexed like the names of the activity. Then the idle ones go. */
    struct wp_host_totals *names;
    size_t name_count;
    /* For each length, the kinds of other causes that a rule has added to the unexplained. */
    unsigned released_kinds[WP_GAP_LENGTHS];
    struct wp_interval_log *log; /* or NULL */
    uint32_t queue;              /* one of the GPU whose gaps are being added */
};

/* The calls, scopes and copies of one rank. */
struct wp_host_events {
    const struct wp_profile *profile;
    const struct wp_activity *activity;
    struct wp_slice calls, scopes, copies;
};

struct wp_host_events wp_host_events_of(const struct wp_profile *profile,
                                        const struct wp_rank *rank);

void wp_log_gap(const struct wp_gap_totals *totals, int64_t start_ns, int64_t end_ns,
                enum wp_gap_cause cause, enum wp_gap_length length);
void wp_total_gap(struct wp_gap_totals *totals, struct wp_gap gap);

/*
 * Finds what the host did in the gaps of one GPU, and adds them to the totals. The gaps are in the
 * order of time, lie between the two moments, and are overwritten.
 */
void wp_explain_gaps(struct wp_host_events host, wp_gaps *gaps, int64_t start_ns, int64_t end_ns,
                     struct wp_gap_totals *totals);

#endif
