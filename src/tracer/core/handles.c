#include "tracer/core/handles.h"

#include "tracer/core/lock.h"

#include <pthread.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void wp_handles_lock(void)
{
    wp_lock_eagerly(&lock);
}

void wp_handles_unlock(void)
{
    (void)pthread_mutex_unlock(&lock);
}

static struct wp_handle_entry **link_to(struct wp_handle_table *table, const void *handle)
{
    uint64_t hash = (uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15);
    struct wp_handle_entry **link = &table->buckets[hash >> (64 - WP_HANDLE_BUCKET_BITS)];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

void *wp_handles_find(struct wp_handle_table *table, const void *handle)
{
    return *link_to(table, handle);
}

void *wp_handles_remove(struct wp_handle_table *table, const void *handle)
{
    struct wp_handle_entry **link = link_to(table, handle), *entry = *link;
    if (entry)
        *link = entry->next;
    return entry;
}

void *wp_handles_replace(struct wp_handle_table *table, struct wp_handle_entry *entry)
{
    struct wp_handle_entry **link = link_to(table, entry->handle), *earlier = *link;
    entry->next = earlier ? earlier->next : NULL;
    *link = entry;
    return earlier;
}
