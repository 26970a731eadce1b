
#include "export/export.h"

#include <stdlib.h>

#include "export/plugin_attributes.h"
#include "export/walk.h"
#include "model/counters/counter_name.h"

/* waveprof's side of the plugin interface. */
struct host {
    struct waveprof_host public; /* first, so that a plugin's pointer is one to all of this */
    const struct wp_export *export;
    const struct waveprof_plugin *plugin;
    struct wp_destination *destination; /* or NULL */
    bool *is_option_used;
    wp_status status; /* of the first failure */
    struct wp_error *err;
};

bool wp_plugin_needs_activity(const struct waveprof_plugin *plugin)
{
    return plugin->copy || plugin->call || plugin->range ||
           plugin->needs & (WAVEPROF_NEEDS_FRAMES | WAVEPROF_NEEDS_PYTHON_FRAMES |
                            WAVEPROF_NEEDS_MEMORY_EVENTS | WP_NEED_OF(WP_ALL_RESULTS));
}

wp_attribute_request wp_plugin_attributes(const struct waveprof_plugin *plugin)
{
    return (plugin->dispatch ? WP_REQUEST_DIMENSIONS : 0) |
           (plugin->needs & WAVEPROF_NEEDS_ATTRIBUTES ? WP_REQUEST_ALL_KEYS : 0) |
           (plugin->needs & WAVEPROF_NEEDS_PYTHON_FRAMES ? WP_REQUEST_FRAMES : 0) |
           (plugin->needs & WAVEPROF_NEEDS_MEMORY_EVENTS ? WP_REQUEST_MEMORY : 0) |
           (plugin->needs & WP_NEED_OF(WP_RESULT_ORIGINS) ? WP_REQUEST_STACKS : 0) |
           (plugin->needs & WP_NEED_OF(WP_RESULT_OPERATORS) ? WP_REQUEST_TUNING : 0);
}

wp_status wp_plugin_counters(const struct waveprof_plugin *plugin, const struct wp_choice *metrics,
                             struct wp_intern *keys, struct wp_error *err)
{
    if (plugin->needs & WAVEPROF_NEEDS_COUNTERS)
        return wp_counter_set_add(keys, wp_span_of(WP_EVERY_COUNTER), "", err);
    struct wp_choice choice = wp_exported_metrics(metrics);
    return plugin->needs & WAVEPROF_NEEDS_METRICS ? wp_choice_counters(&choice, keys, err) : WP_OK;
}

static int fail(struct waveprof_host *public, const char *reason)
{
    struct host *host = (struct host *)public;
    if (host->status == WP_OK)
        host->status = reason ? wp_fail(host->err, WP_ERR_IO, "the exporter %.100s failed: %.800s",
                                        host->plugin->name, reason)
                              : wp_fail_memory(host->err);
    return -1;
}

static int write_bytes(struct waveprof_host *public, int file, const void *data, size_t size)
{
    struct host *host = (struct host *)public;
    struct wp_destination *destination = host->destination;
    if (!destination || destination->output == WAVEPROF_WRITES_PATH || file < 0 ||
        (size_t)file >= destination->count)
        return fail(public, "it wrote to a file that is not open");
    if (host->status == WP_OK && size > 0)
        host->status = wp_destination_write(destination, (size_t)file, (struct wp_span){data, size},
                                            host->err);
    return host->status == WP_OK ? 0 : -1;
}

static int open_file(struct waveprof_host *public, const char *name)
{
    struct host *host = (struct host *)public;
    if (!name || !host->destination || host->destination->output != WAVEPROF_WRITES_DIRECTORY)
        return fail(public,
                    "it opened a file without a name, or without WAVEPROF_WRITES_DIRECTORY");
    if (host->status == WP_OK)
        host->status = wp_destination_add(host->destination, name, host->err);
    return host->status == WP_OK ? (int)host->destination->count - 1 : -1;
}

static const char *option(struct waveprof_host *public, const char *key)
{
    struct host *host = (struct host *)public;
    const char *value = NULL;
    for (size_t i = 0; key && i < host->export->options.count; i++) {
        struct wp_span given = wp_span_of(host->export->options.items[i]);
        if (wp_span_take_prefix(&given, key) && wp_span_take_prefix(&given, "=")) {
            host->is_option_used[i] = true;
            value = given.data;
        }
    }
    return value;
}

static void note(struct waveprof_host *public, const char *text)
{
    const struct wp_export *export = ((struct host *)public)->export;
    if (text)
        export->note(export->user_data, text);
}

static void note_count(struct host *host, size_t count, const char *what)
{
    struct wp_error text;
    wp_error_set(&text, "Left out: %zu %s.", count, what);
    if (count > 0)
        note(&host->public, text.message);
}

static wp_status account_for_omissions(struct host *host, const struct wp_exported_series *series)
{
    const struct wp_profile *profile = host->export->selection->profile;
    const struct wp_activity *activity = &profile->activity;
    if (host->export->metrics->count > 0 && host->plugin->needs & WAVEPROF_NEEDS_METRICS) {
        if (series->metrics.count == 0)
            return wp_fail(host->err, WP_ERR_EMPTY,
                           "-b chooses no metric that %s has for each dispatch; `waveprof metrics` "
                           "tells what is missing",
                           profile->path);
        note_count(host, series->lacking_count, "metrics whose counters the profile lacks");
        note_count(host, series->per_channel_count, "metrics that have a value for each channel");
    }
    if (host->plugin->call && host->destination) {
        note_count(host, activity->allocations.count, "memory allocations");
        note_count(host, activity->call_summaries.count + activity->copy_summaries.count,
                   "totals of calls and copies");
    }
    return WP_OK;
}

/* Turns the result of a callback into the status of the export. */
static wp_status check(struct host *host, int result)
{
    if (result != 0)
        (void)fail(&host->public, "it gave no reason");
    return host->status;
}

struct wp_export_run {
    struct wp_arena arena;
    struct wp_exported_series series;
    struct wp_plugin_profile shown;
    struct host host;
    struct wp_walk walk;
    uint32_t next_event;
    struct wp_error error; /* the host's, once the caller that began the run has returned */
};

/* Prepares what the plugin sees, and has it begin. Call finish_run even after a failure. */
static wp_status start_run(struct wp_export_run *run, const struct wp_export *export,
                           const struct waveprof_plugin *plugin, struct wp_destination *destination,
                           void *state, struct wp_error *err)
{
    struct host *host = &run->host;
    struct wp_arena *arena = &run->arena;
    const wp_strings *options = &export->options;
    bool has_path = destination && destination->output == WAVEPROF_WRITES_PATH;
    *run = (struct wp_export_run){
        .host = {.public = {.write = write_bytes,
                            .open = open_file,
                            .path = has_path ? destination->files[0].temporary : NULL,
                            .option = option,
                            .note = note,
                            .fail = fail},
                 .export = export,
                 .plugin = plugin,
                 .destination = destination,
                 .err = err},
        .walk = {.export = export,
                 .shown = &run->shown,
                 .series = &run->series,
                 .plugin = plugin,
                 .host = &host->public,
                 .state = state}};
    WP_TRY_ALLOC(host->is_option_used = WP_NEW(arena, bool, options->count), err);
    WP_TRY(wp_series_prepare(&run->series, export, plugin->needs, arena, err));
    WP_TRY(account_for_omissions(host, &run->series));
    WP_TRY(wp_plugin_profile_of(export, plugin->needs, &run->series, arena, &run->shown, err));
    WP_TRY(wp_plugin_attribute_sets(export->selection, plugin->needs, arena, &run->shown, err));
    if (plugin->begin)
        WP_TRY(check(host, plugin->begin(&host->public, &run->shown.profile, &run->walk.state)));
    for (size_t i = 0; i < options->count; i++)
        if (!host->is_option_used[i])
            return wp_fail(err, WP_ERR_USAGE, "the exporter %.100s has no option \"%.200s\"",
                           plugin->name, options->items[i]);
    return WP_OK;
}

/* Returns the status of the export, since a plugin may still fail while it is released. */
static wp_status finish_run(struct wp_export_run *run, wp_status status)
{
    run->host.status = status;
    if (run->walk.state && run->host.plugin->release)
        run->host.plugin->release(run->walk.state);
    wp_series_free(&run->series);
    wp_arena_free(&run->arena);
    return run->host.status;
}

static wp_status run_whole(const struct wp_export *export, const struct waveprof_plugin *plugin,
                           struct wp_destination *destination, void *state, struct wp_error *err)
{
    struct wp_export_run run;
    wp_status status = start_run(&run, export, plugin, destination, state, err);
    if (status == WP_OK)
        status = check(&run.host, wp_walk(&run.walk));
    if (status == WP_OK)
        status = check(&run.host, plugin->finish ? plugin->finish(run.walk.state) : 0);
    return finish_run(&run, status);
}

wp_status wp_export(const struct wp_export *export, const struct waveprof_plugin *plugin,
                    struct wp_destination *destination, struct wp_error *err)
{
    WP_TRY(wp_destination_open(destination, (enum waveprof_output)plugin->output, err));
    WP_TRY(run_whole(export, plugin, destination, NULL, err));
    return wp_destination_commit(destination, err);
}

wp_status wp_export_into(const struct wp_export *export, const struct waveprof_plugin *plugin,
                         void *state, struct wp_error *err)
{
    return run_whole(export, plugin, NULL, state, err);
}

wp_status wp_export_begin(const struct wp_export *export, const struct waveprof_plugin *plugin,
                          void *state, struct wp_export_run **run, struct wp_error *err)
{
    WP_TRY_ALLOC(*run = malloc(sizeof **run), err);
    wp_status status = start_run(*run, export, plugin, NULL, state, err);
    (*run)->host.err = &(*run)->error;
    return status;
}

int wp_export_block(struct wp_export_run *run, bool *has_more)
{
    return wp_walk_block(&run->walk, &run->next_event, has_more);
}

void wp_export_rewind(struct wp_export_run *run)
{
    run->next_event = 0;
}

void wp_export_end(struct wp_export_run *run)
{
    if (run)
        (void)finish_run(run, WP_OK);
    free(run);
}
