#include "transfer.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base.h"
#include "memory.h"
#include "settings.h"

/* Cuts `bytes` to those that lie together. Only views, as from hipMemMap, run on into others. */
static struct place reach(uint64_t address, uint64_t *bytes)
{
    struct place place = locate(address);
    if (!place.after || *bytes <= place.after)
        return place;
    if (!place.is_view || !locate(address + place.after).is_view)
        give_up("memory fault: %" PRIu64 " bytes at %p go past the end of their allocation", *bytes,
                pointer_to(address));
    *bytes = place.after;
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
    for (uint64_t done = 0, part; done < bytes; done += part) {
        part = bytes - done;
        struct place to = reach(destination + done, &part), from = reach(source + done, &part);
        prefer_huge_pages(to.data, part);
        memmove(to.data, from.data, part);
    }
    return (struct transfer){bytes, locate(source).owner, locate(destination).owner, false};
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

/* A GPU's memory is private and anonymous, so pages that are given back read as zeros. */
static bool clear_by_dropping(uint64_t address, uint64_t bytes, const char *pattern, uint64_t size)
{
    struct place place = locate(address);
    bool is_zero = pattern[0] == 0 && memcmp(pattern, pattern + 1, size - 1) == 0;
    return is_zero && place.owner != HOST && bytes <= place.after && bytes >= 16 << 20 &&
           bytes % PAGE_BYTES == 0 && madvise(place.data, bytes, MADV_DONTNEED) == 0;
}

struct transfer fill_bytes(uint64_t destination, uint64_t bytes, const void *pattern,
                           uint64_t pattern_bytes)
{
    if (pattern_bytes == 0)
        give_up("a fill has no pattern");
    uint64_t first = lesser(pattern_bytes, bytes);
    struct place place = reach(destination, &first);
    if (!clear_by_dropping(destination, bytes, pattern, pattern_bytes)) {
        memcpy(place.data, pattern, first);
        for (uint64_t done = pattern_bytes; done < bytes; done *= 2)
            copy_bytes(destination + done, destination, lesser(done, bytes - done));
    }
    return (struct transfer){bytes, place.owner, place.owner, true};
}

uint64_t transfer_ns(const struct transfer *transfer)
{
    bool stays_in_vram = transfer->source == transfer->destination && transfer->source != HOST;
    return duration_ns(stays_in_vram ? &settings()->vram : &settings()->link, transfer->bytes);
}
