/* Counters, from planning their passes to their tables. */
#include "collect/plan/plan.h"
#include "failing.h"
#include "metrics/catalogue_load.h"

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

static wp_status load_metrics(size_t unused, struct wp_error *err)
{
    (void)unused;
    struct wp_catalogue own = {.hardware = &hardware};
    wp_status status = wp_catalogue_add_file(&own, "metrics.txt", err);
    wp_catalogue_free(&own);
    return status;
}

static void loading_metrics_fails_cleanly(void **state)
{
    (void)state;
    expect_only_lack_of_memory(load_metrics, 0);
}

static wp_status plan_passes(size_t unused, struct wp_error *err)
{
    (void)unused;
    const char *block = "18.2";
    const char *counters = "SQ_NOVEL_THING,FETCH_SIZE,SQ_LEVEL_WAVES";
    struct wp_plan_request request = {"gfx942",
                                      WP_SET_DEFAULT,
                                      {&block, 1, 1},
                                      {&counters, 1, 1},
                                      .counting = {.has_level_sums = true}};
    struct wp_arena arena = {0};
    struct wp_plan plan;
    wp_status status = wp_plan(&request, &catalogue, &arena, &plan, err);
    wp_arena_free(&arena);
    return status;
}

static void planning_fails_cleanly(void **state)
{
    (void)state;
    expect_only_lack_of_memory(plan_passes, 0);
}

int run_tests_of_workloads(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_a_wide_workload_fails_cleanly),
        cmocka_unit_test(reading_a_long_workload_fails_cleanly),
        cmocka_unit_test(evaluating_fails_cleanly),
        cmocka_unit_test(rendering_fails_cleanly_in_each_format),
        cmocka_unit_test(evaluating_built_in_metrics_fails_cleanly),
        cmocka_unit_test(drawing_the_memory_diagram_fails_cleanly),
        cmocka_unit_test(the_roofline_fails_cleanly),
        cmocka_unit_test(loading_metrics_fails_cleanly),
        cmocka_unit_test(planning_fails_cleanly),
    };
    return cmocka_run_group_tests_name("workloads", tests, NULL, NULL);
}
