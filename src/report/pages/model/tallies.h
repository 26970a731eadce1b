/* The tables that list the largest parts of an operator or a step. */
#ifndef WP_REPORT_PAGES_MODEL_TALLIES_H
#define WP_REPORT_PAGES_MODEL_TALLIES_H

#include "analysis/tally.h"
#include "report/document.h"

/* Its columns are `whole`, which says whose part a row is, then `name`, and then its figures. */
static inline struct wp_section *wp_start_tally_table(struct wp_document *doc, const char *key,
                                                      struct wp_column name)
{
    const struct wp_column columns[] = {{"whole", "", WP_AS_ID, 0, NULL},
                                        name,
                                        {"launches", "Launches", WP_AS_COUNT, 0, NULL},
                                        {"gpu_ns", "Time", WP_AS_TIME_NS, 0, NULL},
                                        {"percent", "Share", WP_AS_PERCENT, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, key, NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    return table;
}

static inline void wp_add_tally_row(struct wp_document *doc, struct wp_section *table,
                                    const struct wp_tally_item *item, struct wp_cell name,
                                    double whole_ns)
{
    const struct wp_cell cells[] = {wp_cell_number(item->whole), name,
                                    wp_cell_number(item->launches), wp_cell_number(item->gpu_ns),
                                    wp_cell_number(100 * item->gpu_ns / whole_ns)};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

#endif
