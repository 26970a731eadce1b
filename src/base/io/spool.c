#include "base/io/spool.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    SMALLEST_READ = 16, /* that a source takes */
    /* A block repeats so much of what came before, so that a view can hold a record across both. */
    LEAD = WP_SPOOL_BLOCK / 64
};

struct block {
    struct block *next;
    uint64_t offset;
    size_t size;
    size_t lead_size;
    pthread_t reader; /* that filled it */
    char space[LEAD + WP_SPOOL_BLOCK + WP_SPOOL_PADDING];
};

struct wp_spool {
    struct wp_source *source;
    /* Held while the source is read. Blocks that are there can be read meanwhile. */
    pthread_mutex_t reading;
    uint64_t end;
    char tail[LEAD]; /* the last bytes before `end` */
    size_t tail_size;
    bool is_over;
    wp_status status;
    struct wp_error error;

    pthread_mutex_t lists;
    struct block *first, *last, *spare;
};

static char *text_of(struct block *block)
{
    return block->space + LEAD;
}

/* Takes only a block that this thread has had before, as others lie in the caches of other cores.
 */
static struct block *take_spare(struct wp_spool *spool)
{
    (void)pthread_mutex_lock(&spool->lists);
    struct block **link = &spool->spare;
    while (*link && !pthread_equal((*link)->reader, pthread_self()))
        link = &(*link)->next;
    struct block *block = *link;
    *link = block ? block->next : NULL;
    (void)pthread_mutex_unlock(&spool->lists);
    return block ? block : malloc(sizeof *block);
}

static void append(struct wp_spool *spool, struct block *block, size_t size)
{
    block->next = NULL;
    block->reader = pthread_self();
    block->offset = spool->end;
    block->size = size;
    block->lead_size = spool->tail_size;
    memcpy(text_of(block) - block->lead_size, spool->tail, block->lead_size);
    memset(text_of(block) + size, 0, WP_SPOOL_PADDING);
    spool->tail_size = WP_MIN(block->lead_size + size, LEAD);
    memcpy(spool->tail, text_of(block) + size - spool->tail_size, spool->tail_size);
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
        memcpy(text_of(block), text.data + at, size);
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
        spool->status = wp_source_read(spool->source, text_of(block) + size, WP_SPOOL_BLOCK - size,
                                       &got, &spool->error);
        got = spool->status == WP_OK ? got : 0;
        spool->is_over = got == 0;
    }
    append(spool, block, size);
}

static struct block *block_at(struct wp_spool *spool, uint64_t offset)
{
    (void)pthread_mutex_lock(&spool->lists);
    struct block *block = spool->first;
    while (block && block->offset + block->size <= offset)
        block = block->next;
    (void)pthread_mutex_unlock(&spool->lists);
    assert(!block || block->offset <= offset);
    return block;
}

/* Gives NULL only if the source is over, and its status is then final. */
static struct block *read_up_to(struct wp_spool *spool, uint64_t offset)
{
    struct block *block = block_at(spool, offset);
    if (block)
        return block;
    (void)pthread_mutex_lock(&spool->reading);
    while (spool->end <= offset && !spool->is_over)
        read_block(spool);
    (void)pthread_mutex_unlock(&spool->reading);
    return block_at(spool, offset);
}

struct wp_span wp_spool_view(struct wp_spool *spool, uint64_t offset, size_t size)
{
    struct block *block = read_up_to(spool, offset + size);
    if (!block || offset + block->lead_size < block->offset)
        return (struct wp_span){"", 0};
    size_t viewed = (size_t)(block->offset + block->size - offset);
    return (struct wp_span){text_of(block) + block->size - viewed, viewed};
}

wp_status wp_spool_read(struct wp_spool *spool, uint64_t offset, char *into, size_t capacity,
                        size_t *got, struct wp_error *err)
{
    *got = 0;
    struct block *block = read_up_to(spool, offset);
    if (!block) {
        if (spool->status != WP_OK)
            *err = spool->error;
        return spool->status;
    }
    size_t skipped = (size_t)(offset - block->offset);
    *got = WP_MIN(capacity, block->size - skipped);
    memcpy(into, text_of(block) + skipped, *got);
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
