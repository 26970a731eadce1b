/* One thread computes all of a series, in a fixed order, so threads never change a result. */
#include "metrics/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/statistics.h"
#include "metrics/arithmetic.h"

enum {
    PER_DISPATCH = WP_WANT_SUMMARY | WP_WANT_QUARTILES | WP_WANT_DEVIATION
};

struct worker {
    struct wp_program program;
    WP_ARRAY(struct wp_accumulator) accumulators; /* one for each step */
    WP_ARRAY(double) values;
    WP_ARRAY(uint64_t) scratch;
    WP_ARRAY(uint32_t) visited; /* for each node, the last walk that reached it */
    uint32_t walk;
    struct wp_arena arena;
};

struct run {
    struct wp_evaluation *evaluation;
    const struct wp_graph *graph;
    const struct wp_selection *selection;
    enum wp_simd simd;
    double *constants; /* for each node that does not vary */
    struct wp_shapes shapes;
    uint32_t *kernel_of_shape;
    struct worker *workers;
};

wp_status wp_evaluation_want(struct wp_evaluation *evaluation, uint32_t node, unsigned wants,
                             uint32_t *series, struct wp_error *err)
{
    while (evaluation->series_of_node.count <= node)
        WP_TRY_ALLOC(WP_PUSH(&evaluation->series_of_node, WP_NONE), err);
    uint32_t *known = &evaluation->series_of_node.items[node];
    if (*known == WP_NONE) {
        WP_TRY_ALLOC(WP_PUSH(&evaluation->series, (struct wp_series){.node = node}), err);
        *known = (uint32_t)evaluation->series.count - 1;
    }
    evaluation->series.items[*known].wants |= wants;
    *series = *known;
    return WP_OK;
}

void wp_evaluation_free(struct wp_evaluation *evaluation)
{
    free(evaluation->series.items);
    free(evaluation->series_of_node.items);
    free(evaluation->kernels.items);
    *evaluation = (struct wp_evaluation){0};
}

/* Returns the sum over the selection of a counter whose sum is known already, and else NaN. */
static double known_total(const struct run *run, const struct wp_step *input)
{
    bool is_known = !run->selection->dispatches && input->node->kind == WP_NODE_COUNTER;
    return is_known ? wp_counter_total(run->selection->profile, input->node->source) : NAN;
}

/* Goes once over the dispatches, and accumulates the result, the inputs, or both. */
static void sweep(const struct run *run, struct worker *worker, unsigned wants)
{
    struct wp_program *program = &worker->program;
    size_t last = program->steps.count - 1;
    for (size_t s = 0; s <= last; s++)
        if (s == last || wp_is_input(&program->steps.items[s]))
            wp_accumulator_start(&worker->accumulators.items[s]);
    for (size_t first = 0; first < run->selection->count; first += WP_BLOCK) {
        size_t count = WP_MIN(WP_BLOCK, run->selection->count - first);
        for (size_t s = 0; s <= last; s++) {
            const struct wp_step *step = &program->steps.items[s];
            bool is_pooled =
                wants & WP_WANT_POOLED && wp_is_input(step) && isnan(known_total(run, step));
            if (!is_pooled && !(wants & PER_DISPATCH))
                continue;
            const double *values =
                wp_program_step(program, s, run->simd, run->selection, first, count);
            if (is_pooled || s == last)
                wp_accumulator_add(run->simd, &worker->accumulators.items[s], values, count);
            if (s == last && wants & (WP_WANT_QUARTILES | WP_WANT_DEVIATION))
                memcpy(worker->values.items + first, values, count * sizeof *values);
        }
    }
}

static void take_statistics(const struct run *run, struct worker *worker, struct wp_series *series)
{
    struct wp_summary summary =
        wp_accumulator_finish(&worker->accumulators.items[worker->program.steps.count - 1]);
    series->mean = summary.mean;
    series->min = summary.min;
    series->max = summary.max;
    if (series->wants & WP_WANT_DEVIATION)
        series->deviation =
            wp_standard_deviation(worker->values.items, run->selection->count, summary);
    if (series->wants & WP_WANT_QUARTILES)
        wp_quartiles(run->simd, worker->values.items, run->selection->count, summary,
                     worker->scratch.items, series->quartiles);
}

/* Pools the inputs that a sweep has accumulated, and lists those that no dispatch has. */
static wp_status pool(const struct run *run, struct worker *worker, struct wp_pooled *pooled,
                      struct wp_lacking_inputs *empty_inputs, struct wp_error *err)
{
    struct wp_program *program = &worker->program;
    size_t fewest = run->selection->count;
    for (size_t s = 0; s < program->steps.count; s++) {
        struct wp_step *step = &program->steps.items[s];
        if (!wp_is_input(step))
            continue;
        step->value = known_total(run, step) / (double)run->selection->count;
        if (!isnan(step->value))
            continue;
        struct wp_summary summary = wp_accumulator_finish(&worker->accumulators.items[s]);
        step->value = summary.mean;
        fewest = WP_MIN(fewest, summary.count);
        if (summary.count == 0)
            wp_add_lacking_input(empty_inputs, step->node->text.data);
    }
    if (fewest > 0 && fewest < run->selection->count)
        return wp_pool_by_shape(program, run->simd, &run->shapes, NULL, 1, pooled, err);
    *pooled = (struct wp_pooled){wp_program_run_once(program), false};
    return WP_OK;
}

static void name_missing(const struct wp_graph *graph, struct worker *worker, uint32_t number,
                         struct wp_lacking_inputs *names)
{
    if (number == WP_NONE || !graph->nodes.items[number].lacks_input ||
        worker->visited.items[number] == worker->walk)
        return;
    const struct wp_node *node = &graph->nodes.items[number];
    worker->visited.items[number] = worker->walk;
    if (node->kind == WP_NODE_MISSING)
        wp_add_lacking_input(names, node->text.data);
    name_missing(graph, worker, node->left, names);
    name_missing(graph, worker, node->right, names);
}

static wp_status list_missing(const struct wp_graph *graph, struct worker *worker, uint32_t number,
                              struct wp_lacking_inputs *names, struct wp_error *err)
{
    while (worker->visited.count < graph->nodes.count)
        WP_TRY_ALLOC(WP_PUSH(&worker->visited, 0), err);
    worker->walk++;
    name_missing(graph, worker, number, names);
    return WP_OK;
}

/* Returns the division by 0 that made the last single run undefined, or NULL. */
static const struct wp_node *find_zero_divisor(const struct run *run,
                                               const struct wp_program *program)
{
    const struct wp_node *nodes = run->graph->nodes.items;
    for (size_t s = 0; s < program->steps.count; s++) {
        const struct wp_step *step = &program->steps.items[s];
        const struct wp_node *node = step->node;
        if (step->left != WP_NONE && node->operation == WP_OP_DIVIDE &&
            program->steps.items[step->right].value == 0)
            return node;
        while (!node->varies && node->kind == WP_NODE_OPERATION && isnan(step->value)) {
            if (node->operation == WP_OP_DIVIDE && run->constants[node->right] == 0)
                return node;
            bool is_left = node->right == WP_NONE || isnan(run->constants[node->left]);
            node = &nodes[is_left ? node->left : node->right];
        }
    }
    return NULL;
}

static wp_status explain_empty(const struct run *run, struct worker *worker,
                               const struct wp_lacking_inputs *lacking, struct wp_series *series,
                               struct wp_error *err)
{
    const struct wp_node *division =
        lacking->count ? NULL : find_zero_divisor(run, &worker->program);
    if (lacking->count)
        series->why_empty = wp_missing_inputs(&worker->arena, lacking);
    else if (division)
        series->why_empty =
            wp_missing_with(&worker->arena, WP_MISSING_ZERO_DIVISOR, division->text);
    else
        series->why_empty = wp_missing(WP_MISSING_NO_USABLE_DISPATCH);
    return wp_arena_status(&worker->arena, err);
}

static void set_statistics(const struct run *run, struct wp_series *series, double value)
{
    series->mean = series->min = series->max = value;
    series->quartiles[0] = series->quartiles[1] = series->quartiles[2] = value;
    series->deviation = run->selection->count > 1 ? value - value : NAN;
}

/* Sets each input to 0 if that is all that it counted, as many counters do. */
static bool has_only_zeros(const struct run *run, struct wp_program *program)
{
    for (size_t s = 0; s < program->steps.count; s++) {
        struct wp_step *step = &program->steps.items[s];
        if (wp_is_input(step) && (step->value = known_total(run, step)) != 0)
            return false;
    }
    return true;
}

static wp_status compute_varying(const struct run *run, struct worker *worker,
                                 struct wp_series *series, struct wp_lacking_inputs *lacking,
                                 struct wp_error *err)
{
    size_t count = run->selection->count;
    WP_TRY_ALLOC(WP_RESERVE(&worker->accumulators, worker->program.steps.count), err);
    if (series->wants & (WP_WANT_QUARTILES | WP_WANT_DEVIATION))
        WP_TRY_ALLOC(WP_RESERVE(&worker->values, count), err);
    if (series->wants & WP_WANT_QUARTILES)
        WP_TRY_ALLOC(WP_RESERVE(&worker->scratch, 2 * count), err);
    if (series->wants & PER_DISPATCH && has_only_zeros(run, &worker->program)) {
        set_statistics(run, series, wp_program_run_once(&worker->program));
    } else if (series->wants & (WP_WANT_POOLED | PER_DISPATCH)) {
        sweep(run, worker, series->wants);
        if (series->wants & PER_DISPATCH)
            take_statistics(run, worker, series);
    }
    if (series->wants & WP_WANT_PER_KERNEL)
        WP_TRY(wp_pool_by_shape(&worker->program, run->simd, &run->shapes, run->kernel_of_shape,
                                run->evaluation->kernels.count, series->per_kernel, err));

    /* The inputs' means also tell why a series is empty. */
    bool is_pooled = series->wants & WP_WANT_POOLED;
    bool has_value = series->wants & WP_WANT_PER_KERNEL ? !isnan(series->per_kernel[0].value)
                                                        : !isnan(series->mean);
    if (!is_pooled && !has_value)
        sweep(run, worker, WP_WANT_POOLED);
    return is_pooled || !has_value ? pool(run, worker, &series->pooled, lacking, err) : WP_OK;
}

static void set_all(const struct run *run, struct wp_series *series, double value)
{
    series->pooled = (struct wp_pooled){value, false};
    set_statistics(run, series, value);
    for (size_t k = 0; series->per_kernel && k < run->evaluation->kernels.count; k++)
        series->per_kernel[k] = series->pooled;
}

static wp_status compute(const struct run *run, struct worker *worker, struct wp_series *series,
                         struct wp_error *err)
{
    const struct wp_node *node = &run->graph->nodes.items[series->node];
    struct wp_lacking_inputs lacking = {0};
    if (series->wants & WP_WANT_PER_KERNEL) {
        series->per_kernel =
            WP_NEW(&worker->arena, struct wp_pooled, run->evaluation->kernels.count);
        WP_TRY_ALLOC(series->per_kernel, err);
    }
    set_all(run, series, node->varies ? NAN : run->constants[series->node]);

    wp_status status =
        node->lacks_input
            ? list_missing(run->graph, worker, series->node, &lacking, err)
            : wp_program_compile(&worker->program, run->graph, run->constants, series->node, err);
    if (status == WP_OK && node->varies && !node->lacks_input)
        status = compute_varying(run, worker, series, &lacking, err);

    bool is_empty = (series->wants & WP_WANT_POOLED && isnan(series->pooled.value)) ||
                    (series->wants & PER_DISPATCH && isnan(series->mean)) ||
                    (series->wants & WP_WANT_PER_KERNEL && isnan(series->per_kernel[0].value));
    if (status == WP_OK && is_empty)
        status = explain_empty(run, worker, &lacking, series, err);
    wp_buffer_free(&lacking.names);
    return status;
}

static wp_status compute_task(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    const struct run *run = user_data;
    return compute(run, &run->workers[worker], &run->evaluation->series.items[index], err);
}

static wp_status compute_over_all(struct run *run, const struct wp_node *node, double *value,
                                  struct wp_error *err)
{
    struct wp_series series = {.node = node->left, .wants = WP_WANT_POOLED | WP_WANT_SUMMARY};
    WP_TRY(compute(run, run->workers, &series, err));
    /* With rotated counters, no one dispatch may have all the inputs. */
    bool is_pooled = isnan(series.mean) || series.pooled.is_estimate;
    *value = is_pooled ? series.pooled.value : series.mean;
    if (node->operation == WP_OP_TOTAL)
        *value *= (double)run->selection->count;
    return WP_OK;
}

static wp_status compute_constants(struct run *run, struct wp_error *err)
{
    double *constants = run->constants;
    for (size_t n = 0; n < run->graph->nodes.count; n++) {
        const struct wp_node *node = &run->graph->nodes.items[n];
        if (node->varies || node->lacks_input)
            constants[n] = NAN;
        else if (node->kind == WP_NODE_CONSTANT)
            constants[n] = node->constant;
        else if (node->operation == WP_OP_MEAN || node->operation == WP_OP_TOTAL)
            WP_TRY(compute_over_all(run, node, &constants[n], err));
        else
            constants[n] = wp_apply(node->operation, constants[node->left],
                                    node->right == WP_NONE ? 0 : constants[node->right]);
    }
    return WP_OK;
}

static wp_status group_dispatches(struct run *run, struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_selection *selection = run->selection;
    const uint32_t *launches = selection->profile->dispatches.config;
    struct wp_groups *shapes = &run->shapes.groups;
    struct wp_evaluation *evaluation = run->evaluation;
    WP_TRY(
        wp_group_on_threads(selection, WP_BY_SHAPE, evaluation->cpu.threads, arena, shapes, err));
    uint32_t *of_dispatch = WP_NEW(arena, uint32_t, selection->count);
    /* Each is a place among the evaluation's kernels, plus one. */
    uint32_t *of_kernel = WP_NEW(arena, uint32_t, selection->profile->kernels.keys.count);
    run->kernel_of_shape = WP_NEW(arena, uint32_t, shapes->count);
    WP_TRY_ALLOC(of_dispatch && of_kernel && run->kernel_of_shape, err);
    for (size_t i = 0; i < selection->count; i++)
        of_dispatch[i] = shapes->of_config[launches[wp_selected(selection, i)]];
    for (size_t s = 0; s < shapes->count; s++) {
        uint32_t kernel =
            wp_launch_config_of(selection->profile, shapes->parts[s].dispatches[0])->kernel;
        if (of_kernel[kernel] == 0) {
            WP_TRY_ALLOC(WP_PUSH(&evaluation->kernels, kernel), err);
            of_kernel[kernel] = (uint32_t)evaluation->kernels.count;
        }
        run->kernel_of_shape[s] = of_kernel[kernel] - 1;
    }
    run->shapes.selection = selection;
    run->shapes.of_dispatch = of_dispatch;
    return WP_OK;
}

wp_status wp_evaluation_run(struct wp_evaluation *evaluation, struct wp_arena *arena,
                            struct wp_error *err)
{
    /* Below this, starting threads takes longer than the work. */
    enum {
        VALUES_PER_THREAD = 100000
    };
    size_t work = evaluation->series.count * evaluation->selection->count;
    size_t threads = WP_MIN(evaluation->cpu.threads, work / VALUES_PER_THREAD + 1);
    struct run run = {.evaluation = evaluation,
                      .graph = evaluation->graph,
                      .selection = evaluation->selection,
                      .simd = evaluation->cpu.simd,
                      .constants = WP_NEW(arena, double, evaluation->graph->nodes.count),
                      .workers = WP_NEW(arena, struct worker, threads)};
    WP_TRY_ALLOC(run.constants && run.workers, err);
    evaluation->constants = run.constants;
    wp_status status = group_dispatches(&run, arena, err);
    if (status == WP_OK)
        status = compute_constants(&run, err);
    if (status == WP_OK)
        status = wp_parallel_for(threads, evaluation->series.count, compute_task, &run, err);
    for (size_t w = 0; w < threads; w++) {
        struct worker *worker = &run.workers[w];
        wp_program_free(&worker->program);
        free(worker->accumulators.items);
        free(worker->values.items);
        free(worker->scratch.items);
        free(worker->visited.items);
        wp_arena_adopt(arena, &worker->arena);
    }
    return status;
}
