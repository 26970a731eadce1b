/* The working memory of wp_csv_sweep, and what its forms for each instruction set share. */
#ifndef WP_BASE_CSV_SWEEP_SPACE_H
#define WP_BASE_CSV_SWEEP_SPACE_H

#include "base/csv/integers.h"

#if WP_X86
#include <immintrin.h>
#endif

/* Lines that would not fit are declined. */
enum {
    WP_CSV_SWEPT_BLOCKS = 2048,
    WP_CSV_SWEPT_BYTES = 64 * WP_CSV_SWEPT_BLOCKS,
    WP_CSV_TAILS = 512
};

/* The last bytes of a field, and what stands before them. */
struct wp_csv_tail {
    char bytes[16];
};

struct wp_csv_sweep_space {
    union {
        struct {                                           /* for AVX-512 */
            uint8_t digits[WP_CSV_SWEPT_BYTES + 256];      /* the line less its commas and ".0"s */
            uint16_t digit_ends[WP_CSV_SWEPT_BYTES + 256]; /* where each field ends in `digits` */
        };
        _Alignas(64) struct wp_csv_tail tails[WP_CSV_TAILS + 128]; /* for AVX2 */
    };
    uint64_t block_ends[WP_CSV_SWEPT_BLOCKS];          /* the ends of fields in each 64 bytes */
    uint32_t fields_through[WP_CSV_SWEPT_BLOCKS + 16]; /* how many end in a block or before it */
    uint16_t left_over[WP_CSV_MAX_COLUMNS / 16];       /* for each 16 fields, those not yet read */
    uint16_t value_index[WP_CSV_MAX_COLUMNS / 16];     /* and where their values go */
    size_t odd_count; /* the last line's numbers that took longer than with wp_csv_integers */
};

static inline void wp_csv_start_swept_line(struct wp_csv_line *line,
                                           const struct wp_csv_columns *columns,
                                           struct wp_csv_integers *integers)
{
    line->count = columns->count;
    line->open_quote = false;
    line->starts[0] = 0;
    integers->left_over_count = 0;
}

/* Repeats the last block's count, so that a search needs no other end. */
static inline void wp_csv_end_blocks(struct wp_csv_sweep_space *space, size_t count)
{
    for (size_t i = 0; i < 8; i++)
        space->fields_through[count + i] = space->fields_through[count - 1];
}

#if WP_X86
/* Sets where the field after `field` starts. `block` is where to search from, and is moved on. */
WP_AVX2 WP_ALWAYS_INLINE void wp_csv_locate_end(const struct wp_csv_sweep_space *space,
                                                size_t field, size_t *block, uint32_t *starts)
{
    while (space->fields_through[*block + 7] <= field)
        *block += 8;
    __m256i counts = _mm256_loadu_si256((const void *)(space->fields_through + *block));
    *block += _tzcnt_u32((unsigned)_mm256_movemask_ps(
        _mm256_castsi256_ps(_mm256_cmpgt_epi32(counts, _mm256_set1_epi32((int)field)))));
    size_t before = *block > 0 ? space->fields_through[*block - 1] : 0;
    uint64_t bit = _pdep_u64((uint64_t)1 << (field - before), space->block_ends[*block]);
    starts[field + 1] = (uint32_t)(*block * 64 + _tzcnt_u64(bit) + 1);
}
#endif

#endif
