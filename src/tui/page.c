#include "tui/page.h"

#include <stdlib.h>

#include "report/render/formats.h"

enum {
    MIN_WIDTH = 40, /* of the text renderer; a narrower terminal scrolls sideways */
    FACT_LABEL_WIDTH = 10,
    LINES_FOR_HEADINGS = 12,
    ESCAPE = 0x1b
};

void wp_page_free(struct wp_page *page)
{
    wp_buffer_free(&page->text);
    free(page->lines.items);
    *page = (struct wp_page){0};
}

struct wp_page_line wp_page_line(const struct wp_page *page)
{
    return page->viewport.cursor < page->lines.count ? page->lines.items[page->viewport.cursor]
                                                     : (struct wp_page_line){{"", 0}, NULL, NULL};
}

static wp_status split_lines(struct wp_page *page, const wp_text_origins *origins,
                             struct wp_error *err)
{
    struct wp_span text = wp_buffer_span(&page->text);
    struct wp_text_origin origin = {0};
    for (size_t at = 0, next = 0; at < text.size;) {
        while (next < origins->count && origins->items[next].offset <= at)
            origin = origins->items[next++];
        struct wp_span line = {text.data + at, strcspn(text.data + at, "\n")};
        WP_TRY_ALLOC(WP_PUSH(&page->lines, (struct wp_page_line){line, origin.section, origin.row}),
                     err);
        at += line.size + 1;
    }
    return WP_OK;
}

static bool is_of_row(const struct wp_page_line *line, const struct wp_page_line *other)
{
    return line->section == other->section && line->row == other->row;
}

static void keep_cursor(struct wp_page *page, const struct wp_page *old)
{
    struct wp_page_line was = wp_page_line(old);
    size_t earlier = 0;
    for (size_t i = 0; i < WP_MIN(old->viewport.cursor, old->lines.count); i++)
        earlier += is_of_row(&old->lines.items[i], &was) ? 1 : 0;
    for (size_t i = 0, seen = 0; i < page->lines.count && seen <= earlier; i++) {
        if (is_of_row(&page->lines.items[i], &was)) {
            page->viewport.cursor = i;
            seen++;
        }
    }
    page->viewport.top =
        wp_less(page->viewport.cursor, wp_less(old->viewport.cursor, old->viewport.top));
}

wp_status wp_page_lay_out(struct wp_page *page, const struct wp_document *doc,
                          const struct wp_style *style, struct wp_error *err)
{
    struct wp_page fresh = {.laid_out = *style};
    fresh.laid_out.width = WP_MAX(style->width, MIN_WIDTH);
    fresh.laid_out.has_colour = true;
    if (page->laid_out.width == fresh.laid_out.width &&
        page->laid_out.name_level == style->name_level)
        return WP_OK;
    wp_text_origins origins = {0};
    struct wp_renderer renderer = {
        .doc = doc, .style = &fresh.laid_out, .out = &fresh.text, .origins = &origins};
    /* A kernel that is named before the first table, after a label, gets the rest of the line. */
    renderer.label_width = fresh.laid_out.width - FACT_LABEL_WIDTH;
    wp_render_text(&renderer);
    wp_status status = wp_renderer_finish(&renderer, err);
    if (status == WP_OK)
        status = split_lines(&fresh, &origins, err);
    free(origins.items);
    if (status != WP_OK) {
        wp_page_free(&fresh);
        return status;
    }
    fresh.viewport.count = fresh.lines.count;
    keep_cursor(&fresh, page);
    wp_page_free(page);
    *page = fresh;
    return WP_OK;
}

void wp_page_move(struct wp_page *page, ptrdiff_t lines)
{
    struct wp_viewport *viewport = &page->viewport;
    viewport->cursor = wp_stepped(viewport->cursor, lines, viewport->count);
    if (wp_page_line(page).text.size == 0)
        viewport->cursor = wp_stepped(viewport->cursor, lines < 0 ? -1 : 1, viewport->count);
}

void wp_page_go_to(struct wp_page *page, const struct wp_section *section)
{
    for (size_t i = page->lines.count; i-- > 0;)
        if (page->lines.items[i].section == section)
            page->viewport.cursor = page->viewport.top = i;
}

void wp_page_go_to_row(struct wp_page *page, const struct wp_section *section, size_t row)
{
    wp_page_go_to(page, section);
    for (size_t i = page->lines.count; section && row < section->rows.count && i-- > 0;)
        if (page->lines.items[i].row == &section->rows.items[row])
            page->viewport.cursor = i;
}

void wp_page_jump(struct wp_page *page, bool is_forward)
{
    const struct wp_page_line *lines = page->lines.items;
    size_t at = page->viewport.cursor;
    if (page->lines.count == 0)
        return;
    while (is_forward && at + 1 < page->lines.count && lines[at + 1].section == lines[at].section)
        at++;
    if (is_forward && at + 1 == page->lines.count)
        return;
    wp_page_go_to(page, lines[wp_stepped(at, is_forward ? 1 : -1, page->lines.count)].section);
}

/* Takes the text up to the next ink code, and applies the code. Only the renderer writes codes. */
static struct wp_span take_run(struct wp_span *rest, unsigned *look)
{
    static const struct {
        const char *code;
        unsigned look;
    } codes[] = {{"\x1b[1m", WP_LOOK_BOLD},
                 {"\x1b[2m", WP_LOOK_FAINT},
                 {"\x1b[36m", WP_LOOK_ACCENT},
                 {"\x1b[0m", 0}};
    const char *escape = memchr(rest->data, ESCAPE, rest->size);
    struct wp_span run = {rest->data, escape ? (size_t)(escape - rest->data) : rest->size};
    *rest = (struct wp_span){rest->data + run.size, rest->size - run.size};
    const char *last = memchr(rest->data, 'm', rest->size);
    struct wp_span code = {rest->data, last ? (size_t)(last + 1 - rest->data) : rest->size};
    *rest = (struct wp_span){rest->data + code.size, rest->size - code.size};
    for (size_t i = 0; i < WP_COUNT(codes); i++)
        *look = wp_span_is(code, codes[i].code) ? codes[i].look : *look;
    return run;
}

/* Returns the column at which a line has the text, or SIZE_MAX. */
static size_t column_of(struct wp_span line, const char *text)
{
    size_t size = strlen(text);
    size_t column = 0;
    for (unsigned look = 0; line.size > 0 && size > 0;) {
        struct wp_span run = take_run(&line, &look);
        for (size_t at = 0; at + size <= run.size; at++)
            if (wp_span_is_nocase((struct wp_span){run.data + at, size}, text))
                return column + wp_utf8_width((struct wp_span){run.data, at});
        column += wp_utf8_width(run);
    }
    return SIZE_MAX;
}

bool wp_page_find(struct wp_page *page, const char *text, size_t from, bool is_forward)
{
    size_t count = page->lines.count;
    for (size_t i = 0; i < count; i++) {
        size_t at = (from + (is_forward ? i : count - i)) % count;
        if (column_of(page->lines.items[at].text, text) != SIZE_MAX) {
            page->viewport.cursor = at;
            return true;
        }
    }
    return false;
}

/* Returns the look in which a line begins. The ink of a paragraph lasts over several lines. */
static unsigned look_before(const struct wp_page *page, size_t line)
{
    unsigned look = 0;
    size_t at = line;
    while (at > 0 && !memchr(page->lines.items[at - 1].text.data, ESCAPE,
                             page->lines.items[at - 1].text.size))
        at--;
    for (struct wp_span rest = at > 0 ? page->lines.items[at - 1].text : wp_span_of("");
         rest.size > 0;)
        (void)take_run(&rest, &look);
    return look;
}

static size_t widest(const struct wp_page *page, size_t from, size_t to)
{
    size_t max_width = 0;
    unsigned look = 0;
    for (size_t i = from; i < to; i++) {
        size_t width = 0;
        for (struct wp_span rest = page->lines.items[i].text; rest.size > 0;)
            width += wp_utf8_width(take_run(&rest, &look));
        max_width = WP_MAX(max_width, width);
    }
    return max_width;
}

/* Returns the line with the headings of the table whose rows fill this line and the next, or else
 * the line itself. */
static size_t headings_over(const struct wp_page *page, size_t line)
{
    const struct wp_page_line *lines = page->lines.items;
    if (line + 1 >= page->lines.count || !lines[line].row || !lines[line + 1].row ||
        lines[line].section->kind != WP_SECTION_TABLE)
        return line;
    size_t at = line;
    while (at > 0 && lines[at].row)
        at--;
    return at;
}

void wp_page_draw(struct wp_page *page, const char *sought, struct wp_frame *frame, size_t y,
                  size_t height)
{
    struct wp_viewport *viewport = &page->viewport;
    wp_viewport_settle(viewport, height);
    /* A table's headings take the place of its first row in sight, which the cursor must leave. */
    bool keeps_headings = height >= LINES_FOR_HEADINGS;
    if (keeps_headings && viewport->cursor == viewport->top &&
        headings_over(page, viewport->top) != viewport->top)
        viewport->top--;
    size_t end = WP_MIN(viewport->top + height, viewport->count);
    page->left = WP_MIN(page->left, wp_less(widest(page, viewport->top, end), frame->width));
    unsigned look = look_before(page, viewport->top);
    for (size_t i = viewport->top; i < end; i++, y++) {
        size_t shown = keeps_headings && i == viewport->top ? headings_over(page, i) : i;
        struct wp_span text = page->lines.items[shown].text;
        struct wp_pen pen = wp_pen_at(frame, y, 0, look);
        bool fits = true;
        pen.skip = page->left;
        for (struct wp_span rest = text; rest.size > 0; pen.look = look)
            fits = wp_pen_write(&pen, take_run(&rest, &look)) && fits;
        pen = wp_pen_at(frame, y, wp_less(frame->width, 1), WP_LOOK_BOLD);
        (void)wp_pen_write(&pen, wp_span_of(fits ? "" : "›"));
        size_t found = column_of(text, sought);
        if (found != SIZE_MAX && found >= page->left)
            wp_frame_mark(frame, y, found - page->left, wp_utf8_width(wp_span_of(sought)),
                          WP_LOOK_UNDERLINE | WP_LOOK_BOLD);
        if (i == viewport->cursor)
            wp_frame_mark(frame, y, 0, frame->width, WP_LOOK_REVERSE);
    }
}
