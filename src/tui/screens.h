/* The tabs, and the screens that are opened over them. A screen is filled when first shown. */
#ifndef WP_TUI_SCREENS_H
#define WP_TUI_SCREENS_H

#include "tui/list.h"
#include "tui/page.h"
#include "tui/tui.h"

enum {
    WP_MAX_OPENED = 16
};

struct wp_screen {
    struct wp_request request;                 /* borrows from the screens beneath */
    void (*describe)(struct wp_document *doc); /* fills the help screen */
    bool is_filled;
    struct wp_filling filling;
    struct wp_document doc;
    struct wp_page page;
    struct wp_kernel_pane list; /* shown instead of the page if `list.table` is set */
    struct wp_buffer sought;    /* the text of the search */
};

struct wp_tui {
    struct wp_tui_source source;
    struct wp_style style;
    enum wp_normalization normalization;
    size_t body_height;
    struct wp_screen tabs[WP_TAB_COUNT];
    size_t tab;
    struct wp_screen opened[WP_MAX_OPENED]; /* each over the one before, and all over the tab */
    size_t depth;
    bool is_typing, is_done;
    size_t search_start;     /* the cursor's line when typing began */
    struct wp_error message; /* for the last line, until the next key */
};

static inline struct wp_screen *wp_screen_at(struct wp_tui *tui, size_t depth)
{
    return depth > 0 ? &tui->opened[depth - 1] : &tui->tabs[tui->tab];
}

static inline struct wp_screen *wp_top_screen(struct wp_tui *tui)
{
    return wp_screen_at(tui, tui->depth);
}

static inline bool wp_is_offered(const struct wp_tui *tui, size_t kind)
{
    return kind == WP_SCREEN_FINDINGS || tui->source.screens & 1U << kind;
}

static inline struct wp_viewport *wp_viewport_of(struct wp_screen *screen)
{
    return screen->list.table ? &screen->list.viewport : &screen->page.viewport;
}

/* Makes the top screen fit to be drawn: filled, and laid out for the present style. */
wp_status wp_screen_refresh(struct wp_tui *tui, struct wp_error *err);
/* Opens a screen over the top one. If filling it fails, only `message` changes, and says why. */
void wp_screen_open(struct wp_tui *tui, struct wp_request request);
/* Opens the help screen, which `describe` fills. */
void wp_screen_open_help(struct wp_tui *tui, void (*describe)(struct wp_document *doc));
void wp_screen_close(struct wp_tui *tui);

/* Returns the section of `doc` that the cursor of a screen of contents is on, or NULL. */
const struct wp_section *wp_section_at_cursor(const struct wp_screen *contents,
                                              const struct wp_document *doc);

wp_status wp_tui_open(struct wp_tui_source source, const struct wp_style *style,
                      enum wp_normalization normalization, struct wp_tui **tui,
                      struct wp_error *err);
void wp_tui_close(struct wp_tui *tui); /* accepts NULL */
bool wp_tui_is_done(const struct wp_tui *tui);

#endif
