/* CSV's inner loops: each instruction set must agree with the portable code. */
#include "base/csv/sweep.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/csv/unquoted_split.h"
#include "testing.h"

enum {
    MAX_FIELDS = WP_CSV_MAX_COLUMNS
};

static enum wp_simd widest;
static uint32_t starts[WP_CSV_STARTS_SIZE];
static uint32_t portable_starts[WP_CSV_STARTS_SIZE];

/*
 * A line with exactly the padding that is promised, so that the sanitizer sees any read beyond it.
 * The padding looks like other lines, which no result may depend on.
 */
static char *padded(struct wp_span text)
{
    static const char noise[] = "7.0,\"1.000000;\n.";
    size_t size = text.size + 1 + 2 * (size_t)WP_CSV_PADDING;
    char *memory = malloc(size);
    if (!memory)
        abort();
    for (size_t i = 0; i < WP_CSV_PADDING; i++)
        memory[i] = memory[size - WP_CSV_PADDING + i] = noise[(i + text.size) % (sizeof noise - 1)];
    memcpy(memory + WP_CSV_PADDING, text.data, text.size);
    memory[WP_CSV_PADDING - 1] = memory[WP_CSV_PADDING + text.size] = '\n';
    return memory;
}

static struct wp_span field_of(const struct wp_csv_line *line, size_t i)
{
    return (struct wp_span){line->text + line->starts[i],
                            line->starts[i + 1] - line->starts[i] - 1};
}

/* `expected` has each field in angle brackets, and then "open" if a quote was not closed. */
static void assert_fields(const char *text, char separator, const char *expected)
{
    char *memory = padded(wp_span_of(text));
    for (enum wp_simd simd = WP_SIMD_PORTABLE; simd <= widest; simd++) {
        struct wp_csv_line line = {.text = memory + WP_CSV_PADDING, .starts = starts};
        struct wp_buffer found = {0};
        wp_csv_split(simd, separator, &line);
        for (size_t i = 0; i < line.count; i++)
            wp_buffer_printf(&found, "<%.*s>", WP_SPAN_ARGS(field_of(&line, i)));
        wp_buffer_puts(&found, line.open_quote ? "open" : "");
        assert_string_equal(wp_buffer_text(&found), expected);
        wp_buffer_free(&found);
    }
    free(memory);
}

/* Returns the number of fields. */
static size_t assert_split_alike(struct wp_span text, char separator)
{
    char *memory = padded(text);
    struct wp_csv_line portable = {.text = memory + WP_CSV_PADDING, .starts = portable_starts};
    wp_csv_split(WP_SIMD_PORTABLE, separator, &portable);
    for (enum wp_simd simd = WP_SIMD_AVX2; simd <= widest; simd++) {
        struct wp_csv_line line = {.text = portable.text, .starts = starts};
        wp_csv_split(simd, separator, &line);
        if (line.count > WP_CSV_MAX_COLUMNS && portable.count > WP_CSV_MAX_COLUMNS)
            continue;
        if (line.count != portable.count || line.open_quote != portable.open_quote ||
            memcmp(starts, portable_starts, (line.count + 1) * sizeof *starts) != 0)
            fail_msg("instruction set %d differs on: %.*s", (int)simd, WP_SPAN_ARGS(text));
    }
    free(memory);
    return portable.count;
}

static void separators_part_the_fields(void **state)
{
    (void)state;
    assert_fields("a,bc,def", ',', "<a><bc><def>");
    assert_fields("", ',', "<>");
    assert_fields(",,", ',', "<><><>");
    assert_fields("1,5;2,5", ';', "<1,5><2,5>");
    assert_fields("a b\tc", '\t', "<a b><c>");
    assert_fields("a|b\r", '|', "<a><b\r>");
    assert_fields("a,b\nc,\"d", ',', "<a><b>");
}

static void quotes_hide_separators(void **state)
{
    (void)state;
    assert_fields("1,\"k(int, int)\",2", ',', "<1><\"k(int, int)\"><2>");
    assert_fields("\"\",\"\"", ',', "<\"\"><\"\">");
    assert_fields("  \"a,b\" ,\"c,d\"\r", ',', "<  \"a,b\" ><\"c,d\"\r>");
    assert_fields("\"a\"\",b\",c", ',', "<\"a\"\",b\"><c>");
}

static void a_stray_quote_is_text(void **state)
{
    (void)state;
    assert_fields("3\" disk,5\" disk", ',', "<3\" disk><5\" disk>");
    assert_fields("\"k<\"x, y\">\",1", ',', "<\"k<\"x, y\">\"><1>");
}

static void an_unclosed_quote_ends_with_the_line(void **state)
{
    (void)state;
    assert_fields("1,\"a,b\nc\",2", ',', "<1><\"a,b>open");
    assert_fields("\"", ',', "<\">open");
    assert_fields("\"a\"\"", ',', "<\"a\"\">open");
}

static void any_marks_across_a_block_border_split_alike(void **state)
{
    (void)state;
    static const char marks[] = "\",x \r";
    static const char *const surroundings[][2] = {{"x", ",y"}, {"\"", ",y\",z"}};
    const size_t kinds = sizeof marks - 1;
    struct wp_buffer text = {0};
    for (size_t s = 0; s < WP_COUNT(surroundings); s++) {
        for (size_t before = 60; before <= 64; before++) {
            for (size_t code = 0; code < kinds * kinds * kinds * kinds; code++) {
                wp_buffer_truncate(&text, 0);
                wp_buffer_printf(&text, "%s%0*d", surroundings[s][0], (int)before - 1, 0);
                for (size_t i = 0, rest = code; i < 4; i++, rest /= kinds)
                    wp_buffer_putc(&text, marks[rest % kinds]);
                (void)assert_split_alike(wp_buffer_span(&text), ',');
                wp_buffer_puts(&text, surroundings[s][1]);
                (void)assert_split_alike(wp_buffer_span(&text), ',');
            }
        }
    }
    wp_buffer_free(&text);
}

static void add_random_field(struct wp_buffer *text, char separator, uint64_t *seed)
{
    bool is_quoted = random_below(seed, 4) == 0;
    wp_buffer_puts(text, is_quoted ? "\"" : "");
    for (uint64_t n = random_below(seed, random_below(seed, 12) ? 6 : 200); n > 0; n--)
        wp_buffer_putc(text, (char)(is_quoted && random_below(seed, 5) == 0 ? separator : 'x'));
    wp_buffer_puts(text, is_quoted ? "\"" : "");
}

/* A vector path gives up on a line with any oddity, so most lines here have few or none. */
static void random_lines_split_alike(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct wp_buffer text = {0};
    for (int round = 0; round < 6000; round++) {
        char separator = ",;\t|"[random_below(&seed, 4)];
        const char oddities[] = {'"', '"', '"', ' ', '\r', '\n', '\0', (char)0xa2, separator};
        size_t fields = 1 + random_below(&seed, round % 200 ? 30 : 2000);
        wp_buffer_truncate(&text, 0);
        for (size_t i = 0; i < fields; i++) {
            wp_buffer_add(&text, (struct wp_span){&separator, i > 0});
            add_random_field(&text, separator, &seed);
        }
        assert_int_equal(assert_split_alike(wp_buffer_span(&text), separator), fields);
        for (int damage = 0; damage < 3 && text.size > 0; damage++) {
            size_t at = random_below(&seed, text.size);
            for (size_t end = at + 1 + random_below(&seed, 2); at < WP_MIN(end, text.size); at++)
                text.data[at] = oddities[random_below(&seed, sizeof oddities)];
            (void)assert_split_alike(wp_buffer_span(&text), separator);
        }
    }
    wp_buffer_free(&text);
}

/* After many fields, blocks without a quote or a line break take a shorter way. */
static void any_marks_after_many_numbers_split_alike(void **state)
{
    (void)state;
    static const char *const ends[] = {
        "", ",\"a,b\",c", "\"a,b\",c", ",,,,,,,,,,,,,,,,,,,,1", ", \"a,b\"", ",\"a\"b,c\",d"};
    struct wp_buffer text = {0};
    for (size_t e = 0; e < WP_COUNT(ends); e++) {
        for (size_t shift = 0; shift < 64; shift++) {
            wp_buffer_truncate(&text, 0);
            wp_buffer_repeat(&text, "1", shift);
            wp_buffer_repeat(&text, ",7", 100);
            wp_buffer_puts(&text, ends[e]);
            (void)assert_split_alike(wp_buffer_span(&text), ',');
            wp_buffer_repeat(&text, ",12.0", 40);
            (void)assert_split_alike(wp_buffer_span(&text), ',');
        }
    }
    wp_buffer_free(&text);
}

static void splitting_stops_past_the_column_limit(void **state)
{
    (void)state;
    static const size_t beyond_limit[] = {0, 1, 2, 63, 64, 65, 5000};
    static const char *const first_fields[] = {"", "x", "\"a,b\"", "stray\""};
    for (size_t f = 0; f < WP_COUNT(first_fields); f++) {
        for (size_t i = 0; i < WP_COUNT(beyond_limit); i++) {
            struct wp_buffer text = {0};
            wp_buffer_puts(&text, first_fields[f]);
            wp_buffer_repeat(&text, ",", WP_CSV_MAX_COLUMNS + beyond_limit[i] - 1);
            size_t count = assert_split_alike(wp_buffer_span(&text), ',');
            assert_true(beyond_limit[i] ? count > WP_CSV_MAX_COLUMNS : count == WP_CSV_MAX_COLUMNS);
            wp_buffer_free(&text);
        }
    }
}

static double integer_of(struct wp_span field, size_t most_digits, bool takes_any_zeros)
{
    char text[1024];
    if (field.size >= sizeof text || memchr(field.data, 0, field.size))
        return NAN;
    memcpy(text, field.data, field.size);
    text[field.size] = '\0';
    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    bool is_plain = !rest[0] || strcmp(rest, ".0") == 0 || strcmp(rest, ".000000") == 0 ||
                    (takes_any_zeros && rest[0] == '.' && !rest[1 + strspn(rest + 1, "0")]);
    return is_plain && digits >= 1 && digits <= most_digits ? strtod(text, NULL) : NAN;
}

/* NaN for a field that must be left over. The sweep takes a digit more, and any zero fraction. */
static double plain_value(struct wp_span field, bool is_swept)
{
    return integer_of(field, is_swept ? 9 : 8, is_swept);
}

enum role {
    NUMERIC,
    TEXTUAL,
    IGNORED
};

/* A line as the portable code splits it, and what is asked of its fields. */
struct request {
    char *memory;
    struct wp_csv_line line;
    const uint8_t *roles;
    uint16_t numeric[MAX_FIELDS / 16 + 1], textual[MAX_FIELDS / 16 + 1];
    struct wp_csv_columns columns;
    struct wp_csv_integers integers;
};

static const uint8_t ALL_NUMERIC[MAX_FIELDS];

static void start_request(struct request *request, struct wp_span text, const uint8_t *roles)
{
    *request = (struct request){.memory = padded(text), .roles = roles};
    request->line =
        (struct wp_csv_line){.text = request->memory + WP_CSV_PADDING, .starts = portable_starts};
    wp_csv_split(WP_SIMD_PORTABLE, ',', &request->line);
    size_t numeric_count = 0;
    for (size_t i = 0; i < request->line.count; i++) {
        request->numeric[i / 16] |= (uint16_t)((roles[i] == NUMERIC) << i % 16);
        request->textual[i / 16] |= (uint16_t)((roles[i] == TEXTUAL) << i % 16);
        numeric_count += roles[i] == NUMERIC;
    }
    request->columns = (struct wp_csv_columns){request->line.count, request->numeric, numeric_count,
                                               request->textual};
    request->integers.values = calloc(numeric_count + 16, sizeof(uint32_t));
    request->integers.left_over = calloc(numeric_count + 16, sizeof(uint32_t));
    if (!request->integers.values || !request->integers.left_over)
        abort();
}

static void free_request(struct request *request)
{
    free(request->memory);
    free(request->integers.values);
    free(request->integers.left_over);
}

/* Holds the request's integers, and the fields that may be looked at, to the truth. Returns how
 * many plain integers were left over. */
static size_t check_answer(const struct request *request, const struct wp_csv_line *line,
                           bool is_swept)
{
    const struct wp_csv_integers *integers = &request->integers;
    size_t left = 0;
    size_t missed = 0;
    assert_int_equal(line->count, request->line.count);
    assert_int_equal(line->starts[line->count], request->line.starts[line->count]);
    for (size_t i = 0, index = 0; i < line->count; i++) {
        struct wp_span field = field_of(&request->line, i);
        bool is_left = false;
        if (request->roles[i] == NUMERIC) {
            is_left = left < integers->left_over_count && integers->left_over[left] == index;
            if (!is_left && integers->values[index] != plain_value(field, is_swept))
                fail_msg("\"%.*s\" is read as %u%s", WP_SPAN_ARGS(field), integers->values[index],
                         is_swept ? " by the sweep" : "");
            missed += is_left && !isnan(plain_value(field, is_swept));
            left += is_left;
            index++;
        }
        if (is_left || request->roles[i] == TEXTUAL)
            assert_memory_equal(line->starts + i, request->line.starts + i, 2 * sizeof *starts);
    }
    assert_int_equal(left, integers->left_over_count);
    return missed;
}

/* Tells whether no numeric field has another suffix than the first one shows. */
static bool has_one_suffix(const struct request *request)
{
    const char *other = NULL;
    for (size_t i = 0; i < request->line.count; i++) {
        struct wp_span field = field_of(&request->line, i);
        if (request->roles[i] != NUMERIC)
            continue;
        if (!other)
            other = wp_span_take_suffix(&field, ".000000") ? ".0" : ".000000";
        else if (wp_span_take_suffix(&field, other))
            return false;
    }
    return true;
}

static void check_long_integers(enum wp_simd simd, const struct request *request,
                                const struct wp_csv_line *line)
{
    static uint32_t columns[MAX_FIELDS];
    static double values[MAX_FIELDS];
    for (uint32_t i = 0, index = 0; i < line->count; i++)
        if (request->roles[i] == NUMERIC)
            columns[index++] = i;
    bool has_all = wp_csv_long_integers(simd, line, columns, &request->integers, values);
    bool expects_all = true;
    for (size_t i = 0; i < request->integers.left_over_count; i++) {
        struct wp_span field = field_of(&request->line, columns[request->integers.left_over[i]]);
        double expected = integer_of(field, 16, false);
        if (isnan(expected) ? !isnan(values[i]) : values[i] != expected)
            fail_msg("\"%.*s\" is read as the long integer %f", WP_SPAN_ARGS(field), values[i]);
        expects_all &= !isnan(expected);
    }
    assert_int_equal(has_all, expects_all);
}

struct outcome {
    bool is_swept;
    size_t missed_by_sweep;
};

/* Reads the line in every way that this machine has. */
static struct outcome check_integers(struct wp_span text, const uint8_t *roles)
{
    static struct wp_csv_sweep_space space;
    struct request request;
    struct outcome outcome = {0};
    start_request(&request, text, roles);
    for (enum wp_simd simd = WP_SIMD_PORTABLE; simd <= widest; simd++) {
        struct wp_csv_line line = {.text = request.line.text, .starts = starts};
        wp_csv_split(simd, ',', &line);
        wp_csv_integers(simd, &line, request.numeric, &request.integers);
        if (check_answer(&request, &line, false) > 0 &&
            (simd == WP_SIMD_PORTABLE || has_one_suffix(&request)))
            fail_msg("instruction set %d misses an integer in: %.*s", (int)simd,
                     WP_SPAN_ARGS(text));
        check_long_integers(simd, &request, &line);

        memset(starts, 0xff, (line.count + 1) * sizeof *starts);
        memset(request.integers.values, 0xff, request.columns.numeric_count * sizeof(uint32_t));
        if (!wp_csv_sweep(simd, &line, &request.columns, &space, &request.integers))
            continue;
        assert_false(request.line.open_quote || line.open_quote);
        outcome = (struct outcome){true, check_answer(&request, &line, true)};
        check_long_integers(simd, &request, &line);
        struct wp_csv_columns others = request.columns;
        others.count += text.size % 2 ? 1 : SIZE_MAX;
        assert_false(wp_csv_sweep(simd, &line, &others, &space, &request.integers));
    }
    free_request(&request);
    return outcome;
}

static void assert_read_in_full(struct wp_span text, const uint8_t *roles)
{
    struct outcome outcome = check_integers(text, roles);
    assert_true(outcome.is_swept == (widest == WP_SIMD_AVX512));
    assert_int_equal(outcome.missed_by_sweep, 0);
}

/* `kinds` is 2 for no long suffix, and else 3. */
static void add_integer(struct wp_buffer *text, size_t most_digits, size_t kinds, uint64_t *seed)
{
    static const char *const suffixes[] = {"", ".0", ".000000"};
    for (uint64_t n = 1 + random_below(seed, most_digits); n > 0; n--)
        wp_buffer_putc(text, (char)('0' + random_below(seed, 10)));
    wp_buffer_puts(text, suffixes[random_below(seed, kinds)]);
}

static void ordinary_rows_leave_nothing_over(void **state)
{
    (void)state;
    static uint8_t roles[MAX_FIELDS];
    uint64_t seed = 2;
    struct wp_buffer text = {0};
    for (int round = 0; round < 600; round++) {
        size_t most_digits = 1 + random_below(&seed, 8);
        wp_buffer_truncate(&text, 0);
        for (size_t i = 0, count = 1 + random_below(&seed, round % 200 ? 80 : 3000); i < count;
             i++) {
            wp_buffer_puts(&text, i > 0 ? "," : "");
            add_integer(&text, most_digits, round % 3 ? 2 : 3, &seed);
            roles[i] = (uint8_t)(round % 2 ? NUMERIC : random_below(&seed, 3));
        }
        assert_read_in_full(wp_buffer_span(&text), roles);
    }
    wp_buffer_free(&text);
}

static void the_shortest_and_longest_integers_are_read_in_runs(void **state)
{
    (void)state;
    static const char *const fields[] = {"7,", "0.0,", "99999999,", "10000000.000000,"};
    for (size_t f = 0; f < WP_COUNT(fields); f++) {
        struct wp_buffer text = {0};
        wp_buffer_repeat(&text, fields[f], 200);
        wp_buffer_puts(&text, "12345678");
        assert_read_in_full(wp_buffer_span(&text), ALL_NUMERIC);
        wp_buffer_free(&text);
    }
}

/* The fields before move it through every lane, and across the end of a block of 64 bytes. */
static void near_integers_are_left_over_wherever_they_stand(void **state)
{
    (void)state;
    static const char *const fields[] = {
        "",      ".",     ".0",         ".000000",    "1.5",       "1.05",       "1.50",
        "1.0.0", "1..",   "1.000001",   "-1",         "+1",        " 1",         "1 ",
        "1e3",   "1.0e3", "0x10",       "\"1\"",      "1/",        "1:2",        "nan",
        "1\xb1", "1.0\r", "1.0.000000", "1.000000.0", "x12345678", "1234567890", "4294967297.0"};
    struct wp_buffer text = {0};
    for (size_t f = 0; f < WP_COUNT(fields); f++) {
        assert_true(isnan(plain_value(wp_span_of(fields[f]), true)));
        for (size_t before = 0; before < 70; before++) {
            wp_buffer_truncate(&text, 0);
            wp_buffer_repeat(&text, "1", before % 2);
            wp_buffer_repeat(&text, "2,", before / 2);
            wp_buffer_puts(&text, fields[f]);
            (void)check_integers(wp_buffer_span(&text), ALL_NUMERIC);
            wp_buffer_puts(&text, ",0,30");
            (void)check_integers(wp_buffer_span(&text), ALL_NUMERIC);
        }
    }
    wp_buffer_free(&text);
}

static void no_other_byte_passes_for_a_digit(void **state)
{
    (void)state;
    for (int byte = 0; byte < 256; byte++) {
        for (size_t at = 0; at < 16; at++) {
            char text[] = "12345678,1234567890.0,7";
            text[at] = (char)byte;
            (void)check_integers((struct wp_span){text, sizeof text - 1}, ALL_NUMERIC);
        }
    }
}

static void add_doubtful_field(struct wp_buffer *text, size_t most_digits, uint64_t *seed)
{
    static const char damage[] = "..00-e /:\r\xb0";
    size_t begin = text->size;
    switch (random_below(seed, 40)) {
    case 0:
        return;
    case 1:
        add_random_field(text, ',', seed);
        return;
    case 2:
        wp_buffer_repeat(text, "1", random_below(seed, 300));
        break;
    case 3:
        wp_buffer_puts(text, "5.");
        wp_buffer_repeat(text, "0", random_below(seed, 200));
        wp_buffer_repeat(text, "5", random_below(seed, 2));
        return;
    default:
        break;
    }
    add_integer(text, most_digits, random_below(seed, 8) ? 2 : 3, seed);
    size_t at = begin + random_below(seed, text->size - begin);
    if (random_below(seed, 8) == 0)
        text->data[at] = damage[random_below(seed, sizeof damage - 1)];
}

static void random_fields_are_read_rightly_or_left_over(void **state)
{
    (void)state;
    static uint8_t roles[MAX_FIELDS];
    uint64_t seed = 3;
    struct wp_buffer text = {0};
    for (int round = 0; round < 2000; round++) {
        size_t most_digits = 1 + random_below(&seed, 20);
        wp_buffer_truncate(&text, 0);
        for (size_t i = 0, count = 1 + random_below(&seed, round % 20 ? 40 : 400); i < count; i++) {
            wp_buffer_puts(&text, i > 0 ? "," : "");
            add_doubtful_field(&text, most_digits, &seed);
            roles[i] = (uint8_t)(random_below(&seed, 3) ? NUMERIC : random_below(&seed, 3));
        }
        if (round % 10 == 0 && text.size > 0)
            text.data[random_below(&seed, text.size)] = '"';
        (void)check_integers(wp_buffer_span(&text), roles);
    }
    wp_buffer_free(&text);
}

static void lines_at_the_limits_of_the_sweep_are_read_rightly(void **state)
{
    (void)state;
    static const struct {
        const char *format;
        size_t count;
    } limits[] = {{",", WP_CSV_MAX_COLUMNS - 65},
                  {"%08zu,", WP_CSV_SWEPT_BYTES / 9},
                  {"%06zu.00000000,", WP_CSV_SWEPT_BLOCKS * 64 / 16}};
    static uint8_t roles[MAX_FIELDS];
    for (size_t i = 0; i < WP_COUNT(limits); i++) {
        for (size_t field = 0; field < MAX_FIELDS; field++)
            roles[field] = field % 101 == 0 || field + 100 > limits[i].count ? NUMERIC : IGNORED;
        static const size_t surpluses[] = {0, 1, 8, 65};
        for (size_t s = 0; s < WP_COUNT(surpluses); s++) {
            struct wp_buffer text = {0};
            for (size_t field = 1; field < limits[i].count + surpluses[s]; field++)
                wp_buffer_printf(&text, limits[i].format, field);
            wp_buffer_puts(&text, "9");
            (void)check_integers(wp_buffer_span(&text), roles);
            wp_buffer_free(&text);
        }
    }
}

#if WP_X86
WP_AVX2 static void assert_outlined(uint64_t *seed)
{
    size_t count = 2 + random_below(seed, 40);
    size_t wide = random_below(seed, count);
    uint32_t expected[43];
    struct wp_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        wp_buffer_puts(&text, i > 0 ? "," : "");
        expected[i] = (uint32_t)text.size;
        wp_buffer_repeat(&text, i == wide ? "f<a, b>" : "7", random_below(seed, 20));
    }
    expected[count] = (uint32_t)text.size + 1;
    wp_buffer_puts(&text, random_below(seed, 2) ? "\r" : "");
    char *memory = padded(wp_buffer_span(&text));
    struct wp_span line = {memory + WP_CSV_PADDING, text.size + 1};
    uint32_t bounds[6] = {0};
    assert_int_equal(wp_csv_find_lines(line, 4, bounds), 1);
    assert_int_equal(bounds[1], line.size);
    const uint32_t *found = wp_csv_split_around(line, ',', count, wide, starts);
    assert_non_null(found);
    assert_memory_equal(found, expected, (count + 1) * sizeof *expected);
    assert_null(wp_csv_split_around(line, ',', count + 20, wide, starts));
    free(memory);
    wp_buffer_free(&text);
}

static void fields_are_found_around_a_wide_one(void **state)
{
    (void)state;
    uint64_t seed = 11;
    for (int round = 0; round < 5000; round++)
        assert_outlined(&seed);
}
#endif

int main(void)
{
    widest = wp_host_cpu_detect().simd;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_part_the_fields),
        cmocka_unit_test(quotes_hide_separators),
        cmocka_unit_test(a_stray_quote_is_text),
        cmocka_unit_test(an_unclosed_quote_ends_with_the_line),
        cmocka_unit_test(any_marks_across_a_block_border_split_alike),
        cmocka_unit_test(random_lines_split_alike),
        cmocka_unit_test(any_marks_after_many_numbers_split_alike),
        cmocka_unit_test(splitting_stops_past_the_column_limit),
        cmocka_unit_test(ordinary_rows_leave_nothing_over),
        cmocka_unit_test(the_shortest_and_longest_integers_are_read_in_runs),
        cmocka_unit_test(near_integers_are_left_over_wherever_they_stand),
        cmocka_unit_test(no_other_byte_passes_for_a_digit),
        cmocka_unit_test(random_fields_are_read_rightly_or_left_over),
        cmocka_unit_test(lines_at_the_limits_of_the_sweep_are_read_rightly),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
#if WP_X86
    /* The program itself takes this path only on a CPU with AVX2. */
    const struct CMUnitTest avx2_tests[] = {cmocka_unit_test(fields_are_found_around_a_wide_one)};
    if (widest != WP_SIMD_PORTABLE)
        failures += cmocka_run_group_tests(avx2_tests, NULL, NULL);
#endif
    return failures;
}
