/* What a caller wants read of a profile, and how. */
#ifndef WP_READ_SINK_OPTIONS_H
#define WP_READ_SINK_OPTIONS_H

#include "base/host_cpu.h"
#include "base/io/progress.h"
#include "model/profile.h"
#include "read/sink/narrowing_facts.h"
#include "read/sink/tasks.h"

enum wp_join {
    WP_JOIN_AS_RECORDED, /* as the profile's own configuration says; else by grid */
    WP_JOIN_BY_GRID,     /* on rank, GPU, kernel, grid and occurrence */
    WP_JOIN_BY_KERNEL,   /* on rank, GPU, kernel and occurrence */
};

enum wp_sample_request {
    WP_WANTS_NO_SAMPLES,
    WP_WANTS_SAMPLES_TOO,
    /* Reads only the sampled run. Samples that have no dispatch go to an unknown kernel. */
    WP_WANTS_ONLY_SAMPLES,
};

struct wp_read_options {
    struct wp_host_cpu cpu;
    const struct wp_hardware *hardware; /* must outlive the profile */
    const struct wp_intern *counters;   /* the keys of the counters to load; NULL for none */
    bool wants_activity; /* calls, copies and scopes; without this they may be left out */
    enum wp_sample_request samples;
    bool wants_thread_traces;
    bool keeps_sampled_dispatches; /* keeps their samples apart, for filters on single dispatches */
    wp_attribute_request attributes; /* the attributes to keep, and the dimensions of launches */
    wp_strings name_files;           /* the user's, which may tell the sizes of steps */
    /* For a capture: each launch call that names its kernel is a dispatch, and nothing else is. */
    bool takes_launches_for_kernels;

    bool check_system;
    const char *system_corrections; /* "key:value,..." or NULL */
    enum wp_join join;
    uint32_t roofs_device;            /* WP_NONE for the first in the file */
    struct wp_progress *progress;     /* or NULL */
    struct wp_narrowing_facts *facts; /* or NULL */
    wp_strings binaries;              /* their kernels' resources replace the recorded ones */
    /* With this, a job of plain traces is read through digests. Else it is NULL. */
    const struct wp_task_runner *task_runner;

    /* Only read/read_filtered.h sets these. */
    struct wp_rank_choice *rank_choice; /* or NULL */
    struct wp_sieves *sieves;           /* or NULL */
    bool is_survey;
    uint64_t least_sifted_bytes; /* smaller jobs are read whole */
    wp_strings chosen_ranks;     /* as typed; kernels are numbered by their time in these */

    /* For checking what a collector wrote. Each may be NULL. */
    const char *only_run;             /* of a profile that waveprof collected */
    struct wp_intern *recorded_names; /* gets the kernels' names as the files have them */
};

#endif
