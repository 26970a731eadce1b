/*
 * Shows the packets that a thread has written into a queue, just before it rings the doorbell.
 * This always happens on that thread and within its HIP call, with or without interception.
 */
#ifndef WP_TRACER_HIP_RUNTIME_DOORBELLS_H
#define WP_TRACER_HIP_RUNTIME_DOORBELLS_H

#include "tracer/hip/runtime/packet.h"

/* The packet is a copy. It is NULL if others have filled the whole ring since it was written. */
typedef void wp_packet_viewer(const struct wp_hsa_queue *queue, const struct wp_packet *packet);

/* It is called within OnLoad. Unless `views_all`, it shows only packets of copies and fills. */
void wp_doorbells_start(wp_packet_viewer *viewer, bool views_all);

#endif
