/*
 * The fast path for rows of thousands of counters, in two passes over one line.
 *
 * The first squeezes out the commas and the ".0"s, and notes where each field ends in
 * what is left. Sixteen fields then fit two registers, from which the second pass picks their
 * digits.
 */
#include "base/csv/sweep.h"

#include "base/csv/marks.h"

#if WP_X86

enum {
    NOT_A_DIGIT = 0xff
};

/* Marks each point and the zeros after it. `carry` says that such a run enters the next block. */
WP_AVX512 WP_ALWAYS_INLINE uint64_t zero_fractions(__m512i bytes, uint64_t *carry,
                                                   uint64_t *followers)
{
    uint64_t points = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('.'));
    uint64_t zeros = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('0'));
    /* Adding a bit to the start of a run of ones clears the run and sets the bit after it. */
    uint64_t sum = zeros + (points << 1 | *carry);
    uint64_t marked = points | (zeros & ~sum);
    *followers = sum & ~zeros;
    *carry = marked >> 63;
    return marked;
}

struct progress {
    size_t block, digit_count, field_count;
    uint64_t fraction_carry;
};

WP_AVX512 WP_ALWAYS_INLINE void note_ends(__m512i offsets, size_t found, size_t base, uint16_t *out)
{
    __m256i bases = _mm256_set1_epi16((short)base);
    for (size_t done = 0;; offsets = _mm512_alignr_epi32(offsets, offsets, 4)) {
        _mm256_storeu_si256(
            (void *)(out + done),
            _mm256_add_epi16(bases, _mm256_cvtepu8_epi16(_mm512_castsi512_si128(offsets))));
        done += 16;
        if (__builtin_expect(done >= found, 1))
            break;
    }
}

WP_AVX512 WP_ALWAYS_INLINE void squeeze_block(__m512i bytes, uint64_t ends,
                                              struct wp_csv_sweep_space *space, struct progress *at)
{
    __m512i digits = _mm512_sub_epi8(bytes, _mm512_set1_epi8('0'));
    uint64_t followers;
    uint64_t counted = ~zero_fractions(bytes, &at->fraction_carry, &followers);
    uint64_t spoilt = followers & ~ends; /* the 5 of 1.05, which must not read as 15 */
    if (__builtin_expect(spoilt != 0, 0)) {
        digits = _mm512_mask_mov_epi8(digits, spoilt, _mm512_set1_epi8((char)NOT_A_DIGIT));
        counted |= spoilt;
    }
    uint64_t kept = counted ^ ends;
    _mm512_storeu_si512(space->digits + at->digit_count,
                        _mm512_mask_compress_epi8(digits, kept, digits));

    /* The nth end stands after n - 1 others, which are not kept either. */
    __m512i offsets = _mm512_mask_compress_epi8(bytes, _pext_u64(ends, counted), wp_one_to_64());
    size_t found = (size_t)__builtin_popcountll(ends);
    note_ends(_mm512_sub_epi8(offsets, wp_one_to_64()), found, at->digit_count,
              space->digit_ends + 1 + at->field_count);
    at->digit_count += (size_t)__builtin_popcountll(kept);
    at->field_count += found;
    space->block_ends[at->block] = ends;
    space->fields_through[at->block++] = (uint32_t)at->field_count;
}

/* Goes on for as long as there is no quote and no line break: both sort below every digit. */
WP_AVX512 __attribute__((noinline)) static void
squeeze_plain_blocks(const char *text, struct wp_csv_sweep_space *space, struct progress *progress)
{
    struct progress at = *progress;
    for (text += at.block * 64; at.block < WP_CSV_SWEPT_BLOCKS - 1; text += 64) {
        __m512i bytes = _mm512_loadu_si512(text);
        if (_mm512_cmple_epu8_mask(bytes, _mm512_set1_epi8('"')))
            break;
        squeeze_block(bytes, _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(',')), space, &at);
    }
    *progress = at;
}

/* Repeats the last block's count, so that a search needs no other end. */
static void end_blocks(struct wp_csv_sweep_space *space, size_t count)
{
    for (size_t i = 0; i < 8; i++)
        space->fields_through[count + i] = space->fields_through[count - 1];
}

/* Sets where the field after `field` starts. `block` is where to search from, and is moved on. */
WP_AVX512 WP_ALWAYS_INLINE void locate_end(const struct wp_csv_sweep_space *space, size_t field,
                                           size_t *block, uint32_t *starts)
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

/* Gives the number of fields, or 0 for a line that needs the general path. */
WP_AVX512 static size_t squeeze(const char *text, struct wp_csv_sweep_space *space)
{
    struct wp_carry carry = {0};
    struct progress at = {0};
    space->digit_ends[0] = 0;
    while (at.block < WP_CSV_SWEPT_BLOCKS) {
        if (!(carry.inside | carry.after_closing))
            squeeze_plain_blocks(text, space, &at);
        __m512i bytes = _mm512_loadu_si512(text + at.block * 64);
        struct wp_marks marks = wp_marks_avx512(bytes, ',');
        carry.after_separator = at.block > 0 ? space->block_ends[at.block - 1] >> 63 : 1;
        squeeze_block(bytes, wp_field_ends(marks, &carry), space, &at);
        if (marks.breaks) {
            end_blocks(space, at.block);
            return carry.doubts || at.digit_count > UINT16_MAX ? 0 : at.field_count;
        }
    }
    return 0;
}

WP_AVX512 WP_ALWAYS_INLINE __m512i four_digits(__m512i digits)
{
    return _mm512_madd_epi16(_mm512_maddubs_epi16(digits, _mm512_set1_epi16(0x010a)),
                             _mm512_set1_epi32(0x00010064));
}

/* Reads the 16 fields between 17 ends, and says which of them were plain. */
WP_AVX512 WP_ALWAYS_INLINE __m512i sixteen_fields(const uint8_t *digits, const uint16_t *ends,
                                                  __mmask16 *is_plain)
{
    /* Gives each field four bytes that all hold the low byte of its 16-bit number. */
    const __m512i spread =
        _mm512_mullo_epi32(_mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
                           _mm512_set1_epi32(0x02020202));
    __m512i front = _mm512_loadu_si512(digits + ends[0]);
    __m512i back = _mm512_loadu_si512(digits + ends[0] + 64);
    __m256i base = _mm256_set1_epi16((short)ends[0]);
    __m256i begin = _mm256_sub_epi16(_mm256_loadu_si256((const void *)ends), base);
    __m256i end = _mm256_sub_epi16(_mm256_loadu_si256((const void *)(ends + 1)), base);
    __m256i size_less_one = _mm256_sub_epi16(_mm256_sub_epi16(end, begin), _mm256_set1_epi16(1));
    __mmask16 fits = _mm256_mask_cmplt_epu16_mask(
        _mm256_cmple_epu16_mask(end, _mm256_set1_epi16(128)), size_less_one, _mm256_set1_epi16(8));

    __m512i first = _mm512_permutexvar_epi8(spread, _mm512_castsi256_si512(begin));
    __m512i last = _mm512_permutexvar_epi8(spread, _mm512_castsi256_si512(end));
    __m512i low_offsets = _mm512_add_epi8(last, _mm512_set1_epi32((int)0xfffefdfcU)); /* -4 to -1 */
    __m512i high_offsets =
        _mm512_add_epi8(last, _mm512_set1_epi32((int)0xfbfaf9f8U)); /* -8 to -5 */
    __m512i low = _mm512_maskz_permutex2var_epi8(_mm512_cmpge_epi8_mask(low_offsets, first), front,
                                                 low_offsets, back);
    __m512i high = _mm512_maskz_permutex2var_epi8(_mm512_cmpge_epi8_mask(high_offsets, first),
                                                  front, high_offsets, back);
    __m512i excess = _mm512_subs_epu8(_mm512_max_epu8(low, high), _mm512_set1_epi8(9));
    *is_plain = _mm512_mask_testn_epi32_mask(fits, excess, excess);
    return _mm512_add_epi32(_mm512_madd_epi16(four_digits(high), _mm512_set1_epi32(10000)),
                            four_digits(low));
}

/* No branch here depends on a field's text: one wrong guess would cost as much as five groups. */
WP_AVX512 static size_t read_groups(const struct wp_csv_columns *columns,
                                    struct wp_csv_sweep_space *restrict space,
                                    uint32_t *restrict values)
{
    const uint16_t *numeric = columns->numeric;
    size_t group_count = (columns->count + 15) / 16;
    size_t index = 0;
    for (size_t group = 0; group < group_count; group++) {
        __mmask16 lanes = numeric[group];
        __mmask16 is_plain = 0;
        if (lanes) {
            __m512i read = sixteen_fields(space->digits, space->digit_ends + 16 * group, &is_plain);
            _mm512_storeu_si512(values + index, _mm512_mask_compress_epi32(read, lanes, read));
        }
        space->left_over[group] = (uint16_t)(lanes & ~is_plain);
        space->value_index[group] = (uint16_t)index;
        index += (size_t)__builtin_popcount(lanes);
    }
    return group_count;
}

/* Reads a number of nine digits, or one that lay beyond its group's two registers. */
static bool read_long_field(const struct wp_csv_sweep_space *space, size_t field, uint32_t *value)
{
    size_t begin = space->digit_ends[field];
    size_t end = space->digit_ends[field + 1];
    bool is_plain = end - begin - 1 < 9;
    uint32_t sum = 0;
    for (size_t at = begin; is_plain && at < end; at++) {
        is_plain = space->digits[at] <= 9;
        sum = sum * 10 + space->digits[at];
    }
    *value = sum;
    return is_plain;
}

WP_AVX512 static void read_fields(struct wp_csv_line *line, const struct wp_csv_columns *columns,
                                  struct wp_csv_sweep_space *space,
                                  struct wp_csv_integers *integers)
{
    size_t group_count = read_groups(columns, space, integers->values);
    size_t block = 0;
    size_t last_start = 0; /* the last field whose start is known */
    for (size_t group = 0; group < group_count; group++) {
        unsigned left_over = space->left_over[group];
        unsigned textual = columns->textual[group];
        for (unsigned wanted = left_over | textual; wanted; wanted &= wanted - 1) {
            unsigned lane = _tzcnt_u32(wanted);
            size_t field = 16 * group + lane;
            uint32_t index = space->value_index[group] +
                             (uint32_t)__builtin_popcount(_bzhi_u32(columns->numeric[group], lane));
            if (left_over >> lane & 1 && !read_long_field(space, field, &integers->values[index]))
                integers->left_over[integers->left_over_count++] = index;
            else if (!(textual >> lane & 1))
                continue;
            if (field != last_start)
                locate_end(space, field - 1, &block, line->starts);
            locate_end(space, field, &block, line->starts);
            last_start = field + 1;
        }
    }
    locate_end(space, line->count - 1, &block, line->starts);
}

#endif

bool wp_csv_sweep(enum wp_simd simd, struct wp_csv_line *line, const struct wp_csv_columns *columns,
                  struct wp_csv_sweep_space *space, struct wp_csv_integers *integers)
{
#if WP_X86
    if (simd != WP_SIMD_AVX512 || squeeze(line->text, space) != columns->count)
        return false;
    line->count = columns->count;
    line->open_quote = false;
    line->starts[0] = 0;
    integers->left_over_count = 0;
    read_fields(line, columns, space, integers);
    return true;
#else
    (void)simd, (void)line, (void)columns, (void)space, (void)integers;
    return false;
#endif
}
