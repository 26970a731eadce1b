/* waveprof diff: what changed between two profiles, or two binaries. */
#include <math.h>

#include "analysis/diff/gate.h"
#include "base/text/number.h"
#include "base/text/shell.h"
#include "cli/commands/browsing.h"
#include "cli/commands/commands.h"
#include "cli/commands/diff_binaries.h"
#include "cli/commands/diff_runs.h"
#include "report/pages/page.h"
#include "report/pages/report.h"
#include "report/views/diff/difference.h"
#include "report/views/diff/trace_changes.h"
#include "report/views/profile.h"

enum {
    TOP_CHANGES = 8
};

static wp_status parse_threshold(struct diff_options *diff, struct wp_error *err)
{
    if (!diff->threshold)
        return WP_OK;
    struct wp_span text = wp_span_of(diff->threshold);
    (void)wp_span_take_suffix(&text, "%");
    if (wp_parse_real(wp_span_trim(text), ',', &diff->threshold_percent) == WP_PARSED &&
        diff->threshold_percent >= 0)
        return WP_OK;
    return wp_fail(err, WP_ERR_USAGE,
                   "--fail-over takes a percentage such as 5 or 2.5, not \"%.60s\"",
                   diff->threshold);
}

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
    WP_TRY(parse_threshold(&options->diff, err));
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

/*
 * Offers the tables of the largest change; or without counters, the summary of the new run; or that
 * of a run which cannot be compared.
 */
static void offer_next_step(struct cli *cli, const struct wp_difference *difference)
{
    const wp_kernel_rows *rows = difference->changes->match->rows;
    struct wp_buffer line = {0};
    if (difference->mismatch.kind != WP_COMPARABLE) {
        wp_add_shell_words(&line, (const char *[]){"waveprof", difference->mismatch.worse->path},
                           2);
        cli->doc.next_step = wp_doc_take(&cli->doc, &line);
        return;
    }
    bool has_tables = true;
    for (size_t side = 0; side < WP_SIDES; side++)
        has_tables &= rows[side].count > 0 && cli->sessions[side].profile->passes.count > 0;
    wp_buffer_puts(&line, has_tables ? "waveprof metrics" : "waveprof");
    for (size_t side = has_tables ? WP_BEFORE : WP_AFTER; side < WP_SIDES; side++) {
        const struct wp_session *session = &cli->sessions[side];
        wp_buffer_puts(&line, has_tables ? " -p" : "");
        wp_add_shell_words(&line, session->input.paths.items, session->input.paths.count);
        if (has_tables)
            wp_buffer_printf(&line, " -k %u",
                             session->profile->kernel_order[rows[side].items[0]->kernel]);
    }
    cli->doc.next_step = wp_doc_take(&cli->doc, &line);
}

static bool is_traced(const struct cli *cli, size_t side)
{
    return cli->sessions[side].profile->thread_traces.list.count > 0;
}

static wp_status show_traces(struct cli *cli, bool are_alone, struct wp_error *err)
{
    struct wp_trace_changes changes;
    WP_TRY(wp_session_trace_changes(cli->sessions, cli->options->diff.pairs, &cli->arena, &changes,
                                    err));
    if (are_alone && changes.pairs.count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "the thread traces have no kernel in common; --pair BASE=NEW names two");
    struct wp_view view = wp_view_of(&cli->presentation, TOP_CHANGES);
    view.is_brief = cli->options->output.max_rows < 0;
    wp_view_trace_changes(&view, &changes, are_alone);
    return WP_OK;
}

/* `untimed` is a side that has a thread trace and nothing else. */
static wp_status diff_traces(struct cli *cli, size_t untimed, struct wp_error *err)
{
    const char *path = cli->sessions[untimed].profile->path;
    if (!is_traced(cli, 1 - untimed))
        return wp_fail(err, WP_ERR_EMPTY,
                       "%.500s has only a thread trace, and %.500s has none; rocprofv3 "
                       "--kernel-trace records the times of kernels",
                       path, cli->sessions[1 - untimed].profile->path);
    if (!isnan(cli->options->diff.threshold_percent))
        return wp_fail(err, WP_ERR_USAGE,
                       "--fail-over needs the times of kernels, and %.500s has only a thread trace",
                       path);
    WP_TRY(show_traces(cli, true, err));
    return cli->options->wants_view ? browse_comparison(cli, NULL, NULL, err) : WP_OK;
}

static wp_status diff_profiles(struct cli *cli, struct wp_runs runs[WP_SIDES], struct wp_error *err)
{
    const struct options *options = cli->options;
    bool is_page = cli->style.format == WP_FORMAT_HTML;
    struct wp_choice metrics;
    struct wp_difference difference;
    WP_TRY(chosen_metrics(cli, &metrics, err));
    WP_TRY(
        open_sides(cli,
                   (struct wp_needs){.set = WP_NEEDS_ACTIVITY | WP_NEEDS_OPERATORS |
                                            WP_NEEDS_DIFFERENCE | WP_NEEDS_THREAD_TRACES,
                                     .metrics = is_page || options->wants_view ? &metrics : NULL},
                   runs, err));
    for (size_t side = 0; side < WP_SIDES; side++)
        if (cli->sessions[side].profile->thread_traces.are_alone)
            return diff_traces(cli, side, err);
    WP_TRY(wp_session_difference(cli->sessions, runs->runs.count > 0 ? runs : NULL,
                                 options->diff.pairs, &cli->arena, &difference, err));

    struct wp_view view = wp_view_of(&cli->presentation, TOP_CHANGES);
    view.is_brief = options->output.max_rows < 0;
    if (is_page && view.is_brief)
        view.max_rows = WP_MATCHES_WITH_PAGES;
    cli->has_notes_first = true;
    for (size_t side = 0; side < WP_SIDES; side++)
        wp_view_profile(&view, difference.sides[side].selection, difference.sides[side].kernels,
                        side == WP_BEFORE ? "Base" : "New");
    const struct wp_filter *filter = &cli->sessions->input.filter;
    wp_view_difference(
        &view, &difference, options->diff.threshold_percent,
        options->diff.pairs.count + filter->kernels.count + filter->kernel_patterns.count > 0);
    if (is_traced(cli, WP_BEFORE) && is_traced(cli, WP_AFTER))
        WP_TRY(show_traces(cli, false, err));
    if (cli->style.format == WP_FORMAT_TEXT)
        offer_next_step(cli, &difference);
    if (wp_gate_fails(wp_gate(&difference, options->diff.threshold_percent)))
        cli->exit_status = EXIT_REGRESSION;
    if (options->wants_view)
        return browse_comparison(cli, &difference, NULL, err);
    if (!is_page)
        return WP_OK;
    WP_TRY(chosen_metrics(cli, &metrics, err)); /* now with the ids of the base's GPU */
    return wp_view_difference_pages(&cli->presentation, cli->sessions, &difference, &metrics, err);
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
