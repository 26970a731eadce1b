#include "session/results.h"

#include <assert.h>
#include <pthread.h>

#include "analysis/audit/marks.h"
#include "analysis/diagnosis/job/coming_operators.h"
#include "analysis/hotspots/source_lines.h"
#include "model/counters/counter_name.h"
#include "read/layouts/workload_yaml.h"
#include "session/digests.h"

/*
 * A result is computed in an arena of its own, which the session takes over only on success. A
 * failure therefore leaves the session as it was, and the call can be repeated.
 */
static wp_status keep(struct wp_session *session, struct wp_arena *arena, wp_status status)
{
    if (status == WP_OK)
        wp_arena_adopt(&session->arena, arena);
    else
        wp_arena_free(arena);
    return status;
}

static wp_status find_operators(struct wp_session *session, struct wp_arena *arena,
                                struct wp_operators *operators, struct wp_error *err)
{
    struct wp_operator_options options = {.device = &session->device};
    if (session->job_sums)
        return wp_job_operators(session->job_sums, &session->selection, options.device, arena,
                                operators, err);
    if (wp_has_operators(session->profile))
        WP_TRY(wp_cost_models_of(session->catalogues, &options.models, err));
    return wp_operators(&session->selection, &options, arena, operators, err);
}

wp_status wp_session_operators(struct wp_session *session, const struct wp_operators **operators,
                               struct wp_error *err)
{
    assert(session->needs & WP_NEEDS_OPERATORS);
    if (!session->operators) {
        struct wp_arena arena = {0};
        struct wp_operators *made = WP_NEW(&arena, struct wp_operators, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena, find_operators(session, &arena, made, err)));
        session->operators = made;
    }
    *operators = session->operators;
    return WP_OK;
}

unsigned wp_needs_of_grouping(enum wp_grouping by)
{
    if (by <= WP_BY_RANGE)
        return by == WP_BY_RANGE ? WP_NEEDS_RANGES : 0;
    return WP_NEEDS_ACTIVITY | WP_NEEDS_OPERATORS |
           (by == WP_BY_MODULE || by == WP_BY_LINE ? WP_NEEDS_STACKS : 0);
}

/* Gives no host where the grouping takes none. */
static wp_status prepare_groups(struct wp_session *session, enum wp_grouping by,
                                struct wp_arena *arena, const struct wp_operators **operators,
                                const struct wp_host **host, struct wp_error *err)
{
    *host = NULL;
    WP_TRY(wp_session_operators(session, operators, err));
    return wp_needs_of_grouping(by) & WP_NEEDS_STACKS
               ? wp_host_of(session->profile, arena, host, err)
               : WP_OK;
}

wp_status wp_session_operator_groups(struct wp_session *session, enum wp_grouping by,
                                     struct wp_arena *arena, struct wp_operator_groups *groups,
                                     struct wp_error *err)
{
    const struct wp_operators *operators;
    const struct wp_host *host;
    WP_TRY(prepare_groups(session, by, arena, &operators, &host, err));
    return wp_operator_groups(operators, by, host, arena, groups, err);
}

wp_status wp_session_row_details(struct wp_session *session, struct wp_row_request request,
                                 struct wp_arena *arena, struct wp_row_details *details,
                                 struct wp_error *err)
{
    const struct wp_operators *operators;
    const struct wp_host *host = session->diagnosis ? session->diagnosis->host : NULL;
    WP_TRY(wp_session_operators(session, &operators, err));
    if (!host)
        WP_TRY(wp_host_of(session->profile, arena, &host, err));
    return wp_row_details(operators, host, request, arena, details, err);
}

wp_status wp_session_flame(struct wp_session *session, const struct wp_flame **flame,
                           struct wp_error *err)
{
    if (!session->flame) {
        const struct wp_operators *operators;
        const struct wp_diagnosis *diagnosis;
        WP_TRY(wp_session_operators(session, &operators, err));
        WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
        struct wp_arena arena = {0};
        struct wp_flame *made = WP_NEW(&arena, struct wp_flame, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena, wp_flame_of(operators, diagnosis->host, &arena, made, err)));
        session->flame = made;
    }
    *flame = session->flame;
    return WP_OK;
}

static wp_status find_kernel_stats(struct wp_session *session, enum wp_grouping by,
                                   struct wp_arena *arena, struct wp_kernel_stats *stats,
                                   struct wp_error *err)
{
    struct wp_groups groups;
    if (by <= WP_BY_RANGE) {
        WP_TRY(wp_group_on_threads(&session->selection, by, session->settings.cpu.threads, arena,
                                   &groups, err));
    } else {
        const struct wp_operators *operators;
        const struct wp_host *host;
        WP_TRY(prepare_groups(session, by, arena, &operators, &host, err));
        WP_TRY(wp_group_by_operators(operators, by, host, arena, &groups, err));
    }
    WP_TRY(wp_group_stats(&session->selection, by, groups, &session->device, session->settings.cpu,
                          arena, stats, err));
    return session->job_sums ? wp_job_medians(session->job_sums, stats, err) : WP_OK;
}

wp_status wp_session_kernels(struct wp_session *session, enum wp_grouping by,
                             const struct wp_kernel_stats **kernels, struct wp_error *err)
{
    if (!session->kernels[by]) {
        struct wp_arena arena = {0};
        struct wp_kernel_stats *stats = WP_NEW(&arena, struct wp_kernel_stats, 1);
        WP_TRY_ALLOC(stats, err);
        WP_TRY(keep(session, &arena, find_kernel_stats(session, by, &arena, stats, err)));
        session->kernels[by] = stats;
    }
    *kernels = session->kernels[by];
    return WP_OK;
}

wp_status wp_session_steps(struct wp_session *session, const struct wp_steps **steps,
                           struct wp_error *err)
{
    assert(session->needs & WP_NEEDS_ACTIVITY);
    if (!session->steps) {
        struct wp_arena arena = {0};
        struct wp_steps *made = WP_NEW(&arena, struct wp_steps, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena,
                    session->job_sums ? wp_job_steps(session->job_sums, &arena, made, err)
                                      : wp_find_steps(&session->selection, &arena, made, err)));
        session->steps = made;
    }
    *steps = session->steps;
    return WP_OK;
}

wp_status wp_session_marked_steps(struct wp_session *session, const struct wp_steps **steps,
                                  struct wp_error *err)
{
    static const struct wp_steps none = {0};
    *steps = &none;
    if (session->profile->markers)
        WP_TRY(wp_session_steps(session, steps, err));
    *steps = (*steps)->are_marked ? *steps : &none;
    return WP_OK;
}

wp_status wp_session_step_details(struct wp_session *session, struct wp_step_request request,
                                  struct wp_arena *arena, struct wp_step_details *details,
                                  struct wp_error *err)
{
    const struct wp_steps *steps;
    WP_TRY(wp_session_steps(session, &steps, err));
    return wp_step_details(&session->selection, steps, request, arena, details, err);
}

static wp_status audit_options_of(struct wp_session *session, struct wp_audit_options *options,
                                  struct wp_error *err)
{
    assert(session->has_audit_counters);
    *options = (struct wp_audit_options){.device = &session->device,
                                         .inputs = wp_needed_inputs(session->needs),
                                         .cpu = session->settings.cpu};
    return wp_formula_catalogue(session->catalogues, &options->formulas, err);
}

wp_status wp_session_audit(struct wp_session *session, const struct wp_audit **audit,
                           struct wp_error *err)
{
    if (!session->audit) {
        struct wp_audit_options options;
        WP_TRY(audit_options_of(session, &options, err));
        struct wp_arena arena = {0};
        struct wp_audit *made = WP_NEW(&arena, struct wp_audit, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena, wp_audit(&session->selection, &options, &arena, made, err)));
        session->audit = made;
    }
    *audit = session->audit;
    return WP_OK;
}

static wp_status find_hotspots(const struct wp_session *session, struct wp_arena *arena,
                               struct wp_hotspots *hotspots, struct wp_error *err)
{
    wp_status status = wp_hotspots(&session->selection, &session->device, &session->input.binaries,
                                   arena, hotspots, err);
    if (status == WP_OK)
        status = wp_find_source_lines(hotspots, &session->settings.source_directories, arena, err);
    if (status != WP_OK)
        wp_hotspots_free(hotspots);
    return status;
}

wp_status wp_session_hotspots(struct wp_session *session, const struct wp_hotspots **hotspots,
                              struct wp_error *err)
{
    assert(session->needs & (WP_NEEDS_SAMPLES | WP_NEEDS_ONLY_SAMPLES | WP_NEEDS_THREAD_TRACES));
    if (!session->hotspots) {
        struct wp_arena arena = {0};
        struct wp_hotspots *made = WP_NEW(&arena, struct wp_hotspots, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena, find_hotspots(session, &arena, made, err)));
        session->hotspots = made;
    }
    *hotspots = session->hotspots;
    return WP_OK;
}

wp_status wp_session_collectives(struct wp_session *session,
                                 const struct wp_collectives **collectives, struct wp_error *err)
{
    if (!session->collectives) {
        const struct wp_settings *settings = &session->settings;
        struct wp_arena arena = {0};
        struct wp_collectives *made = WP_NEW(&arena, struct wp_collectives, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(
            session, &arena,
            session->job_sums
                ? wp_collectives_of_job(wp_parts_of_job(session->job_sums, &session->selection),
                                        &session->device, settings->link_gbs, settings->network_gbs,
                                        &arena, made, err)
                : wp_collectives(&session->selection, &session->device, settings->link_gbs,
                                 settings->network_gbs, &arena, made, err)));
        session->collectives = made;
    }
    *collectives = session->collectives;
    return WP_OK;
}

wp_status wp_session_rank_tracks(struct wp_session *session, struct wp_arena *arena,
                                 struct wp_rank_tracks *tracks, struct wp_error *err)
{
    const struct wp_collectives *collectives;
    WP_TRY(wp_session_collectives(session, &collectives, err));
    return wp_rank_tracks_of(collectives, session->profile, arena, tracks, err);
}

static wp_status diagnose(const struct wp_session *session,
                          const struct wp_diagnosis_options *options, struct wp_arena *arena,
                          struct wp_diagnosis *diagnosis, struct wp_error *err)
{
    if (!session->judged_job)
        return wp_diagnose(&session->selection, options, arena, diagnosis, err);
    return wp_diagnose_job(session->judged_job, wp_digested_tallies(session->profile),
                           &session->selection, options, arena, diagnosis, err);
}

static wp_status find_timeline(const struct wp_session *session, struct wp_arena *arena,
                               struct wp_overview *overview, struct wp_error *err)
{
    const struct wp_selection *selection = &session->selection;
    struct wp_timeline *timeline = &overview->timeline;
    WP_TRY(session->job_sums ? wp_job_timeline(session->job_sums, selection, arena, timeline, err)
                             : wp_timeline(selection, arena, timeline, err));
    return wp_rank_spread(selection, timeline, session->settings.cpu, arena, &overview->ranks, err);
}

static wp_status find_activity(const struct wp_session *session, struct wp_arena *arena,
                               struct wp_overview *overview, struct wp_error *err)
{
    struct wp_activity_stats *stats = &overview->activity;
    return session->job_sums
               ? wp_job_activity(session->job_sums, &session->selection, arena, stats, err)
               : wp_activity_stats(&session->selection, arena, stats, err);
}

static wp_status find_services(const struct wp_operators *operators, struct wp_arena *arena,
                               struct wp_overview *overview, struct wp_error *err)
{
    return operators && operators->call_count > 0
               ? wp_find_services(operators, arena, &overview->services, err)
               : WP_OK;
}

/* For a model's trace of one rank, these run side by side. The last three make the overview. */
enum diagnosis_task {
    DIAGNOSING,
    FINDING_PIECES,
    SUMMING_ACTIVITY,
    SPLITTING_TIME,
    FINDING_SERVICES,
    DIAGNOSIS_TASKS
};

struct diagnosis_job {
    struct wp_session *session;
    struct wp_diagnosis_options options;
    struct wp_arena *arena;
    struct wp_diagnosis *diagnosis;
    struct wp_overview *overview;
    struct wp_arena arenas[DIAGNOSIS_TASKS]; /* of the other tasks */
    pthread_mutex_t finding; /* held while the pieces are found, which changes the session */
    struct wp_pieces pieces; /* their operators are NULL until then */
};

static wp_status find_pieces(struct diagnosis_job *job, struct wp_error *err)
{
    const struct wp_operators *operators;
    struct wp_pieces pieces;
    WP_TRY(wp_session_operators(job->session, &operators, err));
    WP_TRY(wp_pieces_of(operators, &job->arenas[FINDING_PIECES], &pieces, err));
    job->pieces = pieces;
    return WP_OK;
}

static wp_status await_pieces(void *user_data, struct wp_pieces *pieces, struct wp_error *err)
{
    struct diagnosis_job *job = user_data;
    (void)pthread_mutex_lock(&job->finding);
    wp_status status = job->pieces.operators ? WP_OK : find_pieces(job, err);
    *pieces = job->pieces;
    (void)pthread_mutex_unlock(&job->finding);
    return status;
}

static wp_status diagnose_part(void *user_data, size_t worker, size_t task, struct wp_error *err)
{
    struct diagnosis_job *job = user_data;
    struct wp_arena *arena = &job->arenas[task];
    struct wp_pieces pieces;
    (void)worker;
    if (task == DIAGNOSING)
        return diagnose(job->session, &job->options, job->arena, job->diagnosis, err);
    if (task == SUMMING_ACTIVITY)
        return find_activity(job->session, arena, job->overview, err);
    if (task == SPLITTING_TIME)
        return find_timeline(job->session, arena, job->overview, err);
    WP_TRY(await_pieces(job, &pieces, err));
    return task == FINDING_SERVICES ? find_services(pieces.operators, arena, job->overview, err)
                                    : WP_OK;
}

static wp_status diagnose_with_operators(struct wp_session *session,
                                         const struct wp_diagnosis_options *options,
                                         struct wp_arena *arena, struct wp_diagnosis *diagnosis,
                                         struct wp_error *err)
{
    struct diagnosis_job job = {session, *options, arena, diagnosis,
                                .finding = PTHREAD_MUTEX_INITIALIZER};
    if (options->needs_only_sums) {
        job.options.sums_operators = true;
        if (wp_has_operators(session->profile))
            WP_TRY(wp_cost_models_of(session->catalogues, &job.options.models, err));
        return diagnose(session, &job.options, arena, diagnosis, err);
    }
    if (session->judged_job || session->profile->ranks.count != 1) {
        WP_TRY(wp_session_operators(session, &job.options.operators, err));
        return diagnose(session, &job.options, arena, diagnosis, err);
    }
    struct wp_coming_operators coming = {await_pieces, &job};
    job.options.coming_operators = &coming;
    if (session->wants_overview)
        WP_TRY_ALLOC(job.overview = WP_NEW(arena, struct wp_overview, 1), err);
    wp_status status = wp_parallel_for(session->settings.cpu.threads,
                                       job.overview ? DIAGNOSIS_TASKS : SUMMING_ACTIVITY,
                                       diagnose_part, &job, err);
    for (size_t task = 0; task < DIAGNOSIS_TASKS; task++)
        wp_arena_adopt(arena, &job.arenas[task]);
    if (status == WP_OK && job.overview)
        session->overview = job.overview;
    return status;
}

wp_status wp_session_diagnosis(struct wp_session *session, const struct wp_diagnosis **diagnosis,
                               struct wp_error *err)
{
    assert(wp_needed_inputs(session->needs) == WP_ALL_INPUTS);
    if (!session->diagnosis) {
        struct wp_diagnosis_options options = {
            .device = &session->device,
            .source_directories = &session->settings.source_directories,
            .footprint_bytes = session->settings.footprint_bytes,
            .judges_operators = session->needs & WP_NEEDS_OPERATORS,
            .keeps_intervals = session->needs & WP_NEEDS_INTERVALS,
            .needs_only_sums = session->needs & WP_NEEDS_ONLY_SUMS && !session->judged_job &&
                               session->profile->ranks.count > 1};
        WP_TRY(wp_session_audit(session, &options.audit, err));
        WP_TRY(wp_session_collectives(session, &options.collectives, err));
        if (session->needs & WP_NEEDS_SAMPLES)
            WP_TRY(wp_session_hotspots(session, &options.hotspots, err));
        const struct wp_kernel_stats *kernels = NULL;
        if (session->needs & WP_NEEDS_OPERATORS)
            WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, &kernels, err));
        bool needs_operators =
            kernels && (wp_may_have_pieces(kernels, session->profile) ||
                        (session->job_sums && wp_job_has_calls(session->job_sums)));
        if (options.hotspots && options.hotspots->count + options.hotspots->traced_count == 0)
            options.hotspots = NULL;
        struct wp_arena arena = {0};
        struct wp_diagnosis *made = WP_NEW(&arena, struct wp_diagnosis, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena,
                    needs_operators ? diagnose_with_operators(session, &options, &arena, made, err)
                                    : diagnose(session, &options, &arena, made, err)));
        session->diagnosis = made;
    }
    *diagnosis = session->diagnosis;
    return WP_OK;
}

static wp_status find_overview(const struct wp_session *session, struct wp_arena *arena,
                               struct wp_overview *overview, struct wp_error *err)
{
    WP_TRY(find_timeline(session, arena, overview, err));
    WP_TRY(find_activity(session, arena, overview, err));
    return find_services(session->diagnosis->operators, arena, overview, err);
}

wp_status wp_session_overview(struct wp_session *session, const struct wp_overview **overview,
                              struct wp_error *err)
{
    const struct wp_diagnosis *diagnosis;
    session->wants_overview = true;
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    if (!session->overview) {
        struct wp_arena arena = {0};
        struct wp_overview *made = WP_NEW(&arena, struct wp_overview, 1);
        WP_TRY_ALLOC(made, err);
        WP_TRY(keep(session, &arena, find_overview(session, &arena, made, err)));
        session->overview = made;
    }
    *overview = session->overview;
    return WP_OK;
}

struct table_job {
    struct wp_session *session;
    struct wp_table_request request;
    struct wp_metric_options options;
    struct wp_arena *arena;
    struct wp_tables *tables;

    struct wp_audit_options auditing;
    struct wp_audit *audit;
    struct wp_selection sound;
};

/* Task 0 computes the tables, and task 1 the audit. They share nothing that either changes. */
static wp_status compute_part(void *user_data, size_t worker, size_t task, struct wp_error *err)
{
    const struct table_job *job = user_data;
    (void)worker;
    if (task == 1)
        return wp_finish_audit(&job->session->selection, &job->auditing, job->audit, err);
    return wp_metric_values(&job->sound, job->request.metrics, &job->options, job->arena,
                            job->tables, err);
}

static wp_status compute_beside_audit(struct table_job *job, struct wp_arena *audit_arena,
                                      struct wp_error *err)
{
    struct wp_session *session = job->session;
    WP_TRY(audit_options_of(session, &job->auditing, err));
    WP_TRY_ALLOC(job->audit = WP_NEW(audit_arena, struct wp_audit, 1), err);
    WP_TRY(wp_begin_audit(&session->selection, &job->auditing, audit_arena, job->audit, err));
    WP_TRY(wp_sound_part(&job->audit->screening, job->request.dispatches, job->arena, &job->sound,
                         err));
    WP_TRY(wp_parallel_for(session->settings.cpu.threads, 2, compute_part, job, err));
    wp_mark_tables(job->audit, &job->sound, job->tables);
    return WP_OK;
}

wp_status wp_session_metric_tables(struct wp_session *session, struct wp_table_request request,
                                   struct wp_arena *arena, struct wp_tables *tables,
                                   struct wp_error *err)
{
    const struct wp_settings *settings = &session->settings;
    struct wp_metric_options options = {settings->cpu, request.normalization, settings->average};
    if (session->audit)
        return wp_audited_values(session->audit, request.dispatches, request.metrics, &options,
                                 arena, tables, err);
    /* This only says why there are none, and leaves nothing to audit for. */
    if (!wp_has_chosen_metrics(session->profile, request.metrics))
        return wp_metric_values(request.dispatches, request.metrics, &options, arena, tables, err);
    struct table_job job = {session, request, options, arena, .tables = tables};
    struct wp_arena audit_arena = {0};
    WP_TRY(keep(session, &audit_arena, compute_beside_audit(&job, &audit_arena, err)));
    session->audit = job.audit;
    return WP_OK;
}

wp_status wp_session_roofline(struct wp_session *session, bool is_by_dispatch, size_t max_entries,
                              struct wp_arena *arena, struct wp_roofline *roofline,
                              struct wp_error *err)
{
    assert(session->needs & WP_NEEDS_ROOFLINE);
    const struct wp_kernel_stats *kernels;
    const struct wp_diagnosis *diagnosis;
    struct wp_roofline_options options = {
        .cpu = session->settings.cpu, .is_by_dispatch = is_by_dispatch, .max_entries = max_entries};
    WP_TRY(wp_check_roofline_counters(&session->selection, &session->device, err));
    WP_TRY(wp_complete_catalogue(session->catalogues, &options.formulas, err));
    WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, &kernels, err));
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    options.audit = diagnosis->audit;
    options.verdicts = diagnosis->verdicts;
    return wp_roofline(&session->selection, kernels, &options, arena, roofline, err);
}

wp_status wp_session_describe_counter(const struct wp_session *session, struct wp_span counter,
                                      struct wp_arena *arena,
                                      struct wp_counter_description *description,
                                      struct wp_error *err)
{
    struct wp_counter_definition found;
    WP_TRY(wp_read_counter_definition(session->profile, counter, arena, &found, err));
    if (!found.file &&
        (wp_counter_take_instance(&counter) != WP_NONE || wp_span_take_suffix(&counter, "_sum")))
        WP_TRY(wp_read_counter_definition(session->profile, counter, arena, &found, err));
    *description = (struct wp_counter_description){found.description, found.expression, found.file};
    return WP_OK;
}
