#include "analysis/operators/row_sums.h"

#include <math.h>
#include <stdlib.h>

wp_status wp_add_to_row(struct wp_row_sums *sums, const struct wp_operator_row *more,
                        uint32_t *number, struct wp_error *err)
{
    WP_TRY_ALLOC((*number = wp_intern_add(&sums->keys, WP_BYTES_OF(more->key))) != WP_NONE, err);
    if (*number == sums->rows.count) {
        WP_TRY_ALLOC(WP_PUSH(&sums->rows, *more), err);
        sums->rows.items[*number].number = *number;
        return WP_OK;
    }
    struct wp_operator_row *row = &sums->rows.items[*number];
    row->calls += more->calls;
    row->launches += more->launches;
    row->gpu_ns += more->gpu_ns;
    row->copy_ns += more->copy_ns;
    row->flops += more->flops;
    row->bytes += more->bytes;
    row->whole_calls += more->whole_calls;
    row->is_elsewhere |= more->is_elsewhere;
    if (more->longest_call_ns > row->longest_call_ns) {
        row->longest_call_ns = more->longest_call_ns;
        row->scope = more->scope;
        row->attributes = more->attributes;
        row->facts = more->facts;
        row->cost = more->cost;
    }
    if (more->kernel != WP_NONE &&
        (row->kernel == WP_NONE || more->longest_kernel_ns > row->longest_kernel_ns)) {
        row->longest_kernel_ns = more->longest_kernel_ns;
        row->kernel = more->kernel;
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

static void finish_row(struct wp_operators *result, struct wp_operator_row *row)
{
    const struct wp_profile *profile = result->selection->profile;
    const struct wp_cost *cost = &row->cost;
    row->work_class = class_of(profile, row);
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
                         is_named_tf32(wp_intern_text(&profile->kernels, row->kernel)),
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
    const struct wp_operator_row *a = left;
    const struct wp_operator_row *b = right;
    int order = WP_ORDER(b->gpu_ns, a->gpu_ns);
    /* Formats list their events in different orders, which should not change that of the rows. */
    order = order ? order : text_order(a->name, b->name);
    order = order ? order : text_order(a->input_dims, b->input_dims);
    order = order ? order : text_order(a->input_types, b->input_types);
    order = order ? order : WP_ORDER(a->key.is_orphan, b->key.is_orphan);
    return order ? order : WP_ORDER(a->number, b->number);
}

wp_status wp_finish_rows(const struct wp_row_sums *sums, struct wp_arena *arena,
                         struct wp_operators *operators, struct wp_error *err)
{
    operators->count = sums->rows.count;
    WP_TRY_ALLOC(operators->rows = WP_NEW(arena, struct wp_operator_row, operators->count), err);
    for (size_t i = 0; i < operators->count; i++)
        operators->rows[i] = sums->rows.items[i];
    wp_sort(operators->rows, operators->count, sizeof *operators->rows, by_falling_time);
    for (size_t i = 0; i < operators->count; i++)
        finish_row(operators, &operators->rows[i]);
    const struct wp_operator_coverage *coverage = &operators->coverage;
    for (size_t cause = 0; cause < WP_ORPHAN_CAUSES; cause++)
        operators
            ->orphan_ns[coverage->has_operators || cause == WP_ORPHAN_GRAPH ? cause
                                                                            : WP_ORPHAN_UNTRACED] +=
            coverage->orphan_ns[cause];
    return WP_OK;
}

uint32_t *wp_places_of_rows(const struct wp_operators *operators, struct wp_arena *arena)
{
    uint32_t *places = WP_NEW(arena, uint32_t, operators->count);
    for (uint32_t i = 0; places && i < operators->count; i++)
        places[operators->rows[i].number] = i;
    return places;
}

void wp_row_sums_free(struct wp_row_sums *sums)
{
    wp_intern_free(&sums->keys);
    free(sums->rows.items);
}
