/* Why one GPU comes late to its collectives: what it did that its peers did not. */
#ifndef WP_ANALYSIS_COLLECTIVES_LATENESS_H
#define WP_ANALYSIS_COLLECTIVES_LATENESS_H

#include "analysis/collectives/gpu_tally.h"
#include "analysis/collectives/rows.h"

/* Each time is what the late GPU has beyond the mean of its peers, and may be below 0. */
struct wp_lateness {
    double kernels_ns, copies_ns, idle_ns;
    double slower_ns;   /* the part of the kernels' that comes from like launches taking longer */
    double slowdown;    /* their time over that on the peers */
    double common;      /* the share of its kernels' time in kernels that the peers run too */
    bool is_everywhere; /* nearly all like launches are slower, in several kernels */
    bool has_sizes;     /* the launches have grids or shapes, so that like ones do like work */

    uint32_t kernel; /* that adds most, or WP_NONE */
    double kernel_ns;
    const char *operator_name; /* of that kernel's launches, or NULL */

    /* What the host was in for most of the idle time. Each text may be NULL. */
    const char *scope_name;
    double scope_ns;
    struct wp_named_origin origin;
    const struct wp_host_meaning *task; /* or NULL */
};

/*
 * Compares the first of the tallies with the others. They are of whole stretches, and not only the
 * time before each collective, as a rank that fell behind once is still computing at every later
 * one.
 */
wp_status wp_lateness_of(const struct wp_host *host, const struct wp_gpu_tally *tallies,
                         size_t count, struct wp_lateness *lateness, struct wp_error *err);

/* Returns the GPU that held a collective up: the last to come, unless that waited for another. */
const struct wp_gpu_parts *wp_holder_of(const struct wp_collectives *all,
                                        const struct wp_collective *collective);

/* Returns the share of the last rank's delay for which it had more GPU work since the call before.
 */
double wp_share_of_work(const struct wp_collectives *all, const struct wp_collective *collective);

#endif
