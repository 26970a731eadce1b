/* Works out from a survey what the second reading must keep. */
#ifndef WP_READ_NARROWING_MESHES_H
#define WP_READ_NARROWING_MESHES_H

#include "model/filter.h"
#include "read/sink/sieve.h"

/* What is kept beside the selected dispatches. */
enum wp_mesh_width {
    WP_ONLY_DISPATCHES,
    WP_WITH_ACTIVITY,
    WP_WITH_STEPS, /* a marked step is shown whole, however little of it is selected */
};

/*
 * Sets the sieves so that they keep at least what the filter selects, with the calls and scopes
 * behind it and the work beside it. Fails as wp_select does for a filter that is wrong.
 */
wp_status wp_set_meshes(const struct wp_profile *survey, const struct wp_filter *filter,
                        enum wp_mesh_width width, struct wp_sieves *sieves, struct wp_error *err);

/* Adds the dropped dispatches to the profile's totals, and ranks its kernels by those. */
wp_status wp_count_dropped(const struct wp_sieves *sieves, struct wp_profile *profile,
                           struct wp_error *err);

#endif
