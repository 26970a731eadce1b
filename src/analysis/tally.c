#include "analysis/tally.h"

#include <stdlib.h>

#include "base/order.h"

wp_status wp_tally_add(struct wp_time_tally *tally, struct wp_tally_item item, struct wp_error *err)
{
    const uint32_t key[] = {item.whole, item.part};
    uint32_t at = wp_intern_add(&tally->keys, WP_BYTES_OF(key));
    WP_TRY_ALLOC(at != WP_NONE, err);
    if (at == tally->items.count) {
        WP_TRY_ALLOC(WP_PUSH(&tally->items, item), err);
        return WP_OK;
    }
    tally->items.items[at].gpu_ns += item.gpu_ns;
    tally->items.items[at].launches += item.launches;
    return WP_OK;
}

static int by_whole_and_time(const void *left, const void *right)
{
    const struct wp_tally_item *a = left;
    const struct wp_tally_item *b = right;
    int order = WP_ORDER(a->whole, b->whole);
    order = order ? order : WP_ORDER(b->gpu_ns, a->gpu_ns);
    return order ? order : WP_ORDER(a->part, b->part);
}

wp_status wp_tally_largest(struct wp_time_tally *tally, size_t most, struct wp_arena *arena,
                           struct wp_tally_list *list, struct wp_error *err)
{
    struct wp_tally_item *items = tally->items.items;
    WP_ARRAY(struct wp_tally_item) kept = {0};
    wp_sort(items, tally->items.count, sizeof *items, by_whole_and_time);
    for (size_t i = 0; i < tally->items.count; i++)
        if (i < most || items[i - most].whole != items[i].whole)
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &kept, items[i]), err);
    *list = (struct wp_tally_list){kept.items, kept.count};
    return WP_OK;
}

void wp_tally_free(struct wp_time_tally *tally)
{
    wp_intern_free(&tally->keys);
    free(tally->items.items);
}
