/* Runs one SELECT over the tables of the exports. It writes no file. */
#ifndef WP_EXPORT_QUERY_H
#define WP_EXPORT_QUERY_H

#include "export/scan.h"
#include "export/sqlite.h"

/* Starts out as {0}, and needs closing even after a failure. */
struct wp_query {
    struct wp_sqlite database;
    bool is_scanned; /* the statement reads one table once, which is then not stored */
    struct wp_scan scan;
    struct waveprof_plugin plugin; /* tells what to read the profile with */
    sqlite3_stmt *statement;
    const char *sql;
};

/* Checks the statement. This needs no profile, so that a mistake shows at once. */
wp_status wp_query_open(struct wp_query *query, const char *sql, struct wp_error *err);
/* Fills the tables that the statement names. The export must last until the query is closed. */
wp_status wp_query_load(struct wp_query *query, const struct wp_export *export,
                        struct wp_error *err);
wp_status wp_query_next(const struct wp_query *query, bool *has_row, struct wp_error *err);
void wp_query_close(struct wp_query *query);

size_t wp_query_column_count(const struct wp_query *query);
/* Copies a column's name into the arena, which remembers a failure. */
const char *wp_query_column_name(const struct wp_query *query, size_t column,
                                 struct wp_arena *arena);

/* One value of the current row. Text lasts until the next row. SQL's NULL is a real NaN. */
struct wp_answer {
    enum wp_field_type type;
    union wp_datum datum;
};

wp_status wp_query_answer(const struct wp_query *query, size_t column, struct wp_answer *answer,
                          struct wp_error *err);

#endif
