/* A hash table from the 64-bit ids that a file gives its records to our own indices. */
#ifndef WP_BASE_ID_MAP_H
#define WP_BASE_ID_MAP_H

#include "base/intern.h"

struct wp_id_slot {
    uint32_t low, high;
    uint32_t value_plus_one;
};

/* Starts out as {0}. */
struct wp_id_map {
    struct wp_id_slot *slots;
    size_t slot_count, count;
    /* The ids from `first_listed` on are not hashed: the list has their values plus 1. */
    uint32_t *list;
    uint64_t first_listed, list_size;
};

/* Makes space for `count` ids in all. Returns false when memory runs out. */
bool wp_id_map_reserve(struct wp_id_map *map, size_t count);
/*
 * Prepares an empty map for these ids, among which UINT64_MAX stands for none. It is far quicker if
 * they lie close together. Returns false when memory runs out.
 */
bool wp_id_map_expect(struct wp_id_map *map, const uint64_t *ids, size_t count);
/* Keeps the first value that is given for an id. Returns false when memory runs out. */
bool wp_id_map_add(struct wp_id_map *map, uint64_t id, uint32_t value);
/* Returns the id's value, or WP_NONE if the id was never added. */
uint32_t wp_id_map_find(const struct wp_id_map *map, uint64_t id);
void wp_id_map_free(struct wp_id_map *map);

#endif
