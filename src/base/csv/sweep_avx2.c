/*
 * AVX2 cannot squeeze bytes out of a vector. So the first pass copies the last 16 bytes of each
 * field, less any ".0", to a place of its own, and the second finds the digits after the last comma
 * in each. The passes take turns, so that the copies stay in the nearest cache.
 */
#include "base/csv/sweep_avx2.h"

#include <string.h>

#include "base/csv/marks.h"

#if WP_X86

enum {
    GROUP = 16,
    USUAL_FIELDS = 8, /* in a block; copying a few too many is cheaper than a branch for each */
    FURTHER_FIELDS = 4
};

struct progress {
    size_t block, field_count;
    size_t tail_count;     /* of the fields that are copied and not yet read */
    uint64_t suffix_carry; /* the commas in the next block whose fields have been copied */
    size_t group, value_count;
};

/* Marks the point of each ".0,". */
WP_AVX2 WP_ALWAYS_INLINE uint32_t suffixes_in(const char *text, __m256i bytes)
{
    __m256i zeros =
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(text + 1)), _mm256_set1_epi8('0'));
    __m256i commas =
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(text + 2)), _mm256_set1_epi8(','));
    return (uint32_t)_mm256_movemask_epi8(_mm256_and_si256(
        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('.')), _mm256_and_si256(zeros, commas)));
}

WP_AVX2 WP_ALWAYS_INLINE uint64_t suffixes_of(const char *text, struct wp_csv_block block)
{
    return suffixes_in(text, block.low) | (uint64_t)suffixes_in(text + 32, block.high) << 32;
}

WP_AVX2 WP_ALWAYS_INLINE uint64_t copy_tails(const char *text, uint64_t stops, int count,
                                             struct wp_csv_tail *out)
{
#pragma GCC unroll 16
    for (int i = 0; i < count; i++, stops = _blsr_u64(stops)) {
        size_t stop;
        /* The compiler would clear the register first, for the sake of old processors. */
        __asm__("tzcnt %1, %0" : "=r"(stop) : "r"(stops) : "cc");
        memcpy(&out[i], text + stop - sizeof *out, sizeof *out);
    }
    return stops;
}

WP_AVX2 WP_ALWAYS_INLINE void copy_block(const char *text, uint64_t ends, uint64_t suffixes,
                                         struct wp_csv_sweep_space *space, struct progress *at)
{
    uint64_t stops = suffixes | (ends & ~(suffixes << 2 | at->suffix_carry));
    struct wp_csv_tail *out = space->tails + at->tail_count;
    at->suffix_carry = suffixes >> 62;
    at->tail_count += (size_t)__builtin_popcountll(stops);
    stops = copy_tails(text, stops, USUAL_FIELDS, out);
    for (out += USUAL_FIELDS; stops; out += FURTHER_FIELDS)
        stops = copy_tails(text, stops, FURTHER_FIELDS, out);
    at->field_count += (size_t)__builtin_popcountll(ends);
    space->block_ends[at->block] = ends;
    space->fields_through[at->block++] = (uint32_t)at->field_count;
}

/* Goes on for as long as there is no quote and no line break: both sort below every digit. */
WP_AVX2 __attribute__((noinline)) static void
copy_plain_blocks(const char *text, struct wp_csv_sweep_space *space, struct progress *progress)
{
    struct progress at = *progress;
    for (text += at.block * 64; at.tail_count < WP_CSV_TAILS && at.block < WP_CSV_SWEPT_BLOCKS - 1;
         text += 64) {
        struct wp_csv_block block = wp_block_at(text);
        if (_mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8('"' + 1),
                                                   _mm256_min_epi8(block.low, block.high))))
            break;
        copy_block(text, wp_equal_bytes(block, ','), suffixes_of(text, block), space, &at);
    }
    *progress = at;
}

/*
 * Gives each of four fields a 64-bit lane with its digits, the last first. The lanes are in the
 * order 0, 2, 1, 3. A byte is above 9 if the field is anything but 1 to 8 digits.
 */
WP_AVX2 WP_ALWAYS_INLINE __m256i four_fields(const struct wp_csv_tail *tails)
{
    const __m256i backwards = _mm256_set_epi64x(0x08090a0b0c0d0e0f, 0x0001020304050607,
                                                0x08090a0b0c0d0e0f, 0x0001020304050607);
    __m256i first = _mm256_loadu_si256((const void *)tails);
    __m256i second = _mm256_loadu_si256((const void *)(tails + 2));
    __m256i bytes = _mm256_shuffle_epi8(_mm256_unpackhi_epi64(first, second), backwards);
    /* The last byte is never taken for a comma, so that an empty field has a false digit. */
    __m256i commas = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi64x(0x2c2c2c2c2c2c2c0a));
    __m256i own = _mm256_andnot_si256(commas, _mm256_add_epi64(commas, _mm256_set1_epi64x(-1)));
    /* An eighth digit is spoilt unless a comma stands before it. */
    __m256i spoilt = _mm256_andnot_si256(
        _mm256_cmpeq_epi8(_mm256_unpacklo_epi64(first, second), _mm256_set1_epi8(',')),
        _mm256_set1_epi64x(INT64_MIN));
    return _mm256_and_si256(
        own, _mm256_or_si256(spoilt, _mm256_xor_si256(bytes, _mm256_set1_epi8('0'))));
}

WP_AVX2 WP_ALWAYS_INLINE __m256i four_digits(__m256i digits)
{
    return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x0a01)),
                             _mm256_set1_epi32(0x00640001));
}

WP_AVX2 WP_ALWAYS_INLINE __m256i eight_numbers(__m256i first, __m256i second)
{
    __m256i numbers =
        _mm256_madd_epi16(_mm256_packus_epi32(four_digits(first), four_digits(second)),
                          _mm256_set1_epi32(0x27100001));
    return _mm256_permutevar8x32_epi32(numbers, _mm256_set_epi32(7, 3, 6, 2, 5, 1, 4, 0));
}

WP_AVX2 WP_ALWAYS_INLINE unsigned plain_lanes(__m256i digits)
{
    __m256i is_plain =
        _mm256_cmpeq_epi64(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)), _mm256_setzero_si256());
    return (unsigned)_mm256_movemask_pd(
        _mm256_castsi256_pd(_mm256_permute4x64_epi64(is_plain, 0xd8)));
}

/* Stores those of four numbers that are in `lanes`, and returns the place after them. */
WP_AVX2 WP_ALWAYS_INLINE uint32_t *store_some(uint32_t *values, __m128i numbers, unsigned lanes)
{
    static const uint32_t to_front[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    _mm_storeu_ps((void *)values,
                  _mm_permutevar_ps(_mm_castsi128_ps(numbers),
                                    _mm_loadu_si128((const void *)to_front[lanes])));
    return values + __builtin_popcount(lanes);
}

/* Reads the group's fields that are in `lanes`, and returns those of them that are not plain. */
WP_AVX2 WP_ALWAYS_INLINE unsigned read_group(const struct wp_csv_tail *tails, unsigned lanes,
                                             uint32_t *values)
{
    __m256i digits[] = {four_fields(tails), four_fields(tails + 4), four_fields(tails + 8),
                        four_fields(tails + 12)};
    __m256i low = eight_numbers(digits[0], digits[1]);
    __m256i high = eight_numbers(digits[2], digits[3]);
    if (lanes == UINT16_MAX) {
        _mm256_storeu_si256((void *)values, low);
        _mm256_storeu_si256((void *)(values + 8), high);
    } else {
        values = store_some(values, _mm256_castsi256_si128(low), lanes & 15);
        values = store_some(values, _mm256_extracti128_si256(low, 1), lanes >> 4 & 15);
        values = store_some(values, _mm256_castsi256_si128(high), lanes >> 8 & 15);
        (void)store_some(values, _mm256_extracti128_si256(high, 1), lanes >> 12);
    }
    __m256i most = _mm256_max_epu8(_mm256_max_epu8(digits[0], digits[1]),
                                   _mm256_max_epu8(digits[2], digits[3]));
    if (!_mm256_movemask_epi8(_mm256_adds_epu8(most, _mm256_set1_epi8(127 - 9))))
        return 0;
    return lanes & ~(plain_lanes(digits[0]) | plain_lanes(digits[1]) << 4 |
                     plain_lanes(digits[2]) << 8 | plain_lanes(digits[3]) << 12);
}

/* Reads the first groups of the copies, and moves the group after them to the front. */
WP_AVX2 static void read_groups(const struct wp_csv_columns *columns, size_t count,
                                struct wp_csv_sweep_space *restrict space, struct progress *at,
                                uint32_t *restrict values)
{
    const struct wp_csv_tail *tails = space->tails;
    const uint16_t *numeric = columns->numeric;
    size_t index = at->value_count;
    for (size_t group = at->group, end = group + count; group < end; group++, tails += GROUP) {
        unsigned lanes = numeric[group];
        space->left_over[group] = (uint16_t)(lanes ? read_group(tails, lanes, values + index) : 0);
        space->value_index[group] = (uint16_t)index;
        index += (size_t)__builtin_popcount(lanes);
    }
    memmove(space->tails, tails, GROUP * sizeof *tails);
    at->group += count;
    at->value_count = index;
    at->tail_count %= GROUP;
}

/* Returns false for a line that needs the general path. */
WP_AVX2 static bool read_line(const char *text, const struct wp_csv_columns *columns,
                              struct wp_csv_sweep_space *space, uint32_t *values)
{
    struct wp_carry carry = {0};
    struct progress at = {0};
    for (bool is_over = false; !is_over;) {
        if (at.block == WP_CSV_SWEPT_BLOCKS)
            return false;
        if (!(carry.inside | carry.after_closing))
            copy_plain_blocks(text, space, &at);
        if (at.tail_count < WP_CSV_TAILS) {
            const char *start = text + at.block * 64;
            struct wp_csv_block block = wp_block_at(start);
            struct wp_marks marks = {wp_equal_bytes(block, ','), wp_equal_bytes(block, '"'),
                                     wp_equal_bytes(block, '\n')};
            carry.after_separator = at.block > 0 ? space->block_ends[at.block - 1] >> 63 : 1;
            uint64_t ends = wp_field_ends(marks, &carry);
            copy_block(start, ends, suffixes_of(start, block) & ends >> 2, space, &at);
            is_over = marks.breaks != 0;
        }
        if (at.group * GROUP + at.tail_count > columns->count)
            return false;
        if (is_over || at.tail_count >= WP_CSV_TAILS)
            read_groups(columns, (at.tail_count + (is_over ? GROUP - 1 : 0)) / GROUP, space, &at,
                        values);
    }
    wp_csv_end_blocks(space, at.block);
    /* No comma stands before the first field. */
    space->left_over[0] |= columns->numeric[0] & 1;
    return !carry.doubts && at.field_count == columns->count;
}

/* Reads up to nine digits, with any number of zeros after a point. */
static bool read_odd_field(const char *text, const char *end, uint32_t *value)
{
    const char *at = text;
    for (*value = 0; at < end && at < text + 9 && *at >= '0' && *at <= '9'; at++)
        *value = *value * 10 + (uint32_t)(*at - '0');
    if (at == text)
        return false;
    if (*at == '.')
        for (at++; *at == '0';)
            at++;
    return at == end;
}

WP_AVX2 static void read_odd_fields(struct wp_csv_line *line, const struct wp_csv_columns *columns,
                                    struct wp_csv_sweep_space *space,
                                    struct wp_csv_integers *integers)
{
    uint32_t *starts = line->starts;
    size_t block = 0;
    size_t last_start = 0; /* the last field whose start is known */
    for (size_t group = 0; group < (columns->count + GROUP - 1) / GROUP; group++) {
        unsigned left_over = space->left_over[group];
        for (unsigned wanted = left_over | columns->textual[group]; wanted; wanted &= wanted - 1) {
            unsigned lane = _tzcnt_u32(wanted);
            size_t field = GROUP * group + lane;
            if (field != last_start)
                wp_csv_locate_end(space, field - 1, &block, starts);
            wp_csv_locate_end(space, field, &block, starts);
            last_start = field + 1;
            if (!(left_over >> lane & 1))
                continue;
            uint32_t index = space->value_index[group] +
                             (uint32_t)__builtin_popcount(_bzhi_u32(columns->numeric[group], lane));
            space->odd_count++;
            if (!read_odd_field(line->text + starts[field], line->text + starts[field + 1] - 1,
                                &integers->values[index]))
                integers->left_over[integers->left_over_count++] = index;
        }
    }
    wp_csv_locate_end(space, line->count - 1, &block, starts);
}

bool wp_csv_sweep_avx2(struct wp_csv_line *line, const struct wp_csv_columns *columns,
                       struct wp_csv_sweep_space *space, struct wp_csv_integers *integers)
{
    if (!read_line(line->text, columns, space, integers->values))
        return false;
    wp_csv_start_swept_line(line, columns, integers);
    read_odd_fields(line, columns, space, integers);
    return true;
}

#endif
