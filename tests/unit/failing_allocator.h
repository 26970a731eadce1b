/* Fails the allocation whose number is `doomed`. The test must be linked with --wrap for each. */
#ifndef WP_TESTS_FAILING_ALLOCATOR_H
#define WP_TESTS_FAILING_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static size_t allocations;
static size_t doomed = SIZE_MAX;
static void (*before_allocation)(void);

static bool is_doomed(void)
{
    if (before_allocation)
        before_allocation();
    return allocations++ == doomed;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
#define WRAP(type, name, parameters, arguments)              \
    type __real_##name parameters;                           \
    type __wrap_##name parameters;                           \
    type __wrap_##name parameters                            \
    {                                                        \
        return is_doomed() ? NULL : __real_##name arguments; \
    }
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *memory, size_t size), (memory, size))
WRAP(char *, strdup, (const char *text), (text))
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
