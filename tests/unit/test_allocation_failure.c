/*
 * Fails each allocation of an analysis in turn. The linker sends the library's calls of the
 * allocator here; the sanitizer's run of this test finds what leaks on the way out.
 */
#include "analysis/costs/costs.h"
#include "analysis/hotspots/source_lines.h"
#include "collect/plan/plan.h"
#include "export/builtin.h"
#include "export/query.h"
#include "failing_allocator.h"
#include "metrics/catalogue_load.h"
#include "read/code/exact_resources.h"
#include "read/read.h"
#include "report/pages/summary.h"
#include "report/views/activity.h"
#include "report/views/collectives.h"
#include "report/views/diff/binary_diff.h"
#include "report/views/finding_location.h"
#include "report/views/findings.h"
#include "report/views/hotspots.h"
#include "report/views/inspection.h"
#include "report/views/kernels.h"
#include "report/views/metrics/metrics.h"
#include "report/views/profile.h"
#include "report/views/roofline.h"
#include "report/views/timeline.h"
#include "scratch.h"
#include "small_messages.h"
#include "small_traces.h"
#include "store/kernel_resources.h"
#include "testing.h"

static const char SYSINFO[] =
    "workload_name,gpu_model,gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,total_l2_chan,max_sclk\n"
    "made-up,MI300X,gfx942,304,32,1,16,2100\n";

static const char WIDE[] =
    "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Start_Timestamp,End_Timestamp,SQ_WAVES,GRBM_GUI_"
    "ACTIVE,TCC_HIT[0],TCC_MISS[0],TCC_HIT[1],TCC_MISS[1]\n"
    "0,\"void k<float, 1>(float*)\",0,256,1000,3000,4,900,30,10,5,5\n"
    "1,\"void k<float, 2>(float*)\",0,512,4000,9000,8.0,5000000000,0,0,1,\n"
    "2,\"void k<float, 1>(float*)\",0,256,9500,9900,4,700.5,10,30,7,1\n"
    "3,\"say<\"\"hi\"\">\",0,64,9950,9990,1,80,1,1,1,1\n"
    "4,cut_short,0";

static const char LEVEL[] =
    "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,SQ_INSTS_LDS,SQ_ACCUM_PREV_HIRES\n"
    "0,_Z1kIfLi2EEvPT_.kd,0,512,10,640\n"
    "1,\"void k<float, 1>(float*)\",0,256,20,900\n";

static const char LONG[] = "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_Value,"
                           "Start_Timestamp,End_Timestamp\n"
                           "1,2,256,_Z5scalePf.kd,SQ_WAVES,4.000000,1000,3000\n"
                           "1,2,256,_Z5scalePf.kd,TCC_HIT[0],30.000000,1000,3000\n"
                           "1,2,256,_Z5scalePf.kd,TCC_MISS[0],0.5,1000,3000\n"
                           "2,2,512,add,SQ_WAVES,8.000000,4000,9000\n"
                           "2,2,512,add,TCC_HIT[0],1.000000,4000,9000\n"
                           "1,2,256,_Z5scalePf.kd,SQ_WAVES,4.000000,1000,3000\n";

static const char SECOND_LONG[] = "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_"
                                  "Value,Start_Timestamp,End_Timestamp\n"
                                  "1,2,512,add,GRBM_GUI_ACTIVE,900,100,600\n";

/* A small table of each shape: the time grows with the square of the allocations. */
static const char METRICS[] =
    "[variable hit_share]\nvalue = TCC_HIT / (TCC_HIT + TCC_MISS)\n"
    "[table 50.1]\nkind = peak\n"
    "[metric Waves]\nunit = waves per denom\nvalue = SQ_WAVES / denom\npeak = cu_per_gpu\n"
    "[metric Absent]\nvalue = NOT_RECORDED + NOR_THIS * roof(HBMBw)\n"
    "[table 50.2]\nkind = box\n"
    "[metric Latency]\nvalue = SQ_INST_LEVEL_LDS_ACCUM / SQ_INSTS_LDS\n"
    "[metric Busy]\nvalue = GRBM_GUI_ACTIVE / mean(duration) / (SQ_WAVES - 8)\n"
    "[table 50.3]\nkind = per_kernel\n"
    "[metric Hits]\nvalue = 100 * hit_share\n"
    "[table 50.4]\nkind = channel_mean\n"
    "[metric Channel hits]\nvalue = TCC_HIT[ch]\n";

static const char ARITHMETIC[] =
    "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,SQ_WAVES,SQ_INSTS_VALU_INT32,"
    "FETCH_SIZE,WRITE_SIZE\n"
    "0,hash,1000,3000,8,4000,100,50\n"
    "1,scan,4000,5000,0,9000,20,10\n";

static const char SAMPLES[] =
    "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id,"
    "Wave_Issued_Instruction,Stall_Reason\n"
    "1500,255,1,\"ds_read_b32 v1, v2\",/moved/add.hip:1,1,0,WAITCNT\n"
    "1600,255,1,s_endpgm,,1,1,OTHER_WAIT\n"
    "1700,255,9,s_endpgm,gone.hip:2,9,1,OTHER_WAIT\n";

static const char SAMPLED_KERNEL[] =
    "Kind,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"
    "KERNEL_DISPATCH,1,add,1,1000,3000\n";

static const char SAMPLE_RECORDS[] =
    "{\"rocprofiler-sdk-tool\": [{\"strings\": {\"pc_sample_instructions\": [\"s_\\u0062arrier\"], "
    "\"pc_sample_comments\": [\"add.hip:1\"]}, \"buffer_records\": {\"kernel_dispatch\": "
    "[{\"start_timestamp\": 1000, \"end_timestamp\": 3000, \"dispatch_info\": {\"dispatch_id\": "
    "1}}], \"pc_sample_host_trap\": [{\"inst_index\": 0, \"record\": {\"exec_mask\": 255, "
    "\"dispatch_id\": 1}}, {\"inst_index\": -1, \"record\": {}}]}}]}";

#define SLICE(category, name, start, length, arguments)       \
    "{\"ph\":\"X\",\"cat\":\"" category "\",\"name\":\"" name \
    "\",\"pid\":1,\"tid\":1,\"ts\":" #start ",\"dur\":" #length ",\"args\":{" arguments "}}"

/* clang-format off */
static const char REPLAY[] = "["
    SLICE("user_annotation", "step[DECODE bs=8]", 10, 20, "") ","
    SLICE("cuda_runtime", "hipGraphLaunch", 12, 5, "\"correlation\":1") ","
    SLICE("kernel", "gemm", 20, 30, "\"correlation\":1") "]";

static const char CAPTURE[] = "["
    SLICE("cuda_runtime", "hipStreamBeginCapture", 10, 1, "") ","
    SLICE("python_function", "nn.Module: Mlp_0", 12, 9, "") ","
    SLICE("cpu_op", "my::mm", 13, 6, "\"Input Dims\":[[8,4]]") ","
    SLICE("cuda_runtime", "hipLaunchKernel", 14, 2, "\"correlation\":1,\"kernel\":\"gemm\"") ","
    SLICE("cuda_runtime", "hipStreamEndCapture", 30, 1, "") "]";
/* clang-format on */

static struct wp_arena lasting;
static struct wp_hardware hardware;
static struct wp_catalogue catalogue;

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

enum stage {
    READING,
    EVALUATING,
    RENDERING,
    STAGES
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

/* `block` chooses the metrics of a workload, and is NULL for a trace. */
static void fail_each_allocation(const char *path, const char *block, enum stage stage,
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
    allocations = 0;
    must_run(&analysis, stage, stage + 1);
    size_t count = allocations;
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
        allocations = 0;
        doomed = n;
        wp_status status = run_stages(&analysis, stage, stage + 1, &err);
        doomed = SIZE_MAX;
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

static void reading_a_wide_workload_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("wide", "50", READING, WP_FORMAT_JSON);
}

static void reading_a_long_workload_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("long", "50", READING, WP_FORMAT_JSON);
}

static void evaluating_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("wide", "50", EVALUATING, WP_FORMAT_JSON);
}

static void rendering_fails_cleanly_in_each_format(void **state)
{
    (void)state;
    for (enum wp_format format = WP_FORMAT_TEXT; format <= WP_FORMAT_MARKDOWN; format++)
        fail_each_allocation("wide", "50", RENDERING, format);
}

static void evaluating_built_in_metrics_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("wide", "18.1", EVALUATING, WP_FORMAT_JSON);
    fail_each_allocation("long", "7.1", EVALUATING, WP_FORMAT_JSON);
}

static void drawing_the_memory_diagram_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("wide", "3.1", RENDERING, WP_FORMAT_TEXT);
}

static void the_roofline_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("arithmetic", "1001", EVALUATING, WP_FORMAT_JSON);
    for (enum wp_format format = WP_FORMAT_TEXT; format <= WP_FORMAT_SVG; format++)
        fail_each_allocation("arithmetic", "1001", RENDERING, format);
}

static void reading_each_kind_of_trace_fails_cleanly(void **state)
{
    (void)state;
    static const char *const paths[] = {"tables",        "results.json",  "ranks",
                                        "trace.rpd",     "vulkan.log",    "proton.hatchet",
                                        "trace.pftrace", "host.xplane.pb"};
    fail_each_allocation(STORED "/profile-1", NULL, READING, WP_FORMAT_JSON);
    for (size_t i = 0; i < WP_COUNT(paths); i++)
        fail_each_allocation(paths[i], NULL, READING, WP_FORMAT_JSON);
}

static void analysing_a_trace_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("tables", NULL, EVALUATING, WP_FORMAT_JSON);
    fail_each_allocation("ranks", NULL, EVALUATING, WP_FORMAT_JSON);
    fail_each_allocation("stacks.json", NULL, READING, WP_FORMAT_JSON);
    fail_each_allocation("stacks.json", NULL, EVALUATING, WP_FORMAT_JSON);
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

/* Leaves each export in a file that has the name of its format. */
static void fail_each_export(const char *path, const char *block)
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
        allocations = 0;
        assert_int_equal(export_once(&export, plugins[p], &err), WP_OK);
        for (size_t n = 0, count = allocations; n < count; n++) {
            allocations = 0;
            doomed = n;
            wp_status status = export_once(&export, plugins[p], &err);
            doomed = SIZE_MAX;
            if (status != WP_ERR_MEMORY)
                fail_msg("export %zu of %s without allocation %zu gives %d", p, path, n, status);
        }
    }
    undo_from(&analysis, READING);
    wp_intern_free(&analysis.counters);
}

static void exporting_and_reading_back_fail_cleanly(void **state)
{
    (void)state;
    fail_each_export("ranks", NULL);
    fail_each_allocation("sqlite", NULL, READING, WP_FORMAT_JSON);
    fail_each_allocation("chrome", NULL, READING, WP_FORMAT_JSON);
    fail_each_allocation("perfetto", NULL, READING, WP_FORMAT_JSON);
    fail_each_export("wide", "50");
    fail_each_allocation("sqlite", "50", READING, WP_FORMAT_JSON);
}

static void rendering_a_trace_fails_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("ranks", NULL, RENDERING, WP_FORMAT_TEXT);
    fail_each_allocation("ranks", NULL, RENDERING, WP_FORMAT_JSON);
}

static void write_thread_trace(void)
{
    static const char *const files[][2] = {
        {"1_kernel_trace.csv", SAMPLED_KERNEL},
        {"1_pc_sampling_stochastic.csv", SAMPLES},
        {"stats.csv", "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall\n2,16,; k,0,0,0\n"
                      "2,16,\"ds_read_b32 v1, v2\",2,9,0\n2,24,s_waitcnt lgkmcnt(0),2,9,9\n"
                      "2,28,s_cbranch_scc1 65532,2,8,0\n2,32,s_endpgm,1,4,0\n"},
        {"ui_output_1/code.json",
         "{\"code\":[[\"; k\",0,0,\"\",2,16,0,0,0,0],"
         "[\"ds_read_b32 v1, v2\",0,1,\"/k.hip:1\",2,16,2,8,0,4],"
         "[\"s_waitcnt lgkmcnt(0)\",0,2,\"\",2,24,2,90,90,0],"
         "[\"s_cbranch_scc1 65532\",0,3,\"\",2,28,2,8,0,0],[\"s_endpgm\",0,4,\"\",2,32,1,4,0,0]]}"},
        {"ui_output_1/se0_sm0_sl0_wv0.json",
         "{\"wave\":{\"instructions\":[[9,5,0,4,1],[13,9,45,45,2]],\"timeline\":[[3,45]]}}"},
        {"ui_output_1/snapshots.json", "{\"/\":{\"k.hip\":\"source_0_k.hip\"}}"},
        {"ui_output_1/source_0_k.hip", "x = a[i];\n"}};
    assert_int_equal(mkdir("sampled-and-traced", 0700), 0);
    assert_int_equal(mkdir("sampled-and-traced/ui_output_1", 0700), 0);
    for (size_t i = 0; i < WP_COUNT(files); i++)
        write_file(wp_arena_format(&lasting, "sampled-and-traced/%s", files[i][0]),
                   wp_span_of(files[i][1]));
}

static void hotspots_fail_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("sampled-workload", NULL, READING, WP_FORMAT_JSON);
    for (enum stage stage = READING; stage < STAGES; stage++)
        fail_each_allocation("sampled", NULL, stage, WP_FORMAT_JSON);
    fail_each_allocation("sampled", NULL, RENDERING, WP_FORMAT_TEXT);
    write_thread_trace();
    for (enum stage stage = READING; stage < STAGES; stage++)
        fail_each_allocation("sampled-and-traced", NULL, stage, WP_FORMAT_JSON);
    fail_each_allocation("sampled-and-traced", NULL, RENDERING, WP_FORMAT_TEXT);
}

static void loading_metrics_fails_cleanly(void **state)
{
    (void)state;
    for (size_t n = 0;; n++) {
        struct wp_catalogue own = {.hardware = &hardware};
        struct wp_error err;
        allocations = 0;
        doomed = n;
        wp_status status = wp_catalogue_add_file(&own, "metrics.txt", &err);
        doomed = SIZE_MAX;
        wp_catalogue_free(&own);
        assert_int_equal(status, allocations > n ? WP_ERR_MEMORY : WP_OK);
        if (allocations <= n)
            break;
    }
}

static void planning_fails_cleanly(void **state)
{
    (void)state;
    const char *block = "18.2";
    const char *counters = "SQ_NOVEL_THING,FETCH_SIZE,SQ_LEVEL_WAVES";
    struct wp_plan_request request = {"gfx942",
                                      WP_SET_DEFAULT,
                                      {&block, 1, 1},
                                      {&counters, 1, 1},
                                      .counting = {.has_level_sums = true}};
    for (size_t n = 0, made = 1; made >= n; n++) {
        struct wp_arena arena = {0};
        struct wp_plan plan;
        struct wp_error err;
        allocations = 0;
        doomed = n;
        wp_status status = wp_plan(&request, &catalogue, &arena, &plan, &err);
        doomed = SIZE_MAX;
        made = allocations;
        wp_arena_free(&arena);
        assert_int_equal(status, made > n ? WP_ERR_MEMORY : WP_OK);
    }
}

static void expect_only_lack_of_memory(wp_status (*work)(size_t variety, struct wp_error *err),
                                       size_t variety)
{
    for (size_t n = 0, made = 1; n < made; n++) {
        struct wp_error err;
        allocations = 0;
        doomed = n;
        wp_status status = work(variety, &err);
        doomed = SIZE_MAX;
        made = allocations;
        assert_int_equal(status, made > n ? WP_ERR_MEMORY : WP_OK);
    }
}

static struct wp_catalogues catalogues;

static wp_status summarize_session(struct wp_session *session, const char *path,
                                   struct wp_document *doc, struct wp_buffer *out,
                                   struct wp_error *err)
{
    struct wp_style style = {WP_FORMAT_JSON, .decimals = WP_DECIMALS_FITTING};
    struct wp_presentation presentation = {doc, &style, .max_rows = -1};
    struct wp_settings settings = wp_default_settings();
    struct wp_input input = {.paths = {&path, 1, 1}};
    struct wp_next_step next;
    settings.cpu.threads = 1;
    struct wp_session_request request = {&catalogues, &settings, &input,
                                         .needs = wp_summary_needs(&presentation)};
    WP_TRY(wp_session_open(session, &request, err));
    WP_TRY(wp_view_summary(&presentation, session, true, &next, err));
    return wp_render(doc, &style, out, err);
}

static wp_status summarize(size_t variety, struct wp_error *err)
{
    static const char *const paths[] = {"arithmetic", "sampled", "vulkan.log", "retry.json",
                                        "replayed"};
    struct wp_session session = {0};
    struct wp_document doc = {.command = "analyze"};
    struct wp_buffer out = {0};
    wp_status status = summarize_session(&session, paths[variety], &doc, &out, err);
    wp_buffer_free(&out);
    wp_doc_free(&doc);
    wp_session_close(&session);
    return status;
}

static wp_status work_out_cost(size_t variety, struct wp_error *err)
{
    (void)variety;
    const struct wp_span values[WP_KEY_COUNT] = {[WP_KEY_INPUT_DIMS] = wp_span_of("[[2,3],[3,4]]")};
    struct wp_attributes attributes = {0};
    struct wp_cost_models models = {0};
    struct wp_cost cost;
    uint32_t set;
    wp_status status = wp_attributes_add(&attributes, values, &set, err);
    if (status == WP_OK)
        status = wp_cost_models_load(&models, (wp_strings){0}, err);
    if (status == WP_OK)
        status = wp_cost_models_add(&models, "mine", wp_span_of("[operator a]\nlike = norm"), err);
    if (status == WP_OK)
        status = wp_cost_of(&models, "aten::mm", &attributes, set, NULL, &cost, err);
    wp_cost_models_free(&models);
    wp_attributes_free(&attributes);
    return status;
}

static void cost_models_fail_cleanly(void **state)
{
    (void)state;
    expect_only_lack_of_memory(work_out_cost, 0);
}

static void a_session_fails_cleanly(void **state)
{
    (void)state;
    struct wp_error err;
    assert_int_equal(wp_catalogues_open(&catalogues, NULL, &err), WP_OK);
    for (size_t variety = 0; variety < 5; variety++) {
        assert_int_equal(summarize(variety, &err), WP_OK); /* which also loads the catalogues */
        expect_only_lack_of_memory(summarize, variety);
    }
    wp_catalogues_close(&catalogues);
}

static wp_status show_binaries(struct wp_inspection sides[2], enum wp_format format,
                               struct wp_document *doc, struct wp_buffer *out, struct wp_error *err)
{
    /* An archive with programs in it, and a compressed bundle. */
    const char *const paths[] = {BINARIES "/binary-elf/seed-4", BINARIES "/binary-bundle/seed-3"};
    const char *gpu = "gfx942";
    const char *pattern = "k|tile";
    struct wp_inspection_request request = {&hardware, {1, WP_SIMD_PORTABLE}, .gpus = {&gpu, 1, 1}};
    struct wp_filter filter = {.kernel_patterns = {&pattern, 1, 1}};
    struct wp_style style = {format, .decimals = WP_DECIMALS_FITTING, .width = 100};
    struct wp_view view = {doc, &style, 0, false};
    struct wp_binary_diff diff;
    for (size_t side = 0; side < 2; side++)
        WP_TRY(wp_inspect(paths[side], &request, &sides[side], err));
    WP_TRY(wp_check_common_target(&sides[0], &sides[1], &doc->arena, err));
    WP_TRY(wp_select_in_both(&sides[0], &sides[1], &filter, err));
    WP_TRY(wp_inspection_select(&sides[0], &filter, err));
    sides[1].count--;
    WP_TRY(wp_diff_binaries(&sides[0], &sides[1], 5, &doc->arena, &diff, err));
    wp_view_inspection(&view, &sides[0], false);
    struct wp_code_changes code;
    WP_TRY(wp_compare_code(&diff, false, 1, &doc->arena, &code, err));
    wp_view_binary_diff(&view, &code);
    return wp_render(doc, &style, out, err);
}

static wp_status inspect_and_compare(size_t format, struct wp_error *err)
{
    struct wp_inspection sides[2] = {0};
    struct wp_document doc = {.command = "inspect"};
    struct wp_buffer out = {0};
    wp_status status = show_binaries(sides, (enum wp_format)format, &doc, &out, err);
    wp_buffer_free(&out);
    wp_doc_free(&doc);
    wp_inspection_free(&sides[0]);
    wp_inspection_free(&sides[1]);
    return status;
}

static void inspecting_binaries_fails_cleanly(void **state)
{
    (void)state;
    expect_only_lack_of_memory(inspect_and_compare, WP_FORMAT_TEXT);
    expect_only_lack_of_memory(inspect_and_compare, WP_FORMAT_JSON);
}

/* Only what follows the reading of the profile may fail. */
static wp_status take_exact_figures(size_t unused, struct wp_error *err)
{
    (void)unused;
    const char *path = "wide";
    const char *binary = BINARIES "/binary-bundle/seed-1";
    struct wp_read_options options = {{1, WP_SIMD_PORTABLE}, &hardware, .roofs_device = WP_NONE};
    struct wp_profile *profile;
    size_t chosen = doomed;
    doomed = SIZE_MAX;
    assert_int_equal(wp_read_profile(&path, 1, &options, &profile, err), WP_OK);
    options.binaries = (wp_strings){&binary, 1, 1};
    allocations = 0;
    doomed = chosen;
    wp_status status = wp_take_exact_resources("stored", &options, profile, err);
    assert_true(status != WP_OK || profile->kernel_codes);
    wp_profile_free(profile);
    return status;
}

static void taking_exact_figures_fails_cleanly(void **state)
{
    (void)state;
    assert_int_equal(mkdir("stored", 0700), 0);
    assert_int_equal(symlink(BINARIES "/stored_code/seed-0", "stored/" WP_KERNEL_RESOURCES_NAME),
                     0);
    expect_only_lack_of_memory(take_exact_figures, 0);
}

static int set_up(void **state)
{
    struct wp_error err;
    if (enter_scratch(state) != 0 || mkdir("wide", 0700) != 0 || mkdir("long", 0700) != 0 ||
        mkdir("arithmetic", 0700) != 0 || mkdir("sampled", 0700) != 0 ||
        mkdir("sampled-workload", 0700) != 0 || mkdir("replayed", 0700) != 0)
        return -1;
    write_file("metrics.txt", wp_span_of(METRICS));
    write_file("wide/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("wide/pmc_perf.csv", wp_span_of(WIDE));
    write_file("wide/SQ_INST_LEVEL_LDS.csv", wp_span_of(LEVEL));
    write_file("wide/roofline.csv", wp_span_of("device,HBMBw\n0,4000\n"));
    write_file("long/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("long/results_pmc_perf_0.csv", wp_span_of(LONG));
    write_file("long/results_pmc_perf_1.csv", wp_span_of(SECOND_LONG));
    write_file("long/profiling_config.yaml", wp_span_of("join_type: kernel\n"));
    write_file("arithmetic/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("arithmetic/pmc_perf.csv", wp_span_of(ARITHMETIC));
    write_file("add.hip", wp_span_of("a[i] += b[i];\n"));
    write_file("sampled/1_kernel_trace.csv", wp_span_of(SAMPLED_KERNEL));
    write_file("sampled/1_pc_sampling_stochastic.csv", wp_span_of(SAMPLES));
    write_file("sampled-workload/sysinfo.csv", wp_span_of(SYSINFO));
    write_file("sampled-workload/pmc_perf.csv", wp_span_of(ARITHMETIC));
    write_file("sampled-workload/ps_file_results.json", wp_span_of(SAMPLE_RECORDS));
    write_file("replayed/trace.json", wp_span_of(REPLAY));
    write_file("replayed/capture.json", wp_span_of(CAPTURE));
    write_small_traces();
    write_small_messages();
    bool is_loaded = wp_hardware_load(&lasting, &hardware, &err) == WP_OK &&
                     wp_catalogue_load(&catalogue, &hardware, &err) == WP_OK &&
                     wp_catalogue_add_file(&catalogue, "metrics.txt", &err) == WP_OK &&
                     wp_catalogue_add_builtin(&catalogue, WP_INPUTS_FILE, &err) == WP_OK &&
                     wp_catalogue_add_builtin(&catalogue, WP_ROOFLINE_FILE, &err) == WP_OK;
    return is_loaded ? 0 : -1;
}

static int tear_down(void **state)
{
    wp_catalogue_free(&catalogue);
    wp_arena_free(&lasting);
    return remove_scratch(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_a_wide_workload_fails_cleanly),
        cmocka_unit_test(reading_a_long_workload_fails_cleanly),
        cmocka_unit_test(evaluating_fails_cleanly),
        cmocka_unit_test(rendering_fails_cleanly_in_each_format),
        cmocka_unit_test(evaluating_built_in_metrics_fails_cleanly),
        cmocka_unit_test(drawing_the_memory_diagram_fails_cleanly),
        cmocka_unit_test(the_roofline_fails_cleanly),
        cmocka_unit_test(reading_each_kind_of_trace_fails_cleanly),
        cmocka_unit_test(exporting_and_reading_back_fail_cleanly),
        cmocka_unit_test(analysing_a_trace_fails_cleanly),
        cmocka_unit_test(rendering_a_trace_fails_cleanly),
        cmocka_unit_test(hotspots_fail_cleanly),
        cmocka_unit_test(cost_models_fail_cleanly),
        cmocka_unit_test(a_session_fails_cleanly),
        cmocka_unit_test(inspecting_binaries_fails_cleanly),
        cmocka_unit_test(taking_exact_figures_fails_cleanly),
        cmocka_unit_test(loading_metrics_fails_cleanly),
        cmocka_unit_test(planning_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
