#include "read/sink/id_counts.h"

#include <stdlib.h>

enum {
    PAGE_IDS = 8 * sizeof(struct wp_id_page)
};

static uint64_t bit_of(uint64_t id)
{
    return (uint64_t)1 << id % 64;
}

static bool add_repeat(struct wp_id_counts *counts, uint64_t id)
{
    uint32_t number = wp_id_map_find(&counts->repeat_numbers, id);
    if (number == WP_NONE)
        return WP_PUSH(&counts->repeats, 1) &&
               wp_id_map_add(&counts->repeat_numbers, id, (uint32_t)counts->repeats.count - 1);
    counts->repeats.items[number]++;
    return true;
}

bool wp_id_counts_add(struct wp_id_counts *counts, uint64_t id)
{
    uint32_t page = wp_id_map_find(&counts->page_numbers, id / PAGE_IDS);
    if (page == WP_NONE) {
        page = (uint32_t)counts->pages.count;
        if (!WP_PUSH(&counts->pages, (struct wp_id_page){0}) ||
            !wp_id_map_add(&counts->page_numbers, id / PAGE_IDS, page))
            return false;
    }
    uint64_t *word = &counts->pages.items[page].bits[id % PAGE_IDS / 64];
    if (*word & bit_of(id))
        return add_repeat(counts, id);
    *word |= bit_of(id);
    return true;
}

size_t wp_count_of_id(const struct wp_id_counts *counts, uint64_t id)
{
    uint32_t page = wp_id_map_find(&counts->page_numbers, id / PAGE_IDS);
    if (page == WP_NONE || !(counts->pages.items[page].bits[id % PAGE_IDS / 64] & bit_of(id)))
        return 0;
    uint32_t number = wp_id_map_find(&counts->repeat_numbers, id);
    return 1 + (number == WP_NONE ? 0 : counts->repeats.items[number]);
}

void wp_id_counts_free(struct wp_id_counts *counts)
{
    wp_id_map_free(&counts->page_numbers);
    wp_id_map_free(&counts->repeat_numbers);
    free(counts->pages.items);
    free(counts->repeats.items);
    *counts = (struct wp_id_counts){0};
}
