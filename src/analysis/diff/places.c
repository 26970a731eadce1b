#include "analysis/diff/places.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"

typedef WP_ARRAY(struct wp_keyed) dispatch_order;

bool wp_has_whole_timeline(const struct wp_profile *profile)
{
    for (size_t r = 0; r < profile->ranks.count; r++)
        if (!profile->ranks.items[r].has_timeline && profile->ranks.items[r].dispatches.count > 0)
            return false;
    return true;
}

/* Tells whether the rank has several processes, of which each keeps to one GPU. */
static wp_status uses_gpus_in_turn(const struct wp_profile *profile, const struct wp_rank *rank,
                                   bool *answer, struct wp_error *err)
{
    const struct wp_dispatches *all = &profile->dispatches;
    *answer = rank->later_processes.count > 0;
    if (!*answer)
        return WP_OK;
    uint64_t *gpus = calloc(rank->later_processes.count + 1, sizeof *gpus); /* each plus one */
    WP_TRY_ALLOC(gpus, err);
    for (size_t i = 0; *answer && i < rank->dispatches.count; i++) {
        size_t d = rank->dispatches.first + i;
        if (all->start_ns[d] == WP_NO_TIME)
            continue;
        uint64_t own = (uint64_t)wp_queue_at(profile, all->queue[d])->gpu + 1;
        uint64_t *known = &gpus[wp_processes_before(rank, all->start_ns[d])];
        *answer = *known == 0 || *known == own;
        *known = own;
    }
    free(gpus);
    return WP_OK;
}

static wp_status number_places(struct wp_places *places, bool is_by_gpu, struct wp_arena *arena,
                               struct wp_error *err)
{
    const struct wp_profile *profile = places->selection->profile;
    bool *is_one_place = WP_NEW(arena, bool, profile->ranks.count);
    WP_TRY_ALLOC(is_one_place, err);
    for (size_t r = 0; is_by_gpu && r < profile->ranks.count; r++)
        WP_TRY(uses_gpus_in_turn(profile, &profile->ranks.items[r], &is_one_place[r], err));
    struct wp_intern keys = {0};
    uint32_t id = 0;
    for (size_t q = 0; q < profile->queues.keys.count && id != WP_NONE; q++) {
        const struct wp_queue *queue = wp_queue_at(profile, q);
        size_t rank = wp_rank_index(profile, queue->rank);
        struct wp_queue key = {queue->rank, is_by_gpu && !is_one_place[rank] ? queue->gpu : WP_NONE,
                               0};
        id = places->of_queue[q] = wp_intern_add(&keys, WP_BYTES_OF(key));
        if (id == places->count)
            places->items[places->count++] =
                (struct wp_place){&profile->ranks.items[rank], key.gpu};
    }
    wp_intern_free(&keys);
    return id == WP_NONE ? wp_fail_memory(err) : WP_OK;
}

static void clear_loads(const struct wp_places *places)
{
    for (uint32_t p = 0; p < places->count; p++)
        places->scratch[p] = (struct wp_load){.place = p, .first = SIZE_MAX};
}

static void add_loads(const struct wp_places *places, const struct wp_selection *selection)
{
    const struct wp_dispatches *all = &selection->profile->dispatches;
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        struct wp_load *load = &places->scratch[places->of_queue[all->queue[d]]];
        double weight = wp_dispatch_weight(all, d);
        load->count += weight;
        if (all->duration_ns[d] >= 0) {
            load->time_ns += all->duration_ns[d];
            load->timed_count += weight;
        }
        load->work_items +=
            wp_launch_field_value(wp_launch_config_of(selection->profile, d), WP_GRID_SIZE);
        load->first = WP_MIN(load->first, d);
        load->last = WP_MAX(load->last, d);
    }
}

static struct wp_load finished_load(const struct wp_places *places, uint32_t place)
{
    struct wp_load load = places->scratch[place];
    size_t offset = load.count > 0 ? places->items[place].rank->dispatches.first : 0;
    load.first -= offset;
    load.last -= offset;
    if (load.timed_count == 0)
        load.time_ns = NAN;
    return load;
}

static bool takes_longer(const struct wp_load *a, const struct wp_load *b)
{
    return a->time_ns != b->time_ns ? a->time_ns > b->time_ns : a->count > b->count;
}

/* A rank that took part in fewer of the collectives says nothing of the others. */
static bool waits_less(const struct wp_load *a, const struct wp_load *b)
{
    return a->timed_count != b->timed_count ? a->timed_count > b->timed_count
                                            : a->count > 0 && (b->count == 0 || takes_longer(b, a));
}

static struct wp_load pick_load(const struct wp_places *places,
                                bool (*is_better)(const struct wp_load *, const struct wp_load *))
{
    uint32_t best = 0;
    for (uint32_t p = 1; p < places->count; p++)
        if (is_better(&places->scratch[p], &places->scratch[best]))
            best = p;
    return finished_load(places, best);
}

/* Adds what the rank's other GPUs did while the one of `own` was idle. */
static void add_other_gpus(const struct wp_timeline *timeline, const struct wp_time_split *own,
                           double *uses_ns)
{
    for (size_t i = 0; i < timeline->count; i++) {
        const struct wp_time_split *other = &timeline->splits[i];
        for (size_t use = 0; other != own && other->rank == own->rank && use < WP_USE_IDLE; use++) {
            double added_ns = fmin(other->uses_ns[use], uses_ns[WP_USE_IDLE]);
            uses_ns[use] += added_ns;
            uses_ns[WP_USE_IDLE] -= added_ns;
        }
    }
}

/* The GPUs of a rank share its wall time, so the busiest of them stands for it. */
static void take_wall_time(struct wp_places *places, const struct wp_timeline *timeline,
                           double *uses_ns)
{
    const struct wp_time_split *longest = timeline->splits;
    for (const struct wp_time_split *split = longest; split < timeline->splits + timeline->count;
         split++)
        if (split->wall_ns != longest->wall_ns
                ? split->wall_ns > longest->wall_ns
                : split->uses_ns[WP_USE_IDLE] < longest->uses_ns[WP_USE_IDLE])
            longest = split;
    places->total_ns = longest->wall_ns;
    places->uses_ns = memcpy(uses_ns, longest->uses_ns, sizeof longest->uses_ns);
    for (uint32_t p = 0; p < places->count; p++) {
        const struct wp_place *place = &places->items[p];
        if (place->rank != longest->rank || (place->gpu != longest->gpu && place->gpu != WP_NONE))
            continue;
        places->slowest = finished_load(places, p);
        if (place->gpu == WP_NONE && place->rank->later_processes.count > 0)
            add_other_gpus(timeline, longest, uses_ns);
    }
}

wp_status wp_find_places(const struct wp_selection *selection, bool is_by_gpu,
                         const struct wp_timeline *timeline, struct wp_arena *arena,
                         struct wp_places *places, struct wp_error *err)
{
    size_t queue_count = selection->profile->queues.keys.count;
    *places = (struct wp_places){.selection = selection,
                                 .items = WP_NEW(arena, struct wp_place, queue_count),
                                 .of_queue = WP_NEW(arena, uint32_t, queue_count),
                                 .scratch = WP_NEW(arena, struct wp_load, queue_count)};
    WP_TRY_ALLOC(places->items && places->of_queue && places->scratch, err);
    WP_TRY(number_places(places, is_by_gpu, arena, err));
    clear_loads(places);
    add_loads(places, selection);
    for (size_t p = 0; p < places->count; p++)
        places->used_count += places->scratch[p].count > 0 ? 1 : 0;
    places->slowest = pick_load(places, takes_longer);
    places->total_ns = places->slowest.time_ns;
    if (!(places->total_ns > 0))
        return wp_fail(err, WP_ERR_EMPTY,
                       "%s has no times to compare; `waveprof metrics -p A -p B` compares counters",
                       selection->profile->path);
    if (!timeline)
        return WP_OK;
    double *uses_ns = WP_NEW(arena, double, WP_USES);
    WP_TRY_ALLOC(uses_ns, err);
    take_wall_time(places, timeline, uses_ns);
    return WP_OK;
}

struct wp_load wp_load_at(const struct wp_places *places, const struct wp_kernel_row *row,
                          uint32_t place)
{
    clear_loads(places);
    add_loads(places, &row->dispatches);
    return finished_load(places, place);
}

struct wp_load wp_slowest_load(const struct wp_places *places, const wp_kernel_rows *rows)
{
    const uint8_t *kinds = places->selection->profile->kernel_kinds;
    bool are_collectives = true;
    clear_loads(places);
    for (size_t r = 0; r < rows->count; r++) {
        add_loads(places, &rows->items[r]->dispatches);
        are_collectives &= kinds[rows->items[r]->kernel] == WP_KERNEL_COMMUNICATION;
    }
    return pick_load(places, are_collectives ? waits_less : takes_longer);
}

static int by_index(const void *left, const void *right)
{
    return WP_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

wp_status wp_launches_at(const struct wp_places *places, const wp_kernel_rows *rows, uint32_t place,
                         struct wp_arena *arena, struct wp_selection *launches,
                         struct wp_error *err)
{
    const struct wp_profile *profile = places->selection->profile;
    size_t count = 0;
    for (size_t r = 0; r < rows->count; r++)
        count += rows->items[r]->dispatches.count;
    uint32_t *kept = WP_NEW(arena, uint32_t, count);
    WP_TRY_ALLOC(kept, err);
    *launches = (struct wp_selection){.profile = profile, .dispatches = kept};
    for (size_t r = 0; r < rows->count; r++) {
        const struct wp_selection *own = &rows->items[r]->dispatches;
        for (size_t i = 0; i < own->count; i++) {
            size_t d = wp_selected(own, i);
            if (place == WP_NONE || places->of_queue[profile->dispatches.queue[d]] == place)
                kept[launches->count++] = (uint32_t)d;
        }
    }
    if (rows->count > 1)
        wp_sort(kept, launches->count, sizeof *kept, by_index);
    return WP_OK;
}

static wp_status add_dispatches(const struct wp_places *places,
                                const struct wp_selection *selection, uint32_t place, bool is_wall,
                                dispatch_order *order, struct wp_error *err)
{
    const struct wp_dispatches *all = &selection->profile->dispatches;
    WP_TRY_ALLOC(WP_RESERVE(order, order->count + selection->count), err);
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        uint32_t own = places->of_queue[all->queue[d]];
        bool belongs = is_wall ? places->items[own].rank == places->items[place].rank &&
                                     all->start_ns[d] != WP_NO_TIME
                               : own == place;
        if (belongs && all->duration_ns[d] >= 0)
            order->items[order->count++] = (struct wp_keyed){all->start_ns[d], (uint32_t)d};
    }
    return WP_OK;
}

static wp_status list_in_order(const struct wp_places *places, dispatch_order *order, bool is_wall,
                               const struct wp_load *load, struct wp_times *times,
                               struct wp_error *err)
{
    const struct wp_dispatches *all = &places->selection->profile->dispatches;
    WP_TRY_ALLOC(wp_sort_keyed(order->items, order->count), err);
    WP_TRY_ALLOC(times->times_ns = calloc(order->count + 1, sizeof *times->times_ns), err);
    times->count = order->count;
    const struct wp_rank *rank = places->items[load->place].rank;
    double rest_ns = places->total_ns;
    for (size_t i = 0; i < order->count; i++) {
        /* The launches without a time are taken to be like the others. */
        if (!is_wall)
            times->times_ns[i] =
                all->duration_ns[order->items[i].index] * (load->count / load->timed_count);
        /* The last also gets the copies before the first launch and after the last. */
        else if (i + 1 == order->count)
            times->times_ns[i] = rest_ns;
        else if (wp_processes_before(rank, order->items[i].key) ==
                 wp_processes_before(rank, order->items[i + 1].key))
            times->times_ns[i] = (double)(order->items[i + 1].key - order->items[i].key);
        else /* The pause before the next process is no wall time. */
            times->times_ns[i] = all->duration_ns[order->items[i].index];
        rest_ns -= times->times_ns[i];
    }
    return WP_OK;
}

wp_status wp_list_times(const struct wp_places *places, const wp_kernel_rows *rows,
                        const struct wp_load *load, struct wp_times *times, struct wp_error *err)
{
    bool is_wall = !rows && places->uses_ns;
    dispatch_order order = {0};
    *times = (struct wp_times){0};
    wp_status status =
        rows ? WP_OK : add_dispatches(places, places->selection, load->place, is_wall, &order, err);
    for (size_t r = 0; status == WP_OK && rows && r < rows->count; r++)
        status =
            add_dispatches(places, &rows->items[r]->dispatches, load->place, false, &order, err);
    if (status == WP_OK)
        status = list_in_order(places, &order, is_wall, load, times, err);
    free(order.items);
    return status;
}
