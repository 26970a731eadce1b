#include "tracer/core/pages.h"

#include "tracer/core/thread.h"

#include <errno.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux has it from 5.14, and refuses it before */
#endif

char *wp_pages_map(int descriptor, size_t start, size_t size, bool huge)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)start);
    if (pages == MAP_FAILED)
        return NULL;
    (void)madvise(pages, size, MADV_DONTFORK);
    if (huge)
        (void)madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void wp_pages_fetch(char *pages, size_t size)
{
    if (madvise(pages, size, MADV_POPULATE_WRITE) != 0)
        (void)madvise(pages, size, MADV_WILLNEED);
}

static void *fetch_and_unmap(void *pages)
{
    wp_thread_take_name();
    wp_pages_fetch(pages, WP_HUGE_PAGE);
    (void)munmap(pages, WP_HUGE_PAGE);
    return NULL;
}

void wp_pages_fetch_ahead(char *pages)
{
    int saved_errno = errno;
    if (!wp_thread_start(fetch_and_unmap, pages))
        (void)munmap(pages, WP_HUGE_PAGE);
    errno = saved_errno;
}
