/* The library's tables and documents, through its public headers. */
#include <sys/stat.h>
#include <waveprof/arrow.h>
#include <waveprof/waveprof.h>

#include "base/array.h"
#include "failing_allocator.h"
#include "small_traces.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define HEADER "Dispatch_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp"

/* No finding and no first screen needs SQ_MINE, and the second dispatch lacks it. */
static const char COUNTED[] = HEADER ",SQ_MINE\n1,a,64,1000,2000,7\n2,a,64,3000,4000,\n"
                                     "3,b,64,5000,5500,9\n";

static int set_up(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    write_rocprofv3_tables();
    return 0;
}

static struct waveprof *open_paths(const char *const *paths)
{
    size_t count = 0;
    while (paths[count])
        count++;
    struct waveprof *wp = waveprof_new();
    assert_non_null(wp);
    assert_int_equal(waveprof_open_paths(wp, paths, count), WAVEPROF_OK);
    return wp;
}

/* The schema and the first batch of a table. Its stream has been released. */
struct table {
    struct ArrowSchema schema;
    struct ArrowArray batch;
};

static struct table table_of(struct waveprof *wp, const char *name, const char *const *options)
{
    struct ArrowArrayStream stream;
    struct table table;
    assert_int_equal(waveprof_table(wp, name, options, &stream), WAVEPROF_OK);
    assert_int_equal(stream.get_schema(&stream, &table.schema), 0);
    assert_int_equal(stream.get_next(&stream, &table.batch), 0);
    stream.release(&stream);
    assert_null(stream.release);
    return table;
}

static void release_table(struct table *table)
{
    table->schema.release(&table->schema);
    assert_null(table->schema.release);
    if (table->batch.release)
        table->batch.release(&table->batch);
    assert_null(table->batch.release);
}

static struct ArrowArray *column_of(const struct table *table, const char *name, const char *format)
{
    int64_t c = 0;
    while (c + 1 < table->schema.n_children && strcmp(table->schema.children[c]->name, name) != 0)
        c++;
    assert_string_equal(table->schema.children[c]->name, name);
    assert_string_equal(table->schema.children[c]->format, format);
    return table->batch.children[c];
}

static bool is_null(const struct ArrowArray *column, size_t row)
{
    const uint8_t *validity = column->buffers[0];
    return validity && !(validity[row / 8] >> row % 8 & 1);
}

static int64_t integer_at(const struct ArrowArray *column, size_t row)
{
    assert_false(is_null(column, row));
    return ((const int64_t *)column->buffers[1])[row];
}

static double real_at(const struct ArrowArray *column, size_t row)
{
    assert_false(is_null(column, row));
    return ((const double *)column->buffers[1])[row];
}

static void assert_text(const struct ArrowArray *column, size_t row, const char *expected)
{
    const int32_t *offsets = column->buffers[1];
    assert_false(is_null(column, row));
    assert_int_equal(offsets[row + 1] - offsets[row], strlen(expected));
    assert_memory_equal((const char *)column->buffers[2] + offsets[row], expected,
                        strlen(expected));
}

static void calls_copies_and_ranges_outlive_their_profile(void **state)
{
    (void)state;
    struct waveprof *wp = open_paths(WORDS("tables"));
    struct table calls = table_of(wp, "calls", NULL);
    struct table copies = table_of(wp, "copies", NULL);
    struct table ranges = table_of(wp, "ranges", NULL);
    waveprof_free(wp);

    assert_string_equal(calls.schema.format, "+s");
    assert_int_equal(calls.batch.length, 6);
    assert_text(column_of(&calls, "name", "u"), 5, "hipDeviceSynchronize");
    assert_close(real_at(column_of(&calls, "duration_ns", "g"), 5), 530);
    assert_text(column_of(&copies, "kind", "u"), 0, "to_device");
    assert_true(is_null(column_of(&copies, "bytes", "l"), 0));
    assert_true(is_null(column_of(&copies, "module", "u"), 0));
    assert_int_equal(ranges.batch.length, 2);
    assert_int_equal(column_of(&ranges, "parent_id", "l")->null_count, 1);
    release_table(&calls);
    release_table(&copies);
    release_table(&ranges);
}

static void every_listed_table_can_be_had_even_if_it_is_empty(void **state)
{
    (void)state;
    struct waveprof *wp =
        open_paths(WORDS("tables/7_kernel_trace.csv", "tables/7_hip_api_trace.csv"));
    size_t filled = 0;
    assert_int_equal(waveprof_table_count(wp), 23);
    assert_null(waveprof_table_name(wp, 23));
    for (size_t t = 0; t < waveprof_table_count(wp); t++) {
        const char *name = waveprof_table_name(wp, t);
        struct table table = table_of(wp, name, NULL);
        assert_true(table.schema.n_children >= 2);
        if (strcmp(name, "calls") == 0 || strcmp(name, "dispatches") == 0)
            filled += (size_t)table.batch.length;
        if (strcmp(name, "instructions") == 0)
            assert_null(table.batch.release);
        release_table(&table);
    }
    assert_int_equal(filled, 6 + 3);
    waveprof_free(wp);
}

static void large_integers_stay_exact_and_text_becomes_utf8(void **state)
{
    (void)state;
    write_file("odd.csv",
               wp_span_of(HEADER "\n9007199254740993,caf\xc3\xa9\xff\xed\xa0\x80!\xc3,64,"
                                 "1700000000000000001,1700000000000000004\n"));
    struct waveprof *wp = open_paths(WORDS("odd.csv"));
    struct table table = table_of(wp, "dispatches", NULL);
    waveprof_free(wp);
    assert_true(integer_at(column_of(&table, "id", "l"), 0) == 9007199254740993);
    assert_true(integer_at(column_of(&table, "end_ns", "l"), 0) == 1700000000000000004);

    /* A consumer may move one column out, and release the rest. */
    struct ArrowArray *place = column_of(&table, "name", "u");
    struct ArrowArray names = *place;
    place->release = NULL;
    release_table(&table);
    assert_text(&names, 0, "caf\u00e9\ufffd\ufffd\ufffd\ufffd!\ufffd");
    names.release(&names);
}

static void a_long_table_comes_in_batches(void **state)
{
    (void)state;
    enum {
        ROWS = 70000,
        FIRST_WITH_GRID = 1000
    };
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, HEADER "\n");
    for (int i = 0; i < ROWS; i++)
        wp_buffer_printf(&text, "%d,k%d,%s,%d,%d\n", i, i % 10, i < FIRST_WITH_GRID ? "" : "64",
                         10 * i + 1, 10 * i + 5);
    write_file("long.csv", wp_buffer_span(&text));
    wp_buffer_free(&text);
    struct waveprof *wp = open_paths(WORDS("long.csv"));
    struct ArrowArrayStream stream;
    struct table table;
    assert_int_equal(waveprof_table(wp, "dispatches", NULL, &stream), WAVEPROF_OK);
    waveprof_free(wp);

    size_t batches = 0, rows = 0;
    assert_int_equal(stream.get_schema(&stream, &table.schema), 0);
    for (; stream.get_next(&stream, &table.batch) == 0 && table.batch.release; batches++) {
        const struct ArrowArray *ids = column_of(&table, "id", "l");
        const struct ArrowArray *names = column_of(&table, "name", "u");
        const struct ArrowArray *grids = column_of(&table, "grid", "l");
        for (size_t r = 0; r < (size_t)table.batch.length; r++, rows++) {
            assert_int_equal(integer_at(ids, r), rows);
            assert_text(names, r, (char[]){'k', (char)('0' + rows % 10), '\0'});
            assert_int_equal(is_null(grids, r), rows < FIRST_WITH_GRID);
        }
        table.batch.release(&table.batch);
    }
    assert_int_equal(batches, 2);
    assert_int_equal(rows, ROWS);
    release_table(&table);
    stream.release(&stream);
}

static void assert_has_counters(struct waveprof *wp)
{
    struct table table = table_of(wp, "counters", NULL);
    assert_int_equal(table.batch.length, 2);
    assert_text(column_of(&table, "name", "u"), 1, "SQ_MINE");
    assert_int_equal(integer_at(column_of(&table, "dispatch", "l"), 1), 2);
    assert_close(real_at(column_of(&table, "value", "g"), 1), 9);
    release_table(&table);
}

static void further_counters_are_read_once_they_are_needed(void **state)
{
    (void)state;
    write_file("counted.csv", wp_span_of(COUNTED));
    struct waveprof *early = open_paths(WORDS("counted.csv"));
    struct waveprof *late = open_paths(WORDS("counted.csv"));
    struct waveprof *eager = waveprof_new();
    assert_int_equal(waveprof_open(eager, "counted.csv"), WAVEPROF_OK);
    assert_has_counters(early);
    assert_int_equal(remove("counted.csv"), 0);

    struct ArrowArrayStream stream;
    assert_has_counters(early);
    assert_has_counters(eager);
    assert_int_equal(waveprof_table(late, "counters", NULL, &stream), WAVEPROF_ERROR_IO);
    assert_null(stream.release);
    assert_contains(waveprof_error(late), "counted.csv has changed or gone");
    struct table table = table_of(late, "dispatches", NULL);
    assert_int_equal(table.batch.length, 3);
    release_table(&table);
    waveprof_free(early);
    waveprof_free(late);
    waveprof_free(eager);
}

static void a_pipe_is_read_whole_at_once(void **state)
{
    (void)state;
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], COUNTED, strlen(COUNTED)), strlen(COUNTED));
    assert_int_equal(close(ends[1]), 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    struct waveprof *wp = open_paths(WORDS(path));
    assert_int_equal(close(ends[0]), 0);
    assert_has_counters(wp);
    waveprof_free(wp);
}

static void assert_refused(struct waveprof *wp, const char *command, const char *const *options,
                           const char *cause)
{
    struct waveprof_document *document;
    assert_int_equal(waveprof_show(wp, command, options, &document), WAVEPROF_ERROR_USAGE);
    assert_null(document);
    assert_contains(waveprof_error(wp), cause);
}

static void mistakes_are_errors_with_a_cause(void **state)
{
    (void)state;
    struct ArrowArrayStream stream;
    struct waveprof_document *document;
    struct waveprof *unopened = waveprof_new();
    assert_refused(unopened, "analyze", NULL, "no profile is open");
    assert_int_equal(waveprof_open_paths(unopened, WORDS("tables"), 0), WAVEPROF_ERROR_USAGE);

    struct waveprof *wp = open_paths(WORDS("tables"));
    assert_refused(wp, "analyse", NULL, "analyze");
    assert_refused(wp, NULL, NULL, "no command");
    assert_refused(wp, "steps", WORDS("by", "range"), "steps has no option \"by\"");
    assert_refused(wp, "operators", WORDS("by", "kernel"), "by takes shape|");
    assert_refused(wp, "analyze", WORDS("format", "svg"), "format takes text|csv|json|md|html,");
    assert_refused(wp, "analyze", WORDS("width"), "needs a value");
    assert_refused(wp, "analyze", WORDS("rank", "0"), "before the profile is opened");
    assert_int_equal(waveprof_table(wp, "kernel", NULL, &stream), WAVEPROF_ERROR_USAGE);
    assert_contains(waveprof_error(wp), "kernels");
    assert_int_equal(waveprof_diff(wp, unopened, NULL, &document), WAVEPROF_ERROR_USAGE);
    assert_contains(waveprof_error(wp), "two open profiles");
    waveprof_free(wp);
    waveprof_free(unopened);
}

static enum waveprof_status take_table(struct waveprof *wp)
{
    struct ArrowArrayStream stream;
    struct ArrowSchema schema = {0};
    enum waveprof_status status = waveprof_table(wp, "calls", NULL, &stream);
    if (status == WAVEPROF_OK && stream.get_schema(&stream, &schema) != 0) {
        assert_contains(stream.get_last_error(&stream), "memory");
        status = WAVEPROF_ERROR_MEMORY;
    }
    if (schema.release)
        schema.release(&schema);
    if (stream.release)
        stream.release(&stream);
    return status;
}

static enum waveprof_status take_document(struct waveprof *wp)
{
    struct waveprof_document *document;
    enum waveprof_status status = waveprof_show(wp, "kernels", WORDS("by", "range"), &document);
    if (status == WAVEPROF_OK) {
        assert_contains(waveprof_document_text(document), "inner");
        assert_int_equal(waveprof_document_size(document),
                         strlen(waveprof_document_text(document)));
    }
    waveprof_document_free(document);
    return status;
}

static void any_allocation_may_fail_and_the_handle_goes_on(void **state)
{
    (void)state;
    enum waveprof_status (*const uses[])(struct waveprof *) = {take_table, take_document};
    struct waveprof *wp = waveprof_new();
    assert_int_equal(waveprof_set(wp, "threads", "1"), WAVEPROF_OK);
    assert_int_equal(waveprof_open(wp, "tables"), WAVEPROF_OK);
    for (size_t u = 0; u < sizeof uses / sizeof *uses; u++) {
        allocations = 0;
        assert_int_equal(uses[u](wp), WAVEPROF_OK);
        size_t refusals = 0;
        for (size_t n = 0, count = allocations; n < count; n++) {
            allocations = 0;
            doomed = n;
            enum waveprof_status status = uses[u](wp);
            doomed = SIZE_MAX;
            assert_true(status == WAVEPROF_OK || status == WAVEPROF_ERROR_MEMORY);
            refusals += status == WAVEPROF_ERROR_MEMORY;
        }
        assert_true(refusals > 0);
        assert_int_equal(uses[u](wp), WAVEPROF_OK);
    }
    waveprof_free(wp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_copies_and_ranges_outlive_their_profile),
        cmocka_unit_test(every_listed_table_can_be_had_even_if_it_is_empty),
        cmocka_unit_test(large_integers_stay_exact_and_text_becomes_utf8),
        cmocka_unit_test(a_long_table_comes_in_batches),
        cmocka_unit_test(further_counters_are_read_once_they_are_needed),
        cmocka_unit_test(a_pipe_is_read_whole_at_once),
        cmocka_unit_test(mistakes_are_errors_with_a_cause),
        cmocka_unit_test(any_allocation_may_fail_and_the_handle_goes_on),
    };
    return cmocka_run_group_tests(tests, set_up, remove_scratch);
}
