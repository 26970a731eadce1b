/* What the compiler recorded of one kernel, and the occupancy that follows from it. */
#ifndef WP_GPU_KERNEL_CODE_H
#define WP_GPU_KERNEL_CODE_H

#include "base/intern.h"
#include "gpu/occupancy.h"

enum {
    WP_DEFAULT_BOUND = 1024, /* the workgroup that HIP compiles for unless the kernel says less */
    WP_USUAL_WORKGROUP = 256
};

/* A kernel's resources. A value that the code object does not give is WP_NONE. */
struct wp_kernel_code {
    uint32_t registers; /* vector and accumulation registers, as they count together */
    uint32_t allocated; /* as many or more: what a wave is really given */
    uint32_t vgprs, agprs, sgprs;
    uint32_t lds_bytes; /* static */
    uint32_t scratch_bytes;
    uint32_t vgpr_spills, sgpr_spills;
    uint32_t wave_size;
    uint32_t launch_bound;       /* from 1 to 1024 */
    uint32_t required_workgroup; /* 0 if any up to the bound will do */
    uint32_t is_cu_mode, has_dynamic_stack;
};

/* Where a kernel's instructions can be read. */
struct wp_code_file {
    const char *path; /* NULL if that is not known */
    const char *symbol, *target;
    uint64_t digest; /* of the code that ran, as wp_code_digest gives it; 0 if not known */
};

/* A kernel that ran, in the code object that our tracer kept. */
struct wp_kept_kernel {
    uint64_t id; /* the `kernel_id` that its launches are read with */
    const char *path, *symbol;
};

/* A member of struct wp_kernel_code, with its name in csv and json. */
struct wp_code_field {
    const char *name;
    size_t offset;
};

enum {
    WP_CODE_FIELDS = sizeof(struct wp_kernel_code) / sizeof(uint32_t)
};

extern const struct wp_code_field wp_code_fields[WP_CODE_FIELDS];

static inline uint32_t wp_code_field_value(const struct wp_kernel_code *code, size_t field)
{
    uint32_t value;
    memcpy(&value, (const char *)code + wp_code_fields[field].offset, sizeof value);
    return value;
}

/* Whether the code has the values that no kernel lacks, within their limits. */
bool wp_code_is_sound(const struct wp_kernel_code *code);

/* Counts the registers that spill to memory. Without scratch they go to AGPRs, at little cost. */
static inline uint32_t wp_code_spills(const struct wp_kernel_code *code)
{
    return code->scratch_bytes > 0 && code->vgpr_spills != WP_NONE ? code->vgpr_spills : 0;
}

/*
 * Gives what a workgroup of this size needs, with so much LDS in all. A size of 0 stands for the
 * allowed size that gives the most waves. Returns false if the hardware cannot launch it.
 */
bool wp_code_demand(const struct wp_core *core, const struct wp_kernel_code *code,
                    uint32_t workgroup, uint32_t lds_bytes, struct wp_demand *demand);

#endif
