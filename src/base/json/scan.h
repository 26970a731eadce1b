/* Inline functions that pass over the values of JSON text, for each instruction set. */
#ifndef WP_BASE_JSON_SCAN_H
#define WP_BASE_JSON_SCAN_H

#include "base/host_cpu.h"
#include "base/json/json.h"

enum {
    WP_JSON_SCAN_SIZE = WP_JSON_PADDING,       /* the bytes that are looked at together */
    WP_JSON_SCAN_DEPTH = 2 * WP_JSON_SCAN_SIZE /* no array that is scanned nests deeper */
};

/* Callers name a constant one, so that its functions are inlined. */
struct wp_json_scanner {
    /* Compares the first bytes of `text`, which has a bit in `mask` for each. */
    bool (*begins_with)(const char *at, const char *text, uint32_t mask);
    /* Counts digits, points and minus signs, up to WP_JSON_SCAN_SIZE. */
    size_t (*number_size)(const char *at);
    /* Finds the next quote, backslash or NUL. */
    const char *(*find_special)(const char *at);
    /* Returns the end of the sound array at `at`, or NULL to leave it to the parser. */
    const char *(*array_end)(const char *at);
};

static inline bool wp_json_begins_with(const char *at, const char *text, uint32_t mask)
{
    return memcmp(at, text, (size_t)__builtin_ctzll(~(uint64_t)mask)) == 0;
}

static inline size_t wp_json_number_size(const char *at)
{
    size_t size = 0;
    while (size < WP_JSON_SCAN_SIZE &&
           (wp_is_digit(at[size]) || at[size] == '.' || at[size] == '-'))
        size++;
    return size;
}

static inline const char *wp_json_find_special(const char *at)
{
    return at + strcspn(at, "\"\\");
}

static inline const char *wp_json_no_array_end(const char *at)
{
    (void)at;
    return NULL;
}

static const struct wp_json_scanner WP_JSON_PORTABLE = {wp_json_begins_with, wp_json_number_size,
                                                        wp_json_find_special, wp_json_no_array_end};

#if WP_X86
#include <immintrin.h>

WP_AVX2 WP_ALWAYS_INLINE __m256i wp_json_load(const char *at)
{
    return _mm256_loadu_si256((const void *)at);
}

/*
 * Marks the bytes that are in a set of which no two share their lower four bits. `set` has each at
 * that index, and 0 elsewhere.
 */
WP_AVX2 WP_ALWAYS_INLINE uint32_t wp_json_among(__m256i bytes, __m128i set)
{
    __m256i found = _mm256_shuffle_epi8(_mm256_set_m128i(set, set), bytes);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, found));
}

WP_AVX2 WP_ALWAYS_INLINE uint32_t wp_json_equal(__m256i bytes, char byte)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

WP_AVX2 WP_ALWAYS_INLINE uint32_t wp_json_numeric(__m256i bytes)
{
    return wp_json_among(bytes, _mm_setr_epi8('0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 0,
                                              0, 0, '-', '.', 0));
}

WP_AVX2 WP_ALWAYS_INLINE uint32_t wp_json_special(__m256i bytes)
{
    return wp_json_among(bytes, _mm_setr_epi8(0, 0, '"', 0, 0, 0, 0, 0, 0, 0, 0, 0, '\\', 0, 0, 0));
}

WP_AVX2 WP_ALWAYS_INLINE uint32_t wp_json_blanks(__m256i bytes)
{
    return wp_json_among(bytes,
                         _mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', 0, 0, '\r', 0, 0));
}

WP_AVX2 static inline bool wp_json_begins_with_avx2(const char *at, const char *text, uint32_t mask)
{
    __m256i equal = _mm256_cmpeq_epi8(wp_json_load(at), wp_json_load(text));
    return (~(uint32_t)_mm256_movemask_epi8(equal) & mask) == 0;
}

WP_AVX2 static inline size_t wp_json_number_size_avx2(const char *at)
{
    return _tzcnt_u32(~wp_json_numeric(wp_json_load(at)));
}

WP_AVX2 static inline const char *wp_json_find_special_avx2(const char *at)
{
    for (;; at += WP_JSON_SCAN_SIZE) {
        uint32_t found = wp_json_special(wp_json_load(at));
        if (found)
            return at + _tzcnt_u32(found);
    }
}

/*
 * Takes arrays of numbers, of strings without escapes, and of such arrays. They are sound if each
 * comma follows the end of a value, and no value begins after the end of another.
 */
WP_AVX2 static inline const char *wp_json_array_end_avx2(const char *at)
{
    uint32_t was_inside = 0;
    uint32_t was_number = 0;
    uint64_t had_ended = 0;
    for (int depth = 0; depth <= WP_JSON_SCAN_DEPTH - WP_JSON_SCAN_SIZE; at += WP_JSON_SCAN_SIZE) {
        __m256i bytes = wp_json_load(at);
        uint32_t quotes = wp_json_equal(bytes, '"');
        uint32_t inside = quotes; /* from each opening quote, up to the closing one */
        for (int shift = 1; shift < WP_JSON_SCAN_SIZE; shift *= 2)
            inside ^= inside << shift;
        inside ^= was_inside;
        uint32_t openings = wp_json_equal(bytes, '[') & ~inside;
        uint32_t closings = wp_json_equal(bytes, ']') & ~inside;
        uint32_t commas = wp_json_equal(bytes, ',') & ~inside;
        uint32_t numbers = wp_json_numeric(bytes) & ~inside;
        uint32_t blanks = wp_json_blanks(bytes);
        uint32_t starts = openings | (quotes & inside) | (numbers & ~(numbers << 1 | was_number));
        uint64_t ends = closings | (quotes & ~inside) | numbers;
        /* Adding carries the bit behind each end over the blanks that follow. */
        uint64_t after_ends = (ends << 1 | had_ended) + blanks;
        uint32_t known = inside | openings | commas | blanks | (uint32_t)ends;
        uint32_t doubts = (commas & ~(uint32_t)after_ends) | (starts & (uint32_t)after_ends) |
                          ~known | (wp_json_special(bytes) & ~quotes);
        for (; closings; closings &= closings - 1) {
            uint32_t up_to = closings ^ (closings - 1);
            if (--depth + __builtin_popcount(openings & up_to) == 0)
                return doubts & up_to ? NULL : at + _tzcnt_u32(closings) + 1;
        }
        if (doubts)
            break;
        depth += __builtin_popcount(openings);
        was_inside = 0 - (inside >> 31);
        was_number = numbers >> 31;
        had_ended = after_ends >> 32;
    }
    return NULL;
}

static const struct wp_json_scanner WP_JSON_AVX2 = {
    wp_json_begins_with_avx2, wp_json_number_size_avx2, wp_json_find_special_avx2,
    wp_json_array_end_avx2};
#endif

#endif
