/* What lies behind the public `struct waveprof`: a session, and the lists that the calls index. */
#ifndef WP_LIBRARY_HANDLE_H
#define WP_LIBRARY_HANDLE_H

#include <locale.h>
#include <waveprof/waveprof.h>

#include "report/document.h"
#include "session/digester.h"
#include "session/results.h"

struct wp_listed_finding {
    const struct wp_finding *finding;
    const char *evidence, *advice;
    const char *file, *source, *instruction; /* its own, or else where samples or a trace put it */
    uint32_t line;
    double bound_percent;
};

typedef WP_ARRAY(struct wp_listed_finding) wp_listed_findings;

typedef struct {
    uint32_t *items;
    size_t count;
} wp_listed_indexes;

/* All {0} until a profile is open. */
struct wp_opened {
    struct wp_catalogues catalogues;
    struct wp_session session;
    bool is_job;             /* it was opened as one, and may be too large to read whole */
    bool is_made_of_digests; /* the session then has sums, and no events */
    struct wp_arena arena;
    struct wp_narrowing_facts facts;

    /* If `session` lacks counters, `counted` is opened with all of them once they are needed. */
    bool lacks_counters;
    struct wp_session counted;
    /* If filters kept `session` from reading all, `matched` is opened once collectives are needed.
     */
    struct wp_session matched;
    struct wp_session stepped; /* likewise, if `session` has kept too little to tell the steps */
    uint64_t stamp;            /* of the files, to tell that they have changed since */
    /* The profile's `shown_names` while a document for people is made; or NULL. */
    const uint32_t *grouped_names;

    struct wp_kernel_stats kernels;
    size_t *row_of_kernel; /* indexed by the profile's kernels */

    /* These are empty until the profile has been diagnosed. */
    const struct wp_verdict *verdicts;
    wp_listed_findings findings;

    /* Each of these is NULL until it has been found. The lists have only what is selected. */
    const struct wp_operators *operators;
    const char **shapes; /* of the operators' rows */
    const struct wp_steps *steps;
    const struct wp_selection *selection_of_steps; /* it selects what that of `session` does */
    wp_listed_indexes listed_steps;
    const uint32_t *place_of_step; /* in that list, or WP_NONE */
    const struct wp_collectives *collectives;
    wp_listed_indexes listed_collectives;
};

struct waveprof {
    struct wp_arena arena; /* holds what waveprof_set was given */
    struct wp_settings settings;
    struct wp_input input;
    struct wp_opened opened;
    struct wp_digester digester;
    struct wp_buffer digest; /* the latest that it made */
    locale_t plain_locale, callers_locale;
    struct wp_error error;
};

/* These two go around any work on numbers as text, which must ignore the caller's locale. */
void wp_enter_library(struct waveprof *wp);
enum waveprof_status wp_leave_library(struct waveprof *wp, wp_status status);

static inline double wp_known_number(uint32_t value)
{
    return value == WP_NONE ? NAN : (double)value;
}

/*
 * Hands an arena over to the open profile. One that has failed is freed instead, so that the call
 * can be repeated.
 */
wp_status wp_keep_lists(struct waveprof *wp, struct wp_arena *arena);

/* Refuses what a handle made of digests cannot give, as in "the table calls". */
wp_status wp_fail_without_events(const char *what, struct wp_error *err);

/* Fails unless a profile is open. */
wp_status wp_check_open(struct waveprof *wp);

#endif
