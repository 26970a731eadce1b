/*
 * A recording is the files that one process left in one run. A job is all the recordings that make
 * one profile, each with its process and its pass.
 */
#ifndef WP_READ_LAYOUTS_RECORDINGS_H
#define WP_READ_LAYOUTS_RECORDINGS_H

#include "read/formats/thread_trace/files.h"
#include "store/manifest.h"

struct wp_recording {
    const char *directory;
    const char *stem; /* what the names of its files have in common */
    const char *top;  /* the directory that the user named, or NULL */
    WP_ARRAY(struct wp_file *) files;
    size_t part;          /* which process of a file that holds several */
    struct wp_file *main; /* the file of the best class that has kernels, if any has */

    uint64_t pass;     /* equal for the recordings of one run of the job; 0 for a plain trace */
    uint64_t counters; /* a hash of the set of counters; 0 for none */
    bool is_in_pass_directory;
    bool has_trace_ids; /* its dispatches are known to have the same ids as in the trace */
    uint32_t process;   /* equal for the recordings that one process left, one in each pass */
    uint32_t rank;      /* as the file, its path or a manifest states it; or WP_NONE */
    const char *host;   /* as the path tells; or NULL */
};

/* What is known of a job before its files are read. */
struct wp_job_traits {
    bool is_declared; /* the user named several paths, and so said that they belong together */
    bool
        is_collected; /* waveprof recorded it, so it is one run, and its ranks keep their numbers */
    bool may_be_runs; /* the names do not settle that these are ranks; their times must */
    bool has_own_system;       /* the description of the machine is not taken from its processes */
    uint32_t first_spare_rank; /* for a process of a collected job that has no rank of its own */
};

/*
 * Set `profile`, which gets the notes and owns the text, and leave the rest 0. Three steps group
 * files into a job:
 *   1. find_recordings.h gathers the files of each process.
 *   2. arrange_recordings.h gives the recordings their processes and passes. Where a manifest says
 *      what belongs together, collected.h does so instead.
 *   3. agreement.h and grouping_checks.h test the result against what the files hold.
 * Which processes are ranks is settled only once they are read, by processes/ranks.h.
 */
struct wp_job {
    struct wp_profile *profile;
    WP_ARRAY(struct wp_file *) files; /* all that were looked at, in a recording or not */
    WP_ARRAY(struct wp_recording) recordings;
    WP_ARRAY(struct wp_file *) captures;  /* as capture_files.h finds them */
    struct wp_trace_files *thread_traces; /* gets those that are found; or NULL */
    struct wp_job_traits traits;
    bool has_all_captures; /* none need be looked for */
    /* Of files whose names differ only in digits, the search may open just the first. */
    bool presumes, has_presumed;
    bool has_unread_ranks; /* a choice of ranks has dropped their recordings */
    bool is_sampled;       /* only a subset of the launches was meant to be counted */

    /* A process that is read into a digest needs these to be judged as in the whole job. */
    const char *directory;              /* the only path, which may have roofs; or NULL */
    struct wp_manifest_fact *gpu_facts; /* of a collected job */
    size_t gpu_fact_count;
    bool is_of_model; /* some process is known to have operators */
};

void wp_job_free(struct wp_job *job);

/* Tells whether a file of this kind and name can have kernels. */
bool wp_has_kernels(const struct wp_file *file);

/* Two hosts that are not known count as the same. */
static inline bool wp_is_same_host(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Notes that so many processes were left out, as they launched nothing. */
wp_status wp_note_idle_processes(struct wp_profile *profile, size_t count, struct wp_error *err);

/*
 * Returns words such as "ranks 3, 5-7 have none", for the numbers below `expected` that
 * are not among those given. It sorts them. The arena remembers a failure.
 */
const char *wp_absent_ranks(uint32_t *numbers, size_t count, uint64_t expected,
                            struct wp_arena *arena);

/* Fails with the message that `path` holds these separate runs. */
wp_status wp_fail_unrelated(const char *path, const struct wp_recording *recordings, size_t count,
                            struct wp_error *err);

#endif
