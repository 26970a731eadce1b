#include "report/views/timeline.h"

#include <math.h>

#include "report/number_format.h"

static const struct {
    const char *key, *heading;
} MEASURES[WP_RANK_MEASURES] = {
    [WP_USE_KERNELS] = {"kernels_ns", "Kernels"},
    [WP_USE_COMMUNICATION] = {"communication_ns", "Communication"},
    [WP_USE_COPIES] = {"copies_ns", "Copies"},
    [WP_USE_FILTERED] = {"filtered_ns", "Filtered out"},
    [WP_USE_UNRECORDED] = {"unrecorded_ns", "Missing kernels"},
    [WP_USE_IDLE] = {"idle_ns", "Idle"},
    [WP_RANK_WALL] = {"wall_ns", "Wall time"},
    [WP_RANK_KERNEL_SUM] = {"kernel_sum_ns", "Sum of kernels"},
};

struct wp_column wp_time_use_column(enum wp_time_use use)
{
    return (struct wp_column){MEASURES[use].key, MEASURES[use].heading, WP_AS_TIME_NS, 0, NULL};
}

static bool is_worth_showing(const struct wp_timeline *timeline, size_t use)
{
    for (size_t i = 0; i < timeline->count; i++)
        if (timeline->splits[i].uses_ns[use] > 0)
            return true;
    return use == WP_USE_KERNELS || use == WP_USE_IDLE;
}

static double percent_of(const struct wp_time_split *split, size_t use)
{
    return 100 * split->uses_ns[use] / split->wall_ns;
}

static void describe_only_split(const struct wp_view *view, const struct wp_timeline *timeline)
{
    const struct wp_time_split *split = timeline->splits;
    struct wp_buffer text = {0};
    wp_format_number(&text, view->style, WP_AS_TIME_NS, split->wall_ns);
    const char *separator = ": ";
    for (size_t use = 0; use < WP_USES; use++) {
        if (!is_worth_showing(timeline, use))
            continue;
        const char *heading = MEASURES[use].heading;
        wp_buffer_printf(&text, "%s%c%s ", separator, wp_to_lower(heading[0]), heading + 1);
        wp_format_number(&text, view->style, WP_AS_PERCENT, percent_of(split, use));
        separator = ", ";
    }
    wp_doc_line(view->doc, wp_brief_facts(view), "Wall", wp_doc_take(view->doc, &text));
}

/* Shows the wall time of a single GPU, with a row for each use. */
static void view_only_split(const struct wp_view *view, const struct wp_timeline *timeline)
{
    static const struct wp_column columns[] = {{"", "", WP_AS_TEXT, 0, NULL},
                                               {"", "Time", WP_AS_TIME_NS, 0, NULL},
                                               {"", "Share", WP_AS_SHARE, 0, NULL}};
    struct wp_document *doc = view->doc;
    const struct wp_time_split *split = timeline->splits;
    struct wp_section *table = wp_doc_section(
        doc, WP_SECTION_TABLE, NULL,
        wp_doc_printf(doc, "Wall time: %s from the GPU's first work to its last",
                      wp_doc_number(doc, view->style, WP_AS_TIME_NS, split->wall_ns, NULL)));
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t use = 0; use < WP_USES; use++) {
        const struct wp_cell cells[] = {wp_cell_text(MEASURES[use].heading),
                                        wp_cell_number(split->uses_ns[use]),
                                        wp_cell_number(percent_of(split, use))};
        if (is_worth_showing(timeline, use))
            (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

/*
 * Tells whether two ranks seem to use one GPU. Each process numbers the GPUs that it sees, so equal
 * ids suggest sharing but do not prove it.
 */
static bool may_share_a_gpu(const struct wp_time_split *splits, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const char *hosts[] = {splits[i - 1].rank->host, splits[i].rank->host};
        if (splits[i - 1].gpu == splits[i].gpu &&
            (!hosts[0] || !hosts[1] || strcmp(hosts[0], hosts[1]) == 0))
            return true;
    }
    return false;
}

bool wp_view_timeline(const struct wp_view *view, const struct wp_profile *profile,
                      const struct wp_timeline *timeline)
{
    struct wp_document *doc = view->doc;
    bool is_for_people = wp_is_for_people(view->style);
    size_t shown = wp_rows_shown(view, timeline->count);
    if (is_for_people && timeline->count == 1)
        (view->is_brief ? describe_only_split : view_only_split)(view, timeline);
    /* With many ranks, the table of their spread takes the place of this one. */
    if (is_for_people &&
        (timeline->count <= 1 || (shown < timeline->count && profile->ranks.count > 1)))
        return false;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, "timeline",
                       "Wall time, from each process's first GPU work to its last");
    const struct wp_column columns[] = {
        {"rank", "Rank", WP_AS_ID, profile->ranks.count > 1 ? 0 : WP_FOR_PROGRAMS, NULL},
        {"gpu", "GPU", WP_AS_ID, 0, NULL},
        {MEASURES[WP_RANK_WALL].key, "Wall", WP_AS_TIME_NS, 0, NULL}};
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t use = 0; use < WP_USES; use++)
        wp_doc_column(doc, table,
                      (struct wp_column){MEASURES[use].key, MEASURES[use].heading,
                                         is_for_people ? WP_AS_PERCENT : WP_AS_TIME_NS,
                                         is_worth_showing(timeline, use) ? 0 : WP_FOR_PROGRAMS,
                                         NULL});
    for (const struct wp_time_split *split = timeline->splits; split < timeline->splits + shown;
         split++) {
        const struct wp_cell cells[] = {
            wp_cell_number(split->rank->number),
            wp_cell_number(split->gpu == WP_NONE ? NAN : (double)split->gpu),
            wp_cell_number(split->wall_ns)};
        size_t at = WP_COUNT(cells);
        (void)wp_doc_cells(doc, table, cells, at);
        for (size_t use = 0; use < WP_USES; use++)
            wp_doc_put(
                doc, table, &at,
                wp_cell_number(is_for_people ? percent_of(split, use) : split->uses_ns[use]));
    }
    if (may_share_a_gpu(timeline->splits, shown))
        table->footer =
            "Where processes share a GPU, the idle time of each includes the others' work.";
    if (shown < timeline->count)
        table->footer =
            wp_doc_printf(doc, "and %zu more; --max-stat-num 0 shows all", timeline->count - shown);
    return shown == timeline->count;
}

static void list_ranks(struct wp_document *doc, const struct wp_rank_spread *spread)
{
    static const struct wp_column columns[] = {{"rank", "", WP_AS_ID, 0, NULL},
                                               {"name", "", WP_AS_TEXT, 0, NULL},
                                               {"host", "", WP_AS_TEXT, 0, NULL},
                                               {"dispatches", "", WP_AS_COUNT, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "ranks", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t m = 0; m < WP_RANK_MEASURES; m++)
        wp_doc_column(doc, table, (struct wp_column){MEASURES[m].key, "", WP_AS_TIME_NS, 0, NULL});
    for (const struct wp_rank_row *row = spread->rows; row < spread->rows + spread->count; row++) {
        const struct wp_cell cells[] = {
            wp_cell_number(row->rank->number), wp_cell_text(row->rank->name),
            wp_cell_text(row->rank->host), wp_cell_number(row->dispatch_count)};
        size_t at = WP_COUNT(cells);
        (void)wp_doc_cells(doc, table, cells, at);
        for (size_t m = 0; m < WP_RANK_MEASURES; m++)
            wp_doc_put(doc, table, &at, wp_cell_number(row->measures_ns[m]));
    }
}

static const char *name_rank(struct wp_document *doc, const struct wp_rank *rank)
{
    return rank->host ? wp_doc_printf(doc, "%u on %s", rank->number, rank->host)
                      : wp_doc_printf(doc, "%u", rank->number);
}

/* The wall time comes first, and the other measures keep their order. */
static size_t measure_of_row(size_t row)
{
    if (row == 0)
        return WP_RANK_WALL;
    return row <= WP_RANK_WALL ? row - 1 : row;
}

void wp_view_ranks(const struct wp_view *view, const struct wp_rank_spread *spread)
{
    static const struct wp_column columns[] = {
        {"measure", "", WP_AS_TEXT, 0, NULL},
        {"min_ns", "Least", WP_AS_TIME_NS, 0, NULL},
        {"median_ns", "Median", WP_AS_TIME_NS, 0, NULL},
        {"mean_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"max_ns", "Most", WP_AS_TIME_NS, 0, NULL},
        {"max_over_mean_percent", "Over mean", WP_AS_CHANGE, 0, NULL},
        {"min_rank", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL},
        {"max_rank", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL},
        {"", "Rank with least", WP_AS_TEXT, WP_FOR_PEOPLE | WP_OPTIONAL, NULL},
        {"", "Rank with most", WP_AS_TEXT, WP_FOR_PEOPLE, NULL},
    };
    struct wp_document *doc = view->doc;
    bool is_for_people = wp_is_for_people(view->style);
    if (!is_for_people)
        list_ranks(doc, spread);
    if (is_for_people && (spread->count < 2 || !spread->spreads[WP_RANK_KERNEL_SUM].highest))
        return;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, "rank_spread",
                       wp_doc_printf(doc, "Spread over %zu ranks", spread->count));
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < WP_RANK_MEASURES && spread->count > 1; i++) {
        size_t m = measure_of_row(i);
        const struct wp_spread *of = &spread->spreads[m];
        bool says_little =
            of->max_ns == 0 || (m == WP_RANK_KERNEL_SUM && spread->spreads[WP_RANK_WALL].highest);
        if (!of->highest || (is_for_people && says_little))
            continue;
        const struct wp_cell cells[] = {
            wp_cell_text(is_for_people ? MEASURES[m].heading : MEASURES[m].key),
            wp_cell_number(of->min_ns),
            wp_cell_number(of->median_ns),
            wp_cell_number(of->mean_ns),
            wp_cell_number(of->max_ns),
            wp_cell_number(100 * (of->max_ns / of->mean_ns - 1)),
            wp_cell_number(of->lowest->number),
            wp_cell_number(of->highest->number),
            wp_cell_text(name_rank(doc, of->lowest)),
            wp_cell_text(name_rank(doc, of->highest))};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}
