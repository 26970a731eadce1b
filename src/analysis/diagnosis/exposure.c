#include "analysis/diagnosis/exposure.h"

#include <math.h>

const struct wp_gpu_stretch *wp_steady_stretches(const struct wp_rule_context *context)
{
    const wp_job_parts *gpus = &context->collectives->gpus;
    const struct wp_rank_track *track = context->totals.tracks.items;
    const struct wp_rank_track *end = track + context->totals.tracks.count;
    struct wp_gpu_stretch *stretches = WP_NEW(context->arena, struct wp_gpu_stretch, gpus->count);
    /* Both lists are in the order of the ranks. */
    for (size_t g = 0; stretches && g < gpus->count; g++) {
        const struct wp_gpu_parts *gpu = stretches[g].gpu = &gpus->items[g];
        while (track < end && track->rank->number < gpu->rank)
            track++;
        for (const struct wp_rank_track *own = track; own < end && own->rank->number == gpu->rank;
             own++)
            if (own->gpu == gpu->gpu)
                stretches[g] = (struct wp_gpu_stretch){gpu, own->start_ns, own->end_ns};
    }
    return stretches;
}

bool wp_is_steady_share(const struct wp_collectives *all, const struct wp_gpu_stretch *steady,
                        const struct wp_share *share)
{
    const struct wp_gpu_stretch *stretch = &steady[share->gpu - all->gpus.items];
    return share->part->is_selected && share->part->start_ns >= stretch->start_ns &&
           share->part->end_ns <= stretch->end_ns;
}

struct wp_exposure wp_exposure_of(const struct wp_collectives *all,
                                  const struct wp_gpu_stretch *steady,
                                  const struct wp_collective *own)
{
    struct wp_exposure sum = {0};
    for (uint32_t s = own->first_share; s != WP_NONE; s = all->matching.shares[s].next) {
        const struct wp_share *share = &all->matching.shares[s];
        if (!wp_is_steady_share(all, steady, share))
            continue;
        sum.shares++;
        sum.wait_ns += share->exposed_wait_ns;
        sum.late_start_ns += fmin(share->late_start_ns, share->exposed_wait_ns);
        sum.transfer_ns += share->exposed_transfer_ns;
    }
    return sum;
}

void wp_mark_exposed(const struct wp_rule_context *context, struct wp_finding *finding,
                     const struct wp_share *share, bool is_wait, double time_ns)
{
    const struct wp_gpu_part *part = share->part;
    const struct wp_time_cover *exposed = &share->gpu->exposed;
    if (!context->totals.gaps.log || part->dispatch == WP_NONE || exposed->pieces.count == 0)
        return;
    int64_t end_ns =
        is_wait ? WP_MIN(part->start_ns + (int64_t)share->wait_ns, part->end_ns) : part->end_ns;
    int64_t left_ns = llround(time_ns);
    for (size_t p = WP_MIN(wp_piece_after(exposed, end_ns) + 1, exposed->pieces.count);
         p-- > 0 && left_ns > 0;) {
        const struct wp_covered *piece = &exposed->pieces.items[p];
        int64_t to_ns = WP_MIN(piece->end_ns, end_ns);
        int64_t length_ns = WP_MIN(WP_MAX(to_ns - piece->start_ns, 0), left_ns);
        wp_log_in_set(context->totals.gaps.log, &finding->intervals,
                      context->profile->dispatches.queue[part->dispatch], to_ns - length_ns, to_ns);
        left_ns -= length_ns;
    }
}
