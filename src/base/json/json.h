/*
 * JSON text in memory, read without building a tree. Values come as they are written, so that
 * 64-bit integers stay exact and what nobody asks for costs only a scan.
 *
 * It takes what profilers really write: trailing commas, bare words such as nan, and control
 * characters or unescaped quotes in strings.
 */
#ifndef WP_BASE_JSON_JSON_H
#define WP_BASE_JSON_JSON_H

#include <stdint.h>

#include "base/buffer.h"

enum {
    WP_JSON_MAX_DEPTH = 128,
    WP_JSON_PADDING = 32 /* the zeros that must follow the text */
};

/* After a fault every function does nothing, so check once, last. */
struct wp_json {
    const char *at, *end;
    const char *fault, *fault_at; /* what was expected, and where */
    int depth;
    bool is_first; /* nothing has been read from the innermost container */
};

extern const char WP_JSON_TOO_DEEP[];

/* Starts to read a value that an earlier call gave, while its text is still there. */
static inline struct wp_json wp_json_over(struct wp_span value)
{
    return (struct wp_json){.at = value.data, .end = value.data + value.size};
}

/* Returns the first byte of the next value. */
char wp_json_peek(struct wp_json *json);
/* Goes into an object or an array; `bracket` is the one that opens it. */
void wp_json_enter(struct wp_json *json, char bracket);
/* Both move on to the next value, or leave the container and give false. */
bool wp_json_item(struct wp_json *json);
bool wp_json_member(struct wp_json *json, struct wp_span *key);
/* Passes over one value, and gives all of its text. */
struct wp_span wp_json_value(struct wp_json *json);

/* Returns the object that follows a value and its comma, or NULL if anything else follows. */
static inline const char *wp_json_next_object(const char *at)
{
    while (wp_is_space(*at))
        at++;
    if (*at++ != ',')
        return NULL;
    while (wp_is_space(*at))
        at++;
    return *at == '{' ? at : NULL;
}

/* A member to look for. A list of them ends in {0}. */
struct wp_json_field {
    const char *key;
    size_t key_size;
    size_t slot;
    const struct wp_json_field *inner; /* to look for in its value, if that is an object */
};

#define WP_JSON_FIELD(key, slot)         \
    {                                    \
        key, sizeof(key) - 1, slot, NULL \
    }
#define WP_JSON_OBJECT(key, slot, inner)  \
    {                                     \
        key, sizeof(key) - 1, slot, inner \
    }

/* Passes over one value. If it is an object, puts the text of each field that it has in a slot. */
void wp_json_pick(struct wp_json *json, const struct wp_json_field *fields, struct wp_span *slots);

/* Returns the field that has a key, or NULL. */
const struct wp_json_field *wp_json_field_of(const struct wp_json_field *fields,
                                             struct wp_span key);

/* Puts a value in its slot, unless an inner field has taken that: {"handle": 7} stands for 7. */
static inline bool wp_json_put(const struct wp_json_field *field, struct wp_span value,
                               struct wp_span *slots)
{
    if (field->inner && slots[field->slot].size > 0)
        return false;
    slots[field->slot] = value;
    return true;
}

/* Returns a value without its quotes, if it has any. */
static inline struct wp_span wp_json_bare(struct wp_span value)
{
    return value.size >= 2 && value.data[0] == '"'
               ? (struct wp_span){value.data + 1, value.size - 2}
               : value;
}

/* Removes the quotes and undoes any escapes, in `scratch`. Check `scratch->failed` afterwards. */
struct wp_span wp_json_text(struct wp_span value, struct wp_buffer *scratch);

/* Parses an unsigned integer, also in quotes or with a fraction of 0. Returns `absent` otherwise.
 */
uint64_t wp_json_uint(struct wp_span value, uint64_t absent);

/* Adds the padding, and gives the text without it: empty if the buffer has failed. */
struct wp_span wp_json_pad(struct wp_buffer *text);

#endif
