/*
 * Finds lines, and their fields from both ends inwards, as if no quotes hid a separator. This is
 * for rows whose one field of free text is compared with a known one afterwards.
 */
#ifndef WP_BASE_CSV_UNQUOTED_SPLIT_H
#define WP_BASE_CSV_UNQUOTED_SPLIT_H

#include "base/array.h"
#include "base/csv/marks.h"
#include "base/csv/split.h"
#include "base/span.h"

#if WP_X86

/*
 * Finds up to `max_count` whole lines, and returns their number. Line i runs from bounds[i] to
 * bounds[i + 1]. `bounds` must hold max_count + 1 entries. So many breaks must follow the text,
 * as up to 64 do in a cursor's window.
 */
WP_AVX2 WP_ALWAYS_INLINE size_t wp_csv_find_lines(struct wp_span text, size_t max_count,
                                                  uint32_t *bounds)
{
    uint32_t *last = bounds;
    const uint32_t *limit = bounds + max_count;
    bounds[0] = 0;
    for (size_t after = 1; last < limit; after += 64) {
        uint64_t breaks = wp_equal_bytes(wp_block_at(text.data + after - 1), '\n');
        /* Whether a block holds a break cannot be foreseen, so that takes no branch. */
        size_t found = (size_t)__builtin_popcountll(breaks);
        if (__builtin_expect(found <= 1, 1)) {
            last[1] = (uint32_t)(after + _tzcnt_u64(breaks));
            last += found;
            continue;
        }
        for (; breaks && last < limit; breaks = _blsr_u64(breaks))
            *++last = (uint32_t)(after + _tzcnt_u64(breaks));
    }
    size_t count = (size_t)(last - bounds);
    while (bounds[count] > text.size)
        count--;
    return count;
}

WP_AVX2 WP_ALWAYS_INLINE __m256i wp_reversed(__m256i bytes)
{
    const __m256i order = _mm256_set_epi64x(0x0001020304050607, 0x08090a0b0c0d0e0f,
                                            0x0001020304050607, 0x08090a0b0c0d0e0f);
    return _mm256_permute4x64_epi64(_mm256_shuffle_epi8(bytes, order), 0x4e);
}

enum {
    WP_CSV_SPARE_STARTS = 5,
    WP_CSV_AT_ONCE = 4 /* writing a few starts too many is cheaper than a branch for each */
};

/*
 * Puts the first `wanted` separators from `at` on, or from `at` back if `step` is -1, into `out`,
 * each as the start of the field after it. False if the line has too few. Going back, it writes
 * a few more below. `out` is volatile because plain stores beat assembling a vector.
 */
WP_AVX2 WP_ALWAYS_INLINE bool wp_csv_take_starts(struct wp_span line, char separator, int32_t at,
                                                 int step, size_t wanted, volatile uint32_t *out)
{
    for (size_t done = 0; done < wanted; at += 64 * step) {
        if ((size_t)at > line.size)
            return false;
        struct wp_csv_block block = wp_block_at(line.data + at - (step < 0 ? 64 : 0));
        if (step < 0)
            block = (struct wp_csv_block){wp_reversed(block.high), wp_reversed(block.low)};
        uint64_t ends = wp_equal_bytes(block, separator);
        size_t next = WP_MIN(wanted, done + (size_t)__builtin_popcountll(ends));
        size_t at_once = step < 0 ? WP_CSV_AT_ONCE : 1;
        for (; done < next; done += at_once) {
#pragma GCC unroll 4
            for (size_t i = done; i < done + at_once; i++, ends = _blsr_u64(ends))
                out[step * (ptrdiff_t)i] =
                    (uint32_t)(at + (step > 0) + step * (int32_t)_tzcnt_u64(ends));
        }
        done = next;
    }
    return true;
}

/*
 * Returns the starts of a line of `count` fields, of which only field `wide` may hold separators.
 * They are as in struct wp_csv_line, but end before a carriage return. They lie in `scratch`, which
 * must hold `count` + WP_CSV_SPARE_STARTS. Returns NULL if there are too few fields.
 */
WP_AVX2 WP_ALWAYS_INLINE const uint32_t *wp_csv_split_around(struct wp_span line, char separator,
                                                             size_t count, size_t wide,
                                                             uint32_t *scratch)
{
    uint32_t *starts = scratch + WP_CSV_AT_ONCE;
    if (!wp_csv_take_starts(line, separator, (int32_t)line.size, -1, count - wide - 1,
                            starts + count - 1) ||
        !wp_csv_take_starts(line, separator, 0, 1, wide, starts + 1))
        return NULL;
    starts[0] = 0;
    starts[count] = (uint32_t)line.size - (line.data[line.size - 2] == '\r' ? 1 : 0);
    return (int32_t)starts[wide] < (int32_t)starts[wide + 1] ? starts : NULL;
}

/*
 * Two runs of a line's fields are only wanted as a whole: one around the wide field, and a tail.
 * The fields before and between them mostly keep their widths from line to line. So one line's
 * starts serve the next, if each of three stretches is moved as a whole.
 *
 * The caller must know each run for whole fields. Outside the runs, a line is outlined only if
 * wp_csv_split would find the same fields.
 */
struct wp_csv_outline {
    const uint32_t *starts; /* those inside the two runs mean nothing */
    uint32_t shifts[3];     /* by wp_csv_stretch_of: what to add to the starts; the sum may wrap */
};

/* The text of some of 64 bytes, in which any digit may stand for another. */
struct wp_csv_pattern {
    __m256i least[2], leeway[2];
};

/* Takes the bytes from `first` up to `end`. */
WP_AVX2 WP_ALWAYS_INLINE struct wp_csv_pattern wp_csv_pattern_at(const char *text, int first,
                                                                 int end)
{
    struct wp_csv_pattern pattern;
    __m256i places = _mm256_set_epi64x(0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908,
                                       0x0706050403020100);
    for (size_t half = 0; half < 2;
         half++, places = _mm256_add_epi8(places, _mm256_set1_epi8(32))) {
        const __m256i nine = _mm256_set1_epi8(9);
        __m256i bytes = _mm256_loadu_si256((const void *)(text + 32 * half));
        __m256i values = _mm256_sub_epi8(bytes, _mm256_set1_epi8('0'));
        __m256i is_digit = _mm256_cmpeq_epi8(_mm256_min_epu8(values, nine), values);
        __m256i is_outside =
            _mm256_or_si256(_mm256_cmpgt_epi8(_mm256_set1_epi8((char)first), places),
                            _mm256_cmpgt_epi8(places, _mm256_set1_epi8((char)(end - 1))));
        pattern.least[half] = _mm256_sub_epi8(bytes, _mm256_and_si256(values, is_digit));
        pattern.leeway[half] = _mm256_or_si256(_mm256_and_si256(nine, is_digit), is_outside);
    }
    return pattern;
}

/* Returns zeros if the text has the pattern. */
WP_AVX2 WP_ALWAYS_INLINE __m256i wp_csv_misfits(const char *text,
                                                const struct wp_csv_pattern *pattern)
{
    struct wp_csv_block block = wp_block_at(text);
    return _mm256_or_si256(
        _mm256_subs_epu8(_mm256_sub_epi8(block.low, pattern->least[0]), pattern->leeway[0]),
        _mm256_subs_epu8(_mm256_sub_epi8(block.high, pattern->least[1]), pattern->leeway[1]));
}

/*
 * Tells whether any quotes among some fields stand around a whole one, and hide no separator. The
 * last byte is what ends the last field.
 */
WP_AVX2 WP_ALWAYS_INLINE bool wp_csv_has_idle_quotes(struct wp_span fields, char separator)
{
    struct wp_carry carry = {.after_separator = 1};
    for (size_t at = 0; at < fields.size; at += 64) {
        size_t left = fields.size - at;
        struct wp_marks marks = wp_marks_avx2(wp_block_at(fields.data + at), separator);
        uint64_t last = left <= 64 ? (uint64_t)1 << (left - 1) : 0;
        marks = (struct wp_marks){.separators = (marks.separators & (last - 1)) | last,
                                  .quotes = marks.quotes & (last - 1)};
        if (wp_field_ends(marks, &carry) != marks.separators)
            return false;
    }
    return !carry.doubts;
}

struct wp_csv_outliner {
    char separator;
    size_t count, wide;
    size_t run, run_end; /* the fields around the wide one */
    size_t tail;         /* its first field; `count` if there is none */

    /* Of the last line that was split: its fields before and between the runs. */
    const uint32_t *starts; /* NULL at first */
    struct wp_csv_pattern front, middle;
};

static inline size_t wp_csv_stretch_of(const struct wp_csv_outliner *outliner, size_t field)
{
    return (size_t)(field > outliner->wide) + (size_t)(field > outliner->tail);
}

/*
 * Outlines the line from `at` to `next` in the text. Returns false if more than digits differ,
 * outside the runs, from the last line that was split.
 */
WP_AVX2 WP_ALWAYS_INLINE bool wp_csv_outline_alike(const struct wp_csv_outliner *outliner,
                                                   const char *text, uint32_t at, uint32_t next,
                                                   struct wp_csv_outline *outline)
{
    struct wp_span line = {text + at, next - at};
    const uint32_t *starts = outliner->starts;
    if (!starts)
        return false;
    const char *end = line.data + line.size - (line.data[line.size - 2] == '\r' ? 1 : 0);
    const char *tail = end;
    if (outliner->tail < outliner->count) {
        uint64_t last = wp_equal_bytes(wp_block_at(end - 64), outliner->separator);
        size_t before = (size_t)__builtin_popcountll(last) - (outliner->count - outliner->tail);
        if (before >= 64)
            return false;
        tail += (ptrdiff_t)_tzcnt_u64(_pdep_u64((uint64_t)1 << before, last)) - 63;
    }
    ptrdiff_t shift = tail - line.data - starts[outliner->tail];
    __m256i misfits = _mm256_or_si256(wp_csv_misfits(line.data, &outliner->front),
                                      wp_csv_misfits(tail - 64, &outliner->middle));
    if (!_mm256_testz_si256(misfits, misfits) ||
        starts[outliner->run_end] + shift <= starts[outliner->run])
        return false;
    *outline = (struct wp_csv_outline){
        starts, {at, at + (uint32_t)shift, (uint32_t)(end - text) - starts[outliner->count]}};
    return true;
}

/* Splits the line as wp_csv_split_around does. `scratch` must last as long as later outlines. */
WP_AVX2 WP_ALWAYS_INLINE bool wp_csv_outline_anew(struct wp_csv_outliner *outliner,
                                                  const char *text, uint32_t at, uint32_t next,
                                                  uint32_t *scratch, struct wp_csv_outline *outline)
{
    struct wp_span line = {text + at, next - at};
    const uint32_t *starts =
        wp_csv_split_around(line, outliner->separator, outliner->count, outliner->wide, scratch);
    if (!starts)
        return false;
    struct wp_span front = {line.data, starts[outliner->run]};
    struct wp_span middle =
        wp_span_between(line.data + starts[outliner->run_end], line.data + starts[outliner->tail]);
    if (!wp_csv_has_idle_quotes(front, outliner->separator) ||
        !wp_csv_has_idle_quotes(middle, outliner->separator))
        return false;
    *outline = (struct wp_csv_outline){starts, {at, at, at}};
    outliner->starts = front.size <= 64 && middle.size < 64 ? starts : NULL;
    if (!outliner->starts)
        return true;
    outliner->front = wp_csv_pattern_at(front.data, 0, (int)front.size);
    /* The separator that ends the run counts too. */
    outliner->middle = wp_csv_pattern_at(middle.data + middle.size - 64, 63 - (int)middle.size, 64);
    return true;
}

#endif
#endif
