/* The full-screen terminal, through ncurses. There is one for the process. */
#ifndef WP_CLI_TERMINAL_H
#define WP_CLI_TERMINAL_H

#include "tui/tui.h"

/* Fails, with what to use instead, unless a screen can be shown. It changes nothing. */
wp_status terminal_check(struct wp_error *err);

/*
 * Takes over the screen. Until terminal_close, a signal that ends the process first restores the
 * terminal.
 */
wp_status terminal_open(struct wp_error *err);
void terminal_close(void); /* does no harm if the terminal is not open */
/* Restores the terminal, if it is open, for a process that ends at once. It frees nothing. */
void terminal_abandon(void);

void terminal_size(size_t *width, size_t *height);
void terminal_show(const struct wp_frame *frame);
/* Shows a message on the last line, until the next frame. */
void terminal_show_message(const char *ascii);

/* Waits for a key. `key` is 0 after a change of size, and for a key that means nothing here. */
wp_status terminal_wait_for_key(uint32_t *key, struct wp_error *err);

#endif
