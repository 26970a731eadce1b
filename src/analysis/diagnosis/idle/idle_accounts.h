/*
 * The idle time of a trace with operators, added up by what the host did. Which cause gets an
 * account depends on the others. So the accounts of a job's ranks are added up first, and are then
 * shared out just as those of a single rank.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_IDLE_IDLE_ACCOUNTS_H
#define WP_ANALYSIS_DIAGNOSIS_IDLE_IDLE_ACCOUNTS_H

#include "model/digest_stream.h"

/* The last two have an account for each task, function, range or operator. */
enum wp_idle_sort {
    WP_SORT_DISPATCHING,
    WP_SORT_BRIEF_ALLOCATING, /* it passes for dispatching, unless allocations are a cause */
    WP_SORT_ALLOCATING,
    WP_SORT_QUEUED,
    WP_SORT_UNNAMED_WORK,
    WP_SORT_ROUTINE, /* a task that is never put down to the wait before it */
    WP_SORT_NAMED_WORK,
    WP_IDLE_SORTS
};

enum wp_idle_cause {
    WP_NO_IDLE_CAUSE,
    WP_BY_ALLOCATIONS,
    WP_BY_STALLS,
    WP_BY_DISPATCHING,
    WP_BY_ITSELF,
    WP_BY_OWN_WORK, /* all that is too little by itself */
    WP_IDLE_CAUSES
};

/* Times and counts are sums over GPUs. */
struct wp_idle_account {
    enum wp_idle_sort sort;
    uint64_t subject; /* that of the finding that it would be by itself */
    double time_ns, hidden_ns;
    double gaps, unhidden_gaps; /* the latter have more than hidden time */
    double longest_ns;          /* in one gap */
    double gpu_count;           /* of the ranks that have it */

    /* Sharing out sets these. */
    enum wp_idle_cause cause;
    bool is_due_to_wait; /* its hidden time goes to the stalls, if they are a cause */
};

struct wp_idle_accounts {
    struct wp_idle_account *items;
    size_t count, capacity;
    double window_ns;                   /* of the ranks that have accounts */
    bool allocates_often, stalls_often; /* on any of them */
    bool are_stalls_a_cause;            /* sharing out sets this */
};

void wp_share_out_idle_time(struct wp_idle_accounts *accounts);

static inline bool wp_is_stalled(const struct wp_idle_accounts *accounts,
                                 const struct wp_idle_account *account)
{
    return accounts->are_stalls_a_cause && account->is_due_to_wait;
}

/* What a cause has got. For one of several accounts, the last two are those of the greatest. */
struct wp_idle_share {
    double time_ns, hidden_ns;
    double gaps;
    double gaps_of_a_gpu, longest_ns;
};

/* `subject` only counts for WP_BY_ITSELF. Stalls get their share even if it is too small. */
struct wp_idle_share wp_idle_share_of(const struct wp_idle_accounts *accounts,
                                      enum wp_idle_cause cause, uint64_t subject);

/* The accounts of several ranks. Starts out as {0}. */
struct wp_idle_sums {
    struct wp_idle_accounts accounts; /* numbered like their keys */
    struct wp_intern keys;
};

wp_status wp_add_idle_accounts(struct wp_idle_sums *sums, const struct wp_idle_accounts *own,
                               struct wp_error *err);
void wp_idle_sums_free(struct wp_idle_sums *sums);

/* Carries all but what sharing out sets. */
void wp_carry_idle_accounts(struct wp_digest_stream *stream, struct wp_idle_accounts *accounts);

#endif
