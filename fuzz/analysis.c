#include "analysis.h"

#include "analysis/audit/marks.h"
#include "metrics/catalogue_load.h"
#include "model/filter.h"
#include "read/read.h"
#include "report/views/activity.h"
#include "report/views/collectives.h"
#include "report/views/findings.h"
#include "report/views/hotspots.h"
#include "report/views/kernels.h"
#include "report/views/metrics/counters.h"
#include "report/views/metrics/metrics.h"
#include "report/views/operators/operators.h"
#include "report/views/profile.h"
#include "report/views/steps.h"
#include "report/views/timeline.h"
#include "support.h"

const struct wp_hardware *known_hardware(void)
{
    static struct wp_arena arena;
    static struct wp_hardware hardware;
    struct wp_error err;
    if (!arena.blocks)
        CHECK(wp_hardware_load(&arena, &hardware, &err) == WP_OK);
    return &hardware;
}

struct wp_catalogues *built_in_catalogues(void)
{
    static struct wp_catalogues catalogues;
    static bool is_open;
    struct wp_error err;
    if (!is_open)
        CHECK(is_open = wp_catalogues_open(&catalogues, NULL, &err) == WP_OK);
    return &catalogues;
}

const struct wp_choice *glance(void)
{
    static const char *const words[] = {"glance"};
    static struct wp_catalogue catalogue;
    static const struct wp_choice choice = {&catalogue, words, .count = WP_COUNT(words)};
    struct wp_error err;
    if (!catalogue.tables)
        CHECK(wp_catalogue_load(&catalogue, known_hardware(), &err) == WP_OK);
    return &choice;
}

static const struct wp_catalogue *formulas(void)
{
    static struct wp_catalogue catalogue;
    struct wp_error err;
    if (!catalogue.tables)
        CHECK(wp_formulas_load(&catalogue, known_hardware(), &err) == WP_OK);
    return &catalogue;
}

/* One thread, so that an input always takes the same path. */
static struct wp_host_cpu cpu_for(size_t variant)
{
    return (struct wp_host_cpu){1, variant % 7 == 0 ? WP_SIMD_PORTABLE : wp_host_cpu_detect().simd};
}

struct wp_profile *read_profile(const char *path, const struct wp_choice *choice, size_t variant)
{
    /* Finding the counters of built-in metrics takes longer than reading a small profile. */
    static struct wp_intern of_glance;
    struct wp_intern own = {0};
    struct wp_intern *counters = choice == glance() ? &of_glance : &own;
    struct wp_error err;
    struct wp_read_options options = {
        .cpu = cpu_for(variant),
        .hardware = known_hardware(),
        .counters = counters,
        .wants_activity = variant % 11 != 0,
        .samples = variant % 2 ? WP_WANTS_ONLY_SAMPLES : WP_WANTS_SAMPLES_TOO,
        .wants_thread_traces = true,
        .keeps_sampled_dispatches = variant % 3 == 0,
        .attributes = variant % 5 ? WP_REQUEST_ALL_KEYS | WP_REQUEST_FRAMES | WP_REQUEST_MEMORY : 0,
        .check_system = true,
        .roofs_device = WP_NONE};
    struct wp_profile *profile = NULL;
    if (counters->keys.count > 0 ||
        (wp_choice_counters(choice, counters, &err) == WP_OK &&
         wp_audit_counters(formulas(), WP_ALL_INPUTS, counters, &err) == WP_OK)) {
        err.message[0] = '\0';
        CHECK(wp_read_profile(&path, 1, &options, &profile, &err) == WP_OK || err.message[0]);
    }
    wp_intern_free(&own);
    return profile;
}

/* The document borrows all of this. */
struct analysis {
    struct wp_host_cpu cpu;
    struct wp_arena arena;
    struct wp_selection selection;
    struct wp_device device;
    struct wp_audit audit;
    struct wp_steps steps;
    struct wp_operators operators;
    struct wp_collectives collectives;
    struct wp_diagnosis diagnosis;
    struct wp_hotspots hotspots;
    struct wp_kernel_stats kernels;
    struct wp_timeline timeline;
    struct wp_rank_spread ranks;
    struct wp_activity_stats activity;
    struct wp_counter_stats counters;
    struct wp_tables tables;
};

static wp_status choose(const struct wp_profile *profile, size_t variant, struct analysis *analysis,
                        struct wp_error *err)
{
    const char *times[] = {"20us-300us"};
    const char *ranges[] = {"step"};
    const char *kernels[] = {"0"};
    const struct wp_filter filters[13] = {
        {.times = {times, 1, 1}}, {.ranges = {ranges, 1, 1}}, {.kernels = {kernels, 1, 1}}};
    enum wp_grouping by = (enum wp_grouping)(variant % 3);
    if (by == WP_BY_RANGE && profile->activity.scopes.count == 0)
        by = WP_BY_KERNEL;
    WP_TRY(wp_select(profile, &filters[variant % WP_COUNT(filters)], &analysis->arena,
                     &analysis->selection, err));
    analysis->device = wp_device_of(profile, known_hardware());
    return wp_kernel_stats(&analysis->selection, by, &analysis->device, analysis->cpu,
                           &analysis->arena, &analysis->kernels, err);
}

static wp_status view_operators(struct analysis *analysis, const struct wp_view *view,
                                struct wp_error *err)
{
    static struct wp_cost_models models;
    static bool has_models;
    if (!has_models)
        CHECK(has_models = wp_cost_models_load(&models, (wp_strings){0}, err) == WP_OK);
    struct wp_operators *operators = &analysis->operators;
    WP_TRY(wp_operators(&analysis->selection,
                        &(struct wp_operator_options){&analysis->device, .models = &models},
                        &analysis->arena, operators, err));
    struct wp_operator_groups groups;
    WP_TRY(wp_operator_groups(operators, WP_BY_CLASS, NULL, &analysis->arena, &groups, err));
    wp_view_operators(view, operators, NULL);
    wp_view_operators(view, operators, &groups);
    if (wp_has_operator_points(operators))
        wp_view_operator_roofline(view, operators, true);
    return WP_OK;
}

static wp_status view_trace(struct analysis *analysis, const struct wp_view *view,
                            struct wp_error *err)
{
    const struct wp_selection *selection = &analysis->selection;
    WP_TRY(wp_timeline(selection, &analysis->arena, &analysis->timeline, err));
    WP_TRY(wp_rank_spread(selection, &analysis->timeline, analysis->cpu, &analysis->arena,
                          &analysis->ranks, err));
    WP_TRY(wp_activity_stats(selection, &analysis->arena, &analysis->activity, err));
    wp_view_profile(view, selection, &analysis->kernels, NULL);
    wp_view_timeline(view, selection->profile, &analysis->timeline);
    wp_view_ranks(view, &analysis->ranks);
    wp_view_activity(view, &analysis->activity);
    WP_TRY(wp_find_steps(selection, &analysis->arena, &analysis->steps, err));
    wp_view_steps(view, selection->profile, &analysis->steps);
    WP_TRY(view_operators(analysis, view, err));
    struct wp_audit_options auditing = {&analysis->device, formulas(), WP_ALL_INPUTS,
                                        analysis->cpu};
    WP_TRY(wp_audit(selection, &auditing, &analysis->arena, &analysis->audit, err));
    WP_TRY(wp_collectives(&analysis->selection, &analysis->device, NAN, NAN, &analysis->arena,
                          &analysis->collectives, err));
    if (analysis->collectives.row_count > 0)
        wp_view_collectives(view, &analysis->collectives);
    struct wp_diagnosis_options options = {
        &analysis->device, &analysis->audit, .collectives = &analysis->collectives,
        .operators = &analysis->operators, .footprint_bytes = 1e6};
    WP_TRY(wp_diagnose(selection, &options, &analysis->arena, &analysis->diagnosis, err));
    WP_TRY(wp_hotspots(selection, &analysis->device, NULL, &analysis->arena, &analysis->hotspots,
                       err));
    analysis->diagnosis.hotspots = &analysis->hotspots;
    if (analysis->hotspots.count + analysis->hotspots.traced_count > 0)
        wp_view_hotspots(view, &analysis->hotspots, true);
    if (analysis->hotspots.count > 0 && wp_is_for_people(view->style)) {
        wp_view_sampled_kernels(view, &analysis->hotspots);
        wp_view_kernel_hotspots(view, &analysis->hotspots, 0);
    }
    wp_view_diagnosis(view, selection->profile, &analysis->kernels, &analysis->diagnosis);
    if (selection->count > 0) {
        wp_view_kernels(view, &analysis->kernels, WP_KERNELS_FULL, analysis->diagnosis.verdicts);
        wp_view_dispatches(view, selection);
    }
    return WP_OK;
}

static wp_status view_counters(struct analysis *analysis, const struct wp_choice *choice,
                               const struct wp_view *view, struct wp_error *err)
{
    const struct wp_selection *selection = &analysis->selection;
    struct wp_metric_options options = {analysis->cpu, WP_PER_KERNEL, WP_AVERAGE_POOLED};
    struct wp_metric_view about = {selection->profile, choice, WP_PER_KERNEL, false};
    wp_view_system(view, selection->profile);
    WP_TRY(wp_counter_stats(selection, &analysis->audit.screening, analysis->cpu, &analysis->arena,
                            &analysis->counters, err));
    wp_view_counters(view, NULL, &analysis->counters);
    WP_TRY(wp_audited_values(&analysis->audit, selection, choice, &options, &analysis->arena,
                             &analysis->tables, err));
    wp_view_metric_tables(view, &about, &analysis->tables);
    return WP_OK;
}

void analyze(const struct wp_profile *profile, const struct wp_choice *choice, size_t variant)
{
    struct analysis analysis = {.cpu = cpu_for(variant)};
    struct wp_style style = {.format = (enum wp_format)(variant % 4),
                             .decimals = WP_DECIMALS_FITTING,
                             .width = 40 + variant % 101};
    struct wp_document doc = {.command = "analyze"};
    struct wp_view view = {&doc, &style, 5, false};
    struct wp_buffer output = {0};
    struct wp_error err;
    wp_doc_add_profile(&doc, profile, "");
    if (choose(profile, variant, &analysis, &err) == WP_OK) {
        CHECK(view_trace(&analysis, &view, &err) == WP_OK);
        if (analysis.selection.count > 0 && profile->passes.count > 0)
            (void)view_counters(&analysis, choice, &view, &err);
        CHECK(wp_render(&doc, &style, &output, &err) == WP_OK);
    }
    wp_buffer_free(&output);
    wp_doc_free(&doc);
    wp_hotspots_free(&analysis.hotspots);
    wp_arena_free(&analysis.arena);
}
