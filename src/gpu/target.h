/* Target ids such as gfx90a:sramecc+:xnack- or gfx11-generic, and which GPUs their code runs on. */
#ifndef WP_GPU_TARGET_H
#define WP_GPU_TARGET_H

#include "gpu/topology.h"

/* Without its features. */
struct wp_span wp_target_processor(const char *target);
bool wp_target_is_generic(const char *target);
/* What follows the triple in a bundle's id or in amdhsa.target; empty if that is not AMDGPU's. */
struct wp_span wp_target_of_triple(struct wp_span id);

/* A runtime takes the highest. */
enum wp_fit {
    WP_FITS_NOT,
    WP_FITS_OTHER_MODE, /* the processor is right, but a feature is not */
    WP_FITS_WITH_XNACK, /* the GPU's mode is not known, and is seldom this one */
    WP_FITS_AS_GENERIC,
    WP_FITS,
};

/* A feature that `gpu` does not name may be either way. */
enum wp_fit wp_target_fit(const char *code, const char *gpu);

/* With the features, and any HSA_OVERRIDE_GFX_VERSION, that a program here would get; or "". NULL
 * when memory runs out. */
const char *wp_target_of_node(const struct wp_node_gpu *gpu, struct wp_arena *arena);

/* For a generic target, that of its smallest member. NULL if it is not known. */
const struct wp_core *wp_target_core(const struct wp_hardware *hardware, const char *target);

#endif
