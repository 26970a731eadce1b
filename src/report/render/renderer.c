#include "report/render/renderer.h"

#include <math.h>
#include <stdlib.h>

#include "base/text/utf8.h"
#include "names/kernel_labels.h"
#include "report/number_format.h"

static bool has_run_out(const struct wp_renderer *renderer)
{
    return renderer->arena.failed || renderer->row_arena.failed ||
           (renderer->out && renderer->out->failed);
}

wp_status wp_renderer_finish(struct wp_renderer *renderer, struct wp_error *err)
{
    bool lacked_memory = has_run_out(renderer);
    wp_arena_free(&renderer->arena);
    wp_arena_free(&renderer->row_arena);
    free(renderer->row_cells.items);
    if (renderer->status != WP_OK) {
        *err = renderer->error;
        return renderer->status;
    }
    return lacked_memory ? wp_fail_memory(err) : WP_OK;
}

bool wp_get_row(struct wp_renderer *renderer, const struct wp_section *section, size_t index,
                struct wp_row *row)
{
    enum {
        PART_BYTES = 256 << 10
    };
    struct wp_buffer *out = renderer->out;
    if (index < section->rows.count) {
        *row = section->rows.items[index];
        return true;
    }
    if (out->size >= PART_BYTES && !has_run_out(renderer) && renderer->take &&
        renderer->status == WP_OK) {
        renderer->status =
            renderer->take(renderer->taker_data, wp_buffer_span(out), &renderer->error);
        wp_buffer_truncate(out, 0);
        wp_arena_free(&renderer->row_arena);
    }
    bool has_row = true;
    if (section->maker.advance && renderer->status == WP_OK)
        renderer->status =
            section->maker.advance(section->maker.user_data, &has_row, &renderer->error);
    if (!has_row || renderer->status != WP_OK)
        return false;
    if (WP_RESERVE(&renderer->row_cells, section->columns.count))
        section->maker.make(section->maker.user_data, index - section->rows.count,
                            &renderer->row_arena, renderer->row_cells.items);
    else
        renderer->row_arena.failed = true;
    *row = (struct wp_row){.cells = renderer->row_cells.items};
    return !has_run_out(renderer) && renderer->status == WP_OK;
}

bool wp_is_shown(const struct wp_renderer *renderer, unsigned flags)
{
    if (flags & WP_JSON_ONLY && renderer->style->format != WP_FORMAT_JSON)
        return false;
    return !(flags & (wp_is_for_people(renderer->style) ? WP_FOR_PROGRAMS : WP_FOR_PEOPLE));
}

const char *wp_printable(struct wp_renderer *renderer, const char *text)
{
    struct wp_buffer safe = {0};
    wp_utf8_add_printable(&safe, wp_span_of(text));
    return wp_arena_take(&renderer->arena, &safe);
}

const char *wp_kernel_label(struct wp_renderer *renderer, const struct wp_cell *cell, size_t width)
{
    int level = renderer->style->name_level;
    if (isnan(cell->number) || level == WP_NAME_LEVEL_WHOLE ||
        (level == WP_NAME_LEVEL_AUTO && !wp_is_for_people(renderer->style)))
        return cell->text;
    width = level == WP_NAME_LEVEL_AUTO ? width : 0;
    const char *alias = wp_doc_alias(renderer->doc, cell, width, &renderer->arena);
    if (!renderer->labels || renderer->label_width != width) {
        const struct wp_intern *kernels = &renderer->doc->kernels;
        struct wp_error ignored; /* the only failure is that of memory */
        renderer->label_width = width;
        renderer->labels = WP_NEW(&renderer->arena, const char *, kernels->keys.count);
        if (!renderer->labels ||
            wp_kernel_labels(kernels->keys.items, kernels->keys.count, level, width,
                             &renderer->arena, renderer->labels, &ignored) != WP_OK) {
            renderer->arena.failed = true;
            renderer->labels = NULL;
            return cell->text;
        }
    }
    return alias ? alias : renderer->labels[(size_t)cell->number];
}

const char *wp_plain_text(struct wp_renderer *renderer, const struct wp_row *row,
                          const struct wp_cell *cell, enum wp_quantity quantity)
{
    if (quantity == WP_AS_UNIT)
        return row->unit;
    return quantity == WP_AS_KERNEL && cell->text ? wp_kernel_label(renderer, cell, 0) : cell->text;
}

/*
 * Returns the unit that all measures of a row share. It suits the first of them that is not 0,
 * unless another would then count in millions, as in "2.87 M MB/s".
 */
static struct wp_scale scale_of(const struct wp_style *style, const struct wp_section *section,
                                const struct wp_row *row)
{
    /* A diagram has its units in its labels. */
    if (section->kind == WP_SECTION_MEMORY_DIAGRAM)
        return (struct wp_scale){row->unit ? row->unit : "", 1};
    double typical = 0;
    double largest = 0;
    for (size_t c = 0; c < section->columns.count; c++) {
        if (section->columns.items[c].quantity != WP_AS_MEASURE || isnan(row->cells[c].number))
            continue;
        typical = typical == 0 ? row->cells[c].number : typical;
        largest = fmax(largest, fabs(row->cells[c].number));
    }
    const char *unit = row->unit ? row->unit : "";
    struct wp_scale scale = wp_scale_for(style, unit, typical);
    return largest * scale.factor < 1e6 ? scale : wp_scale_for(style, unit, largest / 1000);
}

const char *wp_shown_text(struct wp_renderer *renderer, const struct wp_section *section,
                          const struct wp_row *row, size_t column)
{
    const struct wp_style *style = renderer->style;
    const struct wp_cell *cell = &row->cells[column];
    enum wp_quantity quantity = section->kind == WP_SECTION_FACTS && column > 0
                                    ? row->fact_quantity
                                    : section->columns.items[column].quantity;
    if (quantity == WP_AS_UNIT)
        return wp_printable(renderer, scale_of(style, section, row).unit);
    if (cell->text)
        return wp_printable(renderer, quantity == WP_AS_KERNEL
                                          ? wp_kernel_label(renderer, cell, renderer->label_width)
                                          : cell->text);
    if (isnan(cell->number) || section->columns.items[column].flags & WP_BAR_ONLY)
        return "";

    struct wp_buffer text = {0};
    double factor = quantity == WP_AS_MEASURE ? scale_of(style, section, row).factor : 1;
    wp_buffer_puts(&text, cell->is_rough ? "~" : "");
    wp_format_number(&text, style, quantity, cell->number * factor);
    if (!isnan(cell->up_to)) {
        wp_buffer_puts(&text, "–");
        wp_format_number(&text, style, quantity, cell->up_to * factor);
    }
    return wp_arena_take(&renderer->arena, &text);
}

const struct wp_cell *wp_why_row_is_empty(const struct wp_renderer *renderer,
                                          const struct wp_section *section,
                                          const struct wp_row *row)
{
    const struct wp_cell *why = NULL;
    for (size_t c = 0; c < section->columns.count; c++) {
        const struct wp_column *column = &section->columns.items[c];
        const struct wp_cell *cell = &row->cells[c];
        /* A peak says nothing without the value that it is the peak of. */
        bool is_secondary = column->flags & WP_OPTIONAL && why;
        if (column->quantity != WP_AS_MEASURE || !wp_is_shown(renderer, column->flags) ||
            is_secondary)
            continue;
        if (!wp_cell_is_empty(cell) || (why && cell->note && strcmp(why->note, cell->note) != 0))
            return NULL;
        if (!why && cell->note)
            why = cell;
    }
    return why;
}

const char *wp_section_heading(struct wp_renderer *renderer, const struct wp_section *section)
{
    if (!section->title)
        return NULL;
    struct wp_buffer heading = {0};
    wp_buffer_puts(&heading, section->id ? section->id : "");
    wp_buffer_join(&heading, " ", section->title);
    return wp_arena_take(&renderer->arena, &heading);
}

size_t wp_footnote_number(struct wp_renderer *renderer, wp_strings *footnotes, const char *note)
{
    for (size_t i = 0; i < footnotes->count; i++)
        if (strcmp(footnotes->items[i], note) == 0)
            return i + 1;
    (void)WP_ARENA_PUSH(&renderer->arena, footnotes, note);
    return footnotes->count;
}

void wp_add_superscript(struct wp_buffer *out, size_t number)
{
    static const char *const digits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    if (number >= 10)
        wp_add_superscript(out, number / 10);
    wp_buffer_puts(out, digits[number % 10]);
}
