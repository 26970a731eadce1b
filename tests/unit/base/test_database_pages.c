/* Long tables are read straight from their pages, and must have the rows that SQLite finds. */
#include <sqlite3.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/io/directory.h"
#include "base/sqlite/database.h"
#include "scratch.h"

#define COUNT_TO(n) "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #n ") "
#define SMALL_PAGES "PRAGMA page_size = 512;"

enum {
    BY_SQLITE = 64 /* the first rows of any table */
};

struct rows {
    size_t count, stop_at, shrink_at;
    uint64_t hash, paged;
    wp_status status;
};

static void make(const char *sql)
{
    sqlite3 *connection;
    (void)unlink("a.db");
    assert_int_equal(sqlite3_open("a.db", &connection), SQLITE_OK);
    assert_int_equal(sqlite3_exec(connection, "PRAGMA synchronous = OFF", NULL, NULL, NULL), 0);
    if (sqlite3_exec(connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(connection));
    assert_int_equal(sqlite3_close(connection), SQLITE_OK);
}

static wp_status add_row(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct rows *rows = user_data;
    (void)err;
    for (size_t c = 0; c < wp_db_column_count(row); c++) {
        struct wp_db_cell cell = row->cells[c];
        bool is_number = cell.type == WP_DB_INTEGER || cell.type == WP_DB_REAL;
        rows->hash = (rows->hash * 31 + cell.type) * 31 +
                     wp_hash(is_number ? WP_BYTES_OF(cell.integer) : wp_db_text(row, c));
    }
    row->is_last = ++rows->count == rows->stop_at;
    if (rows->count == rows->shrink_at)
        assert_int_equal(truncate("a.db", 100000), 0);
    return WP_OK;
}

static struct rows scan(size_t threads, const char *columns, struct rows rows)
{
    struct wp_source *source;
    struct wp_database database = {.threads = threads};
    struct wp_error err;
    assert_int_equal(wp_source_open("a.db", &source, &err), WP_OK);
    assert_int_equal(wp_database_open(source, &database, &err), WP_OK);
    rows.status = wp_database_scan(&database, "t", columns, add_row, &rows, &err);
    rows.paged = database.paged_rows;
    wp_database_close(&database);
    wp_source_close(source);
    return rows;
}

/* Returns how many of the rows came from the pages. */
static uint64_t assert_alike(const char *columns, size_t count)
{
    struct rows expected = scan(0, columns, (struct rows){0});
    struct rows found = {0};
    assert_int_equal(expected.count, count);
    for (size_t threads = 1; threads <= 3; threads += 2) {
        found = scan(threads, columns, (struct rows){0});
        assert_int_equal(found.status, WP_OK);
        assert_int_equal(found.count, count);
        assert_int_equal(found.hash, expected.hash);
    }
    return found.paged;
}

static void every_kind_of_value_is_read_as_sqlite_does(void **state)
{
    static const char table[] =
        "CREATE TABLE t (a, id INTEGER PRIMARY KEY, b DOUBLE, c TEXT, d BLOB, e FLOATING "
        "POINT);" COUNT_TO(
            3000) "INSERT INTO t SELECT (1 << i % 64) * (i % 3 - 1) - i % 2, (i - 99) * i * i * i "
                  "* i + i, "
                  "CASE i % 4 WHEN 0 THEN i / 4 % 3 WHEN 1 THEN i / 7.0 WHEN 2 THEN 'x' END, "
                  "substr(hex(zeroblob(60)), 1, i % 121), CAST(substr(i, 2) AS BLOB), i FROM n";
    (void)state;
    for (int page_size = 512; page_size <= 65536; page_size *= 128) {
        char sql[1024];
        (void)snprintf(sql, sizeof sql, "PRAGMA page_size = %d; %s", page_size, table);
        make(sql);
        assert_int_equal(assert_alike("*", 3000), 3000 - BY_SQLITE);
        assert_int_equal(assert_alike("E absent id e", 3000), 3000 - BY_SQLITE);
    }
}

static void make_many_parts(void)
{
    make("CREATE TABLE t (a, b); CREATE TABLE u (a);"
         "CREATE TRIGGER mix AFTER INSERT ON t WHEN new.a < 2000 "
         "BEGIN INSERT INTO u VALUES (new.b); END;" COUNT_TO(
             20000) "INSERT INTO t SELECT i, hex(zeroblob(100)) FROM n;"
                    "DELETE FROM t WHERE a % 10 = 0");
}

static void parts_come_in_order_and_end_on_request(void **state)
{
    (void)state;
    make_many_parts();
    assert_int_equal(assert_alike("a", 18000), 18000 - BY_SQLITE);
    struct rows some = scan(3, "a", (struct rows){.stop_at = 7000});
    assert_int_equal(some.status, WP_OK);
    assert_int_equal(some.count, 7000);
}

static void a_file_that_shrinks_gives_an_error(void **state)
{
    (void)state;
    make_many_parts();
    assert_int_equal(scan(1, "a", (struct rows){.shrink_at = 100}).status, WP_ERR_IO);
}

static void sqlite_takes_over_at_a_row_that_is_longer_than_a_page(void **state)
{
    (void)state;
    make(SMALL_PAGES
         "CREATE TABLE t (a, b);" COUNT_TO(2000) "INSERT INTO t SELECT i, hex(zeroblob(CASE i WHEN "
                                                 "1000 THEN 400 ELSE 20 END)) FROM n");
    assert_in_range(assert_alike("*", 2000), 980 - BY_SQLITE, 999 - BY_SQLITE);
}

static void unusual_tables_are_left_to_sqlite(void **state)
{
#define FILL ";" COUNT_TO(500) "INSERT INTO t (a, b) SELECT i, 'v' || i FROM n;"
    static const char *const tables[] = {"CREATE TABLE t (a PRIMARY KEY, b) WITHOUT ROWID" FILL,
                                         "CREATE TABLE t (a, b)" FILL
                                         "ALTER TABLE t ADD COLUMN c DEFAULT 7",
                                         "CREATE TABLE t (g AS (a + 1) STORED, a, b)" FILL,
                                         "PRAGMA encoding = 'UTF-16'; CREATE TABLE t (a, b)" FILL};
    (void)state;
    for (size_t i = 0; i < WP_COUNT(tables); i++) {
        make(tables[i]);
        assert_int_equal(assert_alike("*", 500), 0);
    }
}

static void a_key_is_not_always_the_rowid(void **state)
{
    static const char *const tables[] = {
        "CREATE TABLE t (k INTEGER PRIMARY KEY DESC, a, b)" FILL,
        "CREATE TABLE t (k INT PRIMARY KEY, a, b)" FILL,
        "CREATE TABLE t (a INTEGER, b, PRIMARY KEY (b, a))" FILL,
        "CREATE TABLE t (k INTEGER, a UNIQUE, b, PRIMARY KEY (k DESC))" FILL};
    (void)state;
    for (size_t i = 0; i < WP_COUNT(tables); i++) {
        make(tables[i]);
        assert_int_equal(assert_alike("*", 500), 500 - BY_SQLITE);
    }
}

static void a_damaged_byte_gives_what_sqlite_makes_of_it(void **state)
{
    struct wp_buffer bytes = {0};
    struct wp_error err;
    uint64_t seed = 1;
    (void)state;
    make(SMALL_PAGES "CREATE TABLE t (a, b)" FILL);
    assert_int_equal(wp_read_text_file("a.db", 1 << 20, &bytes, &err), WP_OK);
    for (int round = 0; round < 600; round++) {
        /* Half of the changes hit the head of a page. */
        size_t at = 512 * (1 + random_below(&seed, bytes.size / 512 - 1)) +
                    random_below(&seed, round % 2 ? 20 : 512);
        char sound = bytes.data[at];
        bytes.data[at] = (char)random_below(&seed, round % 3 ? 20 : 256);
        write_file("a.db", wp_buffer_span(&bytes));
        bytes.data[at] = sound;
        struct rows expected = scan(0, "*", (struct rows){0});
        struct rows found = scan(2, "*", (struct rows){0});
        if (found.status != expected.status || found.hash != expected.hash)
            fail_msg("round %d, at byte %zu: %zu rows for %zu", round, at, found.count,
                     expected.count);
    }
    wp_buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_read_as_sqlite_does),
        cmocka_unit_test(parts_come_in_order_and_end_on_request),
        cmocka_unit_test(a_file_that_shrinks_gives_an_error),
        cmocka_unit_test(sqlite_takes_over_at_a_row_that_is_longer_than_a_page),
        cmocka_unit_test(unusual_tables_are_left_to_sqlite),
        cmocka_unit_test(a_key_is_not_always_the_rowid),
        cmocka_unit_test(a_damaged_byte_gives_what_sqlite_makes_of_it),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
