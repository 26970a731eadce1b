/* What scripts/null-gpu passes on in the environment. */
#ifndef NULL_GPU_SETTINGS_H
#define NULL_GPU_SETTINGS_H

#include <stddef.h>
#include <stdint.h>

/* How long some work takes. The unit is a work-item for a kernel, and a byte for a copy. */
struct cost {
    uint64_t fixed_ns;
    uint64_t fs_per_unit;
};

struct named_cost {
    const char *pattern; /* for fnmatch */
    struct cost cost;
};

struct settings {
    const char *root;          /* the made-up machine's files */
    const char *log_directory; /* NULL: no log */
    const char *model;
    int gpu_count;
    uint64_t vram_bytes;
    struct cost kernel, link, vram, gap;
    struct named_cost *named;
    size_t named_count;
};

const struct settings *settings(void);

/* Returns the first cost that was set for this name, or NULL. */
const struct cost *cost_by_name(const char *name);

/* The result is a whole number of the GPU's ticks. */
uint64_t duration_ns(const struct cost *cost, uint64_t units);

#endif
