#include "analysis/diagnosis/rules/rank_rules.h"

#include <math.h>

#include "analysis/diagnosis/rules/recorded_parts.h"

struct kernel_times {
    double own_ns, all_ns; /* on the slowest rank, and on all */
    double ranks;          /* that run it */
    uint32_t last_rank;
};

/* The times are for a recording as long as the slowest rank's. */
static void compare_kernels(const struct wp_rule_context *context, const double *parts,
                            uint32_t slowest, struct kernel_times *times)
{
    const struct wp_profile *profile = context->profile;
    double own_part = parts[wp_rank_index(profile, slowest)];
    for (size_t i = 0, r = 0; i < context->selection->count; i++) {
        size_t d = wp_selected(context->selection, i);
        r = wp_rank_of_dispatch_from(profile, d, r);
        uint32_t kernel = wp_launch_config_of(profile, d)->kernel;
        uint32_t rank = wp_queue_of(profile, d)->rank;
        struct kernel_times *time = &times[kernel];
        if (profile->kernel_kinds[kernel] != WP_KERNEL_COMPUTE || parts[r] == 0)
            continue;
        time->ranks += time->ranks == 0 || time->last_rank != rank ? 1 : 0;
        time->last_rank = rank;
        time->all_ns += fmax(profile->dispatches.duration_ns[d], 0) * (own_part / parts[r]);
        time->own_ns += rank == slowest ? fmax(profile->dispatches.duration_ns[d], 0) : 0;
    }
}

/* How the kernels of the slowest rank differ from those of the mean rank. */
struct excess {
    bool has_own_role;  /* most of its time is in kernels that not all ranks run */
    bool is_everywhere; /* all of its main kernels are slower */
    size_t kernel;      /* the one that adds most */
    double kernel_ns;
};

static struct excess excess_of(const struct wp_rule_context *context, const double *parts,
                               uint32_t slowest, double ranks)
{
    size_t count = context->profile->kernels.keys.count;
    struct kernel_times *times = WP_NEW(context->arena, struct kernel_times, count);
    struct excess excess = {0};
    if (!times)
        return excess;
    compare_kernels(context, parts, slowest, times);
    double own_ns = 0;
    double common_ns = 0;
    for (size_t k = 0; k < count; k++) {
        own_ns += times[k].own_ns;
        common_ns += times[k].ranks == ranks ? times[k].own_ns : 0;
        if (times[k].own_ns - times[k].all_ns / ranks > excess.kernel_ns) {
            excess.kernel_ns = times[k].own_ns - times[k].all_ns / ranks;
            excess.kernel = k;
        }
    }
    size_t slower = 0;
    double slower_ns = 0;
    for (size_t k = 0; k < count; k++) {
        if (times[k].own_ns > (1 + WP_SHARE(SLOWER_KERNEL)) * times[k].all_ns / ranks) {
            slower += times[k].own_ns >= WP_SHARE(IMBALANCE) * own_ns ? 1 : 0;
            slower_ns += times[k].own_ns;
        }
    }
    excess.has_own_role = common_ns <= WP_SHARE(COMMON_WORK) * own_ns;
    excess.is_everywhere = slower > 1 && slower_ns >= (1 - WP_SHARE(IMBALANCE)) * own_ns;
    return excess;
}

static void mark_kernels(const struct wp_rule_context *context, const struct wp_rank_track *track,
                         struct wp_finding *finding)
{
    const struct wp_profile *profile = context->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    for (size_t i = 0; context->totals.gaps.log && i < context->selection->count; i++) {
        size_t d = wp_selected(context->selection, i);
        const struct wp_queue *queue = wp_queue_of(profile, d);
        if (queue->rank == track->rank && queue->gpu == track->gpu &&
            all->start_ns[d] >= track->start_ns && all->duration_ns[d] > 0 &&
            profile->kernel_kinds[wp_launch_config_of(profile, d)->kernel] == WP_KERNEL_COMPUTE)
            wp_log_in_set(context->totals.gaps.log, &finding->intervals, track->queue,
                          all->start_ns[d], WP_MIN(wp_dispatch_end(all, d), track->end_ns));
    }
}

void wp_check_imbalance(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    const struct wp_rank_track *tracks = totals->tracks.items;
    const double *parts = wp_recorded_parts(context);
    const struct wp_rank_track *slowest = NULL;
    double own_part = 1;
    double count = 0; /* of GPUs, each by the part that was recorded of it */
    double ranks = 0;
    for (size_t t = 0; parts && t < totals->tracks.count; t++) {
        double part = parts[wp_rank_index(context->profile, tracks[t].rank)];
        if (part == 0)
            continue;
        count += part;
        ranks += t == 0 || tracks[t].rank != tracks[t - 1].rank ? 1 : 0;
        if (!slowest || tracks[t].compute_ns / part > slowest->compute_ns / own_part) {
            slowest = &tracks[t];
            own_part = part;
        }
    }
    if (!slowest)
        return;
    count /= own_part;
    double mean_ns = 0;
    for (size_t t = 0; t < totals->tracks.count; t++)
        if (parts[wp_rank_index(context->profile, tracks[t].rank)] > 0)
            mean_ns += tracks[t].compute_ns / count;
    double waiting_ns = slowest->compute_ns - mean_ns;
    if (ranks < 2 || !(waiting_ns > WP_SHARE(IMBALANCE) * mean_ns) ||
        wp_profile_note_on(context->profile, WP_NOTE_DIFFERENT_GPUS))
        return;
    struct excess excess = excess_of(context, parts, slowest->rank, ranks);
    if (excess.has_own_role)
        return;
    context->rank_wait_ns = waiting_ns * count;
    struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, context->rank_wait_ns);
    mark_kernels(context, slowest, finding);
    wp_put_number(finding, "mean_compute_ns", mean_ns);
    wp_put_number(finding, "wait_ns", waiting_ns);
    finding->rank = slowest->rank;
    wp_put_number(finding, "rank", finding->rank);
    wp_put_number(finding, "compute_ns", slowest->compute_ns);
    wp_put_number(finding, "excess_percent", 100 * waiting_ns / mean_ns);
    wp_put_flag(finding, "is_slower_everywhere", excess.is_everywhere);
    wp_put_number(finding, "kernel_index", context->profile->kernel_order[excess.kernel]);
    wp_put_number(finding, "kernel_excess_ns", excess.kernel_ns);
}

/* The tracks of one GPU, which stand together once they are sorted. */
struct sharers {
    const struct wp_rank_track *const *tracks;
    size_t count;
};

static int by_host_and_gpu(const void *left, const void *right)
{
    const struct wp_rank_track *a = *(const struct wp_rank_track *const *)left;
    const struct wp_rank_track *b = *(const struct wp_rank_track *const *)right;
    int order = strcmp(a->host, b->host);
    order = order ? order : WP_ORDER(a->gpu, b->gpu);
    return order ? order : WP_ORDER(a, b);
}

/* Returns the longest that a rank's kernels can have queued: the time that the others computed. */
static double queued_time(struct sharers all, const struct wp_rank_track *track, size_t *at_once)
{
    double others_ns = 0;
    *at_once = 1;
    for (size_t i = 0; i < all.count; i++) {
        const struct wp_rank_track *other = all.tracks[i];
        if (other == track)
            continue;
        double together_ns = (double)(WP_MIN(track->end_ns, other->end_ns) -
                                      WP_MAX(track->start_ns, other->start_ns));
        others_ns += fmax(fmin(other->compute_ns, together_ns), 0);
        *at_once += together_ns > 0 ? 1 : 0;
    }
    return fmin(others_ns, (double)(track->end_ns - track->start_ns) * (1 - 1 / (double)*at_once));
}

struct sharing {
    const struct wp_rank_track *example;
    size_t example_ranks;
    double queued_ns;
    struct wp_interval_log *log;
    struct wp_interval_set marks; /* when another rank is at work on the GPU of a track */
};

static void take_gpu(struct sharing *sharing, struct sharers all)
{
    for (size_t t = 0; t < all.count; t++) {
        const struct wp_rank_track *track = all.tracks[t];
        size_t at_once;
        double own_ns = queued_time(all, track, &at_once);
        if (at_once == 1)
            continue;
        sharing->queued_ns += own_ns;
        for (size_t i = 0; sharing->log && i < all.count; i++)
            if (i != t)
                wp_log_in_set(sharing->log, &sharing->marks, track->queue,
                              WP_MAX(track->start_ns, all.tracks[i]->start_ns),
                              WP_MIN(track->end_ns, all.tracks[i]->end_ns));
        if (!sharing->example || track < sharing->example) {
            sharing->example = track;
            sharing->example_ranks = at_once;
        }
    }
}

/* Returns the tracks of a host that are on the GPU of its track `first`. */
static struct sharers gpu_at(struct sharers host, size_t first)
{
    uint32_t gpu = host.tracks[first]->gpu;
    size_t end = first + 1;
    while (gpu != WP_NONE && end < host.count && host.tracks[end]->gpu == gpu)
        end++;
    return (struct sharers){host.tracks + first, end - first};
}

static void take_host(struct sharing *sharing, struct sharers host, size_t gpus_of_host)
{
    size_t used = 0;
    for (size_t t = 0; t < host.count; t += gpu_at(host, t).count)
        used++;
    for (size_t t = 0; used < gpus_of_host && t < host.count; t += gpu_at(host, t).count)
        take_gpu(sharing, gpu_at(host, t));
}

void wp_check_shared_gpus(struct wp_rule_context *context)
{
    const struct wp_timeline_totals *totals = &context->totals;
    uint32_t gpus_of_host = context->profile->gpus_of_host;
    const struct wp_rank_track **tracks =
        WP_NEW(context->arena, const struct wp_rank_track *, totals->tracks.count);
    size_t count = 0;
    for (size_t t = 0; tracks && gpus_of_host > 1 && t < totals->tracks.count; t++)
        if (totals->tracks.items[t].host)
            tracks[count++] = &totals->tracks.items[t];
    wp_sort((void *)tracks, count, sizeof(const struct wp_rank_track *), by_host_and_gpu);
    struct sharing sharing = {.log = totals->gaps.log};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(tracks[end]->host, tracks[first]->host) == 0)
            end++;
        take_host(&sharing, (struct sharers){tracks + first, end - first}, gpus_of_host);
    }
    if (!sharing.example)
        return;
    struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, sharing.queued_ns);
    finding->is_estimate = true;
    finding->intervals = sharing.marks;
    finding->rank = sharing.example->rank;
    wp_put_number(finding, "ranks", (double)sharing.example_ranks);
    wp_put_number(finding, "gpu", sharing.example->gpu);
    wp_put_number(finding, "gpus_of_host", gpus_of_host);
    wp_put_text(finding, "host", sharing.example->host);
}
