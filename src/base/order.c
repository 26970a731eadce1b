#include "base/order.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum {
    SHORT_RUN = 16
};

static void insertion_sort(struct wp_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct wp_keyed item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* Moves only the items of the two halves that overlap. */
static void merge(struct wp_keyed *items, size_t middle, size_t count, struct wp_keyed *scratch)
{
    size_t first = middle;
    while (first > 0 && items[first - 1].key > items[middle].key)
        first--;
    size_t moved = middle - first;
    memcpy(scratch, items + first, moved * sizeof *items);
    for (size_t left = 0, right = middle, to = first; left < moved; to++)
        items[to] = right < count && items[right].key < scratch[left].key ? items[right++]
                                                                          : scratch[left++];
}

static void merge_sort(struct wp_keyed *items, size_t count, struct wp_keyed *scratch)
{
    if (count <= SHORT_RUN) {
        insertion_sort(items, count);
        return;
    }
    merge_sort(items, count / 2, scratch);
    merge_sort(items + count / 2, count - count / 2, scratch);
    merge(items, count / 2, count, scratch);
}

bool wp_sort_keyed(struct wp_keyed *items, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && items[sorted - 1].key <= items[sorted].key)
        sorted++;
    if (sorted >= count)
        return true;
    struct wp_keyed *scratch = malloc((count / 2 + 1) * sizeof *scratch);
    if (!scratch)
        return false;
    merge_sort(items, count, scratch);
    free(scratch);
    return true;
}

static int64_t start_at(const void *item)
{
    int64_t start_ns;
    memcpy(&start_ns, item, sizeof start_ns);
    return start_ns;
}

struct wp_keyed *wp_order_of(const void *items, size_t count, size_t item_size)
{
    struct wp_keyed *order = wp_alloc_large(count + 1, sizeof *order);
    bool is_sorted = true;
    int64_t last = INT64_MIN;
    for (size_t i = 0; order && i < count; i++) {
        int64_t key = start_at((const char *)items + i * item_size);
        order[i] = (struct wp_keyed){key, (uint32_t)i};
        is_sorted &= last <= key;
        last = key;
    }
    if (order && (is_sorted || wp_sort_keyed(order, count)))
        return order;
    free(order);
    return NULL;
}

int wp_by_start(const void *left, const void *right)
{
    return WP_ORDER(start_at(left), start_at(right));
}

size_t wp_begun_by(const void *items, size_t count, size_t item_size, int64_t time_ns)
{
    size_t begun = 0;
    while (begun < count) {
        size_t middle = begun + (count - begun) / 2;
        if (start_at((const char *)items + middle * item_size) <= time_ns)
            begun = middle + 1;
        else
            count = middle;
    }
    return begun;
}
