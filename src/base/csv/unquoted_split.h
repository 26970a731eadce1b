/*
 * Finds lines, and their fields from both ends inwards, without regard to quotes. This is for rows
 * whose one field of free text is compared with a known one afterwards.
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
 * bounds[i + 1]. `bounds` must hold max_count + 2 entries.
 */
WP_AVX2 WP_ALWAYS_INLINE size_t wp_csv_find_lines(struct wp_span text, size_t max_count,
                                                  uint32_t *bounds)
{
    size_t count = 0;
    bounds[0] = 0;
    for (uint32_t after = 1; count < max_count && after <= text.size; after += 64) {
        uint64_t breaks = wp_equal_bytes(wp_block_at(text.data + after - 1), '\n');
        /* Whether a block holds a break cannot be foreseen, so that takes no branch. */
        bounds[count + 1] = after + (uint32_t)_tzcnt_u64(breaks);
        size_t found = (size_t)__builtin_popcountll(breaks);
        if (__builtin_expect(found <= 1, 1)) {
            count += found;
            continue;
        }
        for (; breaks && count < max_count; breaks = _blsr_u64(breaks))
            bounds[++count] = after + (uint32_t)_tzcnt_u64(breaks);
    }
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
 */
struct wp_csv_outline {
    const uint32_t *starts; /* those inside the two runs mean nothing */
    uint32_t shifts[3];     /* by wp_csv_stretch_of: what to add to the starts; the sum may wrap */
};

struct wp_csv_outliner {
    char separator;
    size_t count, wide;
    size_t run, run_end; /* the fields around the wide one */
    size_t tail;         /* its first field; `count` if there is none */

    /* Of the last line that was split: its separators in the first two stretches. */
    const uint32_t *starts; /* NULL at first */
    uint64_t front, front_extent, middle, middle_extent;
};

static inline size_t wp_csv_stretch_of(const struct wp_csv_outliner *outliner, size_t field)
{
    return (size_t)(field > outliner->wide) + (size_t)(field > outliner->tail);
}

/*
 * Outlines the line from `at` to `next` in the text. Returns false if its fields do not lie as
 * those of the last line that was split.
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
    uint64_t front = wp_equal_bytes(wp_block_at(line.data), outliner->separator);
    uint64_t middle = wp_equal_bytes(wp_block_at(tail - 64), outliner->separator);
    ptrdiff_t shift = tail - line.data - starts[outliner->tail];
    if (((front & outliner->front_extent) ^ outliner->front) |
            ((middle & outliner->middle_extent) ^ outliner->middle) ||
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
    *outline = (struct wp_csv_outline){starts, {at, at, at}};
    uint32_t front_size = starts[outliner->run];
    uint32_t middle_size = starts[outliner->tail] - starts[outliner->run_end] + 1;
    outliner->starts = front_size <= 64 && middle_size <= 64 ? starts : NULL;
    if (!outliner->starts)
        return true;
    outliner->front_extent = _bzhi_u64(UINT64_MAX, front_size);
    outliner->middle_extent = UINT64_MAX << (64 - middle_size);
    outliner->front =
        wp_equal_bytes(wp_block_at(line.data), outliner->separator) & outliner->front_extent;
    outliner->middle =
        wp_equal_bytes(wp_block_at(line.data + starts[outliner->tail] - 64), outliner->separator) &
        outliner->middle_extent;
    return true;
}

#endif
#endif
