#include "collect/resume.h"

#include <math.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/json/writer.h"
#include "base/text/secrets.h"
#include "base/text/shell.h"
#include "collect/collectors/tracers/choice.h"
#include "collect/launches/filter_check.h"
#include "collect/launches/launch_counts.h"
#include "collect/passes.h"
#include "collect/process/command_digest.h"
#include "collect/process/fingerprint.h"
#include "collect/process/program_files.h"

#define WITHOUT_RESUME "; without --resume it is moved aside, and a new one begun"

/*
 * Fails if a list has changed. The lists are compared as the manifest would hold them, where bytes
 * that are not UTF-8 do not survive.
 */
static wp_status check_list(const char *directory, const char *what, const wp_strings *earlier,
                            const wp_strings *now, struct wp_arena *arena, struct wp_error *err)
{
    const wp_strings *lists[] = {earlier, now};
    const char *stored[2];
    struct wp_buffer text = {0};
    for (size_t side = 0; side < 2; side++) {
        struct wp_json_writer writer = {.out = &text};
        for (size_t i = 0; i < lists[side]->count; i++)
            wp_json_string(&writer, lists[side]->items[i]);
        stored[side] = wp_arena_take(arena, &text);
    }
    wp_strings masked = wp_mask_words(earlier, arena);
    wp_add_shell_words(&text, masked.items, masked.count);
    const char *words = wp_arena_take(arena, &text);
    WP_TRY(wp_arena_status(arena, err));
    if (strcmp(stored[0], stored[1]) == 0)
        return WP_OK;
    return wp_fail(err, WP_ERR_FORMAT, "cannot resume %s: %s changed, from %.600s" WITHOUT_RESUME,
                   directory, what, earlier->count > 0 ? words : "none");
}

static wp_status check_text(const char *directory, const char *what, const char *earlier,
                            const char *now, struct wp_arena *arena, struct wp_error *err)
{
    return check_list(directory, what, &(wp_strings){&earlier, earlier ? 1 : 0, 1},
                      &(wp_strings){&now, now ? 1 : 0, 1}, arena, err);
}

/* A manifest with no digest has the command as it was typed. */
static wp_status check_command(const struct wp_collect_request *request,
                               const struct wp_manifest *earlier, const struct wp_manifest *now,
                               struct wp_arena *arena, struct wp_error *err)
{
    const char *directory = request->directory;
    const char *digest = NULL;
    if (earlier->command_digest)
        WP_TRY(wp_digest_command(&request->command, request->launcher, earlier->command_digest,
                                 arena, &digest, err));
    if (digest && strcmp(digest, earlier->command_digest) == 0)
        return WP_OK;
    WP_TRY(check_list(directory, "the command", &earlier->command,
                      digest ? &now->command : &request->command, arena, err));
    WP_TRY(check_text(directory, "the launcher of the command", earlier->launcher,
                      digest ? now->launcher : request->launcher, arena, err));
    return digest ? wp_fail(err, WP_ERR_FORMAT,
                            "cannot resume %s: the command changed, in a secret" WITHOUT_RESUME,
                            directory)
                  : WP_OK;
}

/* Release 0.1.0 took the loader's cache for a library, though any new package changes that. */
static void forget_loader_cache(wp_fingerprints *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++)
        if (!wp_span_ends_with_nocase(wp_span_of(files->items[i].path), "/ld.so.cache"))
            files->items[kept++] = files->items[i];
    files->count = kept;
}

static wp_status check_files(const char *directory, const struct wp_manifest *earlier,
                             const struct wp_intern *program_files, struct wp_arena *arena,
                             struct wp_error *err)
{
    const char *changed;
    WP_TRY(wp_find_changed_file(earlier, program_files, arena, &changed, err));
    const char *what = "file";
    if (changed)
        what = wp_is_library(wp_span_of(changed)) ? "library" : "executable";
    else
        changed = wp_first_changed(&earlier->named_files, arena);
    WP_TRY(wp_arena_status(arena, err));
    return changed ? wp_fail(err, WP_ERR_FORMAT,
                             "cannot resume %s: the %s %.600s changed" WITHOUT_RESUME, directory,
                             what, changed)
                   : WP_OK;
}

static wp_status check_unchanged(const struct wp_collect_request *request,
                                 const struct wp_installation *installation,
                                 const struct wp_manifest *earlier, const struct wp_manifest *now,
                                 const struct wp_intern *program_files, struct wp_arena *arena,
                                 struct wp_error *err)
{
    const char *directory = request->directory;
    if (earlier->job)
        return wp_fail(err, WP_ERR_FORMAT,
                       "cannot resume %s: its ranks each ran waveprof; --launcher makes a profile "
                       "that can be resumed",
                       directory);
    if (wp_has_window(&earlier->window))
        return wp_fail(err, WP_ERR_FORMAT,
                       "cannot resume %s: it is of a stretch of time, in which another run would "
                       "launch other kernels" WITHOUT_RESUME,
                       directory);
    WP_TRY(check_command(request, earlier, now, arena, err));
    WP_TRY(check_text(directory, "the command's working directory", earlier->directory,
                      now->directory, arena, err));
    if (!earlier->collector || !wp_may_be_named(installation, earlier->collector))
        WP_TRY(
            check_text(directory, "the collector", earlier->collector, now->collector, arena, err));
    WP_TRY(check_list(directory, "the GPU", &earlier->devices, &now->devices, arena, err));
    return check_files(directory, earlier, program_files, arena, err);
}

/*
 * Merges two requests. What to count, and for which launches, each stay as they were unless they
 * are given anew. A request that only adds a thread trace leaves the counters alone.
 */
static struct wp_counter_request merged(struct wp_counter_request before,
                                        struct wp_counter_request now, bool adds_thread_trace)
{
    bool names_counters = now.set || now.blocks.count + now.counters.count > 0;
    if (!names_counters && (adds_thread_trace || wp_requests_counters(&before))) {
        now.set = before.set;
        now.blocks = before.blocks;
        now.counters = before.counters;
        now.omits_roofline |= before.omits_roofline;
    }
    if (!wp_names_launches(&now) || (adds_thread_trace && !names_counters)) {
        now.kernels = before.kernels;
        now.kernel_patterns = before.kernel_patterns;
        now.dispatches = before.dispatches;
    }
    now.device = isnan(now.device) ? before.device : now.device;
    now.cover_percent = isnan(now.cover_percent) ? before.cover_percent : now.cover_percent;
    now.launches = isnan(now.launches) ? before.launches : now.launches;
    return now;
}

/* What the runs of an earlier profile are checked with. */
struct review {
    const struct wp_run_reader *reader;
    struct wp_launch_counts traced; /* is filled in for the first pass that needs it */
    struct wp_arena *arena;
};

static wp_status check_durations(struct review *review, const struct wp_run *trace,
                                 const struct wp_run *run, const struct wp_profile *pass,
                                 struct wp_error *err)
{
    struct wp_profile *profile = NULL;
    struct wp_launch_counts own = {0};
    wp_status status = review->traced.counts.count > 0
                           ? WP_OK
                           : wp_read_run(review->reader, trace->name, NULL, &profile, err);
    if (status == WP_OK && profile)
        status = wp_count_launches(profile, &review->traced, err);
    if (status == WP_OK)
        status = wp_count_launches(pass, &own, err);
    const char *contradiction = wp_contradicting_duration(&review->traced, &own, review->arena);
    wp_profile_free(profile);
    wp_launch_counts_free(&own);
    WP_TRY(status);
    return contradiction ? wp_fail(err, WP_ERR_FORMAT, "cannot resume %s: in %s, %s" WITHOUT_RESUME,
                                   review->reader->folder->top, run->name, contradiction)
                         : WP_OK;
}

/*
 * Tells whether a run has finished, and its files have not been removed or damaged since. Fails on
 * a pass that did other work than the trace.
 */
static wp_status check_run(struct review *review, const struct wp_run *trace,
                           const struct wp_run *run, bool *is_intact, struct wp_error *err)
{
    struct wp_profile *profile = NULL;
    *is_intact = run->state == WP_RUN_DONE;
    if (!*is_intact || run->kind != WP_RUN_COUNTERS)
        return WP_OK;
    wp_status status = wp_read_run(review->reader, run->name, NULL, &profile, err);
    *is_intact = status == WP_OK && profile && !wp_damage_of(review->reader, profile) &&
                 (profile->counters.count > 0 || run->missing.count == run->counters.count);
    if (status != WP_ERR_MEMORY)
        status = *is_intact ? check_durations(review, trace, run, profile, err) : WP_OK;
    wp_profile_free(profile);
    return status;
}

/* Leaves only the runs that need not be made again. It moves nothing until all have been checked.
 */
static wp_status keep_intact_runs(const struct wp_run_reader *reader, bool will_run,
                                  struct wp_manifest *earlier, struct wp_arena *arena,
                                  struct wp_error *err)
{
    struct review review = {.reader = reader, .arena = arena};
    struct wp_run *runs = earlier->runs.items;
    bool *is_intact = WP_NEW(arena, bool, earlier->runs.count + 1);
    wp_status status = is_intact ? WP_OK : wp_fail_memory(err);
    for (size_t r = 0; status == WP_OK && r < earlier->runs.count; r++)
        status = check_run(&review, runs, &runs[r], &is_intact[r], err);
    wp_launch_counts_free(&review.traced);
    WP_TRY(status);
    size_t kept = 0;
    for (size_t r = 0; r < earlier->runs.count; r++) {
        if (is_intact[r])
            runs[kept++] = runs[r];
        else if (will_run && runs[r].state != WP_RUN_PLANNED)
            WP_TRY(wp_folder_set_run_aside(reader->folder, earlier, runs[r].name, err));
    }
    earlier->runs.count = kept;
    return WP_OK;
}

/* Removes the scripts of a profile that has its secrets in the clear. */
static wp_status remove_scripts(const char *directory, struct wp_arena *arena, struct wp_error *err)
{
    wp_strings setup = {0};
    WP_TRY(wp_list_files(directory, WP_SETUP_DIRECTORY, arena, &setup, err));
    for (size_t i = 0; i < setup.count; i++) {
        const char *path = wp_arena_format(arena, "%s/%s", directory, setup.items[i]);
        if (wp_span_ends_with_nocase(wp_span_of(path), ".sh") && unlink(path) != 0)
            return wp_fail_file("remove", path, err);
    }
    return wp_arena_status(arena, err);
}

wp_status wp_resume(const struct wp_collect_request *request, const struct wp_run_reader *reader,
                    const struct wp_intern *program_files, bool will_run, struct wp_arena *arena,
                    struct wp_manifest *manifest, struct wp_error *err)
{
    struct wp_manifest earlier;
    const char *directory = request->directory;
    WP_TRY(wp_read_manifest(directory, arena, &earlier, err));
    forget_loader_cache(&earlier.program_files);
    if (will_run) {
        WP_TRY(wp_folder_scrub_earlier(reader->folder, &earlier, err));
        WP_TRY(check_unchanged(request, reader->installation, &earlier, manifest, program_files,
                               arena, err));
    }
    for (size_t r = 0; r < earlier.runs.count; r++)
        if (earlier.runs.items[r].kind == WP_RUN_OF_LATER_KIND ||
            earlier.runs.items[r].state == WP_RUN_IN_LATER_STATE ||
            earlier.runs.items->kind != WP_RUN_TRACE)
            return wp_fail(err, WP_ERR_FORMAT, "cannot resume %s: %s" WITHOUT_RESUME, directory,
                           earlier.runs.items->kind == WP_RUN_COUNTERS
                               ? "it is of a single run"
                               : "a newer waveprof made it");
    WP_TRY(keep_intact_runs(reader, will_run, &earlier, arena, err));
    if (will_run && manifest->command_digest && !earlier.command_digest)
        WP_TRY(remove_scripts(directory, arena, err));
    earlier.command = manifest->command;
    earlier.command_digest = manifest->command_digest;
    earlier.launcher = will_run ? manifest->launcher : earlier.launcher;
    earlier.counter_request = merged(earlier.counter_request, manifest->counter_request,
                                     request->tracing.has_thread_trace && earlier.runs.count > 0);
    if (earlier.runs.count == 0 && will_run)
        earlier.collector = manifest->collector;
    if (earlier.runs.count == 0 || earlier.gpu.count == 0)
        earlier.gpu = manifest->gpu;
    *manifest = earlier;
    return WP_OK;
}
