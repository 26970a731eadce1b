/* Gathers the kernels and copies of a profile into the calls of operators. */
#ifndef WP_ANALYSIS_OPERATORS_CALLS_H
#define WP_ANALYSIS_OPERATORS_CALLS_H

#include "analysis/operators/owners.h"
#include "model/selection.h"

/* Which of an operator's work a row has. Only the first has the operator's cost. */
enum wp_operator_part {
    WP_PART_WORK,
    WP_PART_REST,       /* what it launched beside inner operators that have its cost */
    WP_PART_INCOMPLETE, /* calls of which a kernel, or all the time, was not recorded */
    WP_PART_COMMUNICATION,
    WP_PART_HOST_COPY, /* its bytes are those of the copies */
};

/* A kernel, a copy or a fill. */
struct wp_gpu_work {
    uint32_t dispatch, kernel; /* WP_NONE for a copy */
    uint32_t call, scope, range_stack, attributes, queue;
    enum wp_copy_kind copy_kind;
    double launches;
    double time_ns; /* NaN if not recorded */
    double bytes;   /* that a copy reads and writes in the GPU's memory, or takes over a link */
};

static inline struct wp_gpu_work wp_work_of_dispatch(const struct wp_profile *profile,
                                                     size_t dispatch)
{
    const struct wp_dispatches *all = &profile->dispatches;
    bool has_totals = all->totals && all->totals[dispatch].count > 0;
    return (struct wp_gpu_work){
        .dispatch = (uint32_t)dispatch,
        .kernel = wp_launch_config_of(profile, dispatch)->kernel,
        .call = all->call ? all->call[dispatch] : WP_NONE,
        .scope = all->scope ? all->scope[dispatch] : WP_NONE,
        .range_stack = all->range_stack ? all->range_stack[dispatch] : WP_NONE,
        .attributes = all->attributes ? all->attributes[dispatch] : WP_NO_ATTRIBUTES,
        .queue = all->queue[dispatch],
        .copy_kind = WP_COPY_OTHER,
        .launches = wp_dispatch_weight(all, dispatch),
        .time_ns = has_totals ? all->totals[dispatch].total_ns : all->duration_ns[dispatch],
        .bytes = NAN};
}

struct wp_gpu_work wp_work_of_copy(const struct wp_profile *profile, size_t copy);

/* Tells whether a copy is selected, and is the GPU's work. */
static inline bool wp_counts_copy(const struct wp_selection *selection, size_t copy)
{
    return (!selection->kept || selection->kept->copies[copy]) &&
           selection->profile->activity.copies.items[copy].kind != WP_COPY_ON_HOST;
}

static inline bool wp_is_replayed(const struct wp_profile *profile, const struct wp_gpu_work *work)
{
    return work->call != WP_NONE &&
           profile->activity.calls.items[work->call].kind == WP_CALL_GRAPH_LAUNCH;
}

struct wp_gathered_call {
    uint32_t scope;      /* WP_NONE for a dispatch that states its own cost */
    uint32_t attributes; /* of that scope or dispatch */
    uint32_t range_stack;
    enum wp_operator_part part;
    double repeats; /* more than 1 in a file of totals */
    double whole_ns, copied_bytes;
    /* Of its selected work. */
    double launches, selected_ns, copy_ns, longest_ns;
    uint32_t kernel; /* of the longest dispatch, or WP_NONE */
    bool is_elsewhere;
};

/* The events of a whole profile, or of one rank. */
struct wp_event_slices {
    struct wp_slice dispatches, copies, calls, scopes;
    struct wp_slice selected; /* those of the dispatches, as places in the selection */
};

/* `rank` is NULL for all. */
struct wp_event_slices wp_event_slices_of(const struct wp_selection *selection,
                                          const struct wp_rank *rank);

struct wp_call_head {
    uint32_t scope; /* as in struct wp_gathered_call */
    uint32_t part;
    uint32_t first_work, last_work;
};

struct wp_work_link {
    uint32_t next; /* of the same call; 0 after the last */
    bool is_selected;
};

/*
 * The work of each call is a linked list, in which the dispatches are numbered first and the copies
 * after them. Starts out with its first member. Free it after a failure too.
 */
struct wp_gathered_calls {
    struct wp_event_slices events; /* each list below begins with the first of these */
    struct wp_operator_owners owners;
    struct wp_call_head *calls; /* in the order of their first work */
    size_t call_count;
    struct wp_work_link *links;
    /* For each part and scope, its call's number plus 1. Most parts never occur, and stay NULL. */
    uint32_t *of_scope[WP_PART_HOST_COPY + 1];
    /* These live in the arena. WP_NONE is for work with no call; NULL is for all of it. */
    uint32_t *of_dispatch, *of_copy;
    bool *has_operators; /* for each call of the runtime: whether any of its work has one */
};

bool wp_has_operators(const struct wp_profile *profile);
bool wp_has_operators_among(const struct wp_profile *profile, struct wp_slice scopes);
/* Tells whether any operator is one of PyTorch's own. */
bool wp_has_pytorch_names(const struct wp_profile *profile);
bool wp_states_any_cost(const struct wp_attributes *attributes);

/* Gathers whole calls, whatever the selection leaves of them. */
wp_status wp_gather_calls(const struct wp_selection *selection, struct wp_cost_models *models,
                          struct wp_arena *arena, struct wp_gathered_calls *gathered,
                          struct wp_error *err);
/* Adds up the work of one call. */
struct wp_gathered_call wp_gathered_call_at(const struct wp_gathered_calls *gathered, size_t index);
void wp_gathered_calls_free(struct wp_gathered_calls *gathered);

#endif
