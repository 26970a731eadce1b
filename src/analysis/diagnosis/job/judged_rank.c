#include "analysis/diagnosis/job/judged_rank.h"

#include "analysis/diagnosis/job/added_totals.h"
#include "analysis/diagnosis/job/pool.h"
#include "analysis/diagnosis/rule_table.h"

/* A rule that runs out of memory leaves its marks on the pieces, so no other may follow it. */
static void run_rules(struct wp_rule_context *context, bool are_on_operators)
{
    for (const struct wp_rule *rule = wp_rules;
         rule < wp_rules + wp_rule_count && !context->arena->failed; rule++) {
        context->findings.rule = rule;
        if (rule->rank && (rule->source == WP_FROM_OPERATORS) == are_on_operators)
            rule->rank(context);
    }
}

/* What a tentative finding has left to a general one is not there unless that was found too. */
static void settle_generals(struct wp_findings *findings)
{
    bool is_found[WP_GENERALS] = {false};
    for (size_t i = 0; i < findings->count; i++) {
        const struct wp_pooling *own = &findings->items[i].pooling;
        is_found[own->general] |= own->is_general;
    }
    for (size_t i = 0; i < findings->count; i++) {
        struct wp_pooling *own = &findings->items[i].pooling;
        for (size_t g = 0; own->is_tentative && g < WP_GENERALS; g++)
            own->general_ns[g] = is_found[g] ? own->general_ns[g] : 0;
    }
}

static wp_status judge_timeline(const struct wp_rank_to_judge *rank,
                                struct wp_rule_context *context, struct wp_error *err)
{
    struct wp_timeline_totals *totals = &context->totals;
    struct wp_totals_request request = {rank->selection, rank->device, context->host, rank->log,
                                        rank->lacks_use_for_phases};
    wp_status status = wp_timeline_totals(&request, context->arena, totals, err);
    if (status == WP_OK && totals->idle && totals->has_timeline && totals->window_ns > 0)
        run_rules(context, false);
    settle_generals(&context->findings);
    wp_idle_parts_free(totals->idle);
    wp_step_edges_free(&totals->edges);
    return status;
}

static void list_totals(const struct wp_rule_context *context, struct wp_judged_rank *judged)
{
    const struct wp_timeline_totals *totals = &context->totals;
    const double *claimed_ns = context->pieces.claimed_ns;
    size_t launch_count = context->profile->launch_configs.keys.count;
    judged->launches.items = WP_NEW(context->arena, struct wp_launch_total, launch_count);
    for (uint32_t l = 0; judged->launches.items && l < launch_count; l++)
        if (totals->launches[l].count > 0)
            judged->launches.items[judged->launches.count++] =
                (struct wp_launch_total){l, totals->launches[l]};
    for (uint32_t k = 0; k < context->profile->kernels.keys.count; k++) {
        struct wp_judged_kernel own = {k, totals->warm_up_ns ? totals->warm_up_ns[k] : 0,
                                       .claimed_ns = claimed_ns ? claimed_ns[k] : 0};
        if (own.warm_up_ns > 0 || own.claimed_ns > 0)
            (void)WP_ARENA_PUSH(context->arena, &judged->kernels, own);
    }
}

static struct wp_idle_accounts accounts_with_time(struct wp_idle_accounts all)
{
    size_t count = all.count;
    all.count = 0;
    for (size_t i = 0; i < count; i++)
        if (all.items[i].time_ns > 0)
            all.items[all.count++] = all.items[i];
    return all;
}

wp_status wp_judge_rank(const struct wp_rank_to_judge *rank, struct wp_arena *arena,
                        struct wp_judged_rank *judged, struct wp_error *err)
{
    const struct wp_profile *profile = rank->selection->profile;
    struct wp_rule_context context = {.selection = rank->selection,
                                      .profile = profile,
                                      .device = rank->device,
                                      .host = rank->host,
                                      .has_peers = !rank->has_no_peers,
                                      .arena = arena,
                                      .findings = {.arena = arena}};
    if (!context.host)
        WP_TRY(
            wp_host_by_names(profile, rank->names, rank->is_of_model, arena, &context.host, err));
    WP_TRY(judge_timeline(rank, &context, err));
    const struct wp_coming_operators *coming = rank->coming_operators;
    /* Only now, so that the pieces and the parts of the gaps do not take memory at once. */
    WP_TRY(coming ? coming->await(coming->user_data, &context.pieces, err)
                  : wp_pieces_of(rank->operators, arena, &context.pieces, err));
    if (context.pieces.count > 0)
        run_rules(&context, true);
    *judged = (struct wp_judged_rank){.number = profile->ranks.items->number,
                                      .facts = wp_trace_facts_of(profile),
                                      .host = wp_host_facts_of(context.host),
                                      .totals = context.totals,
                                      .has_pieces = context.pieces.count > 0,
                                      .pieces_ns = context.pieces.share_ns,
                                      .findings = context.findings};
    list_totals(&context, judged);
    if (context.has_peers)
        judged->accounts = accounts_with_time(context.accounts);
    wp_find_unjudged(&context, &judged->unjudged);
    if (!rank->is_all || profile->activity.scopes.count > 0)
        WP_TRY(wp_find_subjects(rank->selection, arena, &judged->subjects, err));
    return wp_arena_status(arena, err);
}

void wp_carry_judged_rank(struct wp_digest_stream *stream, struct wp_judged_rank *judged)
{
    wp_carry_rank(stream, &judged->number);
    wp_carry_trace_facts(stream, &judged->facts);
    wp_carry_host_facts(stream, &judged->host);
    wp_carry_totals(stream, &judged->totals);
    WP_CARRY_ARRAY(stream, &judged->launches);
    for (size_t i = 0; i < judged->launches.count; i++) {
        struct wp_launch_total *own = &judged->launches.items[i];
        wp_carry_launch(stream, &own->launch, false);
        wp_carry_double(stream, &own->time.count);
        wp_carry_double(stream, &own->time.total_ns);
        wp_carry_double(stream, &own->time.overlapped_ns);
    }
    WP_CARRY_ARRAY(stream, &judged->kernels);
    for (size_t i = 0; i < judged->kernels.count; i++) {
        struct wp_judged_kernel *own = &judged->kernels.items[i];
        wp_carry_kernel(stream, &own->kernel, false);
        wp_carry_double(stream, &own->warm_up_ns);
        wp_carry_double(stream, &own->claimed_ns);
    }
    wp_carry_subjects(stream, &judged->subjects);
    wp_carry_bool(stream, &judged->has_pieces);
    wp_carry_double(stream, &judged->pieces_ns);
    wp_carry_unjudged(stream, &judged->unjudged);
    wp_carry_idle_accounts(stream, &judged->accounts);
    WP_CARRY_ARRAY(stream, &judged->findings);
    for (size_t i = 0; i < judged->findings.count; i++)
        wp_carry_finding(stream, &judged->findings.items[i]);
}
