#include "analysis/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"

struct interval {
    int64_t start_ns, end_ns;
    uint32_t lane;
    enum wp_time_use use;
};

/* For each use: how much of the time has it or an earlier one, and how far that reaches. */
struct cover {
    int64_t covered_ns[WP_USE_IDLE], reach_ns[WP_USE_IDLE];
    uint32_t gpu;
    bool has_selected_work;
};

struct sweep {
    const struct wp_selection *selection;
    const struct wp_rank *rank;
    uint8_t *use_of_launch;
    bool *is_selected; /* by dispatch; NULL if all are */
    uint32_t *cover_of_lane;
    WP_ARRAY(struct cover) covers;
    WP_ARRAY(struct wp_time_split) splits;
};

/* A rank's dispatches come first, then its copies, then its blind spots. */
static inline struct interval interval_at(const struct sweep *sweep, size_t index)
{
    const struct wp_profile *profile = sweep->selection->profile;
    const struct wp_kept_events *kept = sweep->selection->kept;
    const struct wp_rank *rank = sweep->rank;
    if (index < rank->dispatches.count) {
        const struct wp_dispatches *all = &profile->dispatches;
        size_t d = rank->dispatches.first + index;
        bool is_selected = !sweep->is_selected || sweep->is_selected[d];
        return (struct interval){
            all->start_ns[d], all->start_ns[d] == WP_NO_TIME ? WP_NO_TIME : wp_dispatch_end(all, d),
            all->lane[d],
            is_selected ? (enum wp_time_use)sweep->use_of_launch[all->launch[d]] : WP_USE_FILTERED};
    }
    index -= rank->dispatches.count;
    if (index < rank->copies.count) {
        const struct wp_copy *copy = &profile->activity.copies.items[index += rank->copies.first];
        return (struct interval){copy->kind == WP_COPY_ON_HOST ? WP_NO_TIME : copy->start_ns,
                                 copy->end_ns, copy->lane,
                                 !kept || kept->copies[index] ? WP_USE_COPIES : WP_USE_FILTERED};
    }
    const struct wp_blind_spot *spot =
        &profile->activity.blind_spots.items[rank->blind_spots.first + index - rank->copies.count];
    return (struct interval){spot->start_ns, spot->end_ns, spot->lane, WP_USE_UNRECORDED};
}

/* NULL when memory runs out. */
static struct cover *cover_of(struct sweep *sweep, uint32_t lane, int64_t start_ns)
{
    uint32_t *place = &sweep->cover_of_lane[lane];
    if (*place == WP_NONE) {
        struct cover fresh = {.gpu = wp_lane_at(sweep->selection->profile, lane)->gpu};
        for (size_t use = 0; use < WP_USE_IDLE; use++)
            fresh.reach_ns[use] = start_ns;
        for (*place = 0;
             *place < sweep->covers.count && sweep->covers.items[*place].gpu != fresh.gpu;)
            ++*place;
        if (*place == sweep->covers.count && !WP_PUSH(&sweep->covers, fresh))
            return NULL;
    }
    return &sweep->covers.items[*place];
}

static int by_gpu(const void *left, const void *right)
{
    return WP_ORDER(((const struct cover *)left)->gpu, ((const struct cover *)right)->gpu);
}

static bool add_splits(struct sweep *sweep, struct interval wall)
{
    wp_sort(sweep->covers.items, sweep->covers.count, sizeof *sweep->covers.items, by_gpu);
    for (size_t i = 0; i < sweep->covers.count; i++) {
        const struct cover *cover = &sweep->covers.items[i];
        struct wp_time_split split = {
            sweep->rank, cover->gpu, (double)(wall.end_ns - wall.start_ns), {0}};
        for (size_t use = 0; use < WP_USES; use++)
            split.uses_ns[use] = (double)((use == WP_USE_IDLE ? wall.end_ns - wall.start_ns
                                                              : cover->covered_ns[use]) -
                                          (use > 0 ? cover->covered_ns[use - 1] : 0));
        if (cover->has_selected_work && !WP_PUSH(&sweep->splits, split))
            return false;
    }
    return true;
}

/* False when memory runs out. */
static bool split_rank(struct sweep *sweep)
{
    const struct wp_rank *rank = sweep->rank;
    size_t count = rank->dispatches.count + rank->copies.count + rank->blind_spots.count;
    struct wp_keyed *order = wp_resize_large(NULL, count + 1, sizeof *order);
    struct interval wall = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    size_t timed = 0;
    for (uint32_t i = 0; order && i < count; i++) {
        struct interval interval = interval_at(sweep, i);
        if (interval.start_ns == WP_NO_TIME)
            continue;
        order[timed++] = (struct wp_keyed){interval.start_ns, i};
        if (interval.use < WP_USE_FILTERED ||
            (interval.use == WP_USE_UNRECORDED && !sweep->is_selected)) {
            wall.start_ns = WP_MIN(wall.start_ns, interval.start_ns);
            wall.end_ns = WP_MAX(wall.end_ns, interval.end_ns);
        }
    }
    bool is_sound = order && wp_sort_keyed(order, timed);
    sweep->covers.count = 0;
    for (size_t i = 0; is_sound && i < timed && order[i].key < wall.end_ns; i++) {
        struct interval interval = interval_at(sweep, order[i].index);
        struct cover *cover = cover_of(sweep, interval.lane, wall.start_ns);
        if (!(is_sound = cover != NULL))
            break;
        int64_t end_ns = WP_MIN(interval.end_ns, wall.end_ns);
        cover->has_selected_work |= interval.use < WP_USE_FILTERED;
        for (size_t use = interval.use; use < WP_USE_IDLE; use++) {
            int64_t reach_ns = WP_MAX(cover->reach_ns[use], interval.start_ns);
            cover->reach_ns[use] = WP_MAX(reach_ns, end_ns);
            cover->covered_ns[use] += cover->reach_ns[use] - reach_ns;
        }
    }
    free(order);
    return is_sound && (sweep->covers.count == 0 || add_splits(sweep, wall));
}

static bool prepare(struct sweep *sweep, struct wp_arena *arena)
{
    static const uint8_t uses[] = {[WP_KERNEL_COMPUTE] = WP_USE_KERNELS,
                                   [WP_KERNEL_COMMUNICATION] = WP_USE_COMMUNICATION,
                                   [WP_KERNEL_COPY] = WP_USE_COPIES,
                                   [WP_KERNEL_FILL] = WP_USE_COPIES};
    const struct wp_selection *selection = sweep->selection;
    const struct wp_profile *profile = selection->profile;
    sweep->use_of_launch = WP_NEW(arena, uint8_t, profile->launches.keys.count);
    sweep->cover_of_lane = WP_NEW(arena, uint32_t, profile->lanes.keys.count);
    if (selection->dispatches)
        sweep->is_selected = WP_NEW(arena, bool, profile->dispatches.count);
    if (!sweep->use_of_launch || !sweep->cover_of_lane ||
        (selection->dispatches && !sweep->is_selected))
        return false;
    memset(sweep->cover_of_lane, 0xff, profile->lanes.keys.count * sizeof *sweep->cover_of_lane);
    for (size_t i = 0; i < profile->launches.keys.count; i++)
        sweep->use_of_launch[i] = uses[profile->kernel_kinds[wp_launch_at(profile, i)->kernel]];
    for (size_t i = 0; selection->dispatches && i < selection->count; i++)
        sweep->is_selected[selection->dispatches[i]] = true;
    return true;
}

wp_status wp_timeline(const struct wp_selection *selection, struct wp_arena *arena,
                      struct wp_timeline *timeline, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct sweep sweep = {.selection = selection};
    bool is_sound = prepare(&sweep, arena);
    for (size_t r = 0; is_sound && r < profile->ranks.count; r++) {
        sweep.rank = &profile->ranks.items[r];
        is_sound = !sweep.rank->has_timeline || split_rank(&sweep);
    }
    *timeline = (struct wp_timeline){
        is_sound ? WP_NEW(arena, struct wp_time_split, sweep.splits.count) : NULL,
        sweep.splits.count};
    for (size_t i = 0; timeline->splits && i < sweep.splits.count; i++)
        timeline->splits[i] = sweep.splits.items[i];
    free(sweep.covers.items);
    free(sweep.splits.items);
    return timeline->splits ? WP_OK : wp_fail_memory(err);
}
