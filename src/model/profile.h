/* One profile, whatever files it came from. Readers fill it; the layers above only read it. */
#ifndef WP_MODEL_PROFILE_H
#define WP_MODEL_PROFILE_H

#include <math.h>

#include "base/intern.h"
#include "gpu/kernel_code.h"
#include "gpu/system.h"
#include "model/activity.h"
#include "model/attributes.h"
#include "model/code/thread_trace.h"
#include "model/counters/counter_store.h"
#include "model/digests.h"
#include "model/notes.h"
#include "model/pc_samples.h"
#include "model/step_marker.h"
#include "model/work_class.h"

enum {
    WP_MAX_KERNEL_NAME = 1 << 20
};

#define WP_NO_GRID UINT64_MAX

/* The x and y of a launch's sizes, from which z follows. Each pair is 0 where it is not known. */
struct wp_dimensions {
    uint32_t grid[2], workgroup[2];
};

/* What a dispatch launched. Many dispatches share one. A value that was not recorded is WP_NONE. */
struct wp_launch_config {
    uint64_t grid; /* work-items, or WP_NO_GRID */
    uint32_t kernel;
    uint32_t workgroup;
    uint32_t lds_bytes, scratch_bytes;
    uint32_t vgprs, agprs, sgprs;
    uint32_t wave_size;
    struct wp_dimensions dimensions; /* only if the profile was read with WP_REQUEST_DIMENSIONS */
    /*
     * Tells loaded copies of a kernel apart; or 0. rocprofv3's is read only with
     * WP_REQUEST_KERNEL_IDS. In a profile with `kernel_versions` it is the place there, from 1.
     */
    uint64_t kernel_id;
};

#define WP_UNKNOWN_LAUNCH_CONFIG                         \
    ((struct wp_launch_config){.grid = WP_NO_GRID,       \
                               .workgroup = WP_NONE,     \
                               .lds_bytes = WP_NONE,     \
                               .scratch_bytes = WP_NONE, \
                               .vgprs = WP_NONE,         \
                               .agprs = WP_NONE,         \
                               .sgprs = WP_NONE,         \
                               .wave_size = WP_NONE})

/* Returns what can be compared of a grid: rocprofv3's tables of counters keep only 32 bits of it.
 */
static inline uint64_t wp_comparable_grid(const struct wp_launch_config *launch)
{
    return launch->grid == WP_NO_GRID ? WP_NO_GRID : (uint32_t)launch->grid;
}

/* Where a dispatch or a copy ran. Many share one. A value that was not recorded is WP_NONE. */
struct wp_queue {
    uint32_t rank, gpu, stream;
};

_Static_assert(sizeof(struct wp_launch_config) == 64 && sizeof(struct wp_queue) == 12,
               "interned structs must have no padding");

/* A run of consecutive items of an array. */
struct wp_slice {
    size_t first, count;
};

/* When each process of a rank but the first began its work on a GPU, in rising order. */
struct wp_later_processes {
    const int64_t *starts_ns;
    size_t count;
};

/*
 * One process of a parallel job, or several that followed each other. Each rank has a clock of its
 * own.
 */
struct wp_rank {
    uint32_t number;
    const char *name;
    const char *host; /* NULL if not known */
    /* Its times are those of one run without counters, which would have serialised it. */
    bool has_timeline;
    bool may_lack_work; /* a note on its own files says that they end early, or have lost records */
    struct wp_slice dispatches, copies, unrecorded_intervals;
    struct wp_later_processes later_processes; /* the pause before each is no wall time */
};

/* The counters of one run of the program on one rank, whose dispatches are consecutive. */
struct wp_pass {
    const char *name;
    size_t first_dispatch, dispatch_count;
    /* Each dispatch's row in the store, or WP_NONE. NULL if the rows are 0, 1, ... */
    const uint32_t *rows;
    struct wp_counter_store store;
};

/* Where the values of a counter are stored. */
struct wp_counter_source {
    uint32_t pass, column;
    struct wp_counter_source *next; /* where to look for the dispatches that this one lacks */
};

struct wp_counter {
    const char *name;                       /* as first recorded */
    struct wp_counter_source *first, *last; /* NULL if nobody asked for its values */
};

/* NAME[n] with a higher n is an ordinary name. The limit bounds the rows of a table and the depth
 * of a sum. */
enum {
    WP_MAX_INSTANCES = 4096
};

/* The counters NAME[0], NAME[1], ... whose values were read; WP_NONE where there is a gap. */
struct wp_instances {
    uint32_t *items;
    size_t count, capacity;
};

/* A measured ceiling of the roofline. */
struct wp_roof {
    const char *name;
    double value;
};

/* The description of one GPU that kernels ran on. */
struct wp_used_gpu {
    uint32_t rank, gpu;
    struct wp_system system;
};

/* The facts that an export keeps of each used GPU, in their order. The rest follows from them. */
enum {
    WP_MODEL_FACTS = 3
};
extern const char *const wp_model_facts[WP_MODEL_FACTS];
#define WP_NO_MODEL_FACT "-" /* as for the target of a CPU */

struct wp_profile {
    struct wp_arena arena;
    const char *path;
    const char *format;         /* in words */
    bool is_workload;           /* made to feed all metrics, and not with a few counters or none */
    bool counts_vgprs_in_fours; /* as rocprof did before ROCm 5.3, whatever their granule */
    bool has_static_lds_only;   /* as in the CSV files that rocprofv3 writes itself */
    bool may_swap_sizes;        /* grid and workgroup, as some builds of PyTorch for ROCm do */
    uint32_t gpus_of_host;      /* the highest count that any process saw; 0 if not recorded */
    const uint32_t *gpu_ids;    /* the id that dispatches have for each of those GPUs; or NULL */
    struct wp_system system;
    WP_ARRAY(struct wp_used_gpu) used_gpus; /* empty if all are of one model */
    /*
     * For each queue and each kernel: whether selected dispatches ran on another model of GPU than
     * `system` describes. NULL if none did.
     */
    const bool *is_other_queue, *is_other_kernel;
    double l2_scale; /* the L2's channels, over those that the profiler read */
    WP_ARRAY(struct wp_roof) roofs;
    WP_ARRAY(struct wp_rank) ranks; /* at least one, by rising number */

    struct wp_intern kernels;                     /* whole names */
    uint32_t *kernel_order;                       /* each kernel's index by falling total time */
    uint8_t *kernel_kinds;                        /* each an enum wp_kernel_kind */
    const uint8_t *kernel_classes;                /* see wp_class_of_kernel */
    const struct wp_kernel_code *kernel_codes;    /* see wp_code_of */
    const struct wp_code_file *code_files;        /* for each kernel; NULL if none is known */
    const struct wp_kernel_code *kernel_versions; /* see wp_code_of_launch; or NULL */
    WP_ARRAY(struct wp_kept_kernel) kept_kernels; /* those of one file stand together */
    struct wp_intern launch_configs;
    struct wp_intern queues;
    struct wp_dispatches dispatches;
    size_t dropped_dispatches; /* that the filters made it needless to keep */
    /* For each rank, the time in which none of its events was dropped. NULL for all time. */
    const struct wp_stretch *kept_times;
    /* With those, for each rank the GPU events that no call's `work_of_step` counts. */
    const size_t *uncounted_work;
    bool is_survey;   /* it has only landmarks, so what its steps launched is not known */
    bool lacks_steps; /* too little was kept to number and time them */
    struct wp_activity activity;
    /* For each name of the activity; NULL if none marks a step. */
    const struct wp_step_marker *markers;
    /* For each name, that of its group of numbered ranges, or itself. NULL if there are none. */
    const uint32_t *range_groups;
    const uint32_t *shown_names; /* likewise, as far as ranges are to be added up by group */
    struct wp_attributes attributes;
    struct wp_digests digests;
    struct wp_samples samples;
    /* Holds the samples instead, if they were taken in a run of their own; else NULL. */
    struct wp_profile *sampled_run;
    struct wp_thread_traces thread_traces;
    wp_strings saved_code; /* the code objects that the profiler left beside its files */

    WP_ARRAY(struct wp_pass) passes;
    struct wp_intern counter_keys;
    WP_ARRAY(struct wp_counter) counters; /* numbered like their keys */

    struct wp_intern instanced_keys;
    WP_ARRAY(struct wp_instances) instances; /* numbered like their keys */

    WP_ARRAY(struct wp_note) notes;
    wp_strings files; /* all files of the profile, so that no output overwrites one */
    /* The files in which the profiler describes its counters. They are read only on demand. */
    wp_strings definition_files;
};

/* Allocates an empty profile. */
wp_status wp_profile_new(struct wp_profile **profile, struct wp_error *err);
void wp_profile_free(struct wp_profile *profile); /* accepts NULL */

/* Tells whether the profile is of a job that was read through digests, and so has no events. */
static inline bool wp_is_skeleton(const struct wp_profile *profile)
{
    return profile->digests.sums.count > 0;
}

/* Finds when a rank's first GPU event began and its last ended. False if none has a time. */
bool wp_rank_span(const struct wp_profile *profile, const struct wp_rank *rank, int64_t *start_ns,
                  int64_t *end_ns);
/* Returns how many of the rank's processes came before the one that ran at a time. */
size_t wp_processes_before(const struct wp_rank *rank, int64_t time_ns);
/* These give a rank's part of the activity's list. */
struct wp_slice wp_calls_of_rank(const struct wp_profile *profile, const struct wp_rank *rank);
struct wp_slice wp_scopes_of_rank(const struct wp_profile *profile, const struct wp_rank *rank);
bool wp_has_timeline(const struct wp_profile *profile); /* for any of its ranks */
/* Guesses from the launch configs, for a profile that does not name its AMD GPU. */
bool wp_launches_look_like_rdna(const struct wp_profile *profile);
/* Returns the index in `ranks` of a rank's number, which must be there. */
size_t wp_rank_index(const struct wp_profile *profile, uint32_t number);

/* Tells whether ranges of this name are steps, or turns of a loop around some. */
static inline bool wp_marks_step(const struct wp_profile *profile, uint32_t name)
{
    return profile->markers && (profile->markers[name].role == WP_MARKS_STEP ||
                                profile->markers[name].role == WP_MARKS_LOOP);
}

/* Returns the name that a range's times are added up under. */
static inline uint32_t wp_shown_name(const struct wp_profile *profile, uint32_t name)
{
    return profile->shown_names && name != WP_NONE ? profile->shown_names[name] : name;
}

static inline bool wp_is_on_other_gpu(const struct wp_profile *profile, size_t dispatch)
{
    return profile->is_other_queue && profile->is_other_queue[profile->dispatches.queue[dispatch]];
}

static inline bool wp_ran_on_other_gpu(const struct wp_profile *profile, uint32_t kernel)
{
    return profile->is_other_kernel && profile->is_other_kernel[kernel];
}

/* Returns the first channel that a counter with channels lacks, or WP_NONE if it has all. */
uint32_t wp_missing_channel(const struct wp_profile *profile, const struct wp_instances *channels);

/* Records that a counter exists. With a `pass` other than WP_NONE, also where its values are. */
wp_status wp_profile_add_counter(struct wp_profile *profile, struct wp_span name, uint32_t pass,
                                 uint32_t column, struct wp_error *err);

/* Adds a dispatch of which only the kernel's whole name is known, and perhaps the id. */
wp_status wp_add_untimed_dispatch(struct wp_profile *profile, struct wp_span kernel, uint64_t id,
                                  uint32_t rank, struct wp_error *err);

/* Replaces each launch config. Those that then are equal become one. */
wp_status wp_rewrite_launches(struct wp_profile *profile,
                              struct wp_launch_config (*rewrite)(void *, struct wp_launch_config),
                              void *user_data, struct wp_error *err);

/* Adds a note. */
wp_status wp_profile_note(struct wp_profile *profile, struct wp_error *err, enum wp_note_kind kind,
                          const char *format, ...) WP_PRINTF(4, 5);

/* Returns the text of the first note of this kind, or NULL. */
const char *wp_profile_note_on(const struct wp_profile *profile, enum wp_note_kind kind);

/* Ranks the kernels. Call once, when all dispatches are in. */
wp_status wp_profile_finish(struct wp_profile *profile, struct wp_error *err);

/*
 * Ranks the kernels anew, without the ranks that are out, and with the counts and times of
 * dispatches that the profile lacks. `is_rank_out` may be NULL.
 */
wp_status wp_rank_kernels_with(struct wp_profile *profile, const bool *is_rank_out,
                               const struct wp_totals *of_kernel, struct wp_error *err);

/* Returns the counter `name` followed by `suffix`, if its values were read; else WP_NONE. */
uint32_t wp_profile_counter(const struct wp_profile *profile, struct wp_span name,
                            const char *suffix);

/* Returns the counter `name`, or else its "_sum"; WP_NONE if neither was read. */
uint32_t wp_profile_counter_or_sum(const struct wp_profile *profile, struct wp_span name);

/* Returns whether any pass with counters has the dispatch. */
bool wp_has_counters(const struct wp_profile *profile, size_t dispatch);

/* Returns the instances of a counter, which is an empty list if it has none. */
const struct wp_instances *wp_profile_instances(const struct wp_profile *profile,
                                                struct wp_span name);

/* Returns a counter's exact sum over all dispatches if the store has it ready, and else NaN. */
double wp_counter_total(const struct wp_profile *profile, const struct wp_counter_source *source);

/* Returns NaN if the profile has no such roof. */
double wp_profile_roof(const struct wp_profile *profile, struct wp_span name);

/*
 * Returns the class that a kernel's name suggests, for kernels that have no operator. A session
 * that has any need but ranges knows the classes; without them, each is WP_CLASS_OTHER.
 */
static inline enum wp_work_class wp_class_of_kernel(const struct wp_profile *profile,
                                                    uint32_t kernel)
{
    return profile->kernel_classes ? (enum wp_work_class)profile->kernel_classes[kernel]
                                   : WP_CLASS_OTHER;
}

/* Returns what a binary says of a kernel, whose resources are then exact; or NULL. */
static inline const struct wp_kernel_code *wp_code_of(const struct wp_profile *profile,
                                                      uint32_t kernel)
{
    return profile->kernel_codes && profile->kernel_codes[kernel].wave_size
               ? &profile->kernel_codes[kernel]
               : NULL;
}

/* Does as wp_code_of for one launch, since modules may have different kernels of one name. */
static inline const struct wp_kernel_code *wp_code_of_launch(const struct wp_profile *profile,
                                                             const struct wp_launch_config *launch)
{
    const struct wp_kernel_code *code = wp_code_of(profile, launch->kernel);
    if (!code || !profile->kernel_versions)
        return code;
    if (launch->kernel_id > 0)
        return &profile->kernel_versions[launch->kernel_id - 1];
    return launch->vgprs == WP_NONE ? NULL : code;
}

static inline const struct wp_launch_config *wp_launch_config_at(const struct wp_profile *profile,
                                                                 size_t launch)
{
    return wp_intern_object(&profile->launch_configs, launch);
}

static inline const struct wp_launch_config *wp_launch_config_of(const struct wp_profile *profile,
                                                                 size_t dispatch)
{
    return wp_launch_config_at(profile, profile->dispatches.config[dispatch]);
}

static inline const struct wp_queue *wp_queue_at(const struct wp_profile *profile, size_t queue)
{
    return wp_intern_object(&profile->queues, queue);
}

static inline const struct wp_queue *wp_queue_of(const struct wp_profile *profile, size_t dispatch)
{
    return wp_queue_at(profile, profile->dispatches.queue[dispatch]);
}

/* The values of a launch config, under the names that formulas know them by. */
enum wp_launch_field {
    WP_GRID_SIZE,
    WP_WORKGROUP_SIZE,
    WP_ARCH_VGPR,
    WP_ACCUM_VGPR,
    WP_SGPR,
    WP_LDS_PER_WORKGROUP,
    WP_SCRATCH_PER_WORKITEM,
    WP_LAUNCH_FIELD_COUNT,
};

extern const char *const wp_launch_field_names[WP_LAUNCH_FIELD_COUNT];

/* Returns NaN if the value was not recorded. */
static inline double wp_launch_field_value(const struct wp_launch_config *launch,
                                           enum wp_launch_field field)
{
    static const size_t offsets[WP_LAUNCH_FIELD_COUNT] = {
        [WP_WORKGROUP_SIZE] = offsetof(struct wp_launch_config, workgroup),
        [WP_ARCH_VGPR] = offsetof(struct wp_launch_config, vgprs),
        [WP_ACCUM_VGPR] = offsetof(struct wp_launch_config, agprs),
        [WP_SGPR] = offsetof(struct wp_launch_config, sgprs),
        [WP_LDS_PER_WORKGROUP] = offsetof(struct wp_launch_config, lds_bytes),
        [WP_SCRATCH_PER_WORKITEM] = offsetof(struct wp_launch_config, scratch_bytes),
    };
    if (field == WP_GRID_SIZE)
        return launch->grid == WP_NO_GRID ? NAN : (double)launch->grid;
    uint32_t value;
    memcpy(&value, (const char *)launch + offsets[field], sizeof value);
    return value == WP_NONE ? NAN : (double)value;
}

/* Returns the input sizes of the scope that launched a dispatch, as a text's number; or WP_NONE. */
uint32_t wp_dims_of_dispatch(const struct wp_profile *profile, size_t dispatch);

#endif
