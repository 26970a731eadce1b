#include "base/span.h"

#include <strings.h>

bool wp_span_equal_nocase(struct wp_span a, struct wp_span b)
{
    return a.size == b.size && (a.size == 0 || strncasecmp(a.data, b.data, a.size) == 0);
}

bool wp_span_is_nocase(struct wp_span span, const char *text)
{
    return wp_span_equal_nocase(span, wp_span_of(text));
}

bool wp_span_is_digits(struct wp_span span)
{
    for (size_t i = 0; i < span.size; i++)
        if (!wp_is_digit(span.data[i]))
            return false;
    return span.size > 0;
}

bool wp_span_ends_with_nocase(struct wp_span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.size >= size && strncasecmp(span.data + span.size - size, suffix, size) == 0;
}

size_t wp_span_shared_size(struct wp_span a, struct wp_span b)
{
    size_t size = a.size < b.size ? a.size : b.size;
    size_t at = 0;
    while (at + 8 <= size && memcmp(a.data + at, b.data + at, 8) == 0)
        at += 8;
    while (at < size && a.data[at] == b.data[at])
        at++;
    return at;
}

static bool is_one_of(char c, const char *set)
{
    for (; *set; set++)
        if (*set == c)
            return true;
    return false;
}

bool wp_span_next_word(struct wp_span *rest, const char *separators, struct wp_span *word)
{
    size_t begin = 0;
    while (begin < rest->size && is_one_of(rest->data[begin], separators))
        begin++;
    size_t end = begin;
    while (end < rest->size && !is_one_of(rest->data[end], separators))
        end++;
    if (end == begin)
        return false;
    *word = (struct wp_span){rest->data + begin, end - begin};
    *rest = (struct wp_span){rest->data + end, rest->size - end};
    return true;
}

bool wp_words_have(const char *list, struct wp_span word)
{
    struct wp_span rest = wp_span_of(list ? list : "");
    struct wp_span each;
    while (wp_span_next_word(&rest, " ", &each))
        if (wp_span_equal_nocase(each, word))
            return true;
    return false;
}
