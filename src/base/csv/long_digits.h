/* Turns digits into numbers with vector instructions, in text that has padding before it. */
#ifndef WP_BASE_CSV_LONG_DIGITS_H
#define WP_BASE_CSV_LONG_DIGITS_H

#include <stdint.h>

#include "base/host_cpu.h"
#include "base/span.h"

#if WP_X86
#include <immintrin.h>

/* Returns a mask of the last 0 to 16 bytes. */
WP_AVX2 WP_ALWAYS_INLINE __m128i wp_last_bytes(size_t count)
{
    static const signed char edge[32] = {[16] = -1, -1, -1, -1, -1, -1, -1, -1,
                                         -1,        -1, -1, -1, -1, -1, -1, -1};
    return _mm_loadu_si128((const void *)(edge + count));
}

/* Makes a number of each four bytes, which hold the values of digits. */
WP_AVX2 WP_ALWAYS_INLINE __m256i wp_four_digits(__m256i digits)
{
    return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010a)),
                             _mm256_set1_epi32(0x00010064));
}

/* Parses 1 to 16 digits, with no branch on their number. Returns false for any other text. */
WP_AVX2 WP_ALWAYS_INLINE bool wp_parse_long_digits(struct wp_span text, uint64_t *value)
{
    if (text.size - 1 >= 16)
        return false;
    __m128i last = _mm_loadu_si128((const void *)(text.data + text.size - 16));
    __m128i digits =
        _mm_and_si128(_mm_xor_si128(last, _mm_set1_epi8('0')), wp_last_bytes(text.size));
    __m128i fours = _mm256_castsi256_si128(wp_four_digits(_mm256_castsi128_si256(digits)));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x00012710)));
    *value = (halves & UINT32_MAX) * 100000000 + (halves >> 32);
    return _mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(127 - 9))) == 0;
}

#endif
#endif
