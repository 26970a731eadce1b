#include "read/read.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "read/code/exact_resources.h"
#include "read/formats/readers.h"
#include "read/join/join_times.h"
#include "read/launch_sizes.h"
#include "read/layouts/arrange_recordings.h"
#include "read/layouts/capture_files.h"
#include "read/layouts/find_recordings.h"
#include "read/layouts/sysinfo.h"
#include "read/narrowing/chosen_ranks.h"
#include "read/narrowing/meshes.h"
#include "read/narrowing/narrow_job.h"
#include "read/pc_samples/sampled_run.h"
#include "read/read_collected.h"
#include "read/read_workloads.h"
#include "read/sink/read_notes.h"
#include "read/thread_traces/thread_traces.h"

static const char *explain_empty(struct wp_profile *profile)
{
    const char *samples = wp_profile_note_on(profile, WP_NOTE_SAMPLES_ONLY);
    if (samples)
        return samples;
    const char *cause = wp_profile_note_on(profile, WP_NOTE_UNREADABLE_FILE);
    cause = cause ? cause : wp_profile_note_on(profile, WP_NOTE_UNUSABLE_TIMES);
    if (!cause && wp_profile_note_on(profile, WP_NOTE_CUT_SHORT))
        cause = "it is cut short before its first whole record";
    return wp_arena_format(
        &profile->arena, "no kernel was recorded in %s: %s", profile->path,
        cause ? cause
              : "it has no records. Most likely a filter matched nothing; else the "
                "program launched no kernel");
}

/* Applies the user's corrections, with a note if they name another GPU than the profile shows. */
static wp_status override_system(struct wp_profile *profile, const struct wp_read_options *options,
                                 struct wp_error *err)
{
    struct wp_system *system = &profile->system;
    const char *arch = wp_system_fact(system, "gpu_arch");
    const char *vendor = wp_system_fact(system, "gpu_vendor");
    WP_TRY(wp_system_override(system, options->system_corrections, &profile->arena, err));
    const char *given = wp_system_fact(system, "gpu_arch");
    const char *recorded = wp_system_is_foreign(system) ? vendor : arch;
    const struct wp_core *core =
        wp_hardware_core(options->hardware, (struct wp_span){given, strcspn(given, ":")});
    if (!recorded[0] && core && core->wave_size == 64 && wp_launches_look_like_rdna(profile))
        return wp_profile_note(
            profile, err, WP_NOTE_OTHER_GPU,
            "The launches look like those of an RDNA GPU such as gfx1100, not of "
            "%.40s as you gave; if so, the findings will be wrong.",
            given);
    if (!recorded[0] || strncmp(arch, given, WP_MAX(strcspn(given, ":"), 1)) == 0)
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_OTHER_GPU,
                           "The profile is of %.40s, not of %.40s as you gave; the figures of the "
                           "two are mixed.",
                           recorded, given);
}

static wp_status settle_system(struct wp_profile *profile, const struct wp_read_options *options,
                               struct wp_error *err)
{
    if (options->system_corrections)
        WP_TRY(override_system(profile, options, err));
    wp_system_settle(&profile->system, options->hardware, options->check_system);
    /* Only metrics depend on the values that no trace records. */
    bool has_metrics =
        profile->passes.count > 0 && options->counters && options->counters->keys.count > 0;
    return has_metrics ? wp_note_system_changes(profile, "The description of the GPU", err) : WP_OK;
}

static wp_status read_job_or_export(const char *const *paths, size_t count,
                                    const struct wp_read_options *options, struct wp_job *job,
                                    const char **why_empty, struct wp_error *err)
{
    struct wp_rank_choice *ranks = options->rank_choice;
    job->presumes = ranks && ranks->presumes;
    wp_status status = wp_find_recordings(paths, count, job, why_empty, err);
    if (ranks)
        ranks->has_presumed = job->has_presumed;
    /* An export is a whole profile and no recording, so the search has refused it. */
    struct wp_file *only = count == 1 && job->files.count == 1 ? job->files.items[0] : NULL;
    if (status == WP_ERR_FORMAT && only && only->reader && only->reader->read_whole) {
        job->profile->format = only->reader->name;
        WP_TRY_ALLOC(WP_PUSH(&job->profile->files, only->path), err);
        return only->reader->read_whole(only, options, job->profile, err);
    }
    if (status != WP_OK || *why_empty)
        return status;
    WP_TRY(wp_choose_stated_ranks(job, ranks, err));
    WP_TRY(wp_set_captures_aside(job, err));
    WP_TRY(wp_arrange_recordings(job, options, err));
    WP_TRY(wp_narrow_job(job, options, err));
    return wp_read_job_as_suits(job, options, err);
}

/* If nothing was recorded, `why_empty` gets a message for the user. `thread_traces` may be NULL. */
static wp_status read_traces(const char *const *paths, size_t count,
                             const struct wp_read_options *options, struct wp_profile *profile,
                             struct wp_trace_files *thread_traces, const char **why_empty,
                             struct wp_error *err)
{
    struct wp_job job = {.profile = profile,
                         .thread_traces = thread_traces,
                         .directory = count == 1 ? paths[0] : NULL};
    wp_status status = read_job_or_export(paths, count, options, &job, why_empty, err);
    wp_job_free(&job);
    if (status == WP_OK && thread_traces && wp_has_trace_files(thread_traces))
        status = wp_take_saved_target(thread_traces, profile, err);
    if (status != WP_OK || *why_empty)
        return status;
    if (profile->ranks.count == 0) {
        *why_empty = explain_empty(profile);
        return wp_arena_status(&profile->arena, err);
    }
    if (profile->dispatches.totals && !wp_is_skeleton(profile) &&
        !wp_profile_note_on(profile, WP_NOTE_SUMMARY_ONLY))
        WP_TRY(wp_profile_note(
            profile, err, WP_NOTE_SUMMARY_ONLY,
            "The files hold only totals: no single launches, no launch sizes and no timeline."));
    return settle_system(profile, options, err);
}

static wp_status read_collected(const char *directory, enum wp_collected_runs runs,
                                const struct wp_read_options *options, struct wp_profile *profile,
                                const char **why_empty, struct wp_error *err)
{
    WP_TRY(wp_read_collected(directory, runs, options, profile, why_empty, err));
    return *why_empty ? WP_OK : settle_system(profile, options, err);
}

/* Tells whether the file is a trace, which is read as one even in the directory of a workload. */
static wp_status is_trace(const char *path, bool *answer, struct wp_error *err)
{
    struct wp_file file = {.path = path, .name = wp_path_name(path).data};
    wp_status status = wp_path_is_file(path) ? wp_identify(&file, err) : WP_OK;
    const struct wp_reader *reader = file.reader;
    *answer = reader && !(reader->traits & WP_IS_COUNTER_TABLE);
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

/*
 * Sets `profile->sampled_run`. If that run has no samples or cannot be read, the profile does
 * without.
 */
static wp_status read_sampled_run(const char *collected, const wp_strings *files,
                                  const struct wp_read_options *options, struct wp_profile *profile,
                                  struct wp_error *err)
{
    struct wp_read_options own = *options;
    WP_TRY(wp_profile_new(&profile->sampled_run, err));
    struct wp_profile *run = profile->sampled_run;
    run->path = wp_arena_text(&run->arena, wp_span_of(profile->path));
    WP_TRY(wp_arena_status(&run->arena, err));
    own.counters = NULL;
    own.rank_choice = NULL;
    own.sieves = NULL;
    own.task_runner = NULL;
    if (options->samples == WP_WANTS_SAMPLES_TOO)
        own.wants_activity = own.keeps_sampled_dispatches = false;
    const char *why_empty = NULL;
    wp_status status =
        collected ? read_collected(collected, WP_PC_SAMPLE_RUN, &own, run, &why_empty, err)
                  : read_traces(files->items, files->count, &own, run, NULL, &why_empty, err);
    if (status == WP_OK && run->samples.counts.count > 0) {
        WP_TRY(wp_drop_impossible_sizes(run, err));
        WP_TRY(wp_profile_finish(run, err));
        return wp_take_notes_and_files(profile, run, err);
    }
    WP_TRY(wp_leave_out(status, profile, err));
    WP_TRY(wp_take_notes_and_files(profile, run, err));
    wp_profile_free(run);
    profile->sampled_run = NULL;
    return WP_OK;
}

static wp_status find_sampled_run(const char *collected, const wp_workloads *workloads,
                                  const struct wp_read_options *options, struct wp_profile *profile,
                                  struct wp_error *err)
{
    wp_strings files = {0};
    wp_status status = wp_list_sampled_files(workloads, &profile->arena, &files, err);
    if (status == WP_OK && (collected || files.count > 0))
        status = read_sampled_run(collected, &files, options, profile, err);
    free((void *)files.items);
    return status;
}

/* Copies the user's paths into the profile's arena, and checks that they go together. */
static wp_status resolve_paths(const char *const *typed, size_t count, const char **paths,
                               struct wp_profile *profile, struct wp_error *err)
{
    profile->path = wp_arena_text(&profile->arena, wp_span_of(typed[0]));
    for (size_t i = 0; i < count; i++) {
        paths[i] = wp_arena_text(&profile->arena, wp_span_of(typed[i]));
        WP_TRY(wp_arena_status(&profile->arena, err));
        WP_TRY(wp_resolve_workload_path(&paths[i], &profile->arena, err));
        if (wp_path_is_directory(paths[i]) != wp_path_is_directory(paths[0]))
            return wp_fail(err, WP_ERR_USAGE, "give either directories or files, not both");
        if (count > 1 && wp_has_manifest(paths[i]))
            return wp_fail(
                err, WP_ERR_USAGE,
                "%s is a whole profile, and is not joined with another; `waveprof diff A "
                "B` compares two, and --rank selects ranks of one",
                paths[i]);
    }
    return WP_OK;
}

/* What the paths turned out to be: a collected directory, workloads, or else traces. */
struct layout {
    const char *collected;  /* the directory, or NULL */
    wp_workloads workloads; /* none if the paths are traces */
    struct wp_trace_files thread_traces;
};

static wp_status find_layout(const char *const *paths, size_t count, struct wp_arena *arena,
                             struct layout *layout, struct wp_error *err)
{
    if (count == 1)
        WP_TRY(wp_find_collected(paths[0], arena, &layout->collected, err));
    if (!layout->collected)
        WP_TRY(wp_find_workloads(paths, count, arena, &layout->workloads, err));
    bool are_traces = false;
    if (layout->workloads.count > 0)
        WP_TRY(is_trace(paths[0], &are_traces, err));
    if (are_traces)
        layout->workloads.count = 0;
    return WP_OK;
}

static wp_status read_thread_traces(struct layout *layout, const struct wp_read_options *options,
                                    struct wp_profile *profile, const char **why_empty,
                                    struct wp_error *err)
{
    bool is_unsettled = profile->ranks.count == 0;
    bool is_wanted =
        options->samples != WP_WANTS_NO_SAMPLES || options->wants_thread_traces || *why_empty;
    if (layout->collected && is_wanted)
        WP_TRY(wp_find_collected_traces(layout->collected, profile, &layout->thread_traces, err));
    for (size_t w = 0; is_wanted && w < layout->workloads.count; w++)
        WP_TRY(wp_find_workload_traces(layout->workloads.items[w].directory, profile,
                                       &layout->thread_traces, err));
    if (layout->collected && is_unsettled)
        WP_TRY(wp_take_saved_target(&layout->thread_traces, profile, err));
    WP_TRY(wp_read_thread_traces(&layout->thread_traces, options, profile, why_empty, err));
    return is_unsettled && profile->ranks.count > 0 ? settle_system(profile, options, err) : WP_OK;
}

/*
 * Reads the profile, its run of PC samples and its thread traces. Fails with WP_ERR_EMPTY if none
 * has anything.
 */
static wp_status read_layout(const char *const *paths, size_t count, struct layout *layout,
                             const struct wp_read_options *options, struct wp_profile *profile,
                             struct wp_error *err)
{
    const char *why_empty = NULL;
    if (layout->collected)
        WP_TRY(read_collected(layout->collected, WP_TRACE_AND_COUNTER_RUNS, options, profile,
                              &why_empty, err));
    else if (layout->workloads.count > 0)
        WP_TRY(wp_read_workloads(&layout->workloads, options, profile, &why_empty, err));
    else
        WP_TRY(
            read_traces(paths, count, options, profile, &layout->thread_traces, &why_empty, err));
    if (!layout->collected && layout->workloads.count == 0 && count == 1)
        WP_TRY(wp_read_roofs_in(paths[0], options->roofs_device, profile, err));
    bool may_have_sampled_run =
        layout->collected || (layout->workloads.count > 0 && wp_path_is_directory(paths[0]));
    if (may_have_sampled_run && options->samples != WP_WANTS_NO_SAMPLES) {
        WP_TRY(find_sampled_run(layout->collected, &layout->workloads, options, profile, err));
        /* rocprof-compute's -b 21 records nothing but PC samples. */
        if (why_empty && wp_profile_note_on(profile, WP_NOTE_SAMPLES_ONLY))
            why_empty = wp_profile_note_on(profile, WP_NOTE_SAMPLES_ONLY);
        else if (profile->sampled_run)
            why_empty = NULL;
    }
    WP_TRY(read_thread_traces(layout, options, profile, &why_empty, err));
    return why_empty ? wp_fail(err, WP_ERR_EMPTY, "%s", why_empty) : WP_OK;
}

static wp_status read_paths(const char *const *typed, size_t count,
                            const struct wp_read_options *options, struct wp_profile *profile,
                            struct wp_error *err)
{
    const char **paths = WP_NEW(&profile->arena, const char *, count);
    WP_TRY_ALLOC(paths, err);
    WP_TRY(resolve_paths(typed, count, paths, profile, err));
    struct layout layout = {0};
    wp_status status = find_layout(paths, count, &profile->arena, &layout, err);
    if (status == WP_OK)
        status = read_layout(paths, count, &layout, options, profile, err);
    free(layout.workloads.items);
    wp_trace_files_free(&layout.thread_traces);
    WP_TRY(status);
    if (count == 2 && profile->ranks.count == 2)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_PATHS_AS_RANKS,
                               "The two paths are read as ranks of one job; `waveprof diff A B` "
                               "compares two runs."));
    WP_TRY(wp_drop_impossible_sizes(profile, err));
    WP_TRY(wp_profile_finish(profile, err));
    WP_TRY(wp_take_exact_resources(layout.collected, options, profile, err));
    return wp_arena_status(&profile->arena, err);
}

wp_status wp_read_for_digest(struct wp_span order, const struct wp_read_options *options,
                             struct wp_profile **profile, struct wp_digest_draft *draft,
                             struct wp_error *err)
{
    WP_TRY(wp_profile_new(profile, err));
    WP_TRY(wp_draft_digest(order, options, *profile, draft, err));
    if (!draft->has_kernels)
        return WP_OK;
    WP_TRY(settle_system(*profile, options, err));
    WP_TRY(wp_drop_impossible_sizes(*profile, err));
    WP_TRY(wp_profile_finish(*profile, err));
    return wp_join_like_launches(*profile, err);
}

/* Reads the profile anew, with the cycles. Few profiles need them for their times, and to read them
 * always would slow the others. */
static wp_status read_with_cycles(const char *const *paths, size_t count,
                                  const struct wp_read_options *options,
                                  struct wp_profile **profile, struct wp_error *err)
{
    struct wp_intern counters = {0};
    struct wp_read_options own = *options;
    own.counters = &counters;
    wp_profile_free(*profile);
    wp_status status = wp_profile_new(profile, err);
    if (status == WP_OK)
        status = wp_add_cycle_counter(options->counters, &counters, err);
    if (status == WP_OK)
        status = read_paths(paths, count, &own, *profile, err);
    wp_intern_free(&counters);
    return status;
}

/* Tells whether calls that were not read might refute a time. A pipe cannot be read again. */
static bool could_refute_time(const struct wp_profile *profile,
                              const struct wp_read_options *options)
{
    if (options->wants_activity || !wp_profile_note_on(profile, WP_NOTE_DOUBTFUL_TIME))
        return false;
    for (size_t i = 0; i < profile->files.count; i++)
        if (!wp_path_is_file(profile->files.items[i]))
            return false;
    return true;
}

/* Replaces a profile by its run of PC samples, which takes over the thread traces. */
static wp_status yield_to_sampled_run(struct wp_profile **profile, struct wp_error *err)
{
    struct wp_profile *own = *profile;
    struct wp_profile *run = own->sampled_run;
    for (size_t i = 0; i < own->notes.count; i++)
        if (wp_note_has(&own->notes.items[i], WP_IS_OF_THREAD_TRACE))
            WP_TRY_ALLOC(WP_PUSH(&run->notes, own->notes.items[i]), err);
    run->saved_code.count = 0; /* the profile has these too */
    WP_TRY_ALLOC(WP_APPEND(&run->saved_code, &own->saved_code), err);
    run->thread_traces = own->thread_traces;
    own->thread_traces = (struct wp_thread_traces){0};
    own->sampled_run = NULL;
    wp_arena_adopt(&run->arena, &own->arena); /* which has the names of the run's files */
    wp_profile_free(own);
    *profile = run;
    return WP_OK;
}

wp_status wp_read_profile(const char *const *paths, size_t path_count,
                          const struct wp_read_options *options, struct wp_profile **profile,
                          struct wp_error *err)
{
    WP_TRY(wp_profile_new(profile, err));
    wp_status status = read_paths(paths, path_count, options, *profile, err);
    struct wp_read_options own = *options;
    if (status == WP_OK && could_refute_time(*profile, options)) {
        own.wants_activity = true;
        wp_profile_free(*profile);
        WP_TRY(wp_profile_new(profile, err));
        status = read_paths(paths, path_count, &own, *profile, err);
    }
    if (status == WP_OK && wp_could_settle_times(*profile, options->counters))
        status = read_with_cycles(paths, path_count, &own, profile, err);
    const struct wp_sieves *sieves =
        options->sieves && options->sieves->is_on ? options->sieves : NULL;
    if (status == WP_OK &&
        (sieves || (options->chosen_ranks.count > 0 && (*profile)->ranks.count > 1)))
        status = wp_number_kernels(sieves, options->chosen_ranks, *profile, err);
    struct wp_profile *run = status == WP_OK ? (*profile)->sampled_run : NULL;
    if (run)
        status = wp_align_sampled_run(run, *profile, err);
    if (status == WP_OK && run &&
        (options->samples == WP_WANTS_ONLY_SAMPLES || (*profile)->dispatches.count == 0))
        status = yield_to_sampled_run(profile, err);
    if (status != WP_OK) {
        wp_profile_free(*profile);
        *profile = NULL;
    }
    return status;
}
