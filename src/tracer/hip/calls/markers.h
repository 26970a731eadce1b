/* Records what the program marks with ROCTx. A text may be NULL. Each function keeps errno. */
#ifndef WP_TRACER_HIP_CALLS_MARKERS_H
#define WP_TRACER_HIP_CALLS_MARKERS_H

#include <stdint.h>

/*
 * A range is recorded if it begins while calls are. It then always gets its end, though none after
 * the end of the window.
 */
void wp_marker_push(const char *text);
void wp_marker_pop(void);
void wp_marker_start(const char *text, uint64_t range);
void wp_marker_stop(uint64_t range);

void wp_marker_mark(const char *text);
void wp_marker_name_thread(const char *text);

#endif
