/* Says what a dispatch in a queue is: a kernel of the program's, or a piece of a copy. */
#ifndef WP_TRACER_HIP_QUEUES_DESCRIBE_H
#define WP_TRACER_HIP_QUEUES_DESCRIBE_H

#include "tracer/hip/queues/queue.h"

/* The work's call and dispatch must be set. Returns false if it is to get no record. */
bool wp_describe_dispatch(const struct wp_hip_queue *queue, const struct wp_packet *packet,
                          struct wp_work *work);

#endif
