/* The thread allocates nothing, since that would reserve a heap for it out of `ulimit -v`. */
#include "base/io/memory_watch.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/io/directory.h"

enum {
    TEXT_SIZE = 8192,
    STACK_SIZE = 256 << 10,
    FIRST_PAUSE_NS = 10000000,
    LEAST_PAUSE_NS = 1000000,
    LONGEST_PAUSE_NS = 500000000,
    BYTES_IN_A_NS = 16, /* more than a process gets fresh memory at */
    LEAST_MARGIN = 12 << 20,
    MARGIN_SHARE = 256 /* of a cgroup's limit, towards which the page tables count too */
};

static const uint64_t UNKNOWN = UINT64_MAX;

/* Leaves the text empty if the file cannot be read. */
static void read_text(const char *path, char text[TEXT_SIZE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : wp_read_up_to(fd, text, TEXT_SIZE - 1);
    text[WP_MAX(size, 0)] = '\0';
    if (fd >= 0)
        (void)close(fd);
}

static uint64_t bytes_after(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, 10) * 1024 : UNKNOWN;
}

/* Returns the lowest value that a file has in a cgroup and in those above it. */
static uint64_t lowest_value(const char *mount, struct wp_span group, const char *name)
{
    uint64_t lowest = UNKNOWN;
    for (;;) {
        char path[PATH_MAX];
        char text[TEXT_SIZE];
        (void)snprintf(path, sizeof path, "%s%.*s/%s", mount, WP_SPAN_ARGS(group), name);
        read_text(path, text);
        uint64_t value = wp_is_digit(text[0]) ? strtoull(text, NULL, 10) : UNKNOWN;
        lowest = WP_MIN(lowest, value);
        const char *slash = group.size > 0 ? memrchr(group.data, '/', group.size) : NULL;
        if (!slash)
            return lowest;
        group = wp_span_between(group.data, slash);
    }
}

static struct wp_span group_after(const char *groups, const char *key)
{
    const char *line = strstr(groups, key);
    const char *path = line ? line + strlen(key) : "";
    return (struct wp_span){path, strcspn(path, "\n")};
}

/* Returns what the process's cgroup may have, in memory and in swap together. */
static uint64_t limit_of_cgroup(uint64_t free_swap)
{
    static const char new_mount[] = "/sys/fs/cgroup";
    static const char old_mount[] = "/sys/fs/cgroup/memory";
    char groups[TEXT_SIZE];
    read_text("/proc/self/cgroup", groups);
    struct wp_span group = group_after(groups, "0::");
    uint64_t memory = lowest_value(new_mount, group, "memory.max");
    if (memory != UNKNOWN) {
        uint64_t swap = lowest_value(new_mount, group, "memory.swap.max");
        return memory + WP_MIN(swap, free_swap);
    }
    group = group_after(groups, ":memory:");
    memory = lowest_value(old_mount, group, "memory.limit_in_bytes");
    uint64_t both = lowest_value(old_mount, group, "memory.memsw.limit_in_bytes");
    return memory == UNKNOWN ? UNKNOWN : WP_MIN(memory + free_swap, both);
}

static void pause_for(uint64_t time_ns)
{
    time_ns = WP_MIN(WP_MAX(time_ns, LEAST_PAUSE_NS), LONGEST_PAUSE_NS);
    (void)nanosleep(&(struct timespec){.tv_nsec = (long)time_ns}, NULL);
}

static void *keep_watch(void *user_data)
{
    const struct wp_memory_watch *watch = user_data;
    char text[TEXT_SIZE];
    pause_for(FIRST_PAUSE_NS);
    for (;;) {
        read_text("/proc/meminfo", text);
        uint64_t available = bytes_after(text, "MemAvailable:");
        uint64_t free_swap = bytes_after(text, "SwapFree:");
        read_text("/proc/self/status", text);
        uint64_t resident = bytes_after(text, "RssAnon:");
        uint64_t swapped = bytes_after(text, "VmSwap:");
        if (available == UNKNOWN || free_swap == UNKNOWN || resident == UNKNOWN ||
            swapped == UNKNOWN)
            return NULL;
        uint64_t cgroup = limit_of_cgroup(swapped + free_swap); /* it can be raised meanwhile */
        uint64_t used = resident + swapped;
        uint64_t limit = WP_MIN(cgroup, used + available + free_swap);
        uint64_t margin = WP_MIN(limit / 8, LEAST_MARGIN);
        if (limit == cgroup)
            margin = WP_MAX(margin, limit / MARGIN_SHARE);
        if (used + margin >= limit) {
            watch->on_shortage(watch->user_data, limit);
            return NULL;
        }
        pause_for((limit - margin - used) / BYTES_IN_A_NS);
    }
}

void wp_watch_memory(struct wp_memory_watch *watch)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigset_t before;
    if (pthread_attr_init(&attributes) != 0)
        return;
    (void)pthread_attr_setstacksize(&attributes, STACK_SIZE);
    (void)pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    /* Signals must go on waking the thread that waits for them. */
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    (void)pthread_create(&thread, &attributes, keep_watch, watch);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    (void)pthread_attr_destroy(&attributes);
}
