#include "model/counter_store.h"

#include <math.h>
#include <stdlib.h>

#include "base/intern.h"

enum form {
    ZEROS,
    UINT16S,
    INT32S,
    DOUBLES
};

static const size_t BYTES_OF_FORM[] = {0, 2, 4, 8};

enum {
    FORM_MASK = 3, /* offsets are multiples of 8, which leaves their low bits free */
    STAGING_BYTES = 2 << 20,
    MOST_ROWS = 4096,
    SLABS_AHEAD = 6,
};

wp_status wp_store_begin(struct wp_store_builder *builder, struct wp_counter_store *store,
                         size_t column_count, enum wp_simd simd, struct wp_arena *arena,
                         struct wp_error *err)
{
    builder->store = store;
    builder->arena = arena;
    builder->simd = simd;
    builder->column_count = column_count;
    /* An odd number of cache lines keeps the rows of one column out of the same cache set. */
    builder->stride = ((column_count + 15) / 8 | 1) * 8;
    builder->row_capacity = WP_MIN(STAGING_BYTES / sizeof(double) / builder->stride + 1, MOST_ROWS);
    builder->row_count = 0;
    if (!WP_RESERVE(&builder->rows, builder->row_capacity * builder->stride) ||
        !WP_RESERVE(&builder->bits, builder->stride))
        return wp_fail_memory(err);
    memset(builder->bits.items, 0, column_count * sizeof(uint64_t));
    return WP_OK;
}

double *wp_store_next_row(struct wp_store_builder *builder)
{
    return builder->rows.items + builder->row_count * builder->stride;
}

/* Adding 2^52 moves a small whole number into the low bits; any other value sets high ones. */
WP_ALWAYS_INLINE void note_bits_body(const double *restrict row, size_t count,
                                     uint64_t *restrict bits)
{
    for (size_t i = 0; i < count; i++) {
        double biased = row[i] + 0x1p52;
        double marked = biased - 0x1p52 == row[i] ? biased : -1.0;
        uint64_t word;
        memcpy(&word, &marked, sizeof word);
        bits[i] |= word ^ 0x4330000000000000U;
    }
}

WP_FOR_EACH_SIMD(note_bits, (const double *restrict row, size_t count, uint64_t *restrict bits),
                 (row, count, bits))

static enum form form_for(uint64_t bits)
{
    return bits == 0 ? ZEROS : bits <= UINT16_MAX ? UINT16S : bits <= INT32_MAX ? INT32S : DOUBLES;
}

static void pack_column(const double *from, size_t stride, size_t count, enum form form, void *into)
{
    uint16_t *shorts = into;
    int32_t *integers = into;
    double *doubles = into;
    for (size_t i = 0; form == UINT16S && i < count; i++)
        shorts[i] = (uint16_t)from[i * stride];
    for (size_t i = 0; form == INT32S && i < count; i++)
        integers[i] = (int32_t)from[i * stride];
    for (size_t i = 0; form == DOUBLES && i < count; i++)
        doubles[i] = from[i * stride];
}

wp_status wp_store_end(struct wp_store_builder *builder, struct wp_error *err)
{
    size_t rows = builder->row_count;
    if (rows == 0)
        return WP_OK;
    struct wp_counter_store *store = builder->store;
    uint32_t *cells = WP_NEW(builder->arena, uint32_t, builder->column_count);
    store->column_count = builder->column_count;
    if (!store->is_nonzero)
        store->is_nonzero = WP_NEW(builder->arena, bool, builder->column_count);
    if (!cells || !store->is_nonzero)
        return wp_fail_memory(err);
    size_t size = 0;
    for (size_t c = 0; c < builder->column_count; c++) {
        enum form form = form_for(builder->bits.items[c]);
        builder->bits.items[c] = 0;
        store->is_nonzero[c] |= form != ZEROS;
        cells[c] = (uint32_t)size | form;
        size += (rows * BYTES_OF_FORM[form] + 7) / 8 * 8;
    }

    char *data = WP_NEW(builder->arena, char, size);
    if (!data || !WP_PUSH(&store->slabs, (struct wp_slab){store->row_count, rows, cells, data}))
        return wp_fail_memory(err);
    for (size_t c = 0; c < builder->column_count; c++)
        pack_column(builder->rows.items + c, builder->stride, rows, cells[c] & FORM_MASK,
                    data + (cells[c] & ~(uint32_t)FORM_MASK));
    store->row_count += rows;
    builder->row_count = 0;
    return WP_OK;
}

wp_status wp_store_keep_row(struct wp_store_builder *builder, struct wp_error *err)
{
    note_bits(builder->simd, wp_store_next_row(builder), builder->column_count,
              builder->bits.items);
    return ++builder->row_count == builder->row_capacity ? wp_store_end(builder, err) : WP_OK;
}

void wp_store_builder_free(struct wp_store_builder *builder)
{
    free(builder->rows.items);
    free(builder->bits.items);
    *builder = (struct wp_store_builder){0};
}

wp_status wp_store_append(struct wp_counter_store *store, struct wp_counter_store *more,
                          struct wp_error *err)
{
    if (!store->is_nonzero) {
        store->is_nonzero = more->is_nonzero;
        store->column_count = more->column_count;
    }
    for (size_t c = 0; c < more->column_count; c++)
        store->is_nonzero[c] |= more->is_nonzero[c];
    for (size_t i = 0; i < more->slabs.count; i++) {
        struct wp_slab slab = more->slabs.items[i];
        slab.first_row = store->row_count;
        if (!WP_PUSH(&store->slabs, slab))
            return wp_fail_memory(err);
        store->row_count += slab.row_count;
    }
    wp_store_free(more);
    return WP_OK;
}

void wp_store_free(struct wp_counter_store *store)
{
    free(store->slabs.items);
    *store = (struct wp_counter_store){0};
}

static const struct wp_slab *slab_with(const struct wp_counter_store *store, size_t row)
{
    const struct wp_slab *slab = store->slabs.items;
    for (size_t count = store->slabs.count; count > 1; count -= count / 2)
        slab += slab[count / 2].first_row <= row ? count / 2 : 0;
    return slab;
}

WP_ALWAYS_INLINE const void *column_data(const struct wp_slab *slab, size_t column)
{
    return slab->data + (slab->cells[column] & ~(uint32_t)FORM_MASK);
}

/* A column is scattered over the slabs, which no hardware prefetcher can follow. */
WP_ALWAYS_INLINE void fetch_ahead(const struct wp_counter_store *store, const struct wp_slab *slab,
                                  size_t column)
{
    size_t left = store->slabs.count - (size_t)(slab - store->slabs.items);
    if (left > SLABS_AHEAD)
        __builtin_prefetch(&slab[SLABS_AHEAD].cells[column]);
    if (left <= SLABS_AHEAD / 2)
        return;
    slab += SLABS_AHEAD / 2;
    const char *data = column_data(slab, column);
    size_t size = WP_MIN(slab->row_count * BYTES_OF_FORM[slab->cells[column] & FORM_MASK], 1024);
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch(data + at);
}

WP_ALWAYS_INLINE void load_run_body(const struct wp_counter_store *store, size_t column, size_t row,
                                    size_t count, double *restrict values)
{
    for (const struct wp_slab *slab = slab_with(store, row); count > 0; slab++) {
        fetch_ahead(store, slab, column);
        size_t skip = row - slab->first_row;
        size_t run = WP_MIN(count, slab->row_count - skip);
        const void *data = column_data(slab, column);
        switch (slab->cells[column] & FORM_MASK) {
        case ZEROS:
            memset(values, 0, run * sizeof *values);
            break;
        case UINT16S:
            for (size_t i = 0; i < run; i++)
                values[i] = ((const uint16_t *)data)[skip + i];
            break;
        case INT32S:
            for (size_t i = 0; i < run; i++)
                values[i] = ((const int32_t *)data)[skip + i];
            break;
        default:
            memcpy(values, (const double *)data + skip, run * sizeof *values);
        }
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
    const struct wp_slab *slab = NULL;
    for (size_t i = 0; i < count;) {
        if (rows[i] == WP_NONE) {
            values[i++] = NAN;
            continue;
        }
        bool is_in_next = slab && rows[i] >= slab->first_row + slab->row_count &&
                          rows[i] - slab[1].first_row < slab[1].row_count;
        slab = is_in_next ? slab + 1 : slab_with(store, rows[i]);
        fetch_ahead(store, slab, column);
        const void *data = column_data(slab, column);
        enum form form = slab->cells[column] & FORM_MASK;
        for (size_t at; i < count && (at = rows[i] - slab->first_row) < slab->row_count; i++)
            values[i] = form == ZEROS     ? 0
                        : form == UINT16S ? ((const uint16_t *)data)[at]
                        : form == INT32S  ? ((const int32_t *)data)[at]
                                          : ((const double *)data)[at];
    }
}
