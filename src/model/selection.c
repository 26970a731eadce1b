#include "model/selection.h"

#include <math.h>

struct group_key {
    uint64_t grid;
    uint32_t kernel, workgroup;
};

static bool number_groups(const struct wp_selection *selection, enum wp_grouping by,
                          uint32_t *of_launch, size_t *count)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_intern keys = {0};
    bool failed = false;
    memset(of_launch, 0xff, profile->launches.keys.count * sizeof *of_launch);
    for (size_t i = 0; i < selection->count && !failed; i++) {
        uint32_t id = profile->dispatches.launch[wp_selected(selection, i)];
        if (of_launch[id] != WP_NONE)
            continue;
        const struct wp_launch *launch = wp_launch_at(profile, id);
        struct group_key key = {.kernel = launch->kernel};
        if (by == WP_BY_SHAPE)
            key = (struct group_key){launch->grid, launch->kernel, launch->workgroup};
        of_launch[id] = wp_intern_add(&keys, WP_BYTES_OF(key));
        failed = of_launch[id] == WP_NONE;
    }
    *count = keys.keys.count;
    wp_intern_free(&keys);
    return !failed;
}

wp_status wp_group(const struct wp_selection *selection, enum wp_grouping by,
                   struct wp_arena *arena, struct wp_groups *groups, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    uint32_t *of_launch = WP_NEW(arena, uint32_t, profile->launches.keys.count);
    if (!of_launch || !number_groups(selection, by, of_launch, &groups->count))
        return wp_fail_memory(err);
    struct wp_selection *parts = WP_NEW(arena, struct wp_selection, groups->count);
    uint32_t *members = WP_NEW(arena, uint32_t, selection->count);
    size_t *ends = WP_NEW(arena, size_t, groups->count);
    if (!parts || !members || !ends)
        return wp_fail_memory(err);

    const uint32_t *launches = profile->dispatches.launch;
    for (size_t i = 0; i < selection->count; i++)
        parts[of_launch[launches[wp_selected(selection, i)]]].count++;
    for (size_t g = 0, used = 0; g < groups->count; used += parts[g++].count) {
        parts[g].profile = profile;
        parts[g].dispatches = members + used;
        ends[g] = used;
    }
    for (size_t i = 0; i < selection->count; i++) {
        size_t dispatch = wp_selected(selection, i);
        members[ends[of_launch[launches[dispatch]]]++] = (uint32_t)dispatch;
    }
    groups->of_launch = of_launch;
    groups->parts = parts;
    return WP_OK;
}

/* False, with nothing written, if the pass has none of these dispatches. */
static bool load_from_pass(enum wp_simd simd, const struct wp_selection *selection,
                           const struct wp_counter_source *source, size_t first, size_t count,
                           double *values)
{
    const struct wp_pass *pass = &selection->profile->passes.items[source->pass];
    size_t lowest = wp_selected(selection, first);
    size_t highest = wp_selected(selection, first + count - 1);
    size_t end = pass->first_dispatch + pass->dispatch_count;
    if (highest < pass->first_dispatch || lowest >= end)
        return false;
    if (!pass->rows && highest - lowest == count - 1 && lowest >= pass->first_dispatch &&
        highest < end) {
        wp_store_load(simd, &pass->store, source->column, lowest - pass->first_dispatch, count,
                      values);
        return true;
    }
    uint32_t rows[WP_MOST_LOADED];
    for (size_t i = 0; i < count; i++) {
        size_t at = wp_selected(selection, first + i) - pass->first_dispatch;
        rows[i] = at >= pass->dispatch_count ? WP_NONE : pass->rows ? pass->rows[at] : (uint32_t)at;
    }
    wp_store_gather(&pass->store, source->column, rows, count, values);
    return true;
}

static bool has_gaps(const double *values, size_t count)
{
    int gaps = 0;
    for (size_t i = 0; i < count; i++)
        gaps |= isnan(values[i]);
    return gaps != 0;
}

void wp_load_counter(enum wp_simd simd, const struct wp_selection *selection,
                     const struct wp_counter_source *source, size_t first, size_t count,
                     double *values)
{
    while (source && !load_from_pass(simd, selection, source, first, count, values))
        source = source->next;
    if (!source) {
        for (size_t i = 0; i < count; i++)
            values[i] = NAN;
        return;
    }
    bool is_unfinished = source->next && has_gaps(values, count);
    while (is_unfinished && (source = source->next)) {
        double others[WP_MOST_LOADED];
        if (!load_from_pass(simd, selection, source, first, count, others))
            continue;
        for (size_t i = 0; i < count; i++)
            values[i] = isnan(values[i]) ? others[i] : values[i];
        is_unfinished = has_gaps(values, count);
    }
}
