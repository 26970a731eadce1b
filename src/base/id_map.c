#include "base/id_map.h"

#include <stdlib.h>

/* Ids mostly count up, so a few neighbours are kept side by side, where the cache has them. */
static struct wp_id_slot *probe(const struct wp_id_map *map, uint64_t id)
{
    size_t mask = map->slot_count - 1;
    uint64_t spread = (id >> 4) * 0x9e3779b97f4a7c15U;
    size_t home = (size_t)(spread >> (64 - __builtin_ctzll(map->slot_count))) ^ (id & 15);
    for (size_t at = home;; at = (at + 17) & mask) {
        struct wp_id_slot *slot = &map->slots[at];
        if (slot->value_plus_one == 0 || ((uint64_t)slot->high << 32 | slot->low) == id)
            return slot;
    }
}

bool wp_id_map_reserve(struct wp_id_map *map, size_t count)
{
    if (count * 2 < map->slot_count)
        return true;
    struct wp_id_map grown = *map;
    grown.slot_count = 64;
    while (grown.slot_count <= count * 2)
        grown.slot_count *= 2;
    grown.slots = wp_alloc_large_zeros(grown.slot_count, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (const struct wp_id_slot *slot = map->slots;
         map->slots && slot < map->slots + map->slot_count; slot++)
        if (slot->value_plus_one != 0)
            *probe(&grown, (uint64_t)slot->high << 32 | slot->low) = *slot;
    free(map->slots);
    *map = grown;
    return true;
}

bool wp_id_map_expect(struct wp_id_map *map, const uint64_t *ids, size_t count)
{
    /* A list with so many places for each id is no larger than the hash table would be. */
    const uint64_t sparsest = 2 * sizeof *map->slots / sizeof *map->list;
    uint64_t first = UINT64_MAX;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        first = WP_MIN(first, ids[i]);
        end = WP_MAX(end, ids[i] + 1);
    }
    if (end <= first || (end - first) / sparsest > count)
        return wp_id_map_reserve(map, count);
    map->list = wp_alloc_large_zeros(end - first, sizeof *map->list);
    map->first_listed = first;
    map->list_size = map->list ? end - first : 0;
    return map->list != NULL;
}

static bool is_listed(const struct wp_id_map *map, uint64_t id)
{
    return id - map->first_listed < map->list_size;
}

__attribute__((noinline)) static bool add_hashed(struct wp_id_map *map, uint64_t id, uint32_t value)
{
    if (!wp_id_map_reserve(map, map->count + 1))
        return false;
    struct wp_id_slot *slot = probe(map, id);
    if (slot->value_plus_one == 0) {
        *slot = (struct wp_id_slot){(uint32_t)id, (uint32_t)(id >> 32), value + 1};
        map->count++;
    }
    return true;
}

bool wp_id_map_add(struct wp_id_map *map, uint64_t id, uint32_t value)
{
    if (!is_listed(map, id))
        return add_hashed(map, id, value);
    uint32_t *place = &map->list[id - map->first_listed];
    if (*place == 0) {
        *place = value + 1;
        map->count++;
    }
    return true;
}

uint32_t wp_id_map_find(const struct wp_id_map *map, uint64_t id)
{
    if (is_listed(map, id))
        return map->list[id - map->first_listed] - 1;
    return map->slot_count > 0 ? probe(map, id)->value_plus_one - 1 : WP_NONE;
}

void wp_id_map_free(struct wp_id_map *map)
{
    free(map->slots);
    free(map->list);
    *map = (struct wp_id_map){0};
}
