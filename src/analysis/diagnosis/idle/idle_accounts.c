#include "analysis/diagnosis/idle/idle_accounts.h"

#include <stdlib.h>

#include "analysis/thresholds.h"

static bool is_of_allocating(const struct wp_idle_account *account)
{
    return account->sort == WP_SORT_BRIEF_ALLOCATING || account->sort == WP_SORT_ALLOCATING;
}

static bool are_allocations_a_cause(const struct wp_idle_accounts *accounts)
{
    double time_ns = 0;
    for (size_t i = 0; i < accounts->count; i++)
        time_ns += is_of_allocating(&accounts->items[i]) ? accounts->items[i].time_ns : 0;
    return accounts->allocates_often && time_ns >= WP_SHARE(ALLOCATION_SHARE) * accounts->window_ns;
}

static enum wp_idle_cause cause_of(const struct wp_idle_account *account, double window_ns)
{
    switch (account->sort) {
    case WP_SORT_DISPATCHING:
    case WP_SORT_BRIEF_ALLOCATING:
        return WP_BY_DISPATCHING;
    case WP_SORT_QUEUED:
        return WP_BY_ITSELF;
    case WP_SORT_UNNAMED_WORK:
        return WP_BY_OWN_WORK;
    default:
        return account->time_ns >= WP_SHARE(CAUSE_SHARE) * window_ns ? WP_BY_ITSELF
                                                                     : WP_BY_OWN_WORK;
    }
}

static bool is_minor(const struct wp_idle_account *account)
{
    return account->sort == WP_SORT_NAMED_WORK && account->cause == WP_BY_OWN_WORK;
}

void wp_share_out_idle_time(struct wp_idle_accounts *accounts)
{
    bool allocates = are_allocations_a_cause(accounts);
    double minor_ns = 0;
    for (size_t i = 0; i < accounts->count; i++) {
        struct wp_idle_account *own = &accounts->items[i];
        own->cause = allocates && is_of_allocating(own) ? WP_BY_ALLOCATIONS
                                                        : cause_of(own, accounts->window_ns);
        minor_ns += is_minor(own) ? own->time_ns : 0;
    }
    /*
     * Work that is enough for a finding keeps its time, and that finding mentions the wait before
     * it. The little that a loop does between two steps counts for the wait.
     */
    bool is_little = minor_ns < WP_SHARE(IDLE_SHARE) * accounts->window_ns;
    for (size_t i = 0; i < accounts->count; i++) {
        struct wp_idle_account *own = &accounts->items[i];
        own->is_due_to_wait = own->cause == WP_BY_DISPATCHING ||
                              own->sort == WP_SORT_UNNAMED_WORK || (is_little && is_minor(own));
    }
    accounts->are_stalls_a_cause =
        accounts->stalls_often && wp_idle_share_of(accounts, WP_BY_STALLS, 0).time_ns >=
                                      WP_SHARE(STALL_SHARE) * accounts->window_ns;
}

struct wp_idle_share wp_idle_share_of(const struct wp_idle_accounts *accounts,
                                      enum wp_idle_cause cause, uint64_t subject)
{
    struct wp_idle_share share = {0};
    for (size_t i = 0; i < accounts->count; i++) {
        const struct wp_idle_account *own = &accounts->items[i];
        share.time_ns += cause == WP_BY_STALLS && own->is_due_to_wait ? own->hidden_ns : 0;
        if (own->cause != cause || own->time_ns == 0 ||
            (cause == WP_BY_ITSELF && own->subject != subject))
            continue;
        bool is_stalled = wp_is_stalled(accounts, own);
        double gaps = is_stalled ? own->unhidden_gaps : own->gaps;
        share.time_ns += own->time_ns - (is_stalled ? own->hidden_ns : 0);
        share.hidden_ns += is_stalled ? 0 : own->hidden_ns;
        share.gaps = fmax(share.gaps, gaps);
        share.gaps_of_a_gpu = fmax(share.gaps_of_a_gpu, gaps / fmax(own->gpu_count, 1));
        share.longest_ns = fmax(share.longest_ns, is_stalled ? 0 : own->longest_ns);
    }
    return share;
}

wp_status wp_add_idle_accounts(struct wp_idle_sums *sums, const struct wp_idle_accounts *own,
                               struct wp_error *err)
{
    struct wp_idle_accounts *all = &sums->accounts;
    all->window_ns += own->window_ns;
    all->allocates_often |= own->allocates_often;
    all->stalls_often |= own->stalls_often;
    for (size_t i = 0; i < own->count; i++) {
        const struct wp_idle_account *one = &own->items[i];
        const uint64_t key[] = {one->sort, one->subject};
        uint32_t number = wp_intern_add(&sums->keys, WP_BYTES_OF(key));
        WP_TRY_ALLOC(number != WP_NONE, err);
        if (number == all->count)
            WP_TRY_ALLOC(WP_PUSH(all, (struct wp_idle_account){one->sort, .subject = one->subject}),
                         err);
        struct wp_idle_account *sum = &all->items[number];
        sum->time_ns += one->time_ns;
        sum->hidden_ns += one->hidden_ns;
        sum->gaps += one->gaps;
        sum->unhidden_gaps += one->unhidden_gaps;
        sum->longest_ns = fmax(sum->longest_ns, one->longest_ns);
        sum->gpu_count += one->gpu_count;
    }
    return WP_OK;
}

void wp_idle_sums_free(struct wp_idle_sums *sums)
{
    free(sums->accounts.items);
    wp_intern_free(&sums->keys);
    *sums = (struct wp_idle_sums){0};
}

void wp_carry_idle_accounts(struct wp_digest_stream *stream, struct wp_idle_accounts *accounts)
{
    wp_carry_double(stream, &accounts->window_ns);
    wp_carry_bool(stream, &accounts->allocates_often);
    wp_carry_bool(stream, &accounts->stalls_often);
    WP_CARRY_ARRAY(stream, accounts);
    for (size_t i = 0; i < accounts->count; i++) {
        struct wp_idle_account *own = &accounts->items[i];
        double *const numbers[] = {&own->time_ns,       &own->hidden_ns,  &own->gaps,
                                   &own->unhidden_gaps, &own->longest_ns, &own->gpu_count};
        WP_CARRY_BELOW(stream, own->sort, WP_IDLE_SORTS);
        wp_carry_uint64(stream, &own->subject);
        for (size_t n = 0; n < WP_COUNT(numbers); n++)
            wp_carry_double(stream, numbers[n]);
    }
}
