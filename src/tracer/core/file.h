/* The process's record file. It is made by the first record, and is valid at every instant. */
#ifndef WP_TRACER_CORE_FILE_H
#define WP_TRACER_CORE_FILE_H

#include "store/tracer_record.h"

#include <stdbool.h>
#include <stddef.h>

/*
 * Chooses the file's directory, and leaves WP_TRACE_LOADED_FILE there. Returns false if the path is
 * too long.
 */
bool wp_file_set_directory(const char *directory);
/* It is short enough for 47 more characters within PATH_MAX. */
const char *wp_file_directory(void);

/* Returns the largest size of a file. Writing past it would raise SIGXFSZ. */
size_t wp_file_size_limit(void);

/* Makes the file even though there is nothing to record yet. */
void wp_file_begin(void);

/* Appends the record that begins with this head. Once the file cannot grow, records are dropped. */
void wp_file_append(const struct wp_trace_head *record);
void wp_file_append_text(enum wp_trace_kind kind, uint32_t number, const char *text, size_t length);
void wp_file_append_loss(enum wp_trace_loss_cause cause, size_t count);

/* Marks the exit and gives back unused space, if there is a file. Records may still follow. */
void wp_file_finish(size_t unfinished_commands);

void wp_file_after_fork(void);

#endif
