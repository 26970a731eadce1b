/* One row of a database's table, and its values as numbers or text. */
#ifndef WP_BASE_SQLITE_ROW_H
#define WP_BASE_SQLITE_ROW_H

#include <stdint.h>

#include "base/error.h"
#include "base/span.h"

struct sqlite3_stmt;
struct sqlite3_value;

enum wp_db_type {
    WP_DB_NULL,
    WP_DB_INTEGER,
    WP_DB_REAL,
    WP_DB_TEXT,
    WP_DB_BLOB,
};

struct wp_db_cell {
    union {
        int64_t integer;
        double real;
        const char *text; /* ends in a NUL */
    };
    uint32_t size; /* of the text */
    enum wp_db_type type;
};

/* Holds a number that was asked for as text. */
struct wp_db_digits {
    char text[32];
};

struct wp_db_row {
    const struct wp_db_cell *cells;
    size_t count;
    struct wp_db_digits *digits;    /* for each column */
    struct sqlite3_stmt *statement; /* it has the columns' names */
    bool is_last;                   /* set it to end the scan */
};

typedef wp_status wp_row_visitor(void *user_data, struct wp_db_row *row, struct wp_error *err);

/* Fills a cell, which borrows the value's text. Returns false when memory runs out. */
bool wp_db_cell_take(struct wp_db_cell *cell, struct sqlite3_value *value);

static inline size_t wp_db_column_count(const struct wp_db_row *row)
{
    return row->count;
}

struct wp_span wp_db_column_name(const struct wp_db_row *row, size_t column);
/* Returns NaN for a value that is empty or no finite number. */
double wp_db_real(const struct wp_db_row *row, size_t column);
/* Returns text that lasts until the next row. */
struct wp_span wp_db_text(const struct wp_db_row *row, size_t column);

/* Does the work of wp_db_uint for a value that is not stored as an integer. */
uint64_t wp_db_converted_uint(const struct wp_db_row *row, size_t column, uint64_t absent);

/* Returns `absent` for a value that is empty, negative or no number. */
static inline uint64_t wp_db_uint(const struct wp_db_row *row, size_t column, uint64_t absent)
{
    if (column >= row->count || row->cells[column].type != WP_DB_INTEGER)
        return wp_db_converted_uint(row, column, absent);
    return row->cells[column].integer < 0 ? absent : (uint64_t)row->cells[column].integer;
}

#endif
