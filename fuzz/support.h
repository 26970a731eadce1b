/* What every fuzz target needs. A broken promise aborts, which libFuzzer reports as a finding. */
#ifndef WP_FUZZ_SUPPORT_H
#define WP_FUZZ_SUPPORT_H

#include <stdint.h>

#include "base/buffer.h"

/* Each target defines this, and libFuzzer's entry point calls it. No byte follows the input. */
void fuzz(struct wp_span input);

_Noreturn void fail_check(const char *condition, const char *file, int line);
#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))

/* Fails unless two texts are equal, and shows the first line in which they differ. */
void check_same(const struct wp_buffer *expected, const struct wp_buffer *found);

/* The input with `zeros` NUL bytes after it, and nothing more. Free it when done. */
char *padded_copy(struct wp_span input, size_t zeros);

/* Where a file of that name goes: in a private directory that is removed at exit. */
const char *scratch_path(const char *name);
/* Both paths are valid until the next call of either. */
const char *write_scratch(const char *name, struct wp_span bytes);

/*
 * Cuts the input at each "\n--8<--\n" and writes a piece under each name. Files for which there is
 * no piece, or an empty one, are removed. Gives the number of pieces.
 */
size_t write_pieces(struct wp_span input, const char *const *names, size_t name_count);

#endif
