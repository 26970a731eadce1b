#include "base/interval_set.h"

static int by_first(const void *left, const void *right)
{
    return WP_ORDER(((const struct wp_interval *)left)->first,
                    ((const struct wp_interval *)right)->first);
}

void wp_interval_set_join(wp_interval_set *set)
{
    struct wp_interval *all = set->items;
    size_t kept = 0;
    wp_sort(all, set->count, sizeof *all, by_first);
    for (size_t i = 0; i < set->count; i++) {
        if (kept > 0 && all[i].first <= all[kept - 1].last)
            all[kept - 1].last = WP_MAX(all[kept - 1].last, all[i].last);
        else
            all[kept++] = all[i];
    }
    set->count = kept;
}

bool wp_interval_set_meets(const wp_interval_set *set, struct wp_interval interval)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].last < interval.first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < set->count && set->items[low].first <= interval.last;
}
