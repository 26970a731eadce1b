#include "analysis/audit/screening.h"

/* Sets aside the dispatches that lack a count which others of their kernel have. Where all lack it,
 * their other counters are still of use. */
static wp_status set_aside_uncounted(const struct wp_selection *all, size_t threads,
                                     struct wp_screening *screening, struct wp_error *err)
{
    const struct wp_false_zeros *zeros = &screening->zeros;
    struct wp_arena scratch = {0};
    struct wp_groups kernels;
    wp_status status = wp_group_on_threads(all, WP_BY_KERNEL, threads, &scratch, &kernels, err);
    for (size_t g = 0; status == WP_OK && g < kernels.count; g++) {
        const struct wp_selection *part = &kernels.parts[g];
        wp_basis in_all = wp_dead_counters(zeros, part).in_all;
        for (size_t i = 0; i < part->count; i++)
            screening->is_set_aside[part->dispatches[i]] |=
                (zeros->of_dispatch[part->dispatches[i]] & ~in_all) != 0;
    }
    wp_arena_free(&scratch);
    return status;
}

wp_status wp_screen(const struct wp_device *device, const struct wp_counter_checks *checks,
                    struct wp_host_cpu cpu, struct wp_arena *arena, struct wp_screening *screening,
                    struct wp_error *err)
{
    const struct wp_profile *profile = device->profile;
    struct wp_selection all = {profile, .count = profile->dispatches.count};
    *screening = (struct wp_screening){0};
    WP_TRY(wp_find_false_zeros(profile, checks, cpu.simd, arena, &screening->zeros, err));
    WP_TRY(wp_find_outliers(device, cpu, arena, &screening->outliers, err));
    if (!screening->zeros.of_dispatch && !screening->outliers && !profile->is_other_queue)
        return WP_OK;
    WP_TRY_ALLOC(screening->is_set_aside = WP_NEW(arena, bool, all.count), err);
    for (size_t d = 0; screening->outliers && d < all.count; d++)
        screening->is_set_aside[d] = screening->outliers[d].is_rare;
    for (size_t d = 0; profile->is_other_queue && d < all.count; d++)
        screening->is_set_aside[d] |= wp_is_on_other_gpu(profile, d);
    if (screening->zeros.of_dispatch)
        WP_TRY(set_aside_uncounted(&all, cpu.threads, screening, err));
    if (!memchr(screening->is_set_aside, true, all.count))
        screening->is_set_aside = NULL;
    return WP_OK;
}

/* Marks the kernels of which the part has no sound dispatch, and returns their number. */
static size_t find_unsound_kernels(const bool *is_set_aside, const struct wp_selection *part,
                                   bool *is_unsound)
{
    const struct wp_profile *profile = part->profile;
    size_t count = 0;
    for (size_t i = 0; i < part->count; i++) {
        size_t d = wp_selected(part, i);
        if (!is_set_aside[d])
            continue;
        bool *kernel = &is_unsound[wp_launch_config_of(profile, d)->kernel];
        count += *kernel ? 0 : 1;
        *kernel = true;
    }
    /* This mostly ends after a few dispatches of each kernel. */
    for (size_t i = 0; i < part->count && count > 0; i++) {
        size_t d = wp_selected(part, i);
        bool *kernel = &is_unsound[wp_launch_config_of(profile, d)->kernel];
        if (*kernel && !is_set_aside[d] && wp_has_counters(profile, d)) {
            *kernel = false;
            count--;
        }
    }
    return count;
}

wp_status wp_sound_part(const struct wp_screening *screening, const struct wp_selection *part,
                        struct wp_arena *arena, struct wp_selection *sound, struct wp_error *err)
{
    const struct wp_profile *profile = part->profile;
    const bool *is_set_aside = screening->is_set_aside;
    bool has_any = false;
    for (size_t i = 0; is_set_aside && i < part->count && !has_any; i++)
        has_any = is_set_aside[wp_selected(part, i)];
    *sound = *part;
    if (!has_any || part->count == 1)
        return WP_OK;

    bool *is_unsound = WP_NEW(arena, bool, profile->kernels.keys.count);
    uint32_t *dispatches = WP_NEW(arena, uint32_t, part->count);
    WP_TRY_ALLOC(is_unsound && dispatches, err);
    bool has_unsound = find_unsound_kernels(is_set_aside, part, is_unsound) > 0;
    size_t count = 0;
    for (size_t i = 0; i < part->count; i++) {
        size_t d = wp_selected(part, i);
        bool is_kept = !is_set_aside[d];
        if (has_unsound && !is_kept)
            is_kept = is_unsound[wp_launch_config_of(profile, d)->kernel] &&
                      !wp_is_on_other_gpu(profile, d);
        dispatches[count] = (uint32_t)d;
        count += is_kept ? 1 : 0;
    }
    if (count > 0)
        *sound = (struct wp_selection){profile, dispatches, count, part->kept};
    return WP_OK;
}
