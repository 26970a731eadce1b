#include "base/csv/bit_places.h"

#include <pthread.h>

static uint64_t places[1 << WP_PLACED_BITS];

static void fill_places(void)
{
    for (unsigned mask = 1; mask < 1U << WP_PLACED_BITS; mask++)
        places[mask] = places[mask & (mask - 1)] << 8 | (unsigned)__builtin_ctz(mask);
}

const uint64_t *wp_bit_places(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, fill_places);
    return places;
}
