/* Copies and fills, between addresses of the GPU's. They are the only work that is really done. */
#ifndef NULL_GPU_TRANSFER_H
#define NULL_GPU_TRANSFER_H

#include <stdbool.h>
#include <stdint.h>

struct transfer {
    uint64_t bytes;
    int source, destination; /* a GPU or HOST; a fill has its destination for both */
    bool is_fill;
};

/* One side of a copy of several rows. */
struct box {
    uint64_t address;
    uint64_t row_pitch, slice_pitch; /* in bytes */
};

struct extent {
    uint64_t row_bytes, rows, slices;
};

struct transfer copy_bytes(uint64_t destination, uint64_t source, uint64_t bytes);
struct transfer copy_box(struct box destination, struct box source, struct extent extent);
struct transfer fill_bytes(uint64_t destination, uint64_t bytes, const void *pattern,
                           uint64_t pattern_bytes);

uint64_t transfer_ns(const struct transfer *transfer);

#endif
