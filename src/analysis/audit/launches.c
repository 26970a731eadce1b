#include "analysis/audit/launches.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/kernel_stats.h"
#include "analysis/thresholds.h"
#include "base/statistics.h"
#include "model/counters/counter_name.h"

#define WAVE_COUNTER "SQ_WAVES"
#define CYCLE_COUNTER "GRBM_GUI_ACTIVE"

enum {
    MAX_THREADS = 16,
    DISPATCHES_FOR_A_THREAD = 20000
};

static const struct compared {
    const char *name;
    bool counts_cycles;
    bool warms_up; /* it is higher in a first launch, which finds the caches cold */
} COMPARED[] = {{.name = WAVE_COUNTER},
                {.name = "SQ_INSTS_VALU"},
                {CYCLE_COUNTER, .counts_cycles = true},
                {.name = "TCC_REQ"},
                {"TCC_EA0_RDREQ", .warms_up = true},
                {"FETCH_SIZE", .warms_up = true}};

/* The dispatches of one launch shape, with scratch memory for their values. */
struct shape {
    const struct wp_device *device;
    enum wp_simd simd;
    const struct wp_selection *part;
    const struct wp_launch_config *launch;
    double *values, *durations_ns;
    uint64_t *scratch;
};

/* The shapes of the kernels that may have a fault. */
struct suspects {
    const struct wp_device *device;
    struct wp_host_cpu cpu;
    struct wp_arena arena;
    bool *is_suspect;          /* by kernel */
    struct wp_extent *extents; /* by launch config */
    struct wp_groups shapes;
    struct shape_memory {
        WP_ARRAY(double) values;
        WP_ARRAY(uint64_t) scratch;
    } memory[MAX_THREADS];
    struct wp_outlier *outliers; /* by dispatch */
};

wp_status wp_compared_counters(struct wp_intern *counters, struct wp_error *err)
{
    for (size_t i = 0; i < WP_COUNT(COMPARED); i++) {
        struct wp_span name = wp_span_of(COMPARED[i].name);
        WP_TRY(wp_counter_set_add(counters, name, "", err));
        WP_TRY(wp_counter_set_add(counters, name, "_sum", err));
    }
    return WP_OK;
}

/* Reads a counter into `shape->values`. Returns false if the profile lacks it. */
static bool load(const struct shape *shape, const char *name)
{
    const struct wp_profile *profile = shape->part->profile;
    uint32_t counter = wp_profile_counter_or_sum(profile, wp_span_of(name));
    for (size_t first = 0; counter != WP_NONE && first < shape->part->count; first += WP_MAX_LOADED)
        wp_load_counter(shape->simd, shape->part, profile->counters.items[counter].first, first,
                        WP_MIN(shape->part->count - first, WP_MAX_LOADED), shape->values + first);
    return counter != WP_NONE;
}

static double median_of(const struct shape *shape, const double *values, struct wp_summary *summary)
{
    double quartiles[3];
    *summary = wp_summarize(shape->simd, values, shape->part->count);
    wp_quartiles(shape->simd, values, shape->part->count, *summary, shape->scratch, quartiles);
    return quartiles[1];
}

static double waves_of_grid(const struct wp_launch_config *launch, double wave_size)
{
    return ceil((double)launch->grid / launch->workgroup) * ceil(launch->workgroup / wave_size);
}

static bool misses_grid(const struct wp_launch_config *launch, double wave_size, double waves)
{
    double expected = waves_of_grid(launch, wave_size);
    return fabs(waves - expected) > WP_SHARE(WAVES_OFF) * expected;
}

/* Returns false also where the profile does not tell the grid or the GPU. */
static bool has_wrong_waves(const struct wp_device *device, const struct wp_launch_config *launch,
                            double waves)
{
    if (!device->core || launch->grid == WP_NO_GRID || launch->workgroup == WP_NONE ||
        launch->workgroup == 0 || waves == 0)
        return false;
    /* On RDNA each kernel has its own wave size, which few profilers record. */
    bool may_be_32 = device->core->wave_size == 32 || device->assumed;
    return misses_grid(launch, 64, waves) && (!may_be_32 || misses_grid(launch, 32, waves));
}

static void check_waves(const struct shape *shape, struct wp_wrong_waves *found)
{
    if (found->is_found || !load(shape, WAVE_COUNTER))
        return;
    struct wp_summary summary;
    double waves = median_of(shape, shape->values, &summary);
    if (has_wrong_waves(shape->device, shape->launch, waves))
        *found = (struct wp_wrong_waves){
            true, waves,
            waves_of_grid(shape->launch, wp_launch_wave_size(shape->device, shape->launch))};
}

/* Returns the least cycles that a nanosecond can hold, as the counter adds them up over the dies.
 */
static double least_cycles_per_ns(const struct wp_system *system)
{
    const double lowest_top_clock_mhz = 1500;
    double top_mhz = system->constants[WP_MAX_SCLK].value;
    return WP_SHARE(UNDER_CLOCK) * (top_mhz > 0 ? top_mhz : lowest_top_clock_mhz) / 1000 *
           fmax(system->constants[WP_NUM_XCD].value, 1);
}

static bool has_few_cycles(double cycles, double duration_ns, double least_per_ns)
{
    return cycles > 0 && cycles < least_per_ns * duration_ns && duration_ns >= WP_NS(SHORT_KERNEL);
}

struct usual {
    double value, ns;
    double least_cycles_per_ns;
};

/* Returns the factor of an outlier, and else 0. A dispatch that takes longer may well do more, so
 * only one of the usual length can count too much. */
static double outlier_factor(const struct shape *shape, const struct compared *counter, size_t i,
                             struct usual usual)
{
    double value = shape->values[i];
    double duration_ns = shape->durations_ns[i];
    if (value > WP_LIMIT(OUTLIER_FACTOR) * usual.value && value >= WP_LIMIT(MIN_REQUESTS) &&
        duration_ns < WP_LIMIT(OUTLIER_TIME) * usual.ns && !(counter->warms_up && i == 0))
        return value / usual.value;
    if (!counter->counts_cycles)
        return 0;
    double least = usual.least_cycles_per_ns;
    if (has_few_cycles(usual.value, usual.ns, least) || !has_few_cycles(value, duration_ns, least))
        return 0;
    double factor = value / duration_ns / (usual.value / usual.ns);
    return factor < 1 / WP_LIMIT(OUTLIER_TIME) ? factor : 0;
}

/* Tells whether most launches count about the usual, without which none can be called false. */
static bool is_steady(const struct shape *shape, double usual, size_t counted)
{
    const double near = 2;
    size_t count = 0;
    for (size_t i = 0; i < shape->part->count; i++)
        count += shape->values[i] >= usual / near && shape->values[i] <= usual * near ? 1 : 0;
    return 2 * count > counted;
}

/* `outliers` is indexed by dispatch. */
static void check_outliers(const struct shape *shape, struct wp_outlier *outliers)
{
    const struct wp_selection *part = shape->part;
    if ((double)part->count < WP_LIMIT(OUTLIER_LAUNCHES))
        return;
    for (size_t i = 0; i < part->count; i++)
        shape->durations_ns[i] = part->profile->dispatches.duration_ns[part->dispatches[i]];
    struct wp_summary summary;
    struct usual usual = {.ns = median_of(shape, shape->durations_ns, &summary),
                          .least_cycles_per_ns = least_cycles_per_ns(&part->profile->system)};
    size_t found = 0;
    for (const struct compared *counter = COMPARED; counter < COMPARED + WP_COUNT(COMPARED);
         counter++) {
        if (!load(shape, counter->name))
            continue;
        usual.value = median_of(shape, shape->values, &summary);
        if ((double)summary.count < WP_LIMIT(OUTLIER_LAUNCHES) || !(usual.value > 0))
            continue;
        bool has_usual = is_steady(shape, usual.value, summary.count);
        for (size_t i = 0; i < part->count; i++) {
            double factor = outlier_factor(shape, counter, i, usual);
            struct wp_outlier *outlier = &outliers[part->dispatches[i]];
            if (factor > 0 && !outlier->counter) {
                *outlier =
                    (struct wp_outlier){counter->name, (float)fmin(factor, FLT_MAX), has_usual};
                found++;
            }
        }
    }
    bool are_rare = found == 1 || (double)found <= WP_SHARE(RARE_OUTLIERS) * (double)part->count;
    for (size_t i = 0; !are_rare && i < part->count; i++)
        if (outliers[part->dispatches[i]].is_rare)
            outliers[part->dispatches[i]].is_rare = false;
}

/* Finds the least and the greatest count of each launch config. */
static void find_extents(const struct wp_selection *selection, enum wp_simd simd, uint32_t counter,
                         struct wp_extent *extents)
{
    const struct wp_profile *profile = selection->profile;
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++)
        extents[l] = (struct wp_extent){INFINITY, 0};
    for (size_t first = 0; first < selection->count; first += WP_MAX_LOADED) {
        double values[WP_MAX_LOADED];
        size_t count = WP_MIN(selection->count - first, WP_MAX_LOADED);
        wp_load_counter(simd, selection, profile->counters.items[counter].first, first, count,
                        values);
        for (size_t i = 0; i < count; i++) {
            struct wp_extent *extent =
                &extents[profile->dispatches.config[wp_selected(selection, first + i)]];
            extent->min = values[i] < extent->min ? values[i] : extent->min;
            extent->max = values[i] > extent->max ? values[i] : extent->max;
        }
    }
}

static wp_status open_suspects(struct suspects *suspects, const struct wp_device *device,
                               struct wp_host_cpu cpu, struct wp_error *err)
{
    const struct wp_profile *profile = device->profile;
    suspects->device = device;
    suspects->cpu = cpu;
    suspects->is_suspect = WP_NEW(&suspects->arena, bool, profile->kernels.keys.count);
    suspects->extents =
        WP_NEW(&suspects->arena, struct wp_extent, profile->launch_configs.keys.count);
    WP_TRY_ALLOC(suspects->is_suspect && suspects->extents, err);
    return WP_OK;
}

/* Medians are costly, and the extremes of most kernels show that they cannot have a fault. So the
 * dispatches are grouped only if some kernel is a suspect. */
static wp_status group_suspects(struct suspects *suspects, const struct wp_selection *selection,
                                struct wp_error *err)
{
    if (!memchr(suspects->is_suspect, true, selection->profile->kernels.keys.count))
        return WP_OK;
    return wp_group_on_threads(selection, WP_BY_SHAPE, suspects->cpu.threads, &suspects->arena,
                               &suspects->shapes, err);
}

/* Fills in the shape of a group, with a worker's memory. `part` is NULL if it is no suspect. */
static wp_status take_shape(struct suspects *suspects, size_t group, size_t worker,
                            struct shape *shape, struct wp_error *err)
{
    const struct wp_selection *part = &suspects->shapes.parts[group];
    *shape = (struct shape){.device = suspects->device,
                            .simd = suspects->cpu.simd,
                            .launch = wp_launch_config_of(part->profile, part->dispatches[0])};
    if (!suspects->is_suspect[shape->launch->kernel])
        return WP_OK;
    struct shape_memory *memory = &suspects->memory[worker];
    WP_TRY_ALLOC(WP_RESERVE(&memory->values, 2 * part->count) &&
                     WP_RESERVE(&memory->scratch, 2 * part->count),
                 err);
    shape->part = part;
    shape->values = memory->values.items;
    shape->durations_ns = memory->values.items + part->count;
    shape->scratch = memory->scratch.items;
    return WP_OK;
}

static void close_suspects(struct suspects *suspects)
{
    for (size_t w = 0; w < MAX_THREADS; w++) {
        free(suspects->memory[w].values.items);
        free(suspects->memory[w].scratch.items);
    }
    wp_arena_free(&suspects->arena);
}

static wp_status find_wrong_waves(struct suspects *suspects, const struct wp_selection *selection,
                                  uint32_t counter, struct wp_wrong_waves *waves,
                                  struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    find_extents(selection, suspects->cpu.simd, counter, suspects->extents);
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++) {
        const struct wp_launch_config *launch = wp_launch_config_at(profile, l);
        struct wp_extent extent = suspects->extents[l];
        suspects->is_suspect[launch->kernel] |=
            extent.max > 0 &&
            (extent.min < extent.max || has_wrong_waves(suspects->device, launch, extent.max));
    }
    WP_TRY(group_suspects(suspects, selection, err));
    for (size_t g = 0; g < suspects->shapes.count; g++) {
        struct shape shape;
        WP_TRY(take_shape(suspects, g, 0, &shape, err));
        if (shape.part)
            check_waves(&shape, &waves[shape.launch->kernel]);
    }
    return WP_OK;
}

wp_status wp_find_wrong_waves(const struct wp_selection *selection, const struct wp_device *device,
                              struct wp_host_cpu cpu, struct wp_wrong_waves *waves,
                              struct wp_error *err)
{
    uint32_t counter = wp_profile_counter_or_sum(selection->profile, wp_span_of(WAVE_COUNTER));
    if (counter == WP_NONE)
        return WP_OK;
    struct suspects suspects = {0};
    wp_status status = open_suspects(&suspects, device, cpu, err);
    if (status == WP_OK)
        status = find_wrong_waves(&suspects, selection, counter, waves, err);
    close_suspects(&suspects);
    return status;
}

static void suspect_few_cycles(struct suspects *suspects, const struct wp_selection *all,
                               uint32_t counter)
{
    const struct wp_profile *profile = all->profile;
    double least = least_cycles_per_ns(&profile->system);
    for (size_t first = 0; first < all->count; first += WP_MAX_LOADED) {
        double cycles[WP_MAX_LOADED];
        size_t count = WP_MIN(all->count - first, WP_MAX_LOADED);
        wp_load_counter(suspects->cpu.simd, all, profile->counters.items[counter].first, first,
                        count, cycles);
        for (size_t i = 0; i < count; i++)
            if (has_few_cycles(cycles[i], profile->dispatches.duration_ns[first + i], least))
                suspects->is_suspect[wp_launch_config_of(profile, first + i)->kernel] = true;
    }
}

static wp_status check_group(void *user_data, size_t worker, size_t group, struct wp_error *err)
{
    struct suspects *suspects = user_data;
    struct shape shape;
    WP_TRY(take_shape(suspects, group, worker, &shape, err));
    if (shape.part)
        check_outliers(&shape, suspects->outliers);
    return WP_OK;
}

static wp_status find_outliers(struct suspects *suspects, struct wp_arena *arena,
                               const struct wp_outlier **result, struct wp_error *err)
{
    const struct wp_profile *profile = suspects->device->profile;
    struct wp_selection all = {profile, .count = profile->dispatches.count};
    for (size_t c = 0; c < WP_COUNT(COMPARED); c++) {
        uint32_t counter = wp_profile_counter_or_sum(profile, wp_span_of(COMPARED[c].name));
        if (counter == WP_NONE)
            continue;
        find_extents(&all, suspects->cpu.simd, counter, suspects->extents);
        for (size_t l = 0; l < profile->launch_configs.keys.count; l++)
            suspects->is_suspect[wp_launch_config_at(profile, l)->kernel] |=
                suspects->extents[l].max > WP_LIMIT(OUTLIER_FACTOR) * suspects->extents[l].min;
        if (COMPARED[c].counts_cycles)
            suspect_few_cycles(suspects, &all, counter);
    }
    WP_TRY(group_suspects(suspects, &all, err));
    if (suspects->shapes.count == 0)
        return WP_OK;
    struct wp_outlier *outliers = WP_NEW(arena, struct wp_outlier, all.count);
    WP_TRY_ALLOC(outliers, err);
    suspects->outliers = outliers;
    size_t threads =
        WP_MIN(WP_MIN(suspects->cpu.threads, MAX_THREADS), all.count / DISPATCHES_FOR_A_THREAD + 1);
    WP_TRY(wp_parallel_for(threads, suspects->shapes.count, check_group, suspects, err));
    for (size_t d = 0; d < all.count && !*result; d++)
        *result = outliers[d].counter ? outliers : NULL;
    return WP_OK;
}

wp_status wp_find_outliers(const struct wp_device *device, struct wp_host_cpu cpu,
                           struct wp_arena *arena, const struct wp_outlier **outliers,
                           struct wp_error *err)
{
    struct suspects suspects = {0};
    *outliers = NULL;
    wp_status status = open_suspects(&suspects, device, cpu, err);
    if (status == WP_OK)
        status = find_outliers(&suspects, arena, outliers, err);
    close_suspects(&suspects);
    return status;
}
