/* Sees each packet of an intercepted queue on its way to the GPU, and has the dispatches timed. */
#ifndef WP_TRACER_HIP_QUEUES_HANDLER_H
#define WP_TRACER_HIP_QUEUES_HANDLER_H

#include "tracer/hip/runtime/hsa.h"

/* Its data is the queue's struct wp_hip_queue. */
wp_hsa_packet_handler wp_handle_packets;

#endif
