#include "transfer.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base.h"
#include "memory.h"
#include "settings.h"

static struct place reach(uint64_t address, uint64_t bytes)
{
    struct place place = locate(address);
    if (place.after && bytes > place.after)
        give_up("memory fault: %" PRIu64 " bytes at %p go past the end of their allocation", bytes,
                pointer_to(address));
    return place;
}

/* Faulting fresh memory in by small pages takes far longer than the copy is said to take. */
static void prefer_huge_pages(const char *data, uint64_t bytes)
{
    const uint64_t huge = 2 << 20;
    uint64_t from = ((uintptr_t)data + huge - 1) / huge * huge;
    uint64_t until = ((uintptr_t)data + bytes) / huge * huge;
    if (from < until)
        (void)madvise(pointer_to(from), until - from, MADV_HUGEPAGE);
}

struct transfer copy_bytes(uint64_t destination, uint64_t source, uint64_t bytes)
{
    struct place to = reach(destination, bytes), from = reach(source, bytes);
    prefer_huge_pages(to.data, bytes);
    memmove(to.data, from.data, bytes);
    return (struct transfer){bytes, from.owner, to.owner, false};
}

static uint64_t row_of(struct box box, uint64_t row, uint64_t slice)
{
    return box.address + row * box.row_pitch + slice * box.slice_pitch;
}

struct transfer copy_box(struct box destination, struct box source, struct extent extent)
{
    for (uint64_t slice = 0; slice < extent.slices; slice++) {
        for (uint64_t row = 0; row < extent.rows; row++)
            copy_bytes(row_of(destination, row, slice), row_of(source, row, slice),
                       extent.row_bytes);
    }
    return (struct transfer){extent.row_bytes * extent.rows * extent.slices,
                             locate(source.address).owner, locate(destination.address).owner,
                             false};
}

struct transfer fill_bytes(uint64_t destination, uint64_t bytes, const void *pattern,
                           uint64_t pattern_bytes)
{
    if (pattern_bytes == 0)
        give_up("a fill has no pattern");
    struct place place = reach(destination, bytes);
    memcpy(place.data, pattern, lesser(pattern_bytes, bytes));
    for (uint64_t done = pattern_bytes; done < bytes; done *= 2)
        memcpy(place.data + done, place.data, lesser(done, bytes - done));
    return (struct transfer){bytes, place.owner, place.owner, true};
}

uint64_t transfer_ns(const struct transfer *transfer)
{
    bool stays_in_vram = transfer->source == transfer->destination && transfer->source != HOST;
    return duration_ns(stays_in_vram ? &settings()->vram : &settings()->link, transfer->bytes);
}
