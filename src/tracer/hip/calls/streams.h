/* Numbers HIP's streams. A handle that is used again after its stream is gone gets a new number. */
#ifndef WP_TRACER_HIP_CALLS_STREAMS_H
#define WP_TRACER_HIP_CALLS_STREAMS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Returns NULL for the null stream, and an address of this thread's own for hipStreamPerThread.
 * Each GPU has both, and the device of the work tells them apart. The functions below, and those of
 * captures.h, take this result.
 */
const void *wp_stream_meant_by(const void *handle, bool null_is_per_thread);

/* It is WP_TRACE_UNKNOWN if memory has run out. */
uint32_t wp_stream_number(const void *stream);

void wp_stream_created(const void *stream);
void wp_stream_forget(const void *stream);

#endif
