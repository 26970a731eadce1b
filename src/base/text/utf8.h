/* Text from a profile may be any bytes at all. This makes it measurable and safe to show. */
#ifndef WP_BASE_TEXT_UTF8_H
#define WP_BASE_TEXT_UTF8_H

#include <stdint.h>

#include "base/buffer.h"

#define WP_REPLACEMENT_CHARACTER 0xfffdU

/* Removes the first character of non-empty text. A malformed byte is the replacement character. */
uint32_t wp_utf8_take(struct wp_span *text);
/* Appends a character, which must be valid and no surrogate. */
void wp_utf8_put(struct wp_buffer *out, uint32_t character);

/* Copies text, with malformed bytes replaced. */
void wp_utf8_add_valid(struct wp_buffer *out, struct wp_span text);

/* Whether a terminal would obey the character instead of showing it. */
bool wp_utf8_is_control(uint32_t character);

/* Copies text, with control characters spelt out (\x1b) and malformed bytes replaced. */
void wp_utf8_add_printable(struct wp_buffer *out, struct wp_span text);

/* Returns the terminal columns that text without control characters takes. */
size_t wp_utf8_width(struct wp_span text);
/* Returns the longest beginning of the text that fits in `width` columns. */
struct wp_span wp_utf8_head(struct wp_span text, size_t width);

#endif
