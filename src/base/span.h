/* Borrowed pieces of text, which need not end in a NUL. */
#ifndef WP_BASE_SPAN_H
#define WP_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct wp_span {
    const char *data;
    size_t size;
};

#define WP_BYTE_ORDER_MARK "\xef\xbb\xbf" /* in UTF-8 */

/* The arguments for "%.*s". The brief form keeps a message short when it quotes the input. */
#define WP_SPAN_ARGS(span) (int)(span).size, (span).data
#define WP_SPAN_BRIEF(span) (int)((span).size < 60 ? (span).size : 60), (span).data

static inline struct wp_span wp_span_of(const char *text)
{
    return (struct wp_span){text, strlen(text)};
}

static inline struct wp_span wp_span_between(const char *begin, const char *end)
{
    return (struct wp_span){begin, (size_t)(end - begin)};
}

static inline bool wp_span_equal(struct wp_span a, struct wp_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool wp_span_is(struct wp_span span, const char *text)
{
    return wp_span_equal(span, wp_span_of(text));
}

/* These four know only ASCII, whatever the locale. */
static inline char wp_to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool wp_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool wp_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Compares two strings. It is quicker than strcmp in a search, where most differ at once. */
static inline bool wp_text_equal(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static inline bool wp_is_word_char(char c)
{
    return wp_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool wp_span_equal_nocase(struct wp_span a, struct wp_span b);
bool wp_span_is_nocase(struct wp_span span, const char *text);
bool wp_span_is_digits(struct wp_span span);
bool wp_span_ends_with_nocase(struct wp_span span, const char *suffix);
/* Returns the size of the longest common prefix. */
size_t wp_span_shared_size(struct wp_span a, struct wp_span b);

static inline struct wp_span wp_span_trim(struct wp_span span)
{
    while (span.size > 0 && wp_is_space(span.data[0])) {
        span.data++;
        span.size--;
    }
    while (span.size > 0 && wp_is_space(span.data[span.size - 1]))
        span.size--;
    return span;
}

/* Removes outer blanks, and then a pair of quotes around the text. */
static inline struct wp_span wp_span_unquoted(struct wp_span span)
{
    span = wp_span_trim(span);
    if (span.size >= 2 && span.data[0] == '"' && span.data[span.size - 1] == '"')
        return (struct wp_span){span.data + 1, span.size - 2};
    return span;
}

static inline bool wp_span_has(struct wp_span span, const char *part)
{
    return span.size > 0 && memmem(span.data, span.size, part, strlen(part));
}

static inline bool wp_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool wp_span_starts_with(struct wp_span span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.size >= size && memcmp(span.data, prefix, size) == 0;
}

/* These remove the affix, if it is there, and say whether it was. */
static inline bool wp_span_take_prefix(struct wp_span *span, const char *prefix)
{
    size_t size = strlen(prefix);
    if (span->size < size || memcmp(span->data, prefix, size) != 0)
        return false;
    span->data += size;
    span->size -= size;
    return true;
}

static inline bool wp_span_take_suffix(struct wp_span *span, const char *suffix)
{
    size_t size = strlen(suffix);
    if (span->size < size || memcmp(span->data + span->size - size, suffix, size) != 0)
        return false;
    span->size -= size;
    return true;
}

/* Moves the next run of bytes outside `separators` from `rest` to `word`; false at the end. */
bool wp_span_next_word(struct wp_span *rest, const char *separators, struct wp_span *word);

/* Whether a list separated by spaces has the word, in any letter case. The list may be NULL. */
bool wp_words_have(const char *list, struct wp_span word);

#endif
