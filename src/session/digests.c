#include "session/digests.h"

#include <stdlib.h>

#include "base/io/packing.h"

/* Ranks are read side by side only while their text comes to less. Memory is about half of it. */
static const uint64_t TEXT_AT_ONCE = (uint64_t)2 << 30;

struct local_run {
    const struct wp_read_options *options;
    struct wp_job_tasks *tasks;
    struct wp_host_cpu cpu;        /* for one task */
    struct wp_digester *digesters; /* one for each thread */
};

static wp_status run_task(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    const struct local_run *run = user_data;
    struct wp_job_task *task = &run->tasks->items[index];
    struct wp_digester *digester = &run->digesters[worker];
    WP_TRY(wp_make_digest(digester, task->order, run->cpu, run->options->progress, &task->digest,
                          err));
    return digester->needs_whole_job
               ? wp_fail(err, WP_ERR_UNAVAILABLE, "the other digests would be in vain")
               : WP_OK;
}

static wp_status run_here(void *user_data, struct wp_job_tasks *tasks, struct wp_error *err)
{
    const struct wp_read_options *options = user_data;
    uint64_t largest = 1;
    for (size_t i = 0; i < tasks->count; i++)
        largest = WP_MAX(largest, tasks->items[i].text_size);
    size_t at_once = WP_MIN(options->cpu.threads, tasks->count);
    at_once = (size_t)WP_MAX(WP_MIN(at_once, TEXT_AT_ONCE / largest), 1);
    struct local_run run = {options, tasks, options->cpu, calloc(at_once, sizeof *run.digesters)};
    WP_TRY_ALLOC(run.digesters, err);
    run.cpu.threads /= at_once;
    wp_status status = wp_parallel_for(at_once, tasks->count, run_task, &run, err);
    for (size_t w = 0; w < at_once; w++)
        wp_digester_free(&run.digesters[w]);
    free(run.digesters);
    return status;
}

wp_status wp_read_through_digests(wp_strings paths, struct wp_digest_request request,
                                  struct wp_reading_purpose purpose, struct wp_profile **profile,
                                  struct wp_error *err)
{
    struct wp_read_options *options = &request.read;
    struct wp_task_runner runner = options->task_runner
                                       ? *options->task_runner
                                       : (struct wp_task_runner){run_here, .user_data = options};
    runner.judges = request.wants_judging;
    runner.keeps_ranks_apart = request.sums == WP_SUM_COLLECTIVES;
    struct wp_buffer preamble = {0};
    wp_status status = wp_write_preamble(request, runner.directory, &preamble, err);
    runner.preamble = wp_buffer_span(&preamble);
    options->task_runner = &runner;
    if (status == WP_OK)
        status = wp_read_filtered(paths, options, purpose, profile, err);
    wp_buffer_free(&preamble);
    return status;
}

static wp_status unpack(const struct wp_profile *profile, size_t rank_index,
                        enum wp_digest_block wanted, struct wp_arena *arena, struct wp_span *plain,
                        struct wp_error *err)
{
    struct wp_span rest = profile->digests.sums.items[rank_index];
    struct wp_span blocks[WP_DIGEST_BLOCKS];
    for (size_t b = 0; b < WP_DIGEST_BLOCKS; b++)
        if (!wp_take_block(&rest, &blocks[b]))
            return wp_fail(err, WP_ERR_FORMAT, "the digest is damaged");
    return wp_unpack_block(blocks[wanted], arena, plain, err);
}

/* What the blocks of the ranks are added to. */
struct totals {
    struct wp_job_sums *sums;
    struct wp_judged_job *judged;
};

static wp_status add_block(struct wp_profile *profile, size_t rank_index,
                           enum wp_digest_block block, struct totals totals, struct wp_error *err)
{
    struct wp_arena arena = {0};
    struct wp_digest_stream stream = {profile, .arena = &arena, .texts = &profile->digests.texts,
                                      .rank = profile->ranks.items[rank_index].number};
    wp_status status = unpack(profile, rank_index, block, &arena, &stream.rest, err);
    if (status == WP_OK)
        status = block == WP_BLOCK_SUMS ? wp_add_rank_sums(totals.sums, &stream, err)
                                        : wp_add_judged_rank(totals.judged, &stream, err);
    wp_digest_stream_free(&stream);
    wp_arena_free(&arena);
    return status;
}

wp_status wp_add_up_digests(struct wp_profile *profile, struct wp_job_sums *sums,
                            struct wp_judged_job *judged, struct wp_error *err)
{
    struct totals totals = {sums, judged};
    for (size_t r = 0; r < profile->ranks.count; r++) {
        WP_TRY(add_block(profile, r, WP_BLOCK_SUMS, totals, err));
        if (judged)
            WP_TRY(add_block(profile, r, WP_BLOCK_JUDGED, totals, err));
    }
    return WP_OK;
}

static wp_status unpack_tallies(void *user_data, uint32_t rank, struct wp_arena *arena,
                                struct wp_span *bytes, struct wp_error *err)
{
    const struct wp_profile *profile = user_data;
    return unpack(profile, wp_rank_index(profile, rank), WP_BLOCK_TALLIES, arena, bytes, err);
}

struct wp_tally_source wp_digested_tallies(struct wp_profile *profile)
{
    return (struct wp_tally_source){unpack_tallies, profile};
}
