#include "analysis/diagnosis/job/added_totals.h"

#define AT(member) offsetof(struct wp_timeline_totals, member)
#define SUM_AT(member)                                                                          \
    AT(member) + offsetof(struct wp_sum, count), AT(member) + offsetof(struct wp_sum, time_ns), \
        AT(member) + offsetof(struct wp_sum, bytes)

/* The numbers that simply add up. */
static const size_t ADDED[] = {
    AT(window_ns),
    AT(gpu_count),
    AT(set_apart.start_up_ns),
    AT(set_apart.warm_up_ns),
    AT(set_apart.pauses_ns),
    AT(set_apart.shutdown_ns),
    AT(set_apart.resting_ns),
    AT(gaps.allocations),
    AT(gaps.frees),
    AT(gaps.stalls),
    AT(edges.total_ns),
    AT(short_kernels),
    AT(graph_kernels),
    AT(covered_ns[WP_USE_KERNELS]),
    AT(covered_ns[WP_USE_COMMUNICATION]),
    AT(covered_ns[WP_USE_COPIES]),
    AT(slow_copies_ns),
    AT(pageable_copies),
    AT(slow_downloads),
    AT(staging_ns),
    AT(own_copies_ns),
    AT(small_own_copies),
    AT(peer_copies_ns),
    SUM_AT(kernels),
    SUM_AT(copies),
    SUM_AT(host_copies),
    SUM_AT(small_copies),
    SUM_AT(slow_copies),
    SUM_AT(gaps.sums[WP_GAP_UNEXPLAINED][WP_SHORT_GAPS]),
    SUM_AT(gaps.sums[WP_GAP_UNEXPLAINED][WP_LONG_GAPS]),
    SUM_AT(gaps.sums[WP_GAP_AFTER_WAIT][WP_SHORT_GAPS]),
    SUM_AT(gaps.sums[WP_GAP_AFTER_WAIT][WP_LONG_GAPS]),
    SUM_AT(gaps.sums[WP_GAP_ALLOCATING][WP_SHORT_GAPS]),
    SUM_AT(gaps.sums[WP_GAP_ALLOCATING][WP_LONG_GAPS]),
};

static double *number_at(struct wp_timeline_totals *totals, size_t offset)
{
    return (void *)((char *)totals + offset);
}

static void keep_phases(struct wp_phases *kept, const struct wp_phases *own, struct wp_arena *arena)
{
    *kept = *own;
    for (struct wp_phase *phase = kept->items; phase < kept->items + kept->count; phase++) {
        double *first_ns = WP_NEW(arena, double, 1);
        if (first_ns && phase->step_count > 0)
            *first_ns = phase->step_starts_ns[0];
        phase->step_starts_ns = first_ns;
    }
}

void wp_add_totals(struct wp_timeline_totals *sum, const struct wp_timeline_totals *own,
                   struct wp_arena *arena)
{
    for (size_t i = 0; i < WP_COUNT(ADDED); i++) {
        double number;
        memcpy(&number, (const char *)own + ADDED[i], sizeof number);
        *number_at(sum, ADDED[i]) += number;
    }
    sum->has_timeline |= own->has_timeline;
    sum->has_cut_gaps |= own->has_cut_gaps;
    sum->gaps.has_capped_stall |= own->gaps.has_capped_stall;
    sum->gaps.longest_ns = fmax(sum->gaps.longest_ns, own->gaps.longest_ns);
    sum->edges.most_steps = WP_MAX(sum->edges.most_steps, own->edges.most_steps);
    if (own->slowest_ns > sum->slowest_ns) {
        sum->slowest_ns = own->slowest_ns;
        sum->slowest_origin = own->slowest_origin;
    }
    if (sum->phases.count == 0)
        keep_phases(&sum->phases, &own->phases, arena);
    for (size_t t = 0; t < own->tracks.count; t++)
        (void)WP_ARENA_PUSH(arena, &sum->tracks, own->tracks.items[t]);
}

void wp_add_host_totals(struct wp_host_totals *sum, const struct wp_host_totals *own)
{
    sum->name = own->name;
    sum->over_idle_ns += own->over_idle_ns;
    sum->own_ns += own->own_ns;
    sum->stalls += own->stalls;
    sum->is_scope |= own->is_scope;
    sum->is_operator |= own->is_operator;
    sum->manages_memory |= own->manages_memory;
    sum->waits_for_pageable |= own->waits_for_pageable;
}

void wp_finish_totals(struct wp_timeline_totals *totals, const struct wp_profile *profile)
{
    totals->gpu_count = fmax(totals->gpu_count, 1);
    totals->set_apart.start_up_ns /= totals->gpu_count;
    totals->set_apart.warm_up_ns /= totals->gpu_count;
    totals->set_apart.pauses_ns /= totals->gpu_count;
    totals->set_apart.resting_ns /= totals->gpu_count;
    totals->set_apart.shutdown_ns /= totals->gpu_count;
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++)
        totals->launches[l].overlapped_ns =
            fmin(totals->launches[l].overlapped_ns, totals->launches[l].total_ns);
    for (size_t t = 0; t < totals->tracks.count; t++) {
        struct wp_rank_track *track = &totals->tracks.items[t];
        track->host = profile->ranks.items[wp_rank_index(profile, track->rank)].host;
    }
}

static void carry_phase(struct wp_digest_stream *stream, struct wp_phase *phase)
{
    double *const numbers[] = {&phase->from_ns,       &phase->to_ns,        &phase->kernel_count,
                               &phase->short_gaps_ns, &phase->step_kernels, &phase->step_ns};
    for (size_t i = 0; i < WP_COUNT(numbers); i++)
        wp_carry_double(stream, numbers[i]);
    wp_carry_kernel(stream, &phase->kernel, false);
    WP_CARRY_BELOW(stream, phase->step_count, UINT32_MAX);
    size_t count = WP_MIN(phase->step_count, 1);
    double *starts_ns = wp_carry_list(stream, phase->step_starts_ns, &count, sizeof *starts_ns);
    wp_require(stream, count == WP_MIN(phase->step_count, 1) || stream->lacks_memory);
    wp_carry_doubles(stream, starts_ns, count);
    phase->step_starts_ns = starts_ns;
}

static void carry_name(struct wp_digest_stream *stream, struct wp_host_totals *own)
{
    wp_carry_text(stream, &own->name);
    wp_require(stream, own->name || stream->lacks_memory);
    wp_carry_double(stream, &own->over_idle_ns);
    wp_carry_double(stream, &own->own_ns);
    wp_carry_double(stream, &own->stalls);
    wp_carry_bool(stream, &own->is_scope);
    wp_carry_bool(stream, &own->is_operator);
    wp_carry_bool(stream, &own->manages_memory);
    wp_carry_bool(stream, &own->waits_for_pageable);
}

static void carry_track(struct wp_digest_stream *stream, struct wp_rank_track *track)
{
    wp_carry_rank(stream, &track->rank);
    wp_carry_uint32(stream, &track->gpu);
    wp_carry_queue(stream, &track->queue, false);
    wp_carry_time(stream, &track->start_ns);
    wp_carry_time(stream, &track->end_ns);
    wp_require(stream, track->start_ns != WP_NO_TIME && track->end_ns != WP_NO_TIME);
    wp_carry_double(stream, &track->compute_ns);
    wp_carry_uint32(stream, &track->step_count);
}

void wp_carry_totals(struct wp_digest_stream *stream, struct wp_timeline_totals *totals)
{
    for (size_t i = 0; i < WP_COUNT(ADDED); i++)
        wp_carry_double(stream, number_at(totals, ADDED[i]));
    wp_carry_bool(stream, &totals->has_cut_gaps);
    wp_carry_bool(stream, &totals->gaps.has_capped_stall);
    wp_carry_double(stream, &totals->gaps.longest_ns);
    WP_CARRY_BELOW(stream, totals->edges.most_steps, UINT32_MAX);
    wp_carry_double(stream, &totals->slowest_ns);
    wp_carry_origin(stream, &totals->slowest_origin);
    wp_carry_bool(stream, &totals->phases.has_marked_steps);
    WP_CARRY_BELOW(stream, totals->phases.count, WP_MAX_PHASES + 1);
    for (size_t p = 0; p < totals->phases.count; p++)
        carry_phase(stream, &totals->phases.items[p]);
    WP_CARRY_LIST(stream, totals->gaps.names, totals->gaps.name_count);
    for (size_t i = 0; i < totals->gaps.name_count; i++)
        carry_name(stream, &totals->gaps.names[i]);
    WP_CARRY_ARRAY(stream, &totals->tracks);
    for (size_t t = 0; t < totals->tracks.count; t++)
        carry_track(stream, &totals->tracks.items[t]);
    totals->has_timeline = totals->tracks.count > 0;
}
