/* One run of the program as its file has it, before the runs are joined. */
#ifndef WP_READ_PASS_H
#define WP_READ_PASS_H

#include "read/read.h"
#include "read/workload.h"

enum {
    WP_MAX_PASSES = 1000
};

/* One dispatch. What was not recorded is as in the model. */
struct wp_record {
    uint64_t id;
    int64_t start_ns;
    double duration_ns;
    uint32_t launch; /* in the profile's table */
    uint32_t gpu, stream;
    uint32_t process; /* a hash: it only tells processes apart */
};

struct wp_pass_counter {
    const char *name;
    uint32_t column; /* in the store; WP_NONE if nobody asked for it */
};

struct wp_raw_pass {
    const char *name;
    enum wp_file_role role;
    bool has_gpus, has_grids, has_times;
    bool has_rounded_times; /* as a spreadsheet leaves them */
    struct wp_record *records;
    size_t record_count;
    const struct wp_pass_counter *counters;
    size_t counter_count;
    size_t values_per_record;      /* wanted or not */
    struct wp_counter_store store; /* a row for each record */
};

typedef WP_ARRAY(struct wp_raw_pass) wp_raw_passes;

/* What reading one rank works with. */
struct wp_reading {
    const struct wp_read_options *options;
    struct wp_profile *profile;
    struct wp_arena scratch; /* lasts until the rank is joined */
    wp_raw_passes passes;
    const char *note_prefix; /* names the rank, if there are several */
    bool has_long_files;
};

/* Turns the failure to read a file that only adds to a profile into a note. */
wp_status wp_leave_out(wp_status status, struct wp_profile *profile, struct wp_error *err);

/* Reads a workload's tables into `reading->passes`, all cores working across all files. */
wp_status wp_read_passes(struct wp_reading *reading, const struct wp_workload *workload,
                         struct wp_error *err);

/* Mends records that are one launch but do not look it: renumbered GPUs, shortened names. */
wp_status wp_reconcile_passes(struct wp_reading *reading, struct wp_error *err);

/* Adds the dispatches of all passes to the profile, each once, and hands it their stores. */
wp_status wp_join_passes(struct wp_reading *reading, uint32_t rank, bool by_grid,
                         struct wp_error *err);

#endif
