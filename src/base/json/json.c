#include "base/json/json.h"

#include <math.h>

#include "base/host_cpu.h"
#include "base/text/number.h"
#include "base/text/utf8.h"

#if WP_X86
#include <emmintrin.h>
#endif

const char WP_JSON_TOO_DEEP[] = "less nesting";

/* Reading goes on here after a fault, and so stops at once. */
static const char NOWHERE[WP_JSON_PADDING];

__attribute__((cold)) static const char *fail(struct wp_json *json, const char *at,
                                              const char *expected)
{
    if (!json->fault) {
        json->fault = expected;
        json->fault_at = at;
    }
    return NOWHERE;
}

WP_ALWAYS_INLINE const char *skip_space(const char *at)
{
    at += *at == ' ';
    while (__builtin_expect((unsigned char)*at <= ' ', 0) && wp_is_space(*at))
        at++;
    return at;
}

/* Finds the next quote, backslash or NUL. */
WP_ALWAYS_INLINE const char *find_special(const char *at)
{
#if WP_X86
    for (;; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        int found =
            _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))),
                                           _mm_cmpeq_epi8(bytes, _mm_setzero_si128())));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#else
    return at + strcspn(at, "\"\\");
#endif
}

WP_ALWAYS_INLINE bool may_follow_value(char c)
{
    return c == ',' || c == ':' || c == '}' || c == ']';
}

/* Moves from just inside the opening quote to just past the closing one. */
WP_ALWAYS_INLINE const char *skip_string(struct wp_json *json, const char *at)
{
    for (;; at++) {
        at = find_special(at);
        if (__builtin_expect(*at == '"', 1)) {
            if (__builtin_expect(may_follow_value(at[1]), 1) ||
                may_follow_value(*skip_space(at + 1)))
                return at + 1;
        } else if (*at == '\0' || *++at == '\0') {
            return fail(json, at, "a closing quote");
        }
    }
}

/* Passes over a number, or a word such as true. */
WP_ALWAYS_INLINE const char *skip_word(struct wp_json *json, const char *start)
{
    const char *at = start;
#if WP_X86
    for (int run = 16; run == 16; at += run) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        __m128i is_digit =
            _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(128 - '0')), _mm_set1_epi8(10 - 128));
        __m128i is_point = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('.'));
        run = __builtin_ctz(~(unsigned)_mm_movemask_epi8(_mm_or_si128(is_digit, is_point)));
    }
    if (__builtin_expect(at > start && (*at == ',' || *at == '}'), 1))
        return at;
#endif
    while (wp_is_word_char(*at) || *at == '.' || *at == '-' || *at == '+')
        at++;
    return at > start && *at != '\0' ? at : fail(json, at, "a value");
}

WP_ALWAYS_INLINE const char *enter(struct wp_json *json, const char *at)
{
    return ++json->depth > WP_JSON_MAX_DEPTH ? fail(json, at, WP_JSON_TOO_DEEP) : at + 1;
}

/* Moves `*at` to the next value or key, or past `closing`. */
WP_ALWAYS_INLINE bool advance(struct wp_json *json, const char **at, bool is_first, char closing)
{
    const char *next = **at == ',' ? *at : skip_space(*at);
    if (!is_first && *next == ',')
        next = skip_space(next + 1);
    else if (!is_first && *next != closing)
        next = fail(json, next, closing == '}' ? "a comma or }" : "a comma or ]");
    if (__builtin_expect(*next != closing && *next != '\0', 1)) {
        *at = next;
        return true;
    }
    json->depth--;
    *at = *next == closing ? next + 1 : fail(json, next, "a value");
    return false;
}

/* Reads a key, and moves on to its value. */
WP_ALWAYS_INLINE const char *take_key(struct wp_json *json, const char *at, struct wp_span *key)
{
    *key = (struct wp_span){at, 0};
    if (*at != '"')
        return fail(json, at, "a key in quotes");
    const char *end = skip_string(json, at + 1);
    if (end == NOWHERE)
        return end;
    *key = wp_span_between(at + 1, end - 1);
    end = *end == ':' ? end : skip_space(end);
    return *end == ':' ? skip_space(end + 1) : fail(json, end, "a colon");
}

static const char *skip_container(struct wp_json *json, const char *at);

WP_ALWAYS_INLINE const char *skip_value(struct wp_json *json, const char *at)
{
    if (*at == '"')
        return skip_string(json, at + 1);
    return *at == '{' || *at == '[' ? skip_container(json, at) : skip_word(json, at);
}

static const char *skip_container(struct wp_json *json, const char *at)
{
    char closing = *at == '{' ? '}' : ']';
    struct wp_span key;
    at = enter(json, at);
    for (bool is_first = true; advance(json, &at, is_first, closing); is_first = false)
        at = skip_value(json, closing == '}' ? take_key(json, at, &key) : at);
    return at;
}

char wp_json_peek(struct wp_json *json)
{
    json->at = skip_space(json->at);
    if (*json->at == '\0')
        json->at = fail(json, json->at, "a value");
    return *json->at;
}

void wp_json_enter(struct wp_json *json, char bracket)
{
    json->at = wp_json_peek(json) == bracket
                   ? enter(json, json->at)
                   : fail(json, json->at, bracket == '{' ? "an object" : "an array");
    json->is_first = true;
}

bool wp_json_item(struct wp_json *json)
{
    bool is_first = json->is_first;
    json->is_first = false;
    return advance(json, &json->at, is_first, ']');
}

bool wp_json_member(struct wp_json *json, struct wp_span *key)
{
    bool is_first = json->is_first;
    json->is_first = false;
    if (!advance(json, &json->at, is_first, '}'))
        return false;
    json->at = take_key(json, json->at, key);
    return !json->fault;
}

struct wp_span wp_json_value(struct wp_json *json)
{
    const char *start = skip_space(json->at);
    json->at = skip_value(json, start);
    return json->fault ? (struct wp_span){NOWHERE, 0} : wp_span_between(start, json->at);
}

WP_ALWAYS_INLINE bool has_key(const struct wp_json_field *field, struct wp_span key)
{
    if (field->key_size != key.size)
        return false;
    for (size_t i = 0; i < key.size; i++)
        if (field->key[i] != key.data[i])
            return false;
    return true;
}

const struct wp_json_field *wp_json_field_of(const struct wp_json_field *fields, struct wp_span key)
{
    while (fields->key && !has_key(fields, key))
        fields++;
    return fields->key ? fields : NULL;
}

static const char *pick_object(struct wp_json *json, const char *at,
                               const struct wp_json_field *fields, struct wp_span *slots)
{
    at = enter(json, at);
    for (bool is_first = true; advance(json, &at, is_first, '}'); is_first = false) {
        struct wp_span key;
        const char *start = take_key(json, at, &key);
        const struct wp_json_field *field = wp_json_field_of(fields, key);
        at = field && field->inner && *start == '{' ? pick_object(json, start, field->inner, slots)
                                                    : skip_value(json, start);
        if (field && at != NOWHERE)
            (void)wp_json_put(field, wp_span_between(start, at), slots);
    }
    return at;
}

void wp_json_pick(struct wp_json *json, const struct wp_json_field *fields, struct wp_span *slots)
{
    const char *at = skip_space(json->at);
    json->at = *at == '{' ? pick_object(json, at, fields, slots) : skip_value(json, at);
}

/* Removes \uXXXX from the front of the text. */
static bool take_unit(struct wp_span *text, uint32_t *unit)
{
    static const char digits[] = "0123456789abcdef";
    if (text->size < 6 || memcmp(text->data, "\\u", 2) != 0)
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        const char *digit = text->data[i] ? strchr(digits, wp_to_lower(text->data[i])) : NULL;
        if (!digit)
            return false;
        *unit = *unit << 4 | (uint32_t)(digit - digits);
    }
    *text = (struct wp_span){text->data + 6, text->size - 6};
    return true;
}

/* Decodes one escape of a string. An escape that means nothing stays, as in a Windows path that was
 * never escaped. */
static void take_escape(struct wp_span *text, struct wp_buffer *out)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t unit;
    if (take_unit(text, &unit)) {
        struct wp_span rest = *text;
        uint32_t low;
        if (unit >> 10 == 0x36 && take_unit(&rest, &low) && low >> 10 == 0x37) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
            *text = rest;
        }
        wp_utf8_put(out, unit >> 11 == 0x1b ? WP_REPLACEMENT_CHARACTER : unit);
        return;
    }
    const char *letter = text->size > 1 ? memchr(letters, text->data[1], sizeof letters - 1) : NULL;
    size_t used = letter ? 2 : 1;
    wp_buffer_putc(out, (char)(letter ? meanings[letter - letters] : '\\'));
    *text = (struct wp_span){text->data + used, text->size - used};
}

struct wp_span wp_json_text(struct wp_span value, struct wp_buffer *scratch)
{
    struct wp_span rest = wp_json_bare(value);
    const char *escape = rest.size > 0 ? memchr(rest.data, '\\', rest.size) : NULL;
    if (!escape)
        return rest;
    wp_buffer_truncate(scratch, 0);
    for (; escape; escape = memchr(rest.data, '\\', rest.size)) {
        wp_buffer_add(scratch, wp_span_between(rest.data, escape));
        rest = wp_span_between(escape, rest.data + rest.size);
        take_escape(&rest, scratch);
    }
    wp_buffer_add(scratch, rest);
    return wp_buffer_span(scratch);
}

uint64_t wp_json_uint(struct wp_span value, uint64_t absent)
{
    uint64_t integer;
    double real;
    value = wp_json_bare(value);
    if (value.size == 0)
        return absent;
    if (wp_parse_digits(value, &integer))
        return integer;
    bool is_integer = wp_parse_real(value, ',', &real) == WP_PARSED && real >= 0 && real < 0x1p64 &&
                      real == floor(real);
    return is_integer ? (uint64_t)real : absent;
}

struct wp_span wp_json_pad(struct wp_buffer *text)
{
    size_t size = text->size;
    wp_buffer_add(text, (struct wp_span){NOWHERE, sizeof NOWHERE});
    return text->failed ? (struct wp_span){NOWHERE, 0} : (struct wp_span){text->data, size};
}
