/*
 * The manifest: the file in which a directory that waveprof collected describes itself.
 * docs/profile-directory.md is the format, and every later release must read what this one writes.
 */
#ifndef WP_STORE_MANIFEST_H
#define WP_STORE_MANIFEST_H

#include <stdint.h>

#include "base/array.h"
#include "base/buffer.h"

#define WP_MANIFEST_NAME "waveprof.json"
#define WP_RANK_PREFIX "rank_"

enum {
    WP_MANIFEST_VERSION = 2
};

enum wp_run_kind {
    WP_RUN_TRACE,
    WP_RUN_COUNTERS,
    WP_RUN_PC_SAMPLES,
    WP_RUN_THREAD_TRACE,
    WP_RUN_OF_LATER_KIND, /* one that a later release added */
};

enum wp_run_state {
    WP_RUN_PLANNED,
    WP_RUN_STARTED, /* and its end was never recorded */
    WP_RUN_DONE,
    WP_RUN_FAILED,
    WP_RUN_INTERRUPTED,
    WP_RUN_TIMED_OUT,
    WP_RUN_IN_LATER_STATE, /* one that a later release added */
};

/* In the structs below, any text may be NULL and any number NaN. Their arrays live in an arena. */

/* One run of the program. Its name is that of its directory. */
struct wp_run {
    const char *name;
    int kind, state;              /* an enum wp_run_kind and an enum wp_run_state */
    wp_strings counters, missing; /* the counters asked for, and the ones that did not arrive */
    const char *level;            /* the counter that SQ_ACCUM_PREV_HIRES adds up */
    const char *subset;           /* which launches were to be counted; NULL for all */
    bool rotates;                 /* each launch got one of several groups of counters */
    bool has_trace_ids;           /* its launches were found to have the same ids as in the trace */
    double exit_status, seconds;
    const char *problem; /* a sentence */
    wp_strings files;    /* relative to the profile's directory */
};

/* A file of the program or of its data, and a stamp that changes when the file does. */
struct wp_fingerprint {
    const char *path, *stamp;
};

typedef WP_ARRAY(struct wp_fingerprint) wp_fingerprints;

struct wp_manifest_fact {
    const char *key, *value;
};

/* The options that decide what is counted. */
struct wp_counter_request {
    const char *set;
    wp_strings blocks, counters, kernels, kernel_patterns, dispatches;
    double device, cover_percent, launches;
    bool omits_roofline;
};

/* The stretch of a program's time that is recorded. With no number given, that is all of it. */
struct wp_window {
    double delay_seconds, duration_seconds;
    double pid;        /* of the running process that is attached to */
    bool ends_program; /* once the duration is over */
};

struct wp_manifest {
    const char *waveprof_version, *started, *host, *directory;
    /* The secrets in these two are masked, except in version 1. */
    wp_strings command;
    const char *launcher;
    const char *command_digest; /* of both as they were typed; NULL if nothing is masked */
    const char *collector, *collector_version, *rocm_version;

    /* For a job whose ranks each ran waveprof. */
    const char *job;
    double rank, rank_count, ranks_ended;

    struct wp_counter_request counter_request;
    struct wp_window window;
    wp_strings devices;
    WP_ARRAY(struct wp_manifest_fact) gpu;
    wp_fingerprints program_files;
    wp_fingerprints named_files; /* on the command line, less those that the program wrote to */
    WP_ARRAY(struct wp_run) runs;
    wp_strings additions; /* the names of files that waveprof has put beside the manifest */
};

/* Returns a manifest in which nothing is given. */
struct wp_manifest wp_empty_manifest(void);
struct wp_run wp_planned_run(const char *name, enum wp_run_kind kind);
/* Returns NULL if the manifest has no run of this name. */
const struct wp_run *wp_find_run(const struct wp_manifest *manifest, const char *name);
/* Says how a run ended, as in "pass_2 was interrupted". */
const char *wp_run_ending(const struct wp_run *run, struct wp_arena *arena);

bool wp_has_window(const struct wp_window *window);

/* Whether the profile's files lie in a directory for each rank. */
bool wp_has_rank_directories(const struct wp_manifest *manifest);
/* Whether the name is like rank_3. If so, gives the number. */
bool wp_is_rank_directory(const char *name, uint32_t *rank);

bool wp_has_manifest(const char *directory);
wp_status wp_read_manifest(const char *directory, struct wp_arena *arena,
                           struct wp_manifest *manifest, struct wp_error *err);
/* Appends the text of the file. */
void wp_add_manifest(struct wp_buffer *out, const struct wp_manifest *manifest);

#endif
