#include "read/sink/sifting/signs.h"

#include "base/order.h"

struct wp_step_signs *wp_signs_at(const struct wp_sieve *sieve, int64_t time_ns, uint32_t process)
{
    struct wp_sifting *sifting = sieve->sifting;
    uint64_t key = (uint64_t)process << 32 |
                   wp_begun_by(sieve->mesh.step_edges.items, sieve->mesh.step_edges.count,
                               sizeof(int64_t), time_ns);
    uint32_t number = wp_id_map_find(&sifting->sign_numbers, key);
    if (number != WP_NONE)
        return &sifting->signs.items[number];
    number = (uint32_t)sifting->signs.count;
    return WP_PUSH(&sifting->signs, (struct wp_step_signs){.call = SIZE_MAX}) &&
                   wp_id_map_add(&sifting->sign_numbers, key, number)
               ? &sifting->signs.items[number]
               : NULL;
}

bool wp_weigh_for_steps(struct wp_sieve *sieve, struct wp_sifted_event event)
{
    struct wp_sifting *sifting = sieve->sifting;
    if (!sieve->all->has_surveyed)
        return wp_count_id(&sieve->work_ids, event.id) &&
               wp_outline_add(&sieve->gpu_outline, event.time.start_ns, event.time.end_ns,
                              event.id);
    if (sieve->mesh.step_edges.count == 0)
        return true;
    struct wp_step_signs *signs = wp_signs_at(sieve, event.time.start_ns, event.process);
    if (!signs)
        return false;
    wp_offer_extreme(sifting, &signs->first_event, -event.time.start_ns, event.index);
    if (wp_count_of_id(&sieve->marker_ids, event.id) == 0 ||
        wp_id_map_find(&sifting->seen_markers, event.id) != WP_NONE)
        return true;
    sifting->reasons.items[event.index]++;
    return wp_id_map_add(&sifting->seen_markers, event.id, 0);
}
