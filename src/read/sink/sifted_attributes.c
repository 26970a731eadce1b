#include "read/sink/sifted_attributes.h"

struct sorter {
    const struct wp_intern *all;
    struct wp_intern kept;
    bool has_failed;
};

/* Gives a set its number among those that are kept. */
static void sort_out(struct sorter *sorter, uint32_t *set, bool is_kept)
{
    if (*set == WP_NO_ATTRIBUTES)
        return;
    uint32_t index =
        is_kept ? wp_intern_add(&sorter->kept, sorter->all->keys.items[*set - 1]) : WP_NONE;
    sorter->has_failed |= is_kept && index == WP_NONE;
    *set = index == WP_NONE ? WP_NO_ATTRIBUTES : index + 1;
}

wp_status wp_sift_attributes(struct wp_read_state *state, struct wp_batch *batch,
                             struct wp_error *err)
{
    struct sorter sorter = {.all = &batch->attributes.sets};
    struct wp_stretch time = state->sieve->mesh.host_time;
    WP_TRY(wp_learn_roles(state, err));
    for (size_t i = 0; i < batch->kernel_attributes.count; i++)
        sort_out(&sorter, &batch->kernel_attributes.items[i].set, true);
    for (size_t i = 0; i < batch->copies.count; i++)
        sort_out(&sorter, &batch->copies.items[i].attributes, true);
    for (size_t i = 0; i < batch->allocations.count; i++)
        sort_out(&sorter, &batch->allocations.items[i].attributes, true);
    for (size_t i = 0; i < batch->calls.count; i++) {
        struct wp_call *call = &batch->calls.items[i];
        sort_out(&sorter, &call->attributes,
                 state->sieve->all->keeps_collectives ||
                     wp_meets_stretch(time, call->start_ns, call->end_ns));
    }
    for (size_t i = 0; i < batch->scopes.count; i++) {
        struct wp_scope *scope = &batch->scopes.items[i];
        bool is_open = scope->end_ns == scope->start_ns;
        sort_out(
            &sorter, &scope->attributes,
            wp_meets_stretch(time, scope->start_ns, is_open ? WP_LATEST_NS : scope->end_ns) ||
                wp_keeps_all_named(state->sieve, batch->known_names.items[scope->name].number));
    }
    wp_intern_free(&batch->attributes.sets);
    batch->attributes.sets = sorter.kept;
    batch->attributes.numbers.count = 0;
    return sorter.has_failed ? wp_fail_memory(err) : WP_OK;
}
