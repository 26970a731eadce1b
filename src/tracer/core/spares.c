#include "tracer/core/spares.h"

#include <stdlib.h>

enum {
    MOST_KEPT = 8192
};

void *wp_spares_take(struct wp_spares *spares, size_t size)
{
    struct wp_spare *block = NULL;

    /* With one taker at a time, no block can leave the list and come back between the two steps. */
    if (!atomic_exchange_explicit(&spares->is_taking, true, memory_order_acquire)) {
        block = spares->first;
        while (block && !atomic_compare_exchange_weak(&spares->first, &block, block->next))
            continue;
        atomic_store_explicit(&spares->is_taking, false, memory_order_release);
    }
    if (!block)
        return malloc(size);
    spares->count--;
    return block;
}

void wp_spares_give(struct wp_spares *spares, struct wp_spare *list)
{
    struct wp_spare *last = NULL, *rest = list;
    size_t kept = 0;

    for (size_t count = spares->count; rest && count + kept < MOST_KEPT; kept++) {
        last = rest;
        rest = rest->next;
    }
    if (last) {
        spares->count += kept;
        last->next = spares->first;
        while (!atomic_compare_exchange_weak(&spares->first, &last->next, list))
            continue;
    }
    while (rest) {
        struct wp_spare *block = rest;
        rest = block->next;
        free(block);
    }
}
