#include "analysis/diagnosis/rules/idle_booking.h"

#include "analysis/diagnosis/rules/time_values.h"

/*
 * The host's own work goes by the user's function, or else by a range or an operator. The names of
 * the activity are numbered after the functions. Returns WP_NONE if there is nothing.
 */
static uint32_t worker_of(const struct wp_rule_context *context, struct wp_doing doing)
{
    uint32_t function = wp_origin_within(context->host, doing.frame, doing.scope).function;
    if (function != WP_NONE)
        return function;
    struct wp_scope_facts facts = wp_scope_facts_at(&context->totals.idle->threads, doing.scope);
    uint32_t scope = facts.range != WP_NONE ? facts.range : facts.called;
    return scope == WP_NONE ? WP_NONE
                            : (uint32_t)context->host->functions.count +
                                  context->profile->activity.scopes.items[scope].name;
}

static size_t count_of_workers(const struct wp_rule_context *context)
{
    return context->host->functions.count + context->profile->activity.names.keys.count;
}

size_t wp_account_of_work(const struct wp_rule_context *context, struct wp_doing doing)
{
    uint32_t worker = worker_of(context, doing);
    return worker == WP_NONE ? WP_SORT_UNNAMED_WORK : context->account_of_worker[worker];
}

/* Gives an account to each worker that has a part, in their order. Returns the count of all. */
static size_t number_accounts(struct wp_rule_context *context, uint32_t *of_worker)
{
    const struct wp_idle_parts *idle = context->totals.idle;
    size_t count = wp_first_worker(context);
    for (size_t i = 0; i < idle->parts.count; i++) {
        const struct wp_idle_part *part = &idle->parts.items[i];
        uint32_t worker = part->kind == WP_IDLE_WORKING ? worker_of(context, part->doing) : WP_NONE;
        if (worker != WP_NONE)
            of_worker[worker] = 1;
    }
    for (size_t worker = 0; worker < count_of_workers(context); worker++)
        if (of_worker[worker])
            of_worker[worker] = (uint32_t)count++;
    context->account_of_worker = of_worker;
    return count;
}

static uint64_t subject_of_worker(const struct wp_rule_context *context, size_t worker)
{
    size_t functions = context->host->functions.count;
    const char *name = worker < functions
                           ? wp_function_label(context->host, (uint32_t)worker, context->arena)
                           : wp_intern_text(&context->profile->activity.names, worker - functions);
    /* Two functions of one rank may have the same label, and are two causes there. */
    return wp_subject(context->has_peers ? 1 : 1 + worker, name);
}

static void name_account(const struct wp_rule_context *context, size_t number,
                         struct wp_idle_account *account)
{
    account->gpu_count = context->totals.gpu_count;
    if (number < WP_SORT_ROUTINE) {
        account->sort = (enum wp_idle_sort)number;
        account->subject = number;
    } else if (number < wp_first_worker(context)) {
        const struct wp_host_meaning *task =
            context->host->names.meanings[WP_ASK_TASK].items[number - WP_SORT_ROUTINE];
        account->sort = task->is_routine ? WP_SORT_ROUTINE : WP_SORT_NAMED_WORK;
        account->subject = wp_subject_of_task(task);
    } else {
        account->sort = WP_SORT_NAMED_WORK;
    }
}

/* An account's time in the last gap in which it had any. */
struct last_gap {
    uint32_t number_plus_one;
    bool is_unhidden;
    double time_ns;
};

static void book(const struct wp_idle_part *part, struct wp_idle_account *account,
                 struct last_gap *last)
{
    if (last->number_plus_one != part->gap + 1) {
        *last = (struct last_gap){.number_plus_one = part->gap + 1};
        account->gaps++;
    }
    if (!last->is_unhidden && part->doing.time_ns > part->hidden_ns) {
        last->is_unhidden = true;
        account->unhidden_gaps++;
    }
    last->time_ns += (double)part->doing.time_ns;
    account->longest_ns = WP_MAX(account->longest_ns, last->time_ns);
    account->time_ns += (double)part->doing.time_ns;
    account->hidden_ns += (double)part->hidden_ns;
}

/* Finds the waits at the operator and line that block the host for longest. */
static void find_longest_waits(struct wp_rule_context *context)
{
    const struct wp_activity *activity = &context->profile->activity;
    const wp_doings *waits = &context->totals.idle->waits;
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
        if (numbers[i] == best && waits->items[i].time_ns > 0)
            (void)WP_ARENA_PUSH(context->arena, &context->longest_waits, waits->items[i]);
    wp_intern_free(&sites);
}

void wp_book_idle_time(struct wp_rule_context *context)
{
    const struct wp_idle_parts *idle = context->totals.idle;
    uint32_t *of_worker = WP_NEW(context->arena, uint32_t, count_of_workers(context));
    if (!of_worker)
        return;
    size_t count = number_accounts(context, of_worker);
    struct wp_idle_account *all = WP_NEW(context->arena, struct wp_idle_account, count);
    struct last_gap *lasts = WP_NEW(context->arena, struct last_gap, count);
    find_longest_waits(context);
    if (!all || !lasts)
        return;
    all[WP_SORT_DISPATCHING].time_ns = idle->plain_ns;
    all[WP_SORT_DISPATCHING].gaps = (double)idle->plain_gaps.count;
    all[WP_SORT_DISPATCHING].unhidden_gaps = (double)idle->plain_gaps.count;
    for (size_t i = 0; i < idle->parts.count; i++) {
        const struct wp_idle_part *part = &idle->parts.items[i];
        size_t number = wp_account_of(context, part);
        if (part->doing.time_ns > 0)
            book(part, &all[number], &lasts[number]);
    }
    for (size_t number = 0; number < count; number++)
        name_account(context, number, &all[number]);
    for (size_t worker = 0; worker < count_of_workers(context); worker++)
        if (of_worker[worker])
            all[of_worker[worker]].subject = subject_of_worker(context, worker);
    context->accounts = (struct wp_idle_accounts){
        all, count, count, context->totals.window_ns,
        /* A caching allocator that keeps growing frees nothing, and is as slow. */
        .allocates_often =
            wp_per_gpu(context, context->totals.gaps.allocations) >= WP_LIMIT(ALLOCATIONS),
        .stalls_often =
            wp_per_gpu(context, (double)context->longest_waits.count) >= WP_LIMIT(MODEL_STALLS)};
    wp_share_out_idle_time(&context->accounts);
}
