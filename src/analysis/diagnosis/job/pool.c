#include "analysis/diagnosis/job/pool.h"

#include <stdlib.h>

#include "analysis/diagnosis/rule_table.h"

enum {
    MOST_SUMS = 128 /* each rank may have ratios about things of its own, which need no adding */
};

struct wp_pooled_finding {
    struct wp_finding worst;
    uint32_t worst_rank;
    WP_ARRAY(struct wp_finding_value) sums;
    WP_ARRAY(struct wp_interval_set) intervals;
    double bound_ns, hidden_ns, time_ns, least_share;
    struct wp_bar bars[WP_BARS];
    bool is_common; /* on some rank it is not rare */
    /* What ranks have taken from each general finding, and what they have left in it. */
    double taken_ns[WP_GENERALS], left_ns[WP_GENERALS];
};

static double loss_of(const struct wp_finding *finding)
{
    return finding->bound_ns + finding->hidden_ns;
}

static struct wp_finding_value *sum_of(const struct wp_pooled_finding *pooled,
                                       const struct wp_finding_value *value)
{
    for (size_t i = 0; i < pooled->sums.count; i++) {
        struct wp_finding_value *sum = &pooled->sums.items[i];
        if (strcmp(sum->name, value->name) == 0 &&
            strcmp(sum->text ? sum->text : "", value->text ? value->text : "") == 0)
            return sum;
    }
    return NULL;
}

static void add_values(struct wp_pooled_finding *pooled, const struct wp_finding *finding,
                       struct wp_arena *arena)
{
    for (size_t i = 0; i < finding->values.count; i++) {
        const struct wp_finding_value *value = &finding->values.items[i];
        if (value->adding == WP_OF_WORST_RANK)
            continue;
        struct wp_finding_value *sum = sum_of(pooled, value);
        if (!sum) {
            if (pooled->sums.count < MOST_SUMS)
                (void)WP_ARENA_PUSH(arena, &pooled->sums, *value);
            continue;
        }
        sum->number = value->adding == WP_GREATEST ? fmax(sum->number, value->number)
                                                   : sum->number + value->number;
        sum->base += value->base;
    }
}

static void keep_worst(struct wp_pooled_finding *pooled, const struct wp_finding *finding,
                       struct wp_arena *arena)
{
    __typeof__(pooled->worst.values) values = pooled->worst.values;
    values.count = 0;
    for (size_t i = 0; i < finding->values.count; i++)
        (void)WP_ARENA_PUSH(arena, &values, finding->values.items[i]);
    pooled->worst = *finding;
    pooled->worst.values = values;
}

static uint32_t number_of(const struct wp_pool *pool, const struct wp_rule *rule, uint64_t subject)
{
    const uint64_t key[] = {(uint64_t)(rule - wp_rules), subject};
    return wp_intern_find(&pool->keys, WP_BYTES_OF(key));
}

wp_status wp_pool_add(struct wp_pool *pool, const struct wp_finding *finding, uint32_t rank,
                      struct wp_error *err)
{
    const struct wp_pooling *own = &finding->pooling;
    const uint64_t key[] = {(uint64_t)(finding->rule - wp_rules), own->subject};
    uint32_t number = wp_intern_add(&pool->keys, WP_BYTES_OF(key));
    bool is_new = number == pool->items.count;
    WP_TRY_ALLOC(number != WP_NONE, err);
    if (is_new)
        WP_TRY_ALLOC(
            WP_PUSH(&pool->items, (struct wp_pooled_finding){.least_share = own->least_share}),
            err);
    struct wp_pooled_finding *pooled = &pool->items.items[number];
    if (is_new || loss_of(finding) > loss_of(&pooled->worst)) {
        keep_worst(pooled, finding, &pool->arena);
        pooled->worst_rank = rank;
    }
    add_values(pooled, finding, &pool->arena);
    if (finding->intervals.end > 0)
        (void)WP_ARENA_PUSH(&pool->arena, &pooled->intervals, finding->intervals);
    pooled->bound_ns += finding->bound_ns;
    pooled->hidden_ns += finding->hidden_ns;
    pooled->time_ns += own->time_ns;
    pooled->is_common |= !own->is_rare;
    pooled->least_share = fmin(pooled->least_share, own->least_share);
    for (size_t b = 0; b < WP_BARS; b++) {
        pooled->bars[b].reached_ns += own->bars[b].reached_ns;
        pooled->bars[b].least_ns += own->bars[b].least_ns;
    }
    for (size_t g = 0; g < WP_GENERALS; g++)
        (own->is_tentative ? pooled->left_ns : pooled->taken_ns)[g] += own->general_ns[g];
    return wp_arena_status(&pool->arena, err);
}

void wp_pool_free(struct wp_pool *pool)
{
    wp_intern_free(&pool->keys);
    free(pool->items.items);
    wp_arena_free(&pool->arena);
    *pool = (struct wp_pool){0};
}

/* The pool as the job's totals judge it. */
struct settling {
    const struct wp_pool *pool;
    struct wp_rule_context *context;
    double pieces_ns;
    const struct wp_idle_accounts *accounts;
    double more_ns[WP_GENERALS]; /* what each general finding gains from the others, or loses */
};

/* Returns the time that the finding's shares are of. */
static double whole_of(const struct settling *settling, const struct wp_pooled_finding *pooled)
{
    const struct wp_timeline_totals *totals = &settling->context->totals;
    return totals->window_ns + (pooled->worst.pooling.is_at_edge ? totals->edges.total_ns : 0);
}

/* Returns the time that its threshold is a share of: that of the ranks which the rule can judge. */
static double judged_of(const struct settling *settling, const struct wp_pooled_finding *pooled)
{
    if (pooled->worst.rule->source == WP_FROM_OPERATORS)
        return settling->pieces_ns;
    return pooled->worst.pooling.cause ? settling->accounts->window_ns : whole_of(settling, pooled);
}

/* Returns what the job gives a finding beyond the ranks' own times. That may be negative. */
static double more_of(const struct settling *settling, const struct wp_pooled_finding *pooled)
{
    const struct wp_pooling *own = &pooled->worst.pooling;
    if (own->cause)
        return wp_idle_share_of(settling->accounts, own->cause, own->subject).time_ns -
               pooled->time_ns;
    return own->is_general ? settling->more_ns[own->general] : 0;
}

/* A rank that was cut short has few steps, but the others show what recurs. */
static bool suits_edges(const struct wp_timeline_totals *totals, const struct wp_pooling *own,
                        double time_ns)
{
    return totals->edges.most_steps <= own->most_steps &&
           time_ns / totals->gpu_count > WP_NS(DISPATCH_GAP);
}

static bool reaches(const struct settling *settling, const struct wp_pooled_finding *pooled)
{
    for (size_t b = 0; b < WP_BARS; b++)
        if (pooled->bars[b].reached_ns < pooled->bars[b].least_ns)
            return false;
    const struct wp_pooling *own = &pooled->worst.pooling;
    double time_ns = pooled->time_ns + more_of(settling, pooled);
    return pooled->is_common && time_ns >= pooled->least_share * judged_of(settling, pooled) &&
           (!own->is_at_edge || suits_edges(&settling->context->totals, own, time_ns));
}

static bool stands(const struct settling *settling, const struct wp_pooled_finding *pooled)
{
    uint64_t rival = pooled->worst.pooling.rival;
    uint32_t number = rival ? number_of(settling->pool, pooled->worst.rule, rival) : WP_NONE;
    return reaches(settling, pooled) &&
           (number == WP_NONE || !reaches(settling, &settling->pool->items.items[number]));
}

static double settled_number(const struct settling *settling,
                             const struct wp_pooled_finding *pooled,
                             const struct wp_finding_value *value)
{
    const struct wp_finding_value *sum = sum_of(pooled, value);
    sum = sum ? sum : value;
    double gpu_count = settling->context->totals.gpu_count;
    double number = sum->number + (value->follows_bound ? more_of(settling, pooled) : 0);
    switch (value->adding) {
    case WP_PER_GPU:
        return number / gpu_count;
    case WP_WHOLE_PER_GPU:
        return ceil(number / (sum->base > 0 ? sum->base : gpu_count));
    case WP_PERCENT_OF_TIME:
        return 100 * number / whole_of(settling, pooled);
    case WP_RATIO:
        /* What a general finding takes back is not known to be spent in the place that it names. */
        if ((pooled->worst.pooling.is_at_edge || pooled->worst.pooling.cause == WP_BY_OWN_WORK) &&
            more_of(settling, pooled) > 0)
            number *= pooled->time_ns / (pooled->time_ns + more_of(settling, pooled));
        return number / sum->base;
    default:
        return number;
    }
}

/* A set is one stretch of the log, so those of several ranks are logged again in a row. */
static struct wp_interval_set joined_intervals(const struct wp_pooled_finding *pooled,
                                               struct wp_interval_log *log)
{
    struct wp_interval_set all = {0};
    if (pooled->intervals.count < 2)
        return pooled->intervals.count > 0 ? pooled->intervals.items[0] : pooled->worst.intervals;
    for (size_t s = 0; s < pooled->intervals.count; s++) {
        const struct wp_interval_set *set = &pooled->intervals.items[s];
        for (size_t i = set->first; i < set->end; i++) {
            struct wp_gpu_interval own = log->intervals.items[i];
            if (own.kinds & set->kinds)
                wp_log_in_set(log, &all, own.queue, own.start_ns, own.end_ns);
        }
        all.is_sample |= set->is_sample;
    }
    return all;
}

/* Replaces a number, if the finding has it. With `only_raises`, a greater one stays. */
static void restate(struct wp_finding *finding, const char *name, double number, bool only_raises)
{
    const struct wp_finding_value *own = wp_finding_value(finding, wp_span_of(name));
    if (own && !isnan(number) && !(only_raises && own->number > number))
        finding->values.items[own - finding->values.items].number = number;
}

/* A rank's figures are of what it would give the cause if it were alone, and the job knows better.
 */
static void restate_idle_time(const struct settling *settling, struct wp_finding *finding)
{
    enum wp_idle_cause cause = finding->pooling.cause;
    struct wp_idle_share share =
        wp_idle_share_of(settling->accounts, cause, finding->pooling.subject);
    double gpu_count = settling->context->totals.gpu_count;
    if (cause == WP_BY_DISPATCHING) {
        restate(finding, "gaps", share.gaps / gpu_count, false);
        restate(finding, "mean_gap_ns", share.time_ns / share.gaps, false);
    } else if (cause == WP_BY_ITSELF || cause == WP_BY_OWN_WORK) {
        restate(finding, "gaps", ceil(share.gaps_of_a_gpu), cause == WP_BY_OWN_WORK);
        restate(finding, "longest_gap_ns", share.longest_ns, true);
        restate(finding, "async_gain_ns", share.hidden_ns / gpu_count, false);
    }
}

/* Returns the worst rank's finding. It names no place if that has too little of the job's time. */
static struct wp_finding words_of(const struct settling *settling,
                                  const struct wp_pooled_finding *pooled)
{
    struct wp_finding finding = pooled->worst;
    if (finding.pooling.cause == WP_BY_OWN_WORK && more_of(settling, pooled) > pooled->time_ns) {
        finding.values.count = WP_MIN(finding.values.count, finding.pooling.placeless_values);
        finding.operator_name = finding.range = finding.file = NULL;
        finding.line = 0;
    }
    return finding;
}

static void add_one(const struct settling *settling, const struct wp_pooled_finding *pooled)
{
    struct wp_rule_context *context = settling->context;
    const struct wp_finding words = words_of(settling, pooled);
    const struct wp_finding *worst = &words;
    double gpu_count = context->totals.gpu_count;
    struct wp_finding finding = words;
    memset(&finding.values, 0, sizeof finding.values);
    finding.arena = context->arena;
    finding.bound_ns = pooled->bound_ns + more_of(settling, pooled);
    finding.hidden_ns = pooled->hidden_ns / gpu_count;
    finding.outside_ns = worst->pooling.is_at_edge ? context->totals.edges.total_ns / gpu_count : 0;
    finding.intervals = joined_intervals(pooled, context->totals.gaps.log);
    for (size_t i = 0; i < worst->values.count; i++) {
        struct wp_finding_value value = worst->values.items[i];
        if (value.adding != WP_OF_WORST_RANK)
            value.number = settled_number(settling, pooled, &value);
        value.text = value.type == WP_VALUE_TEXT ? value.text : NULL;
        if (!value.is_withheld && !isnan(value.number))
            (void)WP_ARENA_PUSH(context->arena, &finding.values, value);
    }
    if (worst->pooling.cause)
        restate_idle_time(settling, &finding);
    double all_ns = fmax(pooled->bound_ns, finding.bound_ns) + pooled->hidden_ns;
    if (context->profile->ranks.count > 1 && loss_of(worst) > WP_SHARE(ONE_RANK) * all_ns) {
        finding.rank = pooled->worst_rank;
        /* Where the filters leave one rank, its operators have none to be compared with. */
        if (worst->rule->source != WP_FROM_OPERATORS || worst->pooling.has_peers)
            wp_put_number(&finding, "rank", finding.rank);
    }
    context->explained_idle_ns += worst->pooling.explains_idle ? finding.bound_ns : 0;
    (void)WP_ARENA_PUSH(context->arena, &context->findings, finding);
}

/* Moves time between a finding and the general ones, now that the job can tell whose it is. */
static void hand_over(struct settling *settling, const struct wp_pooled_finding *pooled)
{
    bool is_kept = stands(settling, pooled);
    for (size_t g = 0; g < WP_GENERALS; g++)
        settling->more_ns[g] += is_kept ? -pooled->left_ns[g] : pooled->taken_ns[g];
}

void wp_add_pooled(const struct wp_pool *pool, const struct wp_idle_accounts *accounts,
                   double pieces_ns, struct wp_rule_context *context)
{
    struct settling settling = {pool, context, pieces_ns, .accounts = accounts};
    for (size_t i = 0; i < pool->items.count; i++)
        if (!pool->items.items[i].worst.pooling.is_general)
            hand_over(&settling, &pool->items.items[i]);
    for (size_t i = 0; i < pool->items.count; i++)
        if (stands(&settling, &pool->items.items[i]))
            add_one(&settling, &pool->items.items[i]);
}

static void carry_value(struct wp_digest_stream *stream, struct wp_finding_value *value)
{
    wp_carry_text(stream, &value->name);
    WP_CARRY_BELOW(stream, value->type, WP_VALUE_FLAG + 1);
    if (value->type != WP_VALUE_FLAG)
        wp_carry_text(stream, &value->text);
    wp_require(stream, (value->name && (value->text || value->type != WP_VALUE_TEXT)) ||
                           stream->lacks_memory);
    if (value->type != WP_VALUE_NUMBER)
        return;
    WP_CARRY_BELOW(stream, value->adding, WP_WAYS_OF_ADDING);
    wp_carry_double(stream, &value->number);
    wp_carry_double(stream, &value->base);
    wp_carry_bool(stream, &value->follows_bound);
    wp_carry_bool(stream, &value->is_withheld);
}

static void carry_pooling(struct wp_digest_stream *stream, struct wp_pooling *pooling)
{
    wp_carry_uint64(stream, &pooling->subject);
    wp_carry_uint64(stream, &pooling->rival);
    wp_carry_double(stream, &pooling->time_ns);
    wp_carry_double(stream, &pooling->least_share);
    for (size_t b = 0; b < WP_BARS; b++) {
        wp_carry_double(stream, &pooling->bars[b].reached_ns);
        wp_carry_double(stream, &pooling->bars[b].least_ns);
    }
    wp_carry_doubles(stream, pooling->general_ns, WP_GENERALS);
    WP_CARRY_BELOW(stream, pooling->general, WP_GENERALS);
    wp_carry_uint32(stream, &pooling->most_steps);
    WP_CARRY_BELOW(stream, pooling->cause, WP_IDLE_CAUSES);
    wp_carry_uint32(stream, &pooling->placeless_values);
    bool *const flags[] = {&pooling->is_general,    &pooling->is_tentative, &pooling->is_at_edge,
                           &pooling->explains_idle, &pooling->has_peers,    &pooling->is_rare};
    for (size_t i = 0; i < WP_COUNT(flags); i++)
        wp_carry_bool(stream, flags[i]);
}

void wp_carry_finding(struct wp_digest_stream *stream, struct wp_finding *finding)
{
    const char *id = finding->rule ? finding->rule->id : NULL;
    wp_carry_text(stream, &id);
    if (wp_is_reading(stream)) {
        *finding = wp_empty_finding(NULL, WP_NONE, NULL);
        for (const struct wp_rule *rule = wp_rules; id && rule < wp_rules + wp_rule_count; rule++)
            finding->rule = rule->rank && strcmp(rule->id, id) == 0 ? rule : finding->rule;
    }
    wp_require(stream, finding->rule || stream->lacks_memory);
    wp_carry_kernel(stream, &finding->kernel, true);
    wp_carry_double(stream, &finding->bound_ns);
    wp_carry_double(stream, &finding->hidden_ns);
    const char **const texts[] = {&finding->operator_name, &finding->input_dims, &finding->range,
                                  &finding->file};
    for (size_t i = 0; i < WP_COUNT(texts); i++)
        wp_carry_text(stream, texts[i]);
    wp_carry_uint32(stream, &finding->line);
    wp_carry_bool(stream, &finding->is_estimate);
    wp_carry_bool(stream, &finding->is_hint);
    carry_pooling(stream, &finding->pooling);
    WP_CARRY_ARRAY(stream, &finding->values);
    for (size_t i = 0; i < finding->values.count; i++)
        carry_value(stream, &finding->values.items[i]);
}
