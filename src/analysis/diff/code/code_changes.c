#include "analysis/diff/code/code_changes.h"

#include <math.h>

#include "analysis/inspection/judging.h"
#include "binary/code/code_hashes.h"

struct side {
    struct wp_code_hash *hashes;         /* by pair */
    const struct wp_inspected **read_as; /* by the binary's number of a kernel; NULL if not read */
};

struct comparing {
    struct wp_code_changes *changes;
    struct side sides[WP_SIDES];
    size_t threads;
    struct wp_arena *arena;
    struct wp_arena scratch;
};

static const struct wp_inspected *row_on(const struct wp_code_pair *pair, size_t side)
{
    return side == WP_BEFORE ? pair->base : pair->newer;
}

static wp_status hash_side(struct comparing *comparing, size_t side, struct wp_error *err)
{
    const struct wp_binary_diff *diff = comparing->changes->diff;
    uint32_t *kernels = WP_NEW(&comparing->scratch, uint32_t, diff->count);
    struct wp_code_hash *taken = WP_NEW(&comparing->scratch, struct wp_code_hash, diff->count);
    struct wp_code_hash *hashes = WP_NEW(&comparing->scratch, struct wp_code_hash, diff->count);
    WP_TRY_ALLOC(kernels && taken && hashes, err);
    comparing->sides[side].hashes = hashes;
    size_t count = 0;
    for (size_t p = 0; p < diff->count; p++)
        if (diff->pairs[p].base && diff->pairs[p].newer)
            kernels[count++] = row_on(&diff->pairs[p], side)->kernel;
    WP_TRY(wp_hash_kernels(&wp_binary_on(diff, side)->binary, kernels, count, comparing->threads,
                           taken, err));
    for (size_t p = 0; p < diff->count; p++)
        if (diff->pairs[p].base && diff->pairs[p].newer)
            hashes[p] = *taken++;
    return WP_OK;
}

/* Where only other functions differ, it takes the kernel's code to tell whether it calls any. */
static enum wp_code_state state_by_hashes(const struct comparing *comparing, size_t pair,
                                          bool *needs_reading)
{
    struct wp_code_hash a = comparing->sides[WP_BEFORE].hashes[pair];
    struct wp_code_hash b = comparing->sides[WP_AFTER].hashes[pair];
    *needs_reading = a.own && b.own && (a.own != b.own || a.callable != b.callable);
    if (!a.own || !b.own)
        return WP_CODE_NOT_COMPARED;
    return a.own != b.own ? WP_OTHER_BYTES : *needs_reading ? WP_CODE_NOT_COMPARED : WP_SAME_BYTES;
}

static wp_status read_side(struct comparing *comparing, size_t side, bool is_unlimited,
                           struct wp_error *err)
{
    const struct wp_binary_diff *diff = comparing->changes->diff;
    struct wp_inspection part =
        wp_part_of_inspection(wp_binary_on(diff, side), diff->count, comparing->arena);
    const struct wp_inspected **read_as =
        WP_NEW(&comparing->scratch, const struct wp_inspected *, part.binary.kernels.keys.count);
    WP_TRY_ALLOC(part.rows && read_as, err);
    comparing->sides[side].read_as = read_as;
    for (size_t p = 0; p < diff->count; p++) {
        bool needs_reading;
        comparing->changes->of_pair[p].state = state_by_hashes(comparing, p, &needs_reading);
        if (needs_reading)
            part.rows[part.count++] = *row_on(&diff->pairs[p], side);
    }
    wp_status status = wp_judge_code(&part, is_unlimited, comparing->threads, err);
    wp_arena_adopt(comparing->arena, &part.arena);
    comparing->changes->coverage[side] = part.coverage;
    for (size_t r = 0; r < part.count; r++)
        read_as[part.rows[r].kernel] = part.rows[r].reading ? &part.rows[r] : NULL;
    return status;
}

static wp_status compare_pair(struct comparing *comparing, size_t pair, struct wp_error *err)
{
    struct wp_code_changes *changes = comparing->changes;
    struct wp_changed_code change = {.pair = pair};
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_inspected *row = row_on(&changes->diff->pairs[pair], side);
        change.sides[side] = row ? comparing->sides[side].read_as[row->kernel] : NULL;
        if (!change.sides[side])
            return WP_OK;
    }
    const struct wp_kernel_figures *const figures[WP_SIDES] = {wp_figures_on(&change, WP_BEFORE),
                                                               wp_figures_on(&change, WP_AFTER)};
    enum wp_code_state *state = &changes->of_pair[pair].state;
    if (*state != WP_OTHER_BYTES && figures[WP_BEFORE]->called_functions == 0) {
        *state = WP_SAME_BYTES;
        return WP_OK;
    }
    WP_TRY(wp_match_loops(figures, comparing->arena, &change.loops, &change.loop_count, err));
    for (size_t l = 0; l < change.loop_count; l++)
        change.changed_loops += wp_loop_has_changed(&change.loops[l]) ? 1 : 0;
    for (size_t side = 0; side < WP_SIDES; side++)
        change.only_on[side] = change.sides[side]->rules & ~change.sides[1 - side]->rules;
    bool is_alike = change.changed_loops == 0 &&
                    change.sides[WP_BEFORE]->rules == change.sides[WP_AFTER]->rules &&
                    wp_same_figures(&figures[WP_BEFORE]->figures, &figures[WP_AFTER]->figures);
    *state = is_alike ? WP_SAME_MIX : WP_OTHER_MIX;
    changes->kernels[changes->count++] = change;
    return WP_OK;
}

static double size_of_change(const struct wp_changed_code *change)
{
    double before = wp_figures_on(change, WP_BEFORE)->figures.of[WP_FIGURE_INSTRUCTIONS];
    double after = wp_figures_on(change, WP_AFTER)->figures.of[WP_FIGURE_INSTRUCTIONS];
    return fabs(after - before) / fmax(fmax(after, before), 1);
}

static int most_changed_first(const void *left, const void *right)
{
    const struct wp_changed_code *a = left, *b = right;
    int order = WP_ORDER(b->only_on[WP_AFTER] != 0, a->only_on[WP_AFTER] != 0);
    order = order ? order : WP_ORDER(b->only_on[WP_BEFORE] != 0, a->only_on[WP_BEFORE] != 0);
    order = order ? order : WP_ORDER(b->changed_loops > 0, a->changed_loops > 0);
    order = order ? order : WP_ORDER(size_of_change(b), size_of_change(a));
    return order ? order : WP_ORDER(a->pair, b->pair);
}

static wp_status count_kernels(struct comparing *comparing, struct wp_error *err)
{
    struct wp_code_changes *changes = comparing->changes;
    const struct wp_binary_diff *diff = changes->diff;
    size_t names = diff->newer->names.keys.count;
    enum wp_code_state *states = WP_NEW(&comparing->scratch, enum wp_code_state, names);
    WP_TRY_ALLOC(states, err);
    for (size_t p = 0; p < diff->count; p++)
        if (diff->pairs[p].newer)
            states[diff->pairs[p].newer->name] =
                WP_MAX(states[diff->pairs[p].newer->name], changes->of_pair[p].state);
    for (size_t name = 0; name < names; name++)
        changes->kernel_counts[states[name]]++;
    for (size_t p = 0; p < diff->count; p++)
        if (diff->is_worst_of_kernel[p] && diff->pairs[p].change == WP_SAME_CODE &&
            diff->pairs[p].newer && states[diff->pairs[p].newer->name] > WP_SAME_BYTES)
            changes->changed_only_in_code++;
    return WP_OK;
}

static wp_status compare_all(struct comparing *comparing, bool is_unlimited, struct wp_error *err)
{
    struct wp_code_changes *changes = comparing->changes;
    changes->of_pair = WP_NEW(comparing->arena, struct wp_pair_code, changes->diff->count);
    WP_TRY_ALLOC(changes->of_pair, err);
    for (size_t side = 0; side < WP_SIDES; side++)
        WP_TRY(hash_side(comparing, side, err));
    for (size_t side = 0; side < WP_SIDES; side++)
        WP_TRY(read_side(comparing, side, is_unlimited, err));
    changes->kernels =
        WP_NEW(comparing->arena, struct wp_changed_code, changes->coverage[WP_AFTER].read);
    WP_TRY_ALLOC(changes->kernels, err);
    for (size_t p = 0; p < changes->diff->count; p++)
        WP_TRY(compare_pair(comparing, p, err));
    wp_sort(changes->kernels, changes->count, sizeof *changes->kernels, most_changed_first);
    for (size_t k = 0; k < changes->count; k++)
        changes->of_pair[changes->kernels[k].pair].change = &changes->kernels[k];
    return count_kernels(comparing, err);
}

wp_status wp_compare_code(const struct wp_binary_diff *diff, bool is_unlimited, size_t threads,
                          struct wp_arena *arena, struct wp_code_changes *changes,
                          struct wp_error *err)
{
    *changes = (struct wp_code_changes){.diff = diff};
    struct comparing comparing = {.changes = changes, .threads = threads, .arena = arena};
    wp_status status = compare_all(&comparing, is_unlimited, err);
    wp_arena_free(&comparing.scratch);
    return status;
}

const struct wp_changed_code **wp_choose_changes(const struct wp_code_changes *changes, size_t most,
                                                 bool has_every_target, bool has_same_mix,
                                                 struct wp_arena *arena, size_t *count)
{
    const struct wp_changed_code **chosen =
        WP_NEW(arena, const struct wp_changed_code *, WP_MIN(most, changes->count));
    bool *is_taken = WP_NEW(arena, bool, changes->diff->newer->names.keys.count);
    *count = 0;
    for (size_t k = 0; chosen && is_taken && k < changes->count && *count < most; k++) {
        const struct wp_changed_code *change = &changes->kernels[k];
        uint32_t name = change->sides[WP_AFTER]->name;
        if ((is_taken[name] && !has_every_target) ||
            (changes->of_pair[change->pair].state == WP_SAME_MIX && !has_same_mix))
            continue;
        is_taken[name] = true;
        chosen[(*count)++] = change;
    }
    return is_taken ? chosen : NULL;
}
