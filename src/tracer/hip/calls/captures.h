/*
 * Knows which streams are being captured into a graph. HIP is not asked, since each call of it
 * changes what hipGetLastError tells the program.
 */
#ifndef WP_TRACER_HIP_CALLS_CAPTURES_H
#define WP_TRACER_HIP_CALLS_CAPTURES_H

#include <stdbool.h>

bool wp_is_capturing(const void *stream);

void wp_capture_begin(const void *stream);

/* Ends the capture that began in this stream, if one did, for all streams that have joined it. */
void wp_capture_end(const void *stream);

/* A stream joins a capture by waiting for an event that was recorded within it. */
void wp_capture_record(const void *event, const void *stream);
void wp_capture_wait(const void *stream, const void *event);

/* Forgets a stream that is destroyed. */
void wp_capture_leave(const void *stream);

#endif
