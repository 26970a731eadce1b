#include "analysis/hotspots/source_lines.h"

/* Returns the copy that the profiler made of a file when it traced, or NULL. */
static const char *snapshot_of(const void *user_data, const char *path)
{
    const struct wp_thread_traces *traces = user_data;
    for (size_t i = 0; i < traces->snapshots.count; i++)
        if (strcmp(traces->snapshots.items[i].recorded, path) == 0)
            return traces->snapshots.items[i].path;
    return NULL;
}

struct wp_source_search wp_search_with_copies(const struct wp_thread_traces *traces,
                                              const wp_strings *directories)
{
    return (struct wp_source_search){directories, .copy_of = snapshot_of, .user_data = traces};
}

wp_status wp_find_source_lines(struct wp_hotspots *hotspots, const wp_strings *directories,
                               struct wp_arena *arena, struct wp_error *err)
{
    struct wp_source_search search = wp_search_with_copies(hotspots->traces, directories);
    search.written_s = WP_MAX(hotspots->profile->samples.written_s, hotspots->traces->written_s);
    for (size_t k = 0; k < hotspots->count + hotspots->traced_count; k++) {
        struct wp_hot_kernel *kernel =
            k < hotspots->count ? &hotspots->kernels[k] : &hotspots->traced[k - hotspots->count];
        for (struct wp_hot_line *line = kernel->lines; line < kernel->lines + kernel->line_count;
             line++)
            WP_TRY(
                wp_want_source_text(&search, line->file, line->number, &line->source, arena, err));
    }
    WP_TRY(wp_find_source_texts(&search, arena, err));
    hotspots->missing_count = search.missing_count;
    hotspots->first_missing = search.first_missing;
    hotspots->newer_count = search.newer_count;
    hotspots->first_newer = search.first_newer;
    return WP_OK;
}
