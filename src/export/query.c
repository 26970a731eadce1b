#include "export/query.h"

#include "base/text/spelling.h"
#include "export/builtin.h"

#define SEE_SCHEMA "; `waveprof query --schema` lists the tables and their columns"

/* Allows only reading: any other action could reach the disk or change the tables. */
static int authorize(void *user_data, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)user_data, (void)first, (void)database, (void)view;
    if (action == SQLITE_FUNCTION)
        return wp_words_have("load_extension fts3_tokenizer", wp_span_of(second)) ? SQLITE_DENY
                                                                                  : SQLITE_OK;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE
               ? SQLITE_OK
               : SQLITE_DENY;
}

static wp_status fail_not_select(struct wp_error *err)
{
    return wp_fail(err, WP_ERR_USAGE,
                   "query only reads the profile, with one SELECT; `waveprof export --to sqlite` "
                   "makes a database for anything else");
}

static void suggest(struct wp_span typed, bool is_table, struct wp_error *err)
{
    const char *dot = memrchr(typed.data, '.', typed.size);
    struct wp_suggestions close = {.typed = dot ? wp_span_between(dot + 1, typed.data + typed.size)
                                                : typed};
    struct wp_intern offered = {0};
    for (const struct wp_table *table = wp_schema; table < wp_schema + WP_TABLES; table++) {
        for (const struct wp_field *field = table->fields; field->name; field++) {
            struct wp_span name = wp_span_of(is_table ? table->name : field->name);
            size_t known = offered.keys.count;
            if (!wp_span_equal(name, close.typed) && wp_intern_add(&offered, name) >= known)
                wp_suggestions_offer(&close, name);
        }
    }
    wp_intern_free(&offered);
    wp_suggestions_tell(&close, SEE_SCHEMA, err);
}

static wp_status fail_sql(const struct wp_query *query, int result, struct wp_error *err)
{
    if (result == SQLITE_NOMEM)
        return wp_fail_memory(err);
    if (result == SQLITE_AUTH)
        return fail_not_select(err);
    struct wp_span cause = wp_span_of(sqlite3_errmsg(query->database.connection));
    wp_error_set(err, "the SQL fails: %.600s", cause.data);
    bool is_table = wp_span_take_prefix(&cause, "no such table: ");
    if (is_table || wp_span_take_prefix(&cause, "no such column: "))
        suggest(cause, is_table, err);
    return WP_ERR_USAGE;
}

/* Returns whether a statement could use columns that it does not name. */
static bool may_use_any_column(const char *sql)
{
    for (const char *star = strchr(sql, '*'); star; star = strchr(star + 1, '*'))
        if (star == sql || star[-1] != '(') /* as against count(*) */
            return true;
    return strcasestr(sql, "natural");
}

/* What the words of a statement name. The authorizer would miss those in USING. */
struct named {
    unsigned tables;  /* a bit for each */
    unsigned results; /* that those tables, or the named fields of any, come from */
    /* How often a table is named, other than before a dot, and the last that was. */
    size_t mentions;
    enum wp_table_id last_table;
    size_t selects;
    bool needs_stored_tables; /* for a join, or for what they are stored as */
};

static void take_word(struct wp_span word, struct named *named)
{
    named->selects += wp_span_is_nocase(word, "select") ? 1 : 0;
    named->needs_stored_tables |= wp_span_is_nocase(word, "join");
    for (unsigned t = 0; t < WP_TABLES; t++) {
        const struct wp_table *table = &wp_schema[t];
        if (wp_span_is_nocase(word, table->name) ||
            (table->stored_as && wp_span_is_nocase(word, table->stored_as))) {
            named->tables |= 1U << t | (table->stored_as ? 1U << table->looks_in : 0);
            named->results |= table->result;
            named->mentions += word.data[word.size] == '.' ? 0 : 1;
            named->last_table = t;
            named->needs_stored_tables |= !wp_span_is_nocase(word, table->name);
        }
        for (const struct wp_field *field = table->fields; field->name; field++)
            if (field->flags & WP_ALL_RESULTS && wp_span_is_nocase(word, field->name))
                named->results |= field->flags & WP_ALL_RESULTS;
    }
}

static struct named named_in(const char *sql)
{
    struct named named = {0};
    while (*sql) {
        struct wp_span word = {sql, 0};
        while (wp_is_word_char(sql[word.size]))
            word.size++;
        sql += WP_MAX(word.size, 1);
        if (word.size > 0)
            take_word(word, &named);
    }
    return named;
}

/* Returns the plugin that reads and computes no more than the statement can use. */
static struct waveprof_plugin plugin_for(const char *sql, struct named named)
{
    struct waveprof_plugin plugin = wp_plugin_for_tables(wp_sqlite_plugin, named.tables);
    if (may_use_any_column(sql))
        return plugin;
    plugin.needs &= ~WP_NEED_OF(WP_ALL_RESULTS & ~named.results);
    if (!strcasestr(sql, "attribute"))
        plugin.needs &= ~(uint64_t)WAVEPROF_NEEDS_ATTRIBUTES;
    return plugin;
}

/* Tells whether the statement is a plain SELECT from one table of events. */
static bool can_scan(const char *sql, struct named named)
{
    enum wp_table_id table = named.last_table;
    unsigned own = 1U << table | (wp_schema[table].stored_as ? 1U << wp_schema[table].looks_in : 0);
    return named.mentions == 1 && named.tables == own && named.selects == 1 &&
           !named.needs_stored_tables && wp_can_be_scanned(table) &&
           strncasecmp(sql + strspn(sql, " \t\r\n"), "select", strlen("select")) == 0;
}

static wp_status prepare(struct wp_query *query, struct wp_error *err)
{
    sqlite3 *connection = query->database.connection;
    sqlite3_stmt *second = NULL;
    const char *rest;
    (void)sqlite3_set_authorizer(connection, authorize, NULL);
    int result = sqlite3_prepare_v2(connection, query->sql, -1, &query->statement, &rest);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(connection, rest, -1, &second, NULL);
    bool is_one = query->statement && !second;
    (void)sqlite3_finalize(second);
    if (result != SQLITE_OK)
        return fail_sql(query, result, err);
    return is_one && sqlite3_stmt_readonly(query->statement) && wp_query_column_count(query) > 0
               ? WP_OK
               : fail_not_select(err);
}

wp_status wp_query_open(struct wp_query *query, const char *sql, struct wp_error *err)
{
    sqlite3 **connection = &query->database.connection;
    query->sql = sql;
    struct named named = named_in(sql);
    query->database.taker.tables = named.tables;
    query->plugin = plugin_for(sql, named);
    bool asks_for_schema = strcasestr(sql, "sqlite_") || strcasestr(sql, "pragma_");
    query->is_scanned = !asks_for_schema && can_scan(sql, named);
    int result =
        sqlite3_open_v2(":memory:", connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (result == SQLITE_OK && query->is_scanned)
        result = wp_scan_create(&query->scan, named.last_table, *connection);
    else if (result == SQLITE_OK)
        result = wp_sqlite_create_schema(*connection, asks_for_schema ? ~0U : named.tables);
    if (result != SQLITE_OK)
        return fail_sql(query, result, err);
    (void)sqlite3_limit(*connection, SQLITE_LIMIT_ATTACHED, 0);
    return prepare(query, err);
}

wp_status wp_query_load(struct wp_query *query, const struct wp_export *export,
                        struct wp_error *err)
{
    if (query->is_scanned)
        return wp_scan_begin(&query->scan, export, query->plugin.needs, err);
    (void)sqlite3_finalize(query->statement);
    query->statement = NULL;
    (void)sqlite3_set_authorizer(query->database.connection, NULL, NULL);
    WP_TRY(wp_export_into(export, &query->plugin, &query->database, err));
    return prepare(query, err);
}

wp_status wp_query_next(const struct wp_query *query, bool *has_row, struct wp_error *err)
{
    int result = sqlite3_step(query->statement);
    *has_row = result == SQLITE_ROW;
    return *has_row || result == SQLITE_DONE ? WP_OK : fail_sql(query, result, err);
}

void wp_query_close(struct wp_query *query)
{
    (void)sqlite3_finalize(query->statement);
    (void)sqlite3_close(query->database.connection);
    wp_scan_free(&query->scan);
    *query = (struct wp_query){0};
}

size_t wp_query_column_count(const struct wp_query *query)
{
    return (size_t)sqlite3_column_count(query->statement);
}

const char *wp_query_column_name(const struct wp_query *query, size_t column,
                                 struct wp_arena *arena)
{
    const char *name = sqlite3_column_name(query->statement, (int)column);
    arena->failed |= !name;
    return name ? wp_arena_text(arena, wp_span_of(name)) : "";
}

wp_status wp_query_answer(const struct wp_query *query, size_t column, struct wp_answer *answer,
                          struct wp_error *err)
{
    sqlite3_stmt *row = query->statement;
    int type = sqlite3_column_type(row, (int)column);
    if (type == SQLITE_INTEGER) {
        *answer = (struct wp_answer){WP_INTEGER, {sqlite3_column_int64(row, (int)column)}};
    } else if (type == SQLITE_FLOAT || type == SQLITE_NULL) {
        double real = type == SQLITE_NULL ? NAN : sqlite3_column_double(row, (int)column);
        *answer = (struct wp_answer){WP_REAL, {.real = isfinite(real) ? real : NAN}};
    } else {
        const char *text = (const char *)sqlite3_column_text(row, (int)column);
        if (!text && sqlite3_errcode(query->database.connection) == SQLITE_NOMEM)
            return wp_fail_memory(err);
        *answer = (struct wp_answer){WP_TEXT, {.text = text ? text : ""}};
    }
    return WP_OK;
}
