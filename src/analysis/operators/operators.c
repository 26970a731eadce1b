#include "analysis/operators/operators.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/operators/row_sums.h"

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

struct builder {
    const struct wp_selection *selection;
    const struct wp_profile *profile;
    struct wp_arena *arena;
    struct wp_operators *result;
    struct wp_gathered_calls gathered;
    struct wp_row_sums sums;
    struct wp_operator_call *calls;
    uint32_t *row_of_kernel;
    WP_ARRAY(uint32_t) row_of_cost; /* for single calls that do their operator's work; or WP_NONE */
};

static const char *text_of(const struct wp_profile *profile, uint32_t set,
                           enum wp_attribute_key key)
{
    const struct wp_attribute *found = wp_attribute_find(&profile->attributes, set, key);
    return found ? wp_attribute_text(&profile->attributes, found) : NULL;
}

static struct wp_row_facts facts_of(const struct wp_profile *profile, uint32_t set)
{
    const struct wp_attributes *all = &profile->attributes;
    const struct wp_attribute *warps = wp_attribute_find(all, set, WP_KEY_NUM_WARPS);
    const struct wp_attribute *stages = wp_attribute_find(all, set, WP_KEY_NUM_STAGES);
    return (struct wp_row_facts){
        text_of(profile, set, WP_KEY_COLLECTIVE), text_of(profile, set, WP_KEY_KERNEL_FILE),
        text_of(profile, set, WP_KEY_KERNEL_KWARGS), warps ? (double)warps->integer : NAN,
        stages ? (double)stages->integer : NAN};
}

/* Gives the cost of the whole call, with all its repeats. `index` is WP_NONE if it states one. */
static void cost_of_call(const struct builder *builder, const struct wp_gathered_call *call,
                         uint32_t index, struct wp_cost *cost)
{
    *cost = index == WP_NONE ? NO_COST : builder->gathered.owners.costs.items[index];
    if (index == WP_NONE)
        (void)wp_stated_cost(&builder->profile->attributes, call->attributes, cost);
    if (call->part == WP_PART_WORK)
        return;
    cost->flops = NAN;
    cost->bytes = call->part == WP_PART_HOST_COPY ? call->copied_bytes : NAN;
    if (call->part == WP_PART_HOST_COPY && cost->bytes >= 0)
        cost->basis = WP_COST_EXACT;
    else
        cost->basis = WP_MIN(cost->basis, WP_COST_NO_MODEL);
}

static struct wp_row_key key_of(const struct builder *builder, const struct wp_gathered_call *call,
                                const struct wp_cost *cost)
{
    const struct wp_profile *profile = builder->profile;
    struct wp_row_key key = {
        .kernel = call->kernel,
        .dims = text_of(profile, call->attributes, WP_KEY_INPUT_DIMS),
        .types = text_of(profile, call->attributes, WP_KEY_INPUT_TYPES),
        .detail =
            text_of(profile, call->attributes,
                    call->part == WP_PART_COMMUNICATION ? WP_KEY_COLLECTIVE : WP_KEY_KERNEL_FILE),
        .part = (uint16_t)call->part,
        .basis = (uint8_t)cost->basis};
    if (call->scope != WP_NONE) {
        key.name = wp_intern_text(&profile->activity.names,
                                  profile->activity.scopes.items[call->scope].name);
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

static double selected_share(const struct wp_gathered_call *call)
{
    return call->whole_ns > 0 ? call->selected_ns / call->whole_ns : 1;
}

static struct wp_operator_call call_of(const struct wp_gathered_call *gathered,
                                       const struct wp_cost *cost, uint32_t row)
{
    return (struct wp_operator_call){.row = row,
                                     .scope = gathered->scope,
                                     .repeats = gathered->repeats,
                                     .gpu_ns = gathered->selected_ns,
                                     .flops = selected_share(gathered) * cost->flops,
                                     .bytes = selected_share(gathered) * cost->bytes};
}

static wp_status add_as_row(struct builder *builder, const struct wp_gathered_call *gathered,
                            uint32_t cost_index, struct wp_operator_call *call,
                            struct wp_error *err)
{
    struct wp_cost cost;
    cost_of_call(builder, gathered, cost_index, &cost);
    struct wp_row_key key = key_of(builder, gathered, &cost);
    *call = call_of(gathered, &cost, WP_NONE);
    cost.flops /= call->repeats;
    cost.bytes /= call->repeats;
    const struct wp_operator_row row = {
        .name = key.name ? key.name : wp_intern_text(&builder->profile->kernels, key.kernel),
        .scope = gathered->scope,
        .attributes = gathered->attributes,
        .kernel = gathered->kernel,
        .input_dims = key.dims,
        .input_types = key.types,
        .part = gathered->part,
        .cost = cost,
        .calls = call->repeats,
        .launches = gathered->launches,
        .gpu_ns = call->gpu_ns,
        .copy_ns = gathered->copy_ns,
        .flops = call->flops,
        .bytes = call->bytes,
        .whole_calls = selected_share(gathered) * call->repeats,
        .is_elsewhere = gathered->is_elsewhere,
        .key = key,
        .longest_call_ns = call->gpu_ns,
        .longest_kernel_ns = gathered->longest_ns};
    return wp_add_to_row(&builder->sums, &row, &call->row, err);
}

/* Does as add_as_row for most calls, which only add to the sums of their row. */
static bool add_to_known_row(struct builder *builder, const struct wp_gathered_call *gathered,
                             uint32_t cost_index, struct wp_operator_call *call)
{
    uint32_t number = builder->row_of_cost.items[cost_index];
    struct wp_operator_row *row = number == WP_NONE ? NULL : &builder->sums.rows.items[number];
    if (!row || gathered->selected_ns > row->longest_call_ns || gathered->is_elsewhere ||
        (gathered->kernel != WP_NONE &&
         (row->kernel == WP_NONE || gathered->longest_ns > row->longest_kernel_ns)))
        return false;
    *call = call_of(gathered, &builder->gathered.owners.costs.items[cost_index], number);
    row->calls++;
    row->launches += gathered->launches;
    row->gpu_ns += call->gpu_ns;
    row->copy_ns += gathered->copy_ns;
    row->flops += call->flops;
    row->bytes += call->bytes;
    row->whole_calls += selected_share(gathered);
    return true;
}

static wp_status add_call(struct builder *builder, const struct wp_gathered_call *gathered,
                          struct wp_operator_call *call, struct wp_error *err)
{
    uint32_t cost = WP_NONE;
    if (gathered->scope != WP_NONE)
        WP_TRY(wp_cost_with_hints(&builder->gathered.owners, gathered->scope, gathered->range_stack,
                                  gathered->kernel, &cost, err));
    if (cost == WP_NONE || gathered->part != WP_PART_WORK || gathered->repeats != 1)
        return add_as_row(builder, gathered, cost, call, err);
    while (builder->row_of_cost.count <= cost)
        WP_TRY_ALLOC(WP_PUSH(&builder->row_of_cost, WP_NONE), err);
    if (add_to_known_row(builder, gathered, cost, call))
        return WP_OK;
    WP_TRY(add_as_row(builder, gathered, cost, call, err));
    builder->row_of_cost.items[cost] = call->row;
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
    uint32_t *numbers = WP_NEW(builder->arena, uint32_t, gathered->call_count);
    builder->calls = WP_NEW(builder->arena, struct wp_operator_call, gathered->call_count);
    WP_TRY_ALLOC(numbers && builder->calls, err);
    for (size_t i = 0; i < gathered->call_count; i++) {
        struct wp_gathered_call call = wp_gathered_call_at(gathered, i);
        numbers[i] = call.launches > 0 ? (uint32_t)result->call_count++ : WP_NONE;
        if (numbers[i] != WP_NONE)
            WP_TRY(add_call(builder, &call, &builder->calls[numbers[i]], err));
    }
    if (result->call_count < gathered->call_count) {
        renumber(gathered->of_dispatch, gathered->events.dispatches.count, numbers);
        renumber(gathered->of_copy, gathered->events.copies.count, numbers);
    }
    result->calls = builder->calls;
    result->call_of_dispatch = gathered->of_dispatch;
    result->call_of_copy = gathered->of_copy;
    return WP_OK;
}

static enum wp_orphan_cause cause_of(const struct builder *builder, const struct wp_gpu_work *work)
{
    const struct wp_gathered_calls *gathered = &builder->gathered;
    if (wp_is_replayed(builder->profile, work) &&
        !(gathered->has_operators &&
          gathered->has_operators[work->call - gathered->events.calls.first]))
        return WP_ORPHAN_GRAPH;
    return work->call == WP_NONE ? WP_ORPHAN_NO_CALL : WP_ORPHAN_OUTSIDE;
}

static struct wp_operator_row row_for_orphans(const struct wp_profile *profile,
                                              const struct wp_gpu_work *work)
{
    struct wp_operator_row row = {.scope = WP_NONE,
                                  .kernel = work->kernel,
                                  .cost = NO_COST,
                                  .flops = NAN,
                                  .key = {.kernel = work->kernel, .is_orphan = true}};
    if (work->kernel != WP_NONE) {
        row.name = wp_intern_text(&profile->kernels, work->kernel);
        return row;
    }
    row.name = row.key.name = COPY_NAMES[work->copy_kind];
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
        struct wp_operator_row fresh = row_for_orphans(profile, work);
        WP_TRY(wp_add_to_row(&builder->sums, &fresh, number, err));
    }
    struct wp_operator_row *row = &builder->sums.rows.items[*number];
    double time_ns = work->time_ns > 0 ? work->time_ns : 0;
    row->calls = row->whole_calls = row->launches += work->launches;
    row->gpu_ns += time_ns;
    row->copy_ns += work->kernel == WP_NONE ? time_ns : 0;
    row->bytes += work->bytes;
    row->is_elsewhere |= profile->is_other_queue && profile->is_other_queue[work->queue];
    builder->result->coverage.orphan_ns[cause_of(builder, work)] += time_ns;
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
    struct wp_slice selected = builder->gathered.events.selected;
    struct wp_slice copies = builder->gathered.events.copies;
    for (size_t i = selected.first; i < selected.first + selected.count; i++) {
        size_t dispatch = wp_selected(builder->selection, i);
        if (wp_call_of_dispatch(result, dispatch))
            continue;
        struct wp_gpu_work work = wp_work_of_dispatch(profile, dispatch);
        WP_TRY(add_orphan(builder, &work, &builder->row_of_kernel[work.kernel], err));
    }
    for (size_t i = copies.first; i < copies.first + copies.count; i++) {
        if (!wp_counts_copy(builder->selection, i))
            continue;
        struct wp_gpu_work work = wp_work_of_copy(profile, i);
        if (!wp_call_of_copy(result, i))
            WP_TRY(add_orphan(builder, &work, &result->row_of_copy_kind[work.copy_kind], err));
    }
    return WP_OK;
}

static wp_status finish_rows(struct builder *builder, struct wp_error *err)
{
    struct wp_operators *result = builder->result;
    result->coverage.has_operators =
        wp_has_operators_among(builder->profile, builder->gathered.events.scopes);
    result->coverage.has_calls = result->call_of_dispatch != NULL;
    WP_TRY(wp_finish_rows(&builder->sums, builder->arena, result, err));
    const uint32_t *places = wp_places_of_rows(result, builder->arena);
    WP_TRY_ALLOC(places, err);
    for (size_t i = 0; i < result->count; i++)
        result->rows[i].facts = facts_of(builder->profile, result->rows[i].attributes);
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
    struct wp_event_slices events = wp_event_slices_of(selection, options->rank);
    *operators = (struct wp_operators){.selection = selection,
                                       .models = options->models,
                                       .peaks = wp_peaks_of(options->device),
                                       .first_dispatch = events.dispatches.first,
                                       .first_copy = events.copies.first};
    struct builder builder = {.selection = selection,
                              .profile = selection->profile,
                              .arena = arena,
                              .result = operators,
                              .gathered.events = events};
    wp_status status = wp_gather_calls(selection, options->models, arena, &builder.gathered, err);
    if (status == WP_OK)
        status = add_calls(&builder, err);
    if (status == WP_OK)
        status = add_orphans(&builder, err);
    if (status == WP_OK)
        status = finish_rows(&builder, err);
    wp_gathered_calls_free(&builder.gathered);
    wp_row_sums_free(&builder.sums);
    free(builder.row_of_cost.items);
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
