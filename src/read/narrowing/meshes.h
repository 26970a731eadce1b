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

/*
 * Gives the kernels the numbers that they have among all dispatches of the ranks that --rank names,
 * whichever others were read, and whatever the sieves dropped. It also counts that. `sieves` may be
 * NULL. Fails with WP_ERR_ENOUGH if this takes a reading without them.
 */
wp_status wp_number_kernels(const struct wp_sieves *sieves, wp_strings ranks,
                            struct wp_profile *profile, struct wp_error *err);

#endif
