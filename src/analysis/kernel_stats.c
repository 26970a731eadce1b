#include "analysis/kernel_stats.h"

#include <math.h>
#include <stdlib.h>

#include "base/statistics.h"

enum {
    DISPATCHES_FOR_A_THREAD = 50000
};

struct timing {
    struct wp_kernel_row *rows;
    enum wp_simd simd;
    WP_ARRAY(double) durations_ns[WP_MAX_THREADS];
    WP_ARRAY(uint64_t) scratch[WP_MAX_THREADS];
};

static wp_status take_times(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct timing *timing = user_data;
    struct wp_kernel_row *row = &timing->rows[index];
    const struct wp_selection *part = &row->dispatches;
    enum wp_simd simd = timing->simd;
    WP_TRY_ALLOC(WP_RESERVE(&timing->durations_ns[worker], part->count) &&
                     WP_RESERVE(&timing->scratch[worker], 2 * part->count),
                 err);
    double *durations_ns = timing->durations_ns[worker].items;
    uint64_t *scratch = timing->scratch[worker].items;
    for (size_t i = 0; i < part->count; i++)
        durations_ns[i] = part->profile->dispatches.duration_ns[part->dispatches[i]];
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
    struct timing timing = {.rows = rows, .simd = cpu.simd};
    wp_status status =
        wp_parallel_for(WP_MIN(cpu.threads, selection->count / DISPATCHES_FOR_A_THREAD + 1),
                        groups.count, take_times, &timing, err);
    for (size_t w = 0; w < cpu.threads; w++) {
        free(timing.durations_ns[w].items);
        free(timing.scratch[w].items);
    }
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
