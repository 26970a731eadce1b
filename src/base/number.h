/* Numbers as profilers and spreadsheets write them. Nothing here depends on the locale. */
#ifndef WP_BASE_NUMBER_H
#define WP_BASE_NUMBER_H

#include <stdint.h>

#include "base/buffer.h"

enum wp_parsed {
    WP_PARSED,
    WP_PARSED_MISSING,   /* empty, None, NaN, N/A and the like */
    WP_PARSED_AMBIGUOUS, /* the mark in 1.234 or 1,234 could be either kind */
    WP_PARSED_INVALID,
};

/* A time too large for a double to hold to the nanosecond. */
struct wp_timestamp {
    int64_t ns;
    double fraction;
    double step_ns; /* what the last written digit is worth: 1e10 for 8.1097E+14 */
};

/* The separator of the file's fields tells what a comma or a point inside a number can mean. */
enum wp_parsed wp_parse_real(struct wp_span text, char separator, double *value);
enum wp_parsed wp_parse_timestamp(struct wp_span text, char separator, struct wp_timestamp *time);

/* Whether digits were cut off two times, so that their difference means nothing. */
static inline bool wp_times_are_rounded(struct wp_timestamp start, struct wp_timestamp end)
{
    /* One coarse figure may merely have ended in zeros. */
    double step_ns = start.step_ns < end.step_ns ? start.step_ns : end.step_ns;
    return step_ns > 10 && step_ns * 100 > (double)(end.ns - start.ns);
}

/* What a spreadsheet leaves of a clock's reading when it writes "1.23457E+15" out in full. */
static inline bool wp_looks_rounded(int64_t time_ns)
{
    return time_ns >= 100000000000 && time_ns % 1000000 == 0;
}

/* Decimal digits only, at most 19. */
bool wp_parse_digits(struct wp_span text, uint64_t *value);

/* Appends a finite number with as many digits as it takes to read back the same. */
void wp_format_exact(struct wp_buffer *out, double value);

#endif
