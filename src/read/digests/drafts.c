/* The side of the machine that reads a process. */
#include "base/io/packing.h"
#include "read/collected_notes.h"
#include "read/digests/digests.h"
#include "read/digests/ending.h"
#include "read/digests/orders.h"
#include "read/job.h"
#include "read/layouts/sysinfo.h"
#include "read/processes/merge.h"
#include "read/processes/ranks.h"
#include "read/processes/reading.h"
#include "read/processes/skeleton.h"

/* Counters and samples are judged over all ranks together. */
static bool is_plain_trace(const struct wp_reading *reading)
{
    const struct wp_recorded_process *process = reading->processes.items;
    const struct wp_profile *own = process->profile;
    return reading->processes.count == 1 && own->passes.count == 0 &&
           own->samples.counts.count == 0 && own->used_gpus.count == 0 && !own->dispatches.totals &&
           (process->rank.has_timeline || own->dispatches.count == 0);
}

static wp_status read_process(struct wp_job *job, const struct wp_read_options *options,
                              struct wp_reading *reading, struct wp_capture_outcome *captures,
                              struct wp_error *err)
{
    WP_TRY(wp_read_process_of_job(job, options, reading, err));
    if (!is_plain_trace(reading))
        return wp_fail(err, WP_ERR_UNAVAILABLE, "%s is no plain trace of one process",
                       job->recordings.items->main->path);
    return wp_fit_captures(job, options, reading, 1, captures, err);
}

static wp_status write_head(struct wp_reading_end end, struct wp_recorded_process *process,
                            struct wp_digest_draft *draft, struct wp_error *err)
{
    struct wp_digest_stream stream = {.out = &draft->head};
    wp_carry_reading_end(&stream, &end);
    if (process)
        wp_carry_head(&stream, process);
    wp_status status = wp_digest_stream_status(&stream, err);
    wp_digest_stream_free(&stream);
    return status;
}

static bool has_operators(const struct wp_activity *activity)
{
    for (size_t s = 0; s < activity->scopes.count; s++)
        if (activity->scopes.items[s].kind == WP_SCOPE_OPERATOR)
            return true;
    return false;
}

static wp_status draft_process(struct wp_job *job, const struct wp_read_options *options,
                               struct wp_reading *reading, struct wp_digest_draft *draft,
                               struct wp_error *err)
{
    struct wp_error cause;
    struct wp_reading_end end = {0};
    end.status = read_process(job, options, reading, &end.captures, &cause);
    /* Another machine may have the memory, so that is no fault of the process. */
    if (end.status == WP_ERR_MEMORY)
        return wp_fail(err, end.status, "%s", cause.message);
    draft->needs_whole_job = end.status == WP_ERR_UNAVAILABLE;
    end.message = end.status == WP_OK ? NULL : cause.message;
    if (end.status != WP_OK)
        return write_head(end, NULL, draft, err);

    struct wp_recorded_process *process = reading->processes.items;
    process->digest.has_kernels = draft->has_kernels = process->profile->dispatches.count > 0;
    process->digest.communicates = wp_has_known_collectives(draft->known_names, process->profile);
    process->digest.has_operators = has_operators(&process->profile->activity);
    WP_TRY(write_head(end, process, draft, err));
    if (!draft->has_kernels)
        return WP_OK;
    draft->stream = (struct wp_digest_stream){process->profile, .out = &draft->skeleton};
    WP_TRY(wp_write_skeleton(&draft->stream, err));
    process->digest = (struct wp_process_digest){0}; /* here it has its events */
    draft->is_of_model = job->is_of_model;
    WP_TRY(wp_merge_readings(reading, 1, job->traits, job->profile, err));
    WP_TRY(wp_add_gpu_facts(job->gpu_facts, job->gpu_fact_count, job->profile, err));
    return wp_read_roofs_in(job->directory, options->roofs_device, job->profile, err);
}

wp_status wp_draft_digest(struct wp_span order, const struct wp_read_options *options,
                          struct wp_profile *profile, struct wp_digest_draft *draft,
                          struct wp_error *err)
{
    struct wp_job job = {.profile = profile};
    struct wp_reading reading = {0};
    struct wp_digest_stream stream = {
        .rest = order, .arena = &profile->arena, .texts = &profile->digests.texts};
    wp_status status = wp_read_order(&stream, &job, err);
    wp_digest_stream_free(&stream);
    if (status == WP_OK) {
        profile->path = job.recordings.items->main->path;
        status = draft_process(&job, options, &reading, draft, err);
    }
    wp_reading_free(&reading);
    wp_job_free(&job);
    return status;
}

wp_status wp_pack_draft(struct wp_digest_draft *draft, const struct wp_profile *profile,
                        struct wp_buffer *digest, struct wp_error *err)
{
    WP_TRY(wp_pack_block(wp_buffer_span(&draft->head), digest, err));
    if (!draft->has_kernels)
        return WP_OK;
    draft->stream.profile = profile;
    WP_TRY(wp_write_roles(&draft->stream, err));
    return wp_pack_block(wp_buffer_span(&draft->skeleton), digest, err);
}

void wp_digest_draft_free(struct wp_digest_draft *draft)
{
    wp_buffer_free(&draft->head);
    wp_buffer_free(&draft->skeleton);
    wp_digest_stream_free(&draft->stream);
}
