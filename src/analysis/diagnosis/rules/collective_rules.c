#include "analysis/diagnosis/rules/collective_rules.h"

#include "analysis/diagnosis/exposure.h"
#include "analysis/diagnosis/rules/time_values.h"

/* Says how often DDP exchanges the gradients for one step, if that is more than once. */
static void put_accumulation(struct wp_rule_context *context, struct wp_finding *finding)
{
    double exchanges = round(wp_exchanges_of(context, context->collectives->gpus.items));
    wp_put_number(finding, "exchanges_per_step", exchanges > 1 ? exchanges : NAN);
}

/* Gives the way of training that the names around a kernel show. */
static void put_strategy(struct wp_rule_context *context, struct wp_finding *finding,
                         enum wp_collective_kind kind)
{
    bool is_sharded = kind == WP_ALL_GATHER || kind == WP_REDUCE_SCATTER;
    bool has_ddp = context->facts.has_ddp;
    wp_put_flag(finding, "is_of_ddp", has_ddp && kind == WP_ALL_REDUCE);
    if (has_ddp && kind == WP_ALL_REDUCE)
        put_accumulation(context, finding);
    wp_put_flag(finding, "is_of_fsdp", context->facts.has_fsdp && is_sharded);
    wp_put_flag(finding, "is_all_reduce", kind == WP_ALL_REDUCE);
    wp_put_flag(finding, "is_nvidia", context->device->is_foreign);
}

/* The steady collectives of one row, or of several. */
struct tally {
    double calls, shares, bytes, bus_bytes;
    double transfer_ns, expected_ns, exposed_ns;
    bool lacks_ranks, has_pairs;
};

static void add_call(struct tally *tally, const struct wp_collective *own,
                     struct wp_exposure exposure, double transfer_ns, double exposed_ns)
{
    tally->calls++;
    tally->shares += exposure.shares;
    tally->bytes += own->bytes;
    tally->bus_bytes += own->bus_gbs * own->transfer_ns;
    tally->transfer_ns += transfer_ns;
    tally->expected_ns += own->expected_ns;
    tally->exposed_ns += exposed_ns;
    tally->has_pairs |= wp_is_between_two(own);
    tally->lacks_ranks |= !own->is_complete;
}

/*
 * Returns how long a collective's data took, or NaN if that cannot be told. With ranks missing, any
 * call may hold a wait for them, so all count as fast as the fastest like one.
 */
static double sure_transfer_ns(const struct wp_collectives *all, const struct wp_collective *own)
{
    const struct wp_collective_row *row = &all->rows[own->row];
    if (own->is_complete)
        return own->transfer_ns;
    if (wp_is_small_message(own->bytes) || own->kind == WP_SEND_RECV || wp_has_root(own->kind))
        return NAN;
    return row->best_slowdown * own->expected_ns;
}

/* Returns the exposed time that a slow collective takes beyond its link, or NaN if it is not slow.
 */
static double excess_of(const struct wp_collectives *all, const struct wp_collective *own,
                        struct wp_exposure exposure)
{
    if (exposure.shares == 0 || all->groups[own->group].size < 2)
        return NAN;
    double transfer_ns = sure_transfer_ns(all, own);
    double factor =
        wp_is_small_message(own->bytes) ? WP_LIMIT(SLOW_LATENCY) : WP_LIMIT(SLOW_TRANSFER);
    /* A faster transfer ends earlier, and it is the end that sticks out behind the kernels. */
    return transfer_ns > factor * own->expected_ns
               ? fmin(exposure.transfer_ns, exposure.shares * (transfer_ns - own->expected_ns))
               : NAN;
}

static void put_row(struct wp_rule_context *context, struct wp_finding *finding, size_t index,
                    const struct tally *tally)
{
    const struct wp_collective_row *row = &context->collectives->rows[index];
    finding->collective_row = (uint32_t)index;
    wp_put_text(finding, "kind",
                row->kind == WP_UNKNOWN_COLLECTIVE ? NULL : wp_collective_kind_name(row->kind));
    wp_put_number(finding, "calls", tally->calls);
    wp_put_number(finding, "mean_bytes", tally->bytes / tally->calls);
    wp_put_number(finding, "mean_transfer_ns", tally->transfer_ns / tally->calls);
    wp_put_number(finding, "ranks", context->collectives->groups[row->group].size);
    wp_put_flag(finding, "is_small", wp_is_small_message(tally->bytes / tally->calls));
    wp_put_flag(finding, "is_point_to_point", tally->has_pairs);
    put_strategy(context, finding, row->kind);
}

/* Returns the row with the most exposed time, and adds up that of all. */
static size_t worst_row(const struct tally *tallies, size_t count, double *total_ns)
{
    size_t worst = 0;
    *total_ns = 0;
    for (size_t r = 0; r < count; r++) {
        *total_ns += tallies[r].exposed_ns;
        worst = tallies[r].exposed_ns > tallies[worst].exposed_ns ? r : worst;
    }
    return worst;
}

static void mark_excess(const struct wp_rule_context *context, const struct wp_gpu_stretch *steady,
                        struct wp_finding *finding)
{
    const struct wp_collectives *all = context->collectives;
    const struct wp_share *shares = all->matching.shares;
    for (size_t i = 0; context->totals.gaps.log && i < all->count; i++) {
        const struct wp_collective *own = &all->items[i];
        struct wp_exposure exposure = wp_exposure_of(all, steady, own);
        double excess_ns = excess_of(all, own, exposure);
        for (uint32_t s = own->first_share; excess_ns > 0 && s != WP_NONE; s = shares[s].next)
            if (wp_is_steady_share(all, steady, &shares[s]))
                wp_mark_exposed(context, finding, &shares[s], false,
                                excess_ns * shares[s].exposed_transfer_ns / exposure.transfer_ns);
    }
}

void wp_check_slow_links(struct wp_rule_context *context)
{
    const struct wp_collectives *all = context->collectives;
    const struct wp_gpu_stretch *steady = wp_steady_stretches(context);
    struct tally *tallies = WP_NEW(context->arena, struct tally, all->row_count);
    for (size_t i = 0; steady && tallies && i < all->count; i++) {
        const struct wp_collective *own = &all->items[i];
        struct wp_exposure exposure = wp_exposure_of(all, steady, own);
        double own_ns = excess_of(all, own, exposure);
        if (!isnan(own_ns))
            add_call(&tallies[own->row], own, exposure, sure_transfer_ns(all, own), own_ns);
    }
    double excess_ns;
    size_t worst = worst_row(tallies, tallies ? all->row_count : 0, &excess_ns);
    if (!tallies || excess_ns <= WP_SHARE(SLOW_COLLECTIVES) * context->totals.window_ns)
        return;
    const struct tally *tally = &tallies[worst];
    const struct wp_peer_link *link = &all->groups[all->rows[worst].group].link;
    context->slow_transfer_ns = excess_ns;
    struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, excess_ns);
    finding->is_estimate = tally->lacks_ranks;
    mark_excess(context, steady, finding);
    wp_put_time(context, finding, excess_ns);
    put_row(context, finding, worst, tally);
    wp_put_number(finding, "bus_gbs", tally->bus_bytes / tally->transfer_ns);
    wp_put_number(finding, "link_gbs", all->rows[worst].link_gbs);
    wp_put_number(finding, "mean_expected_ns", tally->expected_ns / tally->calls);
    wp_put_text(finding, "link", link->name);
    wp_put_flag(finding, "is_least", link->is_least);
    wp_put_flag(finding, "spans_hosts", link->spans_hosts);
    wp_put_flag(finding, "lacks_ranks", tally->lacks_ranks);
}

/* Adds the collectives that stick out most, and what can be told of the rest. */
static void put_exposed_rows(struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_collectives *all = context->collectives;
    const struct wp_gpu_stretch *steady = wp_steady_stretches(context);
    struct tally *tallies = WP_NEW(context->arena, struct tally, all->row_count);
    double small_ns = 0, small_calls = 0;
    for (size_t i = 0; steady && tallies && i < all->count; i++) {
        const struct wp_collective *own = &all->items[i];
        struct wp_exposure exposure = wp_exposure_of(all, steady, own);
        if (exposure.shares == 0)
            continue;
        double exposed_ns = exposure.transfer_ns + (wp_is_between_two(own) ? exposure.wait_ns : 0);
        exposed_ns -= context->slow_transfer_ns > 0 ? fmax(excess_of(all, own, exposure), 0) : 0;
        add_call(&tallies[own->row], own, exposure, own->transfer_ns, exposed_ns);
        small_ns += wp_is_small_message(own->bytes) ? exposed_ns : 0;
        small_calls += wp_is_small_message(own->bytes) ? exposure.shares : 0;
    }
    double total_ns;
    size_t worst = worst_row(tallies, tallies ? all->row_count : 0, &total_ns);
    if (!tallies || total_ns == 0)
        return;
    const struct wp_collective_row *row = &all->rows[worst];
    small_calls /= context->totals.gpu_count;
    put_row(context, finding, worst, &tallies[worst]);
    if (2 * small_ns > total_ns && small_calls >= WP_LIMIT(SMALL_COLLECTIVES))
        wp_put_number(finding, "small_calls", small_calls);
    wp_put_flag(finding, "lacks_ranks", tallies[worst].lacks_ranks);
    wp_put_flag(finding, "may_be_slow", context->slow_transfer_ns > 0 && isnan(row->best_slowdown));
    wp_put_flag(finding, "lacks_network",
                all->groups[row->group].link.spans_hosts && isnan(row->link_gbs));
}

void wp_check_communication(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    double kernels_ns = totals->covered_ns[WP_USE_KERNELS];
    double exposed_ns = totals->covered_ns[WP_USE_COMMUNICATION] - kernels_ns;
    double rest_ns = exposed_ns - context->rank_wait_ns - context->slow_transfer_ns;
    if (rest_ns < WP_SHARE(EXPOSED_COMM) * totals->window_ns ||
        kernels_ns < WP_SHARE(MIN_COMPUTE) * totals->window_ns)
        return;
    struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, rest_ns);
    finding->intervals.kinds = WP_IN_COMMUNICATION;
    wp_put_time(context, finding, exposed_ns);
    if (context->rank_wait_ns > WP_SHARE(WORTH_SHOWING) * exposed_ns)
        wp_put_number(finding, "wait_ns", context->rank_wait_ns / totals->gpu_count);
    if (context->slow_transfer_ns > 0)
        wp_put_number(finding, "slow_ns", context->slow_transfer_ns / totals->gpu_count);
    put_exposed_rows(context, finding);
}
