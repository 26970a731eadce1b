#include "read/formats/perfetto/packets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd_errors.h>

#include "base/array.h"
#include "base/io/decompress.h"
#include "base/protobuf/wire.h"

enum {
    TRACE_PACKET = 1,
    PACKET_SEQUENCE = 10,
    PACKET_DEFLATED = 50,
    PACKET_ZSTD = 133,

    MAX_PACKET = 32 << 20,
    CHUNK = 256 << 10
};

struct walk {
    struct wp_source *source;
    wp_packet_visitor *visit;
    void *user_data;
    WP_ARRAY(char) window, unpacked;
    uint64_t offset; /* of the packet at hand, in the file */
    uint64_t unpacked_total;
};

static wp_status fail_damaged(const struct walk *walk, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_FORMAT, "%s: the Perfetto trace is damaged at byte %" PRIu64,
                   wp_source_path(walk->source), walk->offset);
}

static wp_status fail_long(const struct walk *walk, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_LIMIT,
                   "%s: the packet at byte %" PRIu64 " is longer than the limit of %d MiB",
                   wp_source_path(walk->source), walk->offset, MAX_PACKET >> 20);
}

/* Leaves the count at the capacity if there is too little space. */
static wp_status unpack_once(struct walk *walk, const struct wp_wire_field *packed,
                             struct wp_error *err)
{
    size_t capacity = walk->unpacked.capacity;
    if (packed->number == PACKET_ZSTD) {
        size_t size =
            ZSTD_decompress(walk->unpacked.items, capacity, packed->bytes.data, packed->bytes.size);
        ZSTD_ErrorCode code = ZSTD_getErrorCode(size);
        walk->unpacked.count = code == ZSTD_error_no_error ? size : capacity;
        WP_TRY_ALLOC(code != ZSTD_error_memory_allocation, err);
        return code == ZSTD_error_no_error || code == ZSTD_error_dstSize_tooSmall
                   ? WP_OK
                   : fail_damaged(walk, err);
    }
    uLongf size = capacity;
    int result = uncompress((Bytef *)walk->unpacked.items, &size, (const Bytef *)packed->bytes.data,
                            packed->bytes.size);
    walk->unpacked.count = result == Z_OK ? size : capacity;
    WP_TRY_ALLOC(result != Z_MEM_ERROR, err);
    return result == Z_OK || result == Z_BUF_ERROR ? WP_OK : fail_damaged(walk, err);
}

static wp_status unpack(struct walk *walk, const struct wp_wire_field *packed, struct wp_error *err)
{
    for (size_t wanted = CHUNK;; wanted = 2 * walk->unpacked.capacity) {
        WP_TRY_ALLOC(WP_RESERVE(&walk->unpacked, wanted), err);
        WP_TRY(unpack_once(walk, packed, err));
        if (walk->unpacked.count > MAX_PACKET)
            return fail_long(walk, err);
        if (walk->unpacked.count < walk->unpacked.capacity)
            break;
    }
    walk->unpacked_total += walk->unpacked.count;
    if (walk->unpacked_total <= (uint64_t)WP_ALWAYS_UNPACKED_MIB << 20 ||
        walk->unpacked_total / WP_MAX_GZIP_RATIO <= walk->offset + packed->bytes.size)
        return WP_OK;
    return wp_fail(err, WP_ERR_LIMIT,
                   "%s: its packets unpack to more than the limit of %d times their size",
                   wp_source_path(walk->source), WP_MAX_GZIP_RATIO);
}

static bool is_packed(const struct wp_wire_field *field)
{
    return field->type == WP_WIRE_BYTES &&
           (field->number == PACKET_DEFLATED || field->number == PACKET_ZSTD);
}

/* Perfetto writes nothing else into a packet of compressed packets. */
static wp_status visit_packet(struct walk *walk, struct wp_span packet, struct wp_error *err)
{
    bool is_damaged = false;
    struct wp_span rest = packet;
    struct wp_wire_field field;
    if (packet.size > MAX_PACKET)
        return fail_long(walk, err);
    if (!wp_next_field(&rest, &field, &is_damaged) || !is_packed(&field)) {
        WP_TRY(walk->visit(walk->user_data, packet, &is_damaged, err));
    } else {
        WP_TRY(unpack(walk, &field, err));
        rest = (struct wp_span){walk->unpacked.items, walk->unpacked.count};
        while (!is_damaged && wp_next_field(&rest, &field, &is_damaged))
            if (field.number == TRACE_PACKET)
                WP_TRY(walk->visit(walk->user_data, field.bytes, &is_damaged, err));
    }
    return is_damaged ? fail_damaged(walk, err) : WP_OK;
}

/* Visits the whole packets of the window, and keeps what is left of it. */
static wp_status empty_window(struct walk *walk, struct wp_error *err)
{
    struct wp_span left = {walk->window.items, walk->window.count};
    for (;;) {
        struct wp_span rest = left;
        struct wp_wire_field field;
        enum wp_wire_result result = wp_take_field(&rest, &field);
        if (result == WP_WIRE_DAMAGED ||
            (field.number != 0 && (field.number != TRACE_PACKET || field.type != WP_WIRE_BYTES)))
            return fail_damaged(walk, err);
        if (result == WP_WIRE_CUT) {
            memmove(walk->window.items, left.data, walk->window.count = left.size);
            return field.bytes.size > MAX_PACKET ? fail_long(walk, err) : WP_OK;
        }
        WP_TRY(visit_packet(walk, field.bytes, err));
        walk->offset += left.size - rest.size;
        left = rest;
    }
}

static wp_status walk_all(struct walk *walk, struct wp_error *err)
{
    for (size_t got = 1; got > 0;) {
        size_t wanted = WP_MAX((size_t)CHUNK, walk->window.count);
        WP_TRY_ALLOC(WP_RESERVE(&walk->window, walk->window.count + wanted), err);
        WP_TRY(wp_source_read(walk->source, walk->window.items + walk->window.count, wanted, &got,
                              err));
        walk->window.count += got;
        WP_TRY(empty_window(walk, err));
    }
    return WP_OK;
}

wp_status wp_each_packet(struct wp_source *source, wp_packet_visitor *visit, void *user_data,
                         bool *is_cut_short, struct wp_error *err)
{
    struct walk walk = {.source = source, .visit = visit, .user_data = user_data};
    wp_status status = walk_all(&walk, err);
    *is_cut_short = walk.window.count > 0 || wp_source_was_cut_short(source);
    free(walk.window.items);
    free(walk.unpacked.items);
    return status;
}

/* The first packets must be sound, and one must be compressed or name its writer's sequence. */
bool wp_is_perfetto(struct wp_span head)
{
    enum {
        PACKETS_CHECKED = 16
    };
    bool is_telling = false;
    bool is_damaged = false;
    enum wp_wire_result result = WP_WIRE_WHOLE;
    for (size_t i = 0; i < PACKETS_CHECKED && head.size > 4 && result == WP_WIRE_WHOLE; i++) {
        struct wp_wire_field packet;
        struct wp_wire_field field;
        result = wp_take_field(&head, &packet);
        if (result == WP_WIRE_DAMAGED || packet.number != TRACE_PACKET ||
            packet.type != WP_WIRE_BYTES)
            return false;
        struct wp_span first = packet.bytes;
        is_telling |= wp_take_field(&first, &field) != WP_WIRE_DAMAGED && is_packed(&field);
        while (result == WP_WIRE_WHOLE && wp_next_field(&packet.bytes, &field, &is_damaged))
            is_telling |= field.number == PACKET_SEQUENCE && field.type == WP_WIRE_VARINT;
    }
    return is_telling && !is_damaged;
}
