/* How many waves of a kernel fit on a CU, or on RDNA's pair of CUs, and what would fit more. */
#ifndef WP_GPU_OCCUPANCY_H
#define WP_GPU_OCCUPANCY_H

#include "gpu/hardware.h"

/* What one workgroup needs. */
struct wp_demand {
    uint32_t workgroup, wave_size;
    uint32_t vgprs, agprs, sgprs;
    uint32_t lds_bytes;
    bool is_cu_mode; /* on RDNA: compiled with -mcumode */
};

enum {
    WP_MAX_WORK_ITEMS = 1024, /* in a workgroup, on every GPU */
    /*
     * Where both kinds share a file, ROCm's profilers read five of the six bits that say where the
     * AGPRs begin. Of a kernel with more VGPRs than this, they record this many as AGPRs.
     */
    WP_VGPR_WRAP = 128
};

enum wp_limiter {
    WP_LIMIT_SLOTS = 1, /* the wave slots themselves, or the few that a workgroup leaves over */
    WP_LIMIT_VGPRS = 2,
    WP_LIMIT_SGPRS = 4,
    WP_LIMIT_LDS = 8,
    WP_LIMIT_BARRIERS = 16,
};

struct wp_occupancy {
    uint32_t registers; /* vector and accumulation registers, as they count together */
    uint32_t group_waves;
    uint32_t groups;       /* on one unit; 0 if not even one fits */
    uint32_t simds, slots; /* of the unit, and of each of its SIMDs */
    double waves_per_simd, percent;
    unsigned limiters; /* all that tie */

    /* The largest demands that admit a further workgroup; 0 for one that is not in the way. */
    uint32_t next_registers, next_sgprs, next_lds_bytes;
    double next_waves_per_simd; /* NaN if no smaller demand does */
};

/* Fails, with the limit, on what the hardware cannot launch. */
wp_status wp_check_demand(const struct wp_core *core, struct wp_demand demand,
                          struct wp_error *err);
/* Works out the occupancy. The workgroup and the wave size must not be 0. */
struct wp_occupancy wp_occupancy(const struct wp_core *core, struct wp_demand demand);

/* Returns the most registers with which a workgroup of this size still fits. */
uint32_t wp_register_cap(const struct wp_core *core, uint32_t workgroup, uint32_t wave_size);

const char *wp_limiter_name(enum wp_limiter limiter);

#endif
