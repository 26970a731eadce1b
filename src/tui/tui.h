/* The terminal UI without the terminal: keys go in, and pictures come out. These are the types that
 * it shares with its user. screens.h opens it, keys.h takes the keys, and draw.h draws it. */
#ifndef WP_TUI_TUI_H
#define WP_TUI_TUI_H

#include "analysis/metric_values.h"
#include "report/document.h"
#include "report/style.h"
#include "tui/frame.h"

/* A key is a character, or one of these. */
enum wp_key {
    WP_KEY_ENTER = '\n',
    WP_KEY_ESCAPE = 0x1b,
    WP_KEY_BACKSPACE = 0x7f,
    WP_KEY_UP = 0x110000,
    WP_KEY_DOWN,
    WP_KEY_LEFT,
    WP_KEY_RIGHT,
    WP_KEY_PAGE_UP,
    WP_KEY_PAGE_DOWN,
    WP_KEY_HOME,
    WP_KEY_END,
    WP_KEY_BACK_TAB,
};

enum wp_screen_kind {
    WP_SCREEN_FINDINGS, /* the tabs, which can also be opened over another screen */
    WP_SCREEN_KERNELS,
    WP_SCREEN_METRICS,
    WP_SCREEN_OPERATORS,
    WP_SCREEN_STEPS,
    WP_SCREEN_COLLECTIVES,
    WP_SCREEN_MODULES,
    WP_SCREEN_SOURCE,
    WP_SCREEN_KERNEL, /* the first that is no tab */
    WP_SCREEN_HOST,
    WP_SCREEN_EXPLANATION,
    WP_SCREEN_ROOFLINE,
    WP_SCREEN_OPERATOR_ROOFLINE,
    WP_SCREEN_HELP, /* this screen and the later ones need no source */
    WP_SCREEN_NAME,
    WP_SCREEN_CONTENTS,
};

enum {
    WP_TAB_COUNT = WP_SCREEN_KERNEL,
    WP_MAX_TERMS = 3
};

/* The kernel that a screen is about. With neither member set, it is about the whole selection. */
struct wp_subject {
    size_t row;         /* of the kernels' table, from 1 */
    const char *kernel; /* a full name, which counts only where there is no row */
    const char *target; /* in a binary, the one that a finding is about */
};

struct wp_request {
    enum wp_screen_kind kind;
    struct wp_subject subject;
    enum wp_normalization normalization;
    const char *terms[WP_MAX_TERMS]; /* the first known one is explained; any may be NULL */
    size_t item;    /* the part of its subject that the screen goes into, from 1; or 0 */
    size_t excerpt; /* the source to show, from 1; or 0 to go by the subject or the finding */
    size_t width;   /* of the terminal */
    const struct wp_finding *finding; /* whose evidence the screen is to show, or NULL */
};

/* A row of a document. Without a section it is none. */
struct wp_row_place {
    const struct wp_section *section;
    size_t row;
};

struct wp_lead {
    struct wp_row_place from;
    struct wp_request to;
};

/* What a screen has besides its document, in whose arena it all lives. Starts out as {0}. */
struct wp_filling {
    const char *title;
    const char *banner;            /* stays in sight above the document */
    struct wp_row_place start;     /* of the cursor */
    const struct wp_section *list; /* a table of kernels to show in place of the document */
    const char ***other_names; /* that a search finds each of its rows by, up to a NULL; or NULL */
    WP_ARRAY(struct wp_lead) leads; /* what Enter opens, where that is not the row's kernel */
    WP_ARRAY(const struct wp_row *) marked; /* the rows that a finding rests on */
    bool follows_width;                     /* it is to be filled again when the width changes */
};

struct wp_tui_source {
    /* Fills an empty document. A failure is shown to the user, who can go on. */
    wp_status (*fill)(void *user_data, const struct wp_request *request, struct wp_document *doc,
                      struct wp_filling *filling, struct wp_error *err);
    void *user_data;
    unsigned screens; /* a bit for each tab and roofline on offer; the findings always are */
};

struct wp_tui;

#endif
