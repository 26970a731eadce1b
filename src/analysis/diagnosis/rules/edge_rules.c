/* The host's work at the edges of the marked steps, which lies outside the steady window. */
#include <math.h>
#include <stdlib.h>

#include "analysis/diagnosis/rules/host_rules.h"
#include "analysis/diagnosis/rules/time_values.h"

enum {
    FEW_STEPS = 2 /* with more, the gaps between them say what recurs */
};

static const struct wp_host_meaning *task_of(const struct wp_rule_context *context,
                                             struct wp_doing doing)
{
    return wp_task_of(&context->totals.idle->threads, doing, true);
}

/* Returns the task that holds most of the doings' time, or NULL. Sets their whole time. */
static const struct wp_host_meaning *main_task(const struct wp_rule_context *context,
                                               const wp_doings *doings, bool is_offered,
                                               double *total_ns)
{
    double times_ns[UINT8_MAX] = {0};
    const struct wp_host_meaning *best = NULL;
    *total_ns = 0;
    for (size_t i = 0; i < doings->count; i++) {
        const struct wp_host_meaning *task = task_of(context, doings->items[i]);
        *total_ns += (double)doings->items[i].time_ns;
        if (!task || task->is_dispatching || (is_offered && !task->is_recurring))
            continue;
        times_ns[task->number] += (double)doings->items[i].time_ns;
        best = !best || times_ns[task->number] > times_ns[best->number] ? task : best;
    }
    /* On other ranks, a task that recurs may hold enough to make up for this one. */
    return best && (is_offered || 2 * times_ns[best->number] > *total_ns) ? best : NULL;
}

static bool has_finding(const struct wp_rule_context *context, const struct wp_host_meaning *task)
{
    for (size_t i = 0; task && i < context->findings.count; i++) {
        const struct wp_finding_value *own =
            wp_finding_value(&context->findings.items[i], wp_span_of("task"));
        if (own && own->text == task->flag && !context->findings.items[i].pooling.is_tentative)
            return true;
    }
    return false;
}

static double whole_ns(const struct wp_rule_context *context)
{
    return context->totals.window_ns + context->totals.edges.total_ns;
}

static bool is_worth_naming(const struct wp_rule_context *context, double time_ns)
{
    return time_ns >= WP_SHARE(EDGE_SHARE) * whole_ns(context) &&
           wp_per_gpu(context, time_ns) > WP_NS(DISPATCH_GAP);
}

static struct wp_finding *add_edge(struct wp_rule_context *context, enum wp_step_edge edge,
                                   double time_ns, double bound_ns)
{
    struct wp_finding *finding = wp_add_time_finding(context, bound_ns);
    finding->intervals.kinds = edge == WP_IN_PAUSE     ? WP_IN_SINGLE_PAUSE
                               : edge == WP_AFTER_WORK ? WP_IN_STEP_CLOSING
                                                       : WP_IN_STEP_OPENING;
    finding->pooling.subject = edge;
    finding->pooling.is_at_edge = true;
    wp_set_least(context, finding, bound_ns, WP_SHARE(EDGE_SHARE));
    wp_put_time_of_rank(finding, time_ns);
    wp_put_flag(finding, "is_after_work", edge == WP_AFTER_WORK);
    wp_put_flag(finding, "is_pause", edge == WP_IN_PAUSE);
    wp_put_flag(finding, "has_one_step", context->totals.edges.most_steps == 1);
    wp_put_flag(finding, "has_operators", true);
    return finding;
}

static enum wp_general_finding general_at(enum wp_step_edge edge)
{
    return edge == WP_BEFORE_WORK ? WP_OF_OPENING : WP_OF_CLOSING;
}

/* Takes the time of a task out of the doings, so that it is named only once, or copies it. */
static wp_doings take_task(struct wp_rule_context *context, wp_doings *doings,
                           const struct wp_host_meaning *task, bool only_copies)
{
    wp_doings taken = {0};
    for (size_t i = 0; i < doings->count; i++) {
        if (task_of(context, doings->items[i]) != task)
            continue;
        context->arena->failed |= !WP_PUSH(&taken, doings->items[i]);
        doings->items[i].time_ns = only_copies ? doings->items[i].time_ns : 0;
    }
    return taken;
}

static void check_recurring_edges(struct wp_rule_context *context)
{
    struct wp_step_edges *edges = &context->totals.edges;
    /* With more steps, what recurs shows in the gaps between them. */
    for (enum wp_step_edge edge = 0; edges->most_steps == 1 && edge <= WP_AFTER_WORK; edge++) {
        wp_doings *doings = &edges->doings[edge];
        double edge_ns;
        double time_ns = 0;
        const struct wp_host_meaning *task =
            main_task(context, doings, context->has_peers, &edge_ns);
        if (!task || !task->is_recurring || has_finding(context, task))
            continue;
        for (size_t i = 0; i < doings->count; i++)
            if (task_of(context, doings->items[i]) == task)
                time_ns += (double)doings->items[i].time_ns;
        double bound_ns = fmin(time_ns, edge_ns - edges->lag_ns);
        if (context->has_peers ? bound_ns <= 0 : !is_worth_naming(context, bound_ns))
            continue;
        struct wp_finding *finding = add_edge(context, edge, time_ns, bound_ns);
        finding->pooling.subject = wp_subject(1 + edge, task->flag);
        finding->pooling.rival = wp_subject_of_task(task);
        finding->pooling.most_steps = 1;
        finding->pooling.is_tentative =
            !is_worth_naming(context, bound_ns) || 2 * time_ns <= edge_ns;
        finding->pooling.bars[0] = (struct wp_bar){2 * time_ns, edge_ns};
        finding->pooling.general_ns[general_at(edge)] = time_ns;
        wp_doings taken = take_task(context, doings, task, finding->pooling.is_tentative);
        finding->is_hint = true;
        wp_put_flag(finding, "is_seen_once", true);
        wp_put_task(finding, task);
        wp_put_whereabouts(context, finding, &taken);
        free(taken.items);
    }
}

void wp_check_idle_host(struct wp_rule_context *context)
{
    wp_check_host_work(context);
    check_recurring_edges(context);
}

void wp_check_step_edges(struct wp_rule_context *context)
{
    for (enum wp_step_edge edge = 0; edge < WP_STEP_EDGES; edge++) {
        const wp_doings *doings = &context->totals.edges.doings[edge];
        double time_ns;
        const struct wp_host_meaning *task = main_task(context, doings, false, &time_ns);
        /* Among several ranks, even an edge with no time left is there to take some back. */
        if ((context->has_peers ? doings->count == 0 : !is_worth_naming(context, time_ns)) ||
            (edge != WP_IN_PAUSE && context->totals.edges.most_steps > FEW_STEPS))
            continue;
        bool is_known = has_finding(context, task);
        struct wp_finding *finding = add_edge(context, edge, time_ns, time_ns);
        finding->pooling.is_general = edge != WP_IN_PAUSE;
        finding->pooling.general = general_at(edge);
        finding->pooling.most_steps = edge == WP_IN_PAUSE ? UINT32_MAX : FEW_STEPS;
        wp_put_flag(finding, "is_like_gaps", is_known);
        if (task)
            wp_put_task(finding, task);
        wp_put_whereabouts(context, finding, doings);
    }
}
