#include "base/sqlite/row.h"

#include <math.h>
#include <sqlite3.h>

#include "base/text/number.h"

bool wp_db_cell_take(struct wp_db_cell *cell, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
        *cell = (struct wp_db_cell){.integer = sqlite3_value_int64(value), .type = WP_DB_INTEGER};
    } else if (type == SQLITE_FLOAT) {
        *cell = (struct wp_db_cell){.real = sqlite3_value_double(value), .type = WP_DB_REAL};
    } else if (type == SQLITE_NULL) {
        *cell = (struct wp_db_cell){.type = WP_DB_NULL};
    } else {
        const char *text = (const char *)sqlite3_value_text(value);
        *cell = (struct wp_db_cell){.text = text,
                                    .size = (uint32_t)sqlite3_value_bytes(value),
                                    .type = type == SQLITE_TEXT ? WP_DB_TEXT : WP_DB_BLOB};
        return text != NULL;
    }
    return true;
}

static struct wp_db_cell cell_of(const struct wp_db_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : (struct wp_db_cell){.type = WP_DB_NULL};
}

struct wp_span wp_db_column_name(const struct wp_db_row *row, size_t column)
{
    const char *name = sqlite3_column_name(row->statement, (int)column);
    return wp_span_of(name ? name : "");
}

struct wp_span wp_db_text(const struct wp_db_row *row, size_t column)
{
    struct wp_db_cell cell = cell_of(row, column);
    if (cell.type == WP_DB_NULL)
        return wp_span_of("");
    if (cell.type == WP_DB_TEXT || cell.type == WP_DB_BLOB)
        return (struct wp_span){cell.text, cell.size};
    char *text = row->digits[column].text;
    const int size = sizeof row->digits->text;
    return wp_span_of(cell.type == WP_DB_REAL
                          ? sqlite3_snprintf(size, text, "%!.15g", cell.real)
                          : sqlite3_snprintf(size, text, "%lld", (long long)cell.integer));
}

double wp_db_real(const struct wp_db_row *row, size_t column)
{
    struct wp_db_cell cell = cell_of(row, column);
    double real = NAN;
    if (cell.type == WP_DB_INTEGER)
        real = (double)cell.integer;
    else if (cell.type == WP_DB_REAL)
        real = cell.real;
    else if (cell.type == WP_DB_TEXT)
        (void)wp_parse_real(wp_db_text(row, column), ',', &real);
    return isfinite(real) ? real : NAN;
}

uint64_t wp_db_converted_uint(const struct wp_db_row *row, size_t column, uint64_t absent)
{
    uint64_t integer;
    if (cell_of(row, column).type == WP_DB_TEXT &&
        wp_parse_digits(wp_db_text(row, column), &integer))
        return integer;
    double real = wp_db_real(row, column);
    return real >= 0 && real < 0x1p63 ? (uint64_t)real : absent;
}
