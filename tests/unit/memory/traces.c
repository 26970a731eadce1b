/* Traces and samples, their exports, and whole sessions. */
#include <stdlib.h>

#include "analysis/costs/costs.h"
#include "failing.h"
#include "report/pages/summary.h"
#include "report/render/render.h"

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

static void hotspots_fail_cleanly(void **state)
{
    (void)state;
    fail_each_allocation("sampled-workload", NULL, READING, WP_FORMAT_JSON);
    for (enum stage stage = READING; stage < STAGES; stage++)
        fail_each_allocation("sampled", NULL, stage, WP_FORMAT_JSON);
    fail_each_allocation("sampled", NULL, RENDERING, WP_FORMAT_TEXT);
    for (enum stage stage = READING; stage < STAGES; stage++)
        fail_each_allocation("sampled-and-traced", NULL, stage, WP_FORMAT_JSON);
    fail_each_allocation("sampled-and-traced", NULL, RENDERING, WP_FORMAT_TEXT);
}

static struct wp_catalogues catalogues;

static wp_status summarize_session(struct wp_session *session, const char *path, int step,
                                   struct wp_document *doc, struct wp_buffer *out,
                                   struct wp_error *err)
{
    struct wp_style style = {WP_FORMAT_JSON, .decimals = WP_DECIMALS_FITTING};
    struct wp_presentation presentation = {doc, &style, .max_rows = -1};
    struct wp_settings settings = wp_default_settings();
    struct wp_input input = {.paths = {&path, 1, 1}};
    struct wp_next_step next;
    settings.cpu.threads = 1;
    settings.step = step;
    struct wp_session_request request = {&catalogues, &settings, &input,
                                         .needs = wp_summary_needs(&presentation)};
    WP_TRY(wp_session_open(session, &request, err));
    WP_TRY(wp_view_summary(&presentation, session, true, &next, err));
    return wp_render(doc, &style, out, err);
}

static wp_status summarize(size_t variety, struct wp_error *err)
{
    static const char *const paths[] = {"arithmetic",  "sampled",  "vulkan.log", "retry.json",
                                        "chains.json", "replayed", "replayed"};
    struct wp_session session = {0};
    struct wp_document doc = {.command = "analyze"};
    struct wp_buffer out = {0};
    /* The last picks a step out while reading. */
    int step = variety + 1 == WP_COUNT(paths) ? 1 : 0;
    wp_status status = summarize_session(&session, paths[variety], step, &doc, &out, err);
    assert_true(status != WP_OK || !session.profile->kept_times == (step == 0));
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
    assert_int_equal(setenv("WAVEPROF_SIFT_FROM", "0", 1), 0);
    for (size_t variety = 0; variety < 7; variety++) {
        assert_int_equal(summarize(variety, &err), WP_OK); /* which also loads the catalogues */
        expect_only_lack_of_memory(summarize, variety);
    }
    wp_catalogues_close(&catalogues);
}

int run_tests_of_traces(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_each_kind_of_trace_fails_cleanly),
        cmocka_unit_test(analysing_a_trace_fails_cleanly),
        cmocka_unit_test(exporting_and_reading_back_fail_cleanly),
        cmocka_unit_test(rendering_a_trace_fails_cleanly),
        cmocka_unit_test(hotspots_fail_cleanly),
        cmocka_unit_test(cost_models_fail_cleanly),
        cmocka_unit_test(a_session_fails_cleanly),
    };
    return cmocka_run_group_tests_name("traces", tests, NULL, NULL);
}
