/* Takes a profile through reading, evaluating and rendering or exporting, and fails one of those.
 */
#include "analysis/hotspots/source_lines.h"
#include "export/builtin.h"
#include "export/query.h"
#include "failing.h"
#include "model/filter.h"
#include "read/read.h"
#include "report/render/render.h"
#include "report/views/activity.h"
#include "report/views/collectives.h"
#include "report/views/finding_location.h"
#include "report/views/findings.h"
#include "report/views/hotspots.h"
#include "report/views/kernels.h"
#include "report/views/metrics/metrics.h"
#include "report/views/profile.h"
#include "report/views/roofline.h"
#include "report/views/timeline.h"

struct analysis {
    const char *path;
    bool is_trace, is_roofline, is_sampled;
    struct wp_choice choice;
    struct wp_host_cpu cpu;
    struct wp_style style;
    struct wp_intern counters;

    struct wp_profile *profile;

    struct wp_arena arena;
    struct wp_selection selection;
    struct wp_device device;
    struct wp_audit audit;
    struct wp_collectives collectives;
    struct wp_diagnosis diagnosis;
    struct wp_kernel_stats kernels;
    struct wp_tables tables;
    struct wp_hotspots hotspots;
    struct wp_roofline roofline;
    struct wp_timeline timeline;
    struct wp_rank_spread ranks;
    struct wp_activity_stats activity;

    struct wp_buffer output;
};

static wp_status read_profile(struct analysis *analysis, struct wp_error *err)
{
    struct wp_read_options options = {
        .cpu = analysis->cpu,
        .hardware = &hardware,
        .counters = &analysis->counters,
        .wants_activity = analysis->is_trace,
        .attributes = WP_REQUEST_ALL_KEYS | WP_REQUEST_FRAMES | WP_REQUEST_MEMORY,
        .samples = analysis->is_sampled ? WP_WANTS_ONLY_SAMPLES : WP_WANTS_SAMPLES_TOO,
        .wants_thread_traces = true,
        .check_system = true,
        .system_corrections = "total_l2_chan:2",
        .roofs_device = WP_NONE};
    return wp_read_profile(&analysis->path, 1, &options, &analysis->profile, err);
}

static wp_status diagnose(struct analysis *analysis, struct wp_error *err)
{
    struct wp_audit_options auditing = {&analysis->device, &catalogue, WP_ALL_INPUTS,
                                        analysis->cpu};
    WP_TRY(wp_collectives(&analysis->selection, &analysis->device, NAN, NAN, &analysis->arena,
                          &analysis->collectives, err));
    struct wp_diagnosis_options options = {&analysis->device, &analysis->audit,
                                           .collectives = &analysis->collectives,
                                           .footprint_bytes = 1};
    WP_TRY(wp_audit(&analysis->selection, &auditing, &analysis->arena, &analysis->audit, err));
    return wp_diagnose(&analysis->selection, &options, &analysis->arena, &analysis->diagnosis, err);
}

static wp_status evaluate_trace(struct analysis *analysis, struct wp_error *err)
{
    const char *times[] = {"0s-1s"};
    struct wp_filter filter = {.times = {times, wp_has_timeline(analysis->profile) ? 1 : 0, 1}};
    struct wp_selection *selection = &analysis->selection;
    struct wp_arena *arena = &analysis->arena;
    WP_TRY(wp_select(analysis->profile, &filter, arena, selection, err));
    WP_TRY(wp_kernel_stats(selection, WP_BY_RANGE, &analysis->device, analysis->cpu, arena,
                           &analysis->kernels, err));
    WP_TRY(wp_timeline(selection, arena, &analysis->timeline, err));
    WP_TRY(wp_rank_spread(selection, &analysis->timeline, analysis->cpu, arena, &analysis->ranks,
                          err));
    WP_TRY(diagnose(analysis, err));
    return wp_activity_stats(selection, arena, &analysis->activity, err);
}

static wp_status evaluate_samples(struct analysis *analysis, struct wp_error *err)
{
    const struct wp_profile *profile = analysis->profile;
    const char *directory = ".";
    analysis->selection = (struct wp_selection){profile, NULL, profile->dispatches.count, NULL};
    WP_TRY(wp_hotspots(&analysis->selection, &analysis->device, NULL, &analysis->arena,
                       &analysis->hotspots, err));
    assert_int_equal(analysis->hotspots.count, 2);
    assert_int_equal(analysis->hotspots.traced_count, strstr(analysis->path, "traced") ? 1 : 0);
    return wp_find_source_lines(&analysis->hotspots, &(wp_strings){&directory, 1, 1},
                                &analysis->arena, err);
}

static wp_status evaluate(struct analysis *analysis, struct wp_error *err)
{
    analysis->device = wp_device_of(analysis->profile, &hardware);
    if (analysis->is_sampled)
        return evaluate_samples(analysis, err);
    if (analysis->is_trace)
        return evaluate_trace(analysis, err);
    const char *ids[] = {"0-2"};
    struct wp_filter filter = {.dispatch_ids = {ids, 1, 1}};
    struct wp_metric_options options = {analysis->cpu, WP_PER_KERNEL, WP_AVERAGE_POOLED};
    WP_TRY(wp_select(analysis->profile, &filter, &analysis->arena, &analysis->selection, err));
    WP_TRY(wp_kernel_stats(&analysis->selection, WP_BY_KERNEL, &analysis->device, analysis->cpu,
                           &analysis->arena, &analysis->kernels, err));
    if (!analysis->is_roofline)
        return wp_metric_values(&analysis->selection, &analysis->choice, &options, &analysis->arena,
                                &analysis->tables, err);
    WP_TRY(diagnose(analysis, err));
    struct wp_roofline_options plotting = {&catalogue, &analysis->audit,
                                           analysis->diagnosis.verdicts, analysis->cpu,
                                           .is_by_dispatch = !wp_is_for_people(&analysis->style)};
    return wp_roofline(&analysis->selection, &analysis->kernels, &plotting, &analysis->arena,
                       &analysis->roofline, err);
}

static void list_set(const struct wp_attributes *table, uint32_t number, struct wp_buffer *out)
{
    struct wp_attribute_set set = wp_attribute_set_at(table, number);
    for (size_t i = 0; i < set.count; i++)
        wp_buffer_printf(out, "%s=%s ", wp_attribute_name(set.items[i].key),
                         set.items[i].text == WP_NONE ? "integer"
                                                      : wp_attribute_text(table, &set.items[i]));
}

/* No view shows attributes, and one that is lost must change the output. */
static void list_attributes(const struct wp_profile *profile, struct wp_buffer *out)
{
    for (size_t d = 0; profile->dispatches.attributes && d < profile->dispatches.count; d++)
        list_set(&profile->attributes, profile->dispatches.attributes[d], out);
    for (size_t i = 0; i < profile->activity.scopes.count; i++)
        list_set(&profile->attributes, profile->activity.scopes.items[i].attributes, out);
}

static wp_status render(struct analysis *analysis, struct wp_error *err)
{
    struct wp_document doc = {.command = "metrics"};
    struct wp_view view = {&doc, &analysis->style, 0, false};
    struct wp_metric_view about = {analysis->profile, &analysis->choice, WP_PER_KERNEL, false};
    wp_doc_add_profile(&doc, analysis->profile, "");
    if (!analysis->is_sampled)
        wp_view_profile(&view, &analysis->selection, &analysis->kernels, NULL);
    if (analysis->is_sampled) {
        wp_view_hotspots(&view, &analysis->hotspots, true);
        wp_doc_note(&doc, WP_NOTE_HOTSPOTS,
                    wp_location_text(&view, wp_locate_finding(&analysis->hotspots, 0, NULL)));
    } else if (analysis->is_trace) {
        wp_view_timeline(&view, analysis->profile, &analysis->timeline);
        wp_view_ranks(&view, &analysis->ranks);
        wp_view_kernels(&view, &analysis->kernels, WP_KERNELS_FULL, analysis->diagnosis.verdicts);
        wp_view_diagnosis(&view, analysis->profile, &analysis->kernels, &analysis->diagnosis);
        wp_view_activity(&view, &analysis->activity);
        if (analysis->collectives.row_count > 0)
            wp_view_collectives(&view, &analysis->collectives);
    } else if (analysis->is_roofline) {
        wp_view_roofline(&view, &analysis->roofline, &(struct wp_roofline_view){0, 0, true});
    } else {
        wp_view_top_kernels(&view, &analysis->kernels);
        wp_view_metric_tables(&view, &about, &analysis->tables);
    }
    wp_status status = wp_render(&doc, &analysis->style, &analysis->output, err);
    list_attributes(analysis->profile, &analysis->output);
    wp_doc_free(&doc);
    return status == WP_OK && analysis->output.failed ? wp_fail_memory(err) : status;
}

static wp_status run_stages(struct analysis *analysis, enum stage first, enum stage end,
                            struct wp_error *err)
{
    static wp_status (*const stages[STAGES])(struct analysis *,
                                             struct wp_error *) = {read_profile, evaluate, render};
    for (enum stage stage = first; stage < end; stage++)
        WP_TRY(stages[stage](analysis, err));
    return WP_OK;
}

static void must_run(struct analysis *analysis, enum stage first, enum stage end)
{
    struct wp_error err;
    if (run_stages(analysis, first, end, &err) != WP_OK)
        fail_msg("%s", err.message);
}

static void undo_from(struct analysis *analysis, enum stage stage)
{
    wp_buffer_free(&analysis->output);
    if (stage <= EVALUATING) {
        wp_hotspots_free(&analysis->hotspots);
        wp_arena_free(&analysis->arena);
    }
    if (stage == READING) {
        wp_profile_free(analysis->profile);
        analysis->profile = NULL;
    }
}

void fail_each_allocation(const char *path, const char *block, enum stage stage,
                          enum wp_format format)
{
    struct wp_error err;
    struct analysis analysis = {
        .path = path,
        .is_trace = !block && !strstr(path, "sampled"),
        .is_sampled = strstr(path, "sampled") != NULL,
        .is_roofline = strcmp(path, "arithmetic") == 0,
        .choice = {&catalogue, &block, 1, false},
        .cpu = {1, wp_host_cpu_detect().simd},
        .style = {.format = format, .decimals = WP_DECIMALS_FITTING, .width = 100}};
    if (block)
        assert_int_equal(wp_choice_counters(&analysis.choice, &analysis.counters, &err), WP_OK);
    must_run(&analysis, READING, stage);
    doom(SIZE_MAX);
    must_run(&analysis, stage, stage + 1);
    size_t count = spare();
    must_run(&analysis, stage + 1, STAGES);
    struct wp_buffer expected = analysis.output;
    analysis.output = (struct wp_buffer){0};
    bool has_only_totals = wp_words_have("vulkan.log proton.hatchet", wp_span_of(path));
    /* Without this check, a file may have been passed over. */
    if (analysis.is_trace && !has_only_totals && !strstr(path, STORED))
        assert_true(analysis.activity.calls.count > 0 && analysis.activity.ranges.count > 0 &&
                    analysis.activity.copy_count > 0 && analysis.timeline.count > 0);

    if (!block && wp_words_have("ranks sqlite chrome perfetto", wp_span_of(path)))
        assert_true(strstr(expected.data, "collective=allreduce") &&
                    strstr(expected.data, "input_dims=[[2,3]]"));

    if (strcmp(path, "stacks.json") == 0)
        assert_true(strstr(expected.data, "num_workers") && strstr(expected.data, "net.py:3"));

    size_t refusals = 0;
    size_t faults = 0;
    for (size_t n = 0; n < count; n++) {
        undo_from(&analysis, stage);
        doom(n);
        wp_status status = run_stages(&analysis, stage, stage + 1, &err);
        spare();
        if (status == WP_OK)
            status = run_stages(&analysis, stage + 1, STAGES, &err);
        refusals += status == WP_ERR_MEMORY;
        if (status == WP_ERR_MEMORY ||
            (status == WP_OK &&
             wp_span_equal(wp_buffer_span(&analysis.output), wp_buffer_span(&expected))))
            continue;
        print_error("%s without allocation %zu of %zu: %s\n", path, n, count,
                    status == WP_OK ? "the output changes" : err.message);
        faults++;
    }
    undo_from(&analysis, READING);
    wp_intern_free(&analysis.counters);
    wp_buffer_free(&expected);
    assert_int_equal(faults, 0);
    assert_true(refusals > 0);
}

static void ignore_note(void *user_data, const char *text)
{
    (void)user_data, (void)text;
}

static wp_status query_once(const struct wp_export *export, const char *sql, struct wp_error *err)
{
    struct wp_query query = {0};
    wp_status status = wp_query_open(&query, sql, err);
    if (status == WP_OK)
        status = wp_query_load(&query, export, err);
    for (bool has_row = true; status == WP_OK && has_row;)
        status = wp_query_next(&query, &has_row, err);
    wp_query_close(&query);
    return status;
}

/* With no plugin, a query of stored tables and one of a table that is not stored. */
static wp_status export_once(const struct wp_export *export, const struct waveprof_plugin *plugin,
                             struct wp_error *err)
{
    if (!plugin) {
        WP_TRY(query_once(export, "SELECT * FROM dispatches, metrics", err));
        return query_once(export, "SELECT * FROM dispatches", err);
    }
    struct wp_destination destination = {.path = plugin->name};
    wp_status status = wp_export(export, plugin, &destination, err);
    wp_destination_close(&destination);
    return status;
}

void fail_each_export(const char *path, const char *block)
{
    const struct waveprof_plugin *const plugins[] = {&wp_perfetto_plugin, &wp_chrome_plugin,
                                                     &wp_csv_plugin,      &wp_sqlite_plugin,
                                                     &wp_hatchet_plugin,  NULL};
    struct wp_error err;
    struct analysis analysis = {.path = path,
                                .is_trace = !block,
                                .choice = {&catalogue, &block, block ? 1 : 0, false},
                                .cpu = {1, wp_host_cpu_detect().simd}};
    assert_int_equal(wp_plugin_counters(&wp_csv_plugin, &analysis.choice, &analysis.counters, &err),
                     WP_OK);
    must_run(&analysis, READING, RENDERING);
    struct wp_export export = {&analysis.selection, &analysis.kernels, &analysis.choice,
                               .cpu = analysis.cpu, .name_level = 2,   .version = "0",
                               .note = ignore_note};
    for (size_t p = 0; p < WP_COUNT(plugins); p++) {
        doom(SIZE_MAX);
        assert_int_equal(export_once(&export, plugins[p], &err), WP_OK);
        for (size_t n = 0, count = spare(); n < count; n++) {
            doom(n);
            wp_status status = export_once(&export, plugins[p], &err);
            spare();
            if (status != WP_ERR_MEMORY)
                fail_msg("export %zu of %s without allocation %zu gives %d", p, path, n, status);
        }
    }
    undo_from(&analysis, READING);
    wp_intern_free(&analysis.counters);
}
