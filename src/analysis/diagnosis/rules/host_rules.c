#include "analysis/diagnosis/rules/host_rules.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/diagnosis/rules/idle_booking.h"
#include "analysis/diagnosis/rules/time_values.h"
#include "analysis/host/retries.h"
#include "analysis/timeline/memory_peak.h"

/* The parts that one finding is about. Starts out as {0}; free the items of its doings. */
struct gathering {
    wp_doings doings;
    double time_ns, hidden_ns;
    double gaps, longest_ns, gap_ns;
    uint32_t gap;
    struct wp_interval_set intervals;
};

/* These two return NULL at the end. */
static struct wp_idle_part *first_part(const struct wp_rule_context *context)
{
    return context->totals.idle->parts.items;
}

static struct wp_idle_part *next_part(const struct wp_rule_context *context,
                                      struct wp_idle_part *part)
{
    return part + 1 < first_part(context) + context->totals.idle->parts.count ? part + 1 : NULL;
}

/* Adds a part to a gathering, without its hidden time if a stall has that. */
static void gather(struct wp_rule_context *context, struct gathering *gathering,
                   const struct wp_idle_part *part, bool is_stalled)
{
    int64_t stalled_ns = is_stalled ? part->hidden_ns : 0;
    struct wp_doing doing = part->doing;
    doing.time_ns -= stalled_ns;
    if (doing.time_ns == 0)
        return;
    bool is_new_gap = gathering->gaps == 0 || part->gap != gathering->gap;
    gathering->gap = part->gap;
    gathering->gaps += is_new_gap ? 1 : 0;
    gathering->gap_ns = (is_new_gap ? 0 : gathering->gap_ns) + (double)doing.time_ns;
    gathering->longest_ns = fmax(gathering->longest_ns, gathering->gap_ns);
    gathering->time_ns += (double)doing.time_ns;
    gathering->hidden_ns += (double)(part->hidden_ns - stalled_ns);
    context->arena->failed |= doing.time_ns > 0 && !WP_PUSH(&gathering->doings, doing);
    wp_log_idle_part(context->totals.idle, part, stalled_ns, part->doing.time_ns,
                     &gathering->intervals);
}

static const struct wp_idle_account *account_of(const struct wp_rule_context *context,
                                                const struct wp_idle_part *part)
{
    return &context->accounts.items[wp_account_of(context, part)];
}

/* Gathers what a cause has got of several accounts. */
static struct gathering gather_cause(struct wp_rule_context *context, enum wp_idle_cause cause)
{
    struct gathering gathering = {0};
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part)) {
        const struct wp_idle_account *account = account_of(context, part);
        if (account->cause == cause)
            gather(context, &gathering, part, wp_is_stalled(&context->accounts, account));
    }
    return gathering;
}

/* Adds a finding to which a job gives the time of its own accounts. */
static struct wp_finding *add_cause(struct wp_rule_context *context, enum wp_idle_cause cause,
                                    double time_ns, double least_share)
{
    struct wp_finding *finding = wp_add_time_finding(context, time_ns);
    finding->pooling.cause = context->has_peers ? cause : WP_NO_IDLE_CAUSE;
    wp_set_least(context, finding, time_ns, least_share);
    return finding;
}

/* Says when and where the host was, and lets go of the gathering. */
static void put_whereabouts(struct wp_rule_context *context, struct wp_finding *finding,
                            struct gathering *gathering)
{
    finding->intervals = gathering->intervals;
    wp_put_whereabouts(context, finding, &gathering->doings);
    free(gathering->doings.items);
}

/* Says how full the GPU was, which tells why its memory ran out. */
static void put_memory(struct wp_rule_context *context, struct wp_finding *finding)
{
    struct wp_memory_peak peak;
    struct wp_error ignored; /* only memory can be lacking, and the arena remembers that */
    (void)wp_memory_peak(context->selection, context->arena, &peak, &ignored);
    wp_put_number(finding, "allocated_bytes", peak.allocated_bytes);
    wp_put_number(finding, "reserved_bytes", peak.reserved_bytes);
    wp_put_number(finding, "capacity_bytes", peak.capacity_bytes);
    wp_put_number(finding, "failures", peak.refusals > 0 ? peak.refusals : NAN);
    wp_put_text(finding, "peak_operator", peak.operator_name);
    wp_put_text(finding, "peak_range", peak.range);
    wp_put_flag(finding, "is_full",
                peak.allocated_bytes >= WP_SHARE(FULL_MEMORY) * peak.capacity_bytes);
    wp_put_flag(finding, "is_held_elsewhere",
                peak.reserved_bytes < WP_SHARE(OWN_MEMORY) * peak.capacity_bytes &&
                    peak.allocated_bytes >= WP_SHARE(FULL_MEMORY) * peak.reserved_bytes);
}

void wp_check_retries(struct wp_rule_context *context)
{
    struct wp_retries retries;
    struct wp_error ignored; /* as above */
    if (context->totals.gaps.frees == 0 ||
        wp_find_retries(&context->totals.idle->threads, context->arena, &retries, &ignored) !=
            WP_OK)
        return;
    bool *is_seen = WP_NEW(context->arena, bool, retries.count);
    double count = 0;
    for (struct wp_idle_part *part = first_part(context); is_seen && part;
         part = next_part(context, part)) {
        uint32_t retry = part->doing.call == WP_NONE ? WP_NONE : retries.of_call[part->doing.call];
        if (retry < retries.count && !is_seen[retry]) {
            is_seen[retry] = true;
            count++;
        }
    }
    if (count == 0)
        return;
    struct gathering gathering = {0};
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part)) {
        if (part->doing.call == WP_NONE || retries.of_call[part->doing.call] == WP_NONE)
            continue;
        gather(context, &gathering, part, false);
        part->doing.time_ns = part->hidden_ns = 0; /* no account is to get it */
    }
    struct wp_finding *finding = wp_add_time_finding(context, gathering.time_ns);
    finding->pooling.explains_idle = true;
    wp_put_sum(finding, "retries", WP_WHOLE_PER_GPU, count);
    wp_put_time_of_rank(finding, gathering.time_ns);
    put_memory(context, finding);
    put_whereabouts(context, finding, &gathering);
}

void wp_check_model_allocations(struct wp_rule_context *context)
{
    const struct wp_gap_totals *gaps = &context->totals.gaps;
    wp_book_idle_time(context);
    if (context->arena->failed || gaps->allocations == 0 ||
        (!context->has_peers &&
         context->accounts.items[WP_SORT_ALLOCATING].cause != WP_BY_ALLOCATIONS))
        return;
    struct gathering gathering = {0};
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (part->kind == WP_IDLE_ALLOCATING)
            gather(context, &gathering, part, false);
    struct wp_finding *finding =
        add_cause(context, WP_BY_ALLOCATIONS, gathering.time_ns, WP_SHARE(ALLOCATION_SHARE));
    finding->pooling.explains_idle = true;
    wp_put_sum(finding, "allocations", WP_PER_GPU, gaps->allocations);
    wp_put_flag(finding, "only_grows", 2 * gaps->frees < gaps->allocations);
    wp_put_time_of_rank(finding, gathering.time_ns);
    put_whereabouts(context, finding, &gathering);
}

static bool is_worth_offering(const struct wp_rule_context *context, double time_ns,
                              double least_share)
{
    return time_ns >= wp_leniency(context) * least_share * context->totals.window_ns;
}

/* Returns the operator of a wait, or else its call. */
static const char *name_of_wait(const struct wp_rule_context *context, struct wp_doing wait)
{
    const struct wp_activity *activity = &context->profile->activity;
    uint32_t called = wp_scope_facts_at(&context->totals.idle->threads, wait.scope).called;
    return wp_intern_text(&activity->names, called == WP_NONE
                                                ? activity->calls.items[wait.call].name
                                                : activity->scopes.items[called].name);
}

static void put_kind_of_wait(const struct wp_rule_context *context, struct wp_finding *finding,
                             struct wp_doing wait)
{
    const struct wp_activity *activity = &context->profile->activity;
    struct wp_host_key key;
    wp_host_key_of(WP_OF_EVENT, wp_span_of(name_of_wait(context, wait)), &key);
    const struct wp_host_meaning *kind =
        wp_host_meaning_of(&context->host->names, WP_ASK_WAIT, &key);
    if (kind)
        wp_put_flag(finding, kind->flag, true);
    /* CUDA waits for a copy in a call of its own, which shares the copy's operator. */
    bool uploads = false;
    for (size_t i = 0; i < activity->copies.count && !uploads; i++)
        uploads = activity->copies.items[i].kind == WP_COPY_TO_DEVICE && wait.scope != WP_NONE &&
                  activity->copies.items[i].scope == wait.scope;
    wp_put_flag(finding, "uploads", uploads);
}

static double time_of(const wp_doings *doings)
{
    double time_ns = 0;
    for (size_t i = 0; i < doings->count; i++)
        time_ns += (double)doings->items[i].time_ns;
    return time_ns;
}

void wp_check_model_stalls(struct wp_rule_context *context)
{
    const wp_doings *longest = &context->longest_waits;
    if (context->arena->failed || longest->count == 0 ||
        !(context->has_peers || context->accounts.are_stalls_a_cause))
        return;
    double idle_ns = wp_idle_share_of(&context->accounts, WP_BY_STALLS, 0).time_ns;
    struct wp_finding *finding = add_cause(context, WP_BY_STALLS, idle_ns, WP_SHARE(STALL_SHARE));
    finding->pooling.explains_idle = true;
    finding->pooling.is_rare = !context->accounts.stalls_often;
    for (struct wp_idle_part *part = context->totals.idle->log ? first_part(context) : NULL; part;
         part = next_part(context, part))
        if (part->hidden_ns > 0 && account_of(context, part)->is_due_to_wait)
            wp_log_idle_part(context->totals.idle, part, 0, part->hidden_ns, &finding->intervals);
    double blocked_ns = time_of(&context->totals.idle->waits);
    wp_put_sum(finding, "blocking_calls", WP_PER_GPU, context->totals.gaps.stalls);
    wp_put_sum(finding, "blocked_ns", WP_PER_GPU, blocked_ns);
    const char *wait = name_of_wait(context, longest->items[0]);
    wp_put_ratio(finding, "wait_percent", wait, 100 * time_of(longest), blocked_ns);
    wp_put_time_of_rank(finding, idle_ns);
    wp_put_text(finding, "wait", wait);
    put_kind_of_wait(context, finding, longest->items[0]);
    wp_put_whereabouts(context, finding, longest);
}

/* Names the wait that blocks the host for longest. */
static void put_wait(struct wp_rule_context *context, struct wp_finding *finding)
{
    if (context->longest_waits.count > 0)
        wp_put_text(finding, "wait", name_of_wait(context, context->longest_waits.items[0]));
}

/* Flags the task that has most of the time in dispatching, if one has. */
static void put_dispatcher(struct wp_rule_context *context, struct wp_finding *finding,
                           double idle_ns)
{
    const struct wp_host_names *names = &context->host->names;
    double *tasks_ns = WP_NEW(context->arena, double, names->meanings[WP_ASK_TASK].count);
    if (!tasks_ns)
        return;
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part)) {
        const struct wp_idle_account *account = part->task ? account_of(context, part) : NULL;
        if (account && account->cause == WP_BY_DISPATCHING)
            tasks_ns[part->task->number] +=
                (double)(part->doing.time_ns -
                         (wp_is_stalled(&context->accounts, account) ? part->hidden_ns : 0));
    }
    for (size_t t = 0; t < names->meanings[WP_ASK_TASK].count; t++)
        wp_put_flag(finding, names->meanings[WP_ASK_TASK].items[t]->flag,
                    2 * tasks_ns[t] > idle_ns);
}

void wp_check_dispatching(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    if (context->arena->failed)
        return;
    double idle_ns = wp_idle_share_of(&context->accounts, WP_BY_DISPATCHING, 0).time_ns;
    double least_share = wp_has_launch_bound_phase(&totals->phases) ? WP_SHARE(CAUSE_SHARE)
                                                                    : WP_SHARE(DISPATCH_SHARE);
    /* The job may leave it what this rank's stalls have taken. */
    const struct wp_idle_account *own = &context->accounts.items[WP_SORT_DISPATCHING];
    if (!is_worth_offering(context, context->has_peers ? fmax(own->time_ns, idle_ns) : idle_ns,
                           least_share))
        return;
    wp_cut_plain_gaps(totals->idle, context->arena);
    struct gathering gathering = gather_cause(context, WP_BY_DISPATCHING);
    struct wp_finding *finding = add_cause(context, WP_BY_DISPATCHING, idle_ns, least_share);
    finding->pooling.is_rare =
        wp_per_gpu(context, context->has_peers ? fmax(own->gaps, gathering.gaps) : gathering.gaps) <
        WP_LIMIT(DISPATCH_GAPS);
    struct wp_sum intervals = totals->idle->launch_intervals;
    wp_put_time_of_rank(finding, idle_ns);
    wp_put_sum(finding, "gaps", WP_PER_GPU, gathering.gaps);
    wp_put_ratio(finding, "mean_gap_ns", NULL, idle_ns, gathering.gaps);
    wp_put_ratio(finding, "host_per_launch_ns", NULL, intervals.time_ns, intervals.count);
    wp_put_ratio(finding, "gpu_per_launch_ns", NULL, totals->idle->launched_ns, intervals.count);
    if (totals->gaps.stalls > WP_SHARE(FREQUENT_WAITS) * (double)totals->idle->gap_count)
        put_wait(context, finding);
    put_dispatcher(context, finding, idle_ns);
    put_whereabouts(context, finding, &gathering);
}

/* What a finding of time.idle-gap must reach. */
struct gap_limits {
    double least_share, least_gaps;
};

/* Adds a finding of time.idle-gap, and lets go of the gathering. */
static struct wp_finding *add_gaps(struct wp_rule_context *context, enum wp_idle_cause cause,
                                   struct gap_limits limits, struct gathering *gathering)
{
    struct wp_finding *finding = add_cause(context, cause, gathering->time_ns, limits.least_share);
    finding->pooling.is_rare = wp_per_gpu(context, gathering->gaps) < limits.least_gaps;
    wp_put_time_of_rank(finding, gathering->time_ns);
    /* Over all GPUs, a gap in every step of one rank would look like a single one. */
    wp_put_value(finding, (struct wp_finding_value){
                              "gaps", WP_VALUE_NUMBER, gathering->gaps,
                              .base = gathering->gaps > 0 ? context->totals.gpu_count : 0,
                              .adding = WP_WHOLE_PER_GPU});
    wp_put_sum(finding, "longest_gap_ns", WP_GREATEST, gathering->longest_ns);
    bool could_overlap = gathering->hidden_ns >= WP_SHARE(CAUSE_SHARE) * context->totals.window_ns;
    wp_put_value(finding,
                 (struct wp_finding_value){"async_gain_ns", WP_VALUE_NUMBER, gathering->hidden_ns,
                                           .adding = WP_PER_GPU, .is_withheld = !could_overlap});
    if (could_overlap)
        put_wait(context, finding);
    wp_put_flag(finding, "has_operators", true);
    wp_put_flag(finding, "has_stacks", context->host->has_stacks);
    finding->pooling.placeless_values = (uint32_t)finding->values.count;
    put_whereabouts(context, finding, gathering);
    return finding;
}

/* Gives a finding to an account that is enough for one by itself, here or perhaps in the job. */
static struct wp_finding *check_account(struct wp_rule_context *context, size_t number,
                                        struct gap_limits limits)
{
    const struct wp_idle_account *account = &context->accounts.items[number];
    if (!is_worth_offering(context, account->time_ns, limits.least_share) ||
        (!context->has_peers && account->cause != WP_BY_ITSELF))
        return wp_no_finding(&context->findings);
    struct gathering gathering = {0};
    bool is_of_worker = number >= wp_first_worker(context);
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if ((part->kind == WP_IDLE_WORKING) == is_of_worker &&
            wp_account_of(context, part) == number)
            gather(context, &gathering, part, false);
    struct wp_finding *finding = add_gaps(context, WP_BY_ITSELF, limits, &gathering);
    finding->pooling.subject = account->subject;
    finding->pooling.is_tentative = account->cause != WP_BY_ITSELF;
    return finding;
}

/* Returns the most gaps of any account that a job may count for the host's work in general. */
static double gaps_of_own_work(const struct wp_rule_context *context)
{
    double gaps = context->accounts.items[WP_SORT_ALLOCATING].gaps;
    for (size_t number = WP_SORT_UNNAMED_WORK; number < context->accounts.count; number++)
        gaps = fmax(gaps, context->accounts.items[number].gaps);
    return gaps;
}

/* What is too little by itself may add up. */
static void check_rest(struct wp_rule_context *context)
{
    struct gap_limits limits = {WP_SHARE(IDLE_SHARE), WP_LIMIT(NAMED_GAPS)};
    double offered_gaps = context->has_peers ? gaps_of_own_work(context) : 0;
    if (offered_gaps == 0 && wp_idle_share_of(&context->accounts, WP_BY_OWN_WORK, 0).time_ns <
                                 limits.least_share * context->totals.window_ns)
        return;
    struct gathering gathering = gather_cause(context, WP_BY_OWN_WORK);
    struct wp_finding *finding = add_gaps(context, WP_BY_OWN_WORK, limits, &gathering);
    finding->pooling.subject = WP_SORT_UNNAMED_WORK;
    finding->pooling.is_rare &= wp_per_gpu(context, offered_gaps) < limits.least_gaps;
}

void wp_check_host_work(struct wp_rule_context *context)
{
    const struct gap_limits of_task = {WP_SHARE(CAUSE_SHARE), 0};
    const struct gap_limits of_worker = {WP_SHARE(CAUSE_SHARE), WP_LIMIT(NAMED_GAPS)};
    const struct gap_limits of_queue = {WP_SHARE(IDLE_SHARE), WP_LIMIT(IDLE_GAPS)};
    if (context->arena->failed)
        return;
    for (size_t t = 0; t < context->host->names.meanings[WP_ASK_TASK].count; t++) {
        const struct wp_host_meaning *task = context->host->names.meanings[WP_ASK_TASK].items[t];
        wp_put_task(check_account(context, wp_account_of_task(task), of_task), task);
    }
    wp_put_task(check_account(context, WP_SORT_ALLOCATING, of_task),
                &(struct wp_host_meaning){.flag = "allocates"});
    for (size_t number = wp_first_worker(context); number < context->accounts.count; number++)
        if (context->accounts.items[number].time_ns > 0)
            (void)check_account(context, number, of_worker);
    check_rest(context);
    wp_put_flag(check_account(context, WP_SORT_QUEUED, of_queue), "was_queued", true);
}
