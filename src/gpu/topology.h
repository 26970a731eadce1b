/* The GPUs of this machine, as the kernel driver describes them in sysfs. */
#ifndef WP_GPU_TOPOLOGY_H
#define WP_GPU_TOPOLOGY_H

#include "gpu/system.h"

/* One GPU node: a card, one of its partitions, or half of an MI250. */
struct wp_node_gpu {
    uint32_t node;
    const char *target, *model;
    const char *identity; /* the same for as long as it is the same GPU in the same mode */
    bool is_visible;      /* to a program, under ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES */
    /* Under the keys of a system description, such as gpu_arch and cu_per_gpu. */
    const struct wp_system_fact *facts;
    size_t fact_count;
};

struct wp_topology {
    const struct wp_node_gpu *gpus; /* by rising node */
    size_t count;
};

/*
 * `directory` is a saved tree, or NULL for this machine's, where having no driver means no GPUs.
 * It lives in the arena.
 */
wp_status wp_read_topology(const char *directory, const struct wp_hardware *hardware,
                           struct wp_arena *arena, struct wp_topology *topology,
                           struct wp_error *err);

#endif
