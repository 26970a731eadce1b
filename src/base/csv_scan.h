/* The inner loops of CSV reading: finding the fields of a line, and reading its plain integers. */
#ifndef WP_BASE_CSV_SCAN_H
#define WP_BASE_CSV_SCAN_H

#include <stdbool.h>
#include <stdint.h>

#include "base/machine.h"

enum {
    WP_CSV_MAX_COLUMNS = 65536,
    /* Text must be readable this far before its start and past its last line break. */
    WP_CSV_PADDING = 192,
    /* The entries that `starts` must have room for. */
    WP_CSV_STARTS_SIZE = WP_CSV_MAX_COLUMNS + 160,
};

/* Field i runs from starts[i] up to the separator or line break at starts[i + 1] - 1. */
struct wp_csv_line {
    const char *text;
    uint32_t *starts;
    size_t count;    /* above WP_CSV_MAX_COLUMNS, splitting stopped there */
    bool open_quote; /* the line ended inside quotes */
};

/*
 * Splits line->text up to the first line break, which must exist.
 *
 * A quote opens only at the start of a field and closes only at its end. Inside, a doubled quote
 * is skipped and a lone one is text, because rocprofv3 does not escape them.
 */
void wp_csv_split(enum wp_simd simd, char separator, struct wp_csv_line *line);

/*
 * Reads the fields whose bit is set in `wanted` (field i is bit i % 8 of byte i / 8) into
 * consecutive `values`, which need room for 8 more. Anything but up to 15 digits, followed by
 * nothing, ".0" or ".000000", gives NaN, and a vector path may leave other fields as NaN too.
 * Returns whether any were: those are for the caller's general parser.
 */
bool wp_csv_integers(enum wp_simd simd, const struct wp_csv_line *line, const uint8_t *wanted,
                     double *values);

#endif
