/* Splits a row of thousands of counters and reads its integers in one go, with AVX-512. */
#ifndef WP_BASE_CSV_SWEEP_H
#define WP_BASE_CSV_SWEEP_H

#include "base/csv/integers.h"

/* Lines that would not fit are declined. */
enum {
    WP_CSV_SWEPT_BLOCKS = 2048,
    WP_CSV_SWEPT_BYTES = 64 * WP_CSV_SWEPT_BLOCKS
};

struct wp_csv_sweep_space {
    _Alignas(64) uint8_t digits[WP_CSV_SWEPT_BYTES + 256]; /* the line less its commas and ".0"s */
    uint16_t digit_ends[WP_CSV_SWEPT_BYTES + 256];         /* where each field ends in `digits` */
    uint64_t block_ends[WP_CSV_SWEPT_BLOCKS];              /* the ends of fields in each 64 bytes */
    uint32_t fields_through[WP_CSV_SWEPT_BLOCKS + 16]; /* how many end in a block or before it */
    uint16_t left_over[WP_CSV_MAX_COLUMNS / 16];       /* for each 16 fields, those not yet read */
    uint16_t value_index[WP_CSV_MAX_COLUMNS / 16];     /* and where their values go */
};

/*
 * Splits a line at its commas and reads its integers in one go. It sets only the `starts` of
 * textual and left-over fields, and the last. It takes nine digits, and any number of zeros after a
 * point. Returns false if the host CPU or the line does not allow it, or if the line has another
 * number of fields: then call wp_csv_split and wp_csv_integers.
 */
bool wp_csv_sweep(enum wp_simd simd, struct wp_csv_line *line, const struct wp_csv_columns *columns,
                  struct wp_csv_sweep_space *space, struct wp_csv_integers *integers);

#endif
