#include "read/replays/join_captures.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "read/layouts/capture_files.h"
#include "read/processes/reading.h"
#include "read/read_processes.h"
#include "read/replays/fitting.h"

struct joiner {
    const struct wp_job *job;
    struct wp_read_options options; /* for reading a capture */
    struct wp_known_names names;
    WP_ARRAY(const struct wp_recorded_process *) processes; /* those that have replays */
    struct wp_capture_outcome *outcomes;                    /* numbered like the processes */
};

struct task {
    const struct joiner *joiner;
    struct wp_replays replays;
    struct wp_capture_outcome *outcome;
    const char *file;
};

static wp_status take_graph(void *user_data, const struct wp_captured_graph *graph,
                            struct wp_error *err)
{
    struct task *task = user_data;
    task->outcome->graphs++;
    return wp_offer_graph(&task->replays, graph, task->file, err);
}

/* A capture that cannot be read has no graphs, and the trace does without. */
static wp_status read_capture(struct task *task, struct wp_file file, struct wp_error *err)
{
    struct wp_file *files[] = {&file};
    struct wp_recording recording = {
        .directory = "", .stem = file.name, .files = {files, 1, 1}, .main = &file, .rank = WP_NONE};
    struct wp_read_state state = {.options = &task->joiner->options,
                                  .threads = task->joiner->options.cpu.threads,
                                  .is_alone = true,
                                  .wants_activity = true};
    struct wp_reading reading = {0};
    WP_TRY(wp_profile_new(&state.profile, err));
    wp_status status =
        wp_read_processes(&state, (struct wp_process_recordings){&recording, 1}, &reading, err);
    wp_read_state_free(&state);
    task->file = file.name;
    for (size_t i = 0; status == WP_OK && i < reading.processes.count; i++)
        status = wp_visit_graphs(reading.processes.items[i].profile, &task->joiner->names,
                                 take_graph, task, err);
    wp_reading_free(&reading);
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

/* Engines may trace the capture on one rank only, as the others capture the same. */
static uint32_t rank_to_read(const struct wp_job *job, uint32_t own)
{
    for (size_t i = 0; i < job->captures.count; i++)
        if (job->captures.items[i]->stated_rank == own)
            return own;
    return job->captures.items[0]->stated_rank;
}

/* Marks the capture that is named for the next batch size from `batch` up, or else the largest. */
static void want_batch(const uint32_t *batches, size_t count, uint32_t batch, bool *is_wanted)
{
    uint32_t next = WP_NONE;
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        next = batches[i] >= batch ? WP_MIN(next, batches[i]) : next;
        largest = batches[i] != WP_NONE ? WP_MAX(largest, batches[i]) : largest;
    }
    for (size_t i = 0; i < count; i++)
        is_wanted[i] |= batch == WP_NONE || batches[i] == WP_NONE ||
                        batches[i] == (next == WP_NONE ? largest : next);
}

static bool fit_exactly(const struct wp_replays *replays)
{
    for (size_t i = 0; i < replays->likes.count; i++)
        if (!replays->likes.items[i].fit.scope_of_kernel || replays->likes.items[i].fit.padding > 0)
            return false;
    return true;
}

static wp_status read_captures(struct task *task, uint32_t own_rank, struct wp_error *err)
{
    const struct wp_job *job = task->joiner->job;
    struct wp_replays *replays = &task->replays;
    const struct wp_file **files =
        WP_NEW(&replays->arena, const struct wp_file *, job->captures.count);
    uint32_t *batches = WP_NEW(&replays->arena, uint32_t, job->captures.count);
    bool *is_wanted = WP_NEW(&replays->arena, bool, job->captures.count);
    WP_TRY_ALLOC(files && batches && is_wanted, err);
    size_t count = 0;
    uint32_t rank = rank_to_read(job, own_rank);
    for (size_t i = 0; i < job->captures.count; i++) {
        files[count] = job->captures.items[i];
        batches[count] = wp_batch_of_capture(files[count]);
        count += files[count]->stated_rank == rank ? 1 : 0;
    }
    for (size_t i = 0; i < replays->likes.count; i++)
        want_batch(batches, count, replays->likes.items[i].step.batch, is_wanted);
    for (size_t i = 0; i < count && !fit_exactly(replays); i++)
        if (is_wanted[i])
            WP_TRY(read_capture(task, *files[i], err));
    return WP_OK;
}

/* Returns the process's own trace if that has captured launches too, and else NULL. */
static const struct wp_file *own_capture(const struct wp_job *job,
                                         const struct wp_recorded_process *process)
{
    const struct wp_activity *activity = &process->profile->activity;
    bool has_capture = false;
    for (size_t i = 0; i < activity->calls.count; i++)
        has_capture |= activity->calls.items[i].is_captured;
    for (size_t i = 0; has_capture && i < job->recordings.count; i++) {
        const struct wp_file *file = job->recordings.items[i].main;
        if (file->path == process->path && wp_path_is_file(file->path))
            return file->reader->format_class == WP_CLASS_CHROME_JSON ? file : NULL;
    }
    return NULL;
}

void wp_add_capture_outcome(struct wp_capture_outcome *sum, struct wp_capture_outcome more)
{
    sum->replaying += more.replaying;
    sum->joined += more.joined;
    sum->without_shapes += more.without_shapes;
    sum->unjoined += more.unjoined;
    sum->graphs += more.graphs;
    sum->joined_file = sum->joined_file ? sum->joined_file : more.joined_file;
    sum->has_other_files |=
        more.has_other_files || (more.joined_file && more.joined_file != sum->joined_file);
}

static wp_status run_task(struct task *task, const struct wp_recorded_process *process,
                          struct wp_error *err)
{
    const struct wp_job *job = task->joiner->job;
    const struct wp_file *own = own_capture(job, process);
    struct wp_replays *replays = &task->replays;
    if (!own && job->captures.count == 0)
        return WP_OK;
    WP_TRY(wp_list_replays(replays, &task->joiner->names, err));
    if (own)
        WP_TRY(read_capture(task, *own, err));
    if (job->captures.count > 0)
        WP_TRY(read_captures(task, process->rank.number, err));
    for (size_t i = 0; i < replays->all.count; i++) {
        const struct wp_fit *fit = &replays->likes.items[replays->all.items[i].likes].fit;
        wp_add_capture_outcome(
            task->outcome,
            fit->scope_of_kernel && !fit->has_doubtful_operators
                ? (struct wp_capture_outcome){.joined = 1,
                                              .without_shapes = fit->has_doubtful_shapes,
                                              .joined_file = fit->file}
                : (struct wp_capture_outcome){.unjoined = 1});
    }
    return wp_add_replayed_scopes(replays, err);
}

static wp_status join_process(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    const struct joiner *joiner = user_data;
    const struct wp_recorded_process *process = joiner->processes.items[index];
    struct task task = {joiner, {.profile = process->profile}, &joiner->outcomes[index], NULL};
    (void)worker;
    wp_status status = run_task(&task, process, err);
    wp_replays_free(&task.replays);
    return status;
}

static wp_status note_outcome(struct wp_profile *profile, struct wp_capture_outcome all,
                              struct wp_error *err)
{
    if (all.joined > 0)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_JOINED_CAPTURE,
                               "The operators of %zu graph launch%s are from the capture in %s%s.",
                               all.joined, all.joined == 1 ? "" : "es", all.joined_file,
                               all.has_other_files ? " and others" : ""));
    if (all.without_shapes > 0)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_UNFIT_CAPTURE,
                               "%zu of them got no shapes: several captures fit, or none is for "
                               "the size of the step.",
                               all.without_shapes));
    if (all.unjoined == 0)
        return WP_OK;
    return wp_profile_note(
        profile, err, WP_NOTE_UNFIT_CAPTURE, "%zu graph launch%s no operators: %s.", all.unjoined,
        all.unjoined == 1 ? " has" : "es have",
        all.graphs > 0 ? "no one captured graph has the same kernels. The capture may be of "
                         "another run, or the trace may have lost kernels"
                       : "the capture trace has no whole graph whose launches name their kernels, "
                         "as those on ROCm do");
}

static wp_status join_all(struct joiner *joiner, struct wp_job *job, struct wp_arena *scratch,
                          struct wp_capture_outcome *all, struct wp_error *err)
{
    size_t count = joiner->processes.count;
    size_t threads = joiner->options.cpu.threads;
    if (job->captures.count == 0 && !job->has_all_captures)
        WP_TRY(wp_find_captures_beside(job, err));
    WP_TRY(wp_known_names_load(joiner->options.name_files, scratch, &joiner->names, err));
    WP_TRY_ALLOC(joiner->outcomes = WP_NEW(scratch, struct wp_capture_outcome, count), err);
    joiner->options.cpu.threads = WP_MAX(threads / count, 1);
    WP_TRY(wp_parallel_for(threads, count, join_process, joiner, err));
    all->replaying = count;
    for (size_t i = 0; i < count; i++)
        wp_add_capture_outcome(all, joiner->outcomes[i]);
    return WP_OK;
}

bool wp_wants_captures(const struct wp_job *job, const struct wp_read_options *options)
{
    return options->wants_activity && job->recordings.count > 0 &&
           job->recordings.items->main->reader->format_class == WP_CLASS_CHROME_JSON;
}

wp_status wp_fit_captures(struct wp_job *job, const struct wp_read_options *options,
                          struct wp_reading *readings, size_t count,
                          struct wp_capture_outcome *outcome, struct wp_error *err)
{
    if (!wp_wants_captures(job, options))
        return WP_OK;
    struct wp_arena scratch = {0};
    struct joiner joiner = {.job = job, .options = *options};
    joiner.options.takes_launches_for_kernels = true;
    joiner.options.attributes =
        (options->attributes & WP_REQUEST_ALL_KEYS) | WP_REQUEST(WP_KEY_INPUT_DIMS) |
        (options->attributes & WP_REQUEST(WP_KEY_CALL_STACK) ? WP_REQUEST_FRAMES : 0);
    joiner.options.progress = NULL;
    for (size_t r = 0; r < count; r++)
        for (size_t p = 0; p < readings[r].processes.count; p++)
            if (wp_has_replays(readings[r].processes.items[p].profile))
                (void)WP_ARENA_PUSH(&scratch, &joiner.processes, &readings[r].processes.items[p]);
    wp_status status = wp_arena_status(&scratch, err);
    if (status == WP_OK && joiner.processes.count > 0)
        status = join_all(&joiner, job, &scratch, outcome, err);
    wp_arena_free(&scratch);
    return status;
}

wp_status wp_note_captures(struct wp_job *job, struct wp_capture_outcome outcome,
                           struct wp_error *err)
{
    if (outcome.graphs + job->captures.count == 0)
        return WP_OK;
    if (outcome.replaying > 0 || job->captures.count == 0)
        return note_outcome(job->profile, outcome, err);
    return wp_profile_note(job->profile, err, WP_NOTE_UNFIT_CAPTURE,
                           "%s only captures graphs, and was left out: no kernel of the trace ran "
                           "in a graph.",
                           job->captures.items[0]->name);
}

wp_status wp_join_captures(struct wp_job *job, const struct wp_read_options *options,
                           struct wp_reading *readings, size_t count, struct wp_error *err)
{
    struct wp_capture_outcome outcome = {0};
    WP_TRY(wp_fit_captures(job, options, readings, count, &outcome, err));
    return wp_wants_captures(job, options) ? wp_note_captures(job, outcome, err) : WP_OK;
}
