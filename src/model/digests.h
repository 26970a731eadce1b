/*
 * A job that is read through digests has no events. Its profile is a skeleton, with one dispatch
 * for all like launches on a queue, and this holds what its ranks have told of the rest.
 */
#ifndef WP_MODEL_DIGESTS_H
#define WP_MODEL_DIGESTS_H

#include "base/intern.h"

/* Starts out as {0}, which is that of a profile that was read whole. */
struct wp_digests {
    WP_ARRAY(struct wp_span) sums; /* a packed block for each rank, in the profile's arena */
    struct wp_intern texts;        /* all that were read from the digests */

    /* What only events show: the roles of kernels, and which names are those of ranges. */
    struct wp_intern communicating_kernels, other_kernels, range_names;
    bool lacks_kernels; /* of some rank's graphs */
    /* The longest wait for work from before the trace; the call is NULL if there is none. */
    const char *earlier_wait_call;
    int64_t earlier_wait_ns;

    /*
     * Digests name launch configs as they were recorded. If the profile's are to be rewritten, this
     * keeps them as they were, with the number that each has now. Else that list is NULL.
     */
    struct wp_intern recorded_launches;
    uint32_t *launch_of_recorded;
};

#endif
