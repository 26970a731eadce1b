/*
 * Sums up the ranks of a made-up job one at a time, and holds what the views show of the sums
 * against what they show of the whole profile.
 */
#include <sys/stat.h>

#include "failing_allocator.h"
#include "report/render/render.h"
#include "report/views/activity.h"
#include "report/views/collectives.h"
#include "report/views/kernels.h"
#include "report/views/model_summary.h"
#include "report/views/operators/operators.h"
#include "report/views/steps.h"
#include "report/views/timeline.h"
#include "session/results.h"
#include "small_traces.h"

enum {
    RANKS = 3,
    STEPS = 3,
    LAYERS = 4
};

struct trace {
    struct wp_buffer text;
    int time_us, launches;
};

static void add_scope(struct trace *trace, const char *category, const char *name, int length_us,
                      const char *args)
{
    wp_buffer_printf(&trace->text,
                     "{'ph':'X','cat':'%s','name':'%s','pid':7,'tid':7,'ts':%d,'dur':%d,"
                     "'args':{%s}},",
                     category, name, trace->time_us++, length_us, args);
}

/* Each takes 100 us of the host's time. `args` is empty, or begins with a comma. */
static void launch(struct trace *trace, const char *category, const char *name, int length_us,
                   const char *args)
{
    char id[32];
    (void)snprintf(id, sizeof id, "'correlation':%d", ++trace->launches);
    add_scope(trace, "cuda_runtime", category[0] == 'k' ? "hipLaunchKernel" : "hipMemcpyAsync", 1,
              id);
    wp_buffer_printf(&trace->text,
                     "{'ph':'X','cat':'%s','name':'%s','pid':0,'tid':1,'ts':%d,'dur':%d,"
                     "'args':{'device':0,'stream':1,%s%s}},",
                     category, name, trace->time_us + 3, length_us, id, args);
    trace->time_us += 99;
}

/* The last rank has no operators, and each has kernels of other lengths. */
static void add_step(struct trace *trace, int rank, int step, bool is_marked)
{
    char text[256];
    trace->time_us = 1000 * (step + 1);
    (void)snprintf(text, sizeof text, "ProfilerStep#%d", step);
    if (is_marked)
        add_scope(trace, "user_annotation", text, 999, "");
    /* Only the job shows that the first is of a group. The second has one of its group inside. */
    (void)snprintf(text, sizeof text, "stage %d", rank);
    trace->time_us = 1000 * (step + 1) + 1;
    add_scope(trace, "user_annotation", text, 900, "");
    add_scope(trace, "user_annotation", "block 0", 800, "");
    add_scope(trace, "user_annotation", "block 1", 400, "");
    for (int layer = 0; layer < LAYERS; layer++) {
        (void)snprintf(text, sizeof text,
                       "'Input Dims':[[%d,64],[64,64]],'Input type':['float','float']",
                       layer < 3 ? 64 : 128 * (rank + 1));
        if (rank + 1 < RANKS)
            add_scope(trace, "cpu_op", "aten::mm", 10, text);
        launch(trace, "kernel", "Cijk_Ailk_Bljk", 20 + 3 * rank + (step + layer) % 4, "");
        launch(trace, "kernel", "scale", 7 + rank + step, "");
    }
    trace->time_us = 1000 * (step + 1) + 820;
    launch(trace, "kernel", "ncclDevKernel_Generic", 30 + 10 * rank,
           ",'Collective name':'allreduce','In msg nelems':4096,'dtype':'Float','Group size':3");
    if (rank < 2)
        launch(trace, "kernel", "ncclDevKernel_SendRecv", 20 + rank,
               rank == 1 ? ",'Collective name':'send','Dst Rank':0"
                         : ",'Collective name':'recv','Src Rank':1");
}

static void write_rank(const char *job, int rank, bool is_marked)
{
    struct trace trace = {.time_us = 10};
    char path[64];
    char head[64];
    wp_buffer_puts(&trace.text, "'deviceProperties':[{'id':0,'name':'AMD Instinct MI300X',"
                                "'computeMajor':9,'computeMinor':4,'numSms':304}],'traceEvents':[");
    launch(&trace, "gpu_memcpy", "Memcpy HtoD", 9 + rank, ",'bytes':1048576");
    for (int step = 0; step < STEPS; step++)
        add_step(&trace, rank, step, is_marked);
    wp_buffer_printf(&trace.text,
                     "{'ph':'i','name':'[memory]','pid':7,'tid':7,'ts':1010,'args':{'Device Id':0,"
                     "'Total Allocated':%d,'Total Reserved':%d}}]}%c",
                     rank == 1 ? 8000 : 4000, 9000 + rank, 0);
    (void)snprintf(path, sizeof path, "%s/%d.json", job, rank);
    (void)snprintf(head, sizeof head, "{'distributedInfo':{'rank':%d},", rank);
    write_json(path, head, trace.text.data);
    /* By itself it does not know its number. */
    write_json("alone.json", "{", trace.text.data);
    wp_buffer_free(&trace.text);
}

static struct wp_catalogues catalogues;

struct job {
    struct wp_session whole, ranks[RANKS];
    struct wp_buffer sums[RANKS];
};

static struct job marked, unmarked;

static void open_session(struct wp_session *session, const char *const *path)
{
    struct wp_error err;
    struct wp_settings settings = wp_default_settings();
    settings.cpu.threads = 1;
    struct wp_input input = {{(const char **)path, 1, 1}, .binaries = {0}};
    struct wp_session_request request = {
        &catalogues, &settings, &input,
        .needs = {WP_NEEDS_ACTIVITY | WP_NEEDS_OPERATORS | WP_NEEDS_COLLECTIVES,
                  .attributes = WP_REQUEST_MEMORY},
        .groups_ranges = true};
    if (wp_session_open(session, &request, &err) != WP_OK)
        fail_msg("%s", err.message);
}

static wp_status write_sums(struct wp_session *rank, struct wp_buffer *out, struct wp_error *err)
{
    struct wp_rank_source source = {&rank->selection, NULL};
    WP_TRY(wp_session_operators(rank, &source.operators, err));
    struct wp_digest_stream stream = {rank->profile, .out = out};
    wp_status status = wp_write_rank_sums(source, WP_ALL_SUMS, &stream, err);
    wp_digest_stream_free(&stream);
    return status;
}

static void make_job(struct job *job, const char *const *path, bool is_marked)
{
    static const char *const alone = "alone.json";
    struct wp_error err;
    assert_int_equal(mkdir(*path, 0700), 0);
    for (int r = 0; r < RANKS; r++) {
        write_rank(*path, r, is_marked);
        open_session(&job->ranks[r], &alone);
        assert_int_equal(write_sums(&job->ranks[r], &job->sums[r], &err), WP_OK);
    }
    open_session(&job->whole, path);
}

static int set_up(void **state)
{
    static const char *const paths[] = {"marked", "unmarked"};
    struct wp_error err;
    if (enter_scratch(state) != 0 || wp_catalogues_open(&catalogues, NULL, &err) != WP_OK)
        return -1;
    make_job(&marked, &paths[0], true);
    make_job(&unmarked, &paths[1], false);
    return 0;
}

static void free_job(struct job *job)
{
    wp_session_close(&job->whole);
    for (size_t r = 0; r < RANKS; r++) {
        wp_session_close(&job->ranks[r]);
        wp_buffer_free(&job->sums[r]);
    }
}

static int tear_down(void **state)
{
    free_job(&marked);
    free_job(&unmarked);
    wp_catalogues_close(&catalogues);
    return remove_scratch(state);
}

struct results {
    struct wp_arena arena;
    struct wp_intern texts;
    struct wp_job_sums *sums;
    struct wp_kernel_stats kernels;
    struct wp_timeline timeline;
    struct wp_activity_stats activity;
    struct wp_operators operators;
    struct wp_steps steps;
    struct wp_collectives collectives;
    struct wp_buffer shown;
};

static void free_results(struct results *results)
{
    wp_job_sums_free(results->sums);
    wp_intern_free(&results->texts);
    wp_arena_free(&results->arena);
    wp_buffer_free(&results->shown);
}

static wp_status show(const struct wp_profile *profile, struct results *results,
                      struct wp_error *err)
{
    static const enum wp_format formats[] = {WP_FORMAT_TEXT, WP_FORMAT_JSON};
    const struct wp_service *services = NULL;
    if (results->operators.call_count > 0)
        WP_TRY(wp_find_services(&results->operators, &results->arena, &services, err));
    for (size_t f = 0; f < WP_COUNT(formats); f++) {
        struct wp_document doc = {.command = "analyze"};
        struct wp_style style = {formats[f], .decimals = WP_DECIMALS_FITTING, .width = 200};
        struct wp_view view = {&doc, &style, 0, false};
        wp_doc_add_profile(&doc, profile, "");
        wp_label_by_operators(&view, &results->operators, services);
        wp_view_kernels(&view, &results->kernels, WP_KERNELS_FULL, NULL);
        (void)wp_view_timeline(&view, profile, &results->timeline);
        wp_view_activity(&view, &results->activity);
        wp_view_operators(&view, &results->operators, NULL);
        wp_view_steps(&view, profile, &results->steps);
        if (results->collectives.row_count > 0)
            wp_view_collectives(&view, &results->collectives);
        wp_status status = wp_render(&doc, &style, &results->shown, err);
        wp_doc_free(&doc);
        WP_TRY(status);
    }
    wp_buffer_putc(&results->shown, 0);
    return results->shown.failed ? wp_fail_memory(err) : WP_OK;
}

static wp_status find_kernels(const struct wp_session *whole, struct results *results,
                              struct wp_error *err)
{
    return wp_kernel_stats(&whole->selection, WP_BY_KERNEL, &whole->device, whole->settings.cpu,
                           &results->arena, &results->kernels, err);
}

static wp_status find_whole(struct wp_session *whole, struct results *results, struct wp_error *err)
{
    const struct wp_selection *all = &whole->selection;
    struct wp_operator_options options = {.device = &whole->device};
    struct wp_arena *arena = &results->arena;
    WP_TRY(wp_cost_models_of(&catalogues, &options.models, err));
    WP_TRY(find_kernels(whole, results, err));
    WP_TRY(wp_timeline(all, arena, &results->timeline, err));
    WP_TRY(wp_activity_stats(all, arena, &results->activity, err));
    WP_TRY(wp_operators(all, &options, arena, &results->operators, err));
    WP_TRY(wp_find_steps(all, arena, &results->steps, err));
    WP_TRY(wp_collectives(all, &whole->device, NAN, NAN, arena, &results->collectives, err));
    return show(whole->profile, results, err);
}

/* The whole profile stands in for the skeletons. */
static wp_status add_up(const struct job *job, struct results *results, struct wp_error *err)
{
    const struct wp_session *whole = &job->whole;
    const struct wp_selection *all = &whole->selection;
    struct wp_arena *arena = &results->arena;
    WP_TRY(wp_job_sums_new(WP_ALL_SUMS, &results->sums, err));
    for (uint32_t r = 0; r < RANKS; r++) {
        struct wp_arena passing = {0};
        struct wp_digest_stream stream = {whole->profile, .rest = wp_buffer_span(&job->sums[r]),
                                          .arena = &passing, .texts = &results->texts, .rank = r};
        wp_status status = wp_add_rank_sums(results->sums, &stream, err);
        wp_digest_stream_free(&stream);
        wp_arena_free(&passing);
        WP_TRY(status);
    }
    WP_TRY(find_kernels(whole, results, err));
    for (size_t k = 0; k < results->kernels.count; k++)
        results->kernels.rows[k].median_ns = NAN;
    WP_TRY(wp_job_medians(results->sums, &results->kernels, err));
    WP_TRY(wp_job_timeline(results->sums, all, arena, &results->timeline, err));
    WP_TRY(wp_job_activity(results->sums, all, arena, &results->activity, err));
    WP_TRY(wp_job_operators(results->sums, all, &whole->device, arena, &results->operators, err));
    WP_TRY(wp_job_steps(results->sums, arena, &results->steps, err));
    WP_TRY(wp_collectives_of_job(wp_parts_of_job(results->sums, &(struct wp_selection){0}),
                                 &whole->device, NAN, NAN, arena, &results->collectives, err));
    return show(whole->profile, results, err);
}

/* Gives the results of the sums, which the caller frees. */
static struct results agreed_results(struct job *job)
{
    struct wp_error err;
    struct results whole = {0};
    struct results summed = {0};
    assert_int_equal(find_whole(&job->whole, &whole, &err), WP_OK);
    assert_int_equal(add_up(job, &summed, &err), WP_OK);
    assert_string_equal(summed.shown.data, whole.shown.data);
    free_results(&whole);
    return summed;
}

static double count_of_range(const struct results *results, const char *name)
{
    const struct wp_host_rows *ranges = &results->activity.ranges;
    for (size_t i = 0; i < ranges->count; i++)
        if (strcmp(ranges->items[i].name, name) == 0)
            return ranges->items[i].totals.count;
    return 0;
}

static void sums_show_what_the_whole_job_shows(void **state)
{
    (void)state;
    struct results results = agreed_results(&marked);
    assert_true(results.steps.are_marked);
    assert_int_equal(results.steps.count, STEPS);
    assert_int_equal(results.steps.groups->layer_count, LAYERS);
    assert_int_equal(results.activity.peak.rank, 1);
    assert_close(count_of_range(&results, "stage N"), RANKS * STEPS);
    assert_close(count_of_range(&results, "block N"), RANKS * STEPS);
    assert_true(results.operators.orphan_ns[WP_ORPHAN_OUTSIDE] > 0);
    assert_close(results.operators.orphan_ns[WP_ORPHAN_UNTRACED], 0);
    /* Each send has found its receive, though the sender took itself for rank 0. */
    assert_int_equal(results.collectives.count, 2 * STEPS);
    free_results(&results);
}

static void ranges_keep_their_names_for_programs(void **state)
{
    (void)state;
    const uint32_t *shown_names = marked.whole.profile->shown_names;
    marked.whole.profile->shown_names = NULL;
    struct results results = agreed_results(&marked);
    marked.whole.profile->shown_names = shown_names;
    assert_close(count_of_range(&results, "stage 2"), STEPS);
    assert_close(count_of_range(&results, "block 1"), RANKS * STEPS);
    free_results(&results);
}

static void repeats_stand_in_for_marked_steps(void **state)
{
    (void)state;
    struct results results = agreed_results(&unmarked);
    assert_false(results.steps.are_marked);
    assert_int_equal(results.steps.count, STEPS * LAYERS);
    free_results(&results);
}

static void operators_of_one_rank_are_those_of_its_own_profile(void **state)
{
    (void)state;
    struct wp_session *whole = &marked.whole;
    struct wp_error err;
    struct wp_arena arena = {0};
    for (size_t r = 0; r < RANKS; r++) {
        const struct wp_rank *rank = &whole->profile->ranks.items[r];
        struct wp_operator_options options = {&whole->device, .rank = rank};
        struct wp_operators part;
        const struct wp_operators *alone;
        assert_int_equal(wp_cost_models_of(&catalogues, &options.models, &err), WP_OK);
        assert_int_equal(wp_operators(&whole->selection, &options, &arena, &part, &err), WP_OK);
        assert_int_equal(wp_session_operators(&marked.ranks[r], &alone, &err), WP_OK);
        assert_int_equal(part.call_count, r + 1 < RANKS ? STEPS * LAYERS : 0);
        assert_int_equal(part.count, alone->count);
        for (size_t i = 0; i < part.count; i++) {
            assert_string_equal(part.rows[i].name, alone->rows[i].name);
            assert_close(part.rows[i].gpu_ns, alone->rows[i].gpu_ns);
        }
        for (size_t d = 0; d < rank->dispatches.count; d++)
            assert_int_equal(wp_row_of_dispatch(&part, rank->dispatches.first + d),
                             wp_row_of_dispatch(alone, d));
        assert_int_equal(wp_row_of_copy(&part, rank->copies.first), wp_row_of_copy(alone, 0));
    }
    wp_arena_free(&arena);
}

static wp_status try_job(const struct job *job)
{
    struct wp_error err;
    struct results results = {0};
    wp_status status = add_up(job, &results, &err);
    free_results(&results);
    return status;
}

static void sums_that_are_cut_short_are_refused(void **state)
{
    (void)state;
    struct job job = marked;
    for (job.sums[0].size = 0; job.sums[0].size < marked.sums[0].size; job.sums[0].size++)
        assert_int_equal(try_job(&job), WP_ERR_FORMAT);
}

/* A changed time is still a time, so only some are refused. None may lead the views astray. */
static void changed_bytes_are_refused_or_shown(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t refused = 0;
    for (size_t i = 0; i < marked.sums[0].size; i += 3) {
        char *byte = &marked.sums[0].data[i];
        char before = *byte;
        *byte = (char)((uint8_t)before ^ 1U << random_below(&seed, 8));
        wp_status status = try_job(&marked);
        *byte = before;
        assert_true(status == WP_OK || status == WP_ERR_FORMAT);
        refused += status == WP_ERR_FORMAT ? 1 : 0;
    }
    assert_true(refused > marked.sums[0].size / 30);
}

static void each_failed_allocation_is_reported(void **state)
{
    (void)state;
    struct results expected = agreed_results(&marked);
    for (size_t turn = 0, made = SIZE_MAX; turn < made; turn++) {
        struct wp_error err;
        struct job job = marked;
        struct results results = {0};
        job.sums[0] = (struct wp_buffer){0};
        allocations = 0;
        doomed = turn;
        wp_status status = write_sums(&marked.ranks[0], &job.sums[0], &err);
        if (status == WP_OK)
            status = add_up(&job, &results, &err);
        doomed = SIZE_MAX;
        made = status == WP_OK ? allocations : made;
        if (status == WP_OK)
            assert_string_equal(results.shown.data, expected.shown.data);
        else
            assert_int_equal(status, WP_ERR_MEMORY);
        wp_buffer_free(&job.sums[0]);
        free_results(&results);
    }
    free_results(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_show_what_the_whole_job_shows),
        cmocka_unit_test(ranges_keep_their_names_for_programs),
        cmocka_unit_test(repeats_stand_in_for_marked_steps),
        cmocka_unit_test(operators_of_one_rank_are_those_of_its_own_profile),
        cmocka_unit_test(sums_that_are_cut_short_are_refused),
        cmocka_unit_test(changed_bytes_are_refused_or_shown),
        cmocka_unit_test(each_failed_allocation_is_reported),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
