/* What every unit test needs: cmocka, and a few helpers that its older releases lack. */
#ifndef WP_TESTS_TESTING_H
#define WP_TESTS_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_close(actual, expected)                                  \
    do {                                                                \
        double got_ = (actual);                                         \
        double wanted_ = (expected);                                    \
        if (!(fabs(got_ - wanted_) <= 1e-12 * fabs(wanted_)))           \
            fail_msg("%s is %.17g, not %.17g", #actual, got_, wanted_); \
    } while (0)

#define assert_contains(text, part)                                     \
    do {                                                                \
        if (!strstr((text), (part)))                                    \
            fail_msg("\"%s\" does not contain \"%s\"", (text), (part)); \
    } while (0)

/* A number below `bound` from a sequence that is the same everywhere. Seed with anything but 0. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return (*seed >> 3) % bound;
}

#endif
