/* Counts how often each id occurs. An id that occurs once takes about a bit, if ids count up. */
#ifndef WP_READ_SINK_ID_COUNTS_H
#define WP_READ_SINK_ID_COUNTS_H

#include "base/id_map.h"

struct wp_id_page {
    uint64_t bits[4];
};

/* Starts out as {0}. */
struct wp_id_counts {
    struct wp_id_map page_numbers, repeat_numbers;
    WP_ARRAY(struct wp_id_page) pages;
    WP_ARRAY(size_t) repeats; /* of the ids that occur more than once, beyond the first time */
};

/* Returns false when memory runs out. */
bool wp_id_counts_add(struct wp_id_counts *counts, uint64_t id);
size_t wp_count_of_id(const struct wp_id_counts *counts, uint64_t id);
void wp_id_counts_free(struct wp_id_counts *counts);

#endif
