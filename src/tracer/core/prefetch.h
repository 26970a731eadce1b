/*
 * Asks early for memory that will be written. Most of what a launch touches was last used by
 * another core or by a GPU, and the next lock or atomic operation would wait for each such store.
 */
#ifndef WP_TRACER_CORE_PREFETCH_H
#define WP_TRACER_CORE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum {
    WP_CACHE_LINE = 64
};

/* No address can make this fault. */
static inline void wp_prefetch(const void *base, size_t offset)
{
    uintptr_t address = (uintptr_t)base + offset;
#ifdef __x86_64__ /* without a flag, compilers would ask for the line only to read it */
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address, 1);
#endif
}

#endif
