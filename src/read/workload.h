/* Workload directories, as Omniperf and rocprof-compute leave them: which file is what. */
#ifndef WP_READ_WORKLOAD_H
#define WP_READ_WORKLOAD_H

#include "model/profile.h"

/* In the order in which passes are believed. */
enum wp_file_role {
    WP_FILE_MERGED,     /* pmc_perf.csv, or a file that the user named: may hold many passes */
    WP_FILE_PASS,       /* pmc_perf_3.csv, results_pmc_perf_3.csv.gz */
    WP_FILE_LEVEL,      /* SQ_LEVEL_WAVES.csv */
    WP_FILE_TIMESTAMPS, /* a run without counters */
};

struct wp_pass_file {
    const char *path, *name;
    enum wp_file_role role;
    const char *level; /* the level counter that the file is named after, or NULL */
};

/* The files of one rank. A path is NULL where there is no such file. */
struct wp_workload {
    const char *directory;
    struct wp_rank rank;
    const char *sysinfo, *roofline, *config, *perfmon;
    struct wp_pass_file *passes; /* sorted by role */
    size_t pass_count;
};

typedef WP_ARRAY(struct wp_workload) wp_workloads;

/* Appends at least one workload. Their text lives in the arena. */
wp_status wp_find_workloads(const char *const *paths, size_t path_count, struct wp_arena *arena,
                            wp_workloads *workloads, struct wp_error *err);

#endif
