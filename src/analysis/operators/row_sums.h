/* The rows of operators while they are added up, from single calls or from the rows of ranks. */
#ifndef WP_ANALYSIS_OPERATORS_ROW_SUMS_H
#define WP_ANALYSIS_OPERATORS_ROW_SUMS_H

#include "analysis/operators/rows.h"

/* Starts out as {0}, and needs freeing. */
struct wp_row_sums {
    struct wp_intern keys;
    WP_ARRAY(struct wp_operator_row) rows; /* numbered like their keys */
};

/* Adds to the row of the same key, or else begins that row. It gives the row's number. */
wp_status wp_add_to_row(struct wp_row_sums *sums, const struct wp_operator_row *more,
                        uint32_t *number, struct wp_error *err);

/*
 * Gives sorted and rated rows, and their totals, to operators that have their selection, their
 * peaks and their coverage.
 */
wp_status wp_finish_rows(const struct wp_row_sums *sums, struct wp_arena *arena,
                         struct wp_operators *operators, struct wp_error *err);

/* Returns where each number has gone among the finished rows; or NULL when memory runs out. */
uint32_t *wp_places_of_rows(const struct wp_operators *operators, struct wp_arena *arena);

void wp_row_sums_free(struct wp_row_sums *sums);

#endif
