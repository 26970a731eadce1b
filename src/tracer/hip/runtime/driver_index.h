/* A GPU's number as `waveprof devices` lists it, which is what --device means. */
#ifndef WP_TRACER_HIP_RUNTIME_DRIVER_INDEX_H
#define WP_TRACER_HIP_RUNTIME_DRIVER_INDEX_H

#include <stdint.h>

/*
 * The runtime passes over GPUs whose device file is missing, so the number is `least` or more. It
 * is `least` if the driver lists no GPU at this place on the bus.
 */
uint32_t wp_driver_index(uint32_t least, uint32_t pci_domain, uint32_t pci_location);

#endif
