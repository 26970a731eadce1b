/*
 * The fast path for tables of which no counter is read, such as kernel traces. Most of such a
 * table repeats earlier text: only ids and times change. Comparing a row with text that the
 * general parser has accepted is both the check and the lookup. This is where the time of reading
 * goes.
 */
#ifndef WP_READ_FORMATS_COUNTER_TABLE_REPEATED_ROWS_H
#define WP_READ_FORMATS_COUNTER_TABLE_REPEATED_ROWS_H

#include "read/formats/counter_table/counter_table.h"
#include "read/formats/counter_table/worker.h"

enum {
    WP_KNOWN_TEXT_PADDING = 32 /* the bytes that must follow a common text that is learnt */
};

/* Reads rows for as long as their common text is known, and leaves any that it doubts. */
wp_status wp_table_read_known_rows(const struct wp_counter_table *table,
                                   struct wp_table_worker *worker, struct wp_error *err);
/* Returns the site of the cursor's row, in any table, if its common text is known; or WP_NONE. */
uint32_t wp_table_known_site(const struct wp_counter_table *table,
                             const struct wp_table_worker *worker);
/* Makes the cursor's row known. `text` is its number among the worker's common texts. */
wp_status wp_table_learn_row(const struct wp_counter_table *table, struct wp_table_worker *worker,
                             uint32_t text, struct wp_error *err);

#endif
