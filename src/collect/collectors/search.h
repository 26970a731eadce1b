/* Finds a collector and ROCm on this machine. */
#ifndef WP_COLLECT_COLLECTORS_SEARCH_H
#define WP_COLLECT_COLLECTORS_SEARCH_H

#include "collect/collectors/installation.h"

/*
 * `named` is the name or the path of a collector, or NULL to go by ROCPROF, ROCM_PATH and PATH.
 * Finding none is a failure only if one was named. The text lives in the arena.
 */
wp_status wp_find_installation(const char *named, struct wp_arena *arena,
                               struct wp_installation *installation, struct wp_error *err);

#endif
