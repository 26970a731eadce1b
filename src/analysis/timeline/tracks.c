#include "analysis/timeline/tracks.h"

#include <assert.h>
#include <stdlib.h>

#include "base/order.h"

enum {
    MAX_ROWS = 6,
    BLOCKS_PER_LONE_LAUNCH = 25,
    MOST_LONE_LAUNCHES = 1000, /* of one kernel */
    GRAINS = 56                /* 1, 2, 5, 10 ... ns, as far as 64 bits go */
};

struct event {
    int64_t start_ns, end_ns;
    uint32_t name, index;
    uint32_t owner; /* the index of its source; later that of its track, or WP_NONE */
    bool is_lone;   /* it shares no block */
};

_Static_assert(offsetof(struct event, start_ns) == 0, "wp_order_of sorts by the first member");

/* One kind of event on one queue or thread. */
struct source {
    enum wp_track_kind kind;
    uint32_t number;
    size_t rank;
    uint64_t order; /* among the sources of its rank and kind */
    size_t event_count;
    uint32_t row_count, first_track;
    int64_t row_ends_ns[MAX_ROWS];
};

struct layout {
    const struct wp_selection *selection;
    struct wp_arena *arena;
    struct source *sources;
    size_t source_count, first_source[WP_TRACK_KINDS];
    WP_ARRAY(struct event) events;
    size_t launch_count;
    struct wp_keyed *order;
    int64_t *starts_ns; /* for each track, the start of its last block */
    struct wp_tracks *tracks;
};

static wp_status list_sources(struct layout *layout, struct wp_error *err)
{
    const struct wp_profile *profile = layout->selection->profile;
    size_t queues = profile->queues.keys.count;
    size_t threads = profile->activity.threads.keys.count;
    layout->sources = WP_NEW(layout->arena, struct source, WP_TRACK_KINDS * (queues + threads));
    WP_TRY_ALLOC(layout->sources, err);
    for (enum wp_track_kind kind = 0; kind < WP_TRACK_KINDS; kind++) {
        layout->first_source[kind] = layout->source_count;
        for (uint32_t i = 0; i < (wp_is_gpu_track(kind) ? queues : threads); i++) {
            const struct wp_queue *queue = wp_is_gpu_track(kind) ? wp_queue_at(profile, i) : NULL;
            uint32_t rank = queue ? queue->rank : wp_rank_of_thread(&profile->activity, i);
            layout->sources[layout->source_count++] =
                (struct source){kind, i, wp_rank_index(profile, rank),
                                .order = queue ? (uint64_t)queue->gpu << 32 | queue->stream : i};
        }
    }
    return WP_OK;
}

/* `event.owner` comes as a queue or a thread. */
static void add_event(struct layout *layout, enum wp_track_kind kind, struct event event)
{
    if (event.owner == WP_NONE || event.start_ns == WP_NO_TIME || event.end_ns < event.start_ns)
        return;
    event.owner += (uint32_t)layout->first_source[kind];
    struct source *source = &layout->sources[event.owner];
    if (!layout->selection->profile->ranks.items[source->rank].has_timeline &&
        layout->selection->profile->dispatches.count > 0)
        return;
    source->event_count++;
    assert(layout->events.count < layout->events.capacity);
    layout->events.items[layout->events.count++] = event;
}

static wp_status gather_events(struct layout *layout, struct wp_error *err)
{
    const struct wp_selection *selection = layout->selection;
    const struct wp_dispatches *all = &selection->profile->dispatches;
    const struct wp_activity *activity = &selection->profile->activity;
    const struct wp_kept_events *kept = selection->kept;
    size_t count =
        selection->count + activity->copies.count + activity->calls.count + activity->scopes.count;
    WP_TRY_ALLOC(WP_RESERVE(&layout->events, count + 1), err);
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        if (all->start_ns[d] != WP_NO_TIME && !isnan(all->duration_ns[d]))
            add_event(layout, WP_TRACK_KERNELS,
                      (struct event){.start_ns = all->start_ns[d],
                                     .end_ns = wp_dispatch_end(all, d),
                                     .index = (uint32_t)d,
                                     .name = wp_launch_config_of(selection->profile, d)->kernel,
                                     .owner = all->queue[d]});
    }
    layout->launch_count = layout->events.count;
    for (size_t i = 0; i < activity->copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[i];
        if (!kept || kept->copies[i])
            add_event(layout, WP_TRACK_COPIES,
                      (struct event){.start_ns = copy->start_ns,
                                     .end_ns = copy->end_ns,
                                     .index = (uint32_t)i,
                                     .name = copy->kind,
                                     .owner = copy->queue});
    }
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (!kept || kept->calls[i])
            add_event(layout, WP_TRACK_CALLS,
                      (struct event){.start_ns = call->start_ns,
                                     .end_ns = call->end_ns,
                                     .index = (uint32_t)i,
                                     .name = call->name,
                                     .owner = call->thread});
    }
    for (size_t i = 0; i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        if (!kept || kept->scopes[i])
            add_event(layout,
                      scope->kind == WP_SCOPE_OPERATOR ? WP_TRACK_OPERATORS : WP_TRACK_RANGES,
                      (struct event){.start_ns = scope->start_ns,
                                     .end_ns = scope->end_ns,
                                     .index = (uint32_t)i,
                                     .name = scope->name,
                                     .owner = scope->thread});
    }
    return WP_OK;
}

static struct event *event_at(const struct layout *layout, size_t index)
{
    return &layout->events.items[layout->order[index].index];
}

/*
 * Puts the longer first among events that begin together. It holds the shorter, and so takes the
 * upper row.
 */
static void put_outer_first(struct layout *layout)
{
    struct wp_keyed *order = layout->order;
    for (size_t i = 1; i < layout->events.count; i++) {
        for (size_t j = i; j > 0 && i - j < MAX_ROWS && order[j - 1].key == order[j].key &&
                           event_at(layout, j - 1)->end_ns < event_at(layout, j)->end_ns;
             j--) {
            struct wp_keyed shorter = order[j - 1];
            order[j - 1] = order[j];
            order[j] = shorter;
        }
    }
}

/* Returns an event's row, or MAX_ROWS if it nests too deep. A GPU event is never left out. */
static uint32_t take_row(struct source *source, const struct event *event)
{
    /* Consecutive kernels of one stream often overlap a little, which is not worth a row. */
    int64_t slack_ns = wp_is_gpu_track(source->kind) ? (event->end_ns - event->start_ns) / 2 : 0;
    uint32_t row = 0;
    while (row < source->row_count && source->row_ends_ns[row] > event->start_ns + slack_ns)
        row++;
    if (row == MAX_ROWS)
        return wp_is_gpu_track(source->kind) ? row - 1 : row;
    source->row_count = WP_MAX(source->row_count, row + 1);
    source->row_ends_ns[row] = event->end_ns;
    return row;
}

static int by_drawing_order(const void *left, const void *right)
{
    const struct source *a = *(const struct source *const *)left;
    const struct source *b = *(const struct source *const *)right;
    if (a->rank != b->rank)
        return WP_ORDER(a->rank, b->rank);
    return a->kind != b->kind ? WP_ORDER(a->kind, b->kind) : WP_ORDER(a->order, b->order);
}

static wp_status list_tracks(struct layout *layout, size_t max_sources, struct wp_error *err)
{
    const struct wp_profile *profile = layout->selection->profile;
    struct wp_tracks *tracks = layout->tracks;
    struct source **used = WP_NEW(layout->arena, struct source *, layout->source_count);
    size_t count = 0;
    for (size_t s = 0; used && s < layout->source_count; s++)
        if (layout->sources[s].event_count > 0)
            used[count++] = &layout->sources[s];
    size_t shown = WP_MIN(count, max_sources);
    tracks->items = WP_NEW(layout->arena, struct wp_track, shown * MAX_ROWS);
    layout->starts_ns = WP_NEW(layout->arena, int64_t, shown * MAX_ROWS);
    WP_TRY_ALLOC(used && tracks->items && layout->starts_ns, err);
    wp_sort((void *)used, count, sizeof(struct source *), by_drawing_order);
    tracks->omitted_sources = count - shown;
    for (size_t s = 0; s < count; s++) {
        struct source *source = used[s];
        source->first_track = s < shown ? (uint32_t)tracks->count : WP_NONE;
        for (uint32_t row = 0; s < shown && row < source->row_count; row++)
            tracks->items[tracks->count++] = (struct wp_track){
                source->kind, &profile->ranks.items[source->rank], source->number, .row = row};
    }
    return WP_OK;
}

/* Afterwards each event knows its track, and counts its time from its rank's origin. */
static wp_status assign_tracks(struct layout *layout, size_t max_sources, struct wp_error *err)
{
    const struct wp_profile *profile = layout->selection->profile;
    uint8_t *rows = WP_NEW(layout->arena, uint8_t, layout->events.count);
    int64_t *origins_ns = WP_NEW(layout->arena, int64_t, profile->ranks.count);
    WP_TRY_ALLOC(rows && origins_ns, err);
    for (size_t r = 0; r < profile->ranks.count; r++) {
        int64_t end_ns;
        if (!wp_rank_span(profile, &profile->ranks.items[r], &origins_ns[r], &end_ns))
            origins_ns[r] = WP_NO_TIME;
    }
    for (size_t i = 0; i < layout->events.count; i++) {
        const struct event *event = event_at(layout, i);
        rows[i] = (uint8_t)take_row(&layout->sources[event->owner], event);
    }
    WP_TRY(list_tracks(layout, max_sources, err));
    for (size_t i = 0; i < layout->events.count; i++) {
        struct event *event = event_at(layout, i);
        const struct source *source = &layout->sources[event->owner];
        int64_t *origin_ns = &origins_ns[source->rank];
        *origin_ns = *origin_ns == WP_NO_TIME ? event->start_ns : *origin_ns;
        event->start_ns -= *origin_ns;
        event->end_ns -= *origin_ns;
        bool is_shown = source->first_track != WP_NONE && rows[i] < MAX_ROWS;
        event->owner = is_shown ? source->first_track + rows[i] : WP_NONE;
        ++*(is_shown ? &layout->tracks->events : &layout->tracks->omitted_events);
    }
    for (size_t t = 0; t < layout->tracks->count; t++) {
        struct wp_track *track = &layout->tracks->items[t];
        track->origin_ns = origins_ns[track->rank - profile->ranks.items];
    }
    return WP_OK;
}

/* `longest_ns` is the duration of the block's longest event so far. */
static void add_to_block(struct wp_track_block *block, const struct event *event,
                         int64_t *longest_ns)
{
    int64_t duration_ns = event->end_ns - event->start_ns;
    if (block->count++ == 0) {
        block->start_ns = block->end_ns = event->start_ns;
        *longest_ns = -1;
    }
    block->end_ns = WP_MAX(block->end_ns, event->end_ns);
    block->busy_ns += (double)duration_ns;
    if (duration_ns > *longest_ns) {
        *longest_ns = duration_ns;
        block->name = event->name;
        block->event = event->index;
    }
}

/* Counts the blocks of each track, and gives their sum. With `longest_ns`, also fills them. */
static size_t merge(struct layout *layout, int64_t grain_ns, int64_t *longest_ns)
{
    size_t total = 0;
    for (size_t t = 0; t < layout->tracks->count; t++)
        layout->tracks->items[t].count = 0;
    for (size_t i = 0; i < layout->events.count; i++) {
        const struct event *event = event_at(layout, i);
        if (event->owner == WP_NONE)
            continue;
        struct wp_track *track = &layout->tracks->items[event->owner];
        int64_t *start_ns = &layout->starts_ns[event->owner];
        if (track->count == 0 || grain_ns == 0 || event->is_lone ||
            event->end_ns - *start_ns > grain_ns) {
            /* An event that is longer than the grain takes in no other. */
            bool is_full = event->is_lone || event->end_ns - event->start_ns > grain_ns;
            *start_ns = event->start_ns - (is_full ? grain_ns + 1 : 0);
            track->count++;
            total++;
        }
        if (longest_ns)
            add_to_block(&track->blocks[track->count - 1], event, &longest_ns[event->owner]);
    }
    return total;
}

static int64_t grain_at(size_t index)
{
    static const int64_t leads[] = {1, 2, 5};
    int64_t grain_ns = leads[index % 3];
    for (size_t i = 0; i < index / 3; i++)
        grain_ns *= 10;
    return grain_ns;
}

static int64_t finest_grain(struct layout *layout, size_t max_blocks)
{
    if (layout->tracks->events <= max_blocks)
        return 0;
    size_t low = 0;
    for (size_t high = GRAINS - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (merge(layout, grain_at(middle), NULL) <= max_blocks)
            high = middle;
        else
            low = middle + 1;
    }
    return grain_at(low);
}

/*
 * A block is named after its longest event, so a short kernel would be lost among the others. Each
 * kernel, from the hottest on, keeps some evenly spread launches alone; a rare one keeps all.
 */
static wp_status pick_lone_launches(struct layout *layout, size_t budget, struct wp_error *err)
{
    const struct wp_profile *profile = layout->selection->profile;
    size_t kernel_count = profile->kernels.keys.count;
    struct launches {
        size_t count, credit;
    } *all = WP_NEW(layout->arena, struct launches, kernel_count);
    WP_TRY_ALLOC(all, err);
    /* The kernels stand first among the events. */
    struct event *first = layout->events.items;
    struct event *end = first + layout->launch_count;
    size_t used = 0;
    for (const struct event *event = first; event < end; event++)
        used += event->owner != WP_NONE && all[event->name].count++ == 0 ? 1 : 0;
    size_t quota = WP_MIN(WP_MAX(budget / WP_MAX(used, 1), 1), MOST_LONE_LAUNCHES);
    for (struct event *event = first; event < end; event++) {
        struct launches *own = &all[event->name];
        if (event->owner == WP_NONE ||
            (used > budget && profile->kernel_order[event->name] >= budget))
            continue;
        event->is_lone = own->credit < quota;
        own->credit = (own->credit + quota) % own->count;
    }
    return WP_OK;
}

static wp_status make_blocks(struct layout *layout, size_t max_blocks, struct wp_error *err)
{
    struct wp_tracks *tracks = layout->tracks;
    if (tracks->events > max_blocks)
        WP_TRY(pick_lone_launches(layout, max_blocks / BLOCKS_PER_LONE_LAUNCH, err));
    tracks->grain_ns = finest_grain(layout, max_blocks);
    tracks->blocks = merge(layout, tracks->grain_ns, NULL);
    struct wp_track_block *blocks = WP_NEW(layout->arena, struct wp_track_block, tracks->blocks);
    int64_t *longest_ns = WP_NEW(layout->arena, int64_t, tracks->count);
    WP_TRY_ALLOC(blocks && longest_ns, err);
    for (size_t t = 0; t < tracks->count; blocks += tracks->items[t++].count)
        tracks->items[t].blocks = blocks;
    (void)merge(layout, tracks->grain_ns, longest_ns);
    return WP_OK;
}

static wp_status lay_out(struct layout *layout, struct wp_track_limits limits, struct wp_error *err)
{
    WP_TRY(list_sources(layout, err));
    WP_TRY(gather_events(layout, err));
    if (layout->events.count == 0)
        return WP_OK;
    layout->order = wp_order_of(layout->events.items, layout->events.count, sizeof(struct event));
    WP_TRY_ALLOC(layout->order, err);
    put_outer_first(layout);
    WP_TRY(assign_tracks(layout, limits.sources, err));
    return make_blocks(layout, limits.blocks, err);
}

wp_status wp_tracks(const struct wp_selection *selection, struct wp_track_limits limits,
                    struct wp_arena *arena, struct wp_tracks *tracks, struct wp_error *err)
{
    struct layout layout = {.selection = selection, .arena = arena, .tracks = tracks};
    *tracks = (struct wp_tracks){0};
    wp_status status = lay_out(&layout, limits, err);
    free(layout.order);
    free(layout.events.items);
    return status;
}
