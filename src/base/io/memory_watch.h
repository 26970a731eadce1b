/*
 * Under the limit of a cgroup, and at the end of the machine's memory, the kernel fails no
 * allocation. It kills the process, which cannot then say why. A watch sees that coming.
 */
#ifndef WP_BASE_IO_MEMORY_WATCH_H
#define WP_BASE_IO_MEMORY_WATCH_H

#include <stdint.h>

/* Must last as long as the process. */
struct wp_memory_watch {
    /* Runs on the watch's thread, at most once, while the other threads go on. */
    void (*on_shortage)(void *user_data, uint64_t limit_bytes);
    void *user_data;
};

/* Does nothing if no thread can be started. A run of a few milliseconds reads no file for it. */
void wp_watch_memory(struct wp_memory_watch *watch);

#endif
