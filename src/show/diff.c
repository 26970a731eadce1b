#include "show/diff.h"

#include <math.h>

#include "analysis/diff/gate.h"
#include "base/text/number.h"
#include "base/text/shell.h"
#include "report/pages/page.h"
#include "report/pages/report.h"
#include "report/views/diff/difference.h"
#include "report/views/diff/trace_changes.h"
#include "report/views/profile.h"

enum {
    TOP_CHANGES = 8
};

wp_status wp_parse_threshold(const char *value, double *percent, struct wp_error *err)
{
    struct wp_span text = wp_span_of(value);
    (void)wp_span_take_suffix(&text, "%");
    if (wp_parse_real(wp_span_trim(text), ',', percent) == WP_PARSED && *percent >= 0)
        return WP_OK;
    return wp_fail(err, WP_ERR_USAGE,
                   "--fail-over takes a percentage such as 5 or 2.5, not \"%.60s\"", value);
}

/*
 * Offers the tables of the largest change; or without counters, the summary of the new run; or that
 * of a run which cannot be compared.
 */
static void offer_next_step(struct wp_showing *showing, const struct wp_difference *difference)
{
    const wp_kernel_rows *rows = difference->changes->match->rows;
    struct wp_buffer line = {0};
    if (difference->mismatch.kind != WP_COMPARABLE) {
        wp_add_shell_words(&line, (const char *[]){"waveprof", difference->mismatch.worse->path},
                           2);
        showing->presentation->doc->next_step = wp_doc_take(showing->presentation->doc, &line);
        return;
    }
    bool has_tables = true;
    for (size_t side = 0; side < WP_SIDES; side++)
        has_tables &= rows[side].count > 0 && showing->sessions[side].profile->passes.count > 0;
    wp_buffer_puts(&line, has_tables ? "waveprof metrics" : "waveprof");
    for (size_t side = has_tables ? WP_BEFORE : WP_AFTER; side < WP_SIDES; side++) {
        const struct wp_session *session = &showing->sessions[side];
        wp_buffer_puts(&line, has_tables ? " -p" : "");
        wp_add_shell_words(&line, session->input.paths.items, session->input.paths.count);
        if (has_tables)
            wp_buffer_printf(&line, " -k %u",
                             session->profile->kernel_order[rows[side].items[0]->kernel]);
    }
    showing->presentation->doc->next_step = wp_doc_take(showing->presentation->doc, &line);
}

static bool is_traced(const struct wp_showing *showing, size_t side)
{
    return showing->sessions[side].profile->thread_traces.list.count > 0;
}

static wp_status show_traces(struct wp_showing *showing, bool are_alone, struct wp_error *err)
{
    struct wp_trace_changes changes;
    WP_TRY(
        wp_session_trace_changes(showing->sessions, showing->pairs, showing->arena, &changes, err));
    if (are_alone && changes.pairs.count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "the thread traces have no kernel in common; --pair BASE=NEW names two");
    struct wp_view view = wp_view_of(showing->presentation, TOP_CHANGES);
    view.is_brief = showing->presentation->max_rows < 0;
    wp_view_trace_changes(&view, &changes, are_alone);
    return WP_OK;
}

/* `untimed` is a side that has a thread trace and nothing else. */
static wp_status diff_traces(struct wp_showing *showing, size_t untimed, struct wp_error *err)
{
    const char *path = showing->sessions[untimed].profile->path;
    if (!is_traced(showing, 1 - untimed))
        return wp_fail(err, WP_ERR_EMPTY,
                       "%.500s has only a thread trace, and %.500s has none; rocprofv3 "
                       "--kernel-trace records the times of kernels",
                       path, showing->sessions[1 - untimed].profile->path);
    if (!isnan(showing->threshold_percent))
        return wp_fail(err, WP_ERR_USAGE,
                       "--fail-over needs the times of kernels, and %.500s has only a thread trace",
                       path);
    return show_traces(showing, true, err);
}

struct wp_needs wp_diff_needs(const struct wp_choice *metrics)
{
    return (struct wp_needs){.set = WP_NEEDS_ACTIVITY | WP_NEEDS_OPERATORS | WP_NEEDS_DIFFERENCE |
                                    WP_NEEDS_THREAD_TRACES,
                             .metrics = metrics};
}

wp_status wp_show_diff(struct wp_showing *showing, const struct wp_runs *runs,
                       struct wp_diff_outcome *outcome, struct wp_error *err)
{
    bool is_page = showing->presentation->style->format == WP_FORMAT_HTML;
    struct wp_difference *difference = &outcome->difference;
    *outcome = (struct wp_diff_outcome){0};
    for (size_t side = 0; side < WP_SIDES; side++) {
        outcome->has_only_traces = showing->sessions[side].profile->thread_traces.are_alone;
        if (outcome->has_only_traces)
            return diff_traces(showing, side, err);
    }
    WP_TRY(wp_session_difference(showing->sessions, runs, showing->pairs, showing->arena,
                                 difference, err));

    struct wp_view view = wp_view_of(showing->presentation, TOP_CHANGES);
    view.is_brief = showing->presentation->max_rows < 0;
    if (is_page && view.is_brief)
        view.max_rows = WP_MATCHES_WITH_PAGES;
    for (size_t side = 0; side < WP_SIDES; side++)
        wp_view_profile(&view, difference->sides[side].selection, difference->sides[side].kernels,
                        side == WP_BEFORE ? "Base" : "New");
    const struct wp_filter *filter = &showing->sessions->input.filter;
    wp_view_difference(
        &view, difference, showing->threshold_percent,
        showing->pairs.count + filter->kernels.count + filter->kernel_patterns.count > 0);
    if (is_traced(showing, WP_BEFORE) && is_traced(showing, WP_AFTER))
        WP_TRY(show_traces(showing, false, err));
    if (showing->presentation->style->format == WP_FORMAT_TEXT)
        offer_next_step(showing, difference);
    outcome->fails_gate = wp_gate_fails(wp_gate(difference, showing->threshold_percent));
    if (!is_page)
        return WP_OK;
    struct wp_choice metrics;
    WP_TRY(wp_shown_metrics(showing, &metrics, err)); /* now with the ids of the base's GPU */
    return wp_view_difference_pages(showing->presentation, showing->sessions, difference, &metrics,
                                    err);
}
