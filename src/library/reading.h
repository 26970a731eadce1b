/* Reads the profile of a handle: once when it is opened, and again for what was left out then. */
#ifndef WP_LIBRARY_READING_H
#define WP_LIBRARY_READING_H

#include "library/handle.h"

/*
 * Opens the handle's session, after its catalogues. Unless `is_eager`, it leaves out the counters
 * that only metrics need, provided that the files can be read again.
 */
wp_status wp_read_first(struct waveprof *wp, const struct wp_input *input, bool is_eager);

/* Opens a further session on the same files. Close it even after a failure. */
wp_status wp_read_again(struct waveprof *wp, struct wp_needs needs, struct wp_session *session,
                        struct wp_error *err);

/* Gives a session that has all counters, and lasts as long as the handle's own, which it may be. */
wp_status wp_with_every_counter(struct waveprof *wp, struct wp_session **session,
                                struct wp_error *err);

#endif
