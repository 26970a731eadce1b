/* waveprof diff: what changed between two profiles, or two binaries. */
#include "show/diff.h"
#include "cli/commands/browsing.h"
#include "cli/commands/commands.h"
#include "cli/commands/diff_binaries.h"
#include "cli/commands/diff_runs.h"

/* Makes two inputs. A profile that stands alone is compared with itself. */
static wp_status take_sides(struct options *options, struct wp_error *err)
{
    size_t given = options->input_count + options->words.count;
    if (given == 0 || given > WP_SIDES)
        return wp_fail(err, WP_ERR_USAGE,
                       "give two profiles or two binaries, as in `waveprof diff BASE NEW`, or "
                       "several runs, as in `waveprof diff --base A1 A2 A3 --new B1 B2 B3`");
    for (size_t i = 0; options->input_count < WP_SIDES; i++, options->input_count++) {
        const char *path =
            i < options->words.count ? options->words.items[i] : options->inputs->paths.items[0];
        WP_TRY_ALLOC(
            WP_ARENA_PUSH(&options->arena, &options->inputs[options->input_count].paths, path),
            err);
    }
    return WP_OK;
}

static wp_strings *list_of(struct wp_filter *filter, size_t index)
{
    wp_strings *lists[] = {&filter->kernels,      &filter->kernel_patterns, &filter->ranges,
                           &filter->dispatch_ids, &filter->times,           &filter->ranks,
                           &filter->gpus,         &filter->streams};
    return index < WP_COUNT(lists) ? lists[index] : NULL;
}

/*
 * Of a filter that is given twice for one profile, the second goes to the new side, and the other
 * filters then hold for both. Does nothing if there is no such filter.
 */
static void split_filters(struct wp_filter *base, struct wp_filter *newer)
{
    bool has_pair = false;
    for (size_t i = 0; list_of(base, i); i++)
        has_pair |= list_of(base, i)->count == 2;
    for (size_t i = 0; has_pair && list_of(base, i); i++) {
        wp_strings *first = list_of(base, i);
        *list_of(newer, i) = first->count == 2 ? (wp_strings){first->items + 1, 1, 1} : *first;
        if (first->count == 2)
            first->count = first->capacity = 1;
    }
}

/* Turns each --pair into a filter for each side, for a comparison within one profile. */
static wp_status filter_by_pairs(struct options *options, struct wp_error *err)
{
    struct wp_arena *arena = &options->arena;
    for (size_t i = 0; i < options->diff.pairs.count; i++) {
        const char *pair = options->diff.pairs.items[i];
        const char *middle = strchr(pair, '=');
        if (!middle)
            continue;
        const char *first = wp_arena_text(arena, wp_span_between(pair, middle));
        (void)WP_ARENA_PUSH(arena, &options->inputs[WP_BEFORE].filter.kernels, first);
        (void)WP_ARENA_PUSH(arena, &options->inputs[WP_AFTER].filter.kernels, middle + 1);
    }
    return wp_arena_status(arena, err);
}

wp_status settle_diff(struct options *options, struct wp_error *err)
{
    struct wp_input *base = &options->inputs[WP_BEFORE];
    struct wp_input *newer = &options->inputs[WP_AFTER];
    if (options->diff.threshold)
        WP_TRY(wp_parse_threshold(options->diff.threshold, &options->diff.threshold_percent, err));
    if (options->diff.runs[WP_BEFORE].count + options->diff.runs[WP_AFTER].count > 0)
        return settle_runs(options, err);
    bool is_alone = options->input_count + options->words.count == 1;
    WP_TRY(take_sides(options, err));
    if (has_binary_side(options) || strcmp(base->paths.items[0], newer->paths.items[0]) != 0 ||
        !wp_filter_is_empty(&newer->filter))
        return WP_OK;
    if (is_alone)
        split_filters(&base->filter, &newer->filter);
    if (is_alone && wp_filter_is_empty(&newer->filter) && options->diff.pairs.count == 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "give a second profile, or two parts of this one, as in -k 0 -k 1 or "
                       "--range A --range B");
    return wp_filter_is_empty(&base->filter) ? filter_by_pairs(options, err) : WP_OK;
}

static wp_status diff_profiles(struct cli *cli, struct wp_runs runs[WP_SIDES], struct wp_error *err)
{
    bool wants_view = cli->options->wants_view;
    bool has_tables = wants_view || cli->style.format == WP_FORMAT_HTML;
    struct wp_choice metrics;
    struct wp_diff_outcome outcome;
    WP_TRY(wp_shown_metrics(&cli->showing, &metrics, err));
    WP_TRY(open_sides(cli, wp_diff_needs(has_tables ? &metrics : NULL), runs, err));
    WP_TRY(wp_show_diff(&cli->showing, runs->runs.count > 0 ? runs : NULL, &outcome, err));
    cli->has_notes_first = !outcome.has_only_traces;
    if (outcome.fails_gate)
        cli->exit_status = EXIT_REGRESSION;
    if (!wants_view)
        return WP_OK;
    return browse_comparison(cli, outcome.has_only_traces ? NULL : &outcome.difference, NULL, err);
}

wp_status run_diff(struct cli *cli, struct wp_error *err)
{
    if (has_binary_side(cli->options))
        return diff_binaries(cli, err);
    const struct code_options *code = &cli->options->code;
    if (code->lists || code->shows_mix || code->reads_all)
        return wp_fail(
            err, WP_ERR_USAGE,
            "--isa, --mix and --all-code are for two binaries; `waveprof hotspots` shows "
            "the instructions of a profile");
    struct wp_runs runs[WP_SIDES] = {0};
    wp_status status = diff_profiles(cli, runs, err);
    for (size_t side = 0; side < WP_SIDES; side++)
        wp_runs_free(&runs[side]);
    return status;
}
