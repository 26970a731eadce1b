#include "report/views/metrics/metrics.h"

#include <math.h>

#include "report/metric_cells.h"

static const char *const STATISTIC_NAMES[WP_STAT_COUNT] = {
    [WP_STAT_AVERAGE] = "Avg",
    [WP_STAT_DEVIATION] = "Std Dev",
    [WP_STAT_MIN] = "Min",
    [WP_STAT_Q1] = "Q1",
    [WP_STAT_MEDIAN] = "Median",
    [WP_STAT_Q3] = "Q3",
    [WP_STAT_MAX] = "Max",
    [WP_STAT_PEAK] = "Peak",
    [WP_STAT_PERCENT_OF_PEAK] = "Pct of Peak",
};

#define BIT(statistic) (1U << (statistic))

enum {
    RANGE = BIT(WP_STAT_MIN) | BIT(WP_STAT_MAX),
    BOX = RANGE | BIT(WP_STAT_Q1) | BIT(WP_STAT_MEDIAN) | BIT(WP_STAT_Q3),
    PEAKS = BIT(WP_STAT_PEAK) | BIT(WP_STAT_PERCENT_OF_PEAK),
    MAX_LABELS = 4,
};

static const unsigned STATISTICS_OF_KIND[WP_KIND_COUNT] = {
    [WP_KIND_STATS] = BIT(WP_STAT_AVERAGE) | RANGE,
    [WP_KIND_STATS_SD] = BIT(WP_STAT_AVERAGE) | BIT(WP_STAT_DEVIATION) | RANGE,
    [WP_KIND_MEAN] = BIT(WP_STAT_AVERAGE),
    [WP_KIND_PEAK] = BIT(WP_STAT_AVERAGE) | PEAKS,
    [WP_KIND_CHART] = BIT(WP_STAT_AVERAGE),
    [WP_KIND_BOX] = BOX,
    [WP_KIND_CHANNEL_BOX] = BOX,
};

static void add_statistic_columns(struct wp_document *doc, struct wp_section *section,
                                  const struct wp_metric_table *table, unsigned statistics)
{
    for (size_t s = 0; s < WP_STAT_COUNT; s++) {
        const char *name = table->kind == WP_KIND_CHART ? "Value" : STATISTIC_NAMES[s];
        bool is_share = s == WP_STAT_PERCENT_OF_PEAK;
        unsigned flags = s == wp_main_statistic(table) || is_share ? 0 : WP_OPTIONAL;
        if (statistics & BIT(s))
            wp_doc_column(doc, section,
                          (struct wp_column){name, name, is_share ? WP_AS_SHARE : WP_AS_MEASURE,
                                             flags, NULL});
    }
}

static void put_statistics(struct wp_document *doc, struct wp_section *section, size_t *at,
                           const struct wp_metric *metric, const struct wp_value *value,
                           unsigned statistics)
{
    for (size_t s = 0; s < WP_STAT_COUNT; s++)
        if (statistics & BIT(s))
            wp_doc_put(doc, section, at, wp_cell_of_value(metric, value, (enum wp_statistic)s));
}

/* Splits labels such as "Xfer=Read; Coherency=NC" into headings and texts, and counts them. */
static size_t split_labels(struct wp_document *doc, const char *labels,
                           const char *headings[MAX_LABELS], const char *texts[MAX_LABELS])
{
    struct wp_span rest = wp_span_of(labels ? labels : "");
    size_t count = 0;
    for (struct wp_span text, heading;
         count < MAX_LABELS && wp_span_next_word(&rest, ";", &text);) {
        if (!wp_span_next_word(&text, "=", &heading) || !wp_span_take_prefix(&text, "="))
            continue;
        headings[count] = wp_doc_printf(doc, "%.*s", WP_SPAN_BRIEF(wp_span_trim(heading)));
        texts[count++] = wp_doc_printf(doc, "%.*s", WP_SPAN_BRIEF(wp_span_trim(text)));
    }
    return count;
}

static void add_metric_rows(const struct wp_view *view, const struct wp_metric_view *about,
                            const struct wp_table_values *values, struct wp_section *section)
{
    struct wp_document *doc = view->doc;
    const struct wp_metric_table *table = values->table;
    unsigned statistics = STATISTICS_OF_KIND[table->kind];
    const char *headings[MAX_LABELS];
    const char *texts[MAX_LABELS];
    size_t label_count = split_labels(doc, values->metrics[0].metric->labels, headings, texts);
    unsigned id_flags = table->kind == WP_KIND_PEAK && view->style->width >= 80
                            ? WP_FOR_PEOPLE
                            : WP_FOR_PEOPLE | WP_OPTIONAL;
    wp_doc_column(doc, section, (struct wp_column){"", "Id", WP_AS_TEXT, id_flags, NULL});
    wp_doc_column(doc, section,
                  (struct wp_column){"Metric", "Metric", WP_AS_PROSE, WP_NAMES_ROW, NULL});
    for (size_t i = 0; i < label_count; i++) /* people read these labels in the metrics' names */
        wp_doc_column(doc, section,
                      (struct wp_column){headings[i], "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL});
    /* People read a peak best beside its value; rocprof-compute's files have it after the unit. */
    unsigned after_unit = wp_is_for_people(view->style) ? BIT(WP_STAT_PERCENT_OF_PEAK) : PEAKS;
    add_statistic_columns(doc, section, table, statistics & ~after_unit);
    wp_doc_column(doc, section, (struct wp_column){"Unit", "Unit", WP_AS_UNIT, 0, NULL});
    add_statistic_columns(doc, section, table, statistics & after_unit);
    if (table->kind == WP_KIND_MEAN &&
        (view->style->format == WP_FORMAT_TEXT || view->style->format == WP_FORMAT_HTML))
        wp_doc_column(doc, section,
                      (struct wp_column){"", "", WP_AS_SHARE,
                                         WP_BAR_ONLY | WP_FOR_PEOPLE | WP_OPTIONAL, NULL});

    for (const struct wp_metric_values *row = values->metrics;
         row < values->metrics + values->metric_count; row++) {
        struct wp_value value = row->values[0];
        const char *id = wp_doc_printf(doc, "%s.%zu", table->id, row->index);
        const char *unit =
            wp_normalized(&doc->arena, row->metric->description.unit, about->normalization);
        if (table->kind == WP_KIND_CHART && !wp_is_for_people(view->style))
            value.of[WP_STAT_AVERAGE] = rint(value.of[WP_STAT_AVERAGE]);
        struct wp_row *added = wp_doc_row(doc, section);
        added->id = id;
        added->unit = unit;
        added->description = &row->metric->description;
        size_t at = 0;
        wp_doc_put(doc, section, &at, wp_cell_text(id));
        wp_doc_put(doc, section, &at, wp_cell_text(row->metric->name));
        size_t own_labels = split_labels(doc, row->metric->labels, headings, texts);
        for (size_t i = 0; i < label_count; i++)
            wp_doc_put(doc, section, &at, wp_cell_text(i < own_labels ? texts[i] : NULL));
        put_statistics(doc, section, &at, row->metric, &value, statistics & ~after_unit);
        at++;
        put_statistics(doc, section, &at, row->metric, &value, statistics & after_unit);
        if (table->kind == WP_KIND_MEAN && strcmp(unit, "%") == 0)
            wp_doc_put(doc, section, &at, wp_cell_number(value.of[WP_STAT_AVERAGE]));
    }
}

/* Adds a column for each metric, and a caption with their units. */
static void add_metric_columns(const struct wp_view *view, const struct wp_metric_view *about,
                               const struct wp_table_values *values, struct wp_section *section)
{
    struct wp_buffer units = {0};
    const char *previous = "";
    for (size_t m = 0; m < values->metric_count; m++) {
        const struct wp_metric *metric = values->metrics[m].metric;
        const char *unit =
            wp_normalized(&view->doc->arena, metric->description.unit, about->normalization);
        if (values->table->kind != WP_KIND_CHANNEL_BOX)
            wp_doc_column(view->doc, section,
                          (struct wp_column){metric->name, metric->name, WP_AS_MEASURE, 0, unit});
        if (strcmp(unit, previous) != 0)
            wp_buffer_join(&units, ", then ", unit);
        previous = unit;
    }
    const char *listed = wp_doc_take(view->doc, &units);
    section->caption = listed[0] ? wp_doc_printf(view->doc, "In %s.", listed) : NULL;
}

static bool is_channel_empty(const struct wp_table_values *values, size_t member)
{
    for (size_t m = 0; m < values->metric_count; m++)
        if (!isnan(values->metrics[m].values[member].of[wp_main_statistic(values->table)]))
            return false;
    return true;
}

static void add_channel_rows(const struct wp_view *view, const struct wp_metric_view *about,
                             const struct wp_table_values *values, struct wp_section *section)
{
    struct wp_document *doc = view->doc;
    bool is_box = values->table->kind == WP_KIND_CHANNEL_BOX;
    wp_doc_column(doc, section,
                  (struct wp_column){"Channel", "Channel", WP_AS_ID, WP_NAMES_ROW, NULL});
    add_metric_columns(view, about, values, section);
    add_statistic_columns(doc, section, values->table, is_box ? BOX : 0);
    const char *unit = wp_normalized(&doc->arena, values->metrics[0].metric->description.unit,
                                     about->normalization);
    for (size_t c = 1; is_box && c < section->columns.count; c++)
        section->columns.items[c].unit = unit;

    /* One empty row tells people the reason as well as a hundred do. */
    size_t count = values->member_count;
    while (wp_is_for_people(view->style) && count > 1 && is_channel_empty(values, count - 1) &&
           is_channel_empty(values, count - 2))
        count--;
    for (size_t i = 0; i < count; i++) {
        const char *id = wp_doc_printf(doc, "%s.%u", values->table->id, values->members[i]);
        wp_doc_row(doc, section)->id = id;
        size_t at = 0;
        wp_doc_put(doc, section, &at, wp_cell_number(values->members[i]));
        for (size_t m = 0; m < values->metric_count; m++)
            put_statistics(doc, section, &at, values->metrics[m].metric,
                           &values->metrics[m].values[i], is_box ? BOX : BIT(WP_STAT_AVERAGE));
    }
    if (count < values->member_count)
        section->footer = wp_doc_printf(doc, "The channels up to %u are empty too.",
                                        values->members[values->member_count - 1]);
}

static void add_kernel_rows(const struct wp_view *view, const struct wp_metric_view *about,
                            const struct wp_table_values *values, struct wp_section *section)
{
    struct wp_document *doc = view->doc;
    section->is_transposed = true;
    wp_doc_column(
        doc, section,
        (struct wp_column){"Kernel_Name", "", WP_AS_KERNEL, WP_FOR_PROGRAMS | WP_NAMES_ROW, NULL});
    wp_doc_column(doc, section, (struct wp_column){"", "#", WP_AS_ID, WP_FOR_PEOPLE, NULL});
    add_metric_columns(view, about, values, section);
    wp_doc_column(doc, section,
                  (struct wp_column){"", "Kernel", WP_AS_KERNEL, WP_FOR_PEOPLE, NULL});
    size_t shown = wp_rows_shown(view, values->member_count);
    for (size_t i = 0; i < shown; i++) {
        struct wp_cell name = wp_cell_kernel(doc, about->profile, values->members[i]);
        (void)wp_doc_row(doc, section);
        size_t at = 0;
        wp_doc_put(doc, section, &at, name);
        wp_doc_put(doc, section, &at,
                   wp_cell_number(about->profile->kernel_order[values->members[i]]));
        for (size_t m = 0; m < values->metric_count; m++)
            put_statistics(doc, section, &at, values->metrics[m].metric,
                           &values->metrics[m].values[i], BIT(WP_STAT_AVERAGE));
        wp_doc_put(doc, section, &at, name);
    }
    if (shown < values->member_count)
        section->footer = wp_doc_printf(doc, "and %zu more; --max-stat-num 0 shows all",
                                        values->member_count - shown);
}

static const char SUMS_OVER_DIES[] = "; each channel summed over the XCDs";

static void add_table(const struct wp_view *view, const struct wp_metric_view *about,
                      const struct wp_table_values *table)
{
    struct wp_document *doc = view->doc;
    const struct wp_metric_table *definition = table->table;
    const char *title = wp_doc_printf(
        doc, "%s%s", wp_normalized(&doc->arena, definition->title, about->normalization),
        table->channels_are_sums ? SUMS_OVER_DIES : "");
    struct wp_section *section = wp_doc_numbered_table(doc, definition->id, title);
    section->file_title = definition->title;
    if (definition->kind == WP_KIND_CHART && definition->layout) {
        section->kind = WP_SECTION_MEMORY_DIAGRAM;
        section->layout = definition->layout;
        section->caption =
            wp_normalized(&doc->arena, "Requests and instructions per denom; latencies in cycles.",
                          about->normalization);
    }
    if (wp_is_per_channel(definition))
        add_channel_rows(view, about, table, section);
    else if (definition->kind == WP_KIND_PER_KERNEL)
        add_kernel_rows(view, about, table, section);
    else
        add_metric_rows(view, about, table, section);
}

void wp_view_speed_of_light(const struct wp_view *view, const char *subject,
                            const struct wp_table_values *table)
{
    struct wp_document *doc = view->doc;
    struct wp_section *section = wp_doc_section(
        doc, WP_SECTION_TABLE, "speed_of_light",
        wp_doc_printf(doc, "Speed of light of %s: how near it comes to each hardware limit",
                      subject));
    add_metric_rows(view, &(struct wp_metric_view){.normalization = WP_PER_KERNEL}, table, section);
    if (!doc->arena.failed)
        section->columns.items[0].flags |= WP_FOR_PROGRAMS; /* ids distract here: hide them */
}

static struct wp_section *start_channel_summary(struct wp_document *doc,
                                                const struct wp_table_values *first)
{
    static const struct wp_column columns[] = {
        {"", "Table", WP_AS_TEXT, 0, NULL},
        {"", "Metric", WP_AS_PROSE, 0, NULL},
        {"", "Mean", WP_AS_MEASURE, 0, NULL},
        {"", "Lowest", WP_AS_MEASURE, WP_OPTIONAL, NULL},
        {"", "Highest", WP_AS_MEASURE, WP_OPTIONAL, NULL},
        {"", "At", WP_AS_ID, WP_OPTIONAL | WP_FOR_PEOPLE, NULL},
        {"", "Unit", WP_AS_UNIT, 0, NULL},
    };
    struct wp_section *summary =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL,
                       wp_doc_printf(doc, "%u L2 Cache, across its channels%s", first->table->panel,
                                     first->channels_are_sums ? SUMS_OVER_DIES : ""));
    summary->panel = first->table->panel;
    wp_doc_columns(doc, summary, columns, WP_COUNT(columns));
    summary->footer =
        wp_doc_printf(doc, "At: the highest channel. -b %u or --channels shows each channel.",
                      first->table->panel);
    return summary;
}

static void summarize_channels(const struct wp_view *view, const struct wp_metric_view *about,
                               const struct wp_table_values *table, struct wp_section *summary)
{
    struct wp_document *doc = view->doc;
    for (size_t m = 0; m < table->metric_count; m++) {
        const struct wp_metric *metric = table->metrics[m].metric;
        struct wp_channel_spread spread =
            wp_channel_spread(table, m, wp_main_statistic(table->table));
        bool is_uneven = spread.mean.of[WP_STAT_MAX] > spread.mean.of[WP_STAT_MIN];
        const struct wp_cell cells[] = {
            wp_cell_text(table->table->id),
            wp_cell_text(metric->name),
            wp_cell_of_value(metric, &spread.mean, WP_STAT_AVERAGE),
            wp_cell_of_value(metric, &spread.mean, WP_STAT_MIN),
            wp_cell_of_value(metric, &spread.mean, WP_STAT_MAX),
            wp_cell_number(is_uneven ? (double)spread.highest_channel : NAN),
        };
        const char *unit =
            wp_normalized(&doc->arena, metric->description.unit, about->normalization);
        struct wp_row *added = wp_doc_cells(doc, summary, cells, WP_COUNT(cells));
        added->unit = unit;
        added->description = &metric->description;
        if (view->style->format == WP_FORMAT_HTML) /* any channel's id leads to its explanation */
            added->id = wp_doc_printf(doc, "%s.0", table->table->id);
    }
}

static bool lacks_any_input(const struct wp_tables *tables)
{
    for (const struct wp_table_values *table = tables->items; table < tables->items + tables->count;
         table++) {
        for (size_t m = 0; m < table->metric_count && table->member_count > 0; m++) {
            if (wp_missing_reason(table->metrics[m].values->why_empty) == WP_MISSING_INPUTS)
                return true;
        }
    }
    return false;
}

void wp_view_metric_tables(const struct wp_view *view, const struct wp_metric_view *about,
                           const struct wp_tables *tables)
{
    struct wp_section *summary = NULL;
    for (size_t t = 0; t < tables->count; t++) {
        const struct wp_table_values *table = &tables->items[t];
        if (!wp_is_per_channel(table->table) || wp_shows_each_channel(view, about, table->table)) {
            add_table(view, about, table);
            continue;
        }
        if (!summary || table->table->panel != table[-1].table->panel)
            summary = start_channel_summary(view->doc, table);
        summarize_channels(view, about, table, summary);
    }
    if (lacks_any_input(tables))
        wp_doc_section(view->doc, WP_SECTION_HEADING, NULL, NULL)->caption = wp_doc_printf(
            view->doc,
            "What a row lacks was not recorded. `waveprof profile --set full %s-- APP` records all "
            "that the GPU and its collector can count; `waveprof explain NAME` says what it is.",
            wp_profile_note_on(about->profile, WP_NOTE_SAMPLED) ? "--cover 100 " : "");
}
