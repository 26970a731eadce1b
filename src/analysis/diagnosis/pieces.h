/*
 * The steady work of a model as a list of pieces, and what making some of them shorter would
 * gain. A piece is one call of an operator, or one kernel that has no operator.
 *
 * Of a long trace with no shapes, only evenly spread blocks are listed. The calls, shares and
 * waits of their pieces then stand for the rest too.
 */
#ifndef WP_ANALYSIS_DIAGNOSIS_PIECES_H
#define WP_ANALYSIS_DIAGNOSIS_PIECES_H

#include "analysis/kernel_stats.h"
#include "analysis/operators/operators.h"

/* What a kernel's name tells beyond its class. */
enum wp_kernel_trait {
    WP_IS_EAGER = 1, /* one of PyTorch's general kernels, which do one operator each */
    WP_IS_SOFTMAX = 2,
    WP_IS_LAYOUT = 4, /* it changes the layout of a convolution's tensor */
};

struct wp_piece {
    const struct wp_operator_row *row;
    uint32_t scope;    /* the operator's instance, or WP_NONE */
    uint32_t dispatch; /* its longest */
    uint32_t queue, burst;
    uint8_t traits;  /* of that dispatch's kernel */
    bool starts_run; /* it does not directly follow the one before it in the list */
    bool is_in_attention;
    bool is_claimed; /* a finding is about it */
    bool is_judged;  /* it was held against a yardstick */
    double calls;    /* more than 1 where only totals were recorded, or only blocks are listed */
    double flops, bytes;
    double time_ns;    /* of its kernels */
    double share_ns;   /* of the wall time: of what two kernels share, each gets half */
    double layout_ns;  /* the part of that in kernels that only change a layout */
    double starved_ns; /* how long the GPU waited for its launches, in short gaps */

    /* The rule that is being checked sets these, for wp_settle_savings. */
    double saving_ns;
    uint32_t subject; /* or WP_NONE */
    bool saves_launch;
};

/* Work of one GPU between two waits for the host. */
struct wp_burst {
    int64_t start_ns, end_ns;
    /* How long the host was blocked meanwhile. It cannot queue the next work any earlier. */
    double slack_ns;
    double saving_ns;
};

struct wp_pieces {
    const struct wp_operators *operators;
    struct wp_piece *items; /* by queue, and then by their starts */
    size_t count;
    WP_ARRAY(struct wp_burst) bursts;
    double share_ns;    /* of all but communication */
    double *claimed_ns; /* for each kernel, the time of its pieces that a finding is about */
};

/* The list lives in the arena. `operators` are those of a profile of one rank, or NULL for none. */
wp_status wp_pieces_of(const struct wp_operators *operators, struct wp_arena *arena,
                       struct wp_pieces *pieces, struct wp_error *err);
/*
 * Tells whether a profile has operators, or enough time in kernels whose names tell of them.
 * `kernels` is grouped by kernel.
 */
bool wp_may_have_pieces(const struct wp_kernel_stats *kernels, const struct wp_profile *profile);
/* Does the same without the statistics. The arena remembers a failure. */
bool wp_rank_may_have_pieces(const struct wp_selection *selection, struct wp_arena *arena);

static inline const struct wp_launch_config *wp_launch_of(const struct wp_pieces *pieces,
                                                          const struct wp_piece *piece)
{
    return wp_launch_config_of(pieces->operators->selection->profile, piece->dispatch);
}

/* Returns NULL if the launch was not recorded. */
static inline const struct wp_call *wp_launching_call(const struct wp_pieces *pieces,
                                                      const struct wp_piece *piece)
{
    const struct wp_profile *profile = pieces->operators->selection->profile;
    uint32_t call = profile->dispatches.call ? profile->dispatches.call[piece->dispatch] : WP_NONE;
    return call == WP_NONE ? NULL : &profile->activity.calls.items[call];
}

/* Tells whether a finding may rest on the piece's FLOPs and bytes. */
static inline bool wp_has_exact_cost(const struct wp_piece *piece)
{
    return piece->row->part == WP_PART_WORK && piece->row->cost.basis == WP_COST_EXACT &&
           piece->bytes > 0;
}

/* Tells whether the name of its operator, or of a scope close around that, begins with `prefix`. */
bool wp_is_inside(const struct wp_pieces *pieces, const struct wp_piece *piece, const char *prefix);

/* What one finding can gain. Times are sums over all GPUs. */
struct wp_gain {
    double time_ns;   /* of its pieces */
    double gpu_ns;    /* what they would take less */
    double bound_ns;  /* what the run would take less */
    double hidden_ns; /* the part of `gpu_ns` that the host's pace would hide */
    double calls;
    const struct wp_piece *worst; /* the one that saves most; NULL if it has none */
    bool is_unclaimed; /* it is too small, and can only add to the gains of other ranks */
};

/*
 * Adds the savings of the pieces to the gains of their subjects, and takes the subjects away.
 * If they come to less than `least_share` of the kernels' time, their pieces are not claimed.
 */
void wp_settle_savings(struct wp_pieces *pieces, double least_share, struct wp_gain *gains);

#endif
