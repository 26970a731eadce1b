/* Which files an output must not replace. */
#ifndef WP_SHOW_OVERWRITING_H
#define WP_SHOW_OVERWRITING_H

#include "session/session.h"

/* What an analysis has read. */
struct wp_read_files {
    const struct wp_settings *settings;
    const struct wp_session *sessions;
    size_t session_count;
    const wp_strings *others; /* lists of paths, such as those of binaries */
    size_t other_count;
};

/*
 * Fails if `path` is one of those files, or a recording of any profiler's. With `may_be_roofs`, the
 * roofs of a workload may be replaced.
 */
wp_status wp_check_replaceable(struct wp_read_files inputs, const char *path, bool may_be_roofs,
                               struct wp_error *err);

#endif
