#include "read/formats/counter_table/repeated_rows.h"

#include <assert.h>
#include <stdlib.h>

#include "base/csv/long_digits.h"
#include "base/csv/unquoted_split.h"

#if WP_X86
#include <immintrin.h>

enum {
    BUCKET_BITS = 12,
    WAYS = 4,
    SIZE_BITS = 20,
    CACHED_TEXT = 256 << 10,
    FETCHED_TEXT = 384,
    STEP = 128,
    GROUP = 64,
    GROUP_STARTS = 4096
};

_Static_assert(WP_FIELD_CORRELATION == WP_FIELD_ID + 1 && WP_FIELD_START == WP_FIELD_ID + 2 &&
                   WP_FIELD_END == WP_FIELD_ID + 3,
               "a row's own numbers are read together");

/* The texts that share a quick hash, the last learnt first. */
struct wp_likely_texts {
    uint32_t tags[WAYS]; /* more of a text's hash, and in the low bits its size; 0 for none */
    uint32_t sites[WAYS];
    const char *texts[WAYS]; /* among the common texts */
};

struct quick_hash {
    uint32_t sum, size;
};

WP_ALWAYS_INLINE uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

WP_ALWAYS_INLINE __m128i sixteen_at(const char *bytes)
{
    return _mm_loadu_si128((const void *)bytes);
}

WP_ALWAYS_INLINE struct quick_hash start_hash(const struct wp_counter_table *table)
{
    return (struct quick_hash){(uint32_t)table->layout, sizeof table->layout};
}

/* Digits differ only in their low four bits, so two words of them fit into one. */
WP_ALWAYS_INLINE uint64_t two_words_at(const char *bytes)
{
    return word_at(bytes) + (word_at(bytes + 8) << 4);
}

/* Hashes at most four words of a run of common columns. */
WP_AVX2 WP_ALWAYS_INLINE void hash_run(struct quick_hash *hash, struct wp_span run)
{
    uint64_t sum = hash->sum;
    if (__builtin_expect(run.size < 16, 0)) {
        sum = _mm_crc32_u64(sum, _bzhi_u64(word_at(run.data), 8 * run.size));
        sum = run.size > 8 ? _mm_crc32_u64(sum, word_at(run.data + run.size - 8)) : sum;
    } else {
        sum = _mm_crc32_u64(_mm_crc32_u64(sum, two_words_at(run.data)),
                            two_words_at(run.data + run.size - 16));
    }
    *hash = (struct quick_hash){(uint32_t)sum, hash->size + (uint32_t)run.size};
}

WP_ALWAYS_INLINE size_t bucket_of(struct quick_hash hash)
{
    return ((uint64_t)hash.sum + hash.size) * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS);
}

/* No text that is kept has the tag 1, so one that is too long for a tag is never found. */
WP_ALWAYS_INLINE uint32_t tag_of(struct quick_hash hash)
{
    return hash.size >> SIZE_BITS ? 1 : hash.sum << SIZE_BITS | hash.size;
}

WP_ALWAYS_INLINE struct wp_span run_in(const struct wp_csv_line *line, struct wp_column_run run)
{
    return wp_span_between(line->text + line->starts[run.first],
                           line->text + line->starts[run.end]);
}

WP_AVX2 WP_ALWAYS_INLINE struct quick_hash hash_line(const struct wp_counter_table *table,
                                                     const struct wp_csv_line *line)
{
    struct quick_hash hash = start_hash(table);
    for (size_t r = 0; r < table->common_run_count; r++)
        hash_run(&hash, run_in(line, table->common_runs[r]));
    return hash;
}

/* Returns the runs of the text that a hash stands for, and gives its site; or returns NULL. */
WP_AVX2 WP_ALWAYS_INLINE const char *likely_text(const struct wp_likely_texts *likely,
                                                 uint64_t layout, struct quick_hash hash,
                                                 uint64_t *site)
{
    const struct wp_likely_texts *bucket = &likely[bucket_of(hash)];
    unsigned found = (unsigned)_mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(
        sixteen_at((const char *)bucket->tags), _mm_set1_epi32((int)tag_of(hash)))));
    if (!found || word_at(bucket->texts[_tzcnt_u32(found)]) != layout)
        return NULL;
    *site = bucket->sites[_tzcnt_u32(found)];
    return bucket->texts[_tzcnt_u32(found)] + sizeof layout;
}

WP_AVX2 static wp_status learn_row(const struct wp_counter_table *table,
                                   struct wp_table_worker *worker, uint32_t text,
                                   struct wp_error *err)
{
    if (!worker->likely_texts)
        worker->likely_texts = calloc((size_t)1 << BUCKET_BITS, sizeof *worker->likely_texts);
    WP_TRY_ALLOC(worker->likely_texts, err);
    struct quick_hash hash = hash_line(table, &worker->cursor.row);
    uint32_t tag = tag_of(hash);
    struct wp_likely_texts *bucket = &worker->likely_texts[bucket_of(hash)];
    const char *known = wp_intern_text(&worker->common_texts, text);
    size_t way = 0;
    while (way < WAYS - 1 && bucket->tags[way] != tag)
        way++;
    for (; tag != 1 && way > 0; way--) {
        bucket->tags[way] = bucket->tags[way - 1];
        bucket->sites[way] = bucket->sites[way - 1];
        bucket->texts[way] = bucket->texts[way - 1];
    }
    if (tag != 1) {
        bucket->tags[0] = tag;
        bucket->sites[0] = worker->site_of_text.items[text];
        bucket->texts[0] = known;
    }
    return WP_OK;
}

wp_status wp_table_learn_row(const struct wp_counter_table *table, struct wp_table_worker *worker,
                             uint32_t text, struct wp_error *err)
{
    /* The same text need not be mended in another row. */
    if (table->csv->simd == WP_SIMD_PORTABLE || worker->cursor.is_mended)
        return WP_OK;
    return learn_row(table, worker, text, err);
}

/*
 * Rows that go through each step together. A step is short, so the processor works on several rows
 * at once, and what it needs of the table stays in registers. It lowers `count` to the first row
 * that it doubts.
 */
#define STEP_OF_GROUP WP_AVX2 __attribute__((noinline)) static

struct group {
    size_t count;
    const char *text;
    struct wp_csv_outliner outliner;
    struct wp_csv_outline rows[GROUP];
    struct quick_hash hashes[GROUP];
    const char *known[GROUP]; /* the part of the row's likely text that is yet to be compared */
    uint32_t bounds[GROUP + 2];
    struct wp_record *records;
    struct {
        struct place {
            uint32_t start, size;
        } places[GROUP]; /* in the text */
        bool are_short;  /* each fits one vector */
    } runs[WP_FIELD_ID];
};

/* Some neighbouring columns, and the stretches of their two ends. */
struct columns {
    size_t first, end, first_stretch, end_stretch;
};

static struct columns columns_of(const struct group *group, size_t first, size_t end)
{
    return (struct columns){first, end, wp_csv_stretch_of(&group->outliner, first),
                            wp_csv_stretch_of(&group->outliner, end)};
}

/* Returns the columns' text, with the separator after them. */
WP_ALWAYS_INLINE struct wp_span text_in(const char *text, const struct wp_csv_outline *row,
                                        struct columns columns)
{
    uint32_t start = row->starts[columns.first] + row->shifts[columns.first_stretch];
    uint32_t end = row->starts[columns.end] + row->shifts[columns.end_stretch];
    return (struct wp_span){text + start, end - start};
}

STEP_OF_GROUP void find_rows(const struct wp_csv_cursor *cursor, size_t limit, struct group *group)
{
    struct wp_span ahead = wp_csv_ahead(cursor);
    group->text = ahead.data;
    group->count = wp_csv_find_lines(ahead, limit, group->bounds);
    while (group->count > 0 && !wp_csv_is_in_part(cursor, group->bounds[group->count - 1]))
        group->count--;
}

STEP_OF_GROUP bool split_row(struct group *group, size_t row, uint32_t *scratch)
{
    return wp_csv_outline_anew(
        &group->outliner, group->text, group->bounds[row], group->bounds[row + 1],
        scratch + row * (group->outliner.count + WP_CSV_SPARE_STARTS), &group->rows[row]);
}

STEP_OF_GROUP void outline_rows(const struct wp_counter_table *table, uint32_t *scratch,
                                struct group *group)
{
    size_t columns = table->csv->column_count;
    size_t kernel = table->fields[WP_FIELD_KERNEL];
    struct wp_column_run last = table->common_runs[table->common_run_count - 1];
    const struct wp_column_run *run = table->common_runs;
    while (run->end <= kernel)
        run++;
    group->outliner = (struct wp_csv_outliner){
        .separator = table->csv->separator,
        .count = columns,
        .wide = kernel,
        .run = run->first,
        .run_end = run->end,
        .tail = last.end == columns && last.first > kernel ? last.first : columns};
    for (size_t i = 0, count = group->count; i < count;) {
        if (!split_row(group, i, scratch)) {
            group->count = i;
            return;
        }
        const struct wp_csv_outliner outliner = group->outliner;
        for (i++; i < count && wp_csv_outline_alike(&outliner, group->text, group->bounds[i],
                                                    group->bounds[i + 1], &group->rows[i]);)
            i++;
    }
}

STEP_OF_GROUP void hash_rows(const struct wp_counter_table *table, struct group *group)
{
    const char *text = group->text;
    size_t count = group->count;
    for (size_t i = 0; i < GROUP; i++)
        group->hashes[i] = start_hash(table);
    for (size_t r = 0; r < table->common_run_count; r++) {
        struct columns columns =
            columns_of(group, table->common_runs[r].first, table->common_runs[r].end);
        struct place *places = group->runs[r].places;
        size_t sizes = 0;
        for (size_t i = 0; i < count; i++) {
            struct wp_span run = text_in(text, &group->rows[i], columns);
            places[i] = (struct place){(uint32_t)(run.data - text), (uint32_t)run.size};
            sizes |= run.size - 1;
            hash_run(&group->hashes[i], run);
        }
        group->runs[r].are_short = sizes < 32;
    }
}

/* How a row's id, correlation id, start and end lie, which is the same for many rows. */
struct number_places {
    __m256i own[2]; /* the bytes of numbers 0 and 2, and of 1 and 3, among the 16 up to each end */
    const uint32_t *starts; /* of those rows */
    size_t stretches[4];
    uint32_t ends[4];
    bool are_short;
};

WP_AVX2 static void place_numbers(const struct columns columns[4], const uint32_t *starts,
                                  struct number_places *places)
{
    __m128i own[4];
    places->starts = starts;
    places->are_short = true;
    for (size_t n = 0; n < 4; n++) {
        uint32_t size = starts[columns[n].end] - starts[columns[n].first] - 1;
        places->stretches[n] = columns[n].end_stretch;
        places->ends[n] = starts[columns[n].end] - 1;
        places->are_short &= size - 1 < 16;
        own[n] = wp_last_bytes(WP_MIN(size, 16));
    }
    places->own[0] = _mm256_set_m128i(own[2], own[0]);
    places->own[1] = _mm256_set_m128i(own[3], own[1]);
}

/* Gives each byte of numbers `n` and `n` + 2 its value as a digit, and clears the bytes before. */
WP_AVX2 WP_ALWAYS_INLINE __m256i two_numbers(const char *text, const struct wp_csv_outline *row,
                                             const struct number_places *places, size_t n)
{
    uint32_t low = places->ends[n] + row->shifts[places->stretches[n]];
    uint32_t high = places->ends[n + 2] + row->shifts[places->stretches[n + 2]];
    __m256i bytes = _mm256_set_m128i(sixteen_at(text + high - 16), sixteen_at(text + low - 16));
    return _mm256_and_si256(_mm256_sub_epi8(bytes, _mm256_set1_epi8('0')), places->own[n]);
}

/* Parses the four numbers at once, if each is 1 to 16 digits. */
WP_AVX2 WP_ALWAYS_INLINE bool four_numbers(const char *text, const struct wp_csv_outline *row,
                                           const struct number_places *places, __m256i *numbers)
{
    __m256i even = two_numbers(text, row, places, 0);
    __m256i odd = two_numbers(text, row, places, 1);
    __m256i halves =
        _mm256_madd_epi16(_mm256_packus_epi32(wp_four_digits(even), wp_four_digits(odd)),
                          _mm256_set1_epi32(0x00012710));
    *numbers = _mm256_add_epi64(_mm256_mul_epu32(halves, _mm256_set1_epi64x(100000000)),
                                _mm256_srli_epi64(halves, 32));
    __m256i above_nine = _mm256_adds_epu8(_mm256_max_epu8(even, odd), _mm256_set1_epi8(127 - 9));
    return _mm256_movemask_epi8(above_nine) == 0;
}

/* Parses them one by one, which also takes quotes and longer numbers. */
STEP_OF_GROUP bool odd_numbers(const char *text, const struct wp_csv_outline *row,
                               const struct columns columns[4], uint64_t numbers[4])
{
    for (size_t n = 0; n < 4; n++) {
        struct wp_span field = text_in(text, row, columns[n]);
        field.size--;
        if (field.size >= 2 && field.data[0] == '"' && field.data[field.size - 1] == '"')
            field = (struct wp_span){field.data + 1, field.size - 2};
        if (!wp_parse_long_digits(field, &numbers[n]) && !wp_parse_digits(field, &numbers[n]))
            return false;
    }
    return true;
}

STEP_OF_GROUP void read_numbers(const struct wp_counter_table *table, struct group *group)
{
    const uint32_t *fields = table->fields + WP_FIELD_ID;
    struct columns columns[4];
    for (size_t n = 0; n < 4; n++) {
        /* The start stands in for an id that the table lacks. */
        size_t column = fields[n] == WP_NONE ? table->fields[WP_FIELD_START] : fields[n];
        columns[n] = columns_of(group, column, column + 1);
    }
    const uint64_t no_id = fields[0] == WP_NONE ? WP_NO_ID : 0;
    const uint64_t no_correlation = fields[1] == WP_NONE ? WP_NO_ID : 0;
    const char *text = group->text;
    struct wp_record *records = group->records;
    struct number_places places = {0};
    for (size_t i = 0, count = group->count; i < count; i++) {
        const struct wp_csv_outline *row = &group->rows[i];
        if (row->starts != places.starts)
            place_numbers(columns, row->starts, &places);
        uint64_t numbers[4];
        __m256i four;
        bool is_sound = places.are_short && four_numbers(text, row, &places, &four);
        if (is_sound)
            _mm256_storeu_si256((void *)numbers, four);
        else
            is_sound = odd_numbers(text, row, columns, numbers);
        uint64_t start_ns = numbers[2];
        uint64_t end_ns = numbers[3];
        if (!is_sound || start_ns == 0 || end_ns <= start_ns || end_ns >= (uint64_t)WP_LATEST_NS) {
            group->count = i;
            return;
        }
        records[i].id = numbers[0] | no_id;
        records[i].correlation = numbers[1] | no_correlation;
        records[i].start_ns = (int64_t)start_ns;
        records[i].duration_ns = (double)(int64_t)(end_ns - start_ns);
    }
}

STEP_OF_GROUP void look_up_rows(const struct wp_counter_table *table,
                                const struct wp_table_worker *worker, struct group *group)
{
    const struct wp_likely_texts *likely = worker->likely_texts;
    uint64_t layout = table->layout;
    for (size_t i = 0, count = group->count; i < count; i++) {
        group->known[i] = likely_text(likely, layout, group->hashes[i], &group->records[i].site);
        if (!group->known[i]) {
            group->count = i;
            break;
        }
    }
    /* With thousands of kernels, each text misses the cache. */
    for (size_t i = 0; worker->common_texts.storage.total > CACHED_TEXT && i < group->count; i++)
#pragma GCC unroll 8
        for (size_t at = 64; at < FETCHED_TEXT; at += 64)
            __builtin_prefetch(group->known[i] + WP_MIN(at, group->hashes[i].size));
}

WP_AVX2 WP_ALWAYS_INLINE __m256i sameness_at(const char *known, const char *text, size_t at)
{
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(known + at)),
                             _mm256_loadu_si256((const void *)(text + at)));
}

WP_AVX2 WP_ALWAYS_INLINE bool begin_alike(__m256i sameness, size_t size)
{
    return _bzhi_u32(~(uint32_t)_mm256_movemask_epi8(sameness), (unsigned)size) == 0;
}

/* Comparing the end several times costs less than a branch for each 32 bytes of a name. */
WP_AVX2 WP_ALWAYS_INLINE bool is_same(const char *known, struct wp_span run)
{
    size_t last = WP_MAX(run.size, 32) - 32;
    __m256i same =
        _mm256_and_si256(sameness_at(known, run.data, 0), sameness_at(known, run.data, last));
    for (size_t at = 32; at < last; at += STEP)
#pragma GCC unroll 16
        for (size_t more = 0; more < STEP; more += 32)
            same = _mm256_and_si256(same, sameness_at(known, run.data, WP_MIN(at + more, last)));
    return begin_alike(same, run.size - last);
}

/* Returns the number of rows before the first whose run differs. */
WP_AVX2 WP_ALWAYS_INLINE size_t compare_run(struct group *group, const struct place *places,
                                            bool are_short)
{
    const char *text = group->text;
    for (size_t i = 0, count = group->count; i < count; i++) {
        struct wp_span run = {text + places[i].start, places[i].size};
        const char *known = group->known[i];
        if (are_short ? !begin_alike(sameness_at(known, run.data, 0), run.size)
                      : !is_same(known, run))
            return i;
        group->known[i] = known + run.size;
    }
    return group->count;
}

/* A row's likely text is known to have the size of its runs. */
STEP_OF_GROUP void compare_rows(const struct wp_counter_table *table, struct group *group)
{
    for (size_t r = 0; r < table->common_run_count; r++)
        group->count = group->runs[r].are_short ? compare_run(group, group->runs[r].places, true)
                                                : compare_run(group, group->runs[r].places, false);
}

WP_AVX2 static uint32_t known_site(const struct wp_counter_table *table,
                                   const struct wp_table_worker *worker)
{
    const struct wp_csv_line *line = &worker->cursor.row;
    uint64_t site = WP_NONE;
    const char *known =
        likely_text(worker->likely_texts, table->layout, hash_line(table, line), &site);
    for (size_t r = 0; known && r < table->common_run_count; r++) {
        struct wp_span run = run_in(line, table->common_runs[r]);
        known = is_same(known, run) ? known + run.size : NULL;
    }
    return known ? (uint32_t)site : WP_NONE;
}

uint32_t wp_table_known_site(const struct wp_counter_table *table,
                             const struct wp_table_worker *worker)
{
    return worker->likely_texts ? known_site(table, worker) : WP_NONE;
}

/* Reads up to `limit` rows, for which the records must have capacity. Returns how many it read. */
WP_AVX2 static size_t read_group(const struct wp_counter_table *table,
                                 struct wp_table_worker *worker, size_t limit)
{
    assert(limit <= GROUP && worker->records.count + limit <= worker->records.capacity);
    struct wp_csv_cursor *cursor = &worker->cursor;
    struct group group;
    group.records = worker->records.items + worker->records.count;
    find_rows(cursor, limit, &group);
    outline_rows(table, cursor->row.starts, &group);
    hash_rows(table, &group);
    look_up_rows(table, worker, &group);
    read_numbers(table, &group);
    compare_rows(table, &group);
    worker->records.count += group.count;
    wp_csv_pass(cursor, group.count, group.bounds[group.count]);
    return group.count;
}

wp_status wp_table_read_known_rows(const struct wp_counter_table *table,
                                   struct wp_table_worker *worker, struct wp_error *err)
{
    if (!worker->likely_texts || table->fields[WP_FIELD_START] == WP_NONE ||
        table->fields[WP_FIELD_END] == WP_NONE)
        return WP_OK;
    /* What follows a new row in its group is wasted, so groups start small. */
    size_t most =
        WP_MIN(GROUP_STARTS / (table->csv->column_count + WP_CSV_SPARE_STARTS) + 1, GROUP);
    for (size_t limit = 1;; limit = WP_MIN(2 * limit, most)) {
        WP_TRY_ALLOC(WP_RESERVE(&worker->records, worker->records.count + GROUP), err);
        if (read_group(table, worker, limit) < limit)
            return WP_OK;
    }
}

#else

uint32_t wp_table_known_site(const struct wp_counter_table *table,
                             const struct wp_table_worker *worker)
{
    (void)table, (void)worker;
    return WP_NONE;
}

wp_status wp_table_learn_row(const struct wp_counter_table *table, struct wp_table_worker *worker,
                             uint32_t text, struct wp_error *err)
{
    (void)table, (void)worker, (void)text, (void)err;
    return WP_OK;
}

wp_status wp_table_read_known_rows(const struct wp_counter_table *table,
                                   struct wp_table_worker *worker, struct wp_error *err)
{
    (void)table, (void)worker, (void)err;
    return WP_OK;
}

#endif
