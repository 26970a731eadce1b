#include "analysis/diagnosis/rules/host_rules.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/diagnosis/rules/time_values.h"
#include "analysis/host/retries.h"
#include "analysis/timeline/memory_peak.h"

/* The parts that one finding is about. Starts out as {0}; free the items of its doings. */
struct gathering {
    wp_doings doings;
    double time_ns, hidden_ns;
    double stall_ns, lent_ns; /* of the parts that are in a stall, and that are lent to it */
    double gaps, longest_ns, gap_ns;
    uint32_t gap;
    struct wp_interval_set intervals;
    bool is_tentative; /* it is too little on this rank, so the parts keep their time */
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

static void add_doing(struct wp_rule_context *context, struct gathering *gathering,
                      struct wp_doing doing)
{
    gathering->time_ns += (double)doing.time_ns;
    context->arena->failed |= doing.time_ns > 0 && !WP_PUSH(&gathering->doings, doing);
}

static int64_t lent_ns_of(const struct wp_idle_part *part)
{
    return part->is_lent ? part->hidden_ns : 0;
}

/* Moves the time of a part into a gathering. A tentative one copies it, with what it has lent. */
static void gather(struct wp_rule_context *context, struct gathering *gathering,
                   struct wp_idle_part *part)
{
    int64_t lent_ns = gathering->is_tentative ? lent_ns_of(part) : 0;
    if (part->doing.time_ns + lent_ns == 0)
        return;
    part->doing.time_ns += lent_ns;
    bool is_new_gap = gathering->gaps == 0 || part->gap != gathering->gap;
    gathering->gap = part->gap;
    gathering->gaps += is_new_gap ? 1 : 0;
    gathering->gap_ns = (is_new_gap ? 0 : gathering->gap_ns) + (double)part->doing.time_ns;
    gathering->longest_ns = fmax(gathering->longest_ns, gathering->gap_ns);
    gathering->hidden_ns += (double)(part->is_lent ? lent_ns : part->hidden_ns);
    gathering->stall_ns +=
        part->is_in_stall && gathering->is_tentative ? (double)part->hidden_ns : 0;
    gathering->lent_ns += (double)lent_ns;
    add_doing(context, gathering, part->doing);
    wp_log_idle_part(context->totals.idle, part, part->doing.time_ns, &gathering->intervals);
    part->doing.time_ns -= lent_ns;
    if (!gathering->is_tentative)
        part->doing.time_ns = part->hidden_ns = 0;
}

static double time_of_kind(const struct wp_rule_context *context, enum wp_idle_kind kind)
{
    double time_ns = 0;
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        time_ns += part->kind == kind ? (double)part->doing.time_ns : 0;
    return time_ns;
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
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (part->doing.call != WP_NONE && retries.of_call[part->doing.call] != WP_NONE)
            gather(context, &gathering, part);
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
    double idle_ns = time_of_kind(context, WP_IDLE_ALLOCATING);
    /* A caching allocator that keeps growing frees nothing, and is as slow. */
    double count = wp_per_gpu(context, gaps->allocations);
    bool applies = count >= WP_LIMIT(ALLOCATIONS) &&
                   idle_ns >= WP_SHARE(ALLOCATION_SHARE) * context->totals.window_ns;
    struct gathering gathering = {0};
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (part->kind == WP_IDLE_ALLOCATING && applies)
            gather(context, &gathering, part);
        else if (part->kind == WP_IDLE_ALLOCATING)
            part->kind = (double)part->doing.time_ns > WP_NS(DISPATCH_STEP) ? WP_IDLE_ALLOCATING
                                                                            : WP_IDLE_DISPATCHING;
    if (!applies)
        return;
    struct wp_finding *finding = wp_add_time_finding(context, idle_ns);
    finding->pooling.explains_idle = true;
    wp_set_least(context, finding, idle_ns, WP_SHARE(ALLOCATION_SHARE));
    wp_put_sum(finding, "allocations", WP_PER_GPU, gaps->allocations);
    wp_put_flag(finding, "only_grows", 2 * gaps->frees < gaps->allocations);
    wp_put_time_of_rank(finding, idle_ns);
    put_whereabouts(context, finding, &gathering);
}

/*
 * Tells by what the host's own work goes: the user's function, or else a range or an operator.
 * The names of the activity are numbered after the functions. Returns WP_NONE if there is nothing.
 */
static uint32_t worker_of(const struct wp_rule_context *context, struct wp_doing doing)
{
    uint32_t function = wp_origin_within(context->host, doing.frame, doing.scope).function;
    struct wp_scope_facts facts = wp_scope_facts_at(&context->totals.idle->threads, doing.scope);
    uint32_t scope = facts.range != WP_NONE ? facts.range : facts.called;
    if (function != WP_NONE || scope == WP_NONE)
        return function;
    return (uint32_t)context->host->functions.count +
           context->profile->activity.scopes.items[scope].name;
}

static size_t count_of_workers(const struct wp_rule_context *context)
{
    return context->host->functions.count + context->profile->activity.names.keys.count;
}

/* Returns the time of the host's own work by each worker, or NULL if the arena has failed. */
static double *times_of_workers(struct wp_rule_context *context)
{
    double *times_ns = WP_NEW(context->arena, double, count_of_workers(context));
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part)) {
        uint32_t worker = part->kind == WP_IDLE_WORKING ? worker_of(context, part->doing) : WP_NONE;
        if (times_ns && worker != WP_NONE)
            times_ns[worker] += (double)(part->doing.time_ns + lent_ns_of(part));
    }
    return times_ns;
}

/* Returns the time of the parts of one kind in each task, or NULL if the arena has failed. */
static double *times_of_tasks(struct wp_rule_context *context, enum wp_idle_kind kind)
{
    double *times_ns =
        WP_NEW(context->arena, double, context->host->names.meanings[WP_ASK_TASK].count);
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (times_ns && part->kind == kind && part->task)
            times_ns[part->task->number] += (double)(part->doing.time_ns + lent_ns_of(part));
    return times_ns;
}

static bool is_worth_a_finding(const struct wp_rule_context *context, double time_ns)
{
    return time_ns >= WP_SHARE(CAUSE_SHARE) * context->totals.window_ns;
}

static bool is_worth_offering(const struct wp_rule_context *context, double time_ns,
                              double least_share)
{
    return time_ns >= wp_leniency(context) * least_share * context->totals.window_ns;
}

/* The time of the host's own work. Both are NULL if the arena has failed. */
struct own_work {
    const double *tasks_ns, *workers_ns;
    bool is_little; /* what is too small for a finding by itself does not add up to one either */
};

/* Tells whether a part is of a task or a worker that is too small for a finding by itself. */
static bool is_minor(const struct wp_rule_context *context, const struct wp_idle_part *part,
                     const struct own_work *work)
{
    if (part->kind == WP_IDLE_TASK)
        return !part->task->is_routine &&
               !is_worth_a_finding(context, work->tasks_ns[part->task->number]);
    uint32_t worker = part->kind == WP_IDLE_WORKING ? worker_of(context, part->doing) : WP_NONE;
    return worker != WP_NONE && !is_worth_a_finding(context, work->workers_ns[worker]);
}

static struct own_work own_work_of(struct wp_rule_context *context)
{
    struct own_work work = {times_of_tasks(context, WP_IDLE_TASK), times_of_workers(context),
                            false};
    if (!work.tasks_ns || !work.workers_ns)
        return (struct own_work){0};
    double minor_ns = 0;
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        minor_ns += is_minor(context, part, &work) ? (double)part->doing.time_ns : 0;
    work.is_little = minor_ns < WP_SHARE(IDLE_SHARE) * context->totals.window_ns;
    return work;
}

/*
 * Work that is enough for a finding keeps its time, and that finding mentions the wait before it.
 * The little that a loop does between two steps counts for the wait.
 */
static bool is_due_to_wait(const struct wp_rule_context *context, const struct wp_idle_part *part,
                           const struct own_work *work)
{
    return part->hidden_ns > 0 &&
           (part->kind == WP_IDLE_DISPATCHING ||
            (part->kind == WP_IDLE_WORKING && worker_of(context, part->doing) == WP_NONE) ||
            (work->is_little && is_minor(context, part, work)));
}

/* Returns the waits at the operator and line that block the host for longest. Free the items. */
static struct gathering longest_waits(struct wp_rule_context *context)
{
    const struct wp_activity *activity = &context->profile->activity;
    const wp_doings *waits = &context->totals.idle->waits;
    struct gathering longest = {0};
    struct wp_intern sites = {0};
    double *times_ns = WP_NEW(context->arena, double, waits->count);
    uint32_t *numbers = WP_NEW(context->arena, uint32_t, waits->count);
    uint32_t best = 0;
    for (size_t i = 0; i < waits->count && !context->arena->failed; i++) {
        struct wp_doing wait = waits->items[i];
        uint32_t called = wp_scope_facts_at(&context->totals.idle->threads, wait.scope).called;
        const uint32_t site[] = {called == WP_NONE ? activity->calls.items[wait.call].name
                                                   : activity->scopes.items[called].name,
                                 wp_origin_within(context->host, wait.frame, wait.scope).function};
        numbers[i] = wp_intern_add(&sites, WP_BYTES_OF(site));
        context->arena->failed |= numbers[i] == WP_NONE;
        if (numbers[i] != WP_NONE &&
            (times_ns[numbers[i]] += (double)wait.time_ns) > times_ns[best])
            best = numbers[i];
    }
    for (size_t i = 0; i < waits->count && !context->arena->failed; i++)
        if (numbers[i] == best)
            add_doing(context, &longest, waits->items[i]);
    wp_intern_free(&sites);
    return longest;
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

void wp_check_model_stalls(struct wp_rule_context *context)
{
    const wp_doings *waits = &context->totals.idle->waits;
    if (waits->count == 0)
        return;
    struct own_work work = own_work_of(context);
    double idle_ns = 0;
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        idle_ns += is_due_to_wait(context, part, &work) ? (double)part->hidden_ns : 0;
    if (!is_worth_offering(context, idle_ns, WP_SHARE(STALL_SHARE)))
        return;
    struct gathering longest = longest_waits(context);
    if (!longest.doings.items ||
        wp_per_gpu(context, (double)longest.doings.count) < WP_LIMIT(MODEL_STALLS)) {
        free(longest.doings.items);
        return;
    }
    struct wp_finding *finding = wp_add_time_finding(context, idle_ns);
    struct wp_pooling *pooling = &finding->pooling;
    pooling->explains_idle = pooling->is_general = true;
    pooling->general = WP_OF_STALLS;
    pooling->is_tentative = idle_ns < WP_SHARE(STALL_SHARE) * context->totals.window_ns;
    wp_set_least(context, finding, idle_ns, WP_SHARE(STALL_SHARE));
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part)) {
        if (!is_due_to_wait(context, part, &work))
            continue;
        wp_log_idle_part(context->totals.idle, part, part->hidden_ns, &longest.intervals);
        pooling
            ->general_ns[part->kind == WP_IDLE_DISPATCHING ? WP_OF_DISPATCHING : WP_OF_HOST_WORK] +=
            (double)part->hidden_ns;
        part->is_in_stall = context->has_peers && is_minor(context, part, &work);
        if (pooling->is_tentative)
            continue;
        part->doing.time_ns -= part->hidden_ns;
        part->is_lent = part->is_in_stall;
        part->hidden_ns = part->is_lent ? part->hidden_ns : 0;
    }
    double blocked_ns = 0;
    for (size_t i = 0; i < waits->count; i++)
        blocked_ns += (double)waits->items[i].time_ns;
    wp_put_sum(finding, "blocking_calls", WP_PER_GPU, context->totals.gaps.stalls);
    wp_put_sum(finding, "blocked_ns", WP_PER_GPU, blocked_ns);
    const char *wait = name_of_wait(context, longest.doings.items[0]);
    wp_put_ratio(finding, "wait_percent", wait, 100 * longest.time_ns, blocked_ns);
    wp_put_time_of_rank(finding, idle_ns);
    wp_put_text(finding, "wait", wait);
    put_kind_of_wait(context, finding, longest.doings.items[0]);
    put_whereabouts(context, finding, &longest);
}

/* Names the wait that blocks the host for longest. */
static void put_wait(struct wp_rule_context *context, struct wp_finding *finding)
{
    struct gathering waits = longest_waits(context);
    if (waits.doings.count > 0)
        wp_put_text(finding, "wait", name_of_wait(context, waits.doings.items[0]));
    free(waits.doings.items);
}

void wp_check_dispatching(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    double idle_ns = time_of_kind(context, WP_IDLE_DISPATCHING) + totals->idle->plain_ns;
    double least_share = wp_has_launch_bound_phase(&totals->phases) ? WP_SHARE(CAUSE_SHARE)
                                                                    : WP_SHARE(DISPATCH_SHARE);
    if (!is_worth_offering(context, idle_ns, least_share))
        return;
    wp_cut_plain_gaps(totals->idle, context->arena);
    const double *tasks_ns = times_of_tasks(context, WP_IDLE_DISPATCHING);
    if (!tasks_ns)
        return;
    struct gathering gathering = {0};
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (part->kind == WP_IDLE_DISPATCHING)
            gather(context, &gathering, part);
    struct wp_finding *finding = wp_per_gpu(context, gathering.gaps) >= WP_LIMIT(DISPATCH_GAPS)
                                     ? wp_add_time_finding(context, idle_ns)
                                     : wp_no_finding(&context->findings);
    struct wp_sum intervals = totals->idle->launch_intervals;
    wp_put_time_of_rank(finding, idle_ns);
    finding->pooling.is_general = true;
    finding->pooling.general = WP_OF_DISPATCHING;
    wp_set_least(context, finding, idle_ns, least_share);
    wp_put_sum(finding, "gaps", WP_PER_GPU, gathering.gaps);
    wp_put_value(finding, (struct wp_finding_value){"mean_gap_ns", WP_VALUE_NUMBER, idle_ns,
                                                    .base = gathering.gaps, .adding = WP_RATIO,
                                                    .follows_bound = true});
    wp_put_ratio(finding, "host_per_launch_ns", NULL, intervals.time_ns, intervals.count);
    wp_put_ratio(finding, "gpu_per_launch_ns", NULL, totals->idle->launched_ns, intervals.count);
    if (totals->gaps.stalls > WP_SHARE(FREQUENT_WAITS) * (double)totals->idle->gap_count)
        put_wait(context, finding);
    for (size_t t = 0; t < context->host->names.meanings[WP_ASK_TASK].count; t++)
        wp_put_flag(finding, context->host->names.meanings[WP_ASK_TASK].items[t]->flag,
                    2 * tasks_ns[t] > idle_ns);
    put_whereabouts(context, finding, &gathering);
}

/* What a finding of time.idle-gap is about, and what it must reach. */
struct gap_subject {
    uint64_t key;
    double least_share, least_gaps;
    bool is_own_work; /* if it falls short, it counts for the host's work in general */
};

/* Starts gathering what has so much time. Returns false if that is too little. */
static bool start_gaps(const struct wp_rule_context *context, struct gap_subject subject,
                       double time_ns, struct gathering *gathering)
{
    *gathering = (struct gathering){.is_tentative = subject.is_own_work &&
                                                    !is_worth_a_finding(context, time_ns)};
    return is_worth_offering(context, time_ns, subject.least_share);
}

/* Adds a finding of time.idle-gap, unless there are too few gaps. Lets go of the gathering. */
static struct wp_finding *add_gaps(struct wp_rule_context *context, struct gap_subject subject,
                                   struct gathering *gathering)
{
    if (wp_per_gpu(context, gathering->gaps) < subject.least_gaps) {
        free(gathering->doings.items);
        return wp_no_finding(&context->findings);
    }
    struct wp_finding *finding = wp_add_time_finding(context, gathering->time_ns);
    finding->pooling.subject = subject.key;
    finding->pooling.is_tentative = gathering->is_tentative;
    finding->pooling.general_ns[WP_OF_HOST_WORK] =
        subject.is_own_work ? gathering->time_ns - gathering->lent_ns : 0;
    finding->pooling.general_ns[WP_OF_STALLS] = gathering->stall_ns;
    wp_set_least(context, finding, gathering->time_ns, subject.least_share);
    wp_put_time_of_rank(finding, gathering->time_ns);
    /* Over all GPUs, a gap in every step of one rank would look like a single one. */
    wp_put_value(finding, (struct wp_finding_value){"gaps", WP_VALUE_NUMBER, gathering->gaps,
                                                    .base = context->totals.gpu_count,
                                                    .adding = WP_WHOLE_PER_GPU});
    wp_put_sum(finding, "longest_gap_ns", WP_GREATEST, gathering->longest_ns);
    bool could_overlap = is_worth_a_finding(context, gathering->hidden_ns);
    wp_put_value(finding,
                 (struct wp_finding_value){"async_gain_ns", WP_VALUE_NUMBER, gathering->hidden_ns,
                                           .adding = WP_PER_GPU, .is_withheld = !could_overlap});
    if (could_overlap)
        put_wait(context, finding);
    wp_put_flag(finding, "has_operators", true);
    put_whereabouts(context, finding, gathering);
    return finding;
}

static void check_tasks(struct wp_rule_context *context)
{
    const double *times_ns = times_of_tasks(context, WP_IDLE_TASK);
    for (size_t t = 0; times_ns && t < context->host->names.meanings[WP_ASK_TASK].count; t++) {
        const struct wp_host_meaning *task = context->host->names.meanings[WP_ASK_TASK].items[t];
        struct gap_subject subject = {wp_subject_of_task(task), WP_SHARE(CAUSE_SHARE), 0, true};
        struct gathering gathering;
        if (!start_gaps(context, subject, times_ns[t], &gathering))
            continue;
        for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
            if (part->task == task)
                gather(context, &gathering, part);
        wp_put_task(add_gaps(context, subject, &gathering), task);
    }
}

static const char *name_of_worker(const struct wp_rule_context *context, uint32_t worker)
{
    size_t functions = context->host->functions.count;
    return worker < functions
               ? wp_function_label(context->host, worker, context->arena)
               : wp_intern_text(&context->profile->activity.names, worker - functions);
}

/* Gives a finding to each function, range or operator that is enough for one by itself. */
static void check_workers(struct wp_rule_context *context)
{
    size_t count = count_of_workers(context);
    const double *times_ns = times_of_workers(context);
    for (uint32_t worker = 0; times_ns && worker < count; worker++) {
        struct gap_subject subject = {0, WP_SHARE(CAUSE_SHARE), WP_LIMIT(NAMED_GAPS), true};
        struct gathering gathering;
        if (!start_gaps(context, subject, times_ns[worker], &gathering))
            continue;
        for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
            if (part->kind == WP_IDLE_WORKING && worker_of(context, part->doing) == worker)
                gather(context, &gathering, part);
        /* Two functions of one rank may have the same label, and are two causes there. */
        subject.key =
            wp_subject(context->has_peers ? 1 : 1 + worker, name_of_worker(context, worker));
        (void)add_gaps(context, subject, &gathering);
    }
}

static struct wp_finding *check_kind(struct wp_rule_context *context, enum wp_idle_kind kind,
                                     double least_share, double least_gaps)
{
    struct gap_subject subject = {kind, least_share, least_gaps, kind == WP_IDLE_ALLOCATING};
    struct gathering gathering;
    if (!start_gaps(context, subject, time_of_kind(context, kind), &gathering))
        return wp_no_finding(&context->findings);
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (part->kind == kind)
            gather(context, &gathering, part);
    return add_gaps(context, subject, &gathering);
}

void wp_check_host_work(struct wp_rule_context *context)
{
    check_tasks(context);
    wp_put_task(check_kind(context, WP_IDLE_ALLOCATING, WP_SHARE(CAUSE_SHARE), 0),
                &(struct wp_host_meaning){.flag = "allocates"});
    check_workers(context);
    /* What is too little by itself may add up. */
    for (struct wp_idle_part *part = first_part(context); part; part = next_part(context, part))
        if (part->kind == WP_IDLE_TASK || part->kind == WP_IDLE_ALLOCATING)
            part->kind = WP_IDLE_WORKING;
    struct wp_finding *rest =
        check_kind(context, WP_IDLE_WORKING, WP_SHARE(IDLE_SHARE), WP_LIMIT(NAMED_GAPS));
    rest->pooling.is_general = true;
    rest->pooling.general = WP_OF_HOST_WORK;
    wp_put_flag(check_kind(context, WP_IDLE_QUEUED, WP_SHARE(IDLE_SHARE), WP_LIMIT(IDLE_GAPS)),
                "was_queued", true);
}
