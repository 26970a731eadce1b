#include "report/pages/report.h"

#include "report/pages/findings.h"
#include "report/pages/job/collectives.h"
#include "report/pages/job/flame.h"
#include "report/pages/kernel.h"
#include "report/pages/links/links.h"
#include "report/pages/match.h"
#include "report/pages/model/operators.h"
#include "report/pages/model/steps.h"
#include "report/pages/source.h"
#include "report/pages/timeline.h"
#include "report/views/activity.h"
#include "report/views/hotspots.h"
#include "report/views/kernels.h"
#include "report/views/metrics/comparison.h"
#include "report/views/metrics/counters.h"
#include "report/views/metrics/metrics.h"
#include "report/views/operators/operators.h"
#include "report/views/profile.h"
#include "report/views/roofline.h"
#include "session/counters.h"
#include "session/excerpts.h"

/* These bound the size of the file. */
enum {
    KERNELS_WITH_TABLES = 20,
    KERNELS_WITH_CURVES = 300,
    SHAPES_OF_KERNEL = 10,
    HOST_ROWS = 500,
    MAX_TRACK_SOURCES = 256,
    MAX_BLOCKS = 250000,
    /* Kernels take the room of blocks: each by its page, and by its name at every level. */
    BLOCKS_FOR_A_KERNEL = 20,
    NAME_BYTES_FOR_A_BLOCK = 12,
    FEWEST_BLOCKS = 125000, /* enough for a launch of each listed kernel to stay apart */
};

struct report {
    const struct wp_presentation *presentation;
    struct wp_document *doc;
    struct wp_session *session;
    const struct wp_choice *metrics;
    const struct wp_kernel_stats *kernels; /* by kernel, whatever the summary's list goes by */
    const struct wp_diagnosis *diagnosis;
};

struct wp_needs wp_report_needs(const struct wp_presentation *presentation,
                                const struct wp_choice *metrics)
{
    struct wp_needs needs = wp_summary_needs(presentation);
    needs.set |=
        WP_NEEDS_INTERVALS | WP_NEEDS_ROOFLINE | WP_NEEDS_OPERATORS | WP_NEEDS_EVERY_COUNTER;
    needs.attributes |= WP_REQUEST_TUNING;
    needs.metrics = metrics;
    return needs;
}

static size_t kernels_with_tables(const struct wp_presentation *presentation)
{
    if (presentation->max_rows < 0)
        return KERNELS_WITH_TABLES;
    return presentation->max_rows == 0 ? SIZE_MAX : (size_t)presentation->max_rows;
}

static size_t kernels_with_pages(const struct wp_presentation *presentation)
{
    return WP_MAX(kernels_with_tables(presentation), WP_REPORT_KERNELS);
}

/* Gives no tables, and no failure, where no formula fits the GPU. */
static wp_status find_tables(struct wp_document *doc, struct wp_session *session,
                             struct wp_table_request request, struct wp_tables *tables,
                             struct wp_error *err)
{
    *tables = (struct wp_tables){0};
    return wp_has_chosen_metrics(session->profile, request.metrics)
               ? wp_session_metric_tables(session, request, &doc->arena, tables, err)
               : WP_OK;
}

static wp_status add_bars(const struct report *report, const struct wp_view *view,
                          const struct wp_kernel_row *row, struct wp_error *err)
{
    struct wp_choice glance = wp_glance(report->metrics->catalogue);
    struct wp_tables tables;
    WP_TRY(find_tables(report->doc, report->session,
                       (struct wp_table_request){&row->dispatches, &glance, WP_PER_KERNEL}, &tables,
                       err));
    if (tables.count > 0)
        wp_view_speed_of_light(view, "this kernel", tables.items);
    return WP_OK;
}

static wp_status add_tables(const struct report *report, const struct wp_view *view,
                            const struct wp_kernel_row *row, struct wp_error *err)
{
    struct wp_session *session = report->session;
    struct wp_tables tables;
    struct wp_metric_view about = {session->profile, report->metrics,
                                   .normalization = session->settings.normalization};
    WP_TRY(find_tables(
        report->doc, session,
        (struct wp_table_request){&row->dispatches, report->metrics, about.normalization}, &tables,
        err));
    wp_view_metric_tables(view, &about, &tables);
    if (session->profile->is_workload && tables.count > 0)
        return WP_OK;

    /* A few counters feed few formulas, so they are also shown as they are. */
    struct wp_counter_stats counters;
    WP_TRY(wp_session_counters(session, &row->dispatches, &report->doc->arena, &counters, err));
    if (counters.count > 0)
        wp_view_counters(view, "this kernel", &counters);
    return WP_OK;
}

static wp_status add_details(const struct report *report, const struct wp_kernel_row *row,
                             struct wp_error *err)
{
    const struct wp_session *session = report->session;
    struct wp_view view = wp_view_of(report->presentation, SHAPES_OF_KERNEL / 2);
    struct wp_kernel_stats shapes;
    wp_view_occupancy_curves(&view, &session->device, row);
    /* Each grouping takes room for the launch shapes of all kernels. */
    struct wp_arena scratch = {0};
    wp_status status = wp_kernel_stats(&row->dispatches, WP_BY_SHAPE, &session->device,
                                       session->settings.cpu, &scratch, &shapes, err);
    if (status == WP_OK && shapes.count > 1)
        wp_view_launch_shapes(&view, &shapes, true);
    wp_arena_free(&scratch);
    WP_TRY(status);
    view.max_rows = WP_REPORT_SAMPLED_ROWS;
    if (report->diagnosis->hotspots)
        wp_view_kernel_hotspots(&view, report->diagnosis->hotspots,
                                session->profile->kernel_order[row->kernel]);
    return WP_OK;
}

static wp_status add_kernel_pages(const struct report *report, struct wp_error *err)
{
    struct wp_document *doc = report->doc;
    const struct wp_kernel_stats *stats = report->kernels;
    size_t max_with_tables = kernels_with_tables(report->presentation);
    struct wp_view view = {doc, report->presentation->style,
                           .max_rows = kernels_with_pages(report->presentation)};
    struct wp_section *list = wp_start_page(doc, "kernels", "Kernels");
    if (stats->count == 0) {
        list->caption = "No kernel was recorded, only what the host did or copies.";
        return WP_OK;
    }
    wp_view_kernels(&view, stats, WP_KERNELS_FULL, report->diagnosis->verdicts);

    size_t with_counters = 0;
    for (size_t i = 0; i < wp_rows_shown(&view, stats->count); i++) {
        const struct wp_kernel_row *row = &stats->rows[i];
        uint32_t number = report->session->profile->kernel_order[row->kernel];
        struct wp_section *page = wp_start_kernel_page(doc, number, row);
        bool has_counters = wp_any_has_counters(&row->dispatches);
        bool has_tables = has_counters && with_counters++ < max_with_tables;
        bool has_curves = has_tables || i < KERNELS_WITH_CURVES;
        if (row->count > 1)
            wp_view_histogram(&view, "Durations", row,
                              (struct wp_extent){row->min_ns, row->max_ns});
        if (has_counters) {
            wp_view_verdict(&view, &report->diagnosis->verdicts[row->kernel]);
            WP_TRY(add_bars(report, &view, row, err));
        }
        if (has_curves)
            WP_TRY(add_details(report, row, err));
        if (has_tables)
            WP_TRY(add_tables(report, &view, row, err));
        else if (has_counters)
            page->caption = wp_doc_printf(doc,
                                          "Only the hottest kernels have all their metrics here; "
                                          "`-k %u` reports on this one.",
                                          number);
        else if (!has_curves)
            page->caption = wp_doc_printf(
                doc, "Only the hottest kernels are here in full; `-k %u` reports on this one.",
                number);
        else if (report->session->device.is_foreign)
            page->caption = "No counters were recorded for this kernel, so it has no metrics.";
        else
            page->caption =
                wp_doc_printf(doc,
                              "No counters were recorded for this kernel, so it has no "
                              "metrics. `waveprof profile %s--cover 100 -- APP` records them.",
                              wp_option_for_rocprofv3(report->session->profile));
    }
    if (with_counters > max_with_tables)
        list->caption = wp_doc_printf(doc,
                                      "The hottest %zu of %zu kernels with counters have their "
                                      "metric tables here; `--max-stat-num 0` gives them to all.",
                                      max_with_tables, with_counters);
    return WP_OK;
}

static wp_status add_source_pages(const struct report *report, struct wp_error *err)
{
    struct wp_view view = wp_view_of(report->presentation, 0);
    struct wp_excerpts excerpts;
    WP_TRY(wp_session_excerpts(report->session, &report->doc->arena, &excerpts, err));
    wp_view_source_pages(&view, &excerpts);
    return WP_OK;
}

/* Where there can be no roofline, the page says why. */
static wp_status add_roofline_page(const struct report *report, struct wp_error *err)
{
    struct wp_section *page = wp_start_page(report->doc, "roofline", "Roofline");
    struct wp_view view = wp_view_of(report->presentation, KERNELS_WITH_TABLES / 2);
    struct wp_roofline roofline;
    if (report->kernels->count == 0) {
        page->caption = "A roofline needs kernels, and none was recorded.";
        return WP_OK;
    }
    wp_status status =
        wp_session_roofline(report->session, false, kernels_with_pages(report->presentation),
                            &report->doc->arena, &roofline, err);
    if (status == WP_ERR_UNAVAILABLE) {
        const char *caption = wp_doc_printf(report->doc, "There is no roofline: %s.", err->message);
        const struct wp_operators *operators;
        WP_TRY(wp_session_operators(report->session, &operators, err));
        if (wp_has_operator_points(operators))
            wp_view_operator_roofline(&view, operators, false);
        else
            page->caption = caption;
        return WP_OK;
    }
    WP_TRY(status);
    wp_view_roofline(&view, &roofline, &(struct wp_roofline_view){0});
    return WP_OK;
}

wp_status wp_prepare_report(struct wp_session *session, struct wp_arena *arena,
                            struct wp_tracks *tracks, struct wp_error *err)
{
    const struct wp_kernel_stats *kernels;
    WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, &kernels, err));
    size_t taken = 0;
    for (size_t i = 0; i < kernels->count; i++)
        taken += BLOCKS_FOR_A_KERNEL +
                 session->profile->kernels.keys.items[kernels->rows[i].kernel].size /
                     NAME_BYTES_FOR_A_BLOCK;
    struct wp_track_limits limits = {MAX_TRACK_SOURCES,
                                     MAX_BLOCKS - WP_MIN(taken, MAX_BLOCKS - FEWEST_BLOCKS)};
    WP_TRY(wp_tracks(&session->selection, limits, arena, tracks, err));
    const struct wp_steps *steps;
    return wp_session_steps(session, &steps, err);
}

static wp_status add_timeline_page(const struct report *report, const struct wp_tracks *tracks,
                                   struct wp_error *err)
{
    const struct wp_session *session = report->session;
    struct wp_section *page = wp_start_page(report->doc, "timeline", "Timeline");
    struct wp_view view = wp_view_of(report->presentation, 0);
    if (tracks->count > 0)
        WP_TRY(wp_view_tracks(
            &view, report->diagnosis, tracks,
            report->kernels->count > WP_REPORT_KERNELS ? WP_REPORT_KERNELS : SIZE_MAX, err));
    else
        page->caption = session->profile->passes.count > 0
                            ? "There is no timeline: counting runs the kernels one at a time, and "
                              "this profile has no run without counters. `waveprof profile -- APP` "
                              "records both."
                            : "There is no timeline: the profile does not say when things began.";
    return WP_OK;
}

/* The summary has only the first few rows of each of these tables. */
static wp_status add_host_page(const struct report *report, struct wp_error *err)
{
    struct wp_section *page = wp_start_page(report->doc, "host", "Host");
    struct wp_view view = {report->doc, report->presentation->style, .max_rows = HOST_ROWS};
    struct wp_activity_stats stats;
    WP_TRY(wp_activity_stats(&report->session->selection, &report->doc->arena, &stats, err));
    size_t longest = WP_MAX(stats.calls.count, WP_MAX(stats.ranges.count, stats.operators.count));
    if (longest == 0) {
        page->caption = "There are no host calls, ranges or operators to show.";
        return WP_OK;
    }
    wp_view_activity(&view, &stats);
    if (longest > HOST_ROWS)
        page->caption = wp_doc_printf(
            report->doc, "A table has its first %d rows; `waveprof PATH --format json` has all.",
            HOST_ROWS);
    return WP_OK;
}

static void add_system_page(const struct wp_presentation *presentation,
                            const struct wp_session *sessions, size_t count,
                            const struct wp_catalogue *metrics)
{
    struct wp_document *doc = presentation->doc;
    struct wp_view view = wp_view_of(presentation, 0);
    (void)wp_start_page(doc, "system", "System");
    for (size_t i = 0; i < count; i++) {
        wp_view_system(&view, sessions[i].profile);
        if (count > 1 && !doc->arena.failed)
            doc->last->title = i == WP_BEFORE ? "Base" : "New";
    }
    wp_view_panels(&view, metrics, sessions->profile->system.arch);
}

wp_status wp_view_report_pages(const struct wp_presentation *presentation,
                               struct wp_session *session, const struct wp_choice *metrics,
                               const struct wp_tracks *tracks, struct wp_error *err)
{
    struct report report = {presentation, presentation->doc, session, .metrics = metrics};
    const struct wp_glossary *glossary;
    WP_TRY(wp_glossary_of(session->catalogues, &glossary, err));
    WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, &report.kernels, err));
    WP_TRY(wp_session_diagnosis(session, &report.diagnosis, err));
    WP_TRY(wp_view_sample_summary(presentation, session, err));
    struct wp_view view = wp_view_of(presentation, 0);
    wp_view_finding_cards(&view, session->profile, report.diagnosis, glossary);
    WP_TRY(add_kernel_pages(&report, err));
    WP_TRY(add_source_pages(&report, err));
    WP_TRY(add_roofline_page(&report, err));
    WP_TRY(add_timeline_page(&report, tracks, err));
    WP_TRY(wp_view_operators_page(presentation, session, err));
    WP_TRY(wp_view_steps_page(presentation, session, err));
    WP_TRY(wp_add_flame_page(presentation, session, err));
    WP_TRY(wp_add_collectives_page(presentation, session, err));
    WP_TRY(add_host_page(&report, err));
    add_system_page(presentation, session, 1, metrics->catalogue);
    WP_TRY(wp_link_findings(report.doc, session, err));
    return wp_arena_status(&report.doc->arena, err);
}

static bool has_counters_on_both_sides(const struct wp_match_side match[WP_SIDES])
{
    for (size_t side = 0; side < WP_SIDES; side++)
        if (!match[side].whole || !wp_any_has_counters(&match[side].everywhere))
            return false;
    return true;
}

wp_status wp_view_match_tables(const struct wp_view *view, struct wp_session sessions[WP_SIDES],
                               const struct wp_match_side match[WP_SIDES],
                               const struct wp_choice *metrics, enum wp_normalization normalization,
                               struct wp_error *err)
{
    if (!has_counters_on_both_sides(match))
        return WP_OK;
    struct wp_metric_view about = {sessions->profile, metrics, .normalization = normalization};
    struct wp_tables tables[WP_SIDES];
    for (size_t side = 0; side < WP_SIDES; side++) {
        struct wp_table_request request = {&match[side].everywhere, metrics, about.normalization};
        WP_TRY(find_tables(view->doc, &sessions[side], request, &tables[side], err));
    }
    if (tables[WP_BEFORE].count > 0 && tables[WP_AFTER].count > 0)
        wp_view_comparison(view, &about, tables, WP_SIDES);
    return WP_OK;
}

wp_status wp_view_difference_pages(const struct wp_presentation *presentation,
                                   struct wp_session sessions[WP_SIDES],
                                   const struct wp_difference *difference,
                                   const struct wp_choice *metrics, struct wp_error *err)
{
    struct wp_view view = {presentation->doc, .style = presentation->style};
    size_t max_with_tables = kernels_with_tables(presentation);
    size_t count = WP_MIN(difference->count, WP_MAX(max_with_tables, WP_MATCHES_WITH_PAGES));
    count += count + 1 == difference->count ? 1 : 0; /* the list never leaves out only one */
    size_t with_counters = 0;
    for (size_t i = 0; i < count; i++) {
        struct wp_match_side match[WP_SIDES];
        WP_TRY(wp_sides_of_match(difference, &difference->changes[i], sessions->settings.cpu,
                                 &view.doc->arena, match, err));
        wp_view_match_page(&view, difference, i, match);
        if (!has_counters_on_both_sides(match))
            continue;
        if (with_counters++ < max_with_tables)
            WP_TRY(wp_view_match_tables(&view, sessions, match, metrics,
                                        sessions->settings.normalization, err));
        else
            wp_doc_section(view.doc, WP_SECTION_HEADING, NULL, NULL)->caption =
                "Only the largest changes have their tables here; `--max-stat-num 0` gives all.";
    }
    add_system_page(presentation, sessions, WP_SIDES, metrics->catalogue);
    return wp_arena_status(&view.doc->arena, err);
}
