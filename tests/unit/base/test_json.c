/* Reading JSON, in memory and as a stream. */
#include <stdlib.h>
#include <zstd.h>

#include "base/array.h"
#include "base/json/records.h"
#include "scratch.h"
#include "testing.h"

/* Valid until the next call. */
static struct wp_json over(struct wp_span text)
{
    static char padded[1 << 16];
    assert_true(text.size + WP_JSON_PADDING <= sizeof padded);
    memcpy(padded, text.data, text.size);
    memset(padded + text.size, 0, WP_JSON_PADDING);
    return wp_json_over((struct wp_span){padded, text.size});
}

static void assert_span(struct wp_span actual, const char *expected)
{
    if (!wp_span_is(actual, expected))
        fail_msg("\"%.*s\" is not \"%s\"", WP_SPAN_BRIEF(actual), expected);
}

static void assert_text(const char *written, const char *expected)
{
    struct wp_buffer scratch = {0};
    assert_span(wp_json_text(wp_span_of(written), &scratch), expected);
    wp_buffer_free(&scratch);
}

static void escapes_are_undone(void **state)
{
    (void)state;
    assert_text("\"\"", "");
    assert_text("\"a\\\"\\\\\\/\\b\\f\\n\\r\\tz\"", "a\"\\/\b\f\n\r\tz");
    assert_text("\"\\\\n\"", "\\n");
    assert_text("\"\\u0041\\u00e9\\u20AC\"", "A\xc3\xa9\xe2\x82\xac");
}

static void an_escape_that_means_nothing_stays(void **state)
{
    (void)state;
    assert_text("\"C:\\apps\\users\"", "C:\\apps\\users");
    assert_text("\"\\u12\"", "\\u12");
    assert_text("a\\", "a\\");
}

static void surrogates_count_only_in_pairs(void **state)
{
    (void)state;
    assert_text("\"\\ud83d\\ude00\"", "\xf0\x9f\x98\x80");
    assert_text("\"\\uD800\\uDC00\\uDBFF\\uDFFF\"", "\xf0\x90\x80\x80\xf4\x8f\xbf\xbf");
    assert_text("\"\\ud83d\"", "\xef\xbf\xbd");
    assert_text("\"\\ud83d\\u0058\"", "\xef\xbf\xbdX");
    assert_text("\"\\ude00\\ud83d\"", "\xef\xbf\xbd\xef\xbf\xbd");
}

static void whole_numbers_are_exact(void **state)
{
    (void)state;
    static const char *const others[] = {"", "-1", "1.5", "1e20", "nan", "null", "\"x\"", "[1]"};
    assert_int_equal(wp_json_uint(wp_span_of("0"), 7), 0);
    assert_int_equal(wp_json_uint(wp_span_of("9007199254740993"), 7), (1ULL << 53) + 1);
    assert_int_equal(wp_json_uint(wp_span_of("\"9223372036854775807\""), 7), INT64_MAX);
    assert_int_equal(wp_json_uint(wp_span_of("12.0"), 7), 12);
    assert_int_equal(wp_json_uint(wp_span_of("1.5e3"), 7), 1500);
    for (size_t i = 0; i < WP_COUNT(others); i++)
        assert_int_equal(wp_json_uint(wp_span_of(others[i]), 7), 7);
}

static void what_profilers_really_write_is_taken(void **state)
{
    (void)state;
    static const char *const items[] = {"-inf", "1.5E+3", "\"say \"hi\" twice\"", "\"a\tb\"",
                                        "{\"a\": 1,}"};
    struct wp_json json =
        over(wp_span_of("[-inf, 1.5E+3 ,\"say \"hi\" twice\",\n\"a\tb\", {\"a\": 1,},]"));
    wp_json_enter(&json, '[');
    for (size_t i = 0; i < WP_COUNT(items); i++) {
        assert_true(wp_json_item(&json));
        assert_span(wp_json_value(&json), items[i]);
    }
    assert_false(wp_json_item(&json));
    assert_null(json.fault);
}

static void assert_fault(const char *text, const char *expected, size_t offset)
{
    struct wp_json json = over(wp_span_of(text));
    const char *start = json.at;
    assert_int_equal(wp_json_value(&json).size, 0);
    assert_false(wp_json_item(&json));
    assert_non_null(json.fault);
    assert_string_equal(json.fault, expected);
    assert_int_equal(json.fault_at - start, offset);
}

static void the_first_fault_is_kept_with_its_position(void **state)
{
    (void)state;
    assert_fault("[1 2]", "a comma or ]", 3);
    assert_fault("{\"a\":1]", "a comma or }", 6);
    assert_fault("{a:1}", "a key in quotes", 1);
    assert_fault("{\"a\",1}", "a colon", 4);
    assert_fault("[1,,2]", "a value", 3);
    assert_fault("[\"a\\", "a closing quote", 4);
}

static void nesting_is_limited(void **state)
{
    (void)state;
    for (size_t depth = WP_JSON_MAX_DEPTH; depth <= WP_JSON_MAX_DEPTH + 1; depth++) {
        struct wp_buffer text = {0};
        wp_buffer_repeat(&text, "[", depth);
        wp_buffer_repeat(&text, "]", depth);
        struct wp_json json = over(wp_buffer_span(&text));
        (void)wp_json_value(&json);
        assert_ptr_equal(json.fault, depth > WP_JSON_MAX_DEPTH ? WP_JSON_TOO_DEEP : NULL);
        wp_buffer_free(&text);
    }
}

static const struct wp_json_field HANDLE[] = {WP_JSON_FIELD("handle", 1), {0}};
static const struct wp_json_field FIELDS[] = {
    WP_JSON_FIELD("n", 0), WP_JSON_OBJECT("id", 1, HANDLE), {0}};

static void assert_picks(const char *text, const char *n, const char *id)
{
    struct wp_json json = over(wp_span_of(text));
    struct wp_span slots[2] = {{"", 0}, {"", 0}};
    wp_json_pick(&json, FIELDS, slots);
    assert_null(json.fault);
    assert_span(slots[0], n);
    assert_span(slots[1], id);
}

static void fields_are_picked_at_their_own_level(void **state)
{
    (void)state;
    assert_picks("{\"id\": 7, \"n\": [1, 2]}", "[1, 2]", "7");
    assert_picks("{\"id\": {\"n\": 1, \"handle\": 7}}", "", "7");
    assert_picks("{\"nn\": 1, \"x\": {\"n\": 2}, \"handle\": 3}", "", "");
    assert_picks("[{\"n\": 1}]", "", "");
}

static void assert_habits_agree(struct wp_json_habits *habits, struct wp_span text)
{
    struct wp_json plain = over(text);
    struct wp_json learning = plain;
    struct wp_span expected[2] = {{0}};
    struct wp_span found[2];
    struct wp_json_picked picked;
    wp_json_pick(&plain, FIELDS, expected);
    wp_json_pick_by_habit(&learning, habits, FIELDS, found, 2, &picked);
    assert_ptr_equal(learning.fault_at, plain.fault_at);
    assert_ptr_equal(learning.at, plain.at);
    assert_memory_equal(found, expected, sizeof found);
    for (size_t i = 0; i < 2; i++) {
        if (found[i].size == 0)
            continue;
        assert_true(picked.filled >> i & 1);
        if (found[i].data[0] == '"' && memchr(found[i].data, '\\', found[i].size))
            assert_true(picked.has_escapes);
    }
}

/* The keys come in so many orders that the habits overflow several times. */
static void habits_change_nothing_that_is_picked(void **state)
{
    (void)state;
    static const char *const members[] = {"\"n\": 1",
                                          "\"n\":  -2.5",
                                          "\"n\":3e-5",
                                          "\"n\": true",
                                          "\"n\": truer",
                                          "\"n\": \"a\\\"b\"",
                                          "\"n\": \"a\"b\"",
                                          "\"n\": \"ab\"",
                                          "\"nn\": 4",
                                          "\"id\": {\"handle\": 5}",
                                          "\"id\": 6",
                                          "\"id\": {}",
                                          "\"n\": ",
                                          "\"n\" : 7 ",
                                          "\"id\": {\"n\": 8, \"handle\": 9}",
                                          "\"x\": [10]",
                                          "\"x\": {\"n\": 1}",
                                          "\"a key that is longer than any one step\": 11"};
    for (enum wp_simd simd = WP_SIMD_PORTABLE; simd <= wp_host_cpu_detect().simd; simd++) {
        struct wp_json_habits *habits = wp_json_habits_new(simd);
        uint64_t seed = 7;
        for (int round = 0; round < 30000; round++) {
            struct wp_buffer text = {0};
            size_t first = (size_t)round / 500;
            wp_buffer_putc(&text, '{');
            for (size_t i = 0, count = random_below(&seed, 5); i < count; i++)
                wp_buffer_printf(&text, "%s%s", i ? ", " : "",
                                 members[(first + random_below(&seed, 3)) % WP_COUNT(members)]);
            wp_buffer_putc(&text, '}');
            wp_buffer_truncate(&text, round % 5 ? text.size : 1 + random_below(&seed, text.size));
            assert_habits_agree(habits, wp_buffer_span(&text));
            wp_buffer_free(&text);
        }
        free(habits);
    }
}

/* Each byte of an array is replaced by each that means something, at every offset in a block. */
static void habits_take_only_the_arrays_that_are_sound(void **state)
{
    (void)state;
    static const char array[] = "[[1, 22],\n  [], [\"a], [b\", \"\"] , -3.5, [[4]],]";
    struct wp_json_habits *habits = wp_json_habits_new(wp_host_cpu_detect().simd);
    assert_habits_agree(habits, wp_span_of("{\"n\": [0], \"id\": 1}"));
    for (size_t blanks = 0; blanks < 34; blanks++)
        for (size_t at = 0; at < sizeof array - 1; at++)
            for (const char *byte = "[], \"1\\e}:"; *byte; byte++) {
                struct wp_buffer text = {0};
                wp_buffer_puts(&text, "{\"n\": [");
                wp_buffer_repeat(&text, " ", blanks);
                wp_buffer_printf(&text, "%.*s%c%s], \"id\": 1}", (int)at, array, *byte,
                                 array + at + 1);
                assert_habits_agree(habits, wp_buffer_span(&text));
                wp_buffer_free(&text);
            }
    free(habits);
}

/* A made-up document, and what it means: each key and value on a line, between the brackets. */
struct made {
    uint64_t seed;
    struct wp_buffer text, meaning;
};

static void make_blank(struct made *made)
{
    static const char *const blanks[] = {"", "", "", " ", "\r\n", "\t   "};
    wp_buffer_puts(&made->text, blanks[random_below(&made->seed, WP_COUNT(blanks))]);
}

static void make_string(struct made *made)
{
    static const char *const pieces[][2] = {{"a", "a"},     {"kernel_name", "kernel_name"},
                                            {"\\\"", "\""}, {"\\\\", "\\"},
                                            {"\\t", "\t"},  {"},{", "},{"},
                                            {":]", ":]"},   {"\\u00e9", "\xc3\xa9"},
                                            {" ", " "},     {"\\ud83d\\ude00", "\xf0\x9f\x98\x80"}};
    wp_buffer_putc(&made->text, '"');
    for (uint64_t left = random_below(&made->seed, 12); left > 0; left--) {
        const char *const *piece = pieces[random_below(&made->seed, WP_COUNT(pieces))];
        wp_buffer_puts(&made->text, piece[0]);
        wp_buffer_puts(&made->meaning, piece[1]);
    }
    wp_buffer_putc(&made->text, '"');
    wp_buffer_putc(&made->meaning, '\n');
}

static void make_container(struct made *made, size_t depth, size_t count);

static void make_value(struct made *made, size_t depth)
{
    static const char *const words[] = {"0", "-1.5e-7", "true", "null", "1682725899000000.125"};
    uint64_t kind = random_below(&made->seed, depth > 0 ? 3 : 2);
    make_blank(made);
    if (kind == 0) {
        const char *word = words[random_below(&made->seed, WP_COUNT(words))];
        wp_buffer_puts(&made->text, word);
        wp_buffer_printf(&made->meaning, "%s\n", word);
    } else if (kind == 1) {
        make_string(made);
    } else {
        make_container(made, depth - 1, random_below(&made->seed, 5));
    }
    make_blank(made);
}

static void make_container(struct made *made, size_t depth, size_t count)
{
    const char *brackets = random_below(&made->seed, 2) ? "{}" : "[]";
    wp_buffer_putc(&made->text, brackets[0]);
    wp_buffer_putc(&made->meaning, brackets[0]);
    for (size_t i = 0; i < count; i++) {
        wp_buffer_puts(&made->text, i > 0 ? "," : "");
        if (brackets[0] == '{') {
            make_blank(made);
            make_string(made);
            make_blank(made);
            wp_buffer_putc(&made->text, ':');
        }
        make_value(made, depth);
    }
    wp_buffer_putc(&made->text, brackets[1]);
    wp_buffer_putc(&made->meaning, ')');
}

static void free_made(struct made *made)
{
    wp_buffer_free(&made->text);
    wp_buffer_free(&made->meaning);
}

static void add_line(struct wp_buffer *meaning, struct wp_span value)
{
    struct wp_buffer scratch = {0};
    wp_buffer_add(meaning, wp_json_text(value, &scratch));
    wp_buffer_putc(meaning, '\n');
    wp_buffer_free(&scratch);
}

static void walk(struct wp_json *json, struct wp_buffer *meaning)
{
    char first = wp_json_peek(json);
    if (first != '{' && first != '[') {
        add_line(meaning, wp_json_value(json));
        return;
    }
    wp_buffer_putc(meaning, first);
    wp_json_enter(json, first);
    for (struct wp_span key; first == '{' ? wp_json_member(json, &key) : wp_json_item(json);) {
        if (first == '{')
            add_line(meaning, key);
        walk(json, meaning);
    }
    wp_buffer_putc(meaning, ')');
}

static void made_up_documents_read_back(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 500; seed++) {
        struct made made = {.seed = seed * 0x9e3779b97f4a7c15U};
        struct wp_buffer meaning = {0};
        make_container(&made, 4, 5);
        struct wp_json json = over(wp_buffer_span(&made.text));
        struct wp_json skipped = json;
        walk(&json, &meaning);
        assert_null(json.fault);
        assert_string_equal(wp_buffer_text(&meaning), wp_buffer_text(&made.meaning));
        assert_int_equal(wp_json_value(&skipped).size, made.text.size);
        wp_buffer_free(&meaning);
        free_made(&made);
    }
}

/* The stream rests on this to tell a window that ended from a file that is damaged. */
static void text_that_is_cut_anywhere_fails_at_its_end(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct made made = {.seed = seed * 0x9e3779b97f4a7c15U};
        make_container(&made, 3, 5);
        for (size_t size = 0; size < made.text.size; size++) {
            struct wp_json json = over((struct wp_span){made.text.data, size});
            (void)wp_json_value(&json);
            assert_non_null(json.fault);
            assert_ptr_equal(json.fault_at, json.end);
        }
        free_made(&made);
    }
}

static struct wp_json_stream open_stream(struct wp_span text)
{
    struct wp_json_stream stream = {0};
    struct wp_error err;
    write_file("a.json", text);
    assert_int_equal(wp_source_open("a.json", &stream.source, &err), WP_OK);
    assert_int_equal(wp_json_seek(&stream, 0, &err), WP_OK);
    return stream;
}

static void close_stream(struct wp_json_stream *stream)
{
    wp_json_stream_free(stream);
    wp_source_close(stream->source);
}

struct visit {
    struct wp_buffer *meaning;
    bool has_keys;
};

static wp_status walk_stream(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                             struct wp_error *err)
{
    const struct visit *visit = user_data;
    char first;
    if (visit->has_keys)
        add_line(visit->meaning, key);
    WP_TRY(wp_stream_peek(stream, &first, err));
    if (first != '{' && first != '[') {
        struct wp_span value;
        WP_TRY(wp_stream_value(stream, &value, err));
        add_line(visit->meaning, value);
        return WP_OK;
    }
    wp_buffer_putc(visit->meaning, first);
    WP_TRY(wp_stream_each(stream, walk_stream, &(struct visit){visit->meaning, first == '{'}, err));
    wp_buffer_putc(visit->meaning, ')');
    return WP_OK;
}

static void a_stream_reads_the_same_across_its_windows(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct made made = {.seed = seed * 0x9e3779b97f4a7c15U};
        struct wp_buffer meaning = {0};
        struct wp_error err;
        make_container(&made, 3, 30000);
        assert_true(made.text.size > 1 << 20);
        struct wp_json_stream stream = open_stream(wp_buffer_span(&made.text));
        assert_int_equal(
            walk_stream(&(struct visit){&meaning, false}, &stream, wp_span_of(""), &err), WP_OK);
        assert_true(wp_span_equal(wp_buffer_span(&meaning), wp_buffer_span(&made.meaning)));
        assert_int_equal(wp_stream_finish(&stream, &err), WP_OK);

        assert_int_equal(wp_json_seek(&stream, 0, &err), WP_OK);
        assert_int_equal(wp_stream_skip(&stream, &err), WP_OK);
        assert_int_equal(wp_json_offset(&stream), made.text.size);
        close_stream(&stream);
        wp_buffer_free(&meaning);
        free_made(&made);
    }
}

static void assert_stream_fails(struct wp_span text, wp_status expected, const char *message)
{
    struct wp_json_stream stream = open_stream(text);
    struct wp_error err;
    wp_status status = wp_stream_skip(&stream, &err);
    assert_int_equal(status == WP_OK ? wp_stream_finish(&stream, &err) : status, expected);
    assert_contains(err.message, message);
    assert_int_equal(stream.is_cut_short, strstr(message, "cut short") != NULL);
    close_stream(&stream);
}

static void a_stream_says_what_is_wrong_and_where(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    assert_stream_fails(wp_span_of("[1, 2"), WP_ERR_FORMAT,
                        "a.json, byte 5: the JSON is cut short");
    assert_stream_fails((struct wp_span){"[1,\0\0\0", 6}, WP_ERR_FORMAT, "cut short");
    assert_stream_fails(wp_span_of("\xef\xbb\xbf[1 2]"), WP_ERR_FORMAT,
                        "byte 6: the JSON is damaged: expected a comma or ], not \"2]\"");
    assert_stream_fails(wp_span_of("{} {}"), WP_ERR_FORMAT, "byte 3: more follows");
    wp_buffer_repeat(&text, "[", 100000);
    assert_stream_fails(wp_buffer_span(&text), WP_ERR_LIMIT, "byte 128: the JSON is nested deeper");
    wp_buffer_free(&text);
}

enum {
    THREADS = 3,
    RECORDS = 60000
};

/* Records are numbered from 0, so each store holds a run of numbers. */
struct progress {
    struct run {
        uint64_t first, count;
        bool is_broken;
    } runs[THREADS];
    uint64_t kept;
};

static wp_status read_record(void *user_data, size_t worker, struct wp_json_stream *stream,
                             struct wp_error *err)
{
    struct run *run = &((struct progress *)user_data)->runs[worker];
    struct wp_span slots[2];
    WP_TRY(wp_stream_pick(stream, FIELDS, slots, 2, err));
    uint64_t number = wp_json_uint(slots[0], UINT64_MAX);
    run->first = run->count == 0 ? number : run->first;
    run->is_broken |= number != run->first + run->count++;
    return WP_OK;
}

static void discard_records(void *user_data, size_t worker)
{
    ((struct progress *)user_data)->runs[worker] = (struct run){0};
}

static wp_status keep_records(void *user_data, size_t worker, struct wp_error *err)
{
    struct progress *progress = user_data;
    const struct run *run = &progress->runs[worker];
    if (run->is_broken || (run->count > 0 && run->first != progress->kept))
        return wp_fail(err, WP_ERR_USAGE, "the records are out of order");
    progress->kept += run->count;
    discard_records(user_data, worker);
    return WP_OK;
}

static struct wp_buffer zstd_of(struct wp_span text)
{
    struct wp_buffer packed = {0};
    size_t capacity = ZSTD_compressBound(text.size);
    char *bytes = malloc(capacity);
    size_t size = ZSTD_compress(bytes, capacity, text.data, text.size, 1);
    assert_false(ZSTD_isError(size));
    wp_buffer_add(&packed, (struct wp_span){bytes, size});
    free(bytes);
    return packed;
}

static void assert_keeps(struct wp_span text, size_t threads, uint64_t count)
{
    struct progress progress = {0};
    struct wp_json_job job = {&progress, threads, read_record, keep_records, discard_records};
    struct wp_json_stream stream = open_stream(text);
    struct wp_error err;
    assert_int_equal(wp_stream_records(&stream, &job, &err),
                     count == RECORDS ? WP_OK : WP_ERR_FORMAT);
    assert_int_equal(progress.kept, count);
    assert_int_equal(stream.is_cut_short, count < RECORDS);
    if (count == RECORDS)
        assert_int_equal(wp_stream_finish(&stream, &err), WP_OK);
    close_stream(&stream);
}

static void assert_keeps_either_way(struct wp_span text, size_t threads, uint64_t count)
{
    struct wp_buffer packed = zstd_of(text);
    assert_keeps(text, threads, count);
    assert_keeps(wp_buffer_span(&packed), threads, count);
    wp_buffer_free(&packed);
}

static void threads_keep_each_whole_record_once_and_in_order(void **state)
{
    (void)state;
    /* The second looks like the start of a record where none is. */
    static const char *const fillings[] = {"[1,1,1],", "{\"n\":1},"};
    for (size_t f = 0; f < WP_COUNT(fillings); f++) {
        struct wp_buffer text = {0};
        for (int i = 0; i < RECORDS; i++) {
            wp_buffer_printf(&text, "%c{\"n\":%d,\"x\":[", i == 0 ? '[' : ',', i);
            wp_buffer_repeat(&text, fillings[f], 14);
            wp_buffer_puts(&text, "0]}");
        }
        wp_buffer_putc(&text, ']');
        for (size_t threads = 1; threads <= THREADS; threads += 2) {
            assert_keeps_either_way(wp_buffer_span(&text), threads, RECORDS);
            assert_keeps_either_way((struct wp_span){text.data, text.size - 10}, threads,
                                    RECORDS - 1);
        }
        wp_buffer_free(&text);
    }
}

/* The threads have unpacked beyond the first array, and one record is longer than several parts. */
static void threads_read_on_behind_a_compressed_array(void **state)
{
    (void)state;
    struct wp_buffer text = {0};
    for (int i = 0; i < RECORDS; i++) {
        wp_buffer_printf(&text, "%s{\"n\":%d,\"x\":\"",
                         i == 0 ? "[[" : (i == RECORDS / 2 ? "],[" : ","), i);
        wp_buffer_repeat(&text, "},{", i == 20000 ? 700000 : 10);
        wp_buffer_puts(&text, "\"}");
    }
    wp_buffer_puts(&text, "]]");
    struct wp_buffer packed = zstd_of(wp_buffer_span(&text));
    for (int is_damaged = 0; is_damaged < 2; is_damaged++) {
        struct progress progress = {0};
        struct wp_json_job job = {&progress, THREADS, read_record, keep_records, discard_records};
        struct wp_json_stream stream = open_stream(wp_buffer_span(&packed));
        struct wp_error err;
        bool has_more;
        wp_status status = wp_stream_enter(&stream, '[', &err);
        while (status == WP_OK && (status = wp_stream_item(&stream, &has_more, &err)) == WP_OK &&
               has_more)
            status = wp_stream_records(&stream, &job, &err);
        if (is_damaged) {
            assert_int_equal(status, WP_ERR_FORMAT);
            assert_contains(err.message, "the zstd data is damaged");
            assert_false(stream.is_cut_short);
        } else {
            assert_int_equal(status, WP_OK);
            assert_int_equal(progress.kept, RECORDS);
            assert_int_equal(wp_stream_finish(&stream, &err), WP_OK);
        }
        close_stream(&stream);
        wp_buffer_puts(&packed, "garbage");
    }
    wp_buffer_free(&packed);
    wp_buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_are_undone),
        cmocka_unit_test(an_escape_that_means_nothing_stays),
        cmocka_unit_test(surrogates_count_only_in_pairs),
        cmocka_unit_test(whole_numbers_are_exact),
        cmocka_unit_test(what_profilers_really_write_is_taken),
        cmocka_unit_test(the_first_fault_is_kept_with_its_position),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(fields_are_picked_at_their_own_level),
        cmocka_unit_test(habits_change_nothing_that_is_picked),
        cmocka_unit_test(habits_take_only_the_arrays_that_are_sound),
        cmocka_unit_test(made_up_documents_read_back),
        cmocka_unit_test(text_that_is_cut_anywhere_fails_at_its_end),
        cmocka_unit_test(a_stream_reads_the_same_across_its_windows),
        cmocka_unit_test(a_stream_says_what_is_wrong_and_where),
        cmocka_unit_test(threads_keep_each_whole_record_once_and_in_order),
        cmocka_unit_test(threads_read_on_behind_a_compressed_array),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
