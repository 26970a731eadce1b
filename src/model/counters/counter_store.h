/*
 * The counter values of one pass: a table of doubles, where NaN is an empty cell.
 *
 * Rows come in slabs. Within a slab each column takes the narrowest form that holds it exactly,
 * and most counters are small or zero, so a store is several times smaller than its CSV.
 */
#ifndef WP_MODEL_COUNTER_STORE_H
#define WP_MODEL_COUNTER_STORE_H

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/host_cpu.h"

struct wp_slab {
    size_t first_row, row_count;
    const char *const *columns; /* each points at its aligned values, plus the number of its form */
};

/* Starts out as {0}. The slabs' memory belongs to the arena that they were built in. */
struct wp_counter_store {
    WP_ARRAY(struct wp_slab) slabs;
    WP_ARRAY(uint32_t) signposts; /* the slab of every few rows */
    size_t row_count;
    /* Each column's sum, which is NaN unless all its values are small integers. NULL if empty. */
    double *totals;
    size_t column_count;
};

/* Adds rows at the end. Returns false when memory runs out. */
bool wp_store_add_slab(struct wp_counter_store *store, size_t row_count,
                       const char *const *columns);
/* Moves the rows of `more`, which has the same columns, to the end of `store`. */
wp_status wp_store_append(struct wp_counter_store *store, struct wp_counter_store *more,
                          struct wp_error *err);
void wp_store_free(struct wp_counter_store *store);

/* Reads a run of rows of one column. */
void wp_store_load(enum wp_simd simd, const struct wp_counter_store *store, size_t column,
                   size_t first_row, size_t count, double *values);
/* Reads any rows of one column, fastest when they ascend. A row of WP_NONE gives NaN. */
void wp_store_gather(const struct wp_counter_store *store, size_t column, const uint32_t *rows,
                     size_t count, double *values);

#endif
