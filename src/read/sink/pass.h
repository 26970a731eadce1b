/* One run of the program as its file has it, before the runs are joined. */
#ifndef WP_READ_SINK_PASS_H
#define WP_READ_SINK_PASS_H

#include <assert.h>

#include "base/io/source.h"
#include "model/profile.h"
#include "read/sink/process_table.h"

/* The role of a pass. Where passes disagree, the one with the earlier role is believed. */
enum wp_file_role {
    WP_FILE_TRACE,      /* a kernel trace, which the other passes only add counters to */
    WP_FILE_MERGED,     /* pmc_perf.csv, or a file that the user named: may hold many passes */
    WP_FILE_PASS,       /* pmc_perf_3.csv, results_pmc_perf_3.csv.gz */
    WP_FILE_LEVEL,      /* SQ_LEVEL_WAVES.csv */
    WP_FILE_TIMESTAMPS, /* a workload's run without counters */
};

struct wp_pass_file {
    const char *path, *name;
    enum wp_file_role role;
    const char *level;       /* the level counter that the file is named after, or NULL */
    const char *twin;        /* a file beside it that is named alike but for compression; or NULL */
    struct wp_source **pipe; /* the open source, if the file cannot be opened again; or NULL */
};

enum {
    WP_MAX_PASSES = 1000
};

/* One dispatch as a reader found it. What was not recorded is marked as in wp_dispatches. */
struct wp_record {
    uint64_t id, correlation;
    int64_t start_ns;
    double duration_ns;
    uint64_t site; /* among the sites of the thread that read it */
};

/* A launch config with its GPU, stream and process. Many records share one. */
struct wp_site {
    struct wp_launch_config config; /* its kernel is among the names of the thread that read it */
    uint32_t gpu, stream;
    uint64_t process; /* among those of the thread that read it, or WP_UNKNOWN_PROCESS */
};

_Static_assert(sizeof(struct wp_record) == 40 && sizeof(struct wp_site) == 80,
               "structs that are compared as bytes must have no padding");

/* A site in the profile's numbers. */
struct wp_site_numbers {
    uint32_t config, queue;
    uint32_t process; /* in the table of the reading */
};

struct wp_pass_counter {
    const char *name;
    uint32_t column; /* in the store; WP_NONE if nobody asked for it */
};

/*
 * What a reader saw of all records while it had them in the cache, which spares later checks a look
 * at each. It stays true of any part of them. Starts out as {0}, which says nothing.
 */
struct wp_bounds_of_records {
    bool are_known; /* there are records, and each came with a time */
    bool ids_rise;
    double longest_ns;
    int64_t overlap_ns; /* the most that one starts before an earlier one ends, on any queue */
};

struct wp_raw_pass {
    const char *name;
    enum wp_file_role role;
    bool has_gpus, has_grids, has_times;
    bool has_own_ids;       /* the file has dispatch ids; otherwise they are made up */
    bool has_trace_ids;     /* its ids are the first pass's, and a row with none is left out */
    bool has_rounded_times; /* as a spreadsheet leaves them */
    /* What its file calls its process, if it was split off from others; else NULL. */
    const struct wp_process_tag *process;
    struct wp_dispatches records;
    struct wp_bounds_of_records bounds;
    const struct wp_pass_counter *counters;
    size_t counter_count;
    size_t values_per_record;      /* whether or not they were loaded */
    struct wp_counter_store store; /* a row for each record */
};

void wp_raw_pass_free(struct wp_raw_pass *pass);

/* The values of one counter, by dispatch. NaN where there is none. */
struct wp_counter_column {
    double *items;
    size_t count, capacity;
};

/* A pass that is being filled from batches. */
struct wp_open_pass {
    struct wp_dispatches records;
    struct wp_intern counter_names;
    WP_ARRAY(struct wp_counter_column) columns;
    size_t untimed; /* calls, copies and scopes that were left out for want of a time */
};

void wp_open_pass_free(struct wp_open_pass *pass);

/* Numbers dispatches from 1 in the order of their starts, for a format that has no ids. */
wp_status wp_number_by_start(struct wp_dispatches *records, struct wp_error *err);

/* Appends a dispatch, which wp_dispatches_reserve must have made space for. */
static inline void wp_put_record(struct wp_dispatches *all, const struct wp_record *record,
                                 struct wp_site_numbers site)
{
    assert(all->count < all->capacity);
    size_t at = all->count++;
    all->id[at] = record->id;
    all->config[at] = site.config;
    all->queue[at] = site.queue;
    all->start_ns[at] = record->start_ns;
    all->duration_ns[at] = record->duration_ns;
    if (all->correlation)
        all->correlation[at] = record->correlation;
    if (all->process)
        all->process[at] = site.process;
}

#endif
