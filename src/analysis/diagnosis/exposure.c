#include "analysis/diagnosis/exposure.h"

#include <math.h>

static struct wp_gpu_stretch *stretches_of(const wp_job_parts *gpus,
                                           const struct wp_timeline_totals *totals,
                                           struct wp_arena *arena)
{
    const struct wp_rank_track *tracks = totals->tracks.items;
    size_t count = totals->tracks.count;
    struct wp_gpu_stretch *stretches = WP_NEW(arena, struct wp_gpu_stretch, gpus->count);
    /* Both lists are in the order of the ranks. */
    for (size_t g = 0, first = 0; stretches && g < gpus->count; g++) {
        const struct wp_gpu_parts *gpu = stretches[g].gpu = &gpus->items[g];
        while (first < count && tracks[first].rank < gpu->rank)
            first++;
        for (size_t t = first; t < count && tracks[t].rank == gpu->rank; t++)
            if (tracks[t].gpu == gpu->gpu)
                stretches[g] = (struct wp_gpu_stretch){gpu, tracks[t].start_ns, tracks[t].end_ns};
    }
    return stretches;
}

const struct wp_gpu_stretch *wp_steady_stretches(const struct wp_rule_context *context)
{
    return stretches_of(&context->collectives->gpus, &context->totals, context->arena);
}

wp_status wp_write_tallies(const struct wp_selection *selection, const struct wp_host *host,
                           const struct wp_timeline_totals *totals, struct wp_arena *arena,
                           struct wp_digest_stream *stream, struct wp_error *err)
{
    wp_job_parts gpus;
    WP_TRY(wp_find_parts(selection, arena, &gpus, err));
    const struct wp_gpu_stretch *stretches = stretches_of(&gpus, totals, arena);
    wp_gpu_tallies tallies = {WP_NEW(arena, struct wp_gpu_tally, gpus.count), gpus.count, 0};
    WP_TRY_ALLOC(stretches && tallies.items, err);
    WP_TRY(wp_tally_gpus(selection, host, stretches, gpus.count, arena, tallies.items, err));
    for (size_t g = 0; g < gpus.count; g++)
        tallies.items[g].exchanges_per_step =
            wp_count_exchanges(selection->profile, &gpus.items[g], arena);
    WP_TRY(wp_arena_status(arena, err));
    wp_carry_gpu_tallies(stream, &tallies);
    return wp_digest_stream_status(stream, err);
}

bool wp_tallies_to_compare(struct wp_rule_context *context, const struct wp_gpu_stretch *stretches,
                           size_t count, struct wp_gpu_tally *tallies)
{
    if (context->failure == WP_OK && !context->tallies.bytes_of && !context->traced_host)
        context->failure = wp_host_by_names(context->profile, &context->host->names, false,
                                            context->arena, &context->traced_host, context->err);
    if (context->failure == WP_OK && !context->tallies.bytes_of)
        context->failure = wp_tally_gpus(context->selection, context->traced_host, stretches, count,
                                         context->arena, tallies, context->err);
    for (size_t i = 0; context->failure == WP_OK && context->tallies.bytes_of && i < count; i++)
        context->failure = wp_read_gpu_tally(context->tallies, context->profile, stretches[i].gpu,
                                             context->arena, &tallies[i], context->err);
    return context->failure == WP_OK;
}

double wp_exchanges_of(struct wp_rule_context *context, const struct wp_gpu_parts *gpu)
{
    struct wp_gpu_tally tally;
    if (!context->tallies.bytes_of)
        return wp_count_exchanges(context->profile, gpu, context->arena);
    return wp_tallies_to_compare(context, &(struct wp_gpu_stretch){.gpu = gpu}, 1, &tally)
               ? tally.exchanges_per_step
               : NAN;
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
