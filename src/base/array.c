#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    MANY_BYTES = 4 << 20
};

void *wp_resize_large(void *items, size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes))
        return NULL;
    char *moved = realloc(items, bytes);
#ifdef MADV_HUGEPAGE
    /* Only a hint. It covers whole pages, or the mapping would be split and could not be moved. */
    if (moved && bytes >= MANY_BYTES) {
        size_t lead = (uintptr_t)moved % PAGE;
        (void)madvise(moved - lead, lead + bytes, MADV_HUGEPAGE);
    }
#endif
    return moved;
}

void *wp_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t wanted = WP_MAX(needed, *capacity * 2 + 8);
    void *moved = wp_resize_large(items, wanted, item_size);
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
