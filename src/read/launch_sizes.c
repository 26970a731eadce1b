#include "read/launch_sizes.h"

#include "gpu/occupancy.h"

/* Each limit lies beyond what any GPU of AMD's or NVIDIA's has, so the model need not be known. */
static const struct limit {
    size_t offset;
    uint32_t most;
    const char *words; /* follow the number */
} LIMITS[] = {
    {offsetof(struct wp_launch_config, workgroup), WP_MAX_WORK_ITEMS, "work-items in a workgroup"},
    {offsetof(struct wp_launch_config, lds_bytes), 512 << 10, "bytes of LDS"},
    {offsetof(struct wp_launch_config, scratch_bytes), 16 << 20,
     "bytes of scratch for a work-item"},
    {offsetof(struct wp_launch_config, vgprs), 1024, "VGPRs"},
    {offsetof(struct wp_launch_config, agprs), 512, "AGPRs"},
    {offsetof(struct wp_launch_config, sgprs), 256, "SGPRs"},
    {offsetof(struct wp_launch_config, wave_size), 64, "lanes in a wave"},
};

/* A launch config without what cannot be. */
struct mended {
    uint32_t config;
    const struct limit *broken; /* the first limit that it broke, or NULL */
    uint32_t value;
};

static struct wp_launch_config without_impossible(struct wp_launch_config launch,
                                                  struct mended *mended)
{
    /* A workgroup that is wrong leaves no trust in the grid, which some formats count in them. */
    bool has_false_sizes = launch.workgroup != WP_NONE && launch.workgroup > WP_MAX_WORK_ITEMS;
    for (const struct limit *limit = LIMITS; limit < LIMITS + WP_COUNT(LIMITS); limit++) {
        uint32_t value;
        memcpy(&value, (char *)&launch + limit->offset, sizeof value);
        if (value == WP_NONE || value <= limit->most)
            continue;
        if (!mended->broken)
            *mended = (struct mended){.broken = limit, .value = value};
        memset((char *)&launch + limit->offset, 0xff, sizeof value);
    }
    /* Some profilers write 0 for a size that they do not know. */
    if (has_false_sizes || launch.grid == 0 || launch.workgroup == 0) {
        launch.grid = has_false_sizes || launch.grid == 0 ? WP_NO_GRID : launch.grid;
        launch.workgroup = launch.workgroup == 0 ? WP_NONE : launch.workgroup;
        launch.dimensions = WP_UNKNOWN_LAUNCH_CONFIG.dimensions;
    }
    return launch;
}

static wp_status replace_configs(struct wp_profile *profile, const struct mended *mended,
                                 struct wp_error *err)
{
    struct wp_dispatches *all = &profile->dispatches;
    const struct mended *first = NULL;
    size_t count = 0;
    size_t total = 0;
    for (size_t d = 0; d < all->count; d++) {
        const struct mended *own = &mended[all->config[d]];
        all->config[d] = own->config;
        first = !first && own->broken ? own : first;
        count += own->broken ? (size_t)wp_dispatch_weight(all, d) : 0;
        total += (size_t)wp_dispatch_weight(all, d);
    }
    if (!first)
        return WP_OK;
    return wp_profile_note(
        profile, err, WP_NOTE_IMPOSSIBLE_SIZES,
        "%zu of %zu dispatches %s a size that no GPU allows, such as %u %s for %.60s. Such sizes "
        "are taken as not recorded.",
        count, total, count == 1 ? "has" : "have", first->value, first->broken->words,
        wp_intern_text(&profile->kernels, wp_launch_config_at(profile, first->config)->kernel));
}

static wp_status mend_configs(struct wp_profile *profile, struct wp_arena *arena,
                              struct wp_error *err)
{
    size_t count = profile->launch_configs.keys.count;
    struct mended *mended = WP_NEW(arena, struct mended, count);
    WP_TRY_ALLOC(mended, err);
    bool has_changes = false;
    for (uint32_t l = 0; l < count; l++) {
        const struct wp_launch_config *recorded = wp_launch_config_at(profile, l);
        struct wp_launch_config launch = without_impossible(*recorded, &mended[l]);
        bool is_changed = memcmp(&launch, recorded, sizeof launch) != 0;
        mended[l].config =
            is_changed ? wp_intern_add(&profile->launch_configs, WP_BYTES_OF(launch)) : l;
        WP_TRY_ALLOC(mended[l].config != WP_NONE, err);
        has_changes |= is_changed;
    }
    return has_changes ? replace_configs(profile, mended, err) : WP_OK;
}

wp_status wp_drop_impossible_sizes(struct wp_profile *profile, struct wp_error *err)
{
    /* OpenCL also runs on CPUs and other devices, which allow far more. */
    if (wp_system_runs_opencl(&profile->system) && wp_system_is_foreign(&profile->system))
        return WP_OK;
    struct wp_arena arena = {0};
    wp_status status = mend_configs(profile, &arena, err);
    wp_arena_free(&arena);
    return status;
}
