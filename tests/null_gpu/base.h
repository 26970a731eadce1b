/* What every part of the null GPU needs. */
#ifndef NULL_GPU_BASE_H
#define NULL_GPU_BASE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define NEVER UINT64_MAX

enum {
    MAX_GPUS = 8,
    FIRST_GPU_ID = 1001, /* the driver's name for GPU 0, as in topology.py */
    HOST = -1,           /* in place of a GPU's number */
    PAGE_BYTES = 4096
};

/* Says what the null GPU cannot do, and aborts: a guess would make its log a lie. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Like calloc, but gives up where that fails. */
void *allocate(size_t count, size_t size);

static inline void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline uint32_t u32_at(const void *base, size_t offset)
{
    uint32_t value;
    memcpy(&value, (const char *)base + offset, sizeof value);
    return value;
}

static inline uint64_t u64_at(const void *base, size_t offset)
{
    uint64_t value;
    memcpy(&value, (const char *)base + offset, sizeof value);
    return value;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

#endif
