#include "read/job.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "read/processes/merge.h"
#include "read/processes/reading.h"
#include "read/read_processes.h"
#include "read/replays/join_captures.h"

/* The recordings of one process, or of one file with several. */
struct part {
    struct wp_process_recordings recordings;
    struct wp_intern recorded_names;
};

struct parts {
    const struct wp_job *job;
    const struct wp_read_options *options;
    WP_ARRAY(struct part) list;
    struct wp_reading *readings; /* numbered like the parts */
    bool has_company;            /* the job has more parts than these */
};

static wp_status read_part(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct parts *parts = user_data;
    struct part *part = &parts->list.items[index];
    (void)worker;
    const struct wp_file *main_file = part->recordings.items->main;
    struct wp_read_state state = {
        .options = parts->options,
        .counters = parts->options->counters,
        .threads = WP_MAX(parts->options->cpu.threads / parts->list.count, 1),
        .is_alone = parts->list.count == 1 && !parts->has_company,
        .is_collected = parts->job->traits.is_collected,
        .is_sampled = parts->job->is_sampled,
        .wants_activity = parts->options->wants_activity,
        .takes_first_times = main_file->is_named && main_file->reader->traits & WP_IS_PLAIN_TABLE};
    WP_TRY(wp_profile_new(&state.profile, err));
    wp_status status = wp_read_processes(&state, part->recordings, &parts->readings[index], err);
    part->recorded_names = state.recorded_names;
    state.recorded_names = (struct wp_intern){0};
    wp_read_state_free(&state);
    return status;
}

wp_status wp_read_process_of_job(const struct wp_job *job, const struct wp_read_options *options,
                                 struct wp_reading *reading, struct wp_error *err)
{
    struct part part = {.recordings = {job->recordings.items, 1}};
    struct parts parts = {job, options, {&part, 1, 1}, reading, .has_company = true};
    wp_status status = read_part(&parts, 0, 0, err);
    wp_intern_free(&part.recorded_names);
    return status;
}

uint64_t wp_expect_recording(const struct wp_recording *recording,
                             const struct wp_read_options *options)
{
    uint64_t bytes = 0;
    for (size_t f = 0; f < recording->files.count; f++) {
        const struct wp_file *file = recording->files.items[f];
        if (file->reader->format_class == recording->main->reader->format_class &&
            (options->wants_activity || file->reader->traits & WP_HAS_KERNELS))
            bytes += wp_file_size(file->path);
    }
    wp_progress_expect(options->progress, bytes);
    return bytes;
}

/* Makes a part for each process, and tells the progress display how much there is to read. */
static wp_status list_parts(struct parts *parts, struct wp_error *err)
{
    const struct wp_job *job = parts->job;
    for (size_t i = 0; i < job->recordings.count; i++) {
        const struct wp_recording *recording = &job->recordings.items[i];
        if (i == 0 || recording->process != recording[-1].process)
            WP_TRY_ALLOC(WP_PUSH(&parts->list, (struct part){.recordings = {recording, 0}}), err);
        parts->list.items[parts->list.count - 1].recordings.count++;
        (void)wp_expect_recording(recording, parts->options);
    }
    parts->readings = WP_NEW(&job->profile->arena, struct wp_reading, parts->list.count);
    WP_TRY_ALLOC(parts->readings, err);
    return WP_OK;
}

static wp_status hand_out_names(const struct parts *parts, struct wp_intern *names,
                                struct wp_error *err)
{
    for (const struct part *part = parts->list.items; part < parts->list.items + parts->list.count;
         part++)
        for (size_t i = 0; i < part->recorded_names.keys.count; i++)
            WP_TRY_ALLOC(wp_intern_add(names, part->recorded_names.keys.items[i]) != WP_NONE, err);
    return WP_OK;
}

wp_status wp_read_job(struct wp_job *job, const struct wp_read_options *options,
                      struct wp_error *err)
{
    struct parts parts = {.job = job, .options = options};
    wp_status status = list_parts(&parts, err);
    if (status == WP_OK)
        status = wp_parallel_for(options->cpu.threads, parts.list.count, read_part, &parts, err);
    if (status == WP_OK)
        status = wp_join_captures(job, options, parts.readings, parts.list.count, err);
    if (status == WP_OK)
        status =
            wp_merge_readings(parts.readings, parts.list.count, job->traits, job->profile, err);
    if (status == WP_OK && options->recorded_names)
        status = hand_out_names(&parts, options->recorded_names, err);
    for (size_t i = 0; parts.readings && i < parts.list.count; i++) {
        wp_reading_free(&parts.readings[i]);
        wp_intern_free(&parts.list.items[i].recorded_names);
    }
    free(parts.list.items);
    return status;
}
