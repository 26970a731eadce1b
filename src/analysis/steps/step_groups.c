#include "analysis/steps/step_groups.h"

#include <math.h>

#include "analysis/thresholds.h"

/* A slow step exceeds the median of its likes by this share, and by so many median deviations. */
static const double SLOW_SHARE = 0.25;
static const double SLOW_SPREADS = 5;

enum {
    MIN_LIKES = 3
};

/* How much steps have in common. Each level includes those before it. */
enum likeness {
    SAME_KIND,
    SAME_BATCH,
    SAME_TOKENS
};

static int compare(const struct wp_job_step *a, const struct wp_job_step *b, enum likeness likeness)
{
    if (a->marker.kind != b->marker.kind || likeness == SAME_KIND)
        return WP_ORDER(a->marker.kind, b->marker.kind);
    if (a->phase != b->phase)
        return WP_ORDER(a->phase, b->phase);
    if (a->marker.batch != b->marker.batch || likeness == SAME_BATCH)
        return WP_ORDER(a->marker.batch, b->marker.batch);
    return WP_ORDER(a->marker.tokens, b->marker.tokens);
}

static int by_likeness(const void *left, const void *right)
{
    const struct wp_job_step *a = *(struct wp_job_step *const *)left;
    const struct wp_job_step *b = *(struct wp_job_step *const *)right;
    int order = compare(a, b, SAME_TOKENS);
    return order != 0 ? order : WP_ORDER(a, b);
}

/* Like steps, which lie side by side in a sorted list. */
struct likes {
    struct wp_job_step **items;
    size_t count;
};

static struct likes take_likes(struct likes *rest, enum likeness likeness)
{
    struct likes likes = {rest->items, 0};
    while (likes.count < rest->count &&
           compare(rest->items[0], rest->items[likes.count], likeness) == 0)
        likes.count++;
    *rest = (struct likes){rest->items + likes.count, rest->count - likes.count};
    return likes;
}

/* Returns the lower median, which is one of the values. */
static double median_of(double *values, size_t count)
{
    wp_sort_doubles(values, count);
    return values[(count - 1) / 2];
}

static void mark_slow_steps(struct likes likes, double *values)
{
    for (size_t i = 0; i < likes.count; i++)
        values[i] = likes.items[i]->times.idle_ns;
    double idle_ns = median_of(values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        values[i] = likes.items[i]->times.unrecorded_ns;
    double unrecorded_ns = median_of(values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        values[i] = likes.items[i]->times.wall_ns;
    double usual_ns = median_of(values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        values[i] = fabs(values[i] - usual_ns);
    double margin_ns = fmax(SLOW_SPREADS * median_of(values, likes.count),
                            fmax(SLOW_SHARE * usual_ns, WP_NS(LONG_GAP)));
    bool are_enough = likes.count >= MIN_LIKES;
    for (size_t i = 0; i < likes.count; i++) {
        struct wp_job_step *step = likes.items[i];
        step->usual_ns = are_enough ? usual_ns : NAN;
        step->usual_idle_ns = are_enough ? idle_ns : NAN;
        step->usual_unrecorded_ns = are_enough ? unrecorded_ns : NAN;
        step->is_slow = step->times.wall_ns > step->usual_ns + margin_ns;
    }
}

static struct wp_step_group add_up(const struct wp_steps *steps, struct likes likes, double *values)
{
    const struct wp_job_step *first = likes.items[0];
    struct wp_step_group group = {first->marker.kind, first->marker.batch,  first->phase,
                                  likes.count,        .layer_kernels = NAN, .layer_ns = NAN};
    double told_ns = 0;
    for (size_t i = 0; i < likes.count; i++) {
        const struct wp_job_step *step = likes.items[i];
        group.batch = step->marker.batch == group.batch ? group.batch : WP_NONE;
        group.phase = step->phase == group.phase ? group.phase : 0;
        group.wall_ns += values[i] = step->times.wall_ns;
        group.idle_ns += step->times.idle_ns;
        group.gpu_ns += step->times.gpu_ns;
        group.max_ns = fmax(group.max_ns, step->times.wall_ns);
        group.tokens += step->marker.tokens == WP_NONE ? 0 : step->marker.tokens;
        told_ns += step->marker.tokens == WP_NONE ? 0 : step->times.wall_ns;
    }
    group.tokens = told_ns > 0 ? group.tokens : NAN;
    group.tokens_per_s = 1e9 * group.tokens / told_ns;
    group.median_ns = median_of(values, likes.count);
    for (size_t i = 0; i < likes.count; i++)
        if (likes.items[i]->times.wall_ns == group.median_ns)
            group.median_step = (uint32_t)(likes.items[i] - steps->items);
    return group;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct wp_step_group *a = left;
    const struct wp_step_group *b = right;
    return a->wall_ns != b->wall_ns ? WP_ORDER(b->wall_ns, a->wall_ns)
                                    : WP_ORDER(a->median_step, b->median_step);
}

static wp_status group_all(struct wp_arena *arena, struct wp_arena *scratch, struct wp_steps *steps,
                           struct wp_error *err)
{
    struct likes all = {WP_NEW(scratch, struct wp_job_step *, steps->count), 0};
    double *values = WP_NEW(scratch, double, steps->count);
    WP_TRY_ALLOC(all.items && values, err);
    for (size_t s = 0; s < steps->count; s++)
        if (steps->items[s].is_selected)
            all.items[all.count++] = &steps->items[s];
    steps->selected_count = all.count;
    wp_sort((void *)all.items, all.count, sizeof(struct wp_job_step *), by_likeness);
    WP_ARRAY(struct wp_step_group) groups = {0};
    for (struct likes rest = all; rest.count > 0;) {
        struct wp_step_group kind = add_up(steps, take_likes(&rest, SAME_KIND), values);
        steps->kinds[kind.kind] = kind;
    }
    for (struct likes rest = all; rest.count > 0;) {
        struct wp_step_group group = add_up(steps, take_likes(&rest, SAME_BATCH), values);
        WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &groups, group), err);
    }
    for (struct likes rest = all; rest.count > 0;)
        mark_slow_steps(take_likes(&rest, SAME_TOKENS), values);
    wp_sort(groups.items, groups.count, sizeof *groups.items, by_falling_time);
    steps->groups = groups.items;
    steps->group_count = groups.count;
    return WP_OK;
}

wp_status wp_group_steps(struct wp_arena *arena, struct wp_steps *steps, struct wp_error *err)
{
    struct wp_arena scratch = {0};
    wp_status status = group_all(arena, &scratch, steps, err);
    wp_arena_free(&scratch);
    return status;
}

static void take_layers(const struct wp_steps *steps, struct wp_step_group *group)
{
    struct wp_layers layers = steps->items[group->median_step].layers;
    group->layer_count = layers.count;
    group->layer_kernels = layers.kernels;
    group->layer_ns = layers.time_ns;
}

void wp_take_median_layers(struct wp_steps *steps)
{
    for (size_t k = 0; k < WP_STEP_KINDS; k++)
        if (steps->kinds[k].count > 0)
            take_layers(steps, &steps->kinds[k]);
    for (size_t g = 0; g < steps->group_count; g++)
        take_layers(steps, &steps->groups[g]);
}
