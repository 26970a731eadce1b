/* The two small tables in which a workload describes its machine. */
#ifndef WP_READ_LAYOUTS_SYSINFO_H
#define WP_READ_LAYOUTS_SYSINFO_H

#include "model/profile.h"

/* Adds the facts of sysinfo.csv to a system that is not settled yet. */
wp_status wp_read_sysinfo(const char *path, struct wp_system *system, struct wp_arena *arena,
                          struct wp_error *err);

/*
 * Adds the measured roofs of one device in roofline.csv, or of the first with WP_NONE. A file that
 * cannot be read gives a note; one that lacks the device fails.
 */
wp_status wp_read_roofs(const char *path, uint32_t device, struct wp_profile *profile,
                        struct wp_error *err);
/* Reads the file that `waveprof roofs` wrote, if there is one. `directory` may be NULL. */
wp_status wp_read_roofs_in(const char *directory, uint32_t device, struct wp_profile *profile,
                           struct wp_error *err);

#endif
