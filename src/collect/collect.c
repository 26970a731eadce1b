/* The order of collecting: a plain trace, and then only the counters that it shows to matter. */
#include "collect/collect.h"

#include <math.h>
#include <stdlib.h>

#include "base/io/directory.h"
#include "collect/collectors/collector.h"
#include "collect/folder_ranks.h"
#include "collect/gpu_choice.h"
#include "collect/kernel_resources.h"
#include "collect/launches/filter_check.h"
#include "collect/pass_queue.h"
#include "collect/passes.h"
#include "collect/preflight.h"
#include "collect/process/fingerprint.h"
#include "collect/process/named_files.h"
#include "collect/resume.h"
#include "collect/roofs_step.h"
#include "collect/run.h"
#include "collect/run_verify.h"
#include "collect/servers/window.h"
#include "collect/thread_trace/step.h"
#include "collect/tracing/step.h"
#include "read/layouts/collected.h"

#define TRACE "trace"
#define PC_SAMPLES "pc_samples"

/* The state of all steps. Only this file sees it: each step is lent the parts that it needs. */
struct collection {
    const struct wp_collect_request *request;
    struct wp_arena *arena;
    struct wp_messages messages;
    struct wp_environment environment;
    struct wp_folder folder;
    struct wp_manifest manifest;
    struct wp_stdin_replay replay;
    bool replays_input;
    struct wp_launch_subset subset;
    struct wp_launch_counts launch_counts; /* of the trace */
    struct wp_run_progress progress;
    wp_pids attached;
    const char *device; /* that a run used, as `waveprof roofs` takes it; or NULL */

    /* These point to the members above. */
    struct wp_pass_planner planner;
    struct wp_run_reader reader;
    struct wp_runner runner;
    struct wp_run_verifier verifier;
    struct wp_tracer_step tracers;
    struct wp_thread_trace_step thread_trace;
};

static bool is_rank(const struct collection *collection)
{
    return wp_is_rank(collection->environment.placement);
}

static bool is_run_once(const struct collection *collection)
{
    const struct wp_collect_request *request = collection->request;
    return request->is_single_run || is_rank(collection) || wp_has_window(&request->window);
}

static wp_status add_run(struct collection *collection, enum wp_run_kind kind, struct wp_error *err)
{
    struct wp_manifest *manifest = &collection->manifest;
    if (kind == WP_RUN_COUNTERS)
        return wp_add_counter_run(manifest, collection->arena, err);
    struct wp_run run = wp_planned_run(kind == WP_RUN_TRACE ? TRACE : PC_SAMPLES, kind);
    WP_TRY_ALLOC(WP_ARENA_PUSH(collection->arena, &manifest->runs, run), err);
    return WP_OK;
}

/* Notes in the manifest what a run will count, and warns of filters that the collector lacks. */
static wp_status describe_run(struct collection *collection, size_t index,
                              const struct wp_planned_pass *groups, size_t group_count,
                              struct wp_error *err)
{
    const struct wp_launch_subset *subset = &collection->subset;
    struct wp_prepared_run prepared;
    WP_TRY(wp_prepare_run(&collection->runner, index, groups, group_count, subset, &prepared, err));
    bool is_first_pass =
        group_count > 0 && (index == 0 || prepared.run[-1].state != WP_RUN_PLANNED);
    bool counts_more_kernels = subset->kernels.regex && !prepared.invocation.filters_kernels;
    bool counts_more_launches = subset->iterations && !prepared.invocation.filters_launches;
    if (is_first_pass && (counts_more_kernels || counts_more_launches))
        wp_tell(&collection->messages, true,
                "This %s cannot be told which %s to count, so it counts more.",
                collection->environment.installation.name,
                counts_more_kernels ? "kernels" : "launches");
    return WP_OK;
}

/* Makes the manifest's run at `index`, checks what arrived, and saves the manifest. */
static wp_status make_run(struct collection *collection, size_t index,
                          const struct wp_planned_pass *groups, size_t group_count,
                          struct wp_error *err)
{
    struct wp_environment *environment = &collection->environment;
    const struct wp_folder *folder = &collection->folder;
    struct wp_prepared_run prepared;
    WP_TRY(wp_prepare_run(&collection->runner, index, groups, group_count, &collection->subset,
                          &prepared, err));
    struct wp_run *run = prepared.run;
    bool can_be_resumed =
        run->kind == WP_RUN_TRACE && !is_rank(collection) && collection->attached.count == 0;
    wp_named_files named = {0};
    if (can_be_resumed)
        WP_TRY(wp_find_named_files(&collection->manifest.command, collection->arena, &named, err));
    WP_TRY(wp_execute_run(
        &collection->runner, &prepared, collection->replays_input ? &collection->replay : NULL,
        can_be_resumed ? &environment->program_files : NULL, &collection->progress, err));
    WP_TRY(wp_review_traced_run(&collection->tracers, run, err));
    WP_TRY(wp_take_fingerprints(&environment->program_files, environment->began, collection->arena,
                                &collection->manifest, err));
    if (can_be_resumed && run->state == WP_RUN_DONE)
        WP_TRY(wp_stamp_named_files(&named, collection->arena, &collection->manifest, err));
    wp_status status = WP_OK;
    if (run->state == WP_RUN_DONE && run->kind == WP_RUN_THREAD_TRACE)
        status = wp_verify_thread_trace(&collection->thread_trace, run,
                                        &collection->progress.exit_status, err);
    else if (run->state == WP_RUN_DONE)
        status = wp_verify_run_output(&collection->verifier, &prepared.spec, &prepared.invocation,
                                      run, &collection->device, err);
    if (run->state != WP_RUN_DONE && prepared.has_filled_disk)
        status = wp_fail(err, WP_ERR_IO,
                         "the disk is full, and %s/%s is incomplete; free some space, and --resume",
                         folder->own, run->name);
    struct wp_error unsaved;
    wp_status saved =
        wp_folder_save(folder, &collection->manifest, status == WP_OK ? err : &unsaved);
    return status == WP_OK ? saved : status;
}

static wp_status plan_remaining(const struct collection *collection, struct wp_plan *plan,
                                struct wp_error *err)
{
    return wp_plan_remaining(&collection->planner, &collection->subset, &collection->messages, plan,
                             err);
}

static bool wants_pc_samples(const struct collection *collection)
{
    return collection->request->tracing.pc_method &&
           !wp_find_run(&collection->manifest, PC_SAMPLES);
}

/* Counts the runs that follow the passes. */
static size_t count_further_runs(const struct collection *collection)
{
    return (wants_pc_samples(collection) ? 1U : 0U) + (collection->thread_trace.is_due ? 1U : 0U);
}

static const char *name_further_runs(const struct collection *collection)
{
    return wp_arena_format(collection->arena, "%s%s",
                           wants_pc_samples(collection) ? ", then PC sampling" : "",
                           collection->thread_trace.is_due ? ", then a thread trace" : "");
}

static void apply_defaults(struct wp_counter_request *counter_request)
{
    if (isnan(counter_request->cover_percent))
        counter_request->cover_percent = WP_USUAL_COVER_PERCENT;
    if (isnan(counter_request->launches))
        counter_request->launches = WP_USUAL_LAUNCHES;
}

static void tell_notes(const struct collection *collection, const struct wp_plan *plan)
{
    for (size_t i = 0; i < plan->note_count && (plan->count > 0 || plan->leaves_all_out); i++)
        wp_tell(&collection->messages, plan->leaves_all_out, "%s", plan->notes[i]);
}

/* Warns of a -k that ends at a $ in a name. It matches, but a shell may have cut it short. */
static void warn_of_dollars(const struct collection *collection, const struct wp_profile *trace)
{
    const wp_strings *typed = &collection->manifest.counter_request.kernels;
    for (size_t i = 0; i < typed->count; i++) {
        const char *found = NULL;
        size_t count = 0;
        for (size_t k = 0; k < trace->kernels.keys.count; k++) {
            const char *at = strstr(wp_intern_text(&trace->kernels, k), typed->items[i]);
            if (at && at[strlen(typed->items[i])] == '$' && count++ == 0)
                found = wp_intern_text(&trace->kernels, k);
        }
        if (found)
            wp_tell(&collection->messages, true,
                    "-k %.100s ends at a $ in %zu kernel%s, such as %.200s. It matches; "
                    "but " WP_DOLLAR_ADVICE ".",
                    typed->items[i], count, count == 1 ? "" : "s", found);
    }
}

static wp_status study(struct collection *collection, const struct wp_profile *trace,
                       const struct wp_intern *names, bool is_fresh, struct wp_error *err)
{
    if (is_fresh)
        WP_TRY(wp_learn_gpu(&collection->manifest, &collection->environment.topology, trace,
                            collection->request->target, &collection->messages, collection->arena,
                            err));
    WP_TRY(wp_count_launches(trace, &collection->launch_counts, err));
    WP_TRY(wp_choose_launch_subset(trace, names, &collection->manifest.counter_request,
                                   collection->arena, &collection->subset, err));
    warn_of_dollars(collection, trace);
    return wp_plan_thread_trace(&collection->thread_trace, trace, names, err);
}

/* Reads the trace and chooses the launches to count. `is_fresh` is false for a resumed profile. */
static wp_status study_trace(struct collection *collection, bool is_fresh, struct wp_error *err)
{
    struct wp_intern names = {0};
    struct wp_profile *trace = NULL;
    wp_status status = wp_read_run(&collection->reader, TRACE, &names, &trace, err);
    if (status == WP_OK)
        status = trace
                     ? study(collection, trace, &names, is_fresh, err)
                     : wp_fail(err, WP_ERR_EMPTY, "the trace in %s is gone; begin without --resume",
                               collection->folder.top);
    wp_profile_free(trace);
    wp_intern_free(&names);
    return status;
}

/* Goes on after a pass that died of a counter, with whatever has taken that pass's place. */
static wp_status review_pass(struct collection *collection, struct wp_pass_queue *queue,
                             size_t index, struct wp_error *err)
{
    bool is_replaced;
    WP_TRY(wp_review_pass(queue, index, &is_replaced, err));
    if (!is_replaced)
        return WP_OK;
    collection->progress.is_stopped = false;
    collection->progress.exit_status = 0;
    return wp_folder_save(&collection->folder, &collection->manifest, err);
}

/* Makes the manifest's runs from `first` on, which begin with the plan's passes. */
static wp_status make_planned_runs(struct collection *collection, const struct wp_plan *plan,
                                   size_t first, struct wp_error *err)
{
    struct wp_manifest *manifest = &collection->manifest;
    struct wp_run_progress *progress = &collection->progress;
    struct wp_pass_queue queue = {.reader = &collection->reader,
                                  .manifest = manifest,
                                  .messages = &collection->messages,
                                  .arena = collection->arena,
                                  .first_run = first};
    for (size_t p = 0; p < plan->count; p++)
        WP_TRY_ALLOC(WP_ARENA_PUSH(collection->arena, &queue.passes, plan->passes[p]), err);
    if (first == manifest->runs.count)
        return wp_folder_save(&collection->folder, manifest, err);
    for (size_t r = first; r < manifest->runs.count && !progress->is_stopped;) {
        bool is_pass = r - first < queue.passes.count;
        progress->runs_in_all = progress->runs_made + manifest->runs.count - r;
        WP_TRY(make_run(collection, r, is_pass ? &queue.passes.items[r - first] : NULL,
                        is_pass ? 1 : 0, err));
        if (is_pass)
            WP_TRY(review_pass(collection, &queue, r - first, err));
        /* A run that is to be repeated or has been replaced leaves a planned one in its place. */
        if (r < manifest->runs.count && manifest->runs.items[r].state != WP_RUN_PLANNED)
            r++;
    }
    return WP_OK;
}

static wp_status make_passes(struct collection *collection, const struct wp_plan *plan,
                             struct wp_error *err)
{
    const struct wp_launch_subset *subset = &collection->subset;
    WP_TRY(wp_make_way_for_thread_trace(&collection->thread_trace, err));
    size_t first = collection->manifest.runs.count;
    const char *launches = subset->launch_count == 1 ? "launch" : "launches";
    const char *kernels = subset->kernel_count == 1 ? "kernel" : "kernels";
    if (plan->count > 0 && (subset->kernels.regex || subset->iterations))
        wp_tell(&collection->messages, false,
                "Counting %zu %s of %zu %s with %.0f %% of the time; --cover 100 --launches 0 "
                "counts all.",
                subset->launch_count, launches, subset->kernel_count, kernels, 100 * subset->share);
    tell_notes(collection, plan);
    for (size_t p = 0; p < plan->count; p++) {
        WP_TRY(add_run(collection, WP_RUN_COUNTERS, err));
        WP_TRY(describe_run(collection, first + p, &plan->passes[p], 1, err));
    }
    if (wants_pc_samples(collection))
        WP_TRY(add_run(collection, WP_RUN_PC_SAMPLES, err));
    WP_TRY(wp_add_thread_trace_run(&collection->thread_trace, err));
    return make_planned_runs(collection, plan, first, err);
}

static wp_status make_trace(struct collection *collection, struct wp_error *err)
{
    size_t passes;
    bool is_exact;
    WP_TRY(wp_bound_passes(&collection->planner, &collection->environment.topology, &passes,
                           &is_exact, err));
    collection->progress.runs_in_all = 1 + passes + count_further_runs(collection);
    const char *counted = wp_arena_format(collection->arena, "%zu counter pass%s%s", passes,
                                          passes == 1 ? "" : "es", name_further_runs(collection));
    if (collection->progress.runs_in_all == 1)
        wp_tell(&collection->messages, false, "The program will run once, traced.");
    else if (is_exact)
        wp_tell(&collection->messages, false, "The program will run %zu times: a trace, and %s.",
                collection->progress.runs_in_all, counted);
    else
        wp_tell(&collection->messages, false,
                "The program will run at most %zu times: a trace, and up to %s.",
                collection->progress.runs_in_all, counted);
    collection->replays_input = collection->progress.runs_in_all > 1;
    WP_TRY(add_run(collection, WP_RUN_TRACE, err));
    return make_run(collection, collection->manifest.runs.count - 1, NULL, 0, err);
}

/* Saves the manifest after a failure that other options may avoid, and says so in the error. */
static wp_status keep_trace(const struct collection *collection, wp_status status,
                            struct wp_error *err)
{
    struct wp_error cause = *err;
    WP_TRY(wp_folder_save(&collection->folder, &collection->manifest, err));
    wp_error_set(
        err, "%.1600s. The trace is kept in %s, and --resume with other options goes on from it",
        cause.message, collection->folder.top);
    return status;
}

static wp_status collect_in_passes(struct collection *collection, struct wp_error *err)
{
    bool is_fresh = !wp_find_run(&collection->manifest, TRACE);
    struct wp_plan plan;
    WP_TRY(wp_stdin_replay_open(&collection->replay, collection->folder.own, err));
    collection->replays_input = true;
    collection->verifier.is_trace_old = !is_fresh;
    WP_TRY(is_fresh
               ? make_trace(collection, err)
               : wp_review_traced_run(&collection->tracers, collection->manifest.runs.items, err));
    if (collection->progress.is_stopped)
        return WP_OK;
    wp_status status = study_trace(collection, is_fresh, err);
    if (status == WP_OK)
        status = plan_remaining(collection, &plan, err);
    if (status != WP_OK)
        return collection->launch_counts.counts.count > 0 ? keep_trace(collection, status, err)
                                                          : status;
    size_t count = plan.count + count_further_runs(collection);
    if (!is_fresh && count == 0)
        wp_tell(&collection->messages, false,
                "%s has all that was asked for; the program will not run.", collection->folder.top);
    else if (!is_fresh)
        wp_tell(&collection->messages, false, "Resuming %s: the program will run %zu more time%s.",
                collection->folder.top, count, count == 1 ? "" : "s");
    return make_passes(collection, &plan, err);
}

/* Returns the name of a chosen option that one run cannot serve, or NULL. */
static const char *option_for_several_runs(const struct wp_collect_request *request, bool counts)
{
    if (request->resumes)
        return "--resume";
    if (request->tracing.pc_method)
        return "PC sampling";
    if (request->tracing.has_thread_trace)
        return "--thread-trace";
    return counts && request->counter_request.dispatches.count > 0 ? "-d" : NULL;
}

/* Counters slow a program and spoil its timeline, so its only run has none unless it is asked. */
static void prefer_trace(const struct wp_collect_request *request,
                         struct wp_counter_request *counter_request)
{
    if (!request->is_single_run && !counter_request->set &&
        counter_request->blocks.count + counter_request->counters.count == 0)
        counter_request->set = TRACE;
}

static wp_status plan_single_run(struct collection *collection, struct wp_plan *plan,
                                 struct wp_error *err)
{
    struct wp_counter_request *counter_request = &collection->manifest.counter_request;
    const struct wp_collect_request *request = collection->request;
    const char *instead = is_rank(collection) ? "`waveprof profile --launcher 'srun ...' -- APP` "
                                                "starts the job anew for each"
                                              : "leave out --single-run";
    if (wp_has_window(&request->window))
        instead = "leave out --delay, --duration and --pid";
    prefer_trace(request, counter_request);
    bool counts = wp_requests_counters(counter_request);
    for (size_t i = 0; counts && i < counter_request->kernels.count; i++)
        if (wp_span_is_digits(wp_span_of(counter_request->kernels.items[i])))
            return wp_fail(err, WP_ERR_USAGE,
                           "-k with a number needs a traced run first; give a name, or %s",
                           instead);
    WP_TRY(wp_settle_window(request, &collection->environment.installation, counts,
                            &collection->manifest.window, err));
    const char *option = option_for_several_runs(request, counts);
    if (option)
        return wp_fail(err, WP_ERR_USAGE, "%s takes more than one run; %s", option, instead);
    WP_TRY(plan_remaining(collection, plan, err));
    bool (*can_rotate)(const struct wp_installation *) =
        collection->environment.installation.collector->can_rotate;
    if (plan->count > 1 && !(can_rotate && can_rotate(&collection->environment.installation)))
        return wp_fail(
            err, WP_ERR_EMPTY,
            "these counters take %zu passes, and only rocprofv3 of ROCm 7 can rotate them "
            "within one run; ask for fewer with -b or --pmc, or %s",
            plan->count, instead);
    return wp_filter_typed_kernels(counter_request, collection->arena, &collection->subset.kernels,
                                   err);
}

/* Checks the filters after a single run, which had no trace to check them against before. */
static wp_status check_filters(const struct collection *collection, struct wp_error *err)
{
    const struct wp_counter_request *counter_request = &collection->manifest.counter_request;
    struct wp_profile *profile = NULL;
    struct wp_selection ignored;
    if (!wp_names_launches(counter_request) && isnan(counter_request->device))
        return WP_OK;
    WP_TRY(wp_read_run(&collection->reader, NULL, NULL, &profile, err));
    wp_status status =
        profile ? wp_select_wanted(profile, counter_request, collection->arena, &ignored, err)
                : WP_OK;
    wp_profile_free(profile);
    return status;
}

static wp_status collect_once(struct collection *collection, const struct wp_plan *plan,
                              struct wp_error *err)
{
    const char *who = is_rank(collection) ? "Each rank runs the program" : "The program will run";
    if (collection->attached.count > 0)
        who = "The program will be recorded";
    if (plan->count == 0)
        wp_tell(&collection->messages, false, "%s once, traced.%s", who,
                is_rank(collection) && !collection->request->counter_request.set &&
                        collection->environment.installation.collector->counting
                    ? " For counters, add --single-run, or start the job through --launcher."
                    : "");
    else
        wp_tell(&collection->messages, false,
                "%s once, with %zu group%s of counters%s; that gives no clean timeline.", who,
                plan->count, plan->count == 1 ? "" : "s", plan->count == 1 ? "" : " in turn");
    tell_notes(collection, plan);
    wp_tell_of_window(&collection->manifest.window, &collection->environment.installation,
                      &collection->messages);
    collection->progress.runs_in_all = 1;
    WP_TRY(add_run(collection, plan->count > 0 ? WP_RUN_COUNTERS : WP_RUN_TRACE, err));
    WP_TRY(describe_run(collection, 0, plan->passes, plan->count, err));
    return make_run(collection, 0, plan->passes, plan->count, err);
}

static bool has_trace(const char *directory, struct wp_arena *arena)
{
    struct wp_manifest manifest;
    struct wp_error ignored; /* it only decides on an offer */
    return directory && wp_read_manifest(directory, arena, &manifest, &ignored) == WP_OK &&
           (manifest.job || (manifest.runs.count > 0 && manifest.runs.items->state == WP_RUN_DONE));
}

static wp_status take_folder(struct collection *collection, struct wp_collect_result *result,
                             struct wp_error *err)
{
    const struct wp_collect_request *request = collection->request;
    struct wp_folder *folder = &collection->folder;
    WP_TRY(wp_folder_open(folder, is_rank(collection), err));
    if (is_rank(collection))
        WP_TRY(wp_folder_join(folder, &collection->manifest, request->overwrites, err));
    else if (request->resumes && wp_has_manifest(folder->top))
        WP_TRY(wp_resume(request, &collection->reader, &collection->environment.program_files, true,
                         collection->arena, &collection->manifest, err));
    else
        WP_TRY(wp_folder_clear(folder, request->overwrites, err));
    result->earlier = has_trace(folder->moved_to, collection->arena) ? folder->moved_to : NULL;
    if (folder->moved_to)
        wp_tell_on_any_rank(&collection->messages, false, "The earlier profile is now %s.",
                            folder->moved_to);
    apply_defaults(&collection->manifest.counter_request);
    WP_TRY(wp_take_fingerprints(&collection->environment.program_files, WP_ANY_TIME,
                                collection->arena, &collection->manifest, err));
    return wp_folder_save(folder, &collection->manifest, err);
}

static void tell_of_stop(const struct collection *collection, struct wp_collect_result *result)
{
    const struct wp_run *run = collection->manifest.runs.items;
    while (run->state == WP_RUN_DONE)
        run++;
    const char *ending = wp_run_ending(run, collection->arena);
    if (run->problem)
        ending = wp_arena_format(collection->arena, "%s: %s", ending, run->problem);
    bool can_resume = !is_run_once(collection) && run->kind != WP_RUN_TRACE;
    wp_tell_on_any_rank(
        &collection->messages, true, "The run %s. Whatever was recorded is kept in %s%s.", ending,
        collection->folder.own, can_resume ? ", and --resume goes on from there" : "");
    /* Whoever interrupts wants the prompt back. */
    if (run->state == WP_RUN_INTERRUPTED && run->files.count > 0)
        wp_tell(&collection->messages, false, "`waveprof %s` shows it.", collection->folder.top);
    result->can_be_shown &= run->state != WP_RUN_INTERRUPTED;
}

/* Does what follows the last run: keeps the kernels' resources and measures the roofs. */
static wp_status finish(struct collection *collection, bool is_once,
                        struct wp_collect_result *result, struct wp_error *err)
{
    bool may_have_peers = wp_may_have_peers(collection->environment.placement);
    if (collection->progress.is_stopped)
        tell_of_stop(collection, result);
    else if (may_have_peers)
        wp_tell(&collection->messages, false,
                "Once all ranks have ended, `waveprof %s` shows them together.",
                collection->folder.top);
    if (result->can_be_shown && collection->tracers.silence)
        wp_tell_on_any_rank(&collection->messages, true, "No kernel was recorded. %s.",
                            collection->tracers.silence);
    if (result->can_be_shown && !may_have_peers)
        wp_keep_kernel_resources(&collection->reader, &collection->manifest,
                                 &collection->environment.program_files, &collection->messages,
                                 collection->arena);
    if (!result->can_be_shown || collection->progress.is_stopped)
        return WP_OK;
    if (is_once)
        WP_TRY(check_filters(collection, err));
    /* Whatever still uses the GPU would spoil the measurement, and be disturbed by it. */
    if (may_have_peers || collection->attached.count > 0 || !collection->device ||
        collection->progress.has_left_processes ||
        collection->manifest.counter_request.omits_roofline)
        return WP_OK;
    return wp_add_roofs(&collection->folder, collection->device, collection->request->is_quiet,
                        &collection->messages, err);
}

static wp_status collect(struct collection *collection, struct wp_collect_result *result,
                         struct wp_error *err)
{
    const struct wp_collect_request *request = collection->request;
    struct wp_plan plan = {0};
    WP_TRY(wp_preflight(request, true, &collection->messages, collection->arena,
                        &collection->environment, &collection->manifest, err));
    bool is_once = is_run_once(collection);
    size_t ignored;
    bool is_exact;
    /* Plan first, so that a wrong name does not move the earlier profile aside. */
    WP_TRY(is_once ? plan_single_run(collection, &plan, err)
                   : wp_bound_passes(&collection->planner, &collection->environment.topology,
                                     &ignored, &is_exact, err));
    WP_TRY(wp_await_attached(&request->window, &collection->environment.installation,
                             &collection->messages, &collection->attached, err));
    WP_TRY(take_folder(collection, result, err));
    wp_status status =
        is_once ? collect_once(collection, &plan, err) : collect_in_passes(collection, err);
    result->exit_status = collection->progress.exit_status;
    result->can_be_shown = true;
    if (is_rank(collection)) {
        struct wp_error unseen;
        wp_status left = wp_folder_leave(&collection->folder, &result->can_be_shown,
                                         status == WP_OK ? err : &unseen);
        status = status == WP_OK ? left : status;
    }
    WP_TRY(status);
    if (is_rank(collection) && result->can_be_shown)
        WP_TRY(wp_review_traced_job(&collection->tracers, err));
    result->is_device_an_id = collection->environment.installation.tracer_count > 0;
    return finish(collection, is_once, result, err);
}

static void open_collection(struct collection *collection, const struct wp_collect_request *request,
                            bool will_run, struct wp_arena *arena)
{
    struct wp_placement placement = {WP_NONE, WP_NONE};
    if (will_run && !request->launcher && !(request->window.pid > 0))
        placement = wp_placement();
    const struct wp_installation *installation = &collection->environment.installation;
    *collection = (struct collection){
        .request = request,
        .arena = arena,
        .messages = {.on_message = request->on_message,
                     .user_data = request->user_data,
                     .arena = arena,
                     .is_later_rank = wp_is_rank(placement) && placement.rank > 0},
        .environment = {.placement = placement},
        .folder = {.top = request->directory, .own = request->directory, .fd = -1, .arena = arena},
        .replay = {.spool = -1, .pipe = -1},
        .planner = {.manifest = &collection->manifest,
                    .installation = installation,
                    .catalogue = request->catalogue,
                    .arena = arena,
                    .is_single_run = request->is_single_run || wp_is_rank(placement)},
        .reader = {.folder = &collection->folder,
                   .installation = installation,
                   .hardware = request->catalogue->hardware,
                   .cpu = request->cpu,
                   .name_files = request->name_files},
        .runner = {.request = request,
                   .attached = &collection->attached,
                   .traced = &collection->thread_trace.traced,
                   .installation = installation,
                   .folder = &collection->folder,
                   .manifest = &collection->manifest,
                   .messages = &collection->messages,
                   .arena = arena},
        .verifier = {.reader = &collection->reader,
                     .manifest = &collection->manifest,
                     .topology = &collection->environment.topology,
                     .named_target = request->target,
                     .traced = &collection->launch_counts,
                     .subset = &collection->subset,
                     .silence = &collection->tracers.silence,
                     .messages = &collection->messages,
                     .arena = arena},
        .tracers = {.request = request,
                    .environment = &collection->environment,
                    .manifest = &collection->manifest,
                    .folder = &collection->folder,
                    .arena = arena},
        .thread_trace = {.request = request,
                         .folder = &collection->folder,
                         .manifest = &collection->manifest,
                         .messages = &collection->messages,
                         .arena = arena,
                         .is_due = request->tracing.has_thread_trace},
    };
}

/* Frees the collection, and returns the status that it ends with. */
static wp_status close_collection(struct collection *collection, wp_status status,
                                  struct wp_error *err)
{
    wp_stdin_replay_close(&collection->replay);
    wp_folder_close(&collection->folder);
    wp_launch_counts_free(&collection->launch_counts);
    wp_intern_free(&collection->environment.program_files);
    WP_TRY(wp_arena_status(collection->arena, err));
    return status;
}

wp_status wp_collect(const struct wp_collect_request *request, struct wp_arena *arena,
                     struct wp_collect_result *result, struct wp_error *err)
{
    struct collection collection;
    *result = (struct wp_collect_result){0};
    open_collection(&collection, request, true, arena);
    return close_collection(&collection, collect(&collection, result, err), err);
}

static wp_status plan_dry_run(struct collection *collection, struct wp_dry_run *dry_run,
                              struct wp_error *err)
{
    const struct wp_collect_request *request = collection->request;
    struct wp_manifest *manifest = &collection->manifest;
    uint32_t xcds;
    WP_TRY(wp_preflight(request, false, &collection->messages, collection->arena,
                        &collection->environment, manifest, err));
    if (request->resumes && wp_has_manifest(request->directory))
        WP_TRY(wp_resume(request, &collection->reader, &collection->environment.program_files,
                         false, collection->arena, manifest, err));
    apply_defaults(&manifest->counter_request);
    if (wp_has_window(&request->window))
        prefer_trace(request, &manifest->counter_request);
    if (is_run_once(collection) && collection->thread_trace.is_due)
        return plan_single_run(collection, &dry_run->plan, err); /* for its refusal */
    bool is_traced = wp_find_run(manifest, TRACE) != NULL;
    if (is_traced)
        WP_TRY(study_trace(collection, false, err));
    WP_TRY(plan_remaining(collection, &dry_run->plan, err));
    WP_TRY(wp_count_channels(manifest, request->catalogue->hardware, collection->arena,
                             &dry_run->channels, &xcds, err));
    dry_run->target = wp_planning_target(manifest, &collection->environment.installation);
    dry_run->is_single_run = is_run_once(collection) && dry_run->plan.count > 0;
    dry_run->has_trace = !is_traced && !dry_run->is_single_run;
    size_t runs = (is_traced ? 0U : 1U) + dry_run->plan.count + count_further_runs(collection);
    dry_run->further_runs = name_further_runs(collection);
    if (is_traced && collection->thread_trace.is_due)
        dry_run->traced_launches =
            wp_describe_traced_launches(&collection->thread_trace.traced, collection->arena);
    dry_run->run_count = dry_run->is_single_run ? 1 : runs;
    return WP_OK;
}

wp_status wp_dry_run(const struct wp_collect_request *request, struct wp_arena *arena,
                     struct wp_dry_run *dry_run, struct wp_error *err)
{
    struct collection collection;
    *dry_run = (struct wp_dry_run){0};
    open_collection(&collection, request, false, arena);
    return close_collection(&collection, plan_dry_run(&collection, dry_run, err), err);
}
