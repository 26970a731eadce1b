/* A document as the text renderer lays it out, with the row that each line came from. */
#ifndef WP_TUI_PAGE_H
#define WP_TUI_PAGE_H

#include "report/document.h"
#include "report/style.h"
#include "tui/frame.h"
#include "tui/viewport.h"

struct wp_page_line {
    struct wp_span text;              /* with the renderer's codes for ink */
    const struct wp_section *section; /* NULL in a document that has none */
    const struct wp_row *row;         /* NULL for titles, headings and footers */
};

/* Starts out as {0}. */
struct wp_page {
    struct wp_buffer text;
    WP_ARRAY(struct wp_page_line) lines;
    struct wp_viewport viewport;
    size_t left;              /* columns scrolled out of sight */
    struct wp_style laid_out; /* its width is 0 until the page is first laid out */
};

void wp_page_free(struct wp_page *page);

/* Renders the document if the width or the name level changed. The cursor stays on its row. */
wp_status wp_page_lay_out(struct wp_page *page, const struct wp_document *doc,
                          const struct wp_style *style, struct wp_error *err);

/* Returns the cursor's line, or an empty one if the page has no lines. */
struct wp_page_line wp_page_line(const struct wp_page *page);

/* Moves the cursor, and one line further if it would rest on a blank line. */
void wp_page_move(struct wp_page *page, ptrdiff_t lines);
/* These bring the start of a section to the top. */
void wp_page_go_to(struct wp_page *page, const struct wp_section *section);
void wp_page_jump(struct wp_page *page, bool is_forward);
/* Puts the cursor on a row or, if the section has no such row, on the section's start. */
void wp_page_go_to_row(struct wp_page *page, const struct wp_section *section, size_t row);
/*
 * Moves the cursor to the first line from `from` on that has the text, in any letter case. The
 * search wraps round. Returns false if no line has the text.
 */
bool wp_page_find(struct wp_page *page, const char *text, size_t from, bool is_forward);

/* Draws `height` lines of the page from line `y` of the frame on, with `sought` underlined. */
void wp_page_draw(struct wp_page *page, const char *sought, struct wp_frame *frame, size_t y,
                  size_t height);

#endif
