#include "read/formats/counter_table/long_rows_fast.h"

typedef uint64_t sixteen_bytes __attribute__((vector_size(16), aligned(1), may_alias));

/* Compares short texts inline, since a call of memcmp would cost more than the comparison. */
WP_ALWAYS_INLINE bool begins_with(const char *text, struct wp_span part)
{
    if (part.size < 8 || part.size > 48)
        return memcmp(text, part.data, part.size) == 0;
    if (part.size <= 16)
        return (memcmp(text, part.data, 8) == 0) &
               (memcmp(text + part.size - 8, part.data + part.size - 8, 8) == 0);
    sixteen_bytes difference = {0};
    const size_t offsets[] = {0, (part.size - 16) / 2, part.size - 16};
    for (size_t i = 0; i < WP_COUNT(offsets); i++)
        difference |= *(const sixteen_bytes *)(text + offsets[i]) ^
                      *(const sixteen_bytes *)(part.data + offsets[i]);
    return (difference[0] | difference[1]) == 0;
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

wp_status wp_table_read_long_rows_fast(const struct wp_counter_table *table,
                                       struct wp_table_worker *worker, uint32_t *counter,
                                       struct wp_error *err)
{
    struct wp_csv_cursor *cursor = &worker->cursor;
    char separator = table->csv->separator;
    if (*counter == WP_NONE ||
        table->fields[WP_FIELD_COUNTER_VALUE] != table->fields[WP_FIELD_COUNTER_NAME] + 1)
        return WP_OK;
    struct wp_span front = {worker->previous_row.data, worker->previous_front};
    struct wp_span back = {front.data + front.size, worker->previous_row.size - front.size};
    for (uint32_t next; (next = worker->counters.items[*counter].follower) != WP_NONE;
         *counter = next) {
        struct wp_span ahead = wp_csv_ahead(cursor);
        const char *end = ahead.data + ahead.size;
        double value;
        if (ahead.size <= front.size || memcmp(ahead.data, front.data, front.size) != 0)
            break;
        const char *at = skip_name(ahead.data + front.size, end,
                                   worker->counter_names.keys.items[next], separator);
        at = at ? take_value(at, separator, &value) : NULL;
        if (!at || end - at < (ptrdiff_t)back.size + 2 || !begins_with(at, back))
            break;
        at += back.size;
        at += *at == '\r' ? 1 : 0;
        if (*at != '\n')
            break;
        WP_TRY(wp_table_add_counter_row(worker, next, value, err));
        wp_csv_pass(cursor, 1, (size_t)(at + 1 - ahead.data));
    }
    return WP_OK;
}
