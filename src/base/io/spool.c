#include "base/io/spool.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    SMALLEST_READ = 16 /* that a source takes */
};

struct block {
    struct block *next;
    uint64_t offset;
    size_t size;
    char text[WP_SPOOL_BLOCK];
};

struct wp_spool {
    struct wp_source *source;
    /* Held while the source is read. Blocks that are there can be read meanwhile. */
    pthread_mutex_t reading;
    uint64_t end;
    bool is_over;
    wp_status status;
    struct wp_error error;

    pthread_mutex_t lists;
    struct block *first, *last, *spare;
};

static struct block *take_spare(struct wp_spool *spool)
{
    (void)pthread_mutex_lock(&spool->lists);
    struct block *block = spool->spare;
    spool->spare = block ? block->next : NULL;
    (void)pthread_mutex_unlock(&spool->lists);
    return block ? block : malloc(sizeof *block);
}

static void append(struct wp_spool *spool, struct block *block, size_t size)
{
    block->next = NULL;
    block->offset = spool->end;
    block->size = size;
    spool->end += size;
    (void)pthread_mutex_lock(&spool->lists);
    *(spool->first ? &spool->last->next : &spool->first) = block;
    spool->last = block;
    (void)pthread_mutex_unlock(&spool->lists);
}

struct wp_spool *wp_spool_new(struct wp_source *source, uint64_t offset, struct wp_span text)
{
    struct wp_spool *spool = malloc(sizeof *spool);
    if (!spool)
        return NULL;
    *spool = (struct wp_spool){.source = source,
                               .reading = PTHREAD_MUTEX_INITIALIZER,
                               .lists = PTHREAD_MUTEX_INITIALIZER,
                               .end = offset};
    for (size_t at = 0; at < text.size; at += WP_SPOOL_BLOCK) {
        size_t size = WP_MIN(text.size - at, WP_SPOOL_BLOCK);
        struct block *block = take_spare(spool);
        if (!block) {
            wp_spool_free(spool);
            return NULL;
        }
        memcpy(block->text, text.data + at, size);
        append(spool, block, size);
    }
    return spool;
}

void wp_spool_free(struct wp_spool *spool)
{
    if (!spool)
        return;
    wp_spool_release(spool, UINT64_MAX);
    for (struct block *block; (block = spool->spare); free(block))
        spool->spare = block->next;
    free(spool);
}

static void read_block(struct wp_spool *spool)
{
    struct block *block = take_spare(spool);
    if (!block) {
        spool->status = wp_fail_memory(&spool->error);
        spool->is_over = true;
        return;
    }
    size_t size = 0;
    for (size_t got = 0; !spool->is_over && WP_SPOOL_BLOCK - size >= SMALLEST_READ; size += got) {
        spool->status = wp_source_read(spool->source, block->text + size, WP_SPOOL_BLOCK - size,
                                       &got, &spool->error);
        got = spool->status == WP_OK ? got : 0;
        spool->is_over = got == 0;
    }
    append(spool, block, size);
}

static const struct block *block_at(struct wp_spool *spool, uint64_t offset)
{
    (void)pthread_mutex_lock(&spool->lists);
    const struct block *block = spool->first;
    while (block && block->offset + block->size <= offset)
        block = block->next;
    (void)pthread_mutex_unlock(&spool->lists);
    assert(!block || block->offset <= offset);
    return block;
}

wp_status wp_spool_read(struct wp_spool *spool, uint64_t offset, char *into, size_t capacity,
                        size_t *got, struct wp_error *err)
{
    *got = 0;
    const struct block *block = block_at(spool, offset);
    if (!block) {
        (void)pthread_mutex_lock(&spool->reading);
        while (spool->end <= offset && !spool->is_over)
            read_block(spool);
        (void)pthread_mutex_unlock(&spool->reading);
        block = block_at(spool, offset);
    }
    if (!block) { /* so the source is over, and its status is final */
        if (spool->status != WP_OK)
            *err = spool->error;
        return spool->status;
    }
    size_t skipped = (size_t)(offset - block->offset);
    *got = WP_MIN(capacity, block->size - skipped);
    memcpy(into, block->text + skipped, *got);
    return WP_OK;
}

void wp_spool_release(struct wp_spool *spool, uint64_t offset)
{
    (void)pthread_mutex_lock(&spool->lists);
    for (struct block *block; (block = spool->first) && block->offset + block->size <= offset;) {
        spool->first = block->next;
        block->next = spool->spare;
        spool->spare = block;
    }
    (void)pthread_mutex_unlock(&spool->lists);
}
