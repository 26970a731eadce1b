#include "analysis/timeline/activity_sums.h"

#include <stdlib.h>

static void carry_totals(struct wp_digest_stream *stream, struct wp_totals *totals)
{
    wp_carry_double(stream, &totals->count);
    wp_carry_double(stream, &totals->total_ns);
    wp_carry_double(stream, &totals->min_ns);
    wp_carry_double(stream, &totals->max_ns);
}

static void carry_caused(struct wp_digest_stream *stream, struct wp_caused *caused)
{
    wp_carry_double(stream, &caused->kernel_count);
    wp_carry_double(stream, &caused->kernels_ns);
    wp_carry_double(stream, &caused->copies_ns);
}

static void carry_rows(struct wp_digest_stream *stream, struct wp_host_rows *rows)
{
    WP_CARRY_LIST(stream, rows->items, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        struct wp_host_row *row = &rows->items[i];
        wp_carry_text(stream, &row->name);
        carry_totals(stream, &row->totals);
        wp_carry_double(stream, &row->nested_ns);
        wp_carry_double(stream, &row->start_up_ns);
        carry_caused(stream, &row->caused);
        wp_carry_double(stream, &row->own_ns);
        wp_require(stream, row->name != NULL);
    }
}

static void carry_allocations(struct wp_digest_stream *stream, struct wp_allocation_stats *stats)
{
    WP_CARRY_BELOW(stream, stats->count, WP_NONE);
    wp_carry_double(stream, &stats->total_ns);
    wp_carry_double(stream, &stats->bytes);
}

static void carry_rank(struct wp_digest_stream *stream, struct wp_activity_totals *totals,
                       struct wp_host_rows lists[WP_HOST_LISTS])
{
    struct wp_activity_stats *stats = &totals->stats;
    for (size_t list = 0; list < WP_HOST_LISTS; list++)
        carry_rows(stream, &lists[list]);
    for (size_t kind = 0; kind < WP_COUNT(stats->copies); kind++) {
        carry_totals(stream, &stats->copies[kind].totals);
        wp_carry_double(stream, &stats->copies[kind].bytes);
        wp_carry_double(stream, &stats->copies[kind].timed_bytes);
        wp_carry_double(stream, &stats->copies[kind].sized_ns);
    }
    wp_carry_double(stream, &stats->gpu_ns);
    wp_carry_double(stream, &stats->outside_ranges_ns);
    wp_carry_double(stream, &stats->unlinked_ns);
    WP_CARRY_BELOW(stream, stats->graphs.launches, WP_NONE);
    WP_CARRY_BELOW(stream, stats->graphs.empty_launches, WP_NONE);
    WP_CARRY_BELOW(stream, stats->graphs.captured_calls, WP_NONE);
    carry_caused(stream, &stats->graphs.caused);
    carry_allocations(stream, &stats->memory);
    carry_allocations(stream, &stats->scratch);
    wp_carry_memory_peak(stream, &stats->peak);
    wp_carry_bool(stream, &totals->has_links);
    wp_carry_double(stream, &totals->linkless_ns);
}

static wp_status sum_by_names(const struct wp_selection *selection, const uint32_t *shown_names,
                              struct wp_arena *arena, struct wp_activity_stats *stats,
                              struct wp_error *err)
{
    struct wp_profile shown = *selection->profile;
    struct wp_selection own = *selection;
    shown.shown_names = shown_names;
    own.profile = &shown;
    return wp_sum_activity(&own, arena, stats, err);
}

/* Lists those of the rows that are in a group, or else those that are not. */
static struct wp_host_rows ranges_among(const struct wp_profile *profile, struct wp_host_rows rows,
                                        bool are_grouped, struct wp_arena *arena)
{
    struct wp_host_rows found = {WP_NEW(arena, struct wp_host_row, rows.count), 0};
    for (size_t i = 0; found.items && i < rows.count; i++) {
        uint32_t name = wp_intern_find(&profile->activity.names, wp_span_of(rows.items[i].name));
        if ((name != WP_NONE && profile->range_groups[name] != name) == are_grouped)
            found.items[found.count++] = rows.items[i];
    }
    return found;
}

/* The first of the three lists of ranges has them all at first. */
static wp_status sum_groups(const struct wp_selection *selection, struct wp_arena *arena,
                            struct wp_host_rows lists[WP_HOST_LISTS], struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    size_t count = profile->activity.names.keys.count;
    uint32_t *firsts = WP_NEW(arena, uint32_t, count); /* of each group, plus 1 */
    uint32_t *shown = WP_NEW(arena, uint32_t, count);
    WP_TRY_ALLOC(firsts && shown, err);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t group = profile->range_groups[n];
        if (group != n && firsts[group] == 0)
            firsts[group] = n + 1;
        shown[n] = group == n ? n : firsts[group] - 1;
    }
    struct wp_activity_stats grouped;
    WP_TRY(sum_by_names(selection, shown, arena, &grouped, err));
    struct wp_host_rows all = lists[WP_LIST_LONE_RANGES];
    lists[WP_LIST_LONE_RANGES] = ranges_among(profile, all, false, arena);
    lists[WP_LIST_GROUPED_RANGES] = ranges_among(profile, all, true, arena);
    lists[WP_LIST_RANGE_GROUPS] = ranges_among(profile, grouped.ranges, true, arena);
    return wp_arena_status(arena, err);
}

wp_status wp_write_activity(const struct wp_selection *selection, struct wp_arena *scratch,
                            struct wp_digest_stream *stream, struct wp_error *err)
{
    const struct wp_dispatches *all = &selection->profile->dispatches;
    struct wp_activity_totals totals = {.has_links = all->call != NULL};
    WP_TRY(sum_by_names(selection, NULL, scratch, &totals.stats, err));
    for (size_t d = 0; !totals.has_links && d < all->count; d++)
        totals.linkless_ns += fmax(all->duration_ns[d], 0);
    struct wp_host_rows lists[WP_HOST_LISTS] = {[WP_LIST_CALLS] = totals.stats.calls,
                                                [WP_LIST_OPERATORS] = totals.stats.operators,
                                                [WP_LIST_LONE_RANGES] = totals.stats.ranges};
    if (selection->profile->range_groups)
        WP_TRY(sum_groups(selection, scratch, lists, err));
    carry_rank(stream, &totals, lists);
    return WP_OK;
}

static void add_any_totals(struct wp_totals *sum, struct wp_totals more)
{
    if (more.count > 0)
        wp_add_to_totals(sum, more);
}

static wp_status add_row(struct wp_host_table *table, struct wp_host_row more, struct wp_error *err)
{
    uint32_t number = wp_intern_add(&table->names, wp_span_of(more.name));
    WP_TRY_ALLOC(number != WP_NONE, err);
    if (number == table->rows.count) {
        WP_TRY_ALLOC(WP_PUSH(&table->rows, more), err);
        return WP_OK;
    }
    struct wp_host_row *row = &table->rows.items[number];
    add_any_totals(&row->totals, more.totals);
    wp_add_caused(&row->caused, more.caused);
    row->nested_ns += more.nested_ns;
    row->start_up_ns += more.start_up_ns;
    row->own_ns += more.own_ns;
    return WP_OK;
}

static void add_allocations(struct wp_allocation_stats *sum, struct wp_allocation_stats more)
{
    sum->count += more.count;
    sum->total_ns += more.total_ns;
    sum->bytes = isnan(more.bytes) ? sum->bytes : fmax(sum->bytes, 0) + more.bytes;
}

static void add_stats(struct wp_activity_stats *sum, const struct wp_activity_stats *more)
{
    for (size_t kind = 0; kind < WP_COUNT(sum->copies); kind++) {
        add_any_totals(&sum->copies[kind].totals, more->copies[kind].totals);
        sum->copies[kind].bytes += more->copies[kind].bytes;
        sum->copies[kind].timed_bytes += more->copies[kind].timed_bytes;
        sum->copies[kind].sized_ns += more->copies[kind].sized_ns;
    }
    sum->gpu_ns += more->gpu_ns;
    sum->outside_ranges_ns += more->outside_ranges_ns;
    sum->unlinked_ns += more->unlinked_ns;
    sum->graphs.launches += more->graphs.launches;
    sum->graphs.empty_launches += more->graphs.empty_launches;
    sum->graphs.captured_calls += more->graphs.captured_calls;
    wp_add_caused(&sum->graphs.caused, more->graphs.caused);
    add_allocations(&sum->memory, more->memory);
    add_allocations(&sum->scratch, more->scratch);
    wp_add_memory_peak(&sum->peak, more->peak);
}

static struct wp_activity_stats no_activity(void)
{
    return (struct wp_activity_stats){
        .memory.bytes = NAN, .scratch.bytes = NAN, .peak = WP_NO_MEMORY_PEAK};
}

wp_status wp_add_activity(struct wp_activity_sums *sums, struct wp_digest_stream *stream,
                          struct wp_error *err)
{
    struct wp_activity_totals own = {.stats = no_activity()};
    struct wp_host_rows lists[WP_HOST_LISTS] = {0};
    carry_rank(stream, &own, lists);
    WP_TRY(wp_digest_stream_status(stream, err));
    for (size_t list = 0; list < WP_HOST_LISTS; list++)
        for (size_t i = 0; i < lists[list].count; i++)
            WP_TRY(add_row(&sums->tables[list], lists[list].items[i], err));
    if (!sums->has_ranks)
        sums->totals.stats = no_activity();
    sums->has_ranks = true;
    add_stats(&sums->totals.stats, &own.stats);
    sums->totals.has_links |= own.has_links;
    sums->totals.linkless_ns += own.linkless_ns;
    return WP_OK;
}

static wp_status gather_ranges(const struct wp_activity_sums *sums,
                               const struct wp_profile *profile, struct wp_host_table *ranges,
                               struct wp_error *err)
{
    const struct wp_intern *names = &profile->activity.names;
    for (size_t list = WP_LIST_LONE_RANGES; list < WP_HOST_LISTS; list++) {
        for (size_t i = 0; i < sums->tables[list].rows.count; i++) {
            struct wp_host_row row = sums->tables[list].rows.items[i];
            uint32_t name = wp_intern_find(names, wp_span_of(row.name));
            bool is_grouped = wp_shown_name(profile, name) != name;
            if (is_grouped)
                row.name = wp_intern_text(names, wp_shown_name(profile, name));
            if (list != (is_grouped ? WP_LIST_GROUPED_RANGES : WP_LIST_RANGE_GROUPS))
                WP_TRY(add_row(ranges, row, err));
        }
    }
    return WP_OK;
}

static struct wp_host_rows rows_of(const struct wp_host_table *table, struct wp_arena *arena)
{
    struct wp_host_rows rows = {WP_NEW(arena, struct wp_host_row, table->rows.count), 0};
    for (; rows.items && rows.count < table->rows.count; rows.count++)
        rows.items[rows.count] = table->rows.items[rows.count];
    return rows;
}

static void free_table(struct wp_host_table *table)
{
    wp_intern_free(&table->names);
    free(table->rows.items);
}

wp_status wp_activity_of_sums(const struct wp_activity_sums *sums, const struct wp_profile *profile,
                              struct wp_arena *arena, struct wp_activity_stats *stats,
                              struct wp_error *err)
{
    *stats = sums->has_ranks ? sums->totals.stats : no_activity();
    double linkless_ns = sums->totals.has_links ? sums->totals.linkless_ns : 0;
    stats->gpu_ns += linkless_ns;
    stats->outside_ranges_ns += linkless_ns;
    stats->unlinked_ns += linkless_ns;
    struct wp_host_table ranges = {0};
    wp_status status = gather_ranges(sums, profile, &ranges, err);
    stats->ranges = rows_of(&ranges, arena);
    stats->calls = rows_of(&sums->tables[WP_LIST_CALLS], arena);
    stats->operators = rows_of(&sums->tables[WP_LIST_OPERATORS], arena);
    free_table(&ranges);
    wp_finish_activity(profile, stats);
    return status == WP_OK ? wp_arena_status(arena, err) : status;
}

void wp_activity_sums_free(struct wp_activity_sums *sums)
{
    for (size_t list = 0; list < WP_HOST_LISTS; list++)
        free_table(&sums->tables[list]);
}
