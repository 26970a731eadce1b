#include "export/scan.h"

#include <stdlib.h>

#include "export/sqlite.h"

struct table {
    sqlite3_vtab base;
    struct wp_scan *scan;
};

static struct wp_scan *scan_of(const sqlite3_vtab_cursor *cursor)
{
    return ((const struct table *)cursor->pVtab)->scan;
}

bool wp_can_be_scanned(enum wp_table_id table)
{
    enum {
        OF_EVENTS = 1 << WP_TABLE_DISPATCHES | 1 << WP_TABLE_COPIES | 1 << WP_TABLE_CALLS |
                    1 << WP_TABLE_RANGES | 1 << WP_TABLE_COUNTERS | 1 << WP_TABLE_METRICS |
                    1 << WP_TABLE_FRAMES | 1 << WP_TABLE_MEMORY_EVENTS
    };
    return OF_EVENTS >> table & 1;
}

static int keep_row(void *state, enum wp_table_id table, const union wp_datum *row)
{
    struct wp_scan *scan = state;
    if (table != scan->table || wp_is_repeated_counter(&scan->taker, table, row))
        return 0;
    if (!WP_RESERVE(&scan->block, scan->block.count + scan->field_count))
        return -1;
    memcpy(scan->block.items + scan->block.count, row, scan->field_count * sizeof *row);
    scan->block.count += scan->field_count;
    return 0;
}

/* Fills the block, unless no row is left. */
static int refill(struct wp_scan *scan)
{
    scan->block.count = scan->at = 0;
    for (bool has_more = true; has_more && scan->block.count == 0;)
        if (wp_export_block(scan->run, &has_more) != 0)
            return SQLITE_NOMEM;
    return SQLITE_OK;
}

static int connect_table(sqlite3 *connection, void *user_data, int count, const char *const *words,
                         sqlite3_vtab **made, char **message)
{
    (void)count, (void)words, (void)message;
    struct wp_scan *scan = user_data;
    struct wp_buffer sql = {0};
    const struct wp_field *fields = wp_schema[scan->table].fields;
    wp_buffer_puts(&sql, "CREATE TABLE scanned (");
    for (size_t f = 0; f < scan->field_count; f++)
        wp_buffer_printf(&sql, "\"%s\" %s%s", fields[f].name, wp_sql_types[fields[f].type],
                         f + 1 < scan->field_count ? ", " : ")");
    int result = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(connection, sql.data);
    wp_buffer_free(&sql);
    if (result != SQLITE_OK)
        return result;
    struct table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    table->scan = scan;
    *made = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

/* The rows come in the order of their keys. The cost keeps the table in the outermost loop. */
static int plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const struct wp_field *fields = wp_schema[((struct table *)table)->scan->table].fields;
    info->orderByConsumed = info->nOrderBy > 0;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].iColumn != i || info->aOrderBy[i].desc ||
            !(fields[i].flags & WP_IS_KEY))
            info->orderByConsumed = false;
    info->estimatedCost = 1e12;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    (void)table;
    *cursor = calloc(1, sizeof **cursor);
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *cursor, int index, const char *index_text, int count,
                         sqlite3_value **values)
{
    (void)index, (void)index_text, (void)count, (void)values;
    struct wp_scan *scan = scan_of(cursor);
    scan->row_number = 1;
    wp_export_rewind(scan->run);
    return refill(scan);
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    const struct wp_scan *scan = scan_of(cursor);
    return scan->at == scan->block.count;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    struct wp_scan *scan = scan_of(cursor);
    scan->row_number++;
    scan->at += scan->field_count;
    return is_at_end(cursor) ? refill(scan) : SQLITE_OK;
}

static int give_value(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    const struct wp_scan *scan = scan_of(cursor);
    enum wp_field_type type = wp_schema[scan->table].fields[column].type;
    union wp_datum datum = scan->block.items[scan->at + (size_t)column];
    if (!wp_datum_is_known(type, datum))
        sqlite3_result_null(context);
    else if (type == WP_INTEGER)
        sqlite3_result_int64(context, datum.integer);
    else if (type == WP_REAL)
        sqlite3_result_double(context, datum.real);
    else
        sqlite3_result_text(context, datum.text, -1, SQLITE_STATIC);
    return SQLITE_OK;
}

/* As in a stored table, a single key is the rowid. */
static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid)
{
    const struct wp_scan *scan = scan_of(cursor);
    const struct wp_field *fields = wp_schema[scan->table].fields;
    bool has_one_key = fields[0].flags & WP_IS_KEY && !(fields[1].flags & WP_IS_KEY);
    *rowid = has_one_key ? scan->block.items[scan->at].integer : scan->row_number;
    return SQLITE_OK;
}

int wp_scan_create(struct wp_scan *scan, enum wp_table_id table, sqlite3 *connection)
{
    static const sqlite3_module module = {.xCreate = connect_table,
                                          .xConnect = connect_table,
                                          .xBestIndex = plan,
                                          .xDisconnect = disconnect_table,
                                          .xDestroy = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = rewind_cursor,
                                          .xNext = advance,
                                          .xEof = is_at_end,
                                          .xColumn = give_value,
                                          .xRowid = give_rowid};
    *scan = (struct wp_scan){.taker = {.sink = keep_row, .tables = 1U << table},
                             .table = table,
                             .field_count = wp_field_count(&wp_schema[table])};
    struct wp_buffer sql = {0};
    wp_buffer_printf(&sql,
                     "PRAGMA temp_store = MEMORY; CREATE VIRTUAL TABLE %s USING scanned_events",
                     wp_schema[table].name);
    int result = sql.failed ? SQLITE_NOMEM
                            : sqlite3_create_module(connection, "scanned_events", &module, scan);
    if (result == SQLITE_OK)
        result = sqlite3_exec(connection, sql.data, NULL, NULL, NULL);
    wp_buffer_free(&sql);
    return result;
}

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    (void)host;
    ((struct wp_scan *)*state)->taker.profile = profile;
    return 0;
}

wp_status wp_scan_begin(struct wp_scan *scan, const struct wp_export *export, uint64_t needs,
                        struct wp_error *err)
{
    static const struct waveprof_plugin of_all_events = {.version = WAVEPROF_PLUGIN_VERSION,
                                                         .name = "query",
                                                         .begin = begin,
                                                         .dispatch = wp_take_dispatch,
                                                         WP_ROW_CALLBACKS};
    scan->plugin = wp_plugin_for_tables(of_all_events, scan->taker.tables);
    scan->plugin.needs = needs;
    return wp_export_begin(export, &scan->plugin, scan, &scan->run, err);
}

void wp_scan_free(struct wp_scan *scan)
{
    wp_export_end(scan->run);
    free(scan->block.items);
    *scan = (struct wp_scan){0};
}
