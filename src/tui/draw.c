#include "tui/draw.h"

#include "report/render/text_lines.h"
#include "tui/keys.h"

/* The lines around the screen give way to it in a very low terminal. */
enum {
    LINES_FOR_LAST = 2,
    LINES_FOR_FIRST = 4,
    LINES_FOR_BANNER = 16,
    MAX_BANNER_LINES = 4,
    COLUMNS_BESIDE_TABS = 10
};

static const char *const TAB_NAMES[WP_TAB_COUNT] = {" Findings ",  " Kernels ", " Metrics ",
                                                    " Operators ", " Steps ",   " Collectives ",
                                                    " Modules ",   " Source "};

static bool do_tabs_fit(const struct wp_tui *tui, size_t width)
{
    size_t needed = COLUMNS_BESIDE_TABS;
    for (size_t tab = 0; tab < WP_TAB_COUNT; tab++)
        needed += wp_is_offered(tui, tab) ? strlen(TAB_NAMES[tab]) : 0;
    return needed <= width;
}

/* Returns how many lines it took. */
static size_t draw_banner(const char *banner, struct wp_frame *frame, size_t y)
{
    struct wp_span rest = wp_span_of(banner && frame->height >= LINES_FOR_BANNER ? banner : "");
    size_t lines = 0;
    for (; rest.size > 0 && frame->width > 2 && lines < MAX_BANNER_LINES; lines++) {
        struct wp_pen pen = wp_pen_at(frame, y + lines, 0, WP_LOOK_ACCENT);
        (void)wp_pen_write(&pen, wp_span_of("│ "));
        if (lines + 1 < MAX_BANNER_LINES)
            (void)wp_pen_write(&pen, wp_take_line(&rest, frame->width - 2));
        else
            wp_pen_field(&pen, rest.data, frame->width, false);
    }
    return lines;
}

/* The first column of a table's row is always free. */
static void draw_marks(const struct wp_screen *screen, struct wp_frame *frame, size_t y,
                       size_t height)
{
    const struct wp_page *page = &screen->page;
    size_t top = page->viewport.top;
    /* The first line may hold headings. */
    for (size_t i = top + 1; page->left == 0 && i < WP_MIN(top + height, page->lines.count); i++) {
        struct wp_pen pen = wp_pen_at(
            frame, y + i - top, 0,
            WP_LOOK_BOLD | (i == page->viewport.cursor ? WP_LOOK_REVERSE : WP_LOOK_ACCENT));
        for (size_t m = 0; m < screen->filling.marked.count; m++)
            if (page->lines.items[i].row == screen->filling.marked.items[m] && pen.x == 0)
                (void)wp_pen_write(&pen, wp_span_of("›"));
    }
}

static void draw_first_line(struct wp_tui *tui, struct wp_frame *frame, struct wp_buffer *trail)
{
    struct wp_screen *screen = wp_top_screen(tui);
    const struct wp_viewport *viewport = wp_viewport_of(screen);
    struct wp_pen pen = wp_pen_at(frame, 0, 0, 0);
    for (size_t tab = 0; tab < WP_TAB_COUNT; tab++) {
        pen.look = tab == tui->tab ? WP_LOOK_REVERSE | WP_LOOK_BOLD | WP_LOOK_ACCENT : 0;
        if (tab == tui->tab ||
            (wp_is_offered(tui, tab) && tui->depth == 0 && do_tabs_fit(tui, frame->width)))
            (void)wp_pen_write(&pen, wp_span_of(TAB_NAMES[tab]));
    }

    if (screen->list.table && screen->sought.size > 0)
        wp_buffer_printf(trail, " with \"%s\"", wp_buffer_text(&screen->sought));
    for (size_t depth = 1; depth <= tui->depth; depth++) {
        const char *title = wp_screen_at(tui, depth)->filling.title;
        wp_buffer_printf(trail, " › %s", title ? title : "");
    }
    /* The title of a long table has long scrolled away. */
    const struct wp_section *section = wp_page_line(&screen->page).section;
    if (section && section->id && section->title)
        wp_buffer_printf(trail, " › %s %s", section->id, section->title);

    struct wp_buffer position = {0};
    wp_buffer_printf(&position, " %zu/%zu", WP_MIN(viewport->cursor + 1, viewport->count),
                     viewport->count);
    pen.look = WP_LOOK_BOLD;
    wp_pen_field(&pen, wp_buffer_text(trail), wp_less(frame->width, pen.x + position.size), false);
    pen.look = WP_LOOK_FAINT;
    if (pen.x + position.size <= pen.end)
        (void)wp_pen_write(&pen, wp_buffer_span(&position));
    trail->failed |= position.failed;
    wp_buffer_free(&position);
}

static void draw_last_line(struct wp_tui *tui, struct wp_frame *frame)
{
    struct wp_pen pen = wp_pen_at(frame, frame->height - 1, 0, WP_LOOK_BOLD);
    if (tui->is_typing) {
        struct wp_span text = wp_buffer_span(&wp_top_screen(tui)->sought);
        pen.skip = wp_less(wp_utf8_width(text) + 2, frame->width);
        (void)wp_pen_write(&pen, wp_span_of("/"));
        (void)wp_pen_write(&pen, text);
        wp_frame_mark(frame, pen.y, pen.x, 1, WP_LOOK_REVERSE);
        pen.x += 3;
    }
    if (tui->is_typing || tui->message.message[0])
        wp_pen_field(&pen, tui->message.message, frame->width, false);
    else
        wp_draw_hints(tui, wp_pen_at(frame, pen.y, 0, 0));
}

wp_status wp_tui_draw(struct wp_tui *tui, size_t width, size_t height, struct wp_frame *frame,
                      struct wp_error *err)
{
    size_t first = height >= LINES_FOR_FIRST ? 1 : 0;
    size_t last = height >= LINES_FOR_LAST ? 1 : 0;
    WP_TRY(wp_frame_clear(frame, width, height, err));
    tui->style.width = width;
    tui->body_height = height - first - last;
    WP_TRY(wp_screen_refresh(tui, err));
    struct wp_screen *screen = wp_top_screen(tui);
    size_t banner = draw_banner(screen->filling.banner, frame, first);
    tui->body_height -= banner;
    if (screen->list.table)
        WP_TRY(wp_list_draw(&screen->list, wp_buffer_text(&screen->sought), frame, first + banner,
                            tui->body_height, err));
    else
        wp_page_draw(&screen->page, wp_buffer_text(&screen->sought), frame, first + banner,
                     tui->body_height);
    draw_marks(screen, frame, first + banner, tui->body_height);
    if (last)
        draw_last_line(tui, frame);
    struct wp_buffer trail = {0};
    if (first)
        draw_first_line(tui, frame, &trail);
    bool has_failed = trail.failed;
    wp_buffer_free(&trail);
    return has_failed ? wp_fail_memory(err) : WP_OK;
}
