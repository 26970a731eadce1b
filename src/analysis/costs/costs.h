/*
 * What one call of an operator must compute and move, by its name and its inputs. The models are in
 * data/operators.txt, and docs/cost-models.md is their manual.
 */
#ifndef WP_ANALYSIS_COSTS_COSTS_H
#define WP_ANALYSIS_COSTS_COSTS_H

#include "analysis/costs/cost_models.h"
#include "analysis/costs/lengths.h"
#include "model/digest_stream.h"

/* The attributes that costs are worked out from. */
#define WP_REQUEST_COSTS                                              \
    (WP_REQUEST(WP_KEY_INPUT_DIMS) | WP_REQUEST(WP_KEY_INPUT_TYPES) | \
     WP_REQUEST(WP_KEY_INPUT_STRIDES) | WP_REQUEST(WP_KEY_INPUT_VALUES))

/* How far a cost can be trusted, worst first. */
enum wp_cost_basis {
    WP_COST_NO_SHAPES, /* neither FLOPs nor bytes are known */
    /*
     * In these four there are no FLOPs, and the bytes are only the sizes of the inputs. They can
     * be far above the traffic, as when a whole KV cache is passed, so they give no rate or roof.
     */
    WP_COST_NO_MODEL,
    WP_COST_NO_FIT,     /* the inputs fit no model of the operator */
    WP_COST_NO_VALUES,  /* an old trace lacks numbers such as a stride */
    WP_COST_NO_LENGTHS, /* the trace lacks what the model's `depends_on` names */
    WP_COST_ESTIMATE,   /* fit for a rate, but not for a finding; there may be no FLOPs */
    WP_COST_EXACT,      /* the least that the operator can do; a finding may rest on it */
};

/* The sizes that people know an operator by. Each is NaN where it does not apply. */
struct wp_operator_form {
    double batch;
    double m, n, k; /* of a product, or of the product that a convolution amounts to */
    /* Of attention. A softmax has its rows in `m`, and their length in `n`. */
    double heads, kv_heads, queries, keys, head_size;
    bool is_causal;
};

struct wp_cost {
    const struct wp_cost_model *model; /* NULL if the name has none */
    /* These two are known without shapes too, though a cast then passes for a copy. */
    enum wp_work_class work_class;
    enum wp_operator_kind kind;
    enum wp_cost_basis basis;
    double flops, bytes; /* of one call; NaN if not known */
    /* Of the arithmetic, or else of the first tensor. Matrix cores do that of three classes. */
    enum wp_number_type type;
    enum wp_number_type result_type; /* of a copy or a cast */
    bool is_stated;                  /* the file gives the FLOPs and the bytes */
    bool is_strided; /* an input has gaps, or its dimensions in another order than the first */
    struct wp_operator_form form;
};

static inline bool wp_cost_has_model(const struct wp_cost *cost)
{
    return cost->basis >= WP_COST_ESTIMATE;
}

static inline bool wp_class_uses_matrix_cores(enum wp_work_class work_class)
{
    return work_class == WP_CLASS_MATRIX || work_class == WP_CLASS_ATTENTION ||
           work_class == WP_CLASS_CONVOLUTION;
}

/* What the surroundings of a call say that its attributes do not. Each may be NULL. */
struct wp_call_hints {
    const struct wp_lengths *lengths; /* they only matter if the basis is else WP_COST_NO_LENGTHS */
    const char *kernel; /* the name of one that the call ran, for the type of a list of tensors */
};

/*
 * Works out the cost of a call. It takes a few microseconds, so ask once for each name and set.
 * `hints` may be NULL.
 */
wp_status wp_cost_of(struct wp_cost_models *models, const char *name,
                     const struct wp_attributes *attributes, uint32_t set,
                     const struct wp_call_hints *hints, struct wp_cost *cost, struct wp_error *err);

/*
 * A cost that is read has a model of its own, which has no names and no recipe. That lasts as the
 * stream's texts do.
 */
void wp_carry_cost(struct wp_digest_stream *stream, struct wp_cost *cost);

/* Kernels are templates, so their names often have a type that the trace omits. */
enum wp_number_type wp_type_in_kernel_name(const char *kernel);

#endif
