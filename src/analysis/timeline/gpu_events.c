#include "analysis/timeline/gpu_events.h"

#include <stdlib.h>

wp_status wp_gpu_events_start(const struct wp_selection *selection, struct wp_arena *arena,
                              struct wp_gpu_events *events, struct wp_error *err)
{
    static const uint8_t uses[] = {[WP_KERNEL_COMPUTE] = WP_USE_KERNELS,
                                   [WP_KERNEL_COMMUNICATION] = WP_USE_COMMUNICATION,
                                   [WP_KERNEL_COPY] = WP_USE_COPIES,
                                   [WP_KERNEL_FILL] = WP_USE_COPIES};
    const struct wp_profile *profile = selection->profile;
    *events = (struct wp_gpu_events){
        .selection = selection,
        .use_of_launch = WP_NEW(arena, uint8_t, profile->launch_configs.keys.count)};
    if (selection->dispatches)
        events->is_selected = WP_NEW(arena, bool, profile->dispatches.count);
    WP_TRY_ALLOC(events->use_of_launch && (!selection->dispatches || events->is_selected), err);
    for (size_t i = 0; i < profile->launch_configs.keys.count; i++)
        events->use_of_launch[i] =
            uses[profile->kernel_kinds[wp_launch_config_at(profile, i)->kernel]];
    for (size_t i = 0; selection->dispatches && i < selection->count; i++)
        events->is_selected[selection->dispatches[i]] = true;
    return WP_OK;
}

wp_status wp_gpu_events_load_rank(struct wp_gpu_events *events, const struct wp_rank *rank,
                                  struct wp_error *err)
{
    size_t count = rank->dispatches.count + rank->copies.count + rank->unrecorded_intervals.count;
    wp_gpu_events_free(events);
    events->rank = rank;
    events->order = wp_alloc_large(count + 1, sizeof *events->order);
    WP_TRY_ALLOC(events->order, err);
    size_t timed = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t start_ns = wp_gpu_event_of(events, i).start_ns;
        if (start_ns != WP_NO_TIME)
            events->order[timed++] = (struct wp_keyed){start_ns, i};
    }
    events->count = timed;
    WP_TRY_ALLOC(wp_sort_keyed(events->order, timed), err);
    return WP_OK;
}

static size_t count_before(const struct wp_gpu_events *events, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = events->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (events->order[middle].key < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct wp_gpu_events wp_gpu_events_of_process(const struct wp_gpu_events *events, size_t index)
{
    struct wp_later_processes later = events->rank->later_processes;
    size_t first = index > 0 ? count_before(events, later.starts_ns[index - 1]) : 0;
    size_t end = index < later.count ? count_before(events, later.starts_ns[index]) : events->count;
    struct wp_gpu_events own = *events;
    own.order += first;
    own.count = end > first ? end - first : 0;
    return own;
}

void wp_gpu_events_free(struct wp_gpu_events *events)
{
    free(events->order);
    events->order = NULL;
    events->count = 0;
}
