/* What one thread holds while it reads parts of counter tables. */
#ifndef WP_READ_FORMATS_COUNTER_TABLE_WORKER_H
#define WP_READ_FORMATS_COUNTER_TABLE_WORKER_H

#include "base/csv/csv.h"
#include "model/counters/counter_store_build.h"
#include "read/sink/batch.h"

/* The consecutive rows of one record in the long form. */
struct wp_row_run {
    size_t row_count;
    size_t first_value, value_count;      /* of the wanted counters */
    uint64_t signature;                   /* a hash of the set of counters, wanted or not */
    uint64_t first_counter, last_counter; /* hashes of their names */
};

/* A value's tag is twice its counter's number, plus this if the row before has that counter too. */
enum {
    WP_IS_INSTANCE = 1
};

struct wp_long_counter {
    uint64_t hash;
    uint32_t follower; /* the counter that came next last time */
    bool is_wanted;
};

/* What went amiss in some rows. */
struct wp_table_faults {
    size_t impossible_values, summary_rows;
    bool has_rounded_times, dropped_last_row, lacks_last_break;
};

/* One thread, and the part of a table that it has just read. Starts out as {0}. */
struct wp_table_worker {
    WP_ARRAY(struct wp_record) records;
    struct wp_table_faults faults;
    struct wp_counter_store store;    /* wide form */
    WP_ARRAY(struct wp_row_run) runs; /* long form: one for each record */
    WP_ARRAY(double) values;
    WP_ARRAY(uint32_t) tags;
    struct wp_intern counter_names;
    WP_ARRAY(struct wp_long_counter) counters;

    struct wp_csv_cursor cursor;
    struct wp_store_builder builder;
    struct wp_arena slabs;
    WP_ARRAY(uint32_t) left_over; /* wide form: the values that are no plain integers */
    WP_ARRAY(double) left_over_values;
    struct wp_buffer previous_row; /* long form: without its counter and value */
    size_t previous_front;         /* how many of its bytes stood before the counter */

    /* The common columns are parsed only the first time that their text is seen. */
    struct wp_buffer common_text;
    struct wp_intern common_texts;
    WP_ARRAY(uint32_t) site_of_text;
    struct wp_likely_texts *likely_texts; /* the common texts again, by a quick hash */
    struct wp_sites sites;
    char apart[WP_THREADS_APART];
};

void wp_table_worker_free(struct wp_table_worker *worker);

/* Counts a row of the long form towards a run, and returns the tag for its value. */
static inline uint32_t wp_count_row(struct wp_row_run *run, uint32_t counter,
                                    struct wp_long_counter about)
{
    bool is_instance = run->row_count > 0 && run->last_counter == about.hash;
    run->first_counter = run->row_count ? run->first_counter : about.hash;
    run->last_counter = about.hash;
    run->signature += about.hash;
    run->row_count++;
    run->value_count += about.is_wanted ? 1 : 0;
    return 2 * counter + (is_instance ? WP_IS_INSTANCE : 0);
}

#endif
