/* The side of the machine that hands out the tasks and adds up their digests. */
#include <stdlib.h>

#include "base/io/packing.h"
#include "read/digests/digests.h"
#include "read/digests/ending.h"
#include "read/digests/orders.h"
#include "read/digests/suitability.h"
#include "read/job.h"
#include "read/layouts/capture_files.h"
#include "read/processes/merge.h"
#include "read/processes/reading.h"
#include "read/processes/skeleton.h"
#include "read/read_processes.h"

enum {
    USUAL_PACKING = 15 /* how many times smaller gzip or zstd makes a trace */
};

struct digested_job {
    struct wp_job *job;
    struct wp_arena arena;
    struct wp_job_tasks tasks;   /* numbered like the recordings */
    struct wp_reading *readings; /* likewise */
    struct wp_capture_outcome captures;
};

static wp_status make_task(struct digested_job *all, const struct wp_recording *recording,
                           const struct wp_read_options *options, struct wp_job_task *task,
                           struct wp_error *err)
{
    struct wp_buffer order = {0};
    struct wp_digest_stream stream = {.out = &order};
    wp_buffer_add(&order, options->task_runner->preamble);
    wp_write_order(&stream, all->job, recording, options->task_runner->directory);
    wp_status status = wp_digest_stream_status(&stream, err);
    wp_digest_stream_free(&stream);
    size_t size = order.size;
    task->order = (struct wp_span){wp_arena_take(&all->arena, &order), size};
    task->path = recording->main->path;
    uint64_t bytes = wp_expect_recording(recording, options);
    task->text_size = bytes * (recording->main->is_packed ? USUAL_PACKING : 1);
    return status == WP_OK ? wp_arena_status(&all->arena, err) : status;
}

static void free_outcome(struct wp_job_task *task)
{
    wp_buffer_free(&task->digest);
    wp_buffer_free(&task->failure);
}

/* A process whose task failed counts as one that recorded nothing. */
static wp_status note_failure(const struct wp_job_task *task, struct wp_recorded_process *process,
                              struct wp_profile *job, struct wp_error *err)
{
    if (task->failure.size == 0)
        return wp_fail(err, WP_ERR_IO, "%s was not read: its task never ended", task->path);
    const char *text = wp_arena_format(&job->arena, "%s was left out: %.500s", task->path,
                                       wp_buffer_text(&task->failure));
    WP_TRY_ALLOC(WP_PUSH(&process->profile->notes, wp_note_of(WP_NOTE_UNREADABLE_FILE, text)), err);
    return wp_arena_status(&job->arena, err);
}

static wp_status read_head(struct digested_job *all, struct wp_span digest,
                           struct wp_digest_stream *stream, struct wp_recorded_process *process,
                           struct wp_error *err)
{
    struct wp_span head = {0};
    struct wp_reading_end end = {0};
    (void)wp_take_block(&digest, &head);
    WP_TRY(wp_unpack_block(head, &all->arena, &stream->rest, err));
    wp_carry_reading_end(stream, &end);
    if (end.status == WP_OK)
        wp_carry_head(stream, process);
    wp_require(stream,
               !process->digest.has_kernels || wp_take_block(&digest, &process->digest.skeleton));
    WP_TRY(wp_digest_stream_status(stream, err));
    if (end.status != WP_OK)
        return wp_fail(err, end.status, "%s", end.message);
    process->digest.sums = digest;
    wp_add_capture_outcome(&all->captures, end.captures);
    return WP_OK;
}

static wp_status take_task(struct digested_job *all, size_t index, struct wp_error *err)
{
    const struct wp_job_task *task = &all->tasks.items[index];
    const struct wp_recording *recording = &all->job->recordings.items[index];
    struct wp_profile *job = all->job->profile;
    struct wp_reading *reading = &all->readings[index];
    WP_TRY_ALLOC(WP_PUSH(&reading->processes, wp_process_named_by(recording)), err);
    struct wp_recorded_process *process = reading->processes.items;
    process->work.start_ns = WP_NO_TIME;
    WP_TRY(wp_profile_new(&process->profile, err));
    WP_TRY_ALLOC(!task->digest.failed && !task->failure.failed, err);
    if (task->digest.size == 0)
        return note_failure(task, process, job, err);
    struct wp_digest_stream stream = {.arena = &job->arena, .texts = &job->digests.texts};
    wp_status status = read_head(all, wp_buffer_span(&task->digest), &stream, process, err);
    wp_digest_stream_free(&stream);
    return status;
}

/*
 * Each rank was judged as running on the GPU that its own files describe. Beside HIP's processes,
 * those of OpenCL also get other numbers for their GPUs.
 */
static bool have_one_model(const struct wp_system *a, const struct wp_system *b)
{
    static const char *const facts[] = {"cu_per_gpu", "gpu_arch", "gpu_vendor", "runtime"};
    for (size_t f = 0; f < WP_COUNT(facts); f++)
        if (strcmp(wp_system_fact(a, facts[f]), wp_system_fact(b, facts[f])) != 0)
            return false;
    return true;
}

static wp_status check_processes(const struct digested_job *all, struct wp_error *err)
{
    const struct wp_recorded_process *first = NULL;
    const struct wp_job_task *failed = NULL;
    size_t rank_count = 0;
    for (size_t i = 0; i < all->tasks.count; i++) {
        const struct wp_recorded_process *process = all->readings[i].processes.items;
        if (!failed && all->tasks.items[i].digest.size == 0)
            failed = &all->tasks.items[i];
        if (!process->digest.has_kernels)
            continue;
        first = first ? first : process;
        rank_count++;
        if (!have_one_model(&first->profile->system, &process->profile->system))
            return wp_fail(err, WP_ERR_UNAVAILABLE, "the ranks describe different GPUs");
    }
    if (!first && failed)
        return wp_fail(err, WP_ERR_IO, "no rank could be read; for %s: %s", failed->path,
                       wp_buffer_text(&failed->failure));
    /* Each was judged as one of several. */
    return rank_count > 1 || failed
               ? WP_OK
               : wp_fail(err, WP_ERR_UNAVAILABLE, "this is no job of several ranks");
}

static wp_status take_tasks(struct digested_job *all, struct wp_error *err)
{
    all->captures = (struct wp_capture_outcome){0};
    for (size_t i = 0; i < all->tasks.count; i++) {
        wp_reading_free(&all->readings[i]);
        WP_TRY(take_task(all, i, err));
    }
    return check_processes(all, err);
}

static bool has_kernels(const struct digested_job *all, size_t index, bool has_operators)
{
    const struct wp_process_digest *digest = &all->readings[index].processes.items->digest;
    return digest->has_kernels && digest->has_operators == has_operators;
}

/*
 * The rules for a trace with operators share out idle time in another way than the others. So if
 * some ranks have operators, those that have none are read again, to be judged like them.
 */
static wp_status judge_alike(struct digested_job *all, const struct wp_read_options *options,
                             struct wp_error *err)
{
    const struct wp_task_runner *runner = options->task_runner;
    size_t with = 0;
    size_t without = 0;
    for (size_t i = 0; i < all->tasks.count; i++) {
        with += has_kernels(all, i, true) ? 1 : 0;
        without += has_kernels(all, i, false) ? 1 : 0;
    }
    if (!runner->judges || with == 0 || without == 0)
        return WP_OK;
    struct wp_job_tasks again = {WP_NEW(&all->arena, struct wp_job_task, without), 0};
    WP_TRY_ALLOC(again.items, err);
    all->job->is_of_model = true;
    for (size_t i = 0; i < all->tasks.count; i++)
        if (has_kernels(all, i, false))
            WP_TRY(make_task(all, &all->job->recordings.items[i], options,
                             &again.items[again.count++], err));
    wp_status status = runner->run(runner->user_data, &again, err);
    for (size_t i = 0, next = 0; i < all->tasks.count; i++) {
        if (!has_kernels(all, i, false))
            continue;
        free_outcome(&all->tasks.items[i]);
        all->tasks.items[i] = again.items[next++];
    }
    return status == WP_OK ? take_tasks(all, err) : status;
}

static wp_status digest_job(struct digested_job *all, const struct wp_read_options *options,
                            struct wp_error *err)
{
    struct wp_job *job = all->job;
    const struct wp_task_runner *runner = options->task_runner;
    size_t count = job->recordings.count;
    size_t given_captures = job->captures.count;
    bool wants_captures = wp_wants_captures(job, options);
    if (wants_captures && given_captures == 0)
        WP_TRY(wp_find_captures_beside(job, err));
    all->tasks.items = WP_NEW(&all->arena, struct wp_job_task, count);
    all->readings = WP_NEW(&all->arena, struct wp_reading, count);
    WP_TRY_ALLOC(all->tasks.items && all->readings, err);
    all->tasks.count = count;
    for (size_t i = 0; i < count; i++)
        WP_TRY(make_task(all, &job->recordings.items[i], options, &all->tasks.items[i], err));
    WP_TRY(runner->run(runner->user_data, &all->tasks, err));
    WP_TRY(take_tasks(all, err));
    WP_TRY(judge_alike(all, options, err));
    /* A capture that merely lay beside the traces is worth no note if no graph was replayed. */
    if (all->captures.replaying == 0)
        job->captures.count = given_captures;
    if (wants_captures)
        WP_TRY(wp_note_captures(job, all->captures, err));
    return wp_merge_readings(all->readings, count, job->traits, job->profile, err);
}

wp_status wp_read_job_as_suits(struct wp_job *job, const struct wp_read_options *options,
                               struct wp_error *err)
{
    bool suits;
    WP_TRY(wp_suits_digests(job, options, &suits, err));
    if (!suits)
        return wp_read_job(job, options, err);
    struct digested_job all = {.job = job};
    wp_status status = digest_job(&all, options, err);
    for (size_t i = 0; i < all.tasks.count; i++) {
        free_outcome(&all.tasks.items[i]);
        wp_reading_free(&all.readings[i]);
    }
    wp_arena_free(&all.arena);
    return status;
}
