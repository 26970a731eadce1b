/*
 * What the commands that read a profile show of it. The command line and the library both fill
 * their documents here, and differ only in where the sessions come from.
 */
#ifndef WP_SHOW_SHOWING_H
#define WP_SHOW_SHOWING_H

#include "report/pages/presentation.h"
#include "session/results.h"

/* The words of options that the command line and the library share, in the order of their enums. */
#define WP_OPERATOR_GROUPING_WORDS "shape|range|operator|module|line|class"
#define WP_GROUPING_WORDS "kernel|" WP_OPERATOR_GROUPING_WORDS
#define WP_TIME_UNIT_WORDS "auto|ns|us|ms|s"

enum {
    WP_MAX_PROFILES = 8
};

/* The options that say which tables of metrics to show. */
struct wp_shown_tables {
    wp_strings blocks;
    bool lists_kernels, lists_stats, lists_counters, shows_specs;
    bool omits_roofline, expands_channels;
};

struct wp_showing {
    const struct wp_presentation *presentation;
    const struct wp_settings *settings;
    const char *version; /* waveprof's */
    struct wp_catalogues *catalogues;
    struct wp_arena *arena; /* lasts as long as the document */

    struct wp_shown_tables tables;
    enum wp_grouping operator_grouping;
    bool lists_code_in_order;
    wp_strings pairs;         /* of a diff */
    double threshold_percent; /* of a diff's gate; NaN for none */

    /* Opens each input with these needs, counts it, and adds its profile to the document. */
    wp_status (*open)(void *user_data, struct wp_needs needs, struct wp_error *err);
    void *user_data;
    struct wp_session *sessions;
    size_t session_count;
};

static inline wp_status wp_open_shown(struct wp_showing *showing, struct wp_needs needs,
                                      struct wp_error *err)
{
    return showing->open(showing->user_data, needs, err);
}

/* Gives the metrics that the options choose. */
wp_status wp_shown_metrics(struct wp_showing *showing, struct wp_choice *choice,
                           struct wp_error *err);

#endif
