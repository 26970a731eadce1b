#include "analysis/diagnosis/unjudged.h"

#include <stdlib.h>

static bool is_looked_into(const struct wp_rule_context *context, uint32_t kernel)
{
    return context->kernels[kernel].has_counters || context->kernels[kernel].is_measured;
}

static bool lacks_counters(const struct wp_rule_context *context, uint32_t kernel)
{
    return !is_looked_into(context, kernel) && wp_is_tunable_kernel(context->profile, kernel);
}

static bool is_judged(const struct wp_piece *piece)
{
    return piece->is_judged || (piece->is_claimed && piece->row->input_dims);
}

static enum wp_unjudged_reason reason_without_operators(const struct wp_rule_context *context)
{
    const struct wp_host_meaning *framework = context->host->framework;
    if (framework &&
        wp_words_have("is_pytorch is_proton",
                      wp_span_of(framework->group ? framework->group : framework->flag)))
        return WP_UNJUDGED_NO_OPERATOR;
    return context->device->is_foreign ? WP_UNJUDGED_FOREIGN : WP_UNJUDGED_NO_COUNTERS;
}

static enum wp_unjudged_reason reason_of(const struct wp_rule_context *context,
                                         const struct wp_piece *piece)
{
    if (piece->row->rates.unrated == WP_UNRATED_NO_ROOF && wp_has_exact_cost(piece))
        return WP_UNJUDGED_NO_ROOF;
    if (piece->scope != WP_NONE || piece->bytes > 0)
        return piece->row->cost.basis == WP_COST_NO_SHAPES ? WP_UNJUDGED_NO_SHAPES
                                                           : WP_UNJUDGED_NO_COST;
    if (!context->host->has_operators)
        return WP_UNJUDGED_NO_COUNTERS;
    const struct wp_call *call = wp_launching_call(&context->pieces, piece);
    return call && call->kind == WP_CALL_GRAPH_LAUNCH ? WP_UNJUDGED_GRAPH : WP_UNJUDGED_NO_OPERATOR;
}

/* A server has a row for each number of tokens, so operators are compared by their names. */
static uint64_t operator_key(const struct wp_unjudged_part *part)
{
    return part->has_operator ? wp_hash(wp_span_of(part->costless.name)) : 0;
}

/* Returns the number of the part that one belongs to, or WP_NONE if memory runs out. */
static uint32_t add_part(struct wp_unjudged_sums *sums, struct wp_unjudged_part part)
{
    const uint64_t key[] = {part.kernel, part.reason, operator_key(&part)};
    uint32_t number = wp_intern_add(&sums->keys, WP_BYTES_OF(key));
    if (number == WP_NONE ||
        (number == sums->parts.count && !WP_PUSH(&sums->parts, (struct wp_unjudged_part){0})))
        return WP_NONE;
    struct wp_unjudged_part *sum = &sums->parts.items[number];
    double time_ns = sum->time_ns + part.time_ns;
    *sum = part.last >= sum->last ? part : *sum;
    sum->time_ns = time_ns;
    return number;
}

static struct wp_unjudged_part part_of(const struct wp_pieces *all, size_t index,
                                       enum wp_unjudged_reason reason)
{
    const struct wp_piece *piece = &all->items[index];
    const struct wp_operator_row *row = piece->row;
    const struct wp_cost *cost = &row->cost;
    struct wp_unjudged_part part = {wp_launch_of(all, piece)->kernel, reason, piece->share_ns,
                                    .last = index};
    if (part.reason != WP_UNJUDGED_NO_COST)
        return part;
    part.has_operator = piece->scope != WP_NONE;
    part.costless = (struct wp_costless){
        row->name, cost->basis == WP_COST_NO_LENGTHS ? cost->model->depends_on : NULL,
        row->work_class == WP_CLASS_ATTENTION, cost->basis == WP_COST_ESTIMATE};
    return part;
}

struct kernel_state {
    bool is_judged;
    uint32_t part_plus_one; /* that of its last piece, which the next mostly belongs to as well */
};

void wp_find_unjudged(const struct wp_rule_context *context, wp_unjudged_parts *parts)
{
    const struct wp_pieces *all = &context->pieces;
    struct wp_arena *arena = context->arena;
    struct wp_unjudged_sums sums = {0};
    struct kernel_state *kernels =
        WP_NEW(arena, struct kernel_state, context->profile->kernels.keys.count);
    for (size_t i = 0; kernels && i < all->count; i++)
        kernels[wp_launch_of(all, &all->items[i])->kernel].is_judged |= is_judged(&all->items[i]);
    for (size_t i = 0; kernels && i < all->count && !arena->failed; i++) {
        const struct wp_piece *one = &all->items[i];
        uint32_t kernel = wp_launch_of(all, one)->kernel;
        /* What was queued before the recording began is more of the same work. */
        if (is_judged(one) || context->profile->kernel_kinds[kernel] != WP_KERNEL_COMPUTE ||
            (!wp_launching_call(all, one) && kernels[kernel].is_judged))
            continue;
        enum wp_unjudged_reason reason = reason_of(context, one);
        uint32_t *known = &kernels[kernel].part_plus_one;
        if (*known > 0 && reason != WP_UNJUDGED_NO_COST &&
            sums.parts.items[*known - 1].reason == reason)
            sums.parts.items[*known - 1].time_ns += one->share_ns;
        else if (one->share_ns > 0)
            arena->failed |= (*known = add_part(&sums, part_of(all, i, reason)) + 1) == 0;
    }
    for (size_t i = 0; i < sums.parts.count; i++)
        (void)WP_ARENA_PUSH(arena, parts, sums.parts.items[i]);
    wp_unjudged_sums_free(&sums);
}

void wp_carry_unjudged(struct wp_digest_stream *stream, wp_unjudged_parts *parts)
{
    WP_CARRY_ARRAY(stream, parts);
    for (size_t i = 0; i < parts->count; i++) {
        struct wp_unjudged_part *part = &parts->items[i];
        wp_carry_kernel(stream, &part->kernel, false);
        WP_CARRY_BELOW(stream, part->reason, WP_UNJUDGED_REASONS);
        wp_carry_double(stream, &part->time_ns);
        if (part->reason != WP_UNJUDGED_NO_COST)
            continue;
        wp_carry_bool(stream, &part->has_operator);
        wp_carry_text(stream, &part->costless.name);
        wp_require(stream, part->costless.name || stream->lacks_memory);
        wp_carry_text(stream, &part->costless.depends_on);
        wp_carry_bool(stream, &part->costless.is_attention);
        wp_carry_bool(stream, &part->costless.is_rough);
        WP_CARRY_BELOW(stream, part->last, UINT32_MAX);
    }
}

wp_status wp_add_unjudged(struct wp_unjudged_sums *sums, const wp_unjudged_parts *parts,
                          struct wp_error *err)
{
    for (size_t i = 0; i < parts->count; i++) {
        struct wp_unjudged_part part = parts->items[i];
        part.last |= sums->rank_count << 32;
        WP_TRY_ALLOC(add_part(sums, part) != WP_NONE, err);
    }
    sums->rank_count++;
    return WP_OK;
}

void wp_unjudged_sums_free(struct wp_unjudged_sums *sums)
{
    wp_intern_free(&sums->keys);
    free(sums->parts.items);
    *sums = (struct wp_unjudged_sums){0};
}

/* Returns the operator without a cost that has most time, over all its kernels. */
static struct wp_costless longest_costless(const struct wp_rule_context *context,
                                           const wp_unjudged_parts *parts)
{
    struct wp_unjudged_sums operators = {0};
    for (size_t i = 0; i < parts->count && !context->arena->failed; i++) {
        struct wp_unjudged_part part = parts->items[i];
        if (part.reason != WP_UNJUDGED_NO_COST || is_looked_into(context, part.kernel))
            continue;
        part.kernel = 0;
        context->arena->failed |= add_part(&operators, part) == WP_NONE;
    }
    struct wp_unjudged_part longest = {0};
    for (size_t i = 0; i < operators.parts.count; i++) {
        const struct wp_unjudged_part *own = &operators.parts.items[i];
        if (own->time_ns > longest.time_ns ||
            (own->time_ns == longest.time_ns && own->last < longest.last))
            longest = *own;
    }
    wp_unjudged_sums_free(&operators);
    return longest.costless;
}

struct wp_unjudged wp_unjudged_of(const struct wp_rule_context *context,
                                  const struct wp_unjudged_sums *sums)
{
    struct wp_unjudged unjudged = {.costless = longest_costless(context, &sums->parts)};
    enum wp_unjudged_reason without_operators = reason_without_operators(context);
    for (size_t i = 0; i < sums->parts.count; i++) {
        const struct wp_unjudged_part *part = &sums->parts.items[i];
        if (!is_looked_into(context, part->kernel))
            unjudged.time_ns[part->reason == WP_UNJUDGED_NO_COUNTERS ? without_operators
                                                                     : part->reason] +=
                part->time_ns;
    }
    for (uint32_t k = 0; k < context->profile->kernels.keys.count; k++) {
        double time_ns =
            context->claimed_ns ? context->unlisted_ns[k] : context->kernels[k].time_ns;
        if (time_ns > 0 && lacks_counters(context, k))
            unjudged.time_ns[without_operators] += time_ns;
    }
    for (size_t r = 0; r < WP_UNJUDGED_REASONS; r++) {
        unjudged.time_ns[r] /= context->totals.gpu_count;
        unjudged.total_ns += unjudged.time_ns[r];
    }
    return unjudged;
}

static void put_costless(struct wp_finding *finding, const struct wp_costless *costless)
{
    wp_put_text(finding, "costless", costless->name);
    wp_put_flag(finding, "is_attention", costless->is_attention);
    wp_put_flag(finding, "is_rough", costless->is_rough);
    wp_put_text(finding, "depends_on", costless->depends_on);
}

struct wp_finding wp_unjudged_finding(const struct wp_unjudged *unjudged, double window_ns,
                                      const struct wp_host *host, struct wp_arena *arena)
{
    struct wp_finding finding = wp_empty_finding(NULL, WP_NONE, arena);
    enum wp_unjudged_reason reason = 0;
    for (enum wp_unjudged_reason r = 0; r < WP_UNJUDGED_REASONS; r++)
        reason = unjudged->time_ns[r] > unjudged->time_ns[reason] ? r : reason;
    double share = unjudged->time_ns[reason] / window_ns;
    if (!(share >= WP_SHARE(UNJUDGED_PART)))
        return finding;
    wp_put_number(&finding, "unjudged_percent", 100 * WP_MIN(share, 1));
    wp_put_flag(&finding, "is_in_graphs", reason == WP_UNJUDGED_GRAPH);
    wp_put_flag(&finding, "lacks_operators", reason == WP_UNJUDGED_NO_OPERATOR);
    wp_put_flag(&finding, "is_on_nvidia", reason == WP_UNJUDGED_FOREIGN);
    wp_put_flag(&finding, "lacks_shapes", reason == WP_UNJUDGED_NO_SHAPES);
    wp_put_flag(&finding, "lacks_roof", reason == WP_UNJUDGED_NO_ROOF);
    if (reason == WP_UNJUDGED_NO_COST && unjudged->costless.name)
        put_costless(&finding, &unjudged->costless);
    if (host->framework)
        wp_put_flag(&finding, host->framework->flag, true);
    return finding;
}
