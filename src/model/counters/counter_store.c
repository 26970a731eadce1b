#include "model/counters/counter_store.h"

#include <math.h>
#include <stdlib.h>

#include "base/intern.h"
#include "model/counters/counter_form.h"

enum {
    SLABS_AHEAD = 8,
    ROWS_FOR_A_SIGNPOST = 16
};

bool wp_store_add_slab(struct wp_counter_store *store, size_t row_count, const char *const *columns)
{
    size_t end = store->row_count + row_count;
    if (!WP_RESERVE(&store->signposts, end / ROWS_FOR_A_SIGNPOST + 1) ||
        !WP_PUSH(&store->slabs, (struct wp_slab){store->row_count, row_count, columns}))
        return false;
    while (store->signposts.count * ROWS_FOR_A_SIGNPOST < end)
        store->signposts.items[store->signposts.count++] = (uint32_t)store->slabs.count - 1;
    store->row_count = end;
    return true;
}

wp_status wp_store_append(struct wp_counter_store *store, struct wp_counter_store *more,
                          struct wp_error *err)
{
    for (size_t c = 0; store->totals && c < more->column_count; c++)
        store->totals[c] += more->totals[c];
    if (!store->totals) {
        store->totals = more->totals;
        store->column_count = more->column_count;
    }
    for (size_t i = 0; i < more->slabs.count; i++)
        WP_TRY_ALLOC(
            wp_store_add_slab(store, more->slabs.items[i].row_count, more->slabs.items[i].columns),
            err);
    wp_store_free(more);
    return WP_OK;
}

void wp_store_free(struct wp_counter_store *store)
{
    free(store->slabs.items);
    free(store->signposts.items);
    *store = (struct wp_counter_store){0};
}

static const struct wp_slab *slab_with(const struct wp_counter_store *store, size_t row)
{
    const struct wp_slab *slab =
        &store->slabs.items[store->signposts.items[row / ROWS_FOR_A_SIGNPOST]];
    while (row - slab->first_row >= slab->row_count)
        slab++;
    return slab;
}

WP_ALWAYS_INLINE enum wp_form form_of(const struct wp_slab *slab, size_t column)
{
    return (enum wp_form)((uintptr_t)slab->columns[column] % WP_FORMS);
}

WP_ALWAYS_INLINE const void *column_data(const struct wp_slab *slab, size_t column)
{
    return slab->columns[column] - form_of(slab, column);
}

/* A column is scattered over the slabs, which no hardware prefetcher can follow. */
WP_ALWAYS_INLINE void fetch_ahead(const struct wp_counter_store *store, const struct wp_slab *slab,
                                  size_t column)
{
    size_t left = store->slabs.count - (size_t)(slab - store->slabs.items);
    if (left > SLABS_AHEAD)
        __builtin_prefetch(&slab[SLABS_AHEAD].columns[column]);
    if (left <= SLABS_AHEAD / 2)
        return;
    slab += SLABS_AHEAD / 2;
    const char *data = column_data(slab, column);
    size_t size = WP_MIN(slab->row_count * wp_form_size(form_of(slab, column)), 1024);
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch(data + at);
}

WP_ALWAYS_INLINE double value_at(const void *data, enum wp_form form, size_t at)
{
    if (form == WP_ZEROS)
        return 0;
    if (form == WP_UINT16S)
        return ((const uint16_t *)data)[at];
    return form == WP_INT32S ? ((const int32_t *)data)[at] : ((const double *)data)[at];
}

/* Converts in chunks of one size, the last overlapping, as a scalar tail would dominate a run. */
WP_ALWAYS_INLINE void widen(const void *restrict data, enum wp_form form, size_t skip, size_t count,
                            double *restrict values)
{
    enum {
        CHUNK = 32
    };
    for (size_t i = 0; count < CHUNK && i < count; i++)
        values[i] = value_at(data, form, skip + i);
    for (size_t done = 0; count >= CHUNK && done < count; done += CHUNK) {
        size_t at = WP_MIN(done, count - CHUNK);
        for (size_t i = 0; i < CHUNK; i++)
            values[at + i] = value_at(data, form, skip + at + i);
    }
}

WP_ALWAYS_INLINE void load_run_body(const struct wp_counter_store *store, size_t column, size_t row,
                                    size_t count, double *restrict values)
{
    for (const struct wp_slab *slab = count > 0 ? slab_with(store, row) : NULL; count > 0; slab++) {
        fetch_ahead(store, slab, column);
        size_t skip = row - slab->first_row;
        size_t run = WP_MIN(count, slab->row_count - skip);
        enum wp_form form = form_of(slab, column);
        if (form == WP_UINT16S)
            widen(column_data(slab, column), WP_UINT16S, skip, run, values);
        else if (form == WP_INT32S)
            widen(column_data(slab, column), WP_INT32S, skip, run, values);
        else if (form == WP_DOUBLES)
            widen(column_data(slab, column), WP_DOUBLES, skip, run, values);
        else
            memset(values, 0, run * sizeof *values);
        row += run;
        values += run;
        count -= run;
    }
}

WP_FOR_EACH_SIMD(load_run,
                 (const struct wp_counter_store *store, size_t column, size_t row, size_t count,
                  double *restrict values),
                 (store, column, row, count, values))

void wp_store_load(enum wp_simd simd, const struct wp_counter_store *store, size_t column,
                   size_t first_row, size_t count, double *values)
{
    load_run(simd, store, column, first_row, count, values);
}

void wp_store_gather(const struct wp_counter_store *store, size_t column, const uint32_t *rows,
                     size_t count, double *values)
{
    const struct wp_slab *furthest = NULL;
    /* Rows that lie far apart would use little of what is fetched. */
    bool is_dense = count > 0 && rows[count - 1] - rows[0] < 16 * count;
    for (size_t i = 0; i < count;) {
        if (rows[i] == WP_NONE) {
            values[i++] = NAN;
            continue;
        }
        const struct wp_slab *slab = slab_with(store, rows[i]);
        /* Where passes had other launches, the rows jump to and fro. */
        if (is_dense && (!furthest || slab > furthest)) {
            fetch_ahead(store, slab, column);
            furthest = slab;
        }
        const void *data = column_data(slab, column);
        enum wp_form form = form_of(slab, column);
        for (size_t at; i < count && (at = rows[i] - slab->first_row) < slab->row_count; i++)
            values[i] = value_at(data, form, at);
    }
}
