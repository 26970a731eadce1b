#include "read/read_collected.h"

#include "read/collected_notes.h"
#include "read/digests/digests.h"
#include "read/layouts/sysinfo.h"
#include "read/narrowing/narrow_job.h"

/* Returns how the manifest's first run went wrong, or NULL if it did not. */
static const char *first_run_fault(const struct wp_manifest *manifest, struct wp_arena *arena)
{
    const struct wp_run *first = manifest->runs.items;
    return manifest->runs.count > 0 && first->state != WP_RUN_DONE ? wp_run_ending(first, arena)
                                                                   : NULL;
}

static const char *explain_empty(const char *directory, const struct wp_collected *collected,
                                 const struct wp_read_options *options, struct wp_profile *profile)
{
    const char *cause = wp_profile_note_on(profile, WP_NOTE_UNREADABLE_FILE);
    if (!cause && !options->only_run)
        cause = first_run_fault(&collected->top, &profile->arena);
    for (size_t r = 0; !cause && !options->only_run && r < collected->ranks.count; r++)
        cause = first_run_fault(&collected->ranks.items[r].manifest, &profile->arena);
    return wp_arena_format(&profile->arena, "no kernel was recorded in %s: %s", directory,
                           cause ? cause
                                 : "the program launched none, or the collector did not see it");
}

/* Counters, samples and thread traces are matched to single dispatches. */
static bool has_only_traces(const struct wp_collected *collected)
{
    for (size_t r = 0; r < collected->ranks.count; r++) {
        const struct wp_manifest *manifest = &collected->ranks.items[r].manifest;
        for (size_t i = 0; i < manifest->runs.count; i++)
            if (manifest->runs.items[i].kind != WP_RUN_TRACE &&
                manifest->runs.items[i].state != WP_RUN_PLANNED)
                return false;
    }
    return true;
}

static wp_status read_job(const struct wp_collected *collected, struct wp_job *job,
                          struct wp_read_options options, struct wp_error *err)
{
    job->gpu_facts = collected->ranks.items->manifest.gpu.items;
    job->gpu_fact_count = collected->ranks.items->manifest.gpu.count;
    options.task_runner = has_only_traces(collected) ? options.task_runner : NULL;
    WP_TRY(wp_narrow_job(job, &options, err));
    return wp_read_job_as_suits(job, &options, err);
}

wp_status wp_read_collected(const char *directory, enum wp_collected_runs runs,
                            const struct wp_read_options *options, struct wp_profile *profile,
                            const char **why_empty, struct wp_error *err)
{
    struct wp_collected collected;
    struct wp_job job = {.profile = profile, .directory = directory};
    wp_status status =
        wp_gather_collected(directory, runs, options->only_run, &collected, &job, err);
    if (status == WP_OK && job.recordings.count > 0)
        status = read_job(&collected, &job, *options, err);
    wp_job_free(&job);
    WP_TRY(status);
    if (profile->ranks.count == 0) {
        *why_empty = explain_empty(directory, &collected, options, profile);
        return wp_arena_status(&profile->arena, err);
    }
    if (options->only_run)
        return WP_OK;
    const char *manifest = wp_arena_format(&profile->arena, "%s/" WP_MANIFEST_NAME, directory);
    WP_TRY(wp_arena_status(&profile->arena, err));
    WP_TRY_ALLOC(WP_PUSH(&profile->files, manifest), err);
    WP_TRY(wp_read_roofs_in(directory, options->roofs_device, profile, err));
    return wp_describe_collected(&collected, profile, err);
}
