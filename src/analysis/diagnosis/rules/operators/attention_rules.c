/* Finds attention that is done as a product, a softmax and another product. */
#include <math.h>

#include "analysis/diagnosis/rules/operators/operator_rules.h"

enum {
    MAX_STEPS = 24, /* from the softmax to a product: scale, mask, casts, dropout and copies */
    MAX_HEAD_SIZE = 1024,
    PADDING = 8, /* Inductor rounds the sizes of a product up to a multiple of this */
};

/* One instance. Its pieces lie from `first` to `last`, with at most other products between. */
struct attention {
    struct wp_piece *first, *softmax, *last;
    const struct wp_operator_form *scores; /* the product that makes them; NULL without shapes */
    bool is_backward, is_math;
};

/* The instances of one finding. Their lengths may differ, as they grow while a model decodes. */
struct subject {
    uint64_t key;
    struct attention worst;
    double worst_ns, forward_count, backward_count;
    bool is_math;
};

struct search {
    struct wp_rule_context *context;
    struct wp_pieces *all;
    double best_gflops[WP_TYPES]; /* of any product in the trace */
    struct wp_intern keys;
    WP_ARRAY(struct subject) subjects;
    wp_piece_runs runs;
};

static const char MATH_BACK_END[] = "aten::_scaled_dot_product_attention_math";

static bool is_product(const struct wp_piece *piece)
{
    return piece->row->work_class == WP_CLASS_MATRIX;
}

static bool is_softmax(const struct wp_piece *piece)
{
    return piece->traits & WP_IS_SOFTMAX ||
           (piece->scope != WP_NONE && piece->row->work_class == WP_CLASS_REDUCTION &&
            strstr(piece->row->name, "::_softmax"));
}

static bool is_near(double size, double other)
{
    return fabs(size - other) < PADDING;
}

/* Returns the next piece in a direction, or NULL where no attention can go on. */
static struct wp_piece *step(const struct search *search, struct wp_piece *from, int direction)
{
    const struct wp_pieces *all = search->all;
    if (direction < 0 ? from == all->items : from + 1 == all->items + all->count)
        return NULL;
    struct wp_piece *next = from + direction;
    enum wp_work_class work_class = next->row->work_class;
    return next->queue == from->queue && !next->is_in_attention &&
                   work_class != WP_CLASS_COMMUNICATION && work_class != WP_CLASS_ATTENTION &&
                   work_class != WP_CLASS_CONVOLUTION && work_class != WP_CLASS_NORM
               ? next
               : NULL;
}

static struct wp_piece *next_product(const struct search *search, struct wp_piece *from,
                                     int direction)
{
    for (int i = 0; from && i < MAX_STEPS; i++) {
        from = step(search, from, direction);
        if (from && is_product(from))
            return from;
    }
    return NULL;
}

/* Tells whether a product takes the scores as one of its operands, in either orientation. */
static bool takes_scores(const struct wp_piece *product, const struct wp_operator_form *scores)
{
    const struct wp_operator_form *form = &product->row->cost.form;
    double other = is_near(form->k, scores->n) ? scores->m : scores->n;
    return form->batch == scores->batch &&
           (is_near(form->k, scores->n) || is_near(form->k, scores->m)) &&
           (is_near(form->m, other) || is_near(form->n, other));
}

/* Looks past one product of another shape, such as that of a relative position's bias. */
static struct wp_piece *next_taker(const struct search *search, struct wp_piece *from,
                                   int direction, const struct wp_operator_form *scores)
{
    for (int i = 0; from && i < 2; i++) {
        from = next_product(search, from, direction);
        if (from && takes_scores(from, scores))
            return from;
    }
    return NULL;
}

static bool is_batched(const struct wp_piece *product)
{
    return product->row->cost.form.batch > 1 || strstr(product->row->name, "bmm");
}

static double elements_of(const struct wp_piece *product)
{
    return product->row->cost.form.m * product->row->cost.form.n;
}

/*
 * A classifier's or a router's softmax follows a product too, but the next one does not give back
 * the width that the first took in, and neither is batched.
 */
static bool match_shapes(const struct search *search, struct attention *found)
{
    const struct wp_operator_form *rows = &found->softmax->row->cost.form;
    for (int i = 0; i < 3 && found->first; i++) {
        const struct wp_operator_form *form = &found->first->row->cost.form;
        if (isnan(rows->n) || is_near(rows->n, form->n))
            break;
        found->first = next_product(search, found->first, -1);
    }
    /* A compiled softmax has no sizes, and either of the two products before it may be the last. */
    struct wp_piece *other = found->first && found->is_backward && isnan(rows->n)
                                 ? next_product(search, found->first, -1)
                                 : NULL;
    if (other && is_batched(other) && elements_of(other) > elements_of(found->first) &&
        takes_scores(found->first, &other->row->cost.form))
        found->first = other;
    if (!found->first || !wp_has_exact_cost(found->first))
        return false;
    const struct wp_operator_form *scores = found->scores = &found->first->row->cost.form;
    found->last = next_taker(search, found->softmax, 1, scores);
    if (!found->last || scores->k > MAX_HEAD_SIZE ||
        (!isnan(rows->n) && !is_near(rows->n, scores->n)))
        return false;
    if (!is_batched(found->first) &&
        (scores->m != scores->n || found->last->row->cost.form.n != scores->k))
        return false;
    if (found->is_backward) {
        struct wp_piece *before = next_product(search, found->first, -1);
        struct wp_piece *after = next_product(search, found->last, 1);
        found->first = before && takes_scores(before, scores) ? before : found->first;
        found->last = after && takes_scores(after, scores) ? after : found->last;
    }
    return true;
}

/* The scores are the largest tensor, so their softmax takes about as long as the products. */
static bool match_names(const struct search *search, struct attention *found)
{
    found->last = next_product(search, found->softmax, 1);
    if (!found->last)
        return false;
    if (found->first->scope != WP_NONE || found->last->scope != WP_NONE)
        return is_batched(found->first) && is_batched(found->last);
    return found->softmax->time_ns >= WP_NS(SHORT_KERNEL) &&
           found->softmax->time_ns >=
               WP_SHARE(SOFTMAX_SHARE) * (found->first->time_ns + found->last->time_ns);
}

/* The math back end also scales and widens the inputs, and narrows the result. */
static void take_math_back_end(const struct search *search, struct attention *found)
{
    struct wp_piece **ends[] = {&found->first, &found->last};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < MAX_STEPS; i++) {
            struct wp_piece *next = step(search, *ends[side], side ? 1 : -1);
            if (!next || is_product(next) || !wp_is_inside(search->all, next, MATH_BACK_END))
                break;
            *ends[side] = next;
        }
    }
}

static bool is_member(const struct attention *found, const struct wp_piece *piece)
{
    return !is_product(piece) || !found->scores || &piece->row->cost.form == found->scores ||
           takes_scores(piece, found->scores);
}

/* A fused kernel does the products, and moves only their other operands. */
static double fused_ns_of(const struct search *search, const struct attention *found)
{
    const struct wp_peaks *peaks = &search->all->operators->peaks;
    double products_ns = 0;
    double compute_ns = 0;
    double bytes = 0;
    for (const struct wp_piece *one = found->first; one <= found->last; one++) {
        if (!is_product(one) || !is_member(found, one))
            continue;
        products_ns += one->share_ns;
        if (!found->scores)
            continue;
        enum wp_number_type type = one->row->cost.type;
        enum wp_arithmetic arithmetic = one->row->rates.arithmetic;
        double gflops =
            arithmetic < WP_ARITHMETICS ? peaks->arithmetic[arithmetic].attainable : NAN;
        compute_ns += one->flops / (isnan(gflops) ? search->best_gflops[type] : gflops);
        bytes += one->bytes -
                 found->scores->batch * found->scores->m * found->scores->n * wp_type_size(type);
    }
    if (!found->scores)
        return products_ns;
    /* Going backward it works the scores out again, which is a fifth product. */
    compute_ns *= (found->is_backward ? 1.25 : 1) / WP_SHARE(FUSED_RATE);
    return fmin(products_ns,
                fmax(compute_ns, bytes / peaks->memory.attainable) + WP_NS(LAUNCH_LATENCY));
}

static uint32_t subject_of(struct search *search, const struct attention *found)
{
    const double key[] = {found->scores ? found->scores->batch : 0,
                          found->scores ? found->scores->k : 0};
    uint32_t subject = wp_intern_add(&search->keys, WP_BYTES_OF(key));
    search->context->arena->failed |= subject == WP_NONE;
    return subject == search->subjects.count &&
                   !WP_ARENA_PUSH(search->context->arena, &search->subjects,
                                  (struct subject){.key = wp_hash(WP_BYTES_OF(key))})
               ? WP_NONE
               : subject;
}

static void take_attention(struct search *search, const struct attention *found)
{
    uint32_t number = subject_of(search, found);
    if (number >= search->subjects.count)
        return;
    double total_ns = 0;
    for (const struct wp_piece *one = found->first; one <= found->last; one++)
        total_ns += is_member(found, one) ? one->share_ns : 0;
    double saved = total_ns > 0 ? 1 - fused_ns_of(search, found) / total_ns : 0;
    for (struct wp_piece *one = found->first; one <= found->last; one++) {
        if (!is_member(found, one))
            continue;
        one->is_in_attention = true;
        one->subject = number;
        one->saving_ns = saved * one->share_ns;
        one->saves_launch = one != found->first;
    }
    wp_keep_run(search->context, &search->runs,
                (struct wp_piece_run){found->first, found->last, number});
    struct subject *subject = &search->subjects.items[number];
    *(found->is_backward ? &subject->backward_count : &subject->forward_count) +=
        found->softmax->calls;
    subject->is_math |= found->is_math;
    /* The forward softmax is the one that the user wrote. */
    double weight_ns = found->is_backward ? 0 : total_ns;
    if (!subject->worst.softmax || weight_ns > subject->worst_ns) {
        subject->worst = *found;
        subject->worst_ns = weight_ns;
    }
}

static void look_around(struct search *search, struct wp_piece *softmax)
{
    struct attention found = {.first = next_product(search, softmax, -1),
                              .softmax = softmax,
                              .is_backward = strcasestr(softmax->row->name, "backward") != NULL,
                              .is_math = wp_is_inside(search->all, softmax, MATH_BACK_END)};
    if (!found.first || !(found.first->row->input_dims ? match_shapes(search, &found)
                                                       : match_names(search, &found)))
        return;
    if (found.is_math)
        take_math_back_end(search, &found);
    take_attention(search, &found);
}

static void report(const struct search *search, size_t number, const struct wp_gain *gain)
{
    struct wp_rule_context *context = search->context;
    const struct subject *subject = &search->subjects.items[number];
    const struct wp_operator_form *scores = subject->worst.scores;
    struct wp_finding *finding =
        wp_add_gain(context, (struct wp_gain_subject){subject->key, WP_SHARE(LEAST_PART)}, gain,
                    subject->worst.softmax);
    wp_mark_runs(context, &search->runs, number, finding);
    finding->is_estimate = true;
    finding->is_hint = !scores;
    wp_put_sum(finding, "calls", WP_WHOLE_PER_GPU,
               fmax(subject->forward_count, subject->backward_count));
    wp_put_sum(finding, "fused_ns", WP_PER_GPU, gain->time_ns - gain->gpu_ns);
    wp_put_flag(finding, "has_backward", subject->backward_count > 0);
    wp_put_flag(finding, "is_math", subject->is_math);
    if (!scores)
        return;
    wp_put_number(finding, "batch", scores->batch);
    wp_put_number(finding, "queries", scores->m);
    wp_put_number(finding, "keys", scores->n);
    wp_put_number(finding, "head_size", scores->k);
}

void wp_check_attention(struct wp_rule_context *context)
{
    struct wp_pieces *all = &context->pieces;
    struct search search = {context, all, .keys = {.slots = NULL}};
    for (const struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        double *best = &search.best_gflops[one->row->cost.type];
        if (is_product(one) && wp_has_exact_cost(one))
            *best = fmax(*best, one->row->rates.gflops);
    }
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++)
        if (is_softmax(one) && !one->is_in_attention)
            look_around(&search, one);
    wp_intern_free(&search.keys);
    struct wp_gain *gains = WP_NEW(context->arena, struct wp_gain, search.subjects.count);
    if (context->arena->failed)
        return;
    wp_settle_savings(all, 0, gains);
    for (size_t s = 0; s < search.subjects.count; s++)
        if (wp_is_worth_naming(context, &gains[s]))
            report(&search, s, &gains[s]);
}
