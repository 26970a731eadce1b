#include "read/digests/suitability.h"

#include <stdlib.h>

#include "base/id_map.h"
#include "model/filter.h"

static bool is_plain_recording(const struct wp_recording *recording)
{
    for (size_t f = 0; f < recording->files.count; f++) {
        const struct wp_file *file = recording->files.items[f];
        if (file->pipe || file->reader->format_class == WP_CLASS_SAMPLES)
            return false;
    }
    return recording->counters == 0 && recording->main->reader->format_class != WP_CLASS_SUMMARY;
}

static bool has_plain_recordings(const struct wp_job *job)
{
    const struct wp_recording *recordings = job->recordings.items;
    for (size_t r = 0; r < job->recordings.count; r++)
        if (!is_plain_recording(&recordings[r]) ||
            (r > 0 && recordings[r].process == recordings[r - 1].process))
            return false;
    return !job->thread_traces || !wp_has_trace_files(job->thread_traces);
}

/* Of rocprof's files, only reading tells whether the process has launched anything. */
static bool surely_has_kernels(const struct wp_file *file)
{
    return wp_has_kernels(file) && (file->reader->traits & WP_MAY_BE_IDLE ||
                                    file->reader->format_class == WP_CLASS_CHROME_JSON);
}

/* It takes two ranks, and none may be made of several processes. */
static wp_status check_ranks(const struct wp_job *job, struct wp_id_map *working, bool *suits,
                             struct wp_error *err)
{
    const struct wp_recording *first = NULL;
    for (size_t r = 0; r < job->recordings.count; r++) {
        const struct wp_recording *own = &job->recordings.items[r];
        if (own->main->is_idle)
            continue;
        *suits |= first && (own->rank != first->rank || own->rank == WP_NONE);
        first = first ? first : own;
        if (own->rank == WP_NONE || !surely_has_kernels(own->main))
            continue;
        if (wp_id_map_find(working, own->rank) != WP_NONE) {
            *suits = false;
            return WP_OK;
        }
        WP_TRY_ALLOC(wp_id_map_add(working, own->rank, 0), err);
    }
    return WP_OK;
}

/* The sums of ranks that were read cannot be taken out again. A wrong filter fails later. */
static wp_status check_choice(const struct wp_job *job, const wp_strings *chosen, bool *suits,
                              struct wp_error *err)
{
    wp_interval_set wanted = {0};
    wp_status status = wp_parse_intervals(chosen, &wanted, err);
    for (size_t r = 0; status == WP_OK && r < job->recordings.count; r++) {
        const struct wp_recording *own = &job->recordings.items[r];
        uint64_t number = own->rank == WP_NONE ? r : own->rank;
        *suits &= own->main->is_idle ||
                  wp_interval_set_meets(&wanted, (struct wp_interval){number, number});
    }
    free(wanted.items);
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

wp_status wp_suits_digests(const struct wp_job *job, const struct wp_read_options *options,
                           bool *suits, struct wp_error *err)
{
    *suits = false;
    if (!options->task_runner || !has_plain_recordings(job))
        return WP_OK;
    struct wp_id_map working = {0};
    wp_status status = check_ranks(job, &working, suits, err);
    wp_id_map_free(&working);
    if (status != WP_OK || !*suits || options->chosen_ranks.count == 0 ||
        options->task_runner->keeps_ranks_apart)
        return status;
    return check_choice(job, &options->chosen_ranks, suits, err);
}
