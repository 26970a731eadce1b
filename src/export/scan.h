/*
 * A table of events as a virtual table of SQLite's. Its rows come straight from the walk, so they
 * are never stored. It has no index, and so suits only a statement that reads it once.
 */
#ifndef WP_EXPORT_SCAN_H
#define WP_EXPORT_SCAN_H

#include <sqlite3.h>

#include "export/export.h"
#include "export/rows.h"

/* Starts out as {0}, and must not move once its table has been created. */
struct wp_scan {
    struct wp_row_taker taker;
    enum wp_table_id table;
    size_t field_count;
    struct waveprof_plugin plugin;
    struct wp_export_run *run;

    WP_ARRAY(union wp_datum) block; /* the rows of one block of events */
    size_t at;                      /* where the current row begins in it */
    int64_t row_number;             /* from 1 */
};

bool wp_can_be_scanned(enum wp_table_id table);

/* Creates the table under its usual name. Returns SQLite's result code. */
int wp_scan_create(struct wp_scan *scan, enum wp_table_id table, sqlite3 *connection);

/* Gives the table its rows. `needs` are a plugin's. The export must last until the scan is freed.
 */
wp_status wp_scan_begin(struct wp_scan *scan, const struct wp_export *export, uint64_t needs,
                        struct wp_error *err);
void wp_scan_free(struct wp_scan *scan);

#endif
