/* Looks up what a finished report holds, so that no link leads to what a limit has cut. */
#ifndef WP_REPORT_PAGES_LINKS_HELD_H
#define WP_REPORT_PAGES_LINKS_HELD_H

#include "report/document.h"

struct wp_held_pages {
    struct wp_intern paths; /* such as "timeline" or "kernel/3" */
    WP_ARRAY(struct wp_section *) heads;
};

/* A failure is that of the document's arena. The caller frees the paths. */
void wp_find_held_pages(struct wp_document *doc, struct wp_held_pages *pages);

/* A kernel's page counts even without sections, as it shows the kernel's row of the list. */
bool wp_holds_page(const struct wp_held_pages *pages, const char *path);

/* Returns the first section of a page; NULL if the page is absent or empty. */
struct wp_section *wp_first_on_page(const struct wp_held_pages *pages, const char *path);

/* Returns NULL after the page's last section. */
static inline struct wp_section *wp_next_on_page(const struct wp_section *section)
{
    return section->next && section->next->kind != WP_SECTION_PAGE ? section->next : NULL;
}

/* Returns the section with this key, from `first` to the end of its page; or NULL. */
struct wp_section *wp_section_on_page(struct wp_section *first, const char *key);

/* Returns the first row with a cell of this text; NULL if there is none, or either is NULL. */
struct wp_row *wp_row_with_text(const struct wp_section *table, const char *text);

/* Returns NULL if the table has no such column, or the row's cell in it is empty. */
const struct wp_cell *wp_filled_cell(const struct wp_section *table, const struct wp_row *row,
                                     struct wp_span key);

/* Tells whether a row of metrics is the one that is written "TABLE NAME", and has a value. */
bool wp_is_measured_metric(const struct wp_section *table, const struct wp_row *row,
                           struct wp_span metric);

#endif
