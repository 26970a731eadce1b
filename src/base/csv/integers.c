#include "base/csv/integers.h"

#include <math.h>
#include <string.h>

#include "base/csv/bit_places.h"
#include "base/csv/long_digits.h"
#include "base/text/number.h"

enum {
    MAX_DIGITS = 8,
    MAX_LONG_DIGITS = 16
};

/* Returns a field less its suffix, with no branch. */
WP_ALWAYS_INLINE struct wp_span digits_of(const struct wp_csv_line *line, size_t column)
{
    const char *start = line->text + line->starts[column];
    const char *end = line->text + line->starts[column + 1] - 1;
    const uint64_t point = '.' ^ '0';
    uint64_t last = wp_digit_word(end - 8);
    size_t suffix_size = 2 * (size_t)(last >> 48 == point) + 7 * (size_t)(last >> 8 == point);
    return wp_span_between(start, end - suffix_size);
}

static bool parse_field(const struct wp_csv_line *line, size_t column, size_t max_digits,
                        uint64_t *value)
{
    struct wp_span digits = digits_of(line, column);
    return digits.size <= max_digits && wp_parse_digits(digits, value);
}

static void integers_portable(const struct wp_csv_line *line, const uint16_t *numeric,
                              struct wp_csv_integers *integers)
{
    uint32_t index = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (!(numeric[i / 16] >> (i % 16) & 1))
            continue;
        uint64_t value = 0;
        if (!parse_field(line, i, MAX_DIGITS, &value))
            integers->left_over[integers->left_over_count++] = index;
        integers->values[index] = (uint32_t)value;
        index++;
    }
}

#if WP_X86

/* The zeros that a line's numbers may end in. A profiler writes them all alike. */
struct suffix {
    __m256i bytes, extent; /* at the top of each 64-bit lane */
    __m256i size;          /* in each 32-bit lane */
    __m256i before;        /* the shuffle that gets the eight bytes before it, out of sixteen */
};

/* Goes by the first numeric field. */
WP_AVX2 WP_ALWAYS_INLINE struct suffix suffix_of(const struct wp_csv_line *line,
                                                 const uint8_t *numeric)
{
    size_t first = 0;
    while (first + 1 < line->count && !(numeric[first / 8] >> first % 8 & 1))
        first++;
    int size = memcmp(line->text + line->starts[first + 1] - 8, ".000000", 7) == 0 ? 7 : 2;
    int unused_bits = 64 - 8 * size;
    return (struct suffix){
        _mm256_slli_epi64(_mm256_set1_epi64x(0x3030303030302e), unused_bits),
        _mm256_slli_epi64(_mm256_set1_epi8(-1), unused_bits), _mm256_set1_epi32(size),
        _mm256_sub_epi8(_mm256_set1_epi64x(0x0f0e0d0c0b0a0908), _mm256_set1_epi8((char)size))};
}

WP_AVX2 WP_ALWAYS_INLINE __m256i last_16_bytes_of_two(const char *text, uint32_t low, uint32_t high)
{
    __m256i both = _mm256_castsi128_si256(_mm_loadu_si128((const void *)(text + low - 17)));
    return _mm256_inserti128_si256(both, _mm_loadu_si128((const void *)(text + high - 17)), 1);
}

/* Gives fields 0, 1, 4 and 5 a 64-bit lane each, with their last bytes before any suffix. */
WP_AVX2 WP_ALWAYS_INLINE __m256i four_tails(const char *text, const uint32_t *starts,
                                            const struct suffix *suffix, __m256i *has_suffix)
{
    __m256i even = last_16_bytes_of_two(text, starts[1], starts[5]);
    __m256i odd = last_16_bytes_of_two(text, starts[2], starts[6]);
    __m256i last = _mm256_unpackhi_epi64(even, odd);
    __m256i earlier = _mm256_unpacklo_epi64(_mm256_shuffle_epi8(even, suffix->before),
                                            _mm256_shuffle_epi8(odd, suffix->before));
    *has_suffix = _mm256_cmpeq_epi64(_mm256_and_si256(last, suffix->extent), suffix->bytes);
    return _mm256_blendv_epi8(last, earlier, *has_suffix);
}

/* Turns each lane's last byte, and so many bits before it, into digits. It clears the rest. */
WP_AVX2 WP_ALWAYS_INLINE __m256i own_digits(__m256i tails, __m256i further_bits)
{
    return _mm256_andnot_si256(_mm256_srlv_epi64(_mm256_set1_epi64x(UINT64_MAX >> 8), further_bits),
                               _mm256_xor_si256(tails, _mm256_set1_epi8('0')));
}

/* Eight fields on their way to numbers. */
struct eight {
    __m256i low, high; /* their tails */
    __m256i further;   /* their digits after the first, so 0 to 7 for a plain integer */
};

WP_AVX2 WP_ALWAYS_INLINE struct eight fetch_eight(const char *text, const uint32_t *starts,
                                                  const struct suffix *suffix)
{
    __m256i has_suffix[2];
    __m256i low = four_tails(text, starts, suffix, &has_suffix[0]);
    __m256i high = four_tails(text, starts + 2, suffix, &has_suffix[1]);
    __m256i sizes = _mm256_sub_epi32(_mm256_loadu_si256((const void *)(starts + 1)),
                                     _mm256_loadu_si256((const void *)starts));
    return (struct eight){
        low, high,
        _mm256_sub_epi32(
            _mm256_sub_epi32(sizes, _mm256_set1_epi32(2)),
            _mm256_and_si256(_mm256_packs_epi32(has_suffix[0], has_suffix[1]), suffix->size))};
}

/* A field that is no plain integer comes out with its top bit set. */
WP_AVX2 WP_ALWAYS_INLINE __m256i eight_numbers(struct eight fields)
{
    const __m256i zero = _mm256_setzero_si256();
    const __m256i nine = _mm256_set1_epi8(9);
    __m256i bits = _mm256_slli_epi32(fields.further, 3);
    __m256i low = own_digits(fields.low, _mm256_unpacklo_epi32(bits, zero));
    __m256i high = own_digits(fields.high, _mm256_unpackhi_epi32(bits, zero));
    __m256i faults = _mm256_or_si256(
        _mm256_packs_epi16(_mm256_subs_epu8(low, nine), _mm256_subs_epu8(high, nine)),
        _mm256_srli_epi32(fields.further, 3));
    __m256i numbers =
        _mm256_madd_epi16(_mm256_packus_epi32(wp_four_digits(low), wp_four_digits(high)),
                          _mm256_set1_epi32(0x00012710));
    return _mm256_or_si256(numbers, _mm256_cmpeq_epi32(_mm256_cmpeq_epi32(faults, zero), zero));
}

/* Writes the numbers of those fields that are in `lanes`, and returns the place after them. */
WP_AVX2 WP_ALWAYS_INLINE uint32_t *put_numbers(const uint64_t *places, struct eight fields,
                                               unsigned lanes, uint32_t *values)
{
    _mm256_storeu_si256((void *)values, _mm256_permutevar8x32_epi32(eight_numbers(fields),
                                                                    wp_places_of(places, lanes)));
    return values + __builtin_popcount(lanes);
}

/* Lists the values whose top bit is set. */
WP_AVX2 static void list_left_over(size_t count, struct wp_csv_integers *integers)
{
    const uint64_t *places = wp_bit_places();
    const uint32_t *values = integers->values;
    uint32_t *out = integers->left_over;
    __m256i base = _mm256_setzero_si256();
    memset(integers->values + count, 0, 8 * sizeof *values);
    for (size_t at = 0; at < count; at += 8, base = _mm256_add_epi32(base, _mm256_set1_epi32(8)))
        out = wp_put_places(
            places, (unsigned)_mm256_movemask_ps(_mm256_loadu_ps((const void *)(values + at))),
            base, out);
    integers->left_over_count = (size_t)(out - integers->left_over);
}

WP_AVX2 static void integers_avx2(const struct wp_csv_line *line, const uint8_t *numeric,
                                  struct wp_csv_integers *integers)
{
    const uint64_t *places = wp_bit_places();
    const struct suffix suffix = suffix_of(line, numeric);
    const char *text = line->text;
    uint32_t *starts = line->starts;
    uint32_t *values = integers->values;
    _mm256_storeu_si256((void *)(starts + line->count),
                        _mm256_set1_epi32((int)starts[line->count]));

    /* Each turn converts what the last has fetched. One chain of both would stall the processor. */
    struct eight fetched = {0};
    unsigned fetched_lanes = 0;
    for (const uint32_t *end = starts + line->count; starts < end; starts += 8, numeric++) {
        if (!*numeric)
            continue;
        unsigned lanes = *numeric;
        struct eight next = fetch_eight(text, starts, &suffix);
        values = put_numbers(places, fetched, fetched_lanes, values);
        fetched = next;
        fetched_lanes = lanes;
    }
    values = put_numbers(places, fetched, fetched_lanes, values);
    list_left_over((size_t)(values - integers->values), integers);
}

WP_AVX2 static bool long_integers_avx2(const struct wp_csv_line *line, const uint32_t *columns,
                                       const struct wp_csv_integers *integers, double *values)
{
    bool has_all = true;
    for (size_t i = 0; i < integers->left_over_count; i++) {
        struct wp_span digits = digits_of(line, columns[integers->left_over[i]]);
        uint64_t value;
        bool is_read = wp_parse_long_digits(digits, &value);
        values[i] = is_read ? (double)(int64_t)value : NAN;
        has_all &= is_read;
    }
    return has_all;
}

#endif

bool wp_csv_long_integers(enum wp_simd simd, const struct wp_csv_line *line,
                          const uint32_t *columns, const struct wp_csv_integers *integers,
                          double *values)
{
#if WP_X86
    if (simd != WP_SIMD_PORTABLE)
        return long_integers_avx2(line, columns, integers, values);
#else
    (void)simd;
#endif
    bool has_all = true;
    for (size_t i = 0; i < integers->left_over_count; i++) {
        uint64_t value;
        bool is_read = parse_field(line, columns[integers->left_over[i]], MAX_LONG_DIGITS, &value);
        values[i] = is_read ? (double)value : NAN;
        has_all &= is_read;
    }
    return has_all;
}

void wp_csv_integers(enum wp_simd simd, const struct wp_csv_line *line, const uint16_t *numeric,
                     struct wp_csv_integers *integers)
{
    integers->left_over_count = 0;
#if WP_X86
    if (simd != WP_SIMD_PORTABLE && line->count > 0) {
        integers_avx2(line, (const uint8_t *)numeric, integers);
        return;
    }
#else
    (void)simd;
#endif
    integers_portable(line, numeric, integers);
}
