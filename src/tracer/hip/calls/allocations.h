/* The memory that the program has from HIP, which tells a free its size and kind. */
#ifndef WP_TRACER_HIP_CALLS_ALLOCATIONS_H
#define WP_TRACER_HIP_CALLS_ALLOCATIONS_H

#include "store/tracer_record.h"

#include <stdbool.h>

/* Remembers the address, bytes and kind of this record. */
void wp_allocations_add(const struct wp_trace_memory *memory);

/* Forgets the record's address, and fills in its bytes and kind. Returns false if it is unknown. */
bool wp_allocations_take(struct wp_trace_memory *memory);

#endif
