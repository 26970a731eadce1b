#include "analysis/diagnosis/gaps.h"

#include <math.h>

#include "analysis/host_link.h"
#include "analysis/thresholds.h"

static enum wp_call_role role_in_opencl(struct wp_span name)
{
    if (wp_span_has(name, "CreateBuffer") || wp_span_has(name, "CreateImage") ||
        wp_span_is(name, "SVMAlloc"))
        return WP_CALL_ROLE_ALLOCATES;
    return wp_words_have("ReleaseMemObject SVMFree", name) ? WP_CALL_ROLE_FREES
                                                           : WP_CALL_ROLE_OTHER;
}

enum wp_call_role wp_role_of_call(const struct wp_activity *activity, const struct wp_call *call)
{
    struct wp_span name = activity->names.keys.items[call->name];
    if (call->is_nested || call->kind == WP_CALL_LAUNCH)
        return WP_CALL_ROLE_OTHER;
    if (call->kind == WP_CALL_WAIT)
        return WP_CALL_ROLE_BLOCKS;
    /*
     * The asynchronous forms draw on a pool, or return at once. This runs for every call, and on
     * short names strstr is far quicker than wp_span_has.
     */
    if (call->kind != WP_CALL_OTHER || strstr(name.data, "Async"))
        return WP_CALL_ROLE_OTHER;
    if (wp_span_take_prefix(&name, "cl"))
        return role_in_opencl(name);
    if (strstr(name.data, "Memcpy"))
        return WP_CALL_ROLE_BLOCKS;
    if (strstr(name.data, "Malloc") || strstr(name.data, "Alloc"))
        return WP_CALL_ROLE_ALLOCATES;
    return strstr(name.data, "Free") ? WP_CALL_ROLE_FREES : WP_CALL_ROLE_OTHER;
}

struct wp_host_events wp_host_events_of(const struct wp_profile *profile,
                                        const struct wp_rank *rank)
{
    return (struct wp_host_events){profile, &profile->activity, wp_calls_of_rank(profile, rank),
                                   wp_scopes_of_rank(profile, rank), rank->copies};
}

/* Returns the index of the first gap that ends after the moment. */
static size_t gap_after(const struct wp_gap *gaps, size_t count, int64_t moment_ns)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (gaps[middle].end_ns <= moment_ns)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

size_t wp_gap_after(const wp_gaps *gaps, int64_t moment_ns)
{
    return gap_after(gaps->items, gaps->count, moment_ns);
}

static int64_t overlap_of(const struct wp_gap *gap, int64_t start_ns, int64_t end_ns)
{
    return WP_MIN(gap->end_ns, end_ns) - WP_MAX(gap->start_ns, start_ns);
}

static enum wp_gap_length length_of(const struct wp_gap *gap)
{
    return (double)(gap->end_ns - gap->start_ns) > WP_NS(LONG_GAP) ? WP_LONG_GAPS : WP_SHORT_GAPS;
}

/*
 * A wait causes the gap that begins while it waits and lasts until it has returned. One that is
 * made when the GPU is idle already costs nothing, and nor does one that leaves it work.
 */
static void take_call(const struct wp_call *call, enum wp_call_role role, wp_gaps *gaps,
                      struct wp_gap_totals *totals)
{
    bool has_stalled = false;
    for (size_t g = gap_after(gaps->items, gaps->count,
                              role == WP_CALL_ROLE_BLOCKS ? call->end_ns : call->start_ns);
         g < gaps->count && gaps->items[g].start_ns <= call->end_ns; g++) {
        struct wp_gap *gap = &gaps->items[g];
        if (role != WP_CALL_ROLE_BLOCKS) {
            gap->allocating_ns += overlap_of(gap, call->start_ns, call->end_ns);
            wp_log_gap(totals, WP_MAX(gap->start_ns, call->start_ns),
                       WP_MIN(gap->end_ns, call->end_ns), WP_GAP_ALLOCATING, length_of(gap));
        } else if (gap->start_ns >= call->start_ns) {
            has_stalled |= gap->blocked_ns == 0;
            gap->blocked_ns = wp_add_waits(gap->blocked_ns, call->end_ns - call->start_ns);
        }
    }
    totals->names[call->name].stalls += has_stalled ? 1 : 0;
    totals->names[call->name].manages_memory = role != WP_CALL_ROLE_BLOCKS;
    totals->stalls += has_stalled ? 1 : 0;
    totals->allocations += role == WP_CALL_ROLE_ALLOCATES ? 1 : 0;
    totals->frees += role == WP_CALL_ROLE_FREES ? 1 : 0;
}

/* An asynchronous copy of pageable memory may wait all the same, and then outlasts its work. */
static void take_hidden_waits(struct wp_host_events host, wp_gaps *gaps,
                              struct wp_gap_totals *totals)
{
    const struct wp_activity *activity = host.activity;
    for (size_t i = 0; i < host.copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[host.copies.first + i];
        if (copy->call == WP_NONE || !wp_is_pageable(host.profile, copy))
            continue;
        const struct wp_call *call = &activity->calls.items[copy->call];
        size_t g = wp_gap_after(gaps, call->end_ns);
        /* One call may copy in many pieces. */
        if (call->end_ns < copy->end_ns || g == gaps->count || gaps->items[g].blocked_ns > 0 ||
            call->kind != WP_CALL_OTHER || call->is_nested ||
            wp_role_of_call(activity, call) != WP_CALL_ROLE_OTHER)
            continue;
        take_call(call, WP_CALL_ROLE_BLOCKS, gaps, totals);
        totals->names[call->name].waits_for_pageable = true;
    }
}

/* Returns how much of the gaps lies before the moment. There must be some. */
static int64_t idle_until(const wp_gaps *gaps, int64_t moment_ns)
{
    const struct wp_gap *gap = &gaps->items[gap_after(gaps->items, gaps->count - 1, moment_ns)];
    return gap->earlier_ns + WP_MAX(overlap_of(gap, gap->start_ns, moment_ns), 0);
}

static void credit(struct wp_host_totals *name, const wp_gaps *gaps, int64_t start_ns,
                   int64_t end_ns)
{
    if (end_ns <= start_ns)
        return;
    size_t g = gap_after(gaps->items, gaps->count, start_ns);
    name->own_ns += (double)(end_ns - start_ns);
    if (g == gaps->count || gaps->items[g].start_ns >= end_ns)
        return;
    const struct wp_gap *first = &gaps->items[g];
    int64_t before_ns = first->earlier_ns + WP_MAX(start_ns - first->start_ns, 0);
    name->over_idle_ns += (double)(end_ns <= first->end_ns ? overlap_of(first, start_ns, end_ns)
                                                           : idle_until(gaps, end_ns) - before_ns);
}

/*
 * Tells whether a gap is too long for launches to explain. After a wait, only the time counts that
 * is beyond both what the wait cost and the launches that the host made.
 */
static bool is_long(const struct wp_gap *gap)
{
    int64_t length_ns = gap->end_ns - gap->start_ns;
    int64_t rest_ns = length_ns - WP_MIN(gap->allocating_ns, length_ns);
    if (gap->blocked_ns > 0 && gap->blocked_ns < rest_ns)
        length_ns = rest_ns - WP_MAX(gap->blocked_ns, gap->launching_ns);
    return (double)length_ns > WP_NS(LONG_GAP);
}

void wp_log_gap(const struct wp_gap_totals *totals, int64_t start_ns, int64_t end_ns,
                enum wp_gap_cause cause, enum wp_gap_length length)
{
    wp_log_interval(totals->log, (struct wp_gpu_interval){start_ns, end_ns, totals->queue,
                                                          wp_kind_of_gaps(cause, length)});
}

void wp_total_gap(struct wp_gap_totals *totals, struct wp_gap gap)
{
    double length_ns = (double)(gap.end_ns - gap.start_ns);
    double allocating_ns = fmin((double)gap.allocating_ns, length_ns);
    enum wp_gap_length rest = is_long(&gap) ? WP_LONG_GAPS : WP_SHORT_GAPS;
    if (allocating_ns > 0)
        wp_add_to(&totals->sums[WP_GAP_ALLOCATING][length_of(&gap)], allocating_ns, 0);
    /* Without the wait, the host would have come no sooner than by the time that it waited. */
    double rest_ns = length_ns - allocating_ns;
    double stalled_ns = gap.blocked_ns > 0 ? fmin((double)gap.blocked_ns, rest_ns) : 0;
    bool is_all_stall = gap.blocked_ns > 0 && stalled_ns == rest_ns;
    totals->has_capped_stall |= gap.blocked_ns > 0 && !is_all_stall;
    totals->sums[WP_GAP_AFTER_WAIT][rest].time_ns += stalled_ns;
    wp_add_to(&totals->sums[is_all_stall ? WP_GAP_AFTER_WAIT : WP_GAP_UNEXPLAINED][rest],
              rest_ns - stalled_ns, 0);
    if (rest == WP_LONG_GAPS)
        totals->longest_ns = fmax(totals->longest_ns, length_ns);
    if (!totals->log)
        return;
    /* The rest lies on both sides of any allocations, and so its interval holds them too. */
    int64_t resumed_ns = gap.start_ns + (int64_t)stalled_ns;
    wp_log_gap(totals, gap.start_ns, resumed_ns, WP_GAP_AFTER_WAIT, rest);
    if (rest_ns > stalled_ns)
        wp_log_gap(totals, resumed_ns, gap.end_ns, WP_GAP_UNEXPLAINED, rest);
}

/* Totals the gaps that are not long, and keeps the others. */
static void total_short_gaps(wp_gaps *gaps, struct wp_gap_totals *totals)
{
    size_t long_count = 0;
    for (size_t g = 0; g < gaps->count; g++) {
        if (is_long(&gaps->items[g]))
            gaps->items[long_count++] = gaps->items[g];
        else
            wp_total_gap(totals, gaps->items[g]);
    }
    gaps->count = long_count;
}

static void take_launch(const struct wp_call *call, wp_gaps *gaps)
{
    if (call->is_nested || !wp_is_launch(call) ||
        (double)(call->end_ns - call->start_ns) > WP_NS(LONG_GAP))
        return;
    size_t g = wp_gap_after(gaps, call->start_ns);
    if (g < gaps->count && gaps->items[g].blocked_ns > 0)
        gaps->items[g].launching_ns +=
            WP_MAX(overlap_of(&gaps->items[g], call->start_ns, call->end_ns), 0);
}

void wp_explain_gaps(struct wp_host_events host, wp_gaps *gaps, int64_t start_ns, int64_t end_ns,
                     struct wp_gap_totals *totals)
{
    const struct wp_activity *activity = host.activity;
    if (gaps->count == 0)
        return;
    for (size_t i = 0; i < host.calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[host.calls.first + i];
        enum wp_call_role role = wp_role_of_call(activity, call);
        if (role != WP_CALL_ROLE_OTHER && call->end_ns > start_ns && call->start_ns < end_ns)
            take_call(call, role, gaps, totals);
    }
    take_hidden_waits(host, gaps, totals);
    total_short_gaps(gaps, totals);
    for (size_t i = 0; gaps->count > 0 && totals->stalls > 0 && i < host.calls.count; i++)
        take_launch(&activity->calls.items[host.calls.first + i], gaps);
    total_short_gaps(gaps, totals);
    size_t long_count = gaps->count;
    int64_t long_ns = 0;
    for (struct wp_gap *gap = gaps->items; gap < gaps->items + long_count; gap++) {
        wp_total_gap(totals, *gap);
        gap->earlier_ns = long_ns;
        long_ns += gap->end_ns - gap->start_ns;
    }
    for (size_t i = 0; long_count > 0 && i < host.calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[host.calls.first + i];
        if (!call->is_nested)
            credit(&totals->names[call->name], gaps, WP_MAX(call->start_ns, start_ns),
                   WP_MIN(call->end_ns, end_ns));
    }
    for (size_t i = 0; long_count > 0 && i < host.scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[host.scopes.first + i];
        totals->names[scope->name].is_scope = true;
        totals->names[scope->name].is_operator = scope->kind == WP_SCOPE_OPERATOR;
        credit(&totals->names[scope->name], gaps, WP_MAX(scope->start_ns, start_ns),
               WP_MIN(scope->end_ns, end_ns));
    }
}
