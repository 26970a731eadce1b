#include "analysis/metric_values.h"

#include <math.h>
#include <stdlib.h>

#include "gpu/target_facts.h"
#include "metrics/evaluate.h"

/* A value, and the series that it is waiting for. */
struct order {
    struct wp_table_values *table;
    struct wp_value *value;
    uint32_t series, peak_series; /* WP_NONE for none */
    bool is_lower_bound;
};

struct job {
    const struct wp_choice *choice;
    const struct wp_metric_options *options;
    struct wp_arena *arena;
    struct wp_graph graph;
    struct wp_evaluation evaluation;
    WP_ARRAY(struct order) orders;
    uint32_t *kernels; /* the selection's kernels, hottest first */
    size_t kernel_count;
    const struct wp_missing *unmeasurable;
};

static unsigned wants_of(enum wp_table_kind kind, enum wp_average average)
{
    unsigned centre = average == WP_AVERAGE_POOLED ? WP_WANT_POOLED : WP_WANT_SUMMARY;
    switch (kind) {
    case WP_KIND_STATS:
        return centre | WP_WANT_SUMMARY;
    case WP_KIND_STATS_SD:
        return centre | WP_WANT_SUMMARY | WP_WANT_DEVIATION;
    case WP_KIND_BOX:
    case WP_KIND_CHANNEL_BOX:
        return WP_WANT_SUMMARY | WP_WANT_QUARTILES;
    case WP_KIND_PER_KERNEL:
        return WP_WANT_PER_KERNEL;
    default:
        return centre;
    }
}

/* Replaces a node that lacks inputs with the metric's lower bound, if that has its own. */
static wp_status fall_back(struct job *job, const struct wp_metric *metric, uint32_t channel,
                           struct order *order, uint32_t *node, struct wp_error *err)
{
    const struct wp_variant *least = wp_variant_for(metric->least, job->graph.arch);
    if (*node == WP_NONE || !job->graph.nodes.items[*node].lacks_input || !least || !least->formula)
        return WP_OK;
    uint32_t bound;
    WP_TRY(wp_graph_add(&job->graph, least->formula, least->formula, channel, &bound, err));
    order->is_lower_bound = !job->graph.nodes.items[bound].lacks_input;
    *node = order->is_lower_bound ? bound : *node;
    return WP_OK;
}

static wp_status order_value(struct job *job, struct wp_table_values *table,
                             const struct wp_metric *metric, uint32_t channel,
                             struct wp_value *value, struct wp_error *err)
{
    struct order order = {table, value, WP_NONE, WP_NONE, false};
    const struct wp_variant *peak = wp_variant_for(metric->peak, job->graph.arch);
    uint32_t node;
    WP_TRY(wp_graph_add_metric(&job->graph, metric, channel, &node, err));
    WP_TRY(fall_back(job, metric, channel, &order, &node, err));
    if (node != WP_NONE)
        WP_TRY(wp_evaluation_want(&job->evaluation, node,
                                  wants_of(table->table->kind, job->options->average),
                                  &order.series, err));
    if (peak && peak->formula) {
        WP_TRY(wp_graph_add(&job->graph, peak->formula, peak->formula, channel, &node, err));
        WP_TRY(wp_evaluation_want(&job->evaluation, node, WP_WANT_POOLED, &order.peak_series, err));
    }
    WP_TRY_ALLOC(WP_PUSH(&job->orders, order), err);
    return WP_OK;
}

static size_t recorded_channels(const struct wp_profile *profile, const struct wp_formula *formula)
{
    if (!formula)
        return 0;
    if (formula->index == WP_THIS_CHANNEL)
        return wp_profile_instances(profile, formula->name)->count;
    size_t left = recorded_channels(profile, formula->left);
    size_t right = recorded_channels(profile, formula->right);
    return WP_MAX(left, right);
}

static wp_status list_channels(const struct job *job, struct wp_table_values *table,
                               struct wp_error *err)
{
    const struct wp_profile *profile = job->graph.profile;
    const struct wp_metric *metric = table->metrics[0].metric;
    const struct wp_variant *variant = wp_variant_for(metric->value, job->graph.arch);
    size_t recorded = recorded_channels(profile, variant ? variant->formula : NULL);
    double described = profile->system.constants[WP_TOTAL_L2_CHAN].value;
    double dies = profile->system.constants[WP_NUM_XCD].value;
    table->channels_are_sums = dies > 1 && (double)recorded * dies == described;

    size_t count = (size_t)fmin(fmax(described, (double)recorded), WP_MAX_INSTANCES);
    table->members = WP_NEW(job->arena, uint32_t, count);
    WP_TRY_ALLOC(table->members, err);
    if (count == 0)
        table->why_no_members =
            wp_missing_with(job->arena, WP_MISSING_INPUTS, wp_span_of("total_l2_chan"));
    table->member_count = 0;
    for (uint32_t channel = 0; channel < count; channel++)
        if (wp_choice_has(job->choice, metric, job->graph.arch, channel))
            table->members[table->member_count++] = channel;
    if (table->member_count == 0 && count > 0)
        return wp_fail(err, WP_ERR_UNAVAILABLE,
                       "-b selects no channel of table %s: they run from 0 to %zu",
                       table->table->id, count - 1);
    return WP_OK;
}

static wp_status order_table(struct job *job, struct wp_table_values *table, struct wp_error *err)
{
    bool is_per_channel = wp_is_per_channel(table->table);
    table->member_count = 1;
    if (is_per_channel)
        WP_TRY(list_channels(job, table, err));
    if (table->table->kind == WP_KIND_PER_KERNEL) {
        table->members = job->kernels;
        table->member_count = job->kernel_count;
    }
    for (size_t m = 0; m < table->metric_count; m++) {
        struct wp_metric_values *row = &table->metrics[m];
        row->values = WP_NEW(job->arena, struct wp_value, table->member_count);
        WP_TRY_ALLOC(row->values, err);
        for (size_t i = 0; i < (is_per_channel ? table->member_count : 1); i++)
            WP_TRY(order_value(job, table, row->metric, is_per_channel ? table->members[i] : 0,
                               &row->values[i], err));
    }
    return WP_OK;
}

static wp_status choose_metrics(const struct job *job, const struct wp_metric_table *definition,
                                struct wp_table_values *table, struct wp_error *err)
{
    size_t count = 0;
    for (const struct wp_metric *metric = definition->metrics; metric; metric = metric->next)
        count++;
    *table = (struct wp_table_values){
        .table = definition, .metrics = WP_NEW(job->arena, struct wp_metric_values, count)};
    WP_TRY_ALLOC(table->metrics, err);
    size_t index = 0;
    for (const struct wp_metric *metric = definition->metrics; metric; metric = metric->next) {
        if (wp_choice_has(job->choice, metric, job->graph.arch, WP_NONE))
            table->metrics[table->metric_count++] = (struct wp_metric_values){metric, index, NULL};
        index += metric->archs & job->graph.arch ? 1 : 0;
    }
    return WP_OK;
}

static wp_status list_kernels(struct job *job, const struct wp_selection *selection,
                              struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    size_t count = profile->kernels.keys.count;
    job->kernels = WP_NEW(job->arena, uint32_t, count);
    WP_TRY_ALLOC(job->kernels, err);
    memset(job->kernels, 0xff, count * sizeof *job->kernels);
    for (size_t i = 0; i < selection->count; i++) {
        uint32_t kernel = wp_launch_config_of(profile, wp_selected(selection, i))->kernel;
        job->kernels[profile->kernel_order[kernel]] = kernel;
    }
    for (size_t index = 0; index < count; index++)
        if (job->kernels[index] != WP_NONE)
            job->kernels[job->kernel_count++] = job->kernels[index];
    return WP_OK;
}

static struct wp_value empty_value(const struct wp_missing *why)
{
    struct wp_value value = {.why_empty = why};
    for (size_t s = 0; s < WP_STAT_COUNT; s++)
        value.of[s] = NAN;
    return value;
}

static void drop_infinities(struct wp_value *value)
{
    for (size_t s = 0; s < WP_STAT_COUNT; s++) {
        if (isinf(value->of[s])) {
            value->of[s] = NAN;
            value->why_empty = wp_missing(WP_MISSING_TOO_LARGE);
        }
    }
}

static void fill_kernels(const struct job *job, const struct order *order)
{
    const struct wp_profile *profile = job->graph.profile;
    if (order->series == WP_NONE) {
        for (size_t k = 0; k < job->kernel_count; k++)
            order->value[k] = empty_value(job->unmeasurable);
        return;
    }
    const struct wp_series *series = &job->evaluation.series.items[order->series];
    for (size_t g = 0; g < job->evaluation.kernels.count; g++) {
        uint32_t index = profile->kernel_order[job->evaluation.kernels.items[g]];
        size_t at = 0;
        for (size_t count = job->kernel_count; count > 1; count -= count / 2)
            at += profile->kernel_order[job->kernels[at + count / 2]] <= index ? count / 2 : 0;
        struct wp_value *value = &order->value[at];
        *value = empty_value(NULL);
        value->of[WP_STAT_AVERAGE] = series->per_kernel[g].value;
        value->is_estimate = series->per_kernel[g].is_estimate;
        value->is_lower_bound = order->is_lower_bound;
        value->basis = job->graph.nodes.items[series->node].basis;
        if (isnan(series->per_kernel[g].value))
            value->why_empty = series->why_empty && isnan(series->pooled.value)
                                   ? series->why_empty
                                   : wp_missing(WP_MISSING_FOR_KERNEL);
        drop_infinities(value);
    }
}

static void fill_value(const struct job *job, const struct order *order)
{
    const struct wp_series *all = job->evaluation.series.items;
    struct wp_value *value = order->value;
    *value = empty_value(job->unmeasurable);
    if (order->series != WP_NONE) {
        const struct wp_series *series = &all[order->series];
        bool is_pooled =
            wants_of(order->table->table->kind, job->options->average) & WP_WANT_POOLED;
        *value = (struct wp_value){
            .of = {[WP_STAT_AVERAGE] = is_pooled ? series->pooled.value : series->mean,
                   [WP_STAT_DEVIATION] = series->deviation,
                   [WP_STAT_MIN] = series->min,
                   [WP_STAT_Q1] = series->quartiles[0],
                   [WP_STAT_MEDIAN] = series->quartiles[1],
                   [WP_STAT_Q3] = series->quartiles[2],
                   [WP_STAT_MAX] = series->max,
                   [WP_STAT_PEAK] = NAN,
                   [WP_STAT_PERCENT_OF_PEAK] = NAN},
            .why_empty = series->why_empty,
            .is_estimate = is_pooled && series->pooled.is_estimate,
            .is_lower_bound = order->is_lower_bound,
            .basis = job->graph.nodes.items[series->node].basis};
    }
    if (order->peak_series != WP_NONE) {
        double peak = all[order->peak_series].pooled.value;
        value->of[WP_STAT_PEAK] = peak;
        value->of[WP_STAT_PERCENT_OF_PEAK] =
            peak == 0 ? NAN : 100 * value->of[WP_STAT_AVERAGE] / peak;
        value->why_no_peak = all[order->peak_series].why_empty;
    }
    drop_infinities(value);
}

struct wp_channel_spread wp_channel_spread(const struct wp_table_values *table, size_t metric,
                                           enum wp_statistic statistic)
{
    const struct wp_value *values = table->metrics[metric].values;
    struct wp_channel_spread spread = {
        empty_value(table->member_count > 0 ? values[0].why_empty : table->why_no_members), 0, 0};
    double *of = spread.mean.of;
    double sum = 0;
    for (size_t i = 0; i < table->member_count; i++) {
        double value = values[i].of[statistic];
        if (isnan(value))
            continue;
        if (!(value <= of[WP_STAT_MAX]))
            spread.highest_channel = table->members[i];
        sum += value;
        of[WP_STAT_AVERAGE] = sum / (double)++spread.channel_count;
        of[WP_STAT_MIN] = fmin(of[WP_STAT_MIN], value);
        of[WP_STAT_MAX] = fmax(of[WP_STAT_MAX], value);
        spread.mean.is_estimate |= values[i].is_estimate;
        spread.mean.doubt = values[i].doubt;
        spread.mean.why_empty = NULL;
    }
    return spread;
}

static wp_status check_arch(const struct wp_profile *profile, const struct wp_choice *choice,
                            struct wp_error *err)
{
    const struct wp_system *system = &profile->system;
    if (system->arch)
        return wp_choice_check(choice, system->arch->bit, system->target, err);
    for (const struct wp_metric_table *table = choice->catalogue->tables; table;
         table = table->next)
        for (const struct wp_metric *metric = table->metrics; metric; metric = metric->next)
            if (wp_choice_has(choice, metric, WP_UNKNOWN_ARCH, WP_NONE))
                return WP_OK;
    const char *known = system->target[0] ? system->target : wp_system_fact(system, "gpu_vendor");
    if (known[0] && strcmp(known, "AMD") != 0)
        return wp_fail(err, WP_ERR_UNAVAILABLE,
                       "there are no metrics for %.40s; --metrics-file adds your own, and "
                       "`waveprof kernels` needs none",
                       known);
    return wp_fail(err, WP_ERR_UNAVAILABLE,
                   "%s does not say which GPU it is from, as sysinfo.csv or agent_info.csv would; "
                   "name it as in --gpu %s",
                   profile->path,
                   wp_launches_look_like_rdna(profile) ? WP_USUAL_RDNA_TARGET : "MI300X");
}

bool wp_has_chosen_metrics(const struct wp_profile *profile, const struct wp_choice *choice)
{
    struct wp_error ignored;
    return check_arch(profile, choice, &ignored) == WP_OK;
}

static wp_status run_job(struct job *job, const struct wp_selection *selection,
                         struct wp_tables *tables, struct wp_error *err)
{
    size_t count = 0;
    const struct wp_metric_table *first = job->choice->catalogue->tables;
    for (const struct wp_metric_table *table = first; table; table = table->next)
        count++;
    *tables = (struct wp_tables){WP_NEW(job->arena, struct wp_table_values, count), 0};
    const char *target = selection->profile->system.target;
    job->unmeasurable = wp_missing_with(job->arena, WP_MISSING_ON_GPU,
                                        wp_span_of(target[0] ? target : "an unknown GPU"));
    WP_TRY_ALLOC(tables->items, err);
    WP_TRY(list_kernels(job, selection, err));
    for (const struct wp_metric_table *table = first; table; table = table->next) {
        struct wp_table_values *values = &tables->items[tables->count];
        WP_TRY(choose_metrics(job, table, values, err));
        if (values->metric_count == 0)
            continue;
        WP_TRY(order_table(job, values, err));
        tables->count++;
    }
    WP_TRY(wp_evaluation_run(&job->evaluation, job->arena, err));
    for (size_t i = 0; i < job->orders.count; i++) {
        const struct order *order = &job->orders.items[i];
        (order->table->table->kind == WP_KIND_PER_KERNEL ? fill_kernels : fill_value)(job, order);
    }
    return wp_arena_status(job->arena, err);
}

wp_status wp_metric_values(const struct wp_selection *selection, const struct wp_choice *choice,
                           const struct wp_metric_options *options, struct wp_arena *arena,
                           struct wp_tables *tables, struct wp_error *err)
{
    WP_TRY(check_arch(selection->profile, choice, err));
    struct job job = {.choice = choice, .options = options, .arena = arena};
    wp_graph_init(&job.graph, selection->profile, choice->catalogue, options->normalization);
    job.evaluation =
        (struct wp_evaluation){.graph = &job.graph, .selection = selection, .cpu = options->cpu};
    wp_status status = run_job(&job, selection, tables, err);
    free(job.orders.items);
    wp_evaluation_free(&job.evaluation);
    wp_graph_free(&job.graph);
    return status;
}
