#include "report/pages/links/held.h"

#include <math.h>

void wp_find_held_pages(struct wp_document *doc, struct wp_held_pages *pages)
{
    *pages = (struct wp_held_pages){0};
    for (struct wp_section *head = doc->first; head && !doc->arena.failed; head = head->next) {
        if (head->kind != WP_SECTION_PAGE)
            continue;
        const char *path = head->id ? wp_doc_printf(doc, "%s/%s", head->key, head->id) : head->key;
        uint32_t index = wp_intern_add(&pages->paths, wp_span_of(path));
        doc->arena.failed |= index == WP_NONE;
        if (index == pages->heads.count)
            (void)WP_ARENA_PUSH(&doc->arena, &pages->heads, head);
    }
}

bool wp_holds_page(const struct wp_held_pages *pages, const char *path)
{
    return wp_intern_find(&pages->paths, wp_span_of(path)) != WP_NONE;
}

struct wp_section *wp_first_on_page(const struct wp_held_pages *pages, const char *path)
{
    uint32_t index = wp_intern_find(&pages->paths, wp_span_of(path));
    return index < pages->heads.count ? wp_next_on_page(pages->heads.items[index]) : NULL;
}

struct wp_section *wp_section_on_page(struct wp_section *first, const char *key)
{
    while (first && !(first->key && strcmp(first->key, key) == 0))
        first = wp_next_on_page(first);
    return first;
}

struct wp_row *wp_row_with_text(const struct wp_section *table, const char *text)
{
    for (size_t r = 0; table && text && r < table->rows.count; r++)
        for (size_t c = 0; c < table->columns.count; c++)
            if (table->rows.items[r].cells[c].text &&
                wp_text_equal(table->rows.items[r].cells[c].text, text))
                return &table->rows.items[r];
    return NULL;
}

const struct wp_cell *wp_filled_cell(const struct wp_section *table, const struct wp_row *row,
                                     struct wp_span key)
{
    for (size_t c = 0; c < table->columns.count; c++) {
        const struct wp_column *column = &table->columns.items[c];
        if (wp_span_is(key, column->key) && !(column->flags & WP_FOR_PROGRAMS) &&
            !wp_cell_is_empty(&row->cells[c]))
            return &row->cells[c];
    }
    return NULL;
}

bool wp_is_measured_metric(const struct wp_section *table, const struct wp_row *row,
                           struct wp_span metric)
{
    enum {
        NAME = 1,
        VALUE = 2
    };
    if (!row->description || table->columns.count <= VALUE)
        return false;
    /* A row begins with its id, or in the summary of the channels with that of its table. */
    struct wp_span id = wp_span_of(row->cells[0].text);
    struct wp_span wanted;
    if (!wp_span_next_word(&metric, " ", &wanted) || id.size < wanted.size ||
        memcmp(id.data, wanted.data, wanted.size) != 0 ||
        (id.size > wanted.size && id.data[wanted.size] != '.') ||
        !wp_span_is(wp_span_trim(metric), row->cells[NAME].text))
        return false;
    size_t value = VALUE;
    while (value + 1 < table->columns.count && !wp_is_numeric(table->columns.items[value].quantity))
        value++;
    return !isnan(row->cells[value].number);
}
