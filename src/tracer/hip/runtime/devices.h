/* The runtime's GPUs, numbered as the records number them. */
#ifndef WP_TRACER_HIP_RUNTIME_DEVICES_H
#define WP_TRACER_HIP_RUNTIME_DEVICES_H

#include "tracer/hip/runtime/hsa.h"

#define WP_NO_DEVICE UINT32_MAX

enum {
    WP_MOST_DEVICES = 512 /* eight MI300X, each split into eight, are 64 */
};

/* Writes a record for each GPU that has none yet. It is called within OnLoad. */
void wp_hip_devices_start(void);

/* Gives WP_NO_DEVICE for a CPU. It takes no lock, and does not call the runtime. */
uint32_t wp_device_of_agent(wp_hsa_agent agent);

/* The same by the runtime's number of the node, which is what HIP's activity records have. */
uint32_t wp_device_of_node(uint32_t node);

void wp_hip_devices_after_fork(void);

#endif
