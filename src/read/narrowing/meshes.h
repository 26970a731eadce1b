/* Works out from a survey what the second reading must keep. */
#ifndef WP_READ_NARROWING_MESHES_H
#define WP_READ_NARROWING_MESHES_H

#include "model/filter.h"
#include "read/sink/sieve.h"

enum wp_sieve_aim {
    WP_AIM_AT_DISPATCHES, /* the selected ones, and nothing else; this sets the meshes too */
    WP_AIM_AT_TIMES,      /* those of --time and --range */
    WP_AIM_AT_STEPS,      /* only those that wp_set_meshes is given */
};

/* Tells the sieves what the filter asks for. Fails as wp_select does for a filter that is wrong. */
wp_status wp_aim_sieves(const struct wp_profile *survey, const struct wp_filter *filter,
                        enum wp_sieve_aim aim, struct wp_sieves *sieves, struct wp_error *err);

/* Chooses the steps that may have launched work in the times that are asked for, on any rank. */
wp_status wp_choose_asked_steps(const struct wp_profile *survey, const struct wp_sieves *sieves,
                                wp_step_stretches *steps, struct wp_error *err);

/*
 * Sets the sieves so that they keep what is asked for and the chosen steps, with the calls and
 * scopes behind that and the work beside it. `profile` is the last that passed through them. Gives
 * the most GPU events that any of them keeps only for the steps.
 */
wp_status wp_set_meshes(const struct wp_profile *profile, const wp_step_stretches *steps,
                        struct wp_sieves *sieves, size_t *most_for_steps, struct wp_error *err);

/* Sets `kept_times` of the profile that has passed through the sieves. */
wp_status wp_set_kept_times(const struct wp_sieves *sieves, struct wp_profile *profile,
                            struct wp_error *err);

/*
 * Gives the kernels the numbers that they have among all dispatches of the ranks that --rank names,
 * whichever others were read, and whatever the sieves dropped. It also counts that. `sieves` may be
 * NULL. Fails with WP_ERR_ENOUGH if this takes a reading without them.
 */
wp_status wp_number_kernels(const struct wp_sieves *sieves, wp_strings ranks,
                            struct wp_profile *profile, struct wp_error *err);

#endif
