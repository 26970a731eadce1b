/* Finds which kernels of a profile are communication or of another class, and which ranges mark
 * steps. */
#ifndef WP_READ_ROLES_H
#define WP_READ_ROLES_H

#include "model/profile.h"
#include "read/known_names.h"

/*
 * Completes `kernel_kinds` and sets `marks_step`, also for the sampled run. The user's files of
 * names count first, then what the trace says of a kernel, and last the built-in names. The trace
 * can only speak if it was read with WP_KEY_COLLECTIVE and its activity. If the names
 * were loaded with their classes, it also sets `kernel_classes`.
 */
wp_status wp_find_roles(struct wp_profile *profile, const struct wp_known_names *known,
                        struct wp_error *err);
/* Does the same with the user's files of names and the built-in ones. */
wp_status wp_load_roles(struct wp_profile *profile, wp_strings name_files, bool wants_classes,
                        struct wp_error *err);
/* Does only that part, and adds no names or notes. Either function above may follow. */
wp_status wp_find_kinds_and_markers(struct wp_profile *profile, const struct wp_known_names *known,
                                    struct wp_error *err);

#endif
