/* The steps of reading a topology, which only its own files share. */
#ifndef WP_GPU_TOPOLOGY_PARTS_H
#define WP_GPU_TOPOLOGY_PARTS_H

#include "gpu/probe.h"
#include "gpu/topology.h"

/* Fills in the modes that the driver tells in a DRM directory, unless the card has them already. */
void wp_read_modes(struct wp_probe *probe, const char *drm_directory, struct wp_card *card);
/* Fills in what the driver did not tell. The card's first node must be settled. */
void wp_derive_modes(struct wp_probe *probe, struct wp_card *card);

/* Hides the GPUs that the environment hides from a program, and numbers the rest. */
void wp_apply_visibility(struct wp_node_gpu *gpus, size_t count);

#endif
