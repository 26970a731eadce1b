#include "cli/cli.h"

#include <assert.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/progress.h"

static wp_status open_shown(void *cli, struct wp_needs needs, struct wp_error *err)
{
    return open_inputs(cli, needs, err);
}

static struct wp_showing showing_of(struct cli *cli)
{
    const struct options *options = cli->options;
    const struct table_options *tables = &options->tables;
    return (struct wp_showing){
        .presentation = &cli->presentation,
        .settings = &options->settings,
        .version = WAVEPROF_VERSION,
        .catalogues = &cli->catalogues,
        .arena = &cli->arena,
        .tables = {.blocks = tables->blocks,
                   .lists_kernels = tables->lists_kernels,
                   .lists_stats = tables->lists_stats,
                   .lists_counters = tables->lists_counters,
                   .shows_specs = tables->shows_specs,
                   .omits_roofline = tables->omits_roofline,
                   .expands_channels = tables->expands_channels},
        .operator_grouping = (enum wp_grouping)(WP_BY_SHAPE + options->output.operator_grouping),
        .lists_code_in_order = options->sample_order == SAMPLES_BY_OFFSET,
        .pairs = options->diff.pairs,
        .threshold_percent = options->diff.threshold_percent,
        .open = open_shown,
        .user_data = cli,
        .sessions = cli->sessions};
}

wp_status cli_start(struct cli *cli, const struct options *options, const char *command,
                    struct wp_error *err)
{
    const struct output_options *output = &options->output;
    int terminal = output->path ? -1 : STDOUT_FILENO;
    cli->options = options;
    cli->doc.command = command;
    cli->style = (struct wp_style){
        .format = (enum wp_format)output->format,
        .name_level = WP_MAX(output->name_level, 0),
        .decimals = output->decimals,
        .time_unit = (enum wp_time_unit)output->time_unit,
        .width = terminal_width(terminal),
        .has_colour = terminal_has_colour(terminal),
    };
    cli->presentation = (struct wp_presentation){.doc = &cli->doc,
                                                 .style = &cli->style,
                                                 .max_rows = output->max_rows,
                                                 .grouping = (enum wp_grouping)output->grouping,
                                                 .gives_details = output->gives_details};
    cli->showing = showing_of(cli);
    return wp_catalogues_open(&cli->catalogues, &options->settings, err);
}

void cli_free(struct cli *cli)
{
    wp_doc_free(&cli->doc);
    for (size_t i = 0; i < WP_COUNT(cli->sessions); i++)
        wp_session_close(&cli->sessions[i]);
    for (size_t i = 0; i < WP_COUNT(cli->binaries); i++)
        wp_inspection_free(&cli->binaries[i]);
    wp_catalogues_close(&cli->catalogues);
    wp_arena_free(&cli->arena);
}

static const char *prefix_for(struct cli *cli, const struct wp_input *input)
{
    return cli->options->input_count > 1 ? wp_doc_printf(&cli->doc, "%s: ", input->paths.items[0])
                                         : "";
}

wp_status read_session(struct cli *cli, const struct wp_settings *settings,
                       const struct wp_input *input, struct wp_needs needs, struct wp_error *err)
{
    assert(cli->session_count < MAX_PROFILES);
    struct wp_session *session = &cli->sessions[cli->session_count];
    struct progress_line line;
    needs.set |= wp_needs_of_grouping(cli->presentation.grouping);
    struct wp_session_request request = {.catalogues = &cli->catalogues,
                                         .settings = settings,
                                         .input = input,
                                         .needs = needs,
                                         .groups_ranges = wp_is_for_people(&cli->style),
                                         .progress = &line.progress};
    wp_session_close(session); /* an earlier attempt may have failed in it */
    progress_start(&line, cli->options->output.is_quiet);
    wp_status status = wp_session_open(session, &request, err);
    progress_stop(&line);

    if (session->has_failed_filter)
        wp_error_prefix(err, "%s", prefix_for(cli, input));
    if (status == WP_ERR_EMPTY && cli->session_count > 0 && shares_filter(cli->options) &&
        wp_session_lacks_kernel(session))
        wp_error_append(err, ". For kernels of different names, write `-p BASE -k N -p NEW -k M`");
    return status;
}

wp_status open_session(struct cli *cli, const struct wp_settings *settings,
                       const struct wp_input *input, struct wp_needs needs, struct wp_error *err)
{
    WP_TRY(read_session(cli, settings, input, needs, err));
    wp_doc_add_profile(&cli->doc, cli->sessions[cli->session_count++].profile,
                       prefix_for(cli, input));
    cli->showing.session_count = cli->session_count;
    return WP_OK;
}

wp_status open_inputs(struct cli *cli, struct wp_needs needs, struct wp_error *err)
{
    const struct options *options = cli->options;
    if (options->input_count == 0)
        return wp_fail(
            err, WP_ERR_USAGE,
            "which profile? Give its file or directory, as in `waveprof %s workloads/NAME`",
            cli->doc.command);
    for (size_t i = 0; i < options->input_count; i++) {
        struct wp_input input = input_at(options, i);
        if (i > 0 && shares_filter(options))
            WP_TRY(wp_tie_kernel_numbers(cli->sessions->profile, &cli->arena, &input.filter, err));
        WP_TRY(open_session(cli, &options->settings, &input, needs, err));
    }
    return WP_OK;
}

wp_status prepare_export(struct cli *cli, const struct waveprof_plugin *plugin, unsigned more_needs,
                         struct wp_prepared_export *prepared, struct wp_error *err)
{
    if (cli->options->input_count > 1)
        return wp_fail(err, WP_ERR_USAGE, "%s takes one profile at a time", cli->doc.command);
    WP_TRY(wp_prepare_export(&cli->showing, plugin, more_needs, prepared, err));
    prepared->export.options = cli->options->export.plugin_options;
    return WP_OK;
}

wp_status chosen_archs(struct cli *cli, const char *name, wp_arch_set *archs, struct wp_error *err)
{
    const struct wp_hardware *hardware = &cli->catalogues.hardware;
    name = name && name[0] ? name : cli->options->arch;
    if (!name) {
        const struct wp_arch *own =
            cli->session_count > 0 ? cli->sessions->profile->system.arch : NULL;
        *archs = own ? own->bit : WP_ANY_ARCH;
        return WP_OK;
    }
    *archs = wp_hardware_arch_set(hardware, wp_span_of(name));
    if (*archs)
        return WP_OK;
    const char *known = wp_hardware_arch_names(hardware, WP_ANY_ARCH, &cli->arena);
    WP_TRY(wp_arena_status(&cli->arena, err));
    return wp_fail(err, WP_ERR_USAGE,
                   "\"%.60s\" is not an architecture or a model; the architectures are %s", name,
                   known);
}

wp_status open_reference(struct cli *cli, const struct wp_view *view, const char *arch,
                         struct wp_reference *reference, struct wp_error *err)
{
    const struct wp_settings *settings = &cli->options->settings;
    *reference = (struct wp_reference){
        .view = view, .options = {settings->cpu, settings->normalization, settings->average}};
    WP_TRY(wp_metric_catalogue(&cli->catalogues, &reference->catalogue, err));
    WP_TRY(wp_glossary_of(&cli->catalogues, &reference->glossary, err));
    WP_TRY(wp_cost_models_of(&cli->catalogues, &reference->cost_models, err));
    return chosen_archs(cli, arch, &reference->archs, err);
}
