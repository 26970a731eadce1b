/*
 * Lets several threads read at offsets in a source that cannot seek. Whichever thread first needs a
 * block reads it from the source, so unpacking needs no thread of its own.
 */
#ifndef WP_BASE_IO_SPOOL_H
#define WP_BASE_IO_SPOOL_H

#include "base/block_size.h"
#include "base/io/source.h"

enum {
    WP_SPOOL_BLOCK = WP_BLOCK_SIZE(1024 << 10),
    WP_SPOOL_PADDING = 32 /* the zeros that follow a view */
};

struct wp_spool;

/*
 * Takes over the reading of `source`, which it borrows. `text` is what was last read from it, and
 * lies at `offset`. The blocks begin where that ends. Returns NULL when memory runs out.
 */
struct wp_spool *wp_spool_new(struct wp_source *source, uint64_t offset, struct wp_span text);
void wp_spool_free(struct wp_spool *spool); /* accepts NULL */

/* `got` is 0 only at the end. If the source fails, so does every read from that offset on. */
wp_status wp_spool_read(struct wp_spool *spool, uint64_t offset, char *into, size_t capacity,
                        size_t *got, struct wp_error *err);

/*
 * Gives the text from `offset` on without copying it, if more than `size` bytes of it lie together,
 * and otherwise none. The text lasts as long as its end has not been released.
 */
struct wp_span wp_spool_view(struct wp_spool *spool, uint64_t offset, size_t size);

/* Promises that no thread reads before `offset` any more. */
void wp_spool_release(struct wp_spool *spool, uint64_t offset);

#endif
