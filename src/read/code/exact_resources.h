/*
 * Replaces the registers, LDS and scratch that a profiler recorded with the compiler's values:
 * first from the code that our tracer kept or the file that was stored with the profile, then from
 * the code objects that the profiler saved, and then from the files of --binary. The profile also
 * learns where their code is.
 */
#ifndef WP_READ_CODE_EXACT_RESOURCES_H
#define WP_READ_CODE_EXACT_RESOURCES_H

#include "model/profile.h"
#include "read/sink/options.h"

/* For a finished profile. `directory` is NULL unless waveprof collected the profile. */
wp_status wp_take_exact_resources(const char *directory, const struct wp_read_options *options,
                                  struct wp_profile *profile, struct wp_error *err);

/*
 * For one finished rank whose job will take the resources. Its launch configs that will become one
 * there do so here too. Code is only read if some differ in nothing but their code objects.
 */
wp_status wp_join_like_launches(struct wp_profile *profile, struct wp_error *err);

#endif
