/* Finds the rank that the others wait for, in collectives or as a stage of a pipeline. */
#include "analysis/diagnosis/exposure.h"
#include "analysis/diagnosis/rules/collective_rules.h"
#include "analysis/diagnosis/rules/rank_rules.h"
#include "analysis/diagnosis/rules/time_values.h"

enum {
    MOST_PEERS = 16,
    FEW_CALLS = 3
};

/* How long the others waited for one GPU. */
struct blame {
    double wait_ns, late_start_ns, calls;
    double worst_ns;
    const struct wp_collective *worst;
};

struct waiting {
    struct blame *gpus;
    double calls, wait_ns, late_start_ns; /* the first wait is without the second */
    double work_ns;                       /* the part of it for which the last rank had more work */
};

/* A stage of a pipeline waits for its neighbour by design, so sends and receives are apart. */
static void total_waits(const struct wp_collectives *all, const struct wp_gpu_stretch *steady,
                        struct waiting *waiting)
{
    for (const struct wp_collective *own = all->items; own < all->items + all->count; own++) {
        struct wp_exposure exposure = wp_exposure_of(all, steady, own);
        if (own->last_to_come == WP_NONE || wp_is_between_two(own) || exposure.shares == 0)
            continue;
        double wait_ns = exposure.wait_ns - exposure.late_start_ns;
        struct blame *blame = &waiting->gpus[wp_holder_of(all, own) - all->gpus.items];
        waiting->calls++;
        waiting->wait_ns += wait_ns;
        waiting->late_start_ns += exposure.late_start_ns;
        waiting->work_ns += wait_ns * wp_share_of_work(all, own);
        blame->wait_ns += wait_ns;
        blame->late_start_ns += exposure.late_start_ns;
        blame->calls += own->wait_ns > 0 ? 1 : 0;
        blame->worst = exposure.wait_ns >= blame->worst_ns ? own : blame->worst;
        blame->worst_ns = fmax(blame->worst_ns, exposure.wait_ns);
    }
}

/* Marks what total_waits adds up, and the late start of one GPU if that is not NULL. */
static void mark_waits(const struct wp_rule_context *context, const struct wp_gpu_stretch *steady,
                       const struct wp_gpu_parts *late_starter, struct wp_finding *finding)
{
    const struct wp_collectives *all = context->collectives;
    for (size_t s = 0; context->totals.gaps.log && s < all->matching.share_count; s++) {
        const struct wp_share *share = &all->matching.shares[s];
        if (!wp_is_steady_share(all, steady, share))
            continue;
        const struct wp_collective *own = &all->items[share->collective];
        if (own->last_to_come != WP_NONE && !wp_is_between_two(own))
            wp_mark_exposed(context, finding, share, true,
                            share->exposed_wait_ns - (wp_holder_of(all, own) == late_starter
                                                          ? 0
                                                          : share->late_start_ns));
    }
}

/* The late GPU, and then those that it is compared with. */
struct peers {
    struct wp_gpu_stretch stretches[1 + MOST_PEERS];
    size_t count;
};

static void add_peer(struct peers *peers, struct wp_gpu_stretch stretch)
{
    if (peers->count < WP_COUNT(peers->stretches) && stretch.gpu != peers->stretches->gpu)
        peers->stretches[peers->count++] = stretch;
}

static struct peers peers_in(const struct wp_collectives *all, const struct wp_gpu_stretch *steady,
                             size_t late, const struct wp_collective *call)
{
    const struct wp_share *shares = all->matching.shares;
    struct peers peers = {.count = 0};
    add_peer(&peers, steady[late]);
    for (uint32_t s = call->first_share; s != WP_NONE; s = shares[s].next)
        add_peer(&peers, steady[shares[s].gpu - all->gpus.items]);
    return peers;
}

/* Returns false after a failure. */
static bool explain_lateness(struct wp_rule_context *context, const struct peers *peers,
                             struct wp_lateness *lateness)
{
    struct wp_gpu_tally tallies[WP_COUNT(peers->stretches)];
    if (!wp_tallies_to_compare(context, peers->stretches, peers->count, tallies))
        return false;
    struct wp_error ignored;
    context->arena->failed |=
        wp_lateness_of(context->host, tallies, peers->count, lateness, &ignored) != WP_OK;
    return !context->arena->failed;
}

static void put_lateness(const struct wp_rule_context *context, struct wp_finding *finding,
                         const struct wp_lateness *late)
{
    double most_ns = fmax(fmax(late->kernels_ns, late->idle_ns), late->copies_ns);
    if (!(most_ns > 0))
        return;
    if (late->idle_ns == most_ns) {
        wp_put_number(finding, "idle_excess_ns", late->idle_ns);
        finding->range = late->scope_name;
        wp_put_text(finding, "host", finding->range);
        wp_put_number(finding, "host_ns", finding->range ? late->scope_ns : NAN);
        wp_put_named_origin(finding, late->origin);
        if (late->task)
            wp_put_flag(finding, late->task->group ? late->task->group : late->task->flag, true);
    } else if (late->copies_ns == most_ns) {
        wp_put_number(finding, "copies_excess_ns", late->copies_ns);
    } else {
        bool are_slower = 2 * late->slower_ns > late->kernels_ns;
        finding->operator_name = late->operator_name;
        wp_put_number(finding, "kernels_excess_ns", late->kernels_ns);
        wp_put_number(finding, "kernel_index", context->profile->kernel_order[late->kernel]);
        wp_put_number(finding, "kernel_excess_ns", late->kernel_ns);
        wp_put_text(finding, "operator", finding->operator_name);
        wp_put_number(finding, "slower_percent", are_slower ? 100 * (late->slowdown - 1) : NAN);
        wp_put_flag(finding, "is_slower_everywhere", are_slower && late->is_everywhere);
        wp_put_flag(finding, "has_sizes", late->has_sizes);
    }
}

/* Tells whether one GPU holds more of the waiting than chance would give it. */
static bool stands_out(double share, double calls, double gpus)
{
    double least = fmin(WP_SHARE(LATE_OF_TWO), fmax(WP_SHARE(LATE_OF_MANY), 2.5 / gpus));
    return share >= WP_SHARE(LATE_OF_TWO) || (share >= least && calls >= FEW_CALLS);
}

static bool shares_its_rank(const wp_job_parts *gpus, size_t g)
{
    return (g > 0 && gpus->items[g - 1].rank == gpus->items[g].rank) ||
           (g + 1 < gpus->count && gpus->items[g + 1].rank == gpus->items[g].rank);
}

static struct wp_finding *add_waiting(struct wp_rule_context *context, double wait_ns)
{
    struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, wait_ns);
    wp_put_time(context, finding, wait_ns);
    wp_put_number(finding, "wait_ns", wp_per_gpu(context, wait_ns));
    wp_put_number(finding, "mean_compute_ns",
                  wp_per_gpu(context, context->totals.covered_ns[WP_USE_KERNELS]));
    return finding;
}

static void put_late_gpu(const struct wp_rule_context *context, struct wp_finding *finding,
                         size_t late, const struct wp_lateness *lateness)
{
    const wp_job_parts *gpus = &context->collectives->gpus;
    finding->rank = gpus->items[late].rank;
    wp_put_number(finding, "rank", finding->rank);
    wp_put_number(finding, "gpu",
                  shares_its_rank(gpus, late) ? (double)gpus->items[late].gpu : NAN);
    wp_put_flag(finding, "is_nvidia", context->device->is_foreign);
    put_lateness(context, finding, lateness);
}

/* One GPU of a pipeline. */
struct stage {
    double span_ns;
    double pairs_ns; /* exposed, in sends and receives */
    double own_ns;   /* its steady time without that, and without its waits in collectives */
};

/* Returns NULL if memory ran out. */
static const struct stage *time_stages(const struct wp_rule_context *context,
                                       const struct wp_gpu_stretch *steady)
{
    const struct wp_collectives *all = context->collectives;
    struct stage *stages = WP_NEW(context->arena, struct stage, all->gpus.count);
    for (size_t g = 0; stages && g < all->gpus.count; g++)
        stages[g].own_ns = stages[g].span_ns = (double)(steady[g].end_ns - steady[g].start_ns);
    for (size_t s = 0; stages && s < all->matching.share_count; s++) {
        const struct wp_share *share = &all->matching.shares[s];
        struct stage *stage = &stages[share->gpu - all->gpus.items];
        if (!wp_is_steady_share(all, steady, share))
            continue;
        bool is_pair = wp_is_between_two(&all->items[share->collective]);
        double time_ns = share->exposed_wait_ns + (is_pair ? share->exposed_transfer_ns : 0);
        stage->pairs_ns += is_pair ? time_ns : 0;
        stage->own_ns -= time_ns;
    }
    return stages;
}

/* Returns how much less time a stage needs than another, whose recording may be the longer one. */
static double lead_of(const struct stage *stage, const struct stage *other)
{
    return fmin(other->own_ns, other->own_ns / other->span_ns * stage->span_ns) - stage->own_ns;
}

/* Marks how the other stages wait in sends and receives. */
static void mark_pairs(const struct wp_rule_context *context, const struct wp_gpu_stretch *steady,
                       size_t slow, struct wp_finding *finding)
{
    const struct wp_collectives *all = context->collectives;
    for (size_t s = 0; context->totals.gaps.log && s < all->matching.share_count; s++) {
        const struct wp_share *share = &all->matching.shares[s];
        if (share->gpu != steady[slow].gpu && wp_is_steady_share(all, steady, share) &&
            wp_is_between_two(&all->items[share->collective]))
            wp_mark_exposed(context, finding, share, true, share->exposed_wait_ns);
    }
}

/*
 * Every stage waits while a pipeline fills and drains, and for a neighbour that only passes a delay
 * on. So the slow stage is the one that needs most time of its own, and what the others lack of
 * that is the loss. Adds a finding, and returns true, if that is over `least_ns`.
 */
static bool check_stages(struct wp_rule_context *context, const struct wp_gpu_stretch *steady,
                         const struct stage *stages, double least_ns)
{
    size_t count = context->collectives->gpus.count;
    size_t slow = count;
    for (size_t g = 0; g < count; g++)
        if (stages[g].pairs_ns > 0 && (slow == count || stages[g].own_ns > stages[slow].own_ns))
            slow = g;
    if (slow == count)
        return false;
    struct peers peers = {.count = 0};
    add_peer(&peers, steady[slow]);
    double wait_ns = 0;
    for (size_t g = 0; g < count; g++) {
        if (stages[g].pairs_ns == 0)
            continue;
        wait_ns += fmin(lead_of(&stages[g], &stages[slow]), stages[g].pairs_ns);
        add_peer(&peers, steady[g]);
    }
    struct wp_lateness lateness;
    if (wait_ns <= fmax(least_ns, WP_SHARE(SLOW_STAGE) * context->totals.window_ns) ||
        !explain_lateness(context, &peers, &lateness))
        return false;
    context->rank_wait_ns = wait_ns;
    struct wp_finding *finding = add_waiting(context, wait_ns);
    mark_pairs(context, steady, slow, finding);
    wp_put_flag(finding, "is_stage", true);
    put_late_gpu(context, finding, slow, &lateness);
    return true;
}

/* A stage that needs no more time than the others is late only because the pipeline drains. */
static bool only_drains(const struct wp_rule_context *context, const struct stage *stages,
                        size_t late)
{
    double excess_ns = 0;
    for (size_t g = 0; g < context->collectives->gpus.count; g++)
        excess_ns += stages[g].pairs_ns > 0 ? lead_of(&stages[g], &stages[late]) : 0;
    return stages[late].pairs_ns > 0 &&
           excess_ns <= WP_SHARE(LATE_RANK) * context->totals.window_ns;
}

static void check_jitter(struct wp_rule_context *context, const struct wp_gpu_stretch *steady,
                         const struct waiting *waiting)
{
    if (waiting->wait_ns <= WP_SHARE(JITTER) * (context->totals.window_ns - waiting->late_start_ns))
        return;
    context->rank_wait_ns += waiting->wait_ns;
    struct wp_finding *finding = add_waiting(context, waiting->wait_ns);
    mark_waits(context, steady, NULL, finding);
    wp_put_number(finding, "collectives", waiting->calls);
    wp_put_number(finding, "work_percent", 100 * waiting->work_ns / waiting->wait_ns);
    wp_put_flag(finding, "is_of_work", 2 * waiting->work_ns > waiting->wait_ns);
}

static void check_late_gpu(struct wp_rule_context *context, const struct wp_gpu_stretch *steady,
                           const struct waiting *waiting, size_t late)
{
    const struct wp_collectives *all = context->collectives;
    const struct blame *blame = &waiting->gpus[late];
    struct peers peers = peers_in(all, steady, late, blame->worst);
    struct wp_lateness lateness;
    if (waiting->wait_ns <=
            WP_SHARE(LATE_RANK) * (context->totals.window_ns - waiting->late_start_ns) ||
        !explain_lateness(context, &peers, &lateness) || lateness.common < WP_SHARE(SAME_ROLE))
        return;
    /*
     * A late start may only be the profiler's. It is taken to recur if a single step cannot show
     * otherwise, and the same GPU is late within the step too.
     */
    double start_ns = all->gpus.items->marked_steps == 1 ? blame->late_start_ns : 0;
    double wait_ns = waiting->wait_ns + start_ns;
    context->rank_wait_ns += waiting->wait_ns;
    struct wp_finding *finding = add_waiting(context, wait_ns);
    mark_waits(context, steady, start_ns > 0 ? &all->gpus.items[late] : NULL, finding);
    wp_put_number(finding, "collectives", waiting->calls);
    wp_put_number(finding, "late_collectives", blame->calls);
    wp_put_number(finding, "late_percent", 100 * (blame->wait_ns + start_ns) / wait_ns);
    if (start_ns > WP_SHARE(IMBALANCE) * wait_ns)
        wp_put_number(finding, "late_start_ns", wp_per_gpu(context, start_ns));
    put_late_gpu(context, finding, late, &lateness);
}

void wp_check_late_ranks(struct wp_rule_context *context)
{
    const struct wp_collectives *all = context->collectives;
    const struct wp_gpu_stretch *steady = wp_steady_stretches(context);
    const struct stage *stages = steady ? time_stages(context, steady) : NULL;
    struct waiting waiting = {.gpus = WP_NEW(context->arena, struct blame, all->gpus.count)};
    if (!stages || !waiting.gpus)
        return;
    total_waits(all, steady, &waiting);
    if (check_stages(context, steady, stages, waiting.wait_ns))
        return;
    if (waiting.calls == 0) {
        wp_check_imbalance(context);
        return;
    }
    size_t late = 0;
    for (size_t g = 0; g < all->gpus.count; g++)
        late = waiting.gpus[g].wait_ns > waiting.gpus[late].wait_ns ? g : late;
    const struct blame *blame = &waiting.gpus[late];
    context->rank_wait_ns = waiting.late_start_ns;
    if (!stands_out(blame->wait_ns / waiting.wait_ns, blame->calls, (double)all->gpus.count))
        check_jitter(context, steady, &waiting);
    else if (!only_drains(context, stages, late))
        check_late_gpu(context, steady, &waiting, late);
}
