/* waveprof inspect: what a binary's kernels need, with no GPU and no run. */
#include "analysis/inspection/figures.h"
#include "analysis/inspection/judging.h"
#include "base/io/directory.h"
#include "base/text/shell.h"
#include "cli/commands/browsing.h"
#include "cli/commands/commands.h"
#include "cli/inspecting.h"
#include "report/pages/source.h"
#include "report/views/code/annotation.h"
#include "report/views/inspection.h"
#include "store/tracer_record.h"

enum {
    TOP_KERNELS = 8,
    TOP_KERNELS_WITH_LOOPS = 5,
    LISTED_KERNELS = 4,
};

/* Offers this command for the worst kernel; or if that would add nothing, what its finding means.
 */
static const char *next_step(struct cli *cli, const struct wp_inspection *inspection,
                             bool is_of_profile)
{
    const struct options *options = cli->options;
    const struct wp_inspected *worst = inspection->rows;
    if (inspection->count == 0)
        return NULL;
    struct wp_buffer line = {0};
    if (!worst->rules && !is_of_profile)
        return "waveprof profile -- APP";
    if (!worst->rules) {
        wp_add_shell_words(&line, (const char *[]){"waveprof", "analyze", inspection->path}, 3);
        return wp_doc_take(&cli->doc, &line);
    }
    bool has_place =
        worst->reading && worst->reading->findings->instruction && !options->code.lists;
    if (!has_place && (inspection->binary.targets.keys.count == 1 ||
                       !wp_filter_is_empty(&options->inputs->filter) || options->arch ||
                       options->settings.gpu || worst->is_at_hand))
        return wp_doc_printf(&cli->doc, "waveprof explain %s", wp_row_rule(worst, 0)->id);
    wp_add_shell_words(&line, (const char *[]){"waveprof", "inspect", inspection->path}, 3);
    wp_buffer_printf(&line, " -k %u", inspection->kernel_order[worst->name]);
    /* These two leave other code out, which changes the kernels' numbers. */
    if (options->arch)
        wp_add_shell_words(&line, (const char *[]){"--arch", options->arch}, 2);
    if (options->settings.gpu)
        wp_add_shell_words(&line, (const char *[]){"--gpu", options->settings.gpu}, 2);
    if (options->workgroup > 0)
        wp_buffer_printf(&line, " --workgroup %d", options->workgroup);
    wp_buffer_puts(&line, has_place ? " --isa" : "");
    return wp_doc_take(&cli->doc, &line);
}

static bool has_one_kernel(const struct wp_inspection *inspection)
{
    for (size_t r = 1; r < inspection->count; r++)
        if (inspection->rows[r].name != inspection->rows->name)
            return false;
    return true;
}

static bool begins_with_loops(const struct wp_inspection *inspection)
{
    for (size_t r = 0; r < WP_MIN(inspection->count, TOP_KERNELS); r++)
        if (inspection->rows[r].reading && inspection->rows[r].reading->figures->hot_loop_count > 0)
            return true;
    return false;
}

static wp_status list_instructions(struct cli *cli, const struct wp_view *view,
                                   struct wp_error *err)
{
    const struct options *options = cli->options;
    const struct wp_inspection *inspection = cli->binaries;
    const struct wp_code_coverage *coverage = &inspection->coverage;
    if (coverage->read == 0)
        return wp_fail(err, WP_ERR_UNAVAILABLE, "cannot list the instructions of %.500s: %.1200s",
                       inspection->path,
                       coverage->why_no_disassembler ? coverage->why_no_disassembler
                       : coverage->why_damaged       ? coverage->why_damaged
                                               : "it has none until it is compiled and linked");
    bool lists_all = !wp_is_for_people(view->style) || view->max_rows == 0;
    struct wp_annotation_request request = {
        .max_kernels = options->output.max_rows < 0 ? LISTED_KERNELS : view->max_rows,
        .has_every_target = lists_all || options->arch,
        .source_directories = &options->settings.source_directories};
    request.max_kernels = lists_all ? SIZE_MAX : request.max_kernels;
    struct wp_annotated_code annotation;
    WP_TRY(wp_annotate(inspection, &request, &cli->arena, &annotation, err));
    wp_view_annotation(view, inspection, &annotation);
    return WP_OK;
}

static wp_status add_source_pages(struct cli *cli, const struct wp_view *view, struct wp_error *err)
{
    struct wp_excerpts excerpts;
    WP_TRY(wp_excerpts_of_binary(cli->binaries, &cli->options->settings.source_directories,
                                 &cli->arena, &excerpts, err));
    wp_link_rows_to_source(view, &excerpts);
    wp_view_source_pages(view, &excerpts);
    return WP_OK;
}

/* Gives NULL for anything but a directory or our tracer's file, which is then read as a binary. */
static wp_status open_if_profile(struct cli *cli, const struct wp_profile **profile,
                                 struct wp_error *err)
{
    const struct options *options = cli->options;
    const char *path = options->words.items[0];
    struct wp_span rest = wp_span_of(path);
    *profile = NULL;
    if (!wp_path_is_directory(path) && !wp_span_take_suffix(&rest, WP_TRACE_ENDING))
        return WP_OK;
    struct wp_input input = {.paths = options->words};
    struct wp_settings settings = wp_default_settings();
    settings.cpu = options->settings.cpu;
    wp_status status = read_session(cli, &settings, &input, (struct wp_needs){0}, err);
    if (status == WP_ERR_MEMORY || (status != WP_OK && !wp_path_is_directory(path)))
        return status;
    if (status != WP_OK || cli->sessions->profile->kept_kernels.count == 0)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%.500s is %s holds no GPU code, as a profile of the collector hip would; "
                       "give the program or the library",
                       path, status == WP_OK ? "a profile that" : "a directory that");
    *profile = cli->sessions->profile;
    const char *loss = wp_profile_note_on(*profile, WP_NOTE_STORED_CODE);
    if (loss)
        wp_doc_note(&cli->doc, WP_NOTE_STORED_CODE, loss);
    return WP_OK;
}

wp_status run_inspect(struct cli *cli, struct wp_error *err)
{
    const struct options *options = cli->options;
    const struct wp_filter *filter = &options->inputs->filter;
    struct wp_inspection *inspection = cli->binaries;
    if (options->words.count == 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "which binary? Give a program, a library, an object file or a code object, "
                       "as in `waveprof inspect ./app`");
    if (options->words.count > 1)
        return wp_fail(err, WP_ERR_USAGE,
                       "inspect takes one binary; `waveprof diff BASE NEW` compares two");
    const struct wp_profile *profile;
    WP_TRY(open_if_profile(cli, &profile, err));
    WP_TRY(load_binary(cli, options->words.items[0], profile, !profile, inspection, err));
    WP_TRY(wp_inspection_select(inspection, filter, err));
    if (options->code.lists && wp_filter_is_empty(filter) && !has_one_kernel(inspection) &&
        wp_is_for_people(&cli->style) && options->output.max_rows < 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "which kernel? --isa takes -k with a number or a part of a name, as "
                       "`waveprof inspect` shows them");
    WP_TRY(wp_judge_code(inspection, options->code.reads_all, options->settings.cpu.threads, err));
    WP_TRY(wp_find_sources_of_findings(inspection, &options->settings.source_directories, err));
    if (options->wants_view)
        return browse_binary(cli, err);

    bool is_brief = options->output.max_rows < 0 && wp_filter_is_empty(filter) &&
                    !options->code.lists && !options->code.shows_mix;
    size_t top = begins_with_loops(inspection) ? TOP_KERNELS_WITH_LOOPS : TOP_KERNELS;
    struct wp_view view = wp_view_of(&cli->presentation, is_brief ? top : 3 * (size_t)TOP_KERNELS);
    view.is_brief = is_brief;
    cli->has_notes_first = !options->code.lists;
    wp_view_inspection(&view, inspection,
                       (options->arch ? WP_INSPECT_EVERY_TARGET : 0U) |
                           (options->code.shows_mix ? WP_INSPECT_MIX : 0U));
    if (options->code.lists)
        WP_TRY(list_instructions(cli, &view, err));
    if (cli->style.format == WP_FORMAT_HTML)
        WP_TRY(add_source_pages(cli, &view, err));
    cli->doc.next_step = next_step(cli, inspection, profile != NULL);
    return WP_OK;
}
