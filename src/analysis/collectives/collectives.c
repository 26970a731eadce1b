#include "analysis/collectives/collectives.h"

#include "analysis/thresholds.h"

enum {
    CLEARLY_LATER_NS = 20000
};

bool wp_is_small_message(double bytes)
{
    return bytes < 1024 * WP_LIMIT(SMALL_MESSAGE_KIB);
}

static double starts_later_by(const struct wp_share *a, const struct wp_share *b)
{
    return (double)(int64_t)((uint64_t)a->group_start_ns - (uint64_t)b->group_start_ns);
}

/*
 * Finds the transfer and the waits. Where ranks need not finish together, the shortest kernel may
 * only have had little to do, and then the starts decide.
 */
static void split_time(struct wp_share *shares, struct wp_collective *own)
{
    struct wp_share *shortest = &shares[own->first_share];
    struct wp_share *latest = shortest;
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next) {
        shortest = shares[s].part->busy_ns < shortest->part->busy_ns ? &shares[s] : shortest;
        latest = starts_later_by(&shares[s], latest) > 0 ? &shares[s] : latest;
    }
    bool may_end_apart =
        wp_has_root(own->kind) || own->kind == WP_ALL_TO_ALL || own->kind == WP_SEND_RECV;
    double longest_ns = 0;
    double last_end_ns = 0; /* after that of the shortest */
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next)
        last_end_ns = fmax(last_end_ns, starts_later_by(&shares[s], shortest) +
                                            shares[s].part->busy_ns - shortest->part->busy_ns);
    bool goes_by_starts =
        may_end_apart && last_end_ns > CLEARLY_LATER_NS + shortest->part->busy_ns / 4;
    struct wp_share *last = goes_by_starts ? latest : shortest;
    own->wait_ns = 0;
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next) {
        double busy_ns = shares[s].part->busy_ns;
        shares[s].wait_ns = goes_by_starts
                                ? fmin(fmax(starts_later_by(last, &shares[s]), 0), busy_ns)
                                : fmax(busy_ns - last->part->busy_ns, 0);
        longest_ns = fmax(longest_ns, busy_ns - shares[s].wait_ns);
        own->wait_ns += shares[s].wait_ns / (double)own->share_count;
    }
    own->transfer_ns = goes_by_starts ? longest_ns : last->part->busy_ns;
    own->last_to_come = own->share_count > 1 ? (uint32_t)(last - shares) : WP_NONE;
    own->wait_ns = own->share_count > 1 ? own->wait_ns : NAN;
}

/*
 * Profilers start at different moments, and the ranks first meet in a collective. What the late
 * rank did not spend since its own beginning, it lost before that.
 */
static void find_late_starts(struct wp_share *shares, const struct wp_collective *own)
{
    const struct wp_share *last = &shares[own->last_to_come];
    double lead_ns = (double)(last->part->start_ns - last->gpu->begin_ns);
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next) {
        double own_lead_ns = (double)(shares[s].part->start_ns - shares[s].gpu->begin_ns);
        shares[s].late_start_ns = fmax(shares[s].wait_ns - fmax(lead_ns - own_lead_ns, 0), 0);
    }
}

static void measure(const struct wp_collectives *all, struct wp_collective *own)
{
    struct wp_share *shares = all->matching.shares;
    const struct wp_rank_group *group = &all->groups[own->group];
    own->bytes = NAN;
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next) {
        const struct wp_gpu_part *part = shares[s].part;
        shares[s].collective = (uint32_t)(own - all->items);
        own->bytes = fmax(own->bytes, part->bytes * (part->is_per_rank ? group->size : 1));
        own->share_count++;
    }
    own->is_complete = (double)own->share_count >= group->size;
    split_time(shares, own);
    if (own->last_to_come != WP_NONE && shares[own->last_to_come].previous == WP_NONE)
        find_late_starts(shares, own);
    double factor = wp_bus_factor(own->kind, group->size);
    own->algorithm_gbs = own->transfer_ns > 0 ? own->bytes / own->transfer_ns : NAN;
    own->bus_gbs = own->algorithm_gbs * factor;
    own->link_gbs = own->kind == WP_SEND_RECV ? group->link.pair_gbs : group->link.gbs;
    own->expected_ns = own->bytes * factor / own->link_gbs +
                       (group->link.spans_hosts ? WP_NS(NETWORK_LATENCY) : WP_NS(LINK_LATENCY));
}

/* Takes an interval on the axis of a GPU's exposed time. */
static struct wp_covered exposed_of(const struct wp_gpu_parts *gpu, int64_t from_ns, int64_t to_ns)
{
    return (struct wp_covered){.start_ns = wp_covered_before(&gpu->exposed, from_ns),
                               .end_ns = wp_covered_before(&gpu->exposed, to_ns)};
}

static int64_t arrival_of(const struct wp_share *share)
{
    return WP_MIN(share->part->start_ns + (int64_t)share->wait_ns, share->part->end_ns);
}

/* Gives each moment of one GPU to one of its shares. */
static wp_status share_out(const struct wp_gpu_parts *gpu, struct wp_share *shares,
                           struct wp_arena *scratch, struct wp_error *err)
{
    size_t count = gpu->parts.count;
    struct wp_keyed *arrivals = WP_NEW(scratch, struct wp_keyed, count);
    WP_TRY_ALLOC(arrivals, err);
    for (uint32_t p = 0; p < count; p++)
        arrivals[p] = (struct wp_keyed){arrival_of(&shares[p]), p};
    WP_TRY_ALLOC(wp_sort_keyed(arrivals, count), err);
    struct wp_time_cover transfers = {0};
    for (size_t i = 0; i < count; i++) {
        struct wp_share *share = &shares[arrivals[i].index];
        struct wp_covered own = exposed_of(gpu, arrivals[i].key, share->part->end_ns);
        share->exposed_transfer_ns =
            (double)wp_cover_add(&transfers, own.start_ns, own.end_ns, scratch);
    }
    int64_t reach_ns = WP_NO_TIME;
    for (struct wp_share *share = shares; share < shares + count; share++) {
        int64_t from_ns = WP_MAX(reach_ns, share->part->start_ns);
        reach_ns = WP_MAX(from_ns, arrival_of(share));
        struct wp_covered own = exposed_of(gpu, from_ns, reach_ns);
        share->own_wait_ns = (double)(reach_ns - from_ns);
        share->exposed_wait_ns = (double)(own.end_ns - own.start_ns -
                                          wp_covered_between(&transfers, own.start_ns, own.end_ns));
    }
    return wp_arena_status(scratch, err);
}

static double size_of(const struct wp_matched_group *group,
                      const struct wp_collective_options *options)
{
    if (group->facts.sender != WP_NONE)
        return 2;
    if (group->facts.size != WP_NONE)
        return group->facts.size;
    return group->gpu_count > 1 && !options->lacks_ranks ? (double)group->gpu_count : NAN;
}

wp_status wp_collectives_of_parts(wp_job_parts gpus, const struct wp_collective_options *options,
                                  struct wp_arena *arena, struct wp_collectives *collectives,
                                  struct wp_error *err)
{
    struct wp_collectives *all = collectives;
    *all = (struct wp_collectives){.gpus = gpus};
    WP_TRY(wp_match_parts(&gpus, arena, &all->matching, err));
    size_t count = 0;
    for (size_t g = 0; g < all->matching.groups.count; g++)
        count += all->matching.groups.items[g].slots.count;
    all->groups = WP_NEW(arena, struct wp_rank_group, all->matching.groups.count);
    all->items = WP_NEW(arena, struct wp_collective, count);
    WP_TRY_ALLOC(all->groups && all->items, err);
    for (uint32_t g = 0; g < all->matching.groups.count; g++) {
        const struct wp_matched_group *group = &all->matching.groups.items[g];
        double size = size_of(group, options);
        all->groups[g] = (struct wp_rank_group){
            group, size, .link = wp_peer_link_of(&options->links, group, size)};
        for (size_t i = 0; i < group->slots.count; i++) {
            const struct wp_slot *slot = &group->slots.items[i];
            struct wp_collective *own = &all->items[all->count++];
            *own = (struct wp_collective){slot->part->kind, g, .first_share = slot->first_share};
            measure(all, own);
        }
    }
    for (size_t g = 0, share = 0; g < gpus.count; share += gpus.items[g++].parts.count) {
        struct wp_arena scratch = {0};
        wp_status status = share_out(&gpus.items[g], all->matching.shares + share, &scratch, err);
        wp_arena_free(&scratch);
        WP_TRY(status);
    }
    return wp_total_collectives(all, arena, err);
}

wp_status wp_collectives_of_job(wp_job_parts gpus, const struct wp_device *device, double link_gbs,
                                double network_gbs, struct wp_arena *arena,
                                struct wp_collectives *collectives, struct wp_error *err)
{
    struct wp_collective_options options = {
        .lacks_ranks = wp_profile_note_on(device->profile, WP_NOTE_MISSING_RANKS) ||
                       wp_profile_note_on(device->profile, WP_NOTE_UNREAD_RANKS)};
    *collectives = (struct wp_collectives){0};
    if (gpus.count == 0 || !wp_may_communicate(device->profile))
        return WP_OK;
    WP_TRY(wp_links_of(device, link_gbs, network_gbs, arena, &options.links, err));
    return wp_collectives_of_parts(gpus, &options, arena, collectives, err);
}

wp_status wp_collectives(const struct wp_selection *selection, const struct wp_device *device,
                         double link_gbs, double network_gbs, struct wp_arena *arena,
                         struct wp_collectives *collectives, struct wp_error *err)
{
    wp_job_parts gpus;
    *collectives = (struct wp_collectives){0};
    WP_TRY(wp_find_parts(selection, arena, &gpus, err));
    return wp_collectives_of_job(gpus, device, link_gbs, network_gbs, arena, collectives, err);
}
