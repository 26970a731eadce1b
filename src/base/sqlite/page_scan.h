/* Reads the rows of a long table straight from its pages, which the threads share. */
#ifndef WP_BASE_SQLITE_PAGE_SCAN_H
#define WP_BASE_SQLITE_PAGE_SCAN_H

#include "base/sqlite/database_file.h"
#include "base/sqlite/page.h"

struct wp_db_page_scan {
    const struct wp_database_file *file;
    uint64_t root; /* the table's first page */
    struct wp_db_layout layout;
    size_t threads;

    struct wp_db_row *row; /* gets the cells of each row in turn */
    wp_row_visitor *visit;
    void *user_data;
    uint64_t visited; /* rows, also before the scan: those are passed over */
    bool is_done;
};

/*
 * Visits the rows one at a time and in order, though on any of the threads. It stops at the first
 * page that is in doubt, which is no failure, but leaves `is_done` false.
 */
wp_status wp_db_scan_pages(struct wp_db_page_scan *scan, struct wp_error *err);

#endif
