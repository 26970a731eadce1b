/* Works out from a survey what the second reading must keep. */
#ifndef WP_READ_NARROWING_MESHES_H
#define WP_READ_NARROWING_MESHES_H

#include "model/filter.h"
#include "read/sink/sieve.h"

/*
 * Sets the sieves so that they keep at least what the filter selects, with the calls and scopes
 * behind it and the work beside it. Fails as wp_select does for a filter that is wrong.
 */
wp_status wp_set_meshes(const struct wp_profile *survey, const struct wp_filter *filter,
                        bool wants_activity, struct wp_sieves *sieves, struct wp_error *err);

/* Adds the dropped dispatches to the profile's totals, and ranks its kernels by those. */
wp_status wp_count_dropped(const struct wp_sieves *sieves, struct wp_profile *profile,
                           struct wp_error *err);

#endif
