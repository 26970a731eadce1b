#include "work/blits.h"

#include "base.h"
#include "memory.h"
#include "work/code_object.h"

#define HIP_PREFIX "__amd_rocclr_"
#define BLIT(name)                                                                            \
    static struct transfer name(__attribute__((unused)) const struct dispatch_packet *packet, \
                                const char *arguments)

/*
 * HSA's three kernels have no names. Their arguments are the addresses at which each phase starts
 * and the last one ends, followed by the size of the grid, whose place tells them apart.
 */
BLIT(hsa_blit)
{
    uint64_t first = u64_at(arguments, 0), second = u64_at(arguments, 8);
    if (u32_at(arguments, 28) == packet->grid[0])
        return fill_bytes(first, u64_at(arguments, 16) - first, arguments + 24, 4);
    for (size_t end = 32; end <= 64; end += 32) {
        uint64_t bytes = u64_at(arguments, end) - first;
        if (u32_at(arguments, end + 16) == packet->grid[0] &&
            u64_at(arguments, end + 8) - second == bytes)
            return copy_bytes(second, first, bytes);
    }
    give_up("the kernel at %p is in no code object, and is none of HSA's copy kernels",
            pointer_to(packet->kernel_object));
}

static struct transfer copy_from_offsets(const char *arguments, uint64_t unit, uint64_t bytes)
{
    return copy_bytes(u64_at(arguments, 8) + u64_at(arguments, 24) * unit,
                      u64_at(arguments, 0) + u64_at(arguments, 16) * unit, bytes);
}

/* Each work-item copies a word and the last one the rest, unless the rest is 8: then a byte. */
BLIT(copy_5_2)
{
    uint64_t items = u64_at(arguments, 32), rest = u32_at(arguments, 40);
    return copy_from_offsets(arguments, 1, rest == 8 ? items : (items - 1) * 4 + rest);
}

BLIT(copy_6_1)
{
    return copy_from_offsets(arguments, 1, u64_at(arguments, 32));
}

BLIT(copy_6_3)
{
    return copy_bytes(u64_at(arguments, 8), u64_at(arguments, 0), u64_at(arguments, 16));
}

BLIT(copy_aligned)
{
    uint64_t unit = u32_at(arguments, 40) == 16 ? 16 : 4;
    return copy_from_offsets(arguments, unit, u64_at(arguments, 32) * unit);
}

/* A shape is the pitch of rows, that of slices, and the offset. */
static struct box box_of(uint64_t buffer, const char *shape, uint64_t unit)
{
    return (struct box){buffer + u64_at(shape, 16) * unit, u64_at(shape, 0) * unit,
                        u64_at(shape, 8) * unit};
}

static struct transfer copy_rectangle_of(const char *arguments, uint64_t unit)
{
    struct extent extent = {u64_at(arguments, 96) * unit, u64_at(arguments, 104),
                            u64_at(arguments, 112)};
    return copy_box(box_of(u64_at(arguments, 8), arguments + 64, unit),
                    box_of(u64_at(arguments, 0), arguments + 32, unit), extent);
}

BLIT(copy_rectangle)
{
    return copy_rectangle_of(arguments, 1);
}

BLIT(copy_rectangle_aligned)
{
    return copy_rectangle_of(arguments, u64_at(arguments, 120) == 16 ? 16 : 4);
}

struct fill {
    uint64_t start, unit;
    const char *pattern;
    uint64_t pattern_bytes;
};

/*
 * Reads a pointer for each unit of 1, 2, 4... bytes, of which one is set, and after them the
 * pattern, its length and the offset.
 */
static struct fill fill_by_unit(const char *arguments, size_t pointers)
{
    size_t set = pointers - 1;
    while (set > 0 && !u64_at(arguments, 8 * set))
        set--;
    uint64_t unit = UINT64_C(1) << set;
    const char *rest = arguments + 8 * pointers;
    return (struct fill){u64_at(arguments, 8 * set) + u64_at(rest, 16) * unit, unit,
                         locate(u64_at(rest, 0)).data, u32_at(rest, 8) * unit};
}

BLIT(fill_5_2)
{
    struct fill fill = fill_by_unit(arguments, 4);
    return fill_bytes(fill.start, u64_at(arguments, 56) * fill.pattern_bytes, fill.pattern,
                      fill.pattern_bytes);
}

BLIT(fill_6_1)
{
    struct fill fill = fill_by_unit(arguments, 5);
    return fill_bytes(fill.start, u64_at(arguments, 64) - fill.start, fill.pattern,
                      fill.pattern_bytes);
}

BLIT(fill_6_3)
{
    uint64_t start = u64_at(arguments, 0);
    return fill_bytes(start, u64_at(arguments, 24) - start, locate(u64_at(arguments, 8)).data,
                      (uint64_t)u32_at(arguments, 16) * u32_at(arguments, 20));
}

BLIT(fill_rectangle)
{
    struct fill fill = fill_by_unit(arguments, 4);
    uint64_t row_bytes = u64_at(arguments, 56) * fill.unit, rows = u64_at(arguments, 64);
    uint64_t pitch = u64_at(arguments, 72) * fill.unit;
    struct transfer transfer = {0};
    for (uint64_t row = 0; row < rows; row++)
        transfer =
            fill_bytes(fill.start + row * pitch, row_bytes, fill.pattern, fill.pattern_bytes);
    transfer.bytes *= rows;
    return transfer;
}

/* HIP's kernels keep their names when their arguments change, so both must match. */
static const struct {
    const char *name;
    struct signature signature;
    blit_function *function;
} hip_blits[] = {
    {"copyBuffer", {2, 4}, copy_5_2},
    {"copyBuffer", {2, 7}, copy_6_1},
    {"copyBuffer", {2, 5}, copy_6_3},
    {"copyBuffer", {2, 6}, copy_6_3},
    {"copyBufferAligned", {2, 4}, copy_aligned},
    {"copyBufferRect", {2, 3}, copy_rectangle},
    {"copyBufferRectAligned", {2, 3}, copy_rectangle_aligned},
    {"fillBufferAligned", {5, 3}, fill_5_2},
    {"fillBufferAligned", {6, 4}, fill_6_1},
    {"fillBufferAligned", {2, 4}, fill_6_3},
    {"fillBufferAligned", {2, 5}, fill_6_3},
    {"fillBufferAligned2D", {5, 5}, fill_rectangle},
};

blit_function *find_blit(uint64_t kernel_object, const char *name)
{
    if (!*name)
        return hsa_blit;
    if (strncmp(name, HIP_PREFIX, strlen(HIP_PREFIX)) != 0 || !strstr(name, "Buffer") ||
        strstr(name, "Image"))
        return NULL;
    struct signature signature = signature_of_kernel(kernel_object, name);
    for (size_t i = 0; i < COUNT_OF(hip_blits); i++) {
        if (strcmp(name + strlen(HIP_PREFIX), hip_blits[i].name) == 0 &&
            signature.pointers == hip_blits[i].signature.pointers &&
            signature.values == hip_blits[i].signature.values)
            return hip_blits[i].function;
    }
    give_up("this runtime's %s, with %u pointers and %u values, is unknown; add it to blits.c",
            name, signature.pointers, signature.values);
}
