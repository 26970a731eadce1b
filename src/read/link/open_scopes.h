/*
 * The scopes that are open on one thread or process, as a sweep goes through time. No step takes
 * time in proportion to their number, since a program that never closes its ranges has very many.
 */
#ifndef WP_READ_LINK_OPEN_SCOPES_H
#define WP_READ_LINK_OPEN_SCOPES_H

#include "model/activity.h"

/* What is open at one moment. Both are WP_NONE if nothing is. */
struct wp_nesting {
    uint32_t range_stack, scope;
};

#define WP_OUTSIDE ((struct wp_nesting){WP_NONE, WP_NONE})

enum {
    WP_FEW_OPEN_SCOPES = 64
};

enum wp_scope_choice {
    WP_ALL_SCOPES,
    WP_RANGES_ONLY,
    WP_SCOPE_CHOICES
};

struct wp_open_scope {
    int64_t start_ns, end_ns;
    int64_t first_end_ns; /* of this scope and those below it */
    uint32_t index, name, kind;
    bool is_new;
    struct wp_nesting inside[WP_SCOPE_CHOICES]; /* its scope is WP_NONE if none is chosen so far */
};

/* Starts out as {0}, and its owner frees the items. The outermost comes first. */
struct wp_open_scopes {
    struct wp_open_scope *items;
    size_t count, capacity;
    /* So many items have an `inside` that holds on top of the range stack `base`. */
    size_t known[WP_SCOPE_CHOICES];
    uint32_t base[WP_SCOPE_CHOICES];
};

struct wp_last_stack {
    uint32_t outer, kind;
    uint32_t number_plus_one;
};

/* A name mostly recurs inside the same range stack, so the last one of each name is kept. */
struct wp_stack_finder {
    struct wp_activity *activity;
    struct wp_last_stack *of_names; /* zeros at first */
};

static inline int64_t wp_first_end_below(const struct wp_open_scopes *list, size_t at)
{
    return at > 0 ? list->items[at - 1].first_end_ns : INT64_MAX;
}

/* These two do the work of the functions below, where there is any. */
void wp_remove_ended_scopes(struct wp_open_scopes *list, int64_t now_ns);
bool wp_descend_anew(struct wp_open_scopes *list, struct wp_stack_finder *finder,
                     enum wp_scope_choice choice, struct wp_nesting *nesting);

/* Removes the scopes that ended before now. */
static inline void wp_close_scopes(struct wp_open_scopes *list, int64_t now_ns)
{
    if (wp_first_end_below(list, list->count) < now_ns)
        wp_remove_ended_scopes(list, now_ns);
}

/* Opens a scope, which begins no earlier than the others. Returns false when memory runs out. */
static inline bool wp_open_scope(struct wp_open_scopes *list, const struct wp_scope *scope,
                                 uint32_t index)
{
    wp_close_scopes(list, scope->start_ns + 1);
    int64_t first_end_ns = WP_MIN(scope->end_ns, wp_first_end_below(list, list->count));
    return WP_PUSH(list, (struct wp_open_scope){.start_ns = scope->start_ns,
                                                .end_ns = scope->end_ns,
                                                .first_end_ns = first_end_ns,
                                                .index = index,
                                                .name = scope->name,
                                                .kind = wp_stack_kind(scope),
                                                .is_new = true});
}

/*
 * Puts the open scopes inside `nesting`, and tells a newly opened one the scope around it. Returns
 * false when memory runs out.
 */
static inline bool wp_descend(struct wp_open_scopes *list, struct wp_stack_finder *finder,
                              enum wp_scope_choice choice, struct wp_nesting *nesting)
{
    if (list->count == 0 || list->known[choice] < list->count ||
        list->base[choice] != nesting->range_stack)
        return wp_descend_anew(list, finder, choice, nesting);
    if (list->items[list->count - 1].inside[choice].scope != WP_NONE)
        *nesting = list->items[list->count - 1].inside[choice];
    return true;
}

#endif
