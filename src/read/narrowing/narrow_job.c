#include "read/narrowing/narrow_job.h"

#include "base/io/directory.h"
#include "read/narrowing/chosen_ranks.h"
#include "read/sink/sieve.h"

enum {
    USUAL_COMPRESSION = 10
};

/* XLA's files are read into memory in one piece, and summaries have no events. */
static bool can_be_sifted(const struct wp_reader *reader)
{
    return reader->format_class < WP_CLASS_SUMMARY && !(reader->traits & WP_PER_HOST);
}

/* Returns about how many bytes there are to parse; 0 if they cannot be sifted. */
static uint64_t siftable_bytes(const struct wp_recording *recording)
{
    const struct wp_file *main = recording->main;
    enum wp_format_class format_class = main->reader->format_class;
    if (!can_be_sifted(main->reader) || (main->counters != 0 && format_class != WP_CLASS_TABLES))
        return 0;
    uint64_t bytes = 1;
    size_t with_kernels = 0;
    for (size_t f = 0; f < recording->files.count; f++) {
        const struct wp_file *file = recording->files.items[f];
        if (file->pipe || file->reader->format_class == WP_CLASS_SAMPLES)
            return 0;
        if (file->reader->format_class != format_class)
            continue;
        with_kernels += wp_has_kernels(file) ? 1 : 0;
        bytes += wp_file_size(file->path) * (file->is_packed ? USUAL_COMPRESSION : 1);
    }
    return with_kernels > 1 && format_class == WP_CLASS_TABLES ? 0 : bytes;
}

static bool is_worth_sifting(const struct wp_job *job, uint64_t least_bytes)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < job->recordings.count; i++) {
        const struct wp_recording *recording = &job->recordings.items[i];
        uint64_t own = siftable_bytes(recording);
        /* Passes are joined by counting launches, which takes all of them. */
        if (own == 0 || (i > 0 && recording->process == recording[-1].process))
            return false;
        bytes += own;
    }
    return bytes >= least_bytes;
}

wp_status wp_narrow_job(struct wp_job *job, const struct wp_read_options *options,
                        struct wp_error *err)
{
    WP_TRY(wp_choose_ranks(job, options->rank_choice, err));
    struct wp_sieves *sieves = options->sieves;
    if (sieves && !sieves->has_surveyed)
        sieves->is_on = is_worth_sifting(job, sieves->least_bytes);
    /* A small job is read only once, and then for all that the caller wants. */
    if (sieves && !sieves->has_surveyed && sieves->is_on != options->is_survey)
        return wp_fail(err, WP_ERR_ENOUGH, "%s is to be surveyed first", job->profile->path);
    return WP_OK;
}
