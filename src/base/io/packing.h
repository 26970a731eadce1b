/* Blocks of bytes in memory, compressed with zstd and guarded by its checksum. */
#ifndef WP_BASE_IO_PACKING_H
#define WP_BASE_IO_PACKING_H

#include "base/buffer.h"

/* Adds a packed block to `packed`. */
wp_status wp_pack_block(struct wp_span plain, struct wp_buffer *packed, struct wp_error *err);

/* Takes the first block off several, without unpacking it. Returns false if there is none. */
bool wp_take_block(struct wp_span *rest, struct wp_span *block);

/* The plain bytes live in the arena. */
wp_status wp_unpack_block(struct wp_span block, struct wp_arena *arena, struct wp_span *plain,
                          struct wp_error *err);

#endif
