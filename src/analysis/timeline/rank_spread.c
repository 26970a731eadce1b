#include "analysis/timeline/rank_spread.h"

#include <math.h>

#include "analysis/timeline/timeline.h"
#include "base/statistics.h"

static void add_dispatches(const struct wp_selection *selection, struct wp_rank_row *rows)
{
    const struct wp_profile *profile = selection->profile;
    for (size_t i = 0, r = 0; i < selection->count; r++) {
        size_t end = rows[r].rank->dispatches.first + rows[r].rank->dispatches.count;
        double count = 0;
        double sum_ns = 0;
        bool has_time = false;
        for (; i < selection->count && wp_selected(selection, i) < end; i++) {
            size_t dispatch = wp_selected(selection, i);
            double duration_ns = profile->dispatches.duration_ns[dispatch];
            count += wp_dispatch_weight(&profile->dispatches, dispatch);
            sum_ns += isnan(duration_ns) ? 0 : duration_ns;
            has_time |= !isnan(duration_ns);
        }
        rows[r].dispatch_count = count;
        rows[r].measures_ns[WP_RANK_KERNEL_SUM] = has_time ? sum_ns : NAN;
    }
}

static struct wp_spread spread_of(const struct wp_rank_spread *ranks, size_t measure,
                                  enum wp_simd simd, double *values, uint64_t *scratch)
{
    for (size_t r = 0; r < ranks->count; r++)
        values[r] = ranks->rows[r].measures_ns[measure];
    struct wp_summary summary = wp_summarize(simd, values, ranks->count);
    double quartiles[3];
    wp_quartiles(simd, values, ranks->count, summary, scratch, quartiles);
    struct wp_spread spread = {summary.min, quartiles[1], summary.mean, summary.max, NULL, NULL};
    for (size_t r = ranks->count; r-- > 0;) {
        spread.lowest = values[r] == summary.min ? ranks->rows[r].rank : spread.lowest;
        spread.highest = values[r] == summary.max ? ranks->rows[r].rank : spread.highest;
    }
    return spread;
}

wp_status wp_rank_spread(const struct wp_selection *selection, const struct wp_timeline *timeline,
                         struct wp_host_cpu cpu, struct wp_arena *arena,
                         struct wp_rank_spread *spread, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_rank_row *rows = WP_NEW(arena, struct wp_rank_row, profile->ranks.count);
    double *values = WP_NEW(arena, double, profile->ranks.count);
    uint64_t *scratch = WP_NEW(arena, uint64_t, 2 * profile->ranks.count);
    if (!rows || !values || !scratch)
        return wp_fail_memory(err);
    for (size_t r = 0; r < profile->ranks.count; r++) {
        rows[r].rank = &profile->ranks.items[r];
        for (size_t m = 0; m < WP_RANK_MEASURES; m++)
            rows[r].measures_ns[m] = NAN;
    }
    add_dispatches(selection, rows);
    for (const struct wp_time_split *split = timeline->splits;
         split < timeline->splits + timeline->count; split++) {
        double *measures_ns = rows[split->rank - profile->ranks.items].measures_ns;
        measures_ns[WP_RANK_WALL] = split->wall_ns;
        for (size_t use = 0; use < WP_USES; use++)
            measures_ns[use] = fmax(measures_ns[use], 0) + split->uses_ns[use];
    }
    *spread = (struct wp_rank_spread){.rows = rows};
    for (size_t r = 0; r < profile->ranks.count; r++)
        if (rows[r].dispatch_count > 0)
            rows[spread->count++] = rows[r];
    for (size_t m = 0; m < WP_RANK_MEASURES; m++)
        spread->spreads[m] = spread_of(spread, m, cpu.simd, values, scratch);
    return WP_OK;
}
