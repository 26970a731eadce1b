#include "tui/screens.h"

#include <assert.h>
#include <stdlib.h>

static void clear_screen(struct wp_screen *screen)
{
    wp_list_free(&screen->list);
    wp_page_free(&screen->page);
    wp_doc_free(&screen->doc);
    wp_buffer_free(&screen->sought);
    *screen = (struct wp_screen){.request = screen->request};
}

static void list_contents(struct wp_document *doc, const struct wp_document *listed)
{
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL);
    for (const struct wp_section *section = listed->first; section; section = section->next)
        if (section->title)
            wp_doc_line(doc, facts, section->id ? section->id : "",
                        section->title[0] ? section->title : " ");
}

const struct wp_section *wp_section_at_cursor(const struct wp_screen *contents,
                                              const struct wp_document *doc)
{
    struct wp_page_line line = wp_page_line(&contents->page);
    size_t left = line.row ? (size_t)(line.row - line.section->rows.items) : SIZE_MAX;
    for (const struct wp_section *section = doc->first; section; section = section->next)
        if (section->title && left-- == 0)
            return section;
    return NULL;
}

static wp_status fill_document(struct wp_tui *tui, struct wp_screen *screen, struct wp_error *err)
{
    struct wp_document *doc = &screen->doc;
    if (screen->describe) {
        screen->filling.title = "Help";
        screen->describe(doc);
        return WP_OK;
    }
    switch (screen->request.kind) {
    case WP_SCREEN_NAME:
        screen->filling.title = "Whole name";
        wp_doc_section(doc, WP_SECTION_HEADING, NULL, NULL)->caption =
            screen->request.subject.kernel;
        return WP_OK;
    case WP_SCREEN_CONTENTS:
        screen->filling.title = "Tables";
        list_contents(doc, &wp_screen_at(tui, tui->depth - 1)->doc);
        return WP_OK;
    default:
        return tui->source.fill(tui->source.user_data, &screen->request, doc, &screen->filling,
                                err);
    }
}

static wp_status go_to_start(const struct wp_tui *tui, struct wp_screen *screen,
                             struct wp_error *err)
{
    struct wp_row_place start = screen->filling.start;
    struct wp_viewport *viewport = &screen->page.viewport;
    WP_TRY(wp_page_lay_out(&screen->page, &screen->doc, &tui->style, err));
    wp_page_go_to_row(&screen->page, start.section, start.row);
    viewport->top = wp_less(viewport->cursor, tui->body_height / 2);
    return WP_OK;
}

/* Leaves the screen empty if it fails. */
static wp_status fill(struct wp_tui *tui, struct wp_screen *screen, struct wp_error *err)
{
    screen->request.normalization = tui->normalization;
    screen->request.width = tui->style.width;
    wp_status status = fill_document(tui, screen, err);
    if (status == WP_OK)
        status = wp_arena_status(&screen->doc.arena, err);
    if (status == WP_OK && screen->filling.list)
        status = wp_list_open(&screen->list, &screen->doc, screen->filling.list,
                              screen->filling.other_names, &tui->style, err);
    else if (status == WP_OK && screen->filling.start.section)
        status = go_to_start(tui, screen, err);
    if (status != WP_OK)
        clear_screen(screen);
    screen->is_filled = status == WP_OK;
    return status;
}

/* Fills a tab or, if that fails, makes it show the reason. */
static wp_status fill_or_excuse(struct wp_tui *tui, struct wp_screen *screen, struct wp_error *err)
{
    struct wp_error why;
    if (fill(tui, screen, &why) != WP_OK)
        wp_doc_section(&screen->doc, WP_SECTION_HEADING, NULL, "Nothing to show")->caption =
            wp_doc_printf(&screen->doc, "%s", why.message);
    screen->is_filled = true;
    return wp_arena_status(&screen->doc.arena, err);
}

/* Refills a screen for another normalisation or width. The cursor keeps its row. */
static wp_status fill_again(struct wp_tui *tui, struct wp_screen *screen, struct wp_error *err)
{
    struct wp_page_line was = wp_page_line(&screen->page);
    size_t from_top = wp_less(screen->page.viewport.cursor, screen->page.viewport.top);
    size_t row = was.row ? (size_t)(was.row - was.section->rows.items) : SIZE_MAX;
    size_t number = 0;
    for (const struct wp_section *at = screen->doc.first; at && at != was.section; at = at->next)
        number++;
    struct wp_buffer sought = screen->sought;
    screen->sought = (struct wp_buffer){0};
    clear_screen(screen);
    wp_status status = fill_or_excuse(tui, screen, err);
    screen->sought = sought;
    WP_TRY(status);

    struct wp_page *page = &screen->page;
    WP_TRY(wp_page_lay_out(page, &screen->doc, &tui->style, err));
    const struct wp_section *section = screen->doc.first;
    for (; section && number > 0; number--)
        section = section->next;
    wp_page_go_to_row(page, section, row);
    page->viewport.top = wp_less(page->viewport.cursor, from_top);
    return WP_OK;
}

wp_status wp_screen_refresh(struct wp_tui *tui, struct wp_error *err)
{
    struct wp_screen *screen = wp_top_screen(tui);
    enum wp_screen_kind kind = screen->request.kind;
    bool has_counts =
        kind == WP_SCREEN_METRICS || kind == WP_SCREEN_KERNEL || kind == WP_SCREEN_EXPLANATION;
    if (!screen->is_filled)
        WP_TRY(fill_or_excuse(tui, screen, err));
    else if ((has_counts && screen->request.normalization != tui->normalization) ||
             (screen->filling.follows_width && screen->request.width != tui->style.width))
        WP_TRY(fill_again(tui, screen, err));
    return screen->list.table ? wp_list_lay_out(&screen->list, &tui->style, err)
                              : wp_page_lay_out(&screen->page, &screen->doc, &tui->style, err);
}

static void open_screen(struct wp_tui *tui, struct wp_request request,
                        void (*describe)(struct wp_document *doc))
{
    if (tui->depth == WP_MAX_OPENED) {
        wp_error_set(&tui->message, "Too many screens are open; Esc closes one.");
        return;
    }
    struct wp_screen *screen = &tui->opened[tui->depth++];
    struct wp_error why;
    screen->request = request;
    screen->describe = describe;
    if (fill(tui, screen, &why) != WP_OK) {
        tui->message = why;
        tui->depth--;
    }
}

void wp_screen_open(struct wp_tui *tui, struct wp_request request)
{
    assert(request.kind != WP_SCREEN_HELP);
    open_screen(tui, request, NULL);
}

void wp_screen_open_help(struct wp_tui *tui, void (*describe)(struct wp_document *doc))
{
    open_screen(tui, (struct wp_request){.kind = WP_SCREEN_HELP}, describe);
}

void wp_screen_close(struct wp_tui *tui)
{
    assert(tui->depth > 0);
    clear_screen(&tui->opened[--tui->depth]);
}

wp_status wp_tui_open(struct wp_tui_source source, const struct wp_style *style,
                      enum wp_normalization normalization, struct wp_tui **tui,
                      struct wp_error *err)
{
    *tui = calloc(1, sizeof **tui);
    if (!*tui)
        return wp_fail_memory(err);
    (*tui)->source = source;
    (*tui)->style = *style;
    (*tui)->normalization = normalization;
    for (size_t tab = 0; tab < WP_TAB_COUNT; tab++)
        (*tui)->tabs[tab].request.kind = (enum wp_screen_kind)tab;
    return WP_OK;
}

void wp_tui_close(struct wp_tui *tui)
{
    if (!tui)
        return;
    while (tui->depth > 0)
        wp_screen_close(tui);
    for (size_t tab = 0; tab < WP_TAB_COUNT; tab++)
        clear_screen(&tui->tabs[tab]);
    free(tui);
}

bool wp_tui_is_done(const struct wp_tui *tui)
{
    return tui->is_done;
}
