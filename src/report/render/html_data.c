/* Cells are written as people read them. Each text is written once, and cells give its index. */
#include "report/render/html_data.h"

#include <math.h>

#include "base/json/writer.h"
#include "base/text/utf8.h"
#include "metrics/catalogue.h"
#include "names/kernel_labels.h"
#include "report/memory_chart.h"
#include "report/render/roofline_plot.h"

enum {
    LABEL_WIDTH = 60,
    BYTES_FOR_EACH_LEVEL = 1200000
};

struct page_data {
    struct wp_renderer *renderer;
    struct wp_json_writer *json;
    struct wp_intern texts;
    struct wp_intern kernels; /* the kernels that some cell names */
};

static void add_numbers(struct wp_json_writer *json, const char *key, const double *numbers,
                        size_t count)
{
    wp_json_open(wp_json_key(json, key), '[');
    for (size_t i = 0; i < count; i++)
        wp_json_number(json, numbers[i]);
    wp_json_close(json);
}

/* Adds a member that the script expects in any case: NULL becomes "". */
static void add_text(struct wp_json_writer *json, const char *key, const char *text)
{
    wp_json_string(wp_json_key(json, key), text ? text : "");
}

static void add_optional(struct wp_json_writer *json, const char *key, const char *text)
{
    if (text)
        add_text(json, key, text);
}

static void add_flag(struct wp_json_writer *json, const char *key, bool is_set)
{
    if (is_set)
        wp_json_bool(wp_json_key(json, key), true);
}

static void add_index_in(struct page_data *data, struct wp_intern *table, const char *text)
{
    uint32_t index = wp_intern_add(table, wp_span_of(text ? text : ""));
    data->renderer->arena.failed |= index == WP_NONE;
    wp_json_integer(data->json, index);
}

static void add_text_indexes(struct page_data *data, const char *const *texts, size_t count)
{
    wp_json_open(data->json, '[');
    for (size_t i = 0; i < count; i++)
        add_index_in(data, &data->texts, texts[i]);
    wp_json_close(data->json);
}

static const char *type_name(enum wp_quantity quantity)
{
    switch (quantity) {
    case WP_AS_KERNEL:
        return "kernel";
    case WP_AS_SHARE:
        return "share";
    case WP_AS_CODE:
        return "code";
    case WP_AS_PROSE:
        return "prose";
    case WP_AS_UNIT:
        return "unit";
    default:
        return wp_is_numeric(quantity) ? "number" : "text";
    }
}

/* Returns NULL for a role that the script has no use for. */
static const char *column_role_name(enum wp_column_role role)
{
    switch (role) {
    case WP_COLUMN_RANGE:
        return "range";
    case WP_COLUMN_OCCUPANCY:
        return "occupancy";
    case WP_COLUMN_OCCUPANCY_LIMIT:
        return "limit";
    default:
        return NULL;
    }
}

static void add_cell(struct page_data *data, const struct wp_section *section,
                     const struct wp_row *row, size_t column)
{
    const struct wp_cell *cell = &row->cells[column];
    bool is_kernel = section->columns.items[column].quantity == WP_AS_KERNEL && cell->text &&
                     !isnan(cell->number);
    wp_json_open(data->json, '[');
    add_index_in(data, &data->texts,
                 is_kernel ? NULL : wp_shown_text(data->renderer, section, row, column));
    if (is_kernel)
        add_index_in(data, &data->kernels, cell->text);
    else if (!isnan(cell->number) || cell->note)
        wp_json_number(data->json, cell->number);
    if (cell->note)
        add_index_in(data, &data->texts, cell->note);
    wp_json_close(data->json);
}

static void add_row(struct page_data *data, const struct wp_section *section,
                    const struct wp_row *row)
{
    struct wp_json_writer *json = data->json;
    wp_json_open(json, '{');
    wp_json_open(wp_json_key(json, "cells"), '[');
    for (size_t c = 0; c < section->columns.count; c++)
        if (wp_is_shown(data->renderer, section->columns.items[c].flags))
            add_cell(data, section, row, c);
    wp_json_close(json);
    add_optional(json, "id", row->id);
    add_flag(json, "isWorse", row->trend == WP_WORSE);
    add_flag(json, "isBetter", row->trend == WP_BETTER);
    add_flag(json, "isCode", row->fact_quantity == WP_AS_CODE);
    add_flag(json, "isMissing", wp_why_row_is_empty(data->renderer, section, row) != NULL);
    const struct wp_description *about = row->description;
    if (about && about->about) {
        (void)wp_json_key(json, "about");
        add_text_indexes(data, (const char *[]){about->about, about->high, about->low}, 3);
    }
    wp_json_close(json);
}

static void add_column(struct wp_json_writer *json, const struct wp_column *column)
{
    wp_json_open(json, '{');
    add_text(json, "type", type_name(column->quantity));
    add_text(json, "key", column->key);
    add_text(json, "heading", column->heading);
    add_optional(json, "role", column_role_name(wp_column_role(column)));
    add_flag(json, "isSecondHalf", column->flags & WP_SECOND_HALF);
    add_flag(json, "isRepeated", column->flags & WP_REPEATED);
    wp_json_close(json);
}

static void add_table(struct page_data *data, const struct wp_section *section)
{
    struct wp_json_writer *json = data->json;
    wp_json_open(wp_json_key(json, "columns"), '[');
    for (size_t c = 0; c < section->columns.count; c++)
        if (wp_is_shown(data->renderer, section->columns.items[c].flags))
            add_column(json, &section->columns.items[c]);
    wp_json_close(json);
    wp_json_open(wp_json_key(json, "rows"), '[');
    for (size_t r = 0; r < section->rows.count; r++)
        if (wp_is_shown(data->renderer, section->rows.items[r].fact_flags))
            add_row(data, section, &section->rows.items[r]);
    wp_json_close(json);
}

static void add_position(struct wp_json_writer *json, const char *key,
                         struct wp_plot_position position)
{
    add_numbers(json, key, (const double[]){position.x, position.y}, 2);
}

static void add_roof(struct wp_json_writer *json, const struct wp_plot_roof *roof)
{
    wp_json_open(json, '{');
    add_text(json, "label", roof->label);
    add_text(json, "origin", roof->origin);
    wp_json_integer(wp_json_key(json, "level"), roof->is_memory ? (int64_t)roof->level : -1);
    add_flag(json, "isMeasured", roof->is_measured);
    add_position(json, "from", roof->from);
    add_position(json, "to", roof->to);
    wp_json_close(json);
}

static void add_share(struct wp_json_writer *json, const char *key, double percent,
                      const char *text)
{
    wp_json_open(wp_json_key(json, key), '{');
    wp_json_number(wp_json_key(json, "percent"), percent);
    add_text(json, "text", text);
    wp_json_close(json);
}

static void add_point(struct wp_json_writer *json, const struct wp_plot_point *point)
{
    wp_json_open(json, '{');
    add_text(json, "tag", point->tag);
    add_text(json, "description", point->description);
    add_text(json, "numbers", point->numbers);
    add_optional(json, "caveat", point->caveat);
    if (point->reached_percent > 0) {
        add_text(json, "bound", point->bound);
        add_share(json, "reached", point->reached_percent, point->reached);
        wp_json_number(wp_json_key(json, "ceiling"),
                       point->at.y - log10(point->reached_percent / 100));
    }
    if (!isnan(point->use_percent))
        add_share(json, "use", point->use_percent, point->use);
    wp_json_integer(wp_json_key(json, "level"), (int64_t)point->level);
    wp_json_integer(wp_json_key(json, "row"), (int64_t)point->series);
    add_flag(json, "isMain", point->is_main);
    add_flag(json, "isDoubtful", point->is_doubtful);
    add_position(json, "at", point->at);
    wp_json_close(json);
}

static void add_plot(struct page_data *data, const struct wp_section *roofs)
{
    struct wp_json_writer *json = data->json;
    struct wp_plot plot;
    wp_plot_of(data->renderer, roofs, LABEL_WIDTH, &plot);
    if (data->renderer->arena.failed)
        return;
    wp_json_open(wp_json_key(json, "plot"), '{');
    add_text(json, "xUnit", plot.x_unit);
    add_text(json, "yUnit", plot.y_unit);
    add_position(json, "low", plot.low);
    add_position(json, "high", plot.high);
    wp_json_open(wp_json_key(json, "levels"), '{');
    for (const struct wp_plot_roof *roof = plot.roofs; roof < plot.roofs + plot.roof_count; roof++)
        if (roof->is_memory)
            add_text(json, (const char[]){(char)('0' + roof->level), 0}, roof->name);
    wp_json_close(json);
    wp_json_open(wp_json_key(json, "roofs"), '[');
    for (size_t i = 0; i < plot.roof_count; i++)
        if (plot.roofs[i].is_known)
            add_roof(json, &plot.roofs[i]);
    wp_json_close(json);
    wp_json_open(wp_json_key(json, "points"), '[');
    for (size_t i = 0; i < plot.point_count; i++)
        add_point(json, &plot.points[i]);
    wp_json_close(json);
    wp_json_close(json);
}

static void add_section(struct page_data *data, const struct wp_section *section)
{
    static const char *const kinds[] = {
        [WP_SECTION_TABLE] = "table",           [WP_SECTION_FACTS] = "facts",
        [WP_SECTION_MEMORY_DIAGRAM] = "memory", [WP_SECTION_HEADING] = "heading",
        [WP_SECTION_ROOFS] = "roofs",           [WP_SECTION_PAGE] = "page",
        [WP_SECTION_SERIES] = "series",
    };
    static const char *const roles[] = {
        [WP_ROLE_PLAIN] = NULL,
        [WP_ROLE_FINDINGS] = "findings",
        [WP_ROLE_KERNEL_TRACK] = "kernel-track",
        [WP_ROLE_COPY_TRACK] = "copy-track",
        [WP_ROLE_RANGE_TRACK] = "range-track",
        [WP_ROLE_OPERATOR_TRACK] = "operator-track",
        [WP_ROLE_CALL_TRACK] = "call-track",
    };
    struct wp_json_writer *json = data->json;
    wp_json_open(json, '{');
    add_text(json, "kind", kinds[section->kind]);
    add_optional(json, "role", roles[section->role]);
    add_optional(json, "key", section->key);
    add_optional(json, "id", section->id);
    add_optional(json, "title", section->title);
    add_optional(json, "caption", section->caption);
    add_optional(json, "footer", section->footer);
    add_optional(json, "leftOut", section->left_out);
    if (section->panel > 0)
        wp_json_integer(wp_json_key(json, "panel"), section->panel);
    add_table(data, section);
    if (section->kind == WP_SECTION_SERIES)
        add_numbers(json, "series", section->series, section->series_count);
    if (section->kind == WP_SECTION_ROOFS)
        add_plot(data, section);
    wp_json_close(json);
    wp_buffer_putc(json->out, '\n');
}

static void add_memory_chart(struct wp_renderer *renderer, const char *layout,
                             struct wp_json_writer *json)
{
    struct wp_memory_chart chart;
    renderer->status = wp_memory_chart_load(layout, &renderer->arena, &chart, &renderer->error);
    wp_json_open(wp_json_key(json, "memoryGrid"), '[');
    for (size_t row = 0; row < chart.grid.count; row++)
        wp_json_string(json, chart.grid.items[row]);
    wp_json_close(json);
    wp_json_open(wp_json_key(json, "memoryChart"), '[');
    for (size_t p = 0; p < chart.parts.count; p++) {
        const struct wp_chart_part *part = &chart.parts.items[p];
        wp_json_open(json, '{');
        add_text(json, "area", part->area);
        add_optional(json, "title", part->title);
        wp_json_open(wp_json_key(json, "slots"), '[');
        for (size_t s = part->first_slot; s < part->first_slot + part->slot_count; s++) {
            wp_json_open(json, '{');
            add_text(json, "metric", chart.slots.items[s].metric);
            add_text(json, "label", chart.slots.items[s].label);
            wp_json_close(json);
        }
        wp_json_close(json);
        wp_json_close(json);
    }
    wp_json_close(json);
}

/* Returns the width that names must be cut to so that the page stays small, or 0 if all fit. */
static size_t widest_name(const struct wp_intern *kernels)
{
    size_t bytes = 0;
    for (size_t k = 0; k < kernels->keys.count; k++)
        bytes += kernels->keys.items[k].size;
    return bytes > BYTES_FOR_EACH_LEVEL ? BYTES_FOR_EACH_LEVEL / kernels->keys.count : 0;
}

/*
 * A bare name takes long suffixes to tell it from its like, so the automatic label stands in where
 * that is shorter. If two kernels would then look alike, it does for all.
 */
static void shorten_bare_labels(struct wp_arena *arena, const char **bare,
                                const char *const *automatic, size_t count)
{
    struct wp_intern taken = {0};
    for (size_t k = 0; k < count; k++) {
        if (wp_utf8_width(wp_span_of(bare[k])) > wp_utf8_width(wp_span_of(automatic[k])))
            bare[k] = automatic[k];
        arena->failed |= wp_intern_add(&taken, wp_span_of(bare[k])) == WP_NONE;
    }
    for (size_t k = 0; taken.keys.count < count && k < count; k++)
        bare[k] = automatic[k];
    wp_intern_free(&taken);
}

/* Adds the kernels' labels at every name level. */
static void add_labels(struct page_data *data)
{
    struct wp_arena *arena = &data->renderer->arena;
    size_t count = data->kernels.keys.count;
    size_t width = widest_name(&data->kernels);
    const char **automatic = WP_NEW(arena, const char *, count);
    const char **others = WP_NEW(arena, const char *, count);
    struct wp_error ignored; /* the only failure is that of memory */
    wp_json_integer(wp_json_key(data->json, "widestName"), (int64_t)width);
    wp_json_open(wp_json_key(data->json, "labels"), '[');
    for (int level = 0; automatic && others && level <= WP_NAME_LEVEL_WHOLE && !arena->failed;
         level++) {
        const char **labels = level == WP_NAME_LEVEL_AUTO ? automatic : others;
        if (count > 0 && wp_kernel_labels(data->kernels.keys.items, count, level,
                                          level == WP_NAME_LEVEL_AUTO ? LABEL_WIDTH : width, arena,
                                          labels, &ignored) != WP_OK) {
            arena->failed = true;
            break;
        }
        if (level == WP_NAME_LEVEL_BARE)
            shorten_bare_labels(arena, labels, automatic, count);
        add_text_indexes(data, labels, count);
    }
    wp_json_close(data->json);
}

void wp_add_page_data(struct wp_renderer *renderer, struct wp_buffer *out)
{
    const struct wp_document *doc = renderer->doc;
    struct wp_json_writer json = {.out = out, .is_compact = true};
    struct page_data data = {.renderer = renderer, .json = &json};
    const char *chart_layout = NULL;
    wp_json_open(&json, '{');
    add_text(&json, "command", doc->command);
    wp_json_integer(wp_json_key(&json, "nameLevel"), renderer->style->name_level);
    wp_json_open(wp_json_key(&json, "sections"), '[');
    for (const struct wp_section *section = doc->first; section; section = section->next) {
        if (section->kind != WP_SECTION_POINTS)
            add_section(&data, section);
        chart_layout = chart_layout ? chart_layout : section->layout;
    }
    wp_json_close(&json);
    if (chart_layout)
        add_memory_chart(renderer, chart_layout, &json);
    wp_json_open(wp_json_key(&json, "notes"), '[');
    for (size_t i = 0; i < doc->notes.count; i++)
        wp_json_string(&json, doc->notes.items[i].text);
    wp_json_close(&json);
    add_labels(&data);
    wp_json_open(wp_json_key(&json, "texts"), '[');
    for (size_t i = 0; i < data.texts.keys.count; i++)
        wp_json_string(&json, wp_intern_text(&data.texts, i));
    wp_json_close(&json);
    wp_json_close(&json);
    wp_intern_free(&data.texts);
    wp_intern_free(&data.kernels);
}
