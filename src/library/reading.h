/* Reads the profile of a handle: once when it is opened, and again for what was left out then. */
#ifndef WP_LIBRARY_READING_H
#define WP_LIBRARY_READING_H

#include "library/handle.h"

struct wp_opening {
    /* Else the counters that only metrics need are left out, if the files can be read again. */
    bool is_eager;
    bool is_job;                         /* digests will do */
    const struct wp_task_runner *runner; /* for those; NULL for this machine's threads */
};

/* Does what each of the public functions that open a profile does. */
enum waveprof_status wp_open_once(struct waveprof *wp, const char *const *paths, size_t count,
                                  struct wp_opening opening);

/* Opens the handle's session, after its catalogues. */
wp_status wp_read_first(struct waveprof *wp, const struct wp_input *input,
                        struct wp_opening opening);

/* Opens a further session on the same files. Close it even after a failure. */
wp_status wp_read_again(struct waveprof *wp, struct wp_needs needs, struct wp_session *session,
                        struct wp_error *err);

/* Gives a session that has all counters, and lasts as long as the handle's own, which it may be. */
wp_status wp_with_every_counter(struct waveprof *wp, struct wp_session **session,
                                struct wp_error *err);

/* Likewise gives one that has every rank's collectives. For a job, it has nothing else. */
wp_status wp_with_all_collectives(struct waveprof *wp, struct wp_session **session,
                                  struct wp_error *err);

/* Likewise gives one that has the steps of the selection, with the numbers of the whole run. */
wp_status wp_with_all_steps(struct waveprof *wp, struct wp_session **session, struct wp_error *err);

#endif
