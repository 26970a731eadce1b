/* What is known of a profile's GPU, what must be assumed, and how its profiler misreports it. */
#ifndef WP_ANALYSIS_DEVICE_H
#define WP_ANALYSIS_DEVICE_H

#include "analysis/host_link.h"
#include "gpu/nvidia.h"
#include "gpu/occupancy.h"
#include "model/profile.h"

/* Measured roofs of memory lie between 71 and 85 % of the data sheet. */
#define WP_SUSTAINED_SHARE 0.75

enum wp_register_quality {
    WP_REGISTERS_AS_RECORDED,
    WP_REGISTERS_LACK_AGPRS, /* so that occupancy is only an upper limit */
    WP_REGISTERS_HALVED,
    WP_REGISTERS_MAYBE_HALVED,
};

enum wp_api {
    WP_API_HIP,
    WP_API_CUDA,
    WP_API_OPENCL,
};

struct wp_device {
    const struct wp_core *core; /* NULL if it is foreign, and for a target that is not known */
    enum wp_api api;
    bool is_foreign;     /* it is no AMD GPU */
    bool is_apu;         /* it shares the host's memory */
    const char *assumed; /* the target, if the profile names none; else NULL */
    /*
     * The units that hold a workgroup: CUs, or their pairs on RDNA. If unknown, the fewest likely.
     */
    double units;
    bool are_units_known;
    double sustained_gbs; /* of memory; NaN if not known */
    const char *sustained_origin;
    bool is_sustained_assumed;
    bool has_infinity_cache;
    struct wp_host_link link;
    struct wp_nvidia_gpu nvidia;        /* only if it is foreign */
    enum wp_register_quality registers; /* of kernels whose binary was not read */
    const struct wp_profile *profile;
    const struct wp_hardware *hardware;
};

struct wp_device wp_device_of(const struct wp_profile *profile, const struct wp_hardware *hardware);

enum wp_register_quality wp_register_quality_of(const struct wp_device *device, uint32_t kernel);
/* Tells whether some of the AGPRs that were recorded for a kernel may be VGPRs. */
bool wp_may_count_vgprs_as_agprs(const struct wp_device *device, uint32_t kernel, double vgprs,
                                 double agprs);
/* Says why these registers of a kernel cannot be taken as they stand. Returns NULL if they can. */
const char *wp_register_caveat(const struct wp_device *device, uint32_t kernel, double vgprs,
                               double agprs);

/*
 * Gives the resources that a launch really needs, or the least that it may. Returns false if the
 * profile does not tell them, or tells what cannot be.
 */
bool wp_launch_demand(const struct wp_device *device, const struct wp_launch_config *launch,
                      struct wp_demand *demand);
/* Returns the lanes in a wave of the launch. The device must have a core. */
uint32_t wp_launch_wave_size(const struct wp_device *device, const struct wp_launch_config *launch);

#endif
