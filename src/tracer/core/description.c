#include "tracer/core/description.h"

#include "tracer/core/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void wp_describe_text(struct wp_key_lines *out, const char *key, const char *value)
{
    size_t capacity = sizeof out->text - out->length;
    int length = snprintf(out->text + out->length, capacity, "%s=%.*s\n", key,
                          (int)strcspn(value, "\r\n"), value);
    if (*value && length > 0 && (size_t)length < capacity)
        out->length += (size_t)length;
}

void wp_describe_number(struct wp_key_lines *out, const char *key, uint64_t value)
{
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, value);
    wp_describe_text(out, key, digits);
}

void wp_description_write(const struct wp_key_lines *description, enum wp_trace_kind kind,
                          uint32_t number)
{
    wp_file_append_text(kind, number, description->text, description->length);
}
