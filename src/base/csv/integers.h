/* Reads the plain integers in a line of CSV that has been split. */
#ifndef WP_BASE_CSV_INTEGERS_H
#define WP_BASE_CSV_INTEGERS_H

#include "base/csv/split.h"

/* Sets of columns: column i is bit i % 16 of word i / 16. */
struct wp_csv_columns {
    size_t count;            /* of all columns */
    const uint16_t *numeric; /* to be read as numbers */
    size_t numeric_count;
    const uint16_t *textual; /* to be looked at in other ways */
};

/* The numeric columns of one line, side by side. */
struct wp_csv_integers {
    uint32_t *values; /* must hold 16 more */
    /* The indices in `values` that were not read, and are left to the caller's general parser. */
    uint32_t *left_over; /* must hold 16 more too */
    size_t left_over_count;
};

/*
 * Reads the numeric fields of a split line that are up to 8 digits, followed by nothing, ".0" or
 * ".000000". That is most of them. A line that mixes the two suffixes may have one kind left over.
 */
void wp_csv_integers(enum wp_simd simd, const struct wp_csv_line *line, const uint16_t *numeric,
                     struct wp_csv_integers *integers);

/*
 * Gives a value for each field that was left over: its number if it is such an integer of up to 16
 * digits, and else NaN. Returns whether all are. `columns` has the column of each numeric field.
 */
bool wp_csv_long_integers(enum wp_simd simd, const struct wp_csv_line *line,
                          const uint32_t *columns, const struct wp_csv_integers *integers,
                          double *values);

#endif
