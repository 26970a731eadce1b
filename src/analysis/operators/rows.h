/* The rows of operators and their totals, whether they come from events or from sums. */
#ifndef WP_ANALYSIS_OPERATORS_ROWS_H
#define WP_ANALYSIS_OPERATORS_ROWS_H

#include "analysis/operators/calls.h"
#include "analysis/operators/rates.h"

/*
 * What tells rows apart. Calls with the same shapes can differ in their arithmetic, as by a stride
 * or a causal mask. The texts are interned, so their addresses stand for them.
 */
struct wp_row_key {
    double flops, bytes;
    const char *name, *dims, *types, *detail;
    uint32_t kernel;
    uint16_t part;
    uint8_t basis;
    bool is_orphan; /* its work has no operator, and states no cost */
};

_Static_assert(sizeof(struct wp_row_key) == 24 + 4 * sizeof(char *),
               "interned structs must have no padding");

/* What a call's attributes say beside its inputs. What they lack is NULL or NaN. */
struct wp_row_facts {
    const char *collective;
    const char *kernel_file, *kernel_kwargs;
    double num_warps, num_stages;
};

struct wp_operator_row {
    const char *name; /* of the operator; without one, of the kernel or the kind of copy */
    /*
     * Of its longest call: the operator's instance, or WP_NONE if it has no operator. Rows that
     * come from the sums of ranks have 0 for any instance, and no attributes.
     */
    uint32_t scope;
    uint32_t attributes;       /* of that instance */
    struct wp_row_facts facts; /* likewise */
    uint32_t kernel;           /* of its longest dispatch; WP_NONE if it has only copies */
    const char *input_dims, *input_types; /* JSON; NULL if not recorded */
    enum wp_operator_part part;
    enum wp_work_class work_class; /* by the model, or else by the kernel's name */
    struct wp_cost cost;           /* of its longest call */

    double calls;
    double launches; /* of kernels, copies and fills */
    double gpu_ns;
    double copy_ns; /* the part of it in copies and fills that are no kernels */
    /*
     * Of all calls; NaN if not known. A call of which the filters leave only some kernels counts by
     * their share of its time, so that the rates are those of whole calls.
     */
    double flops, bytes;
    double whole_calls; /* `calls`, with each such call counted by that share */
    bool is_elsewhere;  /* some of it ran on another model of GPU than the peaks are of */
    struct wp_operator_rates rates;

    /* These serve to add rows up. */
    struct wp_row_key key;
    uint32_t number; /* before the rows are sorted */
    double longest_call_ns, longest_kernel_ns;
};

/* The selected work of one instance of an operator, or of a dispatch that states its own cost. */
struct wp_operator_call {
    uint32_t row;
    uint32_t scope; /* WP_NONE for such a dispatch */
    double repeats; /* more than 1 in a file of totals */
    double gpu_ns, flops, bytes;
};

/* Why work has no operator. */
enum wp_orphan_cause {
    WP_ORPHAN_UNTRACED, /* the profile has no operators at all */
    WP_ORPHAN_GRAPH,    /* a graph replayed it */
    WP_ORPHAN_OUTSIDE,  /* it was launched outside all operators */
    WP_ORPHAN_NO_CALL,  /* its launch was not recorded */
    WP_ORPHAN_CAUSES
};

/* How long a kernel did the main work of the calls in one row. */
struct wp_served_time {
    uint32_t kernel, row;
    double time_ns;
    uint64_t last; /* orders them by when they last grew */
};

typedef WP_ARRAY(struct wp_served_time) wp_served_times;

/* Which of the work has operators. */
struct wp_operator_coverage {
    bool has_operators;
    bool has_calls; /* it has operators, or states costs */
    /* The causes that would hold if there were operators, of which none is WP_ORPHAN_UNTRACED. */
    double orphan_ns[WP_ORPHAN_CAUSES];
};

struct wp_operators {
    const struct wp_selection *selection;
    struct wp_cost_models *models; /* as in the options; NULL for the sums of ranks */
    struct wp_operator_coverage coverage;
    struct wp_peaks peaks;
    struct wp_operator_row *rows; /* by falling time */
    size_t count;
    const struct wp_operator_call *calls; /* in the order of their first dispatches */
    size_t call_count;

    double total_ns;
    double copy_ns; /* the part of it in copies and fills that are no kernels */
    double class_ns[WP_CLASSES];
    double orphan_ns[WP_ORPHAN_CAUSES];
    double shapeless_ns; /* in operators with no recorded shapes */
    double rated_ns;     /* in rows whose bound is known */

    /* The sums of ranks give these in place of `calls`, and of the events' names. */
    const wp_served_times *served;
    bool has_pytorch_names;

    /* For the functions of operators.h. The first two are NULL if there are no calls. */
    const uint32_t *call_of_dispatch, *call_of_copy;
    const uint32_t *row_of_kernel;
    uint32_t row_of_copy_kind[WP_COPY_KINDS];
    size_t first_dispatch, first_copy;
};

#endif
