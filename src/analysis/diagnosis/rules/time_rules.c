#include "analysis/diagnosis/rules/time_rules.h"

#include <math.h>

#include "analysis/diagnosis/rules/time_values.h"

static double time_of(const struct wp_gap_totals *gaps, enum wp_gap_cause cause)
{
    return gaps->sums[cause][WP_SHORT_GAPS].time_ns + gaps->sums[cause][WP_LONG_GAPS].time_ns;
}

static unsigned kinds_of(enum wp_gap_cause cause)
{
    return wp_kind_of_gaps(cause, WP_SHORT_GAPS) | wp_kind_of_gaps(cause, WP_LONG_GAPS);
}

/* Hands the gaps of a cause that is too small for a finding to the more general rules. */
static void release_gaps(struct wp_gap_totals *gaps, enum wp_gap_cause cause)
{
    for (size_t length = 0; length < WP_GAP_LENGTHS; length++) {
        struct wp_sum *to = &gaps->sums[WP_GAP_UNEXPLAINED][length];
        to->time_ns += gaps->sums[cause][length].time_ns;
        /* An allocation is only a part of a gap, which has been counted already. */
        to->count += cause == WP_GAP_AFTER_WAIT ? gaps->sums[cause][length].count : 0;
        gaps->released_kinds[length] |= wp_kind_of_gaps(cause, length);
    }
}

static unsigned unexplained_kinds(const struct wp_gap_totals *gaps, enum wp_gap_length length)
{
    return wp_kind_of_gaps(WP_GAP_UNEXPLAINED, length) | gaps->released_kinds[length];
}

void wp_check_allocations(struct wp_rule_context *context)
{
    struct wp_gap_totals *gaps = &context->totals.gaps;
    double idle_ns = time_of(gaps, WP_GAP_ALLOCATING);
    double pairs = wp_per_gpu(context, fmin(gaps->allocations, gaps->frees));
    if (pairs < WP_LIMIT(ALLOCATIONS) ||
        idle_ns < WP_SHARE(ALLOCATION_SHARE) * context->totals.window_ns) {
        release_gaps(gaps, WP_GAP_ALLOCATING);
        return;
    }
    context->explained_idle_ns += idle_ns;
    struct wp_finding *finding = wp_add_time_finding(context, idle_ns);
    finding->intervals.kinds = kinds_of(WP_GAP_ALLOCATING);
    wp_put_number(finding, "allocations", pairs);
    wp_put_time(context, finding, idle_ns);
}

/* Tells whether a runtime call makes or destroys something that the program could keep. */
static bool sets_up(const char *call)
{
    return strstr(call, "Create") || strstr(call, "Destroy") || strstr(call, "Load") ||
           strstr(call, "Unload") || strstr(call, "Program") || strstr(call, "Instantiate");
}

/* Names the narrowest call, range or operator that covers much of the long gaps, if one does. */
static void put_host(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_gap_totals *gaps = &context->totals.gaps;
    double idle_ns = gaps->sums[WP_GAP_UNEXPLAINED][WP_LONG_GAPS].time_ns;
    bool has_allocations =
        gaps->released_kinds[WP_LONG_GAPS] & wp_kind_of_gaps(WP_GAP_ALLOCATING, WP_LONG_GAPS);
    const struct wp_host_totals *best = NULL;
    for (size_t n = 0; n < gaps->name_count; n++) {
        const struct wp_host_totals *host = &gaps->names[n];
        if (host->manages_memory && !has_allocations) /* Its time is another finding's. */
            continue;
        if (WP_LIMIT(HOST_COVER) * host->over_idle_ns >= idle_ns &&
            (!best || host->own_ns < best->own_ns))
            best = host;
    }
    if (!best)
        return;
    const char *name = best->name;
    wp_put_text(finding, "host", name);
    wp_put_number(finding, "host_percent", fmin(100 * best->over_idle_ns / idle_ns, 100));
    wp_put_flag(finding, "is_in_scope", best->is_scope);
    wp_put_flag(finding, "sets_up", !best->is_scope && sets_up(name));
    wp_put_flag(finding, "is_in_copy", !best->is_scope && strstr(name, "Memcpy"));
    wp_put_flag(finding, "is_pinning",
                !best->is_scope &&
                    (strstr(name, "HostRegister") || strstr(name, "HostUnregister")));
    const struct wp_host_meaning *task = wp_task_named(context->host, name);
    if (task && !task->is_dispatching)
        wp_put_task(finding, task);
    if (best->is_operator)
        finding->operator_name = name;
    else if (best->is_scope)
        finding->range = name;
}

void wp_check_stalls(struct wp_rule_context *context)
{
    struct wp_gap_totals *gaps = &context->totals.gaps;
    double idle_ns = time_of(gaps, WP_GAP_AFTER_WAIT);
    double count = wp_per_gpu(context, gaps->stalls);
    if (count < WP_LIMIT(STALLS) || gaps->name_count == 0 ||
        idle_ns < WP_SHARE(STALL_SHARE) * context->totals.window_ns) {
        release_gaps(gaps, WP_GAP_AFTER_WAIT);
        return;
    }
    context->explained_idle_ns += idle_ns;
    size_t commonest = 0;
    for (size_t n = 0; n < gaps->name_count; n++)
        if (gaps->names[n].stalls > gaps->names[commonest].stalls)
            commonest = n;
    struct wp_finding *finding = wp_add_time_finding(context, idle_ns);
    finding->intervals.kinds = kinds_of(WP_GAP_AFTER_WAIT);
    wp_put_number(finding, "blocking_calls", count);
    wp_put_text(finding, "call", gaps->names[commonest].name);
    wp_put_flag(finding, "is_pageable", gaps->names[commonest].waits_for_pageable);
    wp_put_flag(finding, "is_capped", gaps->has_capped_stall);
    wp_put_time(context, finding, idle_ns);
}

void wp_check_launch_gaps(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    struct wp_sum gaps = totals->gaps.sums[WP_GAP_UNEXPLAINED][WP_SHORT_GAPS];
    double count = totals->kernels.count;
    bool are_short = totals->short_kernels > WP_SHARE(MAJORITY) * count;
    double least = are_short ? WP_SHARE(LAUNCH_GAPS) : WP_SHARE(LAUNCH_GAPS_LONGER);
    /* A larger fault must not hide this one, which would come to light once that is mended. */
    double rest_ns = totals->window_ns - (are_short ? context->explained_idle_ns : 0);
    if (wp_per_gpu(context, count) < WP_LIMIT(MANY_KERNELS) || gaps.count == 0 ||
        (gaps.time_ns < least * rest_ns &&
         (totals->has_cut_gaps || !wp_has_launch_bound_phase(&totals->phases))))
        return;
    struct wp_finding *finding = wp_add_time_finding(context, gaps.time_ns);
    finding->intervals.kinds = unexplained_kinds(&totals->gaps, WP_SHORT_GAPS);
    wp_put_number(finding, "mean_gap_ns", gaps.time_ns / gaps.count);
    wp_put_number(finding, "kernels", wp_per_gpu(context, count));
    wp_put_number(finding, "mean_kernel_ns", totals->kernels.time_ns / count);
    wp_put_number(finding, "short_percent", 100 * totals->short_kernels / count);
    wp_put_number(finding, "short_limit_ns", WP_NS(SHORT_KERNEL));
    wp_put_time(context, finding, gaps.time_ns);
    wp_put_flag(finding, "are_short", are_short);
    wp_put_flag(finding, "lacks_calls", !context->facts.has_calls);
    wp_put_flag(finding, "uses_graphs", totals->graph_kernels > WP_SHARE(MAJORITY) * count);
}

void wp_check_idle_gaps(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    struct wp_sum gaps = totals->gaps.sums[WP_GAP_UNEXPLAINED][WP_LONG_GAPS];
    if (wp_per_gpu(context, gaps.count) < WP_LIMIT(IDLE_GAPS) ||
        gaps.time_ns < WP_SHARE(IDLE_SHARE) * totals->window_ns)
        return;
    struct wp_finding *finding = wp_add_time_finding(context, gaps.time_ns);
    wp_put_time(context, finding, gaps.time_ns);
    wp_put_number(finding, "gaps", wp_per_gpu(context, gaps.count));
    wp_put_number(finding, "longest_gap_ns", totals->gaps.longest_ns);
    finding->intervals.kinds = unexplained_kinds(&totals->gaps, WP_LONG_GAPS);
    put_host(context, finding);
}

static bool has_needless_copies(const struct wp_rule_context *context)
{
    return context->device->is_apu &&
           context->totals.host_copies.time_ns >= WP_SHARE(APU_COPIES) * context->totals.window_ns;
}

void wp_check_apu_copies(struct wp_rule_context *context)
{
    struct wp_sum copies = context->totals.host_copies;
    if (!has_needless_copies(context))
        return;
    struct wp_finding *finding = wp_add_time_finding(context, copies.time_ns);
    wp_put_number(finding, "copies", wp_per_gpu(context, copies.count));
    wp_put_time(context, finding, copies.time_ns);
    finding->intervals.kinds = WP_IN_HOST_COPY;
}

/* Returns the exposed time that the slow copies take beyond the link's rate. */
static double pageable_loss_ns(const struct wp_rule_context *context)
{
    struct wp_sum copies = context->totals.slow_copies;
    return fmin(copies.time_ns,
                context->totals.slow_copies_ns - copies.bytes / context->device->link.gbs);
}

void wp_check_pageable_copies(struct wp_rule_context *context)
{
    const struct wp_device *device = context->device;
    struct wp_sum copies = context->totals.slow_copies;
    double whole_ns = context->totals.slow_copies_ns;
    if (copies.count == 0 || device->is_apu)
        return;
    struct wp_finding *finding = wp_add_time_finding(context, pageable_loss_ns(context));
    finding->intervals.kinds = WP_IN_SLOW_COPY;
    finding->is_estimate = device->link.origin == WP_LINK_GUESSED;
    wp_put_number(finding, "copies", wp_per_gpu(context, copies.count));
    wp_put_number(finding, "mean_bytes", copies.bytes / copies.count);
    wp_put_number(finding, "rate_gbs", copies.bytes / whole_ns);
    wp_put_number(finding, "staging_ns",
                  context->totals.staging_ns > 0 ? wp_per_gpu(context, context->totals.staging_ns)
                                                 : NAN);
    wp_put_number(finding, "link_gbs", device->link.gbs);
    wp_put_flag(finding, "is_link_guessed", device->link.origin == WP_LINK_GUESSED);
    wp_put_flag(finding, "is_link_of_pinned_copies",
                device->link.origin == WP_LINK_OF_PINNED_COPIES);
    wp_put_flag(finding, "is_known_pageable", context->totals.pageable_copies == copies.count);
    wp_put_flag(finding, "are_downloads", 2 * context->totals.slow_downloads > copies.count);
    wp_put_named_origin(finding, context->totals.slowest_origin);
}

void wp_check_small_copies(struct wp_rule_context *context)
{
    struct wp_sum copies = context->totals.small_copies;
    if (wp_per_gpu(context, copies.count) < WP_LIMIT(SMALL_COPIES) ||
        copies.time_ns < WP_SHARE(SMALL_COPY_SHARE) * context->totals.window_ns)
        return;
    struct wp_finding *finding =
        wp_add_time_finding(context, copies.time_ns - copies.bytes / context->device->link.gbs);
    wp_put_number(finding, "copies", wp_per_gpu(context, copies.count));
    wp_put_number(finding, "mean_bytes", copies.bytes / copies.count);
    finding->intervals.kinds = WP_IN_SMALL_COPY;
    wp_put_flag(finding, "are_on_device", 2 * context->totals.small_own_copies > copies.count);
    wp_put_time(context, finding, copies.time_ns);
}

void wp_check_exposed_copies(struct wp_rule_context *context)
{
    struct wp_sum copies = context->totals.copies;
    double kernels_ns = context->totals.covered_ns[WP_USE_KERNELS];
    if (has_needless_copies(context) || wp_per_gpu(context, copies.count) < WP_LIMIT(MIN_COPIES) ||
        copies.time_ns < WP_SHARE(EXPOSED_COPIES) * context->totals.window_ns)
        return;
    struct wp_finding *finding = wp_add_time_finding(context, copies.time_ns);
    wp_put_number(finding, "copies", wp_per_gpu(context, copies.count));
    wp_put_time(context, finding, copies.time_ns);
    finding->intervals.kinds = WP_IN_COPY;
    wp_put_number(finding, "kernels_ns", wp_per_gpu(context, kernels_ns));
    /* For a model, pinned memory is the first step to both faster and overlapped copies. */
    finding->is_explained = context->host->framework && !context->device->is_apu &&
                            2 * pageable_loss_ns(context) > copies.time_ns;
    wp_put_flag(finding, "outlast_kernels", kernels_ns < copies.time_ns);
    wp_put_flag(finding, "are_on_device", 2 * context->totals.own_copies_ns > copies.time_ns);
    wp_put_flag(finding, "are_between_gpus", 2 * context->totals.peer_copies_ns > copies.time_ns);
}

void wp_check_warm_up(struct wp_rule_context *context)
{
    const double *warm_up_ns = context->totals.warm_up_ns;
    for (uint32_t k = 0; k < context->profile->kernels.keys.count; k++)
        if (warm_up_ns[k] > 0)
            wp_put_number(wp_add_finding(&context->findings, k, warm_up_ns[k]), "excess_ns",
                          wp_per_gpu(context, warm_up_ns[k]));
}
