/* Splits a row of thousands of counters and reads its integers in one go. */
#ifndef WP_BASE_CSV_SWEEP_H
#define WP_BASE_CSV_SWEEP_H

#include "base/csv/sweep_space.h"

/*
 * Splits a line at its commas and reads its integers in one go, several times faster than the two
 * steps. It sets only the `starts` of textual and left-over fields, and the last. It takes nine
 * digits, and any number of zeros after a point. Returns false if the host CPU or the line does not
 * allow it, or if the line has another number of fields: then call wp_csv_split and
 * wp_csv_integers.
 */
bool wp_csv_sweep(enum wp_simd simd, struct wp_csv_line *line, const struct wp_csv_columns *columns,
                  struct wp_csv_sweep_space *space, struct wp_csv_integers *integers);

#endif
