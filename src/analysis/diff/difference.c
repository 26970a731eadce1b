#include "analysis/diff/difference.h"

#include <math.h>

#include "analysis/diff/difference_gpus.h"
#include "analysis/diff/difference_traits.h"
#include "analysis/diff/model/operator_changes.h"
#include "analysis/diff/model/step_matches.h"
#include "analysis/diff/model/step_verdicts.h"
#include "analysis/diff/verdicts.h"
#include "base/order.h"

static void measure_change(const struct wp_difference *difference, struct wp_kernel_change *change)
{
    for (size_t side = 0; side < WP_SIDES; side++) {
        const wp_kernel_rows *rows = &change->match->rows[side];
        change->loads[side] = rows->count > 0 ? wp_slowest_load(&difference->places[side], rows)
                                              : (struct wp_load){.time_ns = NAN, .count = NAN};
        change->counts[side] = change->loads[side].count;
        change->times_ns[side] = change->loads[side].time_ns;
    }
    change->part_ns = fmax(change->times_ns[WP_AFTER], 0) - fmax(change->times_ns[WP_BEFORE], 0);
    change->expected_ns = NAN;
}

static void split_wall(struct wp_difference *difference, size_t side)
{
    const struct wp_kernel_stats *kernels = difference->sides[side].kernels;
    const struct wp_places *places = &difference->places[side];
    const double *uses_ns = places->uses_ns;
    /* The runtime's kernels for copying have rows of their own. */
    double copies_ns = uses_ns[WP_USE_COPIES];
    for (const struct wp_kernel_row *row = kernels->rows; row < kernels->rows + kernels->count;
         row++)
        if (places->selection->profile->kernel_kinds[row->kernel] >= WP_KERNEL_COPY)
            copies_ns -= fmax(wp_load_at(places, row, places->slowest.place).time_ns, 0);
    difference->parts_ns[WP_PART_COPIES][side] = fmax(copies_ns, 0);
    difference->parts_ns[WP_PART_IDLE][side] = uses_ns[WP_USE_IDLE];
    difference->parts_ns[WP_PART_UNKNOWN][side] =
        uses_ns[WP_USE_UNRECORDED] + uses_ns[WP_USE_FILTERED];
}

/* Finds the parts that, with the kernels, add up to the total. */
static void split_total(struct wp_difference *difference, size_t side)
{
    if (difference->is_of_wall_time)
        split_wall(difference, side);
    double rest_ns = difference->totals_ns[side];
    for (size_t p = 0; p < WP_PARTS; p++)
        rest_ns -= difference->parts_ns[p][side];
    for (size_t i = 0; i < difference->count; i++)
        rest_ns -= fmax(difference->changes[i].times_ns[side], 0);
    bool has_waited = rest_ns > 0 && difference->places[side].used_count > 1;
    if (fabs(rest_ns) >= 0.5)
        difference->parts_ns[has_waited ? WP_PART_WAITING : WP_PART_OVERLAP][side] = rest_ns;
}

static wp_status find_totals(struct wp_difference *difference, bool may_use_wall_time,
                             struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_side *sides = difference->sides;
    struct wp_timeline timelines[WP_SIDES] = {{0}};
    bool is_by_gpu = wp_has_whole_timeline(sides[WP_BEFORE].selection->profile) &&
                     wp_has_whole_timeline(sides[WP_AFTER].selection->profile);
    difference->is_of_wall_time = may_use_wall_time && is_by_gpu;
    for (size_t side = 0; side < WP_SIDES && difference->is_of_wall_time; side++) {
        WP_TRY(wp_timeline(sides[side].selection, arena, &timelines[side], err));
        difference->is_of_wall_time = timelines[side].count > 0;
    }
    for (size_t side = 0; side < WP_SIDES; side++) {
        WP_TRY(wp_find_places(sides[side].selection, is_by_gpu,
                              difference->is_of_wall_time ? &timelines[side] : NULL, arena,
                              &difference->places[side], err));
        difference->totals_ns[side] = difference->places[side].total_ns;
    }
    return WP_OK;
}

/*
 * Finds a kernel that matters and has no time at all on one side. Only the other side tells how
 * much is lost with it.
 */
static struct wp_mismatch find_untimed_kernel(const struct wp_difference *difference,
                                              const struct wp_losses losses[WP_SIDES])
{
    for (size_t i = 0; i < difference->count; i++) {
        const struct wp_kernel_change *change = &difference->changes[i];
        for (size_t side = 0; side < WP_SIDES; side++) {
            double share = change->times_ns[1 - side] / difference->totals_ns[1 - side];
            if (change->counts[side] > 0 && isnan(change->times_ns[side]) &&
                share > WP_BETWEEN_RUNS)
                return (struct wp_mismatch){WP_MISMATCH_UNTIMED, &losses[side], &losses[1 - side],
                                            fmin(share, 1), 0};
        }
    }
    return (struct wp_mismatch){WP_COMPARABLE};
}

static struct wp_mismatch find_lost_steps(const struct wp_step_changes *steps,
                                          const struct wp_losses losses[WP_SIDES])
{
    /* Runs of different lengths cannot show each other that a rank stopped early. */
    for (size_t side = 0; steps->is_weighted && side < WP_SIDES; side++)
        if (wp_has_uneven_ranks(&losses[side], &losses[1 - side]))
            return (struct wp_mismatch){WP_MISMATCH_UNEVEN, &losses[side], &losses[1 - side],
                                        (double)losses[side].min_of_a_rank,
                                        (double)losses[side].max_of_a_rank};
    if (steps->cut_side != WP_SIDES)
        return (struct wp_mismatch){WP_MISMATCH_CUT_STEP, &losses[steps->cut_side],
                                    &losses[1 - steps->cut_side], NAN, NAN};
    if (steps->lacking_kind != WP_STEP_KINDS)
        return (struct wp_mismatch){WP_MISMATCH_STEP_KIND, &losses[WP_AFTER], &losses[WP_BEFORE],
                                    NAN, NAN};
    return (struct wp_mismatch){WP_COMPARABLE};
}

static wp_status find_mismatch(struct wp_difference *difference, struct wp_arena *arena,
                               struct wp_error *err)
{
    struct wp_mismatch *mismatch = &difference->mismatch;
    struct wp_losses *losses = WP_NEW(arena, struct wp_losses, WP_SIDES);
    WP_TRY_ALLOC(losses, err);
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_runs *runs = difference->sides[side].runs;
        WP_TRY(wp_find_losses(difference->sides[side].selection, side, &losses[side], err));
        for (size_t i = 0; runs && i < runs->runs.count && mismatch->kind == WP_COMPARABLE; i++)
            *mismatch = wp_compare_losses(&losses[side], &runs->runs.items[i].losses);
    }
    if (mismatch->kind == WP_COMPARABLE)
        *mismatch = wp_compare_losses(&losses[WP_BEFORE], &losses[WP_AFTER]);
    if (mismatch->kind == WP_COMPARABLE)
        *mismatch = find_untimed_kernel(difference, losses);
    if (mismatch->kind == WP_COMPARABLE)
        *mismatch = find_lost_steps(&difference->steps, losses);
    return WP_OK;
}

static int by_falling_part(const void *left, const void *right)
{
    const struct wp_kernel_change *a = left;
    const struct wp_kernel_change *b = right;
    return fabs(a->part_ns) != fabs(b->part_ns) ? WP_ORDER(fabs(b->part_ns), fabs(a->part_ns))
                                                : WP_ORDER(a->match, b->match);
}

wp_status wp_difference_prepare(const struct wp_catalogue *catalogue, struct wp_intern *counters,
                                struct wp_error *err)
{
    return wp_want_trait_counters(catalogue, counters, err);
}

wp_status wp_difference(const struct wp_side sides[WP_SIDES],
                        const struct wp_difference_options *options, struct wp_arena *arena,
                        struct wp_difference *difference, struct wp_error *err)
{
    const struct wp_kernel_stats *const stats[] = {sides[WP_BEFORE].kernels,
                                                   sides[WP_AFTER].kernels};
    wp_matches matches;
    *difference = (struct wp_difference){{sides[WP_BEFORE], sides[WP_AFTER]},
                                         .noise = {WP_TOO_FEW, .margin_ns = NAN}};
    WP_TRY(find_totals(difference, options->may_use_wall_time, arena, err));
    WP_TRY(wp_match_kernels(stats, &options->pairs, arena, &matches, err));
    difference->changes = WP_NEW(arena, struct wp_kernel_change, matches.count);
    WP_TRY_ALLOC(difference->changes, err);
    for (; difference->count < matches.count; difference->count++) {
        struct wp_kernel_change *change = &difference->changes[difference->count];
        change->match = &matches.items[difference->count];
        measure_change(difference, change);
    }
    wp_sort(difference->changes, difference->count, sizeof *difference->changes, by_falling_part);
    for (size_t side = 0; side < WP_SIDES; side++)
        split_total(difference, side);
    WP_TRY(wp_match_steps(difference, arena, err));
    WP_TRY(find_mismatch(difference, arena, err));
    WP_TRY(wp_give_verdicts(difference, options->cpu.simd, err));
    WP_TRY(wp_judge_steps(difference, arena, err));
    WP_TRY(wp_compare_operators(difference, arena, err));
    WP_TRY(wp_find_traits(difference, options, arena, err));
    return wp_compare_gpus(difference, arena, err);
}

static wp_status sum_up_side(const struct wp_places *places, const wp_kernel_rows *rows,
                             uint32_t place, const struct wp_device *device, struct wp_host_cpu cpu,
                             struct wp_arena *arena, struct wp_match_side *side,
                             struct wp_error *err)
{
    *side = (struct wp_match_side){rows->items[0], *rows, rows->items[0]->dispatches};
    if (rows->count > 1)
        WP_TRY(wp_launches_at(places, rows, WP_NONE, arena, &side->everywhere, err));
    struct wp_selection there = side->everywhere;
    struct wp_kernel_stats stats;
    if (places->used_count > 1) {
        WP_TRY(wp_launches_at(places, rows, place, arena, &there, err));
        WP_TRY(wp_kernel_stats(&there, WP_BY_KERNEL, device, cpu, arena, &stats, err));
        side->kernels = (wp_kernel_rows){0};
        for (size_t r = 0; r < stats.count; r++)
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &side->kernels, &stats.rows[r]), err);
        side->whole = stats.count > 0 ? stats.rows : NULL;
    }
    if (side->kernels.count <= 1)
        return WP_OK;
    WP_TRY(wp_group_stats(&there, WP_BY_KERNEL, (struct wp_groups){.count = 1, .parts = &there},
                          device, cpu, arena, &stats, err));
    side->whole = stats.rows;
    return WP_OK;
}

wp_status wp_sides_of_match(const struct wp_difference *difference,
                            const struct wp_kernel_change *change, struct wp_host_cpu cpu,
                            struct wp_arena *arena, struct wp_match_side sides[WP_SIDES],
                            struct wp_error *err)
{
    for (size_t side = 0; side < WP_SIDES; side++) {
        const wp_kernel_rows *rows = &change->match->rows[side];
        sides[side] = (struct wp_match_side){0};
        if (rows->count > 0)
            WP_TRY(sum_up_side(&difference->places[side], rows, change->loads[side].place,
                               difference->sides[side].kernels->device, cpu, arena, &sides[side],
                               err));
    }
    return WP_OK;
}

uint32_t wp_number_in_base(const struct wp_difference *difference, const struct wp_kernel_row *row)
{
    const struct wp_side *base = &difference->sides[WP_BEFORE];
    const struct wp_profile *profile = base->selection->profile;
    uint32_t id =
        wp_intern_find(base->runs ? &base->runs->names : &profile->kernels, wp_name_of_row(row));
    if (base->runs)
        return id < base->runs->numbered_count ? id : WP_NONE;
    return id == WP_NONE ? WP_NONE : profile->kernel_order[id];
}
