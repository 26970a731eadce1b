#include "base/csv/split.h"

#include "base/array.h"
#include "base/csv/bit_places.h"
#include "base/csv/marks.h"

static bool ends_field(const char *text, size_t at, char separator)
{
    while (text[at] == ' ' || text[at] == '\r')
        at++;
    return text[at] == separator || text[at] == '\n';
}

/* Moves from an opening quote to just past the closing one, or to the line break if it has none. */
static size_t skip_quoted(struct wp_csv_line *line, size_t at, char separator)
{
    const char *text = line->text;
    for (at++; text[at] != '\n'; at++) {
        if (text[at] != '"')
            continue;
        if (text[at + 1] == '"')
            at++;
        else if (ends_field(text, at + 1, separator))
            return at + 1;
    }
    line->open_quote = true;
    return at;
}

/* This defines the syntax: the vector paths hand it every line that they doubt. */
static void split_portable(char separator, struct wp_csv_line *line)
{
    const char *text = line->text;
    size_t count = 0;
    size_t at = 0;
    do {
        while (text[at] == ' ')
            at++;
        if (text[at] == '"')
            at = skip_quoted(line, at, separator);
        while (text[at] != separator && text[at] != '\n')
            at++;
        line->starts[++count] = (uint32_t)++at;
    } while (text[at - 1] != '\n' && count <= WP_CSV_MAX_COLUMNS);
    line->count = count;
}

#if WP_X86

enum {
    MANY_FIELDS = 32 /* what follows so many is likely to be counters */
};

/* Where the starts of the next 64 bytes go, and the offset of their second byte. */
struct found {
    uint32_t *out;
    __m256i base;
};

WP_AVX2 WP_ALWAYS_INLINE void put_pieces(const uint64_t *places, uint64_t ends, int bits,
                                         struct found *found)
{
#pragma GCC unroll 8
    for (int at = 0; at < 64; at += bits) {
        found->out =
            wp_put_places(places, ends >> at & ((1U << bits) - 1), found->base, found->out);
        found->base = _mm256_add_epi32(found->base, _mm256_set1_epi32(WP_MIN(bits, 64 - at)));
    }
}

/* Only empty fields can put more than eight ends into a whole piece. */
WP_AVX2 WP_ALWAYS_INLINE void put_starts(const uint64_t *places, uint64_t ends, struct found *found)
{
    if (__builtin_expect((ends & ends >> 1) != 0, 0))
        put_pieces(places, ends, 8, found);
    else
        put_pieces(places, ends, WP_PLACED_BITS, found);
}

/* Quotes and line breaks sort below all that a number is made of. */
WP_AVX2 WP_ALWAYS_INLINE bool is_plain(struct wp_csv_block block)
{
    return !_mm256_movemask_epi8(
        _mm256_cmpgt_epi8(_mm256_set1_epi8('"' + 1), _mm256_min_epi8(block.low, block.high)));
}

/* Returns the first block that is not plain. Looking at it a turn ahead hides the wait for it. */
WP_AVX2 WP_ALWAYS_INLINE const char *split_plain_blocks(const char *text, char separator,
                                                        const uint32_t *limit, struct found *found)
{
    const uint64_t *places = wp_bit_places();
    uint64_t ends = wp_equal_bytes(wp_block_at(text), separator);
    for (bool goes_on = is_plain(wp_block_at(text)); goes_on && found->out <= limit;) {
        text += 64;
        struct wp_csv_block next = wp_block_at(text);
        uint64_t next_ends = wp_equal_bytes(next, separator);
        goes_on = is_plain(next);
        put_starts(places, ends, found);
        ends = next_ends;
    }
    return text;
}

WP_AVX2 static bool split_avx2(char separator, struct wp_csv_line *line)
{
    const uint64_t *places = wp_bit_places();
    struct wp_carry carry = {.after_separator = 1};
    struct found found = {line->starts + 1, _mm256_set1_epi32(1)};
    const uint32_t *many = found.out + MANY_FIELDS;
    const uint32_t *limit = found.out + WP_CSV_MAX_COLUMNS;
    for (const char *text = line->text; found.out <= limit; text += 64) {
        if (found.out > many && !(carry.inside | carry.after_closing)) {
            text = split_plain_blocks(text, separator, limit, &found);
            carry.after_separator = text[-1] == separator;
        }
        struct wp_marks marks = wp_marks_avx2(wp_block_at(text), separator);
        put_starts(places, wp_field_ends(marks, &carry), &found);
        if (marks.breaks) {
            line->count = (size_t)(found.out - line->starts) - 1;
            return !carry.doubts && found.out <= limit;
        }
    }
    return false;
}

WP_AVX512 static bool split_avx512(char separator, struct wp_csv_line *line)
{
    const __m512i one_to_64 = wp_one_to_64();
    struct wp_carry carry = {.after_separator = 1};
    const char *text = line->text;
    uint32_t *out = line->starts + 1;
    const uint32_t *limit = out + WP_CSV_MAX_COLUMNS;
    for (__m512i base = _mm512_setzero_si512(); out <= limit; text += 64) {
        struct wp_marks marks = wp_marks_avx512(_mm512_loadu_si512(text), separator);
        uint64_t ends = wp_field_ends(marks, &carry);
        __m512i offsets = _mm512_mask_compress_epi8(one_to_64, ends, one_to_64);
        int count = __builtin_popcountll(ends);
        int done = 0;
        do {
            __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(offsets));
            _mm512_storeu_si512(out + done, _mm512_add_epi32(wide, base));
            offsets = _mm512_alignr_epi32(offsets, offsets, 4);
            done += 16;
        } while (done < count);
        out += count;
        base = _mm512_add_epi32(base, _mm512_set1_epi32(64));
        if (marks.breaks) {
            line->count = (size_t)(out - line->starts) - 1;
            return !carry.doubts && out <= limit;
        }
    }
    return false;
}

#endif

void wp_csv_split(enum wp_simd simd, char separator, struct wp_csv_line *line)
{
    line->starts[0] = 0;
    line->open_quote = false;
#if WP_X86
    if (simd == WP_SIMD_AVX512 && split_avx512(separator, line))
        return;
    if (simd == WP_SIMD_AVX2 && split_avx2(separator, line))
        return;
#else
    (void)simd;
#endif
    split_portable(separator, line);
}
