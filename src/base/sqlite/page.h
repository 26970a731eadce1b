/*
 * The pages of a table's tree, as "Database File Format" in SQLite's manual defines them. Only what
 * is plainly sound is taken: all else is in doubt, and is left to SQLite.
 */
#ifndef WP_BASE_SQLITE_PAGE_H
#define WP_BASE_SQLITE_PAGE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/sqlite/row.h"

enum {
    WP_DB_MAX_FIELDS = 128, /* of a record, and of a row */
    WP_DB_NO_FIELD = WP_DB_MAX_FIELDS,
    WP_DB_PAGE_PADDING = 32 /* the bytes that must be readable after a page */
};

/* Where a row's column comes from. */
struct wp_db_pick {
    uint32_t field; /* in the record, or WP_DB_NO_FIELD */
    bool is_rowid;
    bool is_real; /* such a column stores whole numbers as integers */
};

struct wp_db_layout {
    size_t usable_size; /* of a page: at least 480 */
    size_t field_count, pick_count;
    struct wp_db_pick picks[WP_DB_MAX_FIELDS];
};

/* The cells of many rows. Starts out as {0}. */
struct wp_db_rows {
    WP_ARRAY(struct wp_db_cell) cells;
    struct wp_arena texts;
};

typedef WP_ARRAY(uint32_t) wp_db_page_numbers;

bool wp_db_is_leaf(const uint8_t *page);

/* These return WP_ERR_FORMAT for a page that is in doubt, or WP_ERR_MEMORY, and set no message. */
wp_status wp_db_add_children(const struct wp_db_layout *layout, const uint8_t *page,
                             wp_db_page_numbers *children);
/* Adds no row unless it adds all. */
wp_status wp_db_add_rows(const struct wp_db_layout *layout, const uint8_t *page,
                         struct wp_db_rows *rows);

#endif
