#include "analysis/diagnosis/rules/time_values.h"

#include "analysis/host/whereabouts.h"

struct wp_finding *wp_add_time_finding(struct wp_rule_context *context, double bound_ns)
{
    struct wp_finding *finding = wp_add_finding(&context->findings, WP_NONE, bound_ns);
    wp_put_flag(finding, "is_cuda", context->device->api == WP_API_CUDA);
    wp_put_flag(finding, "is_opencl", context->device->api == WP_API_OPENCL);
    return finding;
}

void wp_put_time(const struct wp_rule_context *context, struct wp_finding *finding, double time_ns)
{
    wp_put_number(finding, "time_ns", wp_per_gpu(context, time_ns));
    wp_put_number(finding, "time_percent", 100 * time_ns / context->totals.window_ns);
}

void wp_put_time_of_rank(struct wp_finding *finding, double time_ns)
{
    struct wp_finding_value value = {"time_ns", WP_VALUE_NUMBER, time_ns, .adding = WP_PER_GPU,
                                     .follows_bound = true};
    wp_put_value(finding, value);
    value.name = "time_percent";
    value.adding = WP_PERCENT_OF_TIME;
    wp_put_value(finding, value);
}

bool wp_has_launch_bound_phase(const struct wp_phases *phases)
{
    for (const struct wp_phase *phase = phases->items;
         phases->count > 1 && phase < phases->items + phases->count; phase++)
        if (phase->kernel_count >= WP_LIMIT(MANY_KERNELS) &&
            phase->short_gaps_ns >= WP_SHARE(LAUNCH_GAPS_LONGER) * (phase->to_ns - phase->from_ns))
            return true;
    return false;
}

void wp_put_task(struct wp_finding *finding, const struct wp_host_meaning *task)
{
    wp_put_text(finding, "task", task->flag);
    wp_put_flag(finding, task->flag, true);
    wp_put_flag(finding, task->group, task->group != NULL);
}

static struct wp_whereabouts locate(struct wp_rule_context *context, const wp_doings *doings)
{
    struct wp_whereabouts where;
    struct wp_error ignored; /* only memory can be lacking */
    context->arena->failed |=
        wp_whereabouts_of(&context->totals.idle->threads, doings, &where, &ignored) != WP_OK;
    return where;
}

static const char *name_of(const struct wp_rule_context *context, struct wp_holder holder)
{
    return holder.number == WP_NONE
               ? NULL
               : wp_intern_text(&context->profile->activity.names, holder.number);
}

/* Returns NaN if nothing holds most of the time. */
static double time_in(struct wp_holder holder, const struct wp_whereabouts *where)
{
    return holder.number == WP_NONE ? NAN : fmin(holder.time_ns, where->total_ns);
}

void wp_put_whereabouts(struct wp_rule_context *context, struct wp_finding *finding,
                        const wp_doings *doings)
{
    struct wp_whereabouts where = locate(context, doings);
    wp_put_origin(context, finding,
                  (struct wp_code_origin){where.function.number, where.module.number});
    wp_put_text(finding, "callee",
                wp_function_label(context->host, where.callee.number, context->arena));
    finding->operator_name = name_of(context, where.called);
    finding->range = name_of(context, where.range);
    wp_put_text(finding, "operator", finding->operator_name);
    wp_put_text(finding, "range", finding->range);
    wp_put_percent(finding, "function_percent", "function", time_in(where.function, &where),
                   where.total_ns);
    wp_put_percent(finding, "callee_percent", "callee", time_in(where.callee, &where),
                   where.total_ns);
    wp_put_percent(finding, "module_percent", "module", time_in(where.module, &where),
                   where.total_ns);
    wp_put_percent(finding, "operator_percent", "operator", time_in(where.called, &where),
                   where.total_ns);
    wp_put_percent(finding, "range_percent", "range", time_in(where.range, &where), where.total_ns);
    wp_put_flag(finding, "computes_on_cpu", 2 * where.cpu_operators_ns > where.total_ns);
    wp_put_flag(finding, "is_in_optimizer",
                finding->range && context->profile->markers &&
                    context->profile->markers[where.range.number].role == WP_MARKS_END &&
                    context->profile->markers[where.range.number].kind == WP_STEP_TRAIN);
    wp_put_flag(finding, "is_between_steps", 2 * where.between_steps_ns > where.total_ns);
    wp_put_flag(finding, "has_stacks", context->host->has_stacks);
}
