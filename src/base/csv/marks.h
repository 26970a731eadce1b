/* Inline functions that find the ends of fields in 64 bytes at a time, with vector instructions. */
#ifndef WP_BASE_CSV_MARKS_H
#define WP_BASE_CSV_MARKS_H

#include <stdint.h>

#include "base/host_cpu.h"

#if WP_X86
#include <immintrin.h>

/* One bit for each of 64 bytes. */
struct wp_marks {
    uint64_t separators, quotes, breaks;
};

struct wp_csv_block {
    __m256i low, high;
};

WP_AVX2 WP_ALWAYS_INLINE struct wp_csv_block wp_block_at(const char *text)
{
    return (struct wp_csv_block){_mm256_loadu_si256((const void *)text),
                                 _mm256_loadu_si256((const void *)(text + 32))};
}

WP_AVX2 WP_ALWAYS_INLINE uint64_t wp_equal_bytes(struct wp_csv_block block, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block.low, wanted)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block.high, wanted)) << 32;
}

/* What one block of 64 bytes hands to the next. */
struct wp_carry {
    uint64_t inside; /* all ones within quotes */
    uint64_t after_separator, after_closing;
    uint64_t doubts;
};

WP_AVX2 WP_ALWAYS_INLINE struct wp_marks wp_marks_avx2(struct wp_csv_block block, char separator)
{
    return (struct wp_marks){wp_equal_bytes(block, separator), wp_equal_bytes(block, '"'),
                             wp_equal_bytes(block, '\n')};
}

/*
 * Sets each bit from an odd set bit up to, but not including, the next. A product without carries
 * gives each bit the parity of those below it.
 */
WP_AVX2 WP_ALWAYS_INLINE uint64_t wp_between_pairs(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

/* Marks the bytes that end a field, up to the first line break, taking quotes as simple pairs. */
WP_AVX2 WP_ALWAYS_INLINE uint64_t wp_field_ends(struct wp_marks marks, struct wp_carry *carry)
{
    uint64_t in_line = marks.breaks ^ (marks.breaks - 1);
    uint64_t ends = (marks.separators | marks.breaks) & in_line;
    uint64_t quotes = marks.quotes & in_line;
    uint64_t inside = wp_between_pairs(quotes) ^ carry->inside;
    uint64_t closing = quotes & ~inside;
    uint64_t misplaced = quotes & inside & ~(ends << 1 | carry->after_separator);
    uint64_t unfinished = (closing << 1 | carry->after_closing) & ~ends;
    carry->doubts |= misplaced | unfinished | (marks.breaks & in_line & inside);
    carry->inside = 0 - (inside >> 63);
    carry->after_closing = closing >> 63;
    ends &= ~inside;
    carry->after_separator = ends >> 63;
    return ends;
}

/* Returns the bytes 1, 2, ... 64. */
WP_AVX512 WP_ALWAYS_INLINE __m512i wp_one_to_64(void)
{
    return _mm512_set_epi64(0x403f3e3d3c3b3a39, 0x3837363534333231, 0x302f2e2d2c2b2a29,
                            0x2827262524232221, 0x201f1e1d1c1b1a19, 0x1817161514131211,
                            0x100f0e0d0c0b0a09, 0x0807060504030201);
}

WP_AVX512 WP_ALWAYS_INLINE struct wp_marks wp_marks_avx512(__m512i bytes, char separator)
{
    return (struct wp_marks){_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(separator)),
                             _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')),
                             _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n'))};
}

#endif
#endif
