/* Reads no more of a profile into memory than a filter needs. */
#ifndef WP_READ_READ_FILTERED_H
#define WP_READ_READ_FILTERED_H

#include "model/filter.h"
#include "read/sink/options.h"

/* What the caller will do with the profile, as far as that takes more than the selection. */
struct wp_reading_purpose {
    const struct wp_filter *filter;
    bool needs_all_ranks;  /* as to match collectives */
    bool needs_all_events; /* as to find phases */
    bool may_show_steps;   /* those that the selection touches are kept whole, unless too long */
    bool needs_steps;      /* however long they are, and even if nothing marks them */
    bool matches_collectives;
    bool is_diagnosis; /* it is told that the other ranks were not read */
    size_t step;       /* the number of the only one that is wanted; or 0 */
    bool (*names_collective)(struct wp_span scope);
    /* Adds the marked steps of a sifted profile to a list, and tells which the purpose chooses. */
    wp_status (*stretch_steps)(const struct wp_reading_purpose *purpose,
                               const struct wp_profile *profile, wp_step_stretches *steps,
                               struct wp_error *err);
};

/*
 * Does as wp_read_profile, but may leave out ranks and events that wp_select would leave out. The
 * caller must still apply the filter.
 */
wp_status wp_read_filtered(wp_strings paths, const struct wp_read_options *options,
                           struct wp_reading_purpose purpose, struct wp_profile **profile,
                           struct wp_error *err);

#endif
