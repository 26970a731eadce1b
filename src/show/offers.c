#include "show/offers.h"

#include "base/text/secrets.h"
#include "base/text/shell.h"
#include "names/kernel_name.h"
#include "store/manifest.h"

static void add_option(struct wp_buffer *line, const char *name, const char *value)
{
    if (value)
        wp_add_shell_words(line, (const char *[]){name, value}, 2);
}

static void add_options(struct wp_buffer *line, const char *name, wp_strings values)
{
    for (size_t i = 0; i < values.count; i++)
        add_option(line, name, values.items[i]);
}

/* Adds the options that select the same dispatches of the same GPU, but for -k. */
static void add_selection(struct wp_buffer *line, const struct wp_session *session)
{
    const struct wp_filter *filter = &session->input.filter;
    const struct wp_settings *settings = &session->settings;
    add_options(line, "-d", filter->dispatch_ids);
    add_options(line, "--gpu-id", filter->gpus);
    add_options(line, "--stream", filter->streams);
    add_options(line, "--rank", filter->ranks);
    add_options(line, "--range", filter->ranges);
    add_options(line, "--time", filter->times);
    if (settings->phase > 0)
        wp_buffer_printf(line, " --phase %d", settings->phase);
    if (settings->step > 0)
        wp_buffer_printf(line, " --step %d", settings->step);
    add_options(line, "--binary", session->input.binaries);
    add_option(line, "--gpu", settings->gpu);
    add_option(line, "--specs-correction", settings->corrections);
    if (settings->system == WP_SYSTEM_RECORDED)
        add_option(line, "--system", "recorded");
}

void wp_offer_command(struct wp_showing *showing, const char *command, const char *const *words,
                      size_t count)
{
    const struct wp_session *session = showing->sessions;
    struct wp_buffer line = {0};
    wp_buffer_printf(&line, "waveprof %s", command);
    wp_add_shell_words(&line, session->input.paths.items, session->input.paths.count);
    wp_add_shell_words(&line, words, count);
    add_selection(&line, session);
    showing->presentation->doc->next_step = wp_doc_take(showing->presentation->doc, &line);
}

/* Gives the manifest of a profile to which --resume can add a run. */
static bool can_resume(const struct wp_input *input, struct wp_arena *arena,
                       struct wp_manifest *manifest)
{
    struct wp_error ignored; /* it only decides on an offer */
    /* That command would take -k for a number among the kernels of all ranks. */
    return input->paths.count == 1 && input->filter.ranks.count == 0 &&
           wp_has_manifest(input->paths.items[0]) &&
           wp_read_manifest(input->paths.items[0], arena, manifest, &ignored) == WP_OK &&
           !manifest->job && !wp_has_window(&manifest->window) && manifest->runs.count > 0 &&
           manifest->runs.items->kind == WP_RUN_TRACE;
}

static void offer_thread_trace(struct wp_showing *showing, uint32_t kernel)
{
    const struct wp_session *session = showing->sessions;
    const struct wp_profile *profile = session->profile;
    struct wp_manifest manifest;
    struct wp_buffer line = {0};
    wp_buffer_puts(&line, "waveprof profile --thread-trace");
    if (can_resume(&session->input, showing->arena, &manifest)) {
        wp_strings command = wp_mask_words(&manifest.command, showing->arena);
        wp_buffer_printf(&line, " -k %u --resume", profile->kernel_order[kernel]);
        add_option(&line, "-p", session->input.paths.items[0]);
        if (manifest.launcher)
            add_option(&line, "--launcher",
                       wp_mask_line(wp_span_of(manifest.launcher), showing->arena));
        wp_buffer_puts(&line, " --");
        wp_add_shell_words(&line, command.items, command.count);
    } else {
        struct wp_buffer name = {0};
        wp_kernel_name_at_level(profile->kernels.keys.items[kernel], WP_NAME_LEVEL_BARE, &name);
        add_option(&line, "-k", wp_doc_take(showing->presentation->doc, &name));
        wp_buffer_puts(&line, " -- APP");
    }
    showing->presentation->doc->next_step = wp_doc_take(showing->presentation->doc, &line);
}

void wp_offer_next_step(struct wp_showing *showing, struct wp_next_step next)
{
    static const char *const commands[] = {[WP_NEXT_KERNELS] = "kernels",
                                           [WP_NEXT_METRICS] = "metrics",
                                           [WP_NEXT_COUNTERS] = "metrics --counters",
                                           [WP_NEXT_HOTSPOTS] = "hotspots",
                                           [WP_NEXT_OPERATORS] = "operators",
                                           [WP_NEXT_STEPS] = "steps",
                                           [WP_NEXT_COLLECTIVES] = "collectives"};
    if (next.command == WP_NEXT_THREAD_TRACE)
        offer_thread_trace(showing, next.kernel);
    if (next.command == WP_NEXT_NOTHING || next.command == WP_NEXT_THREAD_TRACE)
        return;
    const struct wp_session *session = showing->sessions;
    const struct wp_profile *profile = session->profile;
    struct wp_buffer line = {0};
    wp_buffer_printf(&line, "waveprof %s", commands[next.command]);
    wp_add_shell_words(&line, session->input.paths.items, session->input.paths.count);
    if (next.kernel != WP_NONE && profile->kernels.keys.count > 1)
        wp_buffer_printf(&line, " -k %u", profile->kernel_order[next.kernel]);
    if (next.command == WP_NEXT_HOTSPOTS)
        add_options(&line, "--source", session->settings.source_directories);
    /* The filters spoke of the trace, whose ids and times a separate run does not share. */
    if (next.command != WP_NEXT_HOTSPOTS || !profile->sampled_run)
        add_selection(&line, session);
    else
        add_options(&line, "--rank", session->input.filter.ranks); /* -k counts within them */
    showing->presentation->doc->next_step = wp_doc_take(showing->presentation->doc, &line);
}
