#include "read/formats/counter_table/long_rows_fast.h"

enum {
    MOST_ROWS = 256 /* for which there is room at a time */
};

typedef uint64_t sixteen_bytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t thirty_two_bytes __attribute__((vector_size(32), aligned(1), may_alias));

/* Compares inline, since a call of memcmp would cost more than the comparison. */
WP_ALWAYS_INLINE bool begins_with(const char *text, struct wp_span part)
{
    if (part.size < 8)
        return memcmp(text, part.data, part.size) == 0;
    if (part.size <= 16)
        return (memcmp(text, part.data, 8) == 0) &
               (memcmp(text + part.size - 8, part.data + part.size - 8, 8) == 0);
    if (part.size <= 32) {
        size_t last = part.size - 16;
        sixteen_bytes difference =
            (*(const sixteen_bytes *)text ^ *(const sixteen_bytes *)part.data) |
            (*(const sixteen_bytes *)(text + last) ^ *(const sixteen_bytes *)(part.data + last));
        return (difference[0] | difference[1]) == 0;
    }
    size_t last = part.size - 32;
    thirty_two_bytes difference =
        *(const thirty_two_bytes *)(text + last) ^ *(const thirty_two_bytes *)(part.data + last);
    for (size_t at = 0; at < last; at += 32)
        difference |=
            *(const thirty_two_bytes *)(text + at) ^ *(const thirty_two_bytes *)(part.data + at);
    return (difference[0] | difference[1] | difference[2] | difference[3]) == 0;
}

/* Returns the position after the name and its separator; NULL if `at` has something else. */
WP_ALWAYS_INLINE const char *skip_name(const char *at, const char *end, struct wp_span name,
                                       char separator)
{
    size_t quotes = *at == '"' ? 1 : 0;
    if ((size_t)(end - at) < name.size + 3 || !begins_with(at + quotes, name))
        return NULL;
    at += quotes + name.size;
    return (!quotes || *at == '"') && at[quotes] == separator ? at + quotes + 1 : NULL;
}

/* Parses a plain number that is not negative. Returns the position after it, or NULL. */
WP_ALWAYS_INLINE const char *take_value(const char *start, char separator, double *value)
{
    uint64_t digits;
    const char *at = start + wp_take_padded_digits(start, &digits);
    if (at == start || at - start > 15)
        return NULL;
    *value = (double)(int64_t)digits;
    if (memcmp(at, ".000000", 7) == 0 && !wp_is_word_char(at[7]))
        return at + 7;
    if (*at != '.')
        return at;
    at += strspn(at, ".0123456789e+-");
    return wp_parse_real(wp_span_between(start, at), separator, value) == WP_PARSED &&
                   *value < 0x1p63
               ? at
               : NULL;
}

/* What all rows of a record have before their counter, and after its value. */
struct frame {
    struct wp_span front, back;
    char separator;
};

/* Returns the position of the next row; NULL if the row at `at` has anything else. */
WP_ALWAYS_INLINE const char *take_row(const char *at, const char *end, struct frame frame,
                                      struct wp_span name, double *value)
{
    /* The first row of the next record mostly has another id at its very start. */
    if ((size_t)(end - at) <= frame.front.size ||
        (frame.front.size >= 8 && memcmp(at, frame.front.data, 8) != 0) ||
        !begins_with(at, frame.front))
        return NULL;
    at = skip_name(at + frame.front.size, end, name, frame.separator);
    at = at ? take_value(at, frame.separator, value) : NULL;
    if (!at || end - at < (ptrdiff_t)frame.back.size + 2 || !begins_with(at, frame.back))
        return NULL;
    at += frame.back.size;
    if (*at == '\n')
        return at + 1;
    return at[0] == '\r' && at[1] == '\n' ? at + 2 : NULL;
}

/* Works on copies, which the compiler can keep in registers. */
WP_ALWAYS_INLINE void read_rows_body(struct wp_table_worker *worker, uint32_t *counter)
{
    struct wp_csv_cursor *cursor = &worker->cursor;
    const char *known = worker->previous_row.data;
    const struct frame frame = {
        {known, worker->previous_front},
        wp_span_between(known + worker->previous_front, known + worker->previous_row.size),
        cursor->csv->separator};
    const struct wp_long_counter *counters = worker->counters.items;
    const struct wp_span *names = worker->counter_names.keys.items;
    double *values = worker->values.items;
    uint32_t *tags = worker->tags.items;
    struct wp_row_run run = worker->runs.items[worker->runs.count - 1];
    struct wp_span ahead = wp_csv_ahead(cursor);
    const char *at = ahead.data;
    uint32_t last = *counter;
    size_t count = 0;
    for (; count < MOST_ROWS && wp_csv_is_in_part(cursor, (size_t)(at - ahead.data)); count++) {
        uint32_t next = counters[last].follower;
        size_t place = run.first_value + run.value_count;
        const char *after = next == WP_NONE ? NULL
                                            : take_row(at, ahead.data + ahead.size, frame,
                                                       names[next], &values[place]);
        if (!after)
            break;
        tags[place] = wp_count_row(&run, next, counters[next]);
        at = after;
        last = next;
    }
    worker->runs.items[worker->runs.count - 1] = run;
    worker->values.count = worker->tags.count = run.first_value + run.value_count;
    wp_csv_pass(cursor, count, (size_t)(at - ahead.data));
    *counter = last;
}

WP_FOR_EACH_SIMD(read_rows, (struct wp_table_worker * worker, uint32_t *counter), (worker, counter))

wp_status wp_table_read_long_rows_fast(const struct wp_counter_table *table,
                                       struct wp_table_worker *worker, uint32_t *counter,
                                       struct wp_error *err)
{
    if (*counter == WP_NONE || worker->previous_row.size == 0 ||
        table->fields[WP_FIELD_COUNTER_VALUE] != table->fields[WP_FIELD_COUNTER_NAME] + 1)
        return WP_OK;
    size_t room = worker->values.count + MOST_ROWS;
    WP_TRY_ALLOC(WP_RESERVE(&worker->values, room) && WP_RESERVE(&worker->tags, room), err);
    read_rows(table->csv->simd, worker, counter);
    return WP_OK;
}
