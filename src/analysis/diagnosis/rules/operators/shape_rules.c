/* Holds each operator and shape against the best like one in the trace, or against its roof. */
#include <math.h>

#include "analysis/diagnosis/rules/operators/operator_rules.h"
#include "analysis/operators/shape_text.h"

/* Operators of one sort can be expected to run alike. */
enum sort {
    DENSE_PRODUCT,
    SKINNY_PRODUCT, /* a few rows against large weights, as in decoding */
    OTHER_PRODUCT,  /* bound by memory too */
    FUSED,          /* attention, convolution and experts, which do more than multiply */
    STREAM,         /* all that only moves bytes */
};

/* The steady calls of one row. */
struct measure {
    const struct wp_piece *first; /* NULL if it has none that can be judged */
    enum sort sort;
    bool is_by_flops; /* its work is counted in FLOPs, and else in bytes */
    bool is_most;     /* it may have done less than that work, and so be slower still */
    bool is_in_attention;
    bool is_against_narrow; /* its yardstick is the roof of 16 bits, though it is in FP32 */
    double calls, work, other_work;
    double time_ns, share_ns;    /* both without changes of layout */
    double alone_work, alone_ns; /* of the calls with no kernel beside them */
    uint32_t likeness, family;
    uint64_t family_key;

    double rate, yardstick;     /* in work for a nanosecond */
    const struct measure *peer; /* which has that rate; NULL for the roof */
    double saving_ns;           /* 0 unless it is slow */
    double fair_ns, slow_ns;    /* it is slow if the first is under the second */
    bool is_far_off;
};

/* The rows of one finding: one operator on one set of weights, with any number of tokens. */
struct family {
    const struct measure *worst;
    double saving_ns, shapes;
    bool is_tentative; /* its rows are only nearly slow, on one of several ranks */
};

struct judging {
    struct wp_rule_context *context;
    struct wp_pieces *all;
    const struct wp_peaks *peaks;
    struct measure *measures;     /* by row */
    const struct measure **best;  /* by likeness */
    const struct measure *narrow; /* the best dense product in 16 bits */
    struct family *families;
    double wide_ns; /* in dense products of FP32 */
    double mild_ns; /* what the rows that are not far off could save */
};

/* Returns the attainable GFLOP/s, or NaN. */
static double arithmetic_roof(const struct judging *judging, const struct wp_operator_row *row)
{
    enum wp_arithmetic arithmetic = row->rates.arithmetic;
    return arithmetic < WP_ARITHMETICS ? judging->peaks->arithmetic[arithmetic].attainable : NAN;
}

static bool has_most_cost(const struct wp_piece *piece)
{
    const struct wp_cost *cost = &piece->row->cost;
    return piece->row->part == WP_PART_WORK && wp_cost_has_model(cost) && cost->model &&
           cost->model->is_most && piece->bytes > 0;
}

static void classify(const struct judging *judging, const struct wp_piece *piece,
                     struct measure *measure)
{
    const struct wp_operator_row *row = piece->row;
    const struct wp_operator_form *form = &row->cost.form;
    double ridge = arithmetic_roof(judging, row) / judging->peaks->memory.attainable;
    measure->first = piece;
    measure->is_most = has_most_cost(piece);
    bool is_product = row->work_class == WP_CLASS_MATRIX && !measure->is_most;
    ridge *= is_product ? 1 : WP_SHARE(FUSED_RATE);
    measure->is_by_flops =
        wp_class_uses_matrix_cores(row->work_class) &&
        piece->flops / piece->bytes > (isnan(ridge) ? WP_LIMIT(USUAL_RIDGE) : ridge);
    if (!is_product)
        measure->sort = wp_class_uses_matrix_cores(row->work_class) ? FUSED : STREAM;
    else if (measure->is_by_flops)
        measure->sort = DENSE_PRODUCT;
    else if (!(form->batch > 1) && form->m <= WP_LIMIT(SKINNY_ROWS) &&
             fmin(form->n, form->k) > WP_LIMIT(SKINNY_ROWS))
        measure->sort = SKINNY_PRODUCT;
    else
        measure->sort = OTHER_PRODUCT;
}

static struct measure *measure_of(const struct judging *judging, const struct wp_piece *piece)
{
    return &judging->measures[piece->row - judging->all->operators->rows];
}

static bool can_judge(const struct wp_piece *piece)
{
    const struct wp_operator_row *row = piece->row;
    return (wp_has_exact_cost(piece) || has_most_cost(piece)) &&
           row->rates.unrated != WP_UNRATED_IMPOSSIBLE &&
           row->work_class != WP_CLASS_COMMUNICATION && piece->share_ns > piece->layout_ns &&
           (piece->flops > 0 || !wp_class_uses_matrix_cores(row->work_class));
}

/* The products of an unfused attention stay, since a slow one is worth knowing of by itself. */
static bool is_taken(const struct wp_piece *piece)
{
    return piece->is_claimed && piece->saving_ns > 0 &&
           !wp_class_uses_matrix_cores(piece->row->work_class);
}

static double work_of(const struct measure *measure, const struct wp_piece *piece)
{
    return measure->is_by_flops ? piece->flops : piece->bytes;
}

static void take_piece(const struct judging *judging, const struct wp_piece *piece)
{
    struct measure *measure = measure_of(judging, piece);
    if (!measure->first)
        classify(judging, piece, measure);
    double work = work_of(measure, piece);
    double own = 1 - piece->layout_ns / piece->share_ns;
    measure->is_in_attention |= piece->is_in_attention;
    measure->calls += piece->calls;
    measure->work += work;
    measure->other_work += fmax(measure->is_by_flops ? piece->bytes : piece->flops, 0);
    measure->time_ns += own * piece->time_ns;
    measure->share_ns += own * piece->share_ns;
    if (piece->share_ns >= WP_SHARE(ALONE) * piece->time_ns) {
        measure->alone_work += work;
        measure->alone_ns += own * piece->time_ns;
    }
}

static uint32_t number_key(const struct judging *judging, struct wp_intern *keys,
                           struct wp_span key)
{
    uint32_t number = wp_intern_add(keys, key);
    judging->context->arena->failed |= number == WP_NONE;
    return number == WP_NONE ? 0 : number;
}

static uint64_t size_key(double size)
{
    return size >= 0 && size < 1e18 ? (uint64_t)size : 0;
}

static void group(const struct judging *judging, struct measure *measure, struct wp_intern keys[2])
{
    const struct wp_operator_row *row = measure->first->row;
    const struct wp_operator_form *form = &row->cost.form;
    uint64_t name = wp_hash(wp_span_of(row->name));
    bool is_fused = measure->sort == FUSED;
    const uint64_t likeness[] = {measure->sort == OTHER_PRODUCT ? SKINNY_PRODUCT : measure->sort,
                                 measure->is_by_flops ? row->rates.arithmetic + 1U : 0,
                                 is_fused ? name : 0, is_fused ? size_key(form->head_size) : 0,
                                 is_fused && form->is_causal};
    const uint64_t family[] = {name,
                               row->work_class,
                               row->cost.type,
                               size_key(form->n),
                               size_key(form->k),
                               size_key(form->head_size)};
    measure->likeness = number_key(judging, &keys[0], WP_BYTES_OF(likeness));
    measure->family = number_key(judging, &keys[1], WP_BYTES_OF(family));
    measure->family_key = wp_hash(WP_BYTES_OF(family));
}

/* The rate that a row has shown, with no allowance for the kernels beside it. */
static double shown_rate(const struct measure *measure)
{
    return measure->alone_ns > 0 ? measure->alone_work / measure->alone_ns
                                 : measure->work / measure->time_ns;
}

static void offer(const struct measure **best, const struct measure *measure)
{
    if (!measure->is_most && measure->time_ns >= WP_NS(YARDSTICK) * measure->calls &&
        (!*best || shown_rate(measure) > shown_rate(*best)))
        *best = measure;
}

/* Under this share of the roof's rate, a row is slow. */
static double least_of_roof(enum sort sort)
{
    if (sort == SKINNY_PRODUCT)
        return WP_SHARE(SLOW_SKINNY);
    return sort == FUSED || sort == STREAM ? WP_SHARE(SLOW_OTHER) : WP_SHARE(FAR_OFF);
}

/*
 * A product with fewer large tiles than the GPU has units must use small ones, which are less
 * efficient. Returns the share of a large product's rate that good libraries then keep. The fourth
 * root is a rule of thumb: it gives a half for a sixteenth of the tiles.
 */
static double tile_efficiency(const struct judging *judging, const struct measure *measure)
{
    const struct wp_operator_form *form = &measure->first->row->cost.form;
    const struct wp_device *device = judging->context->device;
    double tiles = fmax(form->batch, 1) * form->m * form->n / pow(WP_LIMIT(LARGE_TILE), 2);
    return device->are_units_known ? pow(fmin(tiles / device->units, 1), 0.25) : 1;
}

static double least_of_peer(const struct judging *judging, const struct measure *measure)
{
    double kept = tile_efficiency(judging, measure) / tile_efficiency(judging, measure->peer);
    return fmax(WP_SHARE(SLOW_PRODUCT) * fmin(kept, 1), WP_SHARE(FAR_OFF));
}

/* Sets the yardstick, which may be NaN. Returns the share of it under which the row is slow. */
static double choose_yardstick(const struct judging *judging, struct measure *measure)
{
    const struct wp_operator_row *row = measure->first->row;
    bool is_dense = measure->sort == DENSE_PRODUCT;
    double roof =
        measure->is_by_flops ? arithmetic_roof(judging, row) : judging->peaks->memory.attainable;
    roof *= measure->sort == FUSED && measure->is_by_flops ? WP_SHARE(FUSED_RATE) : 1;
    double least = least_of_roof(measure->sort);
    const struct measure *peer = measure->is_most ? NULL : judging->best[measure->likeness];
    /* With no roof, nothing shows whether the best is good. */
    if (peer == measure && isnan(roof))
        peer = NULL;
    /* In a model that runs in 16 bits, this product was left out. */
    if (is_dense && row->cost.type == WP_TYPE_FP32 && judging->narrow &&
        shown_rate(judging->narrow) > roof) {
        measure->peer = judging->narrow;
        measure->yardstick = shown_rate(measure->peer);
        return least;
    }
    /* FP32 may be what the user needs, so this is said only where it decides the time. */
    double narrow_roof = judging->peaks->arithmetic[WP_IN_BF16].attainable;
    if (is_dense && row->rates.arithmetic == WP_IN_FP32 && narrow_roof > roof &&
        judging->wide_ns >= WP_SHARE(WIDE_PRODUCTS) * judging->context->totals.window_ns) {
        measure->is_against_narrow = true;
        measure->yardstick = narrow_roof;
        return least;
    }
    /* A peer that is slow itself proves nothing, and nor does one whose data lay in a cache. */
    double least_peer = (measure->is_by_flops ? WP_SHARE(FAR_OFF) : WP_SHARE(SLOW_SKINNY)) * roof;
    if (!peer || shown_rate(peer) < least_peer ||
        (!measure->is_by_flops && shown_rate(peer) > roof)) {
        measure->yardstick = roof;
        return least;
    }
    measure->peer = peer;
    measure->yardstick = shown_rate(peer);
    return is_dense ? least_of_peer(judging, measure) : least;
}

static double target_ns(const struct measure *measure, double work, double calls)
{
    /* Experts and paged attention take several kernels for a call. */
    double latency_ns = measure->is_most ? WP_NS(SMALL_CALL) : WP_NS(LAUNCH_LATENCY);
    return work / measure->yardstick + calls * latency_ns;
}

static void judge(const struct judging *judging, struct measure *measure)
{
    double least = choose_yardstick(judging, measure);
    if (isnan(measure->yardstick))
        return;
    measure->rate = fmax(measure->work / measure->share_ns, shown_rate(measure));
    /* Near the ridge, arithmetic and traffic do not hide each other fully. */
    double other_ns = measure->other_work / (measure->is_by_flops
                                                 ? judging->peaks->memory.attainable
                                                 : arithmetic_roof(judging, measure->first->row));
    double taken_ns = measure->work / measure->rate;
    if (taken_ns < WP_NS(SMALL_CALL) * measure->calls)
        return;
    measure->fair_ns = hypot(target_ns(measure, measure->work, measure->calls), fmax(other_ns, 0));
    measure->slow_ns =
        (measure->is_in_attention ? fmin(least, WP_SHARE(SLOW_IN_ATTENTION)) : least) * taken_ns;
    measure->is_far_off = measure->fair_ns < WP_SHARE(FAR_OFF) * taken_ns;
}

/*
 * Counts a row that is slow. Other ranks may find a row slow that is only nearly so here, so that
 * is offered too if its family has no slow one.
 */
static void count_if_slow(struct judging *judging, struct measure *measure, bool is_tentative)
{
    struct family *family = &judging->families[measure->family];
    double leniency = is_tentative ? wp_operator_leniency(judging->context) : 1;
    if (!(leniency * measure->fair_ns < measure->slow_ns) ||
        (is_tentative && family->worst && !family->is_tentative))
        return;
    measure->saving_ns =
        measure->work / measure->rate - target_ns(measure, measure->work, measure->calls);
    family->is_tentative = is_tentative;
    family->saving_ns += measure->saving_ns;
    family->shapes++;
    judging->mild_ns += measure->is_far_off || is_tentative ? 0 : measure->saving_ns;
    if (!family->worst || measure->saving_ns > family->worst->saving_ns)
        family->worst = measure;
}

static double mild_ns_with(const struct judging *judging, const struct family *family)
{
    return judging->mild_ns + (family->is_tentative ? family->saving_ns : 0);
}

static bool is_odd(double size)
{
    return size > WP_LIMIT(SKINNY_ROWS) && fmod(size, WP_LIMIT(ALIGNED_SIZE)) != 0;
}

/* Adds what may be the reason. The templates take the first that holds. */
static void put_product_traits(const struct judging *judging, const struct measure *measure,
                               struct wp_finding *finding)
{
    const struct wp_operator_form *form = &measure->first->row->cost.form;
    const struct wp_device *device = judging->context->device;
    const struct wp_launch_config *launch = wp_launch_of(judging->all, measure->first);
    wp_put_flag(finding, "is_product", true);
    wp_put_flag(finding, "is_skinny", measure->sort == SKINNY_PRODUCT);
    wp_put_flag(finding, "is_tiny_batch",
                form->batch > 1 && fmax(form->m, form->n) <= WP_LIMIT(SKINNY_ROWS));
    if (is_odd(form->n) || is_odd(form->k)) {
        double size = is_odd(form->n) ? form->n : form->k;
        wp_put_number(finding, "odd_size", size);
        wp_put_number(finding, "padded_size", 64 * ceil(size / 64));
    }
    if (launch->grid == WP_NO_GRID || launch->workgroup == WP_NONE || launch->workgroup == 0)
        return;
    double tiles = ceil((double)launch->grid / launch->workgroup);
    if (device->are_units_known && tiles < (1 - WP_SHARE(LIBRARY_IDLE)) * device->units) {
        wp_put_number(finding, "tiles", tiles);
        wp_put_number(finding, "units", device->units);
    }
}

/* In a job, each is the mean of the ranks that show the same shape. */
static void put_rates(const struct measure *measure, const char *shape, const char *peer_shape,
                      struct wp_finding *finding)
{
    if (measure->is_by_flops) {
        wp_put_ratio(finding, "tflops", shape, measure->rate, 1000);
        wp_put_ratio(finding, "yardstick_tflops", peer_shape, measure->yardstick, 1000);
    } else {
        wp_put_ratio(finding, "rate_gbs", shape, measure->rate, 1);
        wp_put_ratio(finding, "yardstick_gbs", peer_shape, measure->yardstick, 1);
    }
}

static void report(const struct judging *judging, const struct family *family,
                   const struct wp_gain *gain)
{
    struct wp_rule_context *context = judging->context;
    const struct measure *measure = family->worst;
    const struct wp_operator_row *row = measure->first->row;
    struct wp_finding *finding =
        wp_add_gain(context, (struct wp_gain_subject){measure->family_key, WP_SHARE(WORTH_SHOWING)},
                    gain, measure->first);
    wp_set_bar(finding, 0, measure->slow_ns, measure->fair_ns);
    if (!measure->is_far_off)
        wp_set_bar(finding, 1, mild_ns_with(judging, family),
                   WP_SHARE(MILDLY_SLOW) * judging->all->share_ns);
    finding->is_estimate = true;
    finding->is_hint = measure->is_against_narrow;
    wp_put_flag(finding, "is_against_narrow", measure->is_against_narrow);
    wp_put_text(finding, "name", row->name);
    const char *shape = wp_shape_text(row, context->arena);
    wp_put_text(finding, "shape", shape[0] ? shape : NULL);
    wp_put_sum(finding, "calls", WP_WHOLE_PER_GPU, gain->calls);
    wp_put_number(finding, "more_shapes", family->shapes > 1 ? family->shapes - 1 : NAN);
    const struct wp_operator_row *peer = measure->peer ? measure->peer->first->row : NULL;
    const char *peer_shape = peer ? wp_shape_text(peer, context->arena) : NULL;
    put_rates(measure, shape, peer_shape, finding);
    if (peer) {
        wp_put_text(finding, "peer_name", strcmp(peer->name, row->name) != 0 ? peer->name : NULL);
        wp_put_text(finding, "peer_shape", peer_shape);
    }
    wp_put_flag(finding, "is_shared",
                measure->alone_ns == 0 && measure->share_ns < measure->time_ns);
    wp_put_flag(finding, "is_in_attention", measure->is_in_attention);
    wp_put_flag(finding, "is_wide", measure->is_by_flops && row->cost.type == WP_TYPE_FP32);
    wp_put_flag(finding, "is_attention", row->work_class == WP_CLASS_ATTENTION);
    wp_put_flag(finding, "is_convolution", row->work_class == WP_CLASS_CONVOLUTION);
    wp_put_flag(finding, "is_strided", measure->sort == STREAM && row->cost.is_strided);
    wp_put_flag(finding, "is_lookup", row->cost.kind == WP_KIND_LOOKUP);
    wp_put_flag(finding, "is_of_aiter", wp_is_inside(judging->all, measure->first, "aiter::"));
    wp_put_flag(finding, "is_of_aten", strncmp(row->name, "aten::", strlen("aten::")) == 0);
    wp_put_flag(finding, "is_on_nvidia", context->device->is_foreign);
    wp_put_flag(finding, "is_most", measure->is_most);
    wp_put_flag(finding, "is_of_experts", measure->is_most && row->work_class == WP_CLASS_MATRIX);
    if (row->work_class == WP_CLASS_MATRIX && !measure->is_most)
        put_product_traits(judging, measure, finding);
}

/* What is only somewhat slow must weigh more, since no library is equally good at all shapes. */
static bool is_worth_reporting(const struct judging *judging, const struct family *family)
{
    double all_ns = wp_operator_leniency(judging->context) * judging->all->share_ns;
    return family->worst && family->saving_ns >= WP_SHARE(WORTH_SHOWING) * all_ns &&
           (family->worst->is_far_off ||
            mild_ns_with(judging, family) >= WP_SHARE(MILDLY_SLOW) * all_ns);
}

static void measure_rows(struct judging *judging)
{
    struct wp_pieces *all = judging->all;
    for (const struct wp_piece *one = all->items; one < all->items + all->count; one++)
        if (can_judge(one) && !is_taken(one))
            take_piece(judging, one);
    struct wp_intern keys[2] = {0};
    for (struct measure *measure = judging->measures;
         measure < judging->measures + all->operators->count; measure++) {
        if (!measure->first)
            continue;
        enum wp_number_type type = measure->first->row->cost.type;
        group(judging, measure, keys);
        offer(&judging->best[measure->likeness], measure);
        if (measure->sort == DENSE_PRODUCT && type == WP_TYPE_FP32)
            judging->wide_ns += measure->share_ns;
        if (measure->sort == DENSE_PRODUCT && (type == WP_TYPE_BF16 || type == WP_TYPE_FP16))
            offer(&judging->narrow, measure);
    }
    wp_intern_free(&keys[0]);
    wp_intern_free(&keys[1]);
}

/* Settles the savings of the slow families that are worth reporting, or else of the others. */
static void settle(const struct judging *judging, bool is_worth, struct wp_gain *gains)
{
    struct wp_pieces *all = judging->all;
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        const struct measure *measure = measure_of(judging, one);
        if (!(measure->saving_ns > 0) || !can_judge(one) || is_taken(one) ||
            is_worth_reporting(judging, &judging->families[measure->family]) != is_worth)
            continue;
        one->subject = measure->family;
        one->saving_ns = measure->saving_ns * work_of(measure, one) / measure->work;
        one->saves_launch = false;
    }
    wp_settle_savings(all, is_worth ? 0 : INFINITY, gains);
}

void wp_check_slow_shapes(struct wp_rule_context *context)
{
    struct wp_pieces *all = &context->pieces;
    size_t count = all->operators->count;
    struct judging judging = {context,
                              all,
                              &all->operators->peaks,
                              .measures = WP_NEW(context->arena, struct measure, count),
                              .best = WP_NEW(context->arena, const struct measure *, count),
                              .families = WP_NEW(context->arena, struct family, count)};
    struct wp_gain *gains = WP_NEW(context->arena, struct wp_gain, count);
    if (context->arena->failed)
        return;
    measure_rows(&judging);
    for (size_t r = 0; r < count; r++)
        if (judging.measures[r].first)
            judge(&judging, &judging.measures[r]);
    for (int is_tentative = 0; is_tentative <= context->has_peers; is_tentative++)
        for (size_t r = 0; r < count; r++)
            count_if_slow(&judging, &judging.measures[r], is_tentative);
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        const struct measure *measure = measure_of(&judging, one);
        /* Experts that look sound may only have had a fraction of the tokens on this GPU. */
        one->is_judged = measure->yardstick > 0 &&
                         !(measure->is_most && one->row->work_class == WP_CLASS_MATRIX);
    }
    settle(&judging, true, gains);
    if (context->has_peers)
        settle(&judging, false, gains);
    for (size_t f = 0; f < count; f++)
        if (gains[f].worst)
            report(&judging, &judging.families[f], &gains[f]);
    wp_check_wide_kernels(context);
}
