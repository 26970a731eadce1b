#include "analysis/diagnosis/diagnosis.h"

#include <math.h>

#include "analysis/diagnosis/job/whole.h"
#include "analysis/diagnosis/rule_table.h"
#include "analysis/diagnosis/rules/data_rules.h"
#include "analysis/diagnosis/rules/launch_rules.h"
#include "analysis/diagnosis/rules/measured/measured_findings.h"
#include "analysis/diagnosis/rules/verdicts/advice.h"
#include "analysis/diagnosis/rules/verdicts/verdict.h"
#include "analysis/diagnosis/subjects.h"
#include "names/kernel_library.h"

const char *wp_verdict_name(enum wp_verdict_kind kind)
{
    static const char *const names[] = {"undetermined", "memory",  "cache",
                                        "LDS",          "compute", "latency"};
    return names[kind];
}

const char *wp_bound_by_value(enum wp_verdict_kind kind)
{
    return kind == WP_VERDICT_LDS ? "lds" : wp_verdict_name(kind);
}

const char *wp_verdict_value(enum wp_verdict_kind kind)
{
    return wp_verdict_name(kind == WP_VERDICT_LDS ? WP_VERDICT_CACHE : kind);
}

struct wp_cause wp_unexplained(struct wp_cause cause)
{
    while (cause.count > 0 && cause.findings[cause.count - 1].is_explained)
        cause.bound_ns -= cause.findings[--cause.count].bound_ns;
    return cause;
}

double wp_cause_percent(struct wp_cause cause, double window_ns)
{
    if (!(cause.findings->bound_share > 0))
        return wp_bound_percent(cause.findings, cause.bound_ns, window_ns);
    double percent = 0;
    for (size_t i = 0; i < cause.count; i++)
        percent += 100 * cause.findings[i].bound_share;
    return percent;
}

static void gather_kernels(struct wp_rule_context *context)
{
    const struct wp_profile *profile = context->profile;
    const struct wp_launch_time *times = context->totals.launches;
    double sustained_share = context->device->sustained_gbs / wp_memory_peak_gbs(context);
    for (size_t k = 0; k < profile->kernels.keys.count; k++) {
        const struct wp_kernel_audit *audit = &context->audit->kernels[k];
        context->kernels[k] =
            (struct wp_kernel_facts){.inputs = context->audit->inputs[k].of,
                                     .sustained_share = sustained_share,
                                     .hottest_launch = WP_NONE,
                                     .has_counters = audit->has_counters,
                                     .reads_low = audit->top_clock_share > WP_SHARE(OVER_CLOCK)};
        context->verdicts[k] = (struct wp_verdict){.bound_ns = NAN, .doubt = audit->doubt};
    }
    for (uint32_t l = 0; l < profile->launch_configs.keys.count; l++) {
        const struct wp_launch_config *launch = wp_launch_config_at(profile, l);
        struct wp_kernel_facts *facts = &context->kernels[launch->kernel];
        facts->count += times[l].count;
        facts->mean_ns += times[l].total_ns;
        facts->time_ns += wp_wall_share_ns(&times[l]);
        facts->largest_workgroup = WP_MAX(facts->largest_workgroup, launch->workgroup);
        if (facts->hottest_launch == WP_NONE ||
            times[l].total_ns > times[facts->hottest_launch].total_ns)
            facts->hottest_launch = l;
    }
    for (uint32_t k = 0; k < profile->kernels.keys.count; k++) {
        struct wp_kernel_facts *facts = &context->kernels[k];
        facts->mean_ns = facts->mean_ns > 0 ? facts->mean_ns / facts->count : NAN;
        wp_take_out_idle_cycles(context, k);
    }
    if (!(context->totals.window_ns > 0))
        wp_weigh_untimed_kernels(context);
}

/* Most people only run llama.cpp. One who collects a kernel's counters is working on it. */
static bool is_of_llama_cpp(const struct wp_rule_context *context, uint32_t kernel)
{
    const struct wp_host_meaning *framework = context->host->framework;
    return framework && strcmp(framework->flag, "is_llama_cpp") == 0 &&
           !context->kernels[kernel].has_counters;
}

/* Says whether the source of a finding's kernel is out of the user's reach, and whose it is. */
static void put_owner(const struct wp_rule_context *context, struct wp_finding *finding)
{
    const struct wp_profile *profile = context->profile;
    struct wp_span owner = wp_library_of_kernel(wp_intern_text(&profile->kernels, finding->kernel));
    const char *library = owner.size > 0 ? wp_arena_text(context->arena, owner) : NULL;
    bool is_tunable = wp_is_tunable_kernel(profile, finding->kernel);
    bool exchanges = profile->kernel_kinds[finding->kernel] == WP_KERNEL_COMMUNICATION;
    wp_put_text(finding, "library", library);
    wp_put_flag(finding, "is_collective", exchanges);
    wp_put_flag(finding, "is_of_runtime", !is_tunable && !exchanges);
    finding->is_in_library = library || !is_tunable || is_of_llama_cpp(context, finding->kernel);
    /* One who brings nothing but a kernel's instructions is working on it. */
    finding->is_in_library &=
        !(finding->bound_share > 0) || context->kernels[finding->kernel].has_counters;
}

/* A verdict whose check gives evidence but no bound leaves the kernel undetermined. */
static void judge_kernel(struct wp_rule_context *context, uint32_t kernel)
{
    struct wp_verdict *verdict = &context->verdicts[kernel];
    if (!context->kernels[kernel].has_counters || wp_why_no_verdict(verdict->doubt) ||
        wp_ran_on_other_gpu(context->profile, kernel))
        return;
    struct wp_finding *finding = WP_NEW(context->arena, struct wp_finding, 1);
    for (size_t r = 0; finding && r < wp_rule_count; r++) {
        const struct wp_rule *rule = &wp_rules[r];
        if (!rule->verdict)
            continue;
        *finding = wp_empty_finding(rule, kernel, context->arena);
        if (!rule->verdict(context, finding))
            continue;
        /* Without the GPU's model, what has been counted cannot be held against its peaks. */
        if (context->device->assumed && isnan(finding->bound_ns))
            return;
        verdict->kind = isnan(finding->bound_ns) ? WP_VERDICT_UNDETERMINED : rule->verdict_kind;
        if (verdict->kind != WP_VERDICT_UNDETERMINED)
            put_owner(context, finding);
        finding->arena = NULL;
        verdict->finding = finding;
        verdict->bound_ns = finding->bound_ns / context->totals.gpu_count;
        return;
    }
}

static bool can_advise_on(const struct wp_profile *profile, uint32_t kernel)
{
    return wp_is_tunable_kernel(profile, kernel) && !wp_ran_on_other_gpu(profile, kernel);
}

/* What one rule can save in one kernel. */
struct weight {
    double bound_ns, worst_ns;
    size_t worst_launch;
};

/* Adds what each rule can save in a launch config. `weights` has one for each kernel and rule. */
static void weigh_shape(const struct wp_rule_context *context, size_t launch,
                        const struct wp_rule *const *rules, size_t count, struct weight *weights)
{
    struct wp_shape shape = wp_shape_of(context, launch);
    for (size_t r = 0; r < count; r++) {
        struct wp_finding unused = wp_empty_finding(rules[r], WP_NONE, NULL);
        double loss = rules[r]->shape(context, &shape, &unused);
        if (!(loss > 0))
            continue;
        double bound_ns = fmin(loss, wp_room_beside(shape.facts, rules[r]->unchanged)) *
                          wp_wall_share_ns(&context->totals.launches[launch]);
        struct weight *weight = &weights[shape.launch->kernel * count + r];
        weight->bound_ns += bound_ns;
        if (bound_ns > weight->worst_ns)
            *weight = (struct weight){weight->bound_ns, bound_ns, launch};
    }
}

/*
 * Runs the rules about launch configs. A kernel's finding has the bound of all its launch configs,
 * and the values of the worst.
 */
static void check_shapes(struct wp_rule_context *context)
{
    const struct wp_profile *profile = context->profile;
    const struct wp_rule **rules = WP_NEW(context->arena, const struct wp_rule *, wp_rule_count);
    size_t count = 0;
    for (size_t r = 0; rules && r < wp_rule_count; r++)
        if (wp_rules[r].shape)
            rules[count++] = &wp_rules[r];
    size_t weight_count = profile->kernels.keys.count * count;
    struct weight *weights = WP_NEW(context->arena, struct weight, weight_count);
    if (!weights || count == 0)
        return;
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++)
        if (context->totals.launches[l].total_ns > 0 &&
            can_advise_on(profile, wp_launch_config_at(profile, l)->kernel))
            weigh_shape(context, l, rules, count, weights);
    for (size_t i = 0; i < weight_count; i++) {
        if (!(weights[i].bound_ns > 0))
            continue;
        struct wp_shape shape = wp_shape_of(context, weights[i].worst_launch);
        context->findings.rule = rules[i % count];
        struct wp_finding *finding =
            wp_add_finding(&context->findings, shape.launch->kernel, weights[i].bound_ns);
        finding->launch = (uint32_t)weights[i].worst_launch;
        (void)context->findings.rule->shape(context, &shape, finding);
    }
}

/*
 * Runs the rules about one kernel. The data of any kernel is checked, but only one that can be
 * tuned gets advice.
 */
static void check_kernel(struct wp_rule_context *context, uint32_t kernel)
{
    bool gets_advice = wp_gets_advice_from_counters(context, kernel);
    for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
        context->findings.rule = rule;
        if (rule->kernel && (gets_advice || rule->kind == WP_CAUSE_DATA))
            rule->kernel(context, kernel);
    }
    wp_find_launch_faults(context->audit, kernel, &context->findings);
}

wp_status wp_find_dead_counters(const struct wp_audit *audit, const struct wp_selection *part,
                                struct wp_findings *findings, struct wp_error *err)
{
    const struct wp_false_zeros *zeros = &audit->screening.zeros;
    struct wp_dead_counters dead = wp_dead_counters(zeros, part);
    if (dead.dead == 0)
        return WP_OK;
    struct wp_selection sound;
    WP_TRY(wp_sound_part(&audit->screening, part, findings->arena, &sound, err));
    for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
        findings->rule = rule;
        if (rule->kernel == wp_check_dead_counters)
            wp_put_dead_counters(wp_add_finding(findings, WP_NONE, NAN), part->profile, dead,
                                 wp_dead_counters(zeros, &sound).dead == 0);
    }
    return WP_OK;
}

void wp_find_launch_faults(const struct wp_audit *audit, uint32_t kernel,
                           struct wp_findings *findings)
{
    for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
        findings->rule = rule;
        if (rule->launch_faults)
            rule->launch_faults(findings, &audit->launches[kernel], kernel);
    }
}

static bool is_of_timeline(const struct wp_rule *rule)
{
    return rule->source == WP_FROM_TIMELINE || rule->source == WP_FROM_CALLS;
}

static void run_rules(struct wp_rule_context *context, const struct wp_hotspots *hotspots)
{
    size_t kernel_count = context->profile->kernels.keys.count;
    if (context->device->core) {
        for (uint32_t k = 0; k < kernel_count; k++)
            judge_kernel(context, k);
        check_shapes(context);
    }
    for (uint32_t k = 0; k < kernel_count; k++)
        if (context->kernels[k].has_counters)
            check_kernel(context, k);
    if (hotspots)
        wp_check_measured(context, hotspots, wp_rules, wp_rule_count);
    bool has_timeline = context->totals.has_timeline && context->totals.window_ns > 0;
    for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
        context->findings.rule = rule;
        if (rule->run && !rule->verdict && (has_timeline || !is_of_timeline(rule)))
            rule->run(context);
    }
}

/* A verdict becomes a finding only if no other explains it, so these run after all others. */
static void run_verdict_rules(struct wp_rule_context *context)
{
    for (const struct wp_rule *rule = wp_rules; rule < wp_rules + wp_rule_count; rule++) {
        context->findings.rule = rule;
        if (rule->run && rule->verdict)
            rule->run(context);
    }
}

/* The shapes that the user asks a library for decide how it launches its kernels. */
static bool is_explained_by_operators(const struct wp_rule_context *context,
                                      const struct wp_finding *finding)
{
    const double *claimed_ns = context->claimed_ns;
    return claimed_ns && finding->rule->shape &&
           wp_is_library_kernel(context->profile, finding->kernel) &&
           claimed_ns[finding->kernel] >=
               WP_SHARE(EXPLAINED_KERNEL) * context->kernels[finding->kernel].time_ns;
}

/* Adds what no check needs to know about: the bound for one GPU, and whose kernel it is. */
static void complete_findings(struct wp_rule_context *context)
{
    for (size_t i = 0; i < context->findings.count; i++) {
        struct wp_finding *finding = &context->findings.items[i];
        wp_put_host_flags(context, finding);
        /* A finding that repeats a verdict has its owner already. */
        if (finding->kernel != WP_NONE && finding->rule->kind == WP_CAUSE_SLOWNESS &&
            finding->rule->source != WP_FROM_OPERATORS && finding->arena)
            put_owner(context, finding);
        finding->arena = NULL; /* it takes no more values, and the arena may move */
        finding->bound_ns /= context->totals.gpu_count;
        finding->is_explained |= is_explained_by_operators(context, finding);
    }
}

struct ranked {
    const struct wp_finding *finding;
    uint32_t kernel_order;
};

static int by_rule_and_bound(const void *left, const void *right)
{
    const struct wp_finding *a = ((const struct ranked *)left)->finding;
    const struct wp_finding *b = ((const struct ranked *)right)->finding;
    int order = WP_ORDER(a->rule, b->rule);
    order = order ? order : WP_ORDER(a->is_in_library, b->is_in_library);
    order = order ? order : WP_ORDER(a->is_explained, b->is_explained);
    order = order ? order : WP_ORDER(fmax(b->bound_ns, 0), fmax(a->bound_ns, 0));
    order = order ? order : WP_ORDER(b->bound_share, a->bound_share);
    order = order ? order
                  : WP_ORDER(((const struct ranked *)left)->kernel_order,
                             ((const struct ranked *)right)->kernel_order);
    return order ? order : WP_ORDER(a, b);
}

/* A cause ranks by the bound that people see of it, and by less if only others can mend it. */
static double ranking_ns(const struct wp_cause *cause)
{
    double bound_ns = wp_unexplained(*cause).count > 0 ? wp_unexplained(*cause).bound_ns : 0;
    if (cause->findings->bound_share > 0) /* then no cause has a time */
        bound_ns = wp_cause_percent(*cause, 0);
    bound_ns *= 1 - cause->findings->discount;
    if (cause->findings->is_in_library && !cause->findings->rule->is_for_callers)
        bound_ns /= WP_LIMIT(LIBRARY_FACTOR);
    return cause->ranks_as_ns > 0 ? fmin(bound_ns, cause->ranks_as_ns) : bound_ns;
}

static int by_kind_and_bound(const void *left, const void *right)
{
    static const int kind_order[] = {
        [WP_CAUSE_DATA] = 0, [WP_CAUSE_SLOWNESS] = 1, [WP_CAUSE_SET_APART] = 2};
    const struct wp_cause *a = left;
    const struct wp_cause *b = right;
    int order = WP_ORDER(kind_order[a->kind], kind_order[b->kind]);
    order = order ? order : WP_ORDER(fmax(ranking_ns(b), 0), fmax(ranking_ns(a), 0));
    order = order ? order : strcmp(a->findings->rule->id, b->findings->rule->id);
    return order ? order : WP_ORDER(a->findings, b->findings);
}

static wp_status rank_findings(const struct wp_rule_context *context,
                               struct wp_diagnosis *diagnosis, struct wp_error *err)
{
    size_t count = context->findings.count;
    struct ranked *ranked = WP_NEW(context->arena, struct ranked, count);
    struct wp_finding *all = WP_NEW(context->arena, struct wp_finding, count);
    diagnosis->causes = WP_NEW(context->arena, struct wp_cause, count);
    WP_TRY_ALLOC(ranked && all && diagnosis->causes, err);
    for (size_t i = 0; i < count; i++) {
        const struct wp_finding *finding = &context->findings.items[i];
        ranked[i] = (struct ranked){finding, finding->kernel == WP_NONE
                                                 ? 0
                                                 : context->profile->kernel_order[finding->kernel]};
    }
    wp_sort(ranked, count, sizeof *ranked, by_rule_and_bound);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct wp_rule *rule = ranked[first].finding->rule;
        struct wp_cause cause = {rule->kind, .findings = all + first};
        double hidden_ns = 0;
        for (; end < count && ranked[end].finding->rule == rule &&
               ranked[end].finding->is_in_library == ranked[first].finding->is_in_library &&
               (end == first || !rule->has_separate_causes);
             end++) {
            all[end] = *ranked[end].finding;
            cause.bound_ns += all[end].bound_ns;
            hidden_ns += all[end].hidden_ns;
            cause.count++;
        }
        /* What was seen once, outside the window, must not displace a large cause that is sure. */
        if (cause.findings->outside_ns > 0)
            cause.ranks_as_ns = WP_SHARE(SEEN_ONCE) * diagnosis->window_ns;
        double least_ns =
            is_of_timeline(rule) || rule->source == WP_FROM_OPERATORS ? WP_NS(LEAST_LOSS) : 0;
        if (cause.kind == WP_CAUSE_DATA ||
            (cause.findings->bound_share > 0 &&
             wp_cause_percent(cause, 0) >= WP_LIMIT(WORTH_SHOWING)) ||
            hidden_ns > WP_SHARE(WORTH_HIDDEN) * diagnosis->window_ns ||
            (cause.bound_ns > least_ns &&
             cause.bound_ns >= WP_SHARE(WORTH_SHOWING) * diagnosis->window_ns))
            diagnosis->causes[diagnosis->cause_count++] = cause;
    }
    wp_sort(diagnosis->causes, diagnosis->cause_count, sizeof *diagnosis->causes,
            by_kind_and_bound);
    return WP_OK;
}

/* Goes by the hottest kernel that can be tuned. */
static unsigned lacks_of_kernels(const struct wp_rule_context *context)
{
    const struct wp_profile *profile = context->profile;
    const struct wp_kernel_facts *hottest = NULL;
    for (uint32_t k = 0; k < profile->kernels.keys.count; k++)
        if (context->kernels[k].count > 0 && wp_is_tunable_kernel(profile, k) &&
            (!hottest || context->kernels[k].time_ns > hottest->time_ns))
            hottest = &context->kernels[k];
    if (!hottest)
        return 0;
    unsigned lacks = 0;
    const struct wp_launch_config *launch = wp_launch_config_at(profile, hottest->hottest_launch);
    if (launch->vgprs == WP_NONE)
        lacks |= WP_LACKS_LAUNCHES;
    /* What is assumed of the GPU matters only where there is a launch to hold against it. */
    if ((!context->device->are_units_known || context->device->assumed) &&
        (launch->vgprs != WP_NONE || launch->grid != WP_NO_GRID || hottest->has_counters))
        lacks |= WP_LACKS_GPU;
    if (!hottest->has_counters)
        lacks |= hottest->is_measured ? WP_LACKS_BANDWIDTH : WP_LACKS_COUNTERS;
    else if (isnan(hottest->inputs[WP_VALU_USE] + hottest->inputs[WP_MEMORY_USE]) &&
             !wp_why_no_verdict(context->verdicts[hottest - context->kernels].doubt) &&
             hottest->time_ns > 0)
        lacks |= WP_LACKS_SOME_COUNTERS;
    return lacks;
}

static unsigned lacks_of(const struct wp_rule_context *context)
{
    unsigned lacks = context->device->is_foreign ? 0 : lacks_of_kernels(context);
    for (size_t k = 0; k < context->profile->kernels.keys.count; k++)
        if (context->kernels[k].is_measured && !(context->totals.window_ns > 0))
            return WP_LACKS_TIMES;
    /* A model's kernels are judged by their operators. */
    if (context->host->has_operators && context->claimed_ns)
        lacks &= ~(unsigned)(WP_LACKS_LAUNCHES | WP_LACKS_COUNTERS | WP_LACKS_BANDWIDTH);
    if (!context->totals.has_timeline)
        lacks |= WP_LACKS_TIMELINE;
    else if (!context->facts.has_calls)
        lacks |= WP_LACKS_CALLS;
    if (context->facts.lacks_copy_sizes)
        lacks |= WP_LACKS_COPY_SIZES;
    return lacks;
}

/* Runs the job's rules. The context has its selection, host, arena and tallies. */
static wp_status conclude(struct wp_rule_context context, const struct wp_judged_job *job,
                          const struct wp_diagnosis_options *options, struct wp_interval_log *log,
                          struct wp_diagnosis *diagnosis, struct wp_error *err)
{
    static const struct wp_collectives no_collectives;
    struct wp_arena *arena = context.findings.arena = context.arena;
    context.profile = context.selection->profile;
    size_t kernel_count = context.profile->kernels.keys.count;
    context.collectives = options->collectives ? options->collectives : &no_collectives;
    context.device = options->device;
    context.audit = options->audit;
    context.footprint_bytes = options->footprint_bytes;
    context.err = err;
    context.kernels = WP_NEW(arena, struct wp_kernel_facts, kernel_count);
    context.verdicts = WP_NEW(arena, struct wp_verdict, kernel_count);
    struct wp_host *host = WP_NEW(arena, struct wp_host, 1);
    WP_TRY_ALLOC(context.kernels && context.verdicts && host, err);
    *host = *context.host;
    wp_take_host_facts(host, job->host);
    context.host = host;
    WP_TRY(wp_start_with_job(job, log, &context, err));
    gather_kernels(&context);
    run_rules(&context, options->hotspots);
    WP_TRY(context.failure);
    struct wp_unread_code unread_code = {0};
    WP_TRY(wp_judge_hot_code(&context, options->hotspots, options->source_directories, &unread_code,
                             err));
    run_verdict_rules(&context);
    complete_findings(&context);
    wp_name_subjects(&job->subjects, context.profile, &context.findings);
    wp_complete_verdicts(&context);
    for (uint32_t k = 0; k < kernel_count; k++)
        if (context.kernels[k].has_counters && context.verdicts[k].kind == WP_VERDICT_UNDETERMINED)
            context.verdicts[k].why_none = wp_why_undetermined(&context, k);
    *diagnosis = (struct wp_diagnosis){
        .audit = options->audit,
        .verdicts = context.verdicts,
        .window_ns = context.totals.window_ns / context.totals.gpu_count,
        .has_timeline = context.totals.has_timeline,
        .set_apart = context.totals.set_apart,
        .phases = context.totals.phases,
        .lacks = lacks_of(&context),
        .unjudged = wp_unjudged_of(&context, &wp_ranks_that_count(job)->unjudged),
        .unread_code = unread_code,
        .host = context.host,
        .intervals = log ? *log : (struct wp_interval_log){.arena = arena},
        .operators = options->operators,
        .hotspots = options->hotspots};
    WP_TRY(rank_findings(&context, diagnosis, err));
    return wp_arena_status(arena, err);
}

static wp_status await_operators(const struct wp_coming_operators *coming,
                                 const struct wp_operators **operators, struct wp_error *err)
{
    struct wp_pieces pieces;
    WP_TRY(coming->await(coming->user_data, &pieces, err));
    *operators = pieces.operators;
    return WP_OK;
}

static wp_status finish_operators(const struct wp_whole_profile *whole, struct wp_arena *arena,
                                  const struct wp_operators **operators, struct wp_error *err)
{
    struct wp_operators *made = WP_NEW(arena, struct wp_operators, 1);
    WP_TRY_ALLOC(*operators = made, err);
    return wp_finish_operators(whole->operator_sums, whole->selection, whole->device, arena, made,
                               err);
}

wp_status wp_diagnose(const struct wp_selection *selection,
                      const struct wp_diagnosis_options *options, struct wp_arena *arena,
                      struct wp_diagnosis *diagnosis, struct wp_error *err)
{
    struct wp_interval_log log = {.arena = arena};
    struct wp_whole_profile whole = {.selection = selection,
                                     .device = options->device,
                                     .operators = options->operators,
                                     .judges_operators =
                                         options->operators || options->judges_operators,
                                     .log = options->keeps_intervals ? &log : NULL,
                                     .coming_operators = options->coming_operators};
    struct wp_diagnosis_options complete = *options;
    struct wp_operator_sums sums = {0};
    whole.models = options->operators ? options->operators->models : options->models;
    whole.operator_sums = options->sums_operators ? &sums : NULL;
    struct wp_judged_job *job;
    WP_TRY((options->needs_only_sums ? wp_host_without_events
                                     : wp_host_of)(selection->profile, arena, &whole.host, err));
    WP_TRY(wp_judged_job_new(&job, err));
    struct wp_rule_context context = {selection, .host = whole.host, .arena = arena,
                                      .traced_host = options->needs_only_sums ? NULL : whole.host};
    wp_status status = wp_judge_ranks(&whole, arena, job, err);
    if (status == WP_OK && options->coming_operators)
        status = await_operators(options->coming_operators, &complete.operators, err);
    if (status == WP_OK && options->sums_operators)
        status = finish_operators(&whole, arena, &complete.operators, err);
    wp_operator_sums_free(&sums);
    if (status == WP_OK)
        status = conclude(context, job, &complete, whole.log, diagnosis, err);
    wp_judged_job_free(job);
    return status;
}

wp_status wp_diagnose_job(const struct wp_judged_job *job, struct wp_tally_source tallies,
                          const struct wp_selection *selection,
                          const struct wp_diagnosis_options *options, struct wp_arena *arena,
                          struct wp_diagnosis *diagnosis, struct wp_error *err)
{
    struct wp_rule_context context = {selection, .tallies = tallies, .arena = arena};
    WP_TRY(wp_host_of(selection->profile, arena, &context.host, err));
    return conclude(context, job, options, NULL, diagnosis, err);
}

/* Returns the kernel that the first cause of slowness is about, or WP_NONE. */
static uint32_t first_kernel_of(const struct wp_diagnosis *diagnosis)
{
    for (size_t c = 0; c < diagnosis->cause_count; c++)
        if (diagnosis->causes[c].kind == WP_CAUSE_SLOWNESS)
            return diagnosis->causes[c].findings->kernel;
    return WP_NONE;
}

const struct wp_kernel_row *wp_leading_row(const struct wp_diagnosis *diagnosis,
                                           const struct wp_kernel_stats *kernels)
{
    const struct wp_profile *profile = diagnosis->audit->profile;
    const struct wp_kernel_row *hottest = NULL;
    uint32_t blamed = first_kernel_of(diagnosis);
    for (size_t i = 0; i < kernels->count; i++) {
        const struct wp_kernel_row *row = &kernels->rows[i];
        if (!wp_any_has_counters(&row->dispatches))
            continue;
        hottest = hottest ? hottest : row;
        if (wp_has_named_groups(kernels->by))
            break;
        if ((row->kernel == blamed ||
             WP_LIMIT(LIBRARY_FACTOR) * row->total_ns >= hottest->total_ns) &&
            wp_is_tunable_kernel(profile, row->kernel) &&
            !wp_is_library_kernel(profile, row->kernel))
            return row;
    }
    return hottest ? hottest : kernels->rows;
}

wp_status wp_diagnosis_of_kernel(const struct wp_diagnosis *all, uint32_t kernel,
                                 struct wp_arena *arena, struct wp_diagnosis *part,
                                 struct wp_error *err)
{
    const unsigned lacks_of_run = WP_LACKS_TIMELINE | WP_LACKS_CALLS | WP_LACKS_COPY_SIZES;
    *part = (struct wp_diagnosis){.audit = all->audit,
                                  .causes = WP_NEW(arena, struct wp_cause, all->cause_count),
                                  .verdicts = all->verdicts,
                                  .host = all->host,
                                  .window_ns = all->window_ns,
                                  .has_timeline = all->has_timeline,
                                  .lacks = all->lacks & ~lacks_of_run};
    WP_TRY_ALLOC(part->causes, err);
    for (size_t c = 0; c < all->cause_count; c++) {
        const struct wp_cause *cause = &all->causes[c];
        struct wp_finding *findings = WP_NEW(arena, struct wp_finding, cause->count);
        WP_TRY_ALLOC(findings, err);
        struct wp_cause own = {cause->kind, .findings = findings};
        for (size_t f = 0; f < cause->count; f++) {
            if (cause->findings[f].kernel == kernel) {
                findings[own.count++] = cause->findings[f];
                own.bound_ns += cause->findings[f].bound_ns;
            }
        }
        if (own.count > 0)
            part->causes[part->cause_count++] = own;
    }
    wp_sort(part->causes, part->cause_count, sizeof *part->causes, by_kind_and_bound);
    return WP_OK;
}
