#include "tracer/hip/copies/blits.h"

#include "tracer/hip/code/symbols.h"
#include "tracer/hip/copies/pieces.h"
#include "tracer/hip/copies/request.h"
#include "tracer/hip/runtime/doorbells.h"

/* What a blit's arguments say. The source is 0 for a fill. */
struct extent {
    uint64_t from, to, bytes;
};

/* The CPU has just written the arguments, so it can read them, though slowly from VRAM. */
typedef const uint64_t *words;

static uint32_t low(uint64_t word)
{
    return (uint32_t)word;
}

static bool is_unit(uint64_t bytes)
{
    return bytes && bytes <= 16 && (bytes & (bytes - 1)) == 0;
}

/* The arguments of later releases include the end's address, by which their layouts are told. */
static bool is_before_6_1(void)
{
    return wp_hsa_version.step == 0;
}

static bool read_copy(words word, struct extent *extent)
{
    uint64_t from = word[0], to = word[1], third = word[2];
    if (is_before_6_1()) {
        /* It counts whole words, and one more for the rest. */
        *extent = (struct extent){from + third, to + word[3], (word[4] - 1) * 4 + low(word[5])};
        return low(word[5]) < 4;
    }
    *extent = (struct extent){from, to, third};
    if (word[4] == to + third - low(word[3]))
        return true;
    *extent = (struct extent){from + third, to + word[3], word[4]};
    return word[6] == extent->to + extent->bytes - low(word[5]);
}

static bool read_aligned_copy(words word, struct extent *extent)
{
    uint64_t unit = low(word[5]);
    *extent = (struct extent){word[0] + word[2] * unit, word[1] + word[3] * unit, word[4] * unit};
    return is_unit(unit);
}

static bool read_rectangle(words word, struct extent *extent)
{
    words size = word + 12;
    uint64_t unit = size[3];
    *extent = (struct extent){word[0], word[1], size[0] * size[1] * size[2] * unit};
    return is_unit(unit);
}

/* Older fills have a pointer for each size of unit, and only one is set. Returns its unit, or 0. */
static uint64_t read_pointers(words word, int count, struct extent *extent)
{
    uint64_t unit = 0;
    for (int i = 0; i < count; i++) {
        if (!word[i])
            continue;
        if (unit)
            return 0;
        unit = 1u << i;
        extent->to = word[i];
    }
    return unit;
}

static bool read_fill(words word, struct extent *extent)
{
    uint64_t unit;
    if (is_before_6_1()) {
        unit = read_pointers(word, 4, extent);
        extent->bytes = word[7] * low(word[5]) * unit;
        return unit;
    }
    uint64_t end;
    extent->to = word[0];
    if (extent->to && word[1]) {
        unit = word[2] >> 32;
        end = word[3];
    } else {
        unit = read_pointers(word, 5, extent);
        extent->to += word[7] * unit;
        end = word[8];
    }
    extent->bytes = end - extent->to;
    return is_unit(unit) && end > extent->to;
}

static bool read_rows_fill(words word, struct extent *extent)
{
    uint64_t unit = read_pointers(word, 4, extent);
    extent->bytes = word[7] * word[8] * unit;
    return unit;
}

static const struct blit {
    bool is_fill;
    /* Returns false if the arguments are not as expected. NULL if their layout is not known. */
    bool (*read)(words, struct extent *);
} BLITS[WP_RUNTIME_KERNEL_COUNT] = {
    [WP_COPY_KERNEL] = {false, read_copy},
    [WP_ALIGNED_COPY_KERNEL] = {false, read_aligned_copy},
    [WP_ROWS_COPY_KERNEL] = {false, read_rectangle},
    [WP_FILL_KERNEL] = {true, read_fill},
    [WP_ROWS_FILL_KERNEL] = {true, read_rows_fill},
    [WP_OTHER_FILL_KERNEL] = {true, NULL},
};

static const void *address(uint64_t number)
{
    return (const void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

bool wp_blit_describe(enum wp_runtime_kernel kernel, uint64_t arguments, struct wp_work *work)
{
    if (kernel == WP_SERVICE_KERNEL || wp_call_moves_nothing(&work->call))
        return false;
    const struct blit *blit = &BLITS[kernel];
    struct wp_copy_piece piece = {.bytes = WP_UNKNOWN_BYTES, .is_fill = blit->is_fill};
    struct extent extent = {0};
    if (!work->call.is_one_piece && blit->read && arguments &&
        blit->read(address(arguments), &extent)) {
        piece.bytes = extent.bytes;
        piece.has_places = !piece.is_fill;
    }
    if (piece.has_places) {
        piece.from = wp_place_of(address(extent.from));
        piece.to = wp_place_of(address(extent.to));
    }
    work->call.flags |= WP_TRACE_BY_KERNEL;
    return wp_piece_describe(&piece, work);
}

static void count(const struct wp_hsa_queue *queue, const struct wp_packet *packet)
{
    (void)queue;
    struct wp_work work = {.call = wp_current_call};
    if (!packet || !wp_packet_read_dispatch(packet, &work.dispatch))
        return;
    enum wp_runtime_kernel kernel =
        wp_runtime_kernel_of(wp_symbol_of_kernel_object(work.dispatch.kernel_object));
    if (kernel && wp_blit_describe(kernel, packet->arguments, &work))
        wp_copy_request_count(&work);
}

void wp_blits_start_counting(void)
{
    wp_doorbells_start(count, false);
}
