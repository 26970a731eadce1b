/*
 * Remembers the symbols of recent keys, of which none is 0. Any thread may look one up at any time,
 * and only one at a time may change the cache.
 */
#ifndef WP_TRACER_HIP_CODE_SYMBOL_CACHE_H
#define WP_TRACER_HIP_CODE_SYMBOL_CACHE_H

#include <stdint.h>

/* Gives WP_TRACE_UNKNOWN for a key that is not there, or if the cache was emptied meanwhile. */
uint32_t wp_cached_symbol(uint64_t key);

void wp_cache_symbol(uint64_t key, uint32_t symbol);
void wp_empty_symbol_cache(void);

#endif
