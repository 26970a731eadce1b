/* The bytes of a file, decompressed if the file is gzip or zstd. */
#ifndef WP_BASE_IO_DECOMPRESS_H
#define WP_BASE_IO_DECOMPRESS_H

#include <zstd.h>

#include "base/error.h"
#include "base/io/gzip.h"
#include "base/io/progress.h"
#include "base/span.h"

/* A compressed file may unpack to this much, and beyond it to a multiple of its own size. */
enum {
    WP_ALWAYS_UNPACKED_MIB = 256,
    WP_MAX_GZIP_RATIO = 500,
    WP_MAX_ZSTD_RATIO = 5000
};

enum wp_compression {
    WP_UNCOMPRESSED,
    WP_GZIP,
    WP_ZSTD
};

/* Set `path` and `fd`, which it borrows, and leave the rest 0. */
struct wp_decompressor {
    const char *path;
    int fd;
    struct wp_progress *progress; /* may be NULL */

    enum wp_compression compression;
    bool is_cut_short; /* the compressed data ended inside a frame */

    unsigned char *input; /* what was read from the file */
    size_t input_at, input_end;
    uint64_t input_total, output_total;
    struct wp_gzip *gzip;
    ZSTD_DStream *zstd;
    bool inside_frame;
};

/* Returns a decoder that takes all that `zstd --long` writes, or NULL when memory runs out. */
ZSTD_DStream *wp_new_zstd_decoder(void);
/* Returns WP_ERR_FORMAT with no message for damage, and words any other failure of zstd. */
wp_status wp_zstd_status(size_t result, struct wp_error *err);

/* Tells the compression from the first bytes. Call wp_decompressor_free even after a failure. */
wp_status wp_decompressor_start(struct wp_decompressor *stream, struct wp_error *err);
/* Reads on from the last call. `got` is 0 only at the end. */
wp_status wp_decompress(struct wp_decompressor *stream, void *into, size_t capacity, size_t *got,
                        struct wp_error *err);
void wp_decompressor_free(struct wp_decompressor *stream);

#endif
