/* Everything that leaves the program: results, notes and errors. */
#ifndef WP_CLI_OUTPUT_H
#define WP_CLI_OUTPUT_H

#include "cli/context.h"

/* `fd` is -1 for output that goes to a file. */
size_t terminal_width(int fd);
bool terminal_has_colour(int fd);

wp_status print_text(const struct wp_buffer *text, struct wp_error *err);
/* To standard error: one line in a log, so that it can be searched for; wrapped on a terminal. */
void print_aside(const char *lead, const char *text);
void print_error(const char *message);

/* Takes the struct context, in the form that a destination asks for. */
wp_status check_not_input(const void *context, const char *path, struct wp_error *err);

/* Renders a document into a file, which appears whole or not at all, and is never an input. */
wp_status write_document(const struct context *context, const struct wp_document *doc,
                         const struct wp_style *style, const char *path, struct wp_error *err);

void print_notes(const struct context *context);
/* The context's document to where the options say, and its notes to standard error. */
wp_status emit(const struct context *context, struct wp_error *err);

#endif
