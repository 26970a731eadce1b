#include "base/io/decompress.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd_errors.h>

#include "base/array.h"
#include "base/io/directory.h"

enum {
    INPUT_SIZE = 64 << 10
};

static wp_status fill_input(struct wp_decompressor *stream, struct wp_error *err)
{
    if (stream->input_at < stream->input_end)
        return WP_OK;
    stream->input_at = stream->input_end = 0;
    ssize_t got = wp_read_up_to(stream->fd, stream->input, INPUT_SIZE);
    if (got < 0)
        return wp_fail(err, WP_ERR_IO, "cannot read %s: %s", stream->path, strerror(errno));
    stream->input_end = (size_t)got;
    stream->input_total += stream->input_end;
    wp_progress_add(stream->progress, stream->input_end);
    return WP_OK;
}

static wp_status step_gzip(struct wp_decompressor *stream, void *into, size_t capacity, size_t *got,
                           struct wp_error *err)
{
    struct wp_span input = {(const char *)stream->input + stream->input_at,
                            stream->input_end - stream->input_at};
    wp_status status = wp_gzip_step(stream->gzip, &input, into, capacity, got, err);
    stream->input_at = stream->input_end - input.size;
    stream->inside_frame = wp_gzip_is_inside_member(stream->gzip);
    if (status == WP_ERR_FORMAT) {
        wp_error_prefix(err, "%s: the gzip data is damaged (", stream->path);
        wp_error_append(err, "); copy the file again");
    }
    return status;
}

static int largest_window_log(void)
{
    return ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
}

ZSTD_DStream *wp_new_zstd_decoder(void)
{
    ZSTD_DStream *decoder = ZSTD_createDStream();
    /* It cannot fail for the library's own bound. A window is only touched as far as it fills. */
    if (decoder)
        (void)ZSTD_DCtx_setParameter(decoder, ZSTD_d_windowLogMax, largest_window_log());
    return decoder;
}

wp_status wp_zstd_status(size_t result, struct wp_error *err)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return WP_OK;
    case ZSTD_error_memory_allocation:
        return wp_fail_memory(err);
    case ZSTD_error_frameParameter_windowTooLarge:
        return wp_fail(err, WP_ERR_LIMIT, "the zstd data needs a window above the limit of %d MiB",
                       1 << (largest_window_log() - 20));
    default:
        return WP_ERR_FORMAT;
    }
}

static wp_status step_zstd(struct wp_decompressor *stream, void *into, size_t capacity, size_t *got,
                           struct wp_error *err)
{
    ZSTD_inBuffer in = {stream->input, stream->input_end, stream->input_at};
    ZSTD_outBuffer out = {into, capacity, 0};
    if (in.pos == in.size && !stream->inside_frame)
        return WP_OK;
    size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
    wp_status status = wp_zstd_status(result, err);
    if (status == WP_ERR_LIMIT)
        wp_error_prefix(err, "%s: ", stream->path);
    if (status == WP_ERR_FORMAT)
        return wp_fail(err, WP_ERR_FORMAT, "%s: the zstd data is damaged (%s); copy the file again",
                       stream->path, ZSTD_getErrorName(result));
    WP_TRY(status);
    stream->inside_frame = result != 0;
    stream->input_at = in.pos;
    *got = out.pos;
    return WP_OK;
}

/*
 * Fails if the data has grown too much in unpacking. No profile comes near these ratios; a file
 * that does is made to keep its reader busy.
 */
static wp_status check_ratio(const struct wp_decompressor *stream, struct wp_error *err)
{
    uint64_t ratio = stream->compression == WP_ZSTD ? WP_MAX_ZSTD_RATIO : WP_MAX_GZIP_RATIO;
    uint64_t consumed = stream->input_total - (stream->input_end - stream->input_at);
    if (stream->output_total <= WP_MAX((uint64_t)WP_ALWAYS_UNPACKED_MIB << 20, ratio * consumed))
        return WP_OK;
    return wp_fail(err, WP_ERR_LIMIT,
                   "%s unpacks to more than the limit of %d times its size; if it really is a "
                   "profile, unpack it first",
                   stream->path, (int)ratio);
}

wp_status wp_decompress(struct wp_decompressor *stream, void *into, size_t capacity, size_t *got,
                        struct wp_error *err)
{
    for (*got = 0; *got == 0;) {
        WP_TRY(fill_input(stream, err));
        size_t available = stream->input_end - stream->input_at;
        if (stream->compression == WP_GZIP) {
            WP_TRY(step_gzip(stream, into, capacity, got, err));
        } else if (stream->compression == WP_ZSTD) {
            WP_TRY(step_zstd(stream, into, capacity, got, err));
        } else {
            *got = WP_MIN(capacity, available);
            memcpy(into, stream->input + stream->input_at, *got);
            stream->input_at += *got;
        }
        if (available == 0 && *got == 0) {
            stream->is_cut_short = stream->inside_frame;
            break;
        }
    }
    stream->output_total += *got;
    return check_ratio(stream, err);
}

/*
 * Tells whether four bytes begin a zstd file. Parallel compressors begin with a frame that is to be
 * skipped.
 */
static bool is_zstd(const unsigned char *magic)
{
    return memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 ||
           (magic[0] >> 4 == 5 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0);
}

wp_status wp_decompressor_start(struct wp_decompressor *stream, struct wp_error *err)
{
    stream->input = malloc(INPUT_SIZE);
    WP_TRY_ALLOC(stream->input, err);
    stream->input_at = stream->input_end = 0;
    WP_TRY(fill_input(stream, err));
    if (stream->input_end >= 2 && memcmp(stream->input, "\x1f\x8b", 2) == 0) {
        stream->gzip = wp_gzip_new();
        WP_TRY_ALLOC(stream->gzip, err);
        stream->compression = WP_GZIP;
    } else if (stream->input_end >= 4 && is_zstd(stream->input)) {
        stream->zstd = wp_new_zstd_decoder();
        WP_TRY_ALLOC(stream->zstd, err);
        stream->compression = WP_ZSTD;
    }
    return WP_OK;
}

void wp_decompressor_free(struct wp_decompressor *stream)
{
    wp_gzip_free(stream->gzip);
    (void)ZSTD_freeDStream(stream->zstd);
    free(stream->input);
}
