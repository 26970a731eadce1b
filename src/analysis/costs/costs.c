#include "analysis/costs/costs.h"

#include <math.h>

#include "analysis/costs/terms.h"

enum wp_number_type wp_type_in_kernel_name(const char *kernel)
{
    static const struct {
        const char *part;
        enum wp_number_type type;
    } parts[] = {
        {"OpaqueType<1u", WP_TYPE_INT8},
        {"OpaqueType<2u", WP_TYPE_INT16},
        {"OpaqueType<4u", WP_TYPE_INT32},
        {"OpaqueType<8u", WP_TYPE_INT64},
        {"<c10::BFloat16,", WP_TYPE_BF16},
        {"<c10::Half,", WP_TYPE_FP16},
        {"<float,", WP_TYPE_FP32},
        {"<double,", WP_TYPE_FP64},
        {"<long,", WP_TYPE_INT64},
        {"<int,", WP_TYPE_INT32},
        /* A marker of an operator has no types at all. The last are those of Tensile. */
        {"c10::BFloat16", WP_TYPE_BF16},
        {"c10::Half", WP_TYPE_FP16},
        {"<float>", WP_TYPE_FP32},
        {"bf16", WP_TYPE_BF16},
        {"fp16", WP_TYPE_FP16},
        {"fp32", WP_TYPE_FP32},
        {"_sgemm_", WP_TYPE_FP32},
        {"_scudnn_", WP_TYPE_FP32},
        {"_BBS_BH_", WP_TYPE_BF16},
        {"_B_BS_BH_", WP_TYPE_BF16},
        {"_HHS_BH_", WP_TYPE_FP16},
        {"_H_HS_BH_", WP_TYPE_FP16},
        {"k_SB_", WP_TYPE_FP32},
        {"k_S_", WP_TYPE_FP32},
    };
    const char *first = NULL;
    enum wp_number_type type = WP_TYPE_UNKNOWN;
    for (size_t i = 0; i < WP_COUNT(parts); i++) {
        const char *at = strstr(kernel, parts[i].part);
        if (at && (!first || at < first)) {
            first = at;
            type = parts[i].type;
        }
    }
    return type;
}

static double value_named(const struct wp_recipe *recipe, const struct wp_binding *binding,
                          const char *name)
{
    uint32_t slot = wp_symbol_find(&recipe->values, wp_span_of(name));
    return slot == WP_NONE ? NAN : binding->values[slot];
}

static struct wp_operator_form form_of(const struct wp_recipe *recipe,
                                       const struct wp_binding *binding)
{
    return (struct wp_operator_form){
        .batch = value_named(recipe, binding, "B"),
        .m = value_named(recipe, binding, "M"),
        .n = value_named(recipe, binding, "N"),
        .k = value_named(recipe, binding, "K"),
        .heads = value_named(recipe, binding, "H"),
        .kv_heads = value_named(recipe, binding, "Hkv"),
        .queries = value_named(recipe, binding, "Sq"),
        .keys = value_named(recipe, binding, "Sk"),
        .head_size = value_named(recipe, binding, "D"),
        .is_causal = value_named(recipe, binding, "causal") > 0,
    };
}

static enum wp_number_type type_from(struct wp_type_source source, const struct wp_binding *binding,
                                     enum wp_number_type otherwise)
{
    if (source.input == WP_NONE)
        return source.type ? source.type : otherwise;
    const struct wp_argument *input = binding->inputs[source.input];
    return input->kind == WP_ARGUMENT_ABSENT ? otherwise : wp_argument_type(input);
}

static bool is_amount(double value)
{
    return value >= 0 && value < 1e30;
}

/* Returns WP_COST_EXACT if the call meets all requirements. */
static enum wp_cost_basis define_and_check(const struct wp_recipe *recipe,
                                           struct wp_call_facts *call,
                                           enum wp_cost_basis if_unknown)
{
    for (size_t i = 0; i < recipe->definitions.count; i++) {
        const struct wp_cost_definition *definition = &recipe->definitions.items[i];
        if (!(call->binding.bound >> definition->slot & 1))
            call->binding.values[definition->slot] = wp_term_value(definition->term, call);
    }
    enum wp_cost_basis basis = WP_COST_EXACT;
    for (size_t i = 0; i < recipe->requirements.count; i++) {
        const struct wp_cost_requirement *requirement = &recipe->requirements.items[i];
        double left = wp_term_value(requirement->left, call);
        double right = wp_term_value(requirement->right, call);
        if (isunordered(left, right))
            basis = if_unknown;
        else if (left > right || (left < right && !requirement->may_be_less))
            return WP_COST_NO_FIT;
    }
    return basis;
}

/* Returns why a formula has no value, should that be so. */
static enum wp_cost_basis basis_if_unknown(const struct wp_cost_model *model,
                                           const struct wp_recipe *recipe,
                                           const struct wp_binding *binding)
{
    if (model->depends_on)
        return WP_COST_NO_LENGTHS;
    for (size_t slot = 0; slot < recipe->inputs.count; slot++) {
        const struct wp_argument *input = binding->inputs[slot];
        if (input->kind != WP_ARGUMENT_ABSENT && !wp_has_tensors(input) && !input->is_known)
            return WP_COST_NO_VALUES;
    }
    return WP_COST_NO_FIT;
}

/* Returns the basis, and changes the cost only if the model gives one. */
static enum wp_cost_basis apply(const struct wp_cost_model *model, const struct wp_recipe *recipe,
                                struct wp_call_facts *call, struct wp_cost *cost)
{
    enum wp_cost_basis if_unknown = basis_if_unknown(model, recipe, &call->binding);
    enum wp_cost_basis basis = define_and_check(recipe, call, if_unknown);
    if (basis != WP_COST_EXACT)
        return basis;
    if (!recipe->bytes)
        return model->depends_on ? WP_COST_NO_LENGTHS : WP_COST_NO_MODEL;
    double flops = recipe->flops ? wp_term_value(recipe->flops, call) : NAN;
    double bytes = wp_term_value(recipe->bytes, call);
    if (flops < 0 || bytes < 0)
        return WP_COST_NO_FIT;
    /* A trace without types still has the FLOPs. */
    bool has_flops_only = flops > 0 && isnan(call->arguments->bytes) && isnan(bytes);
    if ((recipe->flops && !is_amount(flops)) || (!is_amount(bytes) && !has_flops_only))
        return if_unknown;

    const struct wp_binding *binding = &call->binding;
    cost->flops = flops;
    cost->bytes = bytes;
    cost->form = form_of(recipe, binding);
    cost->type = type_from(recipe->type, binding,
                           binding->tensor_count > 0 ? binding->tensors[0]->type : cost->type);
    cost->result_type = type_from(recipe->result_type, binding, cost->type);
    for (size_t i = 0; i < binding->tensor_count; i++)
        cost->is_strided |= wp_is_strided(binding->tensors[i], binding->tensors[0]);
    return model->is_estimate || has_flops_only ? WP_COST_ESTIMATE : WP_COST_EXACT;
}

static void take_model(const struct wp_cost_model *model, struct wp_cost *cost)
{
    cost->model = model;
    cost->work_class = model->work_class;
    bool changes_type = cost->type && cost->result_type && cost->type != cost->result_type;
    cost->kind = model->kind == WP_KIND_COPY && changes_type ? WP_KIND_CAST : model->kind;
}

/* Tries each signature of each model. If none gives a cost, the most telling reason remains. */
static wp_status try_models(struct wp_cost_models *models, struct wp_cost_model *const *candidates,
                            size_t count, struct wp_call_facts *call, struct wp_cost *cost,
                            struct wp_error *err)
{
    cost->basis = count > 0 ? WP_COST_NO_FIT : WP_COST_NO_MODEL;
    for (size_t i = 0; i < count && !wp_cost_has_model(cost); i++) {
        const struct wp_recipe *recipe;
        WP_TRY(wp_model_recipe(models, candidates[i], &recipe, err));
        for (size_t s = 0; s < recipe->signatures.count && !wp_cost_has_model(cost); s++) {
            if (!wp_signature_bind(&recipe->signatures.items[s], call->arguments, &call->binding))
                continue;
            enum wp_cost_basis basis = apply(candidates[i], recipe, call, cost);
            if (basis > cost->basis ||
                (basis == WP_COST_NO_MODEL && cost->basis == WP_COST_NO_FIT)) {
                cost->basis = basis;
                take_model(candidates[i], cost);
            }
        }
    }
    return WP_OK;
}

wp_status wp_cost_of(struct wp_cost_models *models, const char *name,
                     const struct wp_attributes *attributes, uint32_t set,
                     const struct wp_call_hints *hints, struct wp_cost *cost, struct wp_error *err)
{
    *cost = (struct wp_cost){
        .flops = NAN, .bytes = NAN, .form = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false}};
    struct wp_cost_model *candidates[WP_MAX_CANDIDATES];
    size_t count = wp_models_named(models, name, candidates);
    if (count > 0)
        take_model(candidates[0], cost);

    struct wp_arguments arguments;
    enum wp_number_type list_type =
        hints && hints->kernel ? wp_type_in_kernel_name(hints->kernel) : WP_TYPE_UNKNOWN;
    if (!wp_arguments_parse(attributes, set, list_type, &models->scratch, &arguments))
        return models->scratch.failed ? wp_fail_memory(err) : WP_OK;
    cost->bytes = is_amount(arguments.bytes) ? arguments.bytes : NAN;
    for (size_t i = 0; i < arguments.count && !cost->type; i++)
        cost->type = arguments.items[i].type;
    struct wp_call_facts call = {.arguments = &arguments, .lengths = hints ? hints->lengths : NULL};
    WP_TRY(try_models(models, candidates, count, &call, cost, err));
    if (cost->basis == WP_COST_EXACT && !wp_attribute_find(attributes, set, WP_KEY_INPUT_TYPES))
        cost->basis = WP_COST_ESTIMATE;
    /* A kernel that only moves numbers is named for their size, and not for their type. */
    if (list_type && cost->kind == WP_KIND_JOIN)
        cost->type = cost->result_type = WP_TYPE_UNKNOWN;
    return WP_OK;
}

static void carry_model(struct wp_digest_stream *stream, const struct wp_cost_model **model)
{
    bool is_there = *model != NULL;
    wp_carry_bool(stream, &is_there);
    if (!is_there) {
        *model = NULL;
        return;
    }
    struct wp_cost_model own;
    memset(&own, 0, sizeof own);
    if (!wp_is_reading(stream) && *model)
        own = **model;
    WP_CARRY_BELOW(stream, own.work_class, WP_CLASSES);
    WP_CARRY_BELOW(stream, own.kind, WP_KINDS);
    wp_carry_bool(stream, &own.is_estimate);
    wp_carry_bool(stream, &own.is_most);
    wp_carry_text(stream, &own.depends_on);
    if (!wp_is_reading(stream))
        return;
    uint32_t number = wp_intern_add(stream->texts, WP_BYTES_OF(own));
    stream->lacks_memory |= number == WP_NONE;
    *model = number == WP_NONE ? NULL : wp_intern_object(stream->texts, number);
}

void wp_carry_cost(struct wp_digest_stream *stream, struct wp_cost *cost)
{
    struct wp_operator_form *form = &cost->form;
    double *const numbers[] = {&cost->flops,   &cost->bytes, &form->batch,    &form->m,
                               &form->n,       &form->k,     &form->heads,    &form->kv_heads,
                               &form->queries, &form->keys,  &form->head_size};
    for (size_t i = 0; i < WP_COUNT(numbers); i++)
        wp_carry_double(stream, numbers[i]);
    carry_model(stream, &cost->model);
    WP_CARRY_BELOW(stream, cost->work_class, WP_CLASSES);
    WP_CARRY_BELOW(stream, cost->kind, WP_KINDS);
    WP_CARRY_BELOW(stream, cost->basis, WP_COST_EXACT + 1);
    WP_CARRY_BELOW(stream, cost->type, WP_TYPES);
    WP_CARRY_BELOW(stream, cost->result_type, WP_TYPES);
    wp_carry_bool(stream, &cost->is_stated);
    wp_carry_bool(stream, &cost->is_strided);
    wp_carry_bool(stream, &form->is_causal);
    wp_require(stream,
               cost->basis != WP_COST_NO_LENGTHS || (cost->model && cost->model->depends_on));
}
