#include "base/csv/csv.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    WINDOW_SIZE = 256 << 10, /* stays in a core's own cache */
    PEEK_SIZE = 8 << 10,
    MIN_SWEPT = 32, /* with fewer numbers, a row is mostly its kernel's name */
    PART_SIZE = 8 << 20,
};

/* The window is always followed by a line break, so that no scan needs to check for its end. */
static char *window_of(const struct wp_csv_cursor *cursor)
{
    return cursor->memory + WP_CSV_PADDING;
}

static wp_status resize_window(struct wp_csv_cursor *cursor, size_t capacity, struct wp_error *err)
{
    char *memory = malloc(capacity + 2 * (size_t)WP_CSV_PADDING);
    if (!memory)
        return wp_fail_memory(err);
    memset(memory, 0, WP_CSV_PADDING);
    if (cursor->memory)
        memcpy(memory + WP_CSV_PADDING, window_of(cursor), cursor->size);
    free(cursor->memory);
    cursor->memory = memory;
    cursor->capacity = capacity;
    return WP_OK;
}

static wp_status fail_line(const struct wp_csv_cursor *cursor, struct wp_error *err)
{
    return wp_csv_fail(cursor, err, WP_ERR_LIMIT, "the line is longer than the limit of %d MiB",
                       WP_CSV_MAX_LINE >> 20);
}

/* Drops what is before `at` and reads more. */
static wp_status refill(struct wp_csv_cursor *cursor, struct wp_error *err)
{
    cursor->offset += cursor->at;
    cursor->size -= cursor->at;
    memmove(window_of(cursor), window_of(cursor) + cursor->at, cursor->size);
    cursor->at = 0;
    if (cursor->size > WP_CSV_MAX_LINE)
        return fail_line(cursor, err);
    if (cursor->size > cursor->capacity / 2)
        WP_TRY(resize_window(cursor, WP_MIN(cursor->capacity * 4, WP_CSV_MAX_LINE + WINDOW_SIZE),
                             err));

    const struct wp_csv *csv = cursor->csv;
    while (!cursor->at_end && cursor->capacity - cursor->size >= 4096) {
        char *into = window_of(cursor) + cursor->size;
        size_t free_size = cursor->capacity - cursor->size;
        /* Looking for a header should not touch more memory than it needs. */
        bool is_peeking = csv->column_count == 0 && cursor->size < WINDOW_SIZE;
        free_size = is_peeking ? WP_MIN(free_size, WP_MAX(cursor->size, PEEK_SIZE)) : free_size;
        size_t got;
        WP_TRY(wp_source_read_on(csv->source, cursor->offset + cursor->size, into, free_size, &got,
                                 err));
        cursor->size += got;
        cursor->at_end = got == 0;
        if (is_peeking)
            break;
    }
    memset(window_of(cursor) + cursor->size, '\n', WP_CSV_PADDING);
    return WP_OK;
}

static wp_status move_cursor(struct wp_csv *csv, uint64_t offset, struct wp_csv_cursor *cursor,
                             struct wp_error *err)
{
    cursor->csv = csv;
    cursor->at = cursor->size = cursor->line = cursor->next_line = cursor->row.count = 0;
    cursor->offset = cursor->first = offset;
    cursor->last = UINT64_MAX;
    cursor->at_end = cursor->dropped_last_row = cursor->lacks_last_break = false;
    if (!cursor->row.starts)
        cursor->row.starts = malloc(WP_CSV_STARTS_SIZE * sizeof *cursor->row.starts);
    if (!cursor->row.starts)
        return wp_fail_memory(err);
    if (!cursor->memory)
        WP_TRY(resize_window(cursor, WINDOW_SIZE, err));
    return refill(cursor, err);
}

/* Makes sure that the window holds the whole line at `at`, and gives its size without the break. */
static wp_status measure_line(struct wp_csv_cursor *cursor, size_t *size, struct wp_error *err)
{
    for (;;) {
        const char *text = window_of(cursor) + cursor->at;
        *size = (size_t)((const char *)rawmemchr(text, '\n') - text);
        if (cursor->at + *size < cursor->size || cursor->at_end)
            return WP_OK;
        WP_TRY(refill(cursor, err));
    }
}

static void skip(struct wp_csv_cursor *cursor, size_t size)
{
    cursor->at = WP_MIN(cursor->at + size, cursor->size);
}

static bool is_key_column(struct wp_span column, const struct wp_csv_layout *layout)
{
    struct wp_span rest = wp_span_of(layout->key_columns);
    for (struct wp_span name; wp_span_next_word(&rest, "|", &name);)
        if (wp_csv_is_named(column, name))
            return true;
    return false;
}

static bool has_key_column(const struct wp_csv_line *row, const struct wp_csv_layout *layout)
{
    for (size_t i = 0; i < row->count; i++)
        if (is_key_column(wp_span_trim(wp_span_unquoted(wp_csv_raw(row, i))), layout))
            return true;
    return false;
}

static wp_status fail_columns(const struct wp_csv_cursor *cursor, struct wp_error *err)
{
    return wp_csv_fail(cursor, err, WP_ERR_LIMIT, "more columns than the limit of %d",
                       WP_CSV_MAX_COLUMNS);
}

static wp_status keep_header(struct wp_csv *csv, struct wp_error *err)
{
    const struct wp_csv_line *row = &csv->stream.row;
    if (row->count > WP_CSV_MAX_COLUMNS)
        return fail_columns(&csv->stream, err);
    csv->header = wp_csv_whole_line(row);
    csv->header.data = wp_arena_copy(&csv->arena, csv->header);
    csv->columns = WP_NEW(&csv->arena, const char *, row->count);
    if (!csv->header.data || !csv->columns)
        return wp_fail_memory(err);
    for (size_t i = 0; i < row->count; i++) {
        csv->columns[i] =
            wp_arena_copy(&csv->arena, wp_span_trim(wp_span_unquoted(wp_csv_raw(row, i))));
        if (!csv->columns[i])
            return wp_fail_memory(err);
    }
    csv->column_count = row->count;
    while (csv->column_count > 1 && !csv->columns[csv->column_count - 1][0])
        csv->column_count--;
    csv->header_line = csv->stream.line + 1;
    return WP_OK;
}

static wp_status find_header(struct wp_csv *csv, const struct wp_csv_layout *layout,
                             struct wp_error *err)
{
    struct wp_csv_cursor *cursor = &csv->stream;
    WP_TRY(wp_source_check_text(csv->source, err));
    WP_TRY(move_cursor(csv, 0, cursor, err));

    bool is_blank = true;
    for (; cursor->line < WP_CSV_MAX_LINES_ABOVE_HEADER; cursor->line++) {
        size_t size;
        WP_TRY(measure_line(cursor, &size, err));
        if (cursor->at == cursor->size)
            break;
        cursor->row.text = window_of(cursor) + cursor->at;
        skip(cursor, size + 1);
        cursor->next_line = cursor->line + 1;
        for (const char *separator = ",;\t|"; *separator; separator++) {
            csv->separator = *separator;
            wp_csv_split(csv->simd, csv->separator, &cursor->row);
            if (cursor->row.count > 1 && has_key_column(&cursor->row, layout))
                return keep_header(csv, err);
            if (cursor->row.count > WP_CSV_MAX_COLUMNS)
                return fail_columns(cursor, err);
        }
        is_blank &= wp_csv_whole_line(&cursor->row).size == 0;
    }
    if (is_blank && cursor->at == cursor->size)
        return WP_OK;
    int key_size = (int)strcspn(layout->key_columns, "|*");
    if (cursor->line == WP_CSV_MAX_LINES_ABOVE_HEADER)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s:1: found no header line with a %.*s column within the limit of %d lines",
                       csv->path, key_size, layout->key_columns, WP_CSV_MAX_LINES_ABOVE_HEADER);
    return wp_fail(err, WP_ERR_FORMAT, "%s:1: found no header line with a %.*s column", csv->path,
                   key_size, layout->key_columns);
}

static wp_status start(struct wp_csv *csv, const struct wp_csv_layout *layout, struct wp_error *err)
{
    uint64_t size;
    csv->is_seekable = wp_source_is_seekable(csv->source, &size);
    WP_TRY(find_header(csv, layout, err));

    csv->part_count = csv->column_count > 0 ? 1 : 0;
    if (csv->is_seekable) {
        csv->body_offset = csv->stream.offset + csv->stream.at;
        if (size > csv->body_offset && csv->column_count > 0)
            csv->part_count = (size_t)((size - csv->body_offset + PART_SIZE - 1) / PART_SIZE);
        wp_csv_cursor_free(&csv->stream);
    }
    return WP_OK;
}

wp_status wp_csv_adopt(struct wp_source *source, const struct wp_csv_layout *layout,
                       enum wp_simd simd, struct wp_csv **csv, struct wp_error *err)
{
    *csv = calloc(1, sizeof **csv);
    if (!*csv) {
        wp_source_close(source);
        return wp_fail_memory(err);
    }
    (*csv)->source = source;
    (*csv)->path = wp_source_path(source);
    (*csv)->simd = simd;
    wp_status status = start(*csv, layout, err);
    if (status != WP_OK) {
        wp_csv_close(*csv);
        *csv = NULL;
    }
    return status;
}

wp_status wp_csv_open(const char *path, const struct wp_csv_layout *layout, enum wp_simd simd,
                      struct wp_csv **csv, struct wp_error *err)
{
    struct wp_source *source;
    *csv = NULL;
    WP_TRY(wp_source_open(path, &source, err));
    return wp_csv_adopt(source, layout, simd, csv, err);
}

void wp_csv_close(struct wp_csv *csv)
{
    if (!csv)
        return;
    wp_csv_cursor_free(&csv->stream);
    wp_source_close(csv->source);
    wp_arena_free(&csv->arena);
    free(csv);
}

bool wp_csv_join_parts(struct wp_csv *csv)
{
    if (!atomic_exchange(&csv->needs_one_part, false))
        return false;
    csv->part_count = 1;
    return true;
}

wp_status wp_csv_begin(struct wp_csv *csv, size_t part, struct wp_csv_cursor *cursor,
                       struct wp_error *err)
{
    if (!csv->is_seekable) {
        if (!csv->stream.memory)
            return wp_fail(err, WP_ERR_IO, "%s cannot be read twice", csv->path);
        wp_csv_cursor_free(cursor);
        *cursor = csv->stream;
        csv->stream = (struct wp_csv_cursor){0};
        return WP_OK;
    }
    /* Start a byte early: the first row of the part follows the first line break from there. */
    uint64_t offset = csv->body_offset + (uint64_t)part * PART_SIZE;
    WP_TRY(move_cursor(csv, part > 0 ? offset - 1 : offset, cursor, err));
    if (part > 0) {
        size_t size;
        WP_TRY(measure_line(cursor, &size, err));
        skip(cursor, size + 1);
        cursor->first = cursor->offset + cursor->at;
    }
    if (part + 1 < csv->part_count)
        cursor->last = offset + PART_SIZE;
    return WP_OK;
}

/*
 * Splits a row that has line breaks inside quotes. Quoting must be strict here: were a lone quote
 * taken as text, a row that lost its closing quote would swallow the next.
 */
static wp_status split_across_lines(struct wp_csv_cursor *cursor, struct wp_error *err)
{
    struct wp_csv_line *row = &cursor->row;
    size_t available = cursor->size - cursor->at;
    bool inside = false;
    size_t breaks = 0;
    row->count = 0;
    for (size_t at = 0; at <= available && row->count <= WP_CSV_MAX_COLUMNS; at++) {
        char c = row->text[at];
        char next = row->text[at + 1];
        if (c == '"') {
            if (inside && next != '"' && next != cursor->csv->separator && !wp_is_space(next))
                return wp_csv_fail(cursor, err, WP_ERR_FORMAT, "a quote is opened and not closed");
            inside = !inside;
        } else if (at == available || (!inside && (c == '\n' || c == cursor->csv->separator))) {
            row->starts[++row->count] = (uint32_t)at + 1;
            if (c == '\n')
                break;
        } else {
            breaks += c == '\n';
        }
    }
    row->open_quote = inside;
    if (inside && breaks > 1 && cursor->at_end)
        return wp_csv_fail(cursor, err, WP_ERR_FORMAT, "a quote is opened and not closed");
    cursor->next_line += breaks;
    return WP_OK;
}

/*
 * rocprofv3 escapes nothing, so a name that ends in a quote seems to leave its field open. That is
 * the cause if only plain fields follow, and they make the row whole.
 */
static void close_at_doubled_quote(const struct wp_csv *csv, struct wp_csv_line *row)
{
    const char *field = row->text + row->starts[row->count - 1];
    const char *end = row->text + row->starts[row->count] - 1;
    const char *quote = memrchr(field, '"', (size_t)(end - field));
    if (!quote || quote < field + 2 || quote[-1] != '"' || quote[1] != csv->separator)
        return;
    size_t count = row->count;
    for (const char *at = quote; at < end; at++)
        count += *at == csv->separator ? 1 : 0;
    if (count < csv->column_count || count > WP_CSV_MAX_COLUMNS ||
        (count > csv->column_count && !csv->is_ragged))
        return;
    for (const char *at = quote; at < end; at++)
        if (*at == csv->separator)
            row->starts[row->count++] = (uint32_t)(at + 1 - row->text);
    row->starts[row->count] = (uint32_t)(end + 1 - row->text);
    row->open_quote = false;
}

/* Splits the row at `at`, reading on until it is whole. `is_last` means it lacks a line break. */
static wp_status split_row(struct wp_csv_cursor *cursor, bool *is_last, struct wp_error *err)
{
    struct wp_csv *csv = cursor->csv;
    struct wp_csv_line *row = &cursor->row;
    for (;;) {
        row->text = window_of(cursor) + cursor->at;
        cursor->next_line = cursor->line + 1;
        wp_csv_split(csv->simd, csv->separator, row);
        cursor->is_mended = row->open_quote;
        if (row->open_quote)
            close_at_doubled_quote(csv, row);
        if (row->open_quote && cursor->at + row->starts[row->count] <= cursor->size) {
            if (csv->part_count > 1) {
                atomic_store(&csv->needs_one_part, true);
                return wp_csv_fail(cursor, err, WP_ERR_FORMAT, "a quote is opened and not closed");
            }
            WP_TRY(split_across_lines(cursor, err));
        }
        if (row->count > WP_CSV_MAX_COLUMNS)
            return fail_columns(cursor, err);
        *is_last = cursor->at + row->starts[row->count] > cursor->size;
        if (row->starts[row->count] > WP_CSV_MAX_LINE + 1)
            return fail_line(cursor, err);
        if (!*is_last || cursor->at_end)
            return WP_OK;
        WP_TRY(refill(cursor, err));
    }
}

static bool is_empty_from(const struct wp_csv_line *row, size_t first)
{
    for (size_t i = first; i < row->count; i++)
        if (wp_span_unquoted(wp_csv_raw(row, i)).size > 0)
            return false;
    return true;
}

static bool is_filler(const struct wp_csv *csv, const struct wp_csv_line *row)
{
    if (wp_is_digit(row->text[0]) && !wp_is_digit(csv->header.data[0]))
        return false;
    bool is_comment = row->text[0] == '#' && row->count < csv->column_count;
    return is_comment || is_empty_from(row, 0) ||
           wp_span_equal(wp_csv_whole_line(row), csv->header);
}

static void pass_row(struct wp_csv_cursor *cursor)
{
    struct wp_csv_line *row = &cursor->row;
    uint32_t size = row->starts[row->count];
    skip(cursor, size);
    if (size >= 2 && row->text[size - 2] == '\r')
        row->starts[row->count]--;
}

/*
 * Joins the fields that unescaped quotes split. In "f<"a", "b">" the second inner quote seems to
 * end the field, which then has an odd number of quotes.
 */
static bool mend_split_text(struct wp_csv_line *row, size_t wanted)
{
    size_t surplus = row->count - wanted;
    for (size_t column = 0; column < wanted; column++) {
        struct wp_span field = wp_csv_raw(row, column);
        size_t quotes = 0;
        for (size_t i = 0; i < field.size; i++)
            quotes += field.data[i] == '"' ? 1 : 0;
        if (quotes % 2 == 0 || field.data[0] != '"')
            continue;
        if (row->text[row->starts[column + surplus + 1] - 2] != '"')
            return false;
        memmove(row->starts + column + 1, row->starts + column + 1 + surplus,
                (wanted - column) * sizeof *row->starts);
        return true;
    }
    return false;
}

wp_status wp_csv_next(struct wp_csv_cursor *cursor, struct wp_error *err)
{
    const struct wp_csv *csv = cursor->csv;
    struct wp_csv_line *row = &cursor->row;
    while (cursor->offset + cursor->at < cursor->last &&
           !(cursor->at_end && cursor->at == cursor->size)) {
        bool is_last;
        cursor->line = cursor->next_line;
        WP_TRY(split_row(cursor, &is_last, err));
        pass_row(cursor);
        if (is_filler(csv, row))
            continue;

        /* Where rows differ in length, only a closing quote shows that the last one is whole. */
        const char *end = row->text + row->starts[row->count] - 1;
        bool is_closed = csv->is_ragged && (end[-1] == '"' || memcmp(end - 2, "\",", 2) == 0);
        bool is_short = row->count < csv->column_count && !is_closed;
        if (row->open_quote || (is_last && (is_short || wp_source_was_cut_short(csv->source)))) {
            cursor->dropped_last_row = true;
            break;
        }
        cursor->lacks_last_break = is_last;
        if (csv->is_ragged)
            return WP_OK;
        bool is_long = !is_empty_from(row, csv->column_count);
        if (is_short || (is_long && !mend_split_text(row, csv->column_count)))
            return wp_csv_fail_fields(cursor, err);
        cursor->is_mended |= is_long;
        row->count = csv->column_count;
        return WP_OK;
    }
    cursor->dropped_last_row |= wp_source_was_cut_short(csv->source);
    row->count = 0;
    return WP_OK;
}

/* Returns false for all that is unusual: filler, a row that the window cuts, the end of the part.
 */
static bool sweep_row(struct wp_csv_cursor *cursor, const struct wp_csv_columns *columns,
                      struct wp_csv_integers *integers)
{
    struct wp_csv_line *row = &cursor->row;
    row->text = window_of(cursor) + cursor->at;
    if (cursor->offset + cursor->at >= cursor->last ||
        !wp_csv_sweep(cursor->csv->simd, row, columns, cursor->sweep_space, integers) ||
        cursor->at + row->starts[row->count] > cursor->size ||
        integers->left_over_count == columns->numeric_count)
        return false;
    cursor->line = cursor->next_line++;
    pass_row(cursor);
    return true;
}

wp_status wp_csv_next_integers(struct wp_csv_cursor *cursor, const struct wp_csv_columns *columns,
                               struct wp_csv_integers *integers, struct wp_error *err)
{
    const struct wp_csv *csv = cursor->csv;
    /* Rows are about equally long: read on before the window would cut one. */
    size_t usual_size = cursor->row.count > 0 ? cursor->row.starts[cursor->row.count] : 0;
    if (!cursor->at_end && cursor->size - cursor->at < WP_MIN(usual_size * 5 / 4, WINDOW_SIZE / 2))
        WP_TRY(refill(cursor, err));
    if (csv->simd == WP_SIMD_AVX512 && csv->separator == ',' &&
        columns->numeric_count >= MIN_SWEPT) {
        if (!cursor->sweep_space)
            cursor->sweep_space =
                aligned_alloc(_Alignof(struct wp_csv_sweep_space), sizeof *cursor->sweep_space);
        WP_TRY_ALLOC(cursor->sweep_space, err);
        if (sweep_row(cursor, columns, integers))
            return WP_OK;
    }
    WP_TRY(wp_csv_next(cursor, err));
    wp_csv_integers(csv->simd, &cursor->row, columns->numeric, integers);
    return WP_OK;
}

void wp_csv_cursor_free(struct wp_csv_cursor *cursor)
{
    free(cursor->memory);
    free(cursor->row.starts);
    free(cursor->sweep_space);
    wp_buffer_free(&cursor->unescaped);
    *cursor = (struct wp_csv_cursor){0};
}

size_t wp_csv_column(const struct wp_csv *csv, const char *names)
{
    struct wp_span rest = wp_span_of(names);
    for (struct wp_span name; wp_span_next_word(&rest, "|", &name);)
        for (size_t column = 0; column < csv->column_count; column++)
            if (wp_csv_is_named(wp_span_of(csv->columns[column]), name))
                return column;
    return WP_CSV_NO_COLUMN;
}

static char fold(char c)
{
    return (char)(c == '-' || c == ' ' ? '_' : wp_to_lower(c));
}

bool wp_csv_is_named(struct wp_span column, struct wp_span name)
{
    if (wp_span_take_suffix(&name, "*"))
        column.size = WP_MIN(column.size, name.size);
    size_t at = 0;
    while (column.size == name.size && at < name.size &&
           fold(column.data[at]) == fold(name.data[at]))
        at++;
    return at == name.size && at == column.size;
}

static bool is_all_words(const struct wp_csv_line *row)
{
    for (size_t i = 0; i < row->count; i++) {
        struct wp_span field = wp_span_unquoted(wp_csv_raw(row, i));
        if (field.size == 0 || wp_is_digit(field.data[0]))
            return false;
    }
    return row->count > 2;
}

/* Returns a sentence to follow the message about a row that does not fit, or "". */
static const char *likely_cause(const struct wp_csv_cursor *cursor)
{
    struct wp_span line = wp_csv_whole_line(&cursor->row);
    struct wp_span header = cursor->csv->header;
    if (line.size > header.size && memmem(line.data, line.size, header.data, header.size))
        return ". Two files were joined here with no line break between them; give them separately";
    if (cursor->row.count == 1)
        return ". If this line is from a log, remove it";
    return is_all_words(&cursor->row) ? ". This is the header of another table, as `cat` leaves "
                                        "it; give the files separately"
                                      : "";
}

wp_status wp_csv_fail_fields(const struct wp_csv_cursor *cursor, struct wp_error *err)
{
    size_t count = cursor->row.count;
    return wp_csv_fail(cursor, err, WP_ERR_FORMAT,
                       "%zu field%s, where the header on line %zu has %zu%s", count,
                       count == 1 ? "" : "s", cursor->csv->header_line, cursor->csv->column_count,
                       likely_cause(cursor));
}

/* Tells whether the writer left quotes as they were, so that two in a row are two. */
static bool has_bare_quotes(struct wp_span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '"' && (++i == text.size || text.data[i] != '"'))
            return true;
    return wp_span_has(text, "operator\"\"_") || wp_span_has(text, "operator\"\" _");
}

wp_status wp_csv_text(struct wp_csv_cursor *cursor, size_t column, struct wp_span *text,
                      struct wp_error *err)
{
    struct wp_span field = wp_span_trim(wp_csv_raw(&cursor->row, column));
    *text = wp_span_unquoted(field);
    if (text->size == field.size || !memchr(text->data, '"', text->size))
        return WP_OK;
    if (has_bare_quotes(*text))
        return WP_OK;
    wp_buffer_truncate(&cursor->unescaped, 0);
    for (size_t i = 0; i < text->size; i++) {
        wp_buffer_putc(&cursor->unescaped, text->data[i]);
        i += text->data[i] == '"' && text->data[i + 1] == '"';
    }
    *text = wp_buffer_span(&cursor->unescaped);
    return cursor->unescaped.failed ? wp_fail_memory(err) : WP_OK;
}

static wp_status check_number(const struct wp_csv_cursor *cursor, size_t column,
                              enum wp_parsed parsed, struct wp_error *err)
{
    if (parsed == WP_PARSED || parsed == WP_PARSED_MISSING)
        return WP_OK;
    struct wp_span text = wp_span_unquoted(wp_csv_raw(&cursor->row, column));
    return wp_csv_fail(cursor, err, WP_ERR_FORMAT, "%.80s is \"%.*s\", which %s%s",
                       cursor->csv->columns[column], WP_SPAN_BRIEF(text),
                       parsed == WP_PARSED_INVALID
                           ? "is not a usable number"
                           : "could mean thousands or decimals; save the file with commas between "
                             "fields and no thousands separators",
                       cursor->csv->is_ragged ? likely_cause(cursor) : "");
}

wp_status wp_csv_real(struct wp_csv_cursor *cursor, size_t column, double *value,
                      struct wp_error *err)
{
    struct wp_span text = wp_span_unquoted(wp_csv_raw(&cursor->row, column));
    return check_number(cursor, column, wp_parse_real(text, cursor->csv->separator, value), err);
}

wp_status wp_csv_timestamp(struct wp_csv_cursor *cursor, size_t column, struct wp_timestamp *time,
                           struct wp_error *err)
{
    struct wp_span text = wp_span_unquoted(wp_csv_raw(&cursor->row, column));
    enum wp_parsed parsed = wp_parse_timestamp(text, cursor->csv->separator, time);
    if (parsed == WP_PARSED_MISSING)
        time->step_ns = NAN;
    return check_number(cursor, column, parsed, err);
}

size_t wp_csv_line_number(const struct wp_csv_cursor *cursor)
{
    size_t line = cursor->line + 1;
    char block[16 << 10];
    struct wp_error ignored; /* a line number that is too low beats losing the message */
    size_t got = 0;
    for (uint64_t at = 0; at < cursor->first; at += got) {
        size_t size = (size_t)WP_MIN(sizeof block, cursor->first - at);
        if (wp_source_read_at(cursor->csv->source, at, block, size, &got, &ignored) != WP_OK ||
            got == 0)
            break;
        for (size_t i = 0; i < got; i++)
            line += block[i] == '\n';
    }
    return line;
}
