/*
 * The HSA runtime's copies and fills, which go past the program's queues. A copy engine does them,
 * or a kernel in a queue of the runtime's own.
 */
#ifndef WP_TRACER_HIP_COPIES_ENGINES_H
#define WP_TRACER_HIP_COPIES_ENGINES_H

/* It is called within OnLoad. */
void wp_engines_start(void);

#endif
