/* Sets of numbers, such as ids, that are held as intervals. */
#ifndef WP_BASE_INTERVAL_SET_H
#define WP_BASE_INTERVAL_SET_H

#include <stdint.h>

#include "base/array.h"

struct wp_interval {
    uint64_t first, last;
};

typedef WP_ARRAY(struct wp_interval) wp_interval_set;

/* Sorts the intervals, and makes one of those that overlap. */
void wp_interval_set_join(wp_interval_set *set);
/* Tells whether a set that was joined has any number of the interval. */
bool wp_interval_set_meets(const wp_interval_set *set, struct wp_interval interval);

#endif
