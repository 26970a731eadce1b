/* What became of the instructions, the hot loops and the findings of kernels between two builds. */
#ifndef WP_ANALYSIS_DIFF_CODE_CODE_CHANGES_H
#define WP_ANALYSIS_DIFF_CODE_CODE_CHANGES_H

#include "analysis/diff/binary_diff.h"
#include "analysis/diff/code/loop_matching.h"

/* A kernel with several targets has the last of these that any of them has. */
enum wp_code_state {
    WP_CODE_NOT_COMPARED, /* it came or went, or its code was not found */
    WP_SAME_BYTES,
    WP_SAME_MIX,    /* other bytes, but the same figures and findings */
    WP_OTHER_BYTES, /* that were not read */
    WP_OTHER_MIX,
    WP_CODE_STATES
};

/* A kernel whose bytes differ on one target, and were read on both sides. */
struct wp_changed_code {
    const struct wp_inspected *sides[WP_SIDES]; /* with their readings */
    size_t pair;                                /* in the binaries' diff */
    struct wp_loop_pair *loops;
    size_t loop_count, changed_loops;
    uint64_t only_on[WP_SIDES]; /* the rules that were lost, and gained; as in a row */
};

struct wp_pair_code {
    enum wp_code_state state;
    const struct wp_changed_code *change; /* or NULL */
};

struct wp_code_changes {
    const struct wp_binary_diff *diff;
    struct wp_pair_code *of_pair;
    struct wp_changed_code *kernels; /* with gained findings first, then by how much changed */
    size_t count;
    /* These count a kernel once. The second has those whose resources stayed, but not their bytes.
     */
    size_t kernel_counts[WP_CODE_STATES], changed_only_in_code;
    struct wp_code_coverage coverage[WP_SIDES];
};

/*
 * Reads only the kernels whose bytes differ, and unless `is_unlimited` as much of them as `inspect`
 * would. The result lives in the arena and borrows the diff.
 */
wp_status wp_compare_code(const struct wp_binary_diff *diff, bool is_unlimited, size_t threads,
                          struct wp_arena *arena, struct wp_code_changes *changes,
                          struct wp_error *err);

/*
 * Gives at most `most` of the changed kernels, in their order and in the arena. Without
 * `has_every_target` each is there once, and without `has_same_mix` only if more than bytes
 * changed.
 */
const struct wp_changed_code **wp_choose_changes(const struct wp_code_changes *changes, size_t most,
                                                 bool has_every_target, bool has_same_mix,
                                                 struct wp_arena *arena, size_t *count);

static inline const struct wp_inspection *wp_binary_on(const struct wp_binary_diff *diff,
                                                       size_t side)
{
    return side == WP_BEFORE ? diff->base : diff->newer;
}

static inline const struct wp_kernel_figures *wp_figures_on(const struct wp_changed_code *change,
                                                            size_t side)
{
    return change->sides[side]->reading->figures;
}

static inline bool wp_is_only_on(const struct wp_changed_code *change, size_t side,
                                 const struct wp_rule *rule)
{
    return change->only_on[side] >> (rule - wp_first_code_rule()) & 1;
}

static inline bool wp_loop_has_changed(const struct wp_loop_pair *loop)
{
    return !loop->sides[WP_BEFORE] || !loop->sides[WP_AFTER] ||
           !wp_same_figures(&loop->sides[WP_BEFORE]->figures, &loop->sides[WP_AFTER]->figures);
}

#endif
