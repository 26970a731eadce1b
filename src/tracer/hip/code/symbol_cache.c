#include "tracer/hip/code/symbol_cache.h"

#include "store/tracer_record.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    SLOT_BITS = 14,
    SLOT_COUNT = 1 << SLOT_BITS,
    MAX_USED = SLOT_COUNT / 2,
};

static struct slot {
    _Atomic uint64_t key;
    _Atomic uint32_t symbol;
} slots[SLOT_COUNT];

/* It rises before any slot is used again, so a reader can tell that its find may be stale. */
static _Atomic uint64_t generation;

static uint16_t used[MAX_USED];
static size_t used_count;

static size_t first_slot(uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (size_t)(key * golden_ratio >> (64 - SLOT_BITS));
}

uint32_t wp_cached_symbol(uint64_t key)
{
    uint64_t before = generation;
    size_t at = first_slot(key);
    for (uint64_t found; (found = slots[at].key) != 0; at = (at + 1) % SLOT_COUNT)
        if (found == key) {
            uint32_t symbol = slots[at].symbol;
            return generation == before ? symbol : WP_TRACE_UNKNOWN;
        }
    return WP_TRACE_UNKNOWN;
}

void wp_cache_symbol(uint64_t key, uint32_t symbol)
{
    if (used_count == MAX_USED)
        wp_empty_symbol_cache();
    size_t at = first_slot(key);
    while (slots[at].key != 0)
        at = (at + 1) % SLOT_COUNT;
    used[used_count++] = (uint16_t)at;
    slots[at].symbol = symbol;
    slots[at].key = key;
}

void wp_empty_symbol_cache(void)
{
    while (used_count > 0)
        slots[used[--used_count]].key = 0;
    generation++;
}
