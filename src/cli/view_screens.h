/* The documents that the terminal UI shows, each made when it is opened. */
#ifndef WP_CLI_VIEW_SCREENS_H
#define WP_CLI_VIEW_SCREENS_H

#include "cli/commands.h"
#include "tui/tui.h"

struct screens {
    struct context *context;
    struct wp_document summary; /* until it is handed over */
    /* The summary borrows from it, but the rules' own formulas are no table to show. */
    struct wp_catalogue with_rules;
    struct wp_glossary glossary;
    struct wp_kernel_stats by_kernel; /* whatever --by says */
};

/* Reads the profile, and analyses it. */
wp_status screens_prepare(struct screens *screens, struct wp_error *err);
void screens_free(struct screens *screens);

/* As the `fill` of a wp_tui_source. */
wp_status screens_fill(struct screens *screens, const struct wp_request *request,
                       struct wp_document *doc, const char **title, struct wp_error *err);

#endif
