#include "base/intern.h"

#include <stdlib.h>

enum {
    SMALL_TABLE = 4096 /* slots */
};

static uint64_t load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Folds the two halves of a 128-bit product together. */
static uint64_t mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xc2b2ae3d27d4eb4fU);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Kernel names run to kilobytes and are hashed for every row, so two chains run side by side. */
uint64_t wp_hash(struct wp_span key)
{
    uint64_t left = key.size;
    uint64_t right = 0;
    size_t at = 0;
    for (; at + 32 <= key.size; at += 32) {
        left = mix(load_word(key.data + at) + left, load_word(key.data + at + 8));
        right = mix(load_word(key.data + at + 16) + right, load_word(key.data + at + 24));
    }
    for (; at + 8 <= key.size; at += 8)
        left = mix(load_word(key.data + at), left);
    uint64_t tail = 0;
    if (key.size >= 8)
        tail = load_word(key.data + key.size - 8);
    for (; key.size < 8 && at < key.size; at++)
        tail = tail << 8 | (unsigned char)key.data[at];
    return mix(mix(left, tail), right);
}

static uint32_t load_half(const char *bytes)
{
    uint32_t half;
    memcpy(&half, bytes, sizeof half);
    return half;
}

/* Takes the ends of a key in loads that overlap, so that few branches depend on its size. */
static inline uint32_t slot_hash(struct wp_span key)
{
    const char *at = key.data;
    size_t size = key.size;
    if (size < 4)
        return (uint32_t)wp_hash(key);
    const char *end = at + size;
    if (size <= 16) {
        size_t inner = size >> 3 << 2;
        return (uint32_t)mix(((uint64_t)load_half(at) << 32 | load_half(at + inner)) + size,
                             (uint64_t)load_half(end - 4) << 32 | load_half(end - 4 - inner));
    }
    uint64_t left = size;
    uint64_t right = 0;
    for (; end - at > 32; at += 32) {
        left = mix(load_word(at) + left, load_word(at + 8));
        right = mix(load_word(at + 16) + right, load_word(at + 24));
    }
    at = size > 32 ? end - 32 : at;
    return (uint32_t)(mix(load_word(at) + left, load_word(at + 8)) ^
                      mix(load_word(end - 8) + right, load_word(end - 16)));
}

/*
 * A short key has mostly just been written, member by member. Loads that are wider than a member,
 * as those of memcmp are, would wait until that has reached the cache.
 */
static inline bool is_same(struct wp_span known, struct wp_span key)
{
    size_t size = key.size;
    if (size - 4 > 12 || known.size != size)
        return wp_span_equal(known, key);
    const size_t offsets[] = {0, size >> 3 << 2, size - 4 - (size >> 3 << 2), size - 4};
    uint32_t differences = 0;
    for (size_t i = 0; i < WP_COUNT(offsets); i++)
        differences |= load_half(known.data + offsets[i]) ^ load_half(key.data + offsets[i]);
    return differences == 0;
}

/* Returns the slot that holds the key, or the free one where it belongs. */
static inline struct wp_intern_slot *probe(const struct wp_intern *table, struct wp_span key,
                                           uint32_t hash)
{
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct wp_intern_slot *slot = &table->slots[at];
        if (slot->id_plus_one == 0 ||
            (slot->hash == hash && is_same(table->keys.items[slot->id_plus_one - 1], key)))
            return slot;
    }
}

static bool grow_slots(struct wp_intern *table)
{
    size_t count = table->slot_count ? table->slot_count * 4 : 64;
    struct wp_intern_slot *slots = wp_alloc_large_zeros(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < table->slot_count; i++) {
        if (table->slots[i].id_plus_one == 0)
            continue;
        size_t at = table->slots[i].hash & (count - 1);
        while (slots[at].id_plus_one != 0)
            at = (at + 1) & (count - 1);
        slots[at] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

/* A key that is not in its first slot costs a mispredicted branch, so small tables stay sparse. */
static bool is_crowded(const struct wp_intern *table)
{
    return table->keys.count * (table->slot_count < SMALL_TABLE ? 8 : 2) >= table->slot_count;
}

__attribute__((noinline)) static uint32_t add_new(struct wp_intern *table, struct wp_span key,
                                                  uint32_t hash)
{
    if (is_crowded(table) && !grow_slots(table))
        return WP_NONE;
    struct wp_intern_slot *slot = probe(table, key, hash);
    const char *copy = wp_arena_copy(&table->storage, key);
    if (!copy || table->keys.count >= WP_NONE - 1 ||
        !WP_PUSH(&table->keys, (struct wp_span){copy, key.size}))
        return WP_NONE;
    *slot = (struct wp_intern_slot){hash, (uint32_t)table->keys.count};
    return slot->id_plus_one - 1;
}

uint32_t wp_intern_add(struct wp_intern *table, struct wp_span key)
{
    uint32_t hash = slot_hash(key);
    uint32_t id = table->slot_count > 0 ? probe(table, key, hash)->id_plus_one - 1 : WP_NONE;
    return id != WP_NONE ? id : add_new(table, key, hash);
}

uint32_t wp_intern_find(const struct wp_intern *table, struct wp_span key)
{
    if (table->slot_count == 0)
        return WP_NONE;
    const struct wp_intern_slot *slot = probe(table, key, slot_hash(key));
    return slot->id_plus_one ? slot->id_plus_one - 1 : WP_NONE;
}

void wp_intern_free(struct wp_intern *table)
{
    free(table->keys.items);
    free(table->slots);
    wp_arena_free(&table->storage);
    *table = (struct wp_intern){0};
}

uint64_t wp_stable_hash(struct wp_span text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * 0x100000001b3U;
    return hash;
}
