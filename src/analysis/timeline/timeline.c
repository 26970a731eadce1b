#include "analysis/timeline/timeline.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* One GPU. For each use: the time covered by it or an earlier use, and where that cover ends. */
struct cover {
    int64_t covered_ns[WP_USE_IDLE], reach_ns[WP_USE_IDLE];
    uint32_t gpu;
    bool has_selected_event;
};

struct sweep {
    struct wp_gpu_events events;
    uint32_t *cover_of_queue;
    WP_ARRAY(struct cover) covers;
    WP_ARRAY(struct wp_time_split) splits;
};

/* Finds or adds the cover of a queue's GPU, when the queue is first seen. */
static wp_status find_cover(struct sweep *sweep, uint32_t queue, struct wp_error *err)
{
    struct cover fresh = {.gpu = wp_queue_at(sweep->events.selection->profile, queue)->gpu};
    for (size_t use = 0; use < WP_USE_IDLE; use++)
        fresh.reach_ns[use] = INT64_MIN;
    uint32_t index = 0;
    while (index < sweep->covers.count && sweep->covers.items[index].gpu != fresh.gpu)
        index++;
    if (index == sweep->covers.count)
        WP_TRY_ALLOC(WP_PUSH(&sweep->covers, fresh), err);
    sweep->cover_of_queue[queue] = index;
    return WP_OK;
}

static int by_gpu(const void *left, const void *right)
{
    return WP_ORDER(((const struct cover *)left)->gpu, ((const struct cover *)right)->gpu);
}

static wp_status add_splits(struct sweep *sweep, int64_t wall_ns, struct wp_error *err)
{
    wp_sort(sweep->covers.items, sweep->covers.count, sizeof *sweep->covers.items, by_gpu);
    for (size_t i = 0; i < sweep->covers.count; i++) {
        const struct cover *cover = &sweep->covers.items[i];
        struct wp_time_split split = {
            .rank = sweep->events.rank, .gpu = cover->gpu, .wall_ns = (double)wall_ns};
        int64_t earlier_ns = 0;
        for (size_t use = 0; use < WP_USES; use++) {
            int64_t covered_ns = use == WP_USE_IDLE ? wall_ns : cover->covered_ns[use];
            split.uses_ns[use] = (double)(covered_ns - earlier_ns);
            earlier_ns = covered_ns;
        }
        if (cover->has_selected_event)
            WP_TRY_ALLOC(WP_PUSH(&sweep->splits, split), err);
    }
    return WP_OK;
}

/* Adds the events of one process to the covers, and its wall time to `wall_ns`. */
static wp_status cover_process(struct sweep *sweep, const struct wp_gpu_events *events,
                               int64_t *wall_ns, struct wp_error *err)
{
    struct wp_gpu_event wall = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    for (size_t i = 0; i < events->count; i++) {
        struct wp_gpu_event interval = wp_gpu_event_at(events, i);
        if (interval.use < WP_USE_FILTERED ||
            (interval.use == WP_USE_UNRECORDED && !events->is_selected)) {
            wall.start_ns = WP_MIN(wall.start_ns, interval.start_ns);
            wall.end_ns = WP_MAX(wall.end_ns, interval.end_ns);
        }
    }
    *wall_ns += wall.start_ns < wall.end_ns ? wall.end_ns - wall.start_ns : 0;
    for (size_t i = 0; i < events->count && events->order[i].key < wall.end_ns; i++) {
        struct wp_gpu_event interval = wp_gpu_event_at(events, i);
        if (sweep->cover_of_queue[interval.queue] == WP_NONE)
            WP_TRY(find_cover(sweep, interval.queue, err));
        assert(sweep->covers.items);
        struct cover *cover = &sweep->covers.items[sweep->cover_of_queue[interval.queue]];
        int64_t start_ns = WP_MAX(interval.start_ns, wall.start_ns);
        int64_t end_ns = WP_MIN(interval.end_ns, wall.end_ns);
        cover->has_selected_event |= interval.use < WP_USE_FILTERED;
        for (size_t use = interval.use; use < WP_USE_IDLE; use++) {
            int64_t reach_ns = WP_MAX(cover->reach_ns[use], start_ns);
            cover->reach_ns[use] = WP_MAX(reach_ns, end_ns);
            cover->covered_ns[use] += cover->reach_ns[use] - reach_ns;
        }
    }
    return WP_OK;
}

static wp_status split_rank(struct sweep *sweep, const struct wp_rank *rank, struct wp_error *err)
{
    WP_TRY(wp_gpu_events_load_rank(&sweep->events, rank, err));
    int64_t wall_ns = 0;
    sweep->covers.count = 0;
    for (size_t p = 0; p <= rank->later_processes.count; p++) {
        struct wp_gpu_events own = wp_gpu_events_of_process(&sweep->events, p);
        WP_TRY(cover_process(sweep, &own, &wall_ns, err));
    }
    return add_splits(sweep, wall_ns, err);
}

wp_status wp_timeline(const struct wp_selection *selection, struct wp_arena *arena,
                      struct wp_timeline *timeline, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct sweep sweep = {.cover_of_queue = WP_NEW(arena, uint32_t, profile->queues.keys.count)};
    WP_TRY_ALLOC(sweep.cover_of_queue, err);
    memset(sweep.cover_of_queue, 0xff, profile->queues.keys.count * sizeof *sweep.cover_of_queue);
    wp_status status = wp_gpu_events_start(selection, arena, &sweep.events, err);
    for (size_t r = 0; status == WP_OK && r < profile->ranks.count; r++)
        if (profile->ranks.items[r].has_timeline)
            status = split_rank(&sweep, &profile->ranks.items[r], err);
    *timeline = (struct wp_timeline){WP_NEW(arena, struct wp_time_split, sweep.splits.count),
                                     sweep.splits.count};
    for (size_t i = 0; timeline->splits && i < sweep.splits.count; i++)
        timeline->splits[i] = sweep.splits.items[i];
    wp_gpu_events_free(&sweep.events);
    free(sweep.covers.items);
    free(sweep.splits.items);
    return timeline->splits ? status : wp_fail_memory(err);
}

void wp_carry_timeline(struct wp_digest_stream *stream, struct wp_timeline *timeline)
{
    WP_CARRY_LIST(stream, timeline->splits, timeline->count);
    for (size_t i = 0; i < timeline->count; i++) {
        wp_carry_uint32(stream, &timeline->splits[i].gpu);
        wp_carry_double(stream, &timeline->splits[i].wall_ns);
        wp_carry_doubles(stream, timeline->splits[i].uses_ns, WP_USES);
    }
}
