/* The structs that HIP's functions take. Each is part of HIP's ABI, under the name beside it. */
#ifndef WP_TRACER_HIP_CALLS_PARAMETERS_H
#define WP_TRACER_HIP_CALLS_PARAMETERS_H

#include <stddef.h>

struct wp_dim3 { /* dim3 */
    unsigned x, y, z;
};

struct wp_hip_extent { /* hipExtent, and hipPos */
    size_t width, height, depth;
};

struct wp_pitched { /* hipPitchedPtr */
    void *address;
    size_t pitch, width, height;
};

struct wp_copy_3d { /* hipMemcpy3DParms */
    const void *from_array;
    struct wp_hip_extent from_position;
    struct wp_pitched from;
    const void *to_array;
    struct wp_hip_extent to_position;
    struct wp_pitched to;
    struct wp_hip_extent extent;
    int kind;
};

/* hipLaunchConfig_t and HIP_LAUNCH_CONFIG, as far as their stream. */
struct wp_hip_launch {
    struct wp_dim3 grid, workgroup;
    unsigned char lds_bytes[8];
    void *stream;
};

#endif
