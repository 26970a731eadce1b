#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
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

static int by_size(const void *left, const void *right)
{
    return WP_ORDER(*(const double *)left, *(const double *)right);
}

void wp_sort_doubles(double *values, size_t count)
{
    wp_sort(values, count, sizeof *values, by_size);
}

bool wp_strings_have(const wp_strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}
