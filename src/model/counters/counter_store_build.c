#include "model/counters/counter_store_build.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/counters/counter_form.h"

#if WP_X86
#include <immintrin.h>
#endif

enum {
    TILE = 16,
    STAGING_BYTES = 2 << 20,
    MAX_ROWS = 4096
};

static const uint32_t OTHER = (uint32_t)1 << 31; /* the rest of such a cell indexes `others` */
static const uint64_t SHIFTED_ZERO = 0x4330000000000000; /* the bits of 2^52 */

wp_status wp_store_begin(struct wp_store_builder *builder, struct wp_counter_store *store,
                         size_t column_count, enum wp_simd simd, struct wp_arena *arena,
                         struct wp_error *err)
{
    builder->store = store;
    builder->arena = arena;
    builder->simd = simd;
    builder->column_count = column_count;
    /* An odd number of cache lines keeps the rows of one column out of the same cache set. */
    builder->stride = ((column_count + TILE - 1) / TILE | 1) * TILE;
    size_t tiles = STAGING_BYTES / sizeof(uint32_t) / builder->stride / TILE + 1;
    builder->row_capacity = WP_MIN(tiles * TILE, MAX_ROWS);
    builder->row_count = builder->others.count = 0;
    /* Whole tiles are written and read, also where they reach past the last row or column. */
    if (!WP_RESERVE(&builder->rows, builder->row_capacity * builder->stride + 2 * (size_t)TILE) ||
        !WP_RESERVE(&builder->turned, builder->row_capacity * TILE))
        return wp_fail_memory(err);
    return WP_OK;
}

static uint32_t *first_row(const struct wp_store_builder *builder)
{
    size_t misalignment = (uintptr_t)builder->rows.items / sizeof(uint32_t) % TILE;
    return builder->rows.items + (TILE - misalignment) % TILE;
}

uint32_t *wp_store_next_row(struct wp_store_builder *builder)
{
    return first_row(builder) + builder->row_count * builder->stride;
}

/* Whether a value is small cannot be foreseen, so that takes no branch. */
wp_status wp_store_set_many(struct wp_store_builder *builder, const uint32_t *columns,
                            const double *values, size_t count, struct wp_error *err)
{
    WP_TRY_ALLOC(WP_RESERVE(&builder->others, builder->others.count + count + 1), err);
    uint32_t *cells = wp_store_next_row(builder);
    double *others = builder->others.items;
    uint32_t other_count = (uint32_t)builder->others.count;
    for (size_t i = 0; i < count; i++) {
        /* Adding 2^52 leaves a small integer in the low bits, and zeros above it. */
        double value = values[i];
        double shifted = value + 0x1p52;
        uint64_t bits;
        memcpy(&bits, &shifted, sizeof bits);
        uint32_t is_other = (bits >> 31 != SHIFTED_ZERO >> 31) | (shifted - 0x1p52 != value);
        others[other_count] = value;
        cells[columns[i]] = ((uint32_t)bits & (is_other - 1)) | ((OTHER | other_count) & -is_other);
        other_count += is_other;
    }
    builder->others.count = other_count;
    return WP_OK;
}

wp_status wp_store_set(struct wp_store_builder *builder, size_t column, double value,
                       struct wp_error *err)
{
    return wp_store_set_many(builder, &(uint32_t){(uint32_t)column}, &value, 1, err);
}

#if WP_X86
/* Four rounds of interleaving the upper rows with the lower ones transpose a tile. */
WP_AVX512 static void transpose_avx512(const uint32_t *from, size_t stride, size_t rows,
                                       uint32_t *into, size_t into_stride)
{
    const __m512i low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    for (size_t row = 0; row < rows; row += TILE) {
        __m512i tile[2][TILE];
        for (size_t i = 0; i < TILE; i++) {
            tile[0][i] = _mm512_load_si512(from + (row + i) * stride);
            __builtin_prefetch(from + (row + i) * stride + TILE, 0, 2);
        }
#pragma GCC unroll 4
        for (size_t round = 0; round < 4; round++) {
            const __m512i *in = tile[round % 2];
            __m512i *out = tile[1 - round % 2];
            for (size_t i = 0; i < TILE / 2; i++) {
                out[2 * i] = _mm512_permutex2var_epi32(in[i], low, in[i + TILE / 2]);
                out[2 * i + 1] = _mm512_permutex2var_epi32(in[i], high, in[i + TILE / 2]);
            }
        }
        for (size_t i = 0; i < TILE; i++)
            _mm512_storeu_si512(into + i * into_stride + row, tile[0][i]);
    }
}

/* Transposes 8 rows of 4 columns. Loading the halves apart saves all shuffles between them. */
WP_AVX2 WP_ALWAYS_INLINE void transpose_block(const uint32_t *from, size_t stride, uint32_t *into,
                                              size_t into_stride)
{
    __m256i rows[4];
    for (size_t i = 0; i < 4; i++)
        rows[i] = _mm256_inserti128_si256(
            _mm256_castsi128_si256(_mm_load_si128((const void *)(from + i * stride))),
            _mm_load_si128((const void *)(from + (i + 4) * stride)), 1);
    const __m256i pairs[] = {
        _mm256_unpacklo_epi32(rows[0], rows[1]), _mm256_unpacklo_epi32(rows[2], rows[3]),
        _mm256_unpackhi_epi32(rows[0], rows[1]), _mm256_unpackhi_epi32(rows[2], rows[3])};
    for (size_t i = 0; i < 4; i += 2) {
        _mm256_storeu_si256((void *)(into + i * into_stride),
                            _mm256_unpacklo_epi64(pairs[i], pairs[i + 1]));
        _mm256_storeu_si256((void *)(into + (i + 1) * into_stride),
                            _mm256_unpackhi_epi64(pairs[i], pairs[i + 1]));
    }
}

WP_AVX2 static void transpose_avx2(const uint32_t *from, size_t stride, size_t rows, uint32_t *into,
                                   size_t into_stride)
{
    for (size_t row = 0; row < rows; row += 8) {
        for (size_t i = 0; i < 8; i++)
            __builtin_prefetch(from + (row + i) * stride + TILE, 0, 2);
        for (size_t column = 0; column < TILE; column += 4)
            transpose_block(from + row * stride + column, stride, into + column * into_stride + row,
                            into_stride);
    }
}
#endif

/* Transposes the columns from `first` on, as many as a tile has, into `turned`. */
static void transpose(const struct wp_store_builder *builder, size_t first)
{
    const uint32_t *from = first_row(builder) + first;
    uint32_t *into = builder->turned.items;
#if WP_X86
    if (builder->simd == WP_SIMD_AVX512) {
        transpose_avx512(from, builder->stride, builder->row_count, into, builder->row_capacity);
        return;
    }
    if (builder->simd == WP_SIMD_AVX2) {
        transpose_avx2(from, builder->stride, builder->row_count, into, builder->row_capacity);
        return;
    }
#endif
    /* Columns lie a power of two apart and share cache sets, so each gets whole lines in turn. */
    size_t stride = builder->stride;
    size_t rows = builder->row_count;
    size_t columns = WP_MIN(TILE, builder->column_count - first);
    for (size_t top = 0; top < rows; top += TILE) {
        for (size_t i = 0; i < columns; i++) {
            uint32_t *column = into + i * builder->row_capacity + top;
            for (size_t row = 0; row < TILE; row++)
                column[row] = from[(top + row) * stride + i];
        }
    }
}

/* Finds the narrowest form of each column, and adds its values to its total. */
WP_ALWAYS_INLINE void choose_forms_body(const uint32_t *cells, size_t stride, size_t rows,
                                        size_t columns, enum wp_form *forms, double *totals)
{
    for (size_t c = 0; c < columns; c++, cells += stride) {
        uint32_t bits = 0;
        uint32_t sum = 0;
        uint32_t high_sum = 0; /* the low halves' sum follows from the two, as it cannot wrap */
        for (size_t i = 0; i < rows; i++) {
            bits |= cells[i];
            sum += cells[i];
            high_sum += cells[i] >> 16;
        }
        forms[c] = (enum wp_form)((bits > 0) + (bits > UINT16_MAX) + (bits >= OTHER));
        totals[c] += bits >= OTHER ? NAN : high_sum * 65536.0 + (sum - (high_sum << 16));
    }
}

WP_FOR_EACH_SIMD(choose_forms,
                 (const uint32_t *cells, size_t stride, size_t rows, size_t columns,
                  enum wp_form *forms, double *totals),
                 (cells, stride, rows, columns, forms, totals))

WP_ALWAYS_INLINE void pack_body(const uint32_t *restrict cells, size_t rows, enum wp_form form,
                                const double *others, void *restrict into)
{
    if (form == WP_UINT16S) {
        for (size_t i = 0; i < rows; i++)
            ((uint16_t *)into)[i] = (uint16_t)cells[i];
    } else if (form == WP_INT32S) {
        memcpy(into, cells, rows * sizeof *cells);
    } else {
        for (size_t i = 0; i < rows; i++)
            ((double *)into)[i] = cells[i] & OTHER ? others[cells[i] & ~OTHER] : cells[i];
    }
}

WP_FOR_EACH_SIMD(pack,
                 (const uint32_t *restrict cells, size_t rows, enum wp_form form,
                  const double *others, void *restrict into),
                 (cells, rows, form, others, into))

static wp_status pack_tile(const struct wp_store_builder *builder, size_t first,
                           const char **columns, struct wp_error *err)
{
    size_t rows = builder->row_count;
    size_t count = WP_MIN(TILE, builder->column_count - first);
    enum wp_form forms[TILE];
    transpose(builder, first);
    choose_forms(builder->simd, builder->turned.items, builder->row_capacity, rows, count, forms,
                 builder->store->totals + first);

    size_t padded_rows = (rows + 3) / 4 * 4; /* keeps every column aligned */
    size_t size = 0;
    for (size_t c = 0; c < count; c++)
        size += padded_rows * wp_form_size(forms[c]);
    char *data = WP_NEW(builder->arena, char, size);
    WP_TRY_ALLOC(data, err);
    for (size_t c = 0; c < count; c++) {
        columns[first + c] = data + forms[c];
        if (forms[c] == WP_ZEROS)
            continue;
        pack(builder->simd, builder->turned.items + c * builder->row_capacity, rows, forms[c],
             builder->others.items, data);
        data += padded_rows * wp_form_size(forms[c]);
    }
    return WP_OK;
}

wp_status wp_store_end(struct wp_store_builder *builder, struct wp_error *err)
{
    struct wp_counter_store *store = builder->store;
    if (builder->row_count == 0)
        return WP_OK;
    const char **columns = WP_NEW(builder->arena, const char *, builder->column_count);
    store->column_count = builder->column_count;
    if (!store->totals)
        store->totals = WP_NEW(builder->arena, double, builder->column_count);
    WP_TRY_ALLOC(columns && store->totals, err);
    for (size_t first = 0; first < builder->column_count; first += TILE)
        WP_TRY(pack_tile(builder, first, columns, err));
    WP_TRY_ALLOC(wp_store_add_slab(store, builder->row_count, columns), err);
    builder->row_count = builder->others.count = 0;
    return WP_OK;
}

wp_status wp_store_keep_row(struct wp_store_builder *builder, struct wp_error *err)
{
    return ++builder->row_count == builder->row_capacity ? wp_store_end(builder, err) : WP_OK;
}

void wp_store_builder_free(struct wp_store_builder *builder)
{
    free(builder->rows.items);
    free(builder->others.items);
    free(builder->turned.items);
    *builder = (struct wp_store_builder){0};
}
