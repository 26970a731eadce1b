/*
 * Where a model's GPU time goes: a row for each operator and shape. Each selected kernel, copy and
 * fill is in exactly one row. Those that have no operator get a row for their own name.
 */
#ifndef WP_ANALYSIS_OPERATORS_OPERATORS_H
#define WP_ANALYSIS_OPERATORS_OPERATORS_H

#include "analysis/operators/rows.h"

/* The source and the tuning of compiled kernels. With these, each source file gets its own rows. */
#define WP_REQUEST_TUNING                                                \
    (WP_REQUEST(WP_KEY_KERNEL_FILE) | WP_REQUEST(WP_KEY_KERNEL_KWARGS) | \
     WP_REQUEST(WP_KEY_NUM_WARPS) | WP_REQUEST(WP_KEY_NUM_STAGES))
/* The attributes that the rows are made from. */
#define WP_REQUEST_OPERATORS                                                  \
    (WP_REQUEST_COSTS | WP_REQUEST(WP_KEY_FLOPS) | WP_REQUEST(WP_KEY_BYTES) | \
     WP_REQUEST(WP_KEY_ARITHMETIC))

/* These give the words that programs get. The basis is NULL if the row has no cost at all. */
const char *wp_part_name(const struct wp_operator_row *row);
const char *wp_basis_name(const struct wp_operator_row *row);

/* Names a copy or a fill as its row does if it has no operator. */
const char *wp_copy_work_name(enum wp_copy_kind kind);

struct wp_operator_options {
    const struct wp_device *device;
    struct wp_cost_models *models; /* may be NULL unless wp_has_operators */
    const struct wp_rank *rank;    /* only its work counts, and only that takes time; or NULL */
};

/* The result lives in the arena, and borrows the selection. */
wp_status wp_operators(const struct wp_selection *selection,
                       const struct wp_operator_options *options, struct wp_arena *arena,
                       struct wp_operators *operators, struct wp_error *err);

/* These take the profile's index of a selected dispatch or copy. A call is NULL if it has none. */

static inline const struct wp_operator_call *
wp_call_of_dispatch(const struct wp_operators *operators, size_t dispatch)
{
    uint32_t call = operators->call_of_dispatch
                        ? operators->call_of_dispatch[dispatch - operators->first_dispatch]
                        : WP_NONE;
    return call == WP_NONE ? NULL : &operators->calls[call];
}

static inline const struct wp_operator_call *wp_call_of_copy(const struct wp_operators *operators,
                                                             size_t copy)
{
    uint32_t call =
        operators->call_of_copy ? operators->call_of_copy[copy - operators->first_copy] : WP_NONE;
    return call == WP_NONE ? NULL : &operators->calls[call];
}

static inline uint32_t wp_row_of_dispatch(const struct wp_operators *operators, size_t dispatch)
{
    const struct wp_operator_call *call = wp_call_of_dispatch(operators, dispatch);
    const struct wp_profile *profile = operators->selection->profile;
    return call ? call->row
                : operators->row_of_kernel[wp_launch_config_of(profile, dispatch)->kernel];
}

static inline uint32_t wp_row_of_copy(const struct wp_operators *operators, size_t copy)
{
    const struct wp_operator_call *call = wp_call_of_copy(operators, copy);
    const struct wp_activity *activity = &operators->selection->profile->activity;
    return call ? call->row : operators->row_of_copy_kind[activity->copies.items[copy].kind];
}

#endif
