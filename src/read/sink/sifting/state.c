#include "read/sink/sifting/state.h"

bool wp_take_up_events(struct wp_sifting *sifting, size_t count)
{
    sifting->first_number += sifting->reasons.count;
    sifting->reasons.count = 0;
    if (!WP_RESERVE(&sifting->reasons, count + 1))
        return false;
    memset(sifting->reasons.items, 0, count);
    sifting->reasons.count = count;
    return true;
}

struct wp_ends *wp_ends_of_queue(struct wp_sifting *sifting, uint32_t queue, uint32_t process,
                                 bool is_of_copies)
{
    uint64_t key = ((uint64_t)process << 32 | queue) * 2 + (is_of_copies ? 1 : 0);
    uint32_t number = wp_id_map_find(&sifting->queue_numbers, key);
    if (number != WP_NONE)
        return &sifting->queues.items[number];
    number = (uint32_t)sifting->queues.count;
    return WP_PUSH(&sifting->queues, (struct wp_ends){0}) &&
                   wp_id_map_add(&sifting->queue_numbers, key, number)
               ? &sifting->queues.items[number]
               : NULL;
}
