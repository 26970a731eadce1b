#include "session/session.h"

#include "analysis/collectives/recorded.h"
#include "analysis/diff/difference.h"
#include "analysis/roofline/roofline.h"
#include "base/io/directory.h"
#include "binary/binary.h"
#include "gpu/gpu_names.h"
#include "model/counters/counter_name.h"
#include "read/l2_traffic.h"
#include "read/processes/gpu_models.h"
#include "read/read_filtered.h"
#include "read/roles.h"
#include "session/digests.h"
#include "session/samples.h"

struct wp_choice wp_glance(const struct wp_catalogue *metrics)
{
    static const char *const word = "glance";
    return (struct wp_choice){metrics, &word, .count = 1};
}

enum wp_input_set wp_needed_inputs(unsigned needs)
{
    return needs & (WP_NEEDS_DIAGNOSIS | WP_NEEDS_ROOFLINE | WP_NEEDS_DIFFERENCE)
               ? WP_ALL_INPUTS
               : WP_AUDITED_INPUTS;
}

static wp_status add_metric_counters(struct wp_catalogues *catalogues, const struct wp_needs *needs,
                                     struct wp_intern *counters, struct wp_error *err)
{
    if (needs->metrics)
        WP_TRY(wp_choice_counters(needs->metrics, counters, err));
    if (!(needs->set & (WP_NEEDS_GLANCE | WP_NEEDS_DIFFERENCE)))
        return WP_OK;
    const struct wp_catalogue *metrics;
    WP_TRY(wp_metric_catalogue(catalogues, &metrics, err));
    struct wp_choice glance = wp_glance(metrics);
    if (needs->set & WP_NEEDS_GLANCE)
        WP_TRY(wp_choice_counters(&glance, counters, err));
    return needs->set & WP_NEEDS_DIFFERENCE ? wp_difference_prepare(metrics, counters, err) : WP_OK;
}

/* Lists the counters to read. Whoever reads any counter also gets those of the audit, so that no
 * value can go unchecked. */
static wp_status list_counters(struct wp_session *session, const struct wp_needs *needs,
                               struct wp_intern *counters, struct wp_error *err)
{
    for (size_t i = 0; needs->counters && i < needs->counters->keys.count; i++)
        WP_TRY_ALLOC(wp_intern_add(counters, needs->counters->keys.items[i]) != WP_NONE, err);
    if (needs->set & WP_NEEDS_EVERY_COUNTER)
        WP_TRY(wp_counter_set_add(counters, wp_span_of(WP_EVERY_COUNTER), "", err));
    WP_TRY(add_metric_counters(session->catalogues, needs, counters, err));
    enum wp_input_set inputs = wp_needed_inputs(needs->set);
    session->has_audit_counters =
        counters->keys.count > 0 || needs->metrics || inputs == WP_ALL_INPUTS;
    if (!session->has_audit_counters)
        return WP_OK;
    const struct wp_catalogue *formulas;
    WP_TRY(wp_formula_catalogue(session->catalogues, &formulas, err));
    WP_TRY(wp_audit_counters(formulas, inputs, counters, err));
    if (!(needs->set & WP_NEEDS_ROOFLINE))
        return WP_OK;
    WP_TRY(wp_complete_catalogue(session->catalogues, &formulas, err));
    return wp_roofline_counters(formulas, counters, err);
}

static bool has_window(const struct wp_settings *settings)
{
    return settings->phase > 0 || settings->step > 0;
}

static enum wp_sample_request samples_for(unsigned needs)
{
    if (needs & WP_NEEDS_ONLY_SAMPLES)
        return WP_WANTS_ONLY_SAMPLES;
    return needs & WP_NEEDS_SAMPLES ? WP_WANTS_SAMPLES_TOO : WP_WANTS_NO_SAMPLES;
}

/* Returns the attributes that analysis itself goes by. */
static wp_attribute_request attributes_for(unsigned needs, bool wants_activity)
{
    bool wants_collectives =
        wants_activity && needs & (WP_NEEDS_COLLECTIVES | WP_NEEDS_DIAGNOSIS | WP_NEEDS_DIFFERENCE);
    /* A kernel's source file parts rows of operators, and findings must not depend on who asks. */
    wp_attribute_request of_findings = WP_REQUEST_MEMORY | WP_REQUEST(WP_KEY_KERNEL_FILE);
    return (wants_collectives ? WP_REQUEST_COLLECTIVES : 0) |
           (wants_activity ? WP_REQUEST(WP_KEY_HOST_MEMORY) | WP_REQUEST(WP_KEY_COLLECTIVE) : 0) |
           (needs & (WP_NEEDS_DIAGNOSIS | WP_NEEDS_STACKS) ? WP_REQUEST_STACKS : 0) |
           (needs & WP_NEEDS_DIAGNOSIS ? of_findings : 0) |
           (needs & WP_NEEDS_OPERATORS ? WP_REQUEST_OPERATORS : 0);
}

static wp_status check_paths(const struct wp_session *session, struct wp_error *err)
{
    const wp_strings *sources = &session->settings.source_directories;
    for (size_t i = 0; samples_for(session->needs) != WP_WANTS_NO_SAMPLES && i < sources->count;
         i++)
        if (!wp_path_is_directory(sources->items[i]))
            return wp_fail(err, WP_ERR_USAGE, "--source %.300s is no directory", sources->items[i]);
    if (wp_is_binary(session->input.paths.items[0]))
        return wp_fail(err, WP_ERR_FORMAT,
                       "%.500s is a binary and no profile; `waveprof inspect` reads it, and "
                       "--binary adds it to a profile",
                       session->input.paths.items[0]);
    return WP_OK;
}

static wp_status stretch_steps(const struct wp_reading_purpose *purpose,
                               const struct wp_profile *profile, wp_step_stretches *steps,
                               struct wp_error *err)
{
    struct wp_arena arena = {0};
    struct wp_selection all = {profile, .count = profile->dispatches.count};
    struct wp_selection selection = all;
    wp_status status = profile->is_survey || purpose->step > 0
                           ? WP_OK
                           : wp_select(profile, purpose->filter, &arena, &selection, err);
    /* A filter that is wrong is refused later, and needs no step for that. */
    bool is_wrong = status != WP_OK;
    if (status != WP_ERR_MEMORY)
        status = wp_stretch_steps(is_wrong ? &all : &selection, purpose->step, steps, err);
    for (size_t s = 0; is_wrong && s < steps->count; s++)
        steps->items[s].is_chosen = false;
    wp_arena_free(&arena);
    return status;
}

static struct wp_reading_purpose purpose_of(const struct wp_session *session)
{
    const struct wp_settings *settings = &session->settings;
    bool matches_ranks = session->needs & WP_NEEDS_COLLECTIVES;
    return (struct wp_reading_purpose){
        .filter = &session->input.filter,
        .needs_all_ranks = matches_ranks,
        .needs_all_events = settings->phase > 0,
        .may_show_steps = session->needs & WP_NEEDS_ACTIVITY || settings->step > 0,
        .needs_steps = session->needs & WP_NEEDS_STEPS || settings->step > 0,
        .matches_collectives =
            session->needs & (WP_NEEDS_COLLECTIVES | WP_NEEDS_DIAGNOSIS | WP_NEEDS_DIFFERENCE),
        .is_diagnosis = session->needs & WP_NEEDS_DIAGNOSIS,
        .step = (size_t)WP_MAX(settings->step, 0),
        .names_collective = wp_may_tell_of_collective,
        .stretch_steps = stretch_steps};
}

static wp_status read_files(struct wp_session *session, const struct wp_session_request *request,
                            struct wp_read_options options, struct wp_error *err)
{
    struct wp_reading_purpose purpose = purpose_of(session);
    struct wp_filter but_ranks = session->input.filter;
    but_ranks.ranks.count = 0;
    if (!request->needs.sums || !wp_filter_is_empty(&but_ranks) || has_window(&session->settings))
        return wp_read_filtered(session->input.paths, &options, purpose, &session->profile, err);
    options.task_runner = request->task_runner;
    struct wp_digest_request digests = {options, session->settings.operator_files,
                                        request->needs.sums,
                                        .wants_classes = wp_needs_classes(session->needs),
                                        .wants_judging = session->needs & WP_NEEDS_DIAGNOSIS};
    return wp_read_through_digests(session->input.paths, digests, purpose, &session->profile, err);
}

static wp_status read_profile(struct wp_session *session, const struct wp_session_request *request,
                              struct wp_intern *counters, struct wp_error *err)
{
    const struct wp_settings *settings = &session->settings;
    const struct wp_input *input = &session->input;
    bool filters_by_host =
        input->filter.ranges.count > 0 || input->filter.times.count > 0 || has_window(settings);
    bool wants_activity = session->needs & (WP_NEEDS_ACTIVITY | WP_NEEDS_RANGES) || filters_by_host;
    struct wp_read_options options = {
        .cpu = settings->cpu,
        .hardware = &session->catalogues->hardware,
        .counters = counters,
        .wants_activity = wants_activity,
        .samples = samples_for(session->needs),
        .wants_thread_traces = session->needs & (WP_NEEDS_THREAD_TRACES | WP_NEEDS_ONLY_SAMPLES),
        .keeps_sampled_dispatches = input->filter.dispatch_ids.count > 0 || filters_by_host,
        .attributes = request->needs.attributes | attributes_for(session->needs, wants_activity),
        .name_files = settings->name_files,
        .progress = request->progress,
        .facts = input->facts,
        .binaries = input->binaries,
        .check_system = settings->system == WP_SYSTEM_CHECKED,
        .system_corrections = settings->corrections,
        .join = settings->join,
        .roofs_device = settings->roofs_device < 0 ? WP_NONE : (uint32_t)settings->roofs_device,
    };
    if (has_window(settings) && input->filter.times.count > 0)
        return wp_fail(err, WP_ERR_USAGE, "give --time, or --phase and --step, but not both");
    WP_TRY(check_paths(session, err));
    WP_TRY(list_counters(session, &request->needs, counters, err));
    WP_TRY(wp_correct_gpu(options.hardware, settings->gpu, &session->arena,
                          &options.system_corrections, err));
    WP_TRY(read_files(session, request, options, err));
    WP_TRY(wp_settle_used_gpus(session->profile, &options, err));
    return wp_load_roles(session->profile, settings->name_files, wp_needs_classes(session->needs),
                         err);
}

/* Gives the times of the chosen phase or step, in the form that the time filter takes. */
static wp_status find_window(struct wp_session *session, size_t step, const char **window,
                             struct wp_error *err)
{
    const struct wp_profile *profile = session->profile;
    size_t number = (size_t)session->settings.phase;
    struct wp_phases phases;
    WP_TRY(wp_phases_of(&(struct wp_selection){profile, .count = profile->dispatches.count},
                        &session->arena, &phases, err));
    if (phases.count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "only a trace made without counters has phases and steps");
    if (number > phases.count)
        return wp_fail(err, WP_ERR_EMPTY, "--phase %zu selects nothing: the run has %zu", number,
                       phases.count);
    const struct wp_phase *phase = &phases.items[(number > 0 ? number : phases.count) - 1];
    if (step > 0 && phase->step_count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "--step %zu selects nothing: no step is marked, and no sequence of kernels "
                       "repeats%s; --time selects by time",
                       step, phases.count > 1 ? " in that phase" : "");
    if (step > phase->step_count)
        return wp_fail(err, WP_ERR_EMPTY, "--step %zu selects nothing: the last step is %zu", step,
                       phase->step_count);
    double from_ns = step > 0 ? phase->step_starts_ns[step - 1] : phase->from_ns;
    double next_ns = step > 0 ? phase->step_starts_ns[step] : phase->to_ns;
    *window = wp_arena_format(&session->arena, "%.0f-%.0fns", from_ns, next_ns - 1);
    return wp_arena_status(&session->arena, err);
}

/* Leaves `filter` NULL unless a step is chosen and the program marks its steps. */
static wp_status find_marked_step(struct wp_session *session, const struct wp_step_filter **filter,
                                  struct wp_error *err)
{
    const struct wp_profile *profile = session->profile;
    int number = session->settings.step;
    struct wp_steps steps;
    if (number <= 0 || !profile->markers)
        return WP_OK;
    WP_TRY(wp_find_steps(&(struct wp_selection){profile, .count = profile->dispatches.count},
                         &session->arena, &steps, err));
    if (!steps.are_marked)
        return WP_OK;
    if ((size_t)number > steps.count)
        return wp_fail(err, WP_ERR_EMPTY, "--step %d selects nothing: the run marks %zu step%s",
                       number, steps.count, steps.count == 1 ? "" : "s");
    struct wp_step_filter *made = WP_NEW(&session->arena, struct wp_step_filter, 1);
    WP_TRY_ALLOC(made, err);
    *filter = made;
    return wp_filter_of_step(profile, &steps, (uint32_t)number - 1, &session->arena, made, err);
}

/* The ranges that --range asks for keep their own names, so that it opens a group. */
static wp_status show_range_groups(struct wp_session *session, struct wp_error *err)
{
    struct wp_profile *profile = session->profile;
    const struct wp_intern *names = &profile->activity.names;
    const wp_strings *chosen = &session->input.filter.ranges;
    uint32_t *shown = WP_NEW(&profile->arena, uint32_t, names->keys.count);
    WP_TRY_ALLOC(shown, err);
    for (uint32_t n = 0; n < names->keys.count; n++) {
        shown[n] = profile->range_groups[n];
        for (size_t i = 0; i < chosen->count; i++)
            if (strstr(wp_intern_text(names, n), chosen->items[i]) ||
                strcmp(wp_intern_text(names, profile->range_groups[n]), chosen->items[i]) == 0)
                shown[n] = n;
    }
    profile->shown_names = shown;
    return WP_OK;
}

static wp_status select_dispatches(struct wp_session *session, struct wp_error *err)
{
    struct wp_filter filter = session->input.filter;
    const char *window = NULL;
    WP_TRY(find_marked_step(session, &filter.step, err));
    size_t repeat = filter.step ? 0 : (size_t)WP_MAX(session->settings.step, 0);
    if (session->settings.phase > 0 || repeat > 0) {
        WP_TRY(find_window(session, repeat, &window, err));
        filter.times = (wp_strings){&window, 1, 1};
    }
    wp_status status =
        wp_select(session->profile, &filter, &session->arena, &session->selection, err);
    session->has_failed_filter = status != WP_OK;
    return status;
}

wp_status wp_check_has_work(const struct wp_session *session, struct wp_error *err)
{
    const struct wp_profile *profile = session->profile;
    if (session->needs & WP_NEEDS_ONLY_SAMPLES)
        WP_TRY(wp_check_has_samples(profile, err));
    if (profile->dispatches.count == 0 && !(session->needs & WP_NEEDS_ACTIVITY))
        return wp_fail(err, WP_ERR_EMPTY,
                       "no kernel was recorded in %s, only what the host did or copies; `waveprof "
                       "analyze` shows those",
                       session->input.paths.items[0]);
    return WP_OK;
}

wp_status wp_check_has_ranges(const struct wp_session *session, struct wp_error *err)
{
    if (session->needs & WP_NEEDS_RANGES && session->profile->activity.scopes.count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "--by range has nothing to go by: " WP_NO_RANGES);
    return WP_OK;
}

static wp_status add_up_job(struct wp_session *session, unsigned sums, struct wp_error *err)
{
    /* Only collectives can keep the ranks apart that were read but not selected. */
    if (session->selection.count < session->profile->dispatches.count && sums != WP_SUM_COLLECTIVES)
        return wp_fail(err, WP_ERR_UNAVAILABLE, "the ranks were not known before they were read");
    WP_TRY(wp_job_sums_new(sums, &session->job_sums, err));
    if (session->needs & WP_NEEDS_DIAGNOSIS)
        WP_TRY(wp_judged_job_new(&session->judged_job, err));
    WP_TRY(wp_add_up_digests(session->profile, session->job_sums, session->judged_job, err));
    session->device.link =
        wp_job_host_link(session->job_sums, session->profile, &session->catalogues->hardware);
    return WP_OK;
}

static void begin_narrowing_facts(const struct wp_session *session)
{
    const struct wp_filter *filter = &session->input.filter;
    struct wp_narrowing_facts *facts = session->input.facts;
    unsigned needs = session->needs;
    if (!facts)
        return;
    bool asks_kernels =
        filter->kernels.count + filter->kernel_patterns.count + filter->dispatch_ids.count > 0;
    facts->path = session->input.paths.items[0];
    facts->set = (filter->times.count > 0 ? WP_ASKS_TIME : 0U) |
                 (session->settings.step > 0 ? WP_ASKS_STEP : 0U) |
                 (session->settings.phase > 0 ? WP_ASKS_PHASE : 0U) |
                 (asks_kernels ? WP_ASKS_KERNELS : 0U) |
                 (needs & (WP_NEEDS_ACTIVITY | WP_NEEDS_RANGES) ? 0U : WP_SHOWS_ONLY_KERNELS) |
                 (needs & WP_NEEDS_STEPS ? WP_SHOWS_STEPS : 0U) |
                 (needs & WP_NEEDS_COLLECTIVES ? WP_SHOWS_ALL_RANKS : 0U) |
                 (needs & WP_NEEDS_ONLY_SAMPLES ? WP_ANYTHING_TAKES_ALL : 0U);
}

static wp_status open_as_asked(struct wp_session *session, const struct wp_session_request *request,
                               struct wp_error *err)
{
    *session = (struct wp_session){.catalogues = request->catalogues,
                                   .settings = *request->settings,
                                   .input = *request->input,
                                   .needs = request->needs.set};
    struct wp_intern counters = {0};
    begin_narrowing_facts(session);
    wp_status status = read_profile(session, request, &counters, err);
    wp_intern_free(&counters);
    WP_TRY(status);

    const struct wp_profile *profile = session->profile;
    WP_TRY(wp_check_has_work(session, err));
    WP_TRY(select_dispatches(session, err));
    if (request->groups_ranges && profile->range_groups)
        WP_TRY(show_range_groups(session, err));
    WP_TRY(wp_choose_gpu_model(session->profile, &session->selection, err));
    WP_TRY(wp_judge_l2_traffic(session->profile, err));
    WP_TRY(wp_check_has_ranges(session, err));
    session->device = wp_device_of(profile, &session->catalogues->hardware);
    return wp_is_skeleton(profile) ? add_up_job(session, request->needs.sums, err) : WP_OK;
}

/* Only its digests may show that a job has to be read whole. */
static wp_status open_in_any_way(struct wp_session *session,
                                 const struct wp_session_request *request, struct wp_error *err)
{
    wp_status status = open_as_asked(session, request, err);
    if (status == WP_ERR_UNAVAILABLE && request->needs.sums) {
        struct wp_session_request whole = *request;
        whole.needs.sums = 0;
        wp_session_close(session);
        status = open_as_asked(session, &whole, err);
    }
    if (status != WP_OK || !request->task_runner || wp_is_skeleton(session->profile))
        return status;
    if (session->profile->ranks.count == 1)
        return wp_profile_note(
            session->profile, err, WP_NOTE_READ_WHOLE,
            "This was read whole, on this machine. Workers share a job by ranks, "
            "and there is only one to read.");
    return wp_profile_note(
        session->profile, err, WP_NOTE_READ_WHOLE,
        "This was read whole, on this machine. Workers only read jobs that have "
        "a trace for each rank, without counters or samples, and take no filter but --rank.");
}

wp_status wp_session_open(struct wp_session *session, const struct wp_session_request *request,
                          struct wp_error *err)
{
    wp_status status = open_in_any_way(session, request, err);
    unsigned needs = request->needs.set;
    if (status != WP_ERR_EMPTY || session->profile ||
        !(needs & (WP_NEEDS_DIAGNOSIS | WP_NEEDS_THREAD_TRACES)) ||
        samples_for(needs) != WP_WANTS_SAMPLES_TOO)
        return status;
    /* PC samples can be judged with no kernel trace. Without any, the first failure stands. */
    struct wp_session_request of_samples = *request;
    struct wp_error second;
    of_samples.needs.sums = 0;
    of_samples.needs.set |= WP_NEEDS_ONLY_SAMPLES;
    wp_session_close(session);
    wp_status again = open_as_asked(session, &of_samples, &second);
    if (again == WP_ERR_MEMORY || session->has_failed_filter) {
        *err = second;
        return again;
    }
    return again == WP_OK ? WP_OK : status;
}

bool wp_session_lacks_kernel(struct wp_session *session)
{
    struct wp_filter kernels = {.kernels = session->input.filter.kernels,
                                .whole_names = session->input.filter.whole_names};
    struct wp_selection selection;
    struct wp_error ignored;
    return session->has_failed_filter && wp_select(session->profile, &kernels, &session->arena,
                                                   &selection, &ignored) == WP_ERR_EMPTY;
}

void wp_session_close(struct wp_session *session)
{
    wp_hotspots_free(session->hotspots);
    wp_job_sums_free(session->job_sums);
    wp_judged_job_free(session->judged_job);
    wp_profile_free(session->profile);
    wp_arena_free(&session->arena);
    *session = (struct wp_session){0};
}
