/*
 * A table of kernels to sort and search, one line a row. A kernel's number and name stay in sight
 * while the other columns scroll. Only the rows in sight are worded, so length costs little.
 */
#ifndef WP_TUI_LIST_H
#define WP_TUI_LIST_H

#include "report/render/renderer.h"
#include "tui/frame.h"
#include "tui/viewport.h"

struct wp_list_column {
    size_t index; /* in the table */
    size_t width;
};

/* Starts out as {0}, and must not move once it is open. */
struct wp_kernel_pane {
    const struct wp_document *doc;
    const struct wp_section *table;
    const char ***other_names;
    WP_ARRAY(struct wp_list_column) columns;
    size_t name, chosen, sorted, first_scrolled; /* indexes into `columns` */
    bool is_ascending;
    WP_ARRAY(size_t) shown; /* the table's rows that match, in order */
    struct wp_viewport viewport;

    struct wp_style style;
    struct wp_renderer labeller; /* keeps the labels from one picture to the next */
    size_t name_width;
};

/* Opens the list on a table whose last column holds the names. See wp_filling for the others. */
wp_status wp_list_open(struct wp_kernel_pane *list, const struct wp_document *doc,
                       const struct wp_section *table, const char ***other_names,
                       const struct wp_style *style, struct wp_error *err);
void wp_list_free(struct wp_kernel_pane *list);

/* Follows a change of the width or the name level. */
wp_status wp_list_lay_out(struct wp_kernel_pane *list, const struct wp_style *style,
                          struct wp_error *err);

/* Keeps the rows with this text in one of their whole names, in any letter case. */
void wp_list_filter(struct wp_kernel_pane *list, const char *text);
/* Sorts by the chosen column, or reverses the order if the list is sorted by that already. */
void wp_list_sort(struct wp_kernel_pane *list);

/* Returns the table's row under the cursor, or SIZE_MAX. */
size_t wp_list_row(const struct wp_kernel_pane *list);
const struct wp_column *wp_list_chosen(const struct wp_kernel_pane *list);

/* Returns how many rows are in sight in `height` lines. */
size_t wp_list_rows_in(size_t height);
/* `sought` is the text that the list was filtered by. */
wp_status wp_list_draw(struct wp_kernel_pane *list, const char *sought, struct wp_frame *frame,
                       size_t y, size_t height, struct wp_error *err);

#endif
