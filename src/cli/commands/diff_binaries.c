#include "cli/commands/diff_binaries.h"

#include <math.h>

#include "base/io/directory.h"
#include "base/text/shell.h"
#include "cli/commands/browsing.h"
#include "cli/inspecting.h"
#include "report/views/diff/binary_diff.h"
#include "report/views/diff/code_changes.h"
#include "report/views/diff/instruction_diff.h"

enum {
    TOP_CHANGES = 15,
    CHANGES_ON_A_PAGE = 5000,
    TOP_CHANGES_OF_CODE = 3,
    CHANGES_OF_CODE_ON_A_PAGE = 100,
};

static const char *path_of(const struct options *options, size_t side)
{
    return options->inputs[side].paths.items[0];
}

bool has_binary_side(const struct options *options)
{
    return wp_is_binary(path_of(options, WP_BEFORE)) || wp_is_binary(path_of(options, WP_AFTER));
}

static wp_status check_usage(const struct options *options, struct wp_error *err)
{
    for (size_t side = 0; side < WP_SIDES; side++) {
        const char *path = path_of(options, side);
        struct wp_filter others = options->inputs[side].filter;
        others.kernels.count = others.kernel_patterns.count = 0;
        if (!wp_is_binary(path) && (wp_path_is_directory(path) || wp_file_size(path) > 0))
            return wp_fail(err, WP_ERR_USAGE,
                           "%.500s is a binary, but %.500s is not: give two binaries or two "
                           "profiles. --binary adds a binary's figures to a profile",
                           path_of(options, 1 - side), path);
        if (!wp_filter_is_empty(&others) || options->diff.pairs.count > 0 ||
            options->inputs[side].binaries.count > 0 || options->settings.phase > 0 ||
            options->settings.step > 0)
            return wp_fail(err, WP_ERR_USAGE,
                           "binaries have no dispatches, and are matched by name; choose with -k, "
                           "--kernel-regex and --arch");
    }
    if (options->diff.runs[WP_BEFORE].count + options->diff.runs[WP_AFTER].count > 0)
        return wp_fail(err, WP_ERR_USAGE, "binaries have no runs; give one for each side");
    if (options->words.count == 1 &&
        strcmp(path_of(options, WP_BEFORE), path_of(options, WP_AFTER)) == 0)
        return wp_fail(err, WP_ERR_USAGE, "give two binaries; `waveprof inspect` shows one");
    return WP_OK;
}

static wp_status load_side(struct cli *cli, size_t side, struct wp_error *err)
{
    struct wp_inspection *inspection = &cli->binaries[side];
    WP_TRY(load_binary(cli, path_of(cli->options, side), NULL, false, inspection, err));
    if (inspection->count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "%.500s has only bitcode or SPIR-V, which have no registers yet; "
                       "compare what is linked from it",
                       inspection->path);
    /* A kernel in the damaged part would pass the gate unseen. */
    if (inspection->binary.fault_count > 0 && !isnan(cli->options->diff.threshold_percent))
        return wp_fail(err, WP_ERR_FORMAT,
                       "--fail-over needs all kernels, but a part cannot be read: %.1500s",
                       inspection->binary.first_fault.message);
    return WP_OK;
}

/* Offers the listing of the kernel that changed most. */
static const char *offer_listing(struct cli *cli, const struct wp_binary_diff *diff,
                                 const struct wp_changed_code *change)
{
    struct wp_buffer line = {0};
    wp_add_shell_words(
        &line, (const char *[]){"waveprof", "diff", diff->base->path, diff->newer->path}, 4);
    wp_buffer_printf(&line, " -k %u", diff->base->kernel_order[change->sides[WP_BEFORE]->name]);
    /* These two change the kernels' numbers. */
    if (cli->options->arch)
        wp_add_shell_words(&line, (const char *[]){"--arch", cli->options->arch}, 2);
    if (cli->options->workgroup > 0)
        wp_buffer_printf(&line, " --workgroup %d", cli->options->workgroup);
    wp_buffer_puts(&line, " --isa");
    return wp_doc_take(&cli->doc, &line);
}

static wp_status show_code(struct cli *cli, struct wp_view *view,
                           const struct wp_code_changes *code, bool is_chosen, struct wp_error *err)
{
    const struct options *options = cli->options;
    bool shows_all = !wp_is_for_people(view->style) || view->max_rows == 0;
    size_t most = is_chosen || options->code.shows_mix ? TOP_CHANGES : TOP_CHANGES_OF_CODE;
    if (view->style->format == WP_FORMAT_HTML)
        most = CHANGES_OF_CODE_ON_A_PAGE;
    if (shows_all || options->output.max_rows > 0)
        most = shows_all ? SIZE_MAX : view->max_rows;
    size_t count;
    const struct wp_changed_code **shown =
        wp_choose_changes(code, most, shows_all || options->arch, is_chosen || options->code.lists,
                          &cli->arena, &count);
    WP_TRY_ALLOC(shown, err);
    view->is_brief = !shows_all && !options->code.shows_mix;
    wp_view_code_changes(view, code, shown, count, options->code.shows_mix);
    wp_view_unshown_code(view, code, count);
    if (!options->code.lists) {
        cli->doc.next_step = count > 0 ? offer_listing(cli, code->diff, *shown) : NULL;
        return WP_OK;
    }
    wp_edited_parts parts = {0};
    WP_TRY(wp_diff_instructions(code->diff, shown, count, &cli->arena, &parts, err));
    wp_view_instruction_diff(view, code->diff, &parts);
    return WP_OK;
}

wp_status diff_binaries(struct cli *cli, struct wp_error *err)
{
    const struct options *options = cli->options;
    struct wp_inspection *older = &cli->binaries[WP_BEFORE];
    struct wp_inspection *newer = &cli->binaries[WP_AFTER];
    WP_TRY(check_usage(options, err));
    WP_TRY(load_side(cli, WP_BEFORE, err));
    WP_TRY(load_side(cli, WP_AFTER, err));
    WP_TRY(wp_check_common_target(older, newer, &cli->arena, err));
    struct wp_filter filter = input_at(options, WP_BEFORE).filter;
    WP_TRY(wp_select_in_both(older, newer, &filter, err));
    struct wp_binary_diff *diff = WP_NEW(&cli->arena, struct wp_binary_diff, 1);
    WP_TRY_ALLOC(diff, err);
    WP_TRY(wp_diff_binaries(older, newer, options->diff.threshold_percent, &cli->arena, diff, err));

    struct wp_code_changes *code = WP_NEW(&cli->arena, struct wp_code_changes, 1);
    WP_TRY_ALLOC(code, err);
    WP_TRY(wp_compare_code(diff, options->code.reads_all, options->settings.cpu.threads,
                           &cli->arena, code, err));

    struct wp_view view = wp_view_of(&cli->presentation, TOP_CHANGES);
    if (cli->style.format == WP_FORMAT_HTML && options->output.max_rows < 0)
        view.max_rows = CHANGES_ON_A_PAGE;
    wp_view_binary_diff(&view, code);
    WP_TRY(show_code(cli, &view, code, !wp_filter_is_empty(&filter), err));
    if (diff->pairs->change <= WP_LOST_OCCUPANCY) {
        struct wp_buffer line = {0};
        wp_add_shell_words(&line, (const char *[]){"waveprof", "inspect", newer->path}, 3);
        cli->doc.next_step = wp_doc_take(&cli->doc, &line);
    }
    cli->exit_status = diff->failing_kernels > 0 ? EXIT_REGRESSION : 0;
    return options->wants_view ? browse_comparison(cli, NULL, code, err) : WP_OK;
}
