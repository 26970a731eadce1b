#include "analysis/collectives/lateness.h"

#include "analysis/thresholds.h"

enum {
    MOST_BETWEEN = 1024, /* of the collectives between two of one group, only the last count */
    LATE = 0,
    PEERS = 1
};

/* The launches of one config and shape, on the late GPU and on the mean peer. */
struct like_launches {
    uint32_t kernel;
    double count[2], time_ns[2];
};

struct kernel_tally {
    double time_ns[2];
    double like_ns, slower_ns; /* what like launches take on the peers, and the late GPU's excess */
    const char *operator_name;
};

struct comparison {
    const struct wp_profile *profile;
    const struct wp_host *host;
    struct wp_arena arena;
    struct wp_intern dims, like_keys, names, functions;
    WP_ARRAY(struct like_launches) likes;
    struct kernel_tally *kernels;
    /* The idle time under each name of the late GPU, less that of the peers. */
    double *names_ns, *functions_ns;
    struct wp_lateness *result;
};

static wp_status take_launches(struct comparison *with, const struct wp_like_launches *own,
                               double weight, struct wp_error *err)
{
    const struct wp_launch_config *launch = wp_launch_config_at(with->profile, own->launch);
    int side = weight > 0 ? LATE : PEERS;
    const uint32_t key[] = {
        own->launch,
        wp_intern_add(&with->dims, wp_span_of(own->input_dims ? own->input_dims : ""))};
    uint32_t index = wp_intern_add(&with->like_keys, WP_BYTES_OF(key));
    WP_TRY_ALLOC(key[1] != WP_NONE && index != WP_NONE, err);
    if (index == with->likes.count)
        WP_TRY_ALLOC(WP_ARENA_PUSH(&with->arena, &with->likes,
                                   (struct like_launches){.kernel = launch->kernel}),
                     err);
    with->likes.items[index].count[side] += fabs(weight) * own->count;
    with->likes.items[index].time_ns[side] += fabs(weight) * own->time_ns;
    with->result->has_sizes |= own->input_dims || launch->grid != WP_NO_GRID;
    if (side == LATE)
        with->kernels[launch->kernel].operator_name = own->operator_name;
    return WP_OK;
}

/* Only the names of the late GPU count. Returns false when memory runs out. */
static bool take_idle(struct wp_intern *names, double *times_ns, const char *name, double idle_ns,
                      double weight)
{
    uint32_t number = weight > 0 ? wp_intern_add(names, wp_span_of(name))
                                 : wp_intern_find(names, wp_span_of(name));
    if (number != WP_NONE)
        times_ns[number] += weight * idle_ns;
    return number != WP_NONE || weight < 0;
}

/* The weight is 1 for the late GPU, and the peers share -1. */
static wp_status take_gpu(struct comparison *with, const struct wp_gpu_tally *tally, double weight,
                          struct wp_error *err)
{
    with->result->idle_ns += weight * tally->idle_ns;
    with->result->copies_ns += weight * tally->copies_ns;
    for (size_t i = 0; i < tally->launches.count; i++)
        WP_TRY(take_launches(with, &tally->launches.items[i], weight, err));
    for (size_t i = 0; i < tally->scopes.count; i++) {
        const struct wp_idle_scope *own = &tally->scopes.items[i];
        WP_TRY_ALLOC(take_idle(&with->names, with->names_ns, own->name, own->idle_ns, weight), err);
    }
    for (size_t i = 0; i < tally->functions.count; i++) {
        const struct wp_idle_function *own = &tally->functions.items[i];
        WP_TRY_ALLOC(take_idle(&with->functions, with->functions_ns, own->origin.function,
                               own->idle_ns, weight),
                     err);
    }
    return WP_OK;
}

static void tally_kernels(struct comparison *with)
{
    for (size_t i = 0; i < with->likes.count; i++) {
        const struct like_launches *like = &with->likes.items[i];
        struct kernel_tally *kernel = &with->kernels[like->kernel];
        double both = fmin(like->count[LATE], like->count[PEERS]);
        kernel->time_ns[LATE] += like->time_ns[LATE];
        kernel->time_ns[PEERS] += like->time_ns[PEERS];
        if (both == 0)
            continue;
        double usual_ns = both * like->time_ns[PEERS] / like->count[PEERS];
        kernel->like_ns += usual_ns;
        kernel->slower_ns += both * like->time_ns[LATE] / like->count[LATE] - usual_ns;
    }
}

static void compare_kernels(struct comparison *with)
{
    struct wp_lateness *result = with->result;
    double own_ns = 0, like_ns = 0, slowed_ns = 0;
    size_t slowed = 0;
    tally_kernels(with);
    for (uint32_t k = 0; k < with->profile->kernels.keys.count; k++) {
        const struct kernel_tally *kernel = &with->kernels[k];
        double excess_ns = kernel->time_ns[LATE] - kernel->time_ns[PEERS];
        bool is_slowed = kernel->slower_ns > WP_SHARE(SLOWER_KERNEL) * kernel->like_ns;
        own_ns += kernel->time_ns[LATE];
        like_ns += kernel->like_ns;
        slowed += is_slowed ? 1 : 0;
        slowed_ns += is_slowed ? kernel->like_ns : 0;
        result->kernels_ns += excess_ns;
        result->slower_ns += kernel->slower_ns;
        result->common += kernel->time_ns[PEERS] > 0 ? kernel->time_ns[LATE] : 0;
        result->kernel = excess_ns > result->kernel_ns ? k : result->kernel;
        result->kernel_ns = fmax(excess_ns, result->kernel_ns);
    }
    result->common /= own_ns;
    result->slowdown = 1 + result->slower_ns / like_ns;
    /* Kernels that wait for memory hardly feel a lower clock, so some may be as fast as ever. */
    double rest_ns = result->kernel == WP_NONE ? 0 : with->kernels[result->kernel].slower_ns;
    result->is_everywhere =
        slowed > 1 && 2 * slowed_ns > like_ns && rest_ns < 0.95 * result->slower_ns;
    if (result->kernel != WP_NONE)
        result->operator_name = with->kernels[result->kernel].operator_name;
}

/* Of the names that cover most of the idle time, takes one with a task, or else the innermost. */
static void compare_hosts(struct comparison *with, const struct wp_gpu_tally *late)
{
    struct wp_lateness *result = with->result;
    double least_ns = fmax(result->idle_ns / 2, 0);
    uint32_t height = 0;
    for (size_t i = 0; i < late->scopes.count; i++) {
        const struct wp_idle_scope *own = &late->scopes.items[i];
        double idle_ns = with->names_ns[wp_intern_find(&with->names, wp_span_of(own->name))];
        if (idle_ns <= least_ns)
            continue;
        const struct wp_host_meaning *task = wp_task_named(with->host, own->name);
        if (result->scope_name && (!task == !result->task ? own->height >= height : !task))
            continue;
        result->scope_name = own->name;
        result->scope_ns = fmin(idle_ns, result->idle_ns);
        result->task = task;
        height = own->height;
    }
    least_ns = fmax(result->idle_ns * WP_SHARE(LATE_FUNCTION), 0);
    for (size_t i = 0; i < late->functions.count; i++) {
        struct wp_named_origin origin = late->functions.items[i].origin;
        double idle_ns =
            with->functions_ns[wp_intern_find(&with->functions, wp_span_of(origin.function))];
        result->origin = idle_ns > least_ns ? origin : result->origin;
        least_ns = fmax(least_ns, idle_ns);
    }
}

static wp_status compare(struct comparison *with, const struct wp_gpu_tally *tallies, size_t count,
                         struct wp_error *err)
{
    with->kernels = WP_NEW(&with->arena, struct kernel_tally, with->profile->kernels.keys.count);
    with->names_ns = WP_NEW(&with->arena, double, tallies->scopes.count);
    with->functions_ns = WP_NEW(&with->arena, double, tallies->functions.count);
    WP_TRY_ALLOC(with->kernels && with->names_ns && with->functions_ns, err);
    for (size_t i = 0; i < count; i++)
        WP_TRY(take_gpu(with, &tallies[i], i == 0 ? 1 : -1 / (double)(count - 1), err));
    compare_kernels(with);
    compare_hosts(with, tallies);
    return WP_OK;
}

wp_status wp_lateness_of(const struct wp_host *host, const struct wp_gpu_tally *tallies,
                         size_t count, struct wp_lateness *lateness, struct wp_error *err)
{
    *lateness = (struct wp_lateness){.kernel = WP_NONE};
    struct comparison with = {host->profile, host, .result = lateness};
    wp_status status = compare(&with, tallies, count, err);
    wp_intern_free(&with.dims);
    wp_intern_free(&with.like_keys);
    wp_intern_free(&with.names);
    wp_intern_free(&with.functions);
    wp_arena_free(&with.arena);
    return status;
}

/* Adds up the waits in other groups since a share's last call, and finds the longest. */
static double waits_before(const struct wp_collectives *all, uint32_t share,
                           const struct wp_share **longest)
{
    const struct wp_share *shares = all->matching.shares;
    const struct wp_share *own = &shares[share];
    const struct wp_share *first = own->previous == WP_NONE
                                       ? own - (own->part - own->gpu->parts.items)
                                       : &shares[own->previous + 1];
    double wait_ns = 0;
    first = own - WP_MIN(own - first, MOST_BETWEEN);
    *longest = own;
    for (const struct wp_share *other = first; other < own; other++) {
        wait_ns += other->exposed_wait_ns;
        if (*longest == own || other->exposed_wait_ns > (*longest)->exposed_wait_ns)
            *longest = other;
    }
    return wait_ns;
}

static uint32_t longest_waiter(const struct wp_collectives *all, const struct wp_collective *own)
{
    const struct wp_share *shares = all->matching.shares;
    uint32_t longest = own->first_share;
    for (uint32_t s = longest; s != WP_NONE; s = shares[s].next)
        longest = shares[s].wait_ns > shares[longest].wait_ns ? s : longest;
    return longest;
}

const struct wp_gpu_parts *wp_holder_of(const struct wp_collectives *all,
                                        const struct wp_collective *collective)
{
    const struct wp_share *shares = all->matching.shares;
    uint32_t waiter = longest_waiter(all, collective);
    const struct wp_share *longest;
    double usual_ns = waits_before(all, waiter, &longest);
    double held_ns = waits_before(all, collective->last_to_come, &longest) - usual_ns;
    if (2 * held_ns > shares[waiter].wait_ns)
        collective = &all->items[longest->collective];
    return shares[collective->last_to_come].gpu;
}

static double work_before(const struct wp_share *shares, uint32_t share)
{
    uint32_t previous = shares[share].previous;
    return (double)(shares[share].part->work_before_ns -
                    (previous == WP_NONE ? 0 : shares[previous].part->work_until_ns));
}

double wp_share_of_work(const struct wp_collectives *all, const struct wp_collective *collective)
{
    const struct wp_share *shares = all->matching.shares;
    uint32_t waiter = longest_waiter(all, collective);
    double more_ns = work_before(shares, collective->last_to_come) - work_before(shares, waiter);
    return fmin(fmax(more_ns / shares[waiter].wait_ns, 0), 1);
}
