/*
 * Maps parts of the record file and fetches their pages. The system has to clear each new page,
 * which would cost a launch more than all else that the core does.
 */
#ifndef WP_TRACER_CORE_PAGES_H
#define WP_TRACER_CORE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    /* A file system that has huge pages fills one in a quarter of the time of the small ones. */
    WP_HUGE_PAGE = 2 << 20
};

/* Returns NULL if it fails. A forked child does not inherit the mapping. */
char *wp_pages_map(int descriptor, size_t start, size_t size, bool huge);

/* Spares the stores that follow a fault on each page. */
void wp_pages_fetch(char *pages, size_t size);

/*
 * Has another thread fetch a mapping of WP_HUGE_PAGE bytes into the system's cache, and unmap it.
 * That changes nothing in the file, so nobody has to wait for it. Hold no lock. It keeps errno.
 */
void wp_pages_fetch_ahead(char *pages);

#endif
