#include "base/sqlite/database.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "base/sqlite/page_scan.h"

enum {
    LONGEST_VALUE_MIB = 16,
    FIRST_ROWS = 64 /* most tables are short, and many scans end early */
};

static wp_status fail_sqlite(const struct wp_database *database, int result, struct wp_error *err)
{
    if (result == SQLITE_NOMEM)
        return wp_fail_memory(err);
    if (result == SQLITE_TOOBIG)
        return wp_fail(err, WP_ERR_LIMIT, "%s: a value is larger than the limit of %d MiB",
                       database->path, LONGEST_VALUE_MIB);
    return wp_fail(err, result == SQLITE_IOERR ? WP_ERR_IO : WP_ERR_FORMAT,
                   "%s: the database is %s (%.200s)", database->path,
                   database->is_cut_short ? "cut short, and what is left cannot be read"
                                          : "damaged",
                   sqlite3_errmsg(database->connection));
}

/* A query whose rows are being visited. */
struct cursor {
    struct wp_db_row row;
    struct wp_db_cell *cells;
    wp_row_visitor *visit;
    void *user_data;
    uint64_t to_pass; /* rows that have been visited in another way */
    bool is_done;
};

/* The cursor needs closing even after a failure. */
static wp_status open_cursor(struct wp_database *database, const char *query, struct cursor *cursor,
                             struct wp_error *err)
{
    struct wp_db_row *row = &cursor->row;
    int result = sqlite3_prepare_v2(database->connection, query, -1, &row->statement, NULL);
    if (result != SQLITE_OK)
        return fail_sqlite(database, result, err);
    row->count = (size_t)sqlite3_column_count(row->statement);
    cursor->cells = calloc(row->count + 1, sizeof *cursor->cells);
    row->digits = calloc(row->count + 1, sizeof *row->digits);
    return cursor->cells && row->digits ? WP_OK : wp_fail_memory(err);
}

static void close_cursor(struct cursor *cursor)
{
    (void)sqlite3_finalize(cursor->row.statement);
    free(cursor->cells);
    free(cursor->row.digits);
}

/* Visits up to `most` further rows. */
static wp_status step(struct wp_database *database, struct cursor *cursor, size_t most,
                      struct wp_error *err)
{
    struct wp_db_row *row = &cursor->row;
    for (size_t done = 0; done < most && !cursor->is_done; done++) {
        int result = sqlite3_step(row->statement);
        if (result == SQLITE_DONE || (result == SQLITE_CORRUPT && database->is_cut_short)) {
            cursor->is_done = true;
            break;
        }
        if (result != SQLITE_ROW)
            return fail_sqlite(database, result, err);
        if (cursor->to_pass > 0) {
            cursor->to_pass--;
            continue;
        }
        row->cells = cursor->cells;
        for (size_t c = 0; c < row->count; c++)
            WP_TRY_ALLOC(
                wp_db_cell_take(&cursor->cells[c], sqlite3_column_value(row->statement, (int)c)),
                err);
        WP_TRY(cursor->visit(cursor->user_data, row, err));
        cursor->is_done = row->is_last;
    }
    return WP_OK;
}

static wp_status run(struct wp_database *database, const char *query, wp_row_visitor *visit,
                     void *user_data, struct wp_error *err)
{
    struct cursor cursor = {.visit = visit, .user_data = user_data};
    wp_status status = open_cursor(database, query, &cursor, err);
    if (status == WP_OK)
        status = step(database, &cursor, SIZE_MAX, err);
    close_cursor(&cursor);
    return status;
}

struct listing {
    struct wp_arena *arena;
    wp_strings *names;
    size_t column;
};

static wp_status list_name(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct listing *listing = user_data;
    const char *name = wp_arena_copy(listing->arena, wp_db_text(row, listing->column));
    return name && WP_PUSH(listing->names, name) ? WP_OK : wp_fail_memory(err);
}

wp_status wp_database_open(struct wp_source *source, struct wp_database *database,
                           struct wp_error *err)
{
    database->path = wp_source_path(source);
    WP_TRY(wp_database_file_open(source, &database->file, err));
    database->is_cut_short = wp_database_file_is_cut_short(database->file);
    int result = sqlite3_open_v2("profile", &database->connection,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                                 wp_database_file_system(database->file));
    /* In this mode SQLite indexes a log in its own memory, and needs no -shm file. No lock is real.
     */
    if (result == SQLITE_OK)
        result =
            sqlite3_exec(database->connection, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    if (result != SQLITE_OK)
        return fail_sqlite(database, result, err);
    (void)sqlite3_limit(database->connection, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_MIB << 20);
    /* This writes nothing. It keeps a view that this SQLite cannot parse from spoiling the tables.
     */
    (void)sqlite3_exec(database->connection, "PRAGMA writable_schema = ON", NULL, NULL, NULL);
    return run(database,
               "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND "
               "sql LIKE 'CREATE TABLE%'",
               list_name, &(struct listing){&database->arena, &database->tables, 0}, err);
}

void wp_database_close(struct wp_database *database)
{
    (void)sqlite3_close(database->connection);
    wp_database_file_close(database->file);
    free((void *)database->tables.items);
    wp_arena_free(&database->arena);
    *database = (struct wp_database){0};
}

const char *wp_database_table_like(const struct wp_database *database, struct wp_span prefix)
{
    bool is_whole = wp_span_take_suffix(&prefix, "$");
    for (size_t i = 0; i < database->tables.count; i++)
        if (strncmp(database->tables.items[i], prefix.data, prefix.size) == 0 &&
            (!is_whole || database->tables.items[i][prefix.size] == '\0'))
            return database->tables.items[i];
    return NULL;
}

/* Returns the number of names if it is not among them. */
static size_t find_name(const wp_strings *names, struct wp_span name)
{
    size_t i = 0;
    while (i < names->count && !wp_span_is_nocase(name, names->items[i]))
        i++;
    return i;
}

static void add_identifier(struct wp_buffer *query, struct wp_span name)
{
    wp_buffer_putc(query, '"');
    for (size_t i = 0; i < name.size; i++)
        wp_buffer_repeat(query, (char[]){name.data[i], '\0'}, name.data[i] == '"' ? 2 : 1);
    wp_buffer_putc(query, '"');
}

/* A scan of one table. */
struct scan {
    struct wp_database *database;
    const char *name;
    struct wp_buffer table, columns; /* as SQL */
    struct wp_buffer query;
    wp_strings present;      /* the table's columns, but for generated ones */
    WP_ARRAY(size_t) fields; /* for each column of the row, its number among those */
    struct cursor cursor;
};

/* Runs the query that has been written, and empties it. */
static wp_status ask(struct scan *scan, wp_row_visitor *visit, void *user_data,
                     struct wp_error *err)
{
    WP_TRY_ALLOC(!scan->query.failed, err);
    wp_status status = run(scan->database, scan->query.data, visit, user_data, err);
    wp_buffer_truncate(&scan->query, 0);
    return status;
}

/* Adds one of the table's columns to the row, or an empty one for a number past the last. */
static wp_status add_column(struct scan *scan, size_t field, struct wp_error *err)
{
    wp_buffer_puts(&scan->columns, scan->fields.count > 0 ? ", " : "");
    if (field < scan->present.count)
        add_identifier(&scan->columns, wp_span_of(scan->present.items[field]));
    else
        wp_buffer_puts(&scan->columns, "NULL");
    return WP_PUSH(&scan->fields, field) ? WP_OK : wp_fail_memory(err);
}

static wp_status choose_columns(struct scan *scan, const char *columns, struct wp_error *err)
{
    const char *table = scan->name;
    struct wp_database *database = scan->database;
    add_identifier(&scan->table, wp_span_of(table));
    WP_TRY_ALLOC(!scan->table.failed, err);
    wp_buffer_printf(&scan->query, "PRAGMA table_info(%s)", scan->table.data);
    WP_TRY(ask(scan, list_name, &(struct listing){&database->arena, &scan->present, 1}, err));

    size_t count = scan->present.count;
    struct wp_span rest = wp_span_of(columns);
    for (struct wp_span column; wp_span_next_word(&rest, " ", &column);) {
        bool is_needed = wp_span_take_prefix(&column, "!");
        size_t field = find_name(&scan->present, column);
        /* SQL's own "*" would take in generated columns, and run their formulas. */
        if (wp_span_is(column, "*")) {
            for (field = 0; field < count; field++)
                WP_TRY(add_column(scan, field, err));
        } else if (field == count && is_needed) {
            return wp_fail(err, WP_ERR_FORMAT, "%s: the table %.200s has no column %.*s",
                           database->path, table, WP_SPAN_ARGS(column));
        } else {
            WP_TRY(add_column(scan, field, err));
        }
    }
    return scan->columns.failed ? wp_fail_memory(err) : WP_OK;
}

/* What the schema says of a table's records. */
struct schema {
    uint64_t root;
    size_t count;
    struct wp_db_pick columns[WP_DB_MAX_FIELDS];
    bool is_unusual;
    bool has_key_index; /* which a key that is the rowid has not */
};

static bool has_word(struct wp_span type, const char *words)
{
    struct wp_span rest = wp_span_of(words);
    for (struct wp_span word; wp_span_next_word(&rest, " ", &word);)
        for (size_t at = 0; at + word.size <= type.size; at++)
            if (sqlite3_strnicmp(type.data + at, word.data, (int)word.size) == 0)
                return true;
    return false;
}

/* Takes a row of the pragma table_xinfo, which lists generated columns too. */
static wp_status take_column(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct schema *schema = user_data;
    struct wp_span type = wp_db_text(row, 2);
    bool is_key = wp_db_uint(row, 5, 0) > 0;
    (void)err;
    schema->is_unusual |= schema->count == WP_DB_MAX_FIELDS || wp_db_uint(row, 6, 1) != 0;
    if (!schema->is_unusual)
        schema->columns[schema->count] =
            (struct wp_db_pick){.field = (uint32_t)schema->count,
                                .is_rowid = is_key,
                                .is_real = has_word(type, "REAL FLOA DOUB") &&
                                           !has_word(type, "INT CHAR CLOB TEXT BLOB")};
    schema->count += schema->is_unusual ? 0 : 1;
    return WP_OK;
}

static wp_status take_index(void *schema, struct wp_db_row *row, struct wp_error *err)
{
    (void)err;
    ((struct schema *)schema)->has_key_index |= wp_span_is(wp_db_text(row, 3), "pk");
    return WP_OK;
}

static wp_status take_root(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct schema *schema = user_data;
    (void)err;
    schema->is_unusual |= schema->root != 0;
    schema->root = wp_db_uint(row, 0, 1);
    return WP_OK;
}

static wp_status read_schema(struct scan *scan, struct schema *schema, struct wp_error *err)
{
    wp_buffer_printf(&scan->query, "PRAGMA table_xinfo(%s)", scan->table.data);
    WP_TRY(ask(scan, take_column, schema, err));
    wp_buffer_printf(&scan->query, "PRAGMA index_list(%s)", scan->table.data);
    WP_TRY(ask(scan, take_index, schema, err));
    char *query = sqlite3_mprintf(
        "SELECT rootpage FROM sqlite_master WHERE type = 'table' AND name = %Q COLLATE NOCASE",
        scan->name);
    WP_TRY_ALLOC(query, err);
    wp_status status = run(scan->database, query, take_root, schema, err);
    sqlite3_free(query);
    return status;
}

/* Visits as many of the further rows as can be had without SQLite, which is several times slower.
 */
static wp_status scan_pages(struct scan *scan, struct wp_error *err)
{
    struct wp_database *database = scan->database;
    struct cursor *cursor = &scan->cursor;
    struct schema schema = {0};
    WP_TRY(read_schema(scan, &schema, err));
    if (schema.is_unusual || schema.count != scan->present.count ||
        scan->fields.count > WP_DB_MAX_FIELDS || scan->fields.count != cursor->row.count)
        return WP_OK;
    struct wp_db_page_scan pages = {
        .file = database->file,
        .root = schema.root,
        .layout = {.field_count = schema.count, .pick_count = scan->fields.count},
        .threads = database->threads,
        .row = &cursor->row,
        .visit = cursor->visit,
        .user_data = cursor->user_data,
        .visited = FIRST_ROWS};
    for (size_t c = 0; c < scan->fields.count; c++) {
        size_t field = scan->fields.items[c];
        struct wp_db_pick *pick = &pages.layout.picks[c];
        *pick = field < schema.count ? schema.columns[field]
                                     : (struct wp_db_pick){.field = WP_DB_NO_FIELD};
        pick->is_rowid &= !schema.has_key_index;
    }
    WP_TRY(wp_db_scan_pages(&pages, err));
    cursor->is_done = pages.is_done;
    cursor->to_pass = pages.visited - FIRST_ROWS;
    database->paged_rows += cursor->to_pass;
    return WP_OK;
}

static wp_status visit_all(struct scan *scan, struct wp_error *err)
{
    struct wp_database *database = scan->database;
    wp_buffer_printf(&scan->query, "SELECT %s FROM %s NOT INDEXED", wp_buffer_text(&scan->columns),
                     scan->table.data);
    WP_TRY_ALLOC(!scan->query.failed, err);
    WP_TRY(open_cursor(database, scan->query.data, &scan->cursor, err));
    wp_buffer_truncate(&scan->query, 0);
    WP_TRY(step(database, &scan->cursor, FIRST_ROWS, err));
    if (!scan->cursor.is_done && database->threads > 0 &&
        wp_database_file_paging(database->file).page_count > 0)
        WP_TRY(scan_pages(scan, err));
    return step(database, &scan->cursor, SIZE_MAX, err);
}

static void free_scan(struct scan *scan)
{
    close_cursor(&scan->cursor);
    free((void *)scan->present.items);
    free(scan->fields.items);
    wp_buffer_free(&scan->table);
    wp_buffer_free(&scan->columns);
    wp_buffer_free(&scan->query);
}

wp_status wp_database_scan(struct wp_database *database, const char *table, const char *columns,
                           wp_row_visitor *visit, void *user_data, struct wp_error *err)
{
    if (find_name(&database->tables, wp_span_of(table)) == database->tables.count)
        return WP_OK;
    struct scan scan = {
        .database = database, .name = table, .cursor = {.visit = visit, .user_data = user_data}};
    wp_status status = choose_columns(&scan, columns, err);
    if (status == WP_OK)
        status = visit_all(&scan, err);
    free_scan(&scan);
    return status;
}

static wp_status prepare_lookup(struct scan *scan, struct wp_db_lookup *lookup,
                                struct wp_error *err)
{
    struct schema schema = {0};
    WP_TRY(read_schema(scan, &schema, err));
    size_t key = scan->fields.items[0];
    if (schema.is_unusual || schema.has_key_index || schema.count != scan->present.count ||
        key >= schema.count || !schema.columns[key].is_rowid)
        return WP_OK;
    wp_buffer_printf(&scan->query, "SELECT %s FROM %s WHERE ", wp_buffer_text(&scan->columns),
                     scan->table.data);
    add_identifier(&scan->query, wp_span_of(scan->present.items[key]));
    wp_buffer_puts(&scan->query, " = ?");
    WP_TRY_ALLOC(!scan->query.failed, err);
    int result = sqlite3_prepare_v2(scan->database->connection, scan->query.data, -1,
                                    &lookup->statement, NULL);
    return result == SQLITE_OK ? WP_OK : fail_sqlite(scan->database, result, err);
}

wp_status wp_db_lookup_open(struct wp_database *database, const char *table, const char *columns,
                            struct wp_db_lookup *lookup, struct wp_error *err)
{
    *lookup = (struct wp_db_lookup){.database = database};
    if (database->is_cut_short ||
        find_name(&database->tables, wp_span_of(table)) == database->tables.count)
        return WP_OK;
    struct scan scan = {.database = database, .name = table};
    wp_status status = choose_columns(&scan, columns, err);
    if (status == WP_OK && scan.fields.count > 0)
        status = prepare_lookup(&scan, lookup, err);
    free_scan(&scan);
    return status;
}

wp_status wp_db_look_up(const struct wp_db_lookup *lookup, uint64_t id, uint64_t *value,
                        struct wp_error *err)
{
    sqlite3_stmt *statement = lookup->statement;
    (void)sqlite3_reset(statement);
    (void)sqlite3_bind_int64(statement, 1, (sqlite3_int64)id);
    int result = sqlite3_step(statement);
    bool is_found = result == SQLITE_ROW && sqlite3_column_type(statement, 1) == SQLITE_INTEGER &&
                    sqlite3_column_int64(statement, 1) >= 0;
    *value = is_found ? (uint64_t)sqlite3_column_int64(statement, 1) : UINT64_MAX;
    return result == SQLITE_ROW || result == SQLITE_DONE
               ? WP_OK
               : fail_sqlite(lookup->database, result, err);
}

void wp_db_lookup_close(struct wp_db_lookup *lookup)
{
    (void)sqlite3_finalize(lookup->statement);
    lookup->statement = NULL;
}
