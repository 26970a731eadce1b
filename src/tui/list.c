#include "tui/list.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    GAP = 2,
    MIN_NAME_WIDTH = 12,
    LINES_FOR_DETAIL = 8 /* from this height on, a line says more about the cursor's row */
};

static const struct wp_column *column_at(const struct wp_kernel_pane *list, size_t at)
{
    return &list->table->columns.items[list->columns.items[at].index];
}

static const struct wp_cell *cell_at(const struct wp_kernel_pane *list, size_t row, size_t at)
{
    return &list->table->rows.items[row].cells[list->columns.items[at].index];
}

/* The list shows its columns group by group, in this order. */
enum group {
    INDEX_GROUP,
    NAME_GROUP,
    ESSENTIAL_GROUP, /* the columns that text output never leaves out */
    OPTIONAL_GROUP,
    GROUPS
};

static enum group group_of(const struct wp_section *table, size_t index)
{
    const struct wp_column *column = &table->columns.items[index];
    if (index + 1 == table->columns.count)
        return NAME_GROUP;
    if (wp_column_role(column) == WP_COLUMN_KERNEL_INDEX)
        return INDEX_GROUP;
    return column->flags & (WP_OPTIONAL | WP_SECOND_HALF) ? OPTIONAL_GROUP : ESSENTIAL_GROUP;
}

static const char *cell_text(struct wp_renderer *renderer, const struct wp_section *table,
                             size_t row, size_t index)
{
    const struct wp_cell *cell = &table->rows.items[row].cells[index];
    return wp_cell_is_empty(cell) && cell->note
               ? "–"
               : wp_shown_text(renderer, table, &table->rows.items[row], index);
}

/* Sets the width of a column, which includes the arrow of the sort order. */
static wp_status measure(const struct wp_kernel_pane *list, struct wp_list_column *column,
                         struct wp_error *err)
{
    struct wp_renderer renderer = {.doc = list->doc, .style = &list->style};
    size_t index = column->index;
    column->width = wp_utf8_width(wp_span_of(list->table->columns.items[index].heading)) + 1;
    for (size_t r = 0; r < list->table->rows.count; r++) {
        size_t own = wp_utf8_width(wp_span_of(cell_text(&renderer, list->table, r, index)));
        column->width = WP_MAX(column->width, own);
    }
    return wp_renderer_finish(&renderer, err);
}

wp_status wp_list_open(struct wp_kernel_pane *list, const struct wp_document *doc,
                       const struct wp_section *table, const char ***other_names,
                       const struct wp_style *style, struct wp_error *err)
{
    *list = (struct wp_kernel_pane){
        .doc = doc, .table = table, .other_names = other_names, .style = *style};
    list->labeller = (struct wp_renderer){.doc = doc, .style = &list->style};
    WP_TRY_ALLOC(WP_RESERVE(&list->columns, table->columns.count), err);
    WP_TRY_ALLOC(WP_RESERVE(&list->shown, table->rows.count + 1), err);
    for (enum group group = 0; group < GROUPS; group++) {
        for (size_t c = 0; c < table->columns.count; c++) {
            const struct wp_column *column = &table->columns.items[c];
            if (group_of(table, c) != group || column->flags & (WP_FOR_PROGRAMS | WP_JSON_ONLY))
                continue;
            list->name = group == NAME_GROUP ? list->columns.count : list->name;
            if (strcmp(column->key, "total_ns") == 0 || column->quantity == WP_AS_TIME_CHANGE)
                list->sorted = list->columns.count;
            struct wp_list_column *added = &list->columns.items[list->columns.count++];
            *added = (struct wp_list_column){.index = c};
            if (group != NAME_GROUP)
                WP_TRY(measure(list, added, err));
        }
    }
    list->chosen = list->sorted;
    list->is_ascending = list->sorted <= list->name;
    wp_list_filter(list, "");
    return wp_list_lay_out(list, style, err);
}

void wp_list_free(struct wp_kernel_pane *list)
{
    free(list->columns.items);
    free(list->shown.items);
    wp_arena_free(&list->labeller.arena);
    *list = (struct wp_kernel_pane){0};
}

/* Returns the row's label with the bytes that the profile has, so it is not yet printable. */
static const char *label_of(struct wp_kernel_pane *list, size_t row)
{
    const struct wp_cell *cell = cell_at(list, row, list->name);
    return cell->text ? wp_kernel_label(&list->labeller, cell, list->name_width) : "";
}

static int compare_rows(const void *left, const void *right, void *user_data)
{
    struct wp_kernel_pane *list = user_data;
    size_t rows[] = {*(const size_t *)left, *(const size_t *)right};
    const struct wp_cell *a = cell_at(list, rows[0], list->sorted);
    const struct wp_cell *b = cell_at(list, rows[1], list->sorted);
    /* Empty cells stand last in either direction. */
    int order = WP_ORDER(wp_cell_is_empty(a), wp_cell_is_empty(b));
    if (order != 0)
        return order;
    if (list->sorted == list->name)
        order = strcasecmp(label_of(list, rows[0]), label_of(list, rows[1]));
    else if (a->text && b->text)
        order = strcasecmp(a->text, b->text);
    else if (list->is_ascending)
        order = WP_ORDER(a->number, b->number);
    else
        order = WP_ORDER(fmax(a->number, a->up_to), fmax(b->number, b->up_to));
    order = list->is_ascending ? WP_ORDER(order, 0) : WP_ORDER(0, order);
    return order != 0 ? order : WP_ORDER(rows[0], rows[1]);
}

/* Sorts the rows, and puts the cursor on the table's `row` or else at the top. */
static void put_in_order(struct wp_kernel_pane *list, size_t row)
{
    qsort_r(list->shown.items, list->shown.count, sizeof *list->shown.items, compare_rows, list);
    list->viewport.count = list->shown.count;
    list->viewport.cursor = 0;
    for (size_t i = 0; i < list->shown.count; i++)
        list->viewport.cursor = list->shown.items[i] == row ? i : list->viewport.cursor;
}

/* Returns the first of a row's names that has the text, or NULL. */
static const char *name_with(const struct wp_kernel_pane *list, size_t row, const char *text)
{
    const char *own = cell_at(list, row, list->name)->text;
    if (strcasestr(own ? own : "", text))
        return own ? own : "";
    for (size_t i = 0; list->other_names && list->other_names[row][i]; i++)
        if (strcasestr(list->other_names[row][i], text))
            return list->other_names[row][i];
    return NULL;
}

void wp_list_filter(struct wp_kernel_pane *list, const char *text)
{
    size_t row = wp_list_row(list);
    list->shown.count = 0;
    for (size_t r = 0; r < list->table->rows.count; r++)
        if (name_with(list, r, text))
            list->shown.items[list->shown.count++] = r;
    put_in_order(list, text[0] ? SIZE_MAX : row);
}

void wp_list_sort(struct wp_kernel_pane *list)
{
    bool starts_low = list->chosen <= list->name || !wp_is_numeric(wp_list_chosen(list)->quantity);
    list->is_ascending = list->sorted == list->chosen ? !list->is_ascending : starts_low;
    list->sorted = list->chosen;
    put_in_order(list, SIZE_MAX);
}

size_t wp_list_row(const struct wp_kernel_pane *list)
{
    return list->viewport.cursor < list->shown.count ? list->shown.items[list->viewport.cursor]
                                                     : SIZE_MAX;
}

const struct wp_column *wp_list_chosen(const struct wp_kernel_pane *list)
{
    return column_at(list, list->chosen);
}

static size_t width_between(const struct wp_kernel_pane *list, size_t from, size_t to)
{
    size_t width = 0;
    for (size_t at = from; at < to; at++)
        width += GAP + list->columns.items[at].width;
    return width;
}

wp_status wp_list_lay_out(struct wp_kernel_pane *list, const struct wp_style *style,
                          struct wp_error *err)
{
    size_t rest = wp_less(style->width, width_between(list, 0, list->name) + GAP);
    size_t others = width_between(list, list->name + 1, list->columns.count);
    size_t available = WP_MAX(wp_less(rest, others), WP_MAX(style->width * 2 / 5, MIN_NAME_WIDTH));
    available = list->chosen == list->name ? WP_MAX(rest, MIN_NAME_WIDTH) : available;
    WP_TRY(wp_arena_status(&list->labeller.arena, err));
    bool is_new_level = style->name_level != list->style.name_level;
    if (available != list->name_width || is_new_level) {
        if (is_new_level || style->name_level == 0) {
            wp_arena_free(&list->labeller.arena);
            list->labeller.labels = NULL;
        }
        list->style = *style;
        list->name_width = available;
        size_t width = wp_utf8_width(wp_span_of(column_at(list, list->name)->heading)) + 1;
        for (size_t r = 0; r < list->table->rows.count && width < available; r++) {
            struct wp_buffer safe = {0};
            wp_utf8_add_printable(&safe, wp_span_of(label_of(list, r)));
            width = WP_MAX(width, wp_utf8_width(wp_buffer_span(&safe)));
            list->labeller.arena.failed |= safe.failed;
            wp_buffer_free(&safe);
        }
        list->columns.items[list->name].width = WP_MIN(width, available);
        if (is_new_level && list->sorted == list->name)
            put_in_order(list, wp_list_row(list));
    }
    return wp_arena_status(&list->labeller.arena, err);
}

/* Brings the chosen column into sight, and returns the index after the last column that fits. */
static size_t scroll_columns(struct wp_kernel_pane *list, size_t width)
{
    size_t available = wp_less(width, width_between(list, 0, list->name + 1));
    size_t least = list->name + 1;
    size_t first = WP_MAX(WP_MIN(list->first_scrolled, list->chosen), least);
    while (first < list->chosen && width_between(list, first, list->chosen + 1) > available)
        first++;
    while (first > least && width_between(list, first - 1, list->columns.count) <= available)
        first--;
    size_t end = WP_MAX(first, list->chosen + 1);
    while (end < list->columns.count && width_between(list, first, end + 1) <= available)
        end++;
    list->first_scrolled = first;
    return end;
}

static size_t next_in_sight(const struct wp_kernel_pane *list, size_t at)
{
    return at == list->name ? list->first_scrolled : at + 1;
}

static void draw_headings(const struct wp_kernel_pane *list, struct wp_renderer *renderer,
                          struct wp_pen pen, size_t end)
{
    const char *order = list->is_ascending ? "↑" : "↓";
    for (size_t at = 0; at < end; at = next_in_sight(list, at)) {
        const struct wp_column *column = column_at(list, at);
        size_t width = list->columns.items[at].width;
        bool is_numeric = wp_is_numeric(column->quantity);
        const char *arrow = at == list->sorted ? order : "";
        struct wp_buffer text = {0};
        wp_buffer_printf(&text, "%s%s%s", is_numeric ? arrow : "", column->heading,
                         is_numeric ? "" : arrow);
        bool follows_hidden = at == list->first_scrolled && at > list->name + 1;
        wp_pen_field(&pen, follows_hidden ? "‹" : "", at == 0 ? 1 : GAP, false);
        size_t start = pen.x;
        wp_pen_field(&pen, wp_arena_take(&renderer->arena, &text), width, is_numeric);
        if (at == list->chosen)
            wp_frame_mark(pen.frame, pen.y, start, width, WP_LOOK_UNDERLINE);
    }
    pen.x = WP_MAX(pen.x, wp_less(pen.end, 1));
    (void)wp_pen_write(&pen, wp_span_of(end < list->columns.count ? "›" : ""));
}

static void draw_row(struct wp_kernel_pane *list, struct wp_renderer *renderer, struct wp_pen pen,
                     size_t row, size_t end)
{
    for (size_t at = 0; at < end; at = next_in_sight(list, at)) {
        const struct wp_list_column *column = &list->columns.items[at];
        const struct wp_cell *cell = cell_at(list, row, at);
        wp_pen_field(&pen,
                     at == list->name ? wp_printable(renderer, label_of(list, row))
                                      : cell_text(renderer, list->table, row, column->index),
                     column->width, wp_is_numeric(column_at(list, at)->quantity));
        wp_pen_field(&pen, cell->note && !wp_cell_is_empty(cell) ? "*" : "", GAP, false);
    }
}

/* Returns the note on the chosen cell, or else the full name that the row was found by. */
static const char *detail_of(const struct wp_kernel_pane *list, const char *sought,
                             struct wp_renderer *renderer)
{
    size_t row = wp_list_row(list);
    if (row == SIZE_MAX)
        return "";
    const char *note = cell_at(list, row, list->chosen)->note;
    const char *name = name_with(list, row, sought);
    struct wp_buffer text = {0};
    if (note) {
        wp_buffer_printf(&text, "%s: ", wp_list_chosen(list)->heading);
        wp_utf8_add_printable(&text, wp_span_of(note));
    } else if (name) {
        wp_utf8_add_printable(&text, wp_span_of(name));
    }
    return wp_arena_take(&renderer->arena, &text);
}

size_t wp_list_rows_in(size_t height)
{
    return height - (height > 1 ? 1 : 0) - (height >= LINES_FOR_DETAIL ? 1 : 0);
}

wp_status wp_list_draw(struct wp_kernel_pane *list, const char *sought, struct wp_frame *frame,
                       size_t y, size_t height, struct wp_error *err)
{
    struct wp_renderer renderer = {.doc = list->doc, .style = &list->style};
    struct wp_viewport *viewport = &list->viewport;
    size_t end = scroll_columns(list, frame->width);
    size_t rows = wp_list_rows_in(height);
    wp_viewport_settle(viewport, rows);
    if (height > 1)
        draw_headings(list, &renderer, wp_pen_at(frame, y++, 0, WP_LOOK_BOLD), end);
    for (size_t i = 0; i < rows && viewport->top + i < viewport->count; i++)
        draw_row(list, &renderer, wp_pen_at(frame, y + i, 1, 0),
                 list->shown.items[viewport->top + i], end);
    struct wp_pen pen = wp_pen_at(frame, y, 1, 0);
    if (viewport->count == 0)
        (void)wp_pen_write(&pen, wp_span_of("No name has this text. Esc shows all."));
    else
        wp_frame_mark(frame, y + viewport->cursor - viewport->top, 0, frame->width,
                      WP_LOOK_REVERSE);
    pen = wp_pen_at(frame, y + rows, 1, WP_LOOK_FAINT);
    if (height >= LINES_FOR_DETAIL)
        wp_pen_field(&pen, detail_of(list, sought, &renderer), frame->width, false);
    WP_TRY(wp_renderer_finish(&renderer, err));
    return wp_arena_status(&list->labeller.arena, err);
}
