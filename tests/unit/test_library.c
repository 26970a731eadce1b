/* The public interface, with nothing but its header. */
#include <execinfo.h>
#include <waveprof/waveprof.h>

#include "failing_allocator.h"
#include "scratch.h"

/* `narrow` fills half of each wave, and its L2 hits are 30 of 40 and then 10 of 40. */
static const char COUNTED[] =
    "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,Arch_VGPR,Start_Timestamp,"
    "End_Timestamp,TCC_HIT_sum,TCC_MISS_sum,SQ_WAVES,SQ_INSTS_SALU\n"
    "4,_Z5scalePf.kd,2,262144,256,128,1000,101000,9,1,4096,8192\n"
    "5,narrow,2,3200000,32,8,200000,500000,30,10,100000,100000\n"
    "6,narrow,2,3200000,32,8,600000,1200000,10,30,100000,500000\n"
    "7,cut_short,2";

static int set_up(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    write_file("counted.csv", wp_span_of(COUNTED));
    write_file("prose.txt", wp_span_of("Dear colleague,\n"));
    return 0;
}

static struct waveprof *open_with(const char *option, const char *value)
{
    struct waveprof *wp = waveprof_new();
    assert_non_null(wp);
    assert_int_equal(waveprof_set(wp, "gpu", "MI210"), WAVEPROF_OK);
    assert_int_equal(waveprof_set(wp, option, value), WAVEPROF_OK);
    assert_int_equal(waveprof_open(wp, "counted.csv"), WAVEPROF_OK);
    return wp;
}

static double value_of(struct waveprof *wp, size_t kernel, const char *table, const char *name)
{
    struct waveprof_metric *metric;
    assert_int_equal(waveprof_metric_new(wp, kernel, table, name, &metric), WAVEPROF_OK);
    double value = waveprof_metric_value(metric, WAVEPROF_VALUE);
    waveprof_metric_free(metric);
    return value;
}

static void kernels_come_by_falling_time_and_dispatches_in_order(void **state)
{
    (void)state;
    struct waveprof *wp = open_with("threads", "2");
    assert_int_equal(waveprof_kernel_count(wp), 2);
    assert_string_equal(waveprof_kernel_name(wp, 1), "scale(float*)");
    assert_close(waveprof_kernel_figure(wp, 0, WAVEPROF_LAUNCHES), 2);
    assert_close(waveprof_kernel_figure(wp, 0, WAVEPROF_MEAN_NS), 450000);
    assert_close(waveprof_kernel_figure(wp, 0, WAVEPROF_PERCENT_OF_TIME), 90);
    assert_close(waveprof_kernel_figure(wp, 1, WAVEPROF_OCCUPANCY_PERCENT), 50);

    assert_int_equal(waveprof_dispatch_count(wp), 3);
    assert_int_equal(waveprof_dispatch_kernel(wp, 0), 1);
    assert_close(waveprof_dispatch_duration_ns(wp, 2), 600000);
    assert_int_equal(waveprof_dispatch_figure(wp, 2, WAVEPROF_DISPATCH_ID), 6);
    assert_int_equal(waveprof_dispatch_figure(wp, 2, WAVEPROF_START_NS), 600000);
    assert_int_equal(waveprof_dispatch_figure(wp, 2, WAVEPROF_GPU), 2);
    assert_int_equal(waveprof_dispatch_figure(wp, 2, WAVEPROF_WORKGROUP), 32);
    assert_true(waveprof_dispatch_figure(wp, 2, WAVEPROF_LDS_BYTES) == WAVEPROF_UNKNOWN);

    bool tells_of_the_cut = false;
    for (size_t i = 0; i < waveprof_note_count(wp); i++)
        tells_of_the_cut |= strstr(waveprof_note(wp, i), "cut") != NULL;
    assert_true(tells_of_the_cut);
    waveprof_free(wp);
}

static void filters_and_options_apply(void **state)
{
    (void)state;
    struct waveprof *wp = open_with("dispatch", "6");
    assert_int_equal(waveprof_dispatch_count(wp), 1);
    assert_int_equal(waveprof_dispatch_figure(wp, 0, WAVEPROF_DISPATCH_ID), 6);
    assert_close(value_of(wp, WAVEPROF_NO_KERNEL, "17.1", "Hit Rate"), 25);
    waveprof_free(wp);

    wp = open_with("normal-unit", "per_wave");
    assert_close(value_of(wp, 0, "10.1", "SALU"), 3);
    waveprof_free(wp);
}

static void a_metric_outlives_its_profile_and_says_why_it_is_missing(void **state)
{
    (void)state;
    struct waveprof *wp = open_with("average", "pooled");
    struct waveprof_metric *counted, *missing;
    assert_close(value_of(wp, 0, "17.1", "hit rate"), 50);
    assert_close(value_of(wp, 1, "17.1", "Hit Rate"), 90);
    assert_int_equal(waveprof_metric_new(wp, 0, "10.1", "SALU", &counted), WAVEPROF_OK);
    assert_int_equal(waveprof_metric_new(wp, 0, "10.1", "SMEM", &missing), WAVEPROF_OK);
    waveprof_free(wp);

    assert_close(waveprof_metric_value(counted, WAVEPROF_GREATEST), 500000);
    assert_null(waveprof_metric_note(counted, WAVEPROF_VALUE));
    assert_contains(waveprof_metric_unit(counted), "per kernel");
    assert_true(isnan(waveprof_metric_value(missing, WAVEPROF_VALUE)));
    assert_contains(waveprof_metric_note(missing, WAVEPROF_VALUE), "SQ_INSTS_SMEM");
    waveprof_metric_free(counted);
    waveprof_metric_free(missing);
}

static size_t find_rule(const struct waveprof *wp, const char *rule)
{
    size_t finding = 0;
    while (finding < waveprof_finding_count(wp) &&
           strcmp(waveprof_finding_text(wp, finding, WAVEPROF_RULE), rule) != 0)
        finding++;
    return finding;
}

static void findings_name_their_kernel_and_their_gain(void **state)
{
    (void)state;
    struct waveprof *wp = open_with("system", "checked");
    assert_null(waveprof_kernel_verdict(wp, 0));
    assert_int_equal(waveprof_diagnose(wp), WAVEPROF_OK);
    size_t count = waveprof_finding_count(wp);
    size_t finding = find_rule(wp, "launch.partial-wave");
    assert_true(finding < count);
    assert_int_equal(waveprof_finding_kernel(wp, finding), 0);
    assert_close(waveprof_finding_bound_ns(wp, finding), 450000);
    assert_string_equal(waveprof_finding_text(wp, finding, WAVEPROF_KIND), "slowness");
    assert_contains(waveprof_finding_text(wp, finding, WAVEPROF_ADVICE), "64");
    assert_string_equal(waveprof_kernel_verdict(wp, 0), "undetermined");
    assert_string_equal(waveprof_kernel_bound_by(wp, 0), "undetermined");
    assert_int_equal(waveprof_diagnose(wp), WAVEPROF_OK);
    assert_int_equal(waveprof_finding_count(wp), count);
    waveprof_free(wp);
}

/* One step with a product of 2 * 4 * 8 * 16 operations, and then a collective. */
static const char MODEL[] =
    "{\"traceEvents\": ["
    "{\"ph\":\"X\",\"cat\":\"user_annotation\",\"name\":\"ProfilerStep#1\",\"ts\":1,\"dur\":9},"
    "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"aten::mm\",\"ts\":2,\"dur\":4,\"args\":"
    "  {\"Input Dims\":[[4,8],[8,16]],\"Input type\":[\"float\",\"float\"]}},"
    "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"hipLaunchKernel\",\"ts\":3,\"dur\":1,"
    "  \"args\":{\"correlation\":1}},"
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\",\"ts\":5,\"dur\":30,"
    "  \"args\":{\"correlation\":1}},"
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"ncclKernel_AllReduce\",\"ts\":40,\"dur\":9}]}";

static void a_list_is_empty_until_it_is_found_and_may_be_asked_for_again(void **state)
{
    (void)state;
    enum waveprof_status (*const finds[])(struct waveprof *) = {
        waveprof_find_operators, waveprof_find_steps, waveprof_find_collectives};
    size_t (*const counts[])(const struct waveprof *) = {
        waveprof_operator_count, waveprof_step_count, waveprof_collective_count};
    const size_t expected[] = {2, 1, 1};
    write_file("model.json", wp_span_of(MODEL));
    struct waveprof *wp = waveprof_new();
    for (size_t i = 0; i < sizeof finds / sizeof *finds; i++)
        assert_int_equal(finds[i](wp), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_open(wp, "model.json"), WAVEPROF_OK);
    assert_true(waveprof_dispatch_figure(wp, 0, WAVEPROF_DISPATCH_STEP) == WAVEPROF_UNKNOWN);
    for (size_t i = 0; i < sizeof finds / sizeof *finds; i++) {
        enum waveprof_status status = WAVEPROF_ERROR_MEMORY;
        for (size_t n = 0; status == WAVEPROF_ERROR_MEMORY; n++) {
            assert_int_equal(counts[i](wp), 0);
            allocations = 0;
            doomed = n;
            status = finds[i](wp);
            doomed = SIZE_MAX;
        }
        assert_int_equal(status, WAVEPROF_OK);
        assert_int_equal(finds[i](wp), WAVEPROF_OK);
        assert_int_equal(counts[i](wp), expected[i]);
    }
    assert_close(waveprof_operator_figure(wp, 0, WAVEPROF_OPERATOR_FLOPS), 1024);
    assert_int_equal(waveprof_dispatch_figure(wp, 0, WAVEPROF_DISPATCH_STEP), 0);
    assert_null(waveprof_operator_text(wp, 2, WAVEPROF_OPERATOR_NAME));
    assert_null(waveprof_step_text(wp, 0, (enum waveprof_step_text)99));
    assert_true(isnan(waveprof_collective_figure(wp, 1, WAVEPROF_COLLECTIVE_BYTES)));
    waveprof_free(wp);
}

static void options_are_those_of_the_command_line(void **state)
{
    (void)state;
    write_file("steps.csv", wp_span_of("Kernel_Name,Start_Timestamp,End_Timestamp\n"
                                       "a,1000,2000\nb,2000,3000\n"));
    struct waveprof *wp = waveprof_new();
    assert_int_equal(waveprof_set(wp, "phase", "0"), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_set(wp, "phase", "2"), WAVEPROF_OK);
    assert_int_equal(waveprof_open(wp, "steps.csv"), WAVEPROF_ERROR_EMPTY);
    assert_contains(waveprof_error(wp), "the run has 1");
    assert_int_equal(waveprof_set(wp, "phase", "1"), WAVEPROF_OK);
    assert_int_equal(waveprof_open(wp, "steps.csv"), WAVEPROF_OK);
    assert_int_equal(waveprof_dispatch_count(wp), 2);
    waveprof_free(wp);
}

static void mistakes_are_errors_with_a_cause(void **state)
{
    (void)state;
    struct waveprof *wp = waveprof_new();
    struct waveprof_metric *metric;
    assert_int_equal(waveprof_set(wp, "colour", "red"), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_set(wp, "average", "median"), WAVEPROF_ERROR_USAGE);
    assert_contains(waveprof_error(wp), "pooled|mean");
    assert_int_equal(waveprof_diagnose(wp), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_open(wp, "absent.csv"), WAVEPROF_ERROR_IO);
    assert_contains(waveprof_error(wp), "absent.csv");
    assert_int_equal(waveprof_open(wp, "prose.txt"), WAVEPROF_ERROR_FORMAT);
    assert_int_equal(waveprof_kernel_count(wp), 0);

    assert_int_equal(waveprof_set(wp, "gpu", "MI210"), WAVEPROF_OK);
    assert_int_equal(waveprof_open(wp, "counted.csv"), WAVEPROF_OK);
    assert_string_equal(waveprof_error(wp), "");
    assert_int_equal(waveprof_open(wp, "counted.csv"), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_set(wp, "kernel", "0"), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_metric_new(wp, 0, "17.1", "Hit Rat", &metric), WAVEPROF_ERROR_EMPTY);
    assert_contains(waveprof_error(wp), "Hit Rate");
    assert_null(metric);
    assert_int_equal(waveprof_metric_new(wp, 2, "17.1", "Hit Rate", &metric), WAVEPROF_ERROR_USAGE);
    assert_int_equal(waveprof_metric_new(wp, 0, "17", "Hit Rate", &metric), WAVEPROF_ERROR_USAGE);

    assert_null(waveprof_kernel_name(wp, 2));
    assert_true(isnan(waveprof_kernel_figure(wp, 0, (enum waveprof_kernel_figure)99)));
    assert_true(waveprof_dispatch_figure(wp, 3, WAVEPROF_GRID) == WAVEPROF_UNKNOWN);
    assert_null(waveprof_finding_text(wp, 0, WAVEPROF_RULE));
    waveprof_free(wp);
}

static enum waveprof_status use_everything(void)
{
    struct waveprof *wp = waveprof_new();
    struct waveprof_metric *metric = NULL;
    enum waveprof_status status = wp ? waveprof_set(wp, "gpu", "MI210") : WAVEPROF_ERROR_MEMORY;
    status = status ? status : waveprof_set(wp, "threads", "1");
    status = status ? status : waveprof_open(wp, "counted.csv");
    status = status ? status : waveprof_metric_new(wp, 0, "17.1", "Hit Rate", &metric);
    status = status ? status : waveprof_diagnose(wp);
    if (status == WAVEPROF_OK) {
        assert_close(waveprof_metric_value(metric, WAVEPROF_VALUE), 50);
        assert_close(waveprof_finding_bound_ns(wp, find_rule(wp, "launch.partial-wave")), 450000);
    }
    waveprof_metric_free(metric);
    waveprof_free(wp);
    return status;
}

/* For each allocation, a hash of the calls that led to it. A recursive one counts once. */
static uintptr_t paths[1 << 16];

static void note_path(void)
{
    void *callers[64];
    assert_true(allocations < sizeof paths / sizeof *paths);
    int depth = backtrace(callers, sizeof callers / sizeof *callers);
    for (int i = 0; i < depth; i++) {
        int first = 0;
        while (callers[first] != callers[i])
            first++;
        uintptr_t address = (uintptr_t)callers[i];
        paths[allocations] += first == i ? address * address : 0;
    }
}

/*
 * Under the sanitizer an arena allocates each piece by itself, so the tables of data/ come through
 * the same calls thousands of times, and the time grows with the square of that. Of each path the
 * first two and the last allocation fail there; without the sanitizer, all do.
 */
static bool is_worth_failing(size_t n, size_t count)
{
#ifdef __SANITIZE_ADDRESS__
    size_t earlier = 0, later = 0;
    for (size_t other = 0; other < count; other++) {
        earlier += other < n && paths[other] == paths[n];
        later += other > n && paths[other] == paths[n];
    }
    return earlier < 2 || later == 0;
#else
    return n < count;
#endif
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    allocations = 0;
    before_allocation = note_path;
    assert_int_equal(use_everything(), WAVEPROF_OK);
    before_allocation = NULL;
    size_t count = allocations;
    size_t refusals = 0;
    for (size_t n = 0; n < count; n++) {
        if (!is_worth_failing(n, count))
            continue;
        allocations = 0;
        doomed = n;
        enum waveprof_status status = use_everything();
        doomed = SIZE_MAX;
        assert_true(status == WAVEPROF_OK || status == WAVEPROF_ERROR_MEMORY);
        refusals += status == WAVEPROF_ERROR_MEMORY;
    }
    assert_true(refusals > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_come_by_falling_time_and_dispatches_in_order),
        cmocka_unit_test(filters_and_options_apply),
        cmocka_unit_test(a_metric_outlives_its_profile_and_says_why_it_is_missing),
        cmocka_unit_test(findings_name_their_kernel_and_their_gain),
        cmocka_unit_test(a_list_is_empty_until_it_is_found_and_may_be_asked_for_again),
        cmocka_unit_test(options_are_those_of_the_command_line),
        cmocka_unit_test(mistakes_are_errors_with_a_cause),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, set_up, remove_scratch);
}
