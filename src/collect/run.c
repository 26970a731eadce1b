#include "collect/run.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "base/io/files.h"
#include "base/io/writing.h"
#include "base/text/short_list.h"
#include "collect/collectors/collector.h"
#include "collect/collectors/script.h"
#include "collect/collectors/tracers/code_folder.h"
#include "collect/gpu_choice.h"
#include "collect/passes.h"
#include "collect/privacy/run_directory.h"
#include "collect/process/child.h"
#include "collect/process/process.h"
#include "collect/process/program_files.h"
#include "roofs/device_lock.h"

/* A collector's timer starts a little after the program, and its last kernels have to finish. */
#define TIMER_MARGIN_SECONDS 1.0

/* What the callbacks of a running program need. */
struct observer {
    const struct wp_runner *runner;
    const char *run_name;
    struct wp_intern *loaded_files;
};

/*
 * Finds the profile's directory as the collector can take it. A path that the collector would
 * garble is reached through waveprof's descriptor of it.
 */
static wp_status find_base(const struct wp_runner *runner, const char **base, struct wp_error *err)
{
    const struct wp_folder *folder = runner->folder;
    char real[PATH_MAX];
    if (!realpath(folder->own, real))
        return wp_fail_file("find", folder->own, err);
    if (runner->installation->collector->takes_path(real))
        *base = wp_arena_text(runner->arena, wp_span_of(real));
    else if (runner->request->launcher)
        return wp_fail(err, WP_ERR_USAGE, "%s would garble the path %s; name a plainer one with -p",
                       runner->installation->name, real);
    else
        *base = wp_arena_format(runner->arena, "/proc/%ld/fd/%d%s", (long)getpid(), folder->fd,
                                folder->own + strlen(folder->top));
    return wp_arena_status(runner->arena, err);
}

wp_status wp_prepare_run(const struct wp_runner *runner, size_t index,
                         const struct wp_planned_pass *groups, size_t group_count,
                         const struct wp_launch_subset *subset, struct wp_prepared_run *prepared,
                         struct wp_error *err)
{
    static const wp_strings no_command = {0};
    const struct wp_collect_request *request = runner->request;
    struct wp_manifest *manifest = runner->manifest;
    assert(index < manifest->runs.count);
    struct wp_run *run = &manifest->runs.items[index];
    double device = manifest->counter_request.device;
    *prepared = (struct wp_prepared_run){.run = run, .invocation = {.arena = runner->arena}};
    struct wp_run_spec *spec = &prepared->spec;
    *spec = (struct wp_run_spec){
        .installation = runner->installation,
        .tracing = &request->tracing,
        .name = run->name,
        .kind = (enum wp_run_kind)run->kind,
        .command = runner->attached->count > 0 ? &no_command : &request->command,
        .window = manifest->window,
        .attached = *runner->attached,
        .launcher = request->launcher,
        .groups = groups,
        .group_count = group_count,
        .traced = runner->traced,
        .subset = run->kind == WP_RUN_THREAD_TRACE ? &runner->traced->subset : subset,
        .target = wp_planning_target(manifest, runner->installation),
        .device = isnan(device) ? WP_NONE : (uint32_t)device};
    WP_TRY(find_base(runner, &spec->base, err));
    spec->setup = wp_arena_format(runner->arena, "%s/" WP_SETUP_DIRECTORY, spec->base);
    WP_TRY(wp_count_channels(manifest, request->catalogue->hardware, runner->arena, &spec->channels,
                             &spec->xcds, err));
    runner->installation->collector->prepare(spec, &prepared->invocation);

    run->counters = prepared->invocation.expected;
    run->level = prepared->invocation.level;
    run->rotates = group_count > 1;
    if (run->kind == WP_RUN_COUNTERS)
        run->subset = group_count > 0 ? wp_launch_subset_key(subset, device, runner->arena) : NULL;
    return wp_arena_status(runner->arena, err);
}

static wp_status write_setup(const struct wp_run_spec *spec, const struct wp_invocation *invocation,
                             struct wp_error *err)
{
    if (invocation->files.count > 0 && !wp_make_directories(spec->setup))
        return wp_fail_file("create", spec->setup, err);
    for (size_t i = 0; i < invocation->files.count; i++) {
        struct wp_buffer text = {0};
        wp_buffer_puts(&text, invocation->files.items[i].text);
        wp_status status = wp_replace_file(invocation->files.items[i].path, &text, err);
        wp_buffer_free(&text);
        WP_TRY(status);
    }
    const char *output = wp_arena_format(invocation->arena, "%s/%s", spec->base, spec->name);
    WP_TRY(wp_arena_status(invocation->arena, err));
    if (!spec->launcher)
        WP_TRY(wp_make_private_directory(output, err));
    return wp_lend_directory(output, &spec->attached, err);
}

/* Moves aside what something else has left in the run's directory, which would pass for the run's.
 */
static wp_status clear_way(const struct wp_runner *runner, const struct wp_run *run,
                           struct wp_error *err)
{
    wp_strings found = {0};
    WP_TRY(wp_folder_list_run(runner->folder, runner->manifest, run->name, runner->arena, &found,
                              err));
    return found.count > 0
               ? wp_folder_set_run_aside(runner->folder, runner->manifest, run->name, err)
               : WP_OK;
}

static void add_clock(struct wp_buffer *text, double seconds)
{
    unsigned total = (unsigned)fmin(round(seconds), UINT_MAX);
    if (total >= 3600)
        wp_buffer_printf(text, "%u:%02u:%02u", total / 3600, total / 60 % 60, total % 60);
    else
        wp_buffer_printf(text, "%u:%02u", total / 60, total % 60);
}

/* Says which run begins. The latest run's time is the best guess at those to come. */
static void announce(const struct wp_runner *runner, const struct wp_run *run,
                     const struct wp_run_progress *progress)
{
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "Run %zu of %zu: %s", progress->runs_made + 1, progress->runs_in_all,
                     run->name);
    if (run->counters.count > 0)
        wp_buffer_printf(&text, ", %zu counter%s", run->counters.count,
                         run->counters.count == 1 ? "" : "s");
    if (run > runner->manifest->runs.items && run[-1].seconds >= 0) {
        wp_buffer_puts(&text, "; ");
        add_clock(&text, progress->seconds_spent);
        wp_buffer_puts(&text, " elapsed, about ");
        add_clock(&text, run[-1].seconds * (double)(progress->runs_in_all - progress->runs_made));
        wp_buffer_puts(&text, " remaining");
    }
    const char *line = wp_arena_take(runner->arena, &text);
    if (progress->runs_in_all > 1)
        wp_tell(runner->messages, false, "%s", line);
}

static void watch(void *user_data, pid_t pid)
{
    wp_add_loaded_libraries(pid, ((struct observer *)user_data)->loaded_files);
}

static uint64_t bytes_written(void *user_data)
{
    const struct observer *observer = user_data;
    const struct wp_folder *folder = observer->runner->folder;
    struct wp_arena arena = {0};
    wp_strings files = {0};
    struct wp_error ignored; /* it only decides how long to wait */
    uint64_t total = 0;
    (void)wp_folder_list_run(folder, observer->runner->manifest, observer->run_name, &arena, &files,
                             &ignored);
    for (size_t i = 0; i < files.count; i++)
        total += wp_file_size(wp_arena_format(&arena, "%s/%s", folder->own, files.items[i]));
    wp_arena_free(&arena);
    return total;
}

static bool have_attached_ended(void *user_data)
{
    return wp_have_all_ended(((const struct observer *)user_data)->runner->attached);
}

static void tell_of_slow_end(void *user_data)
{
    const struct wp_runner *runner = ((const struct observer *)user_data)->runner;
    wp_tell(
        runner->messages, false, "%s",
        runner->attached->count > 0
            ? "Waiting for the collector to detach, which can take two minutes."
            : "Waiting for the program to end and write its profile; a second Ctrl-C kills it.");
}

static void keep_to_window(const struct wp_prepared_run *prepared, struct wp_child *child)
{
    const struct wp_window *window = &prepared->spec.window;
    enum wp_timer timer = prepared->invocation.timer;
    if (window->ends_program)
        child->window_seconds = fmax(window->delay_seconds, 0) + window->duration_seconds +
                                (timer == WP_NO_TIMER ? 0 : TIMER_MARGIN_SECONDS);
    child->times_each_process = timer == WP_TIMER_OF_EACH_PROCESS;
    child->only_detaches = prepared->spec.attached.count > 0;
    child->is_done = child->only_detaches ? have_attached_ended : NULL;
}

/* Returns what there is to say of a run's end beside its status, or NULL. */
static const char *describe_end(const struct wp_runner *runner, const struct wp_run *run,
                                const struct wp_ending *ending)
{
    struct wp_buffer text = {0};
    int number = ending->status - WP_SIGNAL_STATUS;
    if (ending->is_timed_out)
        wp_buffer_printf(&text, "it passed the timeout of %g s", runner->request->max_seconds);
    else if (ending->interrupted)
        wp_buffer_printf(&text, "signal %d (%s)", ending->interrupted,
                         strsignal(ending->interrupted));
    else if (number > 0 && number < 32)
        wp_buffer_printf(&text, "signal %d (%s)", number, strsignal(number));
    else if (runner->attached->count > 0)
        wp_buffer_puts(&text, "see the collector's messages above; a process that was attached to "
                              "before takes only the same counters and options again");
    if (ending->was_killed)
        wp_buffer_join(&text, ", and ", "did not end until it was killed");
    bool is_new = (run->kind == WP_RUN_COUNTERS || run->kind == WP_RUN_THREAD_TRACE) &&
                  run > runner->manifest->runs.items;
    if (is_new && !ending->is_timed_out && !ending->interrupted)
        wp_buffer_join(&text, "; ", "the traced run did not, so the collector may be at fault");
    const char *problem = wp_arena_take(runner->arena, &text);
    return problem[0] ? problem : NULL;
}

/*
 * Returns the state of a run that ended in this way. A program that was told to end has not done
 * its work, whatever its exit status, unless that is how its window closes.
 */
static enum wp_run_state state_after(const struct wp_ending *ending, const struct wp_window *window)
{
    if (ending->was_done ||
        (wp_has_window(window) && ending->interrupted == SIGINT && !ending->has_left_processes))
        return WP_RUN_DONE;
    if (ending->is_timed_out)
        return WP_RUN_TIMED_OUT;
    if (ending->interrupted)
        return WP_RUN_INTERRUPTED;
    return ending->status != 0 ? WP_RUN_FAILED : WP_RUN_DONE;
}

static void take_ending(const struct wp_runner *runner, const struct wp_ending *ending,
                        struct wp_run *run, struct wp_run_progress *progress)
{
    run->exit_status = ending->status;
    run->seconds = round(ending->seconds * 1000) / 1000;
    run->state = (int)state_after(ending, &runner->manifest->window);
    progress->seconds_spent += ending->seconds;
    progress->runs_made++;
    progress->has_left_processes |= ending->has_left_processes;
    if (ending->has_left_processes)
        wp_tell(runner->messages, true,
                "Some of the program's processes still run; their data is lacking.");
    if (run->state == WP_RUN_DONE && ending->was_killed) {
        run->problem = "some processes did not end until they were killed, and may lack data";
        wp_tell_on_any_rank(runner->messages, true, "In %s, %s.", run->name, run->problem);
    }
    if (run->state == WP_RUN_DONE)
        return;
    run->problem = describe_end(runner, run, ending);
    progress->is_stopped = true;
    progress->exit_status = ending->status;
    if (ending->status == 0)
        progress->exit_status =
            ending->interrupted ? WP_SIGNAL_STATUS + ending->interrupted : EXIT_FAILURE;
}

/* Warns of the processes that ended without writing, before their temporary files are removed. */
static wp_status note_lost(const struct wp_runner *runner, struct wp_run *run, struct wp_error *err)
{
    const struct wp_collector *collector = runner->installation->collector;
    wp_strings files = {0};
    wp_strings pids = {0};
    if (!collector->find_lost)
        return WP_OK;
    WP_TRY(wp_folder_list_run(runner->folder, runner->manifest, run->name, runner->arena, &files,
                              err));
    collector->find_lost(&files, runner->arena, &pids);
    struct wp_short_list list = {.max_shown = 4};
    for (size_t i = 0; i < pids.count; i++)
        (void)wp_short_list_add(&list, pids.items[i]);
    const char *named = wp_short_list_finish(&list, runner->arena);
    if (pids.count > 0) {
        const char *problem = wp_arena_format(
            runner->arena, "the data of process%s %s is lost, as after SIGKILL or _exit",
            pids.count == 1 ? "" : "es", named);
        wp_tell_on_any_rank(runner->messages, true, "In %s, %s.", run->name, problem);
        run->problem = run->problem ? run->problem : problem;
    }
    return wp_arena_status(runner->arena, err);
}

/* Takes the secrets out of what the collector wrote. */
static wp_status scrub(const struct wp_runner *runner, const struct wp_run *run, bool is_in_use,
                       struct wp_error *err)
{
    wp_strings removed = {0};
    WP_TRY(
        wp_folder_scrub_run(runner->folder, runner->manifest, run->name, is_in_use, &removed, err));
    for (size_t i = 0; i < removed.count; i++)
        wp_tell_on_any_rank(runner->messages, true,
                            "%s was too damaged to take the environment out of it, and is removed.",
                            removed.items[i]);
    if (is_in_use)
        wp_tell(runner->messages, true,
                "What they write may hold their environment, so only you can read the files of %s.",
                run->name);
    return WP_OK;
}

wp_status wp_execute_run(const struct wp_runner *runner, struct wp_prepared_run *prepared,
                         struct wp_stdin_replay *input, struct wp_intern *loaded_files,
                         struct wp_run_progress *progress, struct wp_error *err)
{
    struct wp_run *run = prepared->run;
    struct observer observer = {runner, run->name, loaded_files};
    struct wp_child child = {.input = input,
                             .output = runner->request->program_output,
                             .max_seconds = runner->request->max_seconds,
                             .user_data = &observer,
                             .watch = loaded_files ? watch : NULL,
                             .written = bytes_written,
                             .on_slow_end = tell_of_slow_end};
    keep_to_window(prepared, &child);
    WP_TRY(wp_command_of_run(&prepared->spec, &prepared->invocation, &child.arguments, err));
    WP_TRY(clear_way(runner, run, err));
    WP_TRY(write_setup(&prepared->spec, &prepared->invocation, err));
    run->state = WP_RUN_STARTED;
    WP_TRY(wp_folder_save(runner->folder, runner->manifest, err));

    struct wp_device_lock lock = {0};
    struct wp_ending ending;
    if (!wp_share_devices(&lock, false)) {
        wp_tell(runner->messages, false, "Waiting for a measurement of roofs to end.");
        (void)wp_share_devices(&lock, true);
    }
    announce(runner, run, progress);
    wp_status status = wp_run_child(&child, &ending, err);
    wp_release_devices(&lock);
    WP_TRY(status);
    take_ending(runner, &ending, run, progress);
    prepared->has_filled_disk = wp_is_disk_full(runner->folder->own);
    wp_status noted = ending.has_left_processes ? WP_OK : note_lost(runner, run, err);
    WP_TRY(scrub(runner, run, ending.has_left_processes, err));
    WP_TRY(noted);
    WP_TRY(wp_folder_list_run(runner->folder, runner->manifest, run->name, runner->arena,
                              &run->files, err));
    if (prepared->spec.installation->tracer_count > 0 && !ending.has_left_processes)
        wp_tidy_code_folders(runner->folder->own, &run->files, runner->arena);
    return wp_arena_status(runner->arena, err);
}
