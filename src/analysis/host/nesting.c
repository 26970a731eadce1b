#include "analysis/host/nesting.h"

#include <stdlib.h>

enum {
    SAMPLE_STEP = 8 /* the time of one change in so many is kept */
};

struct builder {
    struct wp_intervals events;
    uint32_t *outer, *order, *changes;
    int64_t *sampled_ns;
    size_t change_count;
};

static int64_t time_of(struct wp_intervals events, uint32_t event, size_t member)
{
    int64_t time_ns;
    memcpy(&time_ns, (const char *)events.items + event * events.item_size + member * 8, 8);
    return time_ns;
}

static int64_t start_of(struct wp_intervals events, uint32_t event)
{
    return time_of(events, event, 0);
}

static int64_t end_of(struct wp_intervals events, uint32_t event)
{
    return time_of(events, event, 1);
}

static uint32_t thread_of(struct wp_intervals events, size_t event)
{
    uint32_t thread;
    memcpy(&thread, (const char *)events.items + event * events.item_size + events.thread_offset,
           sizeof thread);
    return thread;
}

/* A change leads into an event at its start, or out of the one before it at its end. */
static int64_t change_ns(const struct wp_thread_nesting *nesting, size_t change)
{
    uint32_t before = nesting->changes[change - 1];
    uint32_t after = nesting->changes[change];
    return after != WP_NONE && nesting->outer[after] == before ? start_of(nesting->events, after)
                                                               : end_of(nesting->events, before);
}

/* Sorts by start. Of events that begin together, the longest comes first. */
static bool sort_keyed(struct wp_intervals events, struct wp_keyed *keyed, size_t count)
{
    if (!wp_sort_keyed(keyed, count))
        return false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keyed[end].key == keyed[first].key)
            end++;
        if (end - first == 1)
            continue;
        for (size_t i = first; i < end; i++)
            keyed[i].key = -end_of(events, keyed[i].index);
        if (!wp_sort_keyed(keyed + first, end - first))
            return false;
    }
    return true;
}

static bool sort_thread(struct wp_intervals events, uint32_t *order, size_t count)
{
    struct wp_keyed *keyed = wp_alloc_large(count, sizeof *keyed);
    for (size_t i = 0; keyed && i < count; i++)
        keyed[i] = (struct wp_keyed){start_of(events, order[i]), order[i]};
    bool is_sorted = keyed && sort_keyed(events, keyed, count);
    for (size_t i = 0; is_sorted && i < count; i++)
        order[i] = keyed[i].index;
    free(keyed);
    return is_sorted;
}

static void add_change(struct builder *builder, uint32_t event, int64_t time_ns)
{
    size_t change = builder->change_count++;
    builder->changes[change] = event;
    if (change % SAMPLE_STEP == 0)
        builder->sampled_ns[change / SAMPLE_STEP] = time_ns;
}

/* Ends the open events that end by a time, and returns the innermost that is left. */
static inline uint32_t close_until(struct builder *builder, uint32_t open, int64_t time_ns)
{
    while (open != WP_NONE && end_of(builder->events, open) <= time_ns) {
        /* An event may outlast those that it began in, which then end with it. */
        int64_t end_ns = end_of(builder->events, open);
        while (open != WP_NONE && end_of(builder->events, open) <= end_ns)
            open = builder->outer[open];
        add_change(builder, open, end_ns);
    }
    return open;
}

/* Returns false, and adds no change, if the thread's events are not in order. */
static bool nest_thread(struct builder *builder, const uint32_t *order, size_t count)
{
    struct builder own = *builder;
    uint32_t open = WP_NONE;
    for (size_t i = 0; i < count; i++) {
        uint32_t event = order[i];
        int64_t start_ns = start_of(own.events, event);
        if (i > 0 && start_ns <= start_of(own.events, open) &&
            (start_ns < start_of(own.events, open) ||
             end_of(own.events, event) > end_of(own.events, open)))
            return false;
        own.outer[event] = close_until(&own, open, start_ns);
        add_change(&own, event, start_ns);
        open = event;
    }
    (void)close_until(&own, open, INT64_MAX);
    *builder = own;
    return true;
}

/* `firsts` has a place for each thread and one more, and gets where their changes begin. */
static bool nest_threads(struct builder *builder, size_t *firsts, size_t thread_count)
{
    struct wp_intervals events = builder->events;
    for (size_t i = 0; thread_count > 1 && i < events.count; i++)
        firsts[thread_of(events, i) + 1]++;
    for (size_t t = 1; t < thread_count; t++)
        firsts[t] += firsts[t - 1];
    for (uint32_t i = 0; i < events.count; i++)
        builder->order[firsts[thread_count > 1 ? thread_of(events, i) : 0]++] = i;
    for (size_t t = 0, first = 0; t < thread_count; t++) {
        uint32_t *order = builder->order + first;
        size_t count = firsts[t] - first;
        first = firsts[t];
        firsts[t] = builder->change_count;
        if (!nest_thread(builder, order, count) &&
            !(sort_thread(events, order, count) && nest_thread(builder, order, count)))
            return false;
    }
    firsts[thread_count] = builder->change_count;
    return true;
}

wp_status wp_nesting_of(struct wp_intervals events, size_t thread_count, struct wp_arena *arena,
                        struct wp_thread_nesting *nesting, struct wp_error *err)
{
    struct builder builder = {.events = events,
                              .outer = WP_NEW(arena, uint32_t, events.count),
                              .order = WP_NEW(arena, uint32_t, events.count),
                              .changes = WP_NEW(arena, uint32_t, 2 * events.count + 1),
                              .sampled_ns =
                                  WP_NEW(arena, int64_t, 2 * events.count / SAMPLE_STEP + 1)};
    size_t *firsts = WP_NEW(arena, size_t, thread_count + 1);
    WP_TRY_ALLOC(builder.outer && builder.order && builder.changes && builder.sampled_ns && firsts,
                 err);
    *nesting = (struct wp_thread_nesting){events,        events.count,    builder.outer,
                                          builder.order, builder.changes, builder.sampled_ns,
                                          firsts};
    add_change(&builder, WP_NONE, 0);
    WP_TRY_ALLOC(nest_threads(&builder, firsts, thread_count), err);
    return WP_OK;
}

static void look_ahead(struct wp_nesting_cursor *cursor)
{
    cursor->next_ns =
        cursor->next < cursor->end ? change_ns(cursor->nesting, cursor->next) : INT64_MAX;
}

void wp_nesting_advance(struct wp_nesting_cursor *cursor, int64_t time_ns)
{
    while (cursor->next_ns <= time_ns && cursor->next < cursor->end) {
        cursor->event = cursor->nesting->changes[cursor->next++];
        look_ahead(cursor);
    }
}

struct wp_nesting_cursor wp_nesting_at(const struct wp_thread_nesting *nesting, uint32_t thread,
                                       int64_t time_ns)
{
    size_t next = nesting->first_changes[thread];
    size_t end = nesting->first_changes[thread + 1];
    size_t high = (end + SAMPLE_STEP - 1) / SAMPLE_STEP;
    for (size_t low = (next + SAMPLE_STEP - 1) / SAMPLE_STEP; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (nesting->sampled_ns[middle] <= time_ns) {
            next = middle * SAMPLE_STEP + 1;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    struct wp_nesting_cursor cursor = {nesting->changes[next - 1], 0, nesting, next, end};
    look_ahead(&cursor);
    wp_nesting_advance(&cursor, time_ns);
    return cursor;
}
