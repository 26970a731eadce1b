/*
 * What a user can say about reading and analysing a profile. The command line and the library set
 * these by the same names, through one table.
 */
#ifndef WP_SESSION_SETTINGS_H
#define WP_SESSION_SETTINGS_H

#include "analysis/metric_values.h"
#include "model/filter.h"
#include "read/read.h"

#define WP_SYSTEM_WORDS "checked|recorded"
#define WP_JOIN_WORDS "auto|grid|kernel"

enum wp_system_trust {
    WP_SYSTEM_CHECKED,
    WP_SYSTEM_RECORDED,
};

/* One profile to open, and the part of it to look at. */
struct wp_input {
    wp_strings paths;
    struct wp_filter filter;
    wp_strings binaries;              /* whose exact resources replace those that were recorded */
    struct wp_narrowing_facts *facts; /* gets what wp_explain_lack_of_memory goes by; or NULL */
};

/* The settings that hold for all inputs alike. Text that was not given is NULL. */
struct wp_settings {
    struct wp_host_cpu cpu;
    const char *gpu, *corrections;
    enum wp_system_trust system;
    enum wp_join join;
    int roofs_device; /* -1 for the first */
    int phase, step;  /* from 1; 0 where not given */
    enum wp_normalization normalization;
    enum wp_average average;
    double footprint_bytes;       /* NaN where not given */
    double link_gbs, network_gbs; /* between GPUs, within a host and across hosts; likewise */
    wp_strings metric_files, name_files, operator_files, source_directories;
};

struct wp_settings wp_default_settings(void);

struct wp_setting;

/* Finds a setting by its long option without the dashes. Returns NULL if there is none. */
const struct wp_setting *wp_setting_named(struct wp_span name);

/* Returns the words that a setting chooses among, as in "pooled|mean"; or NULL. */
const char *wp_setting_words(const struct wp_setting *setting);

/* Where settings go. The lists grow in the arena. */
struct wp_settings_target {
    struct wp_settings *settings;
    struct wp_input *input;
    struct wp_arena *arena;
};

/* Borrows the value. A message calls the setting by `typed_name`. */
wp_status wp_apply_setting(struct wp_settings_target target, const struct wp_setting *setting,
                           struct wp_span typed_name, const char *value, struct wp_error *err);

/* These two parse the value of any option. A message calls the option by `name`. */
/* Gives the index of the value among words such as "pooled|mean". */
wp_status wp_parse_choice(struct wp_span name, const char *value, const char *words, int *index,
                          struct wp_error *err);
/* A `min` below 0 also admits -1. */
wp_status wp_parse_bounded(struct wp_span name, const char *value, int min, int max, int *number,
                           struct wp_error *err);

#endif
