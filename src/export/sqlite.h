/* The schema in an SQLite database, whether that is a file or only in memory. */
#ifndef WP_EXPORT_SQLITE_H
#define WP_EXPORT_SQLITE_H

#include <sqlite3.h>

#include "export/rows.h"

/* The state of wp_sqlite_plugin. A caller that brings its own sets the tables and the connection.
 */
struct wp_sqlite {
    struct wp_row_taker taker;
    sqlite3 *connection; /* which has the schema */

    bool is_own;
    struct waveprof_host *host;
    sqlite3_stmt *inserts[WP_TABLES];
    uint64_t bound[WP_TABLES]; /* a bit for each parameter of the insert that is not NULL */
};

extern const char *const wp_sql_types[]; /* for each enum wp_field_type */

/* Creates the tables that have a bit in `tables`, and their views. Returns SQLite's result code. */
int wp_sqlite_create_schema(sqlite3 *connection, unsigned tables);

#endif
