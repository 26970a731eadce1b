/* Fills a counter store: turns rows into slabs of narrow columns. */
#ifndef WP_MODEL_COUNTER_STORE_BUILD_H
#define WP_MODEL_COUNTER_STORE_BUILD_H

#include "model/counters/counter_store.h"

/* Gathers rows until they fill a slab. Starts out as {0}, and can serve one store after another. */
struct wp_store_builder {
    struct wp_counter_store *store;
    struct wp_arena *arena;
    enum wp_simd simd;
    size_t column_count, stride, row_count, row_capacity;
    WP_ARRAY(uint32_t) rows; /* small integers, or tagged indexes into `others` */
    WP_ARRAY(double) others;
    WP_ARRAY(uint32_t) turned; /* a few columns of `rows`, transposed */
};

/* Starts to add rows to `store`. */
wp_status wp_store_begin(struct wp_store_builder *builder, struct wp_counter_store *store,
                         size_t column_count, enum wp_simd simd, struct wp_arena *arena,
                         struct wp_error *err);
/* Returns the next row's cells, for integers below 2^31. Up to 16 cells too many may be written. */
uint32_t *wp_store_next_row(struct wp_store_builder *builder);
/* Sets a cell of the next row to any value. */
wp_status wp_store_set(struct wp_store_builder *builder, size_t column, double value,
                       struct wp_error *err);
/* Does so for several cells. Value i goes to `columns[i]`. */
wp_status wp_store_set_many(struct wp_store_builder *builder, const uint32_t *columns,
                            const double *values, size_t count, struct wp_error *err);
/* Adds the row whose cells have been set. */
wp_status wp_store_keep_row(struct wp_store_builder *builder, struct wp_error *err);
/* Packs the rows that are still in the builder into a slab. */
wp_status wp_store_end(struct wp_store_builder *builder, struct wp_error *err);
void wp_store_builder_free(struct wp_store_builder *builder);

#endif
