/*
 * Takes the resources of a HIP trace's kernels from the code objects that our tracer kept. It knows
 * which code each launch ran, so nothing is matched by name, and one name may have several
 * versions.
 */
#ifndef WP_READ_CODE_KEPT_CODE_H
#define WP_READ_CODE_KEPT_CODE_H

#include "model/profile.h"

/* It is for a finished profile with `kept_kernels`. Lost or damaged code only leaves a note. */
wp_status wp_take_kept_code(struct wp_profile *profile, struct wp_error *err);

#endif
