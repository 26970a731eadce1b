#include "read/formats/counter_table/worker.h"

#include <stdlib.h>

void wp_table_worker_free(struct wp_table_worker *worker)
{
    free(worker->records.items);
    wp_store_free(&worker->store);
    free(worker->runs.items);
    free(worker->values.items);
    free(worker->tags.items);
    wp_intern_free(&worker->counter_names);
    free(worker->counters.items);
    wp_csv_cursor_free(&worker->cursor);
    wp_store_builder_free(&worker->builder);
    wp_arena_free(&worker->slabs);
    free(worker->left_over.items);
    free(worker->left_over_values.items);
    wp_buffer_free(&worker->previous_row);
    wp_buffer_free(&worker->common_text);
    wp_intern_free(&worker->common_texts);
    free(worker->site_of_text.items);
    free(worker->likely_texts);
    wp_sites_free(&worker->sites);
}
