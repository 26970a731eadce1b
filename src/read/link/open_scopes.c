#include "read/link/open_scopes.h"

static int by_falling_end(const void *left, const void *right)
{
    const struct wp_open_scope *a = left;
    const struct wp_open_scope *b = right;
    if (a->end_ns != b->end_ns)
        return WP_ORDER(b->end_ns, a->end_ns);
    return a->start_ns != b->start_ns ? WP_ORDER(a->start_ns, b->start_ns)
                                      : WP_ORDER(a->index, b->index);
}

void wp_remove_ended_scopes(struct wp_open_scopes *list, int64_t now_ns)
{
    size_t changed = list->count;
    while (wp_first_end_below(list, changed) < now_ns)
        changed--;
    size_t kept = changed;
    for (size_t i = changed + 1; i < list->count; i++)
        if (list->items[i].end_ns >= now_ns)
            list->items[kept++] = list->items[i];
    list->count = kept;
    /*
     * Scopes that outlive one below them need new range stacks, and with many that overlap this
     * would happen again and again. Putting those that end first on top prevents it, and keeps
     * every scope above those that contain it. Sorting twice as many as moved spreads the cost.
     */
    if (kept > changed && kept > WP_FEW_OPEN_SCOPES) {
        changed -= WP_MIN(changed, kept - changed);
        wp_sort(list->items + changed, kept - changed, sizeof *list->items, by_falling_end);
    }
    for (size_t i = changed; i < kept; i++)
        list->items[i].first_end_ns = WP_MIN(list->items[i].end_ns, wp_first_end_below(list, i));
    for (size_t choice = 0; choice < WP_SCOPE_CHOICES; choice++)
        list->known[choice] = WP_MIN(list->known[choice], changed);
}

/* Returns WP_NONE when memory runs out. */
static uint32_t stack_of(struct wp_stack_finder *finder, uint32_t outer,
                         const struct wp_open_scope *open)
{
    struct wp_last_stack *last = &finder->of_names[open->name];
    if (last->number_plus_one == 0 || last->outer != outer || last->kind != open->kind) {
        struct wp_range_stack stack = {outer, open->name, open->kind};
        uint32_t number = wp_intern_add(&finder->activity->range_stacks, WP_BYTES_OF(stack));
        *last = (struct wp_last_stack){outer, open->kind, number + 1};
    }
    return last->number_plus_one - 1;
}

bool wp_descend_anew(struct wp_open_scopes *list, struct wp_stack_finder *finder,
                     enum wp_scope_choice choice, struct wp_nesting *nesting)
{
    size_t known = list->base[choice] == nesting->range_stack ? list->known[choice] : 0;
    struct wp_nesting inner = known > 0 ? list->items[known - 1].inside[choice]
                                        : (struct wp_nesting){nesting->range_stack, WP_NONE};
    list->base[choice] = nesting->range_stack;
    list->known[choice] = 0;
    for (size_t i = known; i < list->count; i++) {
        struct wp_open_scope *open = &list->items[i];
        if (open->is_new)
            finder->activity->scopes.items[open->index].outer =
                inner.scope == WP_NONE ? nesting->scope : inner.scope;
        open->is_new = false;
        if (choice == WP_ALL_SCOPES || open->kind == WP_SCOPE_RANGE) {
            inner = (struct wp_nesting){stack_of(finder, inner.range_stack, open), open->index};
            if (inner.range_stack == WP_NONE)
                return false;
        }
        open->inside[choice] = inner;
    }
    list->known[choice] = list->count;
    if (inner.scope != WP_NONE)
        *nesting = inner;
    return true;
}
