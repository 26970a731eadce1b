#include "report/views/finding_location.h"

#include "base/io/directory.h"
#include "base/text/utf8.h"
#include "report/cells.h"
#include "report/number_format.h"

enum {
    MAX_SOURCE_WIDTH = 100
};

const char *wp_line_label(struct wp_document *doc, const struct wp_hot_line *line)
{
    return wp_place_text(doc, line->file, line->number);
}

struct wp_line_extent wp_line_extent(struct wp_document *doc, const struct wp_hot_line *lines,
                                     size_t count)
{
    struct wp_line_extent extent = {0};
    for (size_t i = 0; i < count; i++) {
        const char *label = wp_line_label(doc, &lines[i]);
        extent.widest_label = WP_MAX(extent.widest_label, label ? strlen(label) : 0);
        extent.has_source |= lines[i].source != NULL;
    }
    return extent;
}

void wp_note_newer_sources(struct wp_document *doc, const struct wp_hotspots *hotspots)
{
    size_t more = hotspots->newer_count - 1;
    if (hotspots->newer_count > 0)
        wp_doc_note(doc, WP_NOTE_NEWER_SOURCE,
                    wp_doc_printf(doc, "%.*s%s newer than the profile, so lines may have moved.",
                                  WP_SPAN_BRIEF(wp_path_name(hotspots->first_newer)),
                                  more ? wp_doc_printf(doc, " and %zu more are", more) : " is"));
}

static const char *lead_of(enum wp_instruction_class class)
{
    switch (class) {
    case WP_AT_LDS:
        return "Hottest LDS access";
    case WP_AT_SCRATCH:
        return "Hottest scratch access";
    case WP_AT_ATOMIC:
        return "Hottest atomic";
    case WP_AT_MEMORY:
        return "Hottest memory access or wait";
    case WP_AT_FP64:
        return "Hottest FP64 arithmetic";
    case WP_AT_LOST_LANES:
        return "Most lanes lost";
    case WP_AT_ANY:
        break;
    }
    return "Hottest";
}

const char *wp_location_text(const struct wp_view *view, struct wp_finding_location location)
{
    if (!location.kernel)
        return NULL;
    const struct wp_hot_line *line = location.instruction->line;
    double all = wp_heat(&location.kernel->counts);
    struct wp_span code = wp_span_of(line->source ? line->source : location.instruction->text);
    struct wp_span shown = wp_utf8_head(code, MAX_SOURCE_WIDTH);
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, lead_of(location.class));
    if (line->file)
        wp_buffer_printf(&text, " at %s", wp_line_label(view->doc, line));
    wp_buffer_printf(&text, " (%.0f %% of ", 100 * location.heat / all);
    if (location.kernel->counts.samples > 0)
        wp_buffer_printf(&text, "%s%s samples", all < WP_ENOUGH_SAMPLES ? "only " : "",
                         wp_doc_number(view->doc, view->style, WP_AS_COUNT, all, NULL));
    else
        wp_buffer_puts(&text, "the traced cycles");
    if (!isnan(location.lanes))
        wp_buffer_printf(&text, ", %.0f of %u lanes active", location.lanes,
                         location.kernel->wave_size);
    wp_buffer_printf(&text, "%s): %.*s%s", line->file ? "" : "; -g gives lines",
                     WP_SPAN_ARGS(shown), shown.size < code.size ? "…" : "");
    return wp_doc_take(view->doc, &text);
}

void wp_location_columns(struct wp_document *doc, struct wp_section *table)
{
    static const struct wp_column columns[] = {
        {"file", "", WP_AS_TEXT, 0, NULL},     {"line", "", WP_AS_ID, 0, NULL},
        {"source", "", WP_AS_CODE, 0, NULL},   {"instruction", "", WP_AS_CODE, 0, NULL},
        {"samples", "", WP_AS_COUNT, 0, NULL}, {"samples_percent", "", WP_AS_PERCENT, 0, NULL}};
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
}

void wp_line_cells(struct wp_document *doc, struct wp_section *table, size_t at, const char *file,
                   uint32_t line)
{
    wp_doc_put(doc, table, &at, wp_cell_text(file));
    wp_doc_put(doc, table, &at, wp_cell_number(line > 0 ? (double)line : NAN));
}

void wp_location_cells(struct wp_document *doc, struct wp_section *table, size_t at,
                       struct wp_finding_location location)
{
    if (!location.kernel)
        return;
    const struct wp_hot_line *line = location.instruction->line;
    wp_line_cells(doc, table, at, line->file, line->number);
    at += 2;
    double samples = location.kernel->counts.samples > 0 ? location.heat : NAN;
    const struct wp_cell cells[] = {
        wp_cell_text(line->source), wp_cell_text(location.instruction->text),
        wp_cell_number(samples), wp_cell_number(100 * samples / location.kernel->counts.samples)};
    for (size_t i = 0; i < WP_COUNT(cells); i++)
        wp_doc_put(doc, table, &at, cells[i]);
}
