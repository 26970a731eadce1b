/*
 * A session is one profile, read and filtered. Every front end opens profiles in this way, and gets
 * what follows from them through session/results.h.
 */
#ifndef WP_SESSION_SESSION_H
#define WP_SESSION_SESSION_H

#include "analysis/collectives/collectives.h"
#include "analysis/diagnosis/diagnosis.h"
#include "analysis/operators/operators.h"
#include "analysis/rank_sums.h"
#include "analysis/steps/steps.h"
#include "session/catalogues.h"
#include "session/settings.h"

/* What a client means to ask for. Only the columns and events that these need are read. */
enum wp_need {
    WP_NEEDS_ACTIVITY = 1, /* host calls, copies and ranges; a trace without kernels then opens */
    WP_NEEDS_RANGES = 2,   /* to group by; a profile without any is refused */
    WP_NEEDS_DIAGNOSIS = 4,
    WP_NEEDS_GLANCE = 8, /* the few metrics that a summary shows */
    WP_NEEDS_ROOFLINE = 16,
    WP_NEEDS_DIFFERENCE = 32,    /* the comparison with another session */
    WP_NEEDS_EVERY_COUNTER = 64, /* also those that no formula uses */
    WP_NEEDS_SAMPLES = 128,
    /* The profile is then the run that was sampled. It is refused if it has neither PC samples nor
     * a thread trace. */
    WP_NEEDS_ONLY_SAMPLES = 256,
    WP_NEEDS_THREAD_TRACES = 512,   /* a diagnosis has them only with WP_NEEDS_SAMPLES */
    WP_NEEDS_OPERATORS = 1 << 12,   /* with their shapes; it takes WP_NEEDS_ACTIVITY too */
    WP_NEEDS_STACKS = 1 << 13,      /* to group by module or by line */
    WP_NEEDS_STEPS = 1 << 14,       /* with the numbers that they have in the whole run */
    WP_NEEDS_COLLECTIVES = 1 << 16, /* with WP_NEEDS_ACTIVITY; a diagnosis has them too */
    WP_NEEDS_INTERVALS = 1 << 20,   /* a diagnosis then keeps the times that its findings add up */
    WP_NEEDS_ONLY_SUMS = 1 << 21,   /* its host and operators then need not know single events */
};

struct wp_needs {
    unsigned set;                     /* of enum wp_need */
    const struct wp_choice *metrics;  /* whose tables will be asked for; or NULL */
    const struct wp_intern *counters; /* the keys of further counters; or NULL */
    wp_attribute_request attributes;
    /*
     * The sums that would do in place of the events, as a set of enum wp_wanted_sum; or 0. With
     * some, a job may be read through digests, and then gives only results that follow from them.
     */
    unsigned sums;
};

struct wp_session_request {
    struct wp_catalogues *catalogues; /* must outlive the session */
    /* The session keeps copies of these two, but borrows their lists and their text. */
    const struct wp_settings *settings;
    const struct wp_input *input;
    struct wp_needs needs;
    bool groups_ranges; /* adds up numbered ranges, as people want them and programs do not */
    struct wp_progress *progress;             /* or NULL */
    const struct wp_task_runner *task_runner; /* NULL for this machine's threads */
};

/* Starts out as {0}, and must not move once it is open. */
struct wp_session {
    struct wp_catalogues *catalogues;
    struct wp_settings settings;
    struct wp_input input;
    struct wp_profile *profile; /* set once it has been read, even if opening then fails */
    struct wp_device device;
    struct wp_selection selection;
    bool has_failed_filter; /* opening failed because a filter was wrong or selected nothing */

    /* The rest is private to session/. A result is NULL until it has been computed. */
    unsigned needs;
    bool has_audit_counters, wants_overview;
    struct wp_arena arena;
    struct wp_job_sums *job_sums;     /* NULL unless the profile is a skeleton */
    struct wp_judged_job *judged_job; /* likewise, and only for a diagnosis */
    const struct wp_kernel_stats *kernels[WP_GROUPINGS];
    const struct wp_operators *operators;
    const struct wp_steps *steps;
    const struct wp_audit *audit;
    const struct wp_diagnosis *diagnosis;
    const struct wp_overview *overview;
    struct wp_hotspots *hotspots;
    const struct wp_collectives *collectives;
    const struct wp_flame *flame;
};

/* Close the session even after a failure. */
wp_status wp_session_open(struct wp_session *session, const struct wp_session_request *request,
                          struct wp_error *err);
void wp_session_close(struct wp_session *session);

/* These refuse a profile that lacks what the session's needs cannot do without. Opening calls them.
 */
wp_status wp_check_has_work(const struct wp_session *session, struct wp_error *err);
wp_status wp_check_has_ranges(const struct wp_session *session, struct wp_error *err);

/* After a failed filter: tells whether the cause is a kernel that the profile does not have. */
bool wp_session_lacks_kernel(struct wp_session *session);

/* Returns the inputs of the rules that a session with these needs computes. */
enum wp_input_set wp_needed_inputs(unsigned needs);

/* Tells whether a session with these needs knows the classes of its kernels. */
static inline bool wp_needs_classes(unsigned needs)
{
    return needs & ~(unsigned)WP_NEEDS_RANGES;
}

/* Returns the choice of the few metrics that a summary shows. */
struct wp_choice wp_glance(const struct wp_catalogue *metrics);

#endif
