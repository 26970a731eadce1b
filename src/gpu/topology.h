/* The GPUs of this machine, as the kernel driver describes them in sysfs. */
#ifndef WP_GPU_TOPOLOGY_H
#define WP_GPU_TOPOLOGY_H

#include "gpu/system.h"

/* What sits at one PCI address. Text that is not known is "". */
struct wp_card {
    const char *address; /* as 0000:05:00.0 */
    const struct wp_node_gpu *first;
    size_t node_count;

    bool can_be_partitioned;
    uint32_t xcds;                            /* of the whole card; 0 if not known */
    const char *compute_mode, *memory_mode;   /* as CPX and NPS1 */
    const char *compute_modes, *memory_modes; /* those available, separated by spaces */
    /* From the count of XCDs, because the driver does not tell. */
    bool is_compute_mode_derived, are_compute_modes_derived;
};

/* One GPU node: a card, one of its partitions, or half of an MI250. Unknown text is "". */
struct wp_node_gpu {
    uint32_t node;
    const char *target, *model;
    const char *identity;    /* the same for as long as it is the same GPU in the same mode */
    bool is_visible;         /* to a program, under ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES */
    struct wp_system system; /* settled, and in the arena: it is not to be changed or freed */
    const struct wp_card *card;
    uint32_t partition;     /* its place among the nodes of its card */
    uint32_t visible_index; /* the number by which a program knows it, if it is visible */
    const char *hidden_by;  /* the variable, if it is not */
    /* 0 where the driver does not tell. */
    uint32_t chip_id, render_minor;
    uint64_t capabilities; /* the HSA_CAP bits of linux/kfd_sysfs.h */
    uint64_t unique_id, memory_bytes;
    const char *drm_directory; /* with the files of its card, such as the power state */
};

struct wp_topology {
    const struct wp_node_gpu *gpus; /* by rising node */
    size_t count;
    const struct wp_card *cards;
    size_t card_count;
    size_t unreadable_count; /* of nodes: a container shows those that it withholds so */
    const char *directory;   /* of the nodes, whether or not it is there */
    bool has_driver;
};

/*
 * `directory` is a saved tree, or NULL for this machine's, where having no driver means no GPUs.
 * It lives in the arena.
 */
wp_status wp_read_topology(const char *directory, const struct wp_hardware *hardware,
                           struct wp_arena *arena, struct wp_topology *topology,
                           struct wp_error *err);

/* Into how many partitions a compute mode cuts a card of so many XCDs; 0 if that is not known. */
uint32_t wp_partitions_in_mode(struct wp_span mode, uint32_t xcds);

#endif
