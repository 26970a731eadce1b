#include "report/views/metrics/comparison.h"

#include <math.h>

#include "report/metric_cells.h"

struct comparison {
    const struct wp_view *view;
    const struct wp_metric_view *about;
    const struct wp_tables *tables;
    size_t count;
};

static const struct wp_table_values *find_table(const struct wp_tables *tables,
                                                const struct wp_metric_table *table)
{
    for (size_t t = 0; t < tables->count; t++)
        if (tables->items[t].table == table)
            return &tables->items[t];
    return NULL;
}

/*
 * Returns one profile's cell for a metric. `channel` is WP_NONE for a table without channels, or
 * for the mean over them.
 */
static struct wp_cell find_cell(const struct wp_tables *tables, const struct wp_metric *metric,
                                uint32_t channel)
{
    const struct wp_table_values *table = find_table(tables, metric->table);
    enum wp_statistic statistic = wp_main_statistic(metric->table);
    for (size_t m = 0; table && m < table->metric_count; m++) {
        if (table->metrics[m].metric != metric)
            continue;
        if (wp_is_per_channel(metric->table) && channel == WP_NONE) {
            struct wp_channel_spread spread = wp_channel_spread(table, m, statistic);
            return wp_cell_of_value(metric, &spread.mean, WP_STAT_AVERAGE);
        }
        for (size_t i = 0; i < table->member_count; i++)
            if (channel == WP_NONE || table->members[i] == channel)
                return wp_cell_of_value(metric, &table->metrics[m].values[i], statistic);
    }
    struct wp_cell absent = wp_cell_text(NULL);
    absent.note = "this GPU has no such row";
    return absent;
}

/* Returns NULL if the profile's GPU has no such metric. */
static const char *id_in(struct wp_document *doc, const struct wp_tables *tables,
                         const struct wp_metric *metric, uint32_t channel)
{
    const struct wp_table_values *table = find_table(tables, metric->table);
    size_t member = channel == WP_NONE ? 0 : channel;
    for (size_t m = 0; table && m < table->metric_count; m++)
        if (table->metrics[m].metric == metric)
            return wp_doc_printf(doc, "%s.%zu", metric->table->id,
                                 wp_is_per_channel(metric->table) ? member
                                                                  : table->metrics[m].index);
    return NULL;
}

static void add_row(const struct comparison *comparison, struct wp_section *section,
                    const struct wp_metric *metric, uint32_t channel)
{
    struct wp_document *doc = comparison->view->doc;
    const char *unit =
        wp_normalized(&doc->arena, metric->description.unit, comparison->about->normalization);
    const char *name =
        channel == WP_NONE ? metric->name : wp_doc_printf(doc, "%s [%u]", metric->name, channel);
    struct wp_row *added = wp_doc_row(doc, section);
    added->unit = unit;
    added->description = &metric->description;
    if (comparison->view->style->format == WP_FORMAT_HTML)
        added->id = id_in(doc, comparison->tables, metric, channel);
    size_t at = 0;
    wp_doc_put(doc, section, &at, wp_cell_text(name));
    double base = NAN;
    for (size_t p = 0; p < comparison->count; p++) {
        struct wp_cell cell = find_cell(&comparison->tables[p], metric, channel);
        wp_doc_put(doc, section, &at, cell);
        if (p == 0)
            base = cell.number;
        else
            wp_doc_put(
                doc, section, &at,
                wp_cell_number(cell.number == base ? 0 : 100 * (cell.number - base) / fabs(base)));
    }
}

static struct wp_section *start_table(const struct comparison *comparison,
                                      const struct wp_metric_table *table)
{
    struct wp_document *doc = comparison->view->doc;
    struct wp_section *section = wp_doc_numbered_table(
        doc, table->id, wp_normalized(&doc->arena, table->title, comparison->about->normalization));
    section->file_title = table->title;
    if (table->kind == WP_KIND_PER_KERNEL)
        section->caption = "Of each profile's hottest kernel.";
    else if (wp_is_per_channel(table) &&
             !wp_shows_each_channel(comparison->view, comparison->about, table))
        section->caption = "The mean over the channels.";
    else if (wp_main_statistic(table) == WP_STAT_MEDIAN)
        section->caption = "Medians.";
    wp_doc_column(doc, section,
                  (struct wp_column){"Metric", "Metric", WP_AS_PROSE, WP_NAMES_ROW, NULL});
    for (size_t p = 0; p < comparison->count; p++) {
        const char *letter = wp_doc_printf(doc, "%c", (char)('A' + p));
        const char *change = wp_doc_printf(doc, "%s vs A", letter);
        /* A page has no legend of letters, and never more than two sides. */
        if (comparison->view->style->format == WP_FORMAT_HTML) {
            letter = p == 0 ? "Base" : "New";
            change = "Change";
        }
        wp_doc_column(doc, section, (struct wp_column){letter, letter, WP_AS_MEASURE, 0, NULL});
        if (p > 0)
            wp_doc_column(doc, section,
                          (struct wp_column){change, change, WP_AS_CHANGE, WP_OPTIONAL, NULL});
    }
    wp_doc_column(doc, section, (struct wp_column){"Unit", "Unit", WP_AS_UNIT, 0, NULL});
    return section;
}

/* Of the profiles' tables that have the metric, returns that with the most channels, or NULL. */
static const struct wp_table_values *widest_with(const struct comparison *comparison,
                                                 const struct wp_metric *metric)
{
    const struct wp_table_values *widest = NULL;
    for (size_t p = 0; p < comparison->count; p++) {
        const struct wp_table_values *table = find_table(&comparison->tables[p], metric->table);
        for (size_t m = 0; table && m < table->metric_count; m++)
            if (table->metrics[m].metric == metric &&
                (!widest || table->member_count > widest->member_count))
                widest = table;
    }
    return widest;
}

static bool has_any_value(const struct comparison *comparison, const struct wp_metric *metric)
{
    for (size_t p = 0; p < comparison->count; p++)
        if (!isnan(find_cell(&comparison->tables[p], metric, WP_NONE).number))
            return true;
    return false;
}

void wp_view_comparison(const struct wp_view *view, const struct wp_metric_view *about,
                        const struct wp_tables *tables, size_t count)
{
    struct comparison comparison = {view, about, tables, count};
    for (const struct wp_metric_table *table = about->choice->catalogue->tables; table;
         table = table->next) {
        struct wp_section *section = NULL;
        bool by_channel = wp_is_per_channel(table) && wp_shows_each_channel(view, about, table);
        for (const struct wp_metric *metric = table->metrics; metric; metric = metric->next) {
            const struct wp_table_values *widest = widest_with(&comparison, metric);
            if (!widest)
                continue;
            section = section ? section : start_table(&comparison, table);
            bool has_rows = by_channel &&
                            (!wp_is_for_people(view->style) || has_any_value(&comparison, metric));
            for (size_t i = 0; i < (has_rows ? widest->member_count : 1); i++)
                add_row(&comparison, section, metric, has_rows ? widest->members[i] : WP_NONE);
        }
    }
}
