#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    MALLOC_HEAD = 64 /* no less than what malloc adds to a size */
};

static bool is_large(size_t bytes)
{
    return bytes >= HUGE_PAGE / 2 && bytes < SIZE_MAX / 2;
}

static size_t in_huge_pages(size_t bytes)
{
    return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

/* Only a hint. It covers whole pages, or the mapping would be split and could not be moved. */
static void ask_for_huge_pages(char *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    size_t lead = (uintptr_t)memory % PAGE;
    (void)madvise(memory - lead, lead + bytes, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

void *wp_alloc_large(size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes))
        return NULL;
    if (!is_large(bytes))
        return malloc(WP_MAX(bytes, 1));
    /* malloc would write its head into the first huge page, which then stays in small ones. */
    char *memory = aligned_alloc(HUGE_PAGE, in_huge_pages(bytes));
    if (memory)
        ask_for_huge_pages(memory, in_huge_pages(bytes));
    return memory;
}

void *wp_alloc_large_zeros(size_t count, size_t item_size)
{
    void *memory = wp_alloc_large(count, item_size);
    return memory ? memset(memory, 0, count * item_size) : NULL;
}

void *wp_resize_large(void *items, size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes))
        return NULL;
    if (!is_large(bytes))
        return realloc(items, bytes);
    /* Linux aligns a mapping of whole huge pages, and can then move it without splitting them. */
    bytes = in_huge_pages(bytes + MALLOC_HEAD) - MALLOC_HEAD;
    char *moved = realloc(items, bytes);
    if (moved)
        ask_for_huge_pages(moved, bytes);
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
