/* Finds traffic that need not be: small operators in a row, and copies that change no value. */
#include <math.h>

#include "analysis/diagnosis/rules/operators/operator_rules.h"
#include "analysis/operators/shape_text.h"
#include "base/buffer.h"

enum {
    MAX_FUSED = 16, /* operators that one kernel is taken to replace */
    MAX_NAMED = 8,
    LOOK_AHEAD = 3, /* from a weight's cast to its product: the casts of the bias and the input */
};

struct chain {
    struct wp_piece *first, *end;
    bool is_optimizer;
};

/* The chains that have the same operators in the same order. */
struct pattern {
    uint64_t key;
    struct chain longest;
    double longest_ns, count;
};

/* What is worked out once for each row. */
struct row_facts {
    double elements; /* of its largest input; 0 if not known */
    uint64_t name_hash;
    bool can_be_fused;
};

struct search {
    struct wp_rule_context *context;
    struct wp_pieces *all;
    const struct row_facts *rows;
    struct wp_intern keys;
    WP_ARRAY(struct pattern) patterns;
    wp_piece_runs runs;
    double saving_ns; /* of all subjects, once they are settled */
};

static bool can_be_fused(const struct wp_operator_row *row)
{
    return row->work_class >= WP_CLASS_REDUCTION && row->work_class <= WP_CLASS_COPY &&
           row->cost.kind != WP_KIND_LOOKUP && row->cost.kind != WP_KIND_FUSED &&
           !strstr(row->name, "_fused_") && !strstr(row->name, "Fused") &&
           !strstr(row->name, "pool");
}

/* Returns NULL if memory runs out. */
static const struct row_facts *study_rows(struct wp_rule_context *context)
{
    const struct wp_operators *operators = context->pieces.operators;
    struct row_facts *facts = WP_NEW(context->arena, struct row_facts, operators->count);
    for (size_t r = 0; facts && r < operators->count; r++) {
        const struct wp_operator_row *row = &operators->rows[r];
        facts[r] = (struct row_facts){wp_largest_input(row->input_dims).elements,
                                      wp_hash(wp_span_of(row->name)), can_be_fused(row)};
    }
    return facts;
}

static const struct row_facts *facts_of(const struct search *search, const struct wp_piece *piece)
{
    return &search->rows[piece->row - search->all->operators->rows];
}

static double elements_of(const struct search *search, const struct wp_piece *piece)
{
    return facts_of(search, piece)->elements;
}

/* Tells whether it is one small step of eager PyTorch, such as a compiler fuses. */
static bool is_link(const struct search *search, const struct wp_piece *piece)
{
    return piece->traits & WP_IS_EAGER && !piece->is_in_attention &&
           facts_of(search, piece)->can_be_fused;
}

static bool only_moves(const struct wp_piece *piece)
{
    return piece->row->work_class == WP_CLASS_COPY;
}

/* A tensor that is reduced, split or broadcast has a whole part of the elements. */
static bool are_related(double elements, double other)
{
    return elements == 0 || other == 0 || fmod(fmax(elements, other), fmin(elements, other)) == 0;
}

/*
 * Takes each stretch of operators on related tensors to become one kernel, which lasts as long as
 * the longest of them. An operator that repeats itself works on another tensor.
 */
static void fuse(const struct search *search, struct chain chain)
{
    for (struct wp_piece *first = chain.first, *end; first < chain.end; first = end) {
        struct wp_piece *longest = first;
        for (end = first + 1;
             end < chain.end && end - first < MAX_FUSED && end->row != end[-1].row &&
             are_related(elements_of(search, longest), elements_of(search, end));
             end++)
            longest = end->share_ns > longest->share_ns ? end : longest;
        for (struct wp_piece *one = first; one < end; one++) {
            one->saves_launch = one != longest;
            one->saving_ns = one->saves_launch ? one->share_ns : 0;
        }
    }
}

static void fuse_optimizer(struct chain chain)
{
    for (struct wp_piece *one = chain.first; one < chain.end; one++) {
        one->saves_launch = one != chain.first;
        one->saving_ns = (1 - WP_SHARE(FUSED_OPTIMIZER)) * one->share_ns;
    }
}

/* All of an optimizer's chains are one pattern. */
static uint32_t pattern_of(struct search *search, struct chain chain)
{
    uint64_t key = 0;
    for (const struct wp_piece *one = chain.first; !chain.is_optimizer && one < chain.end; one++)
        key = key * 31 + facts_of(search, one)->name_hash;
    uint32_t pattern = wp_intern_add(&search->keys, WP_BYTES_OF(key));
    search->context->arena->failed |= pattern == WP_NONE;
    if (pattern == search->patterns.count)
        (void)WP_ARENA_PUSH(search->context->arena, &search->patterns,
                            (struct pattern){.key = key});
    return pattern;
}

static bool is_worth_fusing(struct chain chain)
{
    const char *first_name = NULL;
    bool differ = false;
    for (const struct wp_piece *one = chain.first; one < chain.end; one++) {
        if (only_moves(one))
            continue;
        first_name = first_name ? first_name : one->row->name;
        differ = differ || strcmp(first_name, one->row->name) != 0;
    }
    return differ && (double)(chain.end - chain.first) >= WP_LIMIT(CHAIN_LENGTH);
}

static void take_chain(struct search *search, struct chain chain)
{
    /* A plain copy at either end serves the operator beside the chain. */
    while (chain.first < chain.end && chain.first->row->cost.kind == WP_KIND_COPY)
        chain.first++;
    while (chain.first < chain.end && (chain.end[-1].row->cost.kind == WP_KIND_COPY ||
                                       chain.end[-1].row->cost.kind == WP_KIND_FILL))
        chain.end--;
    if (!is_worth_fusing(chain))
        return;
    uint32_t number = pattern_of(search, chain);
    if (number >= search->patterns.count)
        return;
    if (chain.is_optimizer)
        fuse_optimizer(chain);
    else
        fuse(search, chain);
    double total_ns = 0;
    for (struct wp_piece *one = chain.first; one < chain.end; one++) {
        one->subject = number;
        total_ns += one->share_ns;
    }
    struct pattern *pattern = &search->patterns.items[number];
    wp_keep_run(search->context, &search->runs,
                (struct wp_piece_run){chain.first, chain.end - 1, number});
    pattern->count += chain.first->calls;
    if (total_ns >= pattern->longest_ns) {
        pattern->longest = chain;
        pattern->longest_ns = total_ns;
    }
}

static const char *short_name(const struct wp_piece *piece)
{
    struct wp_span name = wp_span_of(piece->row->name);
    (void)wp_span_take_prefix(&name, "aten::");
    return piece->row->cost.kind == WP_KIND_CAST ? "to" : name.data;
}

/* Lists the first few different operators. Returns NULL for kernels that have none. */
static const char *list_names(struct chain chain, struct wp_arena *arena)
{
    const char *names[MAX_NAMED];
    wp_strings seen = {names, 0, MAX_NAMED};
    struct wp_buffer text = {0};
    for (const struct wp_piece *one = chain.first; one < chain.end; one++) {
        if (one->scope == WP_NONE || wp_strings_have(&seen, short_name(one)))
            continue;
        wp_buffer_join(&text, ", ", seen.count < MAX_NAMED ? short_name(one) : "…");
        if (seen.count == MAX_NAMED)
            break;
        names[seen.count++] = short_name(one);
    }
    return seen.count ? wp_arena_take(arena, &text) : NULL;
}

static bool has_operator(struct chain chain, const char *word)
{
    for (const struct wp_piece *one = chain.first; one < chain.end; one++)
        if (strstr(one->row->name, word))
            return true;
    return false;
}

/* PyTorch records no sizes for a list of tensors. */
static void put_shape(const struct wp_rule_context *context, struct wp_finding *finding,
                      const struct wp_operator_row *row)
{
    struct wp_input_size input = wp_largest_input(row->input_dims);
    if (input.dimensions > 0)
        wp_put_text(finding, "shape", wp_arena_text(context->arena, input.text));
}

/* The subjects of either rule are too small one by one, and must reach a threshold together. */
static void settle(struct search *search, struct wp_gain *gains, size_t count)
{
    wp_settle_savings(search->all, wp_operator_leniency(search->context) * WP_SHARE(CHAIN_SHARE),
                      gains);
    for (size_t i = 0; i < count; i++)
        search->saving_ns += gains[i].gpu_ns;
}

static struct wp_finding *add_part(const struct search *search, uint64_t key,
                                   const struct wp_gain *gain, const struct wp_piece *shown)
{
    struct wp_finding *finding = wp_add_gain(
        search->context, (struct wp_gain_subject){key, WP_SHARE(LEAST_PART)}, gain, shown);
    wp_set_bar(finding, 0, search->saving_ns, WP_SHARE(CHAIN_SHARE) * search->all->share_ns);
    return finding;
}

static void report_chain(const struct search *search, const struct pattern *pattern,
                         const struct wp_gain *gain)
{
    struct wp_rule_context *context = search->context;
    struct chain chain = pattern->longest;
    const struct wp_piece *shown = chain.first;
    /* The first is often the residual's addition, which stands in another module. */
    for (const struct wp_piece *one = chain.first; one < chain.end; one++)
        if (only_moves(shown) || (!only_moves(one) && one->share_ns > shown->share_ns))
            shown = one;
    struct wp_finding *finding = add_part(search, pattern->key, gain, shown);
    wp_mark_runs(context, &search->runs, (size_t)(pattern - search->patterns.items), finding);
    finding->is_estimate = true;
    finding->is_hint = !shown->row->input_dims && !chain.is_optimizer;
    wp_put_number(finding, "operators", (double)(chain.end - chain.first));
    wp_put_sum(finding, "chains", WP_WHOLE_PER_GPU, pattern->count);
    wp_put_text(finding, "names", list_names(chain, context->arena));
    if (!chain.is_optimizer)
        put_shape(context, finding, shown->row);
    wp_put_flag(finding, "is_optimizer", chain.is_optimizer);
    wp_put_flag(finding, "is_foreach", has_operator(chain, "_foreach_"));
    wp_put_flag(finding, "is_rms_norm",
                has_operator(chain, "rsqrt") &&
                    (has_operator(chain, "mean") || has_operator(chain, "Mean")));
    wp_put_flag(finding, "is_rotary",
                has_operator(chain, "neg") &&
                    (has_operator(chain, "::cat") || has_operator(chain, "CatArray")));
    wp_put_flag(finding, "is_gelu", has_operator(chain, "::tanh") && has_operator(chain, "::pow"));
}

static bool is_of_optimizer(const struct search *search, const struct wp_piece *piece)
{
    const struct wp_idle_parts *idle = search->context->totals.idle;
    return wp_is_inside(search->all, piece, "Optimizer.step#") &&
           !(idle && idle->threads.is_in_closure[piece->scope]);
}

void wp_check_chains(struct wp_rule_context *context)
{
    struct wp_pieces *all = &context->pieces;
    struct search search = {context, all, .rows = study_rows(context)};
    struct wp_piece *end = all->items + all->count;
    for (struct wp_piece *first = all->items; search.rows && first < end;) {
        struct chain chain = {first, first + 1, false};
        if (is_link(&search, first)) {
            chain.is_optimizer = is_of_optimizer(&search, first);
            while (chain.end < end && is_link(&search, chain.end) &&
                   chain.end->queue == first->queue &&
                   (chain.is_optimizer || !chain.end->starts_run) &&
                   is_of_optimizer(&search, chain.end) == chain.is_optimizer)
                chain.end++;
            take_chain(&search, chain);
        }
        first = chain.end;
    }
    wp_intern_free(&search.keys);
    struct wp_gain *gains = WP_NEW(context->arena, struct wp_gain, search.patterns.count);
    if (context->arena->failed)
        return;
    settle(&search, gains, search.patterns.count);
    for (size_t p = 0; p < search.patterns.count; p++)
        if (wp_is_worth_naming(context, &gains[p]))
            report_chain(&search, &search.patterns.items[p], &gains[p]);
}

enum copy_kind {
    WEIGHT_CAST,
    CAST,
    REORDERING,
    JOIN,
    LAYOUT,
    COPY_KINDS
};

/* Tells whether a cast makes the second operand of a product or a convolution that follows it. */
static bool casts_weight(const struct search *search, const struct wp_piece *cast)
{
    const struct wp_piece *end = search->all->items + search->all->count;
    for (const struct wp_piece *next = cast + 1; next < end && next <= cast + LOOK_AHEAD; next++) {
        const struct wp_cost *cost = &next->row->cost;
        if (wp_class_uses_matrix_cores(cost->work_class))
            return !(cost->form.batch > 1) &&
                   cost->form.n * cost->form.k == elements_of(search, cast) &&
                   wp_largest_input(cast->row->input_dims).dimensions != 3;
    }
    return false;
}

/* Returns COPY_KINDS for a piece that is no copy, or whose copying is its purpose. */
static enum copy_kind copy_kind_of(const struct search *search, const struct wp_piece *piece)
{
    const struct wp_operator_row *row = piece->row;
    if (piece->is_claimed || row->part == WP_PART_HOST_COPY)
        return COPY_KINDS;
    if (piece->layout_ns > 0 &&
        (row->work_class == WP_CLASS_CONVOLUTION || piece->scope == WP_NONE))
        return LAYOUT;
    if (row->cost.kind == WP_KIND_CAST)
        return casts_weight(search, piece) ? WEIGHT_CAST : CAST;
    if (row->cost.kind == WP_KIND_JOIN)
        return JOIN;
    if (row->cost.kind != WP_KIND_COPY)
        return COPY_KINDS;
    if (wp_is_inside(search->all, piece, "aten::clone"))
        return REORDERING;
    return wp_is_inside(search->all, piece, "aten::_to_copy") ? CAST : COPY_KINDS;
}

static void report_copies(const struct search *search, enum copy_kind kind,
                          const struct wp_gain *gain)
{
    struct wp_rule_context *context = search->context;
    const struct wp_operator_row *row = gain->worst->row;
    struct wp_gain own = *gain;
    own.time_ns = gain->gpu_ns;
    struct wp_finding *finding = add_part(search, kind, &own, gain->worst);
    wp_put_flag(finding, "is_weight_cast", kind == WEIGHT_CAST);
    wp_put_flag(finding, "is_cast", kind == CAST);
    wp_put_flag(finding, "is_join", kind == JOIN);
    wp_put_flag(finding, "is_layout", kind == LAYOUT);
    wp_put_sum(finding, "calls", WP_WHOLE_PER_GPU, gain->calls);
    put_shape(context, finding, row);
    if (row->cost.kind == WP_KIND_CAST) {
        wp_put_text(finding, "from_type", wp_type_name(row->cost.type));
        wp_put_text(finding, "to_type", wp_type_name(row->cost.result_type));
    }
    wp_put_flag(finding, "is_in_matmul",
                wp_is_inside(&context->pieces, gain->worst, "aten::matmul"));
}

void wp_check_needless_copies(struct wp_rule_context *context)
{
    struct wp_pieces *all = &context->pieces;
    struct search search = {context, all, .rows = study_rows(context)};
    struct wp_gain gains[COPY_KINDS] = {0};
    for (size_t i = 0; search.rows && i < all->count; i++) {
        struct wp_piece *one = &all->items[i];
        enum copy_kind kind = copy_kind_of(&search, one);
        if (kind == COPY_KINDS)
            continue;
        one->subject = kind;
        one->saving_ns = kind == LAYOUT ? one->layout_ns : one->share_ns;
        one->saves_launch = kind != LAYOUT;
    }
    settle(&search, gains, COPY_KINDS);
    for (enum copy_kind kind = 0; kind < COPY_KINDS; kind++)
        if (wp_is_worth_naming(context, &gains[kind]))
            report_copies(&search, kind, &gains[kind]);
}
