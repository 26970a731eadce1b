#include "report/document.h"

#include <math.h>
#include <stdlib.h>

#include "base/text/utf8.h"
#include "names/kernel_labels.h"

void wp_doc_free(struct wp_document *doc)
{
    for (struct wp_section *section = doc->first; section; section = section->next) {
        free(section->columns.items);
        free(section->rows.items);
    }
    free(doc->notes.items);
    wp_intern_free(&doc->kernels);
    wp_arena_free(&doc->arena);
    *doc = (struct wp_document){0};
}

const char *wp_doc_printf(struct wp_document *doc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = wp_arena_vformat(&doc->arena, format, args);
    va_end(args);
    return text;
}

const char *wp_doc_take(struct wp_document *doc, struct wp_buffer *text)
{
    return wp_arena_take(&doc->arena, text);
}

struct wp_section *wp_doc_section(struct wp_document *doc, enum wp_section_kind kind,
                                  const char *key, const char *title)
{
    struct wp_section *section =
        doc->arena.failed ? NULL : WP_NEW(&doc->arena, struct wp_section, 1);
    if (!section)
        return &doc->spare_section;
    *section = (struct wp_section){.kind = kind, .key = key, .title = title};
    *(doc->last ? &doc->last->next : &doc->first) = section;
    doc->last = section;
    if (kind == WP_SECTION_FACTS) {
        wp_doc_column(doc, section, (struct wp_column){"fact", "", WP_AS_TEXT, WP_NAMES_ROW, NULL});
        wp_doc_column(doc, section, (struct wp_column){"value", "", WP_AS_PROSE, 0, NULL});
    }
    return section;
}

struct wp_section *wp_doc_numbered_table(struct wp_document *doc, const char *id, const char *title)
{
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "tables", title);
    table->id = id;
    table->is_listed = true;
    return table;
}

double *wp_doc_series(struct wp_document *doc, const char *key, const char *title, size_t count)
{
    struct wp_section *section = wp_doc_section(doc, WP_SECTION_SERIES, key, title);
    double *numbers = WP_NEW(&doc->arena, double, count);
    section->series = numbers;
    section->series_count = numbers ? count : 0;
    return numbers;
}

void wp_doc_column(struct wp_document *doc, struct wp_section *section, struct wp_column column)
{
    doc->arena.failed = doc->arena.failed || !WP_PUSH(&section->columns, column);
}

void wp_doc_columns(struct wp_document *doc, struct wp_section *section,
                    const struct wp_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wp_doc_column(doc, section, columns[i]);
}

struct wp_row *wp_doc_row(struct wp_document *doc, struct wp_section *section)
{
    struct wp_cell *cells =
        doc->arena.failed ? NULL : WP_NEW(&doc->arena, struct wp_cell, section->columns.count);
    doc->arena.failed = !cells || !WP_PUSH(&section->rows, (struct wp_row){.cells = cells});
    if (doc->arena.failed)
        return &doc->spare_row;
    for (size_t i = 0; i < section->columns.count; i++)
        cells[i] = wp_cell_text(NULL);
    return &section->rows.items[section->rows.count - 1];
}

void wp_doc_put(struct wp_document *doc, struct wp_section *section, size_t *at,
                struct wp_cell cell)
{
    if (!doc->arena.failed && *at < section->columns.count)
        section->rows.items[section->rows.count - 1].cells[*at] = cell;
    ++*at;
}

struct wp_row *wp_doc_cells(struct wp_document *doc, struct wp_section *section,
                            const struct wp_cell *cells, size_t count)
{
    struct wp_row *row = wp_doc_row(doc, section);
    for (size_t at = 0; at < count;)
        wp_doc_put(doc, section, &at, cells[at]);
    return row;
}

void wp_doc_fact(struct wp_document *doc, struct wp_section *section, struct wp_column what,
                 struct wp_cell value)
{
    if (value.text && !value.text[0])
        value.text = NULL;
    if (wp_cell_is_empty(&value) && !value.note)
        what.flags |= WP_FOR_PROGRAMS;
    const struct wp_cell cells[] = {wp_cell_text(what.heading), value};
    struct wp_row *row = wp_doc_cells(doc, section, cells, WP_COUNT(cells));
    row->key = what.key;
    row->unit = what.unit;
    row->fact_quantity = what.quantity;
    row->fact_flags = what.flags;
}

void wp_doc_line(struct wp_document *doc, struct wp_section *facts, const char *label,
                 const char *text)
{
    wp_doc_fact(doc, facts, (struct wp_column){"", label, WP_AS_PROSE, WP_FOR_PEOPLE, NULL},
                wp_cell_text(text));
}

void wp_doc_note(struct wp_document *doc, enum wp_note_kind kind, const char *text)
{
    doc->arena.failed = doc->arena.failed || !WP_PUSH(&doc->notes, wp_note_of(kind, text));
}

void wp_doc_add_profile(struct wp_document *doc, const struct wp_profile *profile,
                        const char *prefix)
{
    for (size_t i = 0; i < profile->notes.count; i++) {
        struct wp_note note = profile->notes.items[i];
        note.text = wp_doc_printf(doc, "%s%s", prefix, note.text);
        doc->arena.failed = doc->arena.failed || !WP_PUSH(&doc->notes, note);
    }
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        (void)wp_cell_kernel(doc, profile, (uint32_t)k);
}

struct wp_cell wp_cell_text(const char *text)
{
    return (struct wp_cell){.text = text, .number = NAN, .up_to = NAN};
}

struct wp_cell wp_cell_flag(bool is_true)
{
    return wp_cell_text(is_true ? "true" : "false");
}

struct wp_cell wp_cell_number(double number)
{
    return (struct wp_cell){.number = isfinite(number) ? number : NAN, .up_to = NAN};
}

struct wp_cell wp_cell_missing(const struct wp_missing *why)
{
    struct wp_cell cell = wp_cell_text(NULL);
    cell.note = wp_missing_text(why);
    if (why && why->input_count > 1) {
        cell.further_inputs = (uint16_t)WP_MIN(why->input_count - 1, UINT16_MAX);
        cell.first_input_end =
            (uint32_t)(why->first_input.data + why->first_input.size - why->text);
    }
    return cell;
}

/*
 * Returns the cell of a kernel's name. The cell's number is the name's index among the document's
 * kernels, for finding its label.
 */
struct wp_cell wp_cell_of_name(struct wp_document *doc, struct wp_span name)
{
    uint32_t id = wp_intern_add(&doc->kernels, name);
    doc->arena.failed |= id == WP_NONE;
    return (struct wp_cell){.text = name.data, .number = id, .up_to = NAN};
}

struct wp_cell wp_cell_kernel(struct wp_document *doc, const struct wp_profile *profile,
                              uint32_t kernel)
{
    return wp_cell_of_name(doc, profile->kernels.keys.items[kernel]);
}

void wp_doc_set_alias(struct wp_document *doc, const struct wp_profile *profile, uint32_t kernel,
                      struct wp_alias alias)
{
    size_t id = (size_t)wp_cell_kernel(doc, profile, kernel).number;
    while (!doc->arena.failed && doc->aliases.count <= id)
        (void)WP_ARENA_PUSH(&doc->arena, &doc->aliases, (struct wp_alias){0});
    if (!doc->arena.failed)
        doc->aliases.items[id] = alias;
}

const char *wp_without_namespace(const char *name)
{
    const char *end = name + strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789C");
    return wp_starts_with(end, "::") ? end + 2 : name;
}

/* Takes room from the name first, and then whole words from the end of the shape. */
static const char *cut_alias(struct wp_span name, struct wp_span shape, const char *tail,
                             size_t width, struct wp_arena *arena)
{
    enum {
        LEAST_NAME = 12
    };
    size_t room = width - WP_MIN(strlen(tail), width);
    size_t shape_width = shape.size > 0 ? 1 + wp_utf8_width(shape) : 0;
    size_t name_width = WP_MIN(WP_MAX(room - WP_MIN(shape_width, room), LEAST_NAME), room);
    bool is_name_cut = wp_utf8_width(name) > name_width;
    name = is_name_cut ? wp_utf8_head(name, WP_MAX(name_width, 1) - 1) : name;
    room -= WP_MIN(wp_utf8_width(name) + (is_name_cut ? 1 : 0), room);
    bool is_shape_cut = shape_width > room;
    if (is_shape_cut) {
        struct wp_span head = wp_utf8_head(shape, WP_MAX(room, 1) - 1);
        const char *space = memrchr(head.data, ' ', head.size);
        shape.size = space ? (size_t)(space - shape.data) : 0;
    }
    return wp_arena_format(arena, "%.*s%s%s%.*s%s%s", WP_SPAN_ARGS(name), is_name_cut ? "…" : "",
                           shape.size > 0 ? " " : "", WP_SPAN_ARGS(shape),
                           is_shape_cut && shape.size > 0 ? "…" : "", tail);
}

const char *wp_doc_alias(const struct wp_document *doc, const struct wp_cell *cell, size_t width,
                         struct wp_arena *arena)
{
    if (!(cell->number < (double)doc->aliases.count) ||
        !doc->aliases.items[(size_t)cell->number].name)
        return NULL;
    struct wp_alias alias = doc->aliases.items[(size_t)cell->number];
    const char *what = alias.shape[0] ? wp_plural(alias.others, "shape", "shapes") : "more";
    const char *count = alias.others ? wp_arena_format(arena, " +%zu", alias.others) : "";
    const char *whole =
        wp_arena_format(arena, "%s%s%s%s%s%s", alias.name, alias.shape[0] ? " " : "", alias.shape,
                        count, alias.others ? " " : "", alias.others ? what : "");
    if (width == 0 || wp_utf8_width(wp_span_of(whole)) <= width)
        return whole;
    size_t namespace_size = (size_t)(wp_without_namespace(alias.name) - alias.name);
    if (wp_utf8_width(wp_span_of(whole)) - namespace_size <= width)
        return whole + namespace_size;
    return cut_alias(wp_span_of(alias.name + namespace_size), wp_span_of(alias.shape), count, width,
                     arena);
}

const char *wp_doc_label(struct wp_document *doc, int name_level, const struct wp_profile *profile,
                         uint32_t kernel)
{
    enum {
        LABEL_WIDTH = 56
    };
    struct wp_cell cell = wp_cell_kernel(doc, profile, kernel);
    size_t count = doc->kernels.keys.count;
    struct wp_error ignored; /* it can only be memory */
    if (!doc->arena.failed && doc->label_count != count) {
        doc->labels = WP_NEW(&doc->arena, const char *, count);
        doc->label_count = count;
        doc->arena.failed =
            !doc->labels || wp_kernel_labels(doc->kernels.keys.items, count, name_level,
                                             name_level ? 0 : LABEL_WIDTH, &doc->arena, doc->labels,
                                             &ignored) != WP_OK;
    }
    return doc->arena.failed ? "" : doc->labels[(size_t)cell.number];
}

bool wp_cell_is_empty(const struct wp_cell *cell)
{
    return !cell->text && isnan(cell->number);
}
