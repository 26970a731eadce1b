/* The narrowest function, module, range and operator that each hold most of some doings' time. */
#ifndef WP_ANALYSIS_HOST_WHEREABOUTS_H
#define WP_ANALYSIS_HOST_WHEREABOUTS_H

#include "analysis/host/doings.h"

struct wp_holder {
    uint32_t number; /* WP_NONE if nothing holds most of the time */
    double time_ns;
};

struct wp_whereabouts {
    double total_ns;
    struct wp_holder function; /* the user's */
    struct wp_holder callee;   /* a library's or a built-in function further in */
    struct wp_holder module;
    struct wp_holder range, called; /* among the names of the activity; `called` is an operator */
    double cpu_operators_ns;        /* in operators that give the GPU nothing to do */
    double between_steps_ns;
};

/* Takes a time that is linear in the doings and in the host's events. */
wp_status wp_whereabouts_of(const struct wp_threads *threads, const wp_doings *doings,
                            struct wp_whereabouts *found, struct wp_error *err);

#endif
