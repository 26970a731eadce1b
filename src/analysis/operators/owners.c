#include "analysis/operators/owners.h"

#include <math.h>
#include <stdlib.h>

struct wp_nested_scope {
    uint32_t innermost; /* the operator that is this scope or lies around it, or WP_NONE */
    uint32_t modelled;  /* likewise the one whose model covers its work */
    uint32_t enclosing; /* the `modelled` of the scope around it */
    uint32_t cost;
    uint16_t inner_classes; /* a bit for the class of each modelled operator inside that has work */
    bool is_seen, is_settled, is_stated, has_lost_work;
};

_Static_assert(WP_CLASSES <= 16, "inner_classes has a bit for each");

static const struct wp_nested_scope OUTSIDE = {WP_NONE, WP_NONE, WP_NONE, .cost = WP_NONE};

static struct wp_nested_scope *nested_at(const struct wp_operator_owners *owners, uint32_t scope)
{
    return &owners->scopes[scope - owners->covered.first];
}

static double integer_of(const struct wp_attributes *attributes, uint32_t set,
                         enum wp_attribute_key key)
{
    const struct wp_attribute *found = wp_attribute_find(attributes, set, key);
    return found && found->integer > 0 ? (double)found->integer : NAN;
}

bool wp_stated_cost(const struct wp_attributes *attributes, uint32_t set, struct wp_cost *cost)
{
    if (set == WP_NO_ATTRIBUTES)
        return false;
    double flops = integer_of(attributes, set, WP_KEY_FLOPS);
    double bytes = integer_of(attributes, set, WP_KEY_BYTES);
    if (isnan(flops) && isnan(bytes))
        return false;
    const struct wp_attribute *type = wp_attribute_find(attributes, set, WP_KEY_ARITHMETIC);
    *cost = (struct wp_cost){
        .basis = WP_COST_EXACT,
        .is_stated = true,
        .flops = flops,
        .bytes = bytes,
        .type =
            type ? wp_type_named(wp_span_of(wp_attribute_text(attributes, type))) : WP_TYPE_UNKNOWN,
        .form = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false}};
    return true;
}

/* A model still tells what a stated cost is of, and how far it can be trusted. */
static struct wp_cost with_model(struct wp_cost stated, struct wp_cost modelled)
{
    stated.work_class = modelled.work_class;
    if (!wp_cost_has_model(&modelled))
        return stated;
    modelled.flops = stated.flops;
    modelled.bytes = stated.bytes;
    modelled.type = stated.type ? stated.type : modelled.type;
    modelled.is_stated = true;
    return modelled;
}

/* `length_name` is that of a range which has the lengths of sequences. Both hints may be WP_NONE.
 */
static wp_status look_up_cost(struct wp_operator_owners *owners, const struct wp_scope *scope,
                              uint32_t length_name, uint32_t kernel, uint32_t *index,
                              struct wp_error *err)
{
    const struct wp_profile *profile = owners->profile;
    const struct wp_intern *names = &profile->activity.names;
    uint32_t key[] = {scope->name, scope->attributes, length_name, kernel};
    *index = wp_intern_add(&owners->cost_keys, WP_BYTES_OF(key));
    WP_TRY_ALLOC(*index != WP_NONE, err);
    if (*index < owners->costs.count)
        return WP_OK;
    struct wp_cost cost;
    struct wp_lengths lengths;
    bool has_lengths =
        length_name != WP_NONE && wp_lengths_in_name(wp_intern_text(names, length_name), &lengths);
    struct wp_call_hints hints = {has_lengths ? &lengths : NULL,
                                  kernel == WP_NONE ? NULL
                                                    : wp_intern_text(&profile->kernels, kernel)};
    bool is_stated = wp_stated_cost(&profile->attributes, scope->attributes, &cost);
    if (scope->kind == WP_SCOPE_OPERATOR) {
        struct wp_cost modelled;
        WP_TRY(wp_cost_of(owners->models, wp_intern_text(names, scope->name), &profile->attributes,
                          scope->attributes, &hints, &modelled, err));
        cost = is_stated ? with_model(cost, modelled) : modelled;
    }
    WP_TRY_ALLOC(WP_PUSH(&owners->costs, cost), err);
    return WP_OK;
}

static wp_status look_up_own_cost(struct wp_operator_owners *owners, const struct wp_scope *scope,
                                  uint32_t *index, struct wp_error *err)
{
    struct wp_recent_cost *recent =
        &owners->recent[(scope->name + 37 * scope->attributes) % WP_COUNT(owners->recent)];
    *index = recent->cost_plus_one - 1;
    if (*index != WP_NONE && recent->name == scope->name && recent->attributes == scope->attributes)
        return WP_OK;
    WP_TRY(look_up_cost(owners, scope, WP_NONE, WP_NONE, index, err));
    *recent = (struct wp_recent_cost){scope->name, scope->attributes, *index + 1};
    return WP_OK;
}

const struct wp_cost *wp_cost_of_scope(const struct wp_operator_owners *owners, uint32_t owner)
{
    return &owners->costs.items[nested_at(owners, owner)->cost];
}

/*
 * An engine's operator may hand its whole work to one of PyTorch's. It keeps the credit, so that
 * its row is the same whichever library it chooses for a shape.
 */
static bool hands_over(const struct wp_operator_owners *owners, uint32_t outer, uint32_t inner)
{
    static const double TOLERANCE = 0.02; /* a bias is in only one of the two */
    const struct wp_activity *activity = &owners->profile->activity;
    const char *engine = wp_intern_text(&activity->names, activity->scopes.items[outer].name);
    const char *own = wp_intern_text(&activity->names, activity->scopes.items[inner].name);
    const struct wp_cost *cost = wp_cost_of_scope(owners, outer);
    return cost->work_class == WP_CLASS_MATRIX && cost->basis == WP_COST_EXACT &&
           wp_starts_with(own, "aten::") && !wp_starts_with(engine, "aten::") &&
           fabs(wp_cost_of_scope(owners, inner)->flops - cost->flops) <= TOLERANCE * cost->flops;
}

/* Tells whether an operator is only the way in which a modelled one around it does its work. */
static bool is_part_of(const struct wp_operator_owners *owners, uint32_t inner, uint32_t outer)
{
    const struct wp_scope *scopes = owners->profile->activity.scopes.items;
    const struct wp_cost *own = wp_cost_of_scope(owners, inner);
    const struct wp_cost *other = wp_cost_of_scope(owners, outer);
    if (nested_at(owners, inner)->is_stated)
        return false;
    /* A stated cost is that of everything inside. */
    if (!own->model || nested_at(owners, outer)->is_stated)
        return true;
    if (own->work_class != other->work_class)
        return false;
    /* Python's dispatch modes record an operator again inside itself. */
    bool is_same = scopes[inner].name == scopes[outer].name &&
                   scopes[inner].attributes == scopes[outer].attributes;
    return is_same || hands_over(owners, outer, inner) ||
           (!wp_cost_has_model(own) && own->basis < other->basis &&
            other->basis >= WP_COST_NO_LENGTHS);
}

static wp_status settle(struct wp_operator_owners *owners, uint32_t index, struct wp_error *err)
{
    const struct wp_profile *profile = owners->profile;
    const struct wp_scope *scope = &profile->activity.scopes.items[index];
    const struct wp_nested_scope *outer =
        scope->outer != WP_NONE && nested_at(owners, scope->outer)->is_settled
            ? nested_at(owners, scope->outer)
            : &OUTSIDE;
    struct wp_nested_scope *own = nested_at(owners, index);
    struct wp_cost stated;
    *own = (struct wp_nested_scope){
        .innermost = outer->innermost,
        .modelled = outer->modelled,
        .enclosing = outer->modelled,
        .cost = WP_NONE,
        .is_seen = true,
        .is_settled = true,
        .is_stated = wp_stated_cost(&profile->attributes, scope->attributes, &stated)};
    if (scope->kind != WP_SCOPE_OPERATOR && !own->is_stated)
        return WP_OK;
    own->innermost = index;
    WP_TRY(look_up_own_cost(owners, scope, &own->cost, err));
    if (outer->modelled != WP_NONE ? !is_part_of(owners, index, outer->modelled)
                                   : own->is_stated || wp_cost_of_scope(owners, index)->model)
        own->modelled = index;
    return WP_OK;
}

/* Settles a scope and those around it, the outermost first. */
static wp_status settle_path(struct wp_operator_owners *owners, uint32_t scope,
                             struct wp_error *err)
{
    const struct wp_activity *activity = &owners->profile->activity;
    if (!owners->scopes)
        WP_TRY_ALLOC(owners->scopes =
                         wp_alloc_large_zeros(owners->covered.count, sizeof *owners->scopes),
                     err);
    for (; scope != WP_NONE && !nested_at(owners, scope)->is_seen;
         scope = activity->scopes.items[scope].outer) {
        nested_at(owners, scope)->is_seen = true;
        WP_TRY_ALLOC(WP_PUSH(&owners->path, scope), err);
    }
    while (owners->path.count > 0)
        WP_TRY(settle(owners, owners->path.items[--owners->path.count], err));
    return WP_OK;
}

wp_status wp_note_work(struct wp_operator_owners *owners, uint32_t scope, struct wp_error *err)
{
    WP_TRY(settle_path(owners, scope, err));
    uint32_t modelled = nested_at(owners, scope)->modelled;
    if (modelled == WP_NONE)
        return WP_OK;
    uint16_t bit = (uint16_t)(1U << wp_cost_of_scope(owners, modelled)->work_class);
    for (uint32_t at = nested_at(owners, modelled)->enclosing;
         at != WP_NONE && !(nested_at(owners, at)->inner_classes & bit);
         at = nested_at(owners, at)->enclosing)
        nested_at(owners, at)->inner_classes |= bit;
    return WP_OK;
}

/* Tells whether the operators inside one account for the work that its model describes. */
static bool is_taken_over(const struct wp_operator_owners *owners, uint32_t modelled)
{
    unsigned inner = nested_at(owners, modelled)->inner_classes;
    enum wp_work_class own = wp_cost_of_scope(owners, modelled)->work_class;
    for (enum wp_work_class work = 0; inner >> work; work++)
        if (inner >> work & 1 &&
            (wp_class_uses_matrix_cores(work) || (work == own && work != WP_CLASS_COPY)))
            return true;
    return false;
}

struct wp_owner wp_owner_of(const struct wp_operator_owners *owners, uint32_t scope)
{
    const struct wp_nested_scope *nested = nested_at(owners, scope);
    if (nested->modelled == WP_NONE)
        return (struct wp_owner){nested->innermost, false};
    if (!is_taken_over(owners, nested->modelled))
        return (struct wp_owner){nested->modelled, false};
    return (struct wp_owner){nested->innermost,
                             nested->innermost == nested->modelled ||
                                 wp_cost_of_scope(owners, nested->innermost)->model};
}

wp_status wp_note_lost_work(struct wp_operator_owners *owners, uint32_t scope, struct wp_error *err)
{
    WP_TRY(settle_path(owners, scope, err));
    uint32_t owner = wp_owner_of(owners, scope).scope;
    if (owner != WP_NONE)
        nested_at(owners, owner)->has_lost_work = true;
    return WP_OK;
}

bool wp_has_lost_work(const struct wp_operator_owners *owners, uint32_t owner)
{
    return nested_at(owners, owner)->has_lost_work;
}

static wp_status find_length_names(struct wp_operator_owners *owners, struct wp_error *err)
{
    const struct wp_activity *activity = &owners->profile->activity;
    size_t count = activity->range_stacks.keys.count;
    WP_TRY_ALLOC(owners->length_names = calloc(count, sizeof *owners->length_names), err);
    for (uint32_t i = 0; i < count; i++) {
        const struct wp_range_stack *stack = wp_range_stack_at(activity, i);
        struct wp_lengths lengths;
        if (stack->kind == WP_SCOPE_RANGE &&
            wp_lengths_in_name(wp_intern_text(&activity->names, stack->name), &lengths))
            owners->length_names[i] = stack->name;
        else
            owners->length_names[i] =
                stack->outer == WP_NONE ? WP_NONE : owners->length_names[stack->outer];
    }
    return WP_OK;
}

wp_status wp_cost_with_hints(struct wp_operator_owners *owners, uint32_t owner,
                             uint32_t range_stack, uint32_t kernel, uint32_t *index,
                             struct wp_error *err)
{
    const struct wp_cost *cost = wp_cost_of_scope(owners, owner);
    *index = nested_at(owners, owner)->cost;
    bool lacks_lengths = cost->basis == WP_COST_NO_LENGTHS && range_stack != WP_NONE;
    bool lacks_type = cost->model && cost->type == WP_TYPE_UNKNOWN;
    if (!lacks_lengths && !lacks_type)
        return WP_OK;
    if (lacks_lengths && !owners->length_names)
        WP_TRY(find_length_names(owners, err));
    return look_up_cost(owners, &owners->profile->activity.scopes.items[owner],
                        lacks_lengths ? owners->length_names[range_stack] : WP_NONE,
                        lacks_type ? kernel : WP_NONE, index, err);
}

void wp_owners_free(struct wp_operator_owners *owners)
{
    free(owners->scopes);
    free(owners->path.items);
    wp_intern_free(&owners->cost_keys);
    free(owners->costs.items);
    free(owners->length_names);
}
