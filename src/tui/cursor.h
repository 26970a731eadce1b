/* Tells what the row under the cursor is about. */
#ifndef WP_TUI_CURSOR_H
#define WP_TUI_CURSOR_H

#include "tui/screens.h"

/* Returns the kernel of the cursor's row. Neither member is set if the row has no kernel. */
struct wp_subject wp_subject_at_cursor(const struct wp_screen *screen);
/* Returns the request that the screen has for the cursor's row, or NULL. */
const struct wp_request *wp_lead_at_cursor(const struct wp_screen *screen);
/* Returns the request that explains the chosen column, or the cursor's row or section. */
struct wp_request wp_explanation_at_cursor(const struct wp_screen *screen);

#endif
