#include "analysis/durations.h"

#include <stdlib.h>

#include "base/order.h"

struct wp_duration_list {
    /* Each key is a duration's, and each index its count. A duration may come more than once. */
    WP_ARRAY(struct wp_keyed) counts;
    size_t distinct; /* when it was last packed */
    bool has_totals; /* of which the single durations are not known */
};

enum {
    LEAST_TO_PACK = 256
};

/* The bits of doubles of one sign are in their order, or else in its reverse. */
static int64_t key_of(double duration_ns)
{
    int64_t bits;
    memcpy(&bits, &duration_ns, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static double duration_of(int64_t key)
{
    double duration_ns;
    key = key < 0 ? key ^ INT64_MAX : key;
    memcpy(&duration_ns, &key, sizeof key);
    return duration_ns;
}

/* Sorts the durations, and joins equal ones. False when memory runs out. */
static bool pack(struct wp_duration_list *list)
{
    struct wp_keyed *items = list->counts.items;
    if (!wp_sort_keyed(items, list->counts.count))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < list->counts.count; i++) {
        if (kept > 0 && items[kept - 1].key == items[i].key &&
            items[kept - 1].index <= UINT32_MAX - items[i].index)
            items[kept - 1].index += items[i].index;
        else
            items[kept++] = items[i];
    }
    list->counts.count = list->distinct = kept;
    return true;
}

/* Packing only when a list has doubled keeps the work for each duration small. */
static bool add(struct wp_duration_list *list, double duration_ns, uint32_t count)
{
    return WP_PUSH(&list->counts, (struct wp_keyed){key_of(duration_ns), count}) &&
           (list->counts.count < 2 * list->distinct + LEAST_TO_PACK || pack(list));
}

static bool cover_launches(struct wp_durations *durations, const struct wp_profile *profile)
{
    while (durations->lists.count < profile->launch_configs.keys.count)
        if (!WP_PUSH(&durations->lists, (struct wp_duration_list){0}))
            return false;
    return true;
}

static void carry_head(struct wp_digest_stream *stream, uint32_t *launch, bool *has_totals,
                       size_t *count)
{
    wp_carry_launch(stream, launch, false);
    wp_carry_bool(stream, has_totals);
    WP_CARRY_BELOW(stream, *count, stream->rest.size + 1);
}

static void carry_count(struct wp_digest_stream *stream, double *duration_ns, uint32_t *count)
{
    wp_carry_double(stream, duration_ns);
    wp_carry_uint32(stream, count);
    wp_require(stream, !isnan(*duration_ns) && *count > 0);
}

static bool write_all(struct wp_durations *durations, struct wp_digest_stream *stream)
{
    const struct wp_dispatches *all = &stream->profile->dispatches;
    if (!cover_launches(durations, stream->profile))
        return false;
    for (size_t d = 0; durations->lists.count > 0 && d < all->count; d++) {
        struct wp_duration_list *list = &durations->lists.items[all->config[d]];
        if (wp_dispatch_weight(all, d) != 1)
            list->has_totals = true;
        else if (!isnan(all->duration_ns[d]) && !add(list, all->duration_ns[d], 1))
            return false;
    }
    for (uint32_t launch = 0; launch < durations->lists.count; launch++) {
        struct wp_duration_list *list = &durations->lists.items[launch];
        if (list->counts.count == 0 && !list->has_totals)
            continue;
        if (!pack(list))
            return false;
        (void)wp_carry_below(stream, true, 2); /* another list follows */
        carry_head(stream, &launch, &list->has_totals, &list->counts.count);
        for (size_t i = 0; i < list->counts.count; i++) {
            double duration_ns = duration_of(list->counts.items[i].key);
            carry_count(stream, &duration_ns, &list->counts.items[i].index);
        }
    }
    (void)wp_carry_below(stream, false, 2);
    return true;
}

wp_status wp_write_durations(struct wp_digest_stream *stream, struct wp_error *err)
{
    struct wp_durations durations = {0};
    bool is_sound = write_all(&durations, stream);
    wp_durations_free(&durations);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

wp_status wp_add_durations(struct wp_durations *durations, struct wp_digest_stream *stream,
                           struct wp_error *err)
{
    WP_TRY_ALLOC(cover_launches(durations, stream->profile), err);
    while (wp_carry_below(stream, false, 2)) {
        uint32_t launch = WP_NONE;
        bool has_totals = false;
        size_t count = 0;
        carry_head(stream, &launch, &has_totals, &count);
        WP_TRY(wp_digest_stream_status(stream, err));
        struct wp_duration_list *list = &durations->lists.items[launch];
        list->has_totals |= has_totals;
        for (size_t i = 0; i < count; i++) {
            double duration_ns = 0;
            uint32_t times = 0;
            carry_count(stream, &duration_ns, &times);
            WP_TRY_ALLOC(add(list, duration_ns, times), err);
        }
    }
    return wp_digest_stream_status(stream, err);
}

/* `place` counts from 0, and must be below the sum of the counts. */
static double duration_at(const struct wp_keyed *counts, uint64_t place)
{
    for (; place >= counts->index; counts++)
        place -= counts->index;
    return duration_of(counts->key);
}

/* `is_taken` is by launch config, and `all` is room for the row's durations. */
static bool take_median(const struct wp_durations *durations, bool *is_taken,
                        struct wp_duration_list *all, struct wp_kernel_row *row)
{
    const struct wp_selection *part = &row->dispatches;
    all->counts.count = 0;
    for (size_t i = 0; i < part->count; i++) {
        uint32_t launch = part->profile->dispatches.config[wp_selected(part, i)];
        if (launch >= durations->lists.count || is_taken[launch])
            continue;
        is_taken[launch] = true;
        if (durations->lists.items[launch].has_totals)
            return true;
        if (!WP_APPEND(&all->counts, &durations->lists.items[launch].counts))
            return false;
    }
    if (!pack(all))
        return false;
    uint64_t timed = 0;
    for (size_t i = 0; i < all->counts.count; i++)
        timed += all->counts.items[i].index;
    if (timed == 0)
        return true;
    double below = duration_at(all->counts.items, (timed - 1) / 2);
    row->median_ns = below + (duration_at(all->counts.items, timed / 2) - below) / 2;
    row->mean_ns = row->total_ns / (double)timed;
    return true;
}

wp_status wp_take_medians(const struct wp_durations *durations, struct wp_kernel_stats *stats,
                          struct wp_error *err)
{
    struct wp_duration_list all = {0};
    bool *is_taken = calloc(durations->lists.count + 1, sizeof *is_taken);
    bool is_sound = is_taken;
    for (size_t r = 0; is_sound && r < stats->count; r++)
        is_sound = take_median(durations, is_taken, &all, &stats->rows[r]);
    free(all.counts.items);
    free(is_taken);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

void wp_durations_free(struct wp_durations *durations)
{
    for (size_t i = 0; i < durations->lists.count; i++)
        free(durations->lists.items[i].counts.items);
    free(durations->lists.items);
}
