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

/* Returns a set of enum wp_narrowing_fact. */
static unsigned facts_of(const struct wp_job *job, const struct wp_read_options *options)
{
    uint64_t bytes = 0;
    bool is_siftable = true;
    bool has_only_counters = true;
    bool has_several = false;
    for (size_t i = 0; i < job->recordings.count; i++) {
        const struct wp_recording *recording = &job->recordings.items[i];
        uint64_t own = is_siftable ? siftable_bytes(recording) : 0;
        /* Passes are joined by counting launches, which takes all of them. */
        bool is_further_pass = i > 0 && recording->process == recording[-1].process;
        is_siftable = own > 0 && !is_further_pass;
        has_only_counters &= recording->main->counters != 0;
        has_several |= i > 0 && !is_further_pass;
        bytes += own;
    }
    /* Digests are made of one rank at a time. */
    has_several &= !options->task_runner || !is_siftable || has_only_counters;
    return (is_siftable ? WP_CAN_BE_SIFTED : 0U) |
           (bytes < options->least_sifted_bytes ? WP_IS_TOO_SMALL_TO_SIFT : 0U) |
           (has_only_counters ? WP_HAS_ONLY_COUNTERS : 0U) |
           (has_several ? WP_HOLDS_SEVERAL_RANKS : 0U);
}

wp_status wp_narrow_job(struct wp_job *job, const struct wp_read_options *options,
                        struct wp_error *err)
{
    WP_TRY(wp_choose_ranks(job, options->rank_choice, err));
    struct wp_sieves *sieves = options->sieves;
    unsigned facts = facts_of(job, options);
    wp_add_narrowing_facts(options->facts, facts);
    if (sieves && !sieves->has_surveyed)
        sieves->is_on = facts & WP_CAN_BE_SIFTED && !(facts & WP_IS_TOO_SMALL_TO_SIFT);
    /* A small job is read only once, and then for all that the caller wants. */
    if (sieves && !sieves->has_surveyed && sieves->is_on != options->is_survey)
        return wp_fail(err, WP_ERR_ENOUGH, "%s is to be surveyed first", job->profile->path);
    return WP_OK;
}
