#include "report/pages/summary.h"

#include <math.h>

#include "gpu/target_facts.h"
#include "report/views/activity.h"
#include "report/views/finding_location.h"
#include "report/views/findings.h"
#include "report/views/hotspots.h"
#include "report/views/hotspots/traced.h"
#include "report/views/kernels.h"
#include "report/views/metrics/counters.h"
#include "report/views/metrics/metrics.h"
#include "report/views/model_summary.h"
#include "report/views/profile.h"
#include "report/views/steps.h"
#include "report/views/timeline.h"
#include "session/counters.h"

enum {
    TOP_KERNELS = 5,
    TOP_OTHERS = 3,
    MAX_GPUS = 8,
    TOP_RANKS = 4, /* with more, their spread is the shorter table */
    MAX_COUNTERS = 10,
    SAMPLED_KERNELS = 10,
};

struct summary {
    const struct wp_presentation *presentation;
    struct wp_session *session;
    const struct wp_kernel_stats *kernels;
    const struct wp_overview *overview;
    bool is_brief, has_several_steps;
    struct wp_next_step next;
};

struct wp_needs wp_summary_needs(const struct wp_presentation *presentation)
{
    struct wp_needs needs = {.set = WP_NEEDS_ACTIVITY | WP_NEEDS_DIAGNOSIS | WP_NEEDS_GLANCE |
                                    WP_NEEDS_SAMPLES | WP_NEEDS_THREAD_TRACES | WP_NEEDS_OPERATORS};
    if (presentation->grouping == WP_BY_RANGE)
        needs.set |= WP_NEEDS_RANGES;
    return needs;
}

static struct wp_view view_of(const struct summary *summary, size_t usual_rows)
{
    struct wp_view view = wp_view_of(summary->presentation, usual_rows);
    view.is_brief = summary->is_brief;
    return view;
}

static const struct wp_kernel_row *hottest_with_counters(const struct wp_kernel_stats *kernels)
{
    for (size_t i = 0; i < kernels->count; i++)
        if (wp_any_has_counters(&kernels->rows[i].dispatches))
            return &kernels->rows[i];
    return kernels->rows;
}

/*
 * A kernel filter may have applied to the counter passes and not to the timed run. Programs get no
 * title that names the kernel, and so always get the hottest.
 */
static const struct wp_kernel_row *leading_with_counters(const struct summary *summary,
                                                         const struct wp_diagnosis *diagnosis)
{
    const struct wp_kernel_row *row = wp_is_for_people(summary->presentation->style)
                                          ? wp_leading_row(diagnosis, summary->kernels)
                                          : hottest_with_counters(summary->kernels);
    if (row != summary->kernels->rows && !wp_any_has_counters(&summary->kernels->rows->dispatches))
        wp_doc_note(summary->presentation->doc, WP_NOTE_NO_COUNTERS,
                    "The hottest kernel has no counters; the figures are those of the hottest "
                    "that has.");
    return row;
}

static bool has_any_value(const struct wp_table_values *table)
{
    for (size_t m = 0; m < table->metric_count; m++)
        if (!isnan(table->metrics[m].values->of[WP_STAT_AVERAGE]))
            return true;
    return false;
}

static const char *name_row(const struct summary *summary, const struct wp_kernel_row *row)
{
    struct wp_document *doc = summary->presentation->doc;
    if (row->range)
        return wp_doc_printf(doc, "%s%s", summary->kernels->by == WP_BY_RANGE ? "range " : "",
                             row->range);
    return wp_doc_printf(doc, "kernel %u%s", summary->session->profile->kernel_order[row->kernel],
                         summary->kernels->by == WP_BY_SHAPE ? " in its hottest shape" : "");
}

/* Notes that the metrics could not be computed. `cause` is the message of that failure. */
static void note_no_metrics(const struct summary *summary, const char *cause)
{
    struct wp_document *doc = summary->presentation->doc;
    const struct wp_profile *profile = summary->session->profile;
    if (wp_system_is_foreign(&profile->system))
        return;
    /* The choice of metrics is ours, so that message would name an option that nobody typed. */
    if (profile->system.arch && profile->passes.count > 0)
        cause = "there are no formulas for this GPU";
    wp_doc_note(doc, WP_NOTE_NO_METRICS,
                wp_doc_printf(doc, "No speed-of-light figures: %s.", cause));
}

/* Shows the main metrics of the leading kernel; or where its counters feed none, the counters. */
static wp_status view_hottest(struct summary *summary, const struct wp_diagnosis *diagnosis,
                              struct wp_error *err)
{
    struct wp_session *session = summary->session;
    struct wp_arena *arena = &summary->presentation->doc->arena;
    const struct wp_profile *profile = session->profile;
    const struct wp_kernel_row *hottest = leading_with_counters(summary, diagnosis);
    const char *subject = name_row(summary, hottest);
    if (profile->system.arch || profile->passes.count > 0)
        summary->next = (struct wp_next_step){WP_NEXT_METRICS, hottest->kernel};

    const struct wp_catalogue *metrics;
    WP_TRY(wp_metric_catalogue(session->catalogues, &metrics, err));
    struct wp_choice glance = wp_glance(metrics);
    struct wp_tables tables;
    wp_status status = wp_session_metric_tables(
        session, (struct wp_table_request){&hottest->dispatches, &glance, WP_PER_KERNEL}, arena,
        &tables, err);
    if (status == WP_ERR_UNAVAILABLE) {
        note_no_metrics(summary, err->message);
    } else {
        WP_TRY(status);
        struct wp_view view = view_of(summary, TOP_KERNELS);
        bool says_enough = profile->is_workload || has_any_value(tables.items);
        if (says_enough || !wp_is_for_people(view.style))
            wp_view_speed_of_light(&view, subject, tables.items);
        if (says_enough)
            return WP_OK;
        summary->next = (struct wp_next_step){WP_NEXT_COUNTERS, WP_NONE};
    }

    struct wp_counter_stats counters;
    struct wp_view view = view_of(summary, summary->is_brief ? TOP_KERNELS : MAX_COUNTERS);
    WP_TRY(wp_session_counters(session, &hottest->dispatches, arena, &counters, err));
    if (counters.count > 0)
        wp_view_counters(&view, subject, &counters);
    return WP_OK;
}

static void view_time(const struct summary *summary)
{
    const struct wp_session *session = summary->session;
    bool has_ranks = summary->is_brief && session->profile->ranks.count > 1;
    struct wp_view view = view_of(summary, has_ranks ? TOP_RANKS : MAX_GPUS);
    bool shows_each = wp_view_timeline(&view, session->profile, &summary->overview->timeline);
    /* The first screen has no room to say the same twice. */
    if (!shows_each || !view.is_brief || !wp_is_for_people(view.style) || view.max_rows == 0)
        wp_view_ranks(&view, &summary->overview->ranks);
}

static void view_activity(const struct summary *summary)
{
    const struct wp_selection *selection = &summary->session->selection;
    struct wp_view view = view_of(summary, selection->count > 0 ? TOP_OTHERS : 2 * TOP_KERNELS);
    wp_view_activity(&view, &summary->overview->activity);
}

static wp_status view_steps(struct summary *summary, struct wp_error *err)
{
    const struct wp_profile *profile = summary->session->profile;
    struct wp_view view = view_of(summary, 0);
    const struct wp_steps *steps;
    WP_TRY(wp_session_marked_steps(summary->session, &steps, err));
    summary->has_several_steps = steps->count > 1;
    wp_view_step_kinds(&view, profile, steps);
    return WP_OK;
}

static void view_findings(const struct summary *summary, struct wp_diagnosis diagnosis,
                          bool shows_all_causes)
{
    const struct wp_session *session = summary->session;
    struct wp_view view = view_of(summary, shows_all_causes ? 0 : TOP_OTHERS);
    /* --phase and --step count those of the whole run, so those of a part would mislead. */
    if (wp_is_for_people(view.style) &&
        (session->settings.step > 0 || !wp_filter_is_empty(&session->input.filter)))
        diagnosis.phases.count = 0;
    wp_view_diagnosis(&view, session->profile, summary->kernels, &diagnosis);
}

/* Returns NULL if there is no cause of slowness. */
static const struct wp_rule *first_rule_of(const struct wp_diagnosis *diagnosis)
{
    for (size_t c = 0; c < diagnosis->cause_count; c++)
        if (diagnosis->causes[c].kind == WP_CAUSE_SLOWNESS)
            return diagnosis->causes[c].findings->rule;
    return NULL;
}

static bool has_communication(const struct wp_profile *profile)
{
    return memchr(profile->kernel_kinds, WP_KERNEL_COMMUNICATION, profile->kernels.keys.count) !=
           NULL;
}

/* Tells whether counters leave open why a kernel waits, and a thread trace could be taken. */
static bool needs_thread_trace(const struct wp_profile *profile,
                               const struct wp_diagnosis *diagnosis, uint32_t kernel)
{
    if (kernel == WP_NONE || profile->thread_traces.are_present)
        return false;
    const struct wp_verdict *verdict = &diagnosis->verdicts[kernel];
    return verdict->kind == WP_VERDICT_LATENCY && !verdict->remedy &&
           !wp_is_library_kernel(profile, kernel) &&
           wp_target_has_trait(wp_span_of(profile->system.target), WP_HAS_THREAD_TRACE) &&
           wp_compare_release(&profile->system, 7, 0) != WP_RELEASE_EARLIER;
}

static struct wp_next_step choose_next(const struct summary *summary,
                                       const struct wp_diagnosis *diagnosis)
{
    const struct wp_rule *rule = first_rule_of(diagnosis);
    enum wp_next_command command = WP_NEXT_KERNELS;
    if (diagnosis->hotspots)
        command = WP_NEXT_HOTSPOTS;
    else if (needs_thread_trace(summary->session->profile, diagnosis, summary->next.kernel))
        return (struct wp_next_step){WP_NEXT_THREAD_TRACE, summary->next.kernel};
    else if (summary->next.command != WP_NEXT_KERNELS)
        return summary->next;
    else if (rule && rule->is_of_collectives && has_communication(summary->session->profile))
        command = WP_NEXT_COLLECTIVES;
    else if (rule && summary->has_several_steps &&
             (rule->source == WP_FROM_TIMELINE || rule->source == WP_FROM_CALLS))
        command = WP_NEXT_STEPS;
    else if (diagnosis->operators && diagnosis->operators->call_count > 0)
        command = WP_NEXT_OPERATORS;
    return (struct wp_next_step){command, WP_NONE};
}

wp_status wp_view_summary(const struct wp_presentation *presentation, struct wp_session *session,
                          bool shows_all_causes, struct wp_next_step *next, struct wp_error *err)
{
    const struct wp_profile *profile = session->profile;
    bool has_kernels = profile->dispatches.count > 0;
    struct summary summary = {
        .presentation = presentation,
        .session = session,
        .is_brief = presentation->style->format == WP_FORMAT_TEXT && !presentation->gives_details &&
                    presentation->max_rows < 0 && session->selection.count > 0,
        .next = {has_kernels ? WP_NEXT_KERNELS : WP_NEXT_NOTHING, WP_NONE}};
    const struct wp_diagnosis *diagnosis;
    const struct wp_hotspots *hotspots;
    WP_TRY(wp_session_kernels(session, presentation->grouping, &summary.kernels, err));
    WP_TRY(wp_session_overview(session, &summary.overview, err));
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    WP_TRY(wp_session_hotspots(session, &hotspots, err));

    struct wp_view view = view_of(&summary, TOP_KERNELS);
    bool is_untimed = profile->thread_traces.are_alone || session->needs & WP_NEEDS_ONLY_SAMPLES;
    if (is_untimed && wp_is_for_people(view.style)) {
        wp_view_origin(&view, profile);
        if (hotspots->traced_count > 0 || hotspots->count == 0) {
            wp_view_traces(&view, hotspots);
            wp_view_trace_summary(&view, hotspots);
        } else {
            wp_view_sample_count(&view, hotspots);
        }
        wp_note_newer_sources(presentation->doc, hotspots);
        view_findings(&summary, *diagnosis, shows_all_causes);
        *next = choose_next(&summary, diagnosis);
        return wp_arena_status(&presentation->doc->arena, err);
    }
    wp_label_by_operators(&view, diagnosis->operators, summary.overview->services);
    wp_view_profile(&view, &session->selection, summary.kernels, NULL);
    view_time(&summary);
    wp_note_newer_sources(presentation->doc, hotspots);
    if (has_kernels || !wp_is_for_people(view.style))
        wp_view_kernels(&view, summary.kernels, WP_KERNELS_BRIEF, diagnosis->verdicts);
    wp_view_classes(&view, summary.kernels, diagnosis->operators);
    view_activity(&summary);
    WP_TRY(view_steps(&summary, err));
    if (summary.kernels->count > 0 && (profile->is_workload || profile->passes.count > 0))
        WP_TRY(view_hottest(&summary, diagnosis, err));
    if (wp_is_for_people(view.style))
        wp_view_trace_summary(&view, hotspots);
    view_findings(&summary, *diagnosis, shows_all_causes);
    *next = choose_next(&summary, diagnosis);
    return wp_arena_status(&presentation->doc->arena, err);
}

wp_status wp_view_sample_summary(const struct wp_presentation *presentation,
                                 struct wp_session *session, struct wp_error *err)
{
    const struct wp_hotspots *hotspots;
    WP_TRY(wp_session_hotspots(session, &hotspots, err));
    struct wp_view view = {presentation->doc, presentation->style, .max_rows = SAMPLED_KERNELS};
    if (hotspots->count > 0)
        wp_view_sampled_kernels(&view, hotspots);
    wp_note_hotspot_limits(&view, hotspots);
    return WP_OK;
}
