#include "analysis/operators/operators.h"

#include <math.h>
#include <stdlib.h>

static const char *const COPY_NAMES[WP_COPY_KINDS] = {
    [WP_COPY_OTHER] = "copy",
    [WP_COPY_TO_DEVICE] = "copy to the GPU",
    [WP_COPY_TO_HOST] = "copy to the host",
    [WP_COPY_ON_DEVICE] = "copy on the GPU",
    [WP_COPY_ON_HOST] = "copy on the host",
    [WP_COPY_PEER] = "copy between GPUs",
    [WP_COPY_FILL] = "fill",
    [WP_COPY_MAP] = "map",
    [WP_COPY_UNMAP] = "unmap",
};

static const struct wp_cost NO_COST = {
    .flops = NAN, .bytes = NAN, .form = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false}};

struct draft {
    struct wp_operator_row row;
    uint32_t number; /* before the rows are sorted */
    double longest_call_ns, longest_kernel_ns;
};

struct builder {
    const struct wp_selection *selection;
    const struct wp_profile *profile;
    struct wp_arena *arena;
    struct wp_operators *result;
    struct wp_gathered_calls gathered;
    struct wp_intern keys; /* of the first drafts, which are those of calls */
    WP_ARRAY(struct draft) drafts;
    struct wp_operator_call *calls;
    uint32_t *row_of_kernel;
    bool has_operators;
};

/* Calls with the same shapes can differ in their arithmetic, as by a stride or a causal mask. */
struct row_key {
    double flops, bytes;
    uint32_t name, kernel, dims, types, detail;
    uint16_t part, basis;
};

static uint32_t text_id(const struct wp_profile *profile, uint32_t set, enum wp_attribute_key key)
{
    const struct wp_attribute *found = wp_attribute_find(&profile->attributes, set, key);
    return found ? found->text : WP_NONE;
}

static const char *text_at(const struct wp_profile *profile, uint32_t id)
{
    return id == WP_NONE ? NULL : wp_intern_text(&profile->attributes.texts, id);
}

/* Gives the cost of the whole call, with all its repeats. */
static wp_status cost_of_call(struct builder *builder, const struct wp_gathered_call *call,
                              struct wp_cost *cost, struct wp_error *err)
{
    *cost = NO_COST;
    if (call->scope == WP_NONE)
        (void)wp_stated_cost(&builder->profile->attributes, call->attributes, cost);
    else
        WP_TRY(wp_cost_with_hints(&builder->gathered.owners, call->scope, call->range_stack,
                                  call->kernel, cost, err));
    if (call->part == WP_PART_WORK)
        return WP_OK;
    cost->flops = NAN;
    cost->bytes = call->part == WP_PART_HOST_COPY ? call->copied_bytes : NAN;
    if (call->part == WP_PART_HOST_COPY && cost->bytes >= 0)
        cost->basis = WP_COST_EXACT;
    else
        cost->basis = WP_MIN(cost->basis, WP_COST_NO_MODEL);
    return WP_OK;
}

static struct row_key key_of(const struct builder *builder, const struct wp_gathered_call *call,
                             const struct wp_cost *cost)
{
    const struct wp_profile *profile = builder->profile;
    struct row_key key = {
        .name = WP_NONE,
        .kernel = call->kernel,
        .dims = text_id(profile, call->attributes, WP_KEY_INPUT_DIMS),
        .types = text_id(profile, call->attributes, WP_KEY_INPUT_TYPES),
        .detail =
            text_id(profile, call->attributes,
                    call->part == WP_PART_COMMUNICATION ? WP_KEY_COLLECTIVE : WP_KEY_KERNEL_FILE),
        .part = (uint16_t)call->part,
        .basis = (uint16_t)cost->basis};
    if (call->scope != WP_NONE) {
        key.name = profile->activity.scopes.items[call->scope].name;
        /* PyTorch runs every kind of collective in one operator. */
        key.kernel = call->part == WP_PART_COMMUNICATION ? call->kernel : WP_NONE;
        /* Lengths change with every step, and would give each step its own rows. */
        cost = wp_cost_of_scope(&builder->gathered.owners, call->scope);
    }
    if (cost->model ? wp_class_uses_matrix_cores(cost->work_class) : cost->basis == WP_COST_EXACT)
        key.flops = round(fmax(cost->flops, 0) / call->repeats);
    if (!cost->model && cost->basis == WP_COST_EXACT)
        key.bytes = round(fmax(cost->bytes, 0) / call->repeats);
    return key;
}

static wp_status find_draft(struct builder *builder, const struct row_key *key, uint32_t *number,
                            struct wp_error *err)
{
    const struct wp_profile *profile = builder->profile;
    WP_TRY_ALLOC((*number = wp_intern_add(&builder->keys, WP_BYTES_OF(*key))) != WP_NONE, err);
    if (*number < builder->drafts.count)
        return WP_OK;
    struct draft draft = {.row = {.name = key->name == WP_NONE
                                              ? wp_intern_text(&profile->kernels, key->kernel)
                                              : wp_intern_text(&profile->activity.names, key->name),
                                  .kernel = WP_NONE,
                                  .input_dims = text_at(profile, key->dims),
                                  .input_types = text_at(profile, key->types),
                                  .part = (enum wp_operator_part)key->part},
                          .number = *number,
                          .longest_call_ns = -1,
                          .longest_kernel_ns = -1};
    WP_TRY_ALLOC(WP_PUSH(&builder->drafts, draft), err);
    return WP_OK;
}

static wp_status add_call(struct builder *builder, const struct wp_gathered_call *gathered,
                          struct wp_operator_call *call, struct wp_error *err)
{
    struct wp_cost cost;
    WP_TRY(cost_of_call(builder, gathered, &cost, err));
    double share = gathered->whole_ns > 0 ? gathered->selected_ns / gathered->whole_ns : 1;
    struct row_key key = key_of(builder, gathered, &cost);
    *call = (struct wp_operator_call){.scope = gathered->scope,
                                      .repeats = gathered->repeats,
                                      .gpu_ns = gathered->selected_ns,
                                      .flops = share * cost.flops,
                                      .bytes = share * cost.bytes};
    WP_TRY(find_draft(builder, &key, &call->row, err));
    struct draft *draft = &builder->drafts.items[call->row];
    struct wp_operator_row *row = &draft->row;
    row->calls += call->repeats;
    row->launches += gathered->launches;
    row->gpu_ns += call->gpu_ns;
    row->copy_ns += gathered->copy_ns;
    row->flops += call->flops;
    row->bytes += call->bytes;
    row->whole_calls += share * call->repeats;
    row->is_elsewhere |= gathered->is_elsewhere;
    if (call->gpu_ns > draft->longest_call_ns) {
        draft->longest_call_ns = call->gpu_ns;
        row->scope = gathered->scope;
        row->attributes = gathered->attributes;
        row->cost = cost;
        row->cost.flops /= call->repeats;
        row->cost.bytes /= call->repeats;
    }
    if (gathered->kernel != WP_NONE && gathered->longest_ns > draft->longest_kernel_ns) {
        draft->longest_kernel_ns = gathered->longest_ns;
        row->kernel = gathered->kernel;
    }
    return WP_OK;
}

static void renumber(uint32_t *numbers, size_t count, const uint32_t *new_numbers)
{
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = numbers[i] == WP_NONE ? WP_NONE : new_numbers[numbers[i]];
}

/* Keeps the calls that have selected work. */
static wp_status add_calls(struct builder *builder, struct wp_error *err)
{
    struct wp_gathered_calls *gathered = &builder->gathered;
    struct wp_operators *result = builder->result;
    uint32_t *numbers = WP_NEW(builder->arena, uint32_t, gathered->calls.count);
    builder->calls = WP_NEW(builder->arena, struct wp_operator_call, gathered->calls.count);
    WP_TRY_ALLOC(numbers && builder->calls, err);
    for (size_t i = 0; i < gathered->calls.count; i++) {
        numbers[i] =
            gathered->calls.items[i].launches > 0 ? (uint32_t)result->call_count++ : WP_NONE;
        if (numbers[i] != WP_NONE)
            WP_TRY(add_call(builder, &gathered->calls.items[i], &builder->calls[numbers[i]], err));
    }
    renumber(gathered->of_dispatch, builder->profile->dispatches.count, numbers);
    renumber(gathered->of_copy, builder->profile->activity.copies.count, numbers);
    result->calls = builder->calls;
    result->call_of_dispatch = gathered->of_dispatch;
    result->call_of_copy = gathered->of_copy;
    return WP_OK;
}

static enum wp_orphan_cause cause_of(const struct builder *builder, const struct wp_gpu_work *work)
{
    if (wp_is_replayed(builder->profile, work) &&
        !(builder->gathered.has_operators && builder->gathered.has_operators[work->call]))
        return WP_ORPHAN_GRAPH;
    if (!builder->has_operators)
        return WP_ORPHAN_UNTRACED;
    return work->call == WP_NONE ? WP_ORPHAN_NO_CALL : WP_ORPHAN_OUTSIDE;
}

static struct wp_operator_row row_for_orphans(const struct wp_profile *profile,
                                              const struct wp_gpu_work *work)
{
    struct wp_operator_row row = {
        .scope = WP_NONE, .kernel = work->kernel, .cost = NO_COST, .flops = NAN};
    if (work->kernel != WP_NONE) {
        row.name = wp_intern_text(&profile->kernels, work->kernel);
        return row;
    }
    row.name = COPY_NAMES[work->copy_kind];
    if (work->copy_kind == WP_COPY_PEER)
        row.part = WP_PART_COMMUNICATION;
    else if (work->copy_kind == WP_COPY_TO_DEVICE || work->copy_kind == WP_COPY_TO_HOST)
        row.part = WP_PART_HOST_COPY;
    if (row.part == WP_PART_HOST_COPY || work->copy_kind == WP_COPY_ON_DEVICE ||
        work->copy_kind == WP_COPY_FILL)
        row.cost.basis = WP_COST_EXACT;
    return row;
}

WP_ALWAYS_INLINE wp_status add_orphan(struct builder *builder, const struct wp_gpu_work *work,
                                      uint32_t *number, struct wp_error *err)
{
    const struct wp_profile *profile = builder->profile;
    if (*number == WP_NONE) {
        *number = (uint32_t)builder->drafts.count;
        WP_TRY_ALLOC(WP_PUSH(&builder->drafts,
                             (struct draft){row_for_orphans(profile, work), .number = *number}),
                     err);
    }
    struct wp_operator_row *row = &builder->drafts.items[*number].row;
    double time_ns = work->time_ns > 0 ? work->time_ns : 0;
    row->calls = row->whole_calls = row->launches += work->launches;
    row->gpu_ns += time_ns;
    row->copy_ns += work->kernel == WP_NONE ? time_ns : 0;
    row->bytes += work->bytes;
    row->is_elsewhere |= profile->is_other_queue && profile->is_other_queue[work->queue];
    builder->result->orphan_ns[cause_of(builder, work)] += time_ns;
    return WP_OK;
}

static wp_status add_orphans(struct builder *builder, struct wp_error *err)
{
    const struct wp_profile *profile = builder->profile;
    struct wp_operators *result = builder->result;
    builder->row_of_kernel = WP_NEW(builder->arena, uint32_t, profile->kernels.keys.count);
    WP_TRY_ALLOC(result->row_of_kernel = builder->row_of_kernel, err);
    memset(builder->row_of_kernel, 0xff, profile->kernels.keys.count * sizeof(uint32_t));
    memset(result->row_of_copy_kind, 0xff, sizeof result->row_of_copy_kind);
    for (size_t i = 0; i < builder->selection->count; i++) {
        size_t dispatch = wp_selected(builder->selection, i);
        if (wp_call_of_dispatch(result, dispatch))
            continue;
        struct wp_gpu_work work = wp_work_of_dispatch(profile, dispatch);
        WP_TRY(add_orphan(builder, &work, &builder->row_of_kernel[work.kernel], err));
    }
    for (size_t i = 0; i < profile->activity.copies.count; i++) {
        if (!wp_counts_copy(builder->selection, i))
            continue;
        struct wp_gpu_work work = wp_work_of_copy(profile, i);
        if (!wp_call_of_copy(result, i))
            WP_TRY(add_orphan(builder, &work, &result->row_of_copy_kind[work.copy_kind], err));
    }
    return WP_OK;
}

static enum wp_work_class class_of(const struct wp_profile *profile,
                                   const struct wp_operator_row *row)
{
    if (row->part == WP_PART_COMMUNICATION)
        return WP_CLASS_COMMUNICATION;
    if (row->part == WP_PART_HOST_COPY)
        return WP_CLASS_COPY;
    if (row->cost.work_class != WP_CLASS_OTHER && row->part != WP_PART_REST)
        return row->cost.work_class;
    return row->kernel == WP_NONE ? WP_CLASS_COPY : wp_class_of_kernel(profile, row->kernel);
}

/* These are how Tensile, cuBLAS and CUTLASS name the kernels that round FP32 to TF32. */
static bool is_named_tf32(const char *kernel)
{
    return strstr(kernel, "_S_MX_") || strstr(kernel, "tf32") || strstr(kernel, "tensorop");
}

static void finish_row(const struct builder *builder, struct wp_operator_row *row)
{
    struct wp_operators *result = builder->result;
    const struct wp_cost *cost = &row->cost;
    row->work_class = class_of(builder->profile, row);
    struct wp_operator_load work = {
        .calls = row->whole_calls,
        .gpu_ns = row->gpu_ns,
        .flops = row->flops,
        .bytes = row->work_class == WP_CLASS_COMMUNICATION ? NAN : row->bytes,
        .type = cost->type,
        .multiplies_matrices = row->part == WP_PART_WORK &&
                               (wp_class_uses_matrix_cores(row->work_class) ||
                                (!cost->model && row->flops > 0 && cost->type != WP_TYPE_UNKNOWN)),
        .is_named_tf32 = cost->type == WP_TYPE_FP32 && row->kernel != WP_NONE &&
                         is_named_tf32(wp_intern_text(&builder->profile->kernels, row->kernel)),
        .has_shortcuts = row->work_class == WP_CLASS_CONVOLUTION,
        .crosses_link = row->part == WP_PART_HOST_COPY,
        .is_guess = !wp_cost_has_model(cost),
        .is_elsewhere = row->is_elsewhere};
    row->rates = wp_rates_of(&result->peaks, work);
    result->total_ns += row->gpu_ns;
    result->copy_ns += row->copy_ns;
    result->class_ns[row->work_class] += row->gpu_ns;
    if (row->scope != WP_NONE && cost->basis == WP_COST_NO_SHAPES &&
        row->work_class != WP_CLASS_COMMUNICATION)
        result->shapeless_ns += row->gpu_ns;
    result->rated_ns += row->rates.bound == WP_BOUND_UNKNOWN ? 0 : row->gpu_ns;
}

static int text_order(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int by_falling_time(const void *left, const void *right)
{
    const struct draft *a = left;
    const struct draft *b = right;
    int order = WP_ORDER(b->row.gpu_ns, a->row.gpu_ns);
    /* Formats list their events in different orders, which should not change that of the rows. */
    order = order ? order : text_order(a->row.name, b->row.name);
    order = order ? order : text_order(a->row.input_dims, b->row.input_dims);
    order = order ? order : text_order(a->row.input_types, b->row.input_types);
    return order ? order : WP_ORDER(a->number, b->number);
}

static wp_status finish_rows(struct builder *builder, struct wp_error *err)
{
    struct wp_operators *result = builder->result;
    result->count = builder->drafts.count;
    result->rows = WP_NEW(builder->arena, struct wp_operator_row, result->count);
    uint32_t *places = WP_NEW(builder->arena, uint32_t, result->count);
    WP_TRY_ALLOC(result->rows && places, err);
    wp_sort(builder->drafts.items, result->count, sizeof(struct draft), by_falling_time);
    for (uint32_t i = 0; i < result->count; i++) {
        places[builder->drafts.items[i].number] = i;
        result->rows[i] = builder->drafts.items[i].row;
        finish_row(builder, &result->rows[i]);
    }
    for (size_t i = 0; i < result->call_count; i++)
        builder->calls[i].row = places[builder->calls[i].row];
    renumber(builder->row_of_kernel, builder->profile->kernels.keys.count, places);
    renumber(result->row_of_copy_kind, WP_COPY_KINDS, places);
    return WP_OK;
}

wp_status wp_operators(const struct wp_selection *selection,
                       const struct wp_operator_options *options, struct wp_arena *arena,
                       struct wp_operators *operators, struct wp_error *err)
{
    *operators =
        (struct wp_operators){.selection = selection, .peaks = wp_peaks_of(options->device)};
    struct builder builder = {.selection = selection,
                              .profile = selection->profile,
                              .arena = arena,
                              .result = operators,
                              .has_operators = wp_has_operators(selection->profile)};
    wp_status status = wp_gather_calls(selection, options->models, arena, &builder.gathered, err);
    if (status == WP_OK)
        status = add_calls(&builder, err);
    if (status == WP_OK)
        status = add_orphans(&builder, err);
    if (status == WP_OK)
        status = finish_rows(&builder, err);
    wp_gathered_calls_free(&builder.gathered);
    wp_intern_free(&builder.keys);
    free(builder.drafts.items);
    return status;
}

const char *wp_copy_work_name(enum wp_copy_kind kind)
{
    return COPY_NAMES[kind];
}

const char *wp_part_name(const struct wp_operator_row *row)
{
    static const char *const words[] = {[WP_PART_WORK] = "work",
                                        [WP_PART_REST] = "rest",
                                        [WP_PART_INCOMPLETE] = "incomplete",
                                        [WP_PART_COMMUNICATION] = "communication",
                                        [WP_PART_HOST_COPY] = "host_copy"};
    return words[row->part];
}

const char *wp_basis_name(const struct wp_operator_row *row)
{
    static const char *const words[] = {
        [WP_COST_NO_SHAPES] = NULL,      [WP_COST_NO_MODEL] = "inputs",
        [WP_COST_NO_FIT] = "inputs",     [WP_COST_NO_VALUES] = "inputs",
        [WP_COST_NO_LENGTHS] = "inputs", [WP_COST_ESTIMATE] = "estimate",
        [WP_COST_EXACT] = "exact"};
    return isnan(row->flops) && isnan(row->bytes) ? NULL : words[row->cost.basis];
}
