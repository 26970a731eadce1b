/* The form of wp_csv_sweep for AVX2, which the host CPU must have. */
#ifndef WP_BASE_CSV_SWEEP_AVX2_H
#define WP_BASE_CSV_SWEEP_AVX2_H

#include "base/csv/sweep_space.h"

bool wp_csv_sweep_avx2(struct wp_csv_line *line, const struct wp_csv_columns *columns,
                       struct wp_csv_sweep_space *space, struct wp_csv_integers *integers);

#endif
