/* The lines of KEY=VALUE with which a record describes a device or a runtime. */
#ifndef WP_TRACER_CORE_DESCRIPTION_H
#define WP_TRACER_CORE_DESCRIPTION_H

#include "store/tracer_record.h"

#include <stddef.h>

struct wp_key_lines {
    size_t length;
    char text[4096];
};

/* Takes the value's first line. An empty value is left out, and so is one that does not fit. */
void wp_describe_text(struct wp_key_lines *out, const char *key, const char *value);
void wp_describe_number(struct wp_key_lines *out, const char *key, uint64_t value);

void wp_description_write(const struct wp_key_lines *description, enum wp_trace_kind kind,
                          uint32_t number);

#endif
