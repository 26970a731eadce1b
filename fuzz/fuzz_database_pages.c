/* A database's rows as we read them from its pages. Where SQLite can read them, it must agree. */
#include "base/intern.h"
#include "base/sqlite/database.h"
#include "support.h"

enum {
    MOST_ROWS = 100000 /* pages that point to the same children make a table all but endless */
};

struct rows {
    size_t count;
    uint64_t hash;
};

static wp_status add_row(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct rows *rows = user_data;
    (void)err;
    for (size_t c = 0; c < wp_db_column_count(row); c++)
        rows->hash = (rows->hash * 31 + row->cells[c].type) * 31 + wp_hash(wp_db_text(row, c));
    row->is_last = ++rows->count == MOST_ROWS;
    return WP_OK;
}

static void compare(struct wp_database *database, const char *table)
{
    struct wp_error err;
    struct rows ours = {0};
    struct rows sqlites = {0};
    database->threads = 2;
    wp_status status = wp_database_scan(database, table, "*", add_row, &ours, &err);
    database->threads = 0;
    if (wp_database_scan(database, table, "*", add_row, &sqlites, &err) == WP_OK &&
        !database->is_cut_short)
        CHECK(status == WP_OK && ours.count == sqlites.count && ours.hash == sqlites.hash);
}

void fuzz(struct wp_span input)
{
    struct wp_source *source;
    struct wp_database database = {0};
    struct wp_error err;
    if (wp_source_open(write_scratch("pages.db", input), &source, &err) != WP_OK)
        return;
    if (wp_database_open(source, &database, &err) == WP_OK)
        for (size_t i = 0; i < database.tables.count; i++)
            compare(&database, database.tables.items[i]);
    wp_database_close(&database);
    wp_source_close(source);
}
