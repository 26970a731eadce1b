#include "analysis/kernel_stats.h"

#include <math.h>
#include <stdlib.h>

#include "base/statistics.h"

enum {
    DISPATCHES_FOR_A_THREAD = 50000,
    CACHED_DURATIONS = 32768
};

struct timing {
    const struct wp_selection *selection;
    struct wp_kernel_row *rows;
    size_t row_count, share_count;
    enum wp_simd simd;
    double *durations_ns; /* those of one row after those of another */
    size_t *firsts;       /* of each row, among those */
    size_t *cursors;      /* by share and row: its next dispatch */
    WP_ARRAY(uint64_t) scratch[WP_MAX_THREADS];
};

/*
 * A row's dispatches lie all over the profile, so going row by row would read each cache line many
 * times. This lets all rows take theirs from one stretch before it goes on to the next.
 */
static wp_status gather_share(void *user_data, size_t worker, size_t share, struct wp_error *err)
{
    const struct timing *timing = user_data;
    const struct wp_selection *selection = timing->selection;
    const double *all_ns = selection->profile->dispatches.duration_ns;
    size_t *cursors = timing->cursors + share * timing->row_count;
    size_t at = selection->count * share / timing->share_count;
    size_t end = selection->count * (share + 1) / timing->share_count;
    (void)worker, (void)err;
    for (size_t g = 0; at < end && g < timing->row_count; g++)
        cursors[g] = wp_selected_before(&timing->rows[g].dispatches, wp_selected(selection, at));
    while (at < end) {
        at = WP_MIN(at + CACHED_DURATIONS + 16 * timing->row_count, end);
        size_t last = wp_selected(selection, at - 1);
        for (size_t g = 0; g < timing->row_count; g++) {
            const struct wp_selection part = timing->rows[g].dispatches;
            double *durations_ns = timing->durations_ns + timing->firsts[g];
            size_t i = cursors[g];
            for (; i < part.count && part.dispatches[i] <= last; i++)
                durations_ns[i] = all_ns[part.dispatches[i]];
            cursors[g] = i;
        }
    }
    return WP_OK;
}

static wp_status take_times(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct timing *timing = user_data;
    struct wp_kernel_row *row = &timing->rows[index];
    const struct wp_selection *part = &row->dispatches;
    enum wp_simd simd = timing->simd;
    WP_TRY_ALLOC(WP_RESERVE(&timing->scratch[worker], 2 * part->count), err);
    const double *durations_ns = timing->durations_ns + timing->firsts[index];
    uint64_t *scratch = timing->scratch[worker].items;
    struct wp_summary summary = wp_summarize(simd, durations_ns, part->count);
    double quartiles[3];
    wp_quartiles(simd, durations_ns, part->count, summary, scratch, quartiles);
    row->total_ns = summary.sum;
    row->mean_ns = summary.mean;
    row->median_ns = quartiles[1];
    row->min_ns = summary.min;
    row->max_ns = summary.max;
    return WP_OK;
}

static wp_status time_rows(struct timing *timing, struct wp_arena *scratch, struct wp_error *err)
{
    size_t shares = timing->share_count;
    timing->firsts = WP_NEW(scratch, size_t, timing->row_count + 1);
    timing->cursors = WP_NEW(scratch, size_t, shares * timing->row_count);
    WP_TRY_ALLOC(timing->firsts && timing->cursors, err);
    for (size_t g = 0; g < timing->row_count; g++)
        timing->firsts[g + 1] = timing->firsts[g] + timing->rows[g].dispatches.count;
    timing->durations_ns = WP_NEW(scratch, double, timing->firsts[timing->row_count]);
    WP_TRY_ALLOC(timing->durations_ns, err);
    WP_TRY(wp_parallel_for(shares, shares, gather_share, timing, err));
    return wp_parallel_for(shares, timing->row_count, take_times, timing, err);
}

/*
 * Corrects a row whose dispatches stand for many each, as in a file of totals. These give no
 * median.
 */
static void take_totals(struct wp_kernel_row *row)
{
    const struct wp_dispatches *all = &row->dispatches.profile->dispatches;
    row->count = 0;
    row->min_ns = row->max_ns = NAN;
    for (size_t i = 0; i < row->dispatches.count; i++) {
        size_t d = row->dispatches.dispatches[i];
        bool is_single = wp_dispatch_weight(all, d) == 1;
        row->count += wp_dispatch_weight(all, d);
        row->min_ns = fmin(row->min_ns, is_single ? all->duration_ns[d] : all->totals[d].min_ns);
        row->max_ns = fmax(row->max_ns, is_single ? all->duration_ns[d] : all->totals[d].max_ns);
        row->median_ns = is_single ? row->median_ns : NAN;
    }
    row->mean_ns = row->total_ns / row->count;
}

static void take_occupancy(const struct wp_device *device, const struct wp_launch_config *launch,
                           struct wp_kernel_row *row)
{
    struct wp_demand demand;
    if (!wp_launch_demand(device, launch, &demand))
        return;
    struct wp_occupancy occupancy = wp_occupancy(device->core, demand);
    if (row->lowest.groups == 0 || occupancy.percent < row->lowest.percent)
        row->lowest = occupancy;
    demand.vgprs *= 2;
    double if_doubled = wp_register_quality_of(device, launch->kernel) == WP_REGISTERS_MAYBE_HALVED
                            ? wp_occupancy(device->core, demand).percent
                            : 0;
    row->occupancy_percent = (struct wp_extent){
        fmin(row->occupancy_percent.min, if_doubled > 0 ? if_doubled : occupancy.percent),
        fmax(row->occupancy_percent.max, occupancy.percent)};
}

static void take_launch(const struct wp_device *device, const struct wp_launch_config *launch,
                        struct wp_kernel_row *row)
{
    take_occupancy(device, launch, row);
    const uint32_t *order = row->dispatches.profile->kernel_order;
    if (row->kernel == WP_NONE || order[launch->kernel] < order[row->kernel])
        row->kernel = launch->kernel;
    for (size_t f = 0; f < WP_LAUNCH_FIELD_COUNT; f++) {
        double value = wp_launch_field_value(launch, (enum wp_launch_field)f);
        row->launch[f] =
            (struct wp_extent){fmin(row->launch[f].min, value), fmax(row->launch[f].max, value)};
    }
}

static void take_launches(const struct wp_profile *profile, const struct wp_device *device,
                          const struct wp_groups *groups, struct wp_kernel_row *rows)
{
    for (size_t g = 0; g < groups->count; g++) {
        rows[g].kernel = WP_NONE;
        rows[g].occupancy_percent = (struct wp_extent){NAN, NAN};
        for (size_t f = 0; f < WP_LAUNCH_FIELD_COUNT; f++)
            rows[g].launch[f] = (struct wp_extent){NAN, NAN};
        for (size_t i = 0; !groups->of_config && i < groups->parts[g].count; i++)
            take_launch(device, wp_launch_config_of(profile, groups->parts[g].dispatches[i]),
                        &rows[g]);
    }
    for (size_t id = 0; groups->of_config && id < profile->launch_configs.keys.count; id++)
        if (groups->of_config[id] != WP_NONE)
            take_launch(device, wp_launch_config_at(profile, id), &rows[groups->of_config[id]]);
}

/* Ties fall as they do in the profile's top list. */
static int by_falling_total(const void *left, const void *right)
{
    const struct wp_kernel_row *a = left;
    const struct wp_kernel_row *b = right;
    if (fmax(a->total_ns, 0) != fmax(b->total_ns, 0))
        return WP_ORDER(fmax(b->total_ns, 0), fmax(a->total_ns, 0));
    const uint32_t *order = a->dispatches.profile->kernel_order;
    if (a->kernel != b->kernel)
        return WP_ORDER(order[a->kernel], order[b->kernel]);
    return WP_ORDER(a->dispatches.dispatches[0], b->dispatches.dispatches[0]);
}

wp_status wp_kernel_stats(const struct wp_selection *selection, enum wp_grouping by,
                          const struct wp_device *device, struct wp_host_cpu cpu,
                          struct wp_arena *arena, struct wp_kernel_stats *stats,
                          struct wp_error *err)
{
    struct wp_groups groups;
    WP_TRY(wp_group_on_threads(selection, by, cpu.threads, arena, &groups, err));
    return wp_group_stats(selection, by, groups, device, cpu, arena, stats, err);
}

wp_status wp_group_stats(const struct wp_selection *selection, enum wp_grouping by,
                         struct wp_groups groups, const struct wp_device *device,
                         struct wp_host_cpu cpu, struct wp_arena *arena,
                         struct wp_kernel_stats *stats, struct wp_error *err)
{
    struct wp_kernel_row *rows = WP_NEW(arena, struct wp_kernel_row, groups.count);
    WP_TRY_ALLOC(rows, err);
    for (size_t g = 0; g < groups.count; g++)
        rows[g] = (struct wp_kernel_row){.range = groups.names ? groups.names[g] : NULL,
                                         .dispatches = groups.parts[g],
                                         .count = (double)groups.parts[g].count};
    struct timing timing = {
        .selection = selection,
        .rows = rows,
        .row_count = groups.count,
        .share_count =
            WP_MIN(cpu.threads, selection->count / (DISPATCHES_FOR_A_THREAD + groups.count) + 1),
        .simd = cpu.simd};
    struct wp_arena scratch = {0};
    wp_status status = time_rows(&timing, &scratch, err);
    wp_arena_free(&scratch);
    for (size_t w = 0; w < cpu.threads; w++)
        free(timing.scratch[w].items);
    WP_TRY(status);
    double total_ns = 0;
    for (size_t g = 0; g < groups.count; g++) {
        if (selection->profile->dispatches.totals)
            take_totals(&rows[g]);
        total_ns += fmax(rows[g].total_ns, 0);
    }

    *stats = (struct wp_kernel_stats){.rows = rows,
                                      .count = groups.count,
                                      .total_ns = total_ns > 0 ? total_ns : NAN,
                                      .by = by,
                                      .device = device};
    for (size_t g = 0; g < groups.count; g++)
        rows[g].percent = 100 * rows[g].total_ns / stats->total_ns;
    take_launches(selection->profile, device, &groups, rows);
    wp_sort(rows, groups.count, sizeof *rows, by_falling_total);
    return WP_OK;
}
