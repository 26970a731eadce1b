#include "base/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/array.h"

void wp_accumulator_start(struct wp_accumulator *accumulator)
{
    for (size_t i = 0; i < WP_ACCUMULATOR_SLOTS; i++) {
        accumulator->count[i] = accumulator->sum[i] = 0;
        accumulator->min[i] = INFINITY;
        accumulator->max[i] = -INFINITY;
    }
}

/* As many slots as stay in registers. */
enum {
    FEW_SLOTS = 8
};

WP_ALWAYS_INLINE void add_to_slot(double value, double *count, double *sum, double *min,
                                  double *max)
{
    *count += isnan(value) ? 0.0 : 1.0;
    *sum += isnan(value) ? 0.0 : value;
    *min = value < *min ? value : *min;
    *max = value > *max ? value : *max;
}

WP_ALWAYS_INLINE void add_values_body(struct wp_accumulator *restrict all,
                                      const double *restrict values, size_t count)
{
    size_t whole = count - count % WP_ACCUMULATOR_SLOTS;
    for (size_t first = 0; first < WP_ACCUMULATOR_SLOTS; first += FEW_SLOTS)
        for (size_t at = 0; at < whole; at += WP_ACCUMULATOR_SLOTS)
#pragma GCC unroll 1
            for (size_t i = 0; i < FEW_SLOTS; i++)
                add_to_slot(values[at + first + i], &all->count[first + i], &all->sum[first + i],
                            &all->min[first + i], &all->max[first + i]);
    for (size_t i = 0; whole + i < count; i++)
        add_to_slot(values[whole + i], &all->count[i], &all->sum[i], &all->min[i], &all->max[i]);
}

WP_FOR_EACH_SIMD(add_values,
                 (struct wp_accumulator *restrict accumulator, const double *restrict values,
                  size_t count),
                 (accumulator, values, count))

void wp_accumulator_add(enum wp_simd simd, struct wp_accumulator *accumulator, const double *values,
                        size_t count)
{
    add_values(simd, accumulator, values, count);
}

struct wp_summary wp_accumulator_finish(const struct wp_accumulator *accumulator)
{
    struct wp_summary summary = {.min = INFINITY, .max = -INFINITY};
    for (size_t i = 0; i < WP_ACCUMULATOR_SLOTS; i++) {
        summary.count += (size_t)accumulator->count[i];
        summary.sum += accumulator->sum[i];
        summary.min = WP_MIN(summary.min, accumulator->min[i]);
        summary.max = WP_MAX(summary.max, accumulator->max[i]);
    }
    if (summary.count == 0)
        return (struct wp_summary){.sum = NAN, .mean = NAN, .min = NAN, .max = NAN};
    /* Rounding must not move the mean of equal values. */
    summary.mean = summary.min == summary.max ? summary.min : summary.sum / (double)summary.count;
    return summary;
}

struct wp_summary wp_summarize(enum wp_simd simd, const double *values, size_t count)
{
    struct wp_accumulator accumulator;
    wp_accumulator_start(&accumulator);
    wp_accumulator_add(simd, &accumulator, values, count);
    return wp_accumulator_finish(&accumulator);
}

double wp_standard_deviation(const double *values, size_t count, struct wp_summary summary)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            squares += (values[i] - summary.mean) * (values[i] - summary.mean);
    return summary.count < 2 ? NAN : sqrt(squares / (double)(summary.count - 1));
}

enum {
    FEW_VALUES = 24,
    BUCKET_BITS = 11,
    BUCKETS = 1 << BUCKET_BITS,
    RANKS = 6
};

/* These borrow the caller's scratch memory. */
typedef uint16_t __attribute__((may_alias)) bucket_number;
typedef double __attribute__((may_alias)) kept_value;

static const uint64_t SIGN = (uint64_t)1 << 63;

/* Returns an integer that sorts as the double does. */
WP_ALWAYS_INLINE uint64_t key_of(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 and 0 are one value */
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((0 - (bits >> 63)) | SIGN);
}

/* Some values between two bounds, and the ranks in their sorted order that are wanted. */
struct search {
    const kept_value *values; /* only those of the first search may be NaN */
    kept_value *own, *spare;  /* each has room for them; later searches have them in `own` */
    size_t count;
    double lowest, highest;
    size_t ranks[RANKS]; /* ascending */
    size_t rank_count;
    double *found;
};

static void select_by_sorting(const struct search *search)
{
    kept_value *sorted = search->own;
    for (size_t i = 0, count = 0; i < search->count; i++) {
        double value = search->values[i];
        if (isnan(value))
            continue;
        size_t at = count++;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    for (size_t i = 0; i < search->rank_count; i++)
        search->found[i] = sorted[search->ranks[i]] + 0.0;
}

static void find_bounds(struct search *search)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (size_t i = 0; i < search->count; i++) {
        lowest = WP_MIN(lowest, search->values[i]);
        highest = WP_MAX(highest, search->values[i]);
    }
    search->lowest = lowest;
    search->highest = highest;
}

/* NaN goes into a bucket after all others. */
WP_ALWAYS_INLINE void find_buckets_body(const kept_value *restrict values, size_t count,
                                        uint64_t lowest, int shift, bucket_number *restrict buckets)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bucket = (key_of(values[i]) - lowest) >> shift;
        buckets[i] = (uint16_t)(isnan(values[i]) ? BUCKETS : bucket);
    }
}

WP_FOR_EACH_SIMD(find_buckets,
                 (const kept_value *restrict values, size_t count, uint64_t lowest, int shift,
                  bucket_number *restrict buckets),
                 (values, count, lowest, shift, buckets))

WP_ALWAYS_INLINE void mark_wanted_body(const bucket_number *restrict buckets, size_t count,
                                       const uint16_t *restrict wanted, char *restrict marks)
{
    for (size_t i = 0; i < count; i++) {
        int is_wanted = 0;
        for (size_t r = 0; r < RANKS; r++)
            is_wanted |= buckets[i] == wanted[r];
        marks[i] = (char)is_wanted;
    }
}

WP_FOR_EACH_SIMD(mark_wanted,
                 (const bucket_number *restrict buckets, size_t count,
                  const uint16_t *restrict wanted, char *restrict marks),
                 (buckets, count, wanted, marks))

/* Moves the values of the wanted buckets, which are usually few, to `own`, and counts them. */
static size_t keep_wanted(enum wp_simd simd, const struct search *search,
                          const bucket_number *buckets, const uint16_t wanted[RANKS])
{
    char *marks = (char *)search->spare + search->count * sizeof *buckets;
    const char *end = marks + search->count;
    mark_wanted(simd, buckets, search->count, wanted, marks);
    size_t kept = 0;
    for (const char *at = marks; at < end && (*at || (at = memchr(at, 1, (size_t)(end - at))));
         at++)
        search->own[kept++] = search->values[at - marks];
    return kept;
}

/* Counts values by their leading bits, and moves the buckets that hold a rank to new searches. */
static size_t narrow_down(enum wp_simd simd, const struct search *search, struct search *narrower)
{
    const size_t count = search->count;
    int bits = WP_MIN(BUCKET_BITS, 64 - __builtin_clzll(count));
    uint64_t lowest = key_of(search->lowest);
    int shift = WP_MAX(64 - __builtin_clzll(key_of(search->highest) - lowest) - bits, 0);
    bucket_number *buckets = (bucket_number *)search->spare;
    uint32_t sizes[BUCKETS + 1];
    memset(sizes, 0, sizeof sizes[0] << bits);
    sizes[BUCKETS] = 0;
    find_buckets(simd, search->values, count, lowest, shift, buckets);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        sizes[buckets[i]]++;

    uint16_t wanted[RANKS];
    size_t made = 0;
    memset(wanted, 0xff, sizeof wanted);
    for (size_t r = 0, bucket = 0, before = 0, used = 0; r < search->rank_count; r++) {
        while (before + sizes[bucket] <= search->ranks[r])
            before += sizes[bucket++];
        if (made == 0 || wanted[made - 1] != bucket) {
            wanted[made] = (uint16_t)bucket;
            narrower[made++] = (struct search){.values = search->spare + used,
                                               .own = search->spare + used,
                                               .spare = search->own + used,
                                               .found = search->found + r};
            used += sizes[bucket];
        }
        narrower[made - 1].ranks[narrower[made - 1].rank_count++] = search->ranks[r] - before;
    }
    size_t kept = keep_wanted(simd, search, buckets, wanted);
    for (size_t i = 0; i < kept; i++) {
        size_t owner = 0;
        for (size_t m = 1; m < made; m++)
            owner += (key_of(search->own[i]) - lowest) >> shift >= wanted[m];
        narrower[owner].own[narrower[owner].count++] = search->own[i];
    }
    return made;
}

static void select_ranks(enum wp_simd simd, struct search all)
{
    struct search pending[RANKS] = {all}; /* each has a rank of its own */
    for (size_t count = 1; count > 0;) {
        struct search search = pending[--count];
        if (search.lowest == search.highest) {
            for (size_t i = 0; i < search.rank_count; i++)
                search.found[i] = search.lowest + 0.0;
        } else if (search.count <= FEW_VALUES) {
            select_by_sorting(&search);
        } else {
            for (size_t made = narrow_down(simd, &search, pending + count); made > 0; made--)
                find_bounds(&pending[count++]);
        }
    }
}

void wp_quartiles(enum wp_simd simd, const double *values, size_t count, struct wp_summary summary,
                  uint64_t *scratch, double quartiles[3])
{
    if (summary.count == 0 || summary.min == summary.max) {
        quartiles[0] = quartiles[1] = quartiles[2] = summary.min;
        return;
    }

    /* Each quartile lies between two neighbours. Among few values, neighbours are shared. */
    double found[RANKS] = {0};
    kept_value *room = (kept_value *)scratch;
    struct search search = {.values = values,
                            .own = room,
                            .spare = room + count,
                            .count = count,
                            .lowest = summary.min,
                            .highest = summary.max,
                            .found = found};
    size_t lower[3];
    for (size_t q = 0; q < 3; q++) {
        size_t rank = (summary.count - 1) * (q + 1) / 4;
        while (search.rank_count > 0 && search.ranks[search.rank_count - 1] >= rank)
            search.rank_count--;
        lower[q] = search.rank_count;
        search.ranks[search.rank_count++] = rank;
        search.ranks[search.rank_count++] = rank + 1;
    }
    select_ranks(simd, search);
    for (size_t q = 0; q < 3; q++) {
        double fraction = (double)((summary.count - 1) * (q + 1) % 4) / 4;
        double below = found[lower[q]];
        double above = found[lower[q] + 1];
        quartiles[q] = fraction == 0 || isinf(below) ? below : below + fraction * (above - below);
    }
}
