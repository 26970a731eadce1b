#include "analysis/counter_stats.h"

#include <math.h>

struct sum {
    double value, count;
};

struct job {
    const struct wp_selection *selection;
    enum wp_simd simd;
    const uint32_t *kernel_indexes; /* in the top list, of each selected dispatch's kernel */
    struct wp_counter_row *rows;
    struct sum *sums; /* for each worker and kernel */
};

static size_t stride_of(size_t kernel_count)
{
    return kernel_count + WP_THREADS_APART / sizeof(struct sum);
}

static wp_status add_up_counter(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    const struct job *job = user_data;
    const struct wp_selection *selection = job->selection;
    size_t kernel_count = selection->profile->kernels.keys.count;
    const struct wp_counter_source *source = selection->profile->counters.items[index].first;
    struct wp_counter_row *row = &job->rows[index];
    struct sum *sums = job->sums + worker * stride_of(kernel_count);
    (void)err;
    if (!source)
        return WP_OK;
    struct wp_accumulator accumulator;
    wp_accumulator_start(&accumulator);
    memset(sums, 0, kernel_count * sizeof *sums);
    for (size_t first = 0; first < selection->count; first += WP_MAX_LOADED) {
        double values[WP_MAX_LOADED];
        size_t count = WP_MIN(selection->count - first, WP_MAX_LOADED);
        wp_load_counter(job->simd, selection, source, first, count, values);
        wp_accumulator_add(job->simd, &accumulator, values, count);
        const uint32_t *kernels = job->kernel_indexes + first;
        for (size_t i = 0; i < count; i++) {
            if (isnan(values[i]))
                continue;
            sums[kernels[i]].value += values[i];
            sums[kernels[i]].count++;
        }
    }
    row->all = wp_accumulator_finish(&accumulator);
    for (size_t k = 0; k < kernel_count; k++)
        row->means[k] = sums[k].count > 0 ? sums[k].value / sums[k].count : NAN;
    return WP_OK;
}

static void mark_dead(const struct wp_selection *selection, const struct wp_false_zeros *zeros,
                      struct wp_counter_row *rows)
{
    struct wp_dead_counters dead = wp_dead_counters(zeros, selection);
    for (size_t c = 0; dead.counted_nothing && c < selection->profile->counters.count; c++)
        rows[c].is_dead = rows[c].all.max == 0;
    for (wp_basis failed = dead.in_all; failed != 0; failed &= failed - 1)
        rows[wp_first_failed(zeros, failed)->counter].is_dead = true;
}

wp_status wp_counter_stats(const struct wp_selection *part, const struct wp_screening *screening,
                           struct wp_host_cpu cpu, struct wp_arena *arena,
                           struct wp_counter_stats *stats, struct wp_error *err)
{
    struct wp_selection sound;
    WP_TRY(wp_sound_part(screening, part, arena, &sound, err));
    const struct wp_selection *selection = &sound;
    const struct wp_profile *profile = selection->profile;
    size_t kernel_count = profile->kernels.keys.count;
    uint32_t *kernel_indexes = WP_NEW(arena, uint32_t, selection->count);
    struct job job = {.selection = selection,
                      .simd = cpu.simd,
                      .kernel_indexes = kernel_indexes,
                      .rows = WP_NEW(arena, struct wp_counter_row, profile->counters.count),
                      .sums = WP_NEW(arena, struct sum, cpu.threads * stride_of(kernel_count))};
    WP_TRY_ALLOC(kernel_indexes && job.rows && job.sums, err);
    for (size_t i = 0; i < selection->count; i++)
        kernel_indexes[i] =
            profile->kernel_order[wp_launch_config_of(profile, wp_selected(selection, i))->kernel];
    for (size_t c = 0; c < profile->counters.count; c++) {
        job.rows[c].name = profile->counters.items[c].name;
        if (!profile->counters.items[c].first)
            continue;
        job.rows[c].means = WP_NEW(arena, double, kernel_count);
        WP_TRY_ALLOC(job.rows[c].means, err);
    }
    WP_TRY(wp_parallel_for(cpu.threads, profile->counters.count, add_up_counter, &job, err));
    mark_dead(selection, &screening->zeros, job.rows);
    *stats = (struct wp_counter_stats){job.rows, 0};
    for (size_t c = 0; c < profile->counters.count; c++)
        if (job.rows[c].all.count > 0)
            job.rows[stats->count++] = job.rows[c];
    return WP_OK;
}
