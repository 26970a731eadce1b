#include "base/array.h"

#include <stdlib.h>

void *wp_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t wanted = WP_MAX(needed, *capacity * 2 + 8);
    size_t bytes;
    if (__builtin_mul_overflow(wanted, item_size, &bytes))
        return items;
    void *moved = realloc(items, bytes);
    if (!moved)
        return items;
    *capacity = wanted;
    return moved;
}

void wp_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
