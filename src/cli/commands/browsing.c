#include "cli/commands/browsing.h"

#include <stdlib.h>

#include "cli/terminal.h"
#include "report/views/inspection.h"
#include "tui/contents.h"
#include "tui/draw.h"
#include "tui/keys.h"

/* `analyze --tui` leads here too, with any option of analyze. */
wp_status check_browsing(const struct options *options, struct wp_error *err)
{
    const struct table_options *tables = &options->tables;
    if (options->output.path || options->output.format != WP_FORMAT_TEXT || tables->directory ||
        tables->metric_list || tables->lists_kernels || tables->lists_stats || tables->shows_specs)
        return wp_fail(err, WP_ERR_USAGE,
                       "--tui writes no files and prints no lists; leave it out to use -o, "
                       "--format, --save-dfs, --specs or a --list option");
    return terminal_check(err);
}

static wp_status fill_screen(void *user_data, const struct wp_request *request,
                             struct wp_document *doc, struct wp_filling *filling,
                             struct wp_error *err)
{
    const struct wp_tui_source *source = user_data;
    if (request->kind >= WP_SCREEN_METRICS && request->kind <= WP_SCREEN_KERNEL)
        terminal_show_message("Computing...");
    return source->fill(source->user_data, request, doc, filling, err);
}

static wp_status follow_keys(struct wp_tui *tui, struct wp_frame *frame, struct wp_error *err)
{
    while (!wp_tui_is_done(tui)) {
        size_t width;
        size_t height;
        uint32_t key;
        terminal_size(&width, &height);
        WP_TRY(wp_tui_draw(tui, width, height, frame, err));
        terminal_show(frame);
        WP_TRY(terminal_wait_for_key(&key, err));
        if (key != 0)
            WP_TRY(wp_tui_press(tui, key, err));
    }
    return WP_OK;
}

static wp_status browse(struct cli *cli, struct wp_tui_source source, struct wp_error *err)
{
    struct wp_tui *tui = NULL;
    struct wp_frame frame = {0};
    cli->is_silent = true;
    cli->exit_status = 0;
    wp_status status = wp_tui_open((struct wp_tui_source){fill_screen, &source, source.screens},
                                   &cli->style, cli->options->settings.normalization, &tui, err);
    if (status == WP_OK)
        status = terminal_open(err);
    if (status == WP_OK)
        status = follow_keys(tui, &frame, err);
    terminal_close();
    wp_tui_close(tui);
    free(frame.glyphs.items);
    return status;
}

static wp_status open_contents(struct cli *cli, struct wp_tui_contents *contents,
                               struct wp_error *err)
{
    const struct options *options = cli->options;
    *contents =
        (struct wp_tui_contents){.presentation = cli->presentation,
                                 .notes = cli->doc.notes.items,
                                 .note_count = cli->doc.notes.count,
                                 .session = cli->sessions,
                                 .expands_channels = options->tables.expands_channels,
                                 .binary = cli->binaries,
                                 .settings = &options->settings,
                                 .binary_choices = options->arch ? WP_INSPECT_EVERY_TARGET : 0};
    WP_TRY(wp_shown_metrics(&cli->showing, &contents->metrics, err));
    WP_TRY(wp_glossary_of(&cli->catalogues, &contents->reference.glossary, err));
    const struct wp_arch *arch =
        cli->session_count > 0 ? cli->sessions->profile->system.arch : NULL;
    contents->reference.catalogue = contents->metrics.catalogue;
    contents->reference.archs = arch ? arch->bit : WP_ANY_ARCH;
    contents->reference.options = (struct wp_metric_options){
        options->settings.cpu, options->settings.normalization, options->settings.average};
    return wp_arena_status(&cli->doc.arena, err);
}

wp_status browse_profile(struct cli *cli, struct wp_error *err)
{
    struct wp_tui_contents contents;
    struct wp_tui_source source;
    struct wp_choice metrics;
    WP_TRY(wp_shown_metrics(&cli->showing, &metrics, err));
    WP_TRY(wp_choice_check(&metrics, WP_ANY_ARCH, "", err));
    WP_TRY(open_inputs(cli, wp_tui_needs(&cli->presentation), err));
    WP_TRY(open_contents(cli, &contents, err));
    WP_TRY(wp_source_of_profile(&contents, &source, err));
    return browse(cli, source, err);
}

wp_status browse_comparison(struct cli *cli, const struct wp_difference *difference,
                            const struct wp_code_changes *code, struct wp_error *err)
{
    struct wp_tui_contents contents;
    WP_TRY(open_contents(cli, &contents, err));
    contents.difference = difference;
    contents.code = code;
    contents.outcome = &cli->doc;
    return browse(cli, wp_source_of_comparison(&contents), err);
}

wp_status browse_binary(struct cli *cli, struct wp_error *err)
{
    struct wp_tui_contents contents;
    WP_TRY(open_contents(cli, &contents, err));
    return browse(cli, wp_source_of_binary(&contents), err);
}
