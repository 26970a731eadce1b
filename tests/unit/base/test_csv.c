/* Reading CSV files through a source: odd files, damaged ones, large ones and compressed ones. */
#include "base/csv/csv.h"

#define ZLIB_CONST
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/array.h"
#include "scratch.h"
#include "testing.h"

#define PATH "t.csv"

enum {
    /* Parts and windows are multiples of this. */
    BORDER = 64 << 10,
    LARGE_FILE = 21 << 20,
};

static const char HEADER[] = "id,name,twice\n";

static wp_status open_csv(struct wp_csv **csv, struct wp_error *err)
{
    static const struct wp_csv_layout layout = {"name"};
    return wp_csv_open(PATH, &layout, wp_host_cpu_detect().simd, csv, err);
}

static struct wp_csv *reopened(void)
{
    struct wp_csv *csv;
    struct wp_error err;
    if (open_csv(&csv, &err) != WP_OK)
        fail_msg("%s", err.message);
    return csv;
}

static struct wp_csv *opened(struct wp_span bytes)
{
    write_file(PATH, bytes);
    return reopened();
}

static wp_status describe_part(struct wp_csv *csv, size_t part, struct wp_csv_cursor *cursor,
                               struct wp_buffer *out, struct wp_error *err)
{
    WP_TRY(wp_csv_begin(csv, part, cursor, err));
    WP_TRY(wp_csv_next(cursor, err));
    while (cursor->row.count > 0) {
        wp_buffer_printf(out, "%zu:", wp_csv_line_number(cursor));
        for (size_t i = 0; i < cursor->row.count; i++) {
            struct wp_span text;
            WP_TRY(wp_csv_text(cursor, i, &text, err));
            wp_buffer_printf(out, "<%.*s>", WP_SPAN_ARGS(text));
        }
        wp_buffer_putc(out, ' ');
        WP_TRY(wp_csv_next(cursor, err));
    }
    wp_buffer_puts(out, cursor->dropped_last_row ? "cut" : "");
    return WP_OK;
}

/* Each row as "LINE:<field><field> ", and then "cut" or the message of a failure. */
static wp_status describe(struct wp_span bytes, struct wp_buffer *out)
{
    struct wp_csv *csv = NULL;
    struct wp_csv_cursor cursor = {0};
    struct wp_error err;
    write_file(PATH, bytes);
    wp_status status = open_csv(&csv, &err);
    for (size_t part = 0; status == WP_OK && part < csv->part_count; part++)
        status = describe_part(csv, part, &cursor, out, &err);
    wp_buffer_puts(out, status == WP_OK ? "" : err.message);
    wp_csv_cursor_free(&cursor);
    wp_csv_close(csv);
    return status;
}

static void assert_bytes_read_as(struct wp_span bytes, const char *expected)
{
    struct wp_buffer out = {0};
    (void)describe(bytes, &out);
    assert_string_equal(wp_buffer_text(&out), expected);
    wp_buffer_free(&out);
}

static void assert_reads_as(const char *text, const char *expected)
{
    assert_bytes_read_as(wp_span_of(text), expected);
}

static void assert_refused(struct wp_span bytes, wp_status status, const char *message)
{
    struct wp_buffer out = {0};
    assert_int_equal(describe(bytes, &out), status);
    assert_contains(wp_buffer_text(&out), message);
    wp_buffer_free(&out);
}

static void add_gzip(struct wp_buffer *out, struct wp_span text)
{
    z_stream gzip = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};
    assert_int_equal(deflateInit2(&gzip, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    for (int result = Z_OK; result == Z_OK;) {
        char block[4096];
        gzip.next_out = (Bytef *)block;
        gzip.avail_out = sizeof block;
        result = deflate(&gzip, Z_FINISH);
        wp_buffer_add(out, (struct wp_span){block, sizeof block - gzip.avail_out});
    }
    assert_int_equal(deflateEnd(&gzip), Z_OK);
}

static void add_zstd(struct wp_buffer *out, struct wp_span text)
{
    size_t capacity = ZSTD_compressBound(text.size);
    char *packed = test_malloc(capacity);
    size_t size = ZSTD_compress(packed, capacity, text.data, text.size, 1);
    assert_false(ZSTD_isError(size));
    wp_buffer_add(out, (struct wp_span){packed, size});
    test_free(packed);
}

static void (*const PACKERS[])(struct wp_buffer *, struct wp_span) = {add_gzip, add_zstd};

/* Adds the row ID,"xxx",2*ID in exactly `size` bytes, at least 40, with its line break. */
static void add_row(struct wp_buffer *text, size_t id, size_t size)
{
    static char filling[4096];
    if (!filling[0])
        memset(filling, 'x', sizeof filling);
    char tail[32];
    size_t end = text->size + size -
                 (size_t)snprintf(tail, sizeof tail, "\",%zu%s\n", 2 * id, id % 2 ? "\r" : "");
    wp_buffer_printf(text, "%zu,\"", id);
    while (text->size < end && !text->failed)
        wp_buffer_add(text, (struct wp_span){filling, WP_MIN(sizeof filling, end - text->size)});
    wp_buffer_puts(text, tail);
}

/* Rows of random sizes, of which one ends `shift` bytes after each border. Returns their count. */
static size_t make_table(struct wp_buffer *text, size_t size, int shift)
{
    uint64_t seed = 7;
    size_t count = 0;
    wp_buffer_puts(text, HEADER);
    for (size_t border = text->size + (size_t)(BORDER + shift); text->size < size;
         border += BORDER) {
        while (border - text->size > 3000)
            add_row(text, count++, 40 + random_below(&seed, 2000));
        add_row(text, count++, border - text->size);
    }
    assert_false(text->failed);
    return count;
}

struct rows_read {
    size_t count;
    bool is_cut;
};

/* Like wp_csv_next, and reads the first and the third column. */
static wp_status next_pair(struct wp_csv_cursor *cursor, bool as_integers, double pair[2],
                           struct wp_error *err)
{
    static const uint16_t numeric = 1 << 0 | 1 << 2;
    static const uint16_t textual = 1 << 1;
    uint32_t values[2 + 16] = {0};
    uint32_t left_over[2 + 16] = {0, 1};
    struct wp_csv_columns columns = {3, &numeric, 2, &textual};
    struct wp_csv_integers integers = {values, left_over, 2};
    WP_TRY(as_integers ? wp_csv_next_integers(cursor, &columns, &integers, err)
                       : wp_csv_next(cursor, err));
    pair[0] = values[0];
    pair[1] = values[1];
    for (size_t i = 0; cursor->row.count > 0 && i < integers.left_over_count; i++)
        WP_TRY(wp_csv_real(cursor, 2 * (size_t)left_over[i], &pair[left_over[i]], err));
    return WP_OK;
}

/* Reads the rows of add_row, which must count up from 0. */
static wp_status read_rows(struct wp_csv *csv, bool as_integers, struct rows_read *read,
                           struct wp_error *err)
{
    struct wp_csv_cursor cursor = {0};
    wp_status status = WP_OK;
    *read = (struct rows_read){0};
    for (size_t part = 0; status == WP_OK && part < csv->part_count; part++) {
        double pair[2];
        status = wp_csv_begin(csv, part, &cursor, err);
        while (status == WP_OK && (status = next_pair(&cursor, as_integers, pair, err)) == WP_OK &&
               cursor.row.count > 0) {
            assert_close(pair[0], (double)read->count);
            assert_close(pair[1], 2 * pair[0]);
            read->count++;
        }
        read->is_cut |= cursor.dropped_last_row;
    }
    wp_csv_cursor_free(&cursor);
    return status;
}

/* Reads the file both field by field and as integers, which must come to the same. */
static struct rows_read rows_of(struct wp_span bytes)
{
    struct rows_read read[2] = {{0}};
    write_file(PATH, bytes);
    for (int as_integers = 0; as_integers <= 1; as_integers++) {
        struct wp_csv *csv = reopened();
        struct wp_error err;
        if (read_rows(csv, as_integers, &read[as_integers], &err) != WP_OK)
            fail_msg("%s", err.message);
        assert_true(bytes.size < LARGE_FILE || csv->part_count > 2);
        wp_csv_close(csv);
    }
    assert_int_equal(read[0].count, read[1].count);
    assert_int_equal(read[0].is_cut, read[1].is_cut);
    return read[0];
}

static void assert_whole(struct wp_span bytes, size_t count)
{
    struct rows_read read = rows_of(bytes);
    assert_int_equal(read.count, count);
    assert_false(read.is_cut);
}

static void the_header_decides_the_separator(void **state)
{
    (void)state;
    assert_reads_as("id,name\n1,a;b\n", "2:<1><a;b> ");
    assert_reads_as("id;name\n1,5;a\n", "2:<1,5><a> ");
    assert_reads_as("id\tname\n1\ta,b\n", "2:<1><a,b> ");
    assert_reads_as("id | name\n1 | a\n", "2:<1><a> ");
}

static void lines_end_in_lf_or_crlf(void **state)
{
    (void)state;
    assert_reads_as("id,name\r\n1,a\r\n2,\"b\"\r\n", "2:<1><a> 3:<2><b> ");
    assert_refused(wp_span_of("id,name\r1,a\r2,b\r"), WP_ERR_FORMAT, "carriage returns alone");
    assert_refused(wp_span_of("id,name\r1,a\r2,b\n"), WP_ERR_FORMAT, "carriage returns alone");
    assert_reads_as("10 %\r100 %\nid,name\n1,a\n", "3:<1><a> ");
    assert_reads_as("id,name\n1,a\n2,b", "2:<1><a> 3:<2><b> ");
}

static void columns_and_fields_lose_their_quotes(void **state)
{
    (void)state;
    struct wp_csv *csv = opened(wp_span_of("\xef\xbb\xbf\"id\", \"name\" ,\"a,b\",,\n"));
    assert_int_equal(csv->column_count, 3);
    assert_string_equal(csv->columns[0], "id");
    assert_string_equal(csv->columns[1], "name");
    assert_string_equal(csv->columns[2], "a,b");
    wp_csv_close(csv);
    assert_reads_as("id,name\n 1 , \"say \"\"hi\"\"\"\n2,\"k<\"x\">\"\n",
                    "2:<1><say \"hi\"> 3:<2><k<\"x\">> ");
}

static void lines_that_are_not_rows_are_passed_over_but_counted(void **state)
{
    (void)state;
    assert_reads_as("made by a tool, today\n\nid,name\n1,a\n\n,\n# note\nid,name\n2,b,,\n",
                    "4:<1><a> 9:<2><b> ");
    assert_reads_as("", "");
    assert_reads_as("\n \r\n", "");
}

static void a_row_of_the_wrong_width_is_refused_with_its_line(void **state)
{
    (void)state;
    assert_reads_as("id,name\n1,a\n2\n3,c\n",
                    "2:<1><a> t.csv:3: 1 field, where the header on line 1 has 2. If this "
                    "line is from a log, remove it");
    assert_reads_as("\nid,name\n1,a,b\n", "t.csv:3: 3 fields, where the header on line 2 has 2");
    assert_refused(wp_span_of("a,b\n1,2\n"), WP_ERR_FORMAT, "no header line with a name column");
}

static void a_bad_number_is_named_with_its_column_and_line(void **state)
{
    (void)state;
    struct wp_csv *csv = opened(wp_span_of("name;hits;size;start\n\nk;12x;1.234;\n"));
    struct wp_csv_cursor cursor = {0};
    struct wp_error err;
    struct wp_timestamp time;
    double value;
    assert_int_equal(wp_csv_begin(csv, 0, &cursor, &err), WP_OK);
    assert_int_equal(wp_csv_next(&cursor, &err), WP_OK);
    assert_int_equal(wp_csv_real(&cursor, 1, &value, &err), WP_ERR_FORMAT);
    assert_contains(err.message, "t.csv:3: hits is \"12x\"");
    assert_int_equal(wp_csv_real(&cursor, 2, &value, &err), WP_ERR_FORMAT);
    assert_contains(err.message, "thousands or decimals");
    assert_int_equal(wp_csv_real(&cursor, 3, &value, &err), WP_OK);
    assert_int_equal(wp_csv_timestamp(&cursor, 3, &time, &err), WP_OK);
    assert_true(isnan(value) && time.ns == 0 && isnan(time.step_ns));
    wp_csv_cursor_free(&cursor);
    wp_csv_close(csv);
}

static void a_last_row_that_breaks_off_is_dropped(void **state)
{
    (void)state;
    assert_reads_as("id,name,n\n1,a,5\n2,b", "2:<1><a><5> cut");
    assert_reads_as("id,name\n1,a\n2,\"k(int,", "2:<1><a> cut");
    assert_reads_as("id,name\n1,a\n2,\"k(int,\n", "2:<1><a> cut");
}

static void quotes_may_hold_line_breaks(void **state)
{
    (void)state;
    assert_reads_as("id,name\n1,\"a\n\nb,\"\"c\"\"\"\n2,d\n", "2:<1><a\n\nb,\"c\"> 5:<2><d> ");
    assert_reads_as("name,n\r\n\"a\r\nb\",1\r\nc,2\r\n", "2:<a\r\nb><1> 4:<c><2> ");
}

static void a_lost_closing_quote_does_not_swallow_rows(void **state)
{
    (void)state;
    const char *message = "t.csv:2: a quote is opened and not closed";
    assert_reads_as("id,name,n\n1,\"a,5\n2,\"b\",6\n3,\"c\",7\n", message);
    assert_reads_as("id,name,n\n1,\"a,5\n2,b,6\n3,c,7\n", message);
}

static void reading_integers_passes_over_the_same_lines(void **state)
{
    (void)state;
    assert_whole(
        wp_span_of("id,name,twice\n0,a,0\n,,\n\nid,name,twice\n# note\n1.0,b,2e0,\n2,\"c\nd\",4"),
        3);
    struct rows_read read = rows_of(wp_span_of("id,name,twice\n0,a,0\n1,b"));
    assert_true(read.count == 1 && read.is_cut);
}

static void parts_give_each_row_once_wherever_rows_end(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    for (int shift = -1; shift <= 2; shift++) {
        wp_buffer_truncate(&text, 0);
        size_t count = make_table(&text, LARGE_FILE, shift);
        assert_whole(wp_buffer_span(&text), count);
    }
    wp_buffer_free(&text);
}

static void a_failure_in_a_late_part_names_its_line_in_the_file(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    struct rows_read read;
    struct wp_error err;
    size_t count = make_table(&text, LARGE_FILE, 0);
    wp_buffer_puts(&text, "\n# two lines that are not rows\n1,2\n");
    struct wp_csv *csv = opened(wp_buffer_span(&text));
    assert_int_equal(read_rows(csv, true, &read, &err), WP_ERR_FORMAT);
    assert_false(wp_csv_join_parts(csv));
    wp_buffer_truncate(&text, 0);
    wp_buffer_printf(&text, "t.csv:%zu: 2 fields", count + 4);
    assert_contains(err.message, wp_buffer_text(&text));
    wp_csv_close(csv);
    wp_buffer_free(&text);
}

static void line_breaks_in_quotes_make_a_large_file_one_part(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    struct rows_read read;
    struct wp_error err;
    /* Each border falls inside a quoted name, just after a line break. */
    size_t count = make_table(&text, LARGE_FILE / 2, 20);
    for (size_t at = strlen(HEADER) + BORDER - 1; at < text.size; at += BORDER) {
        assert_int_equal(text.data[at], 'x');
        text.data[at] = '\n';
    }
    struct wp_csv *csv = opened(wp_buffer_span(&text));
    assert_int_equal(read_rows(csv, true, &read, &err), WP_ERR_FORMAT);
    assert_true(wp_csv_join_parts(csv));
    assert_false(wp_csv_join_parts(csv));
    assert_int_equal(csv->part_count, 1);
    assert_int_equal(read_rows(csv, true, &read, &err), WP_OK);
    assert_int_equal(read.count, count);
    wp_csv_close(csv);
    wp_buffer_free(&text);
}

static void a_file_that_shrinks_is_refused(void **state)
{
    (void)state;
    struct wp_csv *csv = opened(wp_span_of("id,name,twice\n1,a,2\n2,b,4\n"));
    struct wp_csv_cursor cursor = {0};
    struct wp_error err;
    assert_int_equal(truncate(PATH, (off_t)strlen("id,name,twice\n1,a,2\n")), 0);
    assert_int_equal(wp_csv_begin(csv, 0, &cursor, &err), WP_ERR_IO);
    assert_non_null(strstr(err.message, "t.csv: the file has shrunk"));
    wp_csv_cursor_free(&cursor);
    wp_csv_close(csv);
}

static void a_row_may_be_as_long_as_the_limit(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, HEADER);
    add_row(&text, 0, 100);
    add_row(&text, 1, WP_CSV_MAX_LINE);
    add_row(&text, 2, 100);
    assert_whole(wp_buffer_span(&text), 3);

    wp_buffer_truncate(&text, strlen(HEADER));
    add_row(&text, 0, WP_CSV_MAX_LINE + (1 << 20));
    assert_refused(wp_buffer_span(&text), WP_ERR_LIMIT, "t.csv:2: the line is longer");
    wp_buffer_free(&text);
}

static void too_many_columns_are_refused(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, "id,name\n1");
    wp_buffer_repeat(&text, ",a", WP_CSV_MAX_COLUMNS);
    assert_refused(wp_buffer_span(&text), WP_ERR_LIMIT, "t.csv:2: more columns");
    text.data[strlen("id,name")] = ',';
    assert_refused(wp_buffer_span(&text), WP_ERR_LIMIT, "t.csv:1: more columns");
    wp_buffer_free(&text);
}

static void packed_files_give_the_same_rows_even_when_concatenated(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    size_t count = make_table(&text, 1 << 20, 0);
    const size_t cuts[] = {text.size, 3, text.size / 2};
    for (size_t p = 0; p < WP_COUNT(PACKERS); p++) {
        for (size_t c = 0; c < WP_COUNT(cuts); c++) {
            struct wp_buffer packed = {0};
            PACKERS[p](&packed, (struct wp_span){text.data, cuts[c]});
            if (cuts[c] < text.size)
                PACKERS[p](&packed, (struct wp_span){text.data + cuts[c], text.size - cuts[c]});
            assert_whole(wp_buffer_span(&packed), count);
            wp_buffer_free(&packed);
        }
    }
    wp_buffer_free(&text);
}

static void zeros_after_gzip_data_are_padding(void **state)
{
    (void)state;
    static const char zeros[512];
    struct wp_buffer packed = {0};
    add_gzip(&packed, wp_span_of("id,name\n\n1,a"));
    wp_buffer_add(&packed, (struct wp_span){zeros, sizeof zeros});
    assert_bytes_read_as(wp_buffer_span(&packed), "3:<1><a> ");
    wp_buffer_free(&packed);
}

/* As the files of pzstd do. */
static void zstd_may_begin_with_a_skippable_frame(void **state)
{
    (void)state;
    static const char frame[] = "\x50\x2a\x4d\x18\x04\0\0\0size";
    struct wp_buffer packed = {0};
    wp_buffer_add(&packed, (struct wp_span){frame, sizeof frame - 1});
    add_zstd(&packed, wp_span_of("id,name\n1,a\n"));
    assert_bytes_read_as(wp_buffer_span(&packed), "2:<1><a> ");
    wp_buffer_free(&packed);
}

static void a_packed_file_cut_anywhere_gives_only_whole_rows(void **state)
{
    (void)state;
    uint64_t seed = 5;
    struct wp_buffer text = {0};
    size_t count = 0;
    wp_buffer_puts(&text, HEADER);
    /* Mostly digits, where a cut leaves what looks like a whole row. */
    for (; text.size < 300 << 10; count++)
        wp_buffer_printf(&text, "%zu,k,%060zu\n", count, 2 * count);
    for (size_t p = 0; p < WP_COUNT(PACKERS); p++) {
        struct wp_buffer packed = {0};
        PACKERS[p](&packed, wp_buffer_span(&text));
        for (size_t round = 1; round <= 8; round++) {
            size_t lost = round <= 2 ? round : 1 + random_below(&seed, packed.size / 2);
            struct rows_read read = rows_of((struct wp_span){packed.data, packed.size - lost});
            assert_in_range(read.count, 1, count);
            assert_true(read.is_cut);
        }
        wp_buffer_free(&packed);
    }
    wp_buffer_free(&text);
}

static void damaged_packed_data_is_refused(void **state)
{
    (void)state;
    for (size_t p = 0; p < WP_COUNT(PACKERS); p++) {
        struct wp_buffer packed = {0};
        PACKERS[p](&packed, wp_span_of("id,name\n1,a\n"));
        wp_buffer_puts(&packed, "2,appended as text\n");
        assert_refused(wp_buffer_span(&packed), WP_ERR_FORMAT, "data is damaged");
        wp_buffer_free(&packed);
    }
}

static void add_utf16(struct wp_buffer *out, const uint16_t *units, bool is_big_endian)
{
    for (; *units; units++) {
        wp_buffer_putc(out, (char)(is_big_endian ? *units >> 8 : *units & 0xff));
        wp_buffer_putc(out, (char)(is_big_endian ? *units & 0xff : *units >> 8));
    }
}

static void utf16_becomes_utf8(void **state)
{
    (void)state;
    for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
        struct wp_buffer bytes = {0};
        struct wp_buffer packed = {0};
        struct wp_buffer expected = {0};
        add_utf16(&bytes, u"\xfeff", is_big_endian);
        add_utf16(&bytes, u"id,name\r\n1,é€\xd800!\r\n2,", is_big_endian);
        wp_buffer_puts(&expected, "2:<1><é€\xef\xbf\xbd!> 3:<2><");
        /* Three units at a time, so that some pair lies across the end of a block. */
        for (int i = 0; i < 10000; i++) {
            add_utf16(&bytes, u"\xd83d\xde00.", is_big_endian);
            wp_buffer_puts(&expected, "\xf0\x9f\x98\x80.");
        }
        wp_buffer_puts(&expected, "> ");
        add_gzip(&packed, wp_buffer_span(&bytes));
        assert_bytes_read_as(wp_buffer_span(&bytes), wp_buffer_text(&expected));
        assert_bytes_read_as(wp_buffer_span(&packed), wp_buffer_text(&expected));
        wp_buffer_free(&bytes);
        wp_buffer_free(&packed);
        wp_buffer_free(&expected);
    }
}

static void utf16_without_a_mark_is_refused(void **state)
{
    (void)state;
    for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
        struct wp_buffer bytes = {0};
        add_utf16(&bytes, u"id,name\n1,a\n", is_big_endian);
        assert_refused(wp_buffer_span(&bytes), WP_ERR_FORMAT,
                       is_big_endian ? "iconv -f UTF-16BE" : "iconv -f UTF-16LE");
        wp_buffer_free(&bytes);
    }
}

static void a_mark_shifts_no_part_of_a_large_file(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    struct wp_csv_cursor cursor = {0};
    struct wp_error err;
    size_t written = 0;
    size_t read = 0;
    wp_buffer_puts(&text, "\xef\xbb\xbf"
                          "id,name\n");
    while (text.size < LARGE_FILE)
        wp_buffer_printf(&text, "%zu,%0200d\n", written++, 0);
    struct wp_csv *csv = opened(wp_buffer_span(&text));
    assert_string_equal(csv->columns[0], "id");
    assert_int_equal(csv->part_count, 3);
    for (size_t part = 0; part < csv->part_count; part++) {
        assert_int_equal(wp_csv_begin(csv, part, &cursor, &err), WP_OK);
        for (uint64_t id; wp_csv_next(&cursor, &err) == WP_OK && cursor.row.count > 0; read++) {
            assert_true(wp_parse_digits(wp_csv_raw(&cursor.row, 0), &id));
            assert_int_equal(id, read);
        }
    }
    assert_int_equal(read, written);
    assert_int_equal(wp_csv_line_number(&cursor), written + 1);
    wp_csv_cursor_free(&cursor);
    wp_csv_close(csv);
    wp_buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_decides_the_separator),
        cmocka_unit_test(lines_end_in_lf_or_crlf),
        cmocka_unit_test(columns_and_fields_lose_their_quotes),
        cmocka_unit_test(lines_that_are_not_rows_are_passed_over_but_counted),
        cmocka_unit_test(a_row_of_the_wrong_width_is_refused_with_its_line),
        cmocka_unit_test(a_bad_number_is_named_with_its_column_and_line),
        cmocka_unit_test(a_last_row_that_breaks_off_is_dropped),
        cmocka_unit_test(quotes_may_hold_line_breaks),
        cmocka_unit_test(a_lost_closing_quote_does_not_swallow_rows),
        cmocka_unit_test(reading_integers_passes_over_the_same_lines),
        cmocka_unit_test(parts_give_each_row_once_wherever_rows_end),
        cmocka_unit_test(a_failure_in_a_late_part_names_its_line_in_the_file),
        cmocka_unit_test(line_breaks_in_quotes_make_a_large_file_one_part),
        cmocka_unit_test(a_file_that_shrinks_is_refused),
        cmocka_unit_test(a_row_may_be_as_long_as_the_limit),
        cmocka_unit_test(too_many_columns_are_refused),
        cmocka_unit_test(packed_files_give_the_same_rows_even_when_concatenated),
        cmocka_unit_test(zeros_after_gzip_data_are_padding),
        cmocka_unit_test(zstd_may_begin_with_a_skippable_frame),
        cmocka_unit_test(a_packed_file_cut_anywhere_gives_only_whole_rows),
        cmocka_unit_test(damaged_packed_data_is_refused),
        cmocka_unit_test(utf16_becomes_utf8),
        cmocka_unit_test(utf16_without_a_mark_is_refused),
        cmocka_unit_test(a_mark_shifts_no_part_of_a_large_file),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
