#include "analysis/diagnosis/rules/operators/operator_rules.h"

#include "analysis/diagnosis/rules/time_values.h"

bool wp_is_worth_naming(const struct wp_rule_context *context, const struct wp_gain *gain)
{
    return gain->gpu_ns > 0 && wp_is_offered(context, gain) &&
           gain->gpu_ns >= wp_leniency(context) * WP_SHARE(LEAST_PART) * context->pieces.share_ns;
}

void wp_set_bar(struct wp_finding *finding, size_t bar, double reached_ns, double least_ns)
{
    if (finding->pooling.has_peers && !finding->pooling.is_rare)
        finding->pooling.bars[bar] = (struct wp_bar){reached_ns, least_ns};
}

struct wp_finding *wp_add_gain(struct wp_rule_context *context, struct wp_gain_subject subject,
                               const struct wp_gain *gain, const struct wp_piece *shown)
{
    const struct wp_operator_row *row = shown->row;
    struct wp_finding *finding = wp_add_finding(
        &context->findings, wp_launch_of(&context->pieces, shown)->kernel, gain->bound_ns);
    double gaps_ns = gain->bound_ns - (gain->gpu_ns - gain->hidden_ns);
    finding->hidden_ns = gain->hidden_ns;
    finding->pooling =
        (struct wp_pooling){.subject = subject.key,
                            .time_ns = context->has_peers ? gain->gpu_ns : 0,
                            .least_share = context->has_peers ? subject.least_share : 0,
                            .is_rare = gain->is_unclaimed,
                            .has_peers = context->has_peers,
                            .dispatch = shown->dispatch};
    /* The line that replays a graph is not that of its operators; their capture has that. */
    const struct wp_call *call = wp_launching_call(&context->pieces, shown);
    const struct wp_profile *profile = context->profile;
    if (!call || call->kind != WP_CALL_GRAPH_LAUNCH ||
        (shown->scope != WP_NONE &&
         wp_attribute_find(&profile->attributes,
                           profile->activity.scopes.items[shown->scope].attributes,
                           WP_KEY_CALL_STACK)))
        wp_put_origin_of_likes(context, finding,
                               wp_origin_of_dispatch(context->host, shown->dispatch));
    finding->operator_row = row;
    if (shown->scope != WP_NONE) {
        finding->operator_name = row->name;
        finding->input_dims = row->input_dims;
    }
    wp_put_sum(finding, "time_ns", WP_PER_GPU, gain->time_ns);
    wp_put_sum(finding, "time_percent", WP_PERCENT_OF_TIME, gain->time_ns);
    wp_put_sum(finding, "gpu_saving_ns", WP_PER_GPU, gain->gpu_ns);
    wp_put_flag(finding, "is_hidden", gain->bound_ns < WP_SHARE(HIDDEN_SAVING) * gain->gpu_ns);
    bool has_gaps = gaps_ns > (1 - WP_SHARE(HIDDEN_SAVING)) * gain->bound_ns;
    wp_put_value(finding,
                 (struct wp_finding_value){"launch_gaps_ns", WP_VALUE_NUMBER, gaps_ns,
                                           .adding = WP_PER_GPU, .is_withheld = !has_gaps});
    return finding;
}

void wp_keep_run(struct wp_rule_context *context, wp_piece_runs *runs, struct wp_piece_run run)
{
    if (context->totals.gaps.log && context->totals.has_timeline)
        (void)WP_ARENA_PUSH(context->arena, runs, run);
}

void wp_mark_runs(const struct wp_rule_context *context, const wp_piece_runs *runs, size_t subject,
                  struct wp_finding *finding)
{
    const struct wp_dispatches *all = &context->profile->dispatches;
    for (size_t r = 0; r < runs->count; r++) {
        const struct wp_piece_run *run = &runs->items[r];
        if (run->subject != subject)
            continue;
        wp_log_in_set(context->totals.gaps.log, &finding->intervals, run->first->queue,
                      all->start_ns[run->first->dispatch],
                      wp_dispatch_end(all, run->last->dispatch));
        finding->intervals.is_sample |= run->first->calls > 1;
    }
}
