/* What the command line says. It is constant once the command runs. */
#ifndef WP_CLI_OPTIONS_H
#define WP_CLI_OPTIONS_H

#include "collect/collect.h"
#include "report/reference/lists.h"
#include "report/reference/reference.h"
#include "show/showing.h"

enum command_bit {
    FOR_ANALYZE = 1,
    FOR_KERNELS = 2,
    FOR_METRICS = 4,
    FOR_EXPLAIN = 8,
    FOR_LIST = 16,
    FOR_OCCUPANCY = 32,
    FOR_ROOFLINE = 64,
    FOR_DEVICES = 128,
    FOR_DOCTOR = 256,
    FOR_PROFILE = 512,
    FOR_ROOFS = 1024,
    FOR_DIFF = 2048,
    FOR_INSPECT = 4096,
    FOR_HOTSPOTS = 8192,
    FOR_REPORT = 16384,
    FOR_VIEW = 32768,
    FOR_EXPORT = 65536,
    FOR_QUERY = 131072,
    FOR_COLLECTIVES = 1 << 25,
    FOR_OPERATORS = 1 << 22,
    FOR_STEPS = 1 << 24,
};

#define USUAL_REPORT "report.html"

enum {
    MAX_PROFILES = WP_MAX_PROFILES
};

/*
 * In all of these, text that was not given is NULL and a number -1. An int that stands for a word
 * holds that word's index in the option's list, which follows the order of the enum.
 */

struct output_options {
    const char *path;
    int format, time_unit, grouping;
    int operator_grouping; /* counts from WP_BY_SHAPE */
    int name_level, decimals, max_rows;
    bool is_format_implied;
    bool is_path_implied; /* it is the usual file of a report, which nobody named */
    bool gives_details, is_quiet;
};

struct table_options {
    wp_strings blocks;
    const char *directory;   /* where each table is saved too */
    const char *metric_list; /* "" for --list-metrics with no architecture */
    bool lists_kernels, lists_stats, lists_counters, shows_specs;
    bool omits_roofline, is_roofline_only, expands_channels;
};

enum plotted {
    PLOTS_KERNELS,
    PLOTS_DISPATCHES
};

struct plot_options {
    unsigned levels, data_types; /* a bit for each of the option's words */
    int plotted;
    bool names_points;
};

enum sample_order {
    SAMPLES_BY_COUNT,
    SAMPLES_BY_OFFSET
};

struct diff_options {
    wp_strings runs[2]; /* of the base and the new side; once settled, all but each side's input */
    wp_strings pairs;
    const char *threshold;
    double threshold_percent; /* NaN for no gate */
};

struct code_options {
    bool lists, shows_mix, reads_all;
};

struct occupancy_options {
    int wave_size, vgprs, agprs, sgprs, lds_bytes;
    bool is_cu_mode;
};

struct export_options {
    wp_strings plugins, plugin_options;
    const char *table;
    const char *sql;
    bool shows_schema;
};

struct collecting_options {
    const char *collector, *name, *launcher, *timeout, *delay, *duration;
    wp_strings counters;
    int set, cover_percent, launches;
    int pid; /* 0 if not given */
    bool only_plans, is_single_run, resumes, overwrites, keeps_running;
    struct wp_tracing tracing;
};

struct roofs_options {
    const char *path, *device;
    bool takes_cached, may_lack_device;
};

struct device_options {
    const char *topology;
    int partition;
};

struct list_options {
    enum wp_list what;
    bool lists_plugins;
    const char *arch; /* NULL or "" for that of the profile, or of --arch */
};

/* The lists live in the arena, and borrow the program's arguments. */
struct options {
    struct wp_arena arena;
    wp_strings words; /* the arguments that are not options */

    struct wp_settings settings;
    /* A profile for each -p, with the filters and binaries that follow it. */
    struct wp_input inputs[MAX_PROFILES];
    size_t input_count;
    bool has_own_binaries; /* one followed a -p; else those of the first input are for all */

    const char *arch;
    int workgroup, sample_order;
    struct output_options output;
    struct table_options tables;
    struct plot_options plot;
    struct diff_options diff;
    struct code_options code;
    struct occupancy_options occupancy;
    struct export_options export;
    struct collecting_options collecting;
    struct roofs_options roofs;
    struct device_options devices;
    struct list_options list;

    const char *scheduler;
    bool wants_view, wants_help, wants_version;
    /* Options of other profilers that mean nothing here go into these two. */
    bool ignored_flag;
    const char *ignored_text;
};

/* Returns the options of an empty command line. Free their arena when done. */
struct options default_options(void);

/* Makes the words from `first` on the paths of one profile, which is refused after a -p. */
wp_status take_paths(struct options *options, size_t first, struct wp_error *err);

/* Tells whether the filters of one input are meant for several. */
bool shares_filter(const struct options *options);

/* Returns one profile to open, with the filters and binaries that are meant for it. */
struct wp_input input_at(const struct options *options, size_t index);

/* Returns the file for the output; NULL for standard output. */
const char *output_path(const struct options *options);

#endif
