/*
 * The contents of a file that is plain, gzip or zstd. If they begin with a byte-order mark, the
 * mark is left out and the rest comes as UTF-8. All other contents, binary ones too, come as they
 * are. Offsets and sizes do not count the mark.
 */
#ifndef WP_BASE_IO_SOURCE_H
#define WP_BASE_IO_SOURCE_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/io/progress.h"

struct wp_source;

/* Only ever opens the file for reading. */
wp_status wp_source_open(const char *path, struct wp_source **source, struct wp_error *err);
void wp_source_close(struct wp_source *source); /* accepts NULL */

const char *wp_source_path(const struct wp_source *source);
/* Returns the bytes of the file's byte-order mark, or 0 if it has none. */
size_t wp_source_mark_size(const struct wp_source *source);
/* Adds the bytes that are read from now on to `progress`. */
void wp_source_watch(struct wp_source *source, struct wp_progress *progress);

/* Gives the first `size` bytes or more, if there are so many. Call it before any reading. */
wp_status wp_source_peek(struct wp_source *source, size_t size, struct wp_span *head,
                         struct wp_error *err);

/*
 * Refuses text that would be misread as lines: UTF-16 without a mark, and lines that end in a
 * carriage return alone. Call it before any reading. It may move what wp_source_peek gave.
 */
wp_status wp_source_check_text(struct wp_source *source, struct wp_error *err);

/* Reads on from the last call. `got` is 0 only at the end. `capacity` is at least 16. */
wp_status wp_source_read(struct wp_source *source, char *into, size_t capacity, size_t *got,
                         struct wp_error *err);

/* Returns the size of the contents, or a lower bound until a compressed file is read to its end. */
uint64_t wp_source_known_size(const struct wp_source *source);

bool wp_source_is_packed(const struct wp_source *source); /* with gzip or zstd */

/* Whether the compressed data broke off early. That is known only once the end was read. */
bool wp_source_was_cut_short(const struct wp_source *source);

/* Whether the file needs no decoding, so that any thread can read any part of it. */
bool wp_source_is_seekable(const struct wp_source *source, uint64_t *size);
/* Reads at an offset in a seekable source. Fails at the end of a file that has shrunk. */
wp_status wp_source_read_at(const struct wp_source *source, uint64_t offset, char *into,
                            size_t capacity, size_t *got, struct wp_error *err);

/* Reads at `offset` if the file can seek, and else on from the last call. */
wp_status wp_source_read_on(struct wp_source *source, uint64_t offset, char *into, size_t capacity,
                            size_t *got, struct wp_error *err);

/* Appends all that is left. */
wp_status wp_source_read_all(struct wp_source *source, size_t size_limit, struct wp_buffer *text,
                             struct wp_error *err);

/* `is_ended` is false for a last line that lacks its break. */
typedef wp_status wp_line_visitor(void *user_data, struct wp_span line, bool is_ended,
                                  struct wp_error *err);
/* Checks the text, and visits each line, which may have up to `longest` bytes. */
wp_status wp_source_each_line(struct wp_source *source, size_t longest, wp_line_visitor *visit,
                              void *user_data, struct wp_error *err);

/* Checks the text of a small file, and appends all of it. */
wp_status wp_read_text_file(const char *path, size_t size_limit, struct wp_buffer *text,
                            struct wp_error *err);

#endif
