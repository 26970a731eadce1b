/* Gives the program intercept queues in place of plain ones. */
#ifndef WP_TRACER_HIP_QUEUES_INTERCEPTION_H
#define WP_TRACER_HIP_QUEUES_INTERCEPTION_H

/* It is called within OnLoad. */
void wp_interception_start(void);

/* It is for the runtime's shutdown and for a forked child. From then on packets pass untouched. */
void wp_interception_stop(void);

#endif
