/*
 * HIP's tracer numbers the machine's GPUs, and OpenCL's the devices of all platforms. Where both
 * recorded, this gives each device one number.
 */
#ifndef WP_READ_PROCESSES_OPENCL_DEVICES_H
#define WP_READ_PROCESSES_OPENCL_DEVICES_H

#include "read/processes/process.h"
#include "read/sink/read_state.h"

/* Sets the process's `devices`, if one of waveprof's own tracers recorded it. */
wp_status wp_list_traced_devices(const struct wp_read_state *state,
                                 struct wp_recorded_process *process, struct wp_error *err);

/* An OpenCL device takes HIP's number if HIP lists it too, and else a number after HIP's. */
wp_status wp_renumber_opencl_devices(struct wp_recorded_process *const *processes, size_t count,
                                     struct wp_error *err);

#endif
