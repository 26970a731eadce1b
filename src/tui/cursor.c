#include "tui/cursor.h"

/* Returns the glossary's term for a column of the kernels' table. For most, that is the key. */
static const char *term_of(const struct wp_column *column)
{
    switch (wp_column_role(column)) {
    case WP_COLUMN_KERNEL_INDEX:
        return "kernel";
    case WP_COLUMN_RANGE:
        return "ROCTx";
    case WP_COLUMN_LDS:
        return "LDS";
    case WP_COLUMN_OCCUPANCY:
    case WP_COLUMN_OCCUPANCY_LIMIT:
        return "occupancy";
    default:
        return column->key;
    }
}

static const char *kernel_in(const struct wp_section *section, const struct wp_row *row)
{
    if (row->kernel)
        return row->kernel;
    if (section->kind == WP_SECTION_FACTS)
        return row->fact_quantity == WP_AS_KERNEL ? row->cells[1].text : NULL;
    for (size_t c = 0; c < section->columns.count; c++)
        if (section->columns.items[c].quantity == WP_AS_KERNEL && row->cells[c].text)
            return row->cells[c].text;
    return NULL;
}

struct wp_subject wp_subject_at_cursor(const struct wp_screen *screen)
{
    const struct wp_section *table = screen->list.table;
    size_t row = wp_list_row(&screen->list);
    if (table && row != SIZE_MAX)
        return (struct wp_subject){
            .row = row + 1, .kernel = table->rows.items[row].cells[table->columns.count - 1].text};
    struct wp_page_line line = wp_page_line(&screen->page);
    return (struct wp_subject){.kernel = line.row ? kernel_in(line.section, line.row) : NULL};
}

const struct wp_request *wp_lead_at_cursor(const struct wp_screen *screen)
{
    struct wp_page_line line = wp_page_line(&screen->page);
    for (size_t i = 0; line.row && i < screen->filling.leads.count; i++) {
        const struct wp_lead *lead = &screen->filling.leads.items[i];
        if (lead->from.section == line.section &&
            lead->from.row == (size_t)(line.row - line.section->rows.items))
            return &lead->to;
    }
    return NULL;
}

static const char *name_of_row(const struct wp_section *section, const struct wp_row *row)
{
    for (size_t c = 0; c < section->columns.count; c++) {
        const struct wp_column *column = &section->columns.items[c];
        if (column->flags & WP_NAMES_ROW || column->quantity == WP_AS_PROSE)
            return row->cells[c].text;
    }
    return NULL;
}

struct wp_request wp_explanation_at_cursor(const struct wp_screen *screen)
{
    struct wp_request request = {.kind = WP_SCREEN_EXPLANATION, .subject = screen->request.subject};
    struct wp_page_line line = wp_page_line(&screen->page);
    if (screen->list.table) {
        const struct wp_column *column = wp_list_chosen(&screen->list);
        request.terms[0] = term_of(column);
        request.terms[1] = column->heading;

    } else if (line.row) {
        request.terms[0] = line.row->term ? line.row->term : line.row->id;
        request.terms[1] = name_of_row(line.section, line.row);
        request.terms[2] = line.section->id ? line.section->id : line.section->key;
    } else if (line.section) {
        request.terms[0] = line.section->id ? line.section->id : line.section->key;
    }
    return request;
}
