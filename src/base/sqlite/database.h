/*
 * The tables of an SQLite file, plain or compressed. Nothing is locked, written or created, and
 * none of the file's own SQL is run: views and triggers are never touched.
 */
#ifndef WP_BASE_SQLITE_DATABASE_H
#define WP_BASE_SQLITE_DATABASE_H

#include "base/array.h"
#include "base/io/source.h"
#include "base/sqlite/row.h"

struct sqlite3;
struct sqlite3_stmt;

struct wp_database {
    const char *path;
    wp_strings tables;
    bool is_cut_short;   /* so a scan ends quietly at the first page that is missing */
    size_t threads;      /* that share the pages of long tables; with 0, SQLite reads every row */
    uint64_t paged_rows; /* those that SQLite was spared so far */

    struct sqlite3 *connection;
    struct wp_database_file *file;
    struct wp_arena arena;
};

/* Borrows the source. `database` starts out as {0}, and needs closing even after a failure. */
wp_status wp_database_open(struct wp_source *source, struct wp_database *database,
                           struct wp_error *err);
void wp_database_close(struct wp_database *database);

/* Returns the first table whose name begins with the prefix, or NULL. A final $ ends the name. */
const char *wp_database_table_like(const struct wp_database *database, struct wp_span prefix);

/*
 * Visits the rows in order, one at a time. `columns` are separated by spaces; "*" stands for all.
 * A column that the table lacks is empty, unless a "!" before it says that it is needed. A missing
 * table has no rows.
 */
wp_status wp_database_scan(struct wp_database *database, const char *table, const char *columns,
                           wp_row_visitor *visit, void *user_data, struct wp_error *err);

/* Finds single values of one column by their rows' ids. Starts out as {0}. */
struct wp_db_lookup {
    struct wp_database *database;
    struct sqlite3_stmt *statement; /* NULL unless the table is stored in the order of its ids */
};

/* `columns` names the column of ids and that of the values. Close the lookup before the database.
 */
wp_status wp_db_lookup_open(struct wp_database *database, const char *table, const char *columns,
                            struct wp_db_lookup *lookup, struct wp_error *err);
/* Gives UINT64_MAX if there is no such row, or if its value is no unsigned integer. */
wp_status wp_db_look_up(const struct wp_db_lookup *lookup, uint64_t id, uint64_t *value,
                        struct wp_error *err);
void wp_db_lookup_close(struct wp_db_lookup *lookup);

#endif
