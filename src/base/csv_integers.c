#include <math.h>
#include <string.h>

#include "base/csv_scan.h"

#if WP_X86
#include <immintrin.h>
#endif

enum {
    MOST_DIGITS = 15
}; /* a double holds any such number exactly */

static double plain_integer(const char *text, size_t size)
{
    if (size > 2 && memcmp(text + size - 2, ".0", 2) == 0)
        size -= 2;
    else if (size > 7 && memcmp(text + size - 7, ".000000", 7) == 0)
        size -= 7;
    if (size == 0 || size > MOST_DIGITS)
        return NAN;
    int64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned digit = (unsigned char)text[i] - (unsigned)'0';
        if (digit > 9)
            return NAN;
        value = value * 10 + digit;
    }
    return (double)value;
}

static bool integers_portable(const struct wp_csv_line *line, const uint8_t *wanted, double *values)
{
    bool left_over = false;
    for (size_t i = 0; i < line->count; i++) {
        if (!(wanted[i / 8] >> (i % 8) & 1))
            continue;
        uint32_t start = line->starts[i];
        *values = plain_integer(line->text + start, line->starts[i + 1] - start - 1);
        left_over |= isnan(*values++) != 0;
    }
    return left_over;
}

#if WP_X86

/*
 * The vector paths give each field a 64-bit lane that holds its last eight characters, and a
 * second for the eight before. These are the two suffixes as they lie at the top of such a lane.
 */
static const int64_t SHORT_SUFFIX = 0x302e;          /* ".0" */
static const int64_t LONG_SUFFIX = 0x3030303030302e; /* ".000000" */

WP_AVX2 WP_ALWAYS_INLINE __m256i eight_digits_avx2(__m256i digits)
{
    __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010a));
    __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00010064));
    return _mm256_add_epi64(_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)),
                            _mm256_srli_epi64(fours, 32));
}

WP_AVX2 WP_ALWAYS_INLINE __m256i last_16_bytes_of_two(const char *text, uint32_t low, uint32_t high)
{
    __m256i both = _mm256_castsi128_si256(_mm_loadu_si128((const void *)(text + low - 17)));
    return _mm256_inserti128_si256(both, _mm_loadu_si128((const void *)(text + high - 17)), 1);
}

/* Fields that are longer than 16 characters with their suffix are left over. */
WP_AVX2 WP_ALWAYS_INLINE __m256d four_fields_avx2(const char *text, const uint32_t *starts)
{
    __m256i even = last_16_bytes_of_two(text, starts[1], starts[3]);
    __m256i odd = last_16_bytes_of_two(text, starts[2], starts[4]);
    __m256i high = _mm256_unpacklo_epi64(even, odd);
    __m256i low = _mm256_unpackhi_epi64(even, odd);
    __m128i sizes = _mm_sub_epi32(_mm_loadu_si128((const void *)(starts + 1)),
                                  _mm_loadu_si128((const void *)starts));
    __m256i bits =
        _mm256_sub_epi64(_mm256_slli_epi64(_mm256_cvtepu32_epi64(sizes), 3), _mm256_set1_epi64x(8));
    __m256i bad = _mm256_cmpgt_epi64(bits, _mm256_set1_epi64x(128));

    __m256i is_short =
        _mm256_cmpeq_epi64(_mm256_srli_epi64(low, 48), _mm256_set1_epi64x(SHORT_SUFFIX));
    __m256i is_long =
        _mm256_cmpeq_epi64(_mm256_srli_epi64(low, 8), _mm256_set1_epi64x(LONG_SUFFIX));
    __m256i suffix = _mm256_or_si256(_mm256_and_si256(is_short, _mm256_set1_epi64x(16)),
                                     _mm256_and_si256(is_long, _mm256_set1_epi64x(56)));
    __m256i spill = _mm256_srlv_epi64(high, _mm256_sub_epi64(_mm256_set1_epi64x(64), suffix));
    low = _mm256_or_si256(_mm256_sllv_epi64(low, suffix), spill);
    high = _mm256_sllv_epi64(high, suffix);
    bits = _mm256_sub_epi64(bits, suffix);
    bad = _mm256_or_si256(bad, _mm256_cmpgt_epi64(_mm256_set1_epi64x(8), bits));
    bad = _mm256_or_si256(bad, _mm256_cmpgt_epi64(bits, _mm256_set1_epi64x(8L * MOST_DIGITS)));

    __m256i ones = _mm256_set1_epi64x(-1);
    __m256i zeros = _mm256_set1_epi8('0');
    __m256i high_bits = _mm256_subs_epu16(bits, _mm256_set1_epi64x(64));
    low = _mm256_andnot_si256(_mm256_srlv_epi64(ones, bits), _mm256_sub_epi8(low, zeros));
    high = _mm256_andnot_si256(_mm256_srlv_epi64(ones, high_bits), _mm256_sub_epi8(high, zeros));
    __m256i excess = _mm256_subs_epu8(_mm256_max_epu8(low, high), _mm256_set1_epi8(9));
    __m256i good = _mm256_cmpeq_epi64(_mm256_or_si256(excess, bad), _mm256_setzero_si256());

    __m256i value =
        _mm256_add_epi64(_mm256_mul_epu32(eight_digits_avx2(high), _mm256_set1_epi64x(100000000)),
                         eight_digits_avx2(low));
    /* AVX2 cannot convert 64-bit integers, but below 2^52 they are the mantissa of 2^52 + value. */
    __m256d bias = _mm256_set1_pd(0x1p52);
    __m256d real = _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(value), bias), bias);
    return _mm256_blendv_pd(_mm256_set1_pd(NAN), real, _mm256_castsi256_pd(good));
}

WP_AVX2 static bool integers_avx2(const struct wp_csv_line *line, const uint8_t *wanted,
                                  double *values)
{
    /* For each set of four lanes, the shuffle of 32-bit halves that moves them to the front. */
    static const uint64_t to_front[16] = {
        0x0,        0x0100,         0x0302,         0x03020100,        0x0504,     0x05040100,
        0x05040302, 0x050403020100, 0x0706,         0x07060100,        0x07060302, 0x070603020100,
        0x07060504, 0x070605040100, 0x070605040302, 0x0706050403020100};
    const char *text = line->text;
    const uint32_t *starts = line->starts;
    size_t count = line->count;
    for (size_t i = 1; i < 4; i++)
        line->starts[count + i] = starts[count];

    unsigned left_over = 0;
    for (size_t i = 0; i < count; i += 4) {
        unsigned lanes = (unsigned)wanted[i / 8] >> (i % 8) & 15;
        if (!lanes)
            continue;
        __m256d four = four_fields_avx2(text, starts + i);
        left_over |= (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(four, four, _CMP_UNORD_Q)) & lanes;
        __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&to_front[lanes]));
        _mm256_storeu_ps((float *)values, _mm256_permutevar8x32_ps(_mm256_castpd_ps(four), order));
        values += __builtin_popcount(lanes);
    }
    return left_over != 0;
}

WP_AVX512 WP_ALWAYS_INLINE __m512i eight_digits_avx512(__m512i digits)
{
    __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(0x010a));
    __m512i fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x00010064));
    return _mm512_add_epi64(_mm512_mul_epu32(fours, _mm512_set1_epi64(10000)),
                            _mm512_srli_epi64(fours, 32));
}

/* Copies the low byte of each lane to all eight of its bytes. */
WP_AVX512 WP_ALWAYS_INLINE __m512i spread(__m512i lanes)
{
    return _mm512_shuffle_epi8(lanes,
                               _mm512_set4_epi64(0x0808080808080808, 0, 0x0808080808080808, 0));
}

/* 128 bytes of text, from which eight fields are picked without touching memory again. */
struct window {
    __m512i front, back;
};

WP_AVX512 WP_ALWAYS_INLINE __m512i pick_digits(struct window window, __m512i places, __m512i first)
{
    return _mm512_maskz_sub_epi8(_mm512_cmpge_epi8_mask(places, first),
                                 _mm512_permutex2var_epi8(window.front, places, window.back),
                                 _mm512_set1_epi8('0'));
}

/* Fields that end past the window are left over. */
WP_AVX512 static bool integers_avx512(const struct wp_csv_line *line, const uint8_t *wanted,
                                      double *values)
{
    const __m512i last_eight = _mm512_set1_epi64((int64_t)0xfffefdfcfbfaf9f8U); /* -8 to -1 */
    const char *text = line->text;
    const uint32_t *starts = line->starts;
    const uint8_t *last = wanted + (line->count + 7) / 8;
    unsigned left_over = 0;
    for (; wanted < last; wanted++, starts += 8) {
        __mmask8 lanes = *wanted;
        if (!lanes)
            continue;
        struct window window = {_mm512_loadu_si512(text + starts[0]),
                                _mm512_loadu_si512(text + starts[0] + 64)};
        __m256i base = _mm256_set1_epi32((int)starts[0]);
        __m512i begin =
            _mm512_cvtepu32_epi64(_mm256_sub_epi32(_mm256_loadu_si256((const void *)starts), base));
        __m512i end = _mm512_cvtepu32_epi64(
            _mm256_sub_epi32(_mm256_loadu_si256((const void *)(starts + 1)), base));
        end = _mm512_sub_epi64(end, _mm512_set1_epi64(1));
        __mmask8 good = _mm512_mask_cmple_epu64_mask(lanes, end, _mm512_set1_epi64(128));

        __m512i tail = _mm512_permutex2var_epi8(
            window.front, _mm512_add_epi8(spread(end), last_eight), window.back);
        __mmask8 is_short =
            _mm512_cmpeq_epi64_mask(_mm512_srli_epi64(tail, 48), _mm512_set1_epi64(SHORT_SUFFIX));
        __mmask8 is_long =
            _mm512_cmpeq_epi64_mask(_mm512_srli_epi64(tail, 8), _mm512_set1_epi64(LONG_SUFFIX));
        end = _mm512_mask_sub_epi64(end, is_short, end, _mm512_set1_epi64(2));
        end = _mm512_mask_sub_epi64(end, is_long, end, _mm512_set1_epi64(7));
        __m512i size_less_one =
            _mm512_sub_epi64(_mm512_sub_epi64(end, begin), _mm512_set1_epi64(1));
        good = _mm512_mask_cmplt_epu64_mask(good, size_less_one, _mm512_set1_epi64(MOST_DIGITS));

        __m512i first = spread(begin);
        __m512i places = _mm512_add_epi8(spread(end), last_eight);
        __m512i digits = pick_digits(window, places, first);
        __m512i value = eight_digits_avx512(digits);
        if (_mm512_mask_cmpge_epu64_mask(good, size_less_one, _mm512_set1_epi64(8))) {
            __m512i upper =
                pick_digits(window, _mm512_sub_epi8(places, _mm512_set1_epi8(8)), first);
            digits = _mm512_max_epu8(digits, upper);
            value = _mm512_add_epi64(
                value, _mm512_mul_epu32(eight_digits_avx512(upper), _mm512_set1_epi64(100000000)));
        }
        __m512i excess = _mm512_subs_epu8(digits, _mm512_set1_epi8(9));
        good = _mm512_mask_testn_epi64_mask(good, excess, excess);

        __m512d eight = _mm512_mask_cvtepi64_pd(_mm512_set1_pd(NAN), good, value);
        _mm512_storeu_pd(values, _mm512_mask_compress_pd(eight, lanes, eight));
        values += __builtin_popcount(lanes);
        left_over |= (unsigned)(lanes ^ good);
    }
    return left_over != 0;
}

#endif

bool wp_csv_integers(enum wp_simd simd, const struct wp_csv_line *line, const uint8_t *wanted,
                     double *values)
{
#if WP_X86
    if (simd == WP_SIMD_AVX512)
        return integers_avx512(line, wanted, values);
    if (simd == WP_SIMD_AVX2)
        return integers_avx2(line, wanted, values);
#else
    (void)simd;
#endif
    return integers_portable(line, wanted, values);
}
