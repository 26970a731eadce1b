/* Lists where the bits of a mask are set, for which AVX2 has no instruction. */
#ifndef WP_BASE_CSV_BIT_PLACES_H
#define WP_BASE_CSV_BIT_PLACES_H

#include <stdint.h>

#include "base/host_cpu.h"

enum {
    WP_PLACED_BITS = 13 /* five such masks cover 64 bytes */
};

/* Returns a table that gives each mask the places of its first eight set bits, one in a byte. */
const uint64_t *wp_bit_places(void);

#if WP_X86
#include <immintrin.h>

WP_AVX2 WP_ALWAYS_INLINE __m256i wp_places_of(const uint64_t *places, uint64_t mask)
{
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&places[mask]));
}

/*
 * Writes `base` plus the place of each set bit, of which there may be eight, and returns the end.
 * It always writes eight numbers, so that it takes no branch.
 */
WP_AVX2 WP_ALWAYS_INLINE uint32_t *wp_put_places(const uint64_t *places, uint64_t mask,
                                                 __m256i base, uint32_t *out)
{
    _mm256_storeu_si256((void *)out, _mm256_add_epi32(base, wp_places_of(places, mask)));
    return out + __builtin_popcountll(mask);
}

#endif
#endif
