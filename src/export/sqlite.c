#include "export/sqlite.h"

#include <math.h>
#include <stdlib.h>

#include "export/builtin.h"

enum {
    APPLICATION_ID = 0x57415645 /* "WAVE" */
};

const char *const wp_sql_types[] = {"INTEGER", "REAL", "TEXT"};

static const char *stored_name(const struct wp_table *table)
{
    return table->stored_as ? table->stored_as : table->name;
}

static void add_table(struct wp_buffer *sql, const struct wp_table *table)
{
    const struct wp_field *fields = table->fields;
    bool has_two_keys = fields[1].flags & WP_IS_KEY;
    wp_buffer_printf(sql, "CREATE TABLE %s (", stored_name(table));
    for (const struct wp_field *field = fields; field->name; field++)
        if (!(field->flags & WP_IS_LOOKED_UP))
            wp_buffer_printf(sql, "%s\"%s\" %s%s", field > fields ? ", " : "", field->name,
                             wp_sql_types[field->type],
                             field->flags & WP_IS_KEY && !has_two_keys ? " PRIMARY KEY" : "");
    if (has_two_keys)
        wp_buffer_printf(sql, ", PRIMARY KEY (%s, %s)", fields[0].name, fields[1].name);
    wp_buffer_puts(sql, has_two_keys ? ") WITHOUT ROWID;\n" : ");\n");
}

static void add_view(struct wp_buffer *sql, const struct wp_table *table)
{
    const struct wp_table *other = &wp_schema[table->looks_in];
    wp_buffer_printf(sql, "CREATE VIEW %s AS SELECT ", table->name);
    for (const struct wp_field *field = table->fields; field->name; field++)
        wp_buffer_printf(sql, "%s%s.\"%s\"", field > table->fields ? ", " : "",
                         field->flags & WP_IS_LOOKED_UP ? "n" : "r", field->name);
    wp_buffer_printf(sql, " FROM %s AS r JOIN %s AS n USING (%s)%s;\n", table->stored_as,
                     other->name, other->fields[0].name,
                     table->looks_in == WP_TABLE_COUNTER_NAMES ? " WHERE NOT n.is_repeat" : "");
}

int wp_sqlite_create_schema(sqlite3 *connection, unsigned tables)
{
    struct wp_buffer sql = {0};
    /* The file gets its name only when it is whole, so it needs no journal. */
    wp_buffer_printf(&sql,
                     "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = "
                     "MEMORY; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;",
                     APPLICATION_ID, WP_SCHEMA_VERSION);
    for (const struct wp_table *table = wp_schema; table < wp_schema + WP_TABLES; table++) {
        if (!(tables >> (table - wp_schema) & 1))
            continue;
        add_table(&sql, table);
        if (table->stored_as)
            add_view(&sql, table);
    }
    wp_buffer_puts(&sql, "COMMIT");
    int result = sql.failed ? SQLITE_NOMEM : sqlite3_exec(connection, sql.data, NULL, NULL, NULL);
    wp_buffer_free(&sql);
    return result;
}

static int check(const struct wp_sqlite *sqlite, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE)
        return 0;
    return sqlite->host->fail(sqlite->host,
                              result == SQLITE_NOMEM ? NULL : sqlite3_errmsg(sqlite->connection));
}

static int prepare_insert(struct wp_sqlite *sqlite, enum wp_table_id table)
{
    struct wp_buffer sql = {0};
    wp_buffer_printf(&sql, "INSERT INTO %s VALUES (?", stored_name(&wp_schema[table]));
    for (const struct wp_field *field = wp_schema[table].fields + 1; field->name; field++)
        wp_buffer_puts(&sql, field->flags & WP_IS_LOOKED_UP ? "" : ", ?");
    wp_buffer_putc(&sql, ')');
    int result = sql.failed ? SQLITE_NOMEM
                            : sqlite3_prepare_v2(sqlite->connection, sql.data, -1,
                                                 &sqlite->inserts[table], NULL);
    wp_buffer_free(&sql);
    return check(sqlite, result);
}

/*
 * Binds a value to a parameter. Many columns are NULL in every row. A parameter keeps its value, so
 * NULL is bound only once.
 */
static int bind(sqlite3_stmt *insert, int parameter, enum wp_field_type type, union wp_datum datum,
                uint64_t *bound)
{
    uint64_t bit = (uint64_t)1 << parameter;
    if (!wp_datum_is_known(type, datum)) {
        bool was_bound = *bound & bit;
        *bound &= ~bit;
        return was_bound ? sqlite3_bind_null(insert, parameter) : SQLITE_OK;
    }
    *bound |= bit;
    if (type == WP_INTEGER)
        return sqlite3_bind_int64(insert, parameter, datum.integer);
    return type == WP_REAL ? sqlite3_bind_double(insert, parameter, datum.real)
                           : sqlite3_bind_text(insert, parameter, datum.text, -1, SQLITE_STATIC);
}

static int insert_row(void *state, enum wp_table_id table, const union wp_datum *row)
{
    struct wp_sqlite *sqlite = state;
    const struct wp_field *fields = wp_schema[table].fields;
    sqlite3_stmt *insert = sqlite->inserts[table];
    if (!insert)
        return 0;
    int result = SQLITE_OK;
    for (int f = 0, parameter = 1; result == SQLITE_OK && fields[f].name; f++)
        if (!(fields[f].flags & WP_IS_LOOKED_UP))
            result = bind(insert, parameter++, fields[f].type, row[f], &sqlite->bound[table]);
    result = check(sqlite, result == SQLITE_OK ? sqlite3_step(insert) : result);
    (void)sqlite3_reset(insert);
    return result;
}

static int create_file(struct wp_sqlite *sqlite)
{
    /* SQLite may take a name that begins with "file:" for a URI. */
    const char *path = sqlite->host->path;
    struct wp_buffer plain = {0};
    wp_buffer_printf(&plain, "%s%s", path[0] == '/' ? "" : "./", path);
    /* Nobody else knows of the file yet, and many cluster file systems have no locks. */
    int result = plain.failed
                     ? SQLITE_NOMEM
                     : sqlite3_open_v2(plain.data, &sqlite->connection,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
    wp_buffer_free(&plain);
    return check(sqlite, result == SQLITE_OK
                             ? wp_sqlite_create_schema(sqlite->connection, sqlite->taker.tables)
                             : result);
}

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    struct wp_sqlite *sqlite = *state;
    if (!sqlite) {
        if (!(sqlite = *state = calloc(1, sizeof *sqlite)))
            return host->fail(host, NULL);
        sqlite->is_own = true;
        sqlite->taker.tables = ~0U;
    }
    sqlite->host = host;
    sqlite->taker.sink = insert_row;
    if (sqlite->is_own && create_file(sqlite) != 0)
        return -1;
    for (enum wp_table_id table = 0; table < WP_TABLES; table++)
        if (sqlite->taker.tables >> table & 1 && prepare_insert(sqlite, table) != 0)
            return -1;
    return check(sqlite, sqlite3_exec(sqlite->connection, "BEGIN", NULL, NULL, NULL)) ||
           wp_begin_rows(&sqlite->taker, profile);
}

static int finish(void *state)
{
    struct wp_sqlite *sqlite = state;
    return check(sqlite, sqlite3_exec(sqlite->connection, "COMMIT", NULL, NULL, NULL));
}

static void release(void *state)
{
    struct wp_sqlite *sqlite = state;
    for (size_t i = 0; i < WP_TABLES; i++)
        (void)sqlite3_finalize(sqlite->inserts[i]);
    if (!sqlite->is_own)
        return;
    (void)sqlite3_close(sqlite->connection);
    free(sqlite);
}

const struct waveprof_plugin wp_sqlite_plugin = {
    .version = WAVEPROF_PLUGIN_VERSION,
    .output = WAVEPROF_WRITES_PATH,
    .needs = WP_NEEDS_OF_ALL_TABLES,
    .name = "sqlite",
    .summary = "a database with the tables of `waveprof query`, which waveprof can read back",
    .extension = ".db",
    .begin = begin,
    .dispatch = wp_take_dispatch,
    .finish = finish,
    .release = release,
    WP_ROW_CALLBACKS,
};
