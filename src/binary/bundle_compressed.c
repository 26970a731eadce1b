#include "binary/bundle_compressed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/io/decompress.h"

enum method {
    ZLIB,
    ZSTD
};

enum {
    CHUNK = 64 << 10,
    HASH_SIZE = 8,
    MAX_UNPACKED_GIB = 8 /* for one bundle, which is held in memory */
};

struct unpacking {
    enum method method;
    struct wp_bytes packed; /* in version 1, with all that follows it */
    uint64_t header_size, used;
    char *out; /* with a spare byte, in which a stream that is too long shows */
    uint64_t size, made;
    bool is_ended;
    z_stream zlib;
    ZSTD_DStream *zstd;
};

static wp_status read_header(struct wp_bytes bytes, struct unpacking *unpacking, uint64_t *total,
                             struct wp_error *err)
{
    static const char what[] = "a compressed bundle's header";
    struct {
        char magic[4];
        uint16_t version, method;
    } head;
    WP_TRY(wp_bytes_read(bytes, 0, &head, sizeof head, what, err));
    if (head.version < 1 || head.version > 3 || head.method > ZSTD)
        return wp_fail(err, WP_ERR_FORMAT,
                       "a compressed bundle of version %u and method %u; waveprof reads versions 1 "
                       "to 3, with zlib or zstd",
                       head.version, head.method);
    size_t width = head.version == 3 ? 8 : 4;
    uint64_t at = sizeof head;
    *total = 0;
    if (head.version > 1) {
        WP_TRY(wp_bytes_read(bytes, at, total, width, what, err));
        WP_TRY(wp_bytes_part(bytes, 0, *total, "a compressed bundle", &bytes, err));
        at += width;
    }
    WP_TRY(wp_bytes_read(bytes, at, &unpacking->size, width, what, err));
    unpacking->method = (enum method)head.method;
    unpacking->header_size = at += width + HASH_SIZE;
    return wp_bytes_part(bytes, at, bytes.size - WP_MIN(at, bytes.size), what, &unpacking->packed,
                         err);
}

static wp_status fail_stream(const char *library, const char *cause, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_FORMAT, "damaged: a compressed bundle does not unpack (%s: %s)",
                   library, cause ? cause : "no progress");
}

static wp_status step_zlib(struct unpacking *unpacking, unsigned char *chunk, size_t size,
                           struct wp_error *err)
{
    z_stream *zlib = &unpacking->zlib;
    uInt capacity = (uInt)WP_MIN(unpacking->size + 1 - unpacking->made, 1U << 30);
    zlib->next_in = chunk;
    zlib->avail_in = (uInt)size;
    zlib->next_out = (unsigned char *)unpacking->out + unpacking->made;
    zlib->avail_out = capacity;
    int result = inflate(zlib, Z_NO_FLUSH);
    unpacking->used += size - zlib->avail_in;
    unpacking->made += capacity - zlib->avail_out;
    unpacking->is_ended = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END)
        return WP_OK;
    return result == Z_MEM_ERROR ? wp_fail_memory(err) : fail_stream("zlib", zlib->msg, err);
}

static wp_status step_zstd(struct unpacking *unpacking, const unsigned char *chunk, size_t size,
                           struct wp_error *err)
{
    ZSTD_inBuffer in = {chunk, size, 0};
    ZSTD_outBuffer out = {unpacking->out, (size_t)unpacking->size + 1, (size_t)unpacking->made};
    size_t result = ZSTD_decompressStream(unpacking->zstd, &out, &in);
    unpacking->used += in.pos;
    unpacking->made = out.pos;
    unpacking->is_ended = result == 0;
    wp_status status = wp_zstd_status(result, err);
    return status == WP_ERR_FORMAT ? fail_stream("zstd", ZSTD_getErrorName(result), err) : status;
}

static wp_status unpack(struct unpacking *unpacking, struct wp_error *err)
{
    unsigned char chunk[CHUNK];
    while (!unpacking->is_ended && unpacking->made <= unpacking->size) {
        size_t size = (size_t)WP_MIN(unpacking->packed.size - unpacking->used, sizeof chunk);
        if (size == 0)
            return wp_fail(err, WP_ERR_FORMAT, "cut short: a compressed bundle breaks off");
        WP_TRY(wp_bytes_read(unpacking->packed, unpacking->used, chunk, size, "a compressed bundle",
                             err));
        WP_TRY(unpacking->method == ZLIB ? step_zlib(unpacking, chunk, size, err)
                                         : step_zstd(unpacking, chunk, size, err));
    }
    return unpacking->made == unpacking->size
               ? WP_OK
               : wp_fail(err, WP_ERR_FORMAT,
                         "damaged: a compressed bundle does not unpack to the %" PRIu64
                         " bytes that it claims",
                         unpacking->size);
}

wp_status wp_read_compressed_bundle(struct wp_bytes bytes, uint64_t *allowance,
                                    wp_part_visitor *visit, void *user_data, uint64_t *size,
                                    struct wp_error *err)
{
    struct unpacking unpacking = {0};
    uint64_t total;
    WP_TRY(read_header(bytes, &unpacking, &total, err));
    uint64_t limit = WP_MIN(*allowance, (uint64_t)MAX_UNPACKED_GIB << 30);
    if (unpacking.size > limit)
        return wp_fail(err, WP_ERR_LIMIT,
                       "a compressed bundle claims %" PRIu64 " bytes, more than the %" PRIu64
                       " that this file may still unpack to; the limit is %d GiB for one, and %d "
                       "MiB and %d times the file's size for all",
                       unpacking.size, limit, MAX_UNPACKED_GIB, WP_ALWAYS_UNPACKED_MIB,
                       WP_MAX_GZIP_RATIO);
    unpacking.out = malloc((size_t)unpacking.size + 1);
    bool is_ready = unpacking.method == ZLIB ? inflateInit(&unpacking.zlib) == Z_OK
                                             : (unpacking.zstd = wp_new_zstd_decoder()) != NULL;
    wp_status status = is_ready && unpacking.out ? unpack(&unpacking, err) : wp_fail_memory(err);
    if (unpacking.method == ZLIB)
        (void)inflateEnd(&unpacking.zlib);
    (void)ZSTD_freeDStream(unpacking.zstd);
    *allowance -= WP_MIN(unpacking.made, *allowance);
    *size = total ? total : unpacking.header_size + unpacking.used;
    if (status == WP_OK)
        status =
            visit(user_data, wp_span_of(""),
                  wp_bytes_in_memory((struct wp_span){unpacking.out, (size_t)unpacking.size}), err);
    free(unpacking.out);
    return status;
}
