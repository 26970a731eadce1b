#include "show/metrics.h"

#include <limits.h>

#include "report/pages/audit_notes.h"
#include "report/views/kernels.h"
#include "report/views/metrics/comparison.h"
#include "report/views/metrics/counters.h"
#include "report/views/metrics/metrics.h"
#include "report/views/profile.h"
#include "session/counters.h"

enum {
    USUAL_ROWS = 10
};

/* What the output holds. All but the metrics appear only when they are asked for. */
struct contents {
    bool has_metrics, has_kernels, has_dispatches, has_system, has_counters;
};

static bool names_any_metric(const struct wp_choice *choice)
{
    for (const struct wp_metric_table *table = choice->catalogue->tables; table;
         table = table->next)
        for (const struct wp_metric *metric = table->metrics; metric; metric = metric->next)
            if (wp_choice_has(choice, metric, WP_ANY_ARCH, WP_NONE))
                return true;
    return false;
}

/* Tables 0.3 and 0.4 must be named one by one, since rocprof-compute's -b 0 means its two lists. */
static bool names_counters(const struct wp_choice *choice)
{
    return (wp_choice_names_table(choice, 0, 3) || wp_choice_names_table(choice, 0, 4)) &&
           !wp_choice_names_table(choice, 0, UINT_MAX);
}

static wp_status choose_contents(const struct wp_shown_tables *asked,
                                 const struct wp_choice *choice, struct contents *contents,
                                 struct wp_error *err)
{
    bool asks_for_lists = asked->lists_stats || asked->shows_specs || asked->lists_counters;
    *contents = (struct contents){
        .has_metrics = choice->count > 0 ? names_any_metric(choice) : !asks_for_lists,
        .has_kernels = asked->lists_stats || wp_choice_names_table(choice, 0, 1),
        .has_dispatches = asked->lists_stats || wp_choice_names_table(choice, 0, 2),
        .has_system = asked->shows_specs || wp_choice_names_table(choice, 1, 1),
        .has_counters = asked->lists_counters || names_counters(choice)};
    if (contents->has_metrics || contents->has_kernels || contents->has_dispatches ||
        contents->has_system || contents->has_counters)
        return WP_OK;
    return wp_fail(err, WP_ERR_USAGE, "--no-roof leaves out all that was asked for");
}

/*
 * With nothing particular asked for, a profile that no formula fits shows its counters. `status`
 * and `err` are those of computing its metrics.
 */
static bool falls_back_on_counters(struct wp_showing *showing, wp_status status,
                                   const struct wp_error *err)
{
    const struct wp_profile *profile = showing->sessions->profile;
    if (status == WP_ERR_MEMORY || showing->tables.blocks.count > 0 || showing->session_count > 1)
        return false;
    if (!profile->is_workload && profile->passes.count == 0 && !showing->settings->corrections &&
        showing->settings->metric_files.count == 0)
        return true;
    if (status != WP_ERR_UNAVAILABLE || profile->system.arch || profile->passes.count == 0)
        return false;
    wp_doc_note(showing->presentation->doc, WP_NOTE_NO_METRICS,
                wp_doc_printf(showing->presentation->doc,
                              "Only the counters themselves are shown: %s.", err->message));
    return true;
}

/* Computes what is shown of one session, and notes what cannot be trusted in it. */
static wp_status compute(struct wp_showing *showing, size_t index, struct contents *contents,
                         struct wp_metric_results *results, struct wp_error *err)
{
    struct wp_session *session = &showing->sessions[index];
    struct wp_tables *tables = &results->tables[index];
    WP_TRY(wp_session_kernels(session, showing->presentation->grouping, &results->kernels[index],
                              err));
    if (contents->has_metrics) {
        struct wp_table_request request = {&session->selection, &results->choice,
                                           session->settings.normalization};
        wp_status status = wp_session_metric_tables(session, request, showing->arena, tables, err);
        if (!falls_back_on_counters(showing, status, err)) {
            if (status == WP_ERR_UNAVAILABLE && showing->session_count == 2)
                wp_error_append(err, "; `waveprof diff A B` compares any two profiles");
            WP_TRY(status);
            return wp_note_audit(showing->presentation, session, &session->selection, err);
        }
        contents->has_metrics = false;
        contents->has_counters = true;
        tables->count = 0;
    }
    return contents->has_counters
               ? wp_note_audit(showing->presentation, session, &session->selection, err)
               : WP_OK;
}

static void describe_averages(struct wp_showing *showing, const struct wp_kernel_stats *kernels)
{
    const struct wp_session *session = showing->sessions;
    if (session->selection.count == 1 || showing->session_count > 1 ||
        showing->presentation->doc->arena.failed)
        return;
    const char *method = session->settings.average == WP_AVERAGE_POOLED
                             ? "pooled (ratios of totals)"
                             : "means of each dispatch's value";
    const char *hint =
        kernels->count > 1 && kernels->by == WP_BY_KERNEL ? "; -k 0 picks the hottest kernel" : "";
    wp_doc_line(
        showing->presentation->doc, showing->presentation->doc->last, "Averages",
        wp_doc_printf(showing->presentation->doc, "%s over these dispatches%s", method, hint));
}

static void view_lists(const struct wp_view *view, const struct wp_session *session,
                       const struct wp_kernel_stats *kernels, struct contents contents)
{
    if (contents.has_kernels)
        wp_view_top_kernels(view, kernels);
    if (contents.has_dispatches)
        wp_view_dispatches(view, &session->selection);
    if (contents.has_system)
        wp_view_system(view, session->profile);
}

static wp_status view_counters(struct wp_showing *showing, const struct wp_view *view,
                               struct wp_session *session, struct wp_error *err)
{
    struct wp_counter_stats counters;
    WP_TRY(wp_session_counters(session, &session->selection, showing->arena, &counters, err));
    if (counters.count == 0)
        return wp_fail(err, WP_ERR_UNAVAILABLE,
                       "%s has no counters%s. `waveprof profile %s--pmc NAME... -- APP` records "
                       "some, and `waveprof analyze` shows what a trace tells without them",
                       session->profile->path,
                       session->profile->passes.count > 0 ? " for these dispatches" : "",
                       wp_options_for_uncounted(session->profile));
    wp_view_counters(view, NULL, &counters);
    wp_view_kernel_counters(view, session->profile, &counters);
    return WP_OK;
}

static void view_tables(const struct wp_showing *showing, const struct wp_view *view,
                        const struct wp_metric_results *results)
{
    struct wp_metric_view about = {showing->sessions->profile, &results->choice,
                                   showing->settings->normalization,
                                   showing->tables.expands_channels};
    if (showing->session_count > 1)
        wp_view_comparison(view, &about, results->tables, showing->session_count);
    else
        wp_view_metric_tables(view, &about, results->tables);
}

wp_status wp_show_metrics(struct wp_showing *showing, struct wp_metric_results *results,
                          struct wp_error *err)
{
    const struct wp_shown_tables *asked = &showing->tables;
    struct contents contents;
    *results = (struct wp_metric_results){0};
    WP_TRY(wp_shown_metrics(showing, &results->choice, err));
    WP_TRY(wp_choice_check(&results->choice, WP_ANY_ARCH, "", err));
    WP_TRY(choose_contents(asked, &results->choice, &contents, err));
    WP_TRY(
        wp_open_shown(showing,
                      (struct wp_needs){.set = contents.has_counters ? WP_NEEDS_EVERY_COUNTER : 0,
                                        .metrics = contents.has_metrics ? &results->choice : NULL},
                      err));
    WP_TRY(wp_shown_metrics(showing, &results->choice,
                            err)); /* now with the ids of the baseline's GPU */

    struct wp_view view = wp_view_of(showing->presentation, asked->lists_stats ? 0 : USUAL_ROWS);
    for (size_t i = 0; i < showing->session_count; i++) {
        const char *letter = wp_doc_printf(showing->presentation->doc, "%c", (char)('A' + i));
        WP_TRY(compute(showing, i, &contents, results, err));
        wp_view_profile(&view, &showing->sessions[i].selection, results->kernels[i],
                        showing->session_count > 1 ? letter : NULL);
    }
    if (contents.has_metrics)
        describe_averages(showing, results->kernels[0]);
    for (size_t i = 0; i < showing->session_count; i++)
        view_lists(&view, &showing->sessions[i], results->kernels[i], contents);
    for (size_t i = 0; contents.has_counters && i < showing->session_count; i++)
        WP_TRY(view_counters(showing, &view, &showing->sessions[i], err));
    if (contents.has_metrics)
        view_tables(showing, &view, results);
    results->has_metrics = contents.has_metrics;
    return WP_OK;
}

void wp_view_saved_tables(const struct wp_showing *showing, const struct wp_view *view,
                          const struct wp_metric_results *results)
{
    view_lists(view, showing->sessions, results->kernels[0],
               (struct contents){.has_kernels = true, .has_dispatches = true, .has_system = true});
    view_tables(showing, view, results);
}
