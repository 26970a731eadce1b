#include "tui/contents.h"

#include <math.h>

#include "report/number_format.h"
#include "report/pages/audit_notes.h"
#include "report/pages/model/finding_rows.h"
#include "report/views/findings.h"
#include "report/views/hotspots.h"
#include "report/views/kernels.h"
#include "report/views/metrics/counters.h"
#include "report/views/metrics/metrics.h"
#include "report/views/operators/operators.h"
#include "report/views/profile.h"
#include "report/views/roofline.h"
#include "session/counters.h"
#include "tui/profile_screens.h"

enum {
    USUAL_ROWS = 10
};

struct screen {
    struct wp_making making;
    const struct wp_tui_contents *contents;
    const struct wp_request *request;
    struct wp_document *doc;
    struct wp_session *session;
    const struct wp_kernel_stats *kernels; /* the rows of the kernels' screen */
    const struct wp_diagnosis *diagnosis;
};

struct wp_needs wp_tui_needs(const struct wp_presentation *presentation)
{
    struct wp_needs needs = wp_summary_needs(presentation);
    needs.set |= WP_NEEDS_EVERY_COUNTER | WP_NEEDS_ROOFLINE | WP_NEEDS_INTERVALS;
    return needs;
}

/* Labels are to tell a kernel from all others, on every screen alike. */
static void add_kernel_names(const struct screen *screen)
{
    const struct wp_profile *profile = screen->session->profile;
    for (uint32_t k = 0; k < profile->kernels.keys.count; k++)
        (void)wp_cell_kernel(screen->doc, profile, k);
}

/*
 * Shows the summary with the findings first. Plain text ends with them, since its end stays in
 * sight, but on a screen the beginning does.
 */
static wp_status view_summary(const struct screen *screen, struct wp_error *err)
{
    struct wp_document *doc = screen->doc;
    struct wp_next_step unused;
    for (size_t i = 0; i < screen->contents->note_count; i++)
        wp_doc_note(doc, screen->contents->notes[i].kind, screen->contents->notes[i].text);
    WP_TRY(wp_view_summary(&screen->making.presentation, screen->session, true, &unused, err));
    WP_TRY(wp_view_sample_summary(&screen->making.presentation, screen->session, err));
    struct wp_section *findings = doc->first;
    while (findings && findings->role != WP_ROLE_FINDINGS)
        findings = findings->next;
    if (findings)
        wp_move_after(doc, findings, doc->first);
    wp_view_notes(doc, findings ? findings : doc->first);
    return WP_OK;
}

/* Gives NULL for the whole selection, and for a kernel that is not in it. */
static wp_status find_row(const struct screen *screen, const struct wp_kernel_row **row,
                          struct wp_error *err)
{
    struct wp_subject subject = screen->request->subject;
    const struct wp_intern *names = &screen->session->profile->kernels;
    *row = subject.row > 0 ? &screen->kernels->rows[subject.row - 1] : NULL;
    if (*row || !subject.kernel)
        return WP_OK;
    const struct wp_kernel_stats *by_kernel;
    WP_TRY(wp_session_kernels(screen->session, WP_BY_KERNEL, &by_kernel, err));
    for (size_t i = 0; i < by_kernel->count; i++)
        if (strcmp(wp_intern_text(names, by_kernel->rows[i].kernel), subject.kernel) == 0)
            *row = &by_kernel->rows[i];
    return WP_OK;
}

static wp_status view_tables(const struct screen *screen, const struct wp_selection *dispatches,
                             struct wp_error *err)
{
    struct wp_document *doc = screen->doc;
    struct wp_session *session = screen->session;
    struct wp_view view = wp_view_of(&screen->making.presentation, USUAL_ROWS);
    struct wp_counter_stats counters;
    WP_TRY(wp_session_counters(session, dispatches, &doc->arena, &counters, err));
    if (counters.count == 0 && !session->profile->is_workload) {
        wp_doc_section(doc, WP_SECTION_HEADING, NULL, "No metrics")->caption =
            session->device.is_foreign ? "These dispatches have no counters."
                                       : wp_doc_printf(doc,
                                                       "These dispatches have no counters. "
                                                       "`waveprof profile %s-- APP` records them.",
                                                       wp_options_for_uncounted(session->profile));
        return WP_OK;
    }

    struct wp_tables tables;
    struct wp_metric_view about = {session->profile, &screen->contents->metrics,
                                   screen->request->normalization,
                                   screen->contents->expands_channels};
    wp_status status = wp_session_metric_tables(
        session, (struct wp_table_request){dispatches, about.choice, about.normalization},
        &doc->arena, &tables, err);
    if (status == WP_ERR_UNAVAILABLE) {
        wp_doc_section(doc, WP_SECTION_HEADING, NULL, "No metrics")->caption =
            wp_doc_printf(doc, "Only the counters themselves are shown: %s.", err->message);
    } else {
        WP_TRY(status);
        WP_TRY(wp_note_audit(&screen->making.presentation, session, dispatches, err));
        wp_view_metric_tables(&view, &about, &tables);
    }
    if (counters.count > 0)
        wp_view_counters(&view, NULL, &counters);
    return WP_OK;
}

static wp_status view_metrics(const struct screen *screen, struct wp_error *err)
{
    const struct wp_selection *selection = &screen->session->selection;
    struct wp_view view = wp_view_of(&screen->making.presentation, USUAL_ROWS);
    wp_view_profile(&view, selection, screen->kernels, NULL);
    WP_TRY(view_tables(screen, selection, err));
    wp_view_notes(screen->doc, screen->doc->first);
    return WP_OK;
}

static struct wp_section *view_heading(const struct screen *screen, const struct wp_kernel_row *row)
{
    struct wp_document *doc = screen->doc;
    const struct wp_style *style = screen->making.presentation.style;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL);
    if (row->range)
        wp_doc_line(doc, facts, wp_grouping_heading(screen->kernels->by), row->range);
    else
        wp_doc_fact(doc, facts, (struct wp_column){"", "Kernel", .quantity = WP_AS_KERNEL},
                    wp_cell_kernel(doc, screen->session->profile, row->kernel));
    if (!isnan(row->percent))
        wp_doc_line(doc, facts, "Time",
                    wp_doc_printf(doc, "%s, which is %s of the time in kernels",
                                  wp_doc_number(doc, style, WP_AS_TIME_NS, row->total_ns, NULL),
                                  wp_doc_number(doc, style, WP_AS_PERCENT, row->percent, NULL)));
    return facts;
}

static wp_status view_kernel(const struct screen *screen, const char **title, struct wp_error *err)
{
    struct wp_document *doc = screen->doc;
    const struct wp_session *session = screen->session;
    const struct wp_kernel_row *row;
    struct wp_kernel_stats shapes;
    WP_TRY(find_row(screen, &row, err));
    if (!row)
        return wp_fail(err, WP_ERR_EMPTY, "The filters leave out this kernel.");
    WP_TRY(wp_kernel_stats(&row->dispatches, WP_BY_SHAPE, &session->device, session->settings.cpu,
                           &doc->arena, &shapes, err));

    uint32_t number = session->profile->kernel_order[row->kernel];
    *title =
        row->range ? wp_grouping_heading(screen->kernels->by) : wp_doc_printf(doc, "#%u", number);
    struct wp_section *heading = view_heading(screen, row);
    if (!row->range) {
        struct wp_view all_rows = wp_view_of(&screen->making.presentation, 0);
        struct wp_diagnosis own;
        WP_TRY(wp_diagnosis_of_kernel(screen->diagnosis, row->kernel, &doc->arena, &own, err));
        wp_view_diagnosis(&all_rows, session->profile, &shapes, &own);
    }
    struct wp_view view = wp_view_of(&screen->making.presentation, USUAL_ROWS);
    struct wp_view up_to_shape = view;
    size_t shape = wp_shape_of_finding(&shapes, screen->request->finding);
    up_to_shape.max_rows = view.max_rows ? WP_MAX(view.max_rows, shape) : 0;
    wp_view_launch_shapes(&up_to_shape, &shapes, !row->range);
    const struct wp_section *launches = doc->last;
    if (screen->diagnosis->hotspots && !row->range)
        wp_view_kernel_hotspots(&view, screen->diagnosis->hotspots, number);
    WP_TRY(view_tables(screen, &row->dispatches, err));
    wp_view_notes(doc, heading);
    return screen->request->finding ? wp_start_on_figure(&screen->making, launches, shape, err)
                                    : WP_OK;
}

static wp_status view_roofline(const struct screen *screen, struct wp_error *err)
{
    struct wp_view view = wp_view_of(&screen->making.presentation, USUAL_ROWS);
    struct wp_roofline roofline;
    const struct wp_operators *operators = screen->diagnosis->operators;
    if (!wp_any_has_counters(&screen->session->selection) && operators &&
        wp_has_operator_points(operators))
        return wp_make_operator_roofline(&screen->making, screen->session, err);
    screen->making.filling->title = "Roofline";
    WP_TRY(wp_session_roofline(screen->session, false, view.max_rows, &screen->doc->arena,
                               &roofline, err));
    wp_view_roofline(&view, &roofline, &(struct wp_roofline_view){0});
    wp_view_notes(screen->doc, screen->doc->last);
    return WP_OK;
}

static wp_status view_explanation(const struct screen *screen, struct wp_error *err)
{
    const struct wp_kernel_row *row;
    WP_TRY(find_row(screen, &row, err));
    const struct wp_selection *dispatches = row ? &row->dispatches : &screen->session->selection;
    struct wp_reference reference = screen->contents->reference;
    reference.options.normalization = screen->request->normalization;
    reference.session = screen->session;
    reference.selection = dispatches->count > 0 ? dispatches : NULL;
    return wp_view_explanation(&screen->making, reference, err);
}

static wp_status view_screen(const struct screen *screen, struct wp_error *err)
{
    static wp_screen_maker *const makers[WP_SCREEN_HELP] = {
        [WP_SCREEN_OPERATORS] = wp_make_operators,
        [WP_SCREEN_STEPS] = wp_make_steps,
        [WP_SCREEN_COLLECTIVES] = wp_make_collectives,
        [WP_SCREEN_MODULES] = wp_make_modules,
        [WP_SCREEN_SOURCE] = wp_make_source,
        [WP_SCREEN_HOST] = wp_make_host,
        [WP_SCREEN_OPERATOR_ROOFLINE] = wp_make_operator_roofline};
    enum wp_screen_kind kind = screen->request->kind;
    if (kind == WP_SCREEN_EXPLANATION)
        return view_explanation(screen, err);
    add_kernel_names(screen);
    if (kind == WP_SCREEN_FINDINGS)
        return view_summary(screen, err);
    if (makers[kind])
        return makers[kind](&screen->making, screen->session, err);
    if (screen->kernels->count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "There is no kernel here, only what the host did or copies. The findings "
                       "screen shows those.");
    if (kind == WP_SCREEN_METRICS)
        return view_metrics(screen, err);
    if (kind == WP_SCREEN_ROOFLINE)
        return view_roofline(screen, err);
    if (kind == WP_SCREEN_KERNEL)
        return view_kernel(screen, &screen->making.filling->title, err);
    wp_view_kernels(&(struct wp_view){screen->doc, .style = &screen->making.style}, screen->kernels,
                    WP_KERNELS_FULL, screen->diagnosis->verdicts);
    screen->making.filling->list = screen->doc->first;
    return WP_OK;
}

static wp_status fill(void *user_data, const struct wp_request *request, struct wp_document *doc,
                      struct wp_filling *filling, struct wp_error *err)
{
    const struct wp_tui_contents *contents = user_data;
    struct screen screen = {
        .contents = contents, .request = request, .doc = doc, .session = contents->session};
    wp_making_start(&screen.making, &contents->presentation, request, doc, filling);
    WP_TRY(
        wp_session_kernels(screen.session, contents->presentation.grouping, &screen.kernels, err));
    WP_TRY(wp_session_diagnosis(screen.session, &screen.diagnosis, err));
    WP_TRY(view_screen(&screen, err));
    if (request->finding)
        wp_repeat_finding(&screen.making);
    WP_TRY(wp_lead_findings(&screen.making, screen.session, contents->screens, err));
    return wp_arena_status(&doc->arena, err);
}

static bool has_instructions(const struct wp_diagnosis *diagnosis)
{
    for (size_t c = 0; c < diagnosis->cause_count; c++)
        if (diagnosis->causes[c].findings->instruction)
            return true;
    return diagnosis->hotspots &&
           diagnosis->hotspots->count + diagnosis->hotspots->traced_count > 0;
}

wp_status wp_source_of_profile(struct wp_tui_contents *contents, struct wp_tui_source *source,
                               struct wp_error *err)
{
    struct wp_session *session = contents->session;
    const struct wp_profile *profile = session->profile;
    const struct wp_diagnosis *diagnosis;
    const struct wp_steps *steps;
    const struct wp_collectives *collectives;
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    WP_TRY(wp_session_steps(session, &steps, err));
    WP_TRY(wp_session_collectives(session, &collectives, err));
    bool has_kernels = session->selection.count > 0;
    bool has_counters =
        has_kernels && (profile->is_workload || wp_any_has_counters(&session->selection));
    bool has_operators = wp_has_operators_page(diagnosis->operators);
    const bool is_offered[] = {
        [WP_SCREEN_KERNELS] = has_kernels,
        [WP_SCREEN_METRICS] = has_counters,
        [WP_SCREEN_OPERATORS] = has_operators,
        [WP_SCREEN_STEPS] = steps->selected_count > 0,
        [WP_SCREEN_COLLECTIVES] = collectives->row_count > 0,
        [WP_SCREEN_MODULES] = has_kernels && diagnosis->host &&
                              (diagnosis->host->has_stacks || diagnosis->host->modules.count > 0),
        [WP_SCREEN_SOURCE] = has_instructions(diagnosis),
        [WP_SCREEN_ROOFLINE] =
            has_counters || (has_operators && wp_has_operator_points(diagnosis->operators))};
    contents->screens = 0;
    for (size_t kind = 0; kind < WP_COUNT(is_offered); kind++)
        contents->screens |= is_offered[kind] ? 1U << kind : 0;
    *source = (struct wp_tui_source){fill, contents, contents->screens};
    return WP_OK;
}
