#include "base/io/packing.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    LEVEL = 1,
    MAX_PLAIN_MIB = 2048
};

static wp_status fail_too_large(struct wp_error *err)
{
    return wp_fail(err, WP_ERR_LIMIT, "a digest is larger than the limit of %d MiB", MAX_PLAIN_MIB);
}

wp_status wp_pack_block(struct wp_span plain, struct wp_buffer *packed, struct wp_error *err)
{
    if (plain.size >> 20 >= MAX_PLAIN_MIB)
        return fail_too_large(err);
    size_t size = ZSTD_compressBound(plain.size);
    char *block = malloc(size);
    ZSTD_CCtx *context = block ? ZSTD_createCCtx() : NULL;
    bool is_packed =
        context && !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL)) &&
        !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1)) &&
        !ZSTD_isError(size = ZSTD_compress2(context, block, size, plain.data, plain.size));
    if (is_packed)
        wp_buffer_add(packed, (struct wp_span){block, size});
    (void)ZSTD_freeCCtx(context);
    free(block);
    WP_TRY_ALLOC(is_packed && !packed->failed, err);
    return WP_OK;
}

bool wp_take_block(struct wp_span *rest, struct wp_span *block)
{
    size_t size = ZSTD_findFrameCompressedSize(rest->data, rest->size);
    if (ZSTD_isError(size))
        return false;
    *block = (struct wp_span){rest->data, size};
    *rest = (struct wp_span){rest->data + size, rest->size - size};
    return true;
}

wp_status wp_unpack_block(struct wp_span block, struct wp_arena *arena, struct wp_span *plain,
                          struct wp_error *err)
{
    unsigned long long size = ZSTD_getFrameContentSize(block.data, block.size);
    if (size >= ZSTD_CONTENTSIZE_ERROR)
        return wp_fail(err, WP_ERR_FORMAT, "the digest is damaged");
    if (size >> 20 >= MAX_PLAIN_MIB)
        return fail_too_large(err);
    char *bytes = WP_NEW(arena, char, (size_t)size);
    WP_TRY_ALLOC(bytes, err);
    size_t made = ZSTD_decompress(bytes, (size_t)size, block.data, block.size);
    WP_TRY_ALLOC(ZSTD_getErrorCode(made) != ZSTD_error_memory_allocation, err);
    *plain = (struct wp_span){bytes, (size_t)size};
    return made == size ? WP_OK : wp_fail(err, WP_ERR_FORMAT, "the digest is damaged");
}
