/* A screen in the making. All that it computes lives in its document, and goes with it. */
#ifndef WP_TUI_MAKING_H
#define WP_TUI_MAKING_H

#include "report/pages/presentation.h"
#include "report/reference/reference.h"
#include "tui/tui.h"

struct wp_making {
    const struct wp_request *request;
    struct wp_document *doc;
    struct wp_filling *filling;
    struct wp_style style;               /* with the terminal's present width */
    struct wp_presentation presentation; /* of that document and style */
};

/* `making` must not move afterwards. */
void wp_making_start(struct wp_making *making, const struct wp_presentation *presentation,
                     const struct wp_request *request, struct wp_document *doc,
                     struct wp_filling *filling);

/* Makes Enter on a row open a screen. */
void wp_add_lead(const struct wp_making *making, const struct wp_section *section, size_t row,
                 struct wp_request to);

/* Marks a row of a finished table, which may be NULL. The cursor starts on the first so marked. */
void wp_mark_row(const struct wp_making *making, const struct wp_section *table,
                 const struct wp_row *row);
/* Keeps the sentence of the request's finding in sight. */
void wp_repeat_finding(const struct wp_making *making);

/* Ends a text in an ellipsis if it has more columns than `width`, which is not 0. */
const char *wp_cut_text(struct wp_document *doc, const char *text, size_t width);

/* These return the first section that suits, or NULL. */
struct wp_section *wp_section_with_key(const struct wp_document *doc, const char *key);
struct wp_section *wp_table_of_kernels(const struct wp_document *doc);

/* `moved` is not the first section. Does nothing if either is NULL. */
void wp_move_after(struct wp_document *doc, struct wp_section *moved, struct wp_section *after);

/*
 * Shows the notes as a section. Plain text leaves its notes to standard error, which is out of
 * sight here.
 */
void wp_view_notes(struct wp_document *doc, struct wp_section *after);

/* Explains the first of the request's terms that is known. */
wp_status wp_view_explanation(const struct wp_making *making, struct wp_reference reference,
                              struct wp_error *err);

#endif
