/* Jobs through the library's tasks and digests, with runners that lose and damage them. */
#include <waveprof/job.h>

#include "analysis/diagnosis/rule_table.h"
#include "base/array.h"
#include "base/io/packing.h"
#include "failing_allocator.h"
#include "report/sentences.h"
#include "small_traces.h"

static const char *const JOB = "ranks";

enum {
    RANKS = 2
};

/* What a runner does to the task and the digest of the last rank. */
struct mishap {
    enum {
        NONE,
        FAILS,
        ALL_FAIL,
        NEVER_ENDS,
        IS_CUT,
        IS_GARBLED, /* behind its checksum */
        HAS_GARBLED_TASK
    } kind;
    size_t at;
    bool has_happened;
    enum waveprof_status of_worker;
};

static int set_up(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    write_pytorch_ranks();
    write_rocprofv3_tables();
    return 0;
}

static struct waveprof *worker;

static struct wp_buffer garbled(struct wp_span digest, struct mishap *mishap)
{
    struct wp_buffer changed = {0};
    struct wp_arena arena = {0};
    struct wp_error err;
    size_t at = mishap->at;
    for (struct wp_span block, plain; wp_take_block(&digest, &block); at -= plain.size) {
        assert_int_equal(wp_unpack_block(block, &arena, &plain, &err), WP_OK);
        if (at < plain.size)
            ((unsigned char *)plain.data)[at] ^= (unsigned char)(1U << at % 8);
        mishap->has_happened |= at < plain.size;
        assert_int_equal(wp_pack_block(plain, &changed, &err), WP_OK);
    }
    wp_arena_free(&arena);
    return changed;
}

static void run_task(struct waveprof_tasks *tasks, size_t task, struct mishap *mishap)
{
    unsigned char order[4096];
    size_t size;
    const void *digest = waveprof_task(tasks, task, &size);
    assert_in_range(size, 1, sizeof order);
    memcpy(order, digest, size);
    if (mishap->kind == HAS_GARBLED_TASK && (mishap->has_happened = mishap->at < size))
        order[mishap->at] ^= (unsigned char)(1U << mishap->at % 8);
    mishap->of_worker = waveprof_digest(worker, order, size, &digest, &size);
    if (mishap->of_worker != WAVEPROF_OK || mishap->kind == NEVER_ENDS)
        return;
    if (mishap->kind == FAILS || mishap->kind == ALL_FAIL) {
        waveprof_task_failed(tasks, task, "the node is down");
    } else if (mishap->kind == IS_GARBLED) {
        struct wp_buffer changed = garbled((struct wp_span){digest, size}, mishap);
        waveprof_task_done(tasks, task, changed.data, changed.size);
        wp_buffer_free(&changed);
    } else {
        mishap->has_happened |= mishap->kind == IS_CUT && mishap->at < size;
        waveprof_task_done(tasks, task, digest,
                           mishap->kind == IS_CUT ? WP_MIN(mishap->at, size) : size);
    }
}

static void run(void *user_data, struct waveprof_tasks *tasks)
{
    struct mishap *mishap = user_data;
    assert_int_equal(waveprof_task_count(tasks), RANKS);
    assert_string_equal(waveprof_task_name(tasks, 1), "ranks/b.pt.trace.json");
    assert_null(waveprof_task_name(tasks, RANKS));
    run_task(tasks, 0, mishap->kind == ALL_FAIL ? mishap : &(struct mishap){.kind = NONE});
    run_task(tasks, 1, mishap);
}

static struct waveprof *new_handle(void)
{
    struct waveprof *wp = waveprof_new();
    assert_non_null(wp);
    assert_int_equal(waveprof_set(wp, "threads", "1"), WAVEPROF_OK);
    return wp;
}

static int hire_worker(void **state)
{
    (void)state;
    worker = new_handle();
    return 0;
}

static int dismiss_worker(void **state)
{
    (void)state;
    waveprof_free(worker);
    return 0;
}

/* Adds all that a job can show. */
static enum waveprof_status show_all(struct waveprof *wp, struct wp_buffer *text)
{
    static const char *const commands[] = {"analyze", "kernels", "operators", "collectives"};
    for (size_t c = 0; c < WP_COUNT(commands); c++) {
        struct waveprof_document *document;
        enum waveprof_status status =
            waveprof_show(wp, commands[c], (const char *[]){"format", "json", NULL}, &document);
        if (status != WAVEPROF_OK)
            return status;
        if (text)
            wp_buffer_puts(text, waveprof_document_text(document));
        waveprof_document_free(document);
    }
    return WAVEPROF_OK;
}

static void digests_show_what_the_whole_job_does(void **state)
{
    (void)state;
    struct wp_buffer texts[3] = {0};
    for (size_t way = 0; way < WP_COUNT(texts); way++) {
        struct waveprof *wp = new_handle();
        assert_int_equal(way == 0 ? waveprof_open(wp, "ranks")
                                  : waveprof_open_job(wp, &JOB, 1, way == 1 ? run : NULL,
                                                      &(struct mishap){.kind = NONE}),
                         WAVEPROF_OK);
        assert_int_equal(show_all(wp, &texts[way]), WAVEPROF_OK);
        assert_int_equal(waveprof_dispatch_count(wp), way == 0 ? RANKS : 0);
        assert_true(waveprof_kernel_figure(wp, 0, WAVEPROF_TOTAL_NS) == RANKS * 30000);
        assert_string_equal(wp_buffer_text(&texts[way]), wp_buffer_text(&texts[0]));
        waveprof_free(wp);
    }
    for (size_t way = 0; way < WP_COUNT(texts); way++)
        wp_buffer_free(&texts[way]);
}

static void a_rank_whose_task_fails_is_left_out_with_a_note(void **state)
{
    (void)state;
    struct waveprof *wp = new_handle();
    assert_int_equal(waveprof_open_job(wp, &JOB, 1, run, &(struct mishap){.kind = FAILS}),
                     WAVEPROF_OK);
    assert_true(waveprof_kernel_figure(wp, 0, WAVEPROF_LAUNCHES) == 1);
    assert_string_equal(waveprof_note(wp, 0),
                        "Rank 1: ranks/b.pt.trace.json was left out: the node is down");
    assert_int_equal(show_all(wp, NULL), WAVEPROF_OK);
    waveprof_free(wp);
}

static void a_job_is_refused_if_all_tasks_fail_or_one_never_ends(void **state)
{
    (void)state;
    struct waveprof *wp = new_handle();
    assert_int_equal(waveprof_open_job(wp, &JOB, 1, run, &(struct mishap){.kind = ALL_FAIL}),
                     WAVEPROF_ERROR_IO);
    assert_contains(waveprof_error(wp), "no rank could be read");
    assert_int_equal(waveprof_open_job(wp, &JOB, 1, run, &(struct mishap){.kind = NEVER_ENDS}),
                     WAVEPROF_ERROR_IO);
    assert_contains(waveprof_error(wp), "b.pt.trace.json was not read");
    waveprof_free(wp);
}

static void what_is_no_job_is_read_whole_with_a_note(void **state)
{
    (void)state;
    struct waveprof *wp = new_handle();
    assert_int_equal(waveprof_open_job(wp, &(const char *){"tables"}, 1, run, NULL), WAVEPROF_OK);
    assert_int_equal(waveprof_dispatch_count(wp), 3);
    assert_contains(waveprof_note(wp, waveprof_note_count(wp) - 1), "read whole");
    waveprof_free(wp);
}

/* Returns how many of the mishaps of a kind were refused, and how many there were. */
static size_t count_refusals(struct mishap mishap, size_t stride, size_t *count)
{
    size_t refusals = 0;
    for (*count = 0;; ++*count, mishap.at += stride) {
        struct waveprof *wp = new_handle();
        mishap.has_happened = false;
        enum waveprof_status status = waveprof_open_job(wp, &JOB, 1, run, &mishap);
        if (status == WAVEPROF_OK)
            status = show_all(wp, NULL);
        waveprof_free(wp);
        if (!mishap.has_happened)
            return refusals;
        refusals += status != WAVEPROF_OK;
    }
}

static void damage_gives_an_error_and_no_crash(void **state)
{
    (void)state;
    size_t count;
    size_t refusals = count_refusals((struct mishap){.kind = IS_CUT, .at = 1}, 37, &count);
    assert_true(count > 0 && refusals == count);
    assert_true(count_refusals((struct mishap){.kind = IS_GARBLED}, 13, &count) > 0);
    assert_true(count_refusals((struct mishap){.kind = HAS_GARBLED_TASK}, 7, &count) > 0);
}

static void a_finding_may_bring_any_values(void **state)
{
    (void)state;
    static const char *const tasks[] = {"no such phrase", "library"};
    const struct wp_rule *rule = wp_rules;
    while (strcmp(rule->id, "time.idle-gap") != 0)
        rule++;
    for (size_t t = 0; t < WP_COUNT(tasks); t++) {
        struct wp_document doc = {0};
        struct wp_style style = {WP_FORMAT_TEXT, .decimals = WP_DECIMALS_FITTING};
        struct wp_finding finding = wp_empty_finding(rule, WP_NONE, &doc.arena);
        wp_put_flag(&finding, "has_operators", true);
        wp_put_text(&finding, "task", tasks[t]);
        wp_put_text(&finding, "library", "library");
        wp_put_number(&finding, "rank", 5);
        wp_put_number(&finding, "rank", 6);
        assert_int_equal(finding.values.count, 4);
        assert_contains(wp_evidence_text(wp_doc_wording(&doc, &style), &finding), "mostly rank 5");
        wp_doc_free(&doc);
    }
}

static void a_task_of_another_release_is_refused(void **state)
{
    (void)state;
    static const char task[] = "\x01\x18waveprof 9.9.9, digest 1";
    const void *digest;
    size_t size;
    assert_int_equal(waveprof_digest(worker, task, sizeof task, &digest, &size),
                     WAVEPROF_ERROR_FORMAT);
    assert_contains(waveprof_error(worker), "the task is for waveprof 9.9.9");
}

static void allocations_may_fail(void **state)
{
    (void)state;
    size_t refusals = 0;
    /* Under the sanitizers, an arena allocates many times as often. */
    for (size_t n = 0, count = 1, stride = 1; n < count; n += stride) {
        struct waveprof *wp = new_handle();
        allocations = 0;
        doomed = n == 0 ? SIZE_MAX : n;
        enum waveprof_status status = waveprof_open_job(wp, &JOB, 1, NULL, NULL);
        doomed = SIZE_MAX;
        count = n == 0 ? allocations : count;
        stride = count / 200 + 1;
        assert_true(status == WAVEPROF_OK || status == WAVEPROF_ERROR_MEMORY);
        refusals += status == WAVEPROF_ERROR_MEMORY;
        if (status == WAVEPROF_OK)
            assert_true(waveprof_kernel_figure(wp, 0, WAVEPROF_LAUNCHES) == RANKS);
        waveprof_free(wp);
    }
    assert_true(refusals > 0);
}

#define WITH_WORKER(test) cmocka_unit_test_setup_teardown(test, hire_worker, dismiss_worker)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_WORKER(digests_show_what_the_whole_job_does),
        WITH_WORKER(a_rank_whose_task_fails_is_left_out_with_a_note),
        WITH_WORKER(a_job_is_refused_if_all_tasks_fail_or_one_never_ends),
        WITH_WORKER(damage_gives_an_error_and_no_crash),
        WITH_WORKER(a_task_of_another_release_is_refused),
        cmocka_unit_test(what_is_no_job_is_read_whole_with_a_note),
        cmocka_unit_test(a_finding_may_bring_any_values),
        cmocka_unit_test(allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, set_up, remove_scratch);
}
